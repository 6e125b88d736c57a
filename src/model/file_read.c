/* Reads the model file's shape. Its values are then judged by the calls that build any model. */
#include "model/file.h"

#include "base/text.h"
#include "numeric/normal.h"

#include <errno.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define CURE "Restore the file, or write it anew by fitting or learning the model again."

enum { MAX_MEGABYTES = 40 };

/* After the first failure the readers below return harmless values, so callers check once. */
typedef struct {
    krigo_context *context;
    kg_arena arena;
    krigo_status status;
} reader;

static bool expect(reader *r, bool holds, const char *key, const char *wanted) {
    if (!holds && r->status == KRIGO_OK) {
        r->status =
            KG_REFUSE(r->context, KRIGO_INVALID_INPUT, NULL,
                      "The model file is damaged: \"%.60s\" must be %s. " CURE, key, wanted);
    }
    return r->status == KRIGO_OK;
}

/* Says where a refused value came from. */
static krigo_status located(reader *r, krigo_status status) {
    if (status != KRIGO_OK && status != KRIGO_FAILED) {
        kg_explain(r->context, KRIGO_INVALID_INPUT, NULL, "The model file holds a bad value. %s",
                   r->context->message);
    }
    return status;
}

static void *allocate(reader *r, size_t count, size_t size) {
    void *memory = r->status == KRIGO_OK ? kg_allocate(&r->arena, count, size) : NULL;
    if (r->status == KRIGO_OK && !memory) {
        r->status = kg_out_of_memory(r->context);
    }
    return memory;
}

/* `known` ends with NULL. A key that is skipped could change what the model means. */
static void expect_keys(reader *r, json_t *object, const char *name, const char *const *known) {
    expect(r, json_is_object(object), name, "an object");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        const char *const *match = known;
        while (*match && strcmp(*match, key) != 0) {
            match++;
        }
        expect(
            r, *match != NULL, key,
            "left out, since this kind of model has no such key here; a newer krigo may know it");
    }
}

static double number(reader *r, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    expect(r, json_is_number(value), key, "a number");
    return json_number_value(value);
}

static double between(reader *r, const json_t *object, const char *key, double least, double most) {
    char wanted[96] = "";
    kg_append(wanted, sizeof wanted, "a number from %g to %g", least, most);
    const double value = number(r, object, key);
    return expect(r, value >= least && value <= most, key, wanted) ? value : least;
}

static size_t whole(reader *r, const json_t *object, const char *key, size_t least, size_t most) {
    char wanted[64] = "";
    kg_append(wanted, sizeof wanted, "a whole number from %zu to %zu", least, most);
    const double value = number(r, object, key);
    const bool fits = value >= (double)least && value <= (double)most && value == floor(value);
    return expect(r, fits, key, wanted) ? (size_t)value : least;
}

static const char *text(reader *r, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    expect(r, json_is_string(value), key, "text");
    return json_string_value(value);
}

