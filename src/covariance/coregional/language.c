/* A kernel whose variances are matrices, read and written. */
#include "covariance/coregional/coregional.h"

#include "audit/matrix.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_VARIANCE 1e200

kg_kernel kg_product_alone(const kg_kernel *kernel, size_t first) {
    kg_kernel own = *kernel;
    const size_t end = kg_product_end(kernel, first);
    const int shift = kernel->terms[first].variance;
    own.term_count = end - first;
    own.parameter_count = 0;
    for (size_t p = (size_t)shift; p < kernel->parameter_count && kernel->parameters[p].term < end;
         p++) {
        own.parameters[own.parameter_count] = kernel->parameters[p];
        own.parameters[own.parameter_count++].term -= first;
    }
    for (size_t t = 0; t < own.term_count; t++) {
        kg_term *term = &own.terms[t];
        *term = kernel->terms[first + t];
        int *const indices[] = {&term->variance, &term->length,  &term->nu,  &term->period,
                                &term->ratio,    &term->azimuth, &term->dip, &term->roll};
        for (size_t k = 0; k < KG_COUNT(indices); k++) {
            *indices[k] -= *indices[k] < 0 ? 0 : shift;
        }
    }
    return own;
}

/* The test allows for round-off in the largest entries, so it is made on variables of one size. It
 * leaves `b` symmetric. */
static krigo_status check_matrix(krigo_context *context, const char *name, size_t m, kg_among *b) {
    double values[KRIGO_MAX_VARIABLES * KRIGO_MAX_VARIABLES] = {0}, sds[KRIGO_MAX_VARIABLES] = {0};
    for (size_t k = 0; k < m * m; k++) {
        values[k] = b->at[k / m][k % m];
        sds[k / m] = fmax(sqrt(fabs(b->at[k / m][k / m])), 1 / sqrt(LARGEST_VARIANCE));
    }
    const krigo_matrix matrix = {.rows = m, .columns = m, .values = values};
    KG_TRY(kg_audit_entries(context, name, &matrix, LARGEST_VARIANCE));
    for (size_t k = 0; k < m * m; k++) {
        const size_t i = k / m, j = k % m;
        values[k] = fmin(fmax(values[k] / sds[i] / sds[j], -LARGEST_VARIANCE), LARGEST_VARIANCE);
        b->at[i][j] = b->at[kg_min(i, j)][kg_max(i, j)];
    }
    char title[128] = "";
    kg_append(title, sizeof title, "%s, as correlations,", name);
    kg_arena scratch = {0};
    kg_mute(context);
    const krigo_status status = kg_audit_matrix(context, &scratch, title, &matrix, NULL, NULL);
    kg_unmute(context);
    kg_arena_free(&scratch);
    if (status != KRIGO_INVALID_MODEL) {
        return status;
    }
    for (size_t v = 0; context->witness_length == m && v < m; v++) {
        context->witness[v] /= sds[v];
    }
    return KG_REFUSE(context, status, KG_VALIDITY,
                     "%s is no covariance: it must be symmetric, and give no combination of the "
                     "variables a negative variance. Keep each entry within the root of the "
                     "product of its two variances, or leave the matrix out to be fitted.",
                     name);
}

static bool accept(const char **at, char symbol) {
    *at += strspn(*at, " \t\r\n");
    return **at == symbol && ++*at;
}

static bool read_matrix(const char *at, size_t count, kg_among *b) {
    bool sound = true;
    for (size_t i = 0; sound && i < count; i++) {
        sound = accept(&at, i ? ',' : '[');
        for (size_t j = 0; sound && j < count; j++) {
            char *end = NULL;
            sound = accept(&at, j ? ',' : '[');
            b->at[i][j] = strtod(at, &end);
            sound = sound && end != at;
            at = end;
        }
        sound = sound && accept(&at, ']');
    }
    return sound && accept(&at, ']');
}

