/* The Hilbert-space engine against the exact one, and its sums of waves against plain sums. */
#include "support/check.h"

#include "base/random.h"
#include "engine/hilbert/hilbert.h"
#include "engine/policy.h"
#include "numeric/dense.h"

enum { READINGS = 400, TARGETS = 60, WIDTH = 2, PARAMETERS = 6 };

static const kg_engine *const engines[] = {&kg_exact_engine, &kg_hilbert_engine};

typedef struct {
    kg_arena arena;
    kg_random random;
    kg_kernel kernel;
    kg_system system;
    kg_columns z;
} scene;

static kg_points scatter(scene *s, size_t d, size_t count, double from, double to) {
    double *x = KG_NEW(&s->arena, double, (d * count));
    for (size_t i = 0; i < d * count; i++) {
        x[i] = from + (to - from) * kg_random_uniform(&s->random);
    }
    return (kg_points){.count = count, .dimensions = d, .stride = count, .x = x};
}

/* Readings in the unit cube. Free parameters take the values `fitted`. */
static void set_up(krigo_context *context, scene *s, size_t d, const char *kernel,
                   const double *fitted) {
    *s = (scene){.random = kg_random_new(1, d), .system.noise.sd = 0.3};
    assert_ok(context, kg_kernel_parse(context, kernel, KRIGO_PLANE, d, &s->kernel));
    for (size_t i = 0; fitted && i < s->kernel.parameter_count; i++) {
        if (s->kernel.parameters[i].free) {
            s->kernel.parameters[i].value = *fitted++;
        }
    }
    assert_ok(context,
              kg_covariance_of_kernel(context, &s->arena, &s->kernel, &s->system.covariance));
    s->system.points = scatter(s, d, READINGS, 0, 1);
    double *z = KG_NEW(&s->arena, double, (READINGS * WIDTH));
    for (size_t i = 0; i < READINGS; i++) {
        const double along = s->system.points.x[i] + kg_axis(&s->system.points, d - 1)[i];
        z[i] = 1;
        z[i + READINGS] = sin(3 * along) + 0.3 * kg_random_normal(&s->random);
    }
    s->z = (kg_columns){.width = WIDTH, .values = z};
}

static const void *solve(krigo_context *context, scene *s, const kg_engine *engine, int level) {
    const void *plan = NULL, *factor = NULL, *solution = NULL;
    double gram[WIDTH * WIDTH];
    const kg_effort effort = {.level = level};
    assert_ok(context, engine->plan(context, &s->arena, &s->system, &effort, &plan));
    assert_ok(context, engine->factor(context, &s->arena, plan, &s->system, &factor));
    assert_ok(context, engine->solve(context, &s->arena, factor, &s->z, &solution, gram));
    return solution;
}

/* The largest error of a mean or an sd at any target, in exact sds. */
static double worst_error(krigo_context *context, scene *s, int level, const kg_points *targets) {
    double columns[2][TARGETS * WIDTH], variance[2][TARGETS], worst = 0;
    for (size_t e = 0; e < 2; e++) {
        assert_ok(context, engines[e]->predict(context, solve(context, s, engines[e], level),
                                               targets, &(kg_kriged){columns[e], variance[e]}));
    }
    for (size_t i = 0; i < KG_COUNT(columns[0]); i++) {
        const double sd = sqrt(variance[0][i % TARGETS]);
        assert_true(isfinite(columns[1][i]) && variance[1][i % TARGETS] > 0);
        worst = fmax(worst, fabs(columns[1][i] - columns[0][i]) / sd);
        worst = fmax(worst, fabs(sqrt(variance[1][i % TARGETS]) / sd - 1));
    }
    return worst;
}

static void sums_of_waves_equal_plain_sums(void **state) {
    const kg_lattice lattices[] = {{{40, 0, 0}, {0.5}, {1.7, 1, 1}},
                                   {{3, 5, 0}, {0.5, 0.2}, {1.7, 2, 1}},
                                   {{2, 3, 4}, {0.5, 0.2, 0}, {1.7, 2, 3}}};
    for (size_t d = 1; d <= 3; d++) {
        scene s = {.random = kg_random_new(2, d)};
        const kg_lattice *lattice = &lattices[d - 1];
        const size_t n = 1100, size = kg_lattice_size(lattice);
        const kg_points points = scatter(&s, d, n, 0, 1);
        const double *values = scatter(&s, 1, n, -1, 1).x, *table = scatter(&s, 1, size, -1, 1).x;
        double *gathered = KG_NEW(&s.arena, double, size), *sums = KG_NEW(&s.arena, double, n);
        assert_ok(*state, kg_waves_gather(*state, lattice, &points, 1, values, gathered));
        assert_ok(*state, kg_waves_evaluate(*state, lattice, &points, 1, table, sums));
        for (size_t entry = 0; entry < size; entry++) {
            double omega[KG_AXES];
            kg_lattice_frequency(lattice, entry, omega);
            for (size_t i = 0; i < n; i++) {
                double angle = 0;
                for (size_t a = 0; a < d; a++) {
                    angle += omega[a] * (kg_axis(&points, a)[i] - lattice->centre[a]);
                }
                gathered[entry] -= values[i] * (cos(angle) + sin(angle));
                sums[i] -= table[entry] * (cos(angle) + sin(angle));
            }
            assert_near(gathered[entry], 0, 1e-11);
        }
        for (size_t i = 0; i < n; i++) {
            assert_near(sums[i], 0, 1e-11);
        }
        kg_arena_free(&s.arena);
    }
}

