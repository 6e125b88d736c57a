/* The field's averages over boxes, each under a rule that is fine enough for its own posterior. */
#ifndef KG_POSTERIOR_BLOCKS_H
#define KG_POSTERIOR_BLOCKS_H

#include "posterior/conditioned.h"

/* Like kg_conditioned_answer(), for boxes with these sides about the targets, from the exact
 * engine. */
krigo_status kg_block_moments(krigo_context *context, const kg_conditioned *conditioned,
                              const kg_targets *targets, const double *sides, const kg_moments *out,
                              kg_tally *tally);

#endif
