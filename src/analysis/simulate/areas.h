/* A test of a prior's correlations, free of chance: the variances of averages over areas of every
 * size, down to single targets, and of the differences between two areas side by side. */
#ifndef KG_ANALYSIS_SIMULATE_AREAS_H
#define KG_ANALYSIS_SIMULATE_AREAS_H

#include "analysis/simulate/prior.h"

typedef struct kg_areas kg_areas;

/* Picks areas among the targets, which are the prior's points from number `offset` on. */
krigo_status kg_areas_new(krigo_context *context, kg_arena *arena, const kg_points *targets,
                          size_t offset, const kg_areas **areas);

/* Of the sd in the draws to the model's: the ratio that is furthest from 1. */
krigo_status kg_areas_ratio(krigo_context *context, const kg_areas *areas, const kg_prior *prior,
                            double *ratio);

#endif
