/* Cuts the targets into the tree of boxes that makes the shortcut cheapest. */
#ifndef KG_POSTERIOR_CERTIFIED_PATCH_PLAN_H
#define KG_POSTERIOR_CERTIFIED_PATCH_PLAN_H

#include "posterior/certified/patchwork.h"

typedef struct {
    kg_cell **roots;
    size_t root_count;
    size_t cell_count; /* at most */
    double cost;       /* of all the targets, in the tree or not, given the units */
} kg_patch_plan;

/* For the targets at `indices`. The plan lies in the arena, and does not depend on the threads. */
krigo_status kg_plan_patches(krigo_context *context, kg_arena *arena, const kg_patchwork *work,
                             const size_t *indices, size_t count, kg_patch_plan *plan);

#endif
