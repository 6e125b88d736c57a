/* From the pilot sites to any place. Both calls fill in their fields of `spec`, from the arena. */
#ifndef KG_LEARN_EXTEND_H
#define KG_LEARN_EXTEND_H

#include "covariance/learned/learned.h"
#include "learn/record.h"

/* Kriges the sites' `means` about their average. */
krigo_status kg_extend_mean(krigo_context *context, kg_arena *arena, const kg_record *record,
                            const double *means, kg_learned_spec *spec);

/* Chooses the local kernels for the field's covariance `g` at the sites, whose factor `spec`
 * already holds, by how well they reach each site from the others. A finer choice is taken only if
 * its relative round-off stays under `max_roundoff`. */
krigo_status kg_extend_covariance(krigo_context *context, kg_arena *arena, const kg_record *record,
                                  const double *g, double max_roundoff, kg_learned_spec *spec);

#endif
