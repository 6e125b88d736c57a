/* Terms against the dense formulas, and gradients against differences of the predictions. */
#include "support/check.h"

#include "base/random.h"
#include "geometry/points.h"
#include "krigo/krigo.h"
#include "numeric/dense.h"

#include <string.h>

enum { N = 90, T = 4, D = 3 };

typedef struct {
    double x[D * (N + T)], values[N], heights[N + T];
    size_t variables[N + T];
    krigo_covariate height[2];
    krigo_readings readings;
    krigo_sites targets;
    krigo_model *model;
    krigo_posterior *posterior;
} job;

static void open_job(krigo_context *context, krigo_model_spec spec, krigo_engine engine, job *j) {
    kg_random random = kg_random_new(5, 0);
    const size_t d = spec.dimensions;
    for (size_t i = 0; i < N + T; i++) {
        double *x = j->x + i * d;
        for (size_t a = 0; a < d; a++) {
            x[a] = 40 + kg_random_uniform(&random);
        }
        j->heights[i] = kg_random_normal(&random);
        j->variables[i] = i % 2;
        const double y = exp(1.5 * sin(5 * x[0]) * cos(3 * x[d - 1]) +
                             (x[0] > 40.5 ? 0.8 : 0.05) * kg_random_normal(&random));
        j->values[i % N] = i >= N                             ? j->values[i % N]
                           : krigo_family_counts(spec.family) ? round(5 * y)
                           : spec.has_min                     ? fmax(y, spec.min)
                                                              : y;
    }
    j->height[0] = (krigo_covariate){.name = "height", .numbers = j->heights};
    j->height[1] = (krigo_covariate){.name = "height", .numbers = j->heights + N};
    spec.covariate_names = (const char *[]){"height"};
    spec.variable_names = (const char *[]){"a", "b"};
    j->readings = (krigo_readings){
        .sites = {N, d, j->x, spec.covariate_count, j->height, .variables = j->variables},
        .values = j->values};
    j->targets = (krigo_sites){
        T, d, j->x + N * d, spec.covariate_count, j->height + 1, .variables = j->variables};
    krigo_model *stated = NULL;
    assert_ok(context, krigo_model_new(context, &spec, &stated));
    assert_ok(context, krigo_fit(context, stated, &j->readings, NULL, &j->model, NULL));
    assert_ok(context,
              krigo_posterior_new(context, j->model, &j->readings,
                                  &(krigo_engine_options){.engine = engine}, &j->posterior));
    krigo_model_free(stated);
    krigo_context_clear(context);
}

static void close_job(job *j) {
    krigo_posterior_free(j->posterior);
    krigo_model_free(j->model);
}

#define SEASON "periodic(variance=0.5, length=1, period=0.3) * exponential(variance=1, length=2)"
#define DRIFT "matern52(variance=2, length=0.5)"
#define STATED(text) .kernel = (text), .noise = KRIGO_NOISE_SD, .noise_sd = 0.2

static void covariance_of(krigo_context *context, const char *kernel, const krigo_sites *rows,
                          const krigo_sites *columns, double *out) {
    krigo_model *model = NULL;
    assert_ok(
        context,
        krigo_model_new(context, &(krigo_model_spec){.dimensions = 1, .kernel = kernel}, &model));
    assert_ok(context, krigo_covariance(context, model, rows, columns, out));
    krigo_model_free(model);
}

