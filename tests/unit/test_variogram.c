#include "support/check.h"

#include "analysis/variogram/pairs.h"
#include "analysis/variogram/quadratic_form.h"
#include "base/random.h"
#include "krigo/variogram.h"

enum { MOST = 40000 };

static double coordinates[4 * MOST];
static double values[MOST];

static krigo_readings scatter(size_t count, size_t dimensions) {
    kg_random random = kg_random_new(count, dimensions);
    for (size_t i = 0; i < count * dimensions; i++) {
        coordinates[i] = kg_random_uniform(&random);
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = sin(7 * coordinates[i * dimensions]) + 0.1 * kg_random_normal(&random);
    }
    return (krigo_readings){
        .sites = {.count = count, .dimensions = dimensions, .coordinates = coordinates},
        .values = values};
}

static krigo_status estimate(krigo_context *context, krigo_model_spec spec,
                             const krigo_readings *readings, krigo_variogram_options options,
                             krigo_variogram **variogram) {
    krigo_model *model = NULL;
    spec.dimensions = readings->sites.dimensions;
    assert_ok(context, krigo_model_new(context, &spec, &model));
    const krigo_status status = krigo_variogram_new(context, model, readings, &options, variogram);
    krigo_model_free(model);
    return status;
}

static const krigo_model_spec open_model = {0};
static const krigo_model_spec stated_model = {
    .kernel = "exponential(variance=2, length=0.3)", .noise = KRIGO_NOISE_SD, .noise_sd = 0.5};

static double distance_of(const krigo_readings *readings, size_t i, size_t j) {
    const size_t dimensions = readings->sites.dimensions;
    double squared = 0;
    for (size_t a = 0; a < dimensions; a++) {
        const double step = coordinates[i * dimensions + a] - coordinates[j * dimensions + a];
        squared += step * step;
    }
    return sqrt(squared);
}

static void brute_force(const krigo_readings *readings, double width, size_t lags,
                        krigo_lag *sums) {
    for (size_t i = 0; i < readings->sites.count; i++) {
        for (size_t j = 0; j < i; j++) {
            const double distance = distance_of(readings, i, j);
            if (distance < width * (double)lags) {
                krigo_lag *sum = &sums[(size_t)(distance / width)];
                sum->pairs++;
                sum->distance += distance;
                sum->semivariance += (values[i] - values[j]) * (values[i] - values[j]) / 2;
                sum->model += 2 * (1 - exp(-distance / 0.3)) + 0.25;
            }
        }
    }
}

static void every_pair_is_counted_in_any_dimension(void **state) {
    for (size_t trial = 0; trial < 12; trial++) {
        const krigo_readings readings = scatter(300, 1 + trial % 4);
        const double cutoff = (double[]){0.25, 0.6, 3}[trial / 4];
        krigo_lag sums[5] = {0};
        brute_force(&readings, cutoff / 5, 5, sums);
        krigo_variogram *got = NULL;
        const krigo_variogram_options options = {.lags = 5, .cutoff = cutoff};
        assert_ok(*state, estimate(*state, stated_model, &readings, options, &got));
        const krigo_lag *lag = got->lags;
        for (const krigo_lag *sum = sums; sum < sums + 5; sum++) {
            if (sum->pairs > 0) {
                assert_int_equal(lag->pairs, sum->pairs);
                assert_near(lag->distance, sum->distance / (double)sum->pairs, 1e-12);
                assert_near(lag->semivariance, sum->semivariance / (double)sum->pairs, 1e-12);
                assert_near(lag->model, sum->model / (double)sum->pairs, 1e-10);
                lag++;
            }
        }
        assert_int_equal(got->count, lag - got->lags);
        assert_false(got->sampled);
        krigo_variogram_free(got);
    }
}

