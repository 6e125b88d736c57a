/* Dense algebra, however it is cut among threads, against plain loops in long double. */
#include "base/random.h"
#include "numeric/dense.h"
#include "support/check.h"

#include <math.h>
#include <string.h>

/* Odd sizes, large enough to be cut; LD leaves a margin that no call may touch. */
enum { N = 301, LD = N + 6, SIZE = LD * LD };
static const int teams[] = {1, 2, 3, 8, 64};
static const size_t shapes[][3] = {{N, 203, 150}, {N, 5, N}, {3, N, N}, {N, N, 5}, {9, 7, 0}};

static double a[SIZE], b[SIZE], c[SIZE], want[SIZE], got[SIZE];

static void fill(double *x, uint64_t seed) {
    kg_random random = kg_random_new(seed, 0);
    for (size_t i = 0; i < SIZE; i++) {
        x[i] = kg_random_normal(&random);
    }
}

/* A well-conditioned lower triangle, with zeros or with NaN above it. */
static void fill_triangle(double *l, double above) {
    fill(l, 4);
    for (size_t j = 0; j < LD; j++) {
        for (size_t i = 0; i < LD; i++) {
            l[i + j * LD] = i < j ? above : (i == j) + l[i + j * LD] / 50;
        }
    }
}

static double entry(kg_op op, const double *x, size_t i, size_t j) {
    return op == KG_AS_IS ? x[i + j * LD] : x[j + i * LD];
}

/* want = c, but for its corner of m × n, or the corner's lower triangle: op(x)·op(y) + beta·c. */
static void multiply(kg_op op_x, kg_op op_y, const size_t shape[3], bool lower, const double *x,
                     const double *y, double beta) {
    memcpy(want, c, sizeof c);
    for (size_t j = 0; j < shape[1]; j++) {
        for (size_t i = lower ? j : 0; i < shape[0]; i++) {
            long double sum = beta * c[i + j * LD];
            for (size_t k = 0; k < shape[2]; k++) {
                sum += (long double)entry(op_x, x, i, k) * entry(op_y, y, k, j);
            }
            want[i + j * LD] = (double)sum;
        }
    }
}

static void assert_same(const double *x, const double *y) {
    for (size_t i = 0; i < SIZE; i++) {
        if (!(fabs(x[i] - y[i]) <= 1e-12)) {
            fail_msg("Row %zu, column %zu: %.17g, not %.17g", i % LD, i / LD, x[i], y[i]);
        }
    }
}

static int fill_all(void **state) {
    (void)state;
    fill(a, 1);
    fill(b, 2);
    fill(c, 3);
    return 0;
}

static double *copy_of(const double *x) { return memcpy(got, x, sizeof got); }

static void products(void **state) {
    (void)state;
    for (size_t trial = 0; trial < 4 * KG_COUNT(shapes); trial++) {
        const size_t *s = shapes[trial / 4];
        const kg_op op_a = trial % 2;
        const kg_op op_b = trial / 2 % 2;
        multiply(op_a, op_b, s, false, a, b, 0.5);
        for (size_t t = 0; t < KG_COUNT(teams); t++) {
            kg_gemm(teams[t], op_a, op_b, s[0], s[1], s[2], 1, a, LD, b, LD, 0.5, copy_of(c), LD);
            assert_same(got, want);
        }
    }
}

static void products_with_a_vector_and_with_the_transpose(void **state) {
    (void)state;
    for (kg_op op = KG_AS_IS; op <= KG_TRANSPOSED; op++) {
        multiply(op, KG_AS_IS, (size_t[]){op ? 250 : N, 1, op ? N : 250}, false, a, b, 0.5);
        for (size_t t = 0; t < KG_COUNT(teams); t++) {
            kg_gemv(teams[t], op, N, 250, 1, a, LD, b, 0.5, copy_of(c));
            assert_same(got, want);
        }
        multiply(op, !op, (size_t[]){N, N, 290}, true, a, a, 0.5);
        for (size_t t = 0; t < KG_COUNT(teams); t++) {
            kg_syrk(teams[t], op, N, 290, 1, a, LD, 0.5, copy_of(c), LD);
            assert_same(got, want);
        }
    }
}

static void triangles_multiply_and_solve(void **state) {
    (void)state;
    fill_triangle(a, 0);
    fill_triangle(b, NAN);
    for (size_t trial = 0; trial < 12; trial++) {
        const size_t m = shapes[trial / 4][0];
        const size_t n = shapes[trial / 4][1];
        const kg_side side = trial % 2;
        const kg_op op = trial / 2 % 2;
        if (side == KG_LEFT) {
            multiply(op, KG_AS_IS, (size_t[]){m, n, m}, false, a, c, 0);
        } else {
            multiply(KG_AS_IS, op, (size_t[]){m, n, n}, false, c, a, 0);
        }
        for (size_t t = 0; t < KG_COUNT(teams); t++) {
            kg_trmm(teams[t], side, op, m, n, b, LD, copy_of(c), LD);
            assert_same(got, want);
            kg_trsm(teams[t], side, op, m, n, b, LD, got, LD);
            assert_same(got, c);
        }
    }
}

