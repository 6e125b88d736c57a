/* Products and triangular solves. BLAS itself has no threads: each result is cut into independent
 * pieces, by the threads asked for and not those granted, and each piece is one call. */
#include "numeric/dense.h"

#include <cblas.h>
#include <math.h>

/* The least work that repays a thread, as in OpenBLAS's own drivers: multiply-adds of a matrix
 * product, and entries of a matrix that is read once. */
enum { PIECE_PRODUCTS = 1 << 18, PIECE_ENTRIES = 1 << 14 };

/* Pieces start on a cache line, and at a whole number of the kernels' unrolled rows or columns. */
enum { GRAIN = 8 };

/* The columns of a triangle that one thread solves with before the others join in. */
enum { SOLVE_BLOCK = 256, SOLVE_LEAF = 48 };

typedef struct {
    size_t first;
    int count;
} span;

static size_t pieces_for(int threads, size_t length, double worth) {
    const size_t most = kg_min((size_t)threads, (length + GRAIN - 1) / GRAIN);
    return worth < (double)most ? kg_max(1, (size_t)worth) : kg_max(1, most);
}

static double products(size_t m, size_t n, size_t k) {
    return (double)m * (double)n * (double)k / PIECE_PRODUCTS;
}

static span piece_of(size_t length, size_t pieces, size_t index) {
    const size_t grains = (length + GRAIN - 1) / GRAIN;
    const size_t first = grains * index / pieces * GRAIN;
    return (span){first, (int)(kg_min(length, grains * (index + 1) / pieces * GRAIN) - first)};
}

/* The operands of one of the calls below. */
typedef struct {
    kg_side side;
    kg_op op_a, op_b;
    size_t m, n, k;
    double alpha, beta;
    const double *a, *b;
    double *c;
    size_t lda, ldb, ldc;
    size_t down, across; /* pieces of the result */
    bool solve;
} operands;

/* The whole team starts even for a few pieces, since OpenMP ends the threads that are left out. */
static void run(int threads, size_t pieces, void (*piece)(const operands *, size_t),
                const operands *o) {
    if (pieces == 1) {
        piece(o, 0);
        return;
    }
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t i = 0; i < pieces; i++) {
        piece(o, i);
    }
}

static CBLAS_TRANSPOSE blas_op(kg_op op) { return op == KG_TRANSPOSED ? CblasTrans : CblasNoTrans; }
static kg_op other_op(kg_op op) { return op == KG_TRANSPOSED ? KG_AS_IS : KG_TRANSPOSED; }

/* BLAS rejects a leading dimension of 0 even for an empty matrix. */
static int lead(size_t dimension) { return dimension ? (int)dimension : 1; }

/* Where row i of op(A) starts. */
static const double *row_of(kg_op op, const double *a, size_t lda, size_t i) {
    return i ? a + (op == KG_AS_IS ? i : i * lda) : a;
}

static void multiply_block(const operands *o, span rows, span columns) {
    cblas_dgemm(CblasColMajor, blas_op(o->op_a), blas_op(o->op_b), rows.count, columns.count,
                (int)o->k, o->alpha, row_of(o->op_a, o->a, o->lda, rows.first), lead(o->lda),
                row_of(other_op(o->op_b), o->b, o->ldb, columns.first), lead(o->ldb), o->beta,
                o->c + rows.first + columns.first * o->ldc, lead(o->ldc));
}

static void gemm_piece(const operands *o, size_t i) {
    multiply_block(o, piece_of(o->m, o->down, i % o->down), piece_of(o->n, o->across, i / o->down));
}

void kg_gemm(int threads, kg_op op_a, kg_op op_b, size_t m, size_t n, size_t k, double alpha,
             const double *a, size_t lda, const double *b, size_t ldb, double beta, double *c,
             size_t ldc) {
    /* A piece packs its rows of A and its columns of B, so the squarest pieces pack least. */
    const size_t pieces = pieces_for(threads, kg_max(m, n), products(m, n, k));
    size_t down = 1;
    for (size_t d = 2; d <= pieces; d++) {
        if (pieces % d == 0 && m * (pieces / d) + n * d < m * (pieces / down) + n * down) {
            down = d;
        }
    }
    run(threads, pieces, gemm_piece,
        &(operands){.op_a = op_a,
                    .op_b = op_b,
                    .m = m,
                    .n = n,
                    .k = k,
                    .alpha = alpha,
                    .beta = beta,
                    .a = a,
                    .b = b,
                    .c = c,
                    .lda = lda,
                    .ldb = ldb,
                    .ldc = ldc,
                    .down = down,
                    .across = pieces / down});
}

