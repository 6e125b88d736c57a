/* A reading is the field plus noise. */
#include "model/observation/observation.h"

static const char *objection(double value) {
    (void)value;
    return NULL;
}

static kg_dd forward(double value, double *error) {
    *error = 0;
    return kg_dd_of(value);
}

static double inverse(double x) { return x; }

static kg_mean_sd moments(double mean, double variance) {
    return (kg_mean_sd){mean, sqrt(variance)};
}

const kg_observation kg_gaussian_observation = {"none", NULL, objection, forward, inverse, moments};
