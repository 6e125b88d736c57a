/* Nodes that lie far apart beside the kernel's length vary more than the box that they stand for.
 * Before any readings that excess is the same for every box on the plane, so it is found once, and
 * taken from each node's covariance with itself. Far from readings any rule is then exact. */
#ifndef KG_ANALYSIS_AVERAGES_EXCESS_H
#define KG_ANALYSIS_AVERAGES_EXCESS_H

#include "analysis/averages/anamorphosis.h"
#include "analysis/averages/regions.h"

/* Whether the regions are such boxes. */
bool kg_has_excess(const kg_regions *regions);

/* The mean of each power of the correlation, over all pairs of places in the box. */
krigo_status kg_box_powers(krigo_context *context, const kg_regions *regions,
                           const kg_covariance *lasting, kg_series *powers);

/* For each power, the share of a node's own variance that the rule of this level has too much. */
krigo_status kg_rule_excess(krigo_context *context, const kg_regions *regions,
                            const kg_covariance *lasting, const kg_series *of_box, int level,
                            kg_series *excess);

#endif
