/* What every engine promises, checked against dense formulas. */
#include "support/check.h"

#include "base/random.h"
#include "covariance/coregional/coregional.h"
#include "engine/engine.h"
#include "engine/policy.h"
#include "numeric/dense.h"
#include "support/kernels.h"

enum { N = 240, TARGETS = 25, WIDTH = 3, SQUARE = WIDTH * WIDTH, PARAMETERS = 4 };

typedef struct {
    const kg_engine *engine;
    kg_effort effort;
    double tolerance;       /* of predictions, in predictive sds */
    double score_tolerance; /* of the likelihood's ingredients, for each reading */
} subject;

static const subject subjects[] = {
    {&kg_exact_engine, {0}, 1e-9, 1e-11},
    {&kg_vecchia_engine, {.neighbors = 60}, 0.1, 0.01},
    {&kg_hilbert_engine, {.level = 1}, 0.1, 0.01},
};

/* Repeated sites, two lengths and a linear trend. */
typedef struct {
    kg_arena arena;
    kg_kernel kernel;
    kg_system system;
    kg_columns z;
    kg_points targets;
    double *inverse; /* C⁻¹ */
    double *solved;  /* C⁻¹Z */
    double gram[SQUARE];
    double log_det;
} scene;

/* The kernel's three parameters and the noise, with one of them scaled. */
static kg_system system_at(krigo_context *context, scene *s, size_t moved, double factor) {
    double values[PARAMETERS] = {1.5, 0.3, 0.45, 0.2};
    values[moved] *= factor;
    kg_kernel kernel = s->kernel;
    for (size_t i = 0; i < kernel.parameter_count; i++) {
        kernel.parameters[i].value = values[i];
    }
    kg_system system = {.points = s->system.points, .noise.sd = values[PARAMETERS - 1]};
    assert_ok(context, kg_covariance_of_kernel(context, &s->arena, &kernel, &system.covariance));
    return system;
}

static void solve_densely(scene *s) {
    s->inverse = KG_NEW(&s->arena, double, (N * N));
    s->solved = KG_NEW(&s->arena, double, (N * WIDTH));
    kg_covariance_block(s->system.covariance, &s->system.points, &s->system.points, s->inverse,
                        NULL, N);
    for (size_t i = 0; i < N; i++) {
        s->inverse[i + i * N] += kg_noise_variance(&s->system.noise, i);
    }
    assert_int_equal(kg_cholesky(1, N, s->inverse, N), N);
    s->log_det = kg_cholesky_log_det(N, s->inverse, N);
    kg_cholesky_invert(1, N, s->inverse, N);
    kg_mirror_lower(N, s->inverse, N);
    kg_gemm(1, KG_AS_IS, KG_AS_IS, N, WIDTH, N, 1, s->inverse, N, s->z.values, N, 0, s->solved, N);
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, WIDTH, WIDTH, N, 1, s->z.values, N, s->solved, N, 0,
            s->gram, WIDTH);
}

static void set_up(krigo_context *context, scene *s, bool noise_by_row) {
    *s = (scene){0};
    kg_random random = kg_random_new(3, 0);
    double *x = KG_NEW(&s->arena, double, (2 * (N + TARGETS)));
    double *z = KG_NEW(&s->arena, double, (N * WIDTH));
    double *sds = KG_NEW(&s->arena, double, N);
    double *y = x + N + TARGETS;
    for (size_t i = 0; i < N + TARGETS; i++) {
        x[i] = i % 10 == 9 ? x[i / 2] : kg_random_uniform(&random);
        y[i] = i % 10 == 9 ? y[i / 2] : kg_random_uniform(&random);
    }
    for (size_t i = 0; i < N; i++) {
        sds[i] = 0.1 + 0.05 * (double)(i % 4);
        z[i] = 1;
        z[i + N] = x[i];
        z[i + 2 * N] = sin(5 * x[i] + 3 * y[i]) + 0.2 * kg_random_normal(&random);
    }
    const kg_points all = {.count = N + TARGETS, .dimensions = 2, .stride = N + TARGETS, .x = x};
    s->system.points = kg_points_slice(&all, 0, N);
    s->targets = kg_points_slice(&all, N, TARGETS);
    s->z = (kg_columns){.width = WIDTH, .values = z};
    assert_ok(context,
              kg_kernel_parse(context, "matern52(length=[fit,fit])", KRIGO_PLANE, 2, &s->kernel));
    assert_int_equal(s->kernel.parameter_count, PARAMETERS - 1);
    s->system = system_at(context, s, 0, 1);
    s->system.noise.sds = noise_by_row ? sds : NULL;
    solve_densely(s);
}

