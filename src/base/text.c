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

/* How many bytes at `c` begin a character (table 3-7 of the Unicode standard); at least 1. */
static size_t character_at(const unsigned char *c, bool *whole) {
    const size_t wanted = *c < 0x80   ? 1
                          : *c < 0xC2 ? 0
                          : *c < 0xE0 ? 2
                          : *c < 0xF0 ? 3
                          : *c < 0xF5 ? 4
                                      : 0;
    unsigned least = *c == 0xE0 ? 0xA0 : *c == 0xF0 ? 0x90 : 0x80;
    unsigned most = *c == 0xED ? 0x9F : *c == 0xF4 ? 0x8F : 0xBF;
    size_t length = 1;
    for (; length < wanted && c[length] >= least && c[length] <= most; length++) {
        least = 0x80;
        most = 0xBF;
    }
    *whole = length == wanted;
    return length;
}

void kg_mend_utf8(char *text) {
    for (const char *next = text; *next;) {
        bool whole = false;
        const size_t length = character_at((const unsigned char *)next, &whole);
        memmove(text, whole ? next : "?", whole ? length : 1);
        text += whole ? length : 1;
        next += length;
    }
    *text = '\0';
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