static void a_sample_agrees_with_all_pairs(void **state) {
    const krigo_readings readings = scatter(5500, 2);
    krigo_lag sums[4] = {0};
    brute_force(&readings, 0.15, 4, sums);
    krigo_variogram *got = NULL;
    const krigo_variogram_options options = {.lags = 4, .cutoff = 0.6};
    assert_ok(*state, estimate(*state, stated_model, &readings, options, &got));
    assert_true(got->sampled);
    for (size_t k = 0; k < 4; k++) {
        const double pairs = (double)sums[k].pairs;
        assert_near(got->lags[k].semivariance / (sums[k].semivariance / pairs), 1, 0.01);
        assert_near(got->lags[k].model / (sums[k].model / pairs), 1, 0.005);
    }
    krigo_variogram_free(got);
}

/* Pairs drawn from all would put fewer than one in a million into the first class. */
static void short_lags_stay_filled_despite_a_far_outlier(void **state) {
    const krigo_readings readings = scatter(MOST, 2);
    coordinates[0] = 1e9;
    krigo_variogram *got = NULL;
    const krigo_variogram_options options = {.lags = 4, .cutoff = 0.002};
    assert_ok(*state, estimate(*state, open_model, &readings, options, &got));
    assert_near((double)got->lags[0].pairs, M_PI * 0.0005 * 0.0005 * MOST * MOST / 2, 100);
    assert_true(isnan(got->lags[0].model));
    krigo_variogram_free(got);
}

static void tally_visit(void *visits, size_t i, size_t j) {
    ((unsigned *)visits)[i < j ? i * 60 + j : j * 60 + i]++;
}

static void near_pairs_are_equally_likely(void **state) {
    const krigo_readings readings = scatter(60, 1);
    const kg_points points = {.count = 60, .dimensions = 1, .stride = 60, .x = coordinates};
    unsigned visits[60 * 60] = {0};
    kg_random random = kg_random_new(1, 0);
    const kg_pair_search search = {0.1, 200, &random, tally_visit, visits};
    double rate = 0;
    for (int round = 0; round < 2000; round++) {
        assert_ok(*state, kg_visit_pairs(*state, &points, &search, &rate));
    }
    assert_true(rate > 0.1 && rate < 0.5);
    for (size_t j = 0; j < 60; j++) {
        for (size_t i = 0; i < j; i++) {
            if (distance_of(&readings, i, j) <= 0.1) {
                assert_near(visits[i * 60 + j], 2000 * rate, 5 * sqrt(2000 * rate));
            }
        }
    }
}

static void directions_on_the_sphere_follow_the_compass(void **state) {
    const krigo_model_spec sphere = {.geometry = KRIGO_SPHERE};
    const double ends[][2] = {{179.9, 60.2}, {-179.7, 60.2}, {-179.7, 60}, {-179.7, 59.8}};
    for (size_t k = 0; k < 4; k++) {
        const double pair[] = {179.9, 60, ends[k][0], ends[k][1]};
        const krigo_readings readings = {
            .sites = {.count = 2, .dimensions = 2, .coordinates = pair},
            .values = (double[]){1, 4}};
        krigo_variogram *got = NULL;
        const krigo_variogram_options options = {.cutoff = 100, .directions = 12};
        assert_ok(*state, estimate(*state, sphere, &readings, options, &got));
        assert_int_equal(got->count, 2);
        assert_near(got->lags[1].azimuth, 45 * (double)k, 0);
        assert_near(got->lags[1].distance, k % 2 ? 31.45 : 22.24, 0.05);
        assert_near(got->lags[1].semivariance, 4.5, 1e-12);
        krigo_variogram_free(got);
    }
}

