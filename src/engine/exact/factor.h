/* The Cholesky factor of C, with proofs of how good it is. docs/internals/roundoff.md derives them.
 *
 * All figures are for the matrices scaled to a unit diagonal by D = diag(√Cᵢᵢ), and E = LLᵀ − C is
 * the distance from the exact C, kernel evaluation included. */
#ifndef KG_ENGINE_EXACT_FACTOR_H
#define KG_ENGINE_EXACT_FACTOR_H

#include "engine/engine.h"
#include "numeric/wide.h"

/* A precision is used only up to this θ, the size of the system's errors once it is whitened. */
#define KG_LARGEST_THETA 0.3

typedef struct {
    kg_precision precision;
    size_t n;
    kg_wide l;
    const double *d;
    double smallest_d;

    double gamma;        /* kg_gamma() for sums of n terms */
    double kernel_error; /* ε of the kernel's entries */
    double spread;       /* ≥ ‖|L|‖₂ */
    double error_max;    /* ≥ every |Eᵢⱼ| */
    double error_norm;   /* ≥ ‖E‖₂ */
    double floor;        /* ≤ the least eigenvalue of LLᵀ; 0 if none could be proved */
    double noise_floor;  /* ≤ the least eigenvalue of R, if K is known to be valid; else 0 */

    double condition; /* an estimate; infinite if the factorisation broke down */
    size_t weakest;   /* the reading that the ones before it come nearest to determining */
} kg_factor;

/* Succeeds even if C proves too ill-conditioned for this precision: then `floor` is 0.
 * `leading` is NULL, or the factor of the system's first readings, in that precision and with a
 * floor. Each further reading then takes O(n²), and the result borrows nothing from it. */
krigo_status kg_factor_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                           kg_precision precision, const kg_factor *leading, kg_factor *factor);

#endif
