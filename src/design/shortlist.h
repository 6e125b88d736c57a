/* Thinning a network in which relating every candidate to every target would cost too much. */
#ifndef KG_DESIGN_SHORTLIST_H
#define KG_DESIGN_SHORTLIST_H

#include "design/network.h"

/* The `count` sites from `first` on, in an order that keeps neighbours together, so that every n-th
 * of them is a sample that follows their density. */
krigo_status kg_spatial_order(krigo_context *context, const kg_field *field, size_t first,
                              size_t count, size_t *order);

/* A network of a sample of the targets, the candidates nearest to those, and about `spread` more
 * that are each the cheapest, then the least noisy, of their neighbourhood. Both hold enough
 * to span the trend. For the doubt, targets are drawn and weighted by how much of it they hold. Its
 * candidates are (*pool)[0], (*pool)[1], … of the whole network, in rising order. */
krigo_status kg_shortlist(krigo_context *context, kg_arena *arena, const kg_network *network,
                          size_t spread, kg_network *thinned, const size_t **pool);

#endif
