#include "numeric/wide.h"

#include <string.h>

enum { LANES = 16 };

kg_wide kg_wide_new(kg_arena *arena, kg_precision precision, size_t rows, size_t columns) {
    return (kg_wide){KG_NEW(arena, double, rows *columns),
                     precision == KG_EXTENDED ? KG_NEW(arena, double, rows *columns) : NULL, rows};
}

void kg_wide_clear(size_t rows, size_t columns, kg_wide a) {
    for (size_t j = 0; j < columns; j++) {
        memset(a.hi + j * a.ld, 0, rows * sizeof(double));
        if (a.lo) {
            memset(a.lo + j * a.ld, 0, rows * sizeof(double));
        }
    }
}

void kg_wide_copy(size_t rows, size_t columns, kg_wide from, kg_wide to) {
    for (size_t j = 0; j < columns; j++) {
        memmove(to.hi + j * to.ld, from.hi + j * from.ld, rows * sizeof(double));
        if (to.lo && from.lo) {
            memmove(to.lo + j * to.ld, from.lo + j * from.ld, rows * sizeof(double));
        } else if (to.lo) {
            memset(to.lo + j * to.ld, 0, rows * sizeof(double));
        }
    }
}

/* y += scale·x, in extended precision. */
KG_WITH_FMA_IF_PRESENT static void add_multiple(size_t n, kg_dd scale, kg_wide x, kg_wide y) {
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        const kg_dd product = kg_dd_mul(scale, (kg_dd){x.hi[i], x.lo[i]});
        const kg_dd sum = kg_dd_add((kg_dd){y.hi[i], y.lo[i]}, product);
        y.hi[i] = sum.hi;
        y.lo[i] = sum.lo;
    }
}

/* Dot2 of Ogita, Rump and Oishi (2005), one running sum a lane, over whole groups of lanes. */
KG_WITH_FMA_IF_PRESENT static void sum_doubles(size_t n, const double *x, const double *y,
                                               double *restrict hi, double *restrict lo) {
    for (size_t i = 0; i < n; i += LANES) {
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            const kg_dd product = kg_two_product(x[i + lane], y[i + lane]);
            const kg_dd sum = kg_two_sum(hi[lane], product.hi);
            hi[lane] = sum.hi;
            lo[lane] += sum.lo + product.lo;
        }
    }
}

KG_WITH_FMA_IF_PRESENT static void sum_extended(size_t n, kg_wide x, kg_wide y, double *restrict hi,
                                                double *restrict lo) {
    static const double zeros[LANES];
    for (size_t i = 0; i < n; i += LANES) {
        const double *x_lo = x.lo ? x.lo + i : zeros;
        const double *y_lo = y.lo ? y.lo + i : zeros;
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            const kg_dd product =
                kg_dd_mul((kg_dd){x.hi[i + lane], x_lo[lane]}, (kg_dd){y.hi[i + lane], y_lo[lane]});
            const kg_dd sum = kg_dd_add((kg_dd){hi[lane], lo[lane]}, product);
            hi[lane] = sum.hi;
            lo[lane] = sum.lo;
        }
    }
}

KG_WITH_FMA_IF_PRESENT static kg_dd dot(size_t n, kg_wide x, kg_wide y) {
    const size_t whole = n - n % LANES;
    double hi[LANES] = {0};
    double lo[LANES] = {0};
    if (x.lo || y.lo) {
        sum_extended(whole, x, y, hi, lo);
    } else {
        sum_doubles(whole, x.hi, y.hi, hi, lo);
    }
    kg_dd terms[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        terms[lane] = kg_two_sum(hi[lane], lo[lane]);
    }
    for (size_t i = whole; i < n; i++) {
        const kg_dd product = kg_dd_mul(kg_wide_get(x, i, 0), kg_wide_get(y, i, 0));
        terms[i - whole] = kg_dd_add(terms[i - whole], product);
    }
    for (size_t half = LANES / 2; half > 0; half /= 2) {
        for (size_t lane = 0; lane < half && lane + half < n; lane++) {
            terms[lane] = kg_dd_add(terms[lane], terms[lane + half]);
        }
    }
    return terms[0];
}

kg_dd kg_wide_dot(size_t n, kg_wide x, kg_wide y) { return dot(n, x, y); }

/* A product passes through its lane's n/16 sums, one for the remainder and four between lanes. */
double kg_dot_error(kg_precision widest, size_t n) {
    const double depth = (double)n / LANES + 7;
    return depth * KG_DD_UNIT + (widest == KG_DOUBLE ? 2 * pow(depth * KG_UNIT, 2) : 0);
}

