/* Models, which R holds as the text of their files, and fits. */
#include "bridge.h"

#include <string.h>

static krigo_model_spec spec_of(r_job *job, SEXP stated) {
    SEXP variables = r_field(stated, "variables"), noise_sd = r_field(stated, "noise_sd");
    const char *unit = r_text(r_field(stated, "unit"));
    krigo_model_spec spec = {.dimensions = r_count(stated, "dimensions"),
                             .kernel = r_text(r_field(stated, "kernel")),
                             .geometry = (krigo_geometry)r_count(stated, "geometry"),
                             .noise = (krigo_noise)r_count(stated, "noise"),
                             .mean = (krigo_mean)r_count(stated, "mean"),
                             .transform = (krigo_transform)r_count(stated, "transform"),
                             .method = (krigo_method)r_count(stated, "method"),
                             .family = KRIGO_FAMILY_CHOOSE,
                             .noise_sd = r_number(stated, "noise_sd"),
                             .known_mean = r_number(stated, "known_mean"),
                             .covariate_count = (size_t)Rf_xlength(r_field(stated, "covariates")),
                             .covariate_names = r_texts(r_field(stated, "covariates")),
                             .value_name = r_text(r_field(stated, "value_name")),
                             .coordinate_names = r_texts(r_field(stated, "coords")),
                             .noise_name = r_text(r_field(stated, "noise_name")),
                             .unit_name = unit,
                             .unit_metres = r_number(stated, "metres"),
                             .time = (krigo_time)r_count(stated, "time"),
                             .has_min = !Rf_isNull(r_field(stated, "min")),
                             .has_max = !Rf_isNull(r_field(stated, "max")),
                             .min = r_number(stated, "min"),
                             .max = r_number(stated, "max"),
                             .exposure_name = r_text(r_field(stated, "exposure_name")),
                             .censored_name = r_text(r_field(stated, "censored_name")),
                             .upper_name = r_text(r_field(stated, "upper_name")),
                             .variable_count = (size_t)Rf_xlength(variables),
                             .variable_names = r_texts(variables),
                             .noise_sds = Rf_xlength(noise_sd) > 1 ? REAL(noise_sd) : NULL};
    const char *family = r_text(r_field(stated, "family"));
    r_require(job, family ? krigo_read_family(job->context, family, &spec) : KRIGO_OK);
    return spec;
}

static SEXP parameters_of(const krigo_model *model) {
    size_t count = 0;
    const krigo_parameter *rows = krigo_model_parameters(model, &count);
    SEXP table = PROTECT(r_list());
    R_PUT_NAMES(table, rows, count);
    R_PUT_COLUMN(table, rows, count, value);
    R_PUT_COLUMN(table, rows, count, lower);
    R_PUT_COLUMN(table, rows, count, upper);
    return r_return(table);
}

/* What each of several variables has for itself. */
static void put_variables(SEXP list, const krigo_model *model) {
    const char *transforms[KRIGO_MAX_VARIABLES];
    double sds[KRIGO_MAX_VARIABLES];
    size_t count = 0;
    for (const krigo_model *own; (own = krigo_model_variable(model, count)); count++) {
        const krigo_model_spec *spec = krigo_model_describe(own);
        transforms[count] = krigo_transform_name(spec->transform);
        sds[count] = spec->noise == KRIGO_NOISE_SD ? spec->noise_sd : NA_REAL;
    }
    r_put_texts(list, "transform", count, transforms);
    r_put_numbers(list, "noise_sd", count, sds);
}

