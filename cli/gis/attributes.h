/* A feature's id and attributes as the cells of a table, spelt as the file has them. */
#ifndef CLI_GIS_ATTRIBUTES_H
#define CLI_GIS_ATTRIBUTES_H

#include "gis/features.h"

typedef struct cli_attributes cli_attributes;

cli_attributes *cli_attributes_new(cli_job *job, void *layer);

/* Call it for every feature, in order, before the rest. */
void cli_attributes_survey(cli_attributes *attributes, void *feature);

/* Sets *columns to the names and types, and returns their number. */
size_t cli_attributes_columns(cli_attributes *attributes, const cli_field **columns);

/* The cells of those columns, NULL for none; a boolean is 1 or 0. They last until the next call. */
const char *const *cli_attributes_cells(cli_attributes *attributes, void *feature);

#endif
