#include "model/model.h"

#include "base/text.h"
#include "model/spec.h"
#include "numeric/dense.h"

#include <string.h>

static const char *const *copy_names(kg_arena *arena, const char *const *names, size_t count) {
    const char **copy = names ? KG_NEW(arena, const char *, count) : NULL;
    for (size_t i = 0; copy && i < count; i++) {
        copy[i] = kg_copy_text(arena, names[i]);
    }
    return copy;
}

static krigo_status take_kernel(krigo_context *context, const char *text, krigo_model *model) {
    kg_kernel *kernel = &model->table.kernel;
    KG_TRY(kg_kernel_parse_for(context, text, &model->spec, kernel));
    model->kernel = kernel;
    model->spec.kernel = kg_kernel_format(&model->arena, kernel);
    KG_TRY(kg_allocated(context, &model->arena));
    if (kg_kernel_free_count(kernel) > 0) {
        return KRIGO_OK;
    }
    return kg_covariance_of_kernel(context, &model->arena, kernel, &model->covariance);
}

static krigo_status fill(krigo_context *context, const krigo_model_spec *spec,
                         const struct kg_learned *learned, krigo_model *model) {
    kg_arena *arena = &model->arena;
    krigo_model_spec *own = &model->spec;
    *own = *spec;
    own->noise_sd = spec->noise == KRIGO_NOISE_SD ? spec->noise_sd : 0;
    own->known_mean = spec->mean == KRIGO_MEAN_KNOWN ? spec->known_mean : 0;
    own->min = spec->has_min ? spec->min : 0;
    own->max = spec->has_max ? spec->max : 0;
    const kg_response *response = model->response = kg_response_of(spec->family);
    if (spec->transform == KRIGO_TRANSFORM_CHOOSE &&
        (!kg_is_default_model(spec) || response->link || (spec->has_max && spec->max <= 0))) {
        own->transform = KRIGO_TRANSFORM_NONE;
    }
    if (spec->family == KRIGO_FAMILY_CHOOSE && !kg_is_default_model(spec)) {
        own->family = KRIGO_FAMILY_GAUSSIAN;
    }
    own->covariate_names = copy_names(arena, spec->covariate_names, spec->covariate_count);
    own->coordinate_names = copy_names(arena, spec->coordinate_names, spec->dimensions);
    own->value_name = kg_copy_text(arena, spec->value_name);
    own->noise_name = kg_copy_text(arena, spec->noise_name);
    own->unit_name = kg_copy_text(arena, spec->unit_name);
    own->exposure_name = kg_copy_text(arena, spec->exposure_name);
    own->censored_name = kg_copy_text(arena, spec->censored_name);
    own->upper_name = kg_copy_text(arena, spec->upper_name);
    const bool open = response->shape_name && spec->family_parameter == 0;
    model->table.shape = (kg_parameter){
        .role = KG_FAMILY_SHAPE, .value = open ? NAN : spec->family_parameter, .free = open};
    model->table.noise = kg_noise_parameter(spec->noise == KRIGO_NOISE_SD ? spec->noise_sd : NAN,
                                            spec->noise == KRIGO_NOISE_FIT);
    own->variable_count = spec->variable_count > 1 ? spec->variable_count : 0;
    own->variable_names = NULL;
    own->noise_sds = NULL;
    own->kernel = learned ? kg_copy_text(arena, spec->kernel) : NULL;
    KG_TRY(kg_allocated(context, arena));
    if (learned) {
        KG_TRY(kg_learned_copy(context, arena, learned, &model->learned));
        model->covariance = kg_learned_covariance(model->learned);
        const char *stationary = kg_learned_describe(learned)->stationary;
        KG_TRY(stationary ? kg_kernel_parse_for(context, stationary, own, &model->table.kernel)
                          : KRIGO_OK);
        return KRIGO_OK;
    }
    return spec->kernel && !own->variable_count ? take_kernel(context, spec->kernel, model)
                                                : KRIGO_OK;
}

