/* The exact engine's likelihood, in plain doubles. */
#ifndef KG_ENGINE_EXACT_SCORE_H
#define KG_ENGINE_EXACT_SCORE_H

#include "engine/engine.h"

/* Sets *factor to the n × n lower triangular L with LLᵀ = C. */
krigo_status kg_exact_cholesky(krigo_context *context, kg_arena *arena, const kg_system *system,
                               double **factor);

/* Sets *whitened to L⁻¹Z and writes ZᵀC⁻¹Z to `gram`. */
krigo_status kg_exact_whiten(krigo_context *context, kg_arena *arena, size_t n,
                             const double *factor, const kg_columns *z, double **whitened,
                             double *gram);

/* The engine's `score`. Derivatives are refused where round-off would swamp them. */
krigo_status kg_exact_score(krigo_context *context, const void *plan, const kg_system *system,
                            const kg_columns *z, kg_score *score);

/* Its part for a scatter, all but `log_det`. Overwrites L. */
krigo_status kg_exact_scatter_score(krigo_context *context, kg_arena *arena,
                                    const kg_system *system, const double *scatter, double *factor,
                                    kg_score *score);

#endif
