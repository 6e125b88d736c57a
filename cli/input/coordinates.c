#include "input/coordinates.h"

#include "frame/options.h"
#include "gis/gis.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { ROWS_LOOKED_AT = 1000 };

/* Whether these are the two coordinates of that geometry, east first. */
static bool are_called(krigo_geometry geometry, const char *const *names, size_t count) {
    size_t axes[2];
    return count == 2 && krigo_find_axes(geometry, 2, names, axes) && axes[0] == 0;
}

/* Whether the table has both coordinates of that geometry; if so, under which names. */
static bool find_pair(const cli_table *table, krigo_geometry geometry, const char *names[2]) {
    size_t axes[2];
    const bool found = krigo_find_axes(geometry, table->columns, table->names, axes);
    for (size_t axis = 0; found && axis < 2; axis++) {
        names[axis] = table->names[axes[axis]];
    }
    return found;
}

/* A sample of the numbers in two columns; none if there is no table, or it lacks them. */
static krigo_sites sample_of(cli_job *job, const cli_table *table, const char *const *names,
                             size_t count) {
    double *xy = CLI_NEW(job, double, 2 * ROWS_LOOKED_AT);
    krigo_sites sample = {.dimensions = 2, .coordinates = xy};
    if (!table || count != 2) {
        return sample;
    }
    const size_t east = cli_find_column(table, names[0]);
    const size_t north = cli_find_column(table, names[1]);
    const size_t rows = cli_min(table->rows, ROWS_LOOKED_AT);
    for (size_t k = 0; east != CLI_NO_COLUMN && north != CLI_NO_COLUMN && k < rows; k++) {
        double *at = xy + 2 * sample.count;
        cli_cell_value(table, k * table->rows / rows, east, &at[0]);
        cli_cell_value(table, k * table->rows / rows, north, &at[1]);
        sample.count += !isnan(at[0] + at[1]);
    }
    return sample;
}

static krigo_status default_names(cli_job *job, const cli_table *table, bool sphere,
                                  const char *value, const char *names[2]) {
    if (!table) {
        names[0] = sphere ? "lon" : "x";
        names[1] = sphere ? "lat" : "y";
    } else if (table->from_gis) {
        memcpy(names, table->names, 2 * sizeof *names);
    } else if (!find_pair(table, sphere ? KRIGO_SPHERE : KRIGO_PLANE, names) &&
               !find_pair(table, sphere ? KRIGO_PLANE : KRIGO_SPHERE, names)) {
        return CLI_INVALID(job,
                           "%s has no columns x and y, nor lon and lat. Name the coordinates with "
                           "--coords; its columns are %s.",
                           table->path, cli_join(job, table->names, table->columns));
    } else if (strcasecmp(names[0], "east") == 0) {
        /* Beside longitude and latitude, east and north are the parts of a velocity. */
        const char *degrees[2];
        if (find_pair(table, KRIGO_SPHERE, degrees)) {
            memcpy(names, degrees, sizeof degrees);
        }
    }
    for (size_t axis = 0; value && axis < 2; axis++) {
        if (strcasecmp(names[axis], value) == 0) {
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

/* Whether the coordinates' names say that they are degrees; if so, longitude is put first. `flat`
 * says that they are to be used in the plane, where lon and lat may also hold metres. */
static bool settle_degrees(cli_job *job, const krigo_sites *sample, bool flat,
                           krigo_model_spec *spec) {
    size_t axes[2];
    const krigo_naming naming = spec->dimensions == 2
                                    ? krigo_find_axes(KRIGO_SPHERE, 2, spec->coordinate_names, axes)
                                    : KRIGO_NO_NAMES;
    const bool possible = krigo_may_be_degrees(sample);
    const bool longer = naming == KRIGO_LONGER_NAMES && possible && !flat;
    if (naming != KRIGO_USUAL_NAMES && !longer) {
        return false;
    }
    const char **names = CLI_NEW(job, const char *, 2);
    names[0] = spec->coordinate_names[axes[0]];
    names[1] = spec->coordinate_names[axes[1]];
    spec->coordinate_names = names;
    return possible || !flat;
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

static krigo_status refuse_degrees_among_others(cli_job *job, const krigo_model_spec *spec) {
    const char *const *names = spec->coordinate_names;
    size_t axes[2];
    if (spec->dimensions <= 2 || cli_given(job, "--geometry") ||
        !krigo_find_axes(KRIGO_SPHERE, spec->dimensions, names, axes)) {
        return KRIGO_OK;
    }
    return CLI_INVALID(job,
                       "Among %zu coordinates, the degrees of '%s' and '%s' would count as plain "
                       "distances. Project them, or confirm this with --geometry plane.",
                       spec->dimensions, names[axes[0]], names[axes[1]]);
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

krigo_status cli_settle_coordinates(cli_job *job, const cli_table *table, krigo_model_spec *spec) {
    const size_t saved = spec->dimensions;
    size_t axes[2];
    const bool saved_in_degrees = saved == 2 && spec->coordinate_names &&
                                  krigo_find_axes(KRIGO_SPHERE, 2, spec->coordinate_names, axes);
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
    if (saved && spec->dimensions != saved) {
        return CLI_INVALID(job, "The model is for %zu coordinate%s. Name as many with --coords.",
                           saved, cli_plural(saved));
    }
    CLI_TRY(saved ? KRIGO_OK : refuse_degrees_among_others(job, spec));
    const bool flat = !cli_choice(job, "--geometry", expected || !saved_in_degrees);
    const krigo_sites sample = sample_of(job, table, spec->coordinate_names, spec->dimensions);
    const bool named_degrees = settle_degrees(job, &sample, flat, spec);
    if (saved && !expected && !cli_given(job, "--geometry") && !saved_in_degrees &&
        (named_degrees || geographic_crs)) {
        return CLI_INVALID(job,
                           "The model is for coordinates in the plane, but these are longitude and "
                           "latitude. Use the model's reference system (--crs reprojects a GIS "
                           "file), or if it was fitted in degrees, confirm with --geometry plane.");
    }
    const bool degrees = named_degrees || (geographic_crs && spec->dimensions == 2);
    spec->geometry = (krigo_geometry)cli_choice(job, "--geometry", saved ? expected : degrees);
    return settle_crs(job, &sample, named_degrees || spec->geometry == KRIGO_SPHERE,
                      geographic_crs);
}

krigo_status cli_coordinate_columns(cli_job *job, const cli_table *table,
                                    const krigo_model_spec *spec, size_t *columns) {
    const char *const *names = spec->coordinate_names;
    const bool degrees = are_called(KRIGO_SPHERE, names, spec->dimensions);
    const bool planar = are_called(KRIGO_PLANE, names, spec->dimensions);
    const char *usual[2];
    const bool named =
        spec->dimensions != 2 || (cli_find_column(table, names[0]) != CLI_NO_COLUMN &&
                                  cli_find_column(table, names[1]) != CLI_NO_COLUMN);
    if (spec->dimensions == 2 && table->from_gis && !(named && cli_given(job, "--coords"))) {
        names = table->names;
    } else if ((degrees || planar) && !named &&
               find_pair(table, degrees ? KRIGO_SPHERE : KRIGO_PLANE, usual)) {
        names = usual;
    }
    for (size_t axis = 0; axis < spec->dimensions; axis++) {
        CLI_TRY(cli_column(job, table, names[axis], &columns[axis]));
    }
    return KRIGO_OK;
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
