#include "input/targets.h"

#include "input/coordinates.h"
#include "input/probes.h"
#include "input/screen.h"

#include <math.h>
#include <string.h>

enum { BATCH_ROWS = 1 << 18, SURVEY_CELLS = 1 << 14, MOST_AT_ONCE = 100000000, SIZES_APART = 3 };

const cli_option_group cli_target_options = {
    "Targets",
    (const cli_option[]){
        {"--at", "TARGETS", CLI_INPUT, "A table or GIS file of points."},
        {"--cell", "SIZE", CLI_POSITIVE, "A grid of square cells, in the coordinates' units."},
        {"--grid", "NXxNY", CLI_TEXT, "A grid of so many cells."},
        {"--like", "RASTER", CLI_INPUT, "The grid of that raster."},
        {"--bounds", "XMIN,YMIN,XMAX,YMAX", CLI_TEXT,
         "The grid's outer edges. Default: those of the mask, or of the readings."},
        {"--mask", "POLYGONS", CLI_INPUT, "Keep the cells whose centres lie inside."},
        {0}}};

static bool on_sphere(const cli_targets *targets) {
    return targets->model->spec.geometry == KRIGO_SPHERE;
}

static krigo_status next_rows(cli_job *job, cli_targets *targets, size_t most) {
    cli_batch_release(job, &targets->batch);
    CLI_TRY(cli_table_load(job, targets->table, most));
    targets->done += targets->table->rows;
    return cli_sites_read(job, targets->model, targets->table, NULL, &targets->batch);
}

static krigo_status next_band(cli_job *job, cli_targets *targets, size_t most_rows) {
    const cli_grid *grid = &targets->grid;
    const size_t dimensions = targets->model->spec.dimensions;
    const size_t first = targets->done / grid->columns;
    const size_t rows = cli_min(most_rows, grid->rows - first);
    cli_batch_release(job, &targets->batch);
    size_t *cells = CLI_NEW(job, size_t, rows * grid->columns);
    const size_t count =
        cli_cells_inside(job, grid, first, rows, targets->mask, on_sphere(targets), cells);
    double *x = CLI_NEW(job, double, grid->columns);
    for (size_t column = 0; column < grid->columns; column++) {
        x[column] = cli_grid_x(grid, column);
    }
    double *coordinates = CLI_NEW(job, double, count *dimensions);
    for (size_t row = 0, i = 0; row < rows; row++) {
        const double y = cli_grid_y(grid, first + row);
        for (; i < count && cells[i] < (row + 1) * grid->columns; i++) {
            coordinates[(i + 1) * dimensions - 1] = y; /* x replaces it if there is only x */
            coordinates[i * dimensions] = x[cells[i] - row * grid->columns];
        }
    }
    cli_release(job, x);
    CLI_TRY(cli_sites_at(job, targets->model, coordinates, cells, count, &targets->batch));
    targets->batch.span = rows * grid->columns;
    targets->done += targets->batch.span;
    return KRIGO_OK;
}

krigo_status cli_targets_next(cli_job *job, cli_targets *targets) {
    if (!targets->table) {
        return next_band(job, targets, cli_band_rows(&targets->grid));
    }
    CLI_TRY(next_rows(job, targets, BATCH_ROWS));
    return targets->table->rows > 0
               ? KRIGO_OK
               : CLI_INVALID(job, "%s changed while it was read. Try again.", targets->table->path);
}

krigo_status cli_targets_all(cli_job *job, cli_targets *targets) {
    if (targets->span > MOST_AT_ONCE) {
        return CLI_INVALID(job, "There are %zu targets, and this command's limit is %d. Use fewer.",
                           targets->span, MOST_AT_ONCE);
    }
    return targets->table ? next_rows(job, targets, SIZE_MAX)
                          : next_band(job, targets, targets->grid.rows);
}

/* Goes through all of `source`, keeps probes in `targets`, and counts the sites. */
static krigo_status survey(cli_job *job, cli_targets *source, cli_targets *targets, size_t *count) {
    cli_probes probes = {0};
    do {
        CLI_TRY(source->table ? next_rows(job, source, BATCH_ROWS) : cli_targets_next(job, source));
        cli_probes_add(job, &probes, &source->batch.sites);
    } while (source->table ? source->table->rows > 0 : source->done < source->span);
    cli_batch_release(job, &source->batch);
    targets->probes = probes.sites;
    *count = probes.seen;
    return KRIGO_OK;
}

static krigo_status open_table(cli_job *job, const char *path, cli_targets *targets) {
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--at", "--bounds", "--mask", NULL}));
    CLI_TRY(cli_table_open(job, path, &targets->table));
    size_t count = 0;
    CLI_TRY(survey(job, targets, targets, &count));
    targets->span = targets->done;
    targets->done = 0;
    cli_table_rewind(targets->table);
    if (count == 0) {
        return CLI_INVALID(job, "No target in %s has every covariate. Supply them there.", path);
    }
    if (count < targets->span) {
        cli_note(job, "targets_left_out",
                 "%zu of the targets in %s lack a covariate, and get no "
                 "prediction.",
                 targets->span - count, path);
    }
    cli_say(job, "Targets", "%zu from %s", targets->span, path);
    return KRIGO_OK;
}

