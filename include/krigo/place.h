/* Sensor placement: where the next sensors should go, and how near that is to the best possible. */
#ifndef KRIGO_PLACE_H
#define KRIGO_PLACE_H

#include "krigo/predict.h"

#define KRIGO_MAX_NEW_SENSORS 2000
#define KRIGO_MAX_EXISTING_SENSORS 20000

/* With Y the readings, A the new sites, E the existing ones and V all sites; in nats. */
typedef enum {
    KRIGO_MUTUAL_INFORMATION, /* between Y on A ∪ E and Y on the rest of V; maximised */
    KRIGO_ENTROPY,            /* of Y on A ∪ E; maximised */
    KRIGO_MEAN_VARIANCE,      /* of the field over the targets, or V if there are none; minimised */

    /* The mean there of p(1 − p), as it is expected to be once the new readings are in, where p is
     * the chance of exceeding a threshold; minimised. It needs the existing sensors' readings. */
    KRIGO_DOUBT
} krigo_criterion;

typedef enum {
    KRIGO_CANDIDATE, /* may take a sensor */
    KRIGO_EXISTING,  /* has one, which costs nothing and never fails */
    KRIGO_TARGET,    /* matters, but cannot take one */
    KRIGO_KEPT       /* an existing one that may not be dropped */
} krigo_role;

/* The sites V and what is believed about the field on them. Under a transform everything is on the
 * model's scale. Without targets, means are over V, existing sensors included; for the mean over a
 * map alone, list its cells as targets, even where they are candidates too.
 *
 * Unless a model's mean is known, the field's variances and sds count the uncertainty of its trend,
 * as a prediction does; they are infinite where the sensors leave that undetermined. Mutual
 * information and entropy take the mean as known. Student's noise counts as normal noise of the
 * same variance. */
typedef struct {
    /* `noise_sd`, where it is given and not NaN, is that site's noise in place of the model's.
     * `covariates` are those of all the models, which find theirs by name.
     * With `covariances` no coordinates are needed. */
    krigo_sites sites;
    const krigo_role *roles; /* one a site; NULL: all are candidates */
    const double *costs;     /* one a site, read at candidates only; set it to use a budget */

    /* Exactly one of the two arrays, of `model_count` entries. Over several, the criterion is the
     * mean of theirs. A matrix has one row a site, and no noise but `sites.noise_sd`. */
    size_t model_count;
    const krigo_model *const *models;
    const krigo_matrix *covariances;

    /* For KRIGO_DOUBT: as in krigo_readings, but one a site, and read at existing sensors only. */
    const double *values;
    const double *other_ends;

    const char *const *ids; /* one a site, for messages; it, or any of them, may be NULL */
} krigo_network;

/* State the size in exactly one way: `count`, `budget` with the network's costs, or `target_sd`.
 * With `evaluate`, state none, or a budget to compare against. Or state `drop`. */
typedef struct {
    krigo_criterion criterion;
    size_t count;     /* exactly this many new sensors */
    double budget;    /* may be underspent */
    double target_sd; /* as few sensors as are found to bring `mean_sd` down to this */

    bool greedy;     /* plain greedy; by default it is improved, and a small problem is solved */
    bool known_mean; /* take the mean as known, whatever trend the models have */

    /* Each new sensor fails with this probability, and values are expectations. That of the mean
     * variance is given that the sensors that work determine the trend. */
    double failure;

    /* If set, these candidates (indices into the sites) are scored and nothing is searched. */
    const size_t *evaluate;
    size_t evaluate_count;

    /* How mutual information gets its precision matrix: exactly or from Vecchia's factor. The other
     * criteria's values are always exact, but a large search for the mean variance uses a shortlist
     * unless this is KRIGO_ENGINE_EXACT. KRIGO_ENGINE_HILBERT is refused. */
    krigo_engine_options engine;

    /* For KRIGO_DOUBT: the limit in the data's units, and what is to exceed it. The chances are
     * krigo_predict()'s under krigo_model_plug_in(). New readings count as uncensored. */
    double threshold;
    krigo_quantity of;

    /* If not 0, no sensor is added: so many of the existing ones go, those that are missed least.
     * With `target_sd`, as many up to that as are found to keep `mean_sd` within it. It takes
     * neither costs, failures nor KRIGO_DOUBT, and up to KRIGO_MAX_NEW_SENSORS that may go. */
    size_t drop;
} krigo_place_options;

