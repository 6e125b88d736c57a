/* How a reading arises from the field. Engines see only the model's scale, on which a reading is
 * the field plus Gaussian noise; an observation leads there and back. */
#ifndef KG_MODEL_OBSERVATION_OBSERVATION_H
#define KG_MODEL_OBSERVATION_OBSERVATION_H

#include "base/context.h"
#include "krigo/model.h"
#include "numeric/dd.h"

typedef struct {
    double mean, sd;
} kg_mean_sd;

typedef struct {
    const char *transform; /* as in the model file */
    const char *scale; /* what the model is of, as "the logarithm"; NULL if the reading itself */

    /* Why a finite value cannot be a reading, and the cure; NULL if it can. */
    const char *(*objection)(double value);

    /* To the model's scale, rising; *error bounds its round-off. Below all readings it gives −∞. */
    kg_dd (*forward)(double value, double *error);
    double (*inverse)(double x);

    /* Of inverse(X) for a normal X. They may overflow. */
    kg_mean_sd (*moments)(double mean, double variance);
} kg_observation;

extern const kg_observation kg_gaussian_observation;
extern const kg_observation kg_lognormal_observation;

/* NULL if the spec names none. */
const kg_observation *kg_observation_of(const krigo_model_spec *spec);

/* Notes under "target" that the model's scale is not the results', if that is so. */
void kg_note_scale(krigo_context *context, const kg_observation *observation);

static inline double kg_to_model_scale(const kg_observation *observation, double value) {
    return observation->forward(value, &(double){0}).hi;
}

#endif
