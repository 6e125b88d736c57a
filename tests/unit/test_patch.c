/* The shortcut for dense targets, against the kernel itself and against extended precision. */
#include "support/check.h"
#include "support/kernels.h"

#include "posterior/certified/certified.h"
#include "posterior/certified/expansion.h"
#include "posterior/certified/far_weights.h"
#include "posterior/certified/patch.h"
#include "posterior/certified/patch_budget.h"
#include "posterior/certified/patch_tree.h"
#include "posterior/certified/units.h"
#include "posterior/posterior.h"

enum { N = 400, T = 48, DENSE = 6000 };

static const struct {
    const char *kernel;
    double noise_sd, value_sd;
} cases[] = {
    {"exponential(variance=2, length=400)", 0, 0.1},
    {"matern32(variance=1e6, length=150, ratio=0.4, azimuth=35)", 300, 300},
    {"matern52(variance=1e-6, length=[100,300]) + nugget(variance=1e-7)", 3e-4, 3e-4},
    {"gaussian(variance=1, length=250)", 0.5, 0.5},
    {"gaussian(variance=1, length=500) * matern32(variance=3, length=200) + "
     "exponential(variance=1, length=50)",
     0.2, 0.2},
    {"matern52(variance=0.96, length=150) + "
     "exponential(variance=0.04, length=6500, ratio=0.01, azimuth=34)",
     0.1, 0.1},
};

/* The readings fill a square kilometre far from the origin. */
static const double corner[2] = {500000, 4000000};
static double sites[2 * N], values[N];
static size_t everyone[N];

static void scatter(void) {
    kg_random random = kg_random_new(5, 0);
    for (size_t i = 0; i < N; i++) {
        sites[2 * i] = corner[0] + 1000 * kg_random_uniform(&random);
        sites[2 * i + 1] = corner[1] + 1000 * kg_random_uniform(&random);
        values[i] = kg_random_normal(&random);
    }
}

typedef struct {
    krigo_context *context;
    kg_arena arena;
    krigo_model *model;
    kg_posterior *posterior;
    const kg_solution *plain, *extended;
} subject;

/* The cases take turns at a known mean, a constant and a linear trend. */
static subject subject_of(krigo_context *context, size_t k) {
    static double scaled[N];
    const krigo_model_spec spec = {.dimensions = 2,
                                   .kernel = cases[k].kernel,
                                   .noise = KRIGO_NOISE_SD,
                                   .noise_sd = cases[k].noise_sd,
                                   .mean = (krigo_mean)(k % 3)};
    for (size_t i = 0; i < N; i++) {
        scaled[i] = values[i] * cases[k].value_sd;
    }
    const krigo_readings readings = {.sites = {.count = N, .dimensions = 2, .coordinates = sites},
                                     .values = scaled};
    subject s = {.context = context};
    assert_ok(context, krigo_model_new(context, &spec, &s.model));
    assert_ok(context, kg_posterior_new(context, s.model, &readings, &(krigo_engine_options){0},
                                        &s.posterior));
    void *certified = s.posterior->conditioned.state;
    assert_ok(context, kg_certified_solution(context, certified, KG_DOUBLE, &s.plain));
    assert_ok(context, kg_certified_solution(context, certified, KG_EXTENDED, &s.extended));
    return s;
}

static void subject_free(subject *s) {
    kg_arena_free(&s->arena);
    kg_posterior_free(s->posterior);
    krigo_model_free(s->model);
}

static kg_targets targets_at(subject *s, size_t count, const double *places) {
    kg_targets targets;
    const krigo_sites at = {.count = count, .dimensions = 2, .coordinates = places};
    assert_ok(s->context, kg_targets_new(s->context, &s->arena, s->model, &s->posterior->problem,
                                         &at, &targets));
    return targets;
}

