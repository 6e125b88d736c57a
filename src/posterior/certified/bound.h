/* The round-off bounds at one target, from the sizes of what was computed for it.
 * docs/internals/roundoff.md derives each formula, in the same notation. */
#ifndef KG_POSTERIOR_CERTIFIED_BOUND_H
#define KG_POSTERIOR_CERTIFIED_BOUND_H

#include "posterior/certified/solution.h"

typedef struct {
    double prior;             /* k** */
    double prior_error;       /* ≥ its error */
    double cross_size;        /* ≥ every |kᵢ|/dᵢ */
    double cross_error;       /* ≥ the error of every kᵢ/dᵢ */
    double v_norm;            /* ‖L⁻¹k‖ */
    double u_norm;            /* ‖Bᵀf − GᵀL⁻¹k‖ */
    double f_error;           /* ≥ the error of Bᵀf, in norm */
    double mean_error;        /* ≥ the error of fᵀβ, and what else the mean's sums miss */
    double weight_sum;        /* W₁ ≥ Σ dᵢ|wᵢ| */
    double weight_norm;       /* W₂ ≥ ‖Dw‖₂ */
    kg_perturbation shortcut; /* ≥ how far an expansion that stands in for k is from it */
    double far_error; /* ≥ ‖D⁻¹x‖₂ for a further error x of k, at some of the readings */
    double far_weight; /* ≥ ‖Dw‖₂ over those */
} kg_sizes;

/* Sets W₁ and W₂ without knowing the weights. If the target is a place in the field, its computed
 * `variance` limits them further; otherwise pass infinity. */
void kg_bound_weights(const kg_solution *solution, double variance, kg_sizes *sizes);

/* Lowers W₁ and W₂ from the same two norms of the computed weights. */
void kg_sharpen_weights(const kg_solution *solution, double sum, double norm, kg_sizes *sizes);

/* These include rounding the result to a double, and taking the root of a variance. */
double kg_mean_bound(const kg_solution *solution, const kg_sizes *sizes, double mean);
double kg_variance_bound(const kg_solution *solution, const kg_sizes *sizes, double variance);

/* Sizes whose variance bound holds for the covariance of the two targets too. */
kg_sizes kg_larger_sizes(const kg_sizes *a, const kg_sizes *b);

#endif
