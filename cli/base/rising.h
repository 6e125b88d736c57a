/* Sorting numbers. */
#ifndef CLI_BASE_RISING_H
#define CLI_BASE_RISING_H

#include <stddef.h>

/* Puts values, none of which is NaN, in rising order. */
void cli_sort(double *values, size_t count);

#endif
