/* Small problems, solved by trying every allowed design. */
#include "design/search.h"

#include "base/sort.h"
#include "design/score.h"
#include "numeric/dense.h"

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
    kg_scorer *scorer;   /* NULL while the designs are only counted */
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
    if (!w->scorer) {
        const kg_gram *sigma = &objective->parts->sigma;
        const double patterns = objective->failure > 0 ? ldexp(0.5, (int)count) : 1;
        const double fetches = sigma->kept || count == 0 ? 0 : 2 * (double)(count - 1);
        w->work +=
            (double)objective->part_count *
            (patterns * kg_score_work(objective, count, false) + fetches * sigma->column_work);
        return KRIGO_OK;
    }
    const double merit = kg_score_design(w->scorer, w->sites, count);
    w->ceiling = isnan(merit) ? INFINITY : fmax(w->ceiling, merit);
    const double preference = kg_score_preference(w->scorer, merit);
    if (preference > w->best_merit + w->tie) {
        w->best_merit = preference;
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
    kg_scorer scorer;
    KG_TRY(kg_scorer_new(context, scratch, objective, (size_t)1 << DEEPEST, &scorer));
    scorer.hopeful = true;
    w.scorer = &scorer;
    w.total = w.designs;
    w.designs = 0;
    KG_TRY(extend(&w, 0, 0, kg_allowance(objective)));
    solution->ceiling =
        w.ceiling > -INFINITY ? w.ceiling : INFINITY; /* none determines the trend */
    return KRIGO_OK;
}

/* Replaces a matrix by its inverse, or by NULL if it has none. */
static double *inverted(int threads, size_t n, double *a) {
    if (kg_cholesky(threads, n, a, n) < n) {
        return NULL;
    }
    kg_cholesky_invert(threads, n, a, n);
    kg_mirror_lower(n, a, n);
    return a;
}

/* Turns a part into one whose merit of a set F is the merit of all candidates but F, less that of
 * all. By Jacobi's identity det M on the rest is det M times det M⁻¹ on F; for the variance, the
 * derivative of (Σ + εG)⁻¹ is −Σ⁻¹GΣ⁻¹. */
static krigo_status complement(krigo_context *context, kg_arena *scratch,
                               const kg_design_objective *objective, kg_part *part, bool *regular) {
    const size_t n = objective->n;
    const int threads = kg_threads(context);
    double *sigma = KG_NEW(scratch, double, n *n);
    double *other = KG_NEW(scratch, double, n *n);
    double *half = KG_NEW(scratch, double, n *n);
    KG_TRY(kg_allocated(context, scratch));
    kg_gram_block(&part->sigma, NULL, n, kg_hopeful_shift(objective, part, n), sigma, &(double){0});
    if (kg_has_other(objective)) {
        kg_gram_block(&part->other, NULL, n, kg_gram_slack(&part->other, n), other, &(double){0});
    }
    *regular = inverted(threads, n, sigma) &&
               (objective->criterion != KRIGO_MUTUAL_INFORMATION || inverted(threads, n, other));
    if (objective->criterion == KRIGO_MEAN_VARIANCE) {
        kg_gemm(threads, KG_AS_IS, KG_AS_IS, n, n, n, 1, sigma, n, other, n, 0, half, n);
        kg_gemm(threads, KG_AS_IS, KG_AS_IS, n, n, n, -1, half, n, sigma, n, 0, other, n);
    }
    KG_TRY(kg_gram_of_matrix(context, scratch, n, sigma, &part->sigma));
    return kg_gram_of_matrix(context, scratch, n, other, &part->other);
}

/* For designs of nearly all candidates: tries every set that could be left out. */
static krigo_status walk_omissions(krigo_context *context, kg_arena *scratch,
                                   const kg_design_objective *objective,
                                   kg_design_solution *solution) {
    const size_t n = objective->n;
    kg_design_objective omission = *objective;
    omission.size = n - objective->size;
    omission.parts = KG_COPY(scratch, kg_part, objective->parts, objective->part_count);
    kg_design_solution left_out = {.sites = KG_NEW(scratch, size_t, omission.size),
                                   .ceiling = INFINITY};
    KG_TRY(kg_allocated(context, scratch));
    bool possible = false;
    KG_TRY(walk_designs(context, scratch, &omission, false, &left_out, &possible));
    for (size_t m = 0; possible && m < objective->part_count; m++) {
        KG_TRY(complement(context, scratch, objective, &omission.parts[m], &possible));
    }
    if (possible) {
        KG_TRY(walk_designs(context, scratch, &omission, true, &left_out, &possible));
    }
    if (!isfinite(left_out.ceiling)) {
        return KRIGO_OK;
    }
    solution->count = 0;
    for (size_t v = 0, next = 0; v < n; v++) {
        if (next < left_out.count && left_out.sites[next] == v) {
            next++;
        } else {
            solution->sites[solution->count++] = v;
        }
    }
    kg_scorer scorer;
    kg_design_objective all = *objective;
    all.size = n;
    KG_TRY(kg_scorer_new(context, scratch, &all, 1, &scorer));
    scorer.hopeful = true;
    /* Scoring an omitted site adds entropy's constant, where it should take it away. */
    const double constant = objective->criterion == KRIGO_ENTROPY ? 2 * KG_HALF_LOG_2_PI_E : 0;
    solution->ceiling =
        kg_score_design(&scorer, NULL, n) + left_out.ceiling - constant * (double)omission.size;
    return KRIGO_OK;
}

krigo_status kg_enumerate(krigo_context *context, const kg_design_objective *objective,
                          kg_design_solution *solution) {
    kg_arena scratch = {0};
    krigo_status status = KRIGO_OK;
    solution->ceiling = INFINITY;
    if (objective->size <= DEEPEST) {
        status = walk_designs(context, &scratch, objective, true, solution, &(bool){false});
    } else if (!objective->costs && objective->failure == 0 && objective->terms == 0 &&
               objective->n - objective->size <= DEEPEST) {
        status = walk_omissions(context, &scratch, objective, solution);
    }
    kg_arena_free(&scratch);
    return status;
}
