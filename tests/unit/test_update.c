/* Adding readings: against fresh posteriors, and the warning of stale parameters. */
#include "support/check.h"
#include "support/drawn.h"

#include "base/random.h"
#include "krigo/krigo.h"
#include "numeric/dense.h"
#include "posterior/certified/certified.h"
#include "posterior/mixture/mixture.h"

#include <stdlib.h>

enum { MOST = 120, T = 6 };

typedef struct {
    double x[2 * (MOST + T)], values[MOST], sds[MOST];
    size_t variables[MOST];
    krigo_readings readings;
    krigo_sites targets;
} survey;

/* A draw of a Matérn 3/2 field of variance 1 and length 0.3, with a noise sd of 0.1. */
static void draw(krigo_context *context, uint64_t seed, survey *s) {
    kg_arena arena = {0};
    const drawn data =
        draw_readings(context, &arena, "matern32(variance=1, length=0.3)", 2, MOST + T, 0.1, seed);
    memcpy(s->x, data.coordinates, sizeof s->x);
    memcpy(s->values, data.values, sizeof s->values);
    kg_arena_free(&arena);
    for (size_t i = 0; i < MOST; i++) {
        s->variables[i] = i % 2;
        s->sds[i] = 0.05 * (double)(1 + i % 3);
    }
    s->readings = (krigo_readings){.sites = {.count = MOST, 2, s->x}, .values = s->values};
    s->targets = (krigo_sites){T, 2, s->x + 2 * (size_t)MOST, .variables = s->variables};
}

static krigo_posterior *start(krigo_context *context, krigo_model_spec spec, survey *s,
                              size_t count, krigo_engine engine) {
    krigo_model *stated = NULL, *model = NULL;
    krigo_posterior *posterior = NULL;
    const krigo_engine_options options = {.engine = engine};
    spec.dimensions = 2;
    s->readings.sites.count = count;
    assert_ok(context, krigo_model_new(context, &spec, &stated));
    assert_ok(context, krigo_fit(context, stated, &s->readings, NULL, &model, NULL));
    assert_ok(context, krigo_posterior_new(context, model, &s->readings, &options, &posterior));
    krigo_model_free(stated);
    krigo_model_free(model);
    return posterior;
}

/* Returns whether it warned of stale parameters. */
static bool add(krigo_context *context, survey *s, size_t count, krigo_posterior **posterior) {
    krigo_posterior *earlier = *posterior;
    const krigo_engine_options options = {.engine = krigo_posterior_engine(earlier)};
    s->readings.sites.count += count;
    krigo_context_clear(context);
    assert_ok(context, krigo_posterior_update(context, earlier, &s->readings, &options, posterior));
    krigo_posterior_free(earlier);
    return strcmp(finding_named(context, "parameters").code, "parameters_stale") == 0;
}

static void assert_as_fresh(krigo_context *context, const survey *s,
                            const krigo_posterior *updated) {
    krigo_posterior *fresh = NULL;
    assert_ok(context, krigo_posterior_new(context, updated->model, &s->readings, NULL, &fresh));
    double results[2][2][T];
    for (int k = 0; k < 2; k++) {
        const krigo_predictions out = {.mean = results[k][0], .sd = results[k][1]};
        assert_ok(context, krigo_predict(context, k ? updated : fresh, &s->targets, &out, NULL));
    }
    for (size_t i = 0; i < 2 * (size_t)T; i++) {
        assert_near(results[1][i / T][i % T], results[0][i / T][i % T], 1e-9);
    }
    krigo_posterior_free(fresh);
}

