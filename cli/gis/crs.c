#include "gis/crs.h"

#include "io/output.h"
#include "io/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { POINTS_AT_ONCE = 1024, TRIALS_ACROSS = 16 };
enum { TRIALS = TRIALS_ACROSS * TRIALS_ACROSS };

static void release_object(void *object) { gdal.OSRRelease(object); }
static void release_transform(void *transform) {
    gdal.OCTDestroyCoordinateTransformation(transform);
}

krigo_status cli_crs_object(cli_job *job, const char *crs, void **object) {
    CLI_TRY(cli_gdal_load(job, "--crs"));
    *object = gdal.OSRNewSpatialReference(NULL);
    cli_defer(job, release_object, *object);
    if (gdal.OSRSetFromUserInput(*object, crs) != 0 ||
        !(gdal.OSRIsGeographic(*object) || gdal.OSRIsProjected(*object))) {
        return CLI_INVALID(job,
                           "'%s' is not a known coordinate reference system. Give a code such as "
                           "EPSG:28992, WKT, or a local .prj file.",
                           cli_excerpt(job, crs));
    }
    gdal.OSRSetAxisMappingStrategy(*object, OSR_EAST_THEN_NORTH);
    return KRIGO_OK;
}

krigo_status cli_crs_state(cli_job *job, const char *crs) {
    job->space.stated = crs != NULL;
    bool geographic = false;
    job->space.crs = crs && !crs[strspn(crs, "0123456789")] ? cli_format(job, "EPSG:%s", crs) : crs;
    return cli_crs_is_geographic(job, &geographic);
}

/* Tables of longitude and latitude need no GDAL. */
krigo_status cli_crs_is_geographic(cli_job *job, bool *geographic) {
    const char *crs = job->space.crs;
    *geographic = crs && strcmp(crs, CLI_WGS84) == 0;
    if (crs && !*geographic) {
        void *object = NULL;
        CLI_TRY(cli_crs_object(job, crs, &object));
        *geographic = gdal.OSRIsGeographic(object);
        if (*geographic && fabs(gdal.OSRGetAngularUnits(object, NULL) * 180 / M_PI - 1) > 1e-9) {
            return CLI_INVALID(job,
                               "The angles of %s are not degrees. Reproject the coordinates; for "
                               "a GIS file, --crs EPSG:4326 does that.",
                               cli_crs_name(job));
        }
    }
    return KRIGO_OK;
}

krigo_status cli_crs_unit(cli_job *job, const char **name, double *metres) {
    bool geographic = false;
    CLI_TRY(cli_crs_is_geographic(job, &geographic));
    *name = geographic ? "degree" : NULL;
    *metres = geographic ? KRIGO_METRES_A_DEGREE : 0;
    if (job->space.crs && !geographic) {
        void *object = NULL;
        char *own = NULL;
        CLI_TRY(cli_crs_object(job, job->space.crs, &object));
        const double size = gdal.OSRGetLinearUnits(object, &own);
        if (size > 0 && isfinite(size)) {
            *name = own && cli_is_utf8(own) ? cli_format(job, "%s", own) : "unknown";
            *metres = size;
        }
    }
    return KRIGO_OK;
}

static const char *name_of(cli_job *job, const char *crs) {
    void *object = NULL;
    const char *name =
        cli_crs_object(job, crs, &object) == KRIGO_OK ? gdal.OSRGetName(object) : NULL;
    return name && strcmp(name, "unknown") != 0 && strcmp(name, "unnamed") != 0
               ? name
               : cli_excerpt(job, crs);
}

const char *cli_crs_name(cli_job *job) { return name_of(job, job->space.crs); }

bool cli_may_be_degrees(const double extent[4]) {
    return fmax(-extent[0], extent[2]) <= 361 && fmax(-extent[1], extent[3]) <= 91;
}

/* NULL for none. */
static const char *text_of(cli_job *job, void *own) {
    char *wkt = NULL;
    if (!own || !(gdal.OSRIsProjected(own) || gdal.OSRIsGeographic(own)) ||
        gdal.OSRExportToWktEx(own, &wkt, (const char *[]){"FORMAT=WKT2", NULL}) != 0) {
        return NULL;
    }
    const char *text = cli_format(job, "%s", wkt);
    gdal.VSIFree(wkt);
    return text;
}

/* The file's size counts for little: all degrees lie "near" a country measured in metres. */
static bool are_near(const double first[4], const double file[4], bool degrees) {
    const bool wraps = degrees && cli_may_be_degrees(first) && fmax(-file[0], file[2]) <= 720;
    return cli_extent_gap(first, file, wraps) <=
           fmax(cli_extent_size(first), cli_extent_size(file) / 10);
}

