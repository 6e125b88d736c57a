/* Readings that fill much of a table of stations by times, under a sum of products of a kernel in
 * space and one in time. K is then part of Σ Aₚ ⊗ Bₚ, so a product with it is Σ AₚXBₚ for the table
 * X, with zeros in its gaps: exact, and far cheaper than a sum over all pairs. Several variables
 * have a table each, which their matrices mix; the noise that they share is no part of K here. */
#ifndef KG_ENGINE_VECCHIA_TABLE_H
#define KG_ENGINE_VECCHIA_TABLE_H

#include "engine/engine.h"

typedef struct kg_table kg_table;

/* For distinct sites. NULL if they or the kernel are not such, or it would not pay. */
krigo_status kg_table_new(krigo_context *context, kg_arena *arena, const kg_covariance *covariance,
                          const kg_points *sites, const kg_table **table);

/* The numbers that a product needs as `work`, and its rough seconds on one core. */
size_t kg_table_work(const kg_table *table);
double kg_table_seconds(const kg_table *table);

/* y = Kx, on the calling thread. */
void kg_table_multiply(const kg_table *table, const double *x, double *y, double *work);

/* Adds kᵀx for each point target and each column x to `out`, targets × columns. It is fastest where
 * targets of one time come together. */
krigo_status kg_table_sums(krigo_context *context, const kg_table *table, const kg_points *targets,
                           const kg_columns *x, double *out);

#endif
