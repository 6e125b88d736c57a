/* The steps that a problem of several variables adds. */
#ifndef KG_MODEL_PROBLEM_VARIABLES_H
#define KG_MODEL_PROBLEM_VARIABLES_H

#include "model/problem.h"

/* Gives each reading its variable's noise sd, in its unit. Refuses a variable that has an unknown
 * trend and no reading. */
krigo_status kg_problem_take_variables(krigo_context *context, kg_arena *arena,
                                       const krigo_model *model, kg_problem *problem);

/* Tags the readings that share a sample, or with `all` every one, so that the covariance has their
 * correlated noise, and leaves them the `independent` share of its variance. */
krigo_status kg_problem_tag_samples(krigo_context *context, kg_arena *arena, const size_t *samples,
                                    bool all, double independent, kg_problem *problem);

/* The readings' noise, with the part that samples share and that the covariance holds. Unless it is
 * wanted `as_matrix`, that part counts only on the diagonal. */
krigo_status kg_problem_whole_noise(krigo_context *context, kg_arena *arena,
                                    const kg_problem *problem, bool as_matrix, kg_noise *noise);

#endif
