#include "base/rising.h"

#include <stdlib.h>

static int rising(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void cli_sort(double *values, size_t count) { qsort(values, count, sizeof *values, rising); }

/* qsort() hands its comparison nothing but the entries, so each carries the rule. */
typedef struct {
    cli_comparison *compare;
    const void *data;
    size_t index;
} entry;

static int by_rule(const void *left, const void *right) {
    const entry *a = left, *b = right;
    const int order = a->compare(a->data, a->index, b->index);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

void cli_sort_indices(cli_job *job, size_t *indices, size_t count, cli_comparison *compare,
                      const void *data) {
    entry *entries = CLI_NEW(job, entry, count);
    for (size_t i = 0; i < count; i++) {
        entries[i] = (entry){compare, data, indices[i]};
    }
    qsort(entries, count, sizeof *entries, by_rule);
    for (size_t i = 0; i < count; i++) {
        indices[i] = entries[i].index;
    }
    cli_release(job, entries);
}
