#include "result/picture.h"

#include "input/coordinates.h"
#include "input/variables.h"
#include "io/output.h"
#include "report/look.h"

#include <math.h>
#include <string.h>

static void free_map(void *map) { field_map_free(map); }

/* Slices at even steps, so that a sheet reads like a calendar. */
static void choose_slices(cli_job *job, const cli_grid *g, map_grid *grid) {
    const size_t slices = cli_grid_slices(g);
    const size_t step = (slices + MAX_SLICES_SHOWN - 1) / MAX_SLICES_SHOWN;
    for (size_t slice = (slices - 1) % step / 2; slice < slices; slice += step) {
        const char *name = cli_excerpt(job, cli_slice_name(job, g, slice));
        grid->slices[grid->shown] = slice;
        grid->names[grid->shown] = name;
        grid->shown += *name != '\0';
    }
    if (step > 1) {
        cli_say(job, "Picture", "%zu of the %zu maps, one in every %zu", grid->shown, slices, step);
    }
}

/* Whether a reading was taken at the slice's very time, and within its level. */
static bool lies_in(const cli_grid *g, size_t slice, const double *at, size_t dimensions) {
    const cli_stack *times = &g->stacks[CLI_TIMES];
    const size_t levels = g->stacks[CLI_LEVELS].count;
    if (times->count > 0) {
        const double time = times->at[cli_slice_index(g, slice, CLI_TIMES)];
        if (fabs(at[dimensions - 1] - time) > 1e-12 * fabs(time)) {
            return false;
        }
    }
    const double up = levels ? (at[2] - g->bottom) / g->thickness : 0;
    const size_t level = cli_slice_index(g, slice, CLI_LEVELS);
    return up >= (double)level &&
           (up < (double)level + 1 || (level + 1 == levels && up == (double)levels));
}

static const uint8_t *find_tiles(cli_job *job, const cli_grid *g, const map_grid *grid,
                                 const krigo_sites *sites, const cli_partition *groups) {
    uint8_t *tiles = memset(CLI_NEW(job, uint8_t, sites->count), MAX_SLICES_SHOWN, sites->count);
    size_t *group_of =
        CLI_NEW(job, size_t, groups ? groups->starts[g->stacks[CLI_GROUPS].count] : 0);
    for (size_t group = 0; groups && group < g->stacks[CLI_GROUPS].count; group++) {
        for (size_t k = groups->starts[group]; k < groups->starts[group + 1]; k++) {
            group_of[groups->members[k]] = group;
        }
    }
    for (size_t tile = 0; tile < grid->shown; tile++) {
        const size_t group = cli_slice_index(g, grid->slices[tile], CLI_GROUPS);
        for (size_t i = 0; i < sites->count; i++) {
            if ((!groups || group_of[sites->samples ? sites->samples[i] : i] == group) &&
                lies_in(g, grid->slices[tile], sites->coordinates + i * sites->dimensions,
                        sites->dimensions)) {
                tiles[i] = (uint8_t)tile;
            }
        }
    }
    cli_release(job, group_of);
    return tiles;
}

static field_map *new_map(cli_job *job, const krigo_model *model, const cli_grid *g,
                          const krigo_readings *readings, const cli_partition *groups) {
    map_grid grid = {.columns = g->columns,
                     .rows = g->rows,
                     .bounds = {g->west, g->north - (double)g->rows * g->height,
                                g->west + (double)g->columns * g->width, g->north}};
    if (cli_place_axes(krigo_model_describe(model)) >= 2) {
        choose_slices(job, g, &grid);
    }
    readings = cli_first_variable(job, krigo_model_describe(model), readings);
    grid.tiles = grid.shown ? find_tiles(job, g, &grid, &readings->sites, groups) : NULL;
    field_map *map =
        field_map_new(krigo_model_variable(model, 0), readings, g->columns ? &grid : NULL);
    if (!map) {
        cli_out_of_memory(job);
    }
    cli_defer(job, free_map, map);
    return map;
}

field_map *cli_map_new(cli_job *job, const krigo_model *model, const cli_grid *grid,
                       const krigo_readings *readings) {
    return new_map(job, model, grid, readings, NULL);
}

field_map *cli_map_of_groups(cli_job *job, const krigo_model *model, const cli_grid *grid,
                             const cli_readings *readings) {
    return new_map(job, model, grid, &readings->readings, &readings->partition);
}

krigo_status cli_map_finish(cli_job *job, const field_map *map) {
    if (!map) {
        return KRIGO_OK;
    }
    double low = 0, high = 0;
    field_map_extremes(map, &low, &high);
    CLI_TRY(cli_require_levels(job, low, high, MAX_LEVELS_DRAWN));
    return cli_is_picture(job) ? cli_picture_written(job, field_map_write(map, job->result->stream))
                               : KRIGO_OK;
}

krigo_status cli_picture_written(cli_job *job, const char *failure) {
    CLI_TRY(cli_require_picture_ending(job));
    CLI_TRY(cli_output_check(job, job->result));
    return failure ? CLI_REFUSE(job, KRIGO_FAILED, "Cannot draw the picture: %s.", failure)
                   : KRIGO_OK;
}
