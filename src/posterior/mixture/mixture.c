#include "posterior/mixture/mixture.h"

#include "base/text.h"

bool krigo_readings_are_flat(const krigo_model *model, const krigo_readings *readings) {
    const krigo_model_spec *spec = &model->spec;
    const bool has_scale =
        model->learned || (model->kernel && kg_kernel_variance(model->kernel) > 0) ||
        (spec->noise != KRIGO_NOISE_FIT && !(spec->noise == KRIGO_NOISE_SD && spec->noise_sd == 0));
    bool flat = !has_scale && !model->variables && !krigo_model_is_complete(model) &&
                readings->sites.count > 1 && readings->values && !model->response->link;
    for (size_t i = 0; flat && i < readings->sites.count; i++) {
        flat = readings->values[i] == readings->values[0] &&
               (!readings->other_ends || readings->other_ends[i] == readings->values[0]);
    }
    if (!flat || spec->mean != KRIGO_MEAN_KNOWN) {
        return flat;
    }
    return spec->known_mean == kg_to_model_scale(model->observation, readings->values[0]);
}

static krigo_status stay_flat(krigo_context *context, const krigo_readings *readings,
                              krigo_posterior *posterior) {
    kg_problem *problem = KG_NEW(&posterior->arena, kg_problem, 1);
    KG_TRY(kg_allocated(context, &posterior->arena));
    KG_TRY(kg_problem_new(context, &posterior->arena, posterior->model, readings, problem));
    posterior->problem = problem;
    posterior->reach.most = readings->values[0];
    kg_note(
        context, "readings_constant",
        "Every reading is %.15g, so that is the result everywhere. Such readings say nothing of "
        "how the field varies, and the sd is left empty. To get one, state the kernel in full "
        "and the noise, or use a model fitted to other readings.",
        readings->values[0]);
    return KRIGO_OK;
}

static krigo_status condition(krigo_context *context, const krigo_readings *readings,
                              const krigo_engine_options *options, const krigo_posterior *earlier,
                              krigo_posterior *posterior) {
    const krigo_model *model = posterior->model;
    for (size_t k = 0; k < model->member_count; k++) {
        const bool hushed = context->hushed;
        context->hushed |= k > 0;
        const krigo_status status = KG_PART(
            context, NULL, kg_next(1, model->member_count - k),
            kg_posterior_after(context, earlier ? earlier->members[k] : NULL,
                               model->members[k].model, readings, options, &posterior->members[k]));
        context->hushed = hushed;
        KG_TRY(status);
    }
    posterior->problem = &posterior->members[0]->problem;
    kg_reach_of_values(readings, &posterior->reach);
    if (model->fitted && readings->sites.count > 0) {
        kg_reach_of_sites(posterior->problem, &posterior->reach);
    }
    KG_TRY(kg_spread_of(context, &posterior->arena, posterior->members[0], &posterior->spread));
    return earlier && earlier->members[0]
               ? kg_test_added(context, &posterior->arena, posterior->members, earlier->spread,
                               &earlier->added, &posterior->added)
               : KRIGO_OK;
}

static krigo_status build(krigo_context *context, const krigo_model *model,
                          const krigo_readings *readings, const krigo_engine_options *options,
                          const krigo_posterior *earlier, krigo_posterior *posterior) {
    posterior->added.readings = posterior->added.original = readings->sites.count;
    const bool flat = krigo_readings_are_flat(model, readings);
    KG_TRY(flat ? KRIGO_OK : kg_model_require_complete(context, model));
    KG_TRY(kg_model_copy(context, model, &posterior->model));
    return flat ? stay_flat(context, readings, posterior)
                : condition(context, readings, options, earlier, posterior);
}

static krigo_status make(krigo_context *context, const krigo_model *model,
                         const krigo_readings *readings, const krigo_engine_options *options,
                         const krigo_posterior *earlier, krigo_posterior **posterior) {
    static const krigo_engine_options defaults = {0};
    *posterior = NULL;
    kg_arena arena = {0};
    krigo_posterior *built = KG_NEW(&arena, krigo_posterior, 1);
    KG_TRY(kg_allocated(context, &arena));
    built->arena = arena;
    const krigo_status status =
        KG_PART(context, "conditioning", 1,
                build(context, model, readings, options ? options : &defaults, earlier, built));
    if (status != KRIGO_OK) {
        krigo_posterior_free(built);
        return status;
    }
    *posterior = built;
    return KRIGO_OK;
}

krigo_status krigo_posterior_new(krigo_context *context, const krigo_model *model,
                                 const krigo_readings *readings,
                                 const krigo_engine_options *options, krigo_posterior **posterior) {
    return make(context, model, readings, options, NULL, posterior);
}

krigo_status krigo_posterior_update(krigo_context *context, const krigo_posterior *earlier,
                                    const krigo_readings *readings,
                                    const krigo_engine_options *options,
                                    krigo_posterior **posterior) {
    *posterior = NULL;
    if (readings->sites.count < earlier->added.readings) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The update has %zu reading%s, fewer than the %zu before it. Give all the "
                         "earlier readings, and then the new ones.",
                         readings->sites.count, kg_plural(readings->sites.count),
                         earlier->added.readings);
    }
    return make(context, earlier->model, readings, options, earlier, posterior);
}

void krigo_posterior_free(krigo_posterior *posterior) {
    if (posterior) {
        for (size_t k = 0; k < KG_MAX_MEMBERS; k++) {
            kg_posterior_free(posterior->members[k]);
        }
        krigo_model_free(posterior->model);
        kg_arena_free(&posterior->arena);
    }
}

