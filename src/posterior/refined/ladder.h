/* An approximate engine's solutions at rising levels. The answer stands on one level, and its error
 * is measured against finer ones. Means and variances climb apart where the engine allows. */
#ifndef KG_POSTERIOR_REFINED_LADDER_H
#define KG_POSTERIOR_REFINED_LADDER_H

#include "engine/gls.h"
#include "posterior/discrepancy.h"

typedef struct {
    const void *factor; /* NULL if the level was refined from the one below */
    const void *solution;
    kg_gls gls;
} kg_level;

typedef struct {
    const kg_engine *engine;
    const kg_problem *problem;
    kg_detrended data;
    kg_effort effort;         /* of the means */
    kg_level means[2];        /* the answer's level, and the next */
    const void *variances[3]; /* the same, and the one after or NULL */
    int variance_level;
    bool means_can_rise;
    bool variances_can_rise;
} kg_ladder;

/* Stands on the lowest level. effort->seconds limits only the levels that a climb adds. */
krigo_status kg_ladder_new(krigo_context *context, kg_arena *arena, const kg_engine *engine,
                           const kg_problem *problem, const kg_effort *effort, kg_ladder *ladder);

/* Writes out->mean and out->variance at `targets`; if that is NULL, for each reading left out. */
krigo_status kg_ladder_answer(krigo_context *context, const kg_ladder *ladder,
                              const kg_targets *targets, const kg_moments *out);

/* The discrepancy of that answer; `fair` is as in kg_discrepancy_of(). */
krigo_status kg_ladder_check(krigo_context *context, const kg_ladder *ladder,
                             const kg_targets *targets, size_t fair, const kg_moments *answer,
                             kg_discrepancy *discrepancy);

/* Rises while the discrepancy at `targets` is too large and the next level has a fair cost, which
 * under the user's own number of neighbours it never has. Keeps `answer` and its `discrepancy` up
 * to date. The new levels live in the arena, so a copy of a ladder may climb by itself. */
krigo_status kg_ladder_climb(krigo_context *context, kg_arena *arena, kg_ladder *ladder,
                             const kg_targets *targets, size_t fair, const kg_moments *answer,
                             kg_discrepancy *discrepancy);

#endif