/* With weights w = C⁻¹k + C⁻¹1·(f − 1ᵀC⁻¹k)/1ᵀC⁻¹1, for f = 1 with the trend and else 0. */
static void a_term_is_the_dense_formula(void **state) {
    for (int with_trend = 0; with_trend < 2; with_trend++) {
        job j;
        open_job(*state, (krigo_model_spec){.dimensions = 1, STATED(DRIFT " + " SEASON)},
                 with_trend ? KRIGO_ENGINE_VECCHIA : KRIGO_ENGINE_EXACT, &j);
        double c[N * N], k[T + 2][N], mean[T], sd[T];
        assert_ok(*state, krigo_predict_terms(*state, j.posterior, &j.targets, 1 + with_trend,
                                              (const char *[]){"periodic", "trend"}, mean, sd));
        assert_string_equal(finding_named(*state, "roundoff").code, "roundoff_bounded");
        covariance_of(*state, DRIFT " + " SEASON, &j.readings.sites, &j.readings.sites, c);
        covariance_of(*state, SEASON, &j.targets, &j.readings.sites, k[0]);
        double *ones = k[T], *y = k[T + 1];
        for (size_t i = 0; i < N; i++) {
            c[i * (N + 1)] += 0.04;
            ones[i] = 1;
            y[i] = j.values[i];
        }
        assert_int_equal(kg_cholesky(1, N, c, N), N);
        kg_trsm(1, KG_LEFT, KG_AS_IS, N, T + 2, c, N, k[0], N);
        for (size_t i = 0; i < T; i++) {
            const double left = with_trend - kg_dot(N, ones, k[i]), mass = kg_dot(N, ones, ones);
            assert_near(mean[i], kg_dot(N, k[i], y) + left * kg_dot(N, ones, y) / mass, 1e-10);
            assert_near(sd[i] * sd[i], 0.5 - kg_dot(N, k[i], k[i]) + left * left / mass, 1e-10);
        }
        close_job(&j);
    }
}

static void the_terms_add_up_to_the_prediction(void **state) {
    const krigo_model_spec specs[] = {
        {.dimensions = 2,
         .kernel = "matern32 + gaussian(on=[1])",
         .mean = KRIGO_MEAN_LINEAR,
         .covariate_count = 1},
        {.dimensions = 1,
         STATED(SEASON " + " DRIFT " + nugget(variance=0.1)"),
         .mean = KRIGO_MEAN_KNOWN,
         .known_mean = 3},
        {.dimensions = 2,
         .kernel = "matern32(length=0.1) + matern32(length=0.6)",
         .variable_count = 2},
    };
    for (size_t s = 0; s < KG_COUNT(specs); s++) {
        job j;
        open_job(*state, specs[s], KRIGO_ENGINE_AUTO, &j);
        krigo_term terms[KRIGO_MAX_TERMS];
        const char *names[KRIGO_MAX_TERMS];
        const size_t count = krigo_model_terms(j.model, terms);
        double whole[2][T], part[2][T], sum[T] = {0};
        for (size_t k = 0; k < count; k++) {
            names[k] = terms[k].name;
            assert_ok(*state, krigo_predict_terms(*state, j.posterior, &j.targets, 1, names + k,
                                                  part[0], NULL));
            for (size_t i = 0; i < T; i++) {
                sum[i] += part[0][i];
            }
        }
        assert_ok(*state, krigo_predict_terms(*state, j.posterior, &j.targets, count, names,
                                              part[0], part[1]));
        assert_ok(*state,
                  krigo_predict(*state, j.posterior, &j.targets,
                                &(krigo_predictions){.mean = whole[0], .sd = whole[1]}, NULL));
        for (size_t i = 0; i < T; i++) {
            assert_near(sum[i], whole[0][i], 1e-9);
            assert_near(part[0][i], whole[0][i], 1e-9);
            assert_near(part[1][i], whole[1][i], 1e-9);
        }
        close_job(&j);
    }
}

static void a_name_must_pick_out_one_term(void **state) {
    job j;
    double mean[T];
    open_job(*state, (krigo_model_spec){.dimensions = 1, STATED(DRIFT " + " SEASON " + " DRIFT)},
             KRIGO_ENGINE_AUTO, &j);
    assert_ok(*state, krigo_predict_terms(*state, j.posterior, &j.targets, 2,
                                          (const char *[]){"periodic * exponential", "matern52#4"},
                                          mean, NULL));
    for (int k = 0; k < 2; k++) {
        assert_status(*state,
                      krigo_predict_terms(*state, j.posterior, &j.targets, 1,
                                          (const char *[]){k ? "matern52" : "season"}, mean, NULL),
                      KRIGO_INVALID_INPUT);
        assert_mentions(krigo_message(*state), k ? "several terms" : "no term");
        assert_mentions(krigo_message(*state),
                        "'trend', 'matern52#1', 'periodic*exponential', 'matern52#4'");
    }
    close_job(&j);
}

