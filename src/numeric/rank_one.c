#include "numeric/rank_one.h"

#include "base/memory.h"

#include <cblas.h>

/* A stretch of x this long stays in the cache. */
enum { ROWS = 4096 };

static void update(size_t m, size_t n, double alpha, const double *x, const double *y, double *a,
                   size_t lda) {
    for (size_t j = 0; j < n; j++) {
        cblas_daxpy((int)m, alpha * y[j], x, 1, a + j * lda, 1);
    }
}

void kg_rank_one(int threads, size_t m, size_t n, double alpha, const double *x, const double *y,
                 double *a, size_t lda) {
    if (m <= ROWS) {
        update(m, n, alpha, x, y, a, lda);
        return;
    }
#pragma omp parallel for num_threads(threads)
    for (size_t top = 0; top < m; top += ROWS) {
        update(kg_min(ROWS, m - top), n, alpha, x + top, y, a + top, lda);
    }
}
