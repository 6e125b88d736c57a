/* Where forecasts leave what the readings support: far outside them, far above them, below zero
 * though no reading is, or below all that they could detect. */
#ifndef KG_POSTERIOR_MIXTURE_SUPPORT_H
#define KG_POSTERIOR_MIXTURE_SUPPORT_H

#include "posterior/mixture/predictions.h"
#include "posterior/tally.h"

/* What the readings span. */
typedef struct {
    size_t count;
    double least, most; /* of the values */
    bool piled;
    struct {
        size_t count;
        double least, most;
        bool censored;           /* some are non-detects */
        double detection_limit;  /* the lowest of theirs */
    } each[KRIGO_MAX_VARIABLES]; /* the same, of several variables */

    /* Under a fitted model; else `axes` is 0. Along each axis, and then each column of the trend, a
     * target beyond these is far. */
    size_t axes;
    double lowest[KRIGO_MAX_DIMENSIONS + KRIGO_MAX_TREND_TERMS];
    double highest[KRIGO_MAX_DIMENSIONS + KRIGO_MAX_TREND_TERMS];
} kg_reach;

/* The first sets the values' part, and the second then the box. */
void kg_reach_of_values(const krigo_readings *readings, kg_reach *reach);
void kg_reach_of_sites(const kg_problem *problem, kg_reach *reach);

/* These add a batch to the tally. Targets need to be located only if the reach has axes. */
void kg_tally_far_targets(const kg_reach *reach, const kg_problem *problem,
                          const kg_targets *targets, kg_tally *tally);
void kg_tally_strange_values(const kg_reach *reach, const kg_forecasts *all, kg_tally *tally);

/* A limit is undetectable if there are non-detects, and it lies below their detection limits and
 * below every other reading. The second call warns of that under "limit". */
void kg_tally_limit(const kg_reach *reach, const krigo_sites *targets, double threshold,
                    kg_tally *tally);
void kg_note_limit(krigo_context *context, const krigo_model *model, const kg_tally *tally);

/* Warns under "extrapolation", "tail" and "sign". */
void kg_note_support(krigo_context *context, const kg_reach *reach, const krigo_model *model,
                     const kg_tally *tally);

#endif
