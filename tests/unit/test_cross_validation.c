#include "krigo/validate.h"

#include "support/check.h"
#include "support/drawn.h"

enum { N = 24 };

#define MATERN "matern32(variance=1, length=0.3)"

typedef struct {
    double mean[N], sd[N], sd_obs[N];
} columns;

static krigo_predictions into(columns *c) {
    return (krigo_predictions){.mean = c->mean, .sd = c->sd, .sd_obs = c->sd_obs};
}

static krigo_status validate(krigo_context *context, const krigo_model_spec *spec,
                             const drawn *data, size_t folds, columns *c) {
    const krigo_predictions out = into(c);
    krigo_model *model = NULL;
    assert_ok(context, krigo_model_new(context, spec, &model));
    const krigo_status status =
        krigo_cross_validate(context, model, &data->readings, NULL, folds, &out, NULL, NULL);
    krigo_model_free(model);
    return status;
}

/* Predicts the last reading's site from the others, into entry 0. */
static columns without_last(krigo_context *context, const krigo_model_spec *spec,
                            const drawn *data) {
    double matrix[(N - 1) * (N - 1)];
    for (size_t i = 0; i < KG_COUNT(matrix); i++) {
        matrix[i] = data->readings.noise_covariance[i / (N - 1) * N + i % (N - 1)];
    }
    krigo_readings rest = data->readings;
    rest.sites.count = N - 1;
    rest.noise_covariance = matrix;
    const krigo_sites target = {
        .count = 1, .dimensions = 2, .coordinates = data->coordinates + 2 * (N - 1)};
    columns c;
    const krigo_predictions out = into(&c);
    krigo_model *model = NULL;
    krigo_posterior *posterior = NULL;
    assert_ok(context, krigo_model_new(context, spec, &model));
    assert_ok(context, krigo_posterior_new(context, model, &rest, NULL, &posterior));
    assert_ok(context, krigo_predict(context, posterior, &target, &out, NULL));
    krigo_posterior_free(posterior);
    krigo_model_free(model);
    return c;
}

/* N − 1 folds hold one reading each, but for one pair, so they check the folds' bookkeeping. */
static void check_model(krigo_context *context, const krigo_model_spec *spec, const drawn *data) {
    columns singly;
    columns folded;
    assert_ok(context, validate(context, spec, data, 0, &singly));
    assert_ok(context, validate(context, spec, data, N - 1, &folded));
    size_t agreeing = 0;
    for (size_t i = 0; i < N; i++) {
        agreeing +=
            fabs(singly.mean[i] - folded.mean[i]) + fabs(singly.sd_obs[i] - folded.sd_obs[i]) <
            1e-7;
    }
    assert_int_equal(agreeing, N - 2);
    if (data->readings.sites.covariate_count == 0) {
        const columns want = without_last(context, spec, data);
        assert_near(singly.mean[N - 1], want.mean[0], 1e-9);
        assert_near(singly.sd[N - 1], want.sd[0], 1e-7);
    }
}

static void leave_one_out_equals_leaving_one_out(void **state) {
    kg_arena arena = {0};
    drawn data = draw_readings(*state, &arena, MATERN, 2, N, 0.1, 1);
    add_stated_noise(&arena, &data);
    for (size_t i = 0; i < N; i++) {
        data.values[i] += 5;
    }
    krigo_model_spec spec = {.dimensions = 2, .kernel = MATERN, .noise_sd = 0.1, .known_mean = 2};
    for (spec.noise = KRIGO_NOISE_SD; spec.noise <= KRIGO_NOISE_MATRIX; spec.noise++) {
        for (spec.mean = KRIGO_MEAN_CONSTANT; spec.mean <= KRIGO_MEAN_KNOWN; spec.mean++) {
            spec.transform =
                spec.mean == KRIGO_MEAN_KNOWN ? KRIGO_TRANSFORM_LOG : KRIGO_TRANSFORM_NONE;
            check_model(*state, &spec, &data);
        }
    }
    for (size_t i = 0; i < 5; i++) {
        assert_int_not_equal(krigo_finding_at(*state, i).verdict, KRIGO_SKIPPED);
    }
    kg_arena_free(&arena);
}

