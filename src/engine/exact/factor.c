#include "engine/exact/factor.h"

#include "base/random.h"
#include "base/text.h"
#include "engine/exact/assemble.h"

#include <string.h>

/* Beyond these, squares and low parts would leave the range of doubles. */
#define SMALLEST_VARIANCE 1e-200
#define LARGEST_VARIANCE 1e200

static krigo_status require_room(krigo_context *context, const kg_factor *factor, double matrices) {
    const double n = (double)factor->n;
    char what[96] = "";
    kg_append(what, sizeof what, "The exact engine, for %zu readings,", factor->n);
    return kg_require_memory(context,
                             matrices * n * n * (factor->precision == KG_EXTENDED ? 16 : 8), what,
                             "Use the vecchia engine, or fewer readings.");
}

/* ‖|L|‖₂² is at most the largest row sum of |L||L|ᵀ. */
static double spread_of(size_t n, kg_wide l, const double *d, double *work) {
    double *inverse_d = work;
    double *row_sums = work + n;
    for (size_t i = 0; i < n; i++) {
        inverse_d[i] = 1 / d[i];
        row_sums[i] = 0;
    }
    double largest = 0;
    for (size_t j = 0; j < n; j++) {
        const double *column = l.hi + j * l.ld;
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t i = j; i < n; i++) {
            sum += fabs(column[i]) * inverse_d[i];
        }
        for (size_t i = j; i < n; i++) {
            row_sums[i] += fabs(column[i]) * sum;
        }
        largest = fmax(largest, row_sums[j] * inverse_d[j]);
    }
    return sqrt(largest);
}

/* ≥ ‖E‖₂ for a factor of that spread; adding the noise and a shift rounds an entry three times. */
static double error_norm(const kg_factor *factor, double spread) {
    const double entry = factor->kernel_error + 3 * kg_unit(factor->precision);
    return 1.01 * ((double)factor->n * entry + factor->gamma * spread * spread);
}

static double scaled_norm(size_t n, const double *x, const double *d, double *work) {
    for (size_t i = 0; i < n; i++) {
        work[i] = x[i] * d[i];
    }
    return kg_norm(n, work);
}

/* By inverse iteration, so never below the true value. */
static double estimate_least_eigenvalue(int threads, const kg_factor *factor, kg_wide x,
                                        double *work) {
    const size_t n = factor->n;
    kg_random random = kg_random_new(0, 0);
    for (size_t i = 0; i < n; i++) {
        work[i] = kg_random_normal(&random);
    }
    double norm = kg_norm(n, work);
    for (int step = 0; step < 3; step++) {
        for (size_t i = 0; i < n; i++) {
            kg_wide_set(x, i, 0, kg_dd_of(work[i] / norm * factor->d[i]));
        }
        kg_wide_solve(threads, KG_AS_IS, n, 1, factor->l, x);
        kg_wide_solve(threads, KG_TRANSPOSED, n, 1, factor->l, x);
        norm = scaled_norm(n, x.hi, factor->d, work);
    }
    return 1 / norm;
}

/* The Rayleigh quotient at a vector of ones, near the top eigenvector if correlations are positive.
 */
static double estimate_largest_eigenvalue(const kg_factor *factor, double *work) {
    const size_t n = factor->n;
    for (size_t i = 0; i < n; i++) {
        work[i] = 1 / factor->d[i];
    }
    double sum = 0;
    for (size_t j = 0; j < n; j++) {
        sum += pow(kg_dot(n - j, kg_wide_at(factor->l, j, j).hi, work + j), 2);
    }
    return fmax(1, sum / (double)n);
}

/* If Cholesky succeeds with the diagonal lowered by `shift`, no eigenvalue of C is below the shift
 * less that factorisation's own error (Rump 2006). */
static krigo_status prove_by_shift(krigo_context *context, kg_arena *scratch,
                                   const kg_system *system, double estimate, double *work,
                                   kg_factor *factor) {
    const size_t n = factor->n;
    KG_TRY(require_room(context, factor, 2));
    const kg_wide a = kg_wide_new(scratch, factor->precision, n, n);
    KG_TRY(kg_allocated(context, scratch));
    for (int attempt = 0; attempt < 3; attempt++) {
        const double shift = ldexp(estimate, -1 - 3 * attempt);
        if (shift < 3 * factor->error_norm) {
            break;
        }
        kg_assemble(kg_threads(context), system, a.hi, a.lo);
        for (size_t i = 0; i < n; i++) {
            const kg_dd lowered = kg_dd_of(shift * factor->d[i] * factor->d[i]);
            kg_wide_set(a, i, i, kg_dd_sub(kg_wide_get(a, i, i), lowered));
        }
        size_t reached = 0;
        KG_TRY(kg_wide_cholesky(context, n, a, &reached));
        if (reached == n) {
            const double own_error = error_norm(factor, spread_of(n, a, factor->d, work));
            factor->floor = fmax(factor->floor, 0.999 * shift - own_error - factor->error_norm);
            break;
        }
    }
    return KRIGO_OK;
}

