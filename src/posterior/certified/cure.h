/* The search for the least noise under which a refused job can be computed. */
#ifndef KG_POSTERIOR_CERTIFIED_CURE_H
#define KG_POSTERIOR_CERTIFIED_CURE_H

#include "posterior/certified/state.h"

/* That noise's sd, or 0 if none up to the field's own works. It is tested at `targets`, or without
 * them for leaving one out. `failed` holds the targets' answers, or is NULL. */
krigo_status kg_least_noise(krigo_context *context, kg_arena *scratch, const kg_problem *problem,
                            const kg_targets *targets, const kg_answer *failed, double *sd);

#endif