static kg_chart chart_of_sites(const subject *s) {
    const kg_system *system = &s->posterior->problem.system;
    kg_chart chart;
    assert_true(kg_chart_of(system, &system->points, everyone, N, &chart));
    return chart;
}

/* The box at that depth about the first reading. */
static kg_box box_at(const kg_chart *chart, size_t depth) {
    double place[2];
    kg_chart_place(chart, sites[0], sites[1], place);
    kg_box box = {.half = {1, 1}};
    for (size_t level = 0; level < 2 * depth; level++) {
        const size_t a = level % 2;
        box.half[a] /= 2;
        box.centre[a] += place[a] < box.centre[a] ? -box.half[a] : box.half[a];
    }
    return box;
}

/* Targets near its corners, at the first reading, and at random in it. */
static void fill_box(const kg_chart *chart, const kg_box *box, double *places, kg_placed *placed) {
    kg_random random = kg_random_new(7, 0);
    for (size_t i = 0; i < T; i++) {
        double at[2];
        for (size_t a = 0; a < 2; a++) {
            const double offset =
                i < 4 ? ((i >> a) & 1 ? 1 : -1) : 2 * kg_random_uniform(&random) - 1;
            at[a] = box->centre[a] + 0.9999 * box->half[a] * offset;
        }
        kg_chart_lag(chart, at[0], at[1], places + 2 * i);
        for (size_t c = 0; c < 2; c++) {
            places[2 * i + c] = i == 4 ? sites[c] : places[2 * i + c] + chart->origin[c];
        }
        placed[i].index = i;
        kg_chart_place(chart, places[2 * i], places[2 * i + 1], placed[i].place);
    }
}

static void compare_with_extended(subject *s, const kg_targets *targets, const size_t *indices,
                                  const kg_answer *got) {
    const kg_query query = {.count = targets->points.count, .targets = targets};
    kg_answer *want = KG_NEW(&s->arena, kg_answer, query.count);
    const kg_tile tile = kg_tile_new(&s->arena, s->extended, &query, 0, 1, T);
    kg_tile_answer(&tile, indices, T, want);
    for (size_t j = 0; j < T; j++) {
        const size_t i = indices[j];
        assert_true(isfinite(got[i].mean_bound + got[i].variance_bound));
        assert_near(got[i].mean, want[i].mean, got[i].mean_bound);
        assert_near(got[i].variance, want[i].variance, got[i].variance_bound);
    }
}

static double scratch[KG_PATCH_SCRATCH];

static void check_series(subject *s, size_t depth, size_t grid) {
    static double coefficients[N * KG_LONGEST_SERIES], dropped[N * KG_LENGTHS], rounding[N];
    static double errors[N * KG_GRIDS], exact[N * T], terms[T * KG_LONGEST_SERIES], sums[N * T];
    static kg_chebyshev tables;
    kg_chebyshev_fill(&tables);
    const kg_chart chart = chart_of_sites(s);
    const kg_box box = box_at(&chart, depth);
    double places[2 * T];
    kg_placed placed[T];
    fill_box(&chart, &box, places, placed);
    const kg_targets targets = targets_at(s, T, places);
    kg_covariance_block(chart.system->covariance, &chart.system->points, &targets.points, exact,
                        NULL, N);
    kg_expansion expansion = {
        N, grid == KG_FINE ? N : 0, everyone, values, coefficients, dropped, rounding, {0}, 0};
    kg_expand(&chart, &tables, s->plain->factor.kernel_error, &box, scratch, &expansion);
    kg_interpolation_errors(&chart, &box, everyone, N, errors);

    double chebyshev[2][T * KG_NODES];
    for (size_t j = 0; j < 2 * T; j++) {
        const size_t a = j % 2;
        chebyshev[a][T + j / 2] = (placed[j / 2].place[a] - box.centre[a]) / box.half[a];
    }
    kg_series_terms(&tables, KG_LONGEST_SERIES, 0, T, chebyshev[0], chebyshev[1], terms, T);
    size_t sharp = 0;
    for (size_t choice = 2; choice < KG_LENGTHS; choice += 5) {
        kg_gemm(1, KG_AS_IS, KG_TRANSPOSED, N, T, (choice + 1) * KG_LENGTH_STEP, 1, coefficients, N,
                terms, T, 0, sums, N);
        sharp = 0;
        for (size_t i = 0; i < N; i++) {
            const double bound = errors[i + N * grid] + dropped[i + N * choice] + rounding[i];
            sharp += bound < 1e-7 * chart.variance;
            for (size_t j = 0; j < T; j++) {
                assert_near(sums[i + j * N], exact[i + j * N], bound);
            }
        }
    }
    assert_true(sharp > N / 4);
}

