/* Unobserved points that span the gaps in the data and the space around them.
 *
 * A target in a gap has its nearest readings all on one side. Among these points, spaced in
 * proportion to their distance from the data, it has neighbours all round. */
#ifndef KG_ENGINE_VECCHIA_SCAFFOLD_H
#define KG_ENGINE_VECCHIA_SCAFFOLD_H

#include "covariance/metric.h"

/* `all` gets the sites, whose tree is `tree`, followed by the scaffold. There is none above four
 * dimensions or under a metric that is not linear. */
krigo_status kg_scaffold_add(krigo_context *context, kg_arena *arena, const kg_metric *metric,
                             krigo_geometry geometry, const kg_tree *tree, const kg_points *sites,
                             kg_points *all);

#endif
