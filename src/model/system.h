/* What an engine is given: C = K + R at some points, and columns of numbers there. */
#ifndef KG_MODEL_SYSTEM_H
#define KG_MODEL_SYSTEM_H

#include "covariance/covariance.h"
#include "model/noise.h"

typedef struct {
    const kg_covariance *covariance;
    kg_points points;
    kg_noise noise;
} kg_system;

typedef struct {
    size_t width;
    const double *values;

    /* For an exact engine's `score` only. If set, the one column stands for many replicates y, and
     * this is their mean yyᵀ. */
    const double *scatter;
} kg_columns;

#endif
