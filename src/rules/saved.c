/* What may be stated beside a saved model. */
#include "base/text.h"
#include "krigo/rules.h"
#include "model/model.h"
#include "model/trend.h"

#include <string.h>
#include <strings.h>

/* Noise by row or by matrix belongs to the readings, so the model keeps only its kind. */
bool krigo_may_restate(const krigo_model *saved, krigo_part part) {
    const krigo_noise noise = krigo_model_describe(saved)->noise;
    switch (part) {
    case KRIGO_PART_GEOMETRY:
        return !krigo_model_is_learned(saved);
    case KRIGO_PART_NOISE_SD:
    case KRIGO_PART_NOISE_PER_SITE:
        return noise == KRIGO_NOISE_PER_SITE;
    case KRIGO_PART_NOISE_MATRIX:
        return noise == KRIGO_NOISE_MATRIX;
    default:
        return false;
    }
}

static bool reads_column(const char *own, const char *name) {
    size_t length = 0;
    const char *column = krigo_covariate_column(own, &length);
    return length == strlen(name) && strncasecmp(column, name, length) == 0;
}

krigo_status krigo_find_covariate(krigo_context *context, const krigo_model *saved,
                                  const char *name, size_t *index) {
    const krigo_model_spec *spec = krigo_model_describe(saved);
    char listed[KG_MESSAGE_SIZE / 2] = "";
    *index = spec->covariate_count;
    for (size_t k = spec->covariate_count; k-- > 0;) {
        const char *own = spec->covariate_names[k];
        *index = strcasecmp(own, name) == 0 || reads_column(own, name) ? k : *index;
    }
    for (size_t k = 0; k < spec->covariate_count; k++) {
        *index = strcmp(spec->covariate_names[k], name) == 0 ? k : *index;
        kg_append(listed, sizeof listed, "%s%s", k ? ", " : "", spec->covariate_names[k]);
    }
    return *index < spec->covariate_count
               ? KRIGO_OK
               : KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                           "The model has no covariate '%s'; it has %s. Fit it anew.", name,
                           listed[0] ? listed : "none");
}

static krigo_status rebuild(krigo_context *context, kg_arena *scratch, const krigo_model *saved,
                            krigo_model_spec *spec, krigo_model **model) {
    if (saved->learned) {
        return kg_model_of_learned(context, spec, saved->estimate.boxcox, saved->learned, model);
    }
    if (saved->variables && saved->spec.kernel) {
        kg_coregional *renamed = KG_COPY(scratch, kg_coregional, &saved->variables->lmc, 1);
        KG_TRY(kg_allocated(context, scratch));
        renamed->kernel.names = spec->coordinate_names;
        spec->kernel = kg_coregional_format(scratch, renamed);
        KG_TRY(kg_allocated(context, scratch));
    }
    if (saved->kernel) { /* `on` is spelt with the coordinates' names */
        kg_kernel *renamed = KG_COPY(scratch, kg_kernel, saved->kernel, 1);
        KG_TRY(kg_allocated(context, scratch));
        renamed->names = spec->coordinate_names;
        spec->kernel = kg_kernel_format(scratch, renamed);
        KG_TRY(kg_allocated(context, scratch));
    }
    return kg_model_of_fit(context, spec, &saved->estimate, model);
}

/* A kernel that names its axes would silently act on other columns. */
static krigo_status require_order(krigo_context *context, const krigo_model *saved,
                                  const char *const *given) {
    const char *const *own = saved->spec.coordinate_names;
    const size_t d = saved->spec.dimensions;
    const kg_kernel *kernel = krigo_model_variable(saved, 0)->kernel;
    const bool matters = own && given && kernel && !kg_kernel_sees_all(kernel);
    for (size_t k = 0; matters && k < d * d; k++) {
        const size_t i = k / d, j = k % d;
        if (i != j && own[i] && given[i] && given[j] && strcasecmp(own[i], given[j]) == 0 &&
            strcasecmp(own[i], given[i]) != 0) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "The model's terms are on certain coordinates, and it has '%s' as "
                             "number %zu, not %zu. Give them in the model's order.",
                             own[i], i + 1, j + 1);
        }
    }
    return KRIGO_OK;
}

/* Columns may have other names, but the model's own in another order would swap the variables. */
static krigo_status require_variables(krigo_context *context, const krigo_model_spec *own,
                                      const krigo_model_spec *given) {
    const size_t m = kg_max(own->variable_count, 1);
    if (kg_max(given->variable_count, 1) != m) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
            "The model is of %zu variable%s, and there are %zu. Give as many, or fit it anew.", m,
            kg_plural(m), kg_max(given->variable_count, 1));
    }
    for (size_t k = 0; m > 1 && given->variable_names && k < m * m; k++) {
        const char *name = own->variable_names[k / m], *other = given->variable_names[k % m];
        if (k / m != k % m && other && strcasecmp(name, other) == 0 &&
            strcmp(own->variable_names[k % m], other) != 0) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "The model has '%s' as variable %zu, not %zu. Give them in its order.",
                             name, k / m + 1, k % m + 1);
        }
    }
    return KRIGO_OK;
}

krigo_status krigo_model_for_columns(krigo_context *context, const krigo_model *saved,
                                     const krigo_model_spec *columns, krigo_model **model) {
    krigo_model_spec spec = saved->spec;
    *model = NULL;
    if (columns->dimensions != spec.dimensions) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The model is for %zu coordinate%s, and there are %zu. Give as many.",
                         spec.dimensions, kg_plural(spec.dimensions), columns->dimensions);
    }
    if (columns->geometry != spec.geometry && !krigo_may_restate(saved, KRIGO_PART_GEOMETRY)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "A learned model keeps its geometry. Learn it anew for another.");
    }
    KG_TRY(require_variables(context, &spec, columns));
    KG_TRY(require_order(context, saved, columns->coordinate_names));
    if (columns->geometry == KRIGO_SPHERE) {
        spec.unit_name = NULL;
        spec.unit_metres = 0;
    } else if (columns->unit_name) {
        KG_TRY(krigo_model_require_unit(context, saved, columns->unit_name, columns->unit_metres));
        spec.unit_name = columns->unit_name;
        spec.unit_metres = columns->unit_metres;
    }
    spec.geometry = columns->geometry;
    spec.value_name = columns->value_name;
    spec.variable_names = columns->variable_names;
    spec.noise_name = columns->noise_name;
    spec.exposure_name = columns->exposure_name;
    spec.censored_name = columns->censored_name;
    spec.upper_name = columns->upper_name;
    spec.coordinate_names = columns->coordinate_names;
    kg_arena scratch = {0};
    const krigo_status status = rebuild(context, &scratch, saved, &spec, model);
    kg_arena_free(&scratch);
    return status;
}
