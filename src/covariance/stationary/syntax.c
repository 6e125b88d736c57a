/* Recursive descent over
 *     sum     = product {"+" product}
 *     product = factor {"*" factor}
 *     factor  = "(" sum ")" | name ["(" [setting {"," setting}] ")"]
 *     setting = name "=" (value | "[" value {"," value} "]")
 *             | "length" "=" "each" | "variance" "=" matrix
 *             | "on" "=" ("space" | "time" | "[" coordinate {"," coordinate} "]")
 *     value   = number | "fit"
 * A coordinate is a column's name, quoted as in CSV if need be, or a number from 1. */
#include "covariance/stationary/syntax.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    krigo_context *context;
    const char *text;
    const char *at;
    kg_syntax *syntax;
    const krigo_model_spec *spec;
} reader;

enum { QUOTED = 40 };

bool kg_family_takes(kg_family family, kg_role role) {
    switch (role) {
    case KG_VARIANCE:
        return true;
    case KG_LENGTH:
        return family != KG_NUGGET;
    case KG_NU:
        return family == KG_MATERN;
    case KG_PERIOD:
        return family == KG_PERIODIC;
    default:
        return family != KG_NUGGET && family != KG_PERIODIC;
    }
}

static void skip_spaces(reader *in) { in->at += strspn(in->at, " \t\r\n"); }

static bool accept(reader *in, char symbol) {
    skip_spaces(in);
    const bool found = *in->at == symbol;
    in->at += found;
    return found;
}

