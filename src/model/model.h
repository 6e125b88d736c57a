/* The inside of a krigo_model. */
#ifndef KG_MODEL_MODEL_H
#define KG_MODEL_MODEL_H

#include "covariance/learned/learned.h"
#include "model/variables.h"

struct krigo_model {
    kg_arena arena; /* owns the model and all below */
    krigo_model_spec spec;
    const kg_kernel *kernel;          /* NULL if it is to be chosen, or the model is learned */
    const struct kg_learned *learned; /* NULL unless it came from a pilot deployment */
    const kg_covariance *covariance;  /* NULL while the kernel is incomplete */
    kg_variables *variables;          /* NULL for one; with several, `kernel` is NULL */
    const kg_observation *observation;
    const kg_response *response;
    kg_parameters table;
    kg_estimate estimate;
    const krigo_parameter *parameters; /* the table's rows first */
    size_t parameter_count;
    bool fitted;       /* any part of it */
    bool noise_fitted; /* one sd */
    bool drops_copies; /* see krigo_model_noise_was_fitted() */
    bool shape_fitted; /* the family's parameter */

    /* What its results average over: the model itself, and then its alternatives, which it owns. */
    size_t member_count;
    struct {
        krigo_model *model;
        double weight;
    } members[KG_MAX_MEMBERS];
};

/* That whose observation and noise hold for site i, given the sites' `variables`; and the unit in
 * which a problem has that site. */
static inline const krigo_model *kg_model_at(const krigo_model *model, const size_t *variables,
                                             size_t i) {
    return model->variables ? model->variables->each[variables[i]] : model;
}

static inline double kg_unit_at(const krigo_model *model, const size_t *variables, size_t i) {
    return model->variables ? model->variables->units[variables[i]] : 1;
}

/* The kernel whose products make up its covariance; NULL if it is learned or to be chosen. */
static inline const kg_kernel *kg_model_form(const krigo_model *model) {
    return model->variables ? &model->variables->lmc.kernel : model->kernel;
}

/* Refuses a model of several variables, which `work` ("Placement") cannot take. */
krigo_status kg_model_require_single(krigo_context *context, const krigo_model *model,
                                     const char *work);

/* The best model may have no weight; the others all have some. */
static inline size_t kg_first_member(const krigo_model *model) {
    return model->members[0].weight == 0;
}

/* Whether it states no kernel, noise or known mean, so that a fit may choose its transform and its
 * family, and let its spread vary. */
static inline bool kg_is_default_model(const krigo_model_spec *spec) {
    return !spec->kernel && spec->noise == KRIGO_NOISE_FIT && spec->mean != KRIGO_MEAN_KNOWN;
}

/* Whether a fit has still to find the transform's power, or to choose a transform. */
static inline bool kg_power_is_open(const krigo_model *model) {
    model = model->variables ? model->variables->each[0] : model;
    return model->spec.transform >= KRIGO_TRANSFORM_BOXCOX && model->estimate.boxcox.centre == 0;
}

/* Copies both `spec`, whose `kernel` is a description, and `learned`. The caller frees *model. */
krigo_status kg_model_of_learned(krigo_context *context, const krigo_model_spec *spec,
                                 kg_boxcox boxcox, const struct kg_learned *learned,
                                 krigo_model **model);

/* The model of `spec`, with the noise sd, the transform and the column names of `base`. The caller
 * frees it. */
krigo_status kg_learned_model(krigo_context *context, const krigo_model_spec *base,
                              kg_boxcox boxcox, const kg_learned_spec *spec, krigo_model **model);

/* The model of `spec`, which is complete, with a copy of what its fit learned. */
krigo_status kg_model_of_fit(krigo_context *context, const krigo_model_spec *spec,
                             const kg_estimate *estimate, krigo_model **model);

/* The caller frees *copy. */
krigo_status kg_model_copy(krigo_context *context, const krigo_model *model, krigo_model **copy);

/* Refuse a model with parameters still to fit, naming them. The first ignores the noise, and
 * refuses several variables. */
krigo_status kg_model_require_covariance(krigo_context *context, const krigo_model *model);
krigo_status kg_model_require_complete(krigo_context *context, const krigo_model *model);

/* The known part of the prior mean at points located by the model's covariance: the stated or
 * learned mean, or 0 under an unknown trend. Returns a bound on its error. */
double kg_model_known_mean(const krigo_model *model, const kg_points *points, double *mean);

#endif
