/* The polygons of a vector file, as edges in the job's system. */
#include "gis/layer.h"

#include <math.h>

/* A straight side is curved in another projection, so it is cut into parts first. */
enum { PARTS_ACROSS = 200 };

typedef struct {
    cli_source source;
    cli_polygons *polygons;
} reader;

/* Reprojected longitudes jump at the 180th meridian, which would turn a ring inside out. Without
 * the jumps, a ring about a pole ends a full turn from its start; two more corners, at the pole,
 * then close it. Returns the new number of corners. */
static size_t unwrap(double *corners, size_t count) {
    double northward = 0;
    for (size_t i = 1; i < count; i++) {
        corners[2 * i] -= 360 * round((corners[2 * i] - corners[2 * i - 2]) / 360);
        northward += corners[2 * i + 1];
    }
    double *end = corners + 2 * count;
    if (count == 0 || fabs(end[-2] - corners[0]) < 180) {
        return count;
    }
    end[0] = end[-2];
    end[2] = corners[0];
    end[1] = end[3] = copysign(90, northward);
    return count + 2;
}

static krigo_status add_ring(reader *r, void *ring, bool hole) {
    const cli_source *s = &r->source;
    size_t count = (size_t)gdal.OGR_G_GetPointCount(ring);
    double *corners = CLI_NEW(s->job, double, 2 * (count + 2));
    for (size_t i = 0; i < count; i++) {
        double z = 0;
        gdal.OGR_G_GetPoint(ring, (int)i, &corners[2 * i], &corners[2 * i + 1], &z);
    }
    CLI_TRY(cli_bring_in(s, corners, count));
    count = s->transform && s->degrees ? unwrap(corners, count) : count;
    cli_polygons_add_ring(s->job, r->polygons, corners, count, hole);
    cli_release(s->job, corners);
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

static krigo_status add_feature(void *data, void *feature) {
    reader *r = data;
    const cli_source *s = &r->source;
    void *geometry = gdal.OGR_F_GetGeometryRef(feature);
    geometry = geometry ? gdal.OGR_G_GetLinearGeometry(geometry, 0, NULL) : NULL;
    if (!geometry) {
        return KRIGO_OK;
    }
    if (s->transform && s->size > 0) {
        gdal.OGR_G_Segmentize(geometry, s->size / PARTS_ACROSS);
    }
    const krigo_status status = add_geometry(r, geometry);
    gdal.OGR_G_DestroyGeometry(geometry);
    return status;
}

krigo_status cli_polygons_read(cli_job *job, const char *path, const cli_polygons **polygons) {
    reader r = {.polygons = CLI_NEW(job, cli_polygons, 1)};
    r.polygons->path = path;
    *polygons = r.polygons;
    CLI_TRY(cli_source_open(job, path, OGR_POLYGON, &r.source));
    CLI_TRY(cli_each_feature(&r.source, add_feature, &r));
    return r.polygons->count > 0 ? KRIGO_OK : CLI_INVALID(job, "%s holds no polygon.", path);
}
