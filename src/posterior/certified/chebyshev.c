#include "posterior/certified/chebyshev.h"

#include "numeric/dd.h"

#include <stdlib.h>
#include <string.h>

enum { N = KG_NODES };

/* cos(mπ/gaps), with the angle reduced exactly. */
static double node_cosine(size_t m, size_t gaps) {
    const size_t turn = 2 * gaps;
    return cos(M_PI * (double)kg_min(m % turn, turn - m % turn) / (double)gaps);
}

/* By Tⱼ₊₁(x) = 2x·Tⱼ(x) − Tⱼ₋₁(x) for x = scale·ξ + shift, where 2ξ·Tᵢ = Tᵢ₊₁ + T|ᵢ₋₁|. */
static void fill_part(double scale, double shift, double *part) {
    memset(part, 0, KG_GRID * sizeof *part);
    part[0] = 1;
    part[N] = shift;
    part[N + 1] = scale;
    for (size_t j = 1; j + 1 < N; j++) {
        double *next = part + (j + 1) * N;
        for (size_t i = 0; i <= j; i++) {
            const double own = part[i + j * N];
            next[i] += 2 * shift * own - part[i + (j - 1) * N];
            next[i + 1] += scale * own;
            next[i ? i - 1 : 1] += scale * own;
        }
    }
}

static double weight_of(const kg_degrees *term) {
    return term->j * sqrt(term->j) + term->k * sqrt(term->k);
}

static int compare_terms(const void *a, const void *b) {
    const kg_degrees *one = a;
    const kg_degrees *other = b;
    const double difference = weight_of(one) - weight_of(other);
    return difference == 0 ? one->k - other->k : difference < 0 ? -1 : 1;
}

static void fill_grid(size_t side, kg_node_grid *grid) {
    const size_t gaps = side - 1;
    grid->side = side;
    for (size_t j = 0; j < side; j++) {
        grid->nodes[j] = node_cosine(j, gaps);
        for (size_t i = 0; i < side; i++) {
            const double halved = (i % gaps ? 1 : 0.5) * (j % gaps ? 1 : 0.5);
            grid->transform[i + j * side] = halved * 2 * node_cosine(i * j, gaps) / (double)gaps;
            grid->terms[i + j * side] = (kg_degrees){(unsigned char)i, (unsigned char)j};
        }
    }
    qsort(grid->terms, side * side, sizeof *grid->terms, compare_terms);
}

void kg_chebyshev_fill(kg_chebyshev *tables) {
    fill_grid(KG_NODES, &tables->grids[KG_FINE]);
    fill_grid(KG_COARSE_NODES, &tables->grids[KG_COARSE]);
    fill_part(0.5, -0.5, tables->parts[0]);
    fill_part(1, 0, tables->parts[1]);
    fill_part(0.5, 0.5, tables->parts[2]);
}

/* Each product transforms the fastest index and makes it the slowest. */
void kg_interpolate(const kg_node_grid *grid, size_t count, double *values, double *scratch) {
    const size_t side = grid->side;
    const size_t rows = side * count;
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, rows, side, side, 1, values, side, grid->transform, side, 0,
            scratch, rows);
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, rows, side, side, 1, scratch, side, grid->transform, side,
            0, values, rows);
}

double kg_restrict_interpolant(const kg_chebyshev *tables, const size_t part[2], const double *from,
                               double *to) {
    double halfway[KG_GRID];
    kg_gemm(1, KG_AS_IS, KG_AS_IS, N, N, N, 1, tables->parts[part[0]], N, from, N, 0, halfway, N);
    kg_gemm(1, KG_AS_IS, KG_TRANSPOSED, N, N, N, 1, halfway, N, tables->parts[part[1]], N, 0, to,
            N);
    /* By Parseval, the coefficients of a restricted Tⱼ sum to at most √(2j + 1) in size. */
    double size = 0;
    for (size_t k = 0; k < N; k++) {
        for (size_t j = 0; j < N; j++) {
            size += fabs(from[j + k * N]) * (double)(j + k + 1);
        }
    }
    return 2 * N * KG_UNIT * size;
}

void kg_restriction(const kg_chebyshev *tables, const size_t part[2], size_t length, double *t) {
    const kg_degrees *degrees = tables->grids[KG_FINE].terms;
    for (size_t to = 0; to < length; to++) {
        const double *across = tables->parts[part[0]] + degrees[to].j;
        const double *down = tables->parts[part[1]] + degrees[to].k;
        memset(t + to * length, 0, to * sizeof *t);
        for (size_t from = to; from < length; from++) {
            const kg_degrees term = degrees[from];
            t[from + to * length] = across[term.j * N] * down[term.k * N];
        }
    }
}

static size_t highest_degree(const kg_degrees *degrees, size_t length) {
    size_t highest = 0;
    for (size_t l = 0; l < length; l++) {
        highest = kg_max(highest, kg_max(degrees[l].j, degrees[l].k));
    }
    return highest;
}

/* By 2·Tᵢ·Tⱼ = Tᵢ₊ⱼ + T|ᵢ₋ⱼ| along each axis. */
size_t kg_square_series(const kg_chebyshev *tables, size_t length, const double *q, size_t ld,
                        double *square) {
    const kg_degrees *degrees = tables->grids[KG_FINE].terms;
    const size_t side = 2 * highest_degree(degrees, length) + 1;
    memset(square, 0, side * side * sizeof *square);
    for (size_t l = 0; l < length; l++) {
        for (size_t i = l; i < length; i++) {
            const kg_degrees a = degrees[i];
            const kg_degrees b = degrees[l];
            const double share = q[i + l * ld] * (i == l ? 0.25 : 0.5);
            double *columns[] = {square + (size_t)(a.k + b.k) * side,
                                 square + (size_t)abs(a.k - b.k) * side};
            for (size_t c = 0; c < 2; c++) {
                columns[c][a.j + b.j] += share;
                columns[c][abs(a.j - b.j)] += share;
            }
        }
    }
    return side;
}

KG_WITH_FMA_IF_PRESENT static void recur(size_t columns, size_t count, double *values, size_t ld) {
    for (size_t i = 0; i < count; i++) {
        values[i] = 1;
    }
    for (size_t j = 2; j < columns; j++) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            values[i + j * ld] =
                2 * values[i + ld] * values[i + (j - 1) * ld] - values[i + (j - 2) * ld];
        }
    }
}

KG_WITH_FMA_IF_PRESENT static void multiply(const kg_degrees *degrees, size_t length, size_t count,
                                            const double *across, const double *down, double *terms,
                                            size_t ld) {
    for (size_t l = 0; l < length; l++) {
        const double *one = across + degrees[l].j * ld;
        const double *other = down + degrees[l].k * ld;
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            terms[i + l * ld] = one[i] * other[i];
        }
    }
}

void kg_series_terms(const kg_chebyshev *tables, size_t length, size_t least, size_t count,
                     double *across, double *down, double *terms, size_t ld) {
    const kg_degrees *degrees = tables->grids[KG_FINE].terms;
    least = kg_max(least, highest_degree(degrees, length) + 1);
    recur(least, count, across, ld);
    recur(least, count, down, ld);
    multiply(degrees, length, count, across, down, terms, ld);
}
