/* Where one engine falls short the next takes over, for the whole job or for a batch of targets. */
#include "base/random.h"
#include "posterior/conditioned.h"
#include "support/check.h"

typedef struct {
    kg_arena arena;
    krigo_model *model;
    kg_problem problem;
    kg_conditioned conditioned;
    kg_effort effort;
} job;

static void set_up(krigo_context *context, job *j, size_t dimensions, size_t count,
                   const char *kernel, double noise_sd) {
    *j = (job){0};
    double *x = KG_NEW(&j->arena, double, (count * dimensions));
    double *values = KG_NEW(&j->arena, double, count);
    kg_random random = kg_random_new(1, 0);
    for (size_t i = 0; i < count * dimensions; i++) {
        x[i] = kg_random_uniform(&random);
        values[i / dimensions] += sin(3 * x[i]);
    }
    const krigo_model_spec spec = {
        .dimensions = dimensions, .kernel = kernel, .noise = KRIGO_NOISE_SD, .noise_sd = noise_sd};
    const krigo_readings readings = {
        .sites = {.count = count, .dimensions = dimensions, .coordinates = x}, .values = values};
    assert_ok(context, krigo_model_new(context, &spec, &j->model));
    assert_ok(context, kg_problem_new(context, &j->arena, j->model, &readings, &j->problem));
}

static krigo_status condition(krigo_context *context, job *j, const kg_engine *first,
                              const kg_engine *second) {
    kg_conditioned_free(&j->conditioned);
    krigo_context_clear(context);
    return kg_conditioned_new(context, &j->problem, (const kg_engine *[]){first, second, NULL},
                              j->effort, NULL, &j->conditioned);
}

static void tear_down(job *j) {
    kg_conditioned_free(&j->conditioned);
    krigo_model_free(j->model);
    kg_arena_free(&j->arena);
}

static void an_engine_that_refuses_gives_way(void **state) {
    job j;
    set_up(*state, &j, 2, 150, "gaussian(variance=1, length=0.5)", 0);
    assert_status(*state, condition(*state, &j, &kg_vecchia_engine, NULL), KRIGO_UNRELIABLE);
    assert_status(*state, condition(*state, &j, &kg_vecchia_engine, &kg_vecchia_engine),
                  KRIGO_UNRELIABLE);
    assert_int_equal(finding_named(*state, KG_VALIDITY).verdict, KRIGO_FAIL);
    tear_down(&j);
    set_up(*state, &j, 3, 300, "exponential(variance=1, length=0.1)", 1e-3);
    assert_ok(*state, condition(*state, &j, &kg_hilbert_engine, &kg_vecchia_engine));
    assert_int_equal(j.conditioned.engine->id, KRIGO_ENGINE_VECCHIA);
    const krigo_finding validity = finding_named(*state, KG_VALIDITY);
    assert_int_equal(validity.verdict, KRIGO_PASS);
    assert_mentions(validity.message, "hilbert engine fell short");
    tear_down(&j);
}

static void an_engine_that_stays_far_from_exact_gives_way(void **state) {
    job j;
    set_up(*state, &j, 6, 700, "gaussian(variance=1, length=1)", 0.01);
    assert_ok(*state, condition(*state, &j, &kg_vecchia_engine, &kg_exact_engine));
    assert_int_equal(j.conditioned.engine->id, KRIGO_ENGINE_EXACT);
    tear_down(&j);
}

static void refining_stops_at_the_allowance(void **state) {
    job j;
    set_up(*state, &j, 2, 700, "matern52(variance=1, length=0.5)", 0.01);
    ((double *)j.problem.z.values)[700 + 350] += 0.5; /* a misfit, which magnifies the error */
    assert_ok(*state, condition(*state, &j, &kg_vecchia_engine, &kg_exact_engine));
    assert_int_equal(j.conditioned.engine->id, KRIGO_ENGINE_VECCHIA);
    const double misfit = j.conditioned.misfit;
    j.effort.allowance = 1e-6;
    assert_ok(*state, condition(*state, &j, &kg_vecchia_engine, NULL));
    assert_true(j.conditioned.misfit == misfit); /* none took over, so it went as far as before */
    assert_ok(*state, condition(*state, &j, &kg_vecchia_engine, &kg_exact_engine));
    assert_int_equal(j.conditioned.engine->id, KRIGO_ENGINE_EXACT);
    tear_down(&j);
}

#define FAR 7.0

static double sd_far_out(krigo_context *context, job *j, kg_tally *tally) {
    const krigo_sites place = {.count = 1, .dimensions = 1, .coordinates = (double[]){FAR}};
    kg_targets targets;
    const kg_moments out = kg_moments_new(&j->arena, 1);
    assert_ok(context, kg_targets_new(context, &j->arena, j->model, &j->problem, &place, &targets));
    assert_ok(context, kg_conditioned_answer(context, &j->conditioned, &targets, &out, tally));
    return sqrt(out.variance[0]);
}

/* As the Hilbert engine does where a basis that holds the targets would be too large. */
static krigo_status refuse_far_out(krigo_context *context, const void *solution,
                                   const kg_points *targets, const kg_kriged *out) {
    return targets->x[0] == FAR ? KG_REFUSE(context, KRIGO_UNRELIABLE, KG_OUTPUT, "Too far.")
                                : kg_vecchia_engine.predict(context, solution, targets, out);
}

static void a_batch_that_one_engine_cannot_do_goes_to_the_next(void **state) {
    job j;
    kg_tally exact = {0};
    kg_tally handed = {0};
    kg_engine near_only = kg_vecchia_engine;
    near_only.predict = refuse_far_out;
    set_up(*state, &j, 1, 100, "exponential(variance=1, length=3)", 0.3);
    assert_ok(*state, condition(*state, &j, &kg_exact_engine, NULL));
    const double sd = sd_far_out(*state, &j, &exact);
    assert_ok(*state, condition(*state, &j, &near_only, &kg_exact_engine));
    assert_int_equal(j.conditioned.engine->id, KRIGO_ENGINE_VECCHIA);
    assert_near(sd_far_out(*state, &j, &handed), sd, 1e-6 * sd);
    assert_int_equal(handed.handed_over, 1);
    tear_down(&j);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(an_engine_that_refuses_gives_way),
        test_with_context(an_engine_that_stays_far_from_exact_gives_way),
        test_with_context(refining_stops_at_the_allowance),
        test_with_context(a_batch_that_one_engine_cannot_do_goes_to_the_next)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
