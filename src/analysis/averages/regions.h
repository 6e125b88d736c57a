/* Boxes and zones, and ever finer rules for the average over one. */
#ifndef KG_ANALYSIS_AVERAGES_REGIONS_H
#define KG_ANALYSIS_AVERAGES_REGIONS_H

#include "posterior/mixture/mixture.h"

/* One region for each site: a box about it, or its zone. */
typedef struct {
    const krigo_posterior *posterior;
    const krigo_sites *sites;
    const krigo_zone *zones;            /* or NULL */
    const double *sides;                /* or NULL */
    const krigo_regions *varying;       /* NULL unless covariates vary within them */
    double spans[KRIGO_MAX_DIMENSIONS]; /* the sides, as the kernel measures them */
    kg_axes spanned;                    /* a nugget on any of these averages to nothing */
} kg_regions;

/* Takes `block` and `regions` from the request. Refuses a model that has no averages. */
krigo_status kg_regions_new(krigo_context *context, const krigo_posterior *posterior,
                            const krigo_sites *sites, const krigo_predictions *request,
                            kg_regions *regions);

/* Level 0 is the centre alone, and level 1 has two nodes along each axis. Each further one halves
 * the longest spacings. Along a line, each level does so twice. */
size_t kg_nodes_at_level(const kg_regions *regions, int level);

/* The same for a box, whose nodes along each axis it writes. */
size_t kg_nodes_along(const kg_regions *regions, int level, size_t *counts);

typedef struct {
    size_t region;
    int level;
    size_t first, count; /* among the nodes; none if the covariates are unknown at all */
    double covered;      /* the share of the region in which they are known */
    double area;         /* of a zone */
} kg_region_rule;

typedef struct {
    size_t count;
    kg_region_rule *each;
    krigo_sites nodes;
    double *weights; /* those of one rule sum to 1 */
} kg_rules;

/* Completes rules that have their `region` and `level`. The nodes last until the next call. */
krigo_status kg_rules_lay(krigo_context *context, kg_arena *arena, const kg_regions *regions,
                          kg_rules *rules);

#endif
