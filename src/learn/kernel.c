#include "learn/kernel.h"

#include "covariance/learned/nott_dunsmuir.h"
#include "numeric/dense.h"

/* Of n²·u·σ²·‖C⁻¹‖₁; well inside what the learned covariance accepts. */
#define MAX_CONDITION 1e-4

#define NOISE_FLOOR 3e-5 /* of the field's variance */

typedef struct {
    krigo_context *context;
    const kg_points *points;
    const double *scatter;
    kg_scatter_fit *fit;
    kg_space space;
    size_t kernel_count, count; /* of parameters: without the noise, and with it */
    size_t evaluations;
    double best;

    double *lags;
    double *precision;
    double *solved; /* C⁻¹S */
    double *derivatives; /* ∂C, then C⁻¹∂C: one matrix a parameter, and one to spare before them */
} problem;

static double noise_variance(const kg_scatter_fit *fit) {
    return fit->guess.noise.value * fit->guess.noise.value;
}

bool kg_scatter_fit_is_noiseless(const kg_scatter_fit *fit) {
    return noise_variance(fit) < 1.01 * NOISE_FLOOR * kg_kernel_variance(&fit->guess.kernel);
}

static krigo_status fill_matrices(const problem *p, kg_arena *arena) {
    const kg_points *points = p->points;
    const size_t n = points->count;
    const kg_covariance *covariance = NULL;
    KG_TRY(kg_covariance_of_kernel(p->context, arena, &p->fit->guess.kernel, &covariance));
    double *derivatives = p->derivatives + n * n;
    for (size_t j = 0; j < n; j++) {
        for (size_t axis = 0; axis < points->dimensions; axis++) {
            for (size_t i = 0; i < n; i++) {
                p->lags[axis * n + i] = kg_axis(points, axis)[i] - kg_axis(points, axis)[j];
            }
        }
        kg_covariance_at_lags(covariance, n, p->lags, n, p->precision + j * n, derivatives + j * n,
                              n * n);
        p->precision[j + j * n] += noise_variance(p->fit);
    }
    return KRIGO_OK;
}

static double trace(size_t n, const double *a) {
    double sum = 0;
    for (size_t j = 0; j < n; j++) {
        sum += a[j + j * n];
    }
    return sum;
}

static double trace_of_product(size_t n, const double *a, const double *b) {
    double sum = 0;
    for (size_t j = 0; j < n; j++) {
        for (size_t i = 0; i < n; i++) {
            sum += a[i + j * n] * b[j + i * n];
        }
    }
    return sum;
}

static bool is_well_conditioned(const problem *p) {
    const size_t n = p->points->count;
    const double scale = (double)(n * n) * KG_UNIT * kg_kernel_variance(&p->fit->guess.kernel);
    for (size_t j = 0; j < n; j++) {
        double sum = 0;
        for (size_t i = 0; i < n; i++) {
            sum += fabs(p->precision[i + j * n]);
        }
        if (!(scale * sum <= MAX_CONDITION)) {
            return false;
        }
    }
    return true;
}

/* With Aₖ = C⁻¹∂ₖC, the gradient is ½[tr(Aₖ·C⁻¹S) − tr Aₖ] and the information ½ tr(AₖAₗ). */
static void differentiate(const problem *p, kg_iterate *at) {
    const size_t n = p->points->count;
    for (size_t k = 0; k < p->count; k++) {
        double *a = p->derivatives + k * n * n;
        if (k < p->kernel_count) {
            kg_gemm(kg_threads_for(p->context, n), KG_AS_IS, KG_AS_IS, n, n, n, 1, p->precision, n,
                    a + n * n, n, 0, a, n);
        } else {
            for (size_t i = 0; i < n * n; i++) {
                a[i] = 2 * noise_variance(p->fit) * p->precision[i];
            }
        }
        at->gradient[k] = (trace_of_product(n, a, p->solved) - trace(n, a)) / 2;
        for (size_t l = 0; l <= k; l++) {
            at->information[k + l * p->count] = at->information[l + k * p->count] =
                trace_of_product(n, a, p->derivatives + l * n * n) / 2;
        }
    }
}

static krigo_status evaluate(void *data, kg_iterate *at) {
    problem *p = data;
    const size_t n = p->points->count;
    const int threads = kg_threads_for(p->context, n);
    KG_TRY(kg_progress(p->context, "fitting kernels", 1 - pow(0.85, (double)p->evaluations)));
    kg_space_decode(&p->space, at->x, &p->fit->guess);
    kg_arena arena = {0};
    const krigo_status status = fill_matrices(p, &arena);
    kg_arena_free(&arena);
    KG_TRY(status);
    if (kg_cholesky(threads, n, p->precision, n) < n) {
        return KRIGO_UNRELIABLE;
    }
    const double log_det = kg_cholesky_log_det(n, p->precision, n);
    kg_cholesky_invert(threads, n, p->precision, n);
    kg_mirror_lower(n, p->precision, n);
    if (p->count == p->kernel_count && !is_well_conditioned(p)) {
        return KRIGO_UNRELIABLE;
    }
    kg_gemm(threads, KG_AS_IS, KG_AS_IS, n, n, n, 1, p->precision, n, p->scatter, n, 0, p->solved,
            n);
    at->value = -(log_det + trace(n, p->solved)) / 2;
    if (!isfinite(at->value)) {
        return KRIGO_UNRELIABLE;
    }
    p->best = fmax(p->best, at->value);
    differentiate(p, at);
    kg_space_pull_back(&p->space, &p->fit->guess, at);
    return KRIGO_OK;
}

