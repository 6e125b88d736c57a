/* A result that is drawn, for -o or for the report. */
#ifndef CLI_RESULT_PICTURE_H
#define CLI_RESULT_PICTURE_H

#include "input/targets.h"
#include "report/report.h"
#include "result/figure_options.h"

/* An empty map of a grid, which is all zero for scattered targets. The job frees it. */
field_map *cli_map_new(cli_job *job, const krigo_model *model, const cli_grid *grid,
                       const krigo_readings *readings);

/* The same for a grid that is stacked by the readings' groups. */
field_map *cli_map_of_groups(cli_job *job, const krigo_model *model, const cli_grid *grid,
                             const cli_readings *readings);

/* Call it once the map, which may be NULL, is full, and before the report gets it. It refuses too
 * many contours, and writes the result if that is a picture. */
krigo_status cli_map_finish(cli_job *job, const field_map *map);

/* Takes what a picture's writer returned for the result's stream. */
krigo_status cli_picture_written(cli_job *job, const char *failure);

#endif