static void every_series_is_within_its_bound(void **state) {
    for (size_t k = 0; k < KG_COUNT(cases); k++) {
        subject *s = &((subject *)*state)[k];
        check_series(s, 3, KG_FINE);
        check_series(s, 4, KG_COARSE);
    }
}

enum { DEPTH = 11 };

/* One branch, whatever it costs: it is solved at depth 1, and gets its form at `formed`. */
static void check_branch(subject *s, size_t depth, size_t formed, double tolerance,
                         double widening) {
    static kg_patch patches[DEPTH + 1];
    kg_answer got[T] = {0};
    atomic_llong room = 1 << 30;
    kg_patchwork work = {.solution = s->plain,
                         .cross_error = s->plain->factor.kernel_error,
                         .tolerance = tolerance,
                         .answers = got,
                         .chart = chart_of_sites(s),
                         .bounds_far_weights = widening > 1,
                         .room = &room};
    assert_true(kg_set_budget(&work));
    work.budget.norm *= widening;
    kg_chebyshev_fill(&work.tables);
    assert_ok(s->context, kg_solve_units(s->context, &s->arena, everyone, N, &work));

    kg_cell cells[DEPTH + 1];
    for (size_t d = depth; d > 0; d--) {
        cells[d] = (kg_cell){.box = box_at(&work.chart, d),
                             .count = 1000000,
                             .children = {d < depth ? &cells[d + 1] : NULL},
                             .child_count = d < depth,
                             .height = depth - d,
                             .way = d == 1        ? KG_SOLVED
                                    : d <= formed ? KG_EXTENDED_FROM_PARENT
                                                  : KG_PROJECTED,
                             .has_form = d >= formed,
                             .expected = {48, N}};
    }
    for (size_t d = 1; d <= depth; d++) {
        assert_int_equal(
            kg_patch_make(&work, d > 1 ? &patches[d - 1] : NULL, &cells[d], scratch, &patches[d]),
            KG_MADE);
    }
    double places[2 * T];
    kg_placed placed[T];
    fill_box(&work.chart, &cells[depth].box, places, placed);
    const kg_targets targets = targets_at(s, T, places);
    work.targets = &targets;
    cells[depth].targets = placed;
    cells[depth].count = T;
    assert_true(patches[depth].near < N * 3 / 4);
    assert_int_equal(kg_patch_answer(&work, &patches[depth]), KG_MADE);
    compare_with_extended(s, &targets, everyone, got);
    for (size_t i = 0; widening == 1 && i < T; i++) {
        assert_true(got[i].within);
    }
    for (size_t d = 1; d <= depth; d++) {
        kg_account_close(&work, &patches[d].account);
    }
    assert_true(room == 1 << 30);
}

static void every_way_down_is_within_its_bounds(void **state) {
    for (size_t k = 0; k < KG_COUNT(cases); k++) {
        subject *s = &((subject *)*state)[k];
        check_branch(s, DEPTH, 2 + k % 3, 1e-6, 1);
        check_branch(s, 5, 1 + k % 4, 1e-1, 1);
        check_branch(s, 4, 4 - k % 3, 1e-6, 1e3);
    }
}

