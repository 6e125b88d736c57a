/* The right-hand sides that leave one reading out: scaled unit vectors, or spikes.
 *
 * With P the top left block of the bordered system's inverse, a bare spike cᵢeᵢ, cᵢ = Cᵢᵢ, has the
 * "mean" cᵢαᵢ and the "variance" −cᵢ²Pᵢᵢ, so the bounds of ordinary targets serve here too. */
#ifndef KG_POSTERIOR_CERTIFIED_SPIKES_H
#define KG_POSTERIOR_CERTIFIED_SPIKES_H

#include "posterior/certified/state.h"

/* Spikes must meet the tolerance divided by this: each result combines up to four of their numbers.
 */
#define KG_SPIKE_MARGIN 8.0

/* Writes each cᵢ. */
void kg_fill_spikes(const kg_system *system, double *spikes);

/* Whether Pᵢᵢ is zero, as it is for a reading without which the trend is undetermined. */
bool kg_carries_trend(const kg_problem *problem, const kg_answer *bare, double spike);

/* Whether leaving one out would meet the tolerance, for independent noise. */
krigo_status kg_can_leave_out(krigo_context *context, kg_certified *certified, bool *possible);

#endif
