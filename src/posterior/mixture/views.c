#include "posterior/mixture/views.h"

krigo_status kg_views_new(krigo_context *context, kg_arena *arena, const krigo_model *model,
                          const kg_problem *problem, const kg_propagated *latent,
                          const kg_view **views) {
    const kg_points *points = &problem->system.points;
    kg_detrended data;
    const kg_joint_trials *trials = NULL;
    KG_TRY(kg_detrend(context, arena, points->count, &problem->z, &data));
    KG_TRY(kg_joint_trials_new(context, arena, &problem->system, &data, &trials));
    kg_view *all = KG_NEW(arena, kg_view, model->variables->count);
    size_t *indices = KG_NEW(arena, size_t, points->count + 1);
    KG_TRY(kg_allocated(context, arena));
    *views = all;
    for (size_t v = 0; v < model->variables->count; v++) {
        const krigo_model *own = model->variables->each[v];
        size_t count = 0;
        for (size_t i = 0; i < points->count; i++) {
            indices[count] = i;
            count += kg_variable_at(points, i) == v;
        }
        all[v] = (kg_view){v,       {.covariance = own->covariance, .noise.sd = own->spec.noise_sd},
                           indices, model->variables->units[v],
                           trials,  latent};
        KG_TRY(kg_points_gather(context, arena, points, indices, count, &all[v].system.points));
        all[v].system.points.dimensions--;
        indices += count;
    }
    return KRIGO_OK;
}

static krigo_status take(krigo_context *context, kg_arena *scratch, const kg_view *view,
                         kg_predictors from, const bool *ignored, const kg_residuals *own) {
    kg_residuals all;
    KG_TRY(kg_joint_residuals(context, scratch, view->trials, from, view->variable, ignored, &all));
    kg_as_normal_scores(context, view->latent, true, &all);
    for (size_t k = 0; k < own->count; k++) {
        own->errors[k] = view->unit * all.errors[view->points[k]];
        own->sds[k] = view->unit * all.sds[view->points[k]];
    }
    return KRIGO_OK;
}

krigo_status kg_view_residuals(krigo_context *context, kg_arena *arena, const kg_view *view,
                               kg_predictors from, const bool *ignored, kg_residuals *residuals) {
    const size_t n = view->system.points.count;
    *residuals = (kg_residuals){n, KG_NEW(arena, double, n), KG_NEW(arena, double, n)};
    KG_TRY(kg_allocated(context, arena));
    kg_arena scratch = {0};
    const krigo_status status = take(context, &scratch, view, from, ignored, residuals);
    kg_arena_free(&scratch);
    return status;
}