static void units_do_not_matter(void **state) {
    krigo_variogram *got[3] = {0};
    for (size_t k = 0; k < 3; k++) {
        const double unit = (double[]){1, 1e99, 1e-99}[k];
        const krigo_readings readings = scatter(100, 1);
        for (size_t i = 0; i < 100; i++) {
            values[i] *= unit;
            coordinates[i] *= unit;
        }
        const krigo_model_spec linear = {.mean = KRIGO_MEAN_LINEAR};
        assert_ok(*state,
                  estimate(*state, linear, &readings, (krigo_variogram_options){0}, &got[k]));
        assert_int_equal(got[k]->count, 15);
        assert_near(got[k]->lags[7].semivariance / unit / unit, got[0]->lags[7].semivariance,
                    1e-12);
        assert_near(got[k]->variance / unit / unit, got[0]->variance, 1e-12);
    }
    for (size_t k = 0; k < 3; k++) {
        krigo_variogram_free(got[k]);
    }
}

static void what_has_no_variogram_is_refused(void **state) {
    const struct {
        size_t count;
        krigo_variogram_options options;
        const char *cause;
    } cases[] = {{1, {0}, "one site"},
                 {2, {0}, "within the cutoff"},
                 {9, {.cutoff = NAN}, "above 0"},
                 {9, {.directions = 2}, "two coordinates"},
                 {9, {.lags = KRIGO_MAX_LAGS + 1}, "at most"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const krigo_readings readings = scatter(cases[k].count, 3);
        krigo_variogram *got = NULL;
        assert_status(*state, estimate(*state, open_model, &readings, cases[k].options, &got),
                      KRIGO_INVALID_INPUT);
        assert_mentions(krigo_message(*state), cases[k].cause);
        assert_null(got);
    }
}

/* Against tables of χ², whose ν eigenvalues are 1/ν. */
static void a_quadratic_form_has_the_quantiles_of_chi_squared(void **state) {
    (void)state;
    const double tables[][3] = {
        {2, 0.050636, 7.377759}, {10, 3.246973, 20.483177}, {100, 74.221927, 129.561197}};
    for (size_t k = 0; k < 3; k++) {
        const double nu = tables[k][0];
        const kg_quadratic_form form = kg_quadratic_form_of(1 / nu, 1 / (nu * nu));
        assert_near(nu * kg_quadratic_form_quantile(&form, -1.959964) / tables[k][1], 1,
                    0.1 / (nu * nu));
        assert_near(nu * kg_quadratic_form_quantile(&form, 1.959964) / tables[k][2], 1,
                    0.1 / (nu * nu));
    }
}

/* A range far beyond the sites makes the field a random slope, which a linear trend takes out
 * whole. What is left is noise, whose semivariance over all pairs is its sample variance. Here a
 * sample stands for the sites in the trend, and for the pairs. */
static void the_band_of_many_readings_allows_for_the_trend(void **state) {
    enum { COUNT = 2500 };
    const krigo_readings readings = scatter(COUNT, 1);
    const krigo_model_spec spec = {.kernel = "gaussian(variance=1e6, length=1000)",
                                   .noise = KRIGO_NOISE_SD,
                                   .noise_sd = 0.1,
                                   .mean = KRIGO_MEAN_LINEAR};
    const krigo_variogram_options options = {.lags = 1, .cutoff = 2, .band = true};
    krigo_variogram *got = NULL;
    assert_ok(*state, estimate(*state, spec, &readings, options, &got));
    const krigo_lag *lag = got->lags;
    assert_true(lag->model > 0.09);
    assert_near(lag->expected, 0.01, 0.0001);
    assert_near((lag->upper - lag->lower) / lag->expected, 2 * 1.96 * sqrt(2.0 / COUNT), 0.02);
    assert_near(lag->most, 1.25 * lag->expected, 1e-12);
    krigo_variogram_free(got);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(every_pair_is_counted_in_any_dimension),
        test_with_context(a_sample_agrees_with_all_pairs),
        test_with_context(short_lags_stay_filled_despite_a_far_outlier),
        test_with_context(near_pairs_are_equally_likely),
        test_with_context(directions_on_the_sphere_follow_the_compass),
        test_with_context(a_quadratic_form_has_the_quantiles_of_chi_squared),
        test_with_context(the_band_of_many_readings_allows_for_the_trend),
        test_with_context(units_do_not_matter),
        test_with_context(what_has_no_variogram_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
