/* Nodes that lie far apart beside the kernel's length vary more than the region that they stand
 * for. Before any readings that excess is known for a box, and a zone has about that of a square
 * with its area. It is taken from each node's covariance with itself, so that far from readings few
 * nodes do. */
#ifndef KG_ANALYSIS_AVERAGES_EXCESS_H
#define KG_ANALYSIS_AVERAGES_EXCESS_H

#include "analysis/averages/anamorphosis.h"
#include "covariance/covariance.h"

/* The mean of each power of the correlation, over all pairs of a box's nodes, which are so many
 * along each axis of the covariance's points; or if `counts` is NULL, over all its places. At most
 * three sides are not 0, and the kernel has no period. False if memory runs out. */
bool kg_mean_powers(const kg_covariance *covariance, const double *sides, const size_t *counts,
                    kg_series *powers);

/* From those two: for each power, the share of a node's own variance that the rule has too much. */
kg_series kg_excess(const kg_series *of_nodes, const kg_series *of_box, size_t nodes);

#endif
