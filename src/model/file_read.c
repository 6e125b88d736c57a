/* Reads the model file's shape. Its values are then judged by the calls that build any model. */
#include "model/file_values.h"

#include "base/text.h"
#include "numeric/normal.h"

#include <errno.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { MAX_MEGABYTES = 40 };

/* Says where a refused value came from. */
static krigo_status located(kg_reader *r, krigo_status status) {
    if (status != KRIGO_OK && status != KRIGO_FAILED) {
        kg_explain(r->context, KRIGO_INVALID_INPUT, NULL, "The model file holds a bad value. %s",
                   r->context->message);
    }
    return status;
}

static void read_extension(kg_reader *r, const json_t *part, kg_learned_spec *spec) {
    const size_t n = spec->sites.count;
    const json_t *references = json_object_get(part, "references");
    if (kg_expect_list(r, references, "references", 1, KG_MAX_REFERENCES)) {
        spec->reference_count = json_array_size(references);
    }
    for (size_t i = 0; i < spec->reference_count; i++) {
        json_t *entry = json_array_get(references, i);
        kg_expect_keys(r, entry, "references", (const char *[]){"site", "kernel", NULL});
        spec->references[i].site = kg_read_whole(r, entry, "site", 0, n - 1);
        spec->references[i].kernel = kg_read_text(r, entry, "kernel");
    }
    spec->bandwidth = kg_read_number(r, part, "bandwidth");
    const json_t *factor = json_object_get(part, "factor");
    spec->rank = json_array_size(json_array_get(factor, 0));
    kg_expect(r, spec->rank >= 1 && spec->rank <= n, "factor",
              "a matrix with a row for each site and no more columns than rows");
    spec->factor = kg_read_matrix(r, factor, "factor", n, spec->rank);
}

static krigo_status read_learned(kg_reader *r, json_t *part, const krigo_model_spec *base,
                                 kg_boxcox boxcox, krigo_model **model) {
    kg_learned_spec spec = {.geometry = base->geometry, .sites.dimensions = base->dimensions};
    const bool stationary = json_object_get(part, "stationary") != NULL;
    kg_expect_keys(r, part, "learned",
                   stationary
                       ? (const char *[]){"sites", "mean_level", "mean_kernel", "mean_weights",
                                          "stationary", NULL}
                       : (const char *[]){"sites", "mean_level", "mean_kernel", "mean_weights",
                                          "references", "bandwidth", "factor", NULL});
    kg_expect(r, base->noise == KRIGO_NOISE_SD, "noise", "a number in a learned model");
    const json_t *sites = json_object_get(part, "sites");
    if (!kg_expect_list(r, sites, "sites", 1, KRIGO_MAX_PILOT_SITES)) {
        return r->status;
    }
    const size_t n = spec.sites.count = json_array_size(sites);
    spec.sites.coordinates = kg_read_matrix(r, sites, "sites", n, base->dimensions);
    spec.level = kg_read_number(r, part, "mean_level");
    if (json_object_get(part, "mean_kernel") || json_object_get(part, "mean_weights")) {
        spec.mean_kernel = kg_read_text(r, part, "mean_kernel");
        double *weights = kg_read_allocate(r, n, sizeof *weights);
        kg_read_numbers(r, json_object_get(part, "mean_weights"), "mean_weights", n, weights);
        spec.weights = weights;
    }
    if (stationary) {
        spec.stationary = kg_read_text(r, part, "stationary");
    } else {
        read_extension(r, part, &spec);
    }
    KG_TRY(r->status);
    return located(r, kg_learned_model(r->context, base, boxcox, &spec, model));
}

