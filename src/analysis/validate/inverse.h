/* P, the top left block of the exact bordered system's inverse, in the notation of
 * docs/internals/roundoff.md: P = VᵀV − UᵀU, with V = L⁻¹b and U = GᵀV.
 *
 * The right-hand side b of column a is the spike dₐeₐ, which scales P as the bounds scale C. Under
 * a noise matrix R there are n more columns, whose b are those of R. */
#ifndef KG_ANALYSIS_VALIDATE_INVERSE_H
#define KG_ANALYSIS_VALIDATE_INVERSE_H

#include "posterior/certified/solution.h"

typedef struct {
    const kg_solution *solution;
    kg_noise noise; /* R */
    kg_wide v;      /* n × columns */
    kg_wide u;      /* terms × columns */
    kg_wide p;      /* n × columns: the spikes' rows */
    kg_wide own;    /* each column's bᵀPb */
    kg_wide means;  /* each column's bᵀα, in extended precision */
    double *sizes;  /* each column's ‖V‖ + ‖U‖ */
} kg_bordered_inverse;

/* 2n³/3 operations, in the solution's precision. */
krigo_status kg_bordered_inverse_new(krigo_context *context, kg_arena *arena,
                                     const kg_solution *solution, kg_noise noise,
                                     kg_bordered_inverse *inverse);

#endif
