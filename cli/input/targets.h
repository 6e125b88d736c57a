/* Where to predict: the rows of a table, zones, or the cells of a grid, batch by batch. */
#ifndef CLI_INPUT_TARGETS_H
#define CLI_INPUT_TARGETS_H

#include "input/zones.h"
#include "io/grid.h"

/* --at, --gaps, --zones, --cell, --grid, --like, --bounds, --mask, --times, --block, --block-size
 */
extern const cli_option_group cli_target_options;

typedef struct {
    cli_model *model;
    cli_table *table;         /* NULL for a grid */
    bool held;                /* it has all its rows in memory, and is one batch */
    cli_grid grid;            /* all zero for a table */
    const cli_polygons *mask; /* or NULL */
    const cli_zones *zones;   /* or NULL; then `table` is theirs */
    const double *block;      /* the sides of a box about each target, or NULL */
    krigo_sites probes;       /* a fair sample, for cli_engine() */
    size_t span;              /* all rows or cells, with or without a site */
    size_t empty;             /* about so many of a grid's cells have none */
    size_t done;              /* those in the batches so far */
    cli_batch batch;          /* the current one */
} cli_targets;

/* Reads the target options. A table is read through once, so that its faults are found before the
 * work. `readings` give a grid its default bounds. Zones are laid out at once, so `limit` is asked
 * first, unless it is NULL. */
krigo_status cli_targets_open(cli_job *job, cli_model *model, const cli_readings *readings,
                              const cli_admission *limit, cli_targets *targets);

/* The cells of side `cell` whose centres lie in `region`, from cli_polygons_read(). */
krigo_status cli_targets_in_region(cli_job *job, cli_model *model, const cli_polygons *region,
                                   double cell, cli_targets *targets);

/* Replaces `batch` with the next; call it while done < span. A batch may hold no site, and lies
 * within one slice. */
krigo_status cli_targets_next(cli_job *job, cli_targets *targets);

/* Or takes all targets as one batch. */
krigo_status cli_targets_all(cli_job *job, cli_targets *targets);

/* Writes the length, area or volume that each site of the batch stands for, with km² on the sphere:
 * its zone, its cell, its block, or else 1. */
krigo_status cli_target_sizes(cli_job *job, const cli_targets *targets, double *sizes);

/* For the library: the zones of some of the sites, and the rasters within them or their blocks.
 * NULL if there is neither. */
const krigo_regions *cli_regions_at(cli_job *job, const cli_targets *targets,
                                    const krigo_sites *sites);
bool cli_samples_rasters(const cli_targets *targets);

/* The options that suit the targets. */
krigo_engine_options cli_engine_for(const cli_job *job, const cli_targets *targets);

/* Sets `block`, once the table or the grid is known. */
krigo_status cli_read_block(cli_job *job, cli_targets *targets);

/* The grid that the target options describe for these places of readings, and the one of cells of
 * that size over `bounds`. */
krigo_status cli_grid_from_options(cli_job *job, const krigo_sites *readings, bool sphere,
                                   const cli_polygons **mask, cli_grid *grid);
krigo_status cli_grid_of_cells(cli_job *job, size_t dimensions, const double bounds[4], double cell,
                               cli_grid *grid);

/* The times of its slices; none if the model has no time. */
krigo_status cli_times_from_options(cli_job *job, const cli_model *model, cli_stack *stack);

/* Refuses a grid whose slices together have too many cells. */
krigo_status cli_require_grid_size(cli_job *job, const cli_grid *grid);

#endif
