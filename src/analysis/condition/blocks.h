/* The caller's blocks, once their shapes fit and each has proved a valid covariance. */
#ifndef KG_ANALYSIS_CONDITION_BLOCKS_H
#define KG_ANALYSIS_CONDITION_BLOCKS_H

#include "base/memory.h"
#include "krigo/condition.h"
#include "model/noise.h"
#include "numeric/wide.h"

typedef struct {
    size_t n, t;
    const double *joint; /* [K_XX K_X*; K_*X K_**], symmetric, of order n + t */
    kg_noise noise;
    const double *y;
    const double *mean_x; /* zeros if none was given */
    const double *mean_s;
    double target_noise_sd;
    bool kxx_singular;
} kg_blocks;

/* Notes the checks "target", "dimensions", "noise" and "validity". */
krigo_status kg_blocks_new(krigo_context *context, kg_arena *arena, const krigo_blocks *given,
                           kg_blocks *blocks);

/* Marks the observations that add nothing, and refuses any that contradict the rest. `y` holds them
 * less their mean. */
krigo_status kg_mark_redundant(krigo_context *context, const kg_blocks *blocks, kg_wide y,
                               kg_arena *scratch, bool *redundant);

/* Judges the claimed result against the true one, under the finding "claim". */
krigo_status kg_judge_claim(krigo_context *context, const kg_blocks *blocks,
                            const krigo_blocks *given, krigo_conditioned *result);

#endif
