#include "input/screen.h"

#include "gis/gis.h"
#include "input/coordinates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FEWEST_CELLS 4

/* Readings of two groups are no repeats, so the group counts as a further coordinate. */
static krigo_readings set_groups_apart(cli_job *job, const cli_readings *r) {
    krigo_readings apart = r->readings;
    const size_t d = apart.sites.dimensions;
    if (!r->groups.index || d == KRIGO_MAX_DIMENSIONS) {
        return apart;
    }
    double *wider = CLI_NEW(job, double, apart.sites.count *(d + 1));
    for (size_t g = 0; g < r->groups.labels.count; g++) {
        for (size_t k = r->partition.starts[g]; k < r->partition.starts[g + 1]; k++) {
            const size_t i = r->partition.members[k];
            memcpy(wider + i * (d + 1), apart.sites.coordinates + i * d, d * sizeof *wider);
            wider[i * (d + 1) + d] = (double)g;
        }
    }
    apart.sites.coordinates = wider;
    apart.sites.dimensions++;
    return apart;
}

/* The ways to tell apart the readings that differ in the column `name`, each after a comma. */
static const char *level_cures(cli_job *job, const cli_model *model, const char *coords,
                               const char *name) {
    const bool extends = !cli_given(job, "--model");
    const char *cures = "";
    if (extends && !model->spec.time && cli_has_option(job, "--time")) {
        cures = cli_format(job, ", or model a time with --time %s", name);
    }
    if (cli_has_option(job, "--by") && !cli_given(job, "--by")) {
        cures = cli_format(job, "%s, or treat each by itself with --by %s", cures, name);
    }
    return extends ? cli_format(job, "%s, or make it a coordinate, in numbers, with --coords %s,%s",
                                cures, coords, name)
                   : cures;
}

static krigo_status screen_levels(cli_job *job, const cli_model *model, const cli_readings *r) {
    const krigo_model_spec *spec = &model->spec;
    const cli_table *table = r->table;
    size_t used[KRIGO_MAX_DIMENSIONS + KRIGO_MAX_TREND_TERMS + KRIGO_MAX_VARIABLES + 5];
    CLI_TRY(cli_coordinate_columns(job, table, spec, used));
    size_t used_count = spec->dimensions;
    const char *const names[] = {spec->value_name, spec->noise_name, spec->exposure_name,
                                 spec->censored_name, spec->upper_name};
    for (size_t k = 0; k < CLI_LENGTH(names); k++) {
        used[used_count++] = names[k] ? cli_find_column(table, names[k]) : CLI_NO_COLUMN;
    }
    for (size_t k = 0; k < spec->covariate_count; k++) {
        used[used_count++] = cli_find_column(table, model->covariates[k].column);
    }
    for (size_t v = 0; v < spec->variable_count; v++) {
        used[used_count++] = cli_find_column(table, spec->variable_names[v]);
    }
    const size_t n = r->batch.sites.count;
    krigo_covariate *unused = CLI_NEW(job, krigo_covariate, table->columns);
    size_t count = 0;
    for (size_t column = 0; column < table->columns; column++) {
        size_t k = 0;
        while (k < used_count && used[k] != column) {
            k++;
        }
        if (k == used_count) {
            const char **labels = CLI_NEW(job, const char *, n);
            for (size_t i = 0; i < n; i++) {
                const char *cell = cli_cell(table, r->batch.rows[i], column);
                labels[i] = *cell ? cell : NULL;
            }
            unused[count++] = (krigo_covariate){.name = table->names[column], .labels = labels};
        }
    }
    size_t found = 0;
    const krigo_readings apart = set_groups_apart(job, r);
    const krigo_status status =
        krigo_screen_levels(job->context, spec->geometry, &apart, count, unused, &found);
    for (size_t k = 0; k < count; k++) {
        cli_release(job, unused[k].labels);
    }
    if (status != KRIGO_INVALID_INPUT || found == count) {
        return status;
    }
    const char *coords = spec->coordinate_names[0];
    for (size_t axis = 1; axis < cli_place_axes(spec); axis++) {
        coords = cli_format(job, "%s,%s", coords, table->names[used[axis]]);
    }
    return CLI_INVALID(
        job, "In %s, %s Keep the rows of one depth or time%s. To average them, state --coords %s.",
        table->path, krigo_message(job->context),
        level_cures(job, model, coords, cli_excerpt(job, unused[found].name)), coords);
}

