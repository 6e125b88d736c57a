/* The posterior from an approximate engine, refined until it is near the exact one. */
#ifndef KG_POSTERIOR_REFINED_REFINED_H
#define KG_POSTERIOR_REFINED_REFINED_H

#include "posterior/discrepancy.h"
#include "posterior/probes.h"

typedef struct kg_refined kg_refined;

/* Borrows the problem and the probes, and writes the discrepancy that is left at those. Of `effort`
 * it takes the neighbours and the seconds. */
krigo_status kg_refined_new(krigo_context *context, kg_arena *arena, const kg_engine *engine,
                            const kg_problem *problem, kg_effort effort, const kg_probes *probes,
                            const kg_refined **approximate, kg_discrepancy *discrepancy);

/* (y − Fβ)ᵀC⁻¹(y − Fβ). */
double kg_refined_misfit(const kg_refined *approximate);

/* Writes out->mean and out->variance, and checks a sample of them. If that shows the probes to have
 * missed something, these targets get a finer level. `before` is the tally of earlier batches. */
krigo_status kg_refined_predict(krigo_context *context, const kg_refined *approximate,
                                const kg_targets *targets, const kg_moments *out,
                                const krigo_tally *before, kg_discrepancy *discrepancy);

/* Notes the finding "approximation" for a finished job. */
void kg_refined_finish(krigo_context *context, const kg_refined *approximate,
                       const krigo_tally *tally);

/* Notes that finding too, and starts the tally afresh. */
krigo_status kg_refined_leave_one_out(krigo_context *context, const kg_refined *approximate,
                                      const kg_moments *out, krigo_tally *tally);

/* The engine, and its factor at the level that the means needed, for kriging other columns. The
 * factor lives in the approximation's arena or in this one. */
krigo_status kg_refined_factor(krigo_context *context, kg_arena *arena,
                               const kg_refined *approximate, const kg_engine **engine,
                               const void **factor);

#endif
