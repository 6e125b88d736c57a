/* A bound on the weights of all but the near readings, from how little the others add to what the
 * near ones explain by themselves. docs/internals/roundoff.md derives it. */
#ifndef KG_POSTERIOR_CERTIFIED_FAR_WEIGHTS_H
#define KG_POSTERIOR_CERTIFIED_FAR_WEIGHTS_H

#include "posterior/certified/solution.h"

/* The near readings' own system. The arrays are the caller's. */
typedef struct {
    size_t count;
    const size_t *readings;
    double *x; /* count × 2 */
    double *l; /* count × count */
} kg_near_system;

/* Fills in x. */
kg_points kg_near_points(const kg_solution *solution, const kg_near_system *near);

/* Fills in l too. False if it proves nothing. */
bool kg_near_factor(const kg_solution *solution, const kg_near_system *near);

/* `k` has a row for each target, with its covariances with the near readings, and is destroyed.
 * Writes what those explain of each target's variance. */
void kg_near_explained(const kg_near_system *near, size_t count, double *k, size_t ld,
                       double *explained);

/* ≥ ‖Dw‖₂ over the other readings. `gap` ≥ ‖v‖² less the computed `explained`, which is at most
 * `most`; `error` ≥ ‖D⁻¹(Lv − k)‖₂ over the near readings, for the k that was given. */
double kg_far_weights(const kg_solution *solution, size_t near_count, double gap, double most,
                      double error, double u_norm);

#endif
