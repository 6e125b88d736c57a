#include "io/rounding.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TYPED = 10 }; /* digits; a number with more was computed */

cli_numeral cli_shown(double value, double error) {
    const cli_numeral rounded = cli_rounded(value, error);
    const bool whole = value == round(value) && fabs(value) < 1e9;
    if (value == 0) {
        return (cli_numeral){"0"};
    }
    return (isfinite(value) && strtod(rounded.text, NULL) == value) || (whole && !(error > 0))
               ? cli_shortest(value)
               : rounded;
}

cli_numeral cli_shown_score(double value, size_t count) {
    return cli_shown(value, fabs(value) / sqrt(fmin((double)count, 100)));
}

cli_estimate cli_shown_estimate(const krigo_parameter *fitted) {
    const double value = fitted->value;
    const double below = value - fitted->lower, above = fitted->upper - value;
    /* At an end of its range, only the other limit says how well it is known. */
    const double error = fmin(below, above) > 0 ? fmin(below, above) : fmax(below, above);
    return (cli_estimate){cli_shown(value, error),
                          cli_shown(fitted->lower, below > 0 ? below : error),
                          cli_shown(fitted->upper, above > 0 ? above : error)};
}

cli_numeral cli_shown_parameter(const krigo_model *model, double value) {
    size_t count = 0;
    const krigo_parameter *parameters = model ? krigo_model_parameters(model, &count) : NULL;
    for (size_t k = 0; k < count; k++) {
        const krigo_parameter *p = &parameters[k];
        if (p->value == value && !isnan(p->lower)) {
            return cli_shown_estimate(p).value;
        }
    }
    const cli_numeral full = cli_shortest(value);
    return cli_significant_digits(full.text) > MOST_TYPED ? cli_shown(value, NAN) : full;
}

/* Only long numbers are replaced, so digits in the names of kernels and columns are safe. */
size_t cli_shown_kernel(const char *kernel, const krigo_model *model, char *text) {
    size_t length = 0;
    for (const char *at = kernel; at && *at;) {
        char *end = NULL;
        const bool starts = at > kernel && strchr("=[, ", at[-1]) && strchr("-0123456789", *at);
        const double value = starts ? strtod(at, &end) : 0;
        const bool computed =
            starts && cli_significant_digits(cli_shortest(value).text) > MOST_TYPED;
        const cli_numeral shown =
            computed ? cli_shown_parameter(model, value) : (cli_numeral){{*at}};
        if (text) {
            memcpy(text + length, shown.text, strlen(shown.text));
        }
        length += strlen(shown.text);
        at = computed ? end : at + 1;
    }
    return length;
}
