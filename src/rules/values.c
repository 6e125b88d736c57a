/* From columns of text to readings, some of which are censored. */
#include "base/text.h"
#include "krigo/cells.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static bool is_empty(const char *cell) { return !cell || krigo_is_missing(cell); }

double krigo_parse_answer(const char *text) {
    static const char *const words[][2] = {
        {"false", "true"}, {"f", "t"}, {"no", "yes"}, {"n", "y"}, {"absent", "present"}};
    for (size_t k = 0; k < sizeof words / sizeof **words; k++) {
        if (strcasecmp(text, words[k / 2][k % 2]) == 0) {
            return (double)(k % 2);
        }
    }
    return NAN;
}

bool krigo_holds_answers(size_t count, const char *const *cells) {
    bool answered = false;
    for (size_t i = 0; i < count; i++) {
        if (is_empty(cells[i])) {
            continue;
        }
        answered |= !isnan(krigo_parse_answer(cells[i]));
        if (!answered || krigo_parse_cell(cells[i], 0, &(double){0}) != KRIGO_CELL_TEXT) {
            return false;
        }
    }
    return answered;
}

bool krigo_parse_flag(const char *text, int *side) {
    double flag = NAN;
    if (krigo_parse_cell(text, 0, &flag) == KRIGO_CELL_MISSING || strcmp(text, "=") == 0) {
        flag = 0;
    } else if (strcmp(text, "<") == 0 || strcasecmp(text, "ND") == 0 ||
               strcasecmp(text, "U") == 0) {
        flag = 1;
    } else if (isnan(flag)) {
        flag = krigo_parse_answer(text);
    }
    *side = strcmp(text, ">") == 0 ? 1 : flag == 1 ? -1 : 0;
    return *side != 0 || flag == 0;
}

bool krigo_names_flags(const char *name, const char *value) {
    static const char *const endings[] = {"_censored", ".censored", " censored", "_cens", "_nd"};
    const size_t stem = strlen(value);
    bool found = strcasecmp(name, "censored") == 0;
    for (size_t k = 0; k < sizeof endings / sizeof *endings; k++) {
        found |= strncasecmp(name, value, stem) == 0 && strcasecmp(name + stem, endings[k]) == 0;
    }
    return found;
}

static krigo_status read_value(krigo_context *context, const char *name, size_t row,
                               const char *cell, unsigned marks, double *value, double *other) {
    const krigo_limit limit = krigo_parse_limit(cell);
    if (limit.side && !*limit.number) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "%s, row %zu: '%.40s' does not say what the limit is. Write it as in %s.",
                         name, row + 1, cell, limit.side < 0 ? "<0.5" : ">100");
    }
    const krigo_cell_kind kind = krigo_parse_cell(limit.side ? limit.number : cell, marks, value);
    if (kind != KRIGO_CELL_NUMBER) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, NULL,
            kind == KRIGO_CELL_AMBIGUOUS
                ? "%s, row %zu: in '%.40s' the mark may set off decimals or thousands. "
                  "Write decimal points, and no marks between thousands."
                : "%s, row %zu: '%.40s' is neither a finite number nor a limit such as "
                  "<0.5. Correct it, or remove the row.",
            name, row + 1, cell);
    }
    *other = limit.side ? limit.side * (double)INFINITY : *value;
    return KRIGO_OK;
}

krigo_status krigo_read_values(krigo_context *context, const char *name, size_t count,
                               const char *const *cells, double *values, double *other_ends) {
    const bool answers = krigo_holds_answers(count, cells);
    unsigned marks = 0;
    for (size_t i = 0; i < count; i++) {
        if (cells[i]) {
            const krigo_limit limit = krigo_parse_limit(cells[i]);
            marks |= krigo_decimal_mark(limit.side ? limit.number : cells[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const bool empty = is_empty(cells[i]);
        values[i] = other_ends[i] = answers && !empty ? krigo_parse_answer(cells[i]) : NAN;
        if (!empty && isnan(values[i])) {
            KG_TRY(read_value(context, name, i, cells[i], marks, &values[i], &other_ends[i]));
        }
    }
    return KRIGO_OK;
}

krigo_status krigo_read_flags(krigo_context *context, const char *name, size_t count,
                              const char *const *cells, const double *values, double *other_ends) {
    for (size_t i = 0; i < count; i++) {
        int side = 0;
        if (cells[i] && !krigo_parse_flag(cells[i], &side)) {
            return KG_REFUSE(
                context, KRIGO_INVALID_INPUT, NULL,
                "%s, row %zu: '%.40s' does not say whether the value is a detection "
                "limit. Write 1, true, yes or < if it is, and else 0, false, no or nothing.",
                name, i + 1, cells[i]);
        }
        if (side && isnan(values[i])) {
            return KG_REFUSE(
                context, KRIGO_INVALID_INPUT, NULL,
                "%s marks row %zu as censored, but it has no value. Put its limit there.", name,
                i + 1);
        }
        other_ends[i] =
            side && other_ends[i] == values[i] ? side * (double)INFINITY : other_ends[i];
    }
    return KRIGO_OK;
}

krigo_status krigo_read_intervals(krigo_context *context, const char *name, size_t count,
                                  const size_t *lines, const double *low, const double *high,
                                  double *values, double *other_ends) {
    for (size_t i = 0; i < count; i++) {
        const double from = isnan(low[i]) ? -INFINITY : low[i];
        const double to = isnan(high[i]) ? INFINITY : high[i];
        if (from > to || from == INFINITY || to == -INFINITY) {
            return KG_REFUSE(
                context, KRIGO_INVALID_INPUT, NULL,
                "%s, %s: %.15g is above the interval's upper end, %.15g. Swap the two.", name,
                kg_row_name(lines, i).text, from, to);
        }
        values[i] = isfinite(to) ? to : isfinite(from) ? from : NAN;
        other_ends[i] = isfinite(to) ? from : isfinite(from) ? to : NAN;
    }
    return KRIGO_OK;
}
