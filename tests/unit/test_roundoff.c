/* Every round-off bound against Arb, on random problems. KRIGO_CASES sets how many. */
#include "support/check.h"
#include "support/oracle.h"
#include "support/random_problem.h"

#include "analysis/parts/slopes.h"
#include "posterior/certified/certified.h"
#include "posterior/posterior.h"

#include <stdlib.h>

enum { T = PROBLEM_TARGETS, BITS = 448 };

typedef struct {
    size_t number; /* of the case, which is its seed */
    size_t answered, extended, refused, slopes;
    bool by_updates;
    double tightest; /* the largest error seen, as a share of its bound */
    arb_mat_t mean, covariance;
} record;

static void check_bound(record *log, const char *what, double value, double bound,
                        arb_srcptr exact) {
    const double error = oracle_distance(value, 0, exact);
    if (!(error <= bound + 1e-60)) {
        fail_msg("case %zu: %s %.17g is off by %g, over its bound %g", log->number, what, value,
                 error, bound);
    }
    log->tightest = fmax(log->tightest, bound > 1e-50 ? error / bound : 0);
}

static void check_answers(record *log, const kg_answer *answers) {
    for (slong s = 0; s < T; s++) {
        const kg_answer *a = &answers[s];
        check_bound(log, "mean", a->mean, a->mean_bound, arb_mat_entry(log->mean, s, 0));
        check_bound(log, "variance", a->variance, a->variance_bound,
                    arb_mat_entry(log->covariance, s, s));
    }
}

/* Each bound must hold whether or not it meets the tolerance: both kinds, in both precisions. */
static void check_each_treatment(krigo_context *context, kg_arena *arena, kg_certified *certified,
                                 const kg_targets *targets, record *log) {
    static const size_t indices[T] = {0, 1, 2, 3};
    const kg_query query = {.count = T, .targets = targets};
    for (int precision = KG_DOUBLE; precision <= KG_EXTENDED; precision++) {
        const kg_solution *solution = NULL;
        assert_ok(context,
                  kg_certified_solution(context, certified, (kg_precision)precision, &solution));
        if (solution) {
            kg_answer answers[T];
            const kg_tile tile =
                kg_tile_new(arena, solution, &query, kg_query_error(solution, &query), 1e-6, T);
            kg_tile_answer(&tile, indices, T, answers);
            check_answers(log, answers);
            kg_tile_sharpen(&tile, indices, T, answers);
            check_answers(log, answers);
        }
    }
}

static void check_joint(krigo_context *context, kg_certified *certified, const kg_targets *targets,
                        record *log) {
    double mean[T];
    double covariance[T * T];
    kg_answer answers[T];
    kg_tally tally = {0};
    const kg_joint joint = {mean, covariance, NULL, answers};
    if (kg_certified_joint(context, certified, targets, &joint, &tally) != KRIGO_OK) {
        return;
    }
    check_answers(log, answers);
    for (slong i = 0; i < T * T; i++) {
        check_bound(log, "covariance", covariance[i], tally.roundoff_variance,
                    arb_mat_entry(log->covariance, i / T, i % T));
    }
}

/* Balls swell in an ill-conditioned solve, so the precision rises until they are negligible. */
static void solve_sharply(const random_problem *problem, const kg_kernel *kernel, record *log) {
    for (slong bits = BITS;; bits *= 2) {
        assert_true(bits <= 8 * BITS);
        bool sharp = solve_exactly(problem, kernel, bits, log->mean, log->covariance);
        for (slong i = 0; sharp && i < T * T; i++) {
            sharp = mag_get_d(arb_radref(arb_mat_entry(log->mean, i % T, 0))) < 1e-61 &&
                    mag_get_d(arb_radref(arb_mat_entry(log->covariance, i / T, i % T))) < 1e-61;
        }
        if (sharp) {
            return;
        }
    }
}

static void check_posterior(krigo_context *context, const random_problem *problem,
                            const kg_posterior *posterior, record *log) {
    solve_sharply(problem, posterior->model->kernel, log);
    kg_arena arena = {0};
    kg_targets targets;
    assert_ok(context, kg_targets_new(context, &arena, posterior->model, &posterior->problem,
                                      &problem->targets, &targets));
    check_each_treatment(context, &arena, posterior->conditioned.state, &targets, log);
    check_joint(context, posterior->conditioned.state, &targets, log);

    double columns[4][T];
    const kg_moments out = {columns[0], columns[1], columns[2], columns[3]};
    kg_tally tally = {0};
    if (kg_certified_predict(context, posterior->conditioned.state, &targets, &out, &tally) ==
        KRIGO_OK) {
        for (slong s = 0; s < T; s++) {
            const double sd = sqrt(out.variance[s]);
            check_bound(log, "sd²", sd * sd, out.variance_bound[s],
                        arb_mat_entry(log->covariance, s, s));
        }
        log->answered++;
        log->extended += tally.extended > 0;
    }
    kg_arena_free(&arena);
}

/* The slope along the first coordinate is a difference between two places, which Arb can take as
 * targets if they are doubles. */
