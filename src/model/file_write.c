/* Each helper returns a new JSON value, or NULL on failure. Jansson's calls that take ownership
 * accept NULL and fail, so a failure travels up and nothing leaks. */
#include "model/file.h"

#include "base/text.h"

#include <stdlib.h>

const kg_file_choice kg_file_geometry = {"geometry",
                                         {[KRIGO_PLANE] = "plane", [KRIGO_SPHERE] = "sphere"}};
const kg_file_choice kg_file_time = {
    "time",
    {[KRIGO_TIME_NONE] = "none", [KRIGO_TIME_NUMBERS] = "numbers", [KRIGO_TIME_DAYS] = "days"}};
const kg_file_choice kg_file_noise = {"noise",
                                      {[KRIGO_NOISE_FIT] = "fit",
                                       [KRIGO_NOISE_PER_SITE] = "per_site",
                                       [KRIGO_NOISE_MATRIX] = "matrix"}};
const kg_file_choice kg_file_mean = {
    "mean", {[KRIGO_MEAN_CONSTANT] = "constant", [KRIGO_MEAN_LINEAR] = "linear"}};
const kg_file_choice kg_file_transform = {"transform",
                                          {[KRIGO_TRANSFORM_NONE] = "none",
                                           [KRIGO_TRANSFORM_LOG] = "log",
                                           [KRIGO_TRANSFORM_SQRT] = "sqrt",
                                           [KRIGO_TRANSFORM_BOXCOX] = "boxcox",
                                           [KRIGO_TRANSFORM_CHOOSE] = "choose"}};
const kg_file_choice kg_file_family = {"family",
                                       {[KRIGO_FAMILY_GAUSSIAN] = "gaussian",
                                        [KRIGO_FAMILY_STUDENT] = "student",
                                        [KRIGO_FAMILY_POISSON] = "poisson",
                                        [KRIGO_FAMILY_NEGBIN] = "negbin",
                                        [KRIGO_FAMILY_BINOMIAL] = "binomial",
                                        [KRIGO_FAMILY_CHOOSE] = "choose"}};
const kg_file_choice kg_file_method = {"method", {[KRIGO_REML] = "reml", [KRIGO_ML] = "ml"}};

static json_t *appended(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) != 0) {
        json_decref(list);
        return NULL;
    }
    return list;
}

static json_t *with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

static json_t *with_choice(json_t *object, const kg_file_choice *choice, int value, double number) {
    const char *word = choice->words[value];
    return with(object, choice->key, word ? json_string(word) : json_real(number));
}

static json_t *text(const char *string) { return string ? json_string(string) : json_null(); }

static json_t *texts(const char *const *strings, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        list = appended(list, text(strings[i]));
    }
    return list;
}

static json_t *numbers(const double *values, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        list = appended(list, json_real(values[i]));
    }
    return list;
}

static json_t *matrix(const double *values, size_t rows, size_t columns) {
    json_t *list = json_array();
    for (size_t i = 0; i < rows; i++) {
        list = appended(list, numbers(values + i * columns, columns));
    }
    return list;
}

static json_t *column_names(const krigo_model_spec *spec) {
    json_t *names = with(json_object(), "value", text(spec->value_name));
    names = with(names, "noise", text(spec->noise_name));
    names = spec->exposure_name ? with(names, "exposure", text(spec->exposure_name)) : names;
    names = spec->censored_name ? with(names, "censored", text(spec->censored_name)) : names;
    names = spec->upper_name ? with(names, "upper", text(spec->upper_name)) : names;
    return with(names, "coordinates",
                spec->coordinate_names ? texts(spec->coordinate_names, spec->dimensions)
                                       : json_null());
}

static json_t *unit(const krigo_model_spec *spec) {
    return spec->unit_name ? with(with(json_object(), "name", text(spec->unit_name)), "metres",
                                  json_real(spec->unit_metres))
                           : json_null();
}

static json_t *boxcox_part(const kg_boxcox *b) {
    json_t *part = with(json_object(), "power", json_real(b->power));
    part = with(part, "centre", json_real(b->centre));
    part = with(part, "lowest", json_real(b->lowest));
    return with(part, "highest", json_real(b->highest));
}

