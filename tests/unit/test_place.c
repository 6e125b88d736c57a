/* Placement against brute force: every criterion, search and bound, under every option. */
#include "place_problem.h"

#include "design/job.h"
#include "design/tableau.h"

/* Trial number `index` of a family that combines all options. */
static void trial_new(krigo_context *context, size_t index, trend kind, problem *p) {
    kg_random random = kg_random_new(7, index);
    problem_new(context, &random, CANDIDATES, index / 3 % 2 * (2 + index / 96 % 2),
                index / 6 % 2 * 2, 1 + index / 12 % 2, kind, p);
    p->options.criterion = (krigo_criterion)(index % 3);
    p->options.failure = index / 24 % 2 ? 0.3 : 0;
    if (index / 48 % 2) {
        p->network.costs = p->costs;
        p->options.budget = (double)kg_random_below(&random, 9);
    } else {
        p->options.count = 1 + kg_random_below(&random, CANDIDATES);
    }
    tabulate(p, p->options.criterion, p->merits);
    tabulate(p, KRIGO_MEAN_VARIANCE, p->variances);
}

enum { TRIALS = 192 };

/* Under a trend, numbers may be large or infinite, and gains undefined. */
static void assert_agree(double got, double wanted) {
    if (isfinite(wanted)) {
        assert_near(got, wanted, 1e-9 * fmax(1, wanted * wanted));
    } else {
        assert_true(isnan(wanted) ? isnan(got) : got == wanted);
    }
}

/* Whether failures can leave the trend undetermined. */
static bool is_conditional(const problem *p) {
    return p->options.criterion == KRIGO_MEAN_VARIANCE && p->options.failure > 0 &&
           isinf(p->merits[0]);
}

/* Checks all that a design claims, and returns its set. */
static uint32_t check_design(const problem *p, const krigo_design *design) {
    const double *merits = p->merits;
    const double sign = p->options.criterion == KRIGO_MEAN_VARIANCE ? -1 : 1;
    uint32_t set = 0;
    assert_agree(sign * design->value_before, merits[0]);
    for (size_t i = 0; i < design->count; i++) {
        const krigo_step *step = &design->steps[i];
        const uint32_t grown = set | 1U << step->site;
        assert_true(grown != set && grown < SETS);
        assert_agree(step->gain, merits[grown] - merits[set]);
        assert_agree(sign * step->value, merits[grown]);
        assert_agree(step->mean_sd, sqrt(-p->variances[grown]));
        set = grown;
    }
    const double best = best_of(p);
    assert_true(allowed(p, set));
    assert_near(sign * design->value, merits[set], design->roundoff + 1e-14);
    assert_true(sign * design->bound >= best);
    if (p->options.criterion != KRIGO_ENTROPY && !isnan(design->share) && isfinite(merits[0])) {
        assert_true(merits[set] - merits[0] >= design->share * (best - merits[0]) - 1e-8);
    }
    double next = NAN;
    for (uint32_t bit = 1; bit < SETS; bit *= 2) {
        next = set & bit ? next : fmax(next, merits[set | bit] - merits[set]);
    }
    assert_agree(design->next_gain, is_conditional(p) ? NAN : next);
    return set;
}

static void check_greedy_steps(const krigo_design *design, const double *merits) {
    uint32_t set = 0;
    for (size_t i = 0; i < design->count; i++) {
        for (uint32_t bit = 1; bit < SETS; bit *= 2) {
            assert_true(set & bit || isinf(merits[set]) ||
                        merits[set | bit] - merits[set] < design->steps[i].gain + 1e-8);
        }
        set |= 1U << design->steps[i].site;
    }
}

/* The search that larger problems get, which krigo_place() would skip here. */
static uint32_t searched(krigo_context *context, const problem *p) {
    kg_arena arena = {0};
    kg_job job;
    size_t sites[CANDIDATES];
    kg_design_solution solution = {.sites = sites};
    assert_ok(context,
              kg_job_prepare(context, &arena, &p->network, &p->options, &p->options.engine, &job));
    const double effort = (p->options.failure > 0 ? 1e7 : 1e6) * (double)(1 + job.objective.terms);
    assert_ok(context, kg_search(context, &job.objective, effort, &solution));
    kg_arena_free(&arena);
    uint32_t set = 0;
    for (size_t i = 0; i < solution.count; i++) {
        set |= 1U << sites[i];
    }
    return set;
}