static krigo_status take_estimate(krigo_context *context, const kg_estimate *estimate,
                                  krigo_model *model) {
    kg_arena *arena = &model->arena;
    kg_estimate *own = &model->estimate;
    *own = *estimate;
    own->information = KG_COPY(arena, double, own->information, (own->count * own->count));
    own->limits = KG_COPY(arena, double, own->limits, (2 * own->count));
    own->power_limits = KG_COPY(arena, double, own->power_limits, 2);
    kg_alternative *others =
        KG_COPY(arena, kg_alternative, own->alternatives, own->alternative_count);
    for (size_t k = 0; others && k < own->alternative_count; k++) {
        others[k].kernel = kg_copy_text(arena, others[k].kernel);
    }
    own->alternatives = others;
    const kg_observation observation = kg_observation_of(&model->spec, own->boxcox);
    model->observation = KG_COPY(arena, kg_observation, &observation, 1);
    KG_TRY(kg_allocated(context, arena));
    model->fitted = own->count > 0 || own->power_limits;
    model->noise_fitted = own->fitted[model->table.kernel.parameter_count];
    model->drops_copies = model->noise_fitted || (model->response->link && model->fitted);
    model->shape_fitted = own->fitted[model->table.kernel.parameter_count + 1];
    return kg_parameters_list(context, arena, &model->table, own, &model->spec, &model->parameters,
                              &model->parameter_count);
}

/* *model is for the caller to free, whatever the status. */
static krigo_status build_member(krigo_context *context, const krigo_model_spec *spec,
                                 const struct kg_learned *learned, const kg_estimate *estimate,
                                 krigo_model **model) {
    KG_TRY(kg_spec_check(context, spec));
    KG_TRY(spec->variable_count > 1 ? kg_variables_check(context, spec) : KRIGO_OK);
    kg_arena arena = {0};
    krigo_model *built = *model = KG_NEW(&arena, krigo_model, 1);
    KG_TRY(kg_allocated(context, &arena));
    built->arena = arena;
    built->member_count = 1;
    built->members[0].model = built;
    built->members[0].weight = 1;
    KG_TRY(fill(context, spec, learned, built));
    return take_estimate(context, estimate, built);
}

static krigo_status add_alternative(krigo_context *context, const kg_alternative *other,
                                    krigo_model *model) {
    krigo_model_spec spec = model->spec;
    kg_estimate estimate = {.boxcox = model->estimate.boxcox};
    spec.kernel = other->kernel;
    spec.noise_sd = model->noise_fitted ? other->noise_sd : spec.noise_sd;
    spec.family_parameter = model->shape_fitted ? other->shape : spec.family_parameter;
    estimate.boxcox.power = other->power;
    const size_t k = model->member_count++;
    KG_TRY(build_member(context, &spec, NULL, &estimate, &model->members[k].model));
    krigo_model *member = model->members[k].model;
    member->fitted = true;
    member->noise_fitted = model->noise_fitted;
    member->drops_copies = model->drops_copies;
    model->members[k].weight = other->weight;
    const double left = model->members[0].weight - other->weight;
    model->members[0].weight = left > KG_MAX_MEMBERS * KG_UNIT ? left : 0;
    return kg_model_require_covariance(context, member);
}

static krigo_status add_variable(krigo_context *context, size_t v, krigo_model *model) {
    const kg_joint_estimate *joint = model->estimate.joint;
    kg_variables *variables = model->variables;
    krigo_model_spec spec = model->spec;
    kg_estimate estimate = {.transform_chosen = joint && spec.transform == KRIGO_TRANSFORM_CHOOSE};
    const kg_kernel kernel = kg_coregional_own(&variables->lmc, v);
    spec.variable_count = 0;
    spec.value_name = spec.variable_names[v];
    spec.noise_sd = spec.noise_sds ? spec.noise_sds[v] : 0;
    spec.kernel = spec.kernel ? kg_kernel_format(&model->arena, &kernel) : NULL;
    KG_TRY(kg_allocated(context, &model->arena));
    if (joint && joint->boxcox[v].centre > 0) {
        spec.transform = KRIGO_TRANSFORM_BOXCOX;
        estimate.boxcox = joint->boxcox[v];
    }
    KG_TRY(build_member(context, &spec, NULL, &estimate, &variables->each[v]));
    variables->each[v]->fitted = model->fitted;
    variables->each[v]->noise_fitted = model->noise_fitted;
    return KRIGO_OK;
}

