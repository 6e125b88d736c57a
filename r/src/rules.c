/* The library's rules for cells, columns and sites. */
#include "bridge.h"

SEXP call_metres_a_degree(void) { return Rf_ScalarReal(KRIGO_METRES_A_DEGREE); }

/* Each of these two gives the columns' numbers, or none. */
SEXP call_default_coordinates(SEXP geometry, SEXP names) {
    size_t axes[2];
    const bool found = krigo_default_coordinates((krigo_geometry)Rf_asInteger(geometry),
                                                 (size_t)XLENGTH(names), r_texts(names), axes);
    return r_from_indices(found ? 2 : 0, axes);
}

SEXP call_find_respelt(SEXP pair, SEXP names) {
    size_t axes[2];
    const bool found =
        krigo_find_respelt(r_texts(pair), (size_t)XLENGTH(names), r_texts(names), axes);
    return r_from_indices(found ? 2 : 0, axes);
}

SEXP call_arrange(SEXP handle, SEXP given) {
    r_job *job = r_job_of(handle);
    const krigo_geometry stated = (krigo_geometry)r_count(given, "stated");
    const krigo_columns columns = {.sites = r_sites(given),
                                   .names = r_texts(r_field(given, "names")),
                                   .chosen = r_flag(given, "chosen"),
                                   .geographic = r_flag(given, "geographic"),
                                   .stated = Rf_isNull(r_field(given, "stated")) ? NULL : &stated,
                                   .saved = r_model(job, r_field(given, "saved"))};
    krigo_arrangement found;
    const krigo_status status = krigo_arrange_coordinates(job->context, &columns, &found);
    SEXP list = PROTECT(r_list());
    r_put_number(list, "geometry", found.geometry);
    r_put_flag(list, "degrees", found.degrees);
    if (status == KRIGO_OK) {
        r_put(list, "order", r_from_indices(columns.sites.dimensions, found.order));
    }
    r_put_refusal(job, list, status);
    return r_return(list);
}

SEXP call_may_restate(SEXP handle, SEXP model, SEXP part) {
    const krigo_model *saved = r_model(r_job_of(handle), model);
    return Rf_ScalarLogical(krigo_may_restate(saved, (krigo_part)Rf_asInteger(part)));
}

SEXP call_find_covariate(SEXP handle, SEXP model, SEXP name) {
    r_job *job = r_job_of(handle);
    size_t index = 0;
    r_require(job, krigo_find_covariate(job->context, r_model(job, model), r_text(name), &index));
    return r_from_indices(1, &index);
}

SEXP call_covariate_column(SEXP name) {
    size_t length = 0;
    const char *column = krigo_covariate_column(r_text(name), &length);
    return Rf_ScalarString(Rf_mkCharLenCE(column, (int)length, CE_UTF8));
}

/* The cells are text, or else numbers with perhaps their `upper` ends; `flags` are text. */
SEXP call_read_values(SEXP handle, SEXP name, SEXP cells, SEXP upper, SEXP flags_name, SEXP flags) {
    r_job *job = r_job_of(handle);
    const size_t count = (size_t)XLENGTH(cells);
    const double *numbers = Rf_isString(cells) ? NULL : REAL(cells);
    SEXP list = PROTECT(r_list());
    double *values = r_put_numbers(list, "values", count, numbers);
    double *ends = r_put_numbers(list, "other_ends", count, numbers);
    if (!numbers) {
        r_require(job, krigo_read_values(job->context, r_text(name), count, r_cells(cells), values,
                                         ends));
    } else if (!Rf_isNull(upper)) {
        r_require(job, krigo_read_intervals(job->context, r_text(name), count, NULL, numbers,
                                            REAL(upper), values, ends));
    }
    if (!Rf_isNull(flags)) {
        r_require(job, krigo_read_flags(job->context, r_text(flags_name), count, r_cells(flags),
                                        values, ends));
    }
    return r_return(list);
}

SEXP call_read_times(SEXP handle, SEXP name, SEXP cells, SEXP known) {
    r_job *job = r_job_of(handle);
    const size_t count = (size_t)XLENGTH(cells);
    krigo_time_axis axis = {(krigo_time)r_count(known, "kind"),
                            (krigo_date_order)r_count(known, "order")};
    SEXP list = PROTECT(r_list());
    double *times = r_put_numbers(list, "times", count, NULL);
    r_require(job,
              krigo_read_times(job->context, r_text(name), count, r_cells(cells), &axis, times));
    r_put_number(list, "kind", axis.kind);
    r_put_number(list, "order", axis.order);
    return r_return(list);
}

SEXP call_choose_probes(SEXP handle, SEXP total) {
    size_t chosen[KRIGO_MAX_PROBES];
    const size_t count =
        krigo_choose_probes(r_job_of(handle)->context, (size_t)Rf_asReal(total), chosen);
    return r_from_indices(count, chosen);
}
