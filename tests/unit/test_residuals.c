/* The errors with which a system predicts its own readings, in closed form and from neighbours. */
#include "support/check.h"
#include "support/drawn.h"
#include "support/kernels.h"

#include "base/random.h"
#include "engine/residuals.h"
#include "krigo/predict.h"

#define KERNEL "matern32(variance=1, length=0.15)"
#define SHARED "exponential(variance=0.1, length=0.3)"
#define NOISE 0.1

static const size_t COUNTS[] = {600, 1200}; /* each side of the closed forms' limit */

static krigo_model *true_model(krigo_context *context) {
    const krigo_model_spec spec = {2, KERNEL, .noise = KRIGO_NOISE_SD, .mean = KRIGO_MEAN_LINEAR,
                                   .noise_sd = NOISE};
    krigo_model *model = NULL;
    assert_ok(context, krigo_model_new(context, &spec, &model));
    return model;
}

static drawn with_trend(krigo_context *context, kg_arena *arena, size_t count) {
    const drawn data = draw_readings(context, arena, KERNEL, 2, count, NOISE, count);
    for (size_t i = 0; i < count; i++) {
        data.values[i] += 50 + 30 * data.coordinates[2 * i];
    }
    return data;
}

static kg_residuals residuals_of(krigo_context *context, kg_arena *arena, const drawn *data,
                                 bool innovations) {
    krigo_model *model = true_model(context);
    const size_t n = data->readings.sites.count;
    kg_problem problem;
    kg_detrended detrended;
    kg_residuals found;
    assert_ok(context, kg_problem_new(context, arena, model, &data->readings, &problem));
    assert_ok(context, kg_detrend(context, arena, n, &problem.z, &detrended));
    assert_ok(context,
              innovations
                  ? kg_innovations(context, arena, &problem.system, &detrended, NULL, &found)
                  : kg_residuals_left_out(context, arena, &problem.system, &detrended, &found));
    kg_residuals by_row = {n, KG_NEW(arena, double, n), KG_NEW(arena, double, n)};
    for (size_t i = 0; i < n; i++) {
        by_row.errors[problem.origin[i]] = found.errors[i];
        by_row.sds[problem.origin[i]] = found.sds[i];
    }
    krigo_model_free(model);
    return by_row;
}

static drawn rows_of(kg_arena *arena, const drawn *data, const size_t *rows, size_t count) {
    drawn some = {.coordinates = KG_NEW(arena, double, 2 * count),
                  .values = KG_NEW(arena, double, count)};
    for (size_t k = 0; k < 2 * count; k++) {
        some.coordinates[k] = data->coordinates[2 * rows[k / 2] + k % 2];
        some.values[k / 2] = data->values[rows[k / 2]];
    }
    some.readings =
        (krigo_readings){{count, 2, .coordinates = some.coordinates}, .values = some.values};
    return some;
}

/* The last dozen readings repeat the first eight, four of them twice. */
static drawn with_repeats(krigo_context *context, kg_arena *arena, size_t count) {
    const drawn data = with_trend(context, arena, count);
    for (size_t k = 0; k < 24; k++) {
        const size_t to = count - 1 - k / 2, from = k / 2 % 8;
        data.coordinates[2 * to + k % 2] = data.coordinates[2 * from + k % 2];
        data.values[to] = data.values[from] + NOISE * sin((double)k);
    }
    return data;
}

/* The error and the sd of reading i, from a posterior on the other sites. */
static kg_mean_sd refitted(krigo_context *context, kg_arena *arena, const drawn *data, size_t i) {
    size_t *rows = KG_NEW(arena, size_t, data->readings.sites.count), count = 0;
    for (size_t j = 0; j < data->readings.sites.count; j++) {
        rows[count] = j;
        count += data->coordinates[2 * j] != data->coordinates[2 * i];
    }
    const drawn rest = rows_of(arena, data, rows, count), one = rows_of(arena, data, &i, 1);
    krigo_model *model = true_model(context);
    krigo_posterior *posterior = NULL;
    double mean = 0, sd = 0;
    assert_ok(context, krigo_posterior_new(context, model, &rest.readings, NULL, &posterior));
    assert_ok(context, krigo_predict(context, posterior, &one.readings.sites,
                                     &(krigo_predictions){.mean = &mean, .sd_obs = &sd}, NULL));
    krigo_posterior_free(posterior);
    krigo_model_free(model);
    return (kg_mean_sd){data->values[i] - mean, sd};
}

static void leaving_a_site_out_equals_doing_it(void **state) {
    kg_arena arena = {0};
    const drawn data = with_repeats(*state, &arena, 40);
    const kg_residuals got = residuals_of(*state, &arena, &data, false);
    for (size_t i = 0; i < got.count; i++) {
        const kg_mean_sd want = refitted(*state, &arena, &data, i);
        assert_near(got.errors[i], want.mean, 1e-10);
        assert_near(got.sds[i], want.sd, 1e-10);
    }
    kg_arena_free(&arena);
}

