/* Points and covariances in doubles: validity, derivatives and vector widths. */
#include "covariance/stationary/prepared.h"
#include "numeric/dense.h"
#include "support/check.h"
#include "support/kernels.h"

enum { LAGS = KG_CHUNK + 7 };

static double *normals(kg_arena *arena, kg_random *random, size_t count, double sd) {
    double *numbers = KG_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = sd * kg_random_normal(random);
    }
    return numbers;
}

static void every_kernel_is_positive_semidefinite(void **state) {
    enum { N = 41 };
    for (size_t c = 0; c < 100; c++) {
        kg_arena arena = {0};
        kg_random random = kg_random_new(5, c);
        const krigo_geometry geometry = c % 5 ? KRIGO_PLANE : KRIGO_SPHERE;
        const size_t d = c % 5 ? c % 5 : 2 + c / 5 % 2;
        const kernel_text text = random_kernel(&random, geometry, d, c % 5 ? 30 : 5000);
        const kg_covariance *covariance = covariance_from(*state, &arena, text.text, geometry, d);
        const kg_points points =
            points_from(*state, &arena, covariance, N, normals(&arena, &random, N * d, 18));
        double matrix[N * N];
        double eigenvalues[N];
        kg_covariance_block(covariance, &points, &points, matrix, NULL, N);
        for (size_t k = 0; k < (size_t)N * N; k++) {
            assert_true(matrix[k] == matrix[k / N + k % N * N]);
        }
        assert_ok(*state, kg_eigen(*state, N, matrix, N, false, eigenvalues));
        assert_true(eigenvalues[0] > -1e-14 * eigenvalues[N - 1]);
        kg_arena_free(&arena);
    }
}

/* Values in the first LAGS numbers, then the derivative by each parameter, all taken as free. */
static double *at_lags(krigo_context *context, kg_arena *arena, kg_kernel kernel,
                       const kg_simd *simd, const double *lags) {
    for (size_t p = 0; p < kernel.parameter_count; p++) {
        kernel.parameters[p].free = true;
    }
    const kg_covariance *covariance = NULL;
    assert_ok(context, kg_covariance_of_kernel(context, arena, &kernel, &covariance));
    ((kg_prepared *)covariance->state)->simd = simd;
    double *out = KG_NEW(arena, double, (1 + kernel.parameter_count) * LAGS);
    kg_covariance_at_lags(covariance, LAGS, lags, LAGS, out, out + LAGS, LAGS);
    return out;
}

/* Case c: a random kernel, and lags that include zero, a tiny one and a huge one. */
static const double *draw_case(krigo_context *context, kg_arena *arena, size_t c,
                               kg_kernel *kernel) {
    kg_random random = kg_random_new(6, c);
    const size_t d = c % 2 ? 2 : 1 + c / 2 % 4;
    const kernel_text text = random_kernel(&random, KRIGO_PLANE, d, 1);
    assert_ok(context, kg_kernel_parse(context, text.text, KRIGO_PLANE, d, kernel));
    double *lags = normals(arena, &random, d * LAGS, 0.5);
    for (size_t a = 0; a < d; a++) {
        lags[a * LAGS + 3] = 0;
        lags[a * LAGS + 4] *= 1e-25;
        lags[a * LAGS + 5] *= 1e150;
    }
    return lags;
}

static kg_kernel nudged(kg_kernel kernel, size_t p, double step) {
    kg_parameter *parameter = &kernel.parameters[p];
    parameter->value +=
        kg_is_angle(parameter->role) ? step * 180 / M_PI : parameter->value * expm1(step);
    return kernel;
}

static void derivatives_match_differences(void **state) {
    const kg_simd *simd = kg_simd_available(0);
    const double step = 1e-7;
    for (size_t c = 0; c < 24; c++) {
        kg_arena arena = {0};
        kg_kernel kernel;
        const double *lags = draw_case(*state, &arena, c, &kernel);
        const double *got = at_lags(*state, &arena, kernel, simd, lags);
        for (size_t p = 0; p < kernel.parameter_count; p++) {
            const double *up = at_lags(*state, &arena, nudged(kernel, p, step), simd, lags);
            const double *down = at_lags(*state, &arena, nudged(kernel, p, -step), simd, lags);
            for (size_t i = 0; i < LAGS; i++) {
                assert_near(got[(1 + p) * LAGS + i], (up[i] - down[i]) / (2 * step),
                            1e-7 * kg_kernel_variance(&kernel));
            }
        }
        kg_arena_free(&arena);
    }
}