static void check_gram(const scene *s, const double *gram, double tolerance) {
    for (size_t i = 0; i < SQUARE; i++) {
        const double scale =
            sqrt(s->gram[i % WIDTH * (WIDTH + 1)] * s->gram[i / WIDTH * (WIDTH + 1)]);
        assert_near(gram[i], s->gram[i], tolerance * scale);
    }
}

static const void *solve(krigo_context *context, scene *s, const subject *under) {
    const kg_engine *engine = under->engine;
    const void *plan = NULL, *factor = NULL, *solution = NULL;
    double gram[SQUARE];
    assert_null(engine->objection(&s->system));
    assert_true(engine->cost(&s->system, TARGETS) > 0);
    assert_ok(context, engine->plan(context, &s->arena, &s->system, &under->effort, &plan));
    assert_ok(context, engine->factor(context, &s->arena, plan, &s->system, &factor));
    assert_ok(context, engine->solve(context, &s->arena, factor, &s->z, &solution, gram));
    check_gram(s, gram, under->tolerance);
    return solution;
}

static void check_predictions(krigo_context *context, const scene *s, const subject *under,
                              const void *solution, const kg_points *targets) {
    double columns[TARGETS * WIDTH], variance[TARGETS], k[N], weights[N], prior = 0;
    assert_ok(context,
              under->engine->predict(context, solution, targets, &(kg_kriged){columns, variance}));
    for (size_t t = 0; t < targets->count; t++) {
        const kg_points one = kg_points_slice(targets, t, 1);
        kg_covariance_block(s->system.covariance, &s->system.points, &one, k, NULL, N);
        kg_covariance_diagonal(s->system.covariance, &one, &prior, NULL);
        kg_gemv(1, KG_AS_IS, N, N, 1, s->inverse, N, k, 0, weights);
        const double sd = sqrt(prior - kg_dot(N, k, weights));
        assert_near(sqrt(variance[t]), sd, under->tolerance * sd);
        double alone[WIDTH], its_variance = 0;
        assert_ok(context, under->engine->predict(context, solution, &one,
                                                  &(kg_kriged){alone, &its_variance}));
        assert_near(its_variance, variance[t], 1e-12);
        for (size_t c = 0; c < WIDTH; c++) {
            const double got = columns[t + c * targets->count];
            assert_near(got, kg_dot(N, k, s->solved + c * N), under->tolerance * sd);
            assert_near(alone[c], got, 1e-12);
        }
    }
}

static void points_are_kriged_whatever_their_company(void **state) {
    for (size_t e = 0; e < KG_COUNT(subjects); e++) {
        scene s;
        set_up(*state, &s, true);
        const void *solution = solve(*state, &s, &subjects[e]);
        check_predictions(*state, &s, &subjects[e], solution, &s.targets);
        kg_arena_free(&s.arena);
    }
}

static void the_precision_leaves_each_reading_out(void **state) {
    for (size_t e = 0; e < KG_COUNT(subjects); e++) {
        scene s;
        set_up(*state, &s, true);
        double solved[N * WIDTH], diagonal[N];
        const subject *under = &subjects[e];
        assert_ok(*state,
                  under->engine->precision(*state, solve(*state, &s, under), solved, diagonal));
        for (size_t i = 0; i < KG_COUNT(solved); i++) {
            const double exact = s.inverse[i % N * (N + 1)];
            assert_near(diagonal[i % N], exact, under->tolerance * exact);
            assert_near(solved[i], s.solved[i], under->tolerance * sqrt(exact));
        }
        kg_arena_free(&s.arena);
    }
}

