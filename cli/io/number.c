#include "io/number.h"

#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool cli_is_error(const char *text) {
    if (*text == '#') {
        const size_t letters = strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
        return letters >= 3 && (text[1 + letters] == '!' || text[1 + letters] == '?');
    }
    text += *text == '-' || *text == '+';
    return strcasecmp(text, "inf") == 0 || strcasecmp(text, "infinity") == 0;
}

bool cli_looks_numeric(const char *text) {
    double value = NAN;
    return krigo_parse_cell(text, KRIGO_MARK_POINT, &value) == KRIGO_CELL_NUMBER;
}

bool cli_looks_measured(const char *text) {
    return cli_looks_numeric(text) || *krigo_parse_limit(text).number;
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
    *krigo_write_digits(numeral.text, value) = '\0';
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