/* Refuses more sensors than krigo_place() takes: new ones, existing ones that stay, and those that
 * may be dropped; and more sites than the context's memory limit can hold. It costs nothing, so a
 * caller can ask before a fit, and before laying out the candidates. */
KRIGO_API krigo_status krigo_place_admit(krigo_context *context, size_t added, size_t existing,
                                         size_t droppable, size_t sites);

/* One new sensor, and the network once it and those before it are in; or one that is dropped, and
 * the network once they are out. A gain in the mean variance is NaN while the trend is
 * undetermined, and infinite for the sensor that determines it. */
typedef struct {
    size_t site; /* index into the network's sites */
    double gain; /* by how much it improves the criterion; negative if it harms it */
    double value;
    double mean_sd; /* the root of KRIGO_MEAN_VARIANCE's value, whatever the criterion */
    double spent;   /* the costs so far; without costs, the count */
} krigo_step;

typedef struct {
    size_t count;
    const krigo_step *steps; /* in order of choice */

    double value;
    double bound;    /* no allowed design beats it; round-off is allowed for. For KRIGO_DOUBT it is
                        NaN unless every design was tried. */
    double roundoff; /* bound on the round-off in `value` */
    bool optimal;    /* every allowed design was tried */

    /* The design reaches at least this fraction of the best possible: of the information that can
     * be added, of the variance or doubt that can be removed or, for entropy, of the geometric mean
     * sd of the new readings. NaN where no ratio has a meaning. */
    double share;

    double value_before; /* with the existing sensors alone */
    double mean_sd_before;
    double mean_sd;
    double next_gain; /* of the best further sensor; NaN if no candidate is left, if failures can
                         leave the trend undetermined, or if sensors are dropped */

    /* The field's sd at each site, with the existing sensors and with all sensors working. Over
     * several models, the root of their mean variance. */
    const double *sd_before;
    const double *sd_after;
    const double *model_values; /* the criterion under each model */

    krigo_engine engine;   /* never KRIGO_ENGINE_AUTO */
    double approximation;  /* estimated distance of `value` from the exact engine's; else 0 */
    double sampling_error; /* standard error of `value` if failures were sampled; else 0 */

    bool dropped; /* the steps are sensors that go */

    /* For KRIGO_DOUBT, else NULL: at each site the chance of exceeding `threshold` today, and the
     * p(1 − p) that is expected with all sensors working. Over several models, their mean. */
    const double *above;
    const double *doubt_after;
    double threshold;
    bool of_reading; /* those are of a new reading, and not of the field */
} krigo_design;

/* Chooses sites, or scores `options->evaluate`. Of candidates whose gains lie within 1e-9 of the
 * best (in nats, or as a share of the prior variance) the first is taken, and work is limited by
 * counting operations, so the result depends on the input and the context's seed alone.
 *
 * Success guarantees that `roundoff` meets the tolerance, relative to the larger of |value| and 1
 * nat, or of it and the prior variance. For KRIGO_DOUBT that is relative to 1, and `roundoff` has
 * besides what the predictions' own round-off does to it. Where it cannot, the status is
 * KRIGO_UNRELIABLE. A design whose mean variance is the criterion, and infinite, is refused as
 * KRIGO_INVALID_INPUT. The finding "design" says how good the design is. The caller frees *design.
 */
KRIGO_API krigo_status krigo_place(krigo_context *context, const krigo_network *network,
                                   const krigo_place_options *options, krigo_design **design);
KRIGO_API void krigo_design_free(krigo_design *design);

/* A static string: "mi", "entropy", "variance" or "doubt". */
KRIGO_API const char *krigo_criterion_name(krigo_criterion criterion);

#endif