/* The places a short way behind and ahead of target i. Returns the distance between them. */
static double straddle(const job *j, size_t i, size_t coordinate, double step, double *places) {
    const size_t d = j->targets.dimensions;
    const double *x = j->targets.coordinates + i * d;
    memcpy(places, x, d * sizeof *x);
    memcpy(places + d, x, d * sizeof *x);
    places[coordinate] -= step;
    places[d + coordinate] += step;
    const bool degrees = krigo_model_describe(j->model)->geometry == KRIGO_SPHERE && coordinate < 2;
    return 2 * step *
           (!degrees ? 1
                     : KG_EARTH_RADIUS_KM * M_PI / 180 * (coordinate ? 1 : cos(x[1] * M_PI / 180)));
}

static void the_gradient_is_that_of_the_mean(void **state) {
    const krigo_model_spec specs[] = {
        {.dimensions = 2, .transform = KRIGO_TRANSFORM_CHOOSE},
        {.dimensions = 2,
         .kernel = "exponential + nugget(variance=0.05)",
         .transform = KRIGO_TRANSFORM_LOG,
         .covariate_count = 1},
        {.dimensions = 2,
         STATED("matern(variance=1, length=0.4, nu=0.8, ratio=0.3, azimuth=30)"),
         .mean = KRIGO_MEAN_LINEAR},
        {.dimensions = 3,
         .kernel = "matern52",
         .geometry = KRIGO_SPHERE,
         .mean = KRIGO_MEAN_LINEAR,
         .transform = KRIGO_TRANSFORM_SQRT},
        {.dimensions = 2,
         STATED("periodic(variance=1, length=1, period=0.4, on=[1])"),
         .has_min = true,
         .min = 0.6},
        {.dimensions = 1, .kernel = "spherical", .family = KRIGO_FAMILY_POISSON},
        {.dimensions = 2,
         .kernel = "matern32",
         .variable_count = 2,
         .mean = KRIGO_MEAN_LINEAR,
         .transform = KRIGO_TRANSFORM_LOG},
    };
    for (size_t s = 0; s < KG_COUNT(specs); s++) {
        job j;
        open_job(*state, specs[s], KRIGO_ENGINE_AUTO, &j);
        assert_true(s > 0 ||
                    (krigo_model_members(j.model) > 1 && krigo_model_spread_varies(j.model) &&
                     krigo_model_chose_transform(j.model)));
        const size_t d = specs[s].dimensions;
        double gradient[T * D];
        assert_ok(*state, krigo_predict_gradient(*state, j.posterior, &j.targets, KRIGO_OF_DEFAULT,
                                                 gradient, NULL));
        assert_int_equal(finding_named(*state, "output").verdict, KRIGO_PASS);
        for (size_t k = 0; k < T * d; k++) {
            const size_t i = k / d;
            double places[2 * D], mean[2];
            const double way = straddle(&j, i, k % d, 1e-6, places);
            const krigo_covariate held = {
                .name = "height", .numbers = (double[]){j.heights[N + i], j.heights[N + i]}};
            const krigo_sites pair = {2,      d,
                                      places, specs[s].covariate_count,
                                      &held,  .variables = (size_t[]){i % 2, i % 2}};
            assert_ok(*state, krigo_predict(*state, j.posterior, &pair,
                                            &(krigo_predictions){.mean = mean}, NULL));
            assert_near(gradient[k] * way / 2e-6, (mean[1] - mean[0]) / 2e-6, 1e-5);
        }
        close_job(&j);
    }
}

