/* Dense linear algebra in doubles: BLAS and LAPACK behind sizes and a thread count.
 * Matrices are column-major, each followed by its leading dimension. Triangular and symmetric ones
 * use their lower triangle. Inside a parallel region pass 1 as `threads`. */
#ifndef KG_NUMERIC_DENSE_H
#define KG_NUMERIC_DENSE_H

#include "base/memory.h"

/* Also compiles a static function for CPUs with fma() as an instruction, whose vectors are wider.
 * Both versions round the same way. */
#ifdef __x86_64__
#define KG_WITH_FMA_IF_PRESENT __attribute__((target_clones("fma", "default")))
#else
#define KG_WITH_FMA_IF_PRESENT
#endif

typedef enum { KG_AS_IS, KG_TRANSPOSED } kg_op;
typedef enum { KG_LEFT, KG_RIGHT } kg_side;

/* C (m × n) = alpha·op(A)·op(B) + beta·C, with inner dimension k. */
void kg_gemm(int threads, kg_op op_a, kg_op op_b, size_t m, size_t n, size_t k, double alpha,
             const double *a, size_t lda, const double *b, size_t ldb, double beta, double *c,
             size_t ldc);

/* y = alpha·op(A)·x + beta·y, with A m × n. */
void kg_gemv(int threads, kg_op op, size_t m, size_t n, double alpha, const double *a, size_t lda,
             const double *x, double beta, double *y);

/* Lower triangle of C (n × n) = alpha·op(A)·op(A)ᵀ + beta·C, with op(A) n × k. */
void kg_syrk(int threads, kg_op op, size_t n, size_t k, double alpha, const double *a, size_t lda,
             double beta, double *c, size_t ldc);

/* B (m × n) = op(L)⁻¹·B or B·op(L)⁻¹, by substitution. */
void kg_trsm(int threads, kg_side side, kg_op op, size_t m, size_t n, const double *l, size_t ldl,
             double *b, size_t ldb);

/* B (m × n) = op(L)·B or B·op(L). */
void kg_trmm(int threads, kg_side side, kg_op op, size_t m, size_t n, const double *l, size_t ldl,
             double *b, size_t ldb);

/* A = LLᵀ in place. Returns n, or the index of the first pivot that is not positive. */
size_t kg_cholesky(int threads, size_t n, double *a, size_t lda);

/* The same for the first `width` columns, which leaves their Schur complement in the rest. */
size_t kg_cholesky_panel(int threads, size_t n, size_t width, double *a, size_t lda);

/* B (n × count) = (LLᵀ)⁻¹·B. */
void kg_cholesky_solve(int threads, size_t n, size_t count, const double *l, size_t ldl, double *b,
                       size_t ldb);

/* Replace L by L⁻¹, or by the lower triangle of (LLᵀ)⁻¹. */
void kg_triangle_invert(int threads, size_t n, double *l, size_t ldl);
void kg_cholesky_invert(int threads, size_t n, double *l, size_t ldl);

/* log det LLᵀ. */
double kg_cholesky_log_det(size_t n, const double *l, size_t ldl);

/* Cholesky with diagonal pivoting, stopped when no pivot exceeds `floor`: row i of the first *rank
 * columns of the result belongs to row order[i] of A. Other columns are left undefined. */
krigo_status kg_cholesky_pivoted(krigo_context *context, size_t n, double *a, size_t lda,
                                 double floor, size_t *order, size_t *rank);

/* Eigenvalues in rising order. With `vectors` they replace A's columns; otherwise A is destroyed.
 */
krigo_status kg_eigen(krigo_context *context, size_t n, double *a, size_t lda, bool vectors,
                      double *values);

/* Copies the lower triangle onto the upper. */
void kg_mirror_lower(size_t n, double *a, size_t lda);

/* sums += the sums along the rows of A∘B (m × n), which share a leading dimension. */
void kg_add_row_products(size_t m, size_t n, const double *a, const double *b, size_t ld,
                         double *sums);

double kg_dot(size_t n, const double *x, const double *y);
double kg_norm(size_t n, const double *x);     /* Euclidean, safe from overflow */
double kg_max_norm(size_t n, const double *x); /* the largest |xᵢ| that is a number */

static inline double kg_trace(size_t n, const double *a) {
    double sum = 0;
    for (size_t j = 0; j < n; j++) {
        sum += a[j + j * n];
    }
    return sum;
}

#endif
