/* The shortcut for dense targets, against the kernel itself and against extended precision. */
#include "support/check.h"
#include "support/kernels.h"

#include "posterior/certified/certified.h"
#include "posterior/certified/patch_layout.h"
#include "posterior/posterior.h"

enum { N = 500, T = 64 };

static const char *const kernels[] = {
    "exponential(variance=2, length=400)",
    "matern32(variance=1e6, length=150, ratio=0.4, azimuth=35)",
    "matern52(variance=1e-6, length=[100,300]) + nugget(variance=1e-7)",
    "gaussian(variance=1, length=60)",
    ("gaussian(variance=1, length=500) * matern32(variance=3, length=200) + "
     "exponential(variance=1, length=50)"),
};

/* A square kilometre far from the origin, and a rectangle of 80 m by 50 m in it. */
static const kg_rectangle box = {{500400, 4000600}, {40, 25}};
static double sites[2 * N], values[N], places[2 * T];

static void scatter(void) {
    kg_random random = kg_random_new(5, 0);
    for (size_t i = 0; i < N; i++) {
        sites[2 * i] = 500000 + 1000 * kg_random_uniform(&random);
        sites[2 * i + 1] = 4000000 + 1000 * kg_random_uniform(&random);
        values[i] = kg_random_normal(&random);
    }
    for (size_t i = 0; i < KG_COUNT(places); i++) {
        const double corner = (i / 2 >> i % 2) & 1 ? 1 : -1;
        const double offset = i < 8 ? corner : 2 * kg_random_uniform(&random) - 1;
        places[i] = box.centre[i % 2] + box.half[i % 2] * offset;
    }
    sites[0] = places[20];
    sites[1] = places[21];
}

static void every_series_is_within_its_bound(void **state) {
    static double coefficients[N * 210], errors[N * KG_DEGREES], exact[N * T];
    double terms[210];
    for (size_t k = 0; k < KG_COUNT(kernels); k++) {
        kg_arena arena = {0};
        const kg_covariance *covariance =
            covariance_from(*state, &arena, kernels[k], KRIGO_PLANE, 2);
        const kg_system system = {
            covariance, points_from(*state, &arena, covariance, N, sites), {.sd = 0}};
        const kg_points targets = points_from(*state, &arena, covariance, T, places);
        kg_smoothness smoothness;
        assert_true(kg_smoothness_of(covariance, &smoothness));
        assert_true(kg_expand(&arena, &system, &smoothness, &box, coefficients, errors));
        kg_covariance_block(covariance, &system.points, &targets, exact, NULL, N);
        for (size_t degree = KG_LOWEST_DEGREE; degree <= KG_HIGHEST_DEGREE; degree += 6) {
            for (size_t s = 0; s < T; s++) {
                kg_series_terms(&box, degree, places[2 * s], places[2 * s + 1], terms);
                for (size_t i = 0; i < N; i++) {
                    double sum = 0;
                    for (size_t j = 0; j < kg_series_length(degree); j++) {
                        sum += coefficients[i + j * N] * terms[j];
                    }
                    assert_near(sum, exact[i + s * N], errors[i + N * (degree - KG_LOWEST_DEGREE)]);
                }
            }
        }
        kg_arena_free(&arena);
    }
}

static void compare_patch(krigo_context *context, krigo_posterior *posterior, double tolerance) {
    enum { REPEATS = 100 }; /* so that the patch pays */
    static size_t indices[REPEATS * T];
    for (size_t i = 0; i < KG_COUNT(indices); i++) {
        indices[i] = i % T;
    }
    kg_arena arena = {0};
    kg_targets targets;
    const krigo_sites at = {.count = T, .dimensions = 2, .coordinates = places};
    assert_ok(context, kg_targets_new(context, &arena, posterior->model, &posterior->problem, &at,
                                      &targets));
    const kg_query query = {.count = T, .targets = &targets};
    const kg_solution *plain = NULL;
    const kg_solution *extended = NULL;
    assert_ok(context,
              kg_certified_solution(context, posterior->conditioned.certified, KG_DOUBLE, &plain));
    assert_ok(context, kg_certified_solution(context, posterior->conditioned.certified, KG_EXTENDED,
                                             &extended));

    kg_answer got[T] = {0};
    kg_answer want[T];
    kg_patchwork work = {plain, &targets, {0}, kg_query_error(plain, &query), tolerance, got, NULL};
    assert_true(kg_smoothness_of(posterior->model->covariance, &work.smoothness));
    const kg_patch patch = {box, indices, KG_COUNT(indices)};
    assert_ok(context, kg_solve_units(context, &arena, &patch, 1, &work));
    assert_true(kg_patch_answer(&work, &patch));
    const kg_tile tile = kg_tile_new(&arena, extended, &query, 0, 1, T);
    kg_tile_answer(&tile, indices, T, want);
    for (size_t s = 0; s < T; s++) {
        assert_true(got[s].within);
        assert_near(got[s].mean, want[s].mean, got[s].mean_bound);
        assert_near(got[s].variance, want[s].variance, got[s].variance_bound);
    }
    kg_arena_free(&arena);
}

static void answers_are_within_their_bounds_at_any_tolerance(void **state) {
    static const double sds[KG_COUNT(kernels)] = {0, 300, 3e-4, 0.5, 0.2};
    static double scaled[N];
    for (size_t k = 0; k < KG_COUNT(kernels); k++) {
        const krigo_model_spec spec = {.dimensions = 2,
                                       .kernel = kernels[k],
                                       .noise = KRIGO_NOISE_SD,
                                       .noise_sd = sds[k],
                                       .mean = (krigo_mean)(k % 3)};
        for (size_t i = 0; i < N; i++) {
            scaled[i] = values[i] * fmax(sds[k], k == 0 ? 0.1 : 0);
        }
        const krigo_readings readings = {
            .sites = {.count = N, .dimensions = 2, .coordinates = sites}, .values = scaled};
        krigo_model *model = NULL;
        krigo_posterior *posterior = NULL;
        assert_ok(*state, krigo_model_new(*state, &spec, &model));
        assert_ok(*state, krigo_posterior_new(*state, model, &readings, NULL, &posterior));
        compare_patch(*state, posterior, 1e-1);
        compare_patch(*state, posterior, 1e-5);
        krigo_posterior_free(posterior);
        krigo_model_free(model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(every_series_is_within_its_bound),
        test_with_context(answers_are_within_their_bounds_at_any_tolerance),
    };
    scatter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
