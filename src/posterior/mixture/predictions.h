/* From the members' moments on their own scales to the columns that users read. */
#ifndef KG_POSTERIOR_MIXTURE_PREDICTIONS_H
#define KG_POSTERIOR_MIXTURE_PREDICTIONS_H

#include "krigo/predict.h"
#include "model/problem.h"
#include "posterior/mixture/forecast.h"
#include "posterior/mixture/spread.h"

/* A model's forecasts at some targets. */
typedef struct {
    const krigo_model *model;
    size_t count;
    kg_moments members[KG_MAX_MEMBERS]; /* of those that have weight; the bounds are shared */
    const double *noise_sd;             /* of a reading; NULL or NaN for the model's own */
    const double *exposure;             /* of a count, as in krigo_sites */
    const size_t *variables;            /* likewise */
    const kg_nearby_errors *nearby;     /* at each target; NULL if the spread is even */
} kg_forecasts;

/* With room for the members' moments. Check the arena afterwards. */
kg_forecasts kg_forecasts_new(kg_arena *arena, const krigo_model *model, size_t count);

/* Whether a result has the Gaussian noise in it. A count has its own error besides, so what a fit
 * found beyond that belongs to the rate. */
static inline bool kg_includes_noise(const krigo_model *model, bool of_reading) {
    return !model->response->owns_noise &&
           (of_reading || (model->response->link && model->noise_fitted));
}

/* That of a count at target i; NaN if it is unknown. */
static inline double kg_exposure_at(const kg_forecasts *all, size_t i) {
    return !all->model->response->link      ? 1
           : all->exposure                  ? all->exposure[i]
           : all->model->spec.exposure_name ? NAN
                                            : 1;
}

/* What multiplies a member's error at target i: its fit's scale, or the local one. */
kg_student kg_error_factor(const kg_forecasts *all, size_t i);

/* Member k's forecast there under the factor's scale, and the whole. The scale is NaN if the noise
 * is unknown. */
kg_component kg_component_at(const kg_forecasts *all, size_t k, size_t i, double scale,
                             bool of_reading);
void kg_forecast_at(const kg_forecasts *all, size_t i, bool of_reading, kg_forecast *forecast);

/* Refuses a request that makes no sense, before any work is done for it. */
krigo_status kg_check_request(krigo_context *context, const krigo_predictions *out);

/* Fills the caller's columns. */
krigo_status kg_write_predictions(krigo_context *context, const kg_forecasts *all,
                                  const krigo_predictions *out);

/* Warns that some results were too large for doubles. */
void kg_note_overflow(krigo_context *context);

/* Notes under "target" what the results describe, and under "uncertainty" what they allow for. */
void kg_note_forecasts(krigo_context *context, const krigo_model *model, bool of_reading);

#endif