static void each_level_is_nearer_to_exact(void **state) {
    const struct {
        size_t dimensions;
        const char *kernel;
    } cases[] = {
        {1, "exponential(variance=1, length=1)"},
        {1, "matern32(variance=2, length=0.05)"},
        {1, "gaussian(variance=1, length=0.4) + matern52(variance=0.1, length=0.02)"},
        {2, "matern(variance=1, nu=3.7, length=[0.3, 0.6])"},
        {2, "gaussian(variance=1, length=0.5, ratio=0.3, azimuth=30) + "
            "gaussian(variance=0.5, length=0.4, ratio=0.5, azimuth=110)"},
        {3, "gaussian(variance=1, length=[0.5, 1, 2])"},
    };
    for (size_t c = 0; c < KG_COUNT(cases); c++) {
        scene s;
        set_up(*state, &s, cases[c].dimensions, cases[c].kernel, NULL);
        const kg_points targets = scatter(&s, cases[c].dimensions, TARGETS, 0, 1);
        assert_near(worst_error(*state, &s, 0, &targets), 0, 0.25);
        assert_near(worst_error(*state, &s, 2, &targets), 0, 0.025);
        kg_arena_free(&s.arena);
    }
}

static void targets_near_and_beyond_the_box_are_right(void **state) {
    const char *kernels[] = {"matern52(variance=1, length=0.2)",
                             "gaussian(variance=1, length=0.3)"};
    for (size_t d = 1; d <= 2; d++) {
        scene s;
        set_up(*state, &s, d, kernels[d - 1], NULL);
        const double widths[] = {0.3, 1.5, 1e6};
        for (size_t w = 0; w < KG_COUNT(widths); w++) {
            const kg_points targets = scatter(&s, d, TARGETS, -widths[w], 1 + widths[w]);
            assert_near(worst_error(*state, &s, 2, &targets), 0, 0.02);
        }
        kg_arena_free(&s.arena);
    }
}

static void noise_per_row_is_honoured_in_leaving_one_out(void **state) {
    scene s;
    set_up(*state, &s, 2, "matern52(variance=1, length=0.5)", NULL);
    s.system.noise = (kg_noise){.sds = scatter(&s, 1, READINGS, 0.2, 2).x};
    double solved[2][READINGS * WIDTH], diagonal[2][READINGS];
    for (size_t e = 0; e < 2; e++) {
        assert_ok(*state, engines[e]->precision(*state, solve(*state, &s, engines[e], 2), solved[e],
                                                diagonal[e]));
    }
    for (size_t i = 0; i < KG_COUNT(solved[0]); i++) {
        const double precision = diagonal[0][i % READINGS];
        assert_near(diagonal[1][i % READINGS] / precision, 1, 0.005);
        assert_near(solved[1][i], solved[0][i], 0.01 * sqrt(precision));
    }
    kg_arena_free(&s.arena);
}

typedef struct {
    double log_det, gram[WIDTH * WIDTH];
    double d_log_det[PARAMETERS], d_gram[PARAMETERS * WIDTH * WIDTH];
    double information[PARAMETERS * PARAMETERS];
} scored;

static void assert_all_near(const double *got, const double *want, size_t count) {
    for (size_t i = 0; i < count; i++) {
        assert_near(got[i], want[i], 0.02 + 0.01 * fabs(want[i]));
    }
}

/* ½ tr(C⁻¹ ∂ᵢC C⁻¹ ∂ⱼC), which the exact engine only estimates. */
static void fisher_information(scene *s, double *information) {
    const size_t n = READINGS, pairs = n * n;
    const double noise = s->system.noise.sd * s->system.noise.sd;
    double *lags = KG_NEW(&s->arena, double, (2 * pairs)), *c = KG_NEW(&s->arena, double, pairs);
    double *slopes = KG_NEW(&s->arena, double, (PARAMETERS * pairs));
    for (size_t i = 0; i < 2 * pairs; i++) {
        const double *x = kg_axis(&s->system.points, i / pairs);
        lags[i] = x[i % n] - x[i / n % n];
    }
    kg_covariance_at_lags(s->system.covariance, pairs, lags, pairs, c, slopes, pairs);
    for (size_t i = 0; i < pairs; i += n + 1) {
        c[i] += noise;
        slopes[(PARAMETERS - 1) * pairs + i] = 2 * noise;
    }
    assert_int_equal(kg_cholesky(1, n, c, n), n);
    for (size_t p = 0; p < PARAMETERS; p++) {
        kg_trsm(1, KG_LEFT, KG_AS_IS, n, n, c, n, slopes + p * pairs, n);
        kg_trsm(1, KG_RIGHT, KG_TRANSPOSED, n, n, c, n, slopes + p * pairs, n);
    }
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, PARAMETERS, PARAMETERS, pairs, 0.5, slopes, pairs, slopes,
            pairs, 0, information, PARAMETERS);
}

