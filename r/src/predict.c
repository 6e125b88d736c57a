/* Posteriors, and what is asked of them. */
#include "bridge.h"

#include <string.h>

static void free_posterior(SEXP handle) {
    krigo_posterior_free(R_ExternalPtrAddr(handle));
    R_ClearExternalPtr(handle);
}

/* One that was read from a file is not. */
SEXP call_is_alive(SEXP posterior) { return Rf_ScalarLogical(r_posterior(posterior) != NULL); }

static SEXP trend_of(const krigo_context *context) {
    size_t count = 0;
    const krigo_coefficient *rows = krigo_trend(context, &count);
    SEXP table = PROTECT(r_list());
    R_PUT_NAMES(table, rows, count);
    R_PUT_COLUMN(table, rows, count, value);
    R_PUT_COLUMN(table, rows, count, sd);
    return r_return(table);
}

/* Under the model, or else under that of the `earlier` posterior. */
SEXP call_condition(SEXP handle, SEXP model, SEXP earlier, SEXP readings, SEXP engine) {
    r_job *job = r_job_of(handle);
    const krigo_readings own = r_readings(readings);
    const krigo_engine_options options = r_engine(engine);
    SEXP list = PROTECT(r_list());
    SEXP holder = r_put(list, "posterior", R_MakeExternalPtr(NULL, R_NilValue, R_NilValue));
    R_RegisterCFinalizer(holder, free_posterior);
    krigo_posterior *posterior = NULL;
    const krigo_status status =
        Rf_isNull(earlier)
            ? krigo_posterior_new(job->context, r_model(job, model), &own, &options, &posterior)
            : krigo_posterior_update(job->context, r_posterior(earlier), &own, &options,
                                     &posterior);
    R_SetExternalPtrAddr(holder, posterior);
    r_require(job, status);
    r_put_text(list, "engine", krigo_engine_name(krigo_posterior_engine(posterior)));
    r_put(list, "trend", trend_of(job->context));
    return r_return(list);
}

#define COLUMN(name)                                                                               \
    { #name, offsetof(krigo_predictions, name) }
static const struct {
    const char *name;
    size_t offset;
} slots[] = {COLUMN(mean),        COLUMN(sd),          COLUMN(sd_obs),         COLUMN(median),
             COLUMN(lower),       COLUMN(upper),       COLUMN(above),          COLUMN(mean_bound),
             COLUMN(crps),        COLUMN(covered),     COLUMN(variance_bound), COLUMN(log_score),
             COLUMN(error),       COLUMN(share_above), COLUMN(interval_score), COLUMN(share_lower),
             COLUMN(share_upper), COLUMN(rank_span),   COLUMN(normal_score)};

double **r_slot(krigo_predictions *predictions, const char *name) {
    for (size_t k = 0; k < sizeof slots / sizeof *slots; k++) {
        if (strcmp(slots[k].name, name) == 0) {
            return (double **)((char *)predictions + slots[k].offset);
        }
    }
    Rf_error("There is no column %s.", name);
}

krigo_predictions r_predictions(SEXP request, size_t count, SEXP columns) {
    SEXP wanted = r_field(request, "columns"), levels = r_field(request, "levels");
    double **quantiles = R_NEW(double *, Rf_xlength(levels));
    krigo_predictions out = {.threshold = r_number(request, "above"),
                             .block = r_numbers(r_field(request, "block")),
                             .of = (krigo_quantity)r_count(request, "of"),
                             .quantile_count = (size_t)Rf_xlength(levels),
                             .levels = r_numbers(levels),
                             .quantiles = quantiles,
                             .observed = r_numbers(r_field(request, "values")),
                             .observed_other_ends = r_numbers(r_field(request, "other_ends"))};
    for (R_xlen_t k = 0; k < XLENGTH(wanted); k++) {
        const char *name = CHAR(STRING_ELT(wanted, k));
        *r_slot(&out, name) = r_put_numbers(columns, name, count, NULL);
    }
    const char *const *names = r_texts(Rf_getAttrib(levels, R_NamesSymbol));
    for (size_t q = 0; q < out.quantile_count; q++) {
        quantiles[q] = r_put_numbers(columns, names[q], count, NULL);
    }
    return out;
}

SEXP call_predict(SEXP handle, SEXP posterior, SEXP targets, SEXP request) {
    r_job *job = r_job_of(handle);
    const krigo_sites sites = r_sites(targets);
    SEXP columns = PROTECT(r_list());
    krigo_predictions out = r_predictions(request, sites.count, columns);
    out.regions = r_regions(job, request, sites.dimensions);
    r_require(job, krigo_predict(job->context, r_posterior(posterior), &sites, &out, &job->tally));
    return r_return(columns);
}

SEXP call_finish(SEXP handle, SEXP posterior) {
    r_job *job = r_job_of(handle);
    krigo_predict_finish(job->context, r_posterior(posterior), &job->tally);
    return R_NilValue;
}

SEXP call_simulate(SEXP handle, SEXP model, SEXP posterior, SEXP targets, SEXP request) {
    r_job *job = r_job_of(handle);
    const krigo_sites sites = r_sites(targets);
    const size_t count = r_count(request, "count");
    r_require(job, krigo_simulate_admit(job->context, r_model(job, model), sites.count, count));
    double *draws = R_NEW(double, (sites.count * count));
    r_require(job, krigo_simulate_averages(job->context, r_posterior(posterior), &sites,
                                           r_numbers(r_field(request, "block")),
                                           r_regions(job, request, sites.dimensions),
                                           (krigo_quantity)r_count(request, "of"), count, draws));
    return r_from_rows(sites.count, count, draws);
}

SEXP call_predict_terms(SEXP handle, SEXP posterior, SEXP targets, SEXP terms) {
    r_job *job = r_job_of(handle);
    const krigo_sites sites = r_sites(targets);
    SEXP columns = PROTECT(r_list());
    double *mean = r_put_numbers(columns, "mean", sites.count, NULL);
    double *sd = r_put_numbers(columns, "sd", sites.count, NULL);
    r_require(job, krigo_predict_terms(job->context, r_posterior(posterior), &sites,
                                       (size_t)XLENGTH(terms), r_texts(terms), mean, sd));
    return r_return(columns);
}

SEXP call_gradient(SEXP handle, SEXP posterior, SEXP targets, SEXP request) {
    r_job *job = r_job_of(handle);
    const krigo_sites sites = r_sites(targets);
    const size_t size = sites.count * sites.dimensions;
    double *gradient = R_NEW(double, size);
    double *sd = r_flag(request, "sd") ? R_NEW(double, size) : NULL;
    r_require(job, krigo_predict_gradient(job->context, r_posterior(posterior), &sites,
                                          (krigo_quantity)r_count(request, "of"), gradient, sd));
    SEXP list = PROTECT(r_list());
    r_put(list, "gradient", r_from_rows(sites.count, sites.dimensions, gradient));
    r_put(list, "sd", sd ? r_from_rows(sites.count, sites.dimensions, sd) : R_NilValue);
    return r_return(list);
}