static double noise_floor(const kg_system *system, const double *d) {
    if (!system->covariance->proven_valid || system->noise.matrix) {
        return 0;
    }
    double least = 1;
    for (size_t i = 0; i < system->points.count; i++) {
        least = fmin(least, kg_noise_variance(&system->noise, i) / (d[i] * d[i]));
    }
    return 0.999 * least;
}

/* With X the new rows of L⁻¹, ‖L⁻¹‖² is at most the leading block's plus ‖X‖², and substitution
 * finds each row to within γ·spread·‖L⁻¹‖ of its size. */
static krigo_status prove_by_border(krigo_context *context, kg_arena *scratch,
                                    const kg_factor *leading, double *work, kg_factor *factor) {
    const size_t n = factor->n, added = n - leading->n;
    const kg_wide x = kg_wide_new(scratch, factor->precision, n, added);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t j = 0; j < added; j++) {
        kg_wide_set(x, leading->n + j, j, kg_dd_of(1));
    }
    kg_wide_solve(kg_threads(context), KG_TRANSPOSED, n, added, factor->l, x);
    double norm = 0;
    for (size_t j = 0; j < added; j++) {
        norm = hypot(norm, 1.01 * scaled_norm(n, kg_wide_at(x, 0, j).hi, factor->d, work));
    }
    const double kept = fmax(1 - norm * factor->gamma * factor->spread - 8 * KG_UNIT, 0);
    factor->floor = fmax(factor->floor, kept * kept / (1 / leading->floor + norm * norm));
    return KRIGO_OK;
}

/* A shift would be all the cost of a border. So it waits until this precision is nearly lost, and
 * then must promise a clear gain, or else the rescue of that precision. */
static bool border_needs_shift(const kg_factor *factor, double least) {
    const double share = factor->error_norm / factor->floor;
    const double promised = least / 2 - 2 * factor->error_norm;
    return share > KG_LARGEST_THETA ? factor->error_norm < KG_LARGEST_THETA * promised
                                    : share > 0.1 && promised > 2 * factor->floor;
}

static krigo_status measure(krigo_context *context, kg_arena *scratch, const kg_system *system,
                            const kg_factor *leading, kg_factor *factor) {
    const size_t n = factor->n;
    double *work = KG_NEW(scratch, double, 2 * n);
    const kg_wide x = kg_wide_new(scratch, factor->precision, n, 1);
    KG_TRY(kg_allocated(context, scratch));
    factor->spread = spread_of(n, factor->l, factor->d, work);
    factor->error_max = factor->kernel_error + 3 * kg_unit(factor->precision) + factor->gamma;
    factor->error_norm = error_norm(factor, factor->spread);
    factor->noise_floor = noise_floor(system, factor->d);
    factor->floor = fmax(0, factor->noise_floor - factor->error_norm);
    KG_TRY(leading ? prove_by_border(context, scratch, leading, work, factor) : KRIGO_OK);

    const double least = estimate_least_eigenvalue(kg_threads(context), factor, x, work);
    factor->condition = fmax(1, estimate_largest_eigenvalue(factor, work) / least);
    /* A second factorisation is spent only where the free floor is both low and much too low. */
    const bool worthwhile =
        leading ? border_needs_shift(factor, least)
                : factor->error_norm / factor->floor > context->settings.tolerance &&
                      least > 16 * factor->floor;
    return worthwhile ? prove_by_shift(context, scratch, system, least, work, factor) : KRIGO_OK;
}

