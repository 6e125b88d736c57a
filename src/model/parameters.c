#include "model/parameters.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

/* As in krigo_parameter. NULL if the arena is exhausted. */
static const char *row_title(kg_arena *arena, const kg_parameters *table, krigo_family family,
                             size_t row) {
    const kg_kernel *kernel = &table->kernel;
    const kg_parameter *parameter = kg_row(table, row);
    if (row >= kernel->parameter_count) {
        return parameter == &table->noise ? "noise.sd" : kg_response_of(family)->shape_name;
    }
    const kg_term *term = &kernel->terms[parameter->term];
    char title[512] = "";
    kg_append(title, sizeof title, "%s", kg_term_name(kernel, parameter->term).text);
    const bool length = parameter->role == KG_LENGTH;
    const bool in_time = length && parameter->axes == kernel->time && term->length_count > 1;
    kg_append(title, sizeof title, ".%s%s", in_time ? "time_" : "", kg_role_name(parameter->role));
    if (length && !in_time && term->dip >= 0) {
        kg_append(title, sizeof title, "[%c]", "abc"[row - (size_t)term->length]);
    } else if (length && !in_time && kg_own_lengths(kernel, term)) {
        kg_append(title, sizeof title, "[");
        kg_append_coordinates(kernel, parameter->axes, title, sizeof title);
        kg_append(title, sizeof title, "]");
    }
    return kg_copy_text(arena, title);
}

const char *kg_format_as_stated(kg_arena *arena, const kg_parameters *table) {
    kg_kernel kernel = table->kernel;
    for (size_t k = 0; k < kernel.parameter_count; k++) {
        kernel.parameters[k].free = false;
    }
    return kg_kernel_format(arena, &kernel);
}

const char *kg_format_rounded(kg_arena *arena, const kg_parameters *table) {
    kg_parameters rounded = *table;
    for (size_t k = 0; k < rounded.kernel.parameter_count; k++) {
        char digits[32];
        (void)snprintf(digits, sizeof digits, "%.4g", rounded.kernel.parameters[k].value);
        rounded.kernel.parameters[k].value = strtod(digits, NULL);
    }
    return kg_format_as_stated(arena, &rounded);
}

krigo_status kg_parameters_list(krigo_context *context, kg_arena *arena, const kg_parameters *table,
                                const kg_estimate *estimate, const krigo_model_spec *spec,
                                const krigo_parameter **list, size_t *count) {
    const bool one_sd = spec->noise == KRIGO_NOISE_SD || spec->noise == KRIGO_NOISE_FIT;
    krigo_parameter *rows = KG_NEW(arena, krigo_parameter, kg_row_count(table) + 1);
    KG_TRY(kg_allocated(context, arena));
    const double *limits = estimate->limits;
    *count = 0;
    for (size_t row = 0; row < kg_row_count(table); row++) {
        rows[*count] = (krigo_parameter){row_title(arena, table, spec->family, row),
                                         kg_row(table, row)->value, NAN, NAN};
        if (estimate->fitted[row]) {
            rows[*count].lower = *limits++;
            rows[*count].upper = *limits++;
        }
        *count += one_sd || kg_row(table, row) != &table->noise;
    }
    if (spec->transform == KRIGO_TRANSFORM_BOXCOX) {
        limits = estimate->power_limits ? estimate->power_limits : (const double[]){NAN, NAN};
        const double power = estimate->boxcox.centre > 0 ? estimate->boxcox.power : NAN;
        rows[(*count)++] = (krigo_parameter){"boxcox.power", power, limits[0], limits[1]};
    }
    *list = rows;
    return kg_allocated(context, arena);
}
