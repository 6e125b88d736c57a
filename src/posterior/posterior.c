#include "posterior/posterior.h"

bool krigo_readings_are_flat(const krigo_model *model, const krigo_readings *readings) {
    const krigo_model_spec *spec = &model->spec;
    const bool has_scale =
        model->learned || (model->kernel && kg_kernel_variance(model->kernel) > 0) ||
        (spec->noise != KRIGO_NOISE_FIT && !(spec->noise == KRIGO_NOISE_SD && spec->noise_sd == 0));
    bool flat = !has_scale && !krigo_model_is_complete(model) && readings->sites.count > 1 &&
                readings->values;
    for (size_t i = 1; flat && i < readings->sites.count; i++) {
        flat = readings->values[i] == readings->values[0];
    }
    if (!flat || spec->mean != KRIGO_MEAN_KNOWN) {
        return flat;
    }
    return spec->known_mean == kg_to_model_scale(model->observation, readings->values[0]);
}

static krigo_status condition(krigo_context *context, const krigo_engine_options *options,
                              krigo_posterior *posterior) {
    const kg_problem *problem = &posterior->problem;
    const kg_engine *engines[KG_ENGINE_LIST];
    KG_TRY(kg_engine_list(context, &problem->system, options, engines));
    kg_targets located;
    const kg_targets *probes = options->probes && options->probes->count ? &located : NULL;
    if (probes) {
        KG_TRY(kg_targets_new(context, &posterior->arena, posterior->model, problem,
                              options->probes, &located));
    }
    return kg_conditioned_new(context, problem, engines, options->neighbors, probes,
                              &posterior->conditioned);
}

static krigo_status build(krigo_context *context, const krigo_model *model,
                          const krigo_readings *readings, const krigo_engine_options *options,
                          krigo_posterior *posterior) {
    const bool flat = krigo_readings_are_flat(model, readings);
    KG_TRY(flat ? KRIGO_OK : kg_model_require_complete(context, model));
    KG_TRY(kg_model_copy(context, model, &posterior->model));
    KG_TRY(kg_problem_new(context, &posterior->arena, posterior->model, readings,
                          &posterior->problem));
    if (!flat) {
        return condition(context, options, posterior);
    }
    posterior->flat = true;
    posterior->flat_value = readings->values[0];
    posterior->conditioned.engine = &kg_exact_engine;
    kg_note(
        context, "readings_constant",
        "Every reading is %.15g, so that is the result everywhere. Such readings say nothing of "
        "how the field varies, and the sd is left empty. To get one, state the kernel in full "
        "and the noise, or use a model fitted to other readings.",
        posterior->flat_value);
    return KRIGO_OK;
}

krigo_status krigo_posterior_new(krigo_context *context, const krigo_model *model,
                                 const krigo_readings *readings,
                                 const krigo_engine_options *options, krigo_posterior **posterior) {
    static const krigo_engine_options defaults = {KRIGO_ENGINE_AUTO, 0, NULL};
    *posterior = NULL;
    kg_arena arena = {0};
    krigo_posterior *built = KG_NEW(&arena, krigo_posterior, 1);
    KG_TRY(kg_allocated(context, &arena));
    built->arena = arena;
    const krigo_status status =
        build(context, model, readings, options ? options : &defaults, built);
    if (status != KRIGO_OK) {
        krigo_posterior_free(built);
        return status;
    }
    *posterior = built;
    return KRIGO_OK;
}

void krigo_posterior_free(krigo_posterior *posterior) {
    if (posterior) {
        kg_conditioned_free(&posterior->conditioned);
        krigo_model_free(posterior->model);
        kg_arena_free(&posterior->arena);
    }
}

krigo_engine krigo_posterior_engine(const krigo_posterior *posterior) {
    return posterior->conditioned.engine->id;
}

krigo_status kg_posterior_require_spread(krigo_context *context, const krigo_posterior *posterior) {
    return posterior->flat
               ? KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_FIT,
                           "The values are all the same, so they say nothing of how the field "
                           "varies. State the kernel in full and the noise.")
               : KRIGO_OK;
}

krigo_status kg_posterior_leave_one_out(krigo_context *context, const krigo_posterior *posterior,
                                        const kg_moments *out, kg_tally *tally) {
    const kg_conditioned *by = &posterior->conditioned;
    return by->method->leave_one_out(context, by->state, out, tally);
}
