/* Cross-validation and scores. */
#ifndef KRIGO_VALIDATE_H
#define KRIGO_VALIDATE_H

#include "krigo/predict.h"

/* What is left out at a time. Zeros give each site in turn. Readings at one site always leave
 * together, even if their groups differ. */
typedef struct {
    const char *const *groups; /* one label a reading, or NULL: leave out a group at a time */
    size_t folds; /* unless 0, sites or groups are dealt into so many parts by the context's seed */
    double gap;   /* hide all within this distance of a reading left out; on the sphere, km over the
                     globe */

    /* Under a model of several variables: unless 0, only variable `only` − 1 is left out, and the
     * others stay. Their results are NaN. */
    size_t only;
} krigo_holdout;

/* Refuses a holdout that these sites cannot serve, as krigo_validate() would. The model need not be
 * complete, so a caller can ask before a fit. */
KRIGO_API krigo_status krigo_validate_admit(krigo_context *context, const krigo_model *model,
                                            const krigo_sites *sites, const krigo_holdout *holdout);

/* Predicts each reading without those that `holdout` hides with it, under a complete model. `out`
 * has one entry a reading. Unless they are NULL, `*tally` is set to the figures of round-off and
 * approximation over all readings, and `*engine` to the engine taken.
 *
 * From the exact engine the trend is estimated anew each time, and success guarantees that
 * round-off meets the tolerance. Only folds are sure to have bounds on single results; others may
 * be NaN.
 *
 * The finding "distances" warns if readings are predicted from far nearer than a map would be. The
 * map is at the options' `probes`, or without them in the area that the readings cover. A model of
 * several variables does not get it. */
KRIGO_API krigo_status krigo_validate(krigo_context *context, const krigo_model *model,
                                      const krigo_readings *readings,
                                      const krigo_engine_options *options,
                                      const krigo_holdout *holdout, const krigo_predictions *out,
                                      krigo_tally *tally, krigo_engine *engine);

/* The figures of the finding "distances", to two digits, in the units of a holdout's `gap`. */
typedef struct {
    double tested; /* the mean from a reading left out to the nearest one used */
    double map;    /* about a third of the map is further than this from any reading */
} krigo_distances;

/* From the tally that a validation has set. Both are 0 if it had no such finding. */
KRIGO_API krigo_distances krigo_validation_distances(const krigo_tally *tally);

/* krigo_validate() with no groups and no gap. `folds` is 0 for each site in turn. */
KRIGO_API krigo_status krigo_cross_validate(krigo_context *context, const krigo_model *model,
                                            const krigo_readings *readings,
                                            const krigo_engine_options *options, size_t folds,
                                            const krigo_predictions *out, krigo_tally *tally,
                                            krigo_engine *engine);

typedef struct {
    double rmse;
    double mae;
    double crps;
    double interval_score; /* of the central 95% interval */
    double coverage95;
    double log_score;
} krigo_scores;

/* Averages the scores in `predicted`, which has `observed`, `mean`, `crps`, `interval_score` and
 * `covered`, and for counts or censored readings `error`, over the targets that are `counted`
 * (NULL: all). Notes under "calibration" whether the intervals hold. The last four scores are NaN
 * if the noise of any reading is unknown, and the last without `log_score`. */
KRIGO_API krigo_scores krigo_score_predictions(krigo_context *context, size_t count,
                                               const krigo_predictions *predicted,
                                               const bool *counted);

/* For readings of 0 and 1, whose `mean` is the chance of a 1: the Brier score. Notes under
 * "calibration" whether events happen as often as those chances say. */
KRIGO_API double krigo_score_chances(krigo_context *context, size_t count,
                                     const krigo_predictions *predicted);

/* The scores of normal forecasts from elsewhere. */
KRIGO_API krigo_scores krigo_score(krigo_context *context, size_t count, const double *values,
                                   const double *mean, const double *sd_obs);

#endif
