/* Learning a mean and a nonstationary covariance from a pilot deployment. */
#ifndef KRIGO_LEARN_H
#define KRIGO_LEARN_H

#include "krigo/model.h"

#define KRIGO_MAX_PILOT_SITES 1000
#define KRIGO_SHRINKAGE_TRIALS 14

/* Readings over time at fixed sites. */
typedef struct {
    krigo_sites sites; /* covariates and noise_sd are not used */
    krigo_geometry geometry;
    size_t times;
    const double *values; /* times × sites.count, in order of time; NaN is a gap */

    /* For messages. Each may be NULL. */
    const char *const *ids;        /* one a site */
    const char *const *time_names; /* one a time */

    /* Kept in the model, as in krigo_model_spec. Each may be NULL. */
    const char *value_name;
    const char *const *coordinate_names;
} krigo_pilot;

/* Calls accept NULL, or zero in any field, for the defaults. */
typedef struct {
    bool stationary; /* fit one stationary kernel instead */

    /* One number, from 0 (the sample covariance) to 1 (the stationary fit).
     * NULL: chosen by the likelihood of held-out blocks of time. */
    const double *shrinkage;

    bool drop_suspects; /* treat the readings that look faulty as gaps */

    /* The scale on which all is learned, and the summary's errors are; predictions come back in the
     * data's units. KRIGO_TRANSFORM_BOXCOX takes the power under which the readings are most likely
     * as normal about their sites' means. KRIGO_TRANSFORM_CHOOSE is refused. */
    krigo_transform transform;
} krigo_learn_options;

/* How well a model learned without a block of time describes that block. NaN if the record is too
 * short to hold anything out, or the covariance is singular. */
typedef struct {
    double shrinkage;
    double rmse;           /* of each reading, predicted from the others taken at its time */
    double log_likelihood; /* per reading */
} krigo_held_out;

typedef struct {
    /* The caller's arrays; NULL where not wanted. */
    bool *suspect;      /* times × sites.count: the reading looks faulty */
    bool *suspect_site; /* one a site: its record as a whole looks faulty */

    size_t sites; /* distinct places with readings */
    size_t times; /* with at least one reading */
    size_t gaps;  /* among those */
    size_t suspects;
    size_t references; /* local kernels; 0 in a stationary model */
    size_t blocks;     /* of time, held out in turn */
    krigo_held_out learned;
    krigo_held_out stationary;
    krigo_held_out trials[KRIGO_SHRINKAGE_TRIALS]; /* in rising order of shrinkage */
} krigo_learn_summary;

/* Estimates the mean and covariance at the pilot's sites and extends both to any place (Nott and
 * Dunsmuir 2002). Success guarantees a complete model whose covariance is positive semidefinite by
 * construction, and whose mean at a pilot site is that of the readings there, on its scale. The
 * finding "faults" names readings and sites that look wrong; none is dropped unless the options ask
 * for it. The caller frees *model. `summary` may be NULL; otherwise start it from zero. */
KRIGO_API krigo_status krigo_learn(krigo_context *context, const krigo_pilot *pilot,
                                   const krigo_learn_options *options, krigo_model **model,
                                   krigo_learn_summary *summary);

#endif
