/* Where a complete Gaussian model expects each point of the empirical variogram to fall. */
#ifndef KG_ANALYSIS_VARIOGRAM_BAND_H
#define KG_ANALYSIS_VARIOGRAM_BAND_H

#include "krigo/variogram.h"
#include "model/problem.h"

typedef struct {
    size_t i, j;
} kg_pair;

/* A fair sample of one class's pairs: those over which its `model` is the mean. */
typedef struct {
    kg_pair *pairs;
    size_t count;
} kg_pair_sample;

/* Fills in the band of each of the `count` classes, and notes under "variogram" whether the points
 * keep to it. It reorders the samples. */
krigo_status kg_variogram_band(krigo_context *context, const krigo_model *model,
                               const kg_problem *problem, size_t count,
                               const kg_pair_sample *samples, krigo_lag *lags);

#endif