static void updates_equal_a_fresh_posterior_under_every_kind_of_model(void **state) {
    static const char *const names[] = {"a", "b"};
    const krigo_model_spec specs[] = {
        {.transform = KRIGO_TRANSFORM_CHOOSE},
        {.kernel = "matern52", .mean = KRIGO_MEAN_LINEAR, .transform = KRIGO_TRANSFORM_LOG},
        {.kernel = "exponential", .noise = KRIGO_NOISE_PER_SITE, .geometry = KRIGO_SPHERE},
        {.kernel = "matern32", .noise = KRIGO_NOISE_SD},
        {.kernel = "matern32", .family = KRIGO_FAMILY_STUDENT, .family_parameter = 4},
        {.kernel = "matern32", .variable_count = 2, .variable_names = names},
    };
    for (size_t k = 0; k < KG_COUNT(specs); k++) {
        survey s;
        draw(*state, k, &s);
        for (size_t i = 0; i < MOST; i++) {
            s.values[i] = exp(s.values[i]);
        }
        s.readings.sites.noise_sd = specs[k].noise == KRIGO_NOISE_PER_SITE ? s.sds : NULL;
        s.readings.sites.variables = s.variables;
        krigo_posterior *posterior = start(*state, specs[k], &s, 40, KRIGO_ENGINE_AUTO);
        static const size_t batches[] = {1, 0, 7, 1, 40};
        for (size_t b = 0; b < KG_COUNT(batches); b++) {
            add(*state, &s, batches[b], &posterior);
            assert_as_fresh(*state, &s, posterior);
        }
        krigo_posterior_free(posterior);
    }
}

static const kg_factor *factor_of(krigo_context *context, const krigo_posterior *posterior) {
    const kg_solution *solution = NULL;
    assert_ok(context,
              kg_certified_cheapest(context, posterior->members[0]->conditioned.state, &solution));
    return &solution->factor;
}

/* With exact readings no noise gives a floor. 1/floor rises only if the last one is built upon. */
static void the_floor_is_carried_on_and_stays_below_the_least_eigenvalue(void **state) {
    survey s;
    draw(*state, 1, &s);
    const krigo_model_spec spec = {.kernel = "matern52(variance=1, length=0.3)",
                                   .noise = KRIGO_NOISE_SD};
    krigo_posterior *posterior = start(*state, spec, &s, 20, KRIGO_ENGINE_EXACT);
    while (s.readings.sites.count < MOST) {
        const double before = factor_of(*state, posterior)->floor;
        add(*state, &s, 1, &posterior);
        const kg_factor *factor = factor_of(*state, posterior);
        const size_t n = factor->n;
        double v[MOST], largest = 0;
        for (size_t i = 0; i < n; i++) {
            v[i] = sin((double)(i * i + 1));
        }
        for (int step = 0; step < 50; step++) {
            kg_cholesky_solve(1, n, 1, factor->l.hi, n, v, n);
            largest = kg_norm(n, v);
            for (size_t i = 0; i < n; i++) {
                v[i] /= largest;
            }
        }
        assert_true(factor->floor < before && factor->floor <= 1 / largest);
        assert_true(factor->floor > 0.1 / largest);
    }
    krigo_posterior_free(posterior);
}

static bool count_report(void *count, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    ++*(size_t *)count;
    return true;
}

/* A second factorisation shows as a further report of progress. */
static void few_updates_factor_anew_on_the_way_to_extended_precision(void **state) {
    enum { COUNT = 256, FIRST = 100, D = 5 };
    (void)state;
    size_t reports = 0, least = SIZE_MAX, slow = 0;
    krigo_context *context =
        krigo_context_new(&(krigo_settings){.progress = count_report, .progress_data = &reports});
    kg_random random = kg_random_new(1, 0);
    double x[D * COUNT], values[COUNT];
    for (size_t k = 0; k < KG_COUNT(x); k++) {
        x[k] = values[k / D] = kg_random_uniform(&random);
    }
    const krigo_model_spec spec = {
        .dimensions = D, .kernel = "gaussian(variance=1, length=2)", .noise = KRIGO_NOISE_SD};
    krigo_readings readings = {.sites = {.count = FIRST, D, x}, .values = values};
    krigo_model *model = NULL;
    krigo_posterior *posterior = NULL;
    assert_ok(context, krigo_model_new(context, &spec, &model));
    assert_ok(context, krigo_posterior_new(context, model, &readings, NULL, &posterior));
    while (factor_of(context, posterior)->precision == KG_DOUBLE) {
        assert_true(readings.sites.count++ < COUNT);
        krigo_posterior *earlier = posterior;
        reports = 0;
        assert_ok(context, krigo_posterior_update(context, earlier, &readings, NULL, &posterior));
        krigo_posterior_free(earlier);
        least = kg_min(least, reports);
        slow += reports > least;
    }
    print_message("%zu of %zu updates factored anew\n", slow, readings.sites.count - FIRST);
    assert_in_range(slow, 1, 8);
    krigo_posterior_free(posterior);
    krigo_model_free(model);
    krigo_context_free(context);
}

