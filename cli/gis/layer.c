#include "gis/layer.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* GDAL turns every kind of surface into a polygon here, and drops Z and M. */
static int flat_type(int type) { return gdal.OGR_GT_Flatten(gdal.OGR_GT_GetLinear(type)); }

int cli_shape_of(void *geometry) {
    const int type = gdal.OGR_GT_Flatten(gdal.OGR_G_GetGeometryType(geometry));
    return type == OGR_POLYHEDRON || type == OGR_TIN ? OGR_MULTIPOLYGON : flat_type(type);
}

/* GDAL limits how deeply collections nest. */
static bool holds(void *geometry, int shape) {
    const int own = geometry ? cli_shape_of(geometry) : OGR_NONE;
    bool found = own == shape;
    if (own == OGR_MULTIPOINT || own == OGR_MULTIPOLYGON || own == OGR_COLLECTION) {
        for (int i = 0; !found && i < gdal.OGR_G_GetGeometryCount(geometry); i++) {
            found = holds(gdal.OGR_G_GetGeometryRef(geometry, i), shape);
        }
    }
    return found;
}

/* A layer whose type leaves it open is judged by its features. */
static bool is_layer_of(void *layer, int shape) {
    const int type = flat_type(gdal.OGR_L_GetGeomType(layer));
    bool found = type == shape || type == (shape == OGR_POINT ? OGR_MULTIPOINT : OGR_MULTIPOLYGON);
    const bool open = type == OGR_ANY || type == OGR_COLLECTION;
    for (void *feature; open && !found && (feature = gdal.OGR_L_GetNextFeature(layer));) {
        found = holds(gdal.OGR_F_GetGeometryRef(feature), shape);
        gdal.OGR_F_Destroy(feature);
    }
    return found;
}

/* The only layer, or else the only one of that shape. */
static krigo_status choose_layer(cli_source *s, void *dataset, int shape) {
    const int count = gdal.GDALDatasetGetLayerCount(dataset);
    const char **names = CLI_NEW(s->job, const char *, (size_t)count);
    size_t fitting = 0;
    for (int i = 0; i < count; i++) {
        void *layer = gdal.GDALDatasetGetLayer(dataset, i);
        if (count == 1 || shape == OGR_ANY ? gdal.OGR_L_GetGeomType(layer) != OGR_NONE
                                           : is_layer_of(layer, shape)) {
            s->layer = layer;
            names[fitting++] = gdal.OGR_L_GetName(layer);
        }
    }
    CLI_TRY(cli_gdal_check_read(s->job, s->path));
    const char *what = shape == OGR_POINT ? "points" : shape == OGR_ANY ? "features" : "polygons";
    if (fitting > 1) {
        return CLI_INVALID(s->job,
                           "%s has several layers of %s: %s. Save the one you mean on its own, as "
                           "with ogr2ogr OUT.gpkg IN.gpkg LAYER.",
                           s->path, what, cli_join(s->job, names, fitting));
    }
    return fitting ? KRIGO_OK : CLI_INVALID(s->job, "%s has no layer of %s.", s->path, what);
}

/* SQLite reads a GeoPackage's latest edits, in its -wal, through an index that it keeps in -shm.
 * Where it cannot, as in a read-only folder, GDAL goes on without them. */
static krigo_status require_latest_edits(cli_job *job, const char *path) {
    char real[PATH_MAX];
    struct stat file;
    const char *name = realpath(path, real) ? real : path;
    const char *log = cli_format(job, "%s-wal", name);
    if (stat(log, &file) == 0 && file.st_size > 0 &&
        (access(log, R_OK) != 0 || access(cli_format(job, "%s-shm", name), R_OK) != 0)) {
        return CLI_INVALID(job,
                           "The latest edits of %s are in %s, and cannot be read there. Close the "
                           "program that edits it, or copy both files to a folder of your own.",
                           path, log);
    }
    return KRIGO_OK;
}

krigo_status cli_source_open(cli_job *job, const char *path, int shape, cli_source *source) {
    /* GeoJSON's own text is kept, for the attributes. With @, other drivers ignore that. */
    static const char *const with_text[] = {"@NATIVE_DATA=YES", "@DATE_AS_STRING=YES", NULL};
    void *dataset = NULL;
    gdal_envelope envelope = {0};
    const char *foreign = NULL;
    *source = (cli_source){.job = job, .path = path};
    CLI_TRY(cli_gdal_open(job, path, GDAL_VECTOR, shape != OGR_ANY ? with_text : NULL, &dataset));
    CLI_TRY(require_latest_edits(job, path));
    CLI_TRY(choose_layer(source, dataset, shape));
    if (gdal.OGR_L_GetExtent(source->layer, &envelope, 1) != 0) {
        return CLI_INVALID(job, "%s is empty: no feature of it has a geometry.", path);
    }
    const double extent[4] = {envelope.west, envelope.south, envelope.east, envelope.north};
    source->size = cli_extent_size(extent);
    /* GDAL takes any GeoJSON file that names no system to be in degrees. */
    void *own = gdal.OGR_L_GetSpatialRef(source->layer);
    const bool false_degrees = own && gdal.OSRIsGeographic(own) && !cli_may_be_degrees(extent);
    CLI_TRY(cli_crs_admit(job, path, false_degrees ? NULL : own, extent, &foreign));
    CLI_TRY(cli_crs_is_geographic(job, &source->degrees));
    return cli_crs_transform(job, foreign, job->space.crs, &source->transform);
}

krigo_status cli_each_feature(cli_source *source, krigo_status (*visit)(void *data, void *feature),
                              void *data) {
    source->number = 0;
    gdal.OGR_L_ResetReading(source->layer);
    for (;;) {
        gdal.CPLErrorReset();
        void *feature = gdal.OGR_L_GetNextFeature(source->layer);
        krigo_status status = cli_gdal_check_read(source->job, source->path);
        if (!feature) {
            return status;
        }
        source->number++;
        status = status == KRIGO_OK ? visit(data, feature) : status;
        gdal.OGR_F_Destroy(feature);
        CLI_TRY(status);
    }
}

krigo_status cli_wrong_geometry(const cli_source *source, void *geometry, const char *wanted) {
    return CLI_INVALID(source->job,
                       "%s, feature %zu is a %s, and %s is needed here. Save the features that you "
                       "mean on their own.",
                       source->path, source->number, gdal.OGR_G_GetGeometryName(geometry), wanted);
}

krigo_status cli_bring_in(const cli_source *source, double *points, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < 2 * count; i++) {
        finite = finite && isfinite(points[i]);
    }
    if (!finite || !cli_reproject(source->transform, points, count)) {
        return CLI_INVALID(source->job,
                           "%s, feature %zu has no place in the reference system in use. "
                           "Check its coordinates, and --crs.",
                           source->path, source->number);
    }
    return KRIGO_OK;
}
