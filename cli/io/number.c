#include "io/number.h"

#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_NUMBER = 400 };
#define DIGITS "0123456789"

bool cli_is_missing(const char *text) {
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

bool cli_is_error(const char *text) {
    if (*text == '#') {
        const size_t letters = strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
        return letters >= 3 && (text[1 + letters] == '!' || text[1 + letters] == '?');
    }
    text += *text == '-' || *text == '+';
    return strcasecmp(text, "inf") == 0 || strcasecmp(text, "infinity") == 0;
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
    end = mempcpy(end, simple, leading);
    simple += leading;
    while (grouped && *simple == group && strspn(simple + 1, DIGITS) == 3) {
        end = mempcpy(end, simple + 1, 3);
        simple += 4;
    }
    if (*simple == mark) {
        *end++ = '.';
        simple++;
    } else if (*simple && (grouped || *simple != 'e')) {
        return false;
    }
    memcpy(end, simple, strlen(simple) + 1);
    return cli_parse_plain(plain, value);
}

/* The marks under which the text is a number, and its value under each. */
static unsigned readings(const char *text, double *by_point, double *by_comma) {
    char simple[LONGEST_NUMBER];
    if (!simplify(text, simple)) {
        return 0;
    }
    return (parse_with(simple, '.', by_point) ? CLI_MARK_POINT : 0U) |
           (parse_with(simple, ',', by_comma) ? CLI_MARK_COMMA : 0U);
}

cli_cell_kind cli_parse_cell(const char *text, unsigned marks, double *value) {
    const bool plain = cli_parse_plain(text, value);
    if (plain && (!(marks & CLI_MARK_COMMA) || !strchr(text, '.'))) {
        return CLI_CELL_NUMBER;
    }
    double by_point = NAN;
    double by_comma = NAN;
    unsigned possible = readings(text, &by_point, &by_comma);
    if (possible == 0) {
        *value = NAN;
        return cli_is_missing(text) ? CLI_CELL_MISSING : CLI_CELL_TEXT;
    }
    if (possible == (CLI_MARK_POINT | CLI_MARK_COMMA) && by_point != by_comma) {
        if (marks != CLI_MARK_POINT && marks != CLI_MARK_COMMA) {
            return CLI_CELL_AMBIGUOUS;
        }
        possible = marks;
    }
    *value = possible & CLI_MARK_POINT ? by_point : by_comma;
    return CLI_CELL_NUMBER;
}

unsigned cli_decimal_mark(const char *text) {
    double by_point = NAN;
    double by_comma = NAN;
    const unsigned possible = readings(text, &by_point, &by_comma);
    return possible == (CLI_MARK_POINT | CLI_MARK_COMMA) ? 0 : possible;
}

bool cli_looks_numeric(const char *text) {
    double value = NAN;
    return cli_parse_cell(text, CLI_MARK_POINT, &value) == CLI_CELL_NUMBER;
}

int cli_significant_digits(const char *text) {
    int digits = 0;
    for (; *text && *text != 'e' && *text != 'E' && *text != 'D'; text++) {
        digits += *text >= (digits > 0 ? '0' : '1') && *text <= '9';
    }
    return digits;
}

cli_numeral cli_shortest(double value) {
    cli_numeral numeral;
    *cli_write_digits(numeral.text, value) = '\0';
    return numeral;
}

cli_numeral cli_rounded(double value, double error) {
    cli_numeral numeral;
    if (!isfinite(value)) {
        return isnan(value) ? (cli_numeral){"unknown"} : (cli_numeral){"infinity"};
    }
    const double meant = error > 0 ? floor(log10(fabs(value))) - floor(log10(error)) + 2 : 4;
    const int digits = (int)fmin(fmax(meant, 2), 15);
    snprintf(numeral.text, sizeof numeral.text, "%.*e", digits - 1, value);
    const long exponent = strtol(strchr(numeral.text, 'e') + 1, NULL, 10);
    if (exponent >= -4 && exponent < 9) { /* 250 and 0.20, which %g would not write */
        const int decimals = exponent < digits ? digits - 1 - (int)exponent : 0;
        snprintf(numeral.text, sizeof numeral.text, "%.*f", decimals, strtod(numeral.text, NULL));
    }
    return numeral;
}

cli_estimate cli_round_estimate(double value, double lower, double upper) {
    return (cli_estimate){cli_rounded(value, fmin(value - lower, upper - value)),
                          cli_rounded(lower, value - lower), cli_rounded(upper, upper - value)};
}
