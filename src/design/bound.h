/* Bounds that hold for every allowed design.
 *
 * Most come from a majorant: numbers with merit(A) ≤ constant + Σ over A of weights[v] for every
 * set A of allowed size. Majorants of several models average; when sensors fail with probability p
 * the weights shrink by 1 − p; and the best set for a majorant is a knapsack problem. */
#ifndef KG_DESIGN_BOUND_H
#define KG_DESIGN_BOUND_H

#include "design/objective.h"

/* Relaxations cost n³ a step, and are tried on up to this many candidates. */
enum { KG_MOST_RELAXED = 1200 };

typedef struct {
    double constant;
    double *weights;
} kg_majorant;

/* A merit that no allowed design exceeds: the least of `ceiling` and the bounds that are worth
 * their cost, with the remaining round-off allowed for. May be infinite for the variance. */
krigo_status kg_bound_merit(krigo_context *context, const kg_network *network,
                            const kg_design_objective *objective, double ceiling, double *merit);

/* A mean variance below which no `size` new sensors, wherever they are, can bring the field. */
krigo_status kg_bound_by_rank(krigo_context *context, const kg_network *network, size_t size,
                              double failure, double *variance);

/* The relaxations. Each step adds `share` times a majorant that is tangent at the fractional design
 * x, all of whose entries lie strictly between 0 and 1. Where none can be computed, the constant
 * becomes infinite. `work` is room for 2·n·max(n, width) numbers. */
typedef struct kg_linx kg_linx;
typedef struct kg_tangent kg_tangent;

/* Of ½ log det of a matrix's block on A. */
krigo_status kg_linx_new(krigo_context *context, kg_arena *arena, const kg_gram *gram, size_t size,
                         kg_linx **linx);
void kg_linx_step(int threads, kg_linx *linx, const double *x, double share, double *work,
                  kg_majorant *sum);

/* Of the variance removed. */
krigo_status kg_tangent_new(krigo_context *context, kg_arena *arena, const kg_field *field,
                            const kg_part *part, kg_tangent **tangent);
void kg_tangent_step(int threads, const kg_tangent *tangent, const double *x, double share,
                     double *work, kg_majorant *sum);

#endif
