#include "engine/gls.h"

#include "audit/plausibility.h"
#include "base/text.h"
#include "numeric/dense.h"

static krigo_status factor_trend(krigo_context *context, size_t terms, double *normal) {
    if (kg_cholesky(1, terms, normal, terms) == terms) {
        return KRIGO_OK;
    }
    return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_VALIDITY,
                     "The trend's terms are too nearly dependent to be estimated. Drop a "
                     "covariate, or use a constant mean.");
}

krigo_status kg_detrend(krigo_context *context, kg_arena *arena, size_t count, const kg_columns *z,
                        kg_detrended *data) {
    const size_t terms = z->width - 1;
    double *values = KG_COPY(arena, double, z->values, count * z->width);
    double *offset = KG_NEW(arena, double, terms);
    double *step = KG_NEW(arena, double, terms);
    double *normal = KG_NEW(arena, double, (terms * terms));
    KG_TRY(kg_allocated(context, arena));
    *data = (kg_detrended){count, {z->width, values, z->scatter}, offset, 0};
    if (terms == 0) {
        return KRIGO_OK;
    }
    kg_syrk(1, KG_TRANSPOSED, terms, count, 1, values, count, 0, normal, terms);
    KG_TRY(factor_trend(context, terms, normal));
    data->log_det = kg_cholesky_log_det(terms, normal, terms);

    /* The second round removes what the normal equations lost in the first. */
    double *residual = values + terms * count;
    for (int round = 0; round < 2; round++) {
        kg_gemv(1, KG_TRANSPOSED, count, terms, 1, values, count, residual, 0, step);
        kg_cholesky_solve(1, terms, 1, normal, terms, step, terms);
        kg_gemv(1, KG_AS_IS, count, terms, -1, values, count, step, 1, residual);
        for (size_t j = 0; j < terms; j++) {
            offset[j] += step[j];
        }
    }
    return KRIGO_OK;
}

krigo_status kg_gls_new(krigo_context *context, kg_arena *arena, const kg_detrended *data,
                        const double *gram, kg_gls *gls) {
    const size_t width = data->z.width;
    const size_t terms = width - 1;
    double *factor = KG_NEW(arena, double, (terms * terms));
    double *shift = KG_COPY(arena, double, gram + terms * width, terms);
    KG_TRY(kg_allocated(context, arena));
    for (size_t j = 0; j < terms; j++) {
        for (size_t i = j; i < terms; i++) {
            factor[i + j * terms] = gram[i + j * width];
        }
    }
    KG_TRY(factor_trend(context, terms, factor));
    kg_trsm(1, KG_LEFT, KG_AS_IS, terms, 1, factor, terms, shift, terms);
    const double misfit = gram[width * width - 1] - kg_dot(terms, shift, shift);
    kg_trsm(1, KG_LEFT, KG_TRANSPOSED, terms, 1, factor, terms, shift, terms);
    *gls = (kg_gls){.terms = terms,
                    .offset = data->offset,
                    .shift = shift,
                    .factor = factor,
                    .log_det = kg_cholesky_log_det(terms, factor, terms),
                    .misfit = misfit < 0 ? 0 : misfit}; /* a sum of squares, but for round-off */
    return KRIGO_OK;
}

/* The eigenvalues of K + R lie between the least noise variance and the trace. */
static void note_validity(krigo_context *context, krigo_engine engine, const kg_system *system) {
    kg_note(
        context, "system_solved",
        "The kernel is a valid covariance by construction, and the %s engine solved its system.",
        krigo_engine_name(engine));
    double trace = (double)system->points.count * system->covariance->traits.variance;
    double least = INFINITY;
    for (size_t i = 0; i < system->points.count; i++) {
        trace += kg_noise_variance(&system->noise, i);
        least = fmin(least, kg_noise_variance(&system->noise, i));
    }
    if (isfinite(trace / least)) {
        kg_note(context, "condition_bounded",
                "The noise keeps the condition number of K + R below about %.2g.", trace / least);
    }
}

