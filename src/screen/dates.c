#include "screen/dates.h"

#include "base/memory.h"
#include "screen/names.h"

#include <string.h>

#define DIGITS "0123456789"

enum { SAMPLE = 512 };

static bool ends_date(char c) { return !c || c == ' ' || c == 'T'; }

static int two_digits(const char *text) { return 10 * (text[0] - '0') + text[1] - '0'; }

static bool begins_with_year(const char *digits) {
    return two_digits(digits) == 19 || two_digits(digits) == 20;
}

/* 2024-03-01, 1/3/24 or 1.3.2024. */
static bool is_punctuated(const char *text) {
    size_t digits[3];
    const char mark = text[strspn(text, DIGITS)];
    for (size_t k = 0; k < 3; k++) {
        digits[k] = strspn(text, DIGITS);
        text += digits[k];
        if (digits[k] == 0 || (k < 2 && (!mark || !strchr("-/.", mark) || *text++ != mark))) {
            return false;
        }
    }
    const size_t year = kg_max(digits[0], digits[2]);
    return digits[1] <= 2 && kg_min(digits[0], digits[2]) <= 2 &&
           (year == 4 || (year == 2 && mark == '/')) && ends_date(*text);
}

/* 20240301, and 202403011230. */
static bool is_compact(const char *text) {
    const size_t digits = strspn(text, DIGITS);
    if (digits < 8 || digits > 14 || digits % 2 || !ends_date(text[digits])) {
        return false;
    }
    const int month = two_digits(text + 4);
    const int day = two_digits(text + 6);
    return begins_with_year(text) && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

/* A month's name with a year, or with two short numbers; but not the sample MAR-017. */
static bool names_month(const char *text) {
    static const char months[] = "jan feb mar apr may jun jul aug sep sept oct nov dec january "
                                 "february march april june july august september october "
                                 "november december";
    size_t evidence = 0;
    for (const char *at = strpbrk(text, DIGITS); at; at = strpbrk(at, DIGITS)) {
        const size_t digits = strspn(at, DIGITS);
        evidence += digits <= 2 ? 1 : digits == 4 && begins_with_year(at) ? 2 : 0;
        at += digits;
    }
    return evidence >= 2 && kg_has_word(text, months);
}

/* Serial numbers from 20240101 on are dates for a while, so of those nearly all must be. */
bool kg_are_dates(size_t count, const char *const *cells) {
    size_t filled = 0;
    size_t spelt = 0;
    size_t compact = 0;
    for (size_t i = 0; i < count && filled < SAMPLE; i++) {
        if (cells[i]) {
            filled++;
            spelt += is_punctuated(cells[i]) || names_month(cells[i]);
            compact += is_compact(cells[i]);
        }
    }
    return 2 * spelt > filled || 10 * compact > 9 * filled;
}
