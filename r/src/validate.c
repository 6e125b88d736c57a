/* Checks of a model against its readings: validation and the variogram. */
#include "bridge.h"

SEXP call_validate(SEXP handle, SEXP model, SEXP readings, SEXP engine, SEXP request) {
    r_job *job = r_job_of(handle);
    const krigo_readings own = r_readings(readings);
    const krigo_engine_options options = r_engine(engine);
    const krigo_holdout holdout = {.groups = r_cells(r_field(request, "groups")),
                                   .folds = r_count(request, "folds"),
                                   .gap = r_number(request, "gap"),
                                   .only = r_count(request, "only")};
    SEXP columns = PROTECT(r_list());
    const krigo_predictions out = r_predictions(request, own.sites.count, columns);
    r_require(job, krigo_validate(job->context, r_model(job, model), &own, &options, &holdout, &out,
                                  NULL, NULL));
    return r_return(columns);
}

SEXP call_score(SEXP handle, SEXP model, SEXP readings, SEXP columns, SEXP counted) {
    r_job *job = r_job_of(handle);
    const krigo_readings own = r_readings(readings);
    const size_t count = own.sites.count;
    krigo_predictions predicted = {.observed = own.values, .observed_other_ends = own.other_ends};
    const char *const *names = r_texts(Rf_getAttrib(columns, R_NamesSymbol));
    for (R_xlen_t k = 0; k < XLENGTH(columns); k++) {
        *r_slot(&predicted, names[k]) = REAL(VECTOR_ELT(columns, k));
    }
    const krigo_scores s =
        krigo_score_predictions(job->context, count, &predicted, r_flags(counted));
    SEXP scores = PROTECT(r_list());
    r_put_number(scores, "rmse", s.rmse);
    r_put_number(scores, "mae", s.mae);
    r_put_number(scores, "crps", s.crps);
    r_put_number(scores, "interval_score", s.interval_score);
    r_put_number(scores, "coverage95", s.coverage95);
    r_put_number(scores, "log_score", s.log_score);
    if (krigo_is_presence(r_model(job, model), &own)) {
        r_put_number(scores, "brier", krigo_score_chances(job->context, count, &predicted));
    }
    return r_return(scores);
}

/* With a `pair` of several variables, their cross-variogram; NULL if they share too few rows. */
SEXP call_variogram(SEXP handle, SEXP model, SEXP readings, SEXP request, SEXP pair) {
    r_job *job = r_job_of(handle);
    const krigo_model *stated = r_model(job, model);
    const krigo_readings own = r_readings(readings);
    const size_t *two = r_indices(pair, 1);
    const krigo_variogram_options options = {.lags = r_count(request, "lags"),
                                             .cutoff = r_number(request, "cutoff"),
                                             .directions = r_count(request, "directions"),
                                             .time_lags = r_count(request, "time_lags"),
                                             .time_step = r_number(request, "time_step"),
                                             .groups = r_cells(r_field(request, "groups")),
                                             .band = !two};
    krigo_variogram **found = &r_own(job)->variogram;
    r_require(job, two ? krigo_cross_variogram_new(job->context, stated, &own, two[0], two[1],
                                                   &options, found)
                       : krigo_variogram_new(job->context, stated, &own, &options, found));
    if (!*found) {
        return R_NilValue;
    }
    const krigo_lag *lags = (*found)->lags;
    const size_t count = (*found)->count;
    SEXP table = PROTECT(r_list());
    R_PUT_COLUMN(table, lags, count, time_lag);
    R_PUT_COLUMN(table, lags, count, azimuth);
    R_PUT_COLUMN(table, lags, count, distance);
    R_PUT_COLUMN(table, lags, count, pairs);
    R_PUT_COLUMN(table, lags, count, semivariance);
    R_PUT_COLUMN(table, lags, count, model);
    R_PUT_COLUMN(table, lags, count, expected);
    R_PUT_COLUMN(table, lags, count, lower);
    R_PUT_COLUMN(table, lags, count, upper);
    R_PUT_COLUMN(table, lags, count, least);
    R_PUT_COLUMN(table, lags, count, most);
    return r_return(table);
}
