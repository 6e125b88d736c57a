/* The files beside a result that a GIS reads with it: overviews, masks, statistics, world files
 * and SQLite's logs. They describe the old contents, so they go when the result is published. */
#ifndef CLI_IO_SIDECARS_H
#define CLI_IO_SIDECARS_H

#include "io/output.h"

typedef struct {
    size_t count;
    const char **paths;
} cli_sidecars;

/* Lists those of an output that has a destination, be there an old file or not. It leaves out what
 * may belong to another data set. It refuses if one is an input, and a GeoPackage that is in use or
 * has edits in its log. */
krigo_status cli_sidecars_find(cli_job *job, const cli_output *output, cli_sidecars *sidecars);

#endif