static krigo_status add_variables(krigo_context *context, const krigo_model_spec *spec,
                                  krigo_model *model) {
    kg_arena *arena = &model->arena;
    krigo_model_spec *own = &model->spec;
    const size_t m = own->variable_count;
    const kg_joint_estimate *joint = model->estimate.joint =
        KG_COPY(arena, kg_joint_estimate, model->estimate.joint, 1);
    kg_variables *variables = model->variables = KG_NEW(arena, kg_variables, 1);
    double *sds = spec->noise == KRIGO_NOISE_SD ? KG_NEW(arena, double, m) : NULL;
    own->variable_names = copy_names(arena, spec->variable_names, m);
    KG_TRY(kg_allocated(context, arena));
    for (size_t v = 0; sds && v < m; v++) {
        sds[v] = spec->noise_sds ? spec->noise_sds[v] : spec->noise_sd;
    }
    variables->count = m;
    own->noise_sds = sds;
    own->noise_sd = 0;
    own->value_name = own->variable_names[0];
    own->family = joint ? KRIGO_FAMILY_GAUSSIAN : own->family;
    own->transform = joint ? spec->transform : own->transform; /* it says what was left open */
    model->fitted = joint != NULL;
    model->noise_fitted = model->drops_copies = joint && joint->noise_fitted;
    if (spec->kernel) {
        own->kernel = spec->kernel;
        KG_TRY(kg_coregional_parse(context, own, &variables->lmc));
        own->kernel = kg_coregional_format(arena, &variables->lmc);
        KG_TRY(kg_allocated(context, arena));
    }
    for (size_t v = 0; v < m; v++) {
        KG_TRY(add_variable(context, v, model));
    }
    KG_TRY(kg_variables_prepare(context, arena, own, joint, variables, &model->covariance));
    return kg_variables_list(context, arena, own, joint, variables, &model->parameters,
                             &model->parameter_count);
}

static krigo_status build(krigo_context *context, const krigo_model_spec *spec,
                          const struct kg_learned *learned, const kg_estimate *estimate,
                          krigo_model **model) {
    static const kg_estimate nothing;
    estimate = estimate ? estimate : &nothing;
    *model = NULL;
    krigo_status status = build_member(context, spec, learned, estimate, model);
    if (status == KRIGO_OK && spec->variable_count > 1) {
        status = add_variables(context, spec, *model);
    }
    for (size_t k = 0; status == KRIGO_OK && k < estimate->alternative_count; k++) {
        status = add_alternative(context, &estimate->alternatives[k], *model);
    }
    if (status != KRIGO_OK) {
        krigo_model_free(*model);
        *model = NULL;
    }
    return status;
}

krigo_status krigo_model_new(krigo_context *context, const krigo_model_spec *spec,
                             krigo_model **model) {
    return build(context, spec, NULL, NULL, model);
}

krigo_status kg_model_of_learned(krigo_context *context, const krigo_model_spec *spec,
                                 kg_boxcox boxcox, const struct kg_learned *learned,
                                 krigo_model **model) {
    return build(context, spec, learned, &(kg_estimate){.boxcox = boxcox}, model);
}

krigo_status kg_learned_model(krigo_context *context, const krigo_model_spec *base,
                              kg_boxcox boxcox, const kg_learned_spec *spec, krigo_model **model) {
    char description[128] = "";
    kg_append(description, sizeof description,
              "nonstationary, learned at %zu site%s and extended by %zu local kernel%s",
              spec->sites.count, kg_plural(spec->sites.count), spec->reference_count,
              kg_plural(spec->reference_count));
    const krigo_model_spec full = {.dimensions = spec->sites.dimensions,
                                   .geometry = spec->geometry,
                                   .kernel = spec->stationary ? spec->stationary : description,
                                   .noise = KRIGO_NOISE_SD,
                                   .noise_sd = base->noise_sd,
                                   .mean = KRIGO_MEAN_KNOWN,
                                   .transform = base->transform,
                                   .value_name = base->value_name,
                                   .coordinate_names = base->coordinate_names,
                                   .unit_name = base->unit_name,
                                   .unit_metres = base->unit_metres};
    kg_arena scratch = {0};
    const kg_learned *learned = NULL;
    krigo_status status = kg_learned_new(context, &scratch, spec, &learned);
    if (status == KRIGO_OK) {
        status = kg_model_of_learned(context, &full, boxcox, learned, model);
    }
    kg_arena_free(&scratch);
    return status;
}