static void read_common(kg_reader *r, const json_t *root, krigo_model_spec *spec) {
    spec->geometry = (krigo_geometry)kg_read_choice(r, root, &kg_file_geometry, NULL);
    spec->dimensions = kg_read_whole(r, root, "dimensions", 1, KRIGO_MAX_DIMENSIONS);
    spec->time = kg_optional(root, "time")
                     ? (krigo_time)kg_read_choice(r, root, &kg_file_time, NULL)
                     : KRIGO_TIME_NONE;
    json_t *unit = kg_optional(root, "unit");
    if (unit) {
        kg_expect_keys(r, unit, "unit", (const char *[]){"name", "metres", NULL});
        spec->unit_name = kg_read_text(r, unit, "name");
        spec->unit_metres = kg_read_number(r, unit, "metres");
    }
    spec->noise = (krigo_noise)kg_read_choice(r, root, &kg_file_noise, &spec->noise_sd);
    json_t *columns = json_object_get(root, "columns");
    kg_expect_keys(
        r, columns, "columns",
        (const char *[]){"value", "noise", "coordinates", "exposure", "censored", "upper", NULL});
    spec->exposure_name =
        kg_optional(columns, "exposure") ? kg_read_text(r, columns, "exposure") : NULL;
    spec->censored_name =
        kg_optional(columns, "censored") ? kg_read_text(r, columns, "censored") : NULL;
    spec->upper_name = kg_optional(columns, "upper") ? kg_read_text(r, columns, "upper") : NULL;
    spec->value_name = kg_read_text_or_null(r, columns, "value");
    spec->noise_name = kg_read_text_or_null(r, columns, "noise");
    const json_t *coordinates = json_object_get(columns, "coordinates");
    if (!json_is_null(coordinates)) {
        spec->coordinate_names =
            kg_read_names(r, coordinates, "coordinates", spec->dimensions, spec->dimensions);
    }
}

/* Powers are in hundredths: the transform divides by them. */
static double power(kg_reader *r, const json_t *object) {
    const double value = kg_read_between(r, object, "power", 0, 1);
    kg_expect(r, value == 0 || value >= 0.01, "power", "0, or at least 0.01");
    return value;
}

static void read_boxcox(kg_reader *r, json_t *part, const krigo_model_spec *spec, kg_boxcox *b) {
    kg_expect(r, spec->transform == KRIGO_TRANSFORM_BOXCOX, "boxcox",
              "left out under this transform");
    kg_expect_keys(r, part, "boxcox",
                   (const char *[]){"power", "centre", "lowest", "highest", NULL});
    b->power = power(r, part);
    b->highest = kg_read_between(r, part, "highest", 1e-150, 1e150);
    b->lowest = kg_read_between(r, part, "lowest", 1e-20 * b->highest, b->highest);
    b->centre = kg_read_between(r, part, "centre", b->lowest, b->highest);
}

static void read_alternatives(kg_reader *r, const json_t *list, const krigo_model *stated,
                              kg_estimate *estimate) {
    kg_expect_list(r, list, "alternatives", 0, KG_MAX_MEMBERS - 1);
    kg_alternative *others = kg_read_allocate(r, json_array_size(list), sizeof *others);
    const bool noise_fitted = estimate->fitted[stated->table.kernel.parameter_count];
    const bool shape_fitted = estimate->fitted[stated->table.kernel.parameter_count + 1];
    double total = 0;
    for (size_t k = 0; others && k < json_array_size(list); k++) {
        json_t *entry = json_array_get(list, k);
        kg_expect_keys(
            r, entry, "alternatives",
            (const char *[]){"weight", "kernel", "noise", "power", "family_parameter", NULL});
        others[k] = (kg_alternative){
            .weight = kg_read_between(r, entry, "weight", 1e-9, 1),
            .kernel = kg_read_text(r, entry, "kernel"),
            .noise_sd = noise_fitted ? kg_read_number(r, entry, "noise") : 0,
            .power = estimate->boxcox.centre > 0 ? power(r, entry) : 0,
            .shape = shape_fitted ? kg_read_between(r, entry, "family_parameter", 1e-3, 1e6) : 0};
        kg_expect(r,
                  json_object_size(entry) ==
                      2U + noise_fitted + shape_fitted + (estimate->boxcox.centre > 0),
                  "alternatives", "without a parameter that was not fitted");
        total += others[k].weight;
    }
    kg_expect(r, total <= 1 + KG_MAX_MEMBERS * KG_UNIT, "weight", "at most 1 in all");
    estimate->alternatives = others;
    estimate->alternative_count = json_array_size(list);
}