krigo_status cli_screen_readings(cli_job *job, const cli_model *model,
                                 const cli_readings *readings) {
    const krigo_sites places =
        cli_first_axes(job, &readings->batch.sites, cli_min(cli_place_axes(&model->spec), 2));
    CLI_TRY(places.dimensions
                ? krigo_screen_strays(job->context, model->spec.geometry, &places, false)
                : KRIGO_OK);
    cli_release(job, places.coordinates);
    CLI_TRY(model->spec.time ? krigo_screen_times(job->context, &readings->batch.sites) : KRIGO_OK);
    CLI_TRY(cli_given(job, "--coords") ? KRIGO_OK : screen_levels(job, model, readings));
    if (cli_given(job, "--geometry") || cli_given(job, "--model") || model->spec.time) {
        return KRIGO_OK;
    }
    return cli_unless_confirmed(
        job, model->spec.geometry,
        krigo_screen_lengths(job->context, model->model, &readings->readings));
}

krigo_status cli_screen_extent(cli_job *job, const cli_model *model, const krigo_sites *readings) {
    double extent[4];
    cli_extent(readings, extent);
    if (readings->dimensions > 0 && cli_extent_size(extent) == 0 &&
        !krigo_model_is_complete(model->model) && cli_given(job, "--grid")) {
        return CLI_INVALID(job,
                           "All readings are at one site, so they give no area to map, and say "
                           "nothing of how the field changes with distance. Check the "
                           "coordinates.");
    }
    const krigo_geometry geometry = model->spec.geometry;
    const krigo_strays strays = krigo_find_strays(geometry, readings);
    const double *b = strays.bounds;
    /* A remote station does no harm while the cells still resolve the rest. */
    const char *grid = cli_text(job, "--grid");
    const double cell =
        grid ? cli_extent_size(extent) / strtod(grid, NULL) : strtod(cli_text(job, "--cell"), NULL);
    if (strays.count == 0 || (!strays.certain && cli_extent_size(b) >= FEWEST_CELLS * cell)) {
        return KRIGO_OK;
    }
    krigo_screen_strays(job->context, geometry, readings, true);
    if (cli_place_axes(&model->spec) > 2) {
        return CLI_INVALID(job, "%s Or say what to map, with --bounds.",
                           krigo_message(job->context));
    }
    return CLI_INVALID(
        job, "%s Or say what to map, as with --bounds=%s.", krigo_message(job->context),
        readings->dimensions == 1 ? cli_format(job, "%.9g,%.9g", b[0], b[2])
                                  : cli_format(job, "%.9g,%.9g,%.9g,%.9g", b[0], b[1], b[2], b[3]));
}

krigo_status cli_screen_targets(cli_job *job, const cli_model *model, const krigo_sites *readings,
                                const krigo_sites *targets) {
    if (cli_given(job, "--geometry")) {
        return KRIGO_OK;
    }
    const krigo_geometry geometry = model->spec.geometry;
    const krigo_sites known = cli_first_axes(job, readings, cli_place_axes(&model->spec));
    const krigo_sites wanted = cli_first_axes(job, targets, known.dimensions);
    const krigo_status status = krigo_screen_targets(job->context, geometry, &known, &wanted);
    cli_release(job, known.coordinates);
    cli_release(job, wanted.coordinates);
    return cli_unless_confirmed(job, geometry, status);
}

krigo_status cli_screen_cell(cli_job *job, const double bounds[4], double cell) {
    const double size = cli_extent_size(bounds);
    const krigo_sites corners = {.count = 2, .dimensions = 2, .coordinates = bounds};
    bool degrees = false;
    CLI_TRY(cli_crs_is_geographic(job, &degrees));
    if (degrees && size > 0 && (cell > size * (1 + 1e-6) || cell > 90)) {
        return CLI_INVALID(
            job,
            "--cell is in degrees, as the coordinates are, and the area is only "
            "%.3g across. For cells of %g m write --cell %.2g, and for %g km, --cell "
            "%.2g. Or count them with --grid.",
            size, cell, cell / KRIGO_METRES_A_DEGREE, cell, 1000 * cell / KRIGO_METRES_A_DEGREE);
    }
    if (size > 0 && cell > (krigo_look_like_degrees(&corners) ? 2 : 10) * size) {
        return CLI_INVALID(job,
                           "--cell is in the coordinates' units, in which the area is only %.3g "
                           "across, so one cell of %g would dwarf it. Are they degrees or km? Give "
                           "a smaller --cell, or count the cells with --grid.",
                           size, cell);
    }
    /* A billion cells, each under a tenth of a metre; yet more would meet the limit of a side. */
    const double cells = (bounds[2] - bounds[0]) * (bounds[3] - bounds[1]) / (cell * cell);
    if (!krigo_may_be_degrees(&corners) && cell < 0.1 && cells > 1e9 &&
        size / cell <= CLI_MAX_GRID_SIDE) {
        return CLI_INVALID(job,
                           "--cell is in the coordinates' units, which are not degrees, and %g "
                           "would make %.2g cells. Give a larger --cell, or count the cells with "
                           "--grid.",
                           cell, cells);
    }
    return KRIGO_OK;
}
