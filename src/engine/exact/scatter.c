/* The score of many replicates, from their scatter S: the mean of yᵀC⁻¹y is tr(C⁻¹S). With
 * Aₖ = C⁻¹∂ₖC, its derivative is −tr(Aₖ·C⁻¹S), that of log det C is tr Aₖ, and the information of
 * one replicate is ½ tr(AₖAₗ). */
#include "engine/exact/score.h"

#include "numeric/dense.h"

static double trace_of_product(size_t n, const double *a, const double *b) {
    double sum = 0;
    for (size_t j = 0; j < n; j++) {
        for (size_t i = 0; i < n; i++) {
            sum += a[i + j * n] * b[j + i * n];
        }
    }
    return sum;
}

static double one_norm(size_t n, const double *a) {
    double largest = 0;
    for (size_t j = 0; j < n; j++) {
        double sum = 0;
        for (size_t i = 0; i < n; i++) {
            sum += fabs(a[i + j * n]);
        }
        largest = fmax(largest, sum);
    }
    return largest;
}

/* Sets *result to the Aₖ, one matrix after another. */
static krigo_status relative_derivatives(krigo_context *context, kg_arena *arena,
                                         const kg_system *system, const double *inverse,
                                         const kg_score *score, double **result) {
    const kg_points *points = &system->points;
    const size_t n = points->count;
    const size_t count = score->parameter_count - score->noise_is_free;
    double *work = KG_NEW(arena, double, (2 * points->dimensions * n));
    double *a = *result = KG_NEW(arena, double, ((count + 1) * n * n));
    KG_TRY(kg_allocated(context, arena));
    for (size_t j = 0; j < n; j++) { /* each ∂ₖC lands one matrix beyond its Aₖ */
        const kg_points column = kg_points_slice(points, j, 1);
        kg_covariance_column(system->covariance, points, &column, work, a + j * n, a + (n + j) * n,
                             n * n);
    }
    for (size_t k = 0; k < count; k++, a += n * n) {
        kg_gemm(kg_threads_for(context, n), KG_AS_IS, KG_AS_IS, n, n, n, 1, inverse, n, a + n * n,
                n, 0, a, n);
    }
    for (size_t i = 0; score->noise_is_free && i < n * n; i++) {
        a[i] = 2 * kg_noise_variance(&system->noise, 0) * inverse[i];
    }
    return KRIGO_OK;
}

krigo_status kg_exact_scatter_score(krigo_context *context, kg_arena *arena,
                                    const kg_system *system, const double *scatter, double *factor,
                                    kg_score *score) {
    const size_t n = system->points.count;
    const size_t count = score->parameter_count;
    const int threads = kg_threads_for(context, n);
    double *inverse = factor;
    double *solved = KG_NEW(arena, double, (n * n));
    double *a = NULL;
    KG_TRY(kg_allocated(context, arena));
    kg_cholesky_invert(threads, n, inverse, n);
    kg_mirror_lower(n, inverse, n);
    score->inverse_norm = one_norm(n, inverse);
    kg_gemm(threads, KG_AS_IS, KG_AS_IS, n, n, n, 1, inverse, n, scatter, n, 0, solved, n);
    score->gram[0] = kg_trace(n, solved);
    KG_TRY(count ? relative_derivatives(context, arena, system, inverse, score, &a) : KRIGO_OK);
    for (size_t k = 0; k < count; k++) {
        const double *own = a + k * n * n;
        score->d_log_det[k] = kg_trace(n, own);
        score->d_gram[k] = -trace_of_product(n, own, solved);
        for (size_t l = 0; l <= k; l++) {
            score->information[k + l * count] = score->information[l + k * count] =
                trace_of_product(n, own, a + l * n * n) / 2;
        }
    }
    return KRIGO_OK;
}
