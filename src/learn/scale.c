#include "learn/scale.h"

#include <math.h>

/* Powers are tried in twentieths, on the readings of so many evenly spaced times at most. */
enum { POWERS = 20, MOST_READINGS = 200000 };

typedef struct {
    const krigo_pilot *pilot;
    const bool *dropped;
    size_t stride; /* among the times */
} sample;

static double reading_at(const sample *s, size_t time, size_t site) {
    const size_t k = time * s->pilot->sites.count + site;
    return s->dropped && s->dropped[k] ? NAN : s->pilot->values[k];
}

static krigo_status require_domain(krigo_context *context, const sample *s,
                                   const kg_observation *scale) {
    const krigo_pilot *pilot = s->pilot;
    for (size_t t = 0; t < pilot->times; t++) {
        for (size_t j = 0; j < pilot->sites.count; j++) {
            const double value = reading_at(s, t, j);
            const char *fault = isnan(value) ? NULL : scale->objection(value);
            if (fault) {
                return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                                 "Site %s reads %g at time %s, %s, or make that reading a gap.",
                                 kg_site_name(pilot, j).text, value, kg_time_name(pilot, t).text,
                                 fault);
            }
        }
    }
    return KRIGO_OK;
}

/* With a mean and a variance for each site. The transform's slopes have a product of 1, so there is
 * no Jacobian to add (Box and Cox 1964). */
static double log_likelihood(const sample *s, const kg_observation *scale) {
    double sum = 0;
    for (size_t j = 0; j < s->pilot->sites.count; j++) {
        double count = 0, mean = 0, squares = 0;
        for (size_t t = 0; t < s->pilot->times; t += s->stride) {
            const double value = reading_at(s, t, j);
            if (!isnan(value)) {
                const double step = kg_to_model_scale(scale, value) - mean;
                mean += step / ++count;
                squares += step * step * (count - 1) / count;
            }
        }
        sum -= squares > 0 ? count * log(squares / count) / 2 : 0;
    }
    return sum;
}

static krigo_status fit_power(krigo_context *context, kg_arena *scratch, const sample *s,
                              kg_observation *scale) {
    const size_t n = s->pilot->sites.count;
    double *values = KG_NEW(scratch, double, n *(s->pilot->times / s->stride + 1));
    KG_TRY(kg_allocated(context, scratch));
    size_t count = 0;
    for (size_t t = 0; t < s->pilot->times; t += s->stride) {
        for (size_t j = 0; j < n; j++) {
            values[count] = reading_at(s, t, j);
            count += !isnan(values[count]);
        }
    }
    const krigo_readings all = {.sites.count = count, .values = values};
    if (!(kg_sample_quantile(count, values, 1) > 1e-60) || kg_is_mostly_a_pile(&all)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "Most readings are at the least value, and no power makes such a record "
                         "normal. Average over a longer period, or drop the transform.");
    }
    double best = -INFINITY;
    for (int k = POWERS; k >= 0; k--) {
        const kg_observation trial =
            kg_observation_of_boxcox(kg_boxcox_for(count, values, 0, (double)k / POWERS));
        const double found = log_likelihood(s, &trial);
        *scale = found > best ? trial : *scale;
        best = fmax(best, found);
    }
    kg_note(context, "transform_chosen", "The Box–Cox power that suits the readings best is %g.",
            scale->boxcox.power);
    return KRIGO_OK;
}

krigo_status kg_pilot_scale(krigo_context *context, const krigo_pilot *pilot, const bool *dropped,
                            krigo_transform transform, kg_observation *scale) {
    const sample s = {pilot, dropped, 1 + pilot->sites.count * pilot->times / MOST_READINGS};
    *scale = kg_observation_of(&(krigo_model_spec){.transform = transform}, (kg_boxcox){0});
    if (!scale->scale) {
        return KRIGO_OK;
    }
    KG_TRY(require_domain(context, &s, scale));
    kg_note(context, "model_transformed",
            "The mean, the covariance, the noise and the errors given here are those of %s.",
            scale->scale);
    kg_arena scratch = {0};
    const krigo_status status =
        transform == KRIGO_TRANSFORM_BOXCOX ? fit_power(context, &scratch, &s, scale) : KRIGO_OK;
    kg_arena_free(&scratch);
    return status;
}
