/* A design under construction, with the exact gain of every candidate at hand.
 *
 * Each matrix M is kept swept on the design S (Goodnight 1979). The row of a candidate v then holds
 * its weights M_vS·M_SS⁻¹ and its diagonal entry holds M given S, while the rows of S hold −M_SS⁻¹.
 * Adding or removing a site is one rank-one update, O(n·|S|).
 *
 * tr(Σ⁻¹G) is the derivative of log det(Σ + εG) at ε = 0, so for the variance the second sheet is
 * the derivative of the first. An unknown trend's border goes through the same sweeps. */
#ifndef KG_DESIGN_TABLEAU_H
#define KG_DESIGN_TABLEAU_H

#include "design/objective.h"

typedef struct {
    double *columns; /* n × count: one for each site of the design */
    double *diagonal;
    size_t terms;
    double *side; /* n × terms, directly before `columns` */
    double *corner;
} kg_sheet;

typedef struct kg_tableau kg_tableau;

struct kg_tableau {
    const kg_design_objective *objective;
    size_t count;
    size_t *sites;
    kg_sheet *sheets; /* two a model: Σ and the other */
    double work;      /* operations so far */

    size_t patterns;  /* the most failure patterns to average over */
    kg_tableau *view; /* some columns of this one, from which sites are removed on trial */
    double *pivots[2];
    double *rows[2];
    bool *failed;
    kg_information information;
    double *products[2]; /* n × terms */
};

/* Empty, with room for objective->size sites. */
krigo_status kg_tableau_new(krigo_context *context, kg_arena *arena,
                            const kg_design_objective *objective, kg_tableau *tableau);

void kg_tableau_clear(kg_tableau *tableau);
void kg_tableau_add(kg_tableau *tableau, size_t site);

/* The last site moves into the freed slot. */
void kg_tableau_remove(kg_tableau *tableau, size_t slot);

/* What each candidate would add to the design less the site in `slot`; with slot = count, to the
 * whole design. −∞ at the design's other sites, and where only round-off is left of Σ. */
void kg_tableau_gains(kg_tableau *tableau, size_t slot, double *gains);

#endif