static krigo_status climb(problem *p) {
    kg_scatter_fit *fit = p->fit;
    const kg_rules rules = {.survey = &fit->survey, .noise_floor = NOISE_FLOOR};
    double x[KG_MAX_ROWS];
    kg_space_init(&p->space, &rules, &fit->guess, x);
    const kg_objective objective = {.count = p->count,
                                    .lower = p->space.lower,
                                    .upper = p->space.upper,
                                    .is_variance = p->space.is_variance,
                                    .tolerance = 1e-5 * (double)p->points->count,
                                    .max_evaluations = 50,
                                    .evaluate = evaluate,
                                    .data = p};
    kg_ending ending;
    const krigo_status status = kg_maximise(p->context, &objective, x, &ending, &p->evaluations);
    kg_space_decode(&p->space, x, &fit->guess);
    fit->log_likelihood = p->best;
    return status == KRIGO_UNRELIABLE ? KRIGO_OK : status;
}

krigo_status kg_scatter_fit_improve(krigo_context *context, const kg_points *points,
                                    const double *scatter, kg_scatter_fit *fit) {
    const size_t n = points->count;
    problem p = {
        .context = context, .points = points, .scatter = scatter, .fit = fit, .best = -HUGE_VAL};
    p.kernel_count = kg_kernel_free_count(&fit->guess.kernel);
    p.count = p.kernel_count + (fit->guess.noise.value > 0);
    kg_arena scratch = {0};
    p.lags = KG_NEW(&scratch, double, (n * points->dimensions));
    p.precision = KG_NEW(&scratch, double, (n * n));
    p.solved = KG_NEW(&scratch, double, (n * n));
    p.derivatives = KG_NEW(&scratch, double, ((p.kernel_count + 1) * n * n));
    krigo_status status = kg_allocated(context, &scratch);
    if (status == KRIGO_OK) {
        status = climb(&p);
    }
    kg_arena_free(&scratch);
    return status;
}

krigo_status kg_scatter_fit_start(krigo_context *context, const kg_record *record,
                                  const char *expression, double variance, bool noisy,
                                  kg_scatter_fit *fit) {
    *fit =
        (kg_scatter_fit){.guess.noise = kg_noise_parameter(noisy ? sqrt(variance / 20) : 0, noisy),
                         .survey = record->survey};
    fit->survey.variance = variance;
    /* What all sites share, such as the seasons, calls for lengths far beyond the network's. */
    fit->survey.diameter *= 50;
    char text[128] = "";
    kg_append(text, sizeof text, "%s", expression);
    if (!noisy) {
        kg_append(text, sizeof text, " + exponential(length=%.2g)", record->survey.spacing / 20);
    }
    KG_TRY(kg_kernel_parse(context, text, record->geometry, record->sites.dimensions,
                           &fit->guess.kernel));
    const double starts[] = {[KG_VARIANCE] = variance,
                             [KG_LENGTH] = sqrt(record->survey.spacing * record->survey.diameter),
                             [KG_RATIO] = 1,
                             [KG_AZIMUTH] = 0};
    for (size_t k = 0; k < fit->guess.kernel.parameter_count; k++) {
        kg_parameter *parameter = &fit->guess.kernel.parameters[k];
        if (parameter->free) {
            parameter->value = starts[parameter->role] / (parameter->term ? 20 : 1);
        }
    }
    return KRIGO_OK;
}

krigo_status kg_refuse_closest_pair(krigo_context *context, const kg_record *record) {
    const size_t n = record->sites.count;
    size_t closest = 1;
    for (size_t k = 0; k < n * n; k++) {
        closest = k % n != k / n && record->distances[k] < record->distances[closest] ? k : closest;
    }
    return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_VALIDITY,
                     "Sites %s and %s lie only %g apart, too close for the model to tell them "
                     "apart. Give them the same coordinates, or leave one out.",
                     record->names[closest / n].text, record->names[closest % n].text,
                     record->distances[closest]);
}

krigo_status kg_scatter_fit_best(krigo_context *context, const kg_record *record,
                                 const double *scatter, const char *const *expressions,
                                 size_t count, bool noisy, kg_scatter_fit *best) {
    const size_t n = record->sites.count;
    best->log_likelihood = -HUGE_VAL;
    for (size_t k = 0; k < count; k++) {
        kg_scatter_fit fit;
        KG_TRY(kg_scatter_fit_start(context, record, expressions[k], trace(n, scatter) / (double)n,
                                    noisy, &fit));
        KG_TRY(kg_scatter_fit_improve(context, &record->points, scatter, &fit));
        if (fit.log_likelihood > best->log_likelihood) {
            *best = fit;
        }
    }
    return isfinite(best->log_likelihood) ? KRIGO_OK : kg_refuse_closest_pair(context, record);
}

krigo_status kg_scatter_fit_matrix(krigo_context *context, const kg_scatter_fit *fit,
                                   const kg_points *points, double *matrix) {
    const size_t n = points->count;
    kg_arena scratch = {0};
    const kg_covariance *covariance = NULL;
    const krigo_status status =
        kg_covariance_of_kernel(context, &scratch, &fit->guess.kernel, &covariance);
    if (status == KRIGO_OK) {
        kg_covariance_block(covariance, points, points, matrix, NULL, n);
        for (size_t j = 0; j < n; j++) {
            matrix[j + j * n] += noise_variance(fit);
        }
    }
    kg_arena_free(&scratch);
    return status;
}

const char *kg_scatter_fit_text(kg_arena *arena, const kg_scatter_fit *fit) {
    kg_kernel kernel = fit->guess.kernel;
    for (size_t k = 0; k < kernel.parameter_count; k++) {
        kernel.parameters[k].free = false;
    }
    return kg_kernel_format(arena, &kernel);
}