static size_t word_length(reader *in) {
    skip_spaces(in);
    return strspn(in->at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
}

static bool accept_word(reader *in, const char *word) {
    const size_t length = word_length(in);
    const bool found = length == strlen(word) && !strncasecmp(in->at, word, length);
    in->at += found ? length : 0;
    return found;
}

static krigo_status expected(reader *in, const char *what) {
    char excerpt[QUOTED] = "";
    kg_append(excerpt, sizeof excerpt, "%s", in->at);
    return KG_REFUSE(in->context, KRIGO_INVALID_INPUT, NULL,
                     "The kernel needs %s at character %zu, where it %s%s%s. Write it like "
                     "matern32(variance=2, length=300) + nugget.",
                     what, (size_t)(in->at - in->text) + 1, *in->at ? "has \"" : "ends", excerpt,
                     *in->at ? "\"" : "");
}

static krigo_status add_number(reader *in, double value) {
    if (in->syntax->number_count == KG_MAX_PARAMETERS) {
        return KG_REFUSE_LARGE_KERNEL(in->context);
    }
    in->syntax->numbers[in->syntax->number_count++] = value;
    return KRIGO_OK;
}

static krigo_status read_value(reader *in) {
    double value = NAN;
    if (!accept_word(in, "fit")) {
        char *end = NULL;
        value = strtod(in->at, &end);
        if (end == in->at || !isfinite(value)) {
            return expected(in, "a finite number or the word fit");
        }
        in->at = end;
    }
    return add_number(in, value);
}

static const char *written_name(int role) {
    return role == KG_TIME_LENGTH ? "time_length" : kg_role_name((kg_role)role);
}

static krigo_status read_role(reader *in, kg_family family, int *role) {
    char choices[128] = "";
    for (*role = KG_VARIANCE; *role < KG_ROLE_COUNT; ++*role) {
        if (kg_family_takes(family, *role == KG_TIME_LENGTH ? KG_LENGTH : (kg_role)*role)) {
            if (accept_word(in, written_name(*role))) {
                return KRIGO_OK;
            }
            kg_append(choices, sizeof choices, "%s%s", *choices ? ", " : "", written_name(*role));
        }
    }
    const size_t length = word_length(in);
    if (length == 0 || (*in->at >= '0' && *in->at <= '9')) {
        return expected(in, "a parameter's name");
    }
    return KG_REFUSE(in->context, KRIGO_INVALID_INPUT, NULL,
                     "The %s kernel has no parameter \"%.*s\". Its parameters are: %s, on. A list "
                     "goes in brackets, as in on=[x, y].",
                     kg_family_name(family), (int)kg_min(length, QUOTED), in->at, choices);
}

static const char *name_of(const reader *in, size_t coordinate) {
    const char *const *names = in->spec->coordinate_names;
    return names && names[coordinate] ? names[coordinate] : "";
}

/* Into `name`, which has room for the whole text. Returns whether it was quoted. */
static bool read_name(reader *in, const char *ends, char *name) {
    const bool quoted = accept(in, '"');
    size_t length = 0;
    while (*in->at && (quoted ? *in->at != '"' || in->at[1] == '"' : !strchr(ends, *in->at))) {
        in->at += quoted && *in->at == '"';
        name[length++] = *in->at++;
    }
    in->at += quoted && *in->at;
    while (!quoted && length > 0 && strchr(" \t\r\n", name[length - 1])) {
        length--;
    }
    name[length] = '\0';
    return quoted;
}

/* The very name first, then in any letter case, then a number. */
static size_t coordinate_called(const reader *in, const char *name, bool quoted) {
    const size_t count = in->spec->dimensions;
    for (size_t k = 0; name[0] && k < 2 * count; k++) {
        const char *own = name_of(in, k % count);
        if ((k < count ? strcmp(name, own) : strcasecmp(name, own)) == 0) {
            return k % count;
        }
    }
    char *end = NULL;
    const size_t number = strtoul(name, &end, 10);
    return !quoted && !*end && number >= 1 && number <= count ? number - 1 : count;
}

static krigo_status read_coordinate(reader *in, const char *ends, kg_written_term *term) {
    char name[KG_MAX_KERNEL_TEXT + 1];
    const bool quoted = read_name(in, ends, name);
    const size_t coordinate = coordinate_called(in, name, quoted);
    if (coordinate == in->spec->dimensions) {
        char known[256] = "";
        for (size_t c = 0; in->spec->coordinate_names && c < in->spec->dimensions; c++) {
            kg_append(known, sizeof known, "%s, ", name_of(in, c));
        }
        char excerpt[QUOTED] = "";
        kg_append(excerpt, sizeof excerpt, "%s", name);
        return KG_REFUSE(in->context, KRIGO_INVALID_INPUT, NULL,
                         "The kernel's %s term is on \"%s\", which is no coordinate. Write %s%sa "
                         "number from 1 to %zu.",
                         kg_family_name(term->family), excerpt, known, *known ? "or " : "",
                         in->spec->dimensions);
    }
    if (memchr(term->on, (int)coordinate, term->on_count)) {
        return KG_REFUSE(in->context, KRIGO_INVALID_INPUT, NULL,
                         "The kernel's %s term is on coordinate %zu twice. List it once.",
                         kg_family_name(term->family), coordinate + 1);
    }
    term->on[term->on_count++] = (uint8_t)coordinate;
    return KRIGO_OK;
}

/* Time is the model's, or else the coordinate of that name; space is all the others. */
static krigo_status read_on(reader *in, kg_written_term *term) {
    if (term->on_count > 0 || !accept(in, '=')) {
        return expected(in, term->on_count > 0 ? "only one `on` in a term" : "\"=\"");
    }
    if (accept(in, '[')) {
        do {
            KG_TRY(read_coordinate(in, ",]", term));
        } while (accept(in, ','));
        return accept(in, ']') ? KRIGO_OK : expected(in, "\",\" or \"]\"");
    }
    const bool time = accept_word(in, "time");
    if (!time && !accept_word(in, "space")) {
        return read_coordinate(in, ",)", term);
    }
    const size_t clock =
        in->spec->time ? in->spec->dimensions - 1 : coordinate_called(in, "time", true);
    if (!time && clock == in->spec->dimensions && clock > 2) {
        return KG_REFUSE(
            in->context, KRIGO_INVALID_INPUT, NULL,
            "The kernel's %s term is on space, but no coordinate is called time, so it would see "
            "all %zu. Name those that you mean, as in on=[x, y], or leave `on` out.",
            kg_family_name(term->family), clock);
    }
    for (size_t c = 0; c < in->spec->dimensions; c++) {
        if ((c == clock) == time) {
            term->on[term->on_count++] = (uint8_t)c;
        }
    }
    return term->on_count > 0
               ? KRIGO_OK
               : KG_REFUSE(in->context, KRIGO_INVALID_INPUT, NULL,
                           "The kernel's %s term is on %s, but %s coordinate is called time. Name "
                           "its coordinates, as in on=day or on=[x, y].",
                           kg_family_name(term->family), time ? "time" : "space",
                           time ? "no" : "the only");
}

/* The term gets the variance 1, and coregional/ reads the numbers. */
static krigo_status pass_matrix(reader *in, kg_written_term *term) {
    if (in->spec->variable_count < 2) {
        return KG_REFUSE(in->context, KRIGO_INVALID_INPUT, NULL,
                         "The variance of the kernel's %s term is in brackets, but there is one "
                         "variable. Give a number, or name several variables, as in --value a,b.",
                         kg_family_name(term->family));
    }
    term->matrix_at = (size_t)(in->at - in->text) - 1;
    for (size_t depth = 1; depth > 0; in->at++) {
        if (!*in->at || *in->at == ')') {
            return expected(in, "\"]\"");
        }
        depth = depth + (*in->at == '[') - (*in->at == ']');
    }
    term->first[KG_VARIANCE] = in->syntax->number_count;
    term->count[KG_VARIANCE] = 1;
    return add_number(in, 1);
}

static krigo_status read_setting(reader *in, kg_written_term *term) {
    if (accept_word(in, "on")) {
        return read_on(in, term);
    }
    int role = KG_VARIANCE;
    KG_TRY(read_role(in, term->family, &role));
    if (term->count[role]) {
        return KG_REFUSE(in->context, KRIGO_INVALID_INPUT, NULL,
                         "The kernel's %s term gives its %s twice. Keep one.",
                         kg_family_name(term->family), written_name(role));
    }
    if (!accept(in, '=')) {
        return expected(in, "\"=\"");
    }
    if (role == KG_VARIANCE && accept(in, '[')) {
        return pass_matrix(in, term);
    }
    if (role == KG_LENGTH && accept_word(in, "each")) {
        term->each_length = true;
        term->first[role] = in->syntax->number_count;
        term->count[role] = 1;
        return add_number(in, NAN);
    }
    const bool list = role == KG_LENGTH && accept(in, '[');
    term->lists_lengths = term->lists_lengths || list;
    term->first[role] = in->syntax->number_count;
    do {
        KG_TRY(read_value(in));
        term->count[role]++;
    } while (list && accept(in, ','));
    return !list || accept(in, ']') ? KRIGO_OK : expected(in, "\",\" or \"]\"");
}

static krigo_status read_family(reader *in, kg_family *family) {
    char choices[128] = "";
    for (*family = KG_EXPONENTIAL; *family <= KG_NUGGET; ++*family) {
        if (accept_word(in, kg_family_name(*family))) {
            return KRIGO_OK;
        }
        kg_append(choices, sizeof choices, "%s%s", *choices ? ", " : "", kg_family_name(*family));
    }
    const size_t length = word_length(in);
    if (length == 0 || (*in->at >= '0' && *in->at <= '9')) {
        return expected(in, "a kernel's name");
    }
    return KG_REFUSE(in->context, KRIGO_INVALID_INPUT, NULL,
                     "There is no kernel called \"%.*s\". The kernels are: %s.",
                     (int)kg_min(length, QUOTED), in->at, choices);
}

static krigo_status read_term(reader *in, kg_written_sum *sum) {
    kg_written_term term = {0};
    KG_TRY(read_family(in, &term.family));
    if (accept(in, '(') && !accept(in, ')')) {
        do {
            KG_TRY(read_setting(in, &term));
        } while (accept(in, ','));
        if (!accept(in, ')')) {
            return expected(in, "\",\" or \")\"");
        }
    }
    if (in->syntax->term_count == KG_MAX_TERMS) {
        return KG_REFUSE_LARGE_KERNEL(in->context);
    }
    for (const size_t listed = term.on_count; !listed && term.on_count < in->spec->dimensions;) {
        term.on[term.on_count] = (uint8_t)term.on_count;
        term.on_count++;
    }
    *sum = (kg_written_sum){1, {UINT32_C(1) << in->syntax->term_count}};
    in->syntax->terms[in->syntax->term_count++] = term;
    return KRIGO_OK;
}

static krigo_status read_sum(reader *in, int depth, kg_written_sum *sum);

static krigo_status read_factor(reader *in, int depth, kg_written_sum *sum) {
    if (!accept(in, '(')) {
        return read_term(in, sum);
    }
    if (depth == KG_MAX_NESTING) {
        return KG_REFUSE(in->context, KRIGO_INVALID_INPUT, NULL,
                         "The kernel's brackets are nested past the limit of %d levels. Write it "
                         "as a sum of products.",
                         KG_MAX_NESTING);
    }
    KG_TRY(read_sum(in, depth + 1, sum));
    return accept(in, ')') ? KRIGO_OK : expected(in, "\"+\", \"*\" or \")\"");
}

/* Appends the next product to `sum`, multiplied out. */
static krigo_status read_product(reader *in, int depth, kg_written_sum *sum) {
    kg_written_sum so_far = {1, {0}};
    do {
        kg_written_sum factor = {0};
        KG_TRY(read_factor(in, depth, &factor));
        if (sum->count + so_far.count * factor.count > KG_MAX_TERMS) {
            return KG_REFUSE_LARGE_KERNEL(in->context);
        }
        const kg_written_sum left = so_far;
        so_far.count = 0;
        for (size_t i = 0; i < left.count; i++) {
            for (size_t j = 0; j < factor.count; j++) {
                so_far.products[so_far.count++] = left.products[i] | factor.products[j];
            }
        }
    } while (accept(in, '*'));
    for (size_t i = 0; i < so_far.count; i++) {
        sum->products[sum->count++] = so_far.products[i];
    }
    return KRIGO_OK;
}

static krigo_status read_sum(reader *in, int depth, kg_written_sum *sum) {
    do {
        KG_TRY(read_product(in, depth, sum));
    } while (accept(in, '+'));
    return KRIGO_OK;
}

krigo_status kg_syntax_read(krigo_context *context, const char *text, const krigo_model_spec *spec,
                            kg_syntax *syntax) {
    if (strnlen(text, KG_MAX_KERNEL_TEXT + 1) > KG_MAX_KERNEL_TEXT) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "The kernel is longer than the limit of %d characters. Use fewer terms.",
                         KG_MAX_KERNEL_TEXT);
    }
    *syntax = (kg_syntax){0};
    reader in = {context, text, text, syntax, spec};
    const locale_t before = kg_enter_c_locale();
    const krigo_status status = read_sum(&in, 0, &syntax->sum);
    kg_leave_c_locale(before);
    KG_TRY(status);
    return *in.at ? expected(&in, "\"+\" or \"*\"") : KRIGO_OK;
}