static void check_slope(krigo_context *context, random_problem *problem,
                        const kg_posterior *posterior, record *log) {
    const size_t n = problem->readings.sites.count, d = problem->spec.dimensions;
    if (problem->spec.geometry == KRIGO_SPHERE || problem->spec.covariate_count > 1 ||
        kg_kernel_has(posterior->model->kernel, KG_NUGGET)) {
        return;
    }
    kg_arena arena = {0};
    kg_member member = {
        .posterior = posterior, .sites = &problem->targets, .by = &posterior->conditioned};
    kg_member_slopes slopes;
    assert_ok(context, kg_targets_new(context, &arena, posterior->model, &posterior->problem,
                                      member.sites, &member.field));
    const krigo_status status =
        kg_slopes_along(context, &arena, &member, 0, false, &slopes, &(kg_tally){0});
    double *x = problem->coordinates + n * d;
    const double centre = x[0], h = slopes.step;
    memcpy(x + d, x, d * sizeof *x);
    problem->numbers[n + 1] = problem->numbers[n];
    x[0] -= h;
    x[d] += h;
    if (status == KRIGO_OK && !isnan(h) && kg_two_sum(centre, h).lo == 0 &&
        kg_two_sum(centre, -h).lo == 0) {
        solve_sharply(problem, posterior->model->kernel, log);
        arb_ptr mean = arb_mat_entry(log->mean, 1, 0),
                variance = arb_mat_entry(log->covariance, 0, 0);
        arb_sub(mean, mean, arb_mat_entry(log->mean, 0, 0), BITS);
        arb_mul_2exp_si(mean, mean, -ilogb(2 * h));
        arb_add(variance, variance, arb_mat_entry(log->covariance, 1, 1), BITS);
        arb_submul_ui(variance, arb_mat_entry(log->covariance, 0, 1), 2, BITS);
        arb_mul_2exp_si(variance, variance, -2 * (slong)ilogb(2 * h));
        check_bound(log, "slope", slopes.moments.mean[0], slopes.moments.mean_bound[0], mean);
        check_bound(log, "slope's variance", slopes.moments.variance[0],
                    slopes.moments.variance_bound[0], variance);
        log->slopes++;
    }
    kg_arena_free(&arena);
}

/* From the first three readings, with both factors built, to all of them, one or two at a time. */
static kg_posterior *lead_up_to(krigo_context *context, const krigo_model *model,
                                const random_problem *problem, const krigo_engine_options *exact) {
    kg_posterior *last = NULL;
    krigo_readings some = problem->readings;
    const size_t n = problem->spec.noise == KRIGO_NOISE_MATRIX ? 0 : some.sites.count;
    for (some.sites.count = 3; some.sites.count < n;
         some.sites.count += 1 + some.sites.count % 3 / 2) {
        kg_posterior *next = NULL;
        const kg_solution *solution = NULL;
        if (kg_posterior_after(context, last, model, &some, exact, &next) == KRIGO_OK) {
            assert_ok(context, kg_certified_solution(context, next->conditioned.state, KG_EXTENDED,
                                                     &solution));
        }
        kg_posterior_free(last);
        last = next;
    }
    return last;
}

static void run_case(krigo_context *context, record *log) {
    static random_problem problem;
    kg_random random = kg_random_new(2026, log->number);
    draw_problem(&random, &problem);
    krigo_model *model = NULL;
    kg_posterior *posterior = NULL;
    const krigo_engine_options exact = {.engine = KRIGO_ENGINE_EXACT};
    krigo_context_clear(context);
    assert_ok(context, krigo_model_new(context, &problem.spec, &model));
    kg_posterior *earlier = log->by_updates ? lead_up_to(context, model, &problem, &exact) : NULL;
    const krigo_status status =
        kg_posterior_after(context, earlier, model, &problem.readings, &exact, &posterior);
    kg_posterior_free(earlier);
    if (status == KRIGO_OK &&
        posterior->problem.system.points.count == problem.readings.sites.count) {
        check_posterior(context, &problem, posterior, log);
        check_slope(context, &problem, posterior, log);
    } else if (status != KRIGO_OK && status != KRIGO_INVALID_MODEL) {
        assert_status(context, status, KRIGO_UNRELIABLE);
        log->refused++;
    }
    kg_posterior_free(posterior);
    krigo_model_free(model);
}

static void no_answer_lies_outside_its_bound(void **state) {
    const char *wanted = getenv("KRIGO_CASES");
    const size_t cases = wanted ? strtoul(wanted, NULL, 10) : 150;
    record log = {0};
    arb_mat_init(log.mean, T, 1);
    arb_mat_init(log.covariance, T, T);
    for (log.number = 0; log.number < cases; log.number++) {
        log.by_updates = log.number % 2;
        run_case(*state, &log);
    }
    print_message("%zu cases: %zu answered, %zu of them in extended precision; %zu could not be "
                  "factored; %zu slopes; the largest error was %.3f of its bound\n",
                  cases, log.answered, log.extended, log.refused, log.slopes, log.tightest);
    assert_true(log.answered >= cases * 8 / 10);
    assert_true(log.extended >= cases / 10);
    assert_true(log.slopes >= cases / 5);
    arb_mat_clear(log.mean);
    arb_mat_clear(log.covariance);
    flint_cleanup();
}

int main(void) {
    const struct CMUnitTest tests[] = {test_with_context(no_answer_lies_outside_its_bound)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