static void neighbours_leave_a_site_out_nearly_as_well(void **state) {
    kg_arena arena = {0};
    const drawn data = with_repeats(*state, &arena, 1001);
    const kg_residuals got = residuals_of(*state, &arena, &data, false);
    for (size_t i = 0; i < got.count; i += 500) { /* two at one site, and one alone */
        const kg_mean_sd want = refitted(*state, &arena, &data, i);
        assert_near(got.errors[i], want.mean, 0.3 * want.sd);
        assert_near(got.sds[i] / want.sd, 1.01, 0.01);
    }
    kg_arena_free(&arena);
}

static void a_noise_matrix_counts_as_the_same_term_in_the_kernel(void **state) {
    enum { N = 1001 };
    kg_arena arena = {0};
    const drawn data = draw_readings(*state, &arena, KERNEL, 2, N, NOISE, 1);
    const char *const kernels[] = {KERNEL " + " SHARED, KERNEL, SHARED};
    kg_system systems[3];
    for (size_t k = 0; k < 3; k++) {
        systems[k] =
            (kg_system){.covariance = covariance_from(*state, &arena, kernels[k], KRIGO_PLANE, 2),
                        .noise.sd = NOISE};
        systems[k].points = points_from(*state, &arena, systems[k].covariance, N, data.coordinates);
    }
    double *matrix = KG_NEW(&arena, double, (size_t)N *N);
    kg_covariance_block(systems[2].covariance, &systems[2].points, &systems[2].points, matrix, NULL,
                        N);
    for (size_t i = 0; i < N; i++) {
        matrix[i * (N + 1)] += NOISE * NOISE;
    }
    systems[1].noise = (kg_noise){.matrix = matrix, .order = N};
    kg_detrended y;
    kg_residuals found[2];
    assert_ok(*state, kg_detrend(*state, &arena, N, &(kg_columns){1, data.values, NULL}, &y));
    for (size_t k = 0; k < 2; k++) {
        assert_ok(*state, kg_residuals_left_out(*state, &arena, &systems[k], &y, &found[k]));
    }
    for (size_t i = 0; i < N; i++) {
        assert_near(found[1].errors[i], found[0].errors[i], 1e-10);
        assert_near(found[1].sds[i], found[0].sds[i], 1e-10);
    }
    kg_arena_free(&arena);
}

/* In standard errors, of the standardised residuals at sites less than about a spacing apart. */
static double correlation_nearby(const drawn *data, const kg_residuals *r) {
    const double *x = data->coordinates;
    double sum = 0, pairs = 0;
    for (size_t i = 0; i < r->count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (pow(x[2 * i] - x[2 * j], 2) + pow(x[2 * i + 1] - x[2 * j + 1], 2) <
                1 / (double)r->count) {
                sum += r->errors[i] / r->sds[i] * r->errors[j] / r->sds[j];
                pairs++;
            }
        }
    }
    return sum / sqrt(pairs);
}

static void innovations_are_white_and_errors_left_out_are_not(void **state) {
    for (size_t k = 0; k < KG_COUNT(COUNTS); k++) {
        kg_arena arena = {0};
        const double n = (double)COUNTS[k];
        const drawn data = with_trend(*state, &arena, COUNTS[k]);
        const kg_residuals r = residuals_of(*state, &arena, &data, true);
        const kg_residuals left_out = residuals_of(*state, &arena, &data, false);
        double sum = 0, squares = 0;
        for (size_t i = 0; i < r.count; i++) {
            sum += r.errors[i] / r.sds[i];
            squares += pow(r.errors[i] / r.sds[i], 2);
        }
        assert_near(sum, 0, 3 * sqrt(n));
        assert_near(squares, n, 3 * sqrt(2 * n));
        assert_near(correlation_nearby(&data, &r), 0, 3);
        assert_true(correlation_nearby(&data, &left_out) < -6);
        kg_arena_free(&arena);
    }
}

/* On a grid, distances tie. */
static void the_order_of_the_rows_does_not_matter(void **state) {
    for (size_t k = 0; k < 4 * KG_COUNT(COUNTS); k++) {
        kg_arena arena = {0};
        kg_random random = kg_random_new(k, 0);
        const size_t n = COUNTS[k / 4];
        const drawn data = draw_uneven_readings(&arena, n, k);
        for (size_t i = 0; k % 4 > 1 && i < 2 * n; i++) {
            data.coordinates[i] = (double)(i % 2 ? i / 64 : i / 2 % 32) / 32;
        }
        size_t *rows = KG_NEW(&arena, size_t, n);
        kg_random_permutation(&random, n, rows);
        const drawn shuffled = rows_of(&arena, &data, rows, n);
        const kg_residuals want = residuals_of(*state, &arena, &data, k % 2);
        const kg_residuals got = residuals_of(*state, &arena, &shuffled, k % 2);
        for (size_t i = 0; i < n; i++) {
            assert_near(got.errors[i], want.errors[rows[i]], 1e-9);
            assert_near(got.sds[i], want.sds[rows[i]], 1e-9);
        }
        kg_arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(leaving_a_site_out_equals_doing_it),
        test_with_context(neighbours_leave_a_site_out_nearly_as_well),
        test_with_context(a_noise_matrix_counts_as_the_same_term_in_the_kernel),
        test_with_context(innovations_are_white_and_errors_left_out_are_not),
        test_with_context(the_order_of_the_rows_does_not_matter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