static krigo_status admit_unnamed(cli_job *job, const char *path, const double extent[4]) {
    cli_space *space = &job->space;
    bool degrees = false;
    CLI_TRY(cli_crs_is_geographic(job, &degrees));
    if (space->source && !are_near(space->extent, extent, degrees)) {
        return CLI_INVALID(job,
                           "%s names no reference system, and lies far from %s. Save it with its "
                           "system, and give that of a table with --crs.",
                           path, space->source);
    }
    if (space->crs && (space->source || !space->stated)) {
        cli_note(job, "crs_missing", "%s names no reference system, and was taken to be in %s.",
                 path, cli_crs_name(job));
    }
    if (!space->source) {
        space->source = path;
        memcpy(space->extent, extent, sizeof space->extent);
    }
    return KRIGO_OK;
}

static krigo_status adopt(cli_job *job, const char *path, void *own, const char *text,
                          const double extent[4]) {
    cli_space *space = &job->space;
    if (space->source && !are_near(space->extent, extent, gdal.OSRIsGeographic(own))) {
        return CLI_INVALID(job,
                           "%s is in %s, and the coordinates of %s seem not to be. Give their "
                           "reference system with --crs, such as --crs EPSG:28992.",
                           path, name_of(job, text), space->source);
    }
    space->crs = text;
    if (space->source) {
        cli_note(job, gdal.OSRIsGeographic(own) ? "degrees_as_distances" : "crs_adopted",
                 "%s was taken to be in %s, as %s is; --crs would say otherwise.%s", space->source,
                 name_of(job, text), path,
                 gdal.OSRIsGeographic(own) ? " Its degrees count as plain distances." : "");
    }
    return KRIGO_OK;
}

/* A lattice of points over the extent. */
static void spread_trials(const double extent[4], bool degrees, double points[2 * TRIALS]) {
    for (int k = 0; k < TRIALS; k++) {
        const div_t cell = div(k, TRIALS_ACROSS);
        const double y = extent[1] + (extent[3] - extent[1]) * (cell.quot + 0.5) / TRIALS_ACROSS;
        points[2 * k] = extent[0] + (extent[2] - extent[0]) * (cell.rem + 0.5) / TRIALS_ACROSS;
        points[2 * k + 1] = degrees ? fmax(fmin(y, 90), -90) : y;
    }
}

static double distance(const double *a, const double *b, bool degrees) {
    return hypot(degrees ? remainder(a[0] - b[0], 360) : a[0] - b[0], a[1] - b[1]);
}

/* Two systems may differ only in name, in the order of their axes, or by a datum for heights. */
static krigo_status would_move(cli_job *job, const char *from, const double extent[4],
                               bool *moves) {
    void *transform = NULL;
    bool degrees = false;
    CLI_TRY(cli_crs_transform(job, from, job->space.crs, &transform));
    CLI_TRY(cli_crs_is_geographic(job, &degrees));
    double before[2 * TRIALS];
    double after[2 * TRIALS];
    spread_trials(extent, degrees, before);
    cli_reproject(transform, memcpy(after, before, sizeof after), TRIALS);
    const double slack = 1e-9 * cli_extent_size(extent);
    for (size_t k = 0; k < TRIALS; k++) {
        *moves = *moves || !(distance(before + 2 * k, after + 2 * k, degrees) <= slack);
    }
    return KRIGO_OK;
}

krigo_status cli_crs_admit(cli_job *job, const char *path, void *own, const double extent[4],
                           const char **foreign) {
    CLI_TRY(cli_gdal_check_read(job, path));
    const char *text = text_of(job, own);
    *foreign = NULL;
    const char *name = text ? gdal.OSRGetName(own) : NULL;
    if (!text || (name && strncmp(name, "Undefined", 9) == 0)) { /* a GeoPackage's placeholders */
        return admit_unnamed(job, path, extent);
    }
    if (!job->space.crs) {
        return adopt(job, path, own, text, extent);
    }
    bool moves = false;
    CLI_TRY(would_move(job, text, extent, &moves));
    if (moves) {
        *foreign = text;
        cli_note(job, "reprojected", "%s is in %s, and was reprojected to %s.", path,
                 name_of(job, text), cli_crs_name(job));
    }
    return KRIGO_OK;
}

