/* From a kernel as written to a kg_kernel: what each term may have, and what is left to fit. */
#include "covariance/stationary/syntax.h"

#include "geometry/points.h"

#include <math.h>

static double written_value(const kg_syntax *syntax, const kg_written_term *term, kg_role role,
                            size_t i) {
    return term->count[role] ? syntax->numbers[term->first[role] + i] : NAN;
}

static krigo_status check_axes(krigo_context *context, const kg_kernel *kernel,
                               const kg_written_term *term) {
    const char *name = kg_family_name(term->family);
    const size_t lengths = term->count[KG_LENGTH];
    const bool rotated = term->count[KG_RATIO] || term->count[KG_AZIMUTH];
    if (kernel->geometry == KRIGO_SPHERE && (rotated || lengths > 1)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "On the sphere the %s term takes one length, in km, and no ratio or "
                         "azimuth. For anisotropy, project the coordinates and use the plane.",
                         name);
    }
    if (lengths > 1 && lengths != kernel->dimensions) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The kernel's %s term has %zu lengths, but the number of coordinates is "
                         "%zu. Give one length, or one for each coordinate.",
                         name, lengths, kernel->dimensions);
    }
    if (rotated && kernel->dimensions != 2) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "A ratio and an azimuth need exactly 2 coordinates, not %zu. Give the %s "
                         "term a length for each coordinate instead: length=[a, b, ...].",
                         kernel->dimensions, name);
    }
    if (rotated && lengths > 1) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "The kernel's %s term has both a length for each axis and a rotation. "
                         "Give one length, that of the major axis, with ratio and azimuth.",
                         name);
    }
    return KRIGO_OK;
}

static krigo_status check_term(krigo_context *context, const kg_kernel *kernel,
                               const kg_syntax *syntax, const kg_written_term *term) {
    KG_TRY(check_axes(context, kernel, term));
    if (term->lists_lengths && term->count[KG_LENGTH] == 1 && kernel->geometry == KRIGO_PLANE &&
        kernel->dimensions > 1 && isnan(written_value(syntax, term, KG_LENGTH, 0))) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The kernel's %s term has length=[fit], but there are %zu coordinates. "
                         "For a length along each, write fit %zu times, as in length=[fit, fit%s]; "
                         "for one length along all, write length=fit.",
                         kg_family_name(term->family), kernel->dimensions, kernel->dimensions,
                         kernel->dimensions > 2 ? ", ..." : "");
    }
    if (term->count[KG_AZIMUTH] && !term->count[KG_RATIO]) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "The azimuth of the kernel's %s term has no effect without a ratio. Add "
                         "one, such as ratio=0.5 or ratio=fit.",
                         kg_family_name(term->family));
    }
    const double ratio = written_value(syntax, term, KG_RATIO, 0);
    if (ratio > 1) {
        return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                         "The ratio of the kernel's %s term is %g, but the minor length over the "
                         "major is at most 1. Write ratio=%g, with the longer length and its "
                         "azimuth.",
                         kg_family_name(term->family), ratio, 1 / ratio);
    }
    if (term->family == KG_SPHERICAL && kernel->dimensions > 3) {
        return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                         "The spherical kernel is a valid covariance in up to 3 dimensions, not in "
                         "%zu. Use exponential, which is as rough and is valid in any number.",
                         kernel->dimensions);
    }
    return KRIGO_OK;
}

static bool is_shared(const kg_syntax *syntax, size_t term) {
    size_t uses = 0;
    for (size_t p = 0; p < syntax->sum.count; p++) {
        uses += syntax->sum.products[p] >> term & 1U;
    }
    return uses > 1;
}

/* The term that carries the product's free variance: the first that leaves it out, and by
 * preference one that no other product shares. */
static size_t variance_carrier(const kg_syntax *syntax, uint32_t product) {
    size_t carrier = KG_MAX_TERMS;
    for (size_t t = 0; t < syntax->term_count; t++) {
        if ((product >> t & 1U) &&
            isnan(written_value(syntax, &syntax->terms[t], KG_VARIANCE, 0))) {
            if (!is_shared(syntax, t)) {
                return t;
            }
            carrier = kg_min(carrier, t);
        }
    }
    return carrier;
}

static krigo_status add_parameter(krigo_context *context, kg_parameter parameter, bool shared,
                                  kg_kernel *kernel) {
    if (kernel->parameter_count == KG_MAX_PARAMETERS) {
        return KG_REFUSE_LARGE_KERNEL(context);
    }
    if (shared && parameter.free) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "The kernel's %s term multiplies a sum in brackets, so its %s cannot be "
                         "fitted as one number. State it, or multiply the brackets out to fit one "
                         "for each product.",
                         kg_family_name(kernel->terms[parameter.term].family),
                         kg_role_name(parameter.role));
    }
    kernel->parameters[kernel->parameter_count++] = parameter;
    return KRIGO_OK;
}

static krigo_status add_term(krigo_context *context, const kg_syntax *syntax, uint32_t product,
                             size_t t, kg_kernel *kernel) {
    if (kernel->term_count == KG_MAX_TERMS) {
        return KG_REFUSE_LARGE_KERNEL(context);
    }
    const kg_written_term *written = &syntax->terms[t];
    kg_term *term = &kernel->terms[kernel->term_count];
    *term = (kg_term){.family = written->family, .starts_product = product % (1U << t) == 0};
    int *const indices[] = {&term->variance, &term->length, &term->nu,
                            &term->period,   &term->ratio,  &term->azimuth};
    for (kg_role role = KG_VARIANCE; role <= KG_AZIMUTH; role++) {
        const bool present = role >= KG_RATIO ? written->count[KG_RATIO] > 0
                                              : kg_family_takes(written->family, role);
        const size_t count = present ? kg_max(written->count[role], 1) : 0;
        *indices[role] = present ? (int)kernel->parameter_count : -1;
        term->length_count += role == KG_LENGTH ? count : 0;
        for (size_t i = 0; i < count; i++) {
            double value = written_value(syntax, written, role, i);
            if (role == KG_AZIMUTH && !written->count[role]) {
                value = 0;
            } else if (role == KG_VARIANCE && isnan(value) &&
                       t != variance_carrier(syntax, product)) {
                value = 1;
            }
            const kg_parameter parameter = {role, kernel->term_count, i, value, isnan(value)};
            KG_TRY(add_parameter(context, parameter, is_shared(syntax, t), kernel));
        }
    }
    kernel->term_count++;
    return KRIGO_OK;
}

krigo_status kg_kernel_parse(krigo_context *context, const char *text, krigo_geometry geometry,
                             size_t dimensions, kg_kernel *kernel) {
    kg_syntax syntax;
    KG_TRY(kg_syntax_read(context, text, &syntax));
    *kernel =
        (kg_kernel){.geometry = geometry, .dimensions = kg_space_dimensions(geometry, dimensions)};
    for (size_t t = 0; t < syntax.term_count; t++) {
        KG_TRY(check_term(context, kernel, &syntax, &syntax.terms[t]));
    }
    for (size_t p = 0; p < syntax.sum.count; p++) {
        for (size_t t = 0; t < syntax.term_count; t++) {
            if (syntax.sum.products[p] >> t & 1U) {
                KG_TRY(add_term(context, &syntax, syntax.sum.products[p], t, kernel));
            }
        }
    }
    return kg_kernel_check(context, kernel);
}
