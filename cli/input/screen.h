/* The library's screens for slips, each with the option that settles it. */
#ifndef CLI_INPUT_SCREEN_H
#define CLI_INPUT_SCREEN_H

#include "input/sites.h"

/* For strays, for depths or times that would be pooled, and for a length in the wrong unit. The
 * table's rows must be loaded. */
krigo_status cli_screen_readings(cli_job *job, const cli_model *model,
                                 const cli_readings *readings);

/* Refuses readings that cannot give a grid its default bounds. */
krigo_status cli_screen_extent(cli_job *job, const cli_model *model, const krigo_sites *readings);

/* Refuses targets in another unit or order than the readings. */
krigo_status cli_screen_targets(cli_job *job, const cli_model *model, const krigo_sites *readings,
                                const krigo_sites *targets);

/* Refuses a --cell that is meant in another unit than that of `bounds`. */
krigo_status cli_screen_cell(cli_job *job, const double bounds[4], double cell);

#endif