/* Surveys every `step`th cell each way, and more of them if too few turn out to have a site. */
static krigo_status survey_grid(cli_job *job, cli_targets *targets) {
    const cli_grid *grid = &targets->grid;
    targets->span = grid->columns * grid->rows;
    size_t count = 0;
    for (size_t step = (size_t)sqrt((double)targets->span / SURVEY_CELLS) | 1U;;
         step = (step / 3) | 1U) {
        const size_t across = cli_min(step, grid->columns - 1) | 1U;
        const size_t down = cli_min(step, grid->rows - 1) | 1U;
        cli_targets coarse = *targets;
        coarse.grid.columns /= across;
        coarse.grid.rows /= down;
        coarse.grid.width *= (double)across;
        coarse.grid.height *= (double)down;
        coarse.span = coarse.grid.columns * coarse.grid.rows;
        CLI_TRY(survey(job, &coarse, targets, &count));
        if (count >= KRIGO_MAX_PROBES || step == 1) {
            break;
        }
    }
    if (count == 0) {
        return CLI_INVALID(job,
                           "No cell of the grid has its centre %s%s. Use smaller cells, or "
                           "other bounds.",
                           targets->mask ? "inside " : "where the rasters have data",
                           targets->mask ? targets->mask->path : "");
    }
    return KRIGO_OK;
}

/* Cells of a stated size may reach past a pole; their centres may not. */
static void stop_at_poles(cli_grid *grid) {
    while (grid->rows > 1 && cli_grid_y(grid, grid->rows - 1) < -90 &&
           cli_grid_y(grid, grid->rows - 2) >= -90) {
        grid->rows--;
    }
}

static krigo_status open_grid(cli_job *job, const krigo_sites *readings, cli_targets *targets) {
    if (!cli_given(job, "--cell") && !cli_given(job, "--grid") && !cli_given(job, "--like")) {
        return CLI_INVALID(job, "Say where: --at TARGETS for points, or --cell SIZE, --grid NXxNY "
                                "or --like RASTER for a grid.");
    }
    if (readings->dimensions <= 2 && !cli_given(job, "--bounds") && !cli_given(job, "--mask") &&
        !cli_given(job, "--like")) {
        CLI_TRY(cli_screen_extent(job, targets->model, readings));
    }
    cli_grid *grid = &targets->grid;
    CLI_TRY(cli_grid_from_options(job, readings, on_sphere(targets), &targets->mask, grid));
    if (on_sphere(targets) && cli_given(job, "--cell")) {
        stop_at_poles(grid);
    }
    if (readings->dimensions == 1) {
        cli_say(job, "Targets", "%zu cells of %.9g from %.9g", grid->columns, grid->width,
                grid->west);
    } else {
        cli_say(job, "Targets",
                "%zu × %zu cells of %.9g × %.9g, north-west corner at %.9g, %.9g%s%s",
                grid->columns, grid->rows, grid->width, grid->height, grid->west, grid->north,
                targets->mask ? ", inside " : "", targets->mask ? targets->mask->path : "");
    }
    return survey_grid(job, targets);
}

/* A wrong reference system, or swapped axes, would otherwise give a flat map and no sign of why. */
static void warn_if_far(cli_job *job, const krigo_sites *readings, const cli_targets *targets) {
    const bool from_gis =
        targets->table ? targets->table->from_gis : targets->mask || cli_given(job, "--like");
    if ((readings->dimensions != 2 && !on_sphere(targets)) ||
        !(from_gis || (job->space.crs && !on_sphere(targets)))) {
        return;
    }
    double known[4];
    double wanted[4];
    cli_extent(readings, known);
    cli_extent(&targets->probes, wanted);
    const double size = fmax(cli_extent_size(known), cli_extent_size(wanted));
    if (size > 0 && cli_extent_gap(known, wanted, on_sphere(targets)) > SIZES_APART * size) {
        cli_note(job, "targets_far",
                 "The targets, near %.7g, %.7g, lie far from every reading, near %.7g, %.7g. Check "
                 "--crs, each file's reference system, and the order of the coordinates.",
                 wanted[0], wanted[1], known[0], known[1]);
    }
}

krigo_status cli_targets_open(cli_job *job, cli_model *model, const krigo_sites *readings,
                              cli_targets *targets) {
    *targets = (cli_targets){.model = model};
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--at", "--cell", "--grid", "--like", NULL}));
    CLI_TRY(cli_given(job, "--at") ? open_table(job, cli_text(job, "--at"), targets)
                                   : open_grid(job, readings, targets));
    CLI_TRY(cli_screen_targets(job, model, readings, &targets->probes));
    warn_if_far(job, readings, targets);
    return KRIGO_OK;
}

krigo_status cli_targets_in_region(cli_job *job, cli_model *model, const cli_polygons *region,
                                   double cell, cli_targets *targets) {
    *targets = (cli_targets){.model = model, .mask = region};
    if (model->spec.dimensions != 2) {
        return CLI_INVALID(job, "A region needs a model with two coordinates.");
    }
    double bounds[4];
    memcpy(bounds, region->extent, sizeof bounds);
    if (on_sphere(targets)) {
        cli_turn_polygons_extent(region, bounds);
    }
    CLI_TRY(cli_grid_of_cells(job, 2, bounds, cell, &targets->grid));
    if (on_sphere(targets)) {
        stop_at_poles(&targets->grid);
    }
    return survey_grid(job, targets);
}
