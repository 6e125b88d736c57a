/* One member of a model, with its parameters taken as known, conditioned on readings. Everything
 * here is on the model's scale; mixture/ makes the user's results of it. */
#ifndef KG_POSTERIOR_POSTERIOR_H
#define KG_POSTERIOR_POSTERIOR_H

#include "posterior/conditioned.h"
#include "posterior/latent/latent.h"

typedef struct {
    kg_arena arena; /* owns the posterior and its problem */
    const krigo_model *model;
    kg_problem problem;
    kg_propagated latent; /* empty unless the problem has `data` */
    kg_conditioned conditioned;
} kg_posterior;

/* Borrows the model, which is complete, and ignores its alternatives. `earlier` is NULL, or that of
 * an equal model on the first of the readings, whose work is reused. The caller frees *posterior.
 */
krigo_status kg_posterior_after(krigo_context *context, const kg_posterior *earlier,
                                const krigo_model *model, const krigo_readings *readings,
                                const krigo_engine_options *options, kg_posterior **posterior);

static inline krigo_status kg_posterior_new(krigo_context *context, const krigo_model *model,
                                            const krigo_readings *readings,
                                            const krigo_engine_options *options,
                                            kg_posterior **posterior) {
    return kg_posterior_after(context, NULL, model, readings, options, posterior);
}

void kg_posterior_free(kg_posterior *posterior);

/* Fills all of `out` at the sites, or under the exact engine at a `block` about each, and adds to
 * the tally.
 */
krigo_status kg_posterior_moments(krigo_context *context, const kg_posterior *posterior,
                                  const krigo_sites *sites, const double *block,
                                  const kg_moments *out, kg_tally *tally);

/* Leave-one-out moments of the field, one for each point of the posterior's problem. */
krigo_status kg_posterior_leave_one_out(krigo_context *context, const kg_posterior *posterior,
                                        const kg_moments *out, kg_tally *tally);

/* From a problem's units of several variables to the model's scales; the tally was `before` until
 * these moments were added to it. */
void kg_leave_units(const krigo_model *model, const krigo_sites *sites, const kg_moments *out,
                    const kg_tally *before, kg_tally *tally);

/* These take into one member's bounds, or its tally, the larger errors of another's. */
void kg_widen_bounds(size_t count, const kg_moments *other, const kg_moments *moments);
void kg_tally_widen(kg_tally *tally, const kg_tally *other);

#endif
