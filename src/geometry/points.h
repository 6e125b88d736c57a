/* Points in the space where distance is Euclidean: the plane's own coordinates, or, on the sphere,
 * three Cartesian ones in km, between which distance is the chord, and then any further ones. */
#ifndef KG_GEOMETRY_POINTS_H
#define KG_GEOMETRY_POINTS_H

#include "base/memory.h"
#include "krigo/model.h"
#include "numeric/dd.h"

#define KG_EARTH_RADIUS_KM 6371.0088

/* A point on the sphere is this near its true place, in km. */
#define KG_EMBEDDING_ERROR (22 * KG_DD_UNIT * KG_EARTH_RADIUS_KM)

/* A view; the arena that built the points owns them. */
typedef struct {
    size_t count;
    size_t dimensions;
    size_t stride; /* coordinate a of point i is x[a·stride + i] */
    const double *x;
    /* On the sphere, the part of each coordinate that x rounds away; else NULL. */
    const double *low;

    /* What a covariance has worked out about each point: feature_count numbers a point, or NULL. */
    size_t feature_count;
    const double *features;

    /* If set, each point stands for the average over a box about it
     * (covariance/stationary/support.h). */
    const struct kg_support *support;
} kg_points;

static inline const double *kg_axis(const kg_points *points, size_t axis) {
    return points->x + axis * points->stride;
}

/* One coordinate of a point, in full. */
static inline kg_dd kg_coordinate(const kg_points *points, size_t i, size_t axis) {
    const size_t at = axis * points->stride + i;
    return (kg_dd){points->x[at], points->low ? points->low[at] : 0};
}

/* Dimensions of that space for a model with `dimensions` coordinates. */
static inline size_t kg_space_dimensions(krigo_geometry geometry, size_t dimensions) {
    return dimensions + (geometry == KRIGO_SPHERE);
}

/* A set of that space's axes, one bit each. */
typedef uint64_t kg_axes;
#define KG_GLOBE_AXES ((kg_axes)7)

static inline kg_axes kg_all_axes(size_t dimensions) {
    return dimensions < 64 ? ((kg_axes)1 << dimensions) - 1 : ~(kg_axes)0;
}
static inline bool kg_has_axis(kg_axes axes, size_t axis) { return axes >> axis & 1; }
static inline size_t kg_axis_count(kg_axes axes) { return (size_t)__builtin_popcountll(axes); }

/* Those that the user's coordinate stands for; longitude and latitude each stand for the globe. */
static inline kg_axes kg_axes_of_coordinate(krigo_geometry geometry, size_t coordinate) {
    return geometry != KRIGO_SPHERE ? (kg_axes)1 << coordinate
           : coordinate < 2         ? KG_GLOBE_AXES
                                    : (kg_axes)2 << coordinate;
}

/* Moves a place, whose axes are `stride` apart, straight up or down onto the sphere. */
void kg_onto_sphere(double *place, size_t stride);

/* Refuses coordinates that are not finite, beyond ±1e150, or not on the globe, by line. One place
 * under two spellings (longitudes 360° apart, the poles) gives identical points. */
krigo_status kg_points_embed(krigo_context *context, kg_arena *arena, krigo_geometry geometry,
                             const krigo_sites *sites, kg_points *points);

kg_points kg_points_slice(const kg_points *points, size_t first, size_t count);

/* Copies the points at `indices`, features included. */
krigo_status kg_points_gather(krigo_context *context, kg_arena *arena, const kg_points *points,
                              const size_t *indices, size_t count, kg_points *gathered);

/* A copy with 0 along all but these axes. */
krigo_status kg_points_project(krigo_context *context, kg_arena *arena, const kg_points *points,
                               kg_axes axes, kg_points *projected);

/* A copy with the index of each point's variable as one more axis. So points of two variables are
 * never alike, and whatever carries a point carries its variable. */
krigo_status kg_points_with_variables(krigo_context *context, kg_arena *arena,
                                      const kg_points *points, const size_t *variables,
                                      kg_points *labelled);

/* The bounding box, one entry a dimension. */
void kg_points_extent(const kg_points *points, double *lowest, double *highest);

/* Sets first[i] to the lowest index whose point is identical to point i, in O(n). */
krigo_status kg_points_first_alike(krigo_context *context, const kg_points *points, size_t *first);

/* The coordinates of `count` sets of points, one after another. */
krigo_status kg_points_join(krigo_context *context, kg_arena *arena, size_t count,
                            const kg_points *parts, kg_points *joined);

#endif