typedef struct {
    double log_det, gram[SQUARE], d_log_det[PARAMETERS], d_gram[PARAMETERS * SQUARE];
    double information[PARAMETERS * PARAMETERS];
} scored;

static scored score(krigo_context *context, const scene *s, const kg_engine *engine,
                    const void *plan, kg_system system, size_t parameters) {
    scored r = {0};
    kg_score out = {parameters, parameters > 0, 0, r.gram, r.d_log_det,
                    r.d_gram,   r.information,  0, false};
    assert_ok(context, engine->score(context, plan, &system, &s->z, &out));
    r.log_det = out.log_det;
    return r;
}

static void scores_and_their_derivatives_are_right(void **state) {
    const double h = 1e-5;
    for (size_t e = 0; e < KG_COUNT(subjects); e++) {
        const kg_engine *engine = subjects[e].engine;
        scene s;
        set_up(*state, &s, false);
        const void *plan = NULL;
        assert_ok(*state, engine->plan(*state, &s.arena, &s.system, &subjects[e].effort, &plan));
        assert_true(!engine->suits || engine->suits(plan, &s.system));
        scored at = score(*state, &s, engine, plan, s.system, PARAMETERS);
        assert_near(at.log_det, s.log_det, N * subjects[e].score_tolerance);
        check_gram(&s, at.gram, subjects[e].tolerance);
        for (size_t j = 0; j < PARAMETERS; j++) {
            const scored up = score(*state, &s, engine, plan, system_at(*state, &s, j, exp(h)), 0);
            const scored down =
                score(*state, &s, engine, plan, system_at(*state, &s, j, exp(-h)), 0);
            assert_near(at.d_log_det[j], (up.log_det - down.log_det) / (2 * h), 1e-4);
            for (size_t i = 0; i < SQUARE; i++) {
                assert_near(at.d_gram[j * SQUARE + i], (up.gram[i] - down.gram[i]) / (2 * h), 1e-4);
            }
        }
        assert_int_equal(kg_cholesky(1, PARAMETERS, at.information, PARAMETERS), PARAMETERS);
        kg_arena_free(&s.arena);
    }
}

/* Its one free parameter is the length. */
static const kg_covariance *two_variables(krigo_context *context, kg_arena *arena, double length) {
    const krigo_model_spec spec = {.dimensions = 2,
                                   .variable_count = 2,
                                   .kernel = "exponential(variance=[[2, -0.75], [-0.75, 0.5]])"};
    kg_coregional lmc;
    const kg_covariance *covariance = NULL;
    assert_ok(context, kg_coregional_parse(context, &spec, &lmc));
    lmc.kernel.parameters[lmc.kernel.terms->length].value = length;
    assert_ok(context, kg_covariance_of_coregional(context, arena, &lmc, NULL, (double[]){1, 1},
                                                   &covariance));
    return covariance;
}

static void a_covariance_that_is_no_kernel_is_served_or_refused(void **state) {
    const double h = 1e-5;
    size_t served = 0;
    for (size_t e = 0; e < KG_COUNT(subjects); e++) {
        const kg_engine *engine = subjects[e].engine;
        scene s;
        set_up(*state, &s, false);
        s.system.covariance = two_variables(*state, &s.arena, 0.4);
        s.system.points = in_turns(*state, &s.arena, s.system.points, 2);
        s.targets = in_turns(*state, &s.arena, s.targets, 2);
        solve_densely(&s);
        if (!engine->objection(&s.system)) {
            served++;
            check_predictions(*state, &s, &subjects[e], solve(*state, &s, &subjects[e]),
                              &s.targets);
            const void *plan = NULL;
            assert_ok(*state,
                      engine->plan(*state, &s.arena, &s.system, &subjects[e].effort, &plan));
            kg_system up = s.system, down = s.system;
            up.covariance = two_variables(*state, &s.arena, 0.4 * exp(h));
            down.covariance = two_variables(*state, &s.arena, 0.4 * exp(-h));
            const double rise = score(*state, &s, engine, plan, up, 0).log_det -
                                score(*state, &s, engine, plan, down, 0).log_det;
            assert_near(score(*state, &s, engine, plan, s.system, 2).d_log_det[0], rise / (2 * h),
                        1e-4);
        }
        kg_arena_free(&s.arena);
    }
    assert_int_equal(served, 2);
}