static void check_trial(krigo_context *context, problem *p) {
    const double best = best_of(p);
    krigo_design *design = NULL;
    if (isinf(best)) {
        assert_status(context, krigo_place(context, &p->network, &p->options, &design),
                      KRIGO_INVALID_INPUT);
        assert_mentions(krigo_message(context), "cannot determine");
        return;
    }
    assert_ok(context, krigo_place(context, &p->network, &p->options, &design));
    const uint32_t chosen = check_design(p, design);
    assert_true(design->optimal || is_conditional(p)); /* where a safer design may be preferred */
    assert_true(!design->optimal || fabs(p->merits[chosen] - best) < 1e-8);
    assert_near(fabs(design->bound), fabs(best), 1e-6 + 4 * design->roundoff);
    krigo_design_free(design);

    const uint32_t found = searched(context, p);
    assert_true(allowed(p, found) && isfinite(p->merits[found]));
    assert_true(is_conditional(p) || fabs(p->merits[found] - best) < 1e-8);

    p->options.greedy = true;
    assert_ok(context, krigo_place(context, &p->network, &p->options, &design));
    check_design(p, design);
    if (!p->network.costs && !is_conditional(p)) {
        check_greedy_steps(design, p->merits);
    }
    krigo_design_free(design);
}

static void designs_and_bounds_match_brute_force(void **state) {
    for (size_t index = 0; index < TRIALS; index++) {
        problem p;
        trial_new(*state, index, KNOWN, &p);
        check_trial(*state, &p);
        problem_free(&p);
    }
}

/* The other criteria meet a trend only in their sds, so fewer of their trials are taken. Each
 * combination of options comes twice, and the factor gets both. */
static void they_do_so_under_an_unknown_trend(void **state) {
    krigo_context *context = *state;
    context->settings.tolerance =
        1e-4; /* failures leave some designs three sites all but in line */
    for (trend kind = CONSTANT; kind < TRENDS; kind++) {
        for (size_t index = 0; index < TRIALS; index++) {
            const bool taken = kind == FACTOR || index / 96 == kind % 2;
            if (taken && (index % 3 == KRIGO_MEAN_VARIANCE || index % 13 == kind)) {
                problem p;
                trial_new(*state, index, kind, &p);
                check_trial(*state, &p);
                problem_free(&p);
            }
        }
    }
}

static void exchange_gains_are_exact(void **state) {
    krigo_context *context = *state;
    for (size_t index = 0; index < 48; index++) {
        problem p;
        trial_new(context, index, index / 24 ? KNOWN : (trend)(index / 6 % FACTOR), &p);
        p.options.count = 5;
        kg_arena arena = {0};
        kg_job job;
        kg_tableau tableau;
        assert_ok(context,
                  kg_job_prepare(context, &arena, &p.network, &p.options, &p.options.engine, &job));
        assert_ok(context, kg_tableau_new(context, &arena, &job.objective, &tableau));
        for (size_t site = 0; site < 5; site++) {
            kg_tableau_add(&tableau, site);
        }
        kg_tableau_remove(&tableau, 1);
        kg_tableau_add(&tableau, 6);
        for (size_t slot = 0; slot < tableau.count; slot++) {
            double gains[CANDIDATES];
            const uint32_t rest = 0x5dU & ~(1U << tableau.sites[slot]);
            kg_tableau_gains(&tableau, slot, gains);
            for (size_t v = 0; v < CANDIDATES; v++) {
                const double gain = p.merits[rest | 1U << v] - p.merits[rest];
                assert_true(rest >> v & 1 ? gains[v] == -INFINITY : fabs(gains[v] - gain) < 1e-9);
            }
        }
        kg_arena_free(&arena);
        problem_free(&p);
    }
}

