/* A reading's logarithm is the field plus noise. */
#include "model/observation/observation.h"

static const char *objection(double value) {
    return value > 0 ? NULL
                     : "which has no logarithm. Replace it by a positive one, such as half the "
                       "detection limit, or drop the log transform";
}

static kg_dd forward(double value, double *error) {
    const kg_dd x = value > 0 && isfinite(value) ? kg_dd_log(kg_dd_of(value))
                                                 : kg_dd_of(value > 0 ? INFINITY : -INFINITY);
    *error = 16 * KG_DD_UNIT * fmax(1, fabs(x.hi));
    return x;
}

static kg_mean_sd moments(double mean, double variance) {
    return (kg_mean_sd){exp(mean + variance / 2), exp(mean + variance) * sqrt(-expm1(-variance))};
}

const kg_observation kg_lognormal_observation = {"log", "the logarithm", objection, forward,
                                                 exp,   moments};
