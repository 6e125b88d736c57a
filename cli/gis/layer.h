/* The layer of a GeoPackage, a Shapefile or GeoJSON that holds the points or polygons asked for. */
#ifndef CLI_GIS_LAYER_H
#define CLI_GIS_LAYER_H

#include "gis/crs.h"

typedef struct {
    cli_job *job;
    const char *path;
    void *layer;
    void *transform; /* into the job's system, or NULL */
    bool degrees;    /* whether the job's system is geographic */
    double size;     /* of the layer's extent */
    size_t number;   /* of the current feature, from 1 */
} cli_source;

/* `shape` is OGR_POINT, OGR_POLYGON or OGR_ANY. */
krigo_status cli_source_open(cli_job *job, const char *path, int shape, cli_source *source);

krigo_status cli_each_feature(cli_source *source, krigo_status (*visit)(void *data, void *feature),
                              void *data);

/* OGR_POINT or OGR_POLYGON for one of those, be it curved or have Z or M; else another number. */
int cli_shape_of(void *geometry);

/* Refuses the current feature; `wanted` is such as "a polygon". */
krigo_status cli_wrong_geometry(const cli_source *source, void *geometry, const char *wanted);

/* Moves points (x, y) of the current feature into the job's system. */
krigo_status cli_bring_in(const cli_source *source, double *points, size_t count);

#endif
