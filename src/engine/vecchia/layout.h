/* All that prediction needs of a system before it sees any readings.
 *
 * Noise spoils the screening that Vecchia's method relies on. So the method is applied to the field
 * itself, at the *knots*: the sites and a scaffold across the gaps. The nugget and the noise stay
 * outside the approximation, and are added to it exactly. */
#ifndef KG_ENGINE_VECCHIA_LAYOUT_H
#define KG_ENGINE_VECCHIA_LAYOUT_H

#include "covariance/coregional/coregional.h"
#include "engine/vecchia/pooled.h"
#include "engine/vecchia/sites.h"
#include "engine/vecchia/table.h"

typedef struct kg_layout {
    size_t neighbors;
    size_t lead;                     /* means take so many times the neighbours of variances; */
    double most_seconds;             /* and this limits a refinement. The engine may set both */
    const kg_covariance *covariance; /* without the nugget */
    double nugget;
    kg_metric metric;

    kg_sites sites;   /* numbered in the knots' order */
    kg_ranked ranked; /* the same sites; the noise in their records includes the nugget */
    kg_stand_ins stand_ins;
    const kg_table *table;    /* of those sites, or NULL; with one, K is always summed directly */
    kg_sparse preconditioner; /* of the sites' pooled readings */
    const kg_pooled *pooled;  /* a better one for dense and noisy readings, or NULL */

    const double *pooled_noise; /* by site: of the group within which noise hides the detail */

    /* A knot's record holds a small share of the noise. Moving it there changes no covariance, and
     * keeps a very smooth field's regressions from amplifying each other's errors. */
    kg_ranked knots;
    kg_surround surround; /* of the knots */
    const kg_index *knot_of_site;
    const bool *unresolved; /* by knot: finer than the readings resolve, so few neighbours do */

    /* Otherwise in space and time each product of the kernel has knots of its own, since no one
     * metric screens them all. Its readings are these sites, along the axes that it sees. */
    size_t summand_count;
    struct kg_layout *summands[KG_MAX_TERMS];

    /* So has each structure of several variables, whose matrix then acts exactly, as their shared
     * noise does. By site: the next of its sample, in a ring. */
    kg_structures structures;
    const size_t *next_in_sample;
} kg_layout;

static inline double kg_site_tag(const kg_layout *layout, size_t site) {
    return kg_record(&layout->ranked.records, site)[layout->metric.axes - 1];
}

/* A summand has so many fields: one for each variable. */
static inline size_t kg_field_count(const kg_layout *layout) {
    return kg_max(layout->covariance->traits.variables, 1);
}

/* What a site adds to one of those in summand p. */
static inline double kg_site_weight(const kg_layout *layout, size_t p, size_t field, size_t site) {
    return layout->structures.count
               ? layout->structures.b[p].at[field][(size_t)kg_site_tag(layout, site)]
               : 1;
}

krigo_status kg_layout_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                           size_t neighbors, kg_layout **layout);

#endif
