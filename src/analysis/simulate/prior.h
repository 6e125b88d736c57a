/* Draws of a stationary field at very many points, before any reading is taken into account. */
#ifndef KG_ANALYSIS_SIMULATE_PRIOR_H
#define KG_ANALYSIS_SIMULATE_PRIOR_H

#include "analysis/simulate/sequence.h"
#include "engine/hilbert/basis.h"

/* A sum of independent parts, one for each product of the kernel's terms. Very smooth ones are
 * drawn from a basis of waves, since a few neighbours say too little of such a field. The others
 * are drawn in sequence, each by itself: beside a nugget or a short term, neighbours would lose a
 * long one. */
typedef struct {
    kg_points points;
    size_t basis_count;
    kg_basis bases[KG_MAX_TERMS];
    double *weights[KG_MAX_TERMS];
    size_t sequence_count;
    const kg_sequence *sequences[KG_MAX_TERMS];
    double damping; /* the largest of theirs */
    double nugget;
    const size_t *first; /* of the points alike */

    /* If the caller sets these, a nugget on any of the axes is drawn at so many points only. */
    kg_axes spanned;
    size_t readings;
} kg_prior;

/* Borrows the points, which may repeat. */
krigo_status kg_prior_new(krigo_context *context, kg_arena *arena, const kg_kernel *kernel,
                          const kg_points *points, size_t neighbors, kg_prior *prior);

/* Writes one column for each of `width` generators: a draw at the first `count` points. */
krigo_status kg_prior_draw(krigo_context *context, const kg_prior *prior, size_t count,
                           size_t width, kg_random *randoms, double *columns);

#endif
