/* One cross-validation of one member of a model, and the ways of predicting its trials. */
#ifndef KG_ANALYSIS_VALIDATE_VALIDATION_H
#define KG_ANALYSIS_VALIDATE_VALIDATION_H

#include "analysis/validate/trials.h"
#include "posterior/mixture/spread.h"
#include "posterior/posterior.h"

/* So many trials are quicker to condition anew than to take through extended precision, and worth
 * the time that an approximate engine needs for them. */
enum { KG_FEW_REFITS = 20 };

/* Some minutes on two cores: the exact engine's operations, and an approximate one's readings. */
#define KG_MOST_EXACT_WORK 3e12
#define KG_MOST_REFITTED 2e6

typedef struct {
    krigo_context *context;
    const krigo_model *model;
    const krigo_readings *readings;
    krigo_engine_options options; /* with the engine that all readings took */
    bool automatic;               /* the caller left the engine open */
    const kg_engine *successor;   /* an exact one that can take over if this falls short, or NULL */
    bool exact_would_serve;       /* it would not refuse the job as too long */
    bool exact_refused;           /* it has been tried */
    bool from_neighbours;         /* the results are kg_predict_locally()'s */
    krigo_holdout holdout;
    kg_holdouts trials;
    kg_moments out; /* the field's, one entry a reading */
    kg_tally *tally;

    /* One entry a reading. */
    double *noise_sd;
    bool *counted;    /* false for a repeat that the posterior drops */
    size_t *alike;    /* the first counted reading with its site and covariates */
    size_t *point_of; /* the point of `posterior` that stands for it */

    /* Given all readings. Those that are alike may have been pooled into one point, under a copy of
     * the model with a noise for each. */
    krigo_model *by_site;
    kg_posterior *posterior;

    bool *pending; /* for each trial, whether it is still to be predicted */

    /* Unless it is NULL, this gets the errors near each reading, for the model's local spread. */
    kg_nearby_errors *nearby;

    kg_discrepancy *propagation; /* gets the posterior's own, with `checked` 1, if it has one */
    bool refits_only;            /* each trial has to find its own pseudo-readings */
} kg_validation;

/* Fills job.out and the tally, with NaN for bounds that it lacks. Of the job it needs the fields up
 * to `options`, and `holdout`, `out`, `tally`, `nearby` and `propagation`. */
krigo_status kg_validate_member(kg_validation job, krigo_engine *engine);

static inline bool kg_validates_exactly(const kg_validation *v) {
    return v->options.engine == KRIGO_ENGINE_EXACT;
}

/* The noise sd of reading i. */
static inline double kg_reading_noise(const krigo_model_spec *spec, const krigo_readings *readings,
                                      size_t i) {
    if (spec->noise == KRIGO_NOISE_MATRIX) {
        return sqrt(fmax(readings->noise_covariance[i + i * readings->sites.count], 0));
    }
    return spec->noise == KRIGO_NOISE_PER_SITE ? readings->sites.noise_sd[i] : spec->noise_sd;
}

/* False for a reading of a variable that stays while another is hidden. */
static inline bool kg_may_leave(const kg_validation *v, size_t i) {
    return !v->holdout.only || v->readings->sites.variables[i] == v->holdout.only - 1;
}

static inline size_t kg_pending_count(const kg_validation *v) {
    size_t count = 0;
    for (size_t t = 0; t < v->trials.count; t++) {
        count += v->pending[t];
    }
    return count;
}

/* The listed readings, under the caller's line numbers. The caller checks the arena. */
krigo_readings kg_gather_readings(const kg_validation *v, kg_arena *arena, const size_t *rows,
                                  size_t count);

/* Sets `counted` and `alike` from the posterior. */
krigo_status kg_find_repeats(const kg_validation *v);

/* Replaces the posterior by an equal one that has a single point for the readings that are alike,
 * and sets `point_of`. The noise is independent. */
krigo_status kg_condition_on_pooled(kg_validation *v);

/* Does that if it is possible and changes anything; otherwise just sets `point_of`. */
krigo_status kg_pool_repeats(kg_validation *v);

/* These two write the field's moments at the readings of the pending trials, as far as they can,
 * and clear those trials' flags: from the exact engine, and from an approximate one. Where that
 * has a successor and falls short, it sets the tally and may write nothing. */
krigo_status kg_predict_by_blocks(const kg_validation *v, const kg_moments *out);
krigo_status kg_predict_locally(const kg_validation *v, const kg_moments *out);

/* What to do about that. */
const char *kg_approximation_cure(const kg_validation *v);

/* Conditions anew for one trial, and writes its part of v->out. Refuses in its name. */
krigo_status kg_refit(const kg_validation *v, size_t trial, kg_tally *tally);

/* Whether that is affordable for so many trials. */
bool kg_can_refit(const kg_validation *v, size_t count);

/* Notes the round-off or the approximation, once every trial has been through kg_refit(). */
void kg_note_refits(const kg_validation *v);

/* Notes the finding "distances": whether the trials are as hard as mapping is. */
krigo_status kg_note_distances(const kg_validation *v);

#endif
