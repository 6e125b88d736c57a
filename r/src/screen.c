/* The library's screens for slips. Where the cure depends on what was found, that comes back with
 * the refusal. */
#include "bridge.h"

static krigo_geometry geometry_of(SEXP geometry) { return (krigo_geometry)Rf_asInteger(geometry); }

SEXP call_blank_codes(SEXP codes, SEXP values) {
    SEXP blanked = Rf_duplicate(values);
    krigo_blank_codes((size_t)XLENGTH(codes), REAL(codes), (size_t)XLENGTH(blanked), REAL(blanked));
    return blanked;
}

SEXP call_screen_codes(SEXP handle, SEXP values, SEXP known) {
    r_job *job = r_job_of(handle);
    krigo_codes found = {0};
    const krigo_status status =
        krigo_screen_codes(job->context, (size_t)XLENGTH(values), REAL(values),
                           (size_t)XLENGTH(known), REAL(known), &found);
    SEXP list = PROTECT(r_list());
    r_put_numbers(list, "codes", found.count, found.codes);
    r_put(list, "first", r_from_indices(1, &found.first));
    r_put_flag(list, "stuck", found.stuck);
    r_put_refusal(job, list, status);
    return r_return(list);
}

SEXP call_screen_strays(SEXP handle, SEXP geometry, SEXP sites) {
    r_job *job = r_job_of(handle);
    const krigo_sites own = r_sites(sites);
    r_require(job, krigo_screen_strays(job->context, geometry_of(geometry), &own, false));
    return R_NilValue;
}

SEXP call_screen_times(SEXP handle, SEXP sites) {
    r_job *job = r_job_of(handle);
    const krigo_sites own = r_sites(sites);
    r_require(job, krigo_screen_times(job->context, &own));
    return R_NilValue;
}

SEXP call_names_flags(SEXP name, SEXP value) {
    return Rf_ScalarLogical(krigo_names_flags(r_text(name), r_text(value)));
}

/* Whether each cell marks a detection limit. */
SEXP call_mark_limits(SEXP cells) {
    const size_t count = (size_t)XLENGTH(cells);
    const char *const *texts = r_cells(cells);
    bool *marks = R_NEW(bool, count);
    for (size_t i = 0; i < count; i++) {
        int side = 0;
        marks[i] = texts[i] && krigo_parse_flag(texts[i], &side) && side < 0;
    }
    return r_from_flags(count, marks);
}

SEXP call_screen_levels(SEXP handle, SEXP geometry, SEXP readings, SEXP unused) {
    r_job *job = r_job_of(handle);
    const krigo_readings own = r_readings(readings);
    size_t found = 0;
    const krigo_status status =
        krigo_screen_levels(job->context, geometry_of(geometry), &own, (size_t)XLENGTH(unused),
                            r_covariates(unused), &found);
    SEXP list = PROTECT(r_list());
    r_put(list, "column", r_from_indices(1, &found));
    r_put_refusal(job, list, status);
    return r_return(list);
}

SEXP call_screen_targets(SEXP handle, SEXP geometry, SEXP readings, SEXP targets) {
    r_job *job = r_job_of(handle);
    const krigo_sites known = r_sites(readings), wanted = r_sites(targets);
    SEXP list = PROTECT(r_list());
    r_put_refusal(job, list,
                  krigo_screen_targets(job->context, geometry_of(geometry), &known, &wanted));
    return r_return(list);
}

SEXP call_lie_far(SEXP geometry, SEXP readings, SEXP targets) {
    const krigo_sites known = r_sites(readings), wanted = r_sites(targets);
    SEXP list = PROTECT(r_list());
    r_put_flag(list, "places", krigo_places_lie_far(geometry_of(geometry), &known, &wanted));
    r_put_flag(list, "times", krigo_times_lie_far(&known, &wanted));
    return r_return(list);
}

SEXP call_screen_lengths(SEXP handle, SEXP model, SEXP readings) {
    r_job *job = r_job_of(handle);
    const krigo_readings own = r_readings(readings);
    SEXP list = PROTECT(r_list());
    r_put_refusal(job, list, krigo_screen_lengths(job->context, r_model(job, model), &own));
    return r_return(list);
}

SEXP call_look_like_degrees(SEXP sites) {
    const krigo_sites own = r_sites(sites);
    return Rf_ScalarLogical(krigo_look_like_degrees(&own));
}

SEXP call_may_be_degrees(SEXP sites) {
    const krigo_sites own = r_sites(sites);
    return Rf_ScalarLogical(krigo_may_be_degrees(&own));
}
