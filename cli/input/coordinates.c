#include "input/coordinates.h"

#include "frame/options.h"
#include "gis/gis.h"
#include "input/times.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { ROWS_LOOKED_AT = 1000 };

/* A sample of the numbers in those columns; none if there is no table, or it lacks one. */
static krigo_sites sample_of(cli_job *job, const cli_table *table, const char *const *names,
                             size_t count) {
    const size_t rows = table ? cli_min(table->rows, ROWS_LOOKED_AT) : 0;
    double *numbers = CLI_NEW(job, double, rows *count);
    krigo_sites sample = {.dimensions = count, .coordinates = numbers};
    for (size_t k = 0; k < rows; k++) {
        bool whole = true;
        for (size_t axis = 0; whole && axis < count; axis++) {
            const size_t column = cli_find_column(table, names[axis]);
            double *at = numbers + sample.count * count + axis;
            whole = column != CLI_NO_COLUMN &&
                    cli_cell_value(table, k * table->rows / rows, column, at) == KRIGO_CELL_NUMBER;
        }
        sample.count += whole;
    }
    return sample;
}

/* Lets longitude and latitude be written in degrees, minutes and seconds. Returns whether the first
 * two columns are such by their first cells alone. */
static bool allow_angles(const cli_table *table, const char *const *names, size_t count) {
    size_t axes[2] = {0, 1};
    const bool named = krigo_find_axes(KRIGO_SPHERE, count, names, axes) != KRIGO_NO_NAMES;
    size_t columns[2];
    bool certain = !named;
    for (size_t axis = 0; axis < 2; axis++) {
        columns[axis] =
            count < 2 ? CLI_NO_COLUMN : cli_find_column(table, names[named ? axes[axis] : axis]);
        if (columns[axis] == CLI_NO_COLUMN) {
            return false;
        }
        certain = certain && table->rows > 0 &&
                  cli_parse_angle(cli_cell(table, 0, columns[axis]), CLI_NO_AXIS).certain;
    }
    if (named || certain) {
        cli_allow_angles(table, columns[0], CLI_LONGITUDE);
        cli_allow_angles(table, columns[1], CLI_LATITUDE);
    }
    return certain;
}

static krigo_status default_names(cli_job *job, const cli_table *table, bool sphere,
                                  const char *value, const char *names[2]) {
    size_t axes[2];
    if (!table) {
        names[0] = sphere ? "lon" : "x";
        names[1] = sphere ? "lat" : "y";
    } else if (table->from_gis) {
        memcpy(names, table->names, 2 * sizeof *names);
    } else if (krigo_default_coordinates(sphere ? KRIGO_SPHERE : KRIGO_PLANE, table->columns,
                                         table->names, axes)) {
        names[0] = table->names[axes[0]];
        names[1] = table->names[axes[1]];
    } else {
        return CLI_INVALID(
            job,
            "%s has no columns x and y, nor lon and lat. Name the coordinates with "
            "--coords%s; its columns are %s.",
            table->path,
            cli_given(job, "--time") ? ", or for a series with no places, the time again" : "",
            cli_join(job, table->names, table->columns));
    }
    for (size_t axis = 0; value && axis < 2; axis++) {
        if (table ? cli_find_column(table, names[axis]) == cli_find_column(table, value)
                  : strcasecmp(names[axis], value) == 0) {
            return CLI_INVALID(job,
                               "'%s' would be both the value and, by default, a coordinate. Name "
                               "the coordinates with --coords, as in --coords %s.",
                               names[axis], names[1 - axis]);
        }
    }
    return KRIGO_OK;
}

static krigo_status stated_names(cli_job *job, const char **names, size_t count) {
    if (count > KRIGO_MAX_DIMENSIONS) {
        return CLI_INVALID(job, "--coords names %zu columns, and the limit is %d.", count,
                           KRIGO_MAX_DIMENSIONS);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (strcmp(names[i], names[j]) == 0) {
                return CLI_INVALID(job, "--coords names '%s' twice. Keep one.", names[i]);
            }
        }
    }
    return KRIGO_OK;
}

