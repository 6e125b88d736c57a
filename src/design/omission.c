/* By Jacobi's identity, det M on the rest is det M times det M⁻¹ on D. The variance removed is the
 * derivative of log det(Σ + εG), and that of (Σ + εG)⁻¹ is −Σ⁻¹GΣ⁻¹. Under a trend the same holds
 * for the bordered matrices of border.h, whose borders are never left out. */
#include "design/omission.h"

#include "numeric/dense.h"

#include <math.h>

/* False if the matrix has no inverse. */
static bool invert(int threads, size_t n, double *a) {
    if (kg_cholesky(threads, n, a, n) < n) {
        return false;
    }
    kg_cholesky_invert(threads, n, a, n);
    kg_mirror_lower(n, a, n);
    return true;
}

/* Turns Σ⁻¹ into P, and writes Z, where [P Z] are the candidates' rows of [Σ U; Uᵀ −Q]⁻¹. */
static krigo_status estimate_trend(krigo_context *context, kg_arena *arena, size_t n,
                                   const kg_border *border, double *inverse, double *z,
                                   bool *regular) {
    const size_t p = border->terms;
    const int threads = kg_threads(context);
    double *weights = KG_NEW(arena, double, n *p);
    double *root = KG_NEW(arena, double, n *p);
    double *q = KG_COPY(arena, double, border->corners[0], p *p);
    kg_information information = kg_information_new(arena, p);
    KG_TRY(kg_allocated(context, arena));
    kg_gemm(threads, KG_AS_IS, KG_AS_IS, n, p, n, 1, inverse, n, border->sides[0], n, 0, weights,
            n);
    kg_gemm(threads, KG_TRANSPOSED, KG_AS_IS, p, p, n, 1, border->sides[0], n, weights, n, 1, q, p);
    *regular =
        !isinf(kg_border_variance(border, q, border->corners[1], &information, &(double){0}));
    const size_t rank = information.rank;
    kg_gemm(threads, KG_AS_IS, KG_AS_IS, n, rank, p, 1, weights, n, information.basis, p, 0, root,
            n);
    kg_gemm(threads, KG_AS_IS, KG_TRANSPOSED, n, p, rank, 1, root, n, information.basis, p, 0, z,
            n);
    kg_syrk(threads, KG_AS_IS, n, rank, -1, root, n, 1, inverse, n);
    kg_mirror_lower(n, inverse, n);
    return KRIGO_OK;
}

/* Replaces G by −[P Z]·[G J; Jᵀ H]·[P Z]ᵀ. Z stands directly after P. */
static krigo_status differentiate(krigo_context *context, kg_arena *arena, size_t n,
                                  const kg_border *border, const double *rows, double *g) {
    const size_t p = border->terms;
    const int threads = kg_threads(context);
    const double *z = rows + n * n, *j = border->sides[1];
    double *half = KG_NEW(arena, double, n *(n + p));
    KG_TRY(kg_allocated(context, arena));
    kg_gemm(threads, KG_AS_IS, KG_AS_IS, n, n, n, 1, rows, n, g, n, 0, half, n);
    if (p > 0) {
        kg_gemm(threads, KG_AS_IS, KG_TRANSPOSED, n, n, p, 1, z, n, j, n, 1, half, n);
        kg_gemm(threads, KG_AS_IS, KG_AS_IS, n, p, n, 1, rows, n, j, n, 0, half + n * n, n);
        kg_gemm(threads, KG_AS_IS, KG_AS_IS, n, p, p, 1, z, n, border->corners[1], p, 1,
                half + n * n, n);
    }
    kg_gemm(threads, KG_AS_IS, KG_TRANSPOSED, n, n, n + p, -1, half, n, rows, n, 0, g, n);
    return KRIGO_OK;
}

/* A site on which a term of the trend rests alone has Pᵥᵥ = 0. It keeps a trace of Σ⁻¹'s entry, so
 * that leaving it out costs very much if the targets need that term, and else nothing. */
static krigo_status complement(krigo_context *context, kg_arena *arena,
                               const kg_design_objective *objective, kg_part *part, bool *regular) {
    const size_t n = objective->n;
    const int threads = kg_threads(context);
    kg_border *border = &part->border;
    double *sigma = KG_NEW(arena, double, n *(n + border->terms));
    double *other = KG_NEW(arena, double, n *n);
    double *traces = KG_NEW(arena, double, n);
    KG_TRY(kg_allocated(context, arena));
    kg_gram_block(&part->sigma, NULL, n, kg_hopeful_shift(objective, part, n), sigma, &(double){0});
    if (kg_has_other(objective)) {
        kg_gram_block(&part->other, NULL, n, kg_gram_slack(&part->other, n), other, &(double){0});
    }
    *regular = invert(threads, n, sigma) &&
               (objective->criterion != KRIGO_MUTUAL_INFORMATION || invert(threads, n, other));
    if (*regular && border->terms > 0) {
        for (size_t v = 0; v < n; v++) {
            traces[v] = KG_TIE * sigma[v + v * n];
        }
        KG_TRY(estimate_trend(context, arena, n, border, sigma, sigma + n * n, regular));
    }
    if (*regular && objective->criterion == KRIGO_MEAN_VARIANCE) {
        KG_TRY(differentiate(context, arena, n, border, sigma, other));
    }
    for (size_t v = 0; v < n; v++) {
        sigma[v + v * n] += traces[v];
    }
    border->terms = 0;
    KG_TRY(kg_gram_of_matrix(context, arena, n, sigma, &part->sigma));
    return kg_gram_of_matrix(context, arena, n, other, &part->other);
}

krigo_status kg_objective_of_omissions(krigo_context *context, kg_arena *arena,
                                       const kg_design_objective *objective,
                                       kg_design_objective *omissions, bool *regular) {
    *omissions = *objective;
    omissions->terms = 0;
    omissions->open = false;
    omissions->parts = KG_COPY(arena, kg_part, objective->parts, objective->part_count);
    KG_TRY(kg_allocated(context, arena));
    *regular = true;
    for (size_t m = 0; *regular && m < objective->part_count; m++) {
        KG_TRY(complement(context, arena, objective, &omissions->parts[m], regular));
    }
    return KRIGO_OK;
}

void kg_other_sites(size_t n, const size_t *sites, size_t count, size_t *others) {
    for (size_t v = 0; v < n; v++) {
        size_t i = 0;
        while (i < count && sites[i] != v) {
            i++;
        }
        if (i == count) {
            *others++ = v;
        }
    }
}