static void a_design_of_nearly_all_candidates_is_solved(void **state) {
    krigo_context *context = *state;
    for (size_t index = 0; index < 3; index++) {
        kg_random random = kg_random_new(3, index);
        problem p;
        problem_new(context, &random, 21, 1, 2, 1, KNOWN, &p);
        p.options = (krigo_place_options){.criterion = (krigo_criterion)index, .count = 19};
        double best = -INFINITY;
        for (uint32_t a = 1; a < 1U << 21; a *= 2) {
            for (uint32_t b = 1; b < a; b *= 2) {
                best = fmax(best, defined(&p, 0, p.options.criterion, (1U << 21) - 1 - a - b));
            }
        }
        const double sign = p.options.criterion == KRIGO_MEAN_VARIANCE ? -1 : 1;
        krigo_design *design = NULL;
        assert_ok(context, krigo_place(context, &p.network, &p.options, &design));
        assert_true(design->optimal && sign * design->bound >= best);
        assert_near(sign * design->value, best, 1e-8);
        assert_near(sign * design->bound, best, 1e-6);
        krigo_design_free(design);
        problem_free(&p);
    }
}

static void a_target_sd_takes_the_fewest_sensors(void **state) {
    krigo_context *context = *state;
    for (size_t index = 2; index < 48; index += 3) {
        problem p;
        trial_new(context, index, (trend)(index % 2), &p);
        const size_t fewest = p.options.count;
        p.options.target_sd = sqrt(-best_of(&p)) * (1 + 1e-7);
        p.options.count = 0;
        krigo_design *design = NULL;
        assert_ok(context, krigo_place(context, &p.network, &p.options, &design));
        assert_int_equal(design->count, fewest);
        assert_true(design->mean_sd <= p.options.target_sd);
        krigo_design_free(design);
        p.options.target_sd = sqrt(-p.merits[SETS - 1]) * 0.99;
        assert_status(context, krigo_place(context, &p.network, &p.options, &design),
                      KRIGO_INVALID_INPUT);
        assert_mentions(krigo_message(context), "out of reach");
        problem_free(&p);
    }
}

static void a_given_design_is_scored_in_its_own_order(void **state) {
    krigo_context *context = *state;
    for (size_t index = 0; index < 48; index += 5) {
        problem p;
        trial_new(context, index, (trend)(index % TRENDS), &p);
        krigo_place_options options = p.options;
        options.count = 0;
        options.evaluate = (const size_t[]){6, 1, 4, 1};
        options.evaluate_count = p.options.count = 3;
        krigo_design *design = NULL;
        assert_ok(context, krigo_place(context, &p.network, &options, &design));
        assert_int_equal(check_design(&p, design), 0x52);
        assert_int_equal(design->steps[0].site, 6);
        krigo_design_free(design);
        options.evaluate_count = 4;
        assert_status(context, krigo_place(context, &p.network, &options, &design),
                      KRIGO_INVALID_INPUT);
        problem_free(&p);
    }
}

static void a_singular_matrix_is_refused_with_noise_as_the_cure(void **state) {
    krigo_context *context = *state;
    const double ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    krigo_network network = {.sites = {.count = 3},
                             .model_count = 1,
                             .covariances =
                                 &(krigo_matrix){.rows = 3, .columns = 3, .values = ones}};
    for (int criterion = 0; criterion < 3; criterion++) {
        const krigo_place_options options = {.criterion = (krigo_criterion)criterion, .count = 2};
        krigo_design *design = NULL;
        network.sites.noise_sd = NULL;
        assert_status(context, krigo_place(context, &network, &options, &design), KRIGO_UNRELIABLE);
        assert_mentions(krigo_message(context), "noise");
        network.sites.noise_sd = (const double[]){0.1, 0.1, 0.1};
        assert_ok(context, krigo_place(context, &network, &options, &design));
        assert_true(design->steps[0].site == 0 && design->steps[1].site == 1); /* the tie rule */
        krigo_design_free(design);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(designs_and_bounds_match_brute_force),
        test_with_context(they_do_so_under_an_unknown_trend),
        test_with_context(exchange_gains_are_exact),
        test_with_context(a_design_of_nearly_all_candidates_is_solved),
        test_with_context(a_target_sd_takes_the_fewest_sensors),
        test_with_context(a_given_design_is_scored_in_its_own_order),
        test_with_context(a_singular_matrix_is_refused_with_noise_as_the_cure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
