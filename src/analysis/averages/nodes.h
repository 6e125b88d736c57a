/* One member's forecasts at the nodes of some rules, and what is to be found of each average. */
#ifndef KG_ANALYSIS_AVERAGES_NODES_H
#define KG_ANALYSIS_AVERAGES_NODES_H

#include "analysis/averages/anamorphosis.h"
#include "analysis/averages/pools.h"
#include "analysis/averages/regions.h"

/* The averages of the result, of whether it exceeds the threshold, and of the field on the model's
 * scale as the member itself draws it. */
enum { KG_OF_VALUES, KG_OF_EXCESSES, KG_OF_FIELD, KG_SUMS };

typedef struct {
    const kg_regions *regions;
    size_t member;
    const kg_rules *rules;
    const kg_covariance *lasting; /* the member's, less what averages to nothing */
    kg_targets targets;
    const double *means, *sds;    /* of that part of the field */
    kg_series *d[KG_SUMS];        /* one a node; see anamorphosis.h */
    size_t terms[KG_SUMS];        /* that are not 0; none if that sum is not wanted */
    double (*variances)[KG_SUMS]; /* of each rule's averages, to be found */
} kg_nodes;

enum { KG_MOST_PAIRED_NODES = 4096 };

/* Sets `variances` from a few stand-ins for the readings, the more the finer the rule, at a cost
 * that does not depend on their number. It leaves out the rules that are `skipped`, and marks as
 * such those with too many nodes or readings. */
krigo_status kg_variances_by_neighbours(krigo_context *context, const kg_pools *pools,
                                        const kg_nodes *nodes, bool *skipped);

/* Sets them all from so many joint draws. */
krigo_status kg_variances_by_draws(krigo_context *context, const kg_nodes *nodes, size_t draws);

#endif
