/* The empirical variogram, beside the model's. */
#ifndef KRIGO_VARIOGRAM_H
#define KRIGO_VARIOGRAM_H

#include "krigo/model.h"

#define KRIGO_MAX_LAGS 1000
#define KRIGO_MAX_DIRECTIONS 36
#define KRIGO_MAX_TIME_LAGS 100

/* Calls accept NULL, or zero in any field, for the defaults. */
typedef struct {
    size_t lags;   /* classes of distance, of equal width; default 15 */
    double cutoff; /* the largest distance; default: a third of the diagonal of the sites' extent */

    /* For two coordinates in space: sectors of equal angle, the first centred on north; default
     * none. */
    size_t directions;

    /* For a model with a time: the classes of the time between two readings are the multiples of
     * `time_step`, from 0 to `time_lags`; default 8. The step's default is the usual one between
     * times, or if few readings share a time, a thirtieth of their span. */
    size_t time_lags;
    double time_step;

    /* NULL, or a label for each reading, such as its drill hole: only those that share one are
     * paired, and the default cutoff is a third of a typical group's extent. */
    const char *const *groups;

    /* Whether to find where a complete model expects each point, and to note under "variogram"
     * whether they lie there. Not for cross-variograms. */
    bool band;
} krigo_variogram_options;

/* The pairs of readings in one class of distance and direction. */
typedef struct {
    double azimuth;      /* the sector's centre, degrees clockwise from north; NaN: any direction */
    double distance;     /* their mean distance; on the sphere, the chord in km */
    size_t pairs;        /* how many were used */
    double semivariance; /* half the mean squared difference of their residuals */

    /* What the model expects of it, noise included and the trend taken as known: the mean over the
     * same pairs, or over a sample of them. NaN if the model is incomplete. */
    double model;

    double time_lag; /* the class's; above 0 the pairs at one place have a class of their own */

    /* With `band`, if the readings are a Gaussian draw from the model: the mean of `semivariance`,
     * which fitting the trend lowers, and its central 95%. A point beyond `least` or `most` draws a
     * warning. The chance that any does is at most 0.5%, and those limits are never within a factor
     * of 1.25 of the mean. NaN where there is no band, as under Student's noise. */
    double expected;
    double lower, upper;
    double least, most;
} krigo_lag;

typedef struct {
    size_t count;
    const krigo_lag *lags; /* those with pairs, by rising distance: any direction, then by sector,
                              then by time lag */
    size_t directions;
    double cutoff;
    double variance;  /* of the residuals */
    bool sampled;     /* whether some classes hold a random sample of their pairs */
    double time_step; /* 0 without a time */
} krigo_variogram;

/* Matheron's estimator on the residuals from the model's trend, which is fitted by ordinary least
 * squares on the model's scale. A class holds the distances above its lower edge up to its upper
 * one, and the first also distance 0. The model need not be complete.
 *
 * Up to 5,000 readings every pair is used. Beyond that each class draws its own sample, by the
 * context's seed, in which all its pairs are equally likely. The band takes up to 2·10⁷
 * covariances however many the readings are, and under a trend with slopes up to 6·10⁷ more for 15
 * classes. The caller frees *variogram. */
KRIGO_API krigo_status krigo_variogram_new(krigo_context *context, const krigo_model *model,
                                           const krigo_readings *readings,
                                           const krigo_variogram_options *options,
                                           krigo_variogram **variogram);

/* The same for two of a model's several variables, from the samples that have both: half the mean
 * product of their differences. For one variable twice it is its own variogram. *variogram is NULL
 * if fewer than three samples have both. Censored readings are refused. */
KRIGO_API krigo_status krigo_cross_variogram_new(krigo_context *context, const krigo_model *model,
                                                 const krigo_readings *readings, size_t first,
                                                 size_t second,
                                                 const krigo_variogram_options *options,
                                                 krigo_variogram **variogram);
KRIGO_API void krigo_variogram_free(krigo_variogram *variogram);

#endif