static krigo_status settle_crs(cli_job *job, const krigo_sites *sample, bool degrees,
                               bool geographic_crs) {
    const bool projected = job->space.crs && !geographic_crs;
    if (projected && degrees) {
        return CLI_INVALID(job,
                           "The coordinates are taken for longitude and latitude, but %s is a "
                           "projected system. Name projected columns with --coords and use "
                           "--geometry plane, or give --crs EPSG:4326.",
                           cli_crs_name(job));
    }
    if (projected && krigo_look_like_degrees(sample) && !cli_given(job, "--geometry")) {
        return CLI_INVALID(job,
                           "The coordinates, such as (%.9g, %.9g), look like degrees, but %s is a "
                           "projected system. --crs says what a table is in, and does not "
                           "reproject it. For degrees give --crs EPSG:4326; otherwise confirm with "
                           "--geometry plane.",
                           sample->coordinates[0], sample->coordinates[1], cli_crs_name(job));
    }
    if (geographic_crs && !degrees && !krigo_may_be_degrees(sample)) {
        return CLI_INVALID(job,
                           "%s is in degrees, but the coordinates, such as (%.9g, %.9g), are not. "
                           "Give their own system with --crs.",
                           cli_crs_name(job), sample->coordinates[0], sample->coordinates[1]);
    }
    if (!job->space.crs && degrees) {
        job->space.crs = CLI_WGS84;
    }
    return KRIGO_OK;
}

/* A GIS file's system is that of its geometry, and says nothing of coordinates in its attributes.
 */
static void disown_crs(cli_job *job, const cli_table *table, const char *const *names,
                       size_t count) {
    if (table && table->from_gis && !job->space.stated && count >= 2 &&
        (cli_find_column(table, names[0]) != 0 || cli_find_column(table, names[1]) != 1)) {
        job->space = (cli_space){0};
    }
}

/* Puts the coordinates of `spec` in their order, and settles its geometry and the job's system. */
static krigo_status arrange(cli_job *job, const cli_table *table, const krigo_model *saved,
                            bool geographic_crs, krigo_model_spec *spec) {
    const size_t count = spec->dimensions;
    const krigo_geometry stated = (krigo_geometry)cli_choice(job, "--geometry", 0);
    const bool angles = table && allow_angles(table, spec->coordinate_names, count);
    const krigo_columns columns = {.sites = sample_of(job, table, spec->coordinate_names, count),
                                   .names = spec->coordinate_names,
                                   .chosen =
                                       cli_given(job, "--coords") ||
                                       (saved && krigo_model_describe(saved)->coordinate_names),
                                   .geographic = geographic_crs || angles,
                                   .stated = cli_given(job, "--geometry") ? &stated : NULL,
                                   .saved = saved};
    krigo_arrangement found;
    const krigo_status status = krigo_arrange_coordinates(job->context, &columns, &found);
    spec->geometry = found.geometry;
    CLI_TRY(cli_unless_confirmed(job, found.geometry, status));
    const char **names = CLI_NEW(job, const char *, count);
    for (size_t axis = 0; axis < count; axis++) {
        names[axis] = columns.names[found.order[axis]];
    }
    spec->coordinate_names = names;
    const krigo_sites places =
        sample_of(job, count == 2 || found.degrees ? table : NULL, names, cli_min(count, 2));
    return settle_crs(job, &places, found.degrees, geographic_crs);
}

krigo_status cli_settle_coordinates(cli_job *job, const cli_table *table, const krigo_model *saved,
                                    krigo_model_spec *spec) {
    const size_t needed = spec->dimensions;
    const char **names = NULL;
    const size_t count = cli_list(job, "--coords", &names);
    CLI_TRY(stated_names(job, names, count));
    disown_crs(job, table, names, count);
    bool geographic_crs = false;
    CLI_TRY(cli_crs_is_geographic(job, &geographic_crs));
    const bool expected = saved ? spec->geometry == KRIGO_SPHERE : geographic_crs;
    if (count > 0) {
        spec->dimensions = count;
        spec->coordinate_names = names;
    } else if (!spec->coordinate_names) {
        names = CLI_NEW(job, const char *, 2);
        CLI_TRY(default_names(job, table, cli_choice(job, "--geometry", expected), spec->value_name,
                              names));
        spec->dimensions = 2;
        spec->coordinate_names = names;
    }
    if (saved && spec->dimensions != needed) {
        return CLI_INVALID(job, "The model is for %zu coordinate%s. Name as many with --coords.",
                           needed, cli_plural(needed));
    }
    return arrange(job, table, saved, geographic_crs, spec);
}

