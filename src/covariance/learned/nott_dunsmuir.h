/* The covariance of Nott and Dunsmuir (2002). Local kernel Rᵢ has the matrix Cᵢ on the pilot sites
 * and the vector cᵢ(x) from x to them; its weights vᵢ(x) sum to 1. With b(x) = Σ vᵢ(x) Cᵢ⁻¹cᵢ(x),
 *
 *     K(x, y) = b(x)ᵀ G b(y) + Σ √(vᵢ(x) vᵢ(y)) · [Rᵢ(x, y) − cᵢ(x)ᵀ Cᵢ⁻¹ cᵢ(y)].
 *
 * The mean's kernel adds one more bracket, of weight 1: how unsure the mean is between the sites.
 * Each term is positive semidefinite, and at the sites K = G. */
#ifndef KG_COVARIANCE_LEARNED_NOTT_DUNSMUIR_H
#define KG_COVARIANCE_LEARNED_NOTT_DUNSMUIR_H

#include "covariance/learned/learned.h"

/* Borrows all its arguments. `kernels` has one entry a reference and then the mean's, or NULL.
 * KRIGO_UNRELIABLE if one of them cannot tell the sites apart. */
krigo_status kg_nott_dunsmuir(krigo_context *context, kg_arena *arena, const kg_learned_spec *spec,
                              const kg_points *sites, const kg_covariance *const *kernels,
                              const kg_covariance **covariance);

/* Writes vᵢ for each reference at one of `points`, and returns a bound on their relative error. */
double kg_reference_weights(const kg_learned_spec *spec, const kg_points *sites,
                            const kg_points *points, size_t point, double *weights);

#endif
