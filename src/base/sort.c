#include "base/sort.h"

#include <math.h>
#include <stdlib.h>

enum { KEYS_A_BUCKET = 4 };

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

/* Keys are first dealt into buckets of equal width, which leaves qsort() short runs. */
typedef struct {
    double lowest, scale;
    size_t last;
} buckets;

static buckets buckets_for(const double *keys, size_t count) {
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        lowest = isfinite(keys[i]) && keys[i] < lowest ? keys[i] : lowest;
        highest = isfinite(keys[i]) && keys[i] > highest ? keys[i] : highest;
    }
    const size_t last = count / KEYS_A_BUCKET;
    const double scale = (double)last / (highest - lowest);
    return (buckets){lowest, scale, scale > 0 && isfinite(scale) ? last : 0};
}

static size_t bucket_of(buckets b, double key) {
    const double place = (key - b.lowest) * b.scale;
    return place < 0 ? 0 : place < (double)b.last ? (size_t)place : b.last;
}

size_t *kg_rising_order_by(kg_arena *arena, const double *keys, const double *second,
                           size_t count) {
    kg_arena scratch = {0};
    entry *entries = KG_NEW(&scratch, entry, count);
    size_t *ends = KG_NEW(&scratch, size_t, count / KEYS_A_BUCKET + 2);
    size_t *order = scratch.exhausted ? NULL : KG_NEW(arena, size_t, count);
    arena->exhausted |= scratch.exhausted;
    if (order) {
        const buckets b = buckets_for(keys, count);
        for (size_t i = 0; i < count; i++) {
            ends[bucket_of(b, keys[i]) + 1]++;
        }
        for (size_t k = 0; k < b.last; k++) { /* for now the starts; dealing moves them on */
            ends[k + 1] += ends[k];
        }
        for (size_t i = 0; i < count; i++) {
            entries[ends[bucket_of(b, keys[i])]++] = (entry){keys[i], second ? second[i] : 0, i};
        }
        for (size_t k = 0, start = 0; k <= b.last; start = ends[k++]) {
            qsort(entries + start, ends[k] - start, sizeof *entries, by_key);
        }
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