/* Under the logarithm the difference of e^Z at two places has moments in closed form. */
static void its_sd_is_that_of_the_difference_between_near_places(void **state) {
    for (int logged = 0; logged < 2; logged++) {
        job j;
        open_job(
            *state,
            (krigo_model_spec){.dimensions = 2,
                               STATED("matern52(variance=1, length=[0.2, 0.3])"),
                               .mean = KRIGO_MEAN_LINEAR,
                               .transform = logged ? KRIGO_TRANSFORM_LOG : KRIGO_TRANSFORM_NONE},
            KRIGO_ENGINE_AUTO, &j);
        double gradient[2 * T], sd[2 * T];
        assert_ok(*state, krigo_predict_gradient(*state, j.posterior, &j.targets, KRIGO_OF_FIELD,
                                                 gradient, sd));
        for (size_t k = 0; k < 2 * (size_t)T; k++) {
            double places[4], m[2], c[4];
            const double way = straddle(&j, k / 2, k % 2, 2e-5, places);
            assert_ok(*state, krigo_predict_joint(*state, j.posterior,
                                                  &(krigo_sites){.count = 2, 2, places}, m, c));
            for (size_t at = 0; logged && at < 2; at++) {
                m[at] = exp(m[at] + c[3 * at] / 2);
            }
            for (size_t at = 0; logged && at < 4; at++) {
                c[at] = m[at / 2] * m[at % 2] * expm1(c[at]);
            }
            assert_near(sd[k] * way / sqrt(c[0] + c[3] - 2 * c[1]), 1, logged ? 1e-3 : 1e-5);
        }
        close_job(&j);
    }
}

/* A transform's rate depends on the level, which at a reading must not be that of the spike. */
static void at_a_reading_they_are_those_just_beside_it(void **state) {
    const krigo_model_spec specs[] = {
        {.dimensions = 2,
         .kernel = "matern52(variance=1, length=0.3) + nugget(variance=0.3)",
         .noise = KRIGO_NOISE_SD,
         .transform = KRIGO_TRANSFORM_LOG},
        {.dimensions = 2,
         .kernel = "matern52(length=0.3) + nugget",
         .variable_count = 2,
         .transform = KRIGO_TRANSFORM_LOG},
    };
    for (size_t s = 0; s < KG_COUNT(specs); s++) {
        job j;
        open_job(*state, specs[s], KRIGO_ENGINE_AUTO, &j);
        double gradient[2][2 * T], sd[2][2 * T];
        for (int beside = 0; beside < 2; beside++) {
            for (size_t k = 0; k < 2 * (size_t)T; k++) {
                j.x[2 * (size_t)N + k] = j.x[k] + beside * 1e-10;
            }
            assert_ok(*state, krigo_predict_gradient(*state, j.posterior, &j.targets,
                                                     KRIGO_OF_FIELD, gradient[beside], sd[beside]));
        }
        for (size_t k = 0; k < 2 * (size_t)T; k++) {
            assert_near(gradient[0][k], gradient[1][k], 1e-6);
            assert_near(sd[0][k], sd[1][k], 1e-6);
        }
        close_job(&j);
    }
}