static void gemv_piece(const operands *o, size_t i) {
    const bool as_is = o->op_a == KG_AS_IS;
    const span part = piece_of(as_is ? o->m : o->n, o->down, i);
    cblas_dgemv(CblasColMajor, blas_op(o->op_a), as_is ? part.count : (int)o->m,
                as_is ? (int)o->n : part.count, o->alpha, row_of(o->op_a, o->a, o->lda, part.first),
                lead(o->lda), o->b, 1, o->beta, o->c + part.first, 1);
}

void kg_gemv(int threads, kg_op op, size_t m, size_t n, double alpha, const double *a, size_t lda,
             const double *x, double beta, double *y) {
    const size_t pieces =
        pieces_for(threads, op == KG_AS_IS ? m : n, (double)m * (double)n / PIECE_ENTRIES);
    run(threads, pieces, gemv_piece,
        &(operands){.op_a = op,
                    .m = m,
                    .n = n,
                    .alpha = alpha,
                    .beta = beta,
                    .a = a,
                    .b = x,
                    .c = y,
                    .lda = lda,
                    .down = pieces});
}

/* The squares below the diagonal come first, and the triangles, half as long, fill in the end. */
static void syrk_piece(const operands *o, size_t i) {
    const size_t side = o->down;
    for (size_t row = 1; row < side; i -= row++) {
        if (i < row) {
            multiply_block(o, piece_of(o->n, side, row), piece_of(o->n, side, i));
            return;
        }
    }
    const span part = piece_of(o->n, side, i);
    cblas_dsyrk(CblasColMajor, CblasLower, blas_op(o->op_a), part.count, (int)o->k, o->alpha,
                row_of(o->op_a, o->a, o->lda, part.first), lead(o->lda), o->beta,
                o->c + part.first * (o->ldc + 1), lead(o->ldc));
}

/* A triangle with `side` pieces a side is the work of side²/2 squares, which the threads do in
 * rounds. This is the least side that leaves them idle for at most a tenth of the time. */
static size_t triangle_side(size_t threads) {
    size_t side = threads > 1 ? 2 : 1;
    while (threads > 1) {
        const size_t rounds = (side * side + 2 * threads - 1) / (2 * threads);
        if (10 * side * side >= 9 * 2 * threads * rounds) {
            break;
        }
        side++;
    }
    return side;
}

void kg_syrk(int threads, kg_op op, size_t n, size_t k, double alpha, const double *a, size_t lda,
             double beta, double *c, size_t ldc) {
    const size_t side = triangle_side(pieces_for(threads, n, products(n, n, k) / 2));
    run(threads, side * (side + 1) / 2, syrk_piece,
        &(operands){.op_a = op,
                    .op_b = other_op(op),
                    .n = n,
                    .k = k,
                    .alpha = alpha,
                    .beta = beta,
                    .a = a,
                    .b = a,
                    .c = c,
                    .lda = lda,
                    .ldb = lda,
                    .ldc = ldc,
                    .down = side});
}

/* B·L⁻ᵀ by halves, which leaves most of the work to the product's kernel, as it is the faster. */
static void solve_rows(int m, int n, const double *l, size_t ldl, double *b, size_t ldb) {
    if (n <= SOLVE_LEAF) {
        cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, m, n, 1, l,
                    lead(ldl), b, lead(ldb));
        return;
    }
    const int half = n / 2 / GRAIN * GRAIN;
    double *rest = b + (size_t)half * ldb;
    solve_rows(m, half, l, ldl, b, ldb);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, m, n - half, half, -1, b, lead(ldb),
                l + half, lead(ldl), 1, rest, lead(ldb));
    solve_rows(m, n - half, l + (size_t)half * (ldl + 1), ldl, rest, ldb);
}

