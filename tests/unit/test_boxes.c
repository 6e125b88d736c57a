/* Averages over boxes, against a dense midpoint rule. */
#include "covariance/stationary/support.h"
#include "support/check.h"
#include "support/kernels.h"

static const double origin[KG_MAX_BOX_DIMENSIONS];

/* The mean of k(x − y) over y in the box about 0. With x NULL it is the mean over x too, for which
 * the lag has a triangular density on a box twice the size. */
static double dense_mean(const kg_covariance *covariance, const double *sides, const double *x) {
    const size_t d = kg_min(covariance->dimensions, KG_MAX_BOX_DIMENSIONS);
    const size_t n = d == 1 ? 4000 : d == 2 ? 200 : 50;
    const size_t count = (size_t)pow((double)n, (double)d);
    kg_arena arena = {0};
    double *lags = KG_NEW(&arena, double, d *count);
    double *weights = KG_NEW(&arena, double, count);
    double *values = KG_NEW(&arena, double, count);
    for (size_t k = 0; k < count; k++) {
        weights[k] = 1 / (double)count;
        for (size_t a = 0, rest = k; a < d; a++, rest /= n) {
            const double t = ((double)(rest % n) + 0.5) / (double)n - 0.5;
            lags[a * count + k] = x ? x[a] - t * sides[a] : 2 * t * sides[a];
            weights[k] *= x ? 1 : 2 * (1 - 2 * fabs(t));
        }
    }
    kg_covariance_at_lags(covariance, count, lags, count, values, NULL, 0);
    double mean = 0;
    for (size_t k = 0; k < count; k++) {
        mean += weights[k] * values[k];
    }
    kg_arena_free(&arena);
    return mean;
}

static const kg_support *first_rule(krigo_context *context, kg_arena *arena,
                                    const kg_covariance *covariance, const double *sides) {
    const kg_support *support = NULL;
    assert_ok(context, kg_support_new(context, arena, covariance, sides, &support, &(double){0}));
    return support;
}

static size_t check_box(krigo_context *context, const char *text, size_t d, const double *sides) {
    kg_arena arena = {0};
    const kg_covariance *covariance = covariance_from(context, &arena, text, KRIGO_PLANE, d);
    kg_points box = points_from(context, &arena, covariance, 1, origin);
    box.support = first_rule(context, &arena, covariance, sides);
    double got = 0;
    kg_covariance_diagonal(covariance, &box, &got, NULL);
    assert_near(got, dense_mean(covariance, sides, NULL), 1e-3);
    const size_t count = box.support->nodes.count;
    assert_ok(context, kg_support_refine(context, &arena, covariance, box.support, &box.support));
    for (size_t k = 0; k < 4; k++) {
        double x[KG_MAX_BOX_DIMENSIONS] = {0};
        kg_rule_node(&box.support->nodes, box.support->nodes.count / 2, x); /* the worst place */
        for (size_t a = 0; k > 0 && a < d; a++) {
            x[a] = 0.3 * (double)(k - 1) * sides[a];
        }
        const kg_points point = points_from(context, &arena, covariance, 1, x);
        kg_covariance_block(covariance, &point, &box, &got, NULL, 1);
        assert_near(got, dense_mean(covariance, sides, x), 1e-3);
    }
    kg_arena_free(&arena);
    return count;
}

static void a_box_as_large_as_the_length_is_good_to_a_thousandth(void **state) {
    const char *const kernels[] = {
        "exponential(variance=1, length=1) + nugget(variance=5)", "spherical(variance=1, length=1)",
        "matern32(variance=1, length=1)", "gaussian(variance=1, length=1)"};
    for (size_t k = 0; k < KG_COUNT(kernels); k++) {
        for (size_t d = 1; d <= KG_MAX_BOX_DIMENSIONS; d++) {
            check_box(*state, kernels[k], d, (double[]){1, 1, 1});
        }
    }
    check_box(*state, "exponential(variance=1, length=3, ratio=0.2, azimuth=40)", 2,
              (double[3]){1, 0.2});
    check_box(*state, "periodic(variance=1, length=1, period=0.3)", 1, (double[3]){1});
}

/* Over a length s, the mean of exp(−|x − y|) is 2(s − 1 + exp(−s))/s². */
static void finer_rules_converge_and_then_end(void **state) {
    kg_arena arena = {0};
    const kg_covariance *covariance =
        covariance_from(*state, &arena, "exponential(variance=1, length=1)", KRIGO_PLANE, 1);
    const double exact = 2 * (2 + exp(-3)) / 9;
    const kg_support *rule = NULL;
    double error = 0;
    assert_ok(*state, kg_support_new(*state, &arena, covariance, (double[]){3}, &rule, &error));
    assert_true(error * error >= rule->variance - exact &&
                error * error < 2 * (rule->variance - exact));
    for (const kg_support *finer = rule; finer;) {
        rule = finer;
        assert_ok(*state, kg_support_refine(*state, &arena, covariance, rule, &finer));
    }
    assert_int_equal(rule->nodes.count, KG_MAX_BOX_NODES);
    assert_near(rule->variance, exact, 1e-10);
    kg_arena_free(&arena);
}

static void small_or_flat_boxes_take_few_nodes(void **state) {
    const char *kernel = "exponential(variance=1, length=1)";
    assert_int_equal(check_box(*state, kernel, 2, (double[3]){0.02, 0.02}), 16);
    assert_int_equal(check_box(*state, kernel, 2, (double[3]){0.001, 0}), 4);
}

static void sides_that_make_no_box_are_refused(void **state) {
    kg_arena arena = {0};
    const kg_support *support = NULL;
    const char *text = "exponential(variance=1, length=1)";
    const kg_covariance *plane = covariance_from(*state, &arena, text, KRIGO_PLANE, 2);
    const double sides[][2] = {{1, -1}, {0, 0}, {1, NAN}};
    for (size_t c = 0; c < KG_COUNT(sides); c++) {
        assert_status(*state,
                      kg_support_new(*state, &arena, plane, sides[c], &support, &(double){0}),
                      KRIGO_INVALID_INPUT);
    }
    kg_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(a_box_as_large_as_the_length_is_good_to_a_thousandth),
        test_with_context(finer_rules_converge_and_then_end),
        test_with_context(small_or_flat_boxes_take_few_nodes),
        test_with_context(sides_that_make_no_box_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
