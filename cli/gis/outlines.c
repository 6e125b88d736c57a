/* Whatever a vector file holds, as points and lines to be drawn. */
#include "gis/layer.h"

#include <math.h>

/* A straight side is curved in another projection, so it is cut into parts first. */
enum { PARTS_ACROSS = 200 };

typedef struct {
    cli_source source;
    size_t count;
    cli_path *paths;
} reader;

/* A file may reach beyond what the job's system can hold, as the world's coasts do. Its lines are
 * broken there. */
static void add_path(reader *r, void *geometry) {
    const cli_source *s = &r->source;
    const size_t count = (size_t)gdal.OGR_G_GetPointCount(geometry);
    double *points = CLI_NEW(s->job, double, 2 * count);
    for (size_t i = 0; i < count; i++) {
        gdal.OGR_G_GetPoint(geometry, (int)i, &points[2 * i], &points[2 * i + 1], &(double){0});
    }
    cli_reproject(s->transform, points, count);
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && isfinite(points[2 * end] + points[2 * end + 1])) {
            end++;
        }
        if (s->transform && s->degrees) {
            cli_unwrap(points + 2 * first, end - first, false);
        }
        if (end - first >= cli_min(count, 2)) {
            CLI_RESERVE(s->job, r->paths, r->count + 1);
            r->paths[r->count++] = (cli_path){end - first, points + 2 * first, false};
        }
    }
}

/* GDAL limits how deeply collections nest. */
static void add_geometry(reader *r, void *geometry) {
    const int parts = gdal.OGR_G_GetGeometryCount(geometry);
    for (int i = 0; i < parts; i++) {
        add_geometry(r, gdal.OGR_G_GetGeometryRef(geometry, i));
    }
    if (parts == 0 && !gdal.OGR_G_IsEmpty(geometry)) {
        add_path(r, geometry);
    }
}

static krigo_status add_feature(void *data, void *feature) {
    reader *r = data;
    void *geometry = gdal.OGR_F_GetGeometryRef(feature);
    geometry = geometry ? gdal.OGR_G_GetLinearGeometry(geometry, 0, NULL) : NULL;
    if (geometry) {
        if (r->source.transform && r->source.size > 0) {
            gdal.OGR_G_Segmentize(geometry, r->source.size / PARTS_ACROSS);
        }
        add_geometry(r, geometry);
        gdal.OGR_G_DestroyGeometry(geometry);
    }
    return KRIGO_OK;
}

krigo_status cli_outlines_read(cli_job *job, const char *path, cli_shape *outlines) {
    reader r = {0};
    CLI_TRY(cli_source_open(job, path, OGR_ANY, &r.source));
    CLI_TRY(cli_each_feature(&r.source, add_feature, &r));
    *outlines = (cli_shape){r.count, r.paths};
    return KRIGO_OK;
}