/* From the left a triangle treats each column apart, and from the right each row. */
static void triangle_piece(const operands *o, size_t i) {
    const span rows = piece_of(o->m, o->down, i % o->down);
    const span columns = piece_of(o->n, o->across, i / o->down);
    if (o->solve && o->side == KG_RIGHT && o->op_a == KG_TRANSPOSED) {
        solve_rows(rows.count, columns.count, o->a, o->lda, o->c + rows.first, o->ldc);
        return;
    }
    (o->solve ? cblas_dtrsm : cblas_dtrmm)(
        CblasColMajor, o->side == KG_LEFT ? CblasLeft : CblasRight, CblasLower, blas_op(o->op_a),
        CblasNonUnit, rows.count, columns.count, 1, o->a, lead(o->lda),
        o->c + rows.first + columns.first * o->ldc, lead(o->ldc));
}

static void apply_triangle(int threads, bool solve, kg_side side, kg_op op, size_t m, size_t n,
                           const double *l, size_t ldl, double *b, size_t ldb) {
    const bool left = side == KG_LEFT;
    const size_t pieces = pieces_for(threads, left ? n : m, products(m, n, left ? m : n) / 2);
    run(threads, pieces, triangle_piece,
        &(operands){.solve = solve,
                    .side = side,
                    .op_a = op,
                    .m = m,
                    .n = n,
                    .a = l,
                    .c = b,
                    .lda = ldl,
                    .ldc = ldb,
                    .down = left ? 1 : pieces,
                    .across = left ? pieces : 1});
}

/* One column, a block of L's columns at a time, so that threads share the reading of L. */
static void solve_column(int threads, kg_op op, size_t m, const double *l, size_t ldl, double *b) {
    const size_t width = threads > 1 && m > 4 * SOLVE_BLOCK ? SOLVE_BLOCK : kg_max(m, 1);
    const size_t blocks = (m + width - 1) / width;
    for (size_t step = 0; step < blocks; step++) {
        const size_t first = (op == KG_AS_IS ? step : blocks - 1 - step) * width;
        const size_t count = kg_min(width, m - first);
        const size_t below = m - first - count;
        const double *corner = l + first + first * ldl;
        if (op == KG_TRANSPOSED && below > 0) {
            kg_gemv(threads, op, below, count, -1, corner + count, ldl, b + first + count, 1,
                    b + first);
        }
        cblas_dtrsv(CblasColMajor, CblasLower, blas_op(op), CblasNonUnit, (int)count, corner,
                    lead(ldl), b + first, 1);
        if (op == KG_AS_IS && below > 0) {
            kg_gemv(threads, op, below, count, -1, corner + count, ldl, b + first, 1,
                    b + first + count);
        }
    }
}

void kg_trsm(int threads, kg_side side, kg_op op, size_t m, size_t n, const double *l, size_t ldl,
             double *b, size_t ldb) {
    if (side == KG_LEFT && n == 1) { /* dtrsm would copy all of L for the one column */
        solve_column(threads, op, m, l, ldl, b);
        return;
    }
    apply_triangle(threads, true, side, op, m, n, l, ldl, b, ldb);
}

void kg_trmm(int threads, kg_side side, kg_op op, size_t m, size_t n, const double *l, size_t ldl,
             double *b, size_t ldb) {
    apply_triangle(threads, false, side, op, m, n, l, ldl, b, ldb);
}

void kg_mirror_lower(size_t n, double *a, size_t lda) {
    enum { TILE = 32 };
    for (size_t left = 0; left < n; left += TILE) {
        for (size_t i = left; i < n; i++) {
            for (size_t j = left; j < kg_min(left + TILE, i); j++) {
                a[j + i * lda] = a[i + j * lda];
            }
        }
    }
}

KG_WITH_FMA_IF_PRESENT static void add_row_products(size_t m, size_t n, const double *a,
                                                    const double *b, size_t ld,
                                                    double *restrict sums) {
    for (size_t j = 0; j < n; j++) {
#pragma omp simd
        for (size_t i = 0; i < m; i++) {
            sums[i] += a[i + j * ld] * b[i + j * ld];
        }
    }
}

void kg_add_row_products(size_t m, size_t n, const double *a, const double *b, size_t ld,
                         double *sums) {
    add_row_products(m, n, a, b, ld, sums);
}

double kg_dot(size_t n, const double *x, const double *y) { return cblas_ddot((int)n, x, 1, y, 1); }

double kg_max_norm(size_t n, const double *x) {
    double largest = 0;
    for (size_t i = 0; i < n; i++) {
        largest = fmax(largest, fabs(x[i]));
    }
    return largest;
}

double kg_norm(size_t n, const double *x) { return cblas_dnrm2((int)n, x, 1); }
