/* What to say when no precision suffices: who is at fault, and the least noise that would do. */
#ifndef KG_POSTERIOR_CERTIFIED_REFUSAL_H
#define KG_POSTERIOR_CERTIFIED_REFUSAL_H

#include "posterior/certified/state.h"

/* Exit 4: names the readings at fault, and the least noise that was tested to work at `targets`, or
 * without them for leaving one out. `failed` holds the targets' answers, or is NULL. */
krigo_status kg_certified_refuse(krigo_context *context, const kg_certified *certified,
                                 const kg_targets *targets, const kg_answer *failed);

#endif