static json_t *alternatives(const krigo_model *model) {
    json_t *list = json_array();
    for (size_t k = 0; k < model->estimate.alternative_count; k++) {
        const kg_alternative *other = &model->estimate.alternatives[k];
        json_t *entry = with(json_object(), "weight", json_real(other->weight));
        entry = with(entry, "kernel", text(other->kernel));
        if (model->noise_fitted) {
            entry = with(entry, "noise", json_real(other->noise_sd));
        }
        if (model->spec.transform == KRIGO_TRANSFORM_BOXCOX) {
            entry = with(entry, "power", json_real(other->power));
        }
        if (model->shape_fitted) {
            entry = with(entry, "family_parameter", json_real(other->shape));
        }
        list = appended(list, entry);
    }
    return list;
}

static json_t *spread_part(kg_spread_rule rule) {
    json_t *spread = with(json_object(), "pool", json_real(rule.pool));
    spread = with(spread, "distances", text(rule.by_extents ? "extents" : "kernel"));
    spread = with(spread, "reach", json_real(rule.reach));
    return with(spread, "freedom", json_real(rule.freedom));
}

static json_t *with_uncertainty(json_t *part, const krigo_model *model) {
    const kg_estimate *estimate = &model->estimate;
    if (estimate->power_limits) {
        part = with(part, "power_limits", numbers(estimate->power_limits, 2));
    }
    if (estimate->spread.pool > 0) {
        part = with(part, "spread", spread_part(estimate->spread));
    }
    if (estimate->raised > 0) {
        part = with(part, "raised", json_real(estimate->raised));
    }
    if (estimate->freedom > 0) {
        part = with(part, "freedom", json_real(estimate->freedom));
    }
    return estimate->alternative_count ? with(part, "alternatives", alternatives(model)) : part;
}

static json_t *fit_part(const krigo_model *model) {
    const kg_estimate *estimate = &model->estimate;
    json_t *fitted = json_array();
    for (const krigo_parameter *p = model->parameters;
         fitted && json_array_size(fitted) < estimate->count; p++) {
        fitted = isnan(p->lower) ? fitted : appended(fitted, text(p->name));
    }
    json_t *chosen =
        estimate->kernel_chosen ? appended(json_array(), text("kernel")) : json_array();
    chosen = estimate->transform_chosen ? appended(chosen, text("transform")) : chosen;
    chosen = estimate->family_chosen ? appended(chosen, text("family")) : chosen;
    chosen = estimate->min_chosen ? appended(chosen, text("min")) : chosen;
    json_t *part = with(json_object(), "chosen", chosen);
    part = with(part, "parameters", fitted);
    part = with(part, "limits", matrix(estimate->limits, estimate->count, 2));
    part =
        with(part, "information", matrix(estimate->information, estimate->count, estimate->count));
    return with_uncertainty(part, model);
}

static json_t *variables_part(const krigo_model *model) {
    const krigo_model_spec *spec = &model->spec;
    const kg_joint_estimate *joint = model->estimate.joint;
    const size_t m = spec->variable_count;
    json_t *part = with(json_object(), "names", texts(spec->variable_names, m));
    part = spec->noise_sds ? with(part, "noise", numbers(spec->noise_sds, m)) : part;
    if (!joint) {
        return part;
    }
    json_t *transforms = json_array(), *rows = joint->noise_fitted ? json_array() : json_null();
    for (size_t v = 0; v < m; v++) {
        const kg_boxcox *own = &joint->boxcox[v];
        transforms = appended(transforms, own->centre > 0 ? boxcox_part(own) : json_null());
        rows = joint->noise_fitted ? appended(rows, numbers(joint->correlation.at[v], m)) : rows;
    }
    json_t *fit = with(with(json_object(), "boxcox", transforms), "noise_correlation", rows);
    if (krigo_model_spread_varies(model)) {
        json_t *rules = json_array();
        for (const kg_spread_rule *rule = joint->spread; rule < joint->spread + m; rule++) {
            rules = appended(rules, rule->pool > 0 ? spread_part(*rule) : json_null());
        }
        fit = with(fit, "spread", rules);
    }
    fit = with(fit, "freedom", numbers(joint->freedom, m));
    return with(part, "fit", with(fit, "widening", numbers(joint->widening, m)));
}

