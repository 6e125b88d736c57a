#include "posterior/certified/state.h"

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
