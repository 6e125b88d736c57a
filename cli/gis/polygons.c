/* The polygons of a vector file, in the job's system. */
#include "gis/attributes.h"
#include "gis/layer.h"

#include <math.h>

/* A straight side is curved in another projection, so it is cut into parts first. */
enum { PARTS_ACROSS = 200 };

typedef struct {
    cli_source source;
    cli_attributes *attributes; /* NULL if they are not wanted */
    cli_polygon_layer *layer;
    cli_shape *shapes;
    const char **cells;
    cli_path *rings; /* of the current feature */
    size_t ring_count, all_rings;
} reader;

static krigo_status add_ring(reader *r, void *ring, bool hole) {
    const cli_source *s = &r->source;
    size_t count = (size_t)gdal.OGR_G_GetPointCount(ring);
    double *corners = CLI_NEW(s->job, double, 2 * (count + 2));
    for (size_t i = 0; i < count; i++) {
        double z = 0;
        gdal.OGR_G_GetPoint(ring, (int)i, &corners[2 * i], &corners[2 * i + 1], &z);
    }
    CLI_TRY(cli_bring_in(s, corners, count));
    count = s->transform && s->degrees ? cli_unwrap(corners, count, true) : count;
    CLI_RESERVE(s->job, r->rings, r->ring_count + 1)
    [r->ring_count] = (cli_path){count, corners, hole};
    r->ring_count += count > 0;
    return KRIGO_OK;
}

/* GDAL limits how deeply collections nest. */
static krigo_status add_geometry(reader *r, void *geometry) {
    const bool polygon = cli_shape_of(geometry) == OGR_POLYGON;
    const int parts = gdal.OGR_G_GetGeometryCount(geometry);
    if (parts == 0 && !gdal.OGR_G_IsEmpty(geometry)) {
        return cli_wrong_geometry(&r->source, geometry, "a polygon");
    }
    for (int i = 0; i < parts; i++) {
        void *part = gdal.OGR_G_GetGeometryRef(geometry, i);
        CLI_TRY(polygon ? add_ring(r, part, i > 0) : add_geometry(r, part));
    }
    return KRIGO_OK;
}

/* A mask only asks what lies inside, but a zone's rings are summed. Faults that hardly change the
 * area, as digitising leaves them, do no harm. */
static krigo_status require_simple(const cli_source *s, void *geometry) {
    void *repaired = gdal.OGR_G_IsValid(geometry) ? NULL : gdal.OGR_G_MakeValid(geometry);
    const double area = gdal.OGR_G_Area(geometry),
                 true_area = repaired ? gdal.OGR_G_Area(repaired) : area;
    gdal.OGR_G_DestroyGeometry(repaired);
    return fabs(area - true_area) <= 1e-3 * true_area
               ? KRIGO_OK
               : CLI_INVALID(s->job,
                             "%s, feature %zu crosses or overlaps itself. Repair it, as with "
                             "`ogr2ogr -makevalid`.",
                             s->path, s->number);
}

static krigo_status add_shape(reader *r, void *feature) {
    const cli_source *s = &r->source;
    void *geometry = gdal.OGR_F_GetGeometryRef(feature);
    geometry = geometry ? gdal.OGR_G_GetLinearGeometry(geometry, 0, NULL) : NULL;
    if (!geometry) {
        return KRIGO_OK;
    }
    if (s->transform && s->size > 0) {
        gdal.OGR_G_Segmentize(geometry, s->size / PARTS_ACROSS);
    }
    krigo_status status = add_geometry(r, geometry);
    status = status == KRIGO_OK && r->attributes ? require_simple(s, geometry) : status;
    gdal.OGR_G_DestroyGeometry(geometry);
    return status;
}

static krigo_status add_feature(void *data, void *feature) {
    reader *r = data;
    cli_job *job = r->source.job;
    const size_t index = r->layer->count++, columns = r->layer->columns;
    r->rings = NULL;
    r->ring_count = 0;
    CLI_TRY(add_shape(r, feature));
    r->all_rings += r->ring_count;
    CLI_RESERVE(job, r->shapes, index + 1)[index] = (cli_shape){r->ring_count, r->rings};
    const char *const *cells = r->attributes ? cli_attributes_cells(r->attributes, feature) : NULL;
    CLI_RESERVE(job, r->cells, (index + 1) * columns);
    for (size_t j = 0; cells && j < columns; j++) {
        r->cells[index * columns + j] = cli_format(job, "%s", cells[j] ? cells[j] : "");
    }
    return KRIGO_OK;
}

static krigo_status survey(void *attributes, void *feature) {
    cli_attributes_survey(attributes, feature);
    return KRIGO_OK;
}

static krigo_status read_layer(cli_job *job, const char *path, bool attributes,
                               cli_polygon_layer *layer) {
    reader r = {.layer = layer};
    *layer = (cli_polygon_layer){0};
    CLI_TRY(cli_source_open(job, path, OGR_POLYGON, &r.source));
    if (attributes) {
        r.attributes = cli_attributes_new(job, r.source.layer);
        CLI_TRY(cli_each_feature(&r.source, survey, r.attributes));
        layer->columns = cli_attributes_columns(r.attributes, &layer->fields);
    }
    CLI_TRY(cli_each_feature(&r.source, add_feature, &r));
    layer->shapes = r.shapes;
    layer->cells = r.cells;
    return r.all_rings > 0 ? KRIGO_OK : CLI_INVALID(job, "%s holds no polygon.", path);
}

krigo_status cli_polygon_layer_read(cli_job *job, const char *path, cli_polygon_layer *layer) {
    return read_layer(job, path, true, layer);
}

krigo_status cli_polygons_read(cli_job *job, const char *path, const cli_polygons **polygons) {
    cli_polygon_layer layer;
    CLI_TRY(read_layer(job, path, false, &layer));
    cli_polygons *all = CLI_NEW(job, cli_polygons, 1);
    all->path = path;
    *polygons = all;
    for (const cli_shape *shape = layer.shapes; shape < layer.shapes + layer.count; shape++) {
        for (size_t k = 0; k < shape->count; k++) {
            const cli_path *ring = &shape->paths[k];
            cli_polygons_add_ring(job, all, ring->points, ring->count, ring->hole);
            cli_release(job, ring->points);
        }
    }
    return all->count > 0 ? KRIGO_OK : CLI_INVALID(job, "%s holds no polygon.", path);
}
