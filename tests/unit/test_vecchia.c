/* The Vecchia engine as users meet it, against the exact engine. */
#include "support/check.h"

#include "engine/vecchia/field.h"
#include "krigo/validate.h"
#include "numeric/dense.h"
#include "support/drawn.h"
#include "support/kernels.h"

#include <string.h>

enum { MOST = 700, TARGETS = 150 };

typedef struct {
    kg_arena arena;
    krigo_model_spec spec;
    drawn data;
    krigo_sites targets;
} survey;

typedef struct {
    size_t count;
    double mean[MOST], sd[MOST];
    krigo_tally tally;
    krigo_verdict verdict;
} answer;

/* Readings from the model, less those in a round gap. Every tenth target is on a reading. */
static survey new_survey(krigo_context *context, const char *kernel, size_t d, size_t n,
                         double noise_sd) {
    survey s = {
        .spec = {.dimensions = d, .kernel = kernel, .noise = KRIGO_NOISE_SD, .noise_sd = noise_sd}};
    s.data = draw_readings(context, &s.arena, kernel, d, n, noise_sd, 5);
    double *x = s.data.coordinates;
    size_t kept = 0;
    for (size_t i = 0; i < n; i++) {
        if (kept == 0 || hypot(x[i * d] - 0.4, x[i * d + d - 1] - 0.4) > (d > 1 ? 0.22 : 0.1)) {
            memmove(x + kept * d, x + i * d, d * sizeof *x);
            s.data.values[kept++] = s.data.values[i];
        }
    }
    s.data.readings.sites.count = kept;
    kg_random random = kg_random_new(6, 0);
    double *at = KG_NEW(&s.arena, double, (TARGETS * d));
    for (size_t i = 0; i < TARGETS * d; i++) {
        at[i] = i / d % 10 ? 1.1 * kg_random_uniform(&random) - 0.05 : x[i % (kept * d)];
    }
    s.targets = (krigo_sites){.count = TARGETS, .dimensions = d, .coordinates = at};
    return s;
}

/* At the targets, or else leaving one out. */
static answer ask(krigo_context *context, const survey *s, krigo_engine engine, size_t neighbors,
                  bool at_targets) {
    answer a = {.count = at_targets ? TARGETS : s->data.readings.sites.count};
    const krigo_engine_options options = {
        .engine = engine, .neighbors = neighbors, .probes = at_targets ? &s->targets : NULL};
    const krigo_predictions out = {.mean = a.mean, .sd = a.sd};
    krigo_model *model = NULL;
    krigo_posterior *posterior = NULL;
    krigo_context_clear(context);
    assert_ok(context, krigo_model_new(context, &s->spec, &model));
    if (at_targets) {
        assert_ok(context,
                  krigo_posterior_new(context, model, &s->data.readings, &options, &posterior));
        assert_ok(context, krigo_predict(context, posterior, &s->targets, &out, &a.tally));
        krigo_predict_finish(context, posterior, &a.tally);
    } else {
        assert_ok(context, krigo_cross_validate(context, model, &s->data.readings, &options, 0,
                                                &out, NULL, NULL));
    }
    a.verdict = finding_named(context, "approximation").verdict;
    krigo_posterior_free(posterior);
    krigo_model_free(model);
    return a;
}

static double rms_apart(size_t count, const double *a, const double *b) {
    double norm = 0;
    for (size_t i = 0; i < count; i++) {
        norm = hypot(norm, a[i] - (b ? b[i] : 0));
    }
    return norm / sqrt((double)count);
}

static void check_honest(double actual, double stated, double sd) {
    assert_near(actual, 0, 2 * stated + 2e-3 * sd);
    assert_near(stated, 0, 8 * actual + 2e-3 * sd);
}

/* Within `share` of the rms sd of the exact answer, and honest about it. */
static answer check_near_exact(krigo_context *context, const survey *s, size_t neighbors,
                               bool at_targets, double share) {
    const answer exact = ask(context, s, KRIGO_ENGINE_EXACT, 0, at_targets);
    const answer got = ask(context, s, KRIGO_ENGINE_VECCHIA, neighbors, at_targets);
    const double sd = rms_apart(exact.count, exact.sd, NULL);
    const double in_mean = rms_apart(exact.count, got.mean, exact.mean);
    const double in_sd = rms_apart(exact.count, got.sd, exact.sd);
    assert_near(in_mean, 0, share * sd);
    assert_near(in_sd, 0, share * sd);
    if (at_targets) {
        check_honest(in_mean, got.tally.approximation_mean, sd);
        check_honest(in_sd, got.tally.approximation_sd, sd);
    }
    return got;
}