static void the_scatter_of_one_replicate_scores_as_it_does(void **state) {
    scene s;
    set_up(*state, &s, false);
    const double *y = s.z.values + (size_t)(WIDTH - 1) * N;
    double *scatter = KG_NEW(&s.arena, double, ((size_t)N * N));
    kg_gemm(1, KG_AS_IS, KG_TRANSPOSED, N, N, 1, 1, y, N, y, N, 0, scatter, N);
    s.z = (kg_columns){1, y, NULL};
    const scored want = score(*state, &s, &kg_exact_engine, NULL, s.system, PARAMETERS);
    s.z.scatter = scatter;
    const scored got = score(*state, &s, &kg_exact_engine, NULL, s.system, PARAMETERS);
    assert_near(got.gram[0], want.gram[0], 1e-8);
    for (size_t j = 0; j < PARAMETERS; j++) {
        assert_near(got.d_log_det[j], want.d_log_det[j], 1e-8);
        assert_near(got.d_gram[j], want.d_gram[j], 1e-8);
    }
    kg_arena_free(&s.arena);
}

/* ½ tr(C⁻¹ ∂ᵢC C⁻¹ ∂ⱼC) for the variance and the noise, whose ∂C are K and 2R. */
static void vecchia_with_every_neighbor_has_the_exact_information(void **state) {
    enum { FEW = 60 };
    scene s;
    set_up(*state, &s, false);
    s.system.points.count = FEW;
    double c[FEW * FEW], by_noise = 0, trace = 0;
    kg_covariance_block(s.system.covariance, &s.system.points, &s.system.points, c, NULL, FEW);
    const double noise = kg_noise_variance(&s.system.noise, 0);
    for (size_t i = 0; i < FEW; i++) {
        c[i + i * FEW] += noise;
    }
    assert_int_equal(kg_cholesky(1, FEW, c, FEW), FEW);
    const double log_det = kg_cholesky_log_det(FEW, c, FEW);
    kg_cholesky_invert(1, FEW, c, FEW);
    kg_mirror_lower(FEW, c, FEW);
    for (size_t i = 0; i < KG_COUNT(c); i++) {
        by_noise += 2 * noise * noise * c[i] * c[i];
        trace += i % (FEW + 1) ? 0 : noise * c[i];
    }
    const void *plan = NULL;
    assert_ok(*state, kg_vecchia_engine.plan(*state, &s.arena, &s.system,
                                             &(kg_effort){.neighbors = 99}, &plan));
    const scored got = score(*state, &s, &kg_vecchia_engine, plan, s.system, PARAMETERS);
    assert_near(got.log_det, log_det, 1e-10);
    assert_near(got.information[0], FEW / 2.0 - trace + by_noise / 4, 1e-9);
    assert_near(got.information[PARAMETERS - 1], trace - by_noise / 2, 1e-9);
    assert_near(got.information[PARAMETERS * PARAMETERS - 1], by_noise, 1e-9);
    kg_arena_free(&s.arena);
}

static krigo_engine chosen(krigo_context *context, const kg_system *system,
                           krigo_engine_options options) {
    const kg_engine *engine = NULL;
    assert_ok(context, kg_engine_choose(context, system, &options, &engine));
    return engine->id;
}

static void auto_is_exact_where_it_can_afford_to_be_or_must(void **state) {
    krigo_context *context = *state;
    scene s;
    set_up(context, &s, false);
    const krigo_engine_options automatic = {0};
    assert_int_equal(chosen(context, &s.system, automatic), KRIGO_ENGINE_EXACT);
    assert_int_equal(chosen(context, &s.system, (krigo_engine_options){.neighbors = 9}),
                     KRIGO_ENGINE_VECCHIA);
    context->settings.memory_limit = N * N;
    assert_int_not_equal(chosen(context, &s.system, automatic), KRIGO_ENGINE_EXACT);
    s.system.noise = (kg_noise){.matrix = s.inverse, .order = N};
    assert_int_equal(chosen(context, &s.system, automatic), KRIGO_ENGINE_EXACT);
    const kg_engine *engine = NULL;
    const krigo_engine_options vecchia = {.engine = KRIGO_ENGINE_VECCHIA};
    assert_status(context, kg_engine_choose(context, &s.system, &vecchia, &engine),
                  KRIGO_INVALID_INPUT);
    assert_mentions(krigo_message(context), "Use the exact engine");
    kg_arena_free(&s.arena);
}

