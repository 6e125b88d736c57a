/* Finding a good design. */
#ifndef KG_DESIGN_SEARCH_H
#define KG_DESIGN_SEARCH_H

#include "design/objective.h"

enum { KG_MOST_DESIGNS = 100000 };

typedef struct {
    size_t count;
    size_t *sites; /* with room for objective->size */
    double next_gain;

    /* If every allowed design was tried, a merit that none exceeds; otherwise infinite. */
    double ceiling;
} kg_design_solution;

/* Greedy and then, for about `effort` operations, exchanges and seeded restarts. The sites come in
 * greedy's order. There are too few if nothing but round-off is left to measure. */
krigo_status kg_search(krigo_context *context, const kg_design_objective *objective, double effort,
                       kg_design_solution *solution);

/* Tries every allowed design and sets the ceiling, if there are few enough. */
krigo_status kg_enumerate(krigo_context *context, const kg_design_objective *objective,
                          kg_design_solution *solution);

/* Puts the sites in the order in which greedy would pick among them. */
krigo_status kg_solution_sort(krigo_context *context, const kg_design_objective *objective,
                              kg_design_solution *solution);

/* Sets `next_gain` for sites that kg_search() did not choose. */
krigo_status kg_solution_look_ahead(krigo_context *context, const kg_design_objective *objective,
                                    kg_design_solution *solution);

#endif
