/* A problem conditioned by one engine: the first on a list that comes near enough to exact. */
#ifndef KG_POSTERIOR_CONDITIONED_H
#define KG_POSTERIOR_CONDITIONED_H

#include "engine/policy.h"
#include "posterior/method.h"

typedef struct {
    kg_arena arena;
    const kg_problem *problem;
    const kg_engine *engine;
    const kg_posterior_method *method;
    void *state;
    double misfit; /* (y − Fβ)ᵀC⁻¹(y − Fβ) */
    const kg_engine *untried[KG_ENGINE_LIST];
} kg_conditioned;

/* Tries the `engines` in turn, and keeps the nearest if none is near enough. Of `effort` only the
 * neighbours and the allowance count. Borrows the problem;
 * `wanted` is a sample of the targets, or NULL. Notes the checks "validity" and "output". Call
 * kg_conditioned_free() whatever the status. */
krigo_status kg_conditioned_new(krigo_context *context, const kg_problem *problem,
                                const kg_engine *const *engines, kg_effort effort,
                                const kg_targets *wanted, kg_conditioned *conditioned);

/* The same by the engine and the method of `earlier`, which can `extend`. */
krigo_status kg_conditioned_extend(krigo_context *context, const kg_conditioned *earlier,
                                   const kg_problem *problem, const kg_targets *wanted,
                                   kg_conditioned *conditioned);
void kg_conditioned_free(kg_conditioned *conditioned);

/* The method's moments at points, with the
 * discrepancy added to the tally. Where the engine falls short at these targets, the untried ones
 * take over. */
krigo_status kg_conditioned_answer(krigo_context *context, const kg_conditioned *conditioned,
                                   const kg_targets *targets, const kg_moments *out,
                                   kg_tally *tally);

#endif