krigo_engine krigo_posterior_engine(const krigo_posterior *posterior) {
    return posterior->members[0] ? posterior->members[0]->conditioned.engine->id
                                 : KRIGO_ENGINE_EXACT;
}

krigo_status kg_posterior_require_spread(krigo_context *context, const krigo_posterior *posterior) {
    return posterior->members[0]
               ? KRIGO_OK
               : KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_FIT,
                           "The values are all the same, so they say nothing of how the field "
                           "varies. State the kernel in full and the noise.");
}

static krigo_status check_exposure(krigo_context *context, const kg_forecasts *all,
                                   const size_t *lines, size_t i, bool of_reading) {
    const double exposure = kg_exposure_at(all, i);
    const char *fault = kg_exposure_objection(all->model->response, exposure);
    if (isnan(exposure) && of_reading) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                         "The exposure or the trials of a reading at the target on %s are not "
                         "known. Give the targets that column, or ask for results of the field.",
                         kg_row_name(lines, i).text);
    }
    return !fault || isnan(exposure)
               ? KRIGO_OK
               : KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                           "%s, but that of the target on %s is %g. Correct it, or leave it empty.",
                           fault, kg_row_name(lines, i).text, exposure);
}

static krigo_status check_noise(krigo_context *context, const kg_forecasts *all,
                                const krigo_sites *sites, kg_tally *tally) {
    const krigo_model *model = all->model;
    const krigo_model_spec *spec = &model->spec;
    for (size_t i = 0; i < sites->count; i++) {
        const double sd = sites->noise_sd ? sites->noise_sd[i] : NAN;
        if (sd < 0 || isinf(sd)) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                             "The noise sd of the target on %s is %g. Give a finite number that is "
                             "not negative, or leave it empty.",
                             kg_row_name(sites->lines, i).text, sd);
        }
        if (!isnan(sd) && krigo_model_chose_transform(model)) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                             "The model's fit chose a transform, so its noise is not in the data's "
                             "units. To give the targets a noise, fit it with --transform none.");
        }
        if (isnan(sd) && spec->noise != KRIGO_NOISE_SD && tally->of_reading) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                             "The noise of a reading at the target on %s is not known. Give each "
                             "target a noise sd, or ask for results of the field.",
                             kg_row_name(sites->lines, i).text);
        }
        KG_TRY(check_exposure(context, all, sites->lines, i, tally->of_reading));
        tally->unknown_noise +=
            (isnan(sd) && spec->noise != KRIGO_NOISE_SD) || isnan(kg_exposure_at(all, i));
    }
    return KRIGO_OK;
}

krigo_status kg_mixture_locate(krigo_context *context, kg_arena *arena,
                               const krigo_posterior *posterior, const krigo_sites *sites,
                               const double *block, kg_forecasts *all, kg_tally *tally) {
    const krigo_model *model = posterior->model;
    kg_nearby_errors *nearby =
        posterior->spread ? KG_NEW(arena, kg_nearby_errors, sites->count) : NULL;
    *all = kg_forecasts_new(arena, model, sites->count);
    all->noise_sd = sites->noise_sd;
    all->exposure = sites->exposure;
    all->variables = sites->variables;
    all->nearby = nearby;
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(check_noise(context, all, sites, tally));
    if (posterior->reach.axes == 0) {
        return KRIGO_OK;
    }
    kg_targets targets;
    KG_TRY(kg_targets_new(context, arena, model, posterior->problem, sites, &targets));
    kg_tally_far_targets(&posterior->reach, posterior->problem, &targets, tally);
    const size_t count = nearby ? sites->count : 0;
#pragma omp parallel for num_threads(kg_threads_for(context, count))
    for (size_t i = 0; i < count; i++) {
        const kg_spread *spread = kg_spread_at(posterior->spread, sites->variables, i);
        nearby[i] = block && model->spec.geometry == KRIGO_PLANE
                        ? kg_spread_over(spread, &targets.points, i, block)
                        : kg_spread_near(spread, &targets.points, i, NULL);
    }
    return KRIGO_OK;
}

static krigo_status further_member(krigo_context *context, kg_arena *scratch,
                                   const kg_posterior *member, const krigo_sites *sites,
                                   const double *block, const kg_moments *out, kg_tally *tally) {
    const kg_moments own = {out->mean, out->variance, KG_NEW(scratch, double, sites->count),
                            KG_NEW(scratch, double, sites->count)};
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_posterior_moments(context, member, sites, block, &own, tally));
    kg_widen_bounds(sites->count, &own, out);
    return KRIGO_OK;
}

krigo_status kg_mixture_moments(krigo_context *context, const krigo_posterior *posterior,
                                const krigo_sites *sites, const double *block,
                                const kg_forecasts *all, kg_tally *tally) {
    const kg_tally before = *tally;
    const size_t first = kg_first_member(posterior->model), count = posterior->model->member_count;
    KG_TRY(KG_PART(context, NULL, kg_next(1, count - first),
                   kg_posterior_moments(context, posterior->members[first], sites, block,
                                        &all->members[first], tally)));
    for (size_t k = first + 1; k < count; k++) {
        kg_tally own = before;
        kg_arena scratch = {0};
        const krigo_status status = KG_PART(context, NULL, kg_next(1, count - k),
                                            further_member(context, &scratch, posterior->members[k],
                                                           sites, block, &all->members[k], &own));
        kg_arena_free(&scratch);
        KG_TRY(status);
        kg_tally_widen(tally, &own);
    }
    return KRIGO_OK;
}
