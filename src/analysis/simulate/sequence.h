/* Sequential simulation from coarse to fine, for any stationary kernel. The first points of the
 * max-min order are drawn jointly, and each later one from its nearest earlier neighbours. */
#ifndef KG_ANALYSIS_SIMULATE_SEQUENCE_H
#define KG_ANALYSIS_SIMULATE_SEQUENCE_H

#include "base/random.h"
#include "covariance/covariance.h"

typedef struct kg_sequence kg_sequence;

/* For one product of terms. Points that are alike on its axes get the very same value. */
krigo_status kg_sequence_new(krigo_context *context, kg_arena *arena, const kg_kernel *kernel,
                             const kg_points *all, size_t neighbors, const kg_sequence **sequence);

/* What it is meant to have. */
const kg_covariance *kg_sequence_covariance(const kg_sequence *sequence);

/* The ridge penalty on the neighbours' weights, as a share of the variance of what is drawn; 0 if
 * the points are so few that all are drawn jointly. */
double kg_sequence_damping(const kg_sequence *sequence);

/* The variance of Σ weights[i]·x[points[i]] over the draws, in O(entries) steps. `work` has room
 * for as many numbers as the sequence has points. */
double kg_sequence_variance(const kg_sequence *sequence, size_t count, const size_t *points,
                            const double *weights, double *work);

/* Adds to one column for each of `width` generators a draw at the first `count` points. */
krigo_status kg_sequence_add_draws(krigo_context *context, const kg_sequence *sequence,
                                   size_t count, size_t width, kg_random *randoms, double *columns,
                                   size_t ld);

#endif
