/* Exact observations that others determine exactly. Dropping one leaves the posterior as it is. */
#include "analysis/condition/blocks.h"

#include "audit/matrix_rows.h"

#include <float.h>

/* A dependence is looked for with coefficients that are multiples of this. */
#define COEFFICIENT_STEP 0x1p-12

/* Below this, a product's rounding could itself underflow and go unseen. */
#define TINY_ENTRY 1e-250

static bool same_rows(const kg_blocks *blocks, size_t a, size_t b) {
    const size_t order = blocks->n + blocks->t;
    const double *first = blocks->joint + a * order;
    const double *second = blocks->joint + b * order;
    bool same = first[a] == first[b] && second[a] == second[b];
    for (size_t i = 0; same && i < order; i++) {
        same = first[i] == second[i];
    }
    return same && kg_noise_is_zero(&blocks->noise, a) && kg_noise_is_zero(&blocks->noise, b);
}

/* Whether observation i only repeats an earlier one, or its own prior mean; refuses it if it
 * contradicts that instead. */
static krigo_status is_redundant(krigo_context *context, const kg_blocks *blocks, kg_wide y,
                                 size_t i, bool *redundant) {
    const size_t order = blocks->n + blocks->t;
    /* The joint matrix is valid, so the rest of a row with no variance is round-off. */
    *redundant = kg_noise_is_zero(&blocks->noise, i) && blocks->joint[i + i * order] <= 0;
    if (*redundant && y.hi[i] != 0) {
        return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                         "K_XX + R is singular: observation %zu has no variance, yet differs from "
                         "its mean. State a noise above zero, or drop it.",
                         i + 1);
    }
    for (size_t j = 0; j < i && !*redundant; j++) {
        *redundant = same_rows(blocks, j, i);
        if (*redundant && (y.hi[i] != y.hi[j] || y.lo[i] != y.lo[j])) {
            return KG_REFUSE(
                context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                "K_XX + R is singular: it makes observations %zu and %zu one and the "
                "same, yet they differ (%.15g and %.15g). If K_XX was rounded, give it "
                "with all its digits; otherwise state a noise above zero, or drop one.",
                j + 1, i + 1, blocks->y[j], blocks->y[i]);
        }
    }
    return KRIGO_OK;
}

/* Whether Σ vᵢ·(row i of the joint matrix) is zero, with no rounding on the way. */
static bool vanishes_exactly(const kg_blocks *blocks, const double *v) {
    const size_t order = blocks->n + blocks->t;
    for (size_t j = 0; j < order; j++) {
        kg_dd sum = {0, 0};
        for (size_t i = 0; i < blocks->n; i++) {
            const double entry = blocks->joint[i + j * order];
            if (v[i] == 0 || entry == 0) {
                continue;
            }
            const kg_dd product = kg_two_product(v[i], entry);
            sum = kg_two_sum(sum.hi, product.hi);
            if (sum.lo != 0 || product.lo != 0 || fabs(entry) < TINY_ENTRY) {
                return false;
            }
        }
        if (sum.hi != 0) {
            return false;
        }
    }
    return true;
}

static krigo_status require_consistent(krigo_context *context, const kg_blocks *blocks, kg_wide y,
                                       const double *v) {
    const double gap = kg_wide_dot(blocks->n, y, kg_wide_of(v, NULL, blocks->n)).hi;
    if (gap == 0) {
        return KRIGO_OK;
    }
    char rows[1024] = "";
    kg_name_rows(blocks->n, v, NULL, rows, sizeof rows);
    return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                     "K_XX + R is singular: it ties the observations on %s by an exact relation, "
                     "which they miss by %.3g. State a noise above zero, or drop one of them.",
                     rows, fabs(gap));
}

/* Pivoted Cholesky suggests each relation among the `count` rows; only an exact one is used. */
static krigo_status mark_combinations(krigo_context *context, kg_arena *scratch,
                                      const kg_blocks *blocks, kg_wide y, const size_t *rows,
                                      size_t count, bool *redundant) {
    double *l = KG_NEW(scratch, double, count *count);
    double *coefficients = KG_NEW(scratch, double, count);
    double *v = KG_NEW(scratch, double, blocks->n);
    size_t *pivots = KG_NEW(scratch, size_t, count);
    KG_TRY(kg_allocated(context, scratch));
    double largest = 0;
    for (size_t j = 0; j < count; j++) {
        for (size_t i = j; i < count; i++) {
            l[i + j * count] = blocks->joint[rows[i] + rows[j] * (blocks->n + blocks->t)];
        }
        largest = fmax(largest, l[j + j * count]);
    }
    size_t rank = 0;
    KG_TRY(kg_cholesky_pivoted(context, count, l, count, 4 * (double)count * DBL_EPSILON * largest,
                               pivots, &rank));
    for (size_t k = rank; k < count; k++) {
        for (size_t j = 0; j < rank; j++) {
            coefficients[j] = l[k + j * count];
        }
        kg_trsm(1, KG_LEFT, KG_TRANSPOSED, rank, 1, l, count, coefficients, count);
        for (size_t j = 0; j < rank; j++) {
            v[rows[pivots[j]]] = round(coefficients[j] / COEFFICIENT_STEP) * COEFFICIENT_STEP;
        }
        const size_t row = rows[pivots[k]];
        v[row] = -1;
        redundant[row] = vanishes_exactly(blocks, v);
        KG_TRY(redundant[row] ? require_consistent(context, blocks, y, v) : KRIGO_OK);
        v[row] = 0;
    }
    return KRIGO_OK;
}

krigo_status kg_mark_redundant(krigo_context *context, const kg_blocks *blocks, kg_wide y,
                               kg_arena *scratch, bool *redundant) {
    size_t *exact = KG_NEW(scratch, size_t, blocks->n);
    KG_TRY(kg_allocated(context, scratch));
    size_t count = 0;
    for (size_t i = 0; i < blocks->n; i++) {
        KG_TRY(is_redundant(context, blocks, y, i, &redundant[i]));
        if (!redundant[i] && kg_noise_is_zero(&blocks->noise, i)) {
            exact[count++] = i;
        }
    }
    return blocks->kxx_singular && count > 1
               ? mark_combinations(context, scratch, blocks, y, exact, count, redundant)
               : KRIGO_OK;
}
