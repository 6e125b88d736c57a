/* Building messages in fixed buffers. */
#ifndef KG_BASE_TEXT_H
#define KG_BASE_TEXT_H

#include "base/context.h"

#include <locale.h>
#include <stdarg.h>

/* Between these two the calling thread reads and writes numbers with a decimal point, whatever
 * locale the host has set. The second takes what the first returned. */
locale_t kg_enter_c_locale(void);
void kg_leave_c_locale(locale_t before);

/* Appends to the string in `buffer`, in the C locale. What does not fit is cut at a whole UTF-8
 * character. */
void kg_append(char *buffer, size_t size, const char *format, ...) KG_PRINTF(3);
void kg_append_list(char *buffer, size_t size, const char *format, va_list arguments);

/* A short string returned by value, for use as `kg_row_name(lines, i).text` within one statement.
 */
typedef struct {
    char text[64];
} kg_label;

/* "line 12" where `lines` is given, else "row 3" for index 2. */
kg_label kg_row_name(const size_t *lines, size_t index);

/* "s" unless count is 1. */
static inline const char *kg_plural(size_t count) { return count == 1 ? "" : "s"; }

#endif
