/* The solution at targets: inside the box, in a wider one, or out of the readings' reach. */
#include "engine/hilbert/hilbert.h"

/* For targets within the basis's margins. */
static krigo_status evaluate(krigo_context *context, kg_arena *scratch,
                             const kg_hilbert_solution *solution, const kg_points *targets,
                             const kg_kriged *out) {
    const kg_hilbert_factor *factor = solution->factor;
    const kg_basis *basis = &factor->plan->basis;
    const kg_lattice doubled = kg_lattice_doubled(&basis->lattice);
    const size_t m = basis->count, size = kg_lattice_size(&basis->lattice);
    const size_t width = solution->z.width;
    double *tables = KG_NEW(scratch, double, (size * width));
    KG_TRY(kg_allocated(context, scratch));
    for (size_t j = 0; j < m; j++) {
        for (size_t c = 0; c < width; c++) {
            tables[basis->entries[j] + c * size] =
                factor->roots[j] * solution->coefficients[j + c * m];
        }
    }
    KG_TRY(kg_waves_evaluate(context, &basis->lattice, targets, width, tables, out->columns));
    if (!out->variance) {
        return KRIGO_OK;
    }
    KG_TRY(kg_waves_evaluate(context, &doubled, targets, 1, factor->variance, out->variance));
    for (size_t i = 0; i < targets->count; i++) {
        out->variance[i] += factor->remainder;
    }
    return KRIGO_OK;
}

/* The same problem in a box that holds every target within the readings' reach. */
static krigo_status widen(krigo_context *context, kg_arena *scratch,
                          const kg_hilbert_solution *solution, const void **wide) {
    const kg_hilbert_factor *factor = solution->factor;
    double *gram = KG_NEW(scratch, double, solution->z.width * solution->z.width);
    KG_TRY(kg_allocated(context, scratch));
    const kg_effort effort = {.level = factor->plan->level};
    const kg_hilbert_plan *plan = NULL;
    const krigo_status status = kg_hilbert_plan_new(context, scratch, &factor->system, &effort,
                                                    factor->plan->survey.needs.reach, &plan);
    if (status == KRIGO_UNRELIABLE) {
        return KG_REFUSE(context, status, KG_OUTPUT,
                         "Some targets lie outside the box that the hilbert engine was planned "
                         "for, and a box that holds them needs too many basis functions. Use the "
                         "vecchia engine.");
    }
    KG_TRY(status);
    const void *wide_factor = NULL;
    KG_TRY(kg_hilbert_factor_new(context, scratch, plan, &factor->system, &wide_factor));
    return kg_hilbert_solve(context, scratch, wide_factor, &solution->z, wide, gram);
}

typedef enum { INSIDE, OUTSIDE, OUT_OF_REACH } zone;

static zone zone_of(const kg_hilbert_plan *plan, const kg_points *targets, size_t i) {
    if (!kg_survey_touches(&plan->survey, plan->survey.needs.reach, targets, i)) {
        return OUT_OF_REACH;
    }
    for (size_t a = 0; a < targets->dimensions; a++) {
        if (kg_survey_overhang(&plan->survey, targets, i, a) > plan->basis.margins[a]) {
            return OUTSIDE;
        }
    }
    return INSIDE;
}

static krigo_status predict_zone(krigo_context *context, kg_arena *scratch,
                                 const kg_hilbert_solution *solution, const kg_points *targets,
                                 zone wanted, const kg_kriged *out) {
    const size_t width = solution->z.width;
    size_t *indices = KG_NEW(scratch, size_t, targets->count);
    KG_TRY(kg_allocated(context, scratch));
    size_t count = 0;
    for (size_t i = 0; i < targets->count; i++) {
        if (zone_of(solution->factor->plan, targets, i) == wanted) {
            indices[count++] = i;
        }
    }
    if (count == 0) {
        return KRIGO_OK;
    }
    const kg_kriged part = {KG_NEW(scratch, double, (count * width)),
                            out->variance ? KG_NEW(scratch, double, count) : NULL};
    KG_TRY(kg_allocated(context, scratch));
    kg_points points;
    KG_TRY(kg_points_gather(context, scratch, targets, indices, count, &points));
    if (wanted != OUT_OF_REACH) {
        const void *holding = solution;
        if (wanted == OUTSIDE) {
            KG_TRY(widen(context, scratch, solution, &holding));
        }
        KG_TRY(evaluate(context, scratch, holding, &points, &part));
    } else if (part.variance) {
        kg_covariance_diagonal(solution->factor->system.covariance, &points, part.variance, NULL);
    }
    for (size_t i = 0; i < count; i++) {
        if (part.variance) {
            out->variance[indices[i]] = part.variance[i];
        }
        for (size_t c = 0; c < width; c++) {
            out->columns[indices[i] + c * targets->count] = part.columns[i + c * count];
        }
    }
    return KRIGO_OK;
}

krigo_status kg_hilbert_predict(krigo_context *context, const void *solution,
                                const kg_points *targets, const kg_kriged *out) {
    krigo_status status = KRIGO_OK;
    for (zone z = INSIDE; z <= OUT_OF_REACH && status == KRIGO_OK; z++) {
        kg_arena scratch = {0};
        status = predict_zone(context, &scratch, solution, targets, z, out);
        kg_arena_free(&scratch);
    }
    return status;
}

/* With N = R + τI, and the basis's posterior mean m and variance v at the readings,
 * C⁻¹Z = N⁻¹(Z − m) and diag C⁻¹ = N⁻¹(1 − N⁻¹v). */
krigo_status kg_hilbert_precision(krigo_context *context, const void *solution, double *solved,
                                  double *diagonal) {
    const kg_hilbert_solution *s = solution;
    const kg_hilbert_factor *factor = s->factor;
    const size_t n = factor->system.points.count;
    kg_arena scratch = {0};
    const krigo_status status =
        evaluate(context, &scratch, s, &factor->system.points, &(kg_kriged){solved, diagonal});
    kg_arena_free(&scratch);
    for (size_t i = 0; status == KRIGO_OK && i < n; i++) {
        const double precision = factor->plan->precision[i] / factor->unit / factor->unit;
        diagonal[i] = precision * (1 - precision * (diagonal[i] - factor->remainder));
        for (size_t c = 0; c < s->z.width; c++) {
            solved[i + c * n] = precision * (s->z.values[i + c * n] - solved[i + c * n]);
        }
    }
    return status;
}
