/* What every posterior method promises, on every engine, against the dense bordered system. */
#include "support/check.h"

#include "numeric/dense.h"
#include "posterior/conditioned.h"
#include "support/drawn.h"

enum { N = 200, T = 20, P = 3, ALL = N + T };

#define KERNEL "matern52(variance=1.5, length=0.3)"
#define NOISE 0.2

static const struct {
    const kg_engine *engine;
    double tolerance; /* in sds */
} subjects[] = {{&kg_exact_engine, 1e-7}, {&kg_vecchia_engine, 0.15}, {&kg_hilbert_engine, 0.15}};

/* A linear trend far from the origin. */
typedef struct {
    kg_arena arena;
    krigo_model *model;
    drawn data;
    kg_problem problem;
    kg_targets targets;
    kg_conditioned by;
    double *k; /* of all sites, with the noise at the readings */
} scene;

static void set_up(krigo_context *context, const kg_engine *engine, scene *s) {
    *s = (scene){0};
    s->data = draw_readings(context, &s->arena, KERNEL, 2, ALL, NOISE, 5);
    for (size_t i = 0; i < ALL; i++) {
        s->data.coordinates[2 * i] += 30;
        s->data.values[i] += 4 * s->data.coordinates[2 * i];
    }
    const krigo_model_spec spec = {.dimensions = 2,
                                   .kernel = KERNEL,
                                   .noise = KRIGO_NOISE_SD,
                                   .noise_sd = NOISE,
                                   .mean = KRIGO_MEAN_LINEAR};
    krigo_readings readings = s->data.readings;
    const krigo_sites targets = {
        .count = T, .dimensions = 2, .coordinates = s->data.coordinates + 2 * (size_t)N};
    s->k = KG_NEW(&s->arena, double, ((size_t)ALL * ALL));
    assert_ok(context, krigo_model_new(context, &spec, &s->model));
    assert_ok(context, krigo_covariance(context, s->model, &readings.sites, &readings.sites, s->k));
    for (size_t i = 0; i < N; i++) {
        s->k[i * (ALL + 1)] += NOISE * NOISE;
    }
    readings.sites.count = N;
    krigo_context_clear(context);
    assert_ok(context, kg_problem_new(context, &s->arena, s->model, &readings, &s->problem));
    assert_ok(context,
              kg_targets_new(context, &s->arena, s->model, &s->problem, &targets, &s->targets));
    assert_ok(context, kg_conditioned_new(context, &s->problem, (const kg_engine *[]){engine, NULL},
                                          (kg_effort){0}, &s->targets, &s->by));
}

static void tear_down(scene *s) {
    kg_conditioned_free(&s->by);
    krigo_model_free(s->model);
    kg_arena_free(&s->arena);
}

typedef struct {
    double beta[P], covariance[P * P];
    double mean, variance;
} reference;

/* Universal kriging of site `target` from the first `count`, in the user's own units. */
static reference krige(scene *s, size_t count, size_t target) {
    double *l = KG_COPY(&s->arena, double, s->k, ((size_t)ALL * ALL));
    double w[N * (P + 2)], gram[(P + 2) * (P + 2)], u[P], solved[P];
    const double *x = s->data.coordinates;
    for (size_t i = 0; i < count; i++) {
        const double row[P + 2] = {1, x[2 * i], x[2 * i + 1], s->data.values[i],
                                   s->k[i + target * ALL]};
        for (size_t c = 0; c < P + 2; c++) {
            w[i + c * N] = row[c];
        }
    }
    assert_int_equal(kg_cholesky(1, count, l, ALL), count);
    kg_trsm(1, KG_LEFT, KG_AS_IS, count, P + 2, l, ALL, w, N);
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, P + 2, P + 2, count, 1, w, N, w, N, 0, gram, P + 2);
    reference r = {0};
    const double *by_y = gram + (size_t)P * (P + 2), *by_k = by_y + P + 2;
    for (size_t i = 0; i < (size_t)P * P; i++) {
        r.covariance[i] = gram[i % P + i / P * (P + 2)];
    }
    assert_int_equal(kg_cholesky(1, P, r.covariance, P), P);
    kg_cholesky_invert(1, P, r.covariance, P);
    kg_mirror_lower(P, r.covariance, P);
    for (size_t j = 0; j < P; j++) {
        u[j] = (j ? x[2 * target + j - 1] : 1) - by_k[j];
    }
    kg_gemv(1, KG_AS_IS, P, P, 1, r.covariance, P, by_y, 0, r.beta);
    kg_gemv(1, KG_AS_IS, P, P, 1, r.covariance, P, u, 0, solved);
    r.mean = by_k[P] + kg_dot(P, u, r.beta);
    r.variance = 1.5 - by_k[P + 1] + kg_dot(P, u, solved);
    return r;
}