krigo_status cli_crs_transform(cli_job *job, const char *from, const char *to, void **transform) {
    void *source = NULL;
    void *target = NULL;
    *transform = NULL;
    if (!from || !to || strcmp(from, to) == 0) {
        return KRIGO_OK;
    }
    CLI_TRY(cli_crs_object(job, from, &source));
    CLI_TRY(cli_crs_object(job, to, &target));
    *transform = gdal.OCTNewCoordinateTransformation(source, target);
    if (!*transform) {
        return CLI_INVALID(job, "There is no way from %s to %s. Bring the inputs into one system.",
                           name_of(job, from), name_of(job, to));
    }
    cli_defer(job, release_transform, *transform);
    return KRIGO_OK;
}

bool cli_reproject(void *transform, double *points, size_t count) {
    bool all = true;
    for (size_t first = 0; transform && first < count; first += POINTS_AT_ONCE) {
        const size_t n = cli_min(POINTS_AT_ONCE, count - first);
        double *part = points + 2 * first;
        double x[POINTS_AT_ONCE];
        double y[POINTS_AT_ONCE];
        int moved[POINTS_AT_ONCE];
        for (size_t i = 0; i < n; i++) {
            x[i] = part[2 * i];
            y[i] = part[2 * i + 1];
            moved[i] = 0;
        }
        gdal.OCTTransformEx(transform, (int)n, x, y, NULL, moved);
        for (size_t i = 0; i < n; i++) {
            const bool good = moved[i] && isfinite(x[i]) && isfinite(y[i]);
            part[2 * i] = good ? x[i] : NAN;
            part[2 * i + 1] = good ? y[i] : NAN;
            all = all && good;
        }
        gdal.CPLErrorReset();
    }
    return all;
}

krigo_status cli_crs_of_result(cli_job *job, void **object) {
    *object = NULL;
    CLI_TRY(cli_gdal_load(job, job->result->path));
    if (job->space.crs) {
        return cli_crs_object(job, job->space.crs, object);
    }
    cli_note(job, "result_without_crs",
             "%s gets no reference system, so a GIS cannot place it. Give one with --crs.",
             job->result->path);
    return KRIGO_OK;
}

/* The trials' places in `to`; NaN for those that have none. False if there is no way there. */
static bool place_trials(cli_job *job, const char *from, const char *to, const double *trials,
                         double *places) {
    void *transform = NULL;
    const char *message = job->message;
    const bool found = cli_crs_transform(job, from, to, &transform) == KRIGO_OK;
    job->message = message;
    for (size_t i = 0; i < 2 * (size_t)TRIALS; i++) {
        places[i] = found ? trials[i] : NAN;
    }
    cli_reproject(transform, places, TRIALS);
    return found;
}

/* Both systems are taken to WGS 84, since between the two a datum shift that one has lost would go
 * unseen. If one has no way there, as on another planet, they are compared directly. */
static krigo_status keeps_places(cli_job *job, const char *stored, const double extent[4],
                                 bool *keeps) {
    const char *crs = job->space.crs;
    bool degrees = false;
    CLI_TRY(cli_crs_is_geographic(job, &degrees));
    double trials[2 * TRIALS];
    double meant[2 * TRIALS];
    double read[2 * TRIALS];
    spread_trials(extent, degrees, trials);
    const bool on_earth = place_trials(job, crs, CLI_WGS84, trials, meant) &&
                          place_trials(job, stored, CLI_WGS84, trials, read);
    if (!on_earth) {
        memcpy(meant, trials, sizeof meant);
        place_trials(job, stored, crs, trials, read);
    }
    degrees = degrees || on_earth;
    const double slack = 0.01 / (degrees ? 111e3 : 1); /* a centimetre, as fine as surveys go */
    *keeps = true;
    for (size_t k = 0; k < 2 * (size_t)TRIALS; k += 2) {
        const bool nowhere = isnan(meant[k]) && isnan(read[k]);
        *keeps = *keeps && (nowhere || distance(meant + k, read + k, degrees) <= slack);
    }
    return KRIGO_OK;
}

krigo_status cli_crs_require_kept(cli_job *job, void *stored, const double extent[4],
                                  const char *format, const char *others) {
    void *meant = NULL;
    CLI_TRY(cli_crs_object(job, job->space.crs, &meant));
    const char *wanted = text_of(job, meant);
    const char *text = text_of(job, stored);
    bool keeps = text && wanted && strcmp(text, wanted) == 0;
    if (text && !keeps) {
        CLI_TRY(keeps_places(job, text, extent, &keeps));
    }
    gdal.CPLErrorReset();
    return keeps ? KRIGO_OK
                 : CLI_INVALID(job,
                               "A %s cannot hold all of the reference system %s, so a GIS would "
                               "misplace the result. Use another system, or let -o end in %s.",
                               format, cli_crs_name(job), others);
}