krigo_status kg_model_of_fit(krigo_context *context, const krigo_model_spec *spec,
                             const kg_estimate *estimate, krigo_model **model) {
    return build(context, spec, NULL, estimate, model);
}

krigo_status kg_model_copy(krigo_context *context, const krigo_model *model, krigo_model **copy) {
    return build(context, &model->spec, model->learned, &model->estimate, copy);
}

krigo_status krigo_model_plug_in(krigo_context *context, const krigo_model *model,
                                 krigo_model **best) {
    kg_estimate estimate = model->estimate;
    estimate.freedom = estimate.raised = 0;
    estimate.alternative_count = 0;
    kg_joint_estimate joint;
    if (estimate.joint) {
        joint = *estimate.joint;
        memset(joint.freedom, 0, sizeof joint.freedom);
        memset(joint.widening, 0, sizeof joint.widening);
        estimate.joint = &joint;
    }
    return build(context, &model->spec, model->learned, &estimate, best);
}

bool krigo_model_noise_was_fitted(const krigo_model *model) { return model->drops_copies; }

bool krigo_model_is_normal(const krigo_model *model) {
    return krigo_model_is_complete(model) && !model->fitted && !kg_is_bent(model->observation) &&
           model->response == &kg_normal_response;
}

bool krigo_model_chose_transform(const krigo_model *model) {
    return model->estimate.transform_chosen &&
           (model->observation->scale || model->estimate.min_chosen);
}

bool krigo_model_chose_family(const krigo_model *model) { return model->estimate.family_chosen; }

bool krigo_model_chose_min(const krigo_model *model) { return model->estimate.min_chosen; }

size_t krigo_model_members(const krigo_model *model) {
    return model->member_count - kg_first_member(model);
}

bool krigo_model_spread_varies(const krigo_model *model) {
    bool varies = model->estimate.spread.pool > 0;
    for (size_t v = 0; model->estimate.joint && v < model->spec.variable_count; v++) {
        varies |= model->estimate.joint->spread[v].pool > 0;
    }
    return varies;
}

double krigo_model_to_scale(const krigo_model *model, double value) {
    return kg_to_model_scale(model->observation, value);
}

const krigo_parameter *krigo_model_parameters(const krigo_model *model, size_t *count) {
    *count = model->parameter_count;
    return model->parameters;
}

/* The survey foot and the international foot differ by 2e-6, which no length shows. */
krigo_status krigo_model_require_unit(krigo_context *context, const krigo_model *model,
                                      const char *name, double metres) {
    const double own = model->spec.unit_metres;
    if (own == 0 || !(metres > 0) || fabs(metres / own - 1) < 1e-5) {
        return KRIGO_OK;
    }
    return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                     "The model's lengths are in the unit \"%s\", but these coordinates are in "
                     "\"%s\". Reproject them into a system with the model's unit, or fit a model "
                     "to them as they are.",
                     model->spec.unit_name, name ? name : "");
}

void krigo_model_free(krigo_model *model) {
    if (model) {
        for (size_t k = 1; k < model->member_count; k++) {
            krigo_model_free(model->members[k].model);
        }
        for (size_t v = 0; model->variables && v < model->variables->count; v++) {
            krigo_model_free(model->variables->each[v]);
        }
        kg_arena_free(&model->arena);
    }
}

const krigo_model_spec *krigo_model_describe(const krigo_model *model) { return &model->spec; }

const krigo_model *krigo_model_variable(const krigo_model *model, size_t variable) {
    return variable < kg_max(model->spec.variable_count, 1) ? kg_model_at(model, &variable, 0)
                                                            : NULL;
}

