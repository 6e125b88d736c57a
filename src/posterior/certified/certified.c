/* Conditioning on the readings and predicting targets one by one, or refusing to. */
#include "posterior/certified/certified.h"

#include "audit/plausibility.h"
#include "posterior/certified/refusal.h"

static krigo_status note_solution(krigo_context *context, const kg_solution *solution) {
    const kg_factor *factor = &solution->factor;
    if (factor->n == 0) {
        kg_note(context, "no_readings", "With no readings, the result is the prior.");
        return KRIGO_OK;
    }
    kg_note(context, "proved_positive_definite",
            "K + R is proved positive definite; its condition number is about %.2g.",
            factor->condition);
    if (factor->precision == KG_EXTENDED) {
        kg_note(context, "factored_extended",
                "That is too much for doubles, so it was factored in extended precision.");
    }
    kg_note(context, "solve_residual", "The solve leaves a relative residual of %.2g.",
            solution->backward_error);
    if (!solution->problem->data) {
        kg_audit_plausibility(context, solution->misfit, factor->n - solution->p,
                              solution->problem->fitted);
    }
    return kg_trend_report(context, &solution->problem->trend, solution->beta.hi,
                           solution->basis.hi);
}

krigo_status kg_certified_cheapest(krigo_context *context, kg_certified *certified,
                                   const kg_solution **solution) {
    KG_TRY(kg_certified_solution(context, certified, KG_DOUBLE, solution));
    return *solution ? KRIGO_OK : kg_certified_solution(context, certified, KG_EXTENDED, solution);
}

krigo_status kg_certified_describe(krigo_context *context, kg_certified *certified,
                                   double *misfit) {
    const kg_solution *solution = NULL;
    KG_TRY(kg_certified_cheapest(context, certified, &solution));
    if (solution) { /* as it is in any that kg_certified_new() has returned */
        KG_TRY(note_solution(context, solution));
        *misfit = solution->misfit;
    }
    return KRIGO_OK;
}

static krigo_status factor_somehow(krigo_context *context, kg_certified *certified,
                                   const kg_targets *probes, kg_certified *earlier) {
    KG_TRY(earlier ? kg_certified_inherit(context, certified, earlier) : KRIGO_OK);
    const kg_solution *solution = NULL;
    KG_TRY(kg_certified_cheapest(context, certified, &solution));
    if (!solution) {
        return kg_certified_refuse(context, certified, probes, NULL);
    }
    return note_solution(context, solution);
}

krigo_status kg_certified_new(krigo_context *context, const kg_problem *problem,
                              const kg_targets *probes, kg_certified *earlier,
                              kg_certified **certified) {
    *certified = kg_certified_open(problem, KG_MAX_EXTENDED);
    if (!*certified) {
        return kg_out_of_memory(context);
    }
    const krigo_status status = factor_somehow(context, *certified, probes, earlier);
    if (status != KRIGO_OK) {
        kg_certified_free(*certified);
        *certified = NULL;
    }
    return status;
}

/* The standardised ones are Lᵀα = L⁻¹(y − Fβ). */
krigo_status kg_certified_innovations(krigo_context *context, kg_certified *certified, size_t first,
                                      double *errors, double *sds) {
    const kg_solution *solution = NULL;
    KG_TRY(kg_certified_cheapest(context, certified, &solution));
    for (size_t i = first; solution && i < solution->factor.n; i++) {
        const kg_wide column = kg_wide_at(solution->factor.l, i, i);
        sds[i] = column.hi[0];
        errors[i] =
            sds[i] *
            kg_wide_dot(solution->factor.n - i, column, kg_wide_at(solution->alpha, i, 0)).hi;
    }
    return KRIGO_OK;
}

static krigo_status predict(krigo_context *context, kg_certified *certified,
                            const kg_targets *targets, kg_answer *answers, const kg_moments *out,
                            kg_tally *tally) {
    const double tolerance = context->settings.tolerance;
    const kg_query query = {.count = targets->points.count, .targets = targets};
    size_t extended = 0;
    KG_TRY(kg_certified_answer(context, certified, &query, tolerance, answers, &extended));
    if (!kg_certified_settle(targets, tolerance, answers, tally)) {
        return kg_certified_refuse(context, certified, targets, answers);
    }
    tally->extended += extended;
#pragma omp parallel for num_threads(kg_threads(context)) if (query.count > KG_MANY_TARGETS)
    for (size_t i = 0; i < query.count; i++) {
        out->mean[i] = answers[i].mean;
        out->variance[i] = answers[i].variance;
        out->mean_bound[i] = answers[i].mean_bound;
        out->variance_bound[i] = answers[i].variance_bound;
    }
    return KRIGO_OK;
}

krigo_status kg_certified_predict(krigo_context *context, kg_certified *certified,
                                  const kg_targets *targets, const kg_moments *out,
                                  kg_tally *tally) {
    kg_arena scratch = {0};
    kg_answer *answers = KG_NEW(&scratch, kg_answer, targets->points.count);
    KG_TRY(kg_allocated(context, &scratch));
    const krigo_status status = predict(context, certified, targets, answers, out, tally);
    kg_arena_free(&scratch);
    return status;
}