krigo_status cli_take_unit(cli_job *job, krigo_model_spec *spec) {
    spec->unit_name = NULL;
    spec->unit_metres = 0;
    return spec->geometry == KRIGO_PLANE && cli_place_axes(spec) >= 2
               ? cli_crs_unit(job, &spec->unit_name, &spec->unit_metres)
               : KRIGO_OK;
}

krigo_status cli_unless_confirmed(cli_job *job, krigo_geometry geometry, krigo_status status) {
    return status != KRIGO_INVALID_INPUT
               ? status
               : CLI_INVALID(job, "%s If all is as you mean it, confirm with --geometry %s.",
                             krigo_message(job->context),
                             geometry == KRIGO_SPHERE ? "sphere" : "plane");
}

krigo_status cli_time_column(cli_job *job, const cli_table *table, const char *name,
                             size_t *column) {
    cli_times usual;
    const bool renamed = cli_find_column(table, name) == CLI_NO_COLUMN &&
                         cli_find_times(job, table, &usual) && usual.clock_column == CLI_NO_COLUMN;
    CLI_TRY(cli_column(job, table, renamed ? table->names[usual.column] : name, column));
    if (cli_has_clock(table) && !strchr(cli_cell(table, 0, *column), ':')) {
        return CLI_INVALID(job,
                           "%s has the time of day in a column of its own, 'time'. Join it to "
                           "'%s', as in 2024-01-31 14:30; or to take each at midnight, rename it.",
                           table->path, table->names[*column]);
    }
    return KRIGO_OK;
}

krigo_sites cli_first_axes(cli_job *job, const krigo_sites *sites, size_t axes) {
    double *own = CLI_NEW(job, double, sites->count *axes);
    for (size_t i = 0; i < sites->count; i++) {
        memcpy(own + i * axes, sites->coordinates + i * sites->dimensions, axes * sizeof *own);
    }
    return (krigo_sites){
        .count = sites->count, .dimensions = axes, .coordinates = own, .lines = sites->lines};
}

krigo_status cli_coordinate_columns(cli_job *job, const cli_table *table,
                                    const krigo_model_spec *spec, size_t *columns) {
    const char *const *names = spec->coordinate_names;
    const size_t places = cli_place_axes(spec);
    const bool named = places < 2 || (cli_find_column(table, names[0]) != CLI_NO_COLUMN &&
                                      cli_find_column(table, names[1]) != CLI_NO_COLUMN);
    size_t axes[2] = {0, 1};
    const bool by_geometry =
        places == 2 && table->from_gis && !(named && cli_given(job, "--coords"));
    bool respelt =
        by_geometry || (!named && krigo_find_respelt(names, table->columns, table->names, axes));
    const size_t points = cli_point_axes(table);
    if (!named && !respelt && points != CLI_NO_COLUMN && strcmp(table->names[points], "x") == 0) {
        axes[0] = points; /* points that name no system are in the job's */
        axes[1] = points + 1;
        respelt = true;
    }
    for (size_t axis = 0; axis < places; axis++) {
        const char *name = respelt && axis < 2 ? table->names[axes[axis]] : names[axis];
        CLI_TRY(cli_column(job, table, name, &columns[axis]));
        if (axis < 2 && spec->geometry == KRIGO_SPHERE) {
            cli_allow_angles(table, columns[axis], axis ? CLI_LATITUDE : CLI_LONGITUDE);
        }
    }
    allow_angles(table, names, places);
    return spec->time ? cli_time_column(job, table, names[places], &columns[places]) : KRIGO_OK;
}

void cli_extent(const krigo_sites *sites, double extent[4]) {
    for (size_t axis = 0; axis < 2; axis++) {
        double least = INFINITY;
        double most = -INFINITY;
        for (size_t i = 0; i < sites->count; i++) {
            const double x =
                axis < sites->dimensions ? sites->coordinates[i * sites->dimensions + axis] : 0;
            least = x < least ? x : least;
            most = x > most ? x : most;
        }
        extent[axis] = least;
        extent[axis + 2] = most;
    }
}