static void fewer_readings_are_refused(void **state) {
    survey s;
    draw(*state, 1, &s);
    krigo_posterior *earlier = start(*state, (krigo_model_spec){.kernel = "matern32"}, &s, 20,
                                     KRIGO_ENGINE_AUTO),
                    *later = NULL;
    s.readings.sites.count = 1;
    assert_status(*state, krigo_posterior_update(*state, earlier, &s.readings, NULL, &later),
                  KRIGO_INVALID_INPUT);
    assert_mentions(krigo_message(*state), "all the earlier readings");
    krigo_posterior_free(earlier);
}

/* Whether any of the updates from 50 readings to 120 warns, if the new values are scaled so. */
static bool ever_warns(krigo_context *context, uint64_t seed, double scale, size_t batch,
                       krigo_engine engine) {
    survey s;
    draw(context, seed, &s);
    double truth[MOST];
    memcpy(truth, s.values, sizeof truth);
    krigo_posterior *posterior =
        start(context, (krigo_model_spec){.kernel = "matern32"}, &s, 50, engine);
    krigo_sites later = {.count = MOST - 50, 2, s.x + 100};
    assert_ok(context, krigo_predict(context, posterior, &later,
                                     &(krigo_predictions){.mean = s.values + 50}, NULL));
    for (size_t i = 50; i < MOST; i++) {
        s.values[i] += scale * (truth[i] - s.values[i]);
    }
    bool warned = false;
    while (s.readings.sites.count < MOST) {
        warned |= add(context, &s, batch, &posterior);
    }
    krigo_posterior_free(posterior);
    return warned;
}

/* KRIGO_CASES sets the number of surveys. */
static void stale_parameters_warn_and_sound_ones_do_not(void **state) {
    const char *wanted = getenv("KRIGO_CASES");
    const size_t cases = wanted ? strtoul(wanted, NULL, 10) : 6;
    size_t sound = 0, wilder = 0, calmer = 0;
    for (size_t seed = 0; seed < cases; seed++) {
        const size_t batch = seed % 2 ? 35 : 1;
        const krigo_engine engine = seed % 4 == 3 ? KRIGO_ENGINE_VECCHIA : KRIGO_ENGINE_EXACT;
        sound += ever_warns(*state, seed, 1, batch, engine);
        wilder += ever_warns(*state, seed, 3, batch, engine);
        calmer += ever_warns(*state, seed, 1.0 / 3, batch, engine);
    }
    print_message(
        "Of %zu surveys, warned: %zu sound, %zu with three times the errors, %zu with a third\n",
        cases, sound, wilder, calmer);
    assert_true(sound <= cases / 50 && wilder >= cases * 9 / 10 && calmer >= cases * 9 / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(updates_equal_a_fresh_posterior_under_every_kind_of_model),
        test_with_context(the_floor_is_carried_on_and_stays_below_the_least_eigenvalue),
        cmocka_unit_test(few_updates_factor_anew_on_the_way_to_extended_precision),
        test_with_context(fewer_readings_are_refused),
        test_with_context(stale_parameters_warn_and_sound_ones_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
