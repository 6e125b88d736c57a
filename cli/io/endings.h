/* What a file's name says of its format. `endings` is a list such as ".tif .tiff". */
#ifndef CLI_IO_ENDINGS_H
#define CLI_IO_ENDINGS_H

#include "base/job.h"

#define CLI_TABLE_ENDINGS ".csv .tsv .tab"

/* Whether `path` ends in one of `endings`, in either letter case. */
bool cli_has_ending(const char *path, const char *endings);

/* Refuses an output whose name, or that of the file that it links to, promises a format other than
 * `endings`. A name such as `result` or `result.txt` promises none. `choice` is the cure, as in
 * ".csv or .npy". */
krigo_status cli_require_ending(cli_job *job, const struct cli_output *output, const char *endings,
                                const char *choice);

#endif
