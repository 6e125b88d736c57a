/* Neighbour search and the max-min ordering against brute force, and the batched small systems
 * against LAPACK. */
#include "support/check.h"

#include "base/random.h"
#include "geometry/adjacent.h"
#include "geometry/ordering.h"
#include "numeric/batch.h"
#include "numeric/dense.h"

#include <stdlib.h>

enum { MOST = 700, WANTED = 12 };

typedef enum { SCATTERED, LATTICE, FEW_PLACES, CLUSTERED, LAYOUTS } layout;

static kg_points lay_out(kg_arena *arena, kg_random *random, layout kind, size_t n, size_t d) {
    double *x = KG_NEW(arena, double, (n * d));
    for (size_t i = 0; i < n * d; i++) {
        const double u = kg_random_uniform(random);
        const double choices[] = {u, floor(30 * u), floor(2 * u), pow(u, 12)};
        x[i] = choices[kind];
    }
    return (kg_points){.count = n, .dimensions = d, .stride = n, .x = x};
}

static double square_between(const kg_points *points, size_t i, size_t j) {
    double sum = 0;
    for (size_t a = 0; a < points->dimensions; a++) {
        const double lag = kg_axis(points, a)[i] - kg_axis(points, a)[j];
        sum += lag * lag;
    }
    return sum;
}

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void check_order(const kg_points *points, const size_t *order, const double *spacing) {
    const size_t n = points->count;
    bool taken[MOST] = {false};
    double squares[MOST];
    for (size_t i = 0; i < n; i++) {
        squares[i] = INFINITY;
    }
    for (size_t rank = 0; rank < n; rank++) {
        const size_t next = order[rank];
        const double own = sqrt(squares[next]);
        assert_false(taken[next]);
        assert_true(spacing[rank] == own);
        for (size_t i = 0; i < n; i++) {
            assert_true(taken[i] || own >= KG_MAXMIN_SLACK * sqrt(squares[i]) * (1 - 1e-15));
            squares[i] = fmin(squares[i], square_between(points, i, next));
        }
        taken[next] = true;
    }
}

static void check_earlier_neighbors(const kg_tree *tree, const kg_points *points,
                                    const size_t *order, size_t rank) {
    double query[4], all[MOST], squares[WANTED];
    kg_index labels[WANTED];
    for (size_t a = 0; a < points->dimensions; a++) {
        query[a] = kg_axis(points, a)[order[rank]];
    }
    for (size_t earlier = 0; earlier < rank; earlier++) {
        all[earlier] = square_between(points, order[earlier], order[rank]);
    }
    qsort(all, rank, sizeof *all, rising);
    kg_nearest nearest = {.wanted = WANTED, .labels = labels, .squares = squares};
    kg_tree_nearest(tree, query, rank, &nearest);
    assert_int_equal(nearest.count, kg_min(WANTED, rank));
    for (size_t i = 0; i < nearest.count; i++) {
        assert_true(labels[i] < rank && squares[i] == all[i]);
        assert_true(square_between(points, order[labels[i]], order[rank]) == all[i]);
        for (size_t j = 0; j < i; j++) {
            assert_int_not_equal(labels[i], labels[j]);
        }
    }
}

/* Among all points but the hidden ones, and among the earlier ones. */
static void check_adjacent(const kg_tree *tree) {
    bool hidden[MOST];
    for (size_t i = 0; i < tree->count; i++) {
        hidden[i] = i % 5 == 0;
    }
    double sparseness[2] = {0};
    for (size_t k = 0; k < 2 * tree->count; k++) {
        const size_t position = k / 2, below = k % 2 ? tree->labels[position] : tree->count;
        double squares[2][WANTED];
        kg_index labels[2][WANTED];
        kg_nearest want = {WANTED, 0, labels[0], squares[0], k % 2 ? NULL : hidden};
        kg_nearest got = {WANTED, 0, labels[1], squares[1], want.hidden};
        kg_tree_nearest(tree, kg_tree_point(tree, position), below, &want);
        kg_tree_adjacent(tree, position, below, &sparseness[k % 2], &got);
        assert_int_equal(got.count, want.count);
        for (size_t i = 0; i < got.count; i++) {
            const bool tied = i + 1 == got.count || squares[0][i] == squares[0][i + 1] ||
                              (i > 0 && squares[0][i] == squares[0][i - 1]);
            assert_true(squares[1][i] == squares[0][i] && (tied || labels[1][i] == labels[0][i]));
            assert_true(labels[1][i] < below && !(got.hidden && hidden[labels[1][i]]));
        }
    }
}

