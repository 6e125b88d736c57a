#include "posterior/certified/state.h"

#include "audit/plausibility.h"

#include <stdlib.h>

kg_certified *kg_certified_open(const kg_problem *problem, size_t extended_limit) {
    kg_certified *certified = calloc(1, sizeof *certified);
    if (certified) {
        certified->problem = problem;
        certified->extended_limit = extended_limit;
    }
    return certified;
}

void kg_certified_free(kg_certified *certified) {
    if (certified) {
        kg_arena_free(&certified->arenas[KG_DOUBLE]);
        kg_arena_free(&certified->arenas[KG_EXTENDED]);
    }
    free(certified);
}

kg_targets kg_own_sites(const kg_problem *problem) {
    return (kg_targets){.points = problem->system.points,
                        .f = problem->z.values,
                        .f_low = problem->z_low,
                        .known_mean = problem->known_mean};
}

krigo_status kg_certified_solution(krigo_context *context, kg_certified *certified,
                                   kg_precision precision, const kg_solution **solution) {
    *solution = NULL;
    if (precision == KG_EXTENDED &&
        certified->problem->system.points.count > certified->extended_limit) {
        return KRIGO_OK;
    }
    kg_solution *own = &certified->solutions[precision];
    krigo_status status = KRIGO_OK;
    kg_lock_take(&certified->lock);
    if (!certified->built[precision]) {
        kg_arena *arena = &certified->arenas[precision];
        status = kg_solution_new(context, arena, certified->problem, precision, own);
        certified->built[precision] = status == KRIGO_OK;
        if (status != KRIGO_OK || !own->usable) {
            kg_arena_free(arena);
        }
    }
    if (status == KRIGO_OK && own->usable) {
        *solution = own;
    }
    kg_lock_release(&certified->lock);
    return status;
}

static void note_solution(krigo_context *context, const kg_solution *solution) {
    const kg_factor *factor = &solution->factor;
    if (factor->n == 0) {
        kg_note(context, "no_readings", "With no readings, the result is the prior.");
        return;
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
    kg_audit_plausibility(context, solution->misfit, factor->n - solution->p);
}

/* The solution in doubles if that proves anything, else in extended precision, else NULL. */
static krigo_status cheapest_solution(krigo_context *context, kg_certified *certified,
                                      const kg_solution **solution) {
    KG_TRY(kg_certified_solution(context, certified, KG_DOUBLE, solution));
    return *solution ? KRIGO_OK : kg_certified_solution(context, certified, KG_EXTENDED, solution);
}

krigo_status kg_certified_describe(krigo_context *context, kg_certified *certified,
                                   double *misfit) {
    const kg_solution *solution = NULL;
    KG_TRY(cheapest_solution(context, certified, &solution));
    note_solution(context, solution);
    *misfit = solution->misfit;
    return KRIGO_OK;
}

static krigo_status factor_somehow(krigo_context *context, kg_certified *certified,
                                   const kg_targets *probes) {
    const kg_solution *solution = NULL;
    KG_TRY(cheapest_solution(context, certified, &solution));
    if (!solution) {
        return kg_certified_refuse(context, certified, probes, NULL);
    }
    note_solution(context, solution);
    return KRIGO_OK;
}

krigo_status kg_certified_new(krigo_context *context, const kg_problem *problem,
                              const kg_targets *probes, kg_certified **certified) {
    *certified = kg_certified_open(problem, KG_MAX_EXTENDED);
    if (!*certified) {
        return kg_out_of_memory(context);
    }
    const krigo_status status = factor_somehow(context, *certified, probes);
    if (status != KRIGO_OK) {
        kg_certified_free(*certified);
        *certified = NULL;
    }
    return status;
}
