/* Sorting numbers, and indices by a key. */
#ifndef KG_BASE_SORT_H
#define KG_BASE_SORT_H

#include "base/memory.h"

/* Puts the values in rising order, with any NaN last. */
void kg_sort(double *values, size_t count);

/* The indices 0 … count − 1 by rising `keys`, none of which is NaN; ties keep their order. NULL if
 * the arena is exhausted. */
size_t *kg_rising_order(kg_arena *arena, const double *keys, size_t count);

/* The same with ties going by `second`, unless that is NULL. There NaN comes last. */
size_t *kg_rising_order_by(kg_arena *arena, const double *keys, const double *second, size_t count);

#endif
