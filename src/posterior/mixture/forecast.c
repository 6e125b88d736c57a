#include "posterior/mixture/forecast.h"

enum { MOST_STEPS = 60 };

/* Beyond this a count is as good as its rate. */
#define LARGEST_QUANTILE 1e12

/* Of a quantile's level, in log-odds. */
#define LEVEL_TOLERANCE 1e-7

double kg_component_variance(const kg_component *c, double freedom) {
    return kg_student_variance((kg_student){c->scale, freedom}) +
           (c->law.scale != 0 ? kg_student_variance((kg_student){c->law.scale, c->law.shape}) : 0);
}

static kg_mean_sd component_moments(const kg_component *c, double freedom) {
    kg_mean_sd own =
        kg_moments_in_data_units(c->observation, c->centre, kg_component_variance(c, freedom));
    if (c->law.response && c->law.response->link) {
        own.sd = hypot(own.sd, sqrt(c->law.response->counting_variance(&c->law, own)));
    }
    return own;
}

kg_mean_sd kg_forecast_moments(const kg_forecast *forecast) {
    if (forecast->count == 1) {
        return component_moments(forecast->each, forecast->freedom);
    }
    kg_mean_sd each[KG_MAX_MEMBERS] = {0};
    kg_mean_sd whole = {0};
    for (size_t k = 0; k < forecast->count; k++) {
        const kg_component *c = &forecast->each[k];
        each[k] = component_moments(c, forecast->freedom);
        whole.mean += c->weight * each[k].mean;
    }
    for (size_t k = 0; k < forecast->count; k++) {
        const double own = hypot(each[k].sd, each[k].mean - whole.mean);
        whole.sd = hypot(whole.sd, sqrt(forecast->each[k].weight) * own);
    }
    whole.sd = isinf(whole.mean) ? INFINITY : whole.sd;
    return whole;
}

static double component_chance(const kg_component *c, double freedom, double value, double side) {
    const kg_observation *observation = c->observation;
    const kg_response *response = c->law.response;
    const kg_mean_sd g = {c->centre, c->scale};
    if (response && response->link) { /* a count over its exposure may have been rounded down */
        return response->tail(&c->law, value * c->law.exposure * (1 + 4 * KG_UNIT), g, side);
    }
    const double x = observation->limited && value < observation->limits[0] ? -INFINITY
                     : observation->limited && value >= observation->limits[1]
                         ? INFINITY
                         : kg_to_model_scale(observation, value);
    if (response) {
        return response->tail(&c->law, x, g, side);
    }
    const double t = c->scale == 0 && x == c->centre ? INFINITY : (x - c->centre) / c->scale;
    return kg_normal_below(side * kg_student_to_normal(t, freedom));
}

/* Below the value if `side` is 1, and above it if −1. */
static double chance(const kg_forecast *forecast, double value, double side) {
    double sum = 0;
    for (const kg_component *c = forecast->each; c < forecast->each + forecast->count; c++) {
        sum += c->weight * component_chance(c, forecast->freedom, value, side);
    }
    return sum > 1 ? 1 : sum;
}

double kg_forecast_below(const kg_forecast *forecast, double value) {
    return chance(forecast, value, 1);
}

double kg_forecast_above(const kg_forecast *forecast, double value) {
    return chance(forecast, value, -1);
}

/* The least count that reaches the level: by strides that double, and then by halving. */
static double count_quantile(const kg_forecast *forecast, double z) {
    const kg_component *c = forecast->each;
    const double exposure = c->law.exposure, side = z < 0 ? 1 : -1;
    double count = round(exposure * kg_to_data_units(c->observation, c->centre + z * c->scale));
    if (!(count < LARGEST_QUANTILE)) {
        return count / exposure;
    }
    double short_of = -1, enough = INFINITY;
    for (double stride = 1 + floor(sqrt(count));
         enough - short_of > 1 && count < 2 * LARGEST_QUANTILE; stride *= 2) {
        const double off = chance(forecast, count / exposure, side) - kg_normal_below(side * z);
        *(side * off >= 0 ? &enough : &short_of) = count;
        count += side * off >= 0 ? -stride : stride;
        count = count > short_of && count < enough ? count : floor((short_of + enough) / 2);
    }
    return enough / exposure;
}

double kg_component_draw(kg_component c, double x, double z) {
    if (c.law.response && c.law.response->link) {
        kg_forecast certain = {.count = 1, .freedom = INFINITY};
        certain.each[0] = (kg_component){c.observation, 1, x, 0, c.law};
        return count_quantile(&certain, z);
    }
    const double noise = c.law.response ? c.law.scale * kg_student_from_normal(z, c.law.shape) : 0;
    return kg_to_data_units(c.observation, x + noise);
}

/* The log-odds of being at most the value, from the tail on that side. */
static double log_odds(const kg_forecast *forecast, double value, double side) {
    const double p = fmin(fmax(chance(forecast, value, side), 1e-300), 1 - KG_UNIT);
    return side * log(p / (1 - p));
}

/* It lies among the components' own. The log-odds are nearly straight there, so false position
 * takes a few steps. It works on the first component's scale, which may span many magnitudes. */
double kg_forecast_quantile(const kg_forecast *forecast, double z) {
    if (kg_forecasts_counts(forecast)) {
        return count_quantile(forecast, z);
    }
    const double t = kg_student_from_normal(z, forecast->freedom);
    double least = INFINITY, most = -INFINITY;
    for (const kg_component *c = forecast->each; c < forecast->each + forecast->count; c++) {
        /* Student's noise reaches further than a normal would, and less far than quantiles add. */
        const double noise = c->law.scale;
        const double ends[] = {
            t * hypot(c->scale, noise),
            t * c->scale +
                (noise != 0 ? 1.1 * noise * kg_student_from_normal(z, c->law.shape) : 0)};
        for (int end = 0; end <= (noise != 0); end++) {
            const double own = kg_to_data_units(c->observation, c->centre + ends[end]);
            least = own > least ? least : own;
            most = own < most ? most : own;
        }
    }
    const kg_observation *scale = forecast->each[0].observation;
    if (!(least < most)) {
        return most;
    }
    const double side = z < 0 ? 1 : -1;
    const double wanted = log(kg_normal_below(z) / kg_normal_below(-z));
    double a = kg_to_model_scale(scale, least), at_a = log_odds(forecast, least, side) - wanted;
    double b = kg_to_model_scale(scale, most),
           at_b = log_odds(forecast, nextafter(most, least), side) - wanted;
    if (at_a >= 0 || at_b <= 0 || isinf(b - a)) {
        return at_a >= 0 || isinf(a) ? least : most;
    }
    for (int step = 0; step < MOST_STEPS && fabs(at_b) > LEVEL_TOLERANCE && a != b; step++) {
        const double x = b - at_b / (at_b - at_a) * (b - a);
        const double at_x = log_odds(forecast, kg_to_data_units(scale, x), side) - wanted;
        if ((at_x < 0) == (at_b < 0)) {
            at_a *= at_x / at_b < 1 ? 1 - at_x / at_b : 0.5; /* Anderson and Björck's factor */
        } else {
            a = b, at_a = at_b;
        }
        b = x, at_b = at_x;
    }
    return kg_to_data_units(scale, b);
}
