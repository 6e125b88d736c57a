#include "input/targets.h"

#include "input/coordinates.h"
#include "input/probes.h"
#include "input/screen.h"

#include <math.h>
#include <string.h>

enum { BATCH_ROWS = 1 << 18, SURVEY_CELLS = 1 << 14, MOST_AT_ONCE = 100000000 };

#define MOST_CELLS ((double)CLI_MAX_GRID_SIDE * CLI_MAX_GRID_SIDE)

const cli_option_group cli_target_options = {
    "Targets",
    (const cli_option[]){
        {"--at", "TARGETS", CLI_INPUT, "A table or GIS file of points."},
        {"--gaps", NULL, CLI_FLAG, "The readings' own empty cells."},
        {"--zones", "POLYGONS", CLI_INPUT, "The average over each polygon of a GIS file."},
        {"--cell", "SIZE", CLI_TEXT,
         "A grid of cells of this size, in the coordinates' units; or DX,DY, or DX,DY,DZ."},
        {"--grid", "NXxNY", CLI_TEXT, "A grid of so many cells; in three coordinates NXxNYxNZ."},
        {"--like", "RASTER", CLI_INPUT, "The grid of that raster."},
        {"--bounds", "XMIN,YMIN,XMAX,YMAX", CLI_TEXT,
         "The grid's outer edges; of a solid, XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX. Default: those of the "
         "mask, or of the readings."},
        {"--mask", "POLYGONS", CLI_INPUT, "Keep the cells whose centres lie inside."},
        {"--times", "A,B,...", CLI_TEXT,
         "The times of a grid or of zones; or FROM/TO/STEP, with a step such as 1d or 6h."},
        {"--block", NULL, CLI_FLAG, "Each cell's average, not the value at its centre."},
        {"--block-size", "SIZE[,...]", CLI_TEXT,
         "The average over a box of that size about each target."},
        {0}}};

static bool on_sphere(const cli_targets *targets) {
    return targets->model->spec.geometry == KRIGO_SPHERE;
}

static krigo_status next_rows(cli_job *job, cli_targets *targets, size_t most) {
    if (targets->zones || (targets->held && targets->batch.span > 0)) { /* the one batch is ready */
        targets->done = targets->span;
        return KRIGO_OK;
    }
    cli_batch_release(job, &targets->batch);
    CLI_TRY(targets->held ? KRIGO_OK : cli_table_load(job, targets->table, most));
    targets->held |= targets->table->whole;
    targets->done += targets->table->rows;
    return cli_sites_read(job, targets->model, targets->table, NULL, &targets->batch);
}

/* Sets the level and the time of a point to those of a slice. */
static void move_to_slice(const cli_targets *targets, size_t slice, double *point) {
    const cli_grid *grid = &targets->grid;
    size_t axis = targets->model->spec.dimensions;
    for (size_t s = CLI_TIMES; s <= CLI_LEVELS; s++) {
        if (grid->stacks[s].count > 0) {
            point[--axis] = grid->stacks[s].at[cli_slice_index(grid, slice, s)];
        }
    }
}

/* The next rows of the next `slices` slices, which if there are several are whole. */
static krigo_status next_band(cli_job *job, cli_targets *targets, size_t most_rows, size_t slices) {
    const cli_grid *grid = &targets->grid;
    const size_t dimensions = targets->model->spec.dimensions;
    const size_t area = grid->columns * grid->rows;
    const size_t first = targets->done % area / grid->columns;
    const size_t rows = cli_min(most_rows, grid->rows - first);
    cli_batch_release(job, &targets->batch);
    size_t *cells = CLI_NEW(job, size_t, slices * rows * grid->columns);
    const size_t count =
        cli_cells_inside(job, grid, first, rows, targets->mask, on_sphere(targets), cells);
    double *x = CLI_NEW(job, double, grid->columns);
    for (size_t column = 0; column < grid->columns; column++) {
        x[column] = cli_grid_x(grid, column);
    }
    double *coordinates = CLI_NEW(job, double, slices *count *dimensions);
    for (size_t slice = 0; slice < slices; slice++) {
        double point[KRIGO_MAX_DIMENSIONS];
        for (size_t row = 0, i = 0; row < rows; row++) {
            point[1] = cli_grid_y(grid, first + row); /* on a line, it is a time or unused */
            move_to_slice(targets, targets->done / area + slice, point);
            for (; i < count && cells[i] < (row + 1) * grid->columns; i++) {
                point[0] = x[cells[i] - row * grid->columns];
                memcpy(coordinates + (slice * count + i) * dimensions, point,
                       dimensions * sizeof *point);
                cells[slice * count + i] = slice * area + cells[i];
            }
        }
    }
    cli_release(job, x);
    CLI_TRY(cli_sites_at(job, targets->model, coordinates, cells, slices * count, &targets->batch));
    targets->batch.first = targets->done;
    targets->batch.span = slices * rows * grid->columns;
    targets->done += targets->batch.span;
    return KRIGO_OK;
}

