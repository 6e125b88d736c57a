/* Designs of nearly all candidates, described by the few that they leave out. */
#ifndef KG_DESIGN_OMISSION_H
#define KG_DESIGN_OMISSION_H

#include "design/objective.h"

/* The objective whose merit of a set D is that of all candidates but D, less that of all; for
 * entropy, up to a constant for each site. Round-off counts for the design. It takes neither costs
 * nor failures, and keeps the size. *regular is false, and it is of no use, if all the candidates
 * together have a singular matrix or leave the trend undetermined. */
krigo_status kg_objective_of_omissions(krigo_context *context, kg_arena *arena,
                                       const kg_design_objective *objective,
                                       kg_design_objective *omissions, bool *regular);

/* Writes those of n candidates that are not among the `count` sites, in rising order. */
void kg_other_sites(size_t n, const size_t *sites, size_t count, size_t *others);

#endif