/* From the diagonal of C, which `l` holds from row `first` on. */
static krigo_status take_scales(krigo_context *context, size_t first, double *d,
                                kg_factor *factor) {
    for (size_t i = first; i < factor->n; i++) {
        const double variance = kg_wide_get(factor->l, i, i).hi;
        if (!(variance >= SMALLEST_VARIANCE && variance <= LARGEST_VARIANCE)) {
            return KG_REFUSE(context, variance == 0 ? KRIGO_INVALID_MODEL : KRIGO_INVALID_INPUT,
                             KG_VALIDITY,
                             "The model gives a reading the variance %g, outside the range from "
                             "1e-200 to 1e200. Use units that bring the values nearer 1, and a "
                             "variance or noise above zero.",
                             variance);
        }
        d[i] = sqrt(variance);
        factor->smallest_d = fmin(factor->smallest_d, d[i]);
    }
    return KRIGO_OK;
}

static size_t smallest_pivot(const kg_factor *factor) {
    size_t weakest = 0;
    double least = INFINITY;
    for (size_t i = 0; i < factor->n; i++) {
        const double pivot = kg_wide_get(factor->l, i, i).hi / factor->d[i];
        if (pivot < least) {
            least = pivot;
            weakest = i;
        }
    }
    return weakest;
}

static krigo_status factor_whole(krigo_context *context, const kg_system *system, double *d,
                                 kg_factor *factor) {
    kg_assemble(kg_threads(context), system, factor->l.hi, factor->l.lo);
    KG_TRY(take_scales(context, 0, d, factor));
    return kg_wide_cholesky(context, factor->n, factor->l, &factor->weakest);
}

/* [L₀ 0; Bᵀ L₁] with L₀B = C₀₁ and L₁L₁ᵀ = C₁₁ − BᵀB. These are Cholesky's own sums in another
 * order, so its backward error holds. The noise is diagonal. */
static krigo_status factor_border(krigo_context *context, kg_arena *scratch,
                                  const kg_system *system, const kg_factor *leading, double *d,
                                  kg_factor *factor) {
    const size_t m = leading->n, added = factor->n - m;
    const kg_wide b = kg_wide_new(scratch, factor->precision, m, added);
    const kg_wide c = kg_wide_new(scratch, factor->precision, added, added);
    const kg_wide corner = kg_wide_at(factor->l, m, m);
    KG_TRY(kg_allocated(context, scratch));
    const kg_points first = kg_points_slice(&system->points, 0, m);
    kg_system rest = *system;
    rest.points = kg_points_slice(&system->points, m, added);
    rest.noise.sds = system->noise.sds ? system->noise.sds + m : NULL;
    kg_assemble(kg_threads(context), &rest, c.hi, c.lo);
    kg_wide_copy(added, added, c, corner);
    memcpy(d, leading->d, m * sizeof *d);
    factor->smallest_d = leading->smallest_d;
    KG_TRY(take_scales(context, m, d, factor));

    kg_covariance_block(system->covariance, &first, &rest.points, b.hi, b.lo, m);
    kg_wide_solve(kg_threads(context), KG_AS_IS, m, added, leading->l, b);
    for (size_t j = 0; j < m; j++) {
        kg_wide_copy(m - j, 1, kg_wide_at(leading->l, j, j), kg_wide_at(factor->l, j, j));
        for (size_t i = 0; i < added; i++) {
            kg_wide_set(factor->l, m + i, j, kg_wide_get(b, j, i));
        }
    }
    kg_wide_multiply(KG_TRANSPOSED, added, added, m, -1, b, b, corner);
    KG_TRY(kg_wide_cholesky(context, added, corner, &factor->weakest));
    factor->weakest += m;
    return KRIGO_OK;
}

krigo_status kg_factor_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                           kg_precision precision, const kg_factor *leading, kg_factor *factor) {
    const kg_points *points = &system->points;
    const size_t n = points->count;
    *factor = (kg_factor){
        .precision = precision,
        .n = n,
        .smallest_d = INFINITY,
        .gamma = kg_gamma(precision, n),
        .kernel_error = kg_covariance_error(system->covariance, points, points, precision),
        .condition = INFINITY,
    };
    KG_TRY(require_room(context, factor, leading ? 2 : 1));
    factor->l = kg_wide_new(arena, precision, n, n);
    double *d = KG_NEW(arena, double, n);
    factor->d = d;
    KG_TRY(kg_allocated(context, arena));
    kg_arena scratch = {0};
    krigo_status status = leading ? factor_border(context, &scratch, system, leading, d, factor)
                                  : factor_whole(context, system, d, factor);
    if (status == KRIGO_OK && factor->weakest == n) {
        factor->weakest = smallest_pivot(factor);
        status = measure(context, &scratch, system, leading, factor);
    }
    kg_arena_free(&scratch);
    return status;
}
