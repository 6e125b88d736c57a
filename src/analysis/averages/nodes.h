/* One member's forecasts at the nodes of some rules, and what is to be found of each average. */
#ifndef KG_ANALYSIS_AVERAGES_NODES_H
#define KG_ANALYSIS_AVERAGES_NODES_H

#include "analysis/averages/anamorphosis.h"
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

/* The nearest readings to a rule's nodes give their correlations, at a cost that does not depend on
 * the others. The finer the rule, the more of them are taken. */
typedef struct kg_neighbourhood kg_neighbourhood;
krigo_status kg_neighbourhood_new(krigo_context *context, kg_arena *arena,
                                  const kg_posterior *member, const kg_neighbourhood **made);

/* Sets `variances`, but only `crowded` for a rule that has too many readings or nodes for that. */
krigo_status kg_variances_by_neighbours(krigo_context *context, const kg_neighbourhood *readings,
                                        const kg_nodes *nodes, bool *crowded);

/* The readings that are the nearest to some node of a rule. */
krigo_status kg_count_nearest(krigo_context *context, const kg_neighbourhood *readings,
                              const kg_points *nodes, size_t *count);

/* Whether a reading lies in or about the box with these sides and nodes. */
bool kg_is_near_readings(const kg_neighbourhood *readings, const kg_points *nodes,
                         const double *sides);

/* Sets them all from so many joint draws. */
krigo_status kg_variances_by_draws(krigo_context *context, const kg_nodes *nodes, size_t draws);

#endif