static void a_repeated_exact_reading_leaves_with_its_twin(void **state) {
    kg_arena arena = {0};
    drawn data = draw_readings(*state, &arena, MATERN, 2, N, 0.1, 2);
    add_stated_noise(&arena, &data);
    const krigo_model_spec spec = {.dimensions = 2, .kernel = MATERN, .noise = KRIGO_NOISE_SD};
    columns once;
    columns twice;
    data.readings.sites.count = N - 1;
    assert_ok(*state, validate(*state, &spec, &data, 0, &once));
    data.readings.sites.count = N;
    data.coordinates[2 * N - 2] = data.coordinates[2];
    data.coordinates[2 * N - 1] = data.coordinates[3];
    data.values[N - 1] = data.values[1];
    for (size_t folds = 0; folds <= N; folds += N) {
        assert_ok(*state, validate(*state, &spec, &data, folds, &twice));
        for (size_t i = 0; i < N; i++) {
            assert_near(twice.mean[i], once.mean[i < N - 1 ? i : 1], 1e-12);
            assert_near(twice.sd[i], once.sd[i < N - 1 ? i : 1], 1e-12);
        }
    }
    kg_arena_free(&arena);
}

static void factors_are_dealt_with_their_readings(void **state) {
    kg_arena arena = {0};
    drawn data = draw_readings(*state, &arena, MATERN, 2, N, 0.1, 3);
    const char *labels[N];
    for (size_t i = 0; i < N; i++) {
        labels[i] = i % 3 ? "clay" : "sand";
    }
    const krigo_covariate soil = {.name = "soil", .labels = labels};
    data.readings.sites.covariate_count = 1;
    data.readings.sites.covariates = &soil;
    const krigo_model_spec spec = {.dimensions = 2,
                                   .kernel = MATERN,
                                   .noise = KRIGO_NOISE_SD,
                                   .noise_sd = 0.1,
                                   .covariate_count = 1,
                                   .covariate_names = &soil.name};
    check_model(*state, &spec, &data);

    columns c;
    labels[6] = "peat";
    for (size_t folds = 0; folds <= 4; folds += 4) {
        assert_int_not_equal(validate(*state, &spec, &data, folds, &c), KRIGO_OK);
        assert_mentions(krigo_message(*state), " 7");
    }
    assert_status(*state, validate(*state, &spec, &data, 1, &c), KRIGO_INVALID_INPUT);
    assert_status(*state, validate(*state, &spec, &data, N + 1, &c), KRIGO_INVALID_INPUT);
    kg_arena_free(&arena);
}

/* The CRPS is the integral of (forecast cdf − the value's step)². */
static void scores_follow_their_definitions(void **state) {
    const double values[] = {1, -3};
    const double mean[] = {0.5, 1};
    const double sd[] = {1, 2};
    double crps = 0;
    for (int step = -20000; step < 20000; step++) {
        const double x = (step + 0.5) * 1e-3;
        for (size_t i = 0; i < 2; i++) {
            crps +=
                pow(erfc((mean[i] - x) / sd[i] * M_SQRT1_2) / 2 - (x > values[i]), 2) * 1e-3 / 2;
        }
    }
    const krigo_scores got = krigo_score(*state, 2, values, mean, sd);
    assert_near(got.rmse, sqrt((0.25 + 16) / 2), 1e-15);
    assert_near(got.mae, 2.25, 1e-15);
    assert_near(got.crps, crps, 1e-6);
    assert_near(got.interval_score, (6 * 1.959964 + 40 * (4 - 2 * 1.959964)) / 2, 1e-5);
    assert_near(got.coverage95, 0.5, 0);

    const krigo_scores unknown = krigo_score(*state, 2, values, mean, (const double[]){1, NAN});
    assert_true(unknown.rmse == got.rmse && isnan(unknown.crps) && isnan(unknown.interval_score) &&
                isnan(unknown.coverage95));
    krigo_score(*state, 2, values, mean, (const double[]){0, 0.1});
    assert_mentions(finding_named(*state, "calibration").message, "too narrow");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(leave_one_out_equals_leaving_one_out),
        test_with_context(a_repeated_exact_reading_leaves_with_its_twin),
        test_with_context(factors_are_dealt_with_their_readings),
        test_with_context(scores_follow_their_definitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