static void read_spread(kg_reader *r, json_t *spread, kg_spread_rule *rule) {
    static const kg_file_choice distances = {"distances", {"kernel", "extents"}};
    kg_expect_keys(r, spread, "spread",
                   (const char *[]){"pool", "distances", "reach", "freedom", NULL});
    rule->pool = kg_read_between(r, spread, "pool", 1, 1e9);
    rule->by_extents = kg_read_choice(r, spread, &distances, NULL);
    rule->reach = kg_read_between(r, spread, "reach", 1, 1e15);
    rule->freedom = kg_read_between(r, spread, "freedom", KG_LEAST_FREEDOM, 1e15);
}

static void read_uncertainty(kg_reader *r, const json_t *part, const krigo_model *stated,
                             kg_estimate *estimate) {
    if (kg_optional(part, "power_limits")) {
        double *limits = kg_read_allocate(r, 2, sizeof *limits);
        kg_read_numbers(r, kg_optional(part, "power_limits"), "power_limits", 2, limits);
        kg_expect(r, limits && limits[0] <= limits[1] && estimate->boxcox.centre > 0,
                  "power_limits", "those of a Box–Cox power, the lower one first");
        estimate->power_limits = limits;
    }
    json_t *spread = kg_optional(part, "spread");
    if (spread) {
        kg_expect(r, stated->spec.noise == KRIGO_NOISE_SD && !stated->response->link, "spread",
                  "left out under this noise or family");
        read_spread(r, spread, &estimate->spread);
    }
    if (kg_optional(part, "raised")) {
        kg_expect(r, stated->spec.noise == KRIGO_NOISE_SD, "raised", "left out under this noise");
        estimate->raised = kg_read_between(r, part, "raised", 1, 1e100);
    }
    if (kg_optional(part, "freedom")) {
        kg_expect(r, !stated->response->link, "freedom", "left out under this family");
        estimate->freedom = kg_read_between(r, part, "freedom", KG_LEAST_FREEDOM, 1e15);
    }
    if (kg_optional(part, "alternatives")) {
        read_alternatives(r, kg_optional(part, "alternatives"), stated, estimate);
    }
    kg_expect(r, estimate->count > 0 || estimate->power_limits, "fit",
              "null if nothing was fitted");
}

/* `stated` is the model that the other keys give. */
static void read_fit(kg_reader *r, json_t *part, const krigo_model *stated, kg_estimate *estimate) {
    kg_expect_keys(r, part, "fit",
                   (const char *[]){"chosen", "parameters", "limits", "information", "power_limits",
                                    "spread", "raised", "freedom", "alternatives", NULL});
    kg_expect(r, krigo_model_is_complete(stated), "fit",
              "null while there is something left to fit");
    const json_t *chosen = json_object_get(part, "chosen");
    const char *const *choices = kg_read_names(r, chosen, "chosen", 0, 4);
    for (size_t k = 0; choices && k < json_array_size(chosen); k++) {
        estimate->kernel_chosen |= choices[k] && !strcmp(choices[k], "kernel");
        estimate->transform_chosen |= choices[k] && !strcmp(choices[k], "transform");
        estimate->family_chosen |= choices[k] && !strcmp(choices[k], "family");
        estimate->min_chosen |= choices[k] && !strcmp(choices[k], "min") && stated->spec.has_min;
    }
    kg_expect(r,
              json_array_size(chosen) == (size_t)estimate->kernel_chosen +
                                             estimate->transform_chosen + estimate->family_chosen +
                                             estimate->min_chosen,
              "chosen",
              "a list of any of \"kernel\", \"transform\", \"family\" and a \"min\" that it has");
    const json_t *list = json_object_get(part, "parameters");
    size_t rows = 0;
    const krigo_parameter *known = krigo_model_parameters(stated, &rows);
    rows -= stated->spec.transform == KRIGO_TRANSFORM_BOXCOX;
    const char *const *fitted = kg_read_names(r, list, "parameters", 0, rows);
    for (size_t k = 0; fitted && k < rows && estimate->count < json_array_size(list); k++) {
        const char *next = fitted[estimate->count];
        const bool shape = stated->response->shape_name && k + 1 == rows;
        const size_t row = shape ? stated->table.kernel.parameter_count + 1 : k;
        estimate->fitted[row] = next && !strcmp(next, known[k].name);
        estimate->count += estimate->fitted[row];
    }
    kg_expect(
        r, estimate->count == json_array_size(list), "parameters",
        "names of the model's parameters, in their order (after editing the kernel, set \"fit\" "
        "to null)");
    estimate->information = kg_read_matrix(r, json_object_get(part, "information"), "information",
                                           estimate->count, estimate->count);
    estimate->limits =
        kg_read_matrix(r, json_object_get(part, "limits"), "limits", estimate->count, 2);
    for (size_t k = 0; r->status == KRIGO_OK && k < estimate->count; k++) {
        kg_expect(r, estimate->limits[2 * k] <= estimate->limits[2 * k + 1], "limits",
                  "pairs with the lower one first");
        kg_expect(r, estimate->information[k * (estimate->count + 1)] >= 0, "information",
                  "a matrix with no negative number on its diagonal");
    }
    read_uncertainty(r, part, stated, estimate);
}