static void check(reference want, double mean, double variance, double tolerance) {
    const double sd = sqrt(want.variance);
    assert_near(mean, want.mean, tolerance * sd);
    assert_near(sqrt(variance), sd, tolerance * sd);
}

static void moments_are_right_and_their_error_is_stated(void **state) {
    for (size_t e = 0; e < KG_COUNT(subjects); e++) {
        scene s;
        set_up(*state, subjects[e].engine, &s);
        const kg_posterior_method *method = s.by.method;
        const kg_moments out = kg_moments_new(&s.arena, T);
        kg_tally tally = {0};
        assert_ok(*state, kg_conditioned_answer(*state, &s.by, &s.targets, &out, &tally));
        double mean[T], covariance[T * T], square = 0;
        if (method->joint) {
            assert_ok(*state,
                      method->joint(*state, s.by.state, &s.targets, mean, covariance, &tally));
        }
        for (size_t t = 0; t < T; t++) {
            const reference want = krige(&s, N, N + t);
            check(want, out.mean[t], out.variance[t], subjects[e].tolerance);
            if (method->joint) {
                check(want, mean[t], covariance[t * (T + 1)], subjects[e].tolerance);
            }
            assert_int_equal(isnan(out.mean_bound[t]) != 0, !s.by.engine->exact);
            square += pow(out.mean[t] - want.mean, 2) / T;
        }
        assert_true(sqrt(square) <= 3 * tally.approximation.absolute.mean + 1e-8);
        tally.targets = T;
        method->finish(*state, s.by.state, &tally);
        assert_int_equal(
            finding_named(*state, s.by.engine->exact ? "roundoff" : "approximation").verdict,
            KRIGO_PASS);
        tear_down(&s);
    }
}

static void the_trend_is_reported_in_the_users_units(void **state) {
    for (size_t e = 0; e < KG_COUNT(subjects); e++) {
        scene s;
        set_up(*state, subjects[e].engine, &s);
        assert_int_equal(finding_named(*state, "validity").verdict, KRIGO_PASS);
        assert_int_equal(finding_named(*state, "output").verdict, KRIGO_PASS);
        size_t count = 0;
        const krigo_coefficient *got = krigo_trend(*state, &count);
        const reference want = krige(&s, N, N);
        assert_int_equal(count, P);
        for (size_t j = 0; j < P; j++) {
            const reference term = {.mean = want.beta[j], .variance = want.covariance[j * (P + 1)]};
            check(term, got[j].value, got[j].sd * got[j].sd, subjects[e].tolerance);
        }
        tear_down(&s);
    }
}

static void a_reading_is_left_out_and_the_factor_solves(void **state) {
    for (size_t e = 0; e < KG_COUNT(subjects); e++) {
        scene s;
        set_up(*state, subjects[e].engine, &s);
        const kg_moments out = kg_moments_new(&s.arena, N);
        assert_ok(*state, s.by.method->leave_one_out(*state, s.by.state, &out, &(kg_tally){0}));
        check(krige(&s, N - 1, N - 1), out.mean[N - 1], out.variance[N - 1], subjects[e].tolerance);

        const void *factor = NULL, *solution = NULL;
        double gram = 0; /* a column of C gives back its diagonal entry */
        assert_ok(*state, s.by.method->factor(*state, &s.arena, s.by.state, &factor));
        assert_ok(*state, s.by.engine->solve(*state, &s.arena, factor, &(kg_columns){1, s.k, NULL},
                                             &solution, &gram));
        assert_near(gram, s.k[0], subjects[e].tolerance * s.k[0]);
        tear_down(&s);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(moments_are_right_and_their_error_is_stated),
        test_with_context(the_trend_is_reported_in_the_users_units),
        test_with_context(a_reading_is_left_out_and_the_factor_solves)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
