/* Conditioning a complete model on readings, and predicting from it. */
#ifndef KRIGO_PREDICT_H
#define KRIGO_PREDICT_H

#include "krigo/engine.h"
#include "krigo/zones.h"

typedef struct krigo_posterior krigo_posterior;

/* Whether the readings are all the same and the model leaves their scale open, as on a dry day.
 * Then there is nothing for krigo_fit() to go by. krigo_posterior_new() takes the model as it is,
 * with a warning, and predicts that value everywhere with NaN for every measure of its uncertainty.
 */
KRIGO_API bool krigo_readings_are_flat(const krigo_model *model, const krigo_readings *readings);

/* Validates the readings, factors their covariance and estimates the trend. The posterior keeps its
 * own copy of what it needs of `model` and `readings`. With no readings and a known mean it is the
 * prior. The caller frees *posterior. */
KRIGO_API krigo_status krigo_posterior_new(krigo_context *context, const krigo_model *model,
                                           const krigo_readings *readings,
                                           const krigo_engine_options *options,
                                           krigo_posterior **posterior);
KRIGO_API void krigo_posterior_free(krigo_posterior *posterior);

/* The same under the model of `earlier`, for `readings` that are its own, in their order, and then
 * new ones. Nothing is fitted. `earlier` stays as it is, and either may be freed first.
 *
 * The exact engine extends its factor and its proofs, in O(n²) a new reading, and the answers are
 * those of a fresh posterior to within their bounds. A noise matrix, readings that are censored or
 * not Gaussian, and the approximate engines are solved afresh.
 *
 * "parameters_stale" warns when the readings added since krigo_posterior_new() miss their forecasts
 * by clearly more than the model allows or, if it was fitted, by clearly less. */
KRIGO_API krigo_status krigo_posterior_update(krigo_context *context,
                                              const krigo_posterior *earlier,
                                              const krigo_readings *readings,
                                              const krigo_engine_options *options,
                                              krigo_posterior **posterior);

/* The engine in use; never KRIGO_ENGINE_AUTO. */
KRIGO_API krigo_engine krigo_posterior_engine(const krigo_posterior *posterior);

/* What a result describes. A fit cannot tell an instrument's error from variation finer than the
 * sampling, so the default is a reading where the noise was fitted. Otherwise it is the field. So
 * it is for counts: their field is the rate or the probability, which includes a noise that was
 * fitted, and a reading is a count over its exposure. */
typedef enum { KRIGO_OF_DEFAULT, KRIGO_OF_FIELD, KRIGO_OF_READING } krigo_quantity;

/* Whether that makes the results of a fitted or complete model those of a reading. */
KRIGO_API bool krigo_describes_reading(const krigo_model *model, krigo_quantity of);

/* What to predict, and the caller's arrays for it: one entry a target, NULL where not wanted.
 * All but the bounds are in the data's units, and NaN where too large or, for a reading's sd and
 * scores, where its noise is unknown. They include the uncertainty of a fit; see
 * krigo_model_plug_in(). */
typedef struct {
    double *mean;
    double *sd;     /* of the field */
    double *sd_obs; /* of a new reading */
    double *median;
    double *lower; /* the central 95% interval */
    double *upper;
    double *above; /* the probability of exceeding `threshold` */
    double threshold;

    /* Proven bounds on the round-off in the mean and the variance, on the model's scale.
     * NaN from an approximate engine. */
    double *mean_bound;
    double *variance_bound;

    /* If set, one side length a dimension, in the coordinates' units: predict the average, in the
     * data's units, over the box of that size about each target. Noise and nuggets average to
     * nothing, though under a transform they raise the mean. `sd_obs` adds one reading's noise. */
    const double *block;

    krigo_quantity
        of; /* for all but `sd`, `sd_obs` and the scores; a reading's noise must be known */

    size_t quantile_count;
    const double *levels;     /* each between 0 and 1 */
    double *const *quantiles; /* one array a level */

    /* If `observed` is set, the forecast of a reading at each target is scored against it. */
    const double *observed;
    double *crps;
    double *interval_score; /* of the central 95% interval */
    double *covered;        /* 1 if that holds the reading, else 0; see below */
    double *normal_score;   /* the reading's rank in the forecast, as a standard normal quantile */
    double *log_score;      /* minus the logarithm of its chance, or of its density */
    double *error;          /* the reading less `mean` */

    /* As in krigo_readings, or NULL. A censored reading's distance from any value is that of its
     * nearer end, or 0. It spans ranks, as a count and a value at a limit do; `covered` is then the
     * share of them within the central 95%, and `normal_score` is that of their middle. */
    const double *observed_other_ends;
    double *rank_span; /* from 0 to 1 */

    /* NULL, or zones to average over in place of a `block`, or covariates that vary within either.
     */
    const krigo_regions *regions;

    /* The share of each block or zone in which `threshold` is exceeded, and its 95% interval. */
    double *share_above, *share_lower, *share_upper;
} krigo_predictions;

/* What the batches of one job have in common. Start from zero. */
typedef struct {
    size_t targets;
    double roundoff_mean; /* the largest bounds; NaN from an approximate engine */
    double roundoff_variance;

    /* Estimated distances from the exact answer, due to an engine, the rule for blocks or
     * expectation propagation; else 0. Two are root mean squares, in the units of the columns
     * `mean` and `sd`. Two are the largest found, in each target's own sds, as
     * all four are under a model of several variables. */
    double approximation_mean;
    double approximation_sd;
    double approximation_worst;
    double approximation_worst_sd;
    bool blocks;        /* whether any batch was of blocks or zones */
    bool means_explode; /* a far tail rules some means, so a map should show the medians */
    bool propagated; /* some readings were not Gaussian; round-off is then that of conditioning on
                        the Gaussian ones that stand for them */

    uint64_t reserved[48]; /* the library's own */
} krigo_tally;

/* Predicts at `targets`. From the exact engine, success guarantees that each mean and variance lies
 * within its bound of what exact arithmetic gives, and that the bounds meet the tolerance. For a
 * block of a Gaussian field on the plane, that is exact arithmetic on a quadrature rule; for other
 * averages it holds at the rule's nodes. The rule's own error is in the tally. Where
 * models are averaged it holds for each, and their weights and any local spread count as exact.
 *
 * For a job in one call pass NULL as `tally`: the audit is then completed at once. To stream a job,
 * or to read its figures, pass one tally with each batch and end with krigo_predict_finish(). */
KRIGO_API krigo_status krigo_predict(krigo_context *context, const krigo_posterior *posterior,
                                     const krigo_sites *targets, const krigo_predictions *out,
                                     krigo_tally *tally);
KRIGO_API void krigo_predict_finish(krigo_context *context, const krigo_posterior *posterior,
                                    const krigo_tally *tally);

/* The `mean` (count) and the field's `covariance` (count × count) at `targets`, from the exact
 * engine. Under the transforms log and sqrt they are on the model's scale. Otherwise they are in
 * the data's units: krigo_predict()'s means and sds, with the correlations of the model's scale. */
KRIGO_API krigo_status krigo_predict_joint(krigo_context *context, const krigo_posterior *posterior,
                                           const krigo_sites *targets, double *mean,
                                           double *covariance);

#endif
