/* Numbers as people and spreadsheets write them. */
#include "krigo/cells.h"

#include <math.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_NUMBER = 400 };
#define DIGITS "0123456789"

bool krigo_is_missing(const char *text) {
    static const char *const words[] = {"",    "NA",   "N/A",    "NaN", "-NaN", "#N/A",
                                        "#NV", "NULL", "None",   "-",   "--",   ".",
                                        "\\N", "<NA>", "<Null>", "—",   "–"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* Copies the text in ASCII, with '_' for any space or apostrophe between thousands. */
static bool simplify(const char *text, char simple[LONGEST_NUMBER]) {
    static const char *const spellings[][2] = {{"−", "-"},      {" ", "_"},      {"\u00A0", "_"},
                                               {"\u202F", "_"}, {"\u2009", "_"}, {"'", "_"},
                                               {"’", "_"},      {"D", "e"},      {"E", "e"}};
    size_t length = 0;
    for (; *text && length + 1 < LONGEST_NUMBER; length++) {
        size_t step = strchr(DIGITS "+-.,e", *text) ? 1 : 0;
        simple[length] = *text;
        for (size_t i = 0; step == 0 && i < sizeof spellings / sizeof *spellings; i++) {
            if (strncmp(text, spellings[i][0], strlen(spellings[i][0])) == 0) {
                simple[length] = spellings[i][1][0];
                step = strlen(spellings[i][0]);
            }
        }
        if (step == 0) {
            return false;
        }
        text += step;
    }
    simple[length] = '\0';
    /* 1D3 is a label; Fortran writes 1.0D+03. */
    return !*text && (!strchr(text - (length > 4 ? 4 : length), 'D') || strchr(simple, '.'));
}

/* Reads simplified text on the assumption that `mark` is its decimal mark. */
static bool parse_with(const char *simple, char mark, double *value) {
    char plain[LONGEST_NUMBER];
    char *end = plain;
    if (*simple == '-' || *simple == '+') {
        *end++ = *simple++;
    }
    const size_t leading = strspn(simple, DIGITS);
    const char group = simple[leading];
    const bool grouped = leading >= 1 && leading <= 3 && *simple != '0' && group != mark &&
                         (group == '_' || group == '.' || group == ',');
    memcpy(end, simple, leading);
    end += leading;
    simple += leading;
    while (grouped && *simple == group && strspn(simple + 1, DIGITS) == 3) {
        memcpy(end, simple + 1, 3);
        end += 3;
        simple += 4;
    }
    if (*simple == mark) {
        *end++ = '.';
        simple++;
    } else if (*simple && (grouped || *simple != 'e')) {
        return false;
    }
    memcpy(end, simple, strlen(simple) + 1);
    return krigo_parse_plain(plain, value);
}

/* The marks under which the text is a number, and its value under each. */
static unsigned readings(const char *text, double *by_point, double *by_comma) {
    char simple[LONGEST_NUMBER];
    if (!simplify(text, simple)) {
        return 0;
    }
    return (parse_with(simple, '.', by_point) ? KRIGO_MARK_POINT : 0U) |
           (parse_with(simple, ',', by_comma) ? KRIGO_MARK_COMMA : 0U);
}

krigo_cell_kind krigo_parse_cell(const char *text, unsigned marks, double *value) {
    const bool plain = krigo_parse_plain(text, value);
    if (plain && (!(marks & KRIGO_MARK_COMMA) || !strchr(text, '.'))) {
        return KRIGO_CELL_NUMBER;
    }
    double by_point = NAN;
    double by_comma = NAN;
    unsigned possible = readings(text, &by_point, &by_comma);
    if (possible == 0) {
        *value = NAN;
        return krigo_is_missing(text) ? KRIGO_CELL_MISSING : KRIGO_CELL_TEXT;
    }
    if (possible == (KRIGO_MARK_POINT | KRIGO_MARK_COMMA) && by_point != by_comma) {
        if (marks != KRIGO_MARK_POINT && marks != KRIGO_MARK_COMMA) {
            return KRIGO_CELL_AMBIGUOUS;
        }
        possible = marks;
    }
    *value = possible & KRIGO_MARK_POINT ? by_point : by_comma;
    return KRIGO_CELL_NUMBER;
}

unsigned krigo_decimal_mark(const char *text) {
    double by_point = NAN;
    double by_comma = NAN;
    const unsigned possible = readings(text, &by_point, &by_comma);
    return possible == (KRIGO_MARK_POINT | KRIGO_MARK_COMMA) ? 0 : possible;
}
