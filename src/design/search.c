#include "design/search.h"

#include "base/random.h"
#include "design/merit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Restarts end after this many in a row have found nothing better. */
enum { PATIENCE = 400 };

typedef struct {
    krigo_context *context;
    const kg_design_objective *objective;
    void *draft, *judge;
    size_t count; /* the draft's sites */
    size_t *sites;
    double work;
    double *gains;
    double tie;
    double limit; /* on the work */
    kg_design_solution *best;
    double best_merit;
} search;

static void clear(search *s) {
    s->objective->merit->clear(s->draft);
    s->count = 0;
}

static void add(search *s, size_t site) {
    s->objective->merit->add(s->draft, site, &s->work);
    s->sites[s->count++] = site;
}

static void take_out(search *s, size_t slot) {
    s->objective->merit->remove(s->draft, slot, &s->work);
    s->sites[slot] = s->sites[--s->count];
}

static void find_gains(search *s, size_t slot) {
    s->objective->merit->gains(s->draft, slot, s->gains, &s->work);
}

/* What is left to spend without the site in `slot`. */
static double funds(const search *s, size_t slot) {
    double left = kg_allowance(s->objective);
    for (size_t i = 0; i < s->count; i++) {
        left -= i == slot ? 0 : kg_cost(s->objective, s->sites[i]);
    }
    return left;
}

static bool is_open(const search *s, size_t site, double money) {
    return isfinite(s->gains[site]) && kg_cost(s->objective, site) <= money;
}

/* The first affordable candidate whose gain, or gain per cost, is tied with the best; n if there is
 * none. Under a budget a site must gain something. */
static size_t pick(const search *s, double money, bool per_cost) {
    const kg_design_objective *objective = s->objective;
    const double least = objective->costs ? 0 : -INFINITY;
    const double cheap = fmax(kg_allowance(objective), 1) * 1e-18; /* stands for a cost of 0 */
    double best = -INFINITY;
    for (size_t v = 0; v < objective->n; v++) {
        const double cost = per_cost ? fmax(objective->costs[v], cheap) : 1;
        if (s->gains[v] > best * cost && s->gains[v] > least && is_open(s, v, money)) {
            best = s->gains[v] / cost;
        }
    }
    for (size_t v = 0; v < objective->n; v++) {
        const double cost = per_cost ? fmax(objective->costs[v], cheap) : 1;
        if (s->gains[v] + s->tie >= best * cost && s->gains[v] > least && is_open(s, v, money)) {
            return v;
        }
    }
    return objective->n;
}

/* Greedy. Leaves the gains of one more sensor in s->gains. */
static krigo_status fill(search *s, bool per_cost, const char *stage) {
    for (;;) {
        find_gains(s, s->count);
        const size_t site = pick(s, funds(s, s->count), per_cost);
        if (site == s->objective->n || s->count == s->objective->size) {
            return KRIGO_OK;
        }
        add(s, site);
        const double fraction = isfinite(s->limit) ? fmin(1, s->work / s->limit)
                                                   : (double)s->count / (double)s->objective->size;
        KG_TRY(kg_progress(s->context, stage, fraction));
    }
}

static double largest_gain(const double *gains, size_t n) {
    double largest = NAN;
    for (size_t v = 0; v < n; v++) {
        largest = isfinite(gains[v]) ? fmax(largest, gains[v]) : largest;
    }
    return largest;
}

/* Keeps the design that fill() has just completed if it is the best so far. It is scored afresh, so
 * that round-off in the draft cannot pass for progress. */
static bool consider(search *s, bool has_rival) {
    const bool complete = s->objective->costs || s->count == s->objective->size;
    const double merit =
        has_rival && complete
            ? s->objective->merit->score(s->judge, s->sites, s->count, &s->work).preference
            : NAN;
    if (!(merit > s->best_merit + s->tie) && s->best->count > 0) {
        return false;
    }
    s->best_merit = isnan(merit) ? -INFINITY : merit;
    s->best->count = s->count;
    s->best->next_gain = largest_gain(s->gains, s->objective->n);
    memcpy(s->best->sites, s->sites, s->count * sizeof *s->sites);
    return true;
}

/* Replaces the site in `slot` by the best one, or under a budget drops it, if that is better. */
static bool exchange(search *s, size_t slot) {
    const size_t n = s->objective->n;
    find_gains(s, slot);
    const size_t site = pick(s, funds(s, slot), false);
    const double offered = site < n ? s->gains[site] : s->objective->costs ? 0 : -INFINITY;
    if (!(offered > s->gains[s->sites[slot]] + s->tie)) {
        return false;
    }
    take_out(s, slot);
    if (site < n) {
        add(s, site);
    }
    return true;
}

/* Exchanges until none helps. Gains under sampled failures could go round in circles, so the number
 * of rounds is limited too. */
static krigo_status descend(search *s, bool per_cost) {
    enum { MOST_ROUNDS = 24 };
    bool changed = true;
    for (size_t round = 0; changed && round < MOST_ROUNDS && s->work < s->limit; round++) {
        changed = false;
        for (size_t slot = s->count; slot-- > 0 && s->work < s->limit;) {
            changed |= exchange(s, slot);
            KG_TRY(kg_progress(s->context, "improving", fmin(1, s->work / s->limit)));
        }
        KG_TRY(fill(s, per_cost, "improving"));
    }
    return KRIGO_OK;
}

