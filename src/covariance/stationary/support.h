/* Averages over a box, by a composite Gauss–Legendre rule. The average about a point c is
 * Σ weight·field(c + offset) over the nodes, less any nugget, which averages to nothing. Every
 * covariance of a box is that of this sum, so the joint covariance of points and boxes stays valid.
 */
#ifndef KG_COVARIANCE_STATIONARY_SUPPORT_H
#define KG_COVARIANCE_STATIONARY_SUPPORT_H

#include "covariance/covariance.h"

enum { KG_MAX_BOX_DIMENSIONS = 3, KG_MAX_BOX_NODES = 1 << 18 };

/* Every combination of one node from each axis. The weights are positive, and sum to 1. */
typedef struct {
    size_t dimensions;
    size_t count;
    kg_axes spanned; /* a nugget on any of these averages to nothing */
    struct {
        size_t count;
        double *offsets;
        kg_dd *weights;
    } axes[KG_MAX_BOX_DIMENSIONS];
} kg_rule;

/* Writes node k's offset, and returns its weight. */
static inline kg_dd kg_rule_node(const kg_rule *rule, size_t k, double *offset) {
    kg_dd weight = {1, 0};
    for (size_t a = 0; a < rule->dimensions; k /= rule->axes[a++].count) {
        offset[a] = rule->axes[a].offsets[k % rule->axes[a].count];
        weight = kg_dd_mul(weight, rule->axes[a].weights[k % rule->axes[a].count]);
    }
    return weight;
}

typedef struct kg_support {
    double sides[KG_MAX_BOX_DIMENSIONS];
    size_t panels[KG_MAX_BOX_DIMENSIONS]; /* powers of 2, with four nodes each */
    kg_rule nodes;
    kg_rule lags;    /* between pairs of nodes. As the panels are equal, there are few */
    double variance; /* of the average, under the covariance that the rule was made for */
} kg_support;

/* Whether the covariance has such boxes. */
static inline bool kg_has_boxes(const kg_covariance *covariance) {
    return covariance->kernel && covariance->geometry == KRIGO_PLANE &&
           covariance->dimensions <= KG_MAX_BOX_DIMENSIONS;
}

/* Refuses sides that make no box. */
krigo_status kg_check_sides(krigo_context *context, size_t dimensions, const double *sides);

/* The first rule worth trying on a box with one side a dimension. *error gets the prior sd of its
 * difference from the true average, and so the most that it can move a posterior sd.
 *
 * Set the result as the `support` of the targets' points: then kg_covariance_block takes them as
 * columns (never as rows), and kg_covariance_diagonal gives the box's variance. */
krigo_status kg_support_new(krigo_context *context, kg_arena *arena,
                            const kg_covariance *covariance, const double *sides,
                            const kg_support **support, double *error);

/* The rule with panels of half the size, or NULL if it would pass KG_MAX_BOX_NODES. */
krigo_status kg_support_refine(krigo_context *context, kg_arena *arena,
                               const kg_covariance *covariance, const kg_support *coarse,
                               const kg_support **finer);

#endif
