/* Dense algebra in either precision behind one set of calls: BLAS for doubles, double-double loops
 * for extended precision. All operands of a call have the same precision, unless it says otherwise.
 *
 * The round-off bounds assume of these calls only that each entry is a sum of rounded products in
 * some order, with at most one division or root at the end. */
#ifndef KG_NUMERIC_WIDE_H
#define KG_NUMERIC_WIDE_H

#include "numeric/dd.h"
#include "numeric/dense.h"

/* A column-major view whose entries are hi + lo; `lo` is NULL for doubles. */
typedef struct {
    double *hi, *lo;
    size_t ld;
} kg_wide;

static inline double kg_unit(kg_precision precision) {
    return precision == KG_EXTENDED ? KG_DD_UNIT : KG_UNIT;
}

/* γ: the relative error of a sum of n products followed by a division or a root. */
static inline double kg_gamma(kg_precision precision, size_t n) {
    return (double)(n + 4) * kg_unit(precision);
}

/* Zeroed. The caller checks the arena. */
kg_wide kg_wide_new(kg_arena *arena, kg_precision precision, size_t rows, size_t columns);

/* A view for reading only. */
static inline kg_wide kg_wide_of(const double *hi, const double *lo, size_t ld) {
    return (kg_wide){(double *)hi, (double *)lo, ld};
}

/* The part from row i and column j on. */
static inline kg_wide kg_wide_at(kg_wide a, size_t i, size_t j) {
    const size_t at = i + j * a.ld;
    return (kg_wide){a.hi + at, a.lo ? a.lo + at : NULL, a.ld};
}

static inline kg_dd kg_wide_get(kg_wide a, size_t i, size_t j) {
    const size_t at = i + j * a.ld;
    return (kg_dd){a.hi[at], a.lo ? a.lo[at] : 0};
}

static inline void kg_wide_set(kg_wide a, size_t i, size_t j, kg_dd value) {
    const size_t at = i + j * a.ld;
    a.hi[at] = value.hi;
    if (a.lo) {
        a.lo[at] = value.lo;
    }
}

/* Rounds or widens if the precisions differ. */
void kg_wide_copy(size_t rows, size_t columns, kg_wide from, kg_wide to);
void kg_wide_clear(size_t rows, size_t columns, kg_wide a);

/* A = LLᵀ in place. *reached is n, or the index of the first pivot that is not positive. */
krigo_status kg_wide_cholesky(krigo_context *context, size_t n, kg_wide a, size_t *reached);

/* The same in extended precision on the calling thread, with no progress. Returns *reached. */
size_t kg_wide_cholesky_extended(size_t n, kg_wide a);

/* B (n × count) = op(L)⁻¹·B, by substitution. */
void kg_wide_solve(int threads, kg_op op, size_t n, size_t count, kg_wide l, kg_wide b);

/* C (m × n) += sign·op(A)·B, with inner dimension k and sign ±1. */
void kg_wide_multiply(kg_op op, size_t m, size_t n, size_t k, double sign, kg_wide a, kg_wide b,
                      kg_wide c);

/* xᵀy of the first columns, summed in extended precision whatever the operands are; these may
 * differ in precision. The error is at most kg_dot_error(n)·|x|ᵀ|y|. */
kg_dd kg_wide_dot(size_t n, kg_wide x, kg_wide y);
double kg_dot_error(kg_precision widest, size_t n);

#endif