/* Against the weights themselves, where the near readings are those within some distance. */
static void far_weights_are_within_their_bound(void **state) {
    static double x[2 * N], l[N * N], k[N];
    static const double place[2] = {500400, 4000950};
    for (size_t c = 0; c < KG_COUNT(cases); c++) {
        subject *s = &((subject *)*state)[c];
        const kg_targets target = targets_at(s, 1, place);
        const kg_query query = {.count = 1, .targets = &target};
        const kg_tile tile = kg_tile_new(&s->arena, s->plain, &query, 0, 1, 1);
        kg_answer answer;
        kg_tile_answer(&tile, everyone, 1, &answer);
        kg_tile_sharpen(&tile, everyone, 1, &answer);
        for (int reach = 100; reach <= 400; reach *= 2) {
            size_t readings[N];
            kg_near_system near = {0, readings, x, l};
            double squares = 0;
            for (size_t i = 0; i < N; i++) {
                const bool far =
                    hypot(sites[2 * i] - place[0], sites[2 * i + 1] - place[1]) > reach;
                squares += far ? pow(tile.v.hi[i] * s->plain->factor.d[i], 2) : 0;
                readings[near.count] = i;
                near.count += !far;
            }
            assert_true(kg_near_factor(s->plain, &near));
            const kg_points points = kg_near_points(s->plain, &near);
            kg_covariance_block(s->model->covariance, &points, &target.points, k, NULL, N);
            double explained = 0;
            kg_near_explained(&near, 1, k, 1, &explained);
            const double bound =
                kg_far_weights(s->plain, near.count, pow(tile.sizes->v_norm, 2) - explained,
                               explained, 1e-12, tile.sizes->u_norm);
            assert_true(sqrt(squares) <= bound && bound < 100 * sqrt(squares));
        }
    }
}

enum { SPREAD, CLUSTERS, DIAGONAL, LEVEL, ONE_PLACE, LAYOUTS };

static kg_targets lay_out(subject *s, size_t layout) {
    static double places[2 * DENSE];
    kg_random random = kg_random_new(6, 0);
    for (size_t i = 0; i < DENSE; i++) {
        const double u = kg_random_uniform(&random);
        const double v = kg_random_uniform(&random);
        const double size = i % 3 ? 1e-3 : 60; /* one cluster lies beyond the readings */
        const double at[LAYOUTS][2] = {{200 + 300 * u, 600 + 300 * v},
                                       {100 + 500 * (double)(i % 3) + size * u, 300 + size * v},
                                       {300 + 200 * u, 300 + 150 * u},
                                       {1000 * u, 500},
                                       {sites[0] - corner[0], sites[1] - corner[1]}};
        places[2 * i] = corner[0] + at[layout][0];
        places[2 * i + 1] = corner[1] + at[layout][1];
    }
    return targets_at(s, DENSE, places);
}

/* Answers a few targets directly and offers the rest to the shortcut. Counts those it took. */
static size_t answer_dense(subject *s, const kg_targets *targets, kg_answer *answers) {
    enum { SAMPLE = 8 };
    static size_t indices[DENSE];
    for (size_t i = 0; i < DENSE; i++) {
        indices[i] = i;
        answers[i] = (kg_answer){0};
    }
    const kg_query query = {.count = DENSE, .targets = targets};
    const kg_tile tile =
        kg_tile_new(&s->arena, s->plain, &query, kg_query_error(s->plain, &query), 1e-6, SAMPLE);
    kg_tile_answer(&tile, indices, SAMPLE, answers);
    assert_ok(s->context, kg_answer_patches(s->context, s->plain, &query, 1e-6, indices + SAMPLE,
                                            DENSE - SAMPLE, answers));
    size_t count = SAMPLE;
    for (size_t i = SAMPLE; i < DENSE; i++) {
        assert_true(answers[i].within || answers[i].variance_bound == 0);
        count += answers[i].within;
    }
    return count == SAMPLE ? 0 : count;
}

