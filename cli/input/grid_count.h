/* The size of a job on a grid, so that it can be refused before the grid is laid out. */
#ifndef CLI_INPUT_GRID_COUNT_H
#define CLI_INPUT_GRID_COUNT_H

#include "input/targets.h"

/* How many cells have a site, found a band at a time. 0 if the targets are not a grid. */
krigo_status cli_count_grid_sites(cli_job *job, const cli_targets *targets, size_t *count);

#endif
