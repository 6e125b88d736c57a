/* Learning from a pilot deployment. */
#include "bridge.h"

SEXP call_learn(SEXP handle, SEXP sites, SEXP record, SEXP request) {
    r_job *job = r_job_of(handle);
    const krigo_pilot pilot = {.sites = r_sites(sites),
                               .geometry = (krigo_geometry)r_count(request, "geometry"),
                               .times = (size_t)Rf_nrows(record),
                               .values = r_by_rows(record),
                               .ids = r_texts(r_field(request, "ids")),
                               .time_names = r_texts(r_field(request, "time_names")),
                               .coordinate_names = r_texts(r_field(request, "coords"))};
    const krigo_learn_options options = {.stationary = r_flag(request, "stationary"),
                                         .shrinkage = r_numbers(r_field(request, "shrinkage")),
                                         .drop_suspects = r_flag(request, "drop_suspects"),
                                         .transform =
                                             (krigo_transform)r_count(request, "transform")};
    krigo_learn_summary summary = {.suspect = R_NEW(bool, XLENGTH(record)),
                                   .suspect_site = R_NEW(bool, pilot.sites.count)};
    r_owned *owned = r_own(job);
    r_require(job, krigo_learn(job->context, &pilot, &options, &owned->model, &summary));
    const krigo_held_out both[] = {summary.learned, summary.stationary};
    SEXP list = PROTECT(r_list());
    r_put(list, "model", r_from_model(job, owned->model));
    r_put(list, "suspect", r_from_flags((size_t)XLENGTH(record), summary.suspect));
    r_put(list, "suspect_site", r_from_flags(pilot.sites.count, summary.suspect_site));
    R_PUT_COLUMN(list, both, 2, shrinkage);
    R_PUT_COLUMN(list, both, 2, rmse);
    R_PUT_COLUMN(list, both, 2, log_likelihood);
    return r_return(list);
}