krigo_status cli_targets_next(cli_job *job, cli_targets *targets) {
    if (!targets->table) {
        return next_band(job, targets, cli_band_rows(&targets->grid), 1);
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
    return targets->table
               ? next_rows(job, targets, SIZE_MAX)
               : next_band(job, targets, targets->grid.rows, cli_grid_slices(&targets->grid));
}

/* Goes through all of `source`, keeps probes in `targets`, and counts the sites. */
static krigo_status survey(cli_job *job, cli_targets *source, cli_targets *targets, size_t *count) {
    cli_probes probes = {0};
    do {
        CLI_TRY(source->table ? next_rows(job, source, BATCH_ROWS) : cli_targets_next(job, source));
        cli_probes_add(job, &probes, &source->batch.sites);
    } while (source->table ? !source->held && source->table->rows > 0
                           : source->done < source->span);
    if (!source->held) {
        cli_batch_release(job, &source->batch);
    }
    targets->probes = probes.sites;
    *count = probes.seen;
    return KRIGO_OK;
}

/* The table of --at, or else the `gaps`. */
static krigo_status open_table(cli_job *job, cli_table *gaps, cli_targets *targets) {
    const char *option = gaps ? "--gaps" : "--at";
    const char *path = gaps ? gaps->path : cli_text(job, option);
    CLI_TRY(cli_at_most_one(job, (const char *[]){option, "--bounds", "--mask", NULL}));
    if (cli_given(job, "--times")) {
        return CLI_INVALID(job,
                           "--times is for grids, and with %s each target has its own time, in "
                           "a column. Drop --times.",
                           option);
    }
    if (gaps && gaps->rows == 0) {
        return CLI_INVALID(job,
                           "%s has no empty cell for --gaps to fill. Give a code for none to "
                           "--missing, or targets with --at.",
                           path);
    }
    targets->table = gaps;
    targets->held = gaps != NULL;
    CLI_TRY(gaps ? KRIGO_OK : cli_table_open(job, path, &targets->table));
    size_t count = 0;
    CLI_TRY(survey(job, targets, targets, &count));
    targets->span = targets->done;
    targets->done = 0;
    if (!targets->held) {
        cli_table_rewind(targets->table);
    }
    if (count == 0) {
        return CLI_INVALID(job, "No target in %s has every covariate. Supply them there.", path);
    }
    if (count < targets->span) {
        cli_note(job, "targets_left_out",
                 "%zu of the targets in %s lack a covariate, and get no "
                 "prediction.",
                 targets->span - count, path);
    }
    cli_say(job, "Targets", "%zu %s %s", targets->span, gaps ? "gaps in" : "from", path);
    return KRIGO_OK;
}

static krigo_status open_zones(cli_job *job, const cli_admission *limit, cli_targets *targets) {
    static const char *const others[] = {"--bounds", "--mask", "--block", "--block-size"};
    for (size_t k = 0; k < CLI_LENGTH(others); k++) {
        CLI_TRY(cli_at_most_one(job, (const char *[]){"--zones", others[k], NULL}));
    }
    CLI_TRY(cli_zones_read(job, targets->model, limit, &targets->zones, &targets->batch,
                           &targets->probes));
    targets->table = targets->zones->table;
    targets->span = targets->table->rows;
    return KRIGO_OK;
}

/* Surveys every `step`th cell each way, and more of them if too few turn out to have a site. */
static krigo_status survey_grid(cli_job *job, cli_targets *targets) {
    const cli_grid *grid = &targets->grid;
    const size_t area = grid->columns * grid->rows, slices = cli_grid_slices(grid);
    targets->span = area * slices;
    size_t count = 0;
    for (size_t step = (size_t)sqrt((double)area / SURVEY_CELLS) | 1U;; step = (step / 3) | 1U) {
        const size_t across = cli_min(step, grid->columns - 1) | 1U;
        const size_t down = cli_min(step, grid->rows - 1) | 1U;
        cli_targets coarse = *targets;
        coarse.grid.columns /= across;
        coarse.grid.rows /= down;
        coarse.grid.width *= (double)across;
        coarse.grid.height *= (double)down;
        coarse.span = coarse.grid.columns * coarse.grid.rows;
        CLI_TRY(survey(job, &coarse, targets, &count));
        targets->empty =
            (size_t)((1 - (double)count / (double)coarse.span) * (double)targets->span);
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
    /* Those probes are all in the first slice. The golden ratio deals them out with no period. */
    const krigo_sites *probes = &targets->probes;
    for (size_t i = 0; i < probes->count; i++) {
        const double share = fmod(0.5 + (double)i * 0.6180339887498949, 1);
        move_to_slice(targets, (size_t)(share * (double)slices),
                      (double *)probes->coordinates + i * probes->dimensions);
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

krigo_status cli_require_grid_size(cli_job *job, const cli_grid *grid) {
    const double cells = (double)(grid->columns * grid->rows) * (double)cli_grid_slices(grid);
    return cells <= MOST_CELLS
               ? KRIGO_OK
               : CLI_INVALID(job,
                             "The grid would have %.3g cells in all, and the limit is %.0g. Use "
                             "larger cells, or fewer times or groups.",
                             cells, MOST_CELLS);
}

static void say_stacks(cli_job *job, const cli_grid *grid) {
    const cli_stack *levels = &grid->stacks[CLI_LEVELS], *times = &grid->stacks[CLI_TIMES];
    if (levels->count > 0) {
        cli_say(job, "", "on %zu level%s of %.9g, from %s = %.9g", levels->count,
                cli_plural(levels->count), grid->thickness, levels->name, grid->bottom);
    }
    if (times->count > 0) {
        cli_say(job, "", "at %zu time%s, from %s to %s", times->count, cli_plural(times->count),
                cli_time_text(times->time, times->at[0], times->clock).text,
                cli_time_text(times->time, times->at[times->count - 1], times->clock).text);
    }
}

/* `readings` are their places alone. */
static krigo_status open_grid(cli_job *job, const krigo_sites *readings, cli_targets *targets) {
    if (!cli_given(job, "--cell") && !cli_given(job, "--grid") && !cli_given(job, "--like")) {
        return CLI_INVALID(
            job,
            "Say where: --at TARGETS for points, --zones POLYGONS, or --cell SIZE, --grid NXxNY "
            "or --like RASTER for a grid.");
    }
    if (readings->dimensions <= 3 && !cli_given(job, "--bounds") && !cli_given(job, "--mask") &&
        !cli_given(job, "--like")) {
        CLI_TRY(cli_screen_extent(job, targets->model, readings));
    }
    cli_grid *grid = &targets->grid;
    CLI_TRY(cli_grid_from_options(job, readings, on_sphere(targets), &targets->mask, grid));
    if (on_sphere(targets) && cli_given(job, "--cell")) {
        stop_at_poles(grid);
    }
    if (readings->dimensions == 3) {
        grid->stacks[CLI_LEVELS].name = targets->model->spec.coordinate_names[2];
    }
    CLI_TRY(cli_times_from_options(job, targets->model, &grid->stacks[CLI_TIMES]));
    CLI_TRY(cli_require_grid_size(job, grid));
    if (readings->dimensions == 1) {
        cli_say(job, "Targets", "%zu cells of %.9g from %.9g", grid->columns, grid->width,
                grid->west);
    } else {
        cli_say(job, "Targets",
                "%zu × %zu cells of %.9g × %.9g, north-west corner at %.9g, %.9g%s%s",
                grid->columns, grid->rows, grid->width, grid->height, grid->west, grid->north,
                targets->mask ? ", inside " : "", targets->mask ? targets->mask->path : "");
    }
    say_stacks(job, grid);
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
    if (krigo_places_lie_far(targets->model->spec.geometry, readings, &targets->probes)) {
        cli_note(job, "targets_far",
                 "The targets, near %.7g, %.7g, lie far from every reading, near %.7g, %.7g. Check "
                 "--crs, each file's reference system, and the order of the coordinates.",
                 wanted[0], wanted[1], known[0], known[1]);
    }
}

/* Times in another unit, or a slip in the year, would give the trend alone and no sign of why. */
static void warn_if_untimely(cli_job *job, const krigo_sites *readings,
                             const cli_targets *targets) {
    const krigo_sites *both[2] = {readings, &targets->probes};
    double first[2] = {INFINITY, INFINITY}, last[2] = {-INFINITY, -INFINITY};
    for (size_t k = 0; k < 2; k++) {
        for (size_t i = 1; i <= both[k]->count; i++) {
            const double time = both[k]->coordinates[i * both[k]->dimensions - 1];
            first[k] = fmin(first[k], time);
            last[k] = fmax(last[k], time);
        }
    }
    const krigo_time kind = targets->model->spec.time;
    if (krigo_times_lie_far(readings, &targets->probes)) {
        cli_note(job, "targets_far",
                 "The targets' times, near %s, lie far from the readings', from %s to %s. Check "
                 "them, and their unit.",
                 cli_time_text(kind, first[1], false).text,
                 cli_time_text(kind, first[0], false).text,
                 cli_time_text(kind, last[0], false).text);
    }
}

krigo_status cli_targets_open(cli_job *job, cli_model *model, const cli_readings *readings,
                              const cli_admission *limit, cli_targets *targets) {
    const krigo_sites *sites = &readings->readings.sites;
    const krigo_sites places = cli_first_axes(job, sites, cli_place_axes(&model->spec));
    *targets = (cli_targets){.model = model};
    CLI_TRY(cli_at_most_one(
        job, (const char *[]){"--at", "--gaps", "--zones", "--cell", "--grid", "--like", NULL}));
    if (model->spec.variable_count && (cli_given(job, "--zones") || cli_given(job, "--block") ||
                                       cli_given(job, "--block-size"))) {
        return CLI_INVALID(
            job, "An average over a block or a zone does not go with several "
                 "variables. Make a call for each, or average the draws of a finer grid.");
    }
    CLI_TRY(cli_given(job, "--zones")                  ? open_zones(job, limit, targets)
            : cli_given(job, "--at") || readings->gaps ? open_table(job, readings->gaps, targets)
                                                       : open_grid(job, &places, targets));
    CLI_TRY(cli_read_block(job, targets));
    if (cli_samples_rasters(targets) && cli_given(job, "--by")) {
        return CLI_INVALID(job, "With --by, a block or a zone takes no raster as a covariate. Make "
                                "one call for each group.");
    }
    CLI_TRY(cli_screen_targets(job, model, sites, &targets->probes));
    warn_if_far(job, &places, targets);
    if (model->spec.time) {
        warn_if_untimely(job, sites, targets);
    }
    cli_release(job, places.coordinates);
    return KRIGO_OK;
}

krigo_engine_options cli_engine_for(const cli_job *job, const cli_targets *targets) {
    krigo_engine_options options = cli_engine(job, &targets->probes);
    options.targets = targets->span - targets->empty;
    options.averages = targets->zones || targets->block ? options.targets : 0;
    return options;
}

krigo_status cli_targets_in_region(cli_job *job, cli_model *model, const cli_polygons *region,
                                   double cell, cli_targets *targets) {
    *targets = (cli_targets){.model = model, .mask = region};
    if (model->spec.dimensions != 2) {
        return CLI_INVALID(job, "A region needs a model with two coordinates and no time. List the "
                                "sites in a table instead.");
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