/* A key that version 2 added. */
static json_t *optional(const json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static const char *text_or_null(reader *r, const json_t *object, const char *key) {
    return json_is_null(json_object_get(object, key)) ? NULL : text(r, object, key);
}

static int choose(reader *r, const json_t *object, const kg_file_choice *choice, double *stated) {
    const json_t *value = json_object_get(object, choice->key);
    char wanted[96] = "";
    kg_append(wanted, sizeof wanted, "%sone of", stated ? "a number, or " : "");
    for (int i = 0; i < KG_MAX_WORDS; i++) {
        const char *word = choice->words[i];
        if (!word && stated && json_is_number(value)) {
            *stated = json_number_value(value);
            return i;
        }
        if (word && json_is_string(value) && strcmp(word, json_string_value(value)) == 0) {
            return i;
        }
        if (word) {
            kg_append(wanted, sizeof wanted, "%s \"%s\"", i ? "," : "", word);
        }
    }
    expect(r, false, choice->key, wanted);
    return 0;
}

static bool expect_list(reader *r, const json_t *list, const char *key, size_t least, size_t most) {
    char wanted[64] = "";
    kg_append(wanted, sizeof wanted, "a list of length %zu", least);
    if (most > least) {
        kg_append(wanted, sizeof wanted, " to %zu", most);
    }
    const size_t size = json_array_size(list);
    return expect(r, json_is_array(list) && size >= least && size <= most, key, wanted);
}

static const char *const *names(reader *r, const json_t *list, const char *key, size_t least,
                                size_t most) {
    expect_list(r, list, key, least, most);
    const char **strings = allocate(r, json_array_size(list), sizeof *strings);
    for (size_t i = 0; strings && i < json_array_size(list); i++) {
        const json_t *name = json_array_get(list, i);
        expect(r, json_is_string(name) || json_is_null(name), key, "a list of names");
        strings[i] = json_string_value(name);
    }
    return strings;
}

static void fill(reader *r, const json_t *list, const char *key, size_t count, double *values) {
    char wanted[64] = "";
    kg_append(wanted, sizeof wanted, "made of numbers, %zu to a list", count);
    expect(r, json_array_size(list) == count, key, wanted);
    for (size_t i = 0; values && i < count; i++) {
        expect(r, json_is_number(json_array_get(list, i)), key, wanted);
        values[i] = json_number_value(json_array_get(list, i));
    }
}

static const double *matrix(reader *r, const json_t *list, const char *key, size_t rows,
                            size_t columns) {
    expect_list(r, list, key, rows, rows);
    double *values = allocate(r, rows, columns * sizeof *values);
    for (size_t i = 0; values && i < rows; i++) {
        fill(r, json_array_get(list, i), key, columns, values + i * columns);
    }
    return values;
}

static void read_extension(reader *r, const json_t *part, kg_learned_spec *spec) {
    const size_t n = spec->sites.count;
    const json_t *references = json_object_get(part, "references");
    if (expect_list(r, references, "references", 1, KG_MAX_REFERENCES)) {
        spec->reference_count = json_array_size(references);
    }
    for (size_t i = 0; i < spec->reference_count; i++) {
        json_t *entry = json_array_get(references, i);
        expect_keys(r, entry, "references", (const char *[]){"site", "kernel", NULL});
        spec->references[i].site = whole(r, entry, "site", 0, n - 1);
        spec->references[i].kernel = text(r, entry, "kernel");
    }
    spec->bandwidth = number(r, part, "bandwidth");
    const json_t *factor = json_object_get(part, "factor");
    spec->rank = json_array_size(json_array_get(factor, 0));
    expect(r, spec->rank >= 1 && spec->rank <= n, "factor",
           "a matrix with a row for each site and no more columns than rows");
    spec->factor = matrix(r, factor, "factor", n, spec->rank);
}

static krigo_status read_learned(reader *r, json_t *part, const krigo_model_spec *base,
                                 kg_boxcox boxcox, krigo_model **model) {
    kg_learned_spec spec = {.geometry = base->geometry, .sites.dimensions = base->dimensions};
    const bool stationary = json_object_get(part, "stationary") != NULL;
    expect_keys(r, part, "learned",
                stationary ? (const char *[]){"sites", "mean_level", "mean_kernel", "mean_weights",
                                              "stationary", NULL}
                           : (const char *[]){"sites", "mean_level", "mean_kernel", "mean_weights",
                                              "references", "bandwidth", "factor", NULL});
    expect(r, base->noise == KRIGO_NOISE_SD, "noise", "a number in a learned model");
    const json_t *sites = json_object_get(part, "sites");
    if (!expect_list(r, sites, "sites", 1, KRIGO_MAX_PILOT_SITES)) {
        return r->status;
    }
    const size_t n = spec.sites.count = json_array_size(sites);
    spec.sites.coordinates = matrix(r, sites, "sites", n, base->dimensions);
    spec.level = number(r, part, "mean_level");
    if (json_object_get(part, "mean_kernel") || json_object_get(part, "mean_weights")) {
        spec.mean_kernel = text(r, part, "mean_kernel");
        double *weights = allocate(r, n, sizeof *weights);
        fill(r, json_object_get(part, "mean_weights"), "mean_weights", n, weights);
        spec.weights = weights;
    }
    if (stationary) {
        spec.stationary = text(r, part, "stationary");
    } else {
        read_extension(r, part, &spec);
    }
    KG_TRY(r->status);
    return located(r, kg_learned_model(r->context, base, boxcox, &spec, model));
}

static void read_common(reader *r, const json_t *root, krigo_model_spec *spec) {
    spec->geometry = (krigo_geometry)choose(r, root, &kg_file_geometry, NULL);
    spec->dimensions = whole(r, root, "dimensions", 1, KRIGO_MAX_DIMENSIONS);
    spec->time =
        optional(root, "time") ? (krigo_time)choose(r, root, &kg_file_time, NULL) : KRIGO_TIME_NONE;
    json_t *unit = optional(root, "unit");
    if (unit) {
        expect_keys(r, unit, "unit", (const char *[]){"name", "metres", NULL});
        spec->unit_name = text(r, unit, "name");
        spec->unit_metres = number(r, unit, "metres");
    }
    spec->noise = (krigo_noise)choose(r, root, &kg_file_noise, &spec->noise_sd);
    json_t *columns = json_object_get(root, "columns");
    expect_keys(
        r, columns, "columns",
        (const char *[]){"value", "noise", "coordinates", "exposure", "censored", "upper", NULL});
    spec->exposure_name = optional(columns, "exposure") ? text(r, columns, "exposure") : NULL;
    spec->censored_name = optional(columns, "censored") ? text(r, columns, "censored") : NULL;
    spec->upper_name = optional(columns, "upper") ? text(r, columns, "upper") : NULL;
    spec->value_name = text_or_null(r, columns, "value");
    spec->noise_name = text_or_null(r, columns, "noise");
    const json_t *coordinates = json_object_get(columns, "coordinates");
    if (!json_is_null(coordinates)) {
        spec->coordinate_names =
            names(r, coordinates, "coordinates", spec->dimensions, spec->dimensions);
    }
}

/* Powers are in hundredths: the transform divides by them. */
static double power(reader *r, const json_t *object) {
    const double value = between(r, object, "power", 0, 1);
    expect(r, value == 0 || value >= 0.01, "power", "0, or at least 0.01");
    return value;
}

static void read_boxcox(reader *r, json_t *part, const krigo_model_spec *spec, kg_boxcox *b) {
    expect(r, spec->transform == KRIGO_TRANSFORM_BOXCOX, "boxcox", "left out under this transform");
    expect_keys(r, part, "boxcox", (const char *[]){"power", "centre", "lowest", "highest", NULL});
    b->power = power(r, part);
    b->highest = between(r, part, "highest", 1e-150, 1e150);
    b->lowest = between(r, part, "lowest", 1e-20 * b->highest, b->highest);
    b->centre = between(r, part, "centre", b->lowest, b->highest);
}

static void read_alternatives(reader *r, const json_t *list, const krigo_model *stated,
                              kg_estimate *estimate) {
    expect_list(r, list, "alternatives", 0, KG_MAX_MEMBERS - 1);
    kg_alternative *others = allocate(r, json_array_size(list), sizeof *others);
    const bool noise_fitted = estimate->fitted[stated->table.kernel.parameter_count];
    const bool shape_fitted = estimate->fitted[stated->table.kernel.parameter_count + 1];
    double total = 0;
    for (size_t k = 0; others && k < json_array_size(list); k++) {
        json_t *entry = json_array_get(list, k);
        expect_keys(
            r, entry, "alternatives",
            (const char *[]){"weight", "kernel", "noise", "power", "family_parameter", NULL});
        others[k] = (kg_alternative){
            .weight = between(r, entry, "weight", 1e-9, 1),
            .kernel = text(r, entry, "kernel"),
            .noise_sd = noise_fitted ? number(r, entry, "noise") : 0,
            .power = estimate->boxcox.centre > 0 ? power(r, entry) : 0,
            .shape = shape_fitted ? between(r, entry, "family_parameter", 1e-3, 1e6) : 0};
        expect(r,
               json_object_size(entry) ==
                   2U + noise_fitted + shape_fitted + (estimate->boxcox.centre > 0),
               "alternatives", "without a parameter that was not fitted");
        total += others[k].weight;
    }
    expect(r, total <= 1 + KG_MAX_MEMBERS * KG_UNIT, "weight", "at most 1 in all");
    estimate->alternatives = others;
    estimate->alternative_count = json_array_size(list);
}

static void read_spread(reader *r, json_t *spread, kg_spread_rule *rule) {
    static const kg_file_choice distances = {"distances", {"kernel", "extents"}};
    expect_keys(r, spread, "spread",
                (const char *[]){"pool", "distances", "reach", "freedom", NULL});
    rule->pool = between(r, spread, "pool", 1, 1e9);
    rule->by_extents = choose(r, spread, &distances, NULL);
    rule->reach = between(r, spread, "reach", 1, 1e15);
    rule->freedom = between(r, spread, "freedom", KG_LEAST_FREEDOM, 1e15);
}

static void read_uncertainty(reader *r, const json_t *part, const krigo_model *stated,
                             kg_estimate *estimate) {
    if (optional(part, "power_limits")) {
        double *limits = allocate(r, 2, sizeof *limits);
        fill(r, optional(part, "power_limits"), "power_limits", 2, limits);
        expect(r, limits && limits[0] <= limits[1] && estimate->boxcox.centre > 0, "power_limits",
               "those of a Box–Cox power, the lower one first");
        estimate->power_limits = limits;
    }
    json_t *spread = optional(part, "spread");
    if (spread) {
        expect(r, stated->spec.noise == KRIGO_NOISE_SD && !stated->response->link, "spread",
               "left out under this noise or family");
        read_spread(r, spread, &estimate->spread);
    }
    if (optional(part, "raised")) {
        expect(r, stated->spec.noise == KRIGO_NOISE_SD, "raised", "left out under this noise");
        estimate->raised = between(r, part, "raised", 1, 1e100);
    }
    if (optional(part, "freedom")) {
        expect(r, !stated->response->link, "freedom", "left out under this family");
        estimate->freedom = between(r, part, "freedom", KG_LEAST_FREEDOM, 1e15);
    }
    if (optional(part, "alternatives")) {
        read_alternatives(r, optional(part, "alternatives"), stated, estimate);
    }
    expect(r, estimate->count > 0 || estimate->power_limits, "fit", "null if nothing was fitted");
}

/* `stated` is the model that the other keys give. */
static void read_fit(reader *r, json_t *part, const krigo_model *stated, kg_estimate *estimate) {
    expect_keys(r, part, "fit",
                (const char *[]){"chosen", "parameters", "limits", "information", "power_limits",
                                 "spread", "raised", "freedom", "alternatives", NULL});
    expect(r, krigo_model_is_complete(stated), "fit", "null while there is something left to fit");
    const json_t *chosen = json_object_get(part, "chosen");
    const char *const *choices = names(r, chosen, "chosen", 0, 4);
    for (size_t k = 0; choices && k < json_array_size(chosen); k++) {
        estimate->kernel_chosen |= choices[k] && !strcmp(choices[k], "kernel");
        estimate->transform_chosen |= choices[k] && !strcmp(choices[k], "transform");
        estimate->family_chosen |= choices[k] && !strcmp(choices[k], "family");
        estimate->min_chosen |= choices[k] && !strcmp(choices[k], "min") && stated->spec.has_min;
    }
    expect(r,
           json_array_size(chosen) == (size_t)estimate->kernel_chosen + estimate->transform_chosen +
                                          estimate->family_chosen + estimate->min_chosen,
           "chosen",
           "a list of any of \"kernel\", \"transform\", \"family\" and a \"min\" that it has");
    const json_t *list = json_object_get(part, "parameters");
    size_t rows = 0;
    const krigo_parameter *known = krigo_model_parameters(stated, &rows);
    rows -= stated->spec.transform == KRIGO_TRANSFORM_BOXCOX;
    const char *const *fitted = names(r, list, "parameters", 0, rows);
    for (size_t k = 0; fitted && k < rows && estimate->count < json_array_size(list); k++) {
        const char *next = fitted[estimate->count];
        const bool shape = stated->response->shape_name && k + 1 == rows;
        const size_t row = shape ? stated->table.kernel.parameter_count + 1 : k;
        estimate->fitted[row] = next && !strcmp(next, known[k].name);
        estimate->count += estimate->fitted[row];
    }
    expect(r, estimate->count == json_array_size(list), "parameters",
           "names of the model's parameters, in their order (after editing the kernel, set \"fit\" "
           "to null)");
    estimate->information = matrix(r, json_object_get(part, "information"), "information",
                                   estimate->count, estimate->count);
    estimate->limits = matrix(r, json_object_get(part, "limits"), "limits", estimate->count, 2);
    for (size_t k = 0; r->status == KRIGO_OK && k < estimate->count; k++) {
        expect(r, estimate->limits[2 * k] <= estimate->limits[2 * k + 1], "limits",
               "pairs with the lower one first");
        expect(r, estimate->information[k * (estimate->count + 1)] >= 0, "information",
               "a matrix with no negative number on its diagonal");
    }
    read_uncertainty(r, part, stated, estimate);
}

static void read_joint(reader *r, json_t *part, const krigo_model_spec *spec,
                       kg_joint_estimate *joint) {
    const size_t m = spec->variable_count;
    expect_keys(
        r, part, "fit",
        (const char *[]){"boxcox", "noise_correlation", "spread", "freedom", "widening", NULL});
    const json_t *rules = optional(part, "spread");
    if (rules) {
        expect_list(r, rules, "spread", m, m);
    }
    const json_t *transforms = json_object_get(part, "boxcox"),
                 *rows = optional(part, "noise_correlation");
    expect_list(r, transforms, "boxcox", m, m);
    joint->noise_fitted = rows && expect_list(r, rows, "noise_correlation", m, m);
    fill(r, json_object_get(part, "freedom"), "freedom", m, joint->freedom);
    fill(r, json_object_get(part, "widening"), "widening", m, joint->widening);
    krigo_model_spec own = *spec;
    own.transform =
        own.transform == KRIGO_TRANSFORM_CHOOSE ? KRIGO_TRANSFORM_BOXCOX : own.transform;
    for (size_t v = 0; r->status == KRIGO_OK && v < m; v++) {
        json_t *transform = json_array_get(transforms, v);
        if (!json_is_null(transform) || spec->transform == KRIGO_TRANSFORM_BOXCOX) {
            read_boxcox(r, transform, &own, &joint->boxcox[v]);
        }
        if (rules && !json_is_null(json_array_get(rules, v))) {
            read_spread(r, json_array_get(rules, v), &joint->spread[v]);
        }
        if (rows) {
            fill(r, json_array_get(rows, v), "noise_correlation", m, joint->correlation.at[v]);
        }
        expect(r,
               joint->freedom[v] == 0 ||
                   (joint->freedom[v] >= 3 && joint->widening[v] >= 1 && joint->widening[v] <= 10),
               "freedom", "0, or at least 3 beside a \"widening\" from 1 to 10");
    }
}

static void read_variables(reader *r, const json_t *root, krigo_model_spec *spec,
                           kg_estimate *estimate) {
    json_t *part = optional(root, "variables");
    expect_keys(r, part, "variables", (const char *[]){"names", "noise", "fit", NULL});
    expect(r, !optional(root, "fit") && !optional(root, "boxcox"), "variables",
           "the only place of a fit");
    const json_t *list = json_object_get(part, "names");
    spec->variable_names = names(r, list, "names", 2, KRIGO_MAX_VARIABLES);
    const size_t m = spec->variable_count = json_array_size(list);
    if (spec->noise == KRIGO_NOISE_SD) {
        double *sds = allocate(r, m, sizeof *sds);
        fill(r, json_object_get(part, "noise"), "noise", m, sds);
        spec->noise_sds = sds;
    }
    kg_joint_estimate *joint = optional(part, "fit") ? allocate(r, 1, sizeof *joint) : NULL;
    if (joint) {
        expect(r, spec->kernel && spec->noise_sds, "fit",
               "left out where the kernel or the noise is open");
        read_joint(r, optional(part, "fit"), spec, joint);
    }
    estimate->joint = joint;
}

static krigo_status read_stated(reader *r, const json_t *root, krigo_model_spec *spec,
                                krigo_model **model) {
    spec->kernel = text_or_null(r, root, "kernel");
    spec->mean = (krigo_mean)choose(r, root, &kg_file_mean, &spec->known_mean);
    const json_t *covariates = json_object_get(root, "covariates");
    spec->covariate_count = json_array_size(covariates);
    spec->covariate_names = names(r, covariates, "covariates", 0, KRIGO_MAX_TREND_TERMS);
    spec->transform = (krigo_transform)choose(r, root, &kg_file_transform, NULL);
    spec->method = (krigo_method)choose(r, root, &kg_file_method, NULL);
    if (optional(root, "family")) {
        spec->family = (krigo_family)choose(r, root, &kg_file_family, NULL);
    }
    spec->family_parameter =
        optional(root, "family_parameter") ? number(r, root, "family_parameter") : 0;
    spec->has_min = optional(root, "min");
    spec->has_max = optional(root, "max");
    spec->min = spec->has_min ? number(r, root, "min") : 0;
    spec->max = spec->has_max ? number(r, root, "max") : 0;
    kg_estimate estimate = {0};
    if (optional(root, "boxcox")) {
        read_boxcox(r, optional(root, "boxcox"), spec, &estimate.boxcox);
    }
    if (optional(root, "variables")) {
        read_variables(r, root, spec, &estimate);
    }
    KG_TRY(r->status);
    KG_TRY(located(r, kg_model_of_fit(r->context, spec, &estimate, model)));
    if (!optional(root, "fit")) {
        return KRIGO_OK;
    }
    read_fit(r, optional(root, "fit"), *model, &estimate);
    krigo_model_free(*model);
    *model = NULL;
    KG_TRY(r->status);
    return located(r, kg_model_of_fit(r->context, spec, &estimate, model));
}

static kg_boxcox read_learned_scale(reader *r, const json_t *root, krigo_model_spec *spec) {
    kg_boxcox boxcox = {0};
    if (optional(root, "transform")) {
        spec->transform = (krigo_transform)choose(r, root, &kg_file_transform, NULL);
    }
    if (optional(root, "boxcox")) {
        read_boxcox(r, optional(root, "boxcox"), spec, &boxcox);
    }
    expect(r, spec->transform < KRIGO_TRANSFORM_BOXCOX || boxcox.centre > 0, "transform",
           "settled in a learned model, with any \"boxcox\"");
    return boxcox;
}

static krigo_status read_document(reader *r, json_t *root, krigo_model **model) {
    const char *format = json_string_value(json_object_get(root, "format"));
    if (!format || strcmp(format, KG_FILE_FORMAT) != 0) {
        return KG_REFUSE(r->context, KRIGO_INVALID_INPUT, NULL,
                         "This is JSON, but not a model file: it lacks \"format\": \"%s\". Give "
                         "the model that fit or learn wrote, not their summary.",
                         KG_FILE_FORMAT);
    }
    const double version = number(r, root, "version");
    if (version > KG_FILE_VERSION) {
        return KG_REFUSE(r->context, KRIGO_INVALID_INPUT, NULL,
                         "The model file has version %g, and this krigo reads up to version %d. "
                         "Use a newer krigo.",
                         version, KG_FILE_VERSION);
    }
    whole(r, root, "version", 1, KG_FILE_VERSION);
    json_t *learned = json_object_get(root, "learned");
    expect_keys(r, root, "the model",
                learned ? (const char *[]){"format", "version", "geometry", "dimensions", "columns",
                                           "noise", "unit", "transform", "boxcox", "learned", NULL}
                        : (const char *[]){"format",     "version",
                                           "geometry",   "dimensions",
                                           "columns",    "noise",
                                           "kernel",     "mean",
                                           "covariates", "transform",
                                           "method",     "unit",
                                           "family",     "family_parameter",
                                           "min",        "max",
                                           "time",       "boxcox",
                                           "fit",        "variables",
                                           NULL});
    krigo_model_spec spec = {0};
    read_common(r, root, &spec);
    if (!learned) {
        return read_stated(r, root, &spec, model);
    }
    return read_learned(r, learned, &spec, read_learned_scale(r, root, &spec), model);
}

typedef struct {
    const char *next;
    size_t left;
    bool starved;
} source;

/* Jansson takes a failed allocation for bad syntax, or drops a character and goes on. Only errno
 * tells, and only until the next number is read, so it is looked at before every byte. */
static size_t next_byte(void *buffer, size_t room, void *data) {
    (void)room;
    source *s = data;
    s->starved |= errno == ENOMEM;
    if (s->starved || s->left == 0) {
        return 0;
    }
    *(char *)buffer = *s->next++;
    s->left--;
    return 1;
}

krigo_status krigo_model_from_json(krigo_context *context, const char *json, size_t length,
                                   krigo_model **model) {
    *model = NULL;
    if (length > (size_t)MAX_MEGABYTES * 1000000) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "The model file is larger than the limit of %d MB, which no model "
                         "reaches. Check that it is the right file.",
                         MAX_MEGABYTES);
    }
    const size_t mark = length >= 3 && memcmp(json, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    json_error_t error = {0};
    source bytes = {length ? json + mark : "", length - mark, false};
    const locale_t before = kg_enter_c_locale(); /* Jansson knows decimal marks of one byte only */
    errno = 0;
    json_t *root = json_load_callback(next_byte, &bytes,
                                      JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    kg_leave_c_locale(before);
    if (bytes.starved || errno == ENOMEM) {
        json_decref(root);
        return kg_out_of_memory(context);
    }
    if (!root) {
        /* Jansson's own text may quote half a character, so only its whole phrase is kept. */
        const char *quote = strstr(error.text, " near ");
        const int phrase = (int)(quote ? (size_t)(quote - error.text) : strlen(error.text));
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "The model file is not JSON, or is cut short: %.*s at line %d, column "
                         "%d. " CURE,
                         phrase, error.text, error.line, error.column);
    }
    reader r = {.context = context};
    const krigo_status status = read_document(&r, root, model);
    kg_arena_free(&r.arena);
    json_decref(root);
    return status;
}
