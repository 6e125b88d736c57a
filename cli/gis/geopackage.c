/* A GeoPackage with one layer. */
#include "gis/crs.h"
#include "gis/features.h"
#include "io/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    void **dataset;
    void *layer;
    FILE *database;
    void *crs;
    double extent[4]; /* of the points so far */
} geopackage;

static const int layer_types[] = {
    [CLI_POINTS] = OGR_POINT, [CLI_LINES] = OGR_MULTILINE, [CLI_POLYGONS] = OGR_MULTIPOLYGON};

static void *make_path(geopackage *state, int type, const cli_path *path) {
    void *geometry = gdal.OGR_G_CreateGeometry(type);
    for (size_t i = path->count; i-- > 0;) { /* the last one first, which makes room for all */
        const double *point = path->points + 2 * i;
        gdal.OGR_G_SetPoint_2D(geometry, (int)i, point[0], point[1]);
        for (size_t axis = 0; axis < 2; axis++) {
            state->extent[axis] = fmin(state->extent[axis], point[axis]);
            state->extent[axis + 2] = fmax(state->extent[axis + 2], point[axis]);
        }
    }
    return geometry;
}

static void *make_geometry(geopackage *state, cli_shape_kind kind, const cli_shape *shape) {
    if (kind == CLI_POINTS) {
        return make_path(state, OGR_POINT, shape->paths);
    }
    void *whole = gdal.OGR_G_CreateGeometry(layer_types[kind]);
    void *parent = whole;
    for (const cli_path *path = shape->paths; path < shape->paths + shape->count; path++) {
        if (kind == CLI_POLYGONS && !path->hole) {
            parent = gdal.OGR_G_CreateGeometry(OGR_POLYGON);
            gdal.OGR_G_AddGeometryDirectly(whole, parent);
        }
        gdal.OGR_G_AddGeometryDirectly(
            parent, make_path(state, kind == CLI_LINES ? OGR_LINE : OGR_RING, path));
    }
    gdal.OGR_G_CloseRings(whole);
    return whole;
}

static krigo_status add(cli_job *job, cli_features *features, const cli_shape *shape) {
    geopackage *state = features->state;
    gdal.CPLErrorReset();
    void *feature = gdal.OGR_F_Create(gdal.OGR_L_GetLayerDefn(state->layer));
    if (shape->count > 0) {
        gdal.OGR_F_SetGeometryDirectly(feature, make_geometry(state, features->kind, shape));
    }
    for (size_t j = 0; j < features->count; j++) {
        const cli_field *field = &features->fields[j];
        if (field->text) {
            gdal.OGR_F_SetFieldString(feature, (int)j, field->text);
        } else if (!isnan(field->number)) {
            gdal.OGR_F_SetFieldDouble(feature, (int)j, field->number);
        }
    }
    gdal.OGR_L_CreateFeature(state->layer, feature);
    gdal.OGR_F_Destroy(feature);
    return cli_gdal_check_write(job);
}

/* An open layer answers with the system that it was given, so an empty one is made in memory and
 * read back. */
static krigo_status try_system(cli_job *job, const geopackage *state) {
    static const char path[] = "/vsimem/trial.gpkg";
    void *trial = gdal.GDALCreate(gdal.GDALGetDriverByName("GPKG"), path, 0, 0, 0, 0, NULL);
    if (trial) {
        gdal.GDALDatasetCreateLayer(trial, "points", state->crs, OGR_POINT,
                                    (const char *[]){"SPATIAL_INDEX=NO", NULL});
        gdal.GDALClose(trial);
    }
    trial = *cli_gdal_hold(job, gdal.GDALOpenEx(path, GDAL_VECTOR, NULL, NULL, NULL));
    void *layer = trial ? gdal.GDALDatasetGetLayer(trial, 0) : NULL;
    return cli_crs_require_kept(job, layer ? gdal.OGR_L_GetSpatialRef(layer) : NULL, state->extent,
                                "GeoPackage", ".geojson or .csv");
}

static krigo_status finish(cli_job *job, cli_features *features) {
    const geopackage *state = features->state;
    gdal.CPLErrorReset();
    gdal.GDALDatasetCommitTransaction(*state->dataset);
    CLI_TRY(cli_gdal_finish(job, state->dataset));
    CLI_TRY(state->crs ? try_system(job, state) : KRIGO_OK);
    return cli_output_copy(job, job->result, state->database);
}

/* Without a journal, SQLite needs the name no further. */
static void *create(const char *path, void *unused) {
    (void)unused;
    gdal.CPLSetConfigOption("OGR_SQLITE_JOURNAL", "OFF");
    gdal.CPLSetConfigOption("OGR_GPKG_ALLOW_THREADED_RTREE", "NO");
    return gdal.GDALCreate(gdal.GDALGetDriverByName("GPKG"), path, 0, 0, 0, 0, NULL);
}

/* A name for one of the layer's own columns that no field has. */
static const char *free_name(cli_job *job, const cli_features *features, const char *name) {
    for (size_t j = 0; j < features->count; j++) {
        if (strcasecmp(features->fields[j].name, name) == 0) {
            return free_name(job, features, cli_format(job, "%s_", name));
        }
    }
    return name;
}

krigo_status cli_start_geopackage(cli_job *job, cli_features *features) {
    static const int types[][2] = {[CLI_FIELD_INTEGER] = {OGR_INTEGER64, OGR_PLAIN},
                                   [CLI_FIELD_REAL] = {OGR_REAL, OGR_PLAIN},
                                   [CLI_FIELD_TEXT] = {OGR_STRING, OGR_PLAIN},
                                   [CLI_FIELD_BOOLEAN] = {OGR_INTEGER, OGR_BOOLEAN},
                                   [CLI_FIELD_DATE] = {OGR_DATE, OGR_PLAIN},
                                   [CLI_FIELD_DATE_TIME] = {OGR_DATE_TIME, OGR_PLAIN},
                                   [CLI_FIELD_JSON] = {OGR_STRING, OGR_JSON},
                                   [CLI_FIELD_MIXED] = {OGR_STRING, OGR_PLAIN}};
    geopackage *state = CLI_NEW(job, geopackage, 1);
    features->add = add;
    features->finish = finish;
    features->state = state;
    *state = (geopackage){.extent = {NAN, NAN, NAN, NAN}};
    CLI_TRY(cli_crs_of_result(job, &state->crs));
    CLI_TRY(cli_gdal_create_nameless(job, "points.gpkg", create, NULL, &state->dataset,
                                     &state->database));
    const char *const options[] = {
        cli_format(job, "FID=%s", free_name(job, features, "fid")),
        cli_format(job, "GEOMETRY_NAME=%s", free_name(job, features, "geom")), NULL};
    state->layer = gdal.GDALDatasetCreateLayer(*state->dataset, features->layer, state->crs,
                                               layer_types[features->kind], options);
    if (state->layer) { /* what GDAL could not do with the system, try_system() will find */
        gdal.CPLErrorReset();
    }
    CLI_TRY(cli_gdal_check_write(job));
    for (size_t j = 0; j < features->count; j++) {
        const int *type = types[features->fields[j].type];
        void *field = gdal.OGR_Fld_Create(features->fields[j].name, type[0]);
        gdal.OGR_Fld_SetSubType(field, type[1]);
        gdal.OGR_L_CreateField(state->layer, field, 1);
        gdal.OGR_Fld_Destroy(field);
    }
    gdal.GDALDatasetStartTransaction(*state->dataset, 0);
    return cli_gdal_check_write(job);
}