static void any_layout_is_answered_within_the_tolerance(void **state) {
    static kg_answer got[DENSE];
    for (size_t k = 0; k < KG_COUNT(cases); k++) {
        subject *s = &((subject *)*state)[k];
        for (size_t layout = 0; layout < LAYOUTS; layout++) {
            const kg_targets targets = lay_out(s, layout);
            const size_t count = answer_dense(s, &targets, got);
            /* Along the last kernel's creases, so few readings do not always repay it. */
            assert_true(count == DENSE || (k + 1 == KG_COUNT(cases) && layout != CLUSTERS));
            if (count == 0) {
                continue;
            }
            size_t indices[T];
            for (size_t i = 0, seen = 0; i < DENSE; i++) {
                if (got[i].within) {
                    indices[seen++ * T / count] = i;
                }
            }
            compare_with_extended(s, &targets, indices, got);
        }
    }
}

static void a_stray_target_leaves_the_others_their_shortcut(void **state) {
    static kg_answer got[DENSE];
    subject *s = &((subject *)*state)[1];
    const kg_targets targets = lay_out(s, SPREAD);
    ((double *)targets.points.x)[DENSE - 1] = 1e12;
    assert_int_equal(answer_dense(s, &targets, got), DENSE - 1);
    size_t indices[T];
    for (size_t i = 0; i < T; i++) {
        indices[i] = i * (DENSE - 1) / T;
    }
    compare_with_extended(s, &targets, indices, got);
}

static void threads_share_the_memory_and_change_no_answer(void **state) {
    static kg_answer roomy[DENSE], alone[DENSE], together[DENSE];
    subject *s = &((subject *)*state)[1];
    krigo_settings *settings = &s->context->settings;
    const krigo_settings before = *settings;
    const kg_targets targets = lay_out(s, CLUSTERS);
    assert_int_equal(answer_dense(s, &targets, roomy), DENSE);
    size_t count = 0;
    for (size_t spare = 1 << 19; count < DENSE; spare += spare / 4) {
        settings->memory_limit = (size_t)14 * N * N + spare;
        settings->threads = 1;
        count = answer_dense(s, &targets, alone);
        assert_true(spare < 1 << 22 && (count == 0 || spare > 1 << 19));
        settings->threads = 3;
        assert_int_equal(answer_dense(s, &targets, together), count);
        for (size_t i = 0; i < DENSE; i++) {
            assert_true(alone[i].mean == together[i].mean &&
                        alone[i].variance == together[i].variance &&
                        alone[i].variance_bound == together[i].variance_bound);
            assert_true(count < DENSE || alone[i].variance == roomy[i].variance);
        }
    }
    *settings = before;
}

/* The subjects are shared, since extended precision is slow to factor. */
static int set_up(void **state) {
    static subject subjects[KG_COUNT(cases)];
    scatter();
    for (size_t i = 0; i < N; i++) {
        everyone[i] = i;
    }
    void *context = NULL;
    const int failed = open_context(&context);
    for (size_t k = 0; !failed && k < KG_COUNT(cases); k++) {
        subjects[k] = subject_of(context, k);
    }
    *state = subjects;
    return failed;
}

static int tear_down(void **state) {
    subject *subjects = *state;
    void *context = subjects->context;
    for (size_t k = 0; k < KG_COUNT(cases); k++) {
        subject_free(&subjects[k]);
    }
    return close_context(&context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_series_is_within_its_bound),
        cmocka_unit_test(every_way_down_is_within_its_bounds),
        cmocka_unit_test(far_weights_are_within_their_bound),
        cmocka_unit_test(any_layout_is_answered_within_the_tolerance),
        cmocka_unit_test(a_stray_target_leaves_the_others_their_shortcut),
        cmocka_unit_test(threads_share_the_memory_and_change_no_answer),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
