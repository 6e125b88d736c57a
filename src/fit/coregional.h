/* The climb to the likeliest linear model of coregionalisation, in a problem's own units. */
#ifndef KG_FIT_COREGIONAL_H
#define KG_FIT_COREGIONAL_H

#include "fit/maximise.h"
#include "posterior/latent/latent.h"

/* Every parameter has a value. Those that are open or free move. */
typedef struct {
    kg_coregional lmc;
    kg_among noise; /* within a sample; it counts only if it is open */
    double reach;   /* how far a kernel's θ may move */
    double log_likelihood;
    double penalised; /* with the prior, and less one for each parameter (Akaike) */
    kg_ending ending;
} kg_joint_guess;

typedef struct {
    const kg_problem *problem;
    krigo_method method;
    const kg_engine *engine;
    const void *plan;
    kg_pattern pattern; /* for the cavities of censored readings, unless the engine is exact */
    kg_detrended data;
    size_t evaluations;
} kg_joint_task;

/* Of a task with its problem and method, sets the rest. The plan suits guesses like `like`,
 * whatever their correlations; if that is NULL, the problem's own covariance. */
krigo_status kg_joint_task_plan(krigo_context *context, kg_arena *arena,
                                const krigo_engine_options *options, const kg_joint_guess *like,
                                kg_joint_task *task);

/* The log-likelihood under the problem's own covariance. */
krigo_status kg_joint_score(krigo_context *context, const kg_joint_task *task, double *value);

/* Starts from the diagonals of the guess's open matrices. It gives up once its `penalised` has no
 * hope of reaching the `rival`'s. */
krigo_status kg_joint_climb(krigo_context *context, kg_joint_task *task, double rival,
                            kg_joint_guess *guess);

#endif
