#include "base/sort.h"

#include <math.h>
#include <stdlib.h>

static int compare(double a, double b) { return (a > b || isnan(a)) - (a < b || isnan(b)); }

static int by_value(const void *left, const void *right) {
    return compare(*(const double *)left, *(const double *)right);
}

void kg_sort(double *values, size_t count) { qsort(values, count, sizeof *values, by_value); }

/* The keys move with their index, since looking them up would miss the cache. */
typedef struct {
    double key, second;
    size_t index;
} entry;

static int by_key(const void *left, const void *right) {
    const entry *a = left, *b = right;
    int order = compare(a->key, b->key);
    order = order ? order : compare(a->second, b->second);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

size_t *kg_rising_order_by(kg_arena *arena, const double *keys, const double *second,
                           size_t count) {
    kg_arena scratch = {0};
    entry *entries = KG_NEW(&scratch, entry, count);
    size_t *order = entries ? KG_NEW(arena, size_t, count) : NULL;
    arena->exhausted |= !entries;
    if (order) {
        for (size_t i = 0; i < count; i++) {
            entries[i] = (entry){keys[i], second ? second[i] : 0, i};
        }
        qsort(entries, count, sizeof *entries, by_key);
        for (size_t i = 0; i < count; i++) {
            order[i] = entries[i].index;
        }
    }
    kg_arena_free(&scratch);
    return order;
}

size_t *kg_rising_order(kg_arena *arena, const double *keys, size_t count) {
    return kg_rising_order_by(arena, keys, NULL, count);
}
