/* One of several variables as if it were alone, but with its residuals under the joint model. */
#ifndef KG_POSTERIOR_MIXTURE_VIEWS_H
#define KG_POSTERIOR_MIXTURE_VIEWS_H

#include "engine/joint_residuals.h"
#include "posterior/latent/latent.h"

typedef struct {
    size_t variable;
    kg_system system; /* on the model's scale; it may have no points */
    size_t *points;   /* of each, the joint problem's */
    double unit;      /* that it has there */

    const kg_joint_trials *trials;
    const kg_propagated *latent;
} kg_view;

/* One for each variable of a complete model's problem, in the arena. They borrow all three. */
krigo_status kg_views_new(krigo_context *context, kg_arena *arena, const krigo_model *model,
                          const kg_problem *problem, const kg_propagated *latent,
                          const kg_view **views);

/* As kg_joint_residuals(), but one entry for each of the view's points, on the model's scale. A
 * censored reading has its normal score. */
krigo_status kg_view_residuals(krigo_context *context, kg_arena *arena, const kg_view *view,
                               kg_predictors from, const bool *ignored, kg_residuals *residuals);

#endif
