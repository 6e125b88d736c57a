/* GDAL reads a word such as NA in an ASCII grid as 0, and does not count the cells. */
#ifndef CLI_GIS_ASCII_GRID_H
#define CLI_GIS_ASCII_GRID_H

#include "base/job.h"

/* Refuses unless the header is followed by exactly `cells` numbers. */
krigo_status cli_ascii_grid_check(cli_job *job, const char *path, size_t cells);

#endif
