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

static krigo_status build(krigo_context *context, kg_certified *certified, kg_precision precision,
                          const kg_factor *leading) {
    kg_solution *own = &certified->solutions[precision];
    kg_arena *arena = &certified->arenas[precision];
    const krigo_status status =
        kg_solution_new(context, arena, certified->problem, precision, leading, own);
    certified->built[precision] = status == KRIGO_OK;
    if (status != KRIGO_OK || !own->usable) {
        kg_arena_free(arena);
    }
    return status;
}

static bool same_numbers(size_t count, const double *a, const double *b) {
    return a && b ? memcmp(a, b, count * sizeof *a) == 0 : a == b;
}

/* Whether the first's C is the leading block of the whole's, under one covariance. */
static bool leads(const kg_system *first, const kg_system *whole) {
    const kg_points *a = &first->points, *b = &whole->points;
    const size_t m = a->count;
    bool same = m <= b->count && !whole->noise.matrix && first->noise.sd == whole->noise.sd &&
                same_numbers(m, first->noise.sds, whole->noise.sds) &&
                same_numbers(m * a->feature_count, a->features, b->features);
    for (size_t axis = 0; same && axis < a->dimensions; axis++) {
        same = same_numbers(m, kg_axis(a, axis), kg_axis(b, axis)) &&
               (!a->low || same_numbers(m, a->low + axis * a->stride, b->low + axis * b->stride));
    }
    return same;
}

/* A border of k readings takes about 2kn² operations, and the whole with its proof ⅔n³. */
krigo_status kg_certified_inherit(krigo_context *context, kg_certified *certified,
                                  kg_certified *earlier) {
    const kg_system *whole = &certified->problem->system, *first = &earlier->problem->system;
    const size_t n = whole->points.count, m = first->points.count;
    if (m == 0 || 4 * m < 3 * n || !leads(first, whole)) {
        return KRIGO_OK;
    }
    for (int p = KG_DOUBLE; p <= (n > certified->extended_limit ? KG_DOUBLE : KG_EXTENDED); p++) {
        kg_lock_take(&earlier->lock);
        const kg_solution *own = earlier->built[p] ? &earlier->solutions[p] : NULL;
        kg_lock_release(&earlier->lock);
        if (own && own->usable) {
            KG_TRY(build(context, certified, (kg_precision)p, &own->factor));
        } else if (own && own->factor.error_norm >= KG_LARGEST_THETA * own->factor.floor) {
            certified->solutions[p].factor = own->factor; /* more readings can only be worse */
            certified->built[p] = true;
        }
    }
    return KRIGO_OK;
}

krigo_status kg_certified_solution(krigo_context *context, kg_certified *certified,
                                   kg_precision precision, const kg_solution **solution) {
    *solution = NULL;
    if (precision == KG_EXTENDED &&
        certified->problem->system.points.count > certified->extended_limit) {
        return KRIGO_OK;
    }
    const kg_solution *own = &certified->solutions[precision];
    kg_lock_take(&certified->lock);
    const krigo_status status =
        certified->built[precision] ? KRIGO_OK : build(context, certified, precision, NULL);
    if (status == KRIGO_OK && own->usable) {
        *solution = own;
    }
    kg_lock_release(&certified->lock);
    return status;
}
