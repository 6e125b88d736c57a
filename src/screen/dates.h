/* Telling dates by their spelling. */
#ifndef KG_SCREEN_DATES_H
#define KG_SCREEN_DATES_H

#include <stdbool.h>
#include <stddef.h>

/* Whether a column holds dates, such as 2024-03-01, 1/3/24, 20240301, 01MAR2024 or "Mar 1, 2024",
 * perhaps with a time of day. An empty cell is NULL. */
bool kg_are_dates(size_t count, const char *const *cells);

#endif
