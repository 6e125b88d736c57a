#include "posterior/posterior.h"

#include "base/text.h"

/* A new reading's noise sd at each target; NaN where the model cannot know it. */
static krigo_status target_noise(krigo_context *context, const krigo_model_spec *spec,
                                 const krigo_sites *sites, double *noise_sd, kg_tally *tally) {
    for (size_t i = 0; i < sites->count; i++) {
        noise_sd[i] = sites->noise_sd ? sites->noise_sd[i] : NAN;
        if (noise_sd[i] < 0 || isinf(noise_sd[i])) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                             "The noise sd of the target on %s is %g. Give a finite number that is "
                             "not negative, or leave it empty.",
                             kg_row_name(sites->lines, i).text, noise_sd[i]);
        }
        if (isnan(noise_sd[i]) && spec->noise == KRIGO_NOISE_SD) {
            noise_sd[i] = spec->noise_sd;
        }
        tally->unknown_noise += isnan(noise_sd[i]) != 0;
    }
    return KRIGO_OK;
}

static void tally_variances(size_t count, const double *variance, kg_tally *tally) {
    double least = tally->targets ? tally->smallest_sd * tally->smallest_sd : INFINITY;
    double most = tally->largest_sd * tally->largest_sd;
    for (size_t i = 0; i < count; i++) {
        least = variance[i] < least ? variance[i] : least;
        most = variance[i] > most ? variance[i] : most;
        tally->sum_variance += variance[i];
    }
    tally->smallest_sd = sqrt(least);
    tally->largest_sd = sqrt(most);
    tally->targets += count;
}

static krigo_status predict_batch(krigo_context *context, kg_arena *scratch,
                                  const krigo_posterior *posterior, const krigo_sites *sites,
                                  const krigo_predictions *out, kg_tally *tally) {
    const krigo_model *model = posterior->model;
    const size_t t = sites->count;
    kg_targets targets;
    KG_TRY(kg_targets_new(context, scratch, model, &posterior->problem, sites, &targets));
    const kg_moments moments = kg_moments_new(scratch, t);
    double *noise_sd = KG_NEW(scratch, double, t);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(target_noise(context, &model->spec, sites, noise_sd, tally));
    tally->blocks |= out->block != NULL;
    KG_TRY(kg_conditioned_answer(context, &posterior->conditioned, &targets, out->block, &moments,
                                 tally));
    tally_variances(t, moments.variance, tally);
    return kg_write_predictions(context, model->observation, t, &moments, noise_sd, out);
}

static krigo_status predict_flat(krigo_context *context, kg_arena *scratch,
                                 const krigo_posterior *posterior, const krigo_sites *sites,
                                 const krigo_predictions *out, kg_tally *tally) {
    kg_targets checked;
    KG_TRY(
        kg_targets_new(context, scratch, posterior->model, &posterior->problem, sites, &checked));
    double *const columns[] = {out->mean,   out->median,     out->sd,
                               out->sd_obs, out->lower,      out->upper,
                               out->above,  out->mean_bound, out->variance_bound};
    for (size_t c = 0; c < KG_COUNT(columns); c++) {
        for (size_t i = 0; columns[c] && i < sites->count; i++) {
            columns[c][i] = c < 2 ? posterior->flat_value : NAN;
        }
    }
    tally->targets += sites->count;
    tally->roundoff_mean = tally->roundoff_variance = NAN;
    return KRIGO_OK;
}

static krigo_predictions predictions_from(krigo_predictions out, size_t first) {
    double **columns[] = {&out.mean,  &out.sd,    &out.sd_obs,     &out.median,        &out.lower,
                          &out.upper, &out.above, &out.mean_bound, &out.variance_bound};
    for (size_t i = 0; i < KG_COUNT(columns); i++) {
        *columns[i] = *columns[i] ? *columns[i] + first : NULL;
    }
    return out;
}

/* A learned model works out thousands of numbers for each target, so it takes few at a time. It has
 * no covariates to slice. */
static krigo_status predict_batches(krigo_context *context, const krigo_posterior *posterior,
                                    const krigo_sites *all, const krigo_predictions *out,
                                    kg_tally *tally) {
    const size_t most = posterior->model->learned ? 2048 : all->count;
    for (size_t first = 0; first < all->count; first += most) {
        krigo_sites sites = *all;
        sites.count = kg_min(most, all->count - first);
        sites.coordinates = all->coordinates ? all->coordinates + first * all->dimensions : NULL;
        sites.noise_sd = all->noise_sd ? all->noise_sd + first : NULL;
        sites.lines = all->lines ? all->lines + first : NULL;
        const krigo_predictions part = predictions_from(*out, first);
        kg_arena scratch = {0};
        const krigo_status status = (posterior->flat ? predict_flat : predict_batch)(
            context, &scratch, posterior, &sites, &part, tally);
        kg_arena_free(&scratch);
        KG_TRY(status);
    }
    return KRIGO_OK;
}

