/* The code behind batch.h, compiled once for each instruction set. The including file defines
 * BATCH_OPS, the table's name, and MULTIPLY_ADD(a, b, c) = a·b + c. */
#include "numeric/batch.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef double lanes __attribute__((vector_size(KG_LANES * sizeof(double)), may_alias));
typedef int64_t masks __attribute__((vector_size(sizeof(lanes))));

/* Rows handled together: enough independent sums to hide the latency of each. */
enum { ROWS = 4 };

static void differences(size_t size, const double *x, double *lags) {
    const lanes *in = (const lanes *)x;
    lanes *out = (lanes *)lags;
    for (size_t i = 0; i < size; i++) {
        const lanes own = in[i];
        for (size_t j = 0; j <= i; j++) {
            *out++ = own - in[j];
        }
    }
}

/* Finishes row j's diagonal entry, and leaves its pivot in `pivots`. */
static inline void take_pivot(lanes *row, size_t j, double lost_below, double *pivots) {
    lanes sums[2] = {{0}, {0}};
    for (size_t k = 0; k + 1 < j; k += 2) {
        sums[0] = MULTIPLY_ADD(row[k], row[k], sums[0]);
        sums[1] = MULTIPLY_ADD(row[k + 1], row[k + 1], sums[1]);
    }
    if (j % 2) {
        sums[0] = MULTIPLY_ADD(row[j - 1], row[j - 1], sums[0]);
    }
    const lanes pivot = row[j] - (sums[0] + sums[1]);
    const masks kept = (masks)(pivot > lost_below * row[j]);
    const lanes kept_pivot = (lanes)(kept & (masks)pivot);
    lanes root;
    for (size_t lane = 0; lane < KG_LANES; lane++) {
        root[lane] = sqrt(kept_pivot[lane]);
    }
    row[j] = (lanes)(kept & (masks)(1 / root));
    memcpy(pivots, &kept_pivot, sizeof kept_pivot);
}

/* Entries j and j + 1 (if `pair`) of `count` rows from row i on, given the finished rows j, j + 1.
 */
static inline __attribute__((always_inline)) void eliminate(lanes *a, size_t i, size_t count,
                                                            size_t j, bool pair) {
    const lanes *first = a + kg_packed(j);
    const lanes *second = a + kg_packed(j + 1);
    lanes *rows[ROWS];
    lanes sums[ROWS][2] = {{{0}}};
#pragma GCC unroll 4
    for (size_t r = 0; r < count; r++) {
        rows[r] = a + kg_packed(i + r);
    }
    for (size_t k = 0; k < j; k++) {
#pragma GCC unroll 4
        for (size_t r = 0; r < count; r++) {
            sums[r][0] = MULTIPLY_ADD(rows[r][k], first[k], sums[r][0]);
            if (pair) {
                sums[r][1] = MULTIPLY_ADD(rows[r][k], second[k], sums[r][1]);
            }
        }
    }
#pragma GCC unroll 4
    for (size_t r = 0; r < count; r++) {
        const lanes entry = (rows[r][j] - sums[r][0]) * first[j];
        rows[r][j] = entry;
        if (pair) {
            rows[r][j + 1] =
                (rows[r][j + 1] - MULTIPLY_ADD(entry, second[j], sums[r][1])) * second[j + 1];
        }
    }
}

/* Left-looking, two columns at a time. */
static void cholesky(size_t size, double *matrix, double *last) {
    lanes *a = (lanes *)matrix;
    const double lost_below = (double)size * 0x1p-50;
    for (size_t j = 0; j < size; j += 2) {
        take_pivot(a + kg_packed(j), j, lost_below, last);
        if (j + 1 == size) {
            break;
        }
        eliminate(a, j + 1, 1, j, false);
        take_pivot(a + kg_packed(j + 1), j + 1, lost_below, last);
        size_t i = j + 2;
        for (; i + ROWS <= size; i += ROWS) {
            eliminate(a, i, ROWS, j, true);
        }
        if (size - i == 3) {
            eliminate(a, i, 3, j, true);
        } else if (size - i == 2) {
            eliminate(a, i, 2, j, true);
        } else if (size - i == 1) {
            eliminate(a, i, 1, j, true);
        }
    }
}

