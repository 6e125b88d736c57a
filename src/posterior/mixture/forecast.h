/* The distribution of one result: a weighted sum of Student's t, each on its own model's scale. */
#ifndef KG_POSTERIOR_MIXTURE_FORECAST_H
#define KG_POSTERIOR_MIXTURE_FORECAST_H

#include "model/parameters.h"
#include "numeric/normal.h"

typedef struct {
    const kg_observation *observation;
    double weight;
    double centre, scale;
    kg_law law; /* of a reading about that, if it is a count or has Student's noise; else empty */
} kg_component;

/* A scale that is NaN makes everything NaN, and one of 0 is a certainty. Components that have
 * a law are normal, and a count is taken over its exposure. */
typedef struct {
    size_t count;
    double freedom;
    kg_component each[KG_MAX_MEMBERS];
} kg_forecast;

/* On its own scale, with any Student's noise. */
double kg_component_variance(const kg_component *c, double freedom);

/* Under a logarithm a t has no mean, so each component counts as the normal with its variance. */
kg_mean_sd kg_forecast_moments(const kg_forecast *forecast);

/* The chances of being at most `value`, and of exceeding it; each is accurate where it is small. */
double kg_forecast_below(const kg_forecast *forecast, double value);
double kg_forecast_above(const kg_forecast *forecast, double value);

/* The quantile at the level kg_normal_below(z). */
double kg_forecast_quantile(const kg_forecast *forecast, double z);

/* One draw of the component's result, given a draw x on its scale and a standard normal z. */
double kg_component_draw(kg_component c, double x, double z);

static inline bool kg_forecasts_counts(const kg_forecast *forecast) {
    return forecast->each->law.response && forecast->each->law.response->link;
}

#endif
