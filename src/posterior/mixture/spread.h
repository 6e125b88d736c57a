/* The size of the errors from place to place. The standardised innovations r are taken to have a
 * local variance, whose prior is inverse chi-squared with ν₀ degrees and a mean of 1. Given those
 * nearby, with weights w, an error is Student's t with
 *
 *     ν = ν₀ + Σw    and    scale² = (ν₀ − 2 + Σw·r²)/ν.
 *
 * A forecast with a far larger variance than those innovations, as in a gap, errs mostly on scales
 * that they say nothing of. So only a share ρ = min(1, reach·theirs/its own) of its variance is
 * that t, and the rest stays normal. The sum is taken as a t with ν/ρ² degrees, which has about its
 * kurtosis.
 *
 * Readings are pooled in the cells of a tree, so that a wide neighbourhood costs no more than a
 * narrow one. The weights fall smoothly to 0 over the nearest dozen cells. */
#ifndef KG_POSTERIOR_MIXTURE_SPREAD_H
#define KG_POSTERIOR_MIXTURE_SPREAD_H

#include "numeric/normal.h"
#include "posterior/posterior.h"

typedef struct {
    double count;   /* Σw */
    double squares; /* Σw·r² */
    double log_sds; /* Σw·log(the innovation's sd) */
} kg_nearby_errors;

typedef struct kg_spread {
    kg_metric metric;
    kg_tree readings;
    const double *standard; /* r by point, scaled to a mean square of 1; NaN where there is none */
    const double *log_sds;

    size_t first_cell; /* the node of `readings` that is cell 0; as many follow */
    kg_tree cells;     /* of their centres */
    const kg_nearby_errors *sums;

    /* That of several variables has only these, each NULL if it is even. Theirs have the index in
     * the joint problem of each point, by which it is hidden. */
    const struct kg_spread *each[KRIGO_MAX_VARIABLES];
    const size_t *joint_points;
} kg_spread;

/* That which holds at site i, given the sites' `variables` if the model has several. */
static inline const kg_spread *kg_spread_at(const kg_spread *spread, const size_t *variables,
                                            size_t i) {
    return spread->standard ? spread : spread->each[variables[i]];
}

/* All in the arena. It is ready for use once it has been pooled. */
krigo_status kg_spread_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                           const kg_residuals *innovations, bool by_extents, kg_spread **spread);

/* Makes cells of about `pool` readings, within a factor of √2. */
krigo_status kg_spread_pool(krigo_context *context, kg_arena *arena, double pool,
                            kg_spread *spread);

/* About point i, leaving out the readings that are `hidden` unless that is NULL. A spread that is
 * NULL has no errors. */
kg_nearby_errors kg_spread_near(const kg_spread *spread, const kg_points *points, size_t i,
                                const bool *hidden);

/* Its average over the box with these sides about point i. */
kg_nearby_errors kg_spread_over(const kg_spread *spread, const kg_points *points, size_t i,
                                const double *sides);

/* What multiplies the error of a forecast of a reading that has this variance. */
kg_student kg_local_error(kg_spread_rule rule, kg_nearby_errors near, double variance);

/* The pooled spread of a posterior's readings under its model's fitted rule; NULL if that lets none
 * vary. */
krigo_status kg_spread_of(krigo_context *context, kg_arena *arena, const kg_posterior *posterior,
                          const kg_spread **spread);

#endif