static void defaults_are_near_exact_across_a_gap_and_say_how_near(void **state) {
    static const struct {
        const char *kernel;
        size_t dimensions;
        double noise_sd;
    } cases[] = {
        {"exponential(variance=1, length=0.4, ratio=0.2, azimuth=50)", 2, 0},
        {"matern32(variance=1, length=0.5)", 2, 1},
        {"spherical(variance=1, length=0.3) + nugget(variance=0.1)", 2, 0},
        {"matern52(variance=1, length=0.1) + nugget(variance=0.01)", 1, 0.2},
        {"exponential(variance=1, length=[0.3, 0.3, 2])", 3, 0.1},
    };
    for (size_t i = 0; i < KG_COUNT(cases); i++) {
        survey s =
            new_survey(*state, cases[i].kernel, cases[i].dimensions, MOST, cases[i].noise_sd);
        assert_int_equal(check_near_exact(*state, &s, 0, true, 0.1).verdict, KRIGO_PASS);
        if (i < 2) {
            assert_int_equal(check_near_exact(*state, &s, 0, false, 0.1).verdict, KRIGO_PASS);
        }
        kg_arena_free(&s.arena);
    }
}

static void a_few_exact_readings_among_noisy_ones_are_no_obstacle(void **state) {
    survey s = new_survey(*state, "matern32(variance=1, length=1)", 2, MOST, 0.5);
    double sds[MOST];
    const drawn field = draw_readings(*state, &s.arena, s.spec.kernel, 2, MOST, 0, 5);
    kg_random random = kg_random_new(8, 0);
    for (size_t i = 0; i < MOST; i++) {
        sds[i] = i % 50 ? 0.5 : 0;
        field.values[i] += sds[i] * kg_random_normal(&random);
    }
    s.data = field;
    s.data.readings.sites.noise_sd = sds;
    s.spec.noise = KRIGO_NOISE_PER_SITE;
    assert_int_equal(check_near_exact(*state, &s, 0, true, 0.1).verdict, KRIGO_PASS);
    kg_arena_free(&s.arena);
}

static void means_that_neighbors_do_not_settle_end_exact(void **state) {
    survey s = new_survey(*state, "matern52(variance=1, length=0.5)", 3, MOST, 0.01);
    s.data.values[MOST / 2] += 1;
    const answer exact = ask(*state, &s, KRIGO_ENGINE_EXACT, 0, true);
    const answer got = ask(*state, &s, KRIGO_ENGINE_VECCHIA, 0, true);
    assert_near(rms_apart(TARGETS, got.mean, exact.mean), 0,
                5e-3 * rms_apart(TARGETS, exact.sd, NULL));
    kg_arena_free(&s.arena);
}

static void too_few_neighbors_are_used_as_given_and_warned_of(void **state) {
    survey s = new_survey(*state, "matern32(variance=1, length=0.2)", 2, 400, 0.1);
    assert_int_equal(check_near_exact(*state, &s, 4, true, 2).verdict, KRIGO_WARN);
    assert_mentions(finding_named(*state, "approximation").message, "more neighbours");
    kg_arena_free(&s.arena);
}

/* With a nugget, a trend, and sites that hold several readings of which one may be exact. */
static void every_neighbor_gives_the_exact_answer(void **state) {
    survey s = new_survey(*state,
                          "matern(variance=1, length=0.3, nu=0.8) * periodic(variance=1, length=2, "
                          "period=0.4) + nugget(variance=0.1)",
                          2, 60, 0.1);
    const size_t n = s.data.readings.sites.count;
    double sds[MOST];
    for (size_t i = 0; i < n; i++) {
        sds[i] = i % 7 ? 0.05 * (double)(1 + i % 3) : 0;
        if (i % 7 > 3) {
            memcpy(s.data.coordinates + 2 * i, s.data.coordinates + 2 * (i / 7 * 7 + i % 2),
                   2 * sizeof(double));
        }
    }
    s.data.readings.sites.noise_sd = sds;
    s.spec = (krigo_model_spec){.dimensions = 2,
                                .kernel = s.spec.kernel,
                                .noise = KRIGO_NOISE_PER_SITE,
                                .mean = KRIGO_MEAN_LINEAR};
    check_near_exact(*state, &s, 1000, true, 1e-7);
    check_near_exact(*state, &s, 1000, false, 1e-6);
    kg_arena_free(&s.arena);
}

