/* The sites' means and covariance from a record with gaps, and their worth on held-out times. */
#ifndef KG_LEARN_MOMENTS_H
#define KG_LEARN_MOMENTS_H

#include "learn/record.h"

/* The times from `first` up to but not including `end`. */
typedef struct {
    size_t first, end;
} kg_period;

/* Matrices here hold both triangles. */
typedef struct {
    const kg_record *record;
    kg_period held_out;
    double *mean;    /* of each site's readings; NaN if it has none outside the held-out period */
    double *shift;   /* what filling in the gaps would add to that mean */
    double *scatter; /* the covariance of the filled-in record, with divisor T − 1 */
    bool started;
    bool settled; /* further steps would change little */
} kg_pilot_moments;

krigo_status kg_moments_new(krigo_context *context, kg_arena *arena, const kg_record *record,
                            kg_period held_out, kg_pilot_moments *moments);

/* Up to `steps` of expectation–maximisation, going on from the last call. Gaps are filled in under
 * (1 − shrinkage)·scatter + shrinkage·target, for a positive definite target. The scatter is then
 * a sum of outer products and conditional covariances, so it is positive semidefinite. */
krigo_status kg_moments_improve(krigo_context *context, kg_pilot_moments *moments,
                                const double *target, double shrinkage, size_t steps);

/* That blend plus shift·shiftᵀ: the second moment about `mean`, which is the model's mean. */
void kg_moments_blend(const kg_pilot_moments *moments, const double *target, double shrinkage,
                      double *covariance);

typedef struct {
    double count;
    double squared_error; /* of each reading given the others at its time */
    double log_density;
} kg_held_out_sums;

/* Adds the held-out period's readings under that blend; NaN if it is singular. */
krigo_status kg_moments_score(krigo_context *context, const kg_pilot_moments *moments,
                              const double *target, double shrinkage, kg_held_out_sums *sums);

#endif
