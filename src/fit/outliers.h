/* Readings that lie wildly far from what the others predict. */
#ifndef KG_FIT_OUTLIERS_H
#define KG_FIT_OUTLIERS_H

#include "posterior/mixture/spread.h"

typedef struct {
    const kg_problem *problem;
    const double *values; /* the caller's */
    const kg_residuals *left_out;
    const kg_spread *spread; /* for its tree of the readings */
    double sd;               /* of the readings about the trend */
    bool family_chosen;
    size_t variables; /* that are tested, and share the chance of a false alarm */
} kg_suspicion;

/* How wild the readings are, in multiples of the usual error. */
typedef struct {
    bool suspected;
    double worst; /* of those that are named; else 0 */
    size_t row;   /* the caller's, of the worst */
    double gap;   /* the largest ratio of one of those to the next, or to the least that is named */
    double gain;  /* in log-likelihood, of a t for the errors over a normal */
} kg_wildness;

/* Flags those whose errors would be too large if all were normal and alike; NULL if none is. */
krigo_status kg_find_suspects(krigo_context *context, kg_arena *arena, const kg_suspicion *s,
                              const bool **suspects);

/* Notes under "outliers" the suspects that also stand out from the errors' own tails, given the
 * local `factors` of their sds. Either array may be NULL. */
krigo_status kg_name_outliers(krigo_context *context, kg_arena *arena, const kg_suspicion *s,
                              const bool *suspects, const double *factors, kg_wildness *found);

/* A t that fits the bulk of standardised errors, whatever a few of them are. */
kg_student kg_bulk_of(size_t count, const double *errors);

#endif
