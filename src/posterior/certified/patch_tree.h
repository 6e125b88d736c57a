/* A shortcut for dense targets in the plane: nested patches, each made from its parent. */
#ifndef KG_POSTERIOR_CERTIFIED_PATCH_TREE_H
#define KG_POSTERIOR_CERTIFIED_PATCH_TREE_H

#include "posterior/certified/tile.h"

/* Answers those of the targets at `indices` for which the shortcut pays, with its error counted in
 * their bounds, and leaves the other answers alone. It may reorder `indices`. The threads change no
 * answer. */
krigo_status kg_answer_patches(krigo_context *context, const kg_solution *solution,
                               const kg_query *query, double tolerance, size_t *indices,
                               size_t count, kg_answer *answers);

#endif