static void solve_extended(kg_op op, size_t n, kg_wide l, kg_wide x) {
    for (size_t step = 0; step < n; step++) {
        const size_t j = op == KG_AS_IS ? step : n - 1 - step;
        const kg_wide below = kg_wide_at(l, j + 1, j);
        const kg_wide rest = kg_wide_at(x, j + 1, 0);
        kg_dd value = kg_wide_get(x, j, 0);
        if (op == KG_TRANSPOSED) {
            value = kg_dd_sub(value, dot(n - j - 1, below, rest));
        }
        value = kg_dd_div(value, kg_wide_get(l, j, j));
        kg_wide_set(x, j, 0, value);
        if (op == KG_AS_IS) {
            add_multiple(n - j - 1, kg_dd_neg(value), below, rest);
        }
    }
}

void kg_wide_solve(int threads, kg_op op, size_t n, size_t count, kg_wide l, kg_wide b) {
    if (!l.lo) {
        kg_trsm(threads, KG_LEFT, op, n, count, l.hi, l.ld, b.hi, b.ld);
        return;
    }
#pragma omp parallel for num_threads(threads) if (threads > 1 && count > 1)
    for (size_t j = 0; j < count; j++) {
        solve_extended(op, n, l, kg_wide_at(b, 0, j));
    }
}

void kg_wide_multiply(kg_op op, size_t m, size_t n, size_t k, double sign, kg_wide a, kg_wide b,
                      kg_wide c) {
    if (!c.lo) {
        kg_gemm(1, op, KG_AS_IS, m, n, k, sign, a.hi, a.ld, b.hi, b.ld, 1, c.hi, c.ld);
        return;
    }
    for (size_t j = 0; j < n; j++) {
        for (size_t l = 0; op == KG_AS_IS && l < k; l++) {
            add_multiple(m, kg_dd_scale(kg_wide_get(b, l, j), sign), kg_wide_at(a, 0, l),
                         kg_wide_at(c, 0, j));
        }
        for (size_t i = 0; op == KG_TRANSPOSED && i < m; i++) {
            const kg_dd sum = dot(k, kg_wide_at(a, 0, i), kg_wide_at(b, 0, j));
            kg_wide_set(c, i, j, kg_dd_add(kg_wide_get(c, i, j), kg_dd_scale(sum, sign)));
        }
    }
}

/* Column j, from its diagonal down, loses what the finished column k contributes. */
static void eliminate(size_t n, kg_wide a, size_t j, size_t k) {
    const size_t from = j + k * a.ld;
    const size_t to = j + j * a.ld;
    add_multiple(n - j, (kg_dd){-a.hi[from], -a.lo[from]},
                 (kg_wide){a.hi + from, a.lo + from, a.ld}, (kg_wide){a.hi + to, a.lo + to, a.ld});
}

/* Factors the first `width` columns and updates the rest. Returns how many it could factor. */
static size_t factor_panel_extended(int threads, size_t n, size_t width, kg_wide a) {
    for (size_t j = 0; j < width; j++) {
        for (size_t k = 0; k < j; k++) {
            eliminate(n, a, j, k);
        }
        const kg_dd pivot = kg_wide_get(a, j, j);
        if (!(pivot.hi > 0 && isfinite(pivot.hi))) {
            return j;
        }
        const kg_dd root = kg_dd_sqrt(pivot);
        kg_wide_set(a, j, j, root);
        for (size_t i = j + 1; i < n; i++) {
            kg_wide_set(a, i, j, kg_dd_div(kg_wide_get(a, i, j), root));
        }
    }
#pragma omp parallel for schedule(dynamic, 8) num_threads(threads) if (n > 128)
    for (size_t j = width; j < n; j++) {
        for (size_t k = 0; k < width; k++) {
            eliminate(n, a, j, k);
        }
    }
    return width;
}

size_t kg_wide_cholesky_extended(size_t n, kg_wide a) { return factor_panel_extended(1, n, n, a); }

static size_t factor_panel_doubles(int threads, size_t n, size_t width, kg_wide a) {
    return kg_cholesky_panel(threads, n, width, a.hi, a.ld);
}

/* By panels, so that a long factorisation shows progress and can be cancelled. */
krigo_status kg_wide_cholesky(krigo_context *context, size_t n, kg_wide a, size_t *reached) {
    const size_t panel = a.lo ? 16 : 256;
    for (*reached = 0; *reached < n;) {
        const size_t left = n - *reached;
        const size_t width = kg_min(panel, left);
        KG_TRY(kg_progress(context, a.lo ? "factoring in extended precision" : "factoring",
                           1 - pow((double)left / (double)n, 3)));
        const size_t done = (a.lo ? factor_panel_extended : factor_panel_doubles)(
            kg_threads(context), left, width, kg_wide_at(a, *reached, *reached));
        *reached += done;
        if (done < width) {
            break;
        }
    }
    return KRIGO_OK;
}