static json_t *with_transform(json_t *root, const krigo_model *model) {
    const kg_boxcox *boxcox = &model->estimate.boxcox;
    root = with_choice(root, &kg_file_transform, (int)model->spec.transform, 0);
    return boxcox->centre > 0 ? with(root, "boxcox", boxcox_part(boxcox)) : root;
}

static json_t *with_stated(json_t *root, const krigo_model *model) {
    const krigo_model_spec *spec = &model->spec;
    root = with(root, "kernel", text(spec->kernel));
    root = with_choice(root, &kg_file_mean, (int)spec->mean, spec->known_mean);
    root = with(root, "covariates", texts(spec->covariate_names, spec->covariate_count));
    root = with_transform(root, model);
    root = with_choice(root, &kg_file_family, (int)spec->family, 0);
    if (spec->family_parameter != 0) {
        root = with(root, "family_parameter", json_real(spec->family_parameter));
    }
    root = spec->has_min ? with(root, "min", json_real(spec->min)) : root;
    root = spec->has_max ? with(root, "max", json_real(spec->max)) : root;
    root = with_choice(root, &kg_file_method, (int)spec->method, 0);
    root = model->variables ? with(root, "variables", variables_part(model)) : root;
    return with(root, "fit", model->fitted && !model->variables ? fit_part(model) : json_null());
}

static json_t *learned_part(const kg_learned_spec *spec) {
    const size_t n = spec->sites.count;
    json_t *part =
        with(json_object(), "sites", matrix(spec->sites.coordinates, n, spec->sites.dimensions));
    part = with(part, "mean_level", json_real(spec->level));
    if (spec->mean_kernel) {
        part = with(part, "mean_kernel", text(spec->mean_kernel));
        part = with(part, "mean_weights", numbers(spec->weights, n));
    }
    if (spec->stationary) {
        return with(part, "stationary", text(spec->stationary));
    }
    json_t *references = json_array();
    for (size_t i = 0; i < spec->reference_count; i++) {
        const kg_reference *reference = &spec->references[i];
        json_t *entry = with(json_object(), "site", json_integer((json_int_t)reference->site));
        references = appended(references, with(entry, "kernel", text(reference->kernel)));
    }
    part = with(part, "references", references);
    part = with(part, "bandwidth", json_real(spec->bandwidth));
    return with(part, "factor", matrix(spec->factor, n, spec->rank));
}

static json_t *document(const krigo_model *model) {
    const krigo_model_spec *spec = &model->spec;
    json_t *root = with(json_object(), "format", text(KG_FILE_FORMAT));
    root = with(root, "version", json_integer(KG_FILE_VERSION));
    root = with_choice(root, &kg_file_geometry, (int)spec->geometry, 0);
    root = with(root, "dimensions", json_integer((json_int_t)spec->dimensions));
    root = spec->time ? with_choice(root, &kg_file_time, (int)spec->time, 0) : root;
    root = with(root, "unit", unit(spec));
    root = with(root, "columns", column_names(spec));
    root = with_choice(root, &kg_file_noise, (int)spec->noise, spec->noise_sd);
    root = model->learned && spec->transform ? with_transform(root, model) : root;
    return model->learned ? with(root, "learned", learned_part(kg_learned_describe(model->learned)))
                          : with_stated(root, model);
}

krigo_status krigo_model_to_json(krigo_context *context, const krigo_model *model, char **json) {
    *json = NULL;
    json_t *root = document(model);
    if (!root) {
        return KG_REFUSE(context, KRIGO_FAILED, NULL,
                         "The model cannot be written: memory ran out, or a column's name is not "
                         "UTF-8 text.");
    }
    /* Our own buffer, since another user of jansson in this process may have changed its malloc. */
    const size_t flags = JSON_INDENT(2) | JSON_REAL_PRECISION(17);
    const locale_t before = kg_enter_c_locale(); /* Jansson knows decimal marks of one byte only */
    const size_t length = json_dumpb(root, NULL, 0, flags);
    char *buffer = length ? calloc(length + 2, 1) : NULL;
    const bool written = buffer && json_dumpb(root, buffer, length, flags) == length;
    kg_leave_c_locale(before);
    json_decref(root);
    if (!written) {
        free(buffer);
        return kg_out_of_memory(context);
    }
    buffer[length] = '\n';
    *json = buffer;
    return KRIGO_OK;
}