krigo_status krigo_predict(krigo_context *context, const krigo_posterior *posterior,
                           const krigo_sites *targets, const krigo_predictions *out,
                           krigo_tally *tally) {
    if (out->block && posterior->model->observation->scale) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, KG_TARGET,
            "Under the %s transform a block's average would be that of %s, which understates the "
            "true one. Drop the transform, or simulate on a finer grid and average the draws.",
            posterior->model->observation->transform, posterior->model->observation->scale);
    }
    kg_tally own = tally ? kg_tally_from(tally) : (kg_tally){0};
    KG_TRY(predict_batches(context, posterior, targets, out, &own));
    const krigo_tally shown = kg_tally_shown(&own);
    if (tally) {
        *tally = shown;
    } else {
        krigo_predict_finish(context, posterior, &shown);
    }
    return KRIGO_OK;
}

static void note_errors(krigo_context *context, const kg_conditioned *conditioned,
                        const kg_tally *tally) {
    if (tally->blocks) {
        kg_note(context, "blocks_integrated",
                "Each block is averaged over as many Gauss-Legendre nodes as its sd calls for, up "
                "to %zu.",
                tally->block_nodes);
    }
    if (tally->handed_over > 0) {
        kg_note(context, "targets_handed_over",
                "Another engine took %zu target%s, where this one fell short.", tally->handed_over,
                kg_plural(tally->handed_over));
    }
    conditioned->method->finish(context, conditioned->state, tally);
}

void krigo_predict_finish(krigo_context *context, const krigo_posterior *posterior,
                          const krigo_tally *shown) {
    const kg_tally own = kg_tally_from(shown);
    const kg_tally *tally = &own;
    const char *scale = posterior->model->observation->scale;
    kg_note(context, "predicts_field",
            "mean and sd describe %s; sd_obs adds the noise of a new reading.",
            tally->blocks ? "the field's average over each cell" : "the field itself");
    kg_note_scale(context, posterior->model->observation);
    if (tally->unknown_noise > 0) {
        kg_note(context, "target_noise_unknown",
                "That noise is not known at %zu target%s, where sd_obs is left empty.",
                tally->unknown_noise, kg_plural(tally->unknown_noise));
    }
    kg_note(context, "target_count", "%zu target%s.", tally->targets, kg_plural(tally->targets));
    if (tally->targets == 0 || posterior->flat) {
        return;
    }
    kg_note(context, "variance_range",
            "The variances are in range: the sd%s%s runs from %.4g to %.4g.", scale ? " of " : "",
            scale ? scale : "", tally->smallest_sd, tally->largest_sd);
    note_errors(context, &posterior->conditioned, tally);
}

static krigo_status predict_joint(krigo_context *context, kg_arena *scratch,
                                  const krigo_posterior *posterior, const krigo_sites *sites,
                                  double *mean, double *covariance) {
    const kg_conditioned *by = &posterior->conditioned;
    kg_targets targets;
    KG_TRY(
        kg_targets_new(context, scratch, posterior->model, &posterior->problem, sites, &targets));
    kg_tally tally = {0};
    KG_TRY(by->method->joint(context, by->state, &targets, mean, covariance, &tally));
    kg_note(context, "predicts_jointly", "The joint distribution is that of the field itself.");
    kg_note(context, "target_count", "%zu target%s.", sites->count, kg_plural(sites->count));
    by->method->finish(context, by->state, &tally);
    return KRIGO_OK;
}

krigo_status krigo_predict_joint(krigo_context *context, const krigo_posterior *posterior,
                                 const krigo_sites *targets, double *mean, double *covariance) {
    KG_TRY(kg_posterior_require_spread(context, posterior));
    if (!posterior->conditioned.method->joint) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                         "The %s engine does not form the targets' joint covariance. Use the exact "
                         "engine, or simulate.",
                         krigo_engine_name(posterior->conditioned.engine->id));
    }
    kg_arena scratch = {0};
    const krigo_status status =
        targets->count ? predict_joint(context, &scratch, posterior, targets, mean, covariance)
                       : KRIGO_OK;
    kg_arena_free(&scratch);
    return status;
}
