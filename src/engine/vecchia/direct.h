/* Sums over every site with the kernel itself. They take n² steps and no memory, and make the means
 * exact where no number of neighbours would. */
#ifndef KG_ENGINE_VECCHIA_DIRECT_H
#define KG_ENGINE_VECCHIA_DIRECT_H

#include "engine/engine.h"

/* y[c] = K·x[c] for `count` vectors, from one evaluation of each entry. */
krigo_status kg_direct_multiply(krigo_context *context, const kg_covariance *covariance,
                                const kg_points *sites, size_t count, const double *const *x,
                                double *const *y);

/* Adds kᵀx for one target and each column x (one entry a site) to out[column·stride]. */
void kg_direct_sum(const kg_covariance *covariance, const kg_points *sites, const kg_points *target,
                   const kg_columns *x, double *out, size_t stride);

/* Rough seconds on one core for the products with `width` vectors. */
static inline double kg_direct_seconds(size_t sites, size_t axes, size_t width) {
    const double an_entry = 1.2e-9 + 0.3e-9 * (double)axes + 0.4e-9 * (double)width;
    return (double)sites * (double)sites / 2 * an_entry;
}

#endif
