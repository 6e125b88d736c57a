/* With U = C⁻¹Z and D = ∂C/∂θ:  ∂ log det C = tr(C⁻¹D)  and  ∂(ZᵀC⁻¹Z) = −UᵀDU.
 * Both are sums over the entries of D, so one pass over the lags gives them without storing D.
 * The Fisher information would cost n³ a parameter. Its stand-in is the average information
 * ½(Dᵢα)ᵀC⁻¹(Dⱼα) of Gilmour, Thompson and Cullis (1995), with α the last column of U. */
#include "engine/exact/score.h"

#include "base/tasks.h"
#include "covariance/coregional/coregional.h"
#include "engine/exact/assemble.h"
#include "numeric/dense.h"

/* Columns are dealt to a fixed number of lanes, so that sums do not depend on the threads. A run's
 * lags and derivatives, at 2 KB each, stay in the first-level cache. */
enum { LANES = 16, RUN = 256 };

/* With fewer readings a factorisation, of n³/3 operations, takes under 0.1 ms: too little to share.
 */
enum { THREADED_FROM = 200 };

/* The largest round-off in the log-likelihood, about ε·Σ Cᵢᵢ(C⁻¹)ᵢᵢ, that a search can live with.
 */
#define MAX_LIKELIHOOD_ERROR 2e-3

typedef struct {
    const kg_system *system;
    size_t n, width, parameters; /* the kernel's free parameters */
    const double *inverse;       /* lower triangle of C⁻¹ */
    const double *solved;        /* U */

    /* Column j's share of the sums, from the lower triangle of D with its diagonal halved. */
    double *half_traces; /* n × parameters */
    double *half_du;     /* for each parameter, n × width */
    double *mirrored;    /* for each lane, n × parameters: the rest of Dα */
} lag_pass;

static int threads_for(const krigo_context *context, size_t n) {
    return n < THREADED_FROM ? 1 : kg_threads(context);
}

static krigo_status refuse_singular(krigo_context *context) {
    return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_VALIDITY,
                     "The readings' covariance is too nearly singular to work with. State a larger "
                     "noise, a shorter length or a rougher kernel.");
}

krigo_status kg_exact_cholesky(krigo_context *context, kg_arena *arena, const kg_system *system,
                               double **factor) {
    const size_t n = system->points.count;
    KG_TRY(kg_require_memory(context, 8.0 * (double)n * (double)n, "The exact engine",
                             "Use the vecchia engine, or fewer readings."));
    *factor = KG_NEW(arena, double, (n * n));
    KG_TRY(kg_allocated(context, arena));
    kg_assemble(threads_for(context, n), system, *factor, NULL);
    return kg_cholesky(threads_for(context, n), n, *factor, n) == n ? KRIGO_OK
                                                                    : refuse_singular(context);
}

krigo_status kg_exact_whiten(krigo_context *context, kg_arena *arena, size_t n,
                             const double *factor, const kg_columns *z, double **whitened,
                             double *gram) {
    *whitened = KG_COPY(arena, double, z->values, (n * z->width));
    KG_TRY(kg_allocated(context, arena));
    kg_trsm(1, KG_LEFT, KG_AS_IS, n, z->width, factor, n, *whitened, n);
    kg_syrk(1, KG_TRANSPOSED, z->width, n, 1, *whitened, n, 0, gram, z->width);
    kg_mirror_lower(z->width, gram, z->width);
    return KRIGO_OK;
}

/* Adds rows first … first + count − 1 of column j. `work` holds RUN pairs, values and derivatives.
 */