/* Along y each is Σ σ²·exp(−x²/2a² − y²/2b²), for a step that suits one length and no other. */
static void lengths_may_be_far_apart(void **state) {
    static const struct {
        const char *kernel;
        double variances[2], across[2], along[2];
    } cases[] = {
        {"gaussian(variance=1, length=30) + gaussian(variance=1e-9, length=[1, 0.001])",
         {1, 1e-9},
         {30, 1},
         {30, 0.001}},
        {"gaussian(variance=1, length=0.5) + gaussian(variance=0, length=1e-9)",
         {1, 0},
         {0.5, 1},
         {0.5, 1}},
        {"gaussian(variance=1, length=1000, ratio=0.0002, azimuth=0)", {1, 0}, {0.2, 1}, {1000, 1}},
    };
    for (size_t s = 0; s < KG_COUNT(cases); s++) {
        job j;
        open_job(
            *state,
            (krigo_model_spec){.dimensions = 2, STATED(cases[s].kernel), .mean = KRIGO_MEAN_KNOWN},
            KRIGO_ENGINE_AUTO, &j);
        double gradient[2 * T], sd[2 * T], c[N * N], k[T + 1][N] = {{0}}, prior = 0;
        assert_ok(*state, krigo_predict_gradient(*state, j.posterior, &j.targets, KRIGO_OF_FIELD,
                                                 gradient, sd));
        for (size_t p = 0; p < 2; p++) {
            const double variance = cases[s].variances[p], b = cases[s].along[p];
            prior += variance / (b * b);
            for (size_t at = 0; at < (size_t)T * N; at++) {
                const double *reading = j.x + 2 * (at % N), *target = j.x + 2 * (N + at / N);
                const double x = (reading[0] - target[0]) / cases[s].across[p];
                const double y = (reading[1] - target[1]) / b;
                k[at / N][at % N] += variance * y / b * exp(-(x * x + y * y) / 2);
            }
        }
        assert_ok(*state,
                  krigo_covariance(*state, j.model, &j.readings.sites, &j.readings.sites, c));
        for (size_t i = 0; i < N; i++) {
            c[i * (N + 1)] += 0.04;
            k[T][i] = j.values[i];
        }
        assert_int_equal(kg_cholesky(1, N, c, N), N);
        kg_trsm(1, KG_LEFT, KG_AS_IS, N, T + 1, c, N, k[0], N);
        for (size_t i = 0; i < T; i++) {
            assert_near(gradient[2 * i + 1], kg_dot(N, k[i], k[T]), 1e-9 * sqrt(prior));
            assert_near(pow(sd[2 * i + 1], 2), prior - kg_dot(N, k[i], k[i]), 1e-9 * prior);
        }
        close_job(&j);
    }
}

/* Under so long a length the slope is the trend's, whose sd is finite on any scale. */
static void an_endless_length_leaves_the_trends_slope(void **state) {
    double sd[2][T], gradient[2][T];
    for (int k = 0; k < 2; k++) {
        job j;
        open_job(*state,
                 (krigo_model_spec){.dimensions = 1,
                                    STATED(k ? "matern52(variance=1, length=1e12)"
                                             : "matern52(variance=1, length=1e3)"),
                                    .mean = KRIGO_MEAN_LINEAR,
                                    .transform = KRIGO_TRANSFORM_LOG},
                 KRIGO_ENGINE_AUTO, &j);
        assert_ok(*state, krigo_predict_gradient(*state, j.posterior, &j.targets, KRIGO_OF_FIELD,
                                                 gradient[k], sd[k]));
        close_job(&j);
    }
    for (size_t i = 0; i < T; i++) {
        assert_near(gradient[1][i], gradient[0][i], 1e-6);
        assert_near(sd[1][i], sd[0][i], 1e-6);
    }
}

static void a_rough_field_has_no_finite_sd_along_its_rough_axis(void **state) {
    job j;
    open_job(
        *state,
        (krigo_model_spec){.dimensions = 3,
                           STATED("exponential(variance=1, length=1, on=[1]) * matern32(length=1, "
                                  "variance=1, on=[2]) + nugget(variance=0.1)")},
        KRIGO_ENGINE_AUTO, &j);
    double gradient[T * D], sd[T * D];
    assert_ok(*state, krigo_predict_gradient(*state, j.posterior, &j.targets, KRIGO_OF_FIELD,
                                             gradient, sd));
    assert_true(isinf(sd[0]) && sd[1] > 0 && sd[1] < sqrt(3) && sd[2] == 0 && gradient[2] == 0);
    assert_string_equal(finding_named(*state, "output").code, "field_too_rough");
    close_job(&j);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(a_term_is_the_dense_formula),
        test_with_context(the_terms_add_up_to_the_prediction),
        test_with_context(a_name_must_pick_out_one_term),
        test_with_context(the_gradient_is_that_of_the_mean),
        test_with_context(its_sd_is_that_of_the_difference_between_near_places),
        test_with_context(at_a_reading_they_are_those_just_beside_it),
        test_with_context(lengths_may_be_far_apart),
        test_with_context(an_endless_length_leaves_the_trends_slope),
        test_with_context(a_rough_field_has_no_finite_sd_along_its_rough_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