/* The first `rank` columns of `a` times their transpose, in `want`. */
static void square(size_t rank) {
    multiply(KG_AS_IS, KG_TRANSPOSED, (size_t[]){N, N, rank}, true, a, a, 0);
}

static void factors_and_inverses(void **state) {
    (void)state;
    fill_triangle(a, 0);
    memcpy(c, a, sizeof a);
    square(N);
    memcpy(b, want, sizeof b);
    for (size_t t = 0; t < KG_COUNT(teams); t++) {
        assert_int_equal(kg_cholesky(teams[t], N, copy_of(b), LD), N);
        assert_same(got, a);

        kg_triangle_invert(teams[t], N, got, LD);
        multiply(KG_TRANSPOSED, KG_AS_IS, (size_t[]){N, N, N}, true, got, got, 0);
        kg_trmm(1, KG_LEFT, KG_AS_IS, N, N, a, LD, got, LD);
        for (size_t i = 0; i < (size_t)N * N; i++) {
            assert_true(fabs(got[i % N + i / N * LD] - (i % N == i / N)) < 1e-13);
        }
        kg_cholesky_invert(teams[t], N, copy_of(a), LD);
        assert_same(got, want);
    }
}

static void the_first_bad_pivot_is_named(void **state) {
    (void)state;
    static const size_t rows[] = {0, 75, 151, 152, N - 1};
    fill_triangle(a, 0);
    square(N);
    for (size_t trial = 0; trial < 2 * KG_COUNT(rows); trial++) {
        copy_of(want)[rows[trial / 2] * (LD + 1)] = trial % 2 ? NAN : -1;
        assert_int_equal(kg_cholesky(2, N, got, LD), rows[trial / 2]);
    }
}

static void pivoting_finds_the_rank_and_a_factor(void **state) {
    static const size_t ranks[] = {0, 1, 64, 150, N};
    fill_all(state);
    fill_triangle(a, 0);
    for (size_t trial = 0; trial < KG_COUNT(ranks); trial++) {
        krigo_context *context = krigo_context_new(&(krigo_settings){.threads = 3});
        size_t order[N];
        size_t rank = 0;
        square(ranks[trial]);
        assert_ok(context, kg_cholesky_pivoted(context, N, copy_of(want), LD, 1e-10, order, &rank));
        assert_int_equal(rank, ranks[trial]);
        for (size_t j = 0; j < N; j++) {
            assert_true(j == 0 || j >= rank || got[j * (LD + 1)] <= got[(j - 1) * (LD + 1)]);
            for (size_t i = j; i < N; i++) {
                double rest = want[kg_max(order[i], order[j]) + kg_min(order[i], order[j]) * LD];
                for (size_t k = 0; k < kg_min(j + 1, rank); k++) {
                    rest -= got[i + k * LD] * got[j + k * LD];
                }
                assert_true(fabs(rest) < 1e-13);
            }
        }
        krigo_context_free(context);
    }
}

/* Long enough for threads to share it. */
static void one_long_column_is_solved(void **state) {
    (void)state;
    enum { M = 1101 };
    static double l[M * M];
    for (size_t j = 0; j < M; j++) {
        for (size_t i = 0; i < M; i++) {
            l[i + j * M] = i < j ? NAN : (i == j) + a[(i + j * M) % SIZE] / 100;
        }
    }
    for (kg_op op = KG_AS_IS; op <= KG_TRANSPOSED; op++) {
        for (size_t t = 0; t < KG_COUNT(teams); t++) {
            memcpy(got, c, M * sizeof *got);
            kg_trmm(1, KG_LEFT, op, M, 1, l, M, got, M);
            kg_trsm(teams[t], KG_LEFT, op, M, 1, l, M, got, M);
            for (size_t i = 0; i < M; i++) {
                assert_near(got[i], c[i], 1e-12);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products),
        cmocka_unit_test(products_with_a_vector_and_with_the_transpose),
        cmocka_unit_test(triangles_multiply_and_solve),
        cmocka_unit_test(one_long_column_is_solved),
        cmocka_unit_test(factors_and_inverses),
        cmocka_unit_test(the_first_bad_pivot_is_named),
        cmocka_unit_test(pivoting_finds_the_rank_and_a_factor),
    };
    return cmocka_run_group_tests(tests, fill_all, NULL);
}