static void the_globe_has_no_edge(void **state) {
    survey s = new_survey(*state, "matern32(variance=1, length=0.3)", 2, 400, 0.1);
    double *at = KG_COPY(&s.arena, double, s.targets.coordinates, 2 * TARGETS);
    for (size_t i = 0; i < 2 * s.data.readings.sites.count; i++) {
        s.data.coordinates[i] = (s.data.coordinates[i] - 0.5) * (i % 2 ? 180 : 360);
    }
    for (size_t i = 0; i < 2 * (size_t)TARGETS; i++) {
        at[i] = (fmin(fmax(at[i], 0), 1) - 0.5) * (i % 2 ? 180 : 360);
    }
    s.targets.coordinates = at;
    s.spec.geometry = KRIGO_SPHERE;
    s.spec.kernel = "exponential(variance=1, length=4000)";
    s.spec.noise_sd = 0.5;
    check_near_exact(*state, &s, 0, true, 0.1);
    kg_arena_free(&s.arena);
}

static void degenerate_surveys_are_answered(void **state) {
    enum { ONE_READING, ONE_SITE, ON_A_LINE, CONSTANT, NUGGET_ALONE, HUGE_VALUES, KINDS };
    for (int kind = 0; kind < KINDS; kind++) {
        survey s = new_survey(*state, "matern32(variance=1, length=0.3)", 2,
                              kind == ONE_READING ? 1 : 120, 0.2);
        for (size_t i = 0; i < s.data.readings.sites.count; i++) {
            double *place = s.data.coordinates + 2 * i;
            place[0] = kind == ONE_SITE ? 0.5 : place[0];
            place[1] = kind == ONE_SITE || kind == ON_A_LINE ? 0.5 : place[1];
            s.data.values[i] =
                kind == CONSTANT ? 3 : s.data.values[i] * (kind == HUGE_VALUES ? 1e90 : 1);
        }
        if (kind == NUGGET_ALONE) {
            s.spec.kernel = "nugget(variance=1)";
        } else if (kind == HUGE_VALUES) {
            s.spec.kernel = "matern32(variance=1e180, length=0.3)";
            s.spec.noise_sd = 0.2e90;
        }
        check_near_exact(*state, &s, 0, true, 0.1);
        kg_arena_free(&s.arena);
    }
}

static void a_singular_model_is_refused(void **state) {
    survey s = new_survey(*state, "matern32(variance=1, length=0.3)", 2, 300, 0.1);
    s.spec.kernel = "gaussian(variance=1, length=5)";
    s.spec.noise_sd = 0;
    krigo_model *model = NULL;
    krigo_posterior *posterior = NULL;
    const krigo_engine_options options = {.engine = KRIGO_ENGINE_VECCHIA};
    assert_ok(*state, krigo_model_new(*state, &s.spec, &model));
    assert_status(*state,
                  krigo_posterior_new(*state, model, &s.data.readings, &options, &posterior),
                  KRIGO_UNRELIABLE);
    assert_mentions(krigo_message(*state), "rougher kernel");
    krigo_model_free(model);
    kg_arena_free(&s.arena);
}

static void auto_takes_it_for_many_solid_blocks_only_if_they_are_drawn(void **state) {
    survey s = new_survey(*state, "exponential(variance=1, length=0.3)", 3, 1500, 0.1);
    krigo_model *model = NULL;
    assert_ok(*state, krigo_model_new(*state, &s.spec, &model));
    for (int draws = 0; draws < 2; draws++) {
        const krigo_engine_options options = {.averages = 1000000, .averages_drawn = draws};
        krigo_posterior *posterior = NULL;
        assert_ok(*state,
                  krigo_posterior_new(*state, model, &s.data.readings, &options, &posterior));
        assert_int_equal(krigo_posterior_engine(posterior),
                         draws ? KRIGO_ENGINE_VECCHIA : KRIGO_ENGINE_EXACT);
        krigo_posterior_free(posterior);
    }
    krigo_model_free(model);
    kg_arena_free(&s.arena);
}

