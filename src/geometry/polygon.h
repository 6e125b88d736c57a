/* Rules for the average over a polygon. */
#ifndef KG_GEOMETRY_POLYGON_H
#define KG_GEOMETRY_POLYGON_H

#include "geometry/points.h"
#include "krigo/zones.h"

/* Writes `count` nodes (x, y), `stride` apart, and their weights, which are positive and sum to 1.
 * For a rectangle and a power of 4 that is the composite two-point Gauss rule. Refuses as
 * krigo_zone_measure() does; `area` gets what that gives. */
krigo_status kg_polygon_rule(krigo_context *context, krigo_geometry geometry,
                             const krigo_zone *zone, const char *name, size_t count, double *nodes,
                             size_t stride, double *weights, double *area);

#endif
