/* The errors with which several variables predict their own readings, in plain doubles. Each is
 * predicted from the nearest of its own variable and the nearest of any; its sd is that of this
 * very prediction. */
#ifndef KG_ENGINE_JOINT_RESIDUALS_H
#define KG_ENGINE_JOINT_RESIDUALS_H

#include "engine/residuals.h"

typedef enum {
    KG_FROM_EARLIER_SITES, /* from coarse to fine; so those of different sites are independent */
    KG_FROM_OTHER_SITES,
    KG_FROM_OTHER_READINGS /* and from the other variables at its own site */
} kg_predictors;

typedef struct kg_joint_trials kg_joint_trials;

/* Borrows the system, and estimates the trend. All is in the arena. */
krigo_status kg_joint_trials_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                                 const kg_detrended *data, const kg_joint_trials **trials);

/* One entry a point. Those of other variables than `only` may be NaN, unless that is SIZE_MAX.
 * Nothing is predicted from those that are flagged in `ignored`, which may be NULL. */
krigo_status kg_joint_residuals(krigo_context *context, kg_arena *arena,
                                const kg_joint_trials *trials, kg_predictors from, size_t only,
                                const bool *ignored, kg_residuals *residuals);

/* A wild reading makes those that are predicted from it look wild too, but less so. This flags each
 * whose error from the other readings is over `limit` sds, and the largest among its neighbours'.
 * Where those of one site contradict each other, the other sites decide. NULL if there is none. */
krigo_status kg_find_culprits(krigo_context *context, kg_arena *arena,
                              const kg_joint_trials *trials, const kg_residuals *residuals,
                              double limit, const bool **culprits);

#endif