void kg_gls_coefficients(const kg_gls *gls, double *beta, double *root) {
    const size_t terms = gls->terms;
    for (size_t j = 0; j < terms; j++) {
        beta[j] = gls->offset[j] + gls->shift[j];
    }
    for (size_t k = 0; k < terms * terms; k++) {
        root[k] = k % (terms + 1) == 0;
    }
    kg_trsm(1, KG_LEFT, KG_TRANSPOSED, terms, terms, gls->factor, terms, root, terms);
}

krigo_status kg_gls_describe(krigo_context *context, const kg_gls *gls, krigo_engine engine,
                             const kg_problem *problem) {
    const size_t terms = gls->terms;
    note_validity(context, engine, &problem->system);
    if (!problem->data) {
        kg_audit_plausibility(context, gls->misfit, problem->system.points.count - terms,
                              problem->fitted);
    }
    kg_arena scratch = {0};
    double *root = KG_NEW(&scratch, double, (terms * terms));
    KG_TRY(kg_allocated(context, &scratch));
    double beta[KRIGO_MAX_TREND_TERMS];
    kg_gls_coefficients(gls, beta, root);
    const krigo_status status = kg_trend_report(context, &problem->trend, beta, root);
    kg_arena_free(&scratch);
    return status;
}

/* With u = f − FᵀC⁻¹k, the mean is kᵀC⁻¹(y − Fβ₀) + uᵀ(β − β₀) + fᵀβ₀, and the trend adds ‖L⁻¹u‖²
 * to the variance. */
void kg_gls_predict(const kg_gls *gls, const kg_targets *targets, const kg_kriged *kriged,
                    const kg_moments *out) {
    const size_t count = targets->points.count;
    double *u = kriged->columns;
    for (size_t i = 0; i < count; i++) {
        double mean = u[i + gls->terms * count];
        double level = targets->known_mean ? targets->known_mean[i] : 0;
        for (size_t j = 0; j < gls->terms; j++) {
            const size_t at = i + j * count;
            u[at] = targets->f[at] - u[at];
            mean += u[at] * gls->shift[j];
            level += targets->f[at] * gls->offset[j];
        }
        out->mean[i] = mean + level;
    }
    kg_trsm(1, KG_RIGHT, KG_TRANSPOSED, count, gls->terms, gls->factor, gls->terms, u, count);
    for (size_t i = 0; i < count; i++) {
        double variance = kriged->variance[i];
        for (size_t j = 0; j < gls->terms; j++) {
            variance += u[i + j * count] * u[i + j * count];
        }
        out->variance[i] = variance;
    }
}

void kg_gls_project(const kg_gls *gls, size_t count, double *solved, double *diagonal) {
    const size_t terms = gls->terms;
    kg_gemv(1, KG_AS_IS, count, terms, -1, solved, count, gls->shift, 1, solved + terms * count);
    kg_trsm(1, KG_RIGHT, KG_TRANSPOSED, count, terms, gls->factor, terms, solved, count);
    for (size_t i = 0; i < count; i++) {
        double left = diagonal[i];
        for (size_t j = 0; j < terms; j++) {
            left -= solved[i + j * count] * solved[i + j * count];
        }
        diagonal[i] = left > KG_NO_PRECISION * diagonal[i] ? left : 0;
    }
}

krigo_status kg_gls_leave_one_out(krigo_context *context, const kg_gls *gls,
                                  const kg_problem *problem, double *solved, double *diagonal,
                                  const kg_moments *out) {
    const size_t count = problem->system.points.count;
    const double *y = problem->z.values + gls->terms * count;
    const double *weighted = solved + gls->terms * count;
    kg_gls_project(gls, count, solved, diagonal);
    for (size_t i = 0; i < count; i++) {
        if (diagonal[i] == 0) {
            return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                             "Without %s the other readings do not determine the trend, so it "
                             "cannot be left out. Drop that reading, merge its factor level with "
                             "another, or use a simpler trend.",
                             kg_row_name(problem->lines, problem->origin[i]).text);
        }
        out->mean[i] = y[i] - weighted[i] / diagonal[i] + problem->known_mean[i];
        out->variance[i] = 1 / diagonal[i] - kg_noise_variance(&problem->system.noise, i);
    }
    return KRIGO_OK;
}
