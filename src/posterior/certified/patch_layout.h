/* Cuts the targets into the rectangles that make the shortcut cheapest. */
#ifndef KG_POSTERIOR_CERTIFIED_PATCH_LAYOUT_H
#define KG_POSTERIOR_CERTIFIED_PATCH_LAYOUT_H

#include "posterior/certified/patch.h"

/* Answers those of the targets at `indices` for which the shortcut pays, with its error counted in
 * their bounds, and leaves the other answers alone. Reorders `indices`. */
krigo_status kg_answer_patches(krigo_context *context, const kg_solution *solution,
                               const kg_query *query, double tolerance, size_t *indices,
                               size_t count, kg_answer *answers);

/* Sets work->units for these patches, in the arena. */
krigo_status kg_solve_units(krigo_context *context, kg_arena *arena, const kg_patch *patches,
                            size_t count, kg_patchwork *work);

#endif