bool krigo_model_is_complete(const krigo_model *model) {
    return model->covariance && model->spec.noise != KRIGO_NOISE_FIT && !kg_power_is_open(model) &&
           !model->table.shape.free;
}

bool krigo_model_is_learned(const krigo_model *model) { return model->learned != NULL; }

krigo_status kg_model_require_single(krigo_context *context, const krigo_model *model,
                                     const char *work) {
    return model->variables
               ? KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                           "%s does not go with several variables. Use a model of one.", work)
               : KRIGO_OK;
}

static krigo_status require_kernel(krigo_context *context, const krigo_model *model) {
    if (model->covariance) {
        return KRIGO_OK;
    }
    if (!model->spec.kernel) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "The model has no kernel. State one with all its parameters, such as "
                         "matern32(variance=1, length=300), or fit a model to readings first.");
    }
    return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                     "The kernel %s still has parameters to fit. State each one marked `fit`, or "
                     "fit the model to readings first.",
                     model->spec.kernel);
}

krigo_status kg_model_require_covariance(krigo_context *context, const krigo_model *model) {
    KG_TRY(kg_model_require_single(context, model, "A table of covariances, or placement,"));
    return require_kernel(context, model);
}

krigo_status kg_model_require_complete(krigo_context *context, const krigo_model *model) {
    KG_TRY(require_kernel(context, model));
    if (model->spec.noise == KRIGO_NOISE_FIT) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                         "The noise is not known. State its sd (0 for exact readings), or fit the "
                         "model to readings first.");
    }
    if (model->table.shape.free) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                         "%s is not known. State it, or fit the model to readings first.",
                         model->response->shape_name);
    }
    return kg_power_is_open(model)
               ? KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                           "The power of the Box–Cox transform is not known. Fit the model to "
                           "readings first.")
               : KRIGO_OK;
}

double kg_model_known_mean(const krigo_model *model, const kg_points *points, double *mean) {
    if (!model->learned) {
        for (size_t i = 0; i < points->count; i++) {
            mean[i] = model->spec.known_mean /
                      (model->variables ? model->variables->units[kg_variable_at(points, i)] : 1);
        }
        return 0;
    }
    kg_learned_mean(model->learned, points, mean);
    double largest = 0;
    for (size_t i = 0; i < points->count; i++) {
        largest = fmax(largest, fabs(mean[i]));
    }
    return kg_learned_mean_error(model->learned, points) + KG_UNIT * largest;
}

static krigo_status covariance_between(krigo_context *context, kg_arena *scratch,
                                       const kg_covariance *covariance, const krigo_sites *rows,
                                       const krigo_sites *columns, double *out) {
    enum { BAND = 32 };
    kg_points down;
    kg_points across;
    KG_TRY(kg_covariance_locate(context, scratch, covariance, rows, &down));
    KG_TRY(kg_covariance_locate(context, scratch, covariance, columns, &across));
#pragma omp parallel for num_threads(kg_threads(context))
    for (size_t first = 0; first < down.count; first += BAND) {
        /* A column-major block with the roles swapped is the row-major one. */
        const kg_points band = kg_points_slice(&down, first, kg_min(BAND, down.count - first));
        kg_covariance_block(covariance, &across, &band, out + first * across.count, NULL,
                            across.count);
    }
    if (rows == columns) { /* a learned model's two triangles can differ in their last bits */
        kg_mirror_lower(down.count, out, down.count);
    }
    kg_note(context, "covariance_of_field", "The covariance is that of the field, without noise.");
    kg_note(context, "valid_by_construction", "The model is valid by construction.");
    return KRIGO_OK;
}

krigo_status krigo_covariance(krigo_context *context, const krigo_model *model,
                              const krigo_sites *rows, const krigo_sites *columns, double *out) {
    KG_TRY(kg_model_require_covariance(context, model));
    kg_arena scratch = {0};
    const krigo_status status =
        covariance_between(context, &scratch, model->covariance, rows, columns, out);
    kg_arena_free(&scratch);
    return status;
}
