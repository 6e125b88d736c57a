/* Draws of a covariance that is one kernel, or the structures of several variables. Structure s
 * adds Lₛu, with LₛLₛᵀ = Bₛ and independent draws u of its kernel. */
#ifndef KG_ANALYSIS_SIMULATE_PRIORS_H
#define KG_ANALYSIS_SIMULATE_PRIORS_H

#include "analysis/simulate/prior.h"
#include "analysis/simulate/simulate.h"
#include "covariance/coregional/coregional.h"

typedef struct {
    kg_points points;
    size_t variables; /* as in kg_traits */
    size_t count;
    kg_prior each[KG_MAX_STRUCTURES];
    kg_root roots[KG_MAX_STRUCTURES], shared;
    double damping; /* the largest of theirs */
} kg_priors;

/* As kg_prior_new() and kg_prior_draw(). A reading's draw has the noise that its sample shares. */
krigo_status kg_priors_new(krigo_context *context, kg_arena *arena, const kg_covariance *covariance,
                           const kg_points *points, size_t neighbors, kg_priors *priors);
krigo_status kg_priors_draw(krigo_context *context, const kg_priors *priors, size_t count,
                            size_t width, kg_random *randoms, double *columns);

#endif
