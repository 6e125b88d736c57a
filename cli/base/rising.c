#include "base/rising.h"

#include <stdlib.h>

static int rising(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void cli_sort(double *values, size_t count) { qsort(values, count, sizeof *values, rising); }
