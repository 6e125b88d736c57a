/* The kriged field at the knots, from all the readings at once. */
#ifndef KG_ENGINE_VECCHIA_FIELD_H
#define KG_ENGINE_VECCHIA_FIELD_H

#include "engine/vecchia/layout.h"

enum { KG_MOST_STEPS = 2000 };

/* Matrices have one column for each of Z's. */
typedef struct {
    const kg_layout *layout;
    size_t neighbors;
    kg_columns z;
    const double *means;   /* Z pooled by site */
    const double *scatter; /* see kg_sites_pool() */
    const double *solved;  /* α = C⁻¹·means, by site */
    const double *values;  /* Kα, by knot; by site if there are direct sums */
    /* The same for each summand, by its own knots, field after field. */
    const double *parts[KG_MAX_TERMS];
    const double *left; /* by column: the squared residual, as a multiple of its tolerance */
    const bool *hidden; /* by site: those that take no part; or NULL */
    kg_points direct;   /* the sites, if K is summed directly over them; else empty */
} kg_knot_field;

/* Borrows the columns. Writes ZᵀC⁻¹Z to `gram`. */
krigo_status kg_knot_field_new(krigo_context *context, kg_arena *arena, const kg_layout *layout,
                               const kg_columns *z, kg_knot_field *field, double *gram);

/* Sets `direct`. */
krigo_status kg_knot_field_go_direct(krigo_context *context, kg_arena *arena, kg_knot_field *field);

/* Solves again with the field's `neighbors` or `direct`, starting from the present solution.
 * KRIGO_UNRELIABLE if that takes more than `most_steps`. */
krigo_status kg_knot_field_solve(krigo_context *context, kg_arena *arena, size_t most_steps,
                                 kg_knot_field *field, double *gram);

/* The layout's unresolved knots, or NULL if these neighbours are enough to approximate nothing. */
static inline const bool *kg_unresolved_knots(const kg_layout *layout, size_t neighbors) {
    return neighbors < layout->knots.tree.count ? layout->unresolved : NULL;
}

#endif
