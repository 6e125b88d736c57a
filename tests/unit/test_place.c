/* Placement against brute force: every criterion, search and bound, under every option. */
#include "support/check.h"

#include "base/random.h"
#include "design/job.h"
#include "design/tableau.h"

#include <stdio.h>
#include <string.h>

enum { MOST = 24, MODELS = 2, TERMS = 3, CANDIDATES = 8, SETS = 1 << CANDIDATES };

typedef struct {
    size_t count, candidates, existing;
    double xy[2 * MOST], noise[MOST], costs[MOST];
    krigo_role roles[MOST];
    krigo_model *models[MODELS];
    const char *soils[MOST];
    krigo_covariate soil;
    size_t terms[MODELS];
    double trend[MODELS][MOST][TERMS];
    double field[MODELS][MOST * MOST];
    krigo_network network;
    krigo_place_options options;

    /* Of every set of candidates in a trial: the expected criterion, and minus the mean variance.
     */
    double merits[SETS], variances[SETS];
} problem;

typedef enum { KNOWN, CONSTANT, LINEAR, FACTOR, TRENDS } trend;

/* The factor has a level that no target has. */
static void take_trend(problem *p, size_t model, trend kind, krigo_model_spec *spec) {
    static const char *const levels[] = {"clay", "sand", "clay", "peat"};
    static const char *const name[] = {"soil"};
    p->terms[model] = kind == KNOWN ? 0 : kind == CONSTANT ? 1 : TERMS;
    p->soil = (krigo_covariate){.name = "soil", .labels = p->soils};
    p->network.sites.covariate_count = 1;
    p->network.sites.covariates = &p->soil;
    for (size_t v = 0; v < p->count; v++) {
        p->soils[v] = levels[v % (v < p->candidates ? 4 : 2)];
        p->trend[model][v][0] = 1;
        p->trend[model][v][1] = kind == FACTOR ? p->soils[v] == levels[1] : p->xy[2 * v];
        p->trend[model][v][2] = kind == FACTOR ? p->soils[v] == levels[3] : p->xy[2 * v + 1];
    }
    spec->mean = kind == KNOWN    ? KRIGO_MEAN_KNOWN
                 : kind == LINEAR ? KRIGO_MEAN_LINEAR
                                  : KRIGO_MEAN_CONSTANT;
    spec->covariate_count = kind == FACTOR;
    spec->covariate_names = name;
}

/* A second model has the next simpler trend. */
static void problem_new(krigo_context *context, kg_random *random, size_t candidates,
                        size_t existing, size_t targets, size_t models, trend kind, problem *p) {
    static const char *const families[] = {"exponential", "matern32", "gaussian"};
    *p = (problem){
        .count = candidates + existing + targets, .candidates = candidates, .existing = existing};
    for (size_t v = 0; v < p->count; v++) {
        p->xy[2 * v] = kg_random_uniform(random);
        p->xy[2 * v + 1] = kg_random_uniform(random);
        p->noise[v] = 0.03 + pow(kg_random_uniform(random), 3);
        p->costs[v] = (double)kg_random_below(random, 16) / 4;
        p->roles[v] = v < candidates              ? KRIGO_CANDIDATE
                      : v < candidates + existing ? KRIGO_EXISTING
                                                  : KRIGO_TARGET;
    }
    p->network = (krigo_network){
        .sites = {.count = p->count, .dimensions = 2, .coordinates = p->xy, .noise_sd = p->noise},
        .roles = p->roles,
        .model_count = models,
        .models = (const krigo_model *const *)p->models};
    for (size_t m = 0; m < models; m++) {
        char kernel[96];
        const char *family = families[kg_random_below(random, 3)];
        snprintf(kernel, sizeof kernel, "%s(variance=%zu, length=%g)", family, 1 + 2 * m,
                 0.1 + kg_random_uniform(random));
        krigo_model_spec spec = {.dimensions = 2, .kernel = kernel, .noise = KRIGO_NOISE_PER_SITE};
        take_trend(p, m, kind > KNOWN ? (trend)(kind - m) : KNOWN, &spec);
        const krigo_sites *sites = &p->network.sites;
        assert_ok(context, krigo_model_new(context, &spec, &p->models[m]));
        assert_ok(context, krigo_covariance(context, p->models[m], sites, sites, p->field[m]));
    }
}

static void problem_free(problem *p) {
    for (size_t m = 0; m < MODELS; m++) {
        krigo_model_free(p->models[m]);
    }
}