static void every_width_matches_the_portable_one(void **state) {
    assert_string_equal(krigo_simd_name(), kg_simd_available(0)->name);
    for (size_t rank = 0; kg_simd_available(rank); rank++) {
        print_message("Vector width covered: %s\n", kg_simd_available(rank)->name);
    }
    for (size_t c = 0; c < 40; c++) {
        kg_arena arena = {0};
        kg_kernel kernel;
        const double *lags = draw_case(*state, &arena, c, &kernel);
        const double *want = at_lags(*state, &arena, kernel, &kg_simd_portable, lags);
        for (size_t rank = 0; kg_simd_available(rank + 1); rank++) {
            const double *got = at_lags(*state, &arena, kernel, kg_simd_available(rank), lags);
            for (size_t i = 0; i < (1 + kernel.parameter_count) * LAGS; i++) {
                assert_near(got[i], want[i],
                            4e-15 * fmax(kg_kernel_variance(&kernel), fabs(want[i])));
            }
        }
        kg_arena_free(&arena);
    }
}

/* With a scale of 1 on one axis the argument is the lag itself, and has no error of its own. */
static void every_width_has_exp_within_two_units(void **state) {
    (void)state;
    const kg_radial radial = {.height = 1, .dimensions = 1, .scales = {1}};
    const double origin = 0;
    kg_random random = kg_random_new(1, 0);
    for (size_t rank = 0; kg_simd_available(rank); rank++) {
        for (int chunk = 0; chunk < 400; chunk++) {
            double x[KG_CHUNK], got[KG_CHUNK];
            for (size_t i = 0; i < KG_CHUNK; i++) {
                x[i] = ldexp(KG_LAST_DECAY * kg_random_uniform(&random), -chunk % 16);
            }
            const kg_lags lags = {KG_CHUNK, KG_CHUNK, x, NULL, &origin, &origin};
            kg_simd_available(rank)->evaluate(&radial, &lags, got, NULL);
            for (size_t i = 0; i < KG_CHUNK; i++) {
                assert_true(fabsl(got[i] / expl(-(long double)x[i]) - 1) <= 2 * KG_UNIT);
            }
        }
    }
}

static void one_place_on_the_sphere_is_one_point(void **state) {
    const double sites[] = {180, 10,    20, 90,   -180, 10,           -77,
                            90,  380.5, -3, 20.5, -3,   20.5 + 4e-15, -3};
    const size_t want[] = {0, 1, 0, 1, 4, 4, 6};
    enum { N = KG_COUNT(want) };
    kg_arena arena = {0};
    const kg_covariance *nugget =
        covariance_from(*state, &arena, "nugget(variance=1)", KRIGO_SPHERE, 2);
    const kg_points points = points_from(*state, &arena, nugget, N, sites);
    size_t first[N];
    double matrix[N * N];
    assert_ok(*state, kg_points_first_alike(*state, &points, first));
    assert_memory_equal(first, want, sizeof want);
    kg_points gathered;
    assert_ok(*state, kg_points_gather(*state, &arena, &points, want, N, &gathered));
    kg_covariance_block(nugget, &points, &gathered, matrix, NULL, N);
    for (size_t k = 0; k < (size_t)N * N; k++) {
        assert_near(matrix[k], want[k % N] == want[k / N], 0);
    }
    kg_arena_free(&arena);
}

static void impossible_sites_are_refused_by_line(void **state) {
    const double bad[][2] = {{10, 91}, {181000, 33}, {NAN, 0}, {0, 1e151}};
    for (size_t c = 0; c < KG_COUNT(bad); c++) {
        kg_arena arena = {0};
        kg_points points;
        const krigo_sites sites = {
            .count = 1, .dimensions = 2, .coordinates = bad[c], .lines = &(size_t){17}};
        assert_status(
            *state,
            kg_points_embed(*state, &arena, c < 2 ? KRIGO_SPHERE : KRIGO_PLANE, &sites, &points),
            KRIGO_INVALID_INPUT);
        assert_mentions(krigo_message(*state), "line 17");
    }
}

static void a_given_matrix_is_returned_as_it_is(void **state) {
    const double matrix[9] = {1, 2, 3, 2, 4, 5, 3, 5, 6};
    kg_arena arena = {0};
    const kg_covariance *covariance = NULL;
    kg_points points;
    assert_ok(*state, kg_covariance_of_matrix(*state, &arena, 3, matrix, &covariance, &points));
    const kg_points last_two = kg_points_slice(&points, 1, 2);
    double high[6];
    double low[6] = {1, 1, 1, 1, 1, 1};
    kg_covariance_block(covariance, &points, &last_two, high, low, 3);
    assert_memory_equal(high, matrix + 3, sizeof high);
    assert_memory_equal(low, (double[6]){0}, sizeof low);
    kg_covariance_diagonal(covariance, &last_two, high, NULL);
    assert_true(high[0] == 4 && high[1] == 6);
    kg_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {test_with_context(every_kernel_is_positive_semidefinite),
                                       test_with_context(derivatives_match_differences),
                                       test_with_context(every_width_matches_the_portable_one),
                                       test_with_context(every_width_has_exp_within_two_units),
                                       test_with_context(one_place_on_the_sphere_is_one_point),
                                       test_with_context(impossible_sites_are_refused_by_line),
                                       test_with_context(a_given_matrix_is_returned_as_it_is)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
