/* Exact readings that share a site. */
#ifndef KG_MODEL_PROBLEM_MERGE_H
#define KG_MODEL_PROBLEM_MERGE_H

#include "model/problem.h"

/* Keeps the first of equal exact readings at one site, and refuses different ones.
 * `values` are the caller's, for the message. */
krigo_status kg_problem_merge(krigo_context *context, kg_arena *arena, const double *values,
                              kg_problem *problem);

/* Narrows the problem to its points kept[0 … count). */
krigo_status kg_problem_keep(krigo_context *context, kg_arena *arena, const size_t *kept,
                             size_t count, kg_problem *problem);

#endif
