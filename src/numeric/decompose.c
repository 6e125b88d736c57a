/* Cholesky factors, their inverses, and eigenvalues. LAPACK has no threads here, so a large matrix
 * is cut as [A ·; B C], and most of the work falls to the products of dense.c. */
#include "numeric/dense.h"

#include <cblas.h>
#include <lapack.h>
#include <math.h>

/* LAPACK is called directly, with arguments by address: LAPACKE's scan for NaN overflows past 2³¹
 * entries, and its library would load a second BLAS. */
#define INT(value) (&(int){(int)(value)})

/* Up to LEAF rows no product is worth a second thread. A panel of PANEL columns is deep enough for
 * the kernels' full speed. PIVOTS is LAPACK's block size for dpstrf. */
enum { LEAF = 128, PANEL = 256, PIVOTS = 64 };

/* LAPACK rejects a leading dimension of 0 even for an empty matrix. */
static size_t lead(size_t dimension) { return kg_max(dimension, 1); }

/* The rows of A: about half, in whole cache lines. */
static size_t half_of(size_t n) { return (n + 8) / 16 * 8; }

static size_t factor_serially(size_t n, double *a, size_t lda) {
    int info = 0;
    LAPACK_dpotrf("L", INT(n), a, INT(lead(lda)), &info);
    const size_t reached = info > 0 ? (size_t)info - 1 : n;
    for (size_t i = 0; i < reached; i++) { /* OpenBLAS lets a NaN pivot pass */
        if (!isfinite(a[i + i * lda])) {
            return i;
        }
    }
    return reached;
}

size_t kg_cholesky_panel(int threads, size_t n, size_t width, double *a, size_t lda) {
    const size_t reached = kg_cholesky(threads, width, a, lda);
    if (reached == width && width < n) {
        double *b = a + width;
        kg_trsm(threads, KG_RIGHT, KG_TRANSPOSED, n - width, width, a, lda, b, lda);
        kg_syrk(threads, KG_AS_IS, n - width, width, -1, b, lda, 1, b + width * lda, lda);
    }
    return reached;
}

size_t kg_cholesky(int threads, size_t n, double *a, size_t lda) {
    if (threads == 1 || n <= LEAF) {
        return factor_serially(n, a, lda);
    }
    const size_t top = kg_min(half_of(n), PANEL);
    const size_t reached = kg_cholesky_panel(threads, n, top, a, lda);
    return reached < top ? reached : top + kg_cholesky(threads, n - top, a + top + top * lda, lda);
}

void kg_cholesky_solve(int threads, size_t n, size_t count, const double *l, size_t ldl, double *b,
                       size_t ldb) {
    kg_trsm(threads, KG_LEFT, KG_AS_IS, n, count, l, ldl, b, ldb);
    kg_trsm(threads, KG_LEFT, KG_TRANSPOSED, n, count, l, ldl, b, ldb);
}

/* B becomes −C⁻¹·B·A⁻¹: by a product with C⁻¹ and substitution with A, as in dtrtri. */
void kg_triangle_invert(int threads, size_t n, double *l, size_t ldl) {
    if (threads == 1 || n <= LEAF) {
        LAPACK_dtrtri("L", "N", INT(n), l, INT(lead(ldl)), INT(0));
        return;
    }
    const size_t top = half_of(n);
    double *b = l + top;
    double *c = b + top * ldl;
    kg_triangle_invert(threads, n - top, c, ldl);
    kg_trmm(threads, KG_LEFT, KG_AS_IS, n - top, top, c, ldl, b, ldl);
    kg_trsm(threads, KG_RIGHT, KG_AS_IS, n - top, top, l, ldl, b, ldl);
#pragma omp parallel for num_threads(threads) if (top > PANEL)
    for (size_t j = 0; j < top; j++) {
        cblas_dscal((int)(n - top), -1, b + j * ldl, 1);
    }
    kg_triangle_invert(threads, top, l, ldl);
}

/* L becomes LᵀL = [AᵀA + BᵀB ·; CᵀB CᵀC]. */
static void square_triangle(int threads, size_t n, double *l, size_t ldl) {
    if (threads == 1 || n <= LEAF) {
        LAPACK_dlauum("L", INT(n), l, INT(lead(ldl)), INT(0));
        return;
    }
    const size_t top = half_of(n);
    double *b = l + top;
    double *c = b + top * ldl;
    square_triangle(threads, top, l, ldl);
    kg_syrk(threads, KG_TRANSPOSED, top, n - top, 1, b, ldl, 1, l, ldl);
    kg_trmm(threads, KG_LEFT, KG_TRANSPOSED, n - top, top, c, ldl, b, ldl);
    square_triangle(threads, n - top, c, ldl);
}

