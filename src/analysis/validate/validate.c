/* Each member of a model is validated by itself, and their forecasts are averaged as in a map. */
#include "analysis/validate/validation.h"

#include "posterior/mixture/support.h"

static krigo_status check_holdout(krigo_context *context, const krigo_model *model, size_t count,
                                  const krigo_holdout *holdout) {
    if (count < 2) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "Cross-validation needs at least 2 readings, not %zu. Give more.", count);
    }
    if (holdout->only > model->spec.variable_count) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
            "Only one of a model's several variables can be hidden. Name one of them.");
    }
    return KRIGO_OK;
}

krigo_status krigo_validate_admit(krigo_context *context, const krigo_model *model,
                                  const krigo_sites *sites, const krigo_holdout *holdout) {
    const krigo_holdout own = holdout ? *holdout : (krigo_holdout){0};
    KG_TRY(check_holdout(context, model, sites->count, &own));
    kg_arena scratch = {0};
    const krigo_status status =
        kg_holdouts_new(context, &scratch, &model->spec, sites, &own, &(kg_holdouts){0});
    kg_arena_free(&scratch);
    return status;
}

static krigo_status check_call(krigo_context *context, const krigo_model *model,
                               const krigo_predictions *out) {
    if (out->block) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                         "Cross-validation predicts readings, which are not block averages. Leave "
                         "the block out.");
    }
    KG_TRY(kg_model_require_complete(context, model));
    return kg_check_request(context, out);
}

/* The best member has given the audit, to which these add only what has gone wrong. */
static krigo_status add_alternatives(kg_validation job, kg_arena *scratch,
                                     const kg_forecasts *all) {
    kg_tally *tally = job.tally;
    kg_tally own = {0};
    job.out = kg_moments_new(scratch, all->count);
    job.tally = &own;
    job.nearby = NULL;
    KG_TRY(kg_allocated(job.context, scratch));
    for (size_t k = 1; k < all->model->member_count; k++) {
        job.model = all->model->members[k].model;
        job.out.mean = all->members[k].mean;
        job.out.variance = all->members[k].variance;
        job.context->hushed = true;
        const krigo_status status =
            KG_PART(job.context, NULL, kg_next(1, all->model->member_count - k),
                    kg_validate_member(job, &(krigo_engine){0}));
        job.context->hushed = false;
        KG_TRY(status);
        kg_widen_bounds(all->count, &job.out, all->members);
        kg_tally_widen(tally, &own);
    }
    return KRIGO_OK;
}

static krigo_status validate(kg_validation job, kg_arena *scratch, const krigo_predictions *out,
                             krigo_engine *engine) {
    const krigo_model *model = job.model;
    const size_t n = job.readings->sites.count;
    KG_TRY(check_holdout(job.context, model, n, &job.holdout));
    KG_TRY(check_call(job.context, model, out));
    kg_forecasts all = kg_forecasts_new(scratch, model, n);
    all.variables = job.readings->sites.variables;
    double *noise_sd = model->spec.noise == KRIGO_NOISE_SD ? NULL : KG_NEW(scratch, double, n);
    job.nearby = krigo_model_spread_varies(model) ? KG_NEW(scratch, kg_nearby_errors, n) : NULL;
    job.out = all.members[0];
    kg_discrepancy propagation = {0};
    job.propagation = &propagation;
    KG_TRY(kg_allocated(job.context, scratch));
    KG_TRY(KG_PART(job.context, NULL, kg_next(1, model->member_count),
                   kg_validate_member(job, engine)));
    job.tally->propagation = model->variables ? job.tally->propagation : (kg_discrepancy){0};
    if (propagation.checked && !model->variables) {
        kg_tally_propagation(job.tally, model->observation, propagation, n, &job.out);
    }
    KG_TRY(add_alternatives(job, scratch, &all));
    for (size_t i = 0; noise_sd && i < n; i++) {
        noise_sd[i] = kg_reading_noise(&model->spec, job.readings, i);
    }
    all.noise_sd = noise_sd;
    all.exposure = job.readings->sites.exposure;
    all.nearby = job.nearby;
    job.tally->of_reading = krigo_describes_reading(model, out->of);
    kg_note_forecasts(job.context, model, job.tally->of_reading);
    kg_reach reach;
    kg_reach_of_values(job.readings, &reach);
    kg_tally_strange_values(&reach, &all, job.tally);
    kg_note_support(job.context, &reach, model, job.tally);
    return kg_write_predictions(job.context, &all, out);
}

krigo_status krigo_validate(krigo_context *context, const krigo_model *model,
                            const krigo_readings *readings, const krigo_engine_options *options,
                            const krigo_holdout *holdout, const krigo_predictions *out,
                            krigo_tally *tally, krigo_engine *engine) {
    kg_tally own = {0};
    const kg_validation job = {.context = context,
                               .model = model,
                               .readings = readings,
                               .options = options ? *options : (krigo_engine_options){0},
                               .holdout = holdout ? *holdout : (krigo_holdout){0},
                               .tally = &own};
    krigo_engine taken = job.options.engine;
    kg_arena scratch = {0};
    const krigo_status status =
        KG_PART(context, "validating", 1, validate(job, &scratch, out, &taken));
    kg_arena_free(&scratch);
    if (tally) {
        *tally = kg_tally_shown(&own);
    }
    if (engine) {
        *engine = taken;
    }
    return status;
}

krigo_status krigo_cross_validate(krigo_context *context, const krigo_model *model,
                                  const krigo_readings *readings,
                                  const krigo_engine_options *options, size_t folds,
                                  const krigo_predictions *out, krigo_tally *tally,
                                  krigo_engine *engine) {
    return krigo_validate(context, model, readings, options, &(krigo_holdout){.folds = folds}, out,
                          tally, engine);
}
