/* The library's views of R's vectors and lists. */
#include "bridge.h"

#include <string.h>

SEXP r_field(SEXP list, const char *name) {
    SEXP names = Rf_getAttrib(list, R_NamesSymbol);
    for (R_xlen_t i = 0; i < Rf_xlength(names); i++) {
        if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0) {
            return VECTOR_ELT(list, i);
        }
    }
    return R_NilValue;
}

double r_number(SEXP list, const char *name) {
    SEXP value = r_field(list, name);
    return Rf_isNull(value) ? 0 : Rf_asReal(value);
}

size_t r_count(SEXP list, const char *name) { return (size_t)r_number(list, name); }

bool r_flag(SEXP list, const char *name) { return r_number(list, name) != 0; }

const char *r_text(SEXP value) { return Rf_isNull(value) ? NULL : r_texts(value)[0]; }

static const char *const *texts_of(SEXP values, const char *missing) {
    if (Rf_isNull(values)) {
        return NULL;
    }
    const char **texts = R_NEW(const char *, XLENGTH(values));
    for (R_xlen_t i = 0; i < XLENGTH(values); i++) {
        SEXP text = STRING_ELT(values, i);
        texts[i] = text == NA_STRING ? missing : Rf_translateCharUTF8(text);
    }
    return texts;
}

const char *const *r_texts(SEXP values) { return texts_of(values, "NA"); }

const char *const *r_cells(SEXP values) { return texts_of(values, NULL); }

const double *r_numbers(SEXP values) { return Rf_isNull(values) ? NULL : REAL(values); }

const size_t *r_indices(SEXP values, size_t first) {
    if (Rf_isNull(values)) {
        return NULL;
    }
    size_t *indices = R_NEW(size_t, XLENGTH(values));
    for (R_xlen_t i = 0; i < XLENGTH(values); i++) {
        indices[i] = (size_t)INTEGER_ELT(values, i) - first;
    }
    return indices;
}

const bool *r_flags(SEXP values) {
    if (Rf_isNull(values)) {
        return NULL;
    }
    bool *flags = R_NEW(bool, XLENGTH(values));
    for (R_xlen_t i = 0; i < XLENGTH(values); i++) {
        flags[i] = LOGICAL_ELT(values, i) == TRUE;
    }
    return flags;
}

const double *r_by_rows(SEXP matrix) {
    if (Rf_isNull(matrix)) {
        return NULL;
    }
    const size_t rows = (size_t)Rf_nrows(matrix), columns = (size_t)Rf_ncols(matrix);
    double *values = R_NEW(double, XLENGTH(matrix));
    const double *own = REAL(matrix);
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            values[i * columns + j] = own[j * rows + i];
        }
    }
    return values;
}

const krigo_covariate *r_covariates(SEXP columns) {
    krigo_covariate *covariates = R_NEW(krigo_covariate, Rf_xlength(columns));
    const char *const *names = r_texts(Rf_getAttrib(columns, R_NamesSymbol));
    for (R_xlen_t k = 0; k < Rf_xlength(columns); k++) {
        SEXP column = VECTOR_ELT(columns, k);
        covariates[k] = Rf_isString(column)
                            ? (krigo_covariate){.name = names[k], .labels = r_cells(column)}
                            : (krigo_covariate){.name = names[k], .numbers = REAL(column)};
    }
    return covariates;
}

krigo_sites r_sites(SEXP sites) {
    SEXP coordinates = r_field(sites, "coordinates"), covariates = r_field(sites, "covariates");
    return (krigo_sites){.count = (size_t)Rf_nrows(coordinates),
                         .dimensions = (size_t)Rf_ncols(coordinates),
                         .coordinates = r_by_rows(coordinates),
                         .covariate_count = (size_t)Rf_xlength(covariates),
                         .covariates = r_covariates(covariates),
                         .noise_sd = r_numbers(r_field(sites, "noise_sd")),
                         .lines = r_indices(r_field(sites, "rows"), 0),
                         .exposure = r_numbers(r_field(sites, "exposure")),
                         .variables = r_indices(r_field(sites, "variables"), 1),
                         .samples = r_indices(r_field(sites, "samples"), 1)};
}

krigo_readings r_readings(SEXP readings) {
    return (krigo_readings){.sites = r_sites(readings),
                            .values = r_numbers(r_field(readings, "values")),
                            .noise_covariance = r_by_rows(r_field(readings, "noise_cov")),
                            .other_ends = r_numbers(r_field(readings, "other_ends"))};
}

krigo_engine_options r_engine(SEXP engine) {
    krigo_sites *probes = NULL;
    if (!Rf_isNull(r_field(engine, "probes"))) {
        probes = R_NEW(krigo_sites, 1);
        *probes = r_sites(r_field(engine, "probes"));
    }
    return (krigo_engine_options){.engine = (krigo_engine)r_count(engine, "engine"),
                                  .neighbors = r_count(engine, "neighbors"),
                                  .probes = probes,
                                  .targets = r_count(engine, "targets"),
                                  .averages = r_count(engine, "averages")};
}

const krigo_model *r_model(r_job *job, SEXP model) {
    if (Rf_isNull(model)) {
        return NULL;
    }
    const char *json = r_text(r_field(model, "json"));
    r_owned *owned = r_own(job);
    r_require(job, krigo_model_from_json(job->context, json, strlen(json), &owned->model));
    return owned->model;
}

const krigo_posterior *r_posterior(SEXP handle) {
    return Rf_isNull(handle) ? NULL : R_ExternalPtrAddr(handle);
}