static void dot(size_t size, const double *left, const double *right, double *sums) {
    const lanes *x = (const lanes *)left;
    const lanes *y = (const lanes *)right;
    lanes even = {0};
    lanes odd = {0};
    for (size_t k = 0; k + 1 < size; k += 2) {
        even = MULTIPLY_ADD(x[k], y[k], even);
        odd = MULTIPLY_ADD(x[k + 1], y[k + 1], odd);
    }
    if (size % 2) {
        even = MULTIPLY_ADD(x[size - 1], y[size - 1], even);
    }
    *(lanes *)sums = even + odd;
}

/* Rows i and i + 1 (if `pair`) of `count` vectors. */
static inline __attribute__((always_inline)) void substitute(const lanes *l, size_t i, bool pair,
                                                             size_t count, lanes *x, size_t step) {
    const lanes *first = l + kg_packed(i);
    const lanes *second = l + kg_packed(i + 1);
    lanes sums[ROWS][2] = {{{0}}};
    for (size_t k = 0; k < i; k++) {
#pragma GCC unroll 4
        for (size_t c = 0; c < count; c++) {
            const lanes own = x[c * step + k];
            sums[c][0] = MULTIPLY_ADD(own, first[k], sums[c][0]);
            if (pair) {
                sums[c][1] = MULTIPLY_ADD(own, second[k], sums[c][1]);
            }
        }
    }
#pragma GCC unroll 4
    for (size_t c = 0; c < count; c++) {
        lanes *own = x + c * step + i;
        own[0] = (own[0] - sums[c][0]) * first[i];
        if (pair) {
            own[1] = (own[1] - MULTIPLY_ADD(own[0], second[i], sums[c][1])) * second[i + 1];
        }
    }
}

static inline __attribute__((always_inline)) void
substitute_all(size_t size, const lanes *l, size_t count, lanes *x, size_t step) {
    for (size_t i = 0; i + 1 < size; i += 2) {
        substitute(l, i, true, count, x, step);
    }
    if (size % 2) {
        substitute(l, size - 1, false, count, x, step);
    }
}

static void forward(size_t size, const double *l, size_t count, double *vectors, size_t stride) {
    const size_t step = stride / KG_LANES;
    lanes *x = (lanes *)vectors;
    for (; count >= ROWS; count -= ROWS, x += ROWS * step) {
        substitute_all(size, (const lanes *)l, ROWS, x, step);
    }
    for (; count >= 2; count -= 2, x += 2 * step) {
        substitute_all(size, (const lanes *)l, 2, x, step);
    }
    if (count > 0) {
        substitute_all(size, (const lanes *)l, 1, x, step);
    }
}

/* This and the product take two rows at a time, which halves their stores. */
static void backward(size_t size, const double *l, double *vector) {
    lanes *x = (lanes *)vector;
    size_t i = size;
    for (; i >= 2; i -= 2) {
        const lanes *upper = (const lanes *)l + kg_packed(i - 2), *lower = upper + i - 1;
        const lanes last = -(x[i - 1] *= lower[i - 1]);
        const lanes before =
            -(x[i - 2] = MULTIPLY_ADD(lower[i - 2], last, x[i - 2]) * upper[i - 2]);
        for (size_t k = i - 2; k-- > 0;) {
            x[k] = MULTIPLY_ADD(upper[k], before, MULTIPLY_ADD(lower[k], last, x[k]));
        }
    }
    if (i > 0) {
        x[0] *= *(const lanes *)l;
    }
}

static void product(size_t size, const double *a, const double *vector, double *result) {
    const lanes *x = (const lanes *)vector;
    lanes *y = (lanes *)result;
    if (size % 2) {
        y[0] = *(const lanes *)a * x[0];
    }
    for (size_t i = size % 2; i < size; i += 2) {
        const lanes *upper = (const lanes *)a + kg_packed(i), *lower = upper + i + 1;
        const lanes first = x[i], second = x[i + 1];
        lanes sums[2] = {MULTIPLY_ADD(lower[i], second, upper[i] * first),
                         MULTIPLY_ADD(lower[i + 1], second, lower[i] * first)};
        for (size_t k = 0; k < i; k++) {
            sums[0] = MULTIPLY_ADD(upper[k], x[k], sums[0]);
            sums[1] = MULTIPLY_ADD(lower[k], x[k], sums[1]);
            y[k] = MULTIPLY_ADD(lower[k], second, MULTIPLY_ADD(upper[k], first, y[k]));
        }
        y[i] = sums[0];
        y[i + 1] = sums[1];
    }
}

const kg_batch_ops BATCH_OPS = {differences, cholesky, forward, backward, product, dot};
