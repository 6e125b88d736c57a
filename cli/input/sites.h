/* Sites and readings from the rows of a table. */
#ifndef CLI_INPUT_SITES_H
#define CLI_INPUT_SITES_H

#include "input/groups.h"
#include "input/model.h"
#include "input/variables.h"

extern const cli_option_group cli_time_options; /* --time, --sites, --id, --exclude */

/* Sites, and where they stand among the rows of a result. */
typedef struct {
    krigo_sites sites;

    /* Each site's row among the table's loaded rows, or its cell in a band of a grid. */
    const size_t *rows;

    /* The rows or cells that the batch covers; those with no site are written as nodata. If 0,
     * just the sites are written, in their order. */
    size_t span;
    size_t first; /* of a grid: the cells that come before, in all its slices */

    const char *const *ids; /* one a site, for a result that has ids */
    const char *group;      /* or one for all, in their place */
} cli_batch;

/* The sites of the table's loaded rows. A row that lacks a covariate, be it an empty cell or a
 * raster's nodata, gives no site. So does one whose entry in `values` (optional) is NaN, and the
 * others' values are moved up to match. The columns of noise and exposure are read if the table has
 * them. */
krigo_status cli_sites_read(cli_job *job, cli_model *model, const cli_table *table, double *values,
                            cli_batch *batch);

/* The same for bare coordinates, which it takes over with `rows`; covariates must be rasters. */
krigo_status cli_sites_at(cli_job *job, cli_model *model, double *coordinates, size_t *rows,
                          size_t count, cli_batch *batch);

/* Frees what those two calls made, and empties the batch. */
void cli_batch_release(cli_job *job, cli_batch *batch);

typedef struct {
    krigo_readings readings;
    cli_table *table; /* cli_table_unload() frees its rows; the readings stay whole */
    cli_batch batch;  /* for writing their rows; with several variables, one site a sample */
    cli_variable_cells cells; /* of several variables */
    cli_table *gaps;          /* under --gaps, its rows that have no value; else NULL */
    cli_groups groups;        /* none without --by */
    cli_partition partition;  /* of the readings among them */
} cli_readings;

/* Reads the table at `path`, with any --sites, the model (cli_model_read) and the readings, with
 * --noise-cov. Rows that give no reading are named in a warning. */
krigo_status cli_readings_read(cli_job *job, const char *path, cli_model *model,
                               cli_readings *readings);

/* The table's row of each reading. */
const size_t *cli_reading_rows(cli_job *job, const cli_readings *readings);

/* The readings at `count` of the batch's sites, such as a group's. With several variables, the
 * sample of each is its site's place among those. */
krigo_readings cli_pick_readings(cli_job *job, const cli_readings *readings, const size_t *sites,
                                 size_t count);

/* Frees the table's rows, unless its gaps or --label still need them. */
void cli_readings_unload(cli_job *job, cli_readings *readings);

/* Further readings under the same model, such as a test set; their noise may be unknown. */
krigo_status cli_readings_read_more(cli_job *job, const char *path, cli_model *model,
                                    cli_readings *readings);

/* With --group, the label of each of these rows, which lasts as long as the table. An empty one is
 * NULL, which the library refuses by its line. */
krigo_status cli_read_labels(cli_job *job, const cli_table *table, const size_t *rows, size_t count,
                             const char *const **groups);

#endif
