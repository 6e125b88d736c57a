/* How well a guess predicts readings that are held out from it. */
#ifndef KG_FIT_HOLDOUT_H
#define KG_FIT_HOLDOUT_H

#include "fit/search.h"

/* Readings to predict, each from a few others that stand in for all. */
typedef struct {
    size_t count;
    size_t size;
    kg_index *members; /* for each trial, `size` indices: those it may use, then the one held out */
    double depth;      /* the mean distance from the one held out to the nearest that may be used */
} kg_trials;

/* The root-mean-square error with each site left out in turn; of a sample, if there are many.
 * Infinite if it cannot be found. */
krigo_status kg_leave_one_out_error(krigo_context *context, const kg_fit_task *task,
                                    const kg_parameters *guess, double *error);

/* Trials that lie as deep in gaps as `probes` do. There are none if the probes lie among the
 * readings, or the readings are too few to cut gaps into. `tree` holds the task's points. */
krigo_status kg_gap_trials(krigo_context *context, kg_arena *arena, const kg_fit_task *task,
                           const kg_tree *tree, const kg_points *probes, kg_trials *trials);

/* Their root-mean-square error; infinite if the guess cannot be solved. */
krigo_status kg_trials_error(krigo_context *context, const kg_fit_task *task,
                             const kg_trials *trials, const kg_parameters *guess, double *error);

#endif
