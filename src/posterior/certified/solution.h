/* The bordered system [C F; Fᵀ 0][α; β] = [y; 0], solved in one precision, with the errors that the
 * bounds need. The notation is that of docs/internals/roundoff.md. */
#ifndef KG_POSTERIOR_CERTIFIED_SOLUTION_H
#define KG_POSTERIOR_CERTIFIED_SOLUTION_H

#include "engine/exact/factor.h"
#include "model/problem.h"

/* More than all that underflow can lose in one sum. */
#define KG_UNDERFLOW 1e-300

/* Bounds on a perturbation x of one value a reading: max |xᵢ/dᵢ|, and ‖D⁻¹x‖₂. */
typedef struct {
    double max, norm;
} kg_perturbation;

typedef struct {
    const kg_problem *problem;
    kg_factor factor;
    bool usable; /* false if this precision proves nothing; then the rest is not set */

    size_t p;
    kg_wide basis;               /* B, p × p and upper triangular, which makes the columns of */
    kg_wide g;                   /* G = L⁻¹FB nearly orthonormal */
    double skew;                 /* h ≥ ‖GᵀG − I‖₂ */
    kg_perturbation trend_error; /* of (LG − FB)·μ, for any unit vector μ */
    double inverse_norm;         /* κ ≥ the norm of the whitened bordered system's inverse */

    kg_wide alpha;
    kg_wide beta;             /* in extended precision, for the columns of F itself */
    double alpha_sum;         /* Σ dᵢ|αᵢ| */
    kg_perturbation residual; /* ρ = y − Cα − Fβ */
    double trend_residual;    /* ≥ ‖BᵀFᵀα‖₂ */
    double backward_error;    /* the computed residual, relative to the terms that make it */
    double misfit;            /* (y − Fβ)ᵀC⁻¹(y − Fβ) */
} kg_solution;

/* Borrows the problem. `leading` is as for kg_factor_new(). */
krigo_status kg_solution_new(krigo_context *context, kg_arena *arena, const kg_problem *problem,
                             kg_precision precision, const kg_factor *leading,
                             kg_solution *solution);

/* Bound on the error that entry `value` of F's column `term` brings to a short extended sum. */
double kg_trend_entry_error(const kg_solution *solution, size_t term, double value);

#endif
