/* Predicting a trial from a posterior of its own. */
#include "analysis/validate/validation.h"

#include "base/text.h"
#include "model/pick.h"

enum { PROBES = 256 };

krigo_readings kg_gather_readings(const kg_validation *v, kg_arena *arena, const size_t *rows,
                                  size_t count) {
    const krigo_readings *all = v->readings;
    const bool correlated = v->model->spec.noise == KRIGO_NOISE_MATRIX;
    double *matrix = correlated ? KG_NEW(arena, double, (count * count)) : NULL;
    for (size_t i = 0; matrix && i < count; i++) {
        for (size_t j = 0; j < count; j++) {
            matrix[i * count + j] = all->noise_covariance[rows[i] * all->sites.count + rows[j]];
        }
    }
    krigo_readings own = *all;
    own.sites.noise_sd = v->noise_sd;
    own = kg_pick_readings(arena, &own, rows, count);
    own.noise_covariance = matrix;
    return own;
}

static krigo_status predict_trial(const kg_validation *v, kg_arena *arena, size_t index,
                                  kg_tally *tally) {
    const size_t n = v->readings->sites.count;
    kg_trial trial = kg_trial_new(arena, &v->trials);
    size_t *rows = KG_NEW(arena, size_t, n);
    KG_TRY(kg_allocated(v->context, arena));
    kg_trial_set(&v->trials, index, &trial);
    size_t *scored = KG_NEW(arena, size_t, trial.scored_count);
    KG_TRY(kg_allocated(v->context, arena));
    size_t held = 0;
    for (size_t k = 0; k < trial.scored_count; k++) {
        scored[held] = trial.scored[k];
        held += kg_may_leave(v, trial.scored[k]);
    }
    if (held == 0) {
        return KRIGO_OK;
    }
    trial.scored = scored;
    const size_t sampled = kg_min(held, PROBES);
    for (size_t k = 0; k < sampled; k++) {
        rows[k] = trial.scored[k * held / sampled];
    }
    const krigo_sites probes = kg_pick_sites(arena, &v->readings->sites, rows, sampled);
    const krigo_sites targets = kg_pick_sites(arena, &v->readings->sites, trial.scored, held);
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        rows[count] = i;
        count += v->counted[i] && !(trial.is_hidden[i] && kg_may_leave(v, i));
    }
    if (count == 0) {
        return KG_REFUSE(v->context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "No reading is left to predict from. %s",
                         v->holdout.gap > 0 ? "Use a smaller gap."
                                            : "Readings at one site leave together, so group by "
                                              "something that differs between sites.");
    }
    const krigo_readings kept = kg_gather_readings(v, arena, rows, count);
    const kg_moments part = kg_moments_new(arena, held);
    KG_TRY(kg_allocated(v->context, arena));
    krigo_engine_options options = v->options;
    options.probes = &probes;
    kg_posterior *posterior = NULL;
    KG_TRY(kg_posterior_new(v->context, v->model, &kept, &options, &posterior));
    const krigo_status status =
        kg_posterior_moments(v->context, posterior, &targets, NULL, &part, tally);
    kg_posterior_free(posterior);
    for (size_t k = 0; k < held; k++) {
        const size_t i = trial.scored[k];
        v->out.mean[i] = part.mean[k];
        v->out.variance[i] = part.variance[k];
        v->out.mean_bound[i] = part.mean_bound[k];
        v->out.variance_bound[i] = part.variance_bound[k];
    }
    return status;
}

bool kg_can_refit(const kg_validation *v, size_t count) {
    const double n = (double)v->readings->sites.count;
    return count <= KG_FEW_REFITS ||
           (kg_validates_exactly(v) ? (double)count * n * n * n / 3 <= KG_MOST_EXACT_WORK
                                    : (double)count * n <= KG_MOST_REFITTED);
}

krigo_status kg_refit(const kg_validation *v, size_t trial, kg_tally *tally) {
    const kg_holdouts *trials = &v->trials;
    kg_arena scratch = {0};
    kg_mute(v->context);
    const krigo_status status = predict_trial(v, &scratch, trial, tally);
    kg_unmute(v->context);
    kg_arena_free(&scratch);
    if (status == KRIGO_OK || status == KRIGO_FAILED || status == KRIGO_CANCELLED) {
        return status;
    }
    const char *near = v->holdout.gap > 0 ? ", and all within the gap" : "";
    if (trials->scheme == KG_BY_FOLD) {
        return KG_REFUSE(v->context, status, KG_VALIDITY, "With fold %zu of %zu left out%s: %s",
                         trial + 1, trials->count, near, krigo_message(v->context));
    }
    const size_t first = trials->scored[trials->starts[trial]];
    return KG_REFUSE(v->context, status, KG_VALIDITY, "With the %s of %s left out%s: %s",
                     trials->scheme == KG_BY_GROUP ? "group" : "site",
                     kg_row_name(v->readings->sites.lines, first).text, near,
                     krigo_message(v->context));
}

const char *kg_approximation_cure(const kg_validation *v) {
    return v->exact_would_serve ? "Use the exact engine, or ask for more neighbours."
                                : "Ask for more neighbours, or leave out a few large groups.";
}

void kg_note_refits(const kg_validation *v) {
    const kg_tally *tally = v->tally;
    if (kg_validates_exactly(v)) {
        kg_note(v->context, "roundoff_bounded",
                "In every trial round-off moves a mean by at most %.2g and a variance by %.2g.",
                tally->roundoff_mean, tally->roundoff_variance);
        return;
    }
    kg_note(v->context, "engine_measured",
            "In every trial the %s engine was measured against a finer solution.",
            krigo_engine_name(v->options.engine));
    kg_note_discrepancy(v->context, tally, kg_approximation_cure(v));
}