static void add_run(const lag_pass *pass, size_t j, size_t first, size_t count, double *work) {
    const kg_points *points = &pass->system->points;
    const size_t n = pass->n;
    double *values = work + 2 * points->dimensions * RUN;
    double *derivatives = values + RUN;
    const kg_points rows = kg_points_slice(points, first, count);
    const kg_points column = kg_points_slice(points, j, 1);
    const kg_covariance *covariance = pass->system->covariance;
    size_t which[KG_MAX_PARAMETERS + 2], formed = pass->parameters;
    if (covariance->traits.variables) {
        formed =
            kg_coregional_column(covariance, &rows, &column, work, values, derivatives, RUN, which);
    } else {
        kg_covariance_column(covariance, &rows, &column, work, values, derivatives, RUN);
    }

    const double alpha = pass->solved[j + (pass->width - 1) * n];
    for (size_t slot = 0; slot < formed; slot++) {
        const size_t k = covariance->traits.variables ? which[slot] : slot;
        double *d = derivatives + slot * RUN;
        d[0] *= first == j ? 0.5 : 1;
        pass->half_traces[j + k * n] += kg_dot(count, d, pass->inverse + first + j * n);
        for (size_t c = 0; c < pass->width; c++) {
            pass->half_du[j + (c + k * pass->width) * n] +=
                kg_dot(count, d, pass->solved + first + c * n);
        }
        double *mirrored = pass->mirrored + first + (k + j % LANES * pass->parameters) * n;
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            mirrored[i] += d[i] * alpha;
        }
    }
}

/* A run keeps to one variable. */
static size_t run_from(const lag_pass *pass, size_t first) {
    const kg_points *points = &pass->system->points;
    const size_t most = kg_min(RUN, pass->n - first);
    size_t count = pass->system->covariance->traits.variables ? 1 : most;
    while (count < most && kg_variable_at(points, first + count) == kg_variable_at(points, first)) {
        count++;
    }
    return count;
}

static bool run_lane(const void *data, size_t lane, void *work) {
    const lag_pass *pass = data;
    for (size_t j = lane; j < pass->n; j += LANES) {
        for (size_t first = j, count = 0; first < pass->n; first += count) {
            count = run_from(pass, first);
            add_run(pass, j, first, count, work);
        }
    }
    return true;
}

static krigo_status run_pass(krigo_context *context, kg_arena *arena, lag_pass *pass) {
    const size_t n = pass->n;
    const size_t work_size = RUN * (2 * pass->system->points.dimensions + 1 + pass->parameters);
    pass->half_traces = KG_NEW(arena, double, (n * pass->parameters));
    pass->half_du = KG_NEW(arena, double, (n * pass->parameters * pass->width));
    pass->mirrored = KG_NEW(arena, double, (n * pass->parameters * LANES));
    KG_TRY(kg_allocated(context, arena));
    if (pass->parameters == 0) {
        return KRIGO_OK;
    }
    return kg_tasks_run(context, &(kg_tasks){.count = LANES,
                                             .threads = (size_t)threads_for(context, n),
                                             .workspace_size = work_size * sizeof(double),
                                             .run = run_lane,
                                             .data = pass});
}

/* Completes kernel parameter k from the pass, and writes Dα. */
static void finish_kernel_parameter(const lag_pass *pass, size_t k, kg_score *score,
                                    double *d_alpha) {
    const size_t n = pass->n;
    const size_t width = pass->width;
    const double *half_du = pass->half_du + k * width * n;
    double *d_gram = score->d_gram + k * width * width;
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, width, width, n, -1, half_du, n, pass->solved, n, 0, d_gram,
            width);
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, width, width, n, -1, pass->solved, n, half_du, n, 1, d_gram,
            width);
    score->d_log_det[k] = 0;
    for (size_t i = 0; i < n; i++) {
        score->d_log_det[k] += 2 * pass->half_traces[i + k * n];
        d_alpha[i] = half_du[i + (width - 1) * n];
        for (size_t lane = 0; lane < LANES; lane++) {
            d_alpha[i] += pass->mirrored[i + (k + lane * pass->parameters) * n];
        }
    }
}

