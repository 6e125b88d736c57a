#include "fit/scales.h"

#include "fit/sample.h"
#include "numeric/dense.h"

#include <string.h>

/* A transform is made only for readings that reach this; see the model file's limits. */
#define SMALLEST_VALUE 1e-100

/* A power holds down to this share of the least detection limit, times the square of the share of
 * the readings that were measured. Above a pile of zeros it holds from the least reading, since
 * none lies between. */
#define BELOW_LIMITS 0.25

krigo_status kg_scales_allow_powers(krigo_context *context, const krigo_readings *readings,
                                    kg_scales *scales) {
    const kg_scale *own = scales->made;
    const size_t n = own->whole.data.count;
    double *values = KG_NEW(own->whole.arena, double, n);
    double *sorted = KG_NEW(own->whole.arena, double, n);
    KG_TRY(kg_allocated(context, own->whole.arena));
    size_t count = 0; /* of those that are not censored */
    double least = INFINITY, least_limit = INFINITY;
    for (size_t i = 0; i < n; i++) {
        const kg_datum *datum = own->problem.data ? &own->problem.data[i] : NULL;
        sorted[count] = values[i] = readings->values[own->problem.origin[i]];
        if (values[i] < 0 || (datum && datum->to < 0)) {
            return KRIGO_OK;
        }
        const bool censored = datum && kg_is_censored(datum);
        count += !censored;
        least = values[i] > 0 ? fmin(least, values[i]) : least;
        least_limit = censored && isinf(datum->from) ? fmin(least_limit, datum->to) : least_limit;
    }
    const double measured = (double)(count + 1) / (double)(n + 1);
    if (count < 2) {
        memcpy(sorted, values, (count = n) * sizeof *sorted);
    }
    kg_median(count, sorted);
    if (sorted[count - 1] > fmax(sorted[0], SMALLEST_VALUE)) {
        const double lowest = isinf(least_limit) ? 0
                              : least_limit == 0
                                  ? least
                                  : BELOW_LIMITS * measured * measured * fmin(least, least_limit);
        scales->non_detects = isfinite(least_limit) && least_limit > 0 && !scales->spec->has_min;
        scales->boxcox = kg_boxcox_for(count, sorted, lowest, 1);
        scales->values = scales->boxcox.lowest < scales->boxcox.highest ? values : NULL;
    }
    return KRIGO_OK;
}

static krigo_status make(krigo_context *context, const kg_scales *scales, double power,
                         kg_scale *scale) {
    *scale = scales->made[0];
    kg_arena *arena = scale->whole.arena;
    kg_problem *problem = &scale->problem;
    const size_t n = scale->whole.data.count, terms = problem->trend.count;
    double *z = KG_COPY(arena, double, problem->z.values, n *(terms + 1));
    kg_datum *data = KG_COPY(arena, kg_datum, problem->data, n);
    KG_TRY(kg_allocated(context, arena));
    kg_boxcox boxcox = scales->boxcox;
    boxcox.power = power;
    scale->observation = kg_observation_of(scales->spec, boxcox);
    KG_TRY(data ? kg_data_to_scale(context, problem->response, &scale->observation, n, data)
                : KRIGO_OK);
    for (size_t i = 0; i < n; i++) {
        z[i + terms * n] =
            data ? data[i].start : kg_to_model_scale(&scale->observation, scales->values[i]);
    }
    scale->whole.readings = problem->data = data;
    problem->z.values = z;
    KG_TRY(kg_detrend(context, arena, n, &problem->z, &scale->whole.data));
    const double left = kg_norm(n, scale->whole.data.z.values + terms * n);
    scale->survey.variance = left > 0 ? left * left / (double)(n - terms) : scale->survey.variance;
    scale->whole.survey = &scale->survey;
    return kg_task_sample(context, &scale->whole, scales->tree, scales->engines.sample,
                          scales->engines.sample_size, &scale->sample);
}

krigo_status kg_scale_at(krigo_context *context, kg_scales *scales, double power,
                         const kg_scale **scale) {
    size_t k = power < 1;
    while (k > 0 && k < scales->count && scales->made[k].observation.boxcox.power != power) {
        k++;
    }
    *scale = &scales->made[k];
    return k < scales->count ? KRIGO_OK
                             : make(context, scales, power, &scales->made[scales->count++]);
}
