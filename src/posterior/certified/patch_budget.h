/* How large the series' errors may be. Only speed depends on it: the bounds count what they are. */
#ifndef KG_POSTERIOR_CERTIFIED_PATCH_BUDGET_H
#define KG_POSTERIOR_CERTIFIED_PATCH_BUDGET_H

#include "posterior/certified/patch_plan.h"

/* Sets a budget that suits any weights. False if rounding alone would take most of the tolerance.
 */
bool kg_set_budget(kg_patchwork *work);

/* Widens it as far as the weights allow at the targets that are already answered. */
krigo_status kg_widen_budget(krigo_context *context, kg_arena *arena, const kg_patch_plan *plan,
                             kg_patchwork *work);

#endif