/* Likewise for the logarithm of the noise's sd, for which D = 2·sd²·I. */
static void finish_noise(const lag_pass *pass, kg_score *score, double *d_alpha) {
    const size_t n = pass->n;
    const size_t width = pass->width;
    const size_t k = pass->parameters;
    const double d = 2 * pass->system->noise.sd * pass->system->noise.sd;
    for (size_t c = 0; c < width; c++) { /* DU first, since UᵀU may overflow; Dα comes last */
        for (size_t i = 0; i < n; i++) {
            d_alpha[i] = d * pass->solved[i + c * n];
        }
        kg_gemv(1, KG_TRANSPOSED, n, width, -1, pass->solved, n, d_alpha, 0,
                score->d_gram + (k * width + c) * width);
    }
    score->d_log_det[k] = 0;
    for (size_t i = 0; i < n; i++) {
        score->d_log_det[k] += d * pass->inverse[i + i * n];
    }
}

static double likelihood_error(const kg_system *system, const double *inverse) {
    const size_t n = system->points.count;
    const double variance = system->covariance->traits.variance;
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        sum += (variance + kg_noise_variance(&system->noise, i)) * inverse[i + i * n];
    }
    return KG_UNIT * sum;
}

/* Takes L and L⁻¹Z, and overwrites both. */
static krigo_status differentiate(krigo_context *context, kg_arena *arena, const kg_system *system,
                                  size_t width, double *factor, double *whitened, kg_score *score) {
    const size_t n = system->points.count;
    const size_t count = score->parameter_count;
    double *d_alpha = KG_NEW(arena, double, (n * count));
    double *solved_d_alpha = KG_NEW(arena, double, (n * count));
    KG_TRY(kg_allocated(context, arena));
    kg_trsm(1, KG_LEFT, KG_TRANSPOSED, n, width, factor, n, whitened, n);
    kg_cholesky_invert(threads_for(context, n), n, factor, n);
    if (!(likelihood_error(system, factor) <= MAX_LIKELIHOOD_ERROR)) {
        return refuse_singular(context);
    }
    lag_pass pass = {.system = system,
                     .n = n,
                     .width = width,
                     .parameters = count - score->noise_is_free,
                     .inverse = factor,
                     .solved = whitened};
    KG_TRY(run_pass(context, arena, &pass));
    for (size_t k = 0; k < pass.parameters; k++) {
        finish_kernel_parameter(&pass, k, score, d_alpha + k * n);
    }
    if (score->noise_is_free) {
        finish_noise(&pass, score, d_alpha + pass.parameters * n);
    }

    /* Dividing by yᵀC⁻¹y/n makes the estimate, like the Fisher information, blind to y's scale. */
    const double misfit = score->pseudo ? (double)n : score->gram[width * width - 1];
    kg_mirror_lower(n, factor, n);
    kg_gemm(threads_for(context, n), KG_AS_IS, KG_AS_IS, n, count, n, 1, factor, n, d_alpha, n, 0,
            solved_d_alpha, n);
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, count, count, n, misfit > 0 ? 0.5 * (double)n / misfit : 0,
            d_alpha, n, solved_d_alpha, n, 0, score->information, count);
    kg_mirror_lower(count, score->information, count);
    return KRIGO_OK;
}

static krigo_status score_in(krigo_context *context, kg_arena *arena, const kg_system *system,
                             const kg_columns *z, kg_score *score) {
    const size_t n = system->points.count;
    double *factor = NULL;
    double *whitened = NULL;
    KG_TRY(kg_exact_cholesky(context, arena, system, &factor));
    score->log_det = kg_cholesky_log_det(n, factor, n);
    if (z->scatter) {
        return kg_exact_scatter_score(context, arena, system, z->scatter, factor, score);
    }
    KG_TRY(kg_exact_whiten(context, arena, n, factor, z, &whitened, score->gram));
    if (score->parameter_count == 0) {
        return KRIGO_OK;
    }
    return differentiate(context, arena, system, z->width, factor, whitened, score);
}

krigo_status kg_exact_score(krigo_context *context, const void *plan, const kg_system *system,
                            const kg_columns *z, kg_score *score) {
    (void)plan;
    kg_arena scratch = {0};
    const krigo_status status = score_in(context, &scratch, system, z, score);
    kg_arena_free(&scratch);
    return status;
}