static void read_joint(kg_reader *r, json_t *part, const krigo_model_spec *spec,
                       kg_joint_estimate *joint) {
    const size_t m = spec->variable_count;
    kg_expect_keys(
        r, part, "fit",
        (const char *[]){"boxcox", "noise_correlation", "spread", "freedom", "widening", NULL});
    const json_t *rules = kg_optional(part, "spread");
    if (rules) {
        kg_expect_list(r, rules, "spread", m, m);
    }
    const json_t *transforms = json_object_get(part, "boxcox"),
                 *rows = kg_optional(part, "noise_correlation");
    kg_expect_list(r, transforms, "boxcox", m, m);
    joint->noise_fitted = rows && kg_expect_list(r, rows, "noise_correlation", m, m);
    kg_read_numbers(r, json_object_get(part, "freedom"), "freedom", m, joint->freedom);
    kg_read_numbers(r, json_object_get(part, "widening"), "widening", m, joint->widening);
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
            kg_read_numbers(r, json_array_get(rows, v), "noise_correlation", m,
                            joint->correlation.at[v]);
        }
        kg_expect(r,
                  joint->freedom[v] == 0 || (joint->freedom[v] >= 3 && joint->widening[v] >= 1 &&
                                             joint->widening[v] <= 10),
                  "freedom", "0, or at least 3 beside a \"widening\" from 1 to 10");
    }
}

static void read_variables(kg_reader *r, const json_t *root, krigo_model_spec *spec,
                           kg_estimate *estimate) {
    json_t *part = kg_optional(root, "variables");
    kg_expect_keys(r, part, "variables", (const char *[]){"names", "noise", "fit", NULL});
    kg_expect(r, !kg_optional(root, "fit") && !kg_optional(root, "boxcox"), "variables",
              "the only place of a fit");
    const json_t *list = json_object_get(part, "names");
    spec->variable_names = kg_read_names(r, list, "names", 2, KRIGO_MAX_VARIABLES);
    const size_t m = spec->variable_count = json_array_size(list);
    if (spec->noise == KRIGO_NOISE_SD) {
        double *sds = kg_read_allocate(r, m, sizeof *sds);
        kg_read_numbers(r, json_object_get(part, "noise"), "noise", m, sds);
        spec->noise_sds = sds;
    }
    kg_joint_estimate *joint =
        kg_optional(part, "fit") ? kg_read_allocate(r, 1, sizeof *joint) : NULL;
    if (joint) {
        kg_expect(r, spec->kernel && spec->noise_sds, "fit",
                  "left out where the kernel or the noise is open");
        read_joint(r, kg_optional(part, "fit"), spec, joint);
    }
    estimate->joint = joint;
}

