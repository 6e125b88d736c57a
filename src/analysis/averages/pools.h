/* A few stand-ins for all of a member's readings, as seen from one region: single readings where
 * they are near and precise, and elsewhere the cells of a tree, each pooled into one reading at its
 * centre of precision. Covariances depend only on where the readings are, and how precise. */
#ifndef KG_ANALYSIS_AVERAGES_POOLS_H
#define KG_ANALYSIS_AVERAGES_POOLS_H

#include "posterior/posterior.h"

typedef struct {
    const kg_problem *problem;
    double *trend, *trend_root;  /* as the posterior's method gives them */
    const kg_covariance *smooth; /* without its nugget, which is pooled as noise */
    kg_metric metric;
    kg_tree tree;

    /* For each node of the tree, and then each reading in it: its place, its trend's columns and
     * its noise variance; and for a node, what the readings can tell of the step between its
     * halves. */
    size_t width;
    double *records, *resolved;
} kg_pools;

krigo_status kg_pools_new(krigo_context *context, kg_arena *arena, const kg_posterior *member,
                          kg_pools *pools);

/* Up to `most` stand-ins, and their columns of the trend. Under a noise matrix they are all
 * readings. Check the arena afterwards. */
kg_system kg_pools_about(kg_arena *arena, const kg_pools *pools, const kg_points *nodes,
                         size_t most, double **f);

/* The readings that are the nearest to some node. Check the arena afterwards. */
size_t kg_count_nearest(kg_arena *arena, const kg_pools *pools, const kg_points *nodes);

/* Whether a reading lies in or about a cell with these sides round any of the nodes. */
bool kg_is_near_readings(const kg_pools *pools, const kg_points *nodes, const double *sides);

#endif
