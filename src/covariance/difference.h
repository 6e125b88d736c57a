/* The slope of a field Z along one coordinate, as the central difference
 *
 *     D = (Z(x + he) − Z(x − he))/2h.
 *
 * That is a linear function of the field, whatever the kernel, so kriging it has the usual proofs.
 * Its covariances are taken in extended precision, where h can be so small that D is the derivative
 * to about 15 digits. No one h suits lengths that are far apart, so D is summed over independent
 * parts of the field, each with its own. docs/internals/parts.md has the errors. */
#ifndef KG_COVARIANCE_DIFFERENCE_H
#define KG_COVARIANCE_DIFFERENCE_H

#include "covariance/covariance.h"

/* A place near point i of some points, with room for its coordinates. It must not be copied. */
typedef struct {
    kg_points point;
    double x[KRIGO_MAX_DIMENSIONS + 1], low[KRIGO_MAX_DIMENSIONS + 1];
} kg_displaced;

/* The unit vector e of the user's `coordinate` at point i, one entry an axis. On the sphere the
 * first two are east and north; at a pole, those of longitude 0. */
void kg_direction_at(krigo_geometry geometry, size_t coordinate, const kg_points *points, size_t i,
                     double *e);

/* Point i moved by `distance`, a power of 2, along that vector. */
void kg_displace(krigo_geometry geometry, size_t coordinate, const kg_points *points, size_t i,
                 double distance, kg_displaced *moved);

/* One of the field's independent parts, which has no nugget along the coordinate. */
typedef struct {
    const kg_covariance *field;
    double step; /* h, a power of 2 */
} kg_stepped;

typedef struct {
    kg_covariance covariance; /* of the function: `block` with the field, `diagonal` with itself */
    size_t coordinate, count;
    kg_stepped parts[KG_MAX_TERMS];
} kg_difference;

/* Starts with no parts; the caller adds those of the `whole` that vary along the coordinate. The
 * result must not be copied. */
void kg_difference_init(const kg_covariance *whole, size_t coordinate, kg_difference *difference);

/* Bounds what cancellation adds to the error of its variance at any of these points. */
double kg_difference_prior_error(const kg_difference *difference, const kg_points *points);

#endif