static void order_and_neighbors_equal_brute_force(void **state) {
    kg_random random = kg_random_new(1, 0);
    for (size_t trial = 0; trial < 48; trial++) {
        kg_arena arena = {0};
        const size_t n = trial < 16 ? trial + 1 : 1 + kg_random_below(&random, MOST);
        const kg_points points = lay_out(&arena, &random, trial % LAYOUTS, n, 1 + trial / 4 % 4);
        size_t order[MOST];
        double spacing[MOST];
        kg_tree tree;
        assert_ok(*state, kg_tree_new(*state, &arena, &points, 2 + trial % 15, &tree));
        assert_ok(*state, kg_order_maxmin(*state, &tree, order, spacing));
        check_order(&points, order, spacing);
        check_adjacent(&tree);
        for (size_t rank = 0; rank < n; rank += 1 + rank / 20) {
            check_earlier_neighbors(&tree, &points, order, rank);
        }
        kg_arena_free(&arena);
    }
}

enum { SIZE = 15, ENTRIES = SIZE * (SIZE + 1) / 2, STRIDE = SIZE * KG_LANES, VECTORS = 7 };

static void check_batch(const kg_batch_ops *ops, size_t n, kg_random *random) {
    _Alignas(32) double a[ENTRIES * KG_LANES], x[SIZE * KG_LANES], y[VECTORS * STRIDE];
    double dense[KG_LANES][SIZE * SIZE], last[KG_LANES];
    for (size_t lane = 0; lane < KG_LANES; lane++) {
        for (size_t i = 0; i < n; i++) {
            x[i * KG_LANES + lane] = kg_random_normal(random);
            for (size_t j = 0; j <= i; j++) {
                a[(kg_packed(i) + j) * KG_LANES + lane] = dense[lane][i + j * n] =
                    kg_random_uniform(random) + (i == j ? SIZE : 0);
            }
        }
    }
    for (size_t c = 0; c < VECTORS; c++) {
        ops->product(n, a, x, y + c * STRIDE);
    }
    ops->cholesky(n, a, last);
    ops->forward(n, a, VECTORS, y, STRIDE);
    for (size_t c = 1; c < VECTORS; c++) {
        assert_memory_equal(y, y + c * STRIDE, n * KG_LANES * sizeof *y);
    }
    ops->backward(n, a, y);
    for (size_t lane = 0; lane < KG_LANES; lane++) {
        assert_int_equal(kg_cholesky(1, n, dense[lane], n), n);
        assert_near(sqrt(last[lane]), dense[lane][n * n - 1], 1e-13);
        for (size_t i = 0; i < n; i++) {
            assert_near(y[i * KG_LANES + lane], x[i * KG_LANES + lane], 1e-13);
            for (size_t j = 0; j < i; j++) {
                assert_near(a[(kg_packed(i) + j) * KG_LANES + lane], dense[lane][i + j * n], 1e-13);
            }
        }
    }
}

static void batches_agree_with_lapack(void **state) {
    (void)state;
    kg_random random = kg_random_new(2, 0);
    for (size_t n = 1; n <= SIZE; n++) {
        check_batch(&kg_batch_portable, n, &random);
        check_batch(kg_batch(), n, &random);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(order_and_neighbors_equal_brute_force),
        cmocka_unit_test(batches_agree_with_lapack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