void kg_cholesky_invert(int threads, size_t n, double *l, size_t ldl) {
    kg_triangle_invert(threads, n, l, ldl);
    square_triangle(threads, n, l, ldl);
}

double kg_cholesky_log_det(size_t n, const double *l, size_t ldl) {
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        sum += log(l[i + i * ldl]);
    }
    return 2 * sum;
}

/* Exchanges rows and columns j < p of a lower triangle whose first j columns are finished. */
static void exchange(size_t n, double *a, size_t lda, size_t j, size_t p) {
    const int stride = (int)lda;
    cblas_dswap(1, a + j + j * lda, 1, a + p + p * lda, 1);
    cblas_dswap((int)j, a + j, stride, a + p, stride);
    cblas_dswap((int)(p - j - 1), a + j + 1 + j * lda, 1, a + p + (j + 1) * lda, stride);
    cblas_dswap((int)(n - p - 1), a + p + 1 + j * lda, 1, a + p + 1 + p * lda, 1);
}

/* Columns `first` to `end`, as in dpstrf. Returns `end`, or the column where no pivot is left. */
static size_t factor_pivoted_panel(int threads, size_t n, double *a, size_t lda, size_t first,
                                   size_t end, double floor, size_t *order, double *pivots) {
    for (size_t i = first; i < n; i++) {
        pivots[i] = a[i + i * lda];
    }
    for (size_t j = first; j < end; j++) {
        size_t p = j;
        for (size_t i = j + 1; i < n; i++) {
            p = pivots[i] > pivots[p] ? i : p;
        }
        if (!(pivots[p] > floor)) {
            return j;
        }
        const double root = sqrt(pivots[p]);
        if (p != j) {
            exchange(n, a, lda, j, p);
            pivots[p] = pivots[j];
            const size_t moved = order[j];
            order[j] = order[p];
            order[p] = moved;
        }
        double row[PIVOTS];
        double *column = a + j * lda;
        cblas_dcopy((int)(j - first), a + j + first * lda, (int)lda, row, 1);
        kg_gemv(threads, KG_AS_IS, n - j - 1, j - first, -1, a + j + 1 + first * lda, lda, row, 1,
                column + j + 1);
        column[j] = root;
        for (size_t i = j + 1; i < n; i++) {
            column[i] /= root;
            pivots[i] -= column[i] * column[i];
        }
    }
    return end;
}

krigo_status kg_cholesky_pivoted(krigo_context *context, size_t n, double *a, size_t lda,
                                 double floor, size_t *order, size_t *rank) {
    kg_arena scratch = {0};
    double *pivots = KG_NEW(&scratch, double, n);
    KG_TRY(kg_allocated(context, &scratch));
    for (size_t i = 0; i < n; i++) {
        order[i] = i;
    }
    const int threads = kg_threads(context);
    *rank = 0;
    for (size_t first = 0; first < n && *rank == first; first += PIVOTS) {
        const size_t end = kg_min(n, first + PIVOTS);
        *rank = factor_pivoted_panel(threads, n, a, lda, first, end, floor, order, pivots);
        if (*rank == end && end < n) {
            kg_syrk(threads, KG_AS_IS, n - end, PIVOTS, -1, a + end + first * lda, lda, 1,
                    a + end + end * lda, lda);
        }
    }
    kg_arena_free(&scratch);
    return KRIGO_OK;
}

krigo_status kg_eigen(krigo_context *context, size_t n, double *a, size_t lda, bool vectors,
                      double *values) {
    const char *job = vectors ? "V" : "N";
    double work_size = 0;
    int index_size = 0;
    LAPACK_dsyevd(job, "L", INT(n), a, INT(lead(lda)), values, &work_size, INT(-1), &index_size,
                  INT(-1), INT(0));
    kg_arena scratch = {0};
    double *work = KG_NEW(&scratch, double, (size_t)work_size);
    int *indices = KG_NEW(&scratch, int, (size_t)index_size);
    const krigo_status status = kg_allocated(context, &scratch);
    int info = 0;
    if (status == KRIGO_OK) {
        LAPACK_dsyevd(job, "L", INT(n), a, INT(lead(lda)), values, work, INT(work_size), indices,
                      &index_size, &info);
    }
    kg_arena_free(&scratch);
    if (info != 0) {
        return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_VALIDITY,
                         "The eigenvalues of a %zu × %zu matrix did not converge. Rescale the data "
                         "to numbers nearer 1.",
                         n, n);
    }
    return status;
}
