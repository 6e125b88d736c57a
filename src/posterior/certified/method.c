/* The certified posterior's table. */
#include "posterior/method.h"

#include "posterior/certified/state.h"

static krigo_status extend(krigo_context *context, void *earlier, const kg_problem *problem,
                           const kg_targets *wanted, void **state) {
    kg_certified *certified = NULL;
    KG_TRY(kg_certified_new(context, problem, wanted, earlier, &certified));
    *state = certified;
    return KRIGO_OK;
}

static krigo_status open_state(krigo_context *context, kg_arena *arena, const kg_engine *engine,
                               const kg_problem *problem, kg_effort effort,
                               const kg_targets *wanted, void **state, kg_discrepancy *left) {
    (void)arena, (void)engine, (void)effort;
    *left = (kg_discrepancy){0};
    return extend(context, NULL, problem, wanted, state);
}

static void close_state(void *state) { kg_certified_free(state); }

static krigo_status describe(krigo_context *context, void *state, double *misfit) {
    return kg_certified_describe(context, state, misfit);
}

static krigo_status trend(krigo_context *context, void *state, double *coefficients, double *root) {
    const kg_solution *solution = NULL;
    KG_TRY(kg_certified_cheapest(context, state, &solution));
    memcpy(coefficients, solution->beta.hi, solution->p * sizeof *root);
    memcpy(root, solution->basis.hi, solution->p * solution->p * sizeof *root);
    return KRIGO_OK;
}

static krigo_status moments(krigo_context *context, void *state, const kg_targets *targets,
                            const kg_moments *out, kg_tally *tally, kg_discrepancy *discrepancy) {
    *discrepancy = (kg_discrepancy){0};
    return kg_certified_predict(context, state, targets, out, tally);
}

static void finish(krigo_context *context, void *state, const kg_tally *tally) {
    const kg_certified *certified = state;
    kg_certified_finish(context, certified->problem, tally);
    if (tally->blocks) {
        kg_note_discrepancy(context, tally, KG_CURE_FOR_AVERAGES);
    }
}

static krigo_status leave_one_out(krigo_context *context, void *state, const kg_moments *out,
                                  kg_tally *tally) {
    (void)tally;
    return kg_certified_leave_one_out(context, state, out);
}

static krigo_status factor(krigo_context *context, kg_arena *arena, void *state,
                           const void **result) {
    const kg_certified *certified = state;
    return kg_exact_engine.factor(context, arena, NULL, &certified->problem->system, result);
}

static krigo_status joint(krigo_context *context, void *state, const kg_targets *targets,
                          double *mean, double *covariance, kg_tally *tally) {
    kg_arena scratch = {0};
    kg_joint out = {.answers = KG_NEW(&scratch, kg_answer, targets->points.count)};
    KG_TRY(kg_allocated(context, &scratch));
    out.mean = mean;
    out.covariance = covariance;
    const krigo_status status = kg_certified_joint(context, state, targets, &out, tally);
    kg_arena_free(&scratch);
    return status;
}

static krigo_status innovations(krigo_context *context, void *state, size_t first, double *errors,
                                double *sds) {
    return kg_certified_innovations(context, state, first, errors, sds);
}

const kg_posterior_method kg_certified_method = {open_state, close_state, describe,      trend,
                                                 moments,    finish,      leave_one_out, factor,
                                                 joint,      extend,      innovations};
