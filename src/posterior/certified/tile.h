/* Means, variances and their bounds for a few targets at once, on one thread. */
#ifndef KG_POSTERIOR_CERTIFIED_TILE_H
#define KG_POSTERIOR_CERTIFIED_TILE_H

#include "posterior/certified/bound.h"

/* The right-hand sides [k; f]. Leaving one out needs two kinds that are not places: with `spikes`,
 * k for target i gets spikes[i] added at reading i; and without `targets` that is all there is of
 * it. */
typedef struct {
    size_t count;
    const kg_targets *targets;
    const double *spikes;
} kg_query;

typedef struct {
    double mean, variance;
    double mean_bound, variance_bound;
    double prior;
    bool within; /* whether both bounds meet the tolerance, on this target's own scale */
    bool sharp;  /* whether it took the computed weights to get there */

    /* Only where the weights were computed; else 0. */
    double amplification; /* Σ|wᵢ| */
    double largest_weight;
    size_t heaviest;
} kg_answer;

/* Even a light loop over more targets than this repays threads. */
enum { KG_MANY_TARGETS = 1 << 15 };

/* The workspace, one column a target. */
typedef struct {
    const kg_solution *solution;
    const kg_query *query;
    double cross_error; /* ε of the kernel between readings and targets */
    double tolerance;
    kg_wide v; /* L⁻¹k, until kg_tile_sharpen() turns it into the weights */
    kg_wide u;
    kg_sizes *sizes;
    double *work;
} kg_tile;

/* The caller checks the arena. `cross_error` is kg_query_error() in the solution's precision. */
kg_tile kg_tile_new(kg_arena *arena, const kg_solution *solution, const kg_query *query,
                    double cross_error, double tolerance, size_t width);
double kg_query_error(const kg_solution *solution, const kg_query *query);

/* Writes answers[i] for each i of `indices`, which rise, at n² operations a target. */
void kg_tile_answer(const kg_tile *tile, const size_t *indices, size_t count, kg_answer *answers);

/* Then computes their weights, for as much again, and tightens the bounds with them. */
void kg_tile_sharpen(const kg_tile *tile, const size_t *indices, size_t count, kg_answer *answers);

/* Writes Bᵀf to u, adds the errors to `sizes`, and returns the known mean + fᵀβ. */
kg_dd kg_take_trend(const kg_solution *solution, const kg_targets *targets, size_t index, kg_wide u,
                    kg_sizes *sizes);

/* Each bound may be the tolerance times the prior's scale, or times the answer if that is more. */
static inline bool kg_meets_tolerance(const kg_answer *answer, double tolerance) {
    const double variance = fabs(answer->variance);
    const double scale = answer->prior > 0 ? answer->prior : variance;
    return isfinite(answer->mean_bound + answer->variance_bound) &&
           (answer->mean_bound <= tolerance * sqrt(scale) ||
            answer->mean_bound <= tolerance * fabs(answer->mean)) &&
           answer->variance_bound <= tolerance * (scale > variance ? scale : variance);
}

/* Sets the answer's bounds, and `within`. */
void kg_judge(const kg_solution *solution, const kg_sizes *sizes, double tolerance,
              kg_answer *answer);

#endif
