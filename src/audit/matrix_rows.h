/* Which rows of a matrix make it invalid or singular. */
#ifndef KG_AUDIT_MATRIX_ROWS_H
#define KG_AUDIT_MATRIX_ROWS_H

#include "audit/eigenvalues.h"

/* Given that S + slack·I is not positive definite, and a scale the same for every row, finds a unit
 * vector v on few rows with vᵀSv < 0. *form is vᵀSv, summed in extended precision, and *least is
 * about the least eigenvalue. */
krigo_status kg_find_witness(const kg_eigenvalues *spectrum, double slack, double *v, double *form,
                             double *least);

/* Appends "row 3", or "rows 3, 5 and 8": those of the largest entries of v, with their `ids`. */
void kg_name_rows(size_t n, const double *v, const char *const *ids, char *text, size_t size);

/* The rank of S, counting pivots above `slack`, and a few sentences on which rows follow from
 * which. */
krigo_status kg_find_dependencies(kg_arena *scratch, const kg_eigenvalues *spectrum, double slack,
                                  const char *const *ids, size_t *rank, char *text, size_t size);

#endif