SEXP r_from_model(r_job *job, const krigo_model *model) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    r_owned *owned = r_own(job);
    r_require(job, krigo_model_to_json(job->context, model, &owned->text));
    SEXP list = PROTECT(r_list());
    r_put_text(list, "json", owned->text);
    r_put_text(list, "kernel", spec->kernel);
    r_put_text(list, "family", krigo_family_name(spec->family));
    put_variables(list, model);
    r_put(list, "parameters", parameters_of(model));
    r_put_text(list, "scale", krigo_scale_of(spec));
    r_put_number(list, "dimensions", (double)spec->dimensions);
    r_put_number(list, "geometry", spec->geometry);
    r_put_number(list, "noise", spec->noise);
    r_put_number(list, "time", spec->time);
    r_put_number(list, "method", spec->method);
    r_put_numbers(list, "min", spec->has_min, &spec->min);
    r_put_numbers(list, "max", spec->has_max, &spec->max);
    r_put_texts(list, "coords", spec->dimensions, spec->coordinate_names);
    r_put_texts(list, "covariates", spec->covariate_count, spec->covariate_names);
    r_put_texts(list, "variables", spec->variable_count, spec->variable_names);
    r_put_text(list, "value_name", spec->value_name);
    r_put_text(list, "noise_name", spec->noise_name);
    r_put_text(list, "exposure_name", spec->exposure_name);
    r_put_text(list, "censored_name", spec->censored_name);
    r_put_text(list, "upper_name", spec->upper_name);
    r_put_number(list, "members", (double)krigo_model_members(model));
    r_put_flag(list, "complete", krigo_model_is_complete(model));
    r_put_flag(list, "learned", krigo_model_is_learned(model));
    r_put_flag(list, "normal", krigo_model_is_normal(model));
    r_put_flag(list, "counts", krigo_family_counts(spec->family));
    r_put_flag(list, "of_reading", krigo_describes_reading(model, KRIGO_OF_DEFAULT));
    return r_return(list);
}

SEXP call_model_new(SEXP handle, SEXP stated) {
    r_job *job = r_job_of(handle);
    const krigo_model_spec spec = spec_of(job, stated);
    r_owned *owned = r_own(job);
    r_require(job, krigo_model_new(job->context, &spec, &owned->model));
    return r_from_model(job, owned->model);
}

SEXP call_model_read(SEXP handle, SEXP bytes) {
    r_job *job = r_job_of(handle);
    r_owned *owned = r_own(job);
    r_require(job, krigo_model_from_json(job->context, (const char *)RAW(bytes),
                                         (size_t)XLENGTH(bytes), &owned->model));
    return r_from_model(job, owned->model);
}

SEXP call_model_for_columns(SEXP handle, SEXP saved, SEXP columns) {
    r_job *job = r_job_of(handle);
    const krigo_model *model = r_model(job, saved);
    const krigo_model_spec spec = spec_of(job, columns);
    r_owned *owned = r_own(job);
    r_require(job, krigo_model_for_columns(job->context, model, &spec, &owned->model));
    return r_from_model(job, owned->model);
}

SEXP call_plug_in(SEXP handle, SEXP fitted) {
    r_job *job = r_job_of(handle);
    const krigo_model *model = r_model(job, fitted);
    r_owned *owned = r_own(job);
    r_require(job, krigo_model_plug_in(job->context, model, &owned->model));
    return r_from_model(job, owned->model);
}

SEXP call_require_unit(SEXP handle, SEXP model, SEXP unit) {
    r_job *job = r_job_of(handle);
    r_require(job,
              krigo_model_require_unit(job->context, r_model(job, model),
                                       r_text(r_field(unit, "unit")), r_number(unit, "metres")));
    return R_NilValue;
}

SEXP call_read_family(SEXP handle, SEXP text) {
    r_job *job = r_job_of(handle);
    krigo_model_spec spec = {0};
    r_require(job, krigo_read_family(job->context, r_text(text), &spec));
    return Rf_mkString(krigo_family_name(spec.family));
}

SEXP call_are_flat(SEXP handle, SEXP model, SEXP readings) {
    const krigo_readings own = r_readings(readings);
    return Rf_ScalarLogical(krigo_readings_are_flat(r_model(r_job_of(handle), model), &own));
}

SEXP call_fit(SEXP handle, SEXP stated, SEXP readings, SEXP engine) {
    r_job *job = r_job_of(handle);
    const krigo_model *model = r_model(job, stated);
    const krigo_readings own = r_readings(readings);
    const krigo_engine_options options = r_engine(engine);
    krigo_fit_summary summary;
    r_owned *owned = r_own(job);
    r_require(job, krigo_fit(job->context, model, &own, &options, &owned->model, &summary));
    SEXP fit = PROTECT(r_list());
    r_put(fit, "model", r_from_model(job, owned->model));
    r_put_number(fit, "log_likelihood", summary.log_likelihood);
    return r_return(fit);
}

SEXP call_counted(SEXP handle, SEXP model, SEXP readings) {
    r_job *job = r_job_of(handle);
    const krigo_model *fitted = r_model(job, model);
    const krigo_readings own = r_readings(readings);
    bool *counted = R_NEW(bool, own.sites.count);
    memset(counted, true, own.sites.count);
    if (krigo_model_noise_was_fitted(fitted)) {
        r_require(job, krigo_counted_readings(job->context, fitted, &own, counted));
    }
    return r_from_flags(own.sites.count, counted);
}
