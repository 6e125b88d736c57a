/* The field's averages over boxes, each under a rule that is fine enough for its own posterior. */
#ifndef KG_POSTERIOR_BLOCKS_H
#define KG_POSTERIOR_BLOCKS_H

#include "posterior/conditioned.h"

/* Like the method's `moments`, for boxes with these sides about the targets. */
krigo_status kg_block_moments(krigo_context *context, const kg_conditioned *conditioned,
                              const kg_targets *targets, const double *sides, const kg_moments *out,
                              kg_tally *tally, kg_discrepancy *of_engine, kg_discrepancy *of_rule);

#endif