/* uᵀQ⁻¹u by elimination; infinite unless u lies in the range of Q. */
static long double trend_variance(size_t terms, const long double *information,
                                  const long double *row) {
    long double q[TERMS * TERMS];
    long double u[TERMS];
    long double variance = 0;
    memcpy(q, information, sizeof q);
    memcpy(u, row, sizeof u);
    for (size_t j = 0; j < terms; j++) {
        const long double pivot = q[j * TERMS + j];
        if (pivot < 1e-13) {
            variance += fabsl(u[j]) > 1e-8 ? INFINITY : 0;
            continue;
        }
        variance += u[j] * u[j] / pivot;
        for (size_t i = j + 1; i < terms; i++) {
            const long double weight = q[i * TERMS + j] / pivot;
            u[i] -= weight * u[j];
            for (size_t c = j; c < terms; c++) {
                q[i * TERMS + c] -= weight * q[j * TERMS + c];
            }
        }
    }
    return variance;
}

/* Conditions the field on readings at the sites of `set`, one after another. Returns the log det of
 * their covariance; *variance gets the mean variance that universal kriging leaves. */
static double observe(const problem *p, size_t model, uint32_t set, double *variance) {
    const size_t n = p->count;
    long double k[MOST * MOST] = {0};
    long double u[MOST][TERMS] = {0};
    long double q[TERMS * TERMS] = {0};
    long double log_det = 0;
    for (size_t i = 0; i < n * n; i++) {
        k[i] = p->field[model][i];
    }
    for (size_t i = 0; i < n * TERMS; i++) {
        u[i / TERMS][i % TERMS] = p->trend[model][i / TERMS][i % TERMS];
    }
    for (size_t s = 0; s < n; s++) {
        if (!(set >> s & 1)) {
            continue;
        }
        long double column[MOST] = {0};
        long double row[TERMS];
        memcpy(column, k + s * n, n * sizeof *k);
        memcpy(row, u[s], sizeof row);
        const long double pivot = column[s] + p->noise[s] * p->noise[s];
        log_det += logl(pivot);
        for (size_t i = 0; i < TERMS * TERMS; i++) {
            q[i] += row[i / TERMS] * row[i % TERMS] / pivot;
        }
        for (size_t i = 0; i < n; i++) {
            const long double weight = column[i] / pivot;
            for (size_t j = 0; j < n; j++) {
                k[i * n + j] -= weight * column[j];
            }
            for (size_t c = 0; c < TERMS; c++) {
                u[i][c] -= weight * row[c];
            }
        }
    }
    const size_t first = p->candidates + p->existing < n ? p->candidates + p->existing : 0;
    *variance = 0;
    for (size_t t = first; t < n; t++) {
        *variance +=
            (double)(k[t * n + t] + trend_variance(p->terms[model], q, u[t])) / (double)(n - first);
    }
    return (double)log_det;
}

/* The criterion by its definition, signed so that more is better. */
static double defined(const problem *p, size_t model, krigo_criterion criterion, uint32_t chosen) {
    const uint32_t all = (1U << p->count) - 1;
    const uint32_t set = chosen | ((1U << p->existing) - 1) << p->candidates;
    double variance = 0;
    const double own = observe(p, model, set, &variance);
    if (criterion == KRIGO_MUTUAL_INFORMATION) {
        return (own + observe(p, model, all & ~set, &variance) -
                observe(p, model, all, &variance)) /
               2;
    }
    return criterion == KRIGO_ENTROPY ? (own + __builtin_popcount(set) * log(2 * M_PI * M_E)) / 2
                                      : -variance;
}

static void average_over_failures(double failure, double *table) {
    for (uint32_t bit = 1; bit < SETS; bit *= 2) {
        for (uint32_t set = 0; set < SETS; set++) {
            table[set] += set & bit ? failure * (table[set ^ bit] - table[set]) : 0;
        }
    }
}

/* The expected criterion of every set of candidates, given that it is finite. */
static void tabulate(const problem *p, krigo_criterion criterion, double *merits) {
    memset(merits, 0, SETS * sizeof *merits);
    for (size_t m = 0; m < p->network.model_count; m++) {
        double sums[SETS];
        double chances[SETS];
        for (uint32_t set = 0; set < SETS; set++) {
            const double merit = defined(p, m, criterion, set);
            chances[set] = isfinite(merit) ? 1 : 0;
            sums[set] = isfinite(merit) ? merit : 0;
        }
        average_over_failures(p->options.failure, sums);
        average_over_failures(p->options.failure, chances);
        for (uint32_t set = 0; set < SETS; set++) {
            merits[set] += chances[set] > 0
                               ? sums[set] / chances[set] / (double)p->network.model_count
                               : -INFINITY;
        }
    }
}

static bool allowed(const problem *p, uint32_t set) {
    double spent = 0;
    for (size_t v = 0; v < p->candidates; v++) {
        spent += set >> v & 1 ? p->costs[v] : 0;
    }
    return p->network.costs ? spent <= p->options.budget
                            : (size_t)__builtin_popcount(set) == p->options.count;
}

static double best_of(const problem *p) {
    double best = -INFINITY;
    for (uint32_t set = 0; set < SETS; set++) {
        best = allowed(p, set) ? fmax(best, p->merits[set]) : best;
    }
    return best;
}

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
    kg_solution solution = {.sites = sites};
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
