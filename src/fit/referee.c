#include "fit/referee.h"

#define BASIS_SHORTFALL 0.02 /* in log-likelihood, for each reading */

krigo_status kg_likelihood_by(krigo_context *context, const kg_fit_task *task,
                              const kg_engine *engine, const kg_propagated *at,
                              kg_likelihood *likelihood) {
    const kg_effort effort = {.neighbors = task->neighbors, .columns = &at->data.z};
    kg_arena scratch = {0};
    const void *plan = NULL;
    *likelihood =
        (kg_likelihood){.method = task->method, .value = -INFINITY, .gram = likelihood->gram};
    krigo_status status = engine->plan(context, &scratch, &at->system, &effort, &plan);
    if (status == KRIGO_OK) {
        status = kg_likelihood_at(context, engine, plan, &at->system, &at->data, likelihood);
        likelihood->value += at->correction;
    }
    kg_arena_free(&scratch);
    return status;
}

krigo_status kg_check_basis(krigo_context *context, kg_fit_task *task, const kg_engine *fallback,
                            const kg_parameters *guess) {
    kg_propagated at = {.data = task->data};
    kg_likelihood by_basis = {0};
    kg_likelihood by_neighbors = {0};
    KG_TRY(kg_task_system(context, task->arena, task, guess, &at.system));
    kg_mute(context);
    krigo_status status = kg_likelihood_by(context, task, task->engine, &at, &by_basis);
    if (status == KRIGO_OK || status == KRIGO_UNRELIABLE) {
        status = kg_likelihood_by(context, task, fallback, &at, &by_neighbors);
    }
    kg_unmute(context);
    KG_TRY(status == KRIGO_UNRELIABLE ? KRIGO_OK : status);
    if (by_neighbors.value - by_basis.value > BASIS_SHORTFALL * (double)task->data.count) {
        kg_note(context, "fit_handed_over",
                "The field has more detail than the %s engine's basis can hold while fitting, so "
                "the %s engine did the fit. It may suit the predictions better too.",
                krigo_engine_name(task->engine->id), krigo_engine_name(fallback->id));
        task->engine = fallback;
    }
    return KRIGO_OK;
}

krigo_status kg_check_likelihood(krigo_context *context, const kg_fit_task *task,
                                 const kg_engine *referee, const kg_propagated *at, double value) {
    const krigo_engine engine = task->engine->id;
    const size_t n = task->data.count;
    if (task->engine->exact) {
        return KRIGO_OK;
    }
    kg_note(context, "likelihood_approximate",
            "The log-likelihood is the %s engine's approximation.", krigo_engine_name(engine));
    if (!referee) {
        if (at->system.covariance->traits.additive && !at->system.covariance->traits.timed) {
            kg_note(context, "likelihood_inaccurate",
                    "Near neighbours miss much of what a term on some axes says, which can mislead "
                    "a fit. Fit with the exact engine, to a sample of up to 10,000 readings, and "
                    "apply that model.");
        }
        return KRIGO_OK;
    }
    kg_likelihood exact = {0};
    kg_mute(context);
    const krigo_status status = kg_likelihood_by(context, task, referee, at, &exact);
    kg_unmute(context);
    if (status != KRIGO_OK) {
        return status == KRIGO_FAILED || status == KRIGO_CANCELLED ? status : KRIGO_OK;
    }
    const bool far = fabs(value - exact.value) > fmax(1, BASIS_SHORTFALL * (double)n);
    kg_note(context, far ? "likelihood_inaccurate" : "likelihood_accurate",
            "The exact log-likelihood is %.8g.%s", exact.value,
            far ? " The approximation is far enough off to mislead a fit, so use the exact engine."
                : "");
    return KRIGO_OK;
}
