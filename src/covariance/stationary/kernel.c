#include "covariance/stationary/kernel.h"

#include "base/text.h"
#include "numeric/dd.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *kg_family_name(kg_family family) {
    static const char *const names[] = {"exponential", "matern32",  "matern52", "matern",
                                        "gaussian",    "spherical", "periodic", "nugget"};
    return names[family];
}

const char *kg_role_name(kg_role role) {
    static const char *const names[] = {"variance", "length", "nu", "period", "ratio", "azimuth"};
    return names[role];
}

size_t kg_kernel_free_count(const kg_kernel *kernel) {
    size_t count = 0;
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        count += kernel->parameters[p].free;
    }
    return count;
}

size_t kg_product_end(const kg_kernel *kernel, size_t first) {
    size_t end = first + 1;
    while (end < kernel->term_count && !kernel->terms[end].starts_product) {
        end++;
    }
    return end;
}

bool kg_product_is_nugget(const kg_kernel *kernel, size_t first) {
    for (size_t t = first, end = kg_product_end(kernel, first); t < end; t++) {
        if (kernel->terms[t].family == KG_NUGGET) {
            return true;
        }
    }
    return false;
}

static double summed_variance(const kg_kernel *kernel, bool nuggets_only) {
    double sum = 0;
    for (size_t first = 0; first < kernel->term_count; first = kg_product_end(kernel, first)) {
        double product = 1;
        for (size_t t = first, end = kg_product_end(kernel, first); t < end; t++) {
            product *= kernel->parameters[kernel->terms[t].variance].value;
        }
        sum += !nuggets_only || kg_product_is_nugget(kernel, first) ? product : 0;
    }
    return sum;
}

double kg_kernel_variance(const kg_kernel *kernel) { return summed_variance(kernel, false); }
double kg_kernel_nugget(const kg_kernel *kernel) { return summed_variance(kernel, true); }

void kg_term_metric(const kg_kernel *kernel, size_t term, double *a) {
    const kg_term *t = &kernel->terms[term];
    const kg_parameter *lengths = &kernel->parameters[t->length];
    const size_t d = kernel->dimensions;
    if (t->ratio >= 0) {
        const kg_dd_angle angle = kg_dd_sincos(kg_dd_of(kernel->parameters[t->azimuth].value), 360);
        const double minor = lengths->value * kernel->parameters[t->ratio].value;
        a[0] = angle.sine.hi / lengths->value;
        a[1] = angle.cosine.hi / lengths->value;
        a[2] = angle.cosine.hi / minor;
        a[3] = -angle.sine.hi / minor;
        return;
    }
    memset(a, 0, d * d * sizeof *a);
    for (size_t axis = 0; axis < d; axis++) {
        a[axis * d + axis] = 1 / lengths[t->length_count > 1 ? axis : 0].value;
    }
}

static krigo_status check_parameter(krigo_context *context, const kg_kernel *kernel,
                                    const kg_parameter *parameter) {
    static const double limits[][2] = {[KG_VARIANCE] = {0, INFINITY},
                                       [KG_LENGTH] = {KG_MIN_LENGTH, KG_MAX_LENGTH},
                                       [KG_NU] = {KG_MIN_NU, KG_MAX_NU},
                                       [KG_PERIOD] = {KG_MIN_LENGTH, KG_MAX_LENGTH},
                                       [KG_RATIO] = {KG_MIN_RATIO, 1 / KG_MIN_RATIO},
                                       [KG_AZIMUTH] = {-1e9, 1e9}};
    const double *limit = limits[parameter->role];
    const double value = parameter->value;
    const char *name = kg_role_name(parameter->role);
    const char *family = kg_family_name(kernel->terms[parameter->term].family);
    if (isnan(value) || (value >= limit[0] && value <= limit[1])) {
        return KRIGO_OK;
    }
    if (value <= 0 && limit[0] >= 0) {
        return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                         "The %s of the kernel's %s term is %g, which no covariance can have. Give "
                         "a positive %s, or write %s=fit.",
                         name, family, value, name, name);
    }
    return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_VALIDITY,
                     "The %s of the kernel's %s term is %g, but it must lie between %g and %g. %s",
                     name, family, value, limit[0], limit[1],
                     parameter->role == KG_NU && value > 1 ? "For a smoother field use gaussian."
                                                           : "Give a value in that range.");
}

krigo_status kg_kernel_check(krigo_context *context, const kg_kernel *kernel) {
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        KG_TRY(check_parameter(context, kernel, &kernel->parameters[p]));
    }
    if (isinf(kg_kernel_variance(kernel))) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_VALIDITY,
                         "The kernel's total variance is too large for a double. Give the values "
                         "in larger units.");
    }
    return KRIGO_OK;
}

/* The fewest digits that read back to `value`: %g drops trailing zeros, so 15 covers all below. */
static kg_label spell(const kg_parameter *parameter) {
    kg_label label = {"fit"};
    for (int digits = 15; !parameter->free && digits <= 17; digits++) {
        (void)snprintf(label.text, sizeof label.text, "%.*g", digits, parameter->value);
        if (strtod(label.text, NULL) == parameter->value) {
            break;
        }
    }
    return label;
}

static void append_term(const kg_kernel *kernel, size_t t, char *text, size_t size) {
    const kg_term *term = &kernel->terms[t];
    const int indices[] = {term->variance, term->length, term->nu,
                           term->period,   term->ratio,  term->azimuth};
    kg_append(text, size, "%s(", kg_family_name(term->family));
    for (kg_role role = KG_VARIANCE; role <= KG_AZIMUTH; role++) {
        if (indices[role] < 0) {
            continue;
        }
        const size_t count = role == KG_LENGTH ? term->length_count : 1;
        kg_append(text, size, "%s%s=%s", role == KG_VARIANCE ? "" : ", ", kg_role_name(role),
                  count > 1 ? "[" : "");
        for (size_t i = 0; i < count; i++) {
            kg_append(text, size, "%s%s", i ? ", " : "",
                      spell(&kernel->parameters[(size_t)indices[role] + i]).text);
        }
        kg_append(text, size, "%s", count > 1 ? "]" : "");
    }
    kg_append(text, size, ")");
}

char *kg_kernel_format(kg_arena *arena, const kg_kernel *kernel) {
    const size_t size = 1 + 24 * kernel->term_count + 40 * kernel->parameter_count;
    char *text = KG_NEW(arena, char, size);
    const locale_t plain = text ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;
    if (!plain) {
        arena->exhausted = true;
        return NULL;
    }
    const locale_t before = uselocale(plain);
    for (size_t t = 0; t < kernel->term_count; t++) {
        if (t > 0) {
            kg_append(text, size, "%s", kernel->terms[t].starts_product ? " + " : " * ");
        }
        append_term(kernel, t, text, size);
    }
    uselocale(before);
    freelocale(plain);
    return text;
}
