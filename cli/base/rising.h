/* Sorting numbers and indices. */
#ifndef CLI_BASE_RISING_H
#define CLI_BASE_RISING_H

#include "base/job.h"

/* Puts values, none of which is NaN, in rising order. */
void cli_sort(double *values, size_t count);

/* Sorts indices by how compare(data, a, b) ranks them, and ties by the indices themselves. */
typedef int cli_comparison(const void *data, size_t a, size_t b);
void cli_sort_indices(cli_job *job, size_t *indices, size_t count, cli_comparison *compare,
                      const void *data);

#endif
