/* A preconditioner for readings that are much denser than their noise lets them resolve.
 *
 * A few such readings say little of the field, so Vecchia's factor of them misses all that hundreds
 * share, and an iteration takes steps as the root of that number. Here the readings of each group
 * are first pooled into one. The pools are regressed on earlier pools, and then each reading on the
 * pools about its own: M⁻¹ = EᵀĈ⁻¹E, where Ex holds the pools of x and then x itself. */
#ifndef KG_ENGINE_VECCHIA_POOLED_H
#define KG_ENGINE_VECCHIA_POOLED_H

#include "engine/vecchia/stand_ins.h"

typedef struct {
    size_t pools, sites;
    const kg_index *pool_of_site;
    const double *shares; /* by site: its part of its pool's precision */
    kg_sparse factor;     /* Ĉ */
} kg_pooled;

/* Sets *pooled to NULL where pooling would not pay. */
krigo_status kg_pooled_new(krigo_context *context, kg_arena *arena, const kg_covariance *covariance,
                           const kg_ranked *sites, const kg_resolution *resolutions,
                           const kg_pooled **pooled);

static inline size_t kg_pooled_work(const kg_pooled *pooled) { return 2 * pooled->pools; }

/* y = M⁻¹x, by site. */
void kg_pooled_divide(const kg_pooled *pooled, const double *x, double *y, double *work);

#endif
