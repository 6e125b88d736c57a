#include "analysis/averages/averages.h"

#include "base/text.h"
#include "covariance/stationary/support.h"

/* The exact engine takes a Gaussian field's average over a box as one more target, with a bound. */
static bool is_kriged_whole(const krigo_posterior *posterior, const krigo_predictions *out) {
    const krigo_model *model = posterior->model;
    bool whole = !out->regions && !out->share_above && !out->share_lower && !out->share_upper &&
                 kg_has_boxes(model->covariance) && !kg_is_bent(model->observation);
    for (size_t k = 0; k < model->member_count; k++) {
        whole &= posterior->members[k]->conditioned.engine->exact;
    }
    return whole;
}

static krigo_status predict(krigo_context *context, kg_arena *scratch,
                            const krigo_posterior *posterior, const krigo_sites *sites,
                            const krigo_predictions *out, kg_tally *tally) {
    if (out->regions || (out->block && !is_kriged_whole(posterior, out))) {
        return kg_predict_averages(context, scratch, posterior, sites, out, tally);
    }
    kg_forecasts all;
    KG_TRY(kg_mixture_locate(context, scratch, posterior, sites, out->block, &all, tally));
    KG_TRY(kg_mixture_moments(context, posterior, sites, out->block, &all, tally));
    kg_tally_strange_values(&posterior->reach, &all, tally);
    return kg_write_predictions(context, &all, out);
}

static void fill(double *column, size_t count, double value) {
    for (size_t i = 0; column && i < count; i++) {
        column[i] = value;
    }
}

static krigo_status predict_flat(krigo_context *context, kg_arena *scratch,
                                 const krigo_posterior *posterior, const krigo_sites *sites,
                                 const krigo_predictions *out, kg_tally *tally) {
    kg_targets checked;
    KG_TRY(kg_targets_new(context, scratch, posterior->model, posterior->problem, sites, &checked));
    double *const columns[] = {
        out->mean,           out->median,      out->sd,           out->sd_obs,         out->lower,
        out->upper,          out->above,       out->mean_bound,   out->variance_bound, out->crps,
        out->interval_score, out->covered,     out->normal_score, out->log_score,      out->error,
        out->rank_span,      out->share_above, out->share_lower,  out->share_upper};
    for (size_t c = 0; c < KG_COUNT(columns); c++) {
        fill(columns[c], sites->count, c < 2 ? posterior->reach.most : NAN);
    }
    for (size_t q = 0; q < out->quantile_count; q++) {
        fill(out->quantiles[q], sites->count, NAN);
    }
    tally->targets += sites->count;
    tally->roundoff_mean = tally->roundoff_variance = NAN;
    return KRIGO_OK;
}

krigo_status krigo_predict(krigo_context *context, const krigo_posterior *posterior,
                           const krigo_sites *targets, const krigo_predictions *out,
                           krigo_tally *tally) {
    KG_TRY(kg_check_request(context, out));
    kg_tally own = tally ? kg_tally_from(tally) : (kg_tally){0};
    own.of_reading = krigo_describes_reading(posterior->model, out->of);
    if (out->above || out->share_above || out->share_lower || out->share_upper) {
        kg_tally_limit(&posterior->reach, targets, out->threshold, &own);
    }
    kg_arena scratch = {0};
    const krigo_status status =
        targets->count == 0 ? KRIGO_OK
                            : KG_PART(context, "predicting", 1,
                                      (posterior->members[0] ? predict : predict_flat)(
                                          context, &scratch, posterior, targets, out, &own));
    kg_arena_free(&scratch);
    KG_TRY(status);
    const krigo_tally shown = kg_tally_shown(&own);
    if (tally) {
        *tally = shown;
    } else {
        krigo_predict_finish(context, posterior, &shown);
    }
    return KRIGO_OK;
}

static void note_errors(krigo_context *context, const krigo_posterior *posterior,
                        const kg_tally *tally) {
    const kg_conditioned *conditioned = &posterior->members[0]->conditioned;
    if (tally->blocks) {
        kg_note_averages(context, posterior->model, tally);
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
    const krigo_model *model = posterior->model;
    if (tally->blocks) {
        kg_note(context, "predicts_average",
                "The results describe the average over each block or zone, in which noise and "
                "nuggets cancel.");
    } else if (tally->of_reading) {
        kg_note(context, "predicts_new_reading",
                "The results describe a new reading, whose sd is sd_obs; sd is that of the field "
                "itself.");
    } else {
        kg_note(context, "predicts_field",
                "The results describe the field itself; sd_obs adds the noise of a new reading.");
    }
    kg_note_forecasts(context, model, tally->of_reading);
    if (tally->unknown_noise > 0) {
        kg_note(context, "target_noise_unknown",
                "That noise is not known at %zu target%s, where sd_obs is left empty.",
                tally->unknown_noise, kg_plural(tally->unknown_noise));
    }
    kg_note(context, "target_count", "%zu target%s.", tally->targets, kg_plural(tally->targets));
    kg_note_limit(context, model, tally);
    if (tally->targets == 0 || !posterior->members[0]) {
        return;
    }
    if (model->member_count > 1 || model->estimate.freedom > 0 || posterior->spread ||
        model->variables || tally->integrated) {
        kg_note(context, "variance_range", "The variances are in range.");
    } else {
        const char *scale = model->observation->scale;
        kg_note(context, "variance_range",
                "The variances are in range: the sd%s%s runs from %.4g to %.4g.",
                scale ? " of " : "", scale ? scale : "", tally->smallest_sd, tally->largest_sd);
    }
    note_errors(context, posterior, tally);
    kg_note_support(context, &posterior->reach, model, tally);
}