static void the_score_has_every_derivative_away_from_its_plan(void **state) {
    scene s;
    set_up(*state, &s, 2, "matern(nu=fit, ratio=fit, azimuth=fit)",
           (double[]){1.5, 0.6, 6, 0.6, 40});
    scored r[2];
    for (size_t e = 0; e < 2; e++) {
        const void *plan = NULL;
        s.system.noise.sd = 0.28;
        assert_ok(*state, engines[e]->plan(*state, &s.arena, &s.system,
                                           &(kg_effort){.level = 4, .columns = &s.z}, &plan));
        s.system.noise.sd = 0.3;
        kg_score score = {PARAMETERS,       true, 0,    r[e].gram, r[e].d_log_det, r[e].d_gram,
                          r[e].information, 0,    false};
        assert_ok(*state, engines[e]->score(*state, plan, &s.system, &s.z, &score));
        r[e].log_det = score.log_det;
    }
    fisher_information(&s, r[0].information);
    assert_near(r[1].log_det, r[0].log_det, 0.05);
    assert_all_near(r[1].gram, r[0].gram, KG_COUNT(r[0].gram));
    assert_all_near(r[1].d_log_det, r[0].d_log_det, KG_COUNT(r[0].d_log_det));
    assert_all_near(r[1].d_gram, r[0].d_gram, KG_COUNT(r[0].d_gram));
    assert_all_near(r[1].information, r[0].information, KG_COUNT(r[0].information));
    kg_arena_free(&s.arena);
}

static void a_plan_suits_only_nearby_parameters(void **state) {
    const char *kernel = "matern52(variance=1, ratio=0.3, azimuth=fit)";
    const double others[][2] = {{0.51, 21}, {0.7, 20}, {0.35, 20}, {0.5, 50}};
    scene planned;
    set_up(*state, &planned, 2, kernel, (double[]){0.5, 20});
    const void *plan = NULL;
    assert_ok(*state, kg_hilbert_engine.plan(*state, &planned.arena, &planned.system,
                                             &(kg_effort){0}, &plan));
    for (size_t i = 0; i < KG_COUNT(others); i++) {
        scene s;
        set_up(*state, &s, 2, kernel, others[i]);
        assert_int_equal(kg_hilbert_engine.suits(plan, &s.system), i == 0);
        kg_arena_free(&s.arena);
    }
    kg_arena_free(&planned.arena);
}

static void what_it_cannot_represent_is_refused_by_name(void **state) {
    const struct {
        size_t dimensions;
        const char *kernel;
        double noise_sd;
        const char *cause;
    } cases[] = {
        {4, "gaussian(variance=1, length=1)", 0.1, "three coordinates"},
        {2, "spherical(variance=1, length=1)", 0.1, "not a sum"},
        {2, "gaussian(variance=1, length=1) * matern32(variance=1, length=1)", 0.1, "not a sum"},
        {2, "gaussian(variance=1, length=1) + nugget(variance=1)", 0.1, "nugget"},
        {2, "gaussian(variance=1, length=1)", 0, "exact, or nearly so"},
    };
    const krigo_engine_options options = {.engine = KRIGO_ENGINE_HILBERT};
    for (size_t c = 0; c < KG_COUNT(cases); c++) {
        scene s;
        set_up(*state, &s, cases[c].dimensions, cases[c].kernel, NULL);
        s.system.noise.sd = cases[c].noise_sd;
        const kg_engine *engine = NULL;
        assert_status(*state, kg_engine_choose(*state, &s.system, &options, &engine),
                      KRIGO_INVALID_INPUT);
        assert_mentions(krigo_message(*state), cases[c].cause);
        assert_mentions(krigo_message(*state), "vecchia");
        kg_arena_free(&s.arena);
    }
}

static void too_much_detail_is_refused_and_costs_infinity(void **state) {
    scene s;
    set_up(*state, &s, 3, "exponential(variance=1, length=0.5)", NULL);
    s.system.noise.sd = 0.01;
    const void *plan = NULL;
    assert_status(*state,
                  kg_hilbert_engine.plan(*state, &s.arena, &s.system, &(kg_effort){0}, &plan),
                  KRIGO_UNRELIABLE);
    assert_mentions(krigo_message(*state), "vecchia");
    assert_true(isinf(kg_hilbert_engine.cost(&s.system, 1)));
    kg_arena_free(&s.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(sums_of_waves_equal_plain_sums),
        test_with_context(each_level_is_nearer_to_exact),
        test_with_context(targets_near_and_beyond_the_box_are_right),
        test_with_context(noise_per_row_is_honoured_in_leaving_one_out),
        test_with_context(the_score_has_every_derivative_away_from_its_plan),
        test_with_context(a_plan_suits_only_nearby_parameters),
        test_with_context(what_it_cannot_represent_is_refused_by_name),
        test_with_context(too_much_detail_is_refused_and_costs_infinity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
