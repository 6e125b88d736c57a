/* The points of a vector file, as a table. */
#include "gis/attributes.h"
#include "gis/layer.h"
#include "io/number.h"
#include "io/output.h"

#include <csv.h>
#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct cli_layer {
    const char *path;
    cli_field *columns;
    struct cli_layer *next;
} cli_layer;

typedef struct {
    cli_source source;
    cli_attributes *attributes;
    size_t count; /* of those */
    bool has_z;
    FILE *csv;
} reader;

/* NULL for none. A collection of one stands for its member. */
static void *geometry_of(void *feature) {
    void *geometry = gdal.OGR_F_GetGeometryRef(feature);
    while (geometry && gdal.OGR_G_GetGeometryCount(geometry) == 1 &&
           (cli_shape_of(geometry) == OGR_MULTIPOINT || cli_shape_of(geometry) == OGR_COLLECTION)) {
        geometry = gdal.OGR_G_GetGeometryRef(geometry, 0);
    }
    return geometry && !gdal.OGR_G_IsEmpty(geometry) ? geometry : NULL;
}

static bool has_z(void *point) {
    return point && gdal.OGR_GT_HasZ(gdal.OGR_G_GetGeometryType(point));
}

static krigo_status survey(void *data, void *feature) {
    reader *r = data;
    void *point = geometry_of(feature);
    if (point && cli_shape_of(point) != OGR_POINT) {
        return cli_wrong_geometry(&r->source, point, "one point");
    }
    r->has_z = r->has_z || has_z(point);
    cli_attributes_survey(r->attributes, feature);
    return KRIGO_OK;
}

static void write_cell(FILE *csv, const char *text) {
    fputc(',', csv);
    if (text && text[strcspn(text, ",\"\r\n")]) {
        csv_fwrite(csv, text, strlen(text));
    } else if (text) {
        fputs(text, csv);
    }
}

static krigo_status write_point(void *data, void *feature) {
    reader *r = data;
    void *point = geometry_of(feature);
    double at[3] = {NAN, NAN, NAN};
    if (point) {
        gdal.OGR_G_GetPoint(point, 0, &at[0], &at[1], &at[2]);
        at[2] = has_z(point) ? at[2] : NAN;
        CLI_TRY(cli_bring_in(&r->source, at, 1));
    }
    for (int axis = 0; axis < 2 + r->has_z; axis++) {
        fprintf(r->csv, axis ? ",%s" : "%s", isnan(at[axis]) ? "" : cli_shortest(at[axis]).text);
    }
    const char *const *cells = cli_attributes_cells(r->attributes, feature);
    for (size_t j = 0; j < r->count; j++) {
        write_cell(r->csv, cells[j]);
    }
    fputc('\n', r->csv);
    return KRIGO_OK;
}

/* An attribute gives way to the geometry's x and y; the geometry's z gives way to an attribute. */
static cli_field *write_names(reader *r, const char *x, const char *y) {
    cli_job *job = r->source.job;
    const cli_field *attributes = NULL;
    r->count = cli_attributes_columns(r->attributes, &attributes);
    for (size_t j = 0; j < r->count; j++) {
        r->has_z = r->has_z && strcasecmp(attributes[j].name, "z") != 0;
    }
    fprintf(r->csv, "%s,%s%s", x, y, r->has_z ? ",z" : "");
    cli_field *columns = CLI_NEW(job, cli_field, 3 + r->count);
    columns[0].type = columns[1].type = columns[2].type = CLI_FIELD_REAL;
    for (size_t j = 0; j < r->count; j++) {
        const char *name = attributes[j].name;
        const bool taken = strcasecmp(name, x) == 0 || strcasecmp(name, y) == 0;
        write_cell(r->csv, taken ? cli_format(job, "%s_input", name) : name);
        columns[2 + r->has_z + j] = attributes[j];
    }
    fputc('\n', r->csv);
    return columns;
}

krigo_status cli_points_to_csv(cli_job *job, const char *path, FILE *csv) {
    reader r = {.csv = csv};
    CLI_TRY(cli_source_open(job, path, OGR_POINT, &r.source));
    r.attributes = cli_attributes_new(job, r.source.layer);
    CLI_TRY(cli_each_feature(&r.source, survey, &r));
    const bool degrees = r.source.degrees;
    cli_layer *layer = CLI_NEW(job, cli_layer, 1);
    *layer = (cli_layer){path, write_names(&r, degrees ? "lon" : "x", degrees ? "lat" : "y"),
                         job->layers};
    job->layers = layer;
    CLI_TRY(cli_each_feature(&r.source, write_point, &r));
    return cli_scratch_rewind(job, csv);
}

const cli_field *cli_point_columns(const cli_job *job, const char *path) {
    const cli_layer *layer = job->layers;
    while (layer && strcmp(layer->path, path) != 0) {
        layer = layer->next;
    }
    return layer ? layer->columns : NULL;
}
