/* Polygons, such as parcels, over which the field is averaged. These are views of the caller's
 * data. */
#ifndef KRIGO_ZONES_H
#define KRIGO_ZONES_H

#include "krigo/model.h"

/* It may run either way, and need not be closed. Its sides are straight in the coordinates, on the
 * sphere too, where a longitude may pass ±180. There a side that spans over 180°, but not a full
 * turn, is refused as ambiguous. */
typedef struct {
    size_t count;
    const double *corners; /* count × 2 */
    bool hole;
} krigo_ring;

/* Any number of parts, each followed by its holes. No two parts overlap, and no ring crosses
 * itself. */
typedef struct {
    size_t ring_count;
    const krigo_ring *rings;
} krigo_zone;

/* More about the regions over which some targets are averaged. */
typedef struct {
    /* NULL for blocks; or one zone a target. It takes the place of the target's first two
     * coordinates; a further one, such as a time, holds all over it. */
    const krigo_zone *zones;

    /* If NULL, a target's covariates hold all over its region. Otherwise this gives them at `count`
     * places (count × dimensions), of which place i is in the region of target targets[i]. They
     * must last until it is next called, on the calling thread. Where a number is NaN or a label
     * NULL or unknown to the readings, that part of the region is left out. */
    krigo_status (*covariates)(void *data, size_t count, const double *places,
                               const size_t *targets, const krigo_covariate **covariates);
    void *data;
} krigo_regions;

/* Its area, in km² on the sphere, and its centroid. Refuses one with no area; the message calls the
 * zone by `name`. */
KRIGO_API krigo_status krigo_zone_measure(krigo_context *context, krigo_geometry geometry,
                                          const krigo_zone *zone, const char *name, double *area,
                                          double centroid[2]);

#endif
