/* The covariances for which the exact posterior shares work among dense targets, through series
 * with proven errors. docs/internals/roundoff.md describes them. */
#ifndef KG_ENGINE_EXACT_SERIES_H
#define KG_ENGINE_EXACT_SERIES_H

#include "engine/engine.h"

bool kg_has_series(const kg_covariance *covariance);

/* For such a kernel: the largest ratio between a term's two lengths, and the angle from the first
 * axis along which that term is steepest. */
double kg_anisotropy(const kg_kernel *kernel, double *angle);

/* Beyond this ratio a reading's covariance has a crease that runs far from it. */
#define KG_CREASED 3.0

#endif