static krigo_status take_structure(krigo_context *context, const char *text, size_t first,
                                   kg_coregional *lmc) {
    const size_t m = lmc->variables;
    kg_among *b = &lmc->b[lmc->count++];
    size_t matrices = 0, at = 0;
    bool scalar = false;
    for (size_t t = first; t < kg_product_end(&lmc->kernel, first); t++) {
        const kg_term *term = &lmc->kernel.terms[t];
        kg_parameter *variance = &lmc->kernel.parameters[term->variance];
        matrices += term->matrix_at > 0;
        at = kg_max(at, term->matrix_at);
        b->open |= variance->free;
        scalar |= !variance->free && variance->value != 1;
        variance->value = 1;
        variance->free = false;
    }
    b->open &= matrices == 0;
    const locale_t before = kg_enter_c_locale();
    const bool sound = !scalar && (b->open || (matrices == 1 && read_matrix(text + at, m, b)));
    kg_leave_c_locale(before);
    const char *family = kg_family_name(lmc->kernel.terms[first].family);
    if (!sound) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "With %zu variables, the variance of the kernel's %s term is a matrix of "
                         "%zu × %zu numbers, and a product has one. Write it row by row, as "
                         "variance=[[1, 0.5], [0.5, 2]] is for two, or leave it out to be fitted.",
                         m, family, m, m);
    }
    char name[64] = "";
    kg_append(name, sizeof name, "The variance of the kernel's %s term", family);
    return b->open ? KRIGO_OK : check_matrix(context, name, m, b);
}

krigo_status kg_coregional_parse(krigo_context *context, const krigo_model_spec *spec,
                                 kg_coregional *lmc) {
    *lmc = (kg_coregional){.variables = spec->variable_count};
    KG_TRY(kg_kernel_parse_for(context, spec->kernel, spec, &lmc->kernel));
    for (size_t t = 0; t < lmc->kernel.term_count; t = kg_product_end(&lmc->kernel, t)) {
        if (lmc->count == kg_most_structures(lmc->variables)) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                             "With %zu variables a kernel is limited to a sum of %zu terms or "
                             "products. Use fewer.",
                             lmc->variables, lmc->count);
        }
        KG_TRY(take_structure(context, spec->kernel, t, lmc));
    }
    return KRIGO_OK;
}

static void append_matrix(const kg_among *b, size_t count, char *text, size_t size) {
    const locale_t before = kg_enter_c_locale();
    for (size_t k = 0; k < count * count; k++) {
        const kg_parameter entry = {.value = b->at[k / count][k % count]};
        kg_append(text, size, "%s%s",
                  k == 0      ? "[["
                  : k % count ? ", "
                              : "], [",
                  kg_spell(&entry).text);
    }
    kg_append(text, size, "]]");
    kg_leave_c_locale(before);
}

const char *kg_coregional_format(kg_arena *arena, const kg_coregional *lmc) {
    const char *plain = kg_kernel_format(arena, &lmc->kernel);
    const size_t size =
        plain ? strlen(plain) + lmc->count * 32 * kg_triangle(2 * lmc->variables) : 0;
    char *text = plain ? KG_NEW(arena, char, size) : NULL;
    for (size_t s = 0, t = 0; text && s < lmc->count; s++, t = kg_product_end(&lmc->kernel, t)) {
        const kg_kernel product = kg_product_alone(&lmc->kernel, t);
        const char *own = kg_kernel_format(arena, &product);
        if (!own) {
            return NULL;
        }
        const int head = (int)strcspn(own, "=") + 1; /* it goes on with the variance, 1 */
        kg_append(text, size, "%s%.*s%s", s ? " + " : "", head, own, lmc->b[s].open ? "fit" : "");
        if (!lmc->b[s].open) {
            append_matrix(&lmc->b[s], lmc->variables, text, size);
        }
        kg_append(text, size, "%s", own + head + 1);
    }
    return text;
}

kg_kernel kg_coregional_own(const kg_coregional *lmc, size_t variable) {
    kg_kernel own = lmc->kernel;
    for (size_t s = 0, t = 0; s < lmc->count; s++, t = kg_product_end(&own, t)) {
        kg_parameter *variance = &own.parameters[own.terms[t].variance];
        variance->free = lmc->b[s].open;
        variance->value = variance->free ? NAN : fmax(lmc->b[s].at[variable][variable], 0);
    }
    return own;
}

bool kg_coregional_is_complete(const kg_coregional *lmc) {
    const kg_kernel own = kg_coregional_own(lmc, 0);
    return lmc->count > 0 && kg_kernel_free_count(&own) == 0;
}
