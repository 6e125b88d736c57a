/* How several variables go together: each matrix of their model, as correlations. */
#include "io/rounding.h"
#include "report/page.h"

#include <string.h>

/* What follows `word` in `text`; NULL if it does not start so. */
static const char *after(const char *text, const char *word) {
    return text && strncmp(text, word, strlen(word)) == 0 ? text + strlen(word) : NULL;
}

/* The parameter "`stem`[a,b]", of whose stem `length` bytes count; NaN if there is none. */
static double entry(const krigo_model *model, const char *stem, size_t length, size_t a, size_t b) {
    const char *const *names = krigo_model_describe(model)->variable_names;
    size_t count = 0;
    const krigo_parameter *parameters = krigo_model_parameters(model, &count);
    for (const krigo_parameter *p = parameters; p < parameters + count; p++) {
        const char *rest = strncmp(p->name, stem, length) == 0 ? p->name + length : NULL;
        if (after(after(after(after(after(rest, "["), names[a]), ","), names[b]), "]")) {
            return p->value;
        }
    }
    return NAN;
}

/* `stem` names a kernel term's variances, or else the noise's correlations. */
static void write_matrix(FILE *out, const krigo_model *model, const char *stem, size_t length,
                         bool noise) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    char term[64];
    snprintf(term, sizeof term, "%.*s", (int)strcspn(stem, "."), stem);
    html(out, "<div class=\"table\"><table class=\"correlations\">\n<tr><th><code>%s</code><th>sd",
         term);
    for (size_t b = 0; b + 1 < spec->variable_count; b++) {
        html(out, "<th>%s", spec->variable_names[b]);
    }
    for (size_t a = 0; a < spec->variable_count; a++) {
        const double sd = noise ? krigo_model_describe(krigo_model_variable(model, a))->noise_sd
                                : sqrt(entry(model, stem, length, a, a));
        html(out, "\n<tr><td>%s<td>%s", spec->variable_names[a], cli_shown(sd, sd).text);
        for (size_t b = 0; b < a; b++) {
            const double value = entry(model, stem, length, b, a);
            html(out, "<td>%.2f",
                 noise ? value : value / sd / sqrt(entry(model, stem, length, b, b)));
        }
        for (size_t b = a; b + 1 < spec->variable_count; b++) {
            html(out, "<td>");
        }
    }
    html(out, "\n</table></div>\n");
}

void page_correlations(report_page *page, const krigo_model *model) {
    static const char noise[] = "noise.correlation";
    const char *first = krigo_model_describe(model)->variable_names[0];
    size_t count = 0;
    const krigo_parameter *parameters = krigo_model_parameters(model, &count);
    html(page->body,
         "<p>Each part of the model gives every variable a standard deviation, on its own scale, "
         "and every two a correlation. Where that is near 1 or −1, readings of one tell about the "
         "other.</p>\n");
    for (const krigo_parameter *p = parameters; p < parameters + count; p++) {
        const char *indices = after(strchr(p->name, '.'), ".variance[");
        if (after(after(after(after(indices, first), ","), first), "]")) {
            write_matrix(page->body, model, p->name, (size_t)(indices - 1 - p->name), false);
        }
    }
    if (!isnan(entry(model, noise, strlen(noise), 0, 1))) {
        write_matrix(page->body, model, noise, strlen(noise), true);
    }
}
