#include "base/sort.h"

#include <math.h>
#include <stdlib.h>

static int compare(double a, double b) { return (a > b || isnan(a)) - (a < b || isnan(b)); }

static int by_value(const void *left, const void *right) {
    return compare(*(const double *)left, *(const double *)right);
}

void kg_sort(double *values, size_t count) { qsort(values, count, sizeof *values, by_value); }

static int by_key(const void *left, const void *right, void *data) {
    const double *const *keys = data;
    const size_t a = *(const size_t *)left;
    const size_t b = *(const size_t *)right;
    int order = compare(keys[0][a], keys[0][b]);
    order = order || !keys[1] ? order : compare(keys[1][a], keys[1][b]);
    return order ? order : (a > b) - (a < b);
}

size_t *kg_rising_order_by(kg_arena *arena, const double *keys, const double *second,
                           size_t count) {
    size_t *order = KG_NEW(arena, size_t, count);
    if (order) {
        for (size_t i = 0; i < count; i++) {
            order[i] = i;
        }
        qsort_r(order, count, sizeof *order, by_key, (const double *[]){keys, second});
    }
    return order;
}

size_t *kg_rising_order(kg_arena *arena, const double *keys, size_t count) {
    return kg_rising_order_by(arena, keys, NULL, count);
}
