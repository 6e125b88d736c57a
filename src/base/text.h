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

/* Puts "?" for each part of `text` that is no UTF-8: a character that "%.60s" has cut, or a byte of
 * another encoding. Every refusal and statement passes through it. */
void kg_mend_utf8(char *text);

/* A short string returned by value, for use within a statement: `kg_row_name(lines, i).text`. */
typedef struct {
    char text[64];
} kg_label;

/* "line 12" where `lines` is given, else "row 3" for index 2. */
kg_label kg_row_name(const size_t *lines, size_t index);

/* "s" unless count is 1. */
static inline const char *kg_plural(size_t count) { return count == 1 ? "" : "s"; }

#endif