static void threads_change_no_bit(void **state) {
    krigo_context *context = *state;
    survey s = new_survey(context, "matern32(variance=1, length=0.2)", 2, MOST, 0.3);
    context->settings.threads = 1;
    const answer one = ask(context, &s, KRIGO_ENGINE_VECCHIA, 15, true);
    context->settings.threads = 3;
    const answer three = ask(context, &s, KRIGO_ENGINE_VECCHIA, 15, true);
    assert_true(rms_apart(TARGETS, one.mean, three.mean) == 0);
    assert_true(rms_apart(TARGETS, one.sd, three.sd) == 0);
    kg_arena_free(&s.arena);
}

/* Hundreds of these readings lie within what their noise resolves. */
static void pools_shorten_the_iteration(void **state) {
    enum { N = 4000, STEPS = 20 };
    kg_arena arena = {0};
    kg_random random = kg_random_new(7, 0);
    double *x = KG_NEW(&arena, double, 2 * N), *y = KG_NEW(&arena, double, N), gram[2];
    for (size_t i = 0; i < N; i++) {
        x[2 * i] = kg_random_uniform(&random), x[2 * i + 1] = kg_random_uniform(&random);
        y[i] = sin(3 * x[2 * i]) + 0.3 * kg_random_normal(&random);
    }
    const char *kernel = "matern52(variance=1, length=1)";
    kg_system system = {.covariance = covariance_from(*state, &arena, kernel, KRIGO_PLANE, 2),
                        .noise.sd = 0.3};
    system.points = points_from(*state, &arena, system.covariance, N, x);
    kg_layout *layout = NULL;
    kg_knot_field field;
    assert_ok(*state, kg_layout_new(*state, &arena, &system, 15, &layout));
    kg_layout plain = *layout;
    plain.pooled = NULL;
    assert_ok(*state,
              kg_knot_field_new(*state, &arena, &plain, &(kg_columns){1, y, NULL}, &field, gram));
    field.solved = field.left = NULL;
    assert_status(*state, kg_knot_field_solve(*state, &arena, STEPS, &field, gram + 1),
                  KRIGO_UNRELIABLE);
    field.layout = layout;
    assert_ok(*state, kg_knot_field_solve(*state, &arena, STEPS, &field, gram + 1));
    assert_near(gram[1], gram[0], 1e-5 * gram[0]);
    kg_arena_free(&arena);
}

/* The precision's columns, the product and the quotient all describe one matrix. */
static void the_sparse_factor_is_consistent(void **state) {
    enum { N = 90 };
    survey s = new_survey(*state, "exponential(variance=2, length=0.3)", 2, 1, 0.1);
    kg_system system = {.covariance =
                            covariance_from(*state, &s.arena, s.spec.kernel, KRIGO_PLANE, 2),
                        .noise.sd = 0.1};
    system.points = points_from(*state, &s.arena, system.covariance, N, s.targets.coordinates);
    kg_sparse sparse;
    kg_sparse_precision precision;
    assert_ok(*state, kg_sparse_new(*state, &s.arena, &system, 8, &sparse));
    assert_ok(*state, kg_sparse_precision_new(*state, &s.arena, &sparse, &precision));
    for (size_t point = 0; point < N; point++) {
        const size_t rank = precision.ranks[point];
        double column[N] = {0}, unit[N] = {0}, divided[N];
        unit[rank] = 1;
        kg_sparse_precision_add_column(&precision, point, column);
        kg_sparse_divide(&sparse, unit, divided);
        kg_sparse_multiply(&sparse, unit);
        assert_near(column[point], precision.diagonal[point], 1e-11);
        assert_near(kg_dot(N, unit, divided), 1, 1e-11);
        assert_near(unit[rank], 2.01, 0.1);
        for (size_t r = 0; r < N; r++) {
            assert_near(column[sparse.pattern.order[r]], divided[r], 1e-11);
        }
    }
    kg_arena_free(&s.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(defaults_are_near_exact_across_a_gap_and_say_how_near),
        test_with_context(a_few_exact_readings_among_noisy_ones_are_no_obstacle),
        test_with_context(means_that_neighbors_do_not_settle_end_exact),
        test_with_context(too_few_neighbors_are_used_as_given_and_warned_of),
        test_with_context(every_neighbor_gives_the_exact_answer),
        test_with_context(the_globe_has_no_edge),
        test_with_context(degenerate_surveys_are_answered),
        test_with_context(a_singular_model_is_refused),
        test_with_context(auto_takes_it_for_many_solid_blocks_only_if_they_are_drawn),
        test_with_context(threads_change_no_bit),
        test_with_context(pools_shorten_the_iteration),
        test_with_context(the_sparse_factor_is_consistent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