static krigo_status read_stated(kg_reader *r, const json_t *root, krigo_model_spec *spec,
                                krigo_model **model) {
    spec->kernel = kg_read_text_or_null(r, root, "kernel");
    spec->mean = (krigo_mean)kg_read_choice(r, root, &kg_file_mean, &spec->known_mean);
    const json_t *covariates = json_object_get(root, "covariates");
    spec->covariate_count = json_array_size(covariates);
    spec->covariate_names = kg_read_names(r, covariates, "covariates", 0, KRIGO_MAX_TREND_TERMS);
    spec->transform = (krigo_transform)kg_read_choice(r, root, &kg_file_transform, NULL);
    spec->method = (krigo_method)kg_read_choice(r, root, &kg_file_method, NULL);
    if (kg_optional(root, "family")) {
        spec->family = (krigo_family)kg_read_choice(r, root, &kg_file_family, NULL);
    }
    spec->family_parameter =
        kg_optional(root, "family_parameter") ? kg_read_number(r, root, "family_parameter") : 0;
    spec->has_min = kg_optional(root, "min");
    spec->has_max = kg_optional(root, "max");
    spec->min = spec->has_min ? kg_read_number(r, root, "min") : 0;
    spec->max = spec->has_max ? kg_read_number(r, root, "max") : 0;
    kg_estimate estimate = {0};
    if (kg_optional(root, "boxcox")) {
        read_boxcox(r, kg_optional(root, "boxcox"), spec, &estimate.boxcox);
    }
    if (kg_optional(root, "variables")) {
        read_variables(r, root, spec, &estimate);
    }
    KG_TRY(r->status);
    KG_TRY(located(r, kg_model_of_fit(r->context, spec, &estimate, model)));
    if (!kg_optional(root, "fit")) {
        return KRIGO_OK;
    }
    read_fit(r, kg_optional(root, "fit"), *model, &estimate);
    krigo_model_free(*model);
    *model = NULL;
    KG_TRY(r->status);
    return located(r, kg_model_of_fit(r->context, spec, &estimate, model));
}

static kg_boxcox read_learned_scale(kg_reader *r, const json_t *root, krigo_model_spec *spec) {
    kg_boxcox boxcox = {0};
    if (kg_optional(root, "transform")) {
        spec->transform = (krigo_transform)kg_read_choice(r, root, &kg_file_transform, NULL);
    }
    if (kg_optional(root, "boxcox")) {
        read_boxcox(r, kg_optional(root, "boxcox"), spec, &boxcox);
    }
    kg_expect(r, spec->transform < KRIGO_TRANSFORM_BOXCOX || boxcox.centre > 0, "transform",
              "settled in a learned model, with any \"boxcox\"");
    return boxcox;
}

static krigo_status read_document(kg_reader *r, json_t *root, krigo_model **model) {
    const char *format = json_string_value(json_object_get(root, "format"));
    if (!format || strcmp(format, KG_FILE_FORMAT) != 0) {
        return KG_REFUSE(r->context, KRIGO_INVALID_INPUT, NULL,
                         "This is JSON, but not a model file: it lacks \"format\": \"%s\". Give "
                         "the model that fit or learn wrote, not their summary.",
                         KG_FILE_FORMAT);
    }
    const double version = kg_read_number(r, root, "version");
    if (version > KG_FILE_VERSION) {
        return KG_REFUSE(r->context, KRIGO_INVALID_INPUT, NULL,
                         "The model file has version %g, and this krigo reads up to version %d. "
                         "Use a newer krigo.",
                         version, KG_FILE_VERSION);
    }
    kg_read_whole(r, root, "version", 1, KG_FILE_VERSION);
    json_t *learned = json_object_get(root, "learned");
    kg_expect_keys(r, root, "the model",
                   learned
                       ? (const char *[]){"format", "version", "geometry", "dimensions", "columns",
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
                         "%d. " KG_FILE_CURE,
                         phrase, error.text, error.line, error.column);
    }
    kg_reader r = {.context = context};
    const krigo_status status = read_document(&r, root, model);
    kg_arena_free(&r.arena);
    json_decref(root);
    return status;
}