static void auto_stays_exact_for_longer_under_a_period(void **state) {
    krigo_context *context = *state;
    scene s;
    set_up(context, &s, false);
    kg_covariance periodic = *s.system.covariance;
    periodic.traits.periodic = true;
    s.system.covariance = &periodic;
    context->settings.memory_limit = (size_t)1 << 40;
    const kg_engine *engines[KG_ENGINE_LIST];
    enum { MOST = 20000, NUMBERS = 2 * (MOST + 1) };
    double *x = KG_NEW(&s.arena, double, NUMBERS);
    for (size_t i = 0; i < NUMBERS; i++) {
        x[i] = sin((double)i);
    }
    for (size_t n = MOST; n <= MOST + 1; n++) {
        s.system.points = (kg_points){.count = n, .dimensions = 2, .stride = n, .x = x};
        assert_ok(context,
                  kg_engine_list(context, &s.system, &(krigo_engine_options){0}, false, engines));
        assert_int_equal(engines[0]->exact, n == MOST);
    }
    kg_arena_free(&s.arena);
}

static void auto_leaves_the_exact_engine_for_very_many_targets(void **state) {
    krigo_context *context = *state;
    scene s;
    set_up(context, &s, false);
    const kg_engine *engines[KG_ENGINE_LIST];
    enum { READINGS = 5000, NUMBERS = 3 * READINGS };
    const char *kernel = "exponential(variance=1, length=0.3)";
    kg_system system = {.covariance = covariance_from(context, &s.arena, kernel, KRIGO_PLANE, 3),
                        .noise.sd = 0.1};
    system.points = points_from(context, &s.arena, system.covariance, READINGS,
                                KG_NEW(&s.arena, double, NUMBERS));
    for (size_t targets = 10000; targets <= 1000000; targets *= 100) {
        const krigo_engine_options options = {.targets = targets};
        assert_ok(context, kg_engine_list(context, &system, &options, false, engines));
        assert_int_equal(engines[0]->exact, targets == 10000);
    }
    kg_arena_free(&s.arena);
}

static void only_an_engine_that_the_exact_one_can_relieve_has_an_allowance(void **state) {
    krigo_context *context = *state;
    scene s;
    set_up(context, &s, false);
    context->settings.memory_limit = (size_t)1 << 40;
    const krigo_engine_options open = {.targets = 1}, many = {.targets = 1000000},
                               named = {.engine = KRIGO_ENGINE_VECCHIA};
    s.system.points.count = 20000;
    const double allowance = kg_engine_allowance(context, &s.system, &open, false);
    assert_true(allowance > 0 && allowance < kg_exact_engine.cost(&s.system, 0) / 2);
    assert_true(kg_engine_allowance(context, &s.system, &many, false) > allowance);
    assert_true(kg_engine_allowance(context, &s.system, &named, false) == 0);
    assert_true(kg_engine_allowance(context, &s.system, &open, true) == 0);
    s.system.points.count++;
    assert_true(kg_engine_allowance(context, &s.system, &open, false) == 0);
    kg_arena_free(&s.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(points_are_kriged_whatever_their_company),
        test_with_context(the_precision_leaves_each_reading_out),
        test_with_context(scores_and_their_derivatives_are_right),
        test_with_context(a_covariance_that_is_no_kernel_is_served_or_refused),
        test_with_context(the_scatter_of_one_replicate_scores_as_it_does),
        test_with_context(vecchia_with_every_neighbor_has_the_exact_information),
        test_with_context(auto_is_exact_where_it_can_afford_to_be_or_must),
        test_with_context(auto_leaves_the_exact_engine_for_very_many_targets),
        test_with_context(only_an_engine_that_the_exact_one_can_relieve_has_an_allowance),
        test_with_context(auto_stays_exact_for_longer_under_a_period),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
