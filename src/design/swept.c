/* The merits that depend on a design's blocks of two matrices: drafts are tableaux. */
#include "design/merit.h"
#include "design/score.h"
#include "design/tableau.h"

static void collect(double *done, double *work) {
    *work += *done;
    *done = 0;
}

static krigo_status draft_new(krigo_context *context, kg_arena *arena,
                              const kg_design_objective *objective, void **draft,
                              size_t *patterns) {
    kg_tableau *tableau = *draft = KG_NEW(arena, kg_tableau, 1);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_tableau_new(context, arena, objective, tableau));
    *patterns = tableau->patterns;
    return KRIGO_OK;
}

static void clear(void *draft) { kg_tableau_clear(draft); }

static void add(void *draft, size_t site, double *work) {
    kg_tableau_add(draft, site);
    collect(&((kg_tableau *)draft)->work, work);
}

static void take_out(void *draft, size_t slot, double *work) {
    kg_tableau_remove(draft, slot);
    collect(&((kg_tableau *)draft)->work, work);
}

static void find_gains(void *draft, size_t slot, double *gains, double *work) {
    kg_tableau_gains(draft, slot, gains);
    collect(&((kg_tableau *)draft)->work, work);
}

static krigo_status judge_new(krigo_context *context, kg_arena *arena,
                              const kg_design_objective *objective, size_t patterns, bool hopeful,
                              void **judge) {
    kg_scorer *scorer = *judge = KG_NEW(arena, kg_scorer, 1);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_scorer_new(context, arena, objective, patterns, scorer));
    scorer->hopeful = hopeful;
    return KRIGO_OK;
}

static kg_judgement score(void *judge, const size_t *sites, size_t count, double *work) {
    kg_scorer *scorer = judge;
    const double merit = kg_score_design(scorer, sites, count);
    collect(&scorer->work, work);
    return (kg_judgement){merit, kg_score_preference(scorer, merit)};
}

static double score_work(const kg_design_objective *objective, size_t count) {
    return kg_score_work(objective, count, false);
}

const kg_merit kg_swept_merit = {.build = kg_objective_build,
                                 .narrow = kg_objective_restrict,
                                 .draft = draft_new,
                                 .clear = clear,
                                 .add = add,
                                 .remove = take_out,
                                 .gains = find_gains,
                                 .judge = judge_new,
                                 .score = score,
                                 .score_work = score_work};
