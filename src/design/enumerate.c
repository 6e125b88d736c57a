/* Small problems, solved by trying every allowed design. */
#include "design/search.h"

#include "base/sort.h"
#include "design/merit.h"
#include "design/omission.h"

#include <math.h>
#include <string.h>

/* A design of more than DEEPEST sites has so many subsets that there are too many designs, unless
 * it leaves out only a few candidates. */
enum { DEEPEST = 17, DESIGNS_A_REPORT = 1024 };

static const double most_work = 2e10;

typedef struct {
    krigo_context *context;
    const kg_design_objective *objective;
    const size_t *order; /* by rising cost */
    void *judge;         /* NULL while the designs are only counted */
    size_t sites[DEEPEST + 1];
    size_t designs;
    size_t total;
    double work;
    double tie;
    double best_merit;
    double ceiling;
    kg_design_solution *best;
} walk;

static krigo_status try_design(walk *w, size_t count) {
    const kg_design_objective *objective = w->objective;
    w->designs++;
    if (!w->judge) {
        const kg_gram *sigma = &objective->parts->sigma;
        const double patterns = objective->failure > 0 ? ldexp(0.5, (int)count) : 1;
        const double fetches = sigma->kept || count == 0 ? 0 : 2 * (double)(count - 1);
        w->work += (double)objective->part_count *
                   (patterns * objective->merit->score_work(objective, count) +
                    fetches * sigma->column_work);
        return KRIGO_OK;
    }
    const kg_judgement found = objective->merit->score(w->judge, w->sites, count, &(double){0});
    w->ceiling = isnan(found.merit) ? INFINITY : fmax(w->ceiling, found.merit);
    if (found.preference > w->best_merit + w->tie) {
        w->best_merit = found.preference;
        w->best->count = count;
        memcpy(w->best->sites, w->sites, count * sizeof *w->sites);
    }
    return w->designs % DESIGNS_A_REPORT ? KRIGO_OK
                                         : kg_progress(w->context, "trying every design",
                                                       (double)w->designs / (double)w->total);
}

static bool too_many(const walk *w) {
    return w->designs > KG_MOST_DESIGNS + 1 || w->work > most_work;
}

/* Every allowed design that adds candidates from order[from] on to the first `count` sites. */
static krigo_status extend(walk *w, size_t count, size_t from, double money) {
    const kg_design_objective *objective = w->objective;
    if (objective->costs || count == objective->size) {
        KG_TRY(try_design(w, count));
    }
    const size_t needed = objective->costs ? 1 : objective->size - count;
    for (size_t at = from; count < objective->size && at + needed <= objective->n; at++) {
        const double cost = kg_cost(objective, w->order[at]);
        if (cost > money || too_many(w)) {
            break;
        }
        w->sites[count] = w->order[at];
        KG_TRY(extend(w, count + 1, at + 1, money - cost));
    }
    return KRIGO_OK;
}

/* Counts the designs; if they are few enough, tries them. */
static krigo_status walk_designs(krigo_context *context, kg_arena *scratch,
                                 const kg_design_objective *objective, bool scored,
                                 kg_design_solution *solution, bool *few) {
    const double *keys =
        objective->costs ? objective->costs : KG_NEW(scratch, double, objective->n);
    KG_TRY(kg_allocated(context, scratch));
    walk w = {.context = context,
              .objective = objective,
              .order = kg_rising_order(scratch, keys, objective->n),
              .tie = kg_objective_tie(objective),
              .best_merit = -INFINITY,
              .ceiling = -INFINITY,
              .best = solution};
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(extend(&w, 0, 0, kg_allowance(objective)));
    *few = !too_many(&w);
    if (!*few || !scored) {
        return KRIGO_OK;
    }
    KG_TRY(
        objective->merit->judge(context, scratch, objective, (size_t)1 << DEEPEST, true, &w.judge));
    w.total = w.designs;
    w.designs = 0;
    KG_TRY(extend(&w, 0, 0, kg_allowance(objective)));
    solution->ceiling =
        w.ceiling > -INFINITY ? w.ceiling : INFINITY; /* none determines the trend */
    return KRIGO_OK;
}

/* For designs of nearly all candidates: tries every set that could be left out. */
static krigo_status walk_omissions(krigo_context *context, kg_arena *scratch,
                                   const kg_design_objective *objective,
                                   kg_design_solution *solution) {
    const size_t n = objective->n;
    kg_design_objective omission = *objective;
    omission.size = n - objective->size;
    omission.terms = 0;
    kg_design_solution left_out = {.sites = KG_NEW(scratch, size_t, omission.size),
                                   .ceiling = INFINITY};
    KG_TRY(kg_allocated(context, scratch));
    bool possible = false;
    KG_TRY(walk_designs(context, scratch, &omission, false, &left_out, &possible));
    if (possible) {
        KG_TRY(kg_objective_of_omissions(context, scratch, objective, &omission, &possible));
        omission.size = n - objective->size;
    }
    if (possible) {
        KG_TRY(walk_designs(context, scratch, &omission, true, &left_out, &possible));
    }
    if (!isfinite(left_out.ceiling)) {
        return KRIGO_OK;
    }
    solution->count = objective->size;
    kg_other_sites(n, left_out.sites, left_out.count, solution->sites);
    void *judge = NULL;
    kg_design_objective all = *objective;
    all.size = n;
    KG_TRY(all.merit->judge(context, scratch, &all, 1, true, &judge));
    /* Scoring an omitted site adds entropy's constant, where it should take it away. */
    const double constant = objective->criterion == KRIGO_ENTROPY ? 2 * KG_HALF_LOG_2_PI_E : 0;
    solution->ceiling = all.merit->score(judge, NULL, n, &(double){0}).merit + left_out.ceiling -
                        constant * (double)omission.size;
    return KRIGO_OK;
}

krigo_status kg_enumerate(krigo_context *context, const kg_design_objective *objective,
                          kg_design_solution *solution) {
    kg_arena scratch = {0};
    krigo_status status = KRIGO_OK;
    solution->ceiling = INFINITY;
    if (objective->size <= DEEPEST) {
        status = walk_designs(context, &scratch, objective, true, solution, &(bool){false});
    } else if (!objective->costs && objective->failure == 0 &&
               objective->criterion != KRIGO_DOUBT && objective->n - objective->size <= DEEPEST) {
        status = walk_omissions(context, &scratch, objective, solution);
    }
    kg_arena_free(&scratch);
    return status;
}
