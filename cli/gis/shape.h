/* The geometry of a feature, in the job's reference system. */
#ifndef CLI_GIS_SHAPE_H
#define CLI_GIS_SHAPE_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { CLI_POINTS, CLI_LINES, CLI_POLYGONS } cli_shape_kind;

/* A point, a line, or a ring, which may run either way and need not be closed. */
typedef struct {
    size_t count;         /* at least 1 */
    const double *points; /* x, y */
    bool hole;            /* in the last ring before it that is none */
} cli_path;

/* With no path, the feature has no geometry. */
typedef struct {
    size_t count;
    const cli_path *paths;
} cli_shape;

/* The area within a ring of `count` points; negative if it runs clockwise. */
double cli_ring_area(const double *points, size_t count);

/* Reprojected longitudes jump at the 180th meridian, which would turn a ring inside out. Without
 * the jumps, a ring about a pole ends a full turn from its start; two more points, at the pole,
 * then close it. A ring needs room for those. Returns the new number of points. */
size_t cli_unwrap(double *points, size_t count, bool ring);

#endif
