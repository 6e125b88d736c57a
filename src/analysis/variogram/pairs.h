/* Visiting the pairs of points within a distance: all of them, or a fair sample. */
#ifndef KG_ANALYSIS_VARIOGRAM_PAIRS_H
#define KG_ANALYSIS_VARIOGRAM_PAIRS_H

#include "base/random.h"
#include "geometry/points.h"

typedef struct {
    double radius;
    double budget; /* about how many pairs may be visited; infinite for all */
    kg_random *random;
    void (*visit)(void *data, size_t i, size_t j);
    void *data;
} kg_pair_search;

/* Visits each pair within the radius at most once, and all with the same probability, which is
 * written to *rate. Some more distant pairs are visited too. Takes O(n + budget). */
krigo_status kg_visit_pairs(krigo_context *context, const kg_points *points,
                            const kg_pair_search *search, double *rate);

#endif
