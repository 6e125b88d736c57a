#include "base/text.h"

#include <stdio.h>
#include <string.h>

/* glibc and musl hand out a static object for this locale, so it cannot fail. */
locale_t kg_enter_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)); }

void kg_leave_c_locale(locale_t before) { freelocale(uselocale(before)); }

void kg_append_list(char *buffer, size_t size, const char *format, va_list arguments) {
    const size_t used = strlen(buffer);
    const locale_t before = kg_enter_c_locale();
    const int wanted = vsnprintf(buffer + used, size - used, format, arguments);
    kg_leave_c_locale(before);
    if (wanted >= 0 && (size_t)wanted < size - used) {
        return;
    }
    size_t end = strlen(buffer);
    while (end > used && ((unsigned char)buffer[end - 1] & 0x80U)) {
        end--;
    }
    buffer[end] = '\0';
}

void kg_append(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kg_append_list(buffer, size, format, arguments);
    va_end(arguments);
}

kg_label kg_row_name(const size_t *lines, size_t index) {
    kg_label label = {""};
    kg_append(label.text, sizeof label.text, lines ? "line %zu" : "row %zu",
              lines ? lines[index] : index + 1);
    return label;
}
