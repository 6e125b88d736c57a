/* The merit of one design, computed afresh from its blocks. */
#ifndef KG_DESIGN_SCORE_H
#define KG_DESIGN_SCORE_H

#include "design/objective.h"

/* Sums over the outcomes that determine the trend, each weighted by its chance. */
typedef struct {
    double chance;
    double merit;
    double roundoff; /* of the trend's part */
} kg_outcomes;

typedef struct {
    const kg_design_objective *objective;
    size_t patterns; /* the most failure patterns to average over */
    bool hopeful;    /* let round-off count for the design, so that its merit is an upper bound */

    /* Of the last design scored. */
    double *gains;       /* of each site, after those before it */
    double *part_merits; /* under each model */
    double sampling_error;

    /* Under a trend, `gains` are set only if `merits` is, to room for size + 1 numbers. It gets the
     * merit of each first part of the design. */
    double *merits;
    double roundoff;     /* of the trend's part of the merit */
    double undetermined; /* the chance that failures leave the trend so, under the worst model */

    double work; /* operations so far */
    double *blocks;
    double *outcomes;
    bool *failed;
    double *sides;
    double *corners;
    kg_information information;
    kg_outcomes *steps;  /* for each site, before it and with it */
    kg_outcomes *finals; /* for each pattern */
} kg_scorer;

/* For designs of up to objective->size sites. */
krigo_status kg_scorer_new(krigo_context *context, kg_arena *arena,
                           const kg_design_objective *objective, size_t patterns,
                           kg_scorer *scorer);

/* The merit of the listed sites (the first `count` if NULL); NaN if their block is singular. */
double kg_score_design(kg_scorer *scorer, const size_t *sites, size_t count);

/* What designs are chosen by, for the one last scored. A conditional merit alone would favour
 * those that often leave no map, so each such outcome counts as a very poor one. */
static inline double kg_score_preference(const kg_scorer *scorer, double merit) {
    const kg_design_objective *objective = scorer->objective;
    const double poor = KG_POOR_SD * KG_POOR_SD * objective->parts->unit;
    return kg_is_conditional(objective) ? merit - scorer->undetermined * poor : merit;
}

/* Operations for one model, one failure pattern and `count` sites; `stepwise` if `merits` is set.
 */
static inline double kg_score_work(const kg_design_objective *objective, size_t count,
                                   bool stepwise) {
    const double k = (double)count;
    const double p = (double)objective->terms;
    return k * (k * k / 3 + 4 * k + 30) +
           p * (k * (2 * k + 6 * p) + (stepwise ? k : 2) * (3 * p * p + 60));
}

#endif