/* Starts from part of the best design, adds one or two sites at random, and completes it. */
static krigo_status restart(search *s, kg_random *random) {
    const kg_design_objective *objective = s->objective;
    const double few = 2.5 / (double)kg_max(s->best->count, 1);
    const double dropped = few + pow(kg_random_uniform(random), 3);
    clear(s);
    for (size_t i = 0; i < s->best->count; i++) {
        if (kg_random_uniform(random) > dropped) {
            add(s, s->best->sites[i]);
        }
    }
    const size_t room = objective->size - s->count;
    for (size_t strays = kg_min(room, 1 + kg_random_below(random, 1 + room / 2)); strays > 0;
         strays--) {
        const size_t site = kg_random_below(random, objective->n);
        find_gains(s, s->count);
        if (is_open(s, site, funds(s, s->count))) {
            add(s, site);
        }
    }
    const bool per_cost = objective->costs && kg_random_below(random, 4) > 0;
    KG_TRY(fill(s, per_cost, "improving"));
    return descend(s, per_cost);
}

static krigo_status run(search *s, double effort) {
    const bool budgeted = s->objective->costs;
    const bool has_rival = budgeted || effort > 0;
    if (budgeted) { /* gain alone and gain per cost can each be far worse than the other */
        KG_TRY(fill(s, false, "choosing sites"));
        consider(s, has_rival);
        clear(s);
    }
    const double before = s->work;
    kg_weigh_loop(s->context, effort > 0 ? 0.1 : 0.9);
    KG_TRY(fill(s, budgeted, "choosing sites"));
    consider(s, has_rival);
    if (effort == 0 || (!budgeted && s->objective->size == s->objective->n)) {
        return KRIGO_OK;
    }
    const double greedy_work = s->work - before;
    s->limit = s->work + effort;
    kg_weigh_loop(s->context, 0.9);
    KG_TRY(descend(s, budgeted));
    consider(s, true);
    kg_random random = kg_random_new(s->objective->seed, UINT64_MAX);
    for (size_t idle = 0; idle < PATIENCE && s->work + greedy_work < s->limit;) {
        KG_TRY(restart(s, &random));
        idle = consider(s, true) ? 0 : idle + 1;
    }
    return KRIGO_OK;
}

krigo_status kg_search(krigo_context *context, const kg_design_objective *objective, double effort,
                       kg_design_solution *solution) {
    kg_arena scratch = {0};
    search s = {.context = context,
                .objective = objective,
                .sites = KG_NEW(&scratch, size_t, objective->size),
                .gains = KG_NEW(&scratch, double, objective->n),
                .tie = kg_objective_tie(objective),
                .limit = INFINITY,
                .best = solution};
    solution->count = 0;
    size_t patterns = 0;
    krigo_status status =
        objective->merit->draft(context, &scratch, objective, &s.draft, &patterns);
    if (status == KRIGO_OK) {
        status = objective->merit->judge(context, &scratch, objective, patterns, false, &s.judge);
    }
    if (status == KRIGO_OK) {
        status = run(&s, effort);
    }
    kg_arena_free(&scratch);
    return status == KRIGO_OK && effort > 0 ? kg_solution_sort(context, objective, solution)
                                            : status;
}

static int rising(const void *left, const void *right) {
    const size_t a = *(const size_t *)left;
    const size_t b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static krigo_status sort(krigo_context *context, kg_arena *scratch,
                         const kg_design_objective *objective, kg_design_solution *solution) {
    const size_t count = solution->count;
    qsort(solution->sites, count, sizeof *solution->sites, rising);
    const size_t *sites = KG_COPY(scratch, size_t, solution->sites, count);
    kg_design_solution order = {.sites = KG_NEW(scratch, size_t, count)};
    kg_design_objective among;
    KG_TRY(objective->merit->narrow(context, scratch, objective, sites, count, &among));
    KG_TRY(kg_search(context, &among, 0, &order));
    for (size_t i = 0; order.count == count && i < count; i++) {
        solution->sites[i] = sites[order.sites[i]];
    }
    return KRIGO_OK;
}

krigo_status kg_solution_sort(krigo_context *context, const kg_design_objective *objective,
                              kg_design_solution *solution) {
    kg_arena scratch = {0};
    const krigo_status status = sort(context, &scratch, objective, solution);
    kg_arena_free(&scratch);
    return status;
}

static krigo_status look_ahead(krigo_context *context, kg_arena *scratch,
                               const kg_design_objective *objective, kg_design_solution *solution) {
    double *gains = KG_NEW(scratch, double, objective->n);
    void *draft = NULL;
    KG_TRY(objective->merit->draft(context, scratch, objective, &draft, &(size_t){0}));
    for (size_t i = 0; i < solution->count; i++) {
        objective->merit->add(draft, solution->sites[i], &(double){0});
        KG_TRY(kg_progress(context, "scoring", (double)i / (double)solution->count));
    }
    objective->merit->gains(draft, solution->count, gains, &(double){0});
    solution->next_gain = largest_gain(gains, objective->n);
    return KRIGO_OK;
}

krigo_status kg_solution_look_ahead(krigo_context *context, const kg_design_objective *objective,
                                    kg_design_solution *solution) {
    kg_arena scratch = {0};
    const krigo_status status = look_ahead(context, &scratch, objective, solution);
    kg_arena_free(&scratch);
    return status;
}
