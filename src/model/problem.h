/* Readings and targets, validated and put on the model's scale: the input of every inference. */
#ifndef KG_MODEL_PROBLEM_H
#define KG_MODEL_PROBLEM_H

#include "model/data.h"
#include "model/system.h"
#include "model/trend.h"

typedef struct kg_problem {
    kg_system system; /* `covariance` is the model's, so NULL while its kernel is incomplete */
    kg_trend trend;
    const kg_observation *observation;
    bool fitted; /* some of the model comes, or is to come, from readings */

    /* Z = [F y], with y transformed and less its known mean; trend.count + 1 columns. */
    kg_columns z;
    const double *z_low; /* what rounding Z to doubles left out */
    /* Bounds the error in y + its low part, from a logarithm or a learned mean. */
    double value_error;

    /* One a point, or NULL if all are plain. The y of those that are not, and their noise, are only
     * a start; posterior/latent/ finds the Gaussian readings that stand for them. */
    const kg_datum *data;
    const kg_response *response;

    const double *known_mean; /* what was taken from each y */
    const size_t *origin;     /* each point's index among the caller's readings */
    const size_t *lines;      /* the caller's, copied, or NULL; name point i by origin[i] */

    const struct kg_problem *unmerged; /* before repeats were dropped; NULL if none were */
} kg_problem;

/* Whether point i is the field plus Gaussian noise, and known as a number. */
static inline bool kg_is_plain(const kg_response *response, const kg_datum *datum,
                               const kg_noise *noise, size_t i) {
    return !kg_is_censored(datum) && !response->link &&
           (!response->owns_noise || kg_noise_is_zero(noise, i));
}

/* Copies what it needs into the arena, and borrows the model, which may be incomplete. Equal exact
 * readings at one site are merged and different ones refused; under a fitted noise, rows that
 * were pasted twice are merged. A trend that the readings leave undetermined is refused. Notes the
 * checks "dimensions" and "noise". */
krigo_status kg_problem_new(krigo_context *context, kg_arena *arena, const krigo_model *model,
                            const krigo_readings *readings, kg_problem *problem);

/* Notes under the check "noise" that R = sd²·I. */
void kg_note_common_noise(krigo_context *context, double sd);

typedef struct {
    kg_points points;
    const double *f; /* the trend's columns, count × trend.count, column-major */
    const double *f_low;
    const double *known_mean;
    double mean_error;   /* bounds the error of each known mean */
    const size_t *lines; /* borrowed, or NULL */

    /* NULL for the field itself. The exact engine also takes a linear function of the field, such
     * as one term or a slope: this has its covariance with the field as `block`, and its variance
     * as `diagonal`, whose error may be `prior_error` beyond what ε allows. */
    const kg_covariance *covariance;
    double prior_error;
} kg_targets;

krigo_status kg_targets_new(krigo_context *context, kg_arena *arena, const krigo_model *model,
                            const kg_problem *problem, const krigo_sites *sites,
                            kg_targets *targets);

/* Copies the targets at `indices`. */
krigo_status kg_targets_gather(krigo_context *context, kg_arena *arena, const kg_problem *problem,
                               const kg_targets *targets, const size_t *indices, size_t count,
                               kg_targets *gathered);

/* The field's posterior on the model's scale, known mean included; one entry a target. */
typedef struct {
    double *mean;
    double *variance;
    double *mean_bound; /* round-off; set by the exact engine only */
    double *variance_bound;
} kg_moments;

/* Check the arena afterwards. */
static inline kg_moments kg_moments_new(kg_arena *arena, size_t count) {
    return (kg_moments){KG_NEW(arena, double, count), KG_NEW(arena, double, count),
                        KG_NEW(arena, double, count), KG_NEW(arena, double, count)};
}

#endif
