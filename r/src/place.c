/* Sensor placement. */
#include "bridge.h"

static krigo_role *roles_of(SEXP roles) {
    krigo_role *own = R_NEW(krigo_role, XLENGTH(roles));
    for (R_xlen_t i = 0; i < XLENGTH(roles); i++) {
        own[i] = (krigo_role)INTEGER_ELT(roles, i);
    }
    return own;
}

static krigo_named_sites named(SEXP sites, SEXP geometry) {
    return (krigo_named_sites){r_sites(sites), r_texts(r_field(sites, "ids")),
                               (krigo_geometry)Rf_asInteger(geometry)};
}

SEXP call_screen_ids(SEXP handle, SEXP geometry, SEXP sites) {
    r_job *job = r_job_of(handle);
    const krigo_named_sites own = named(sites, geometry);
    r_require(job, krigo_screen_ids(job->context, &own));
    return R_NilValue;
}

SEXP call_match_sites(SEXP handle, SEXP geometry, SEXP offered, SEXP others, SEXP role) {
    r_job *job = r_job_of(handle);
    const krigo_named_sites known = named(offered, geometry), given = named(others, geometry);
    size_t *found = R_NEW(size_t, given.sites.count);
    r_require(job, krigo_match_sites(job->context, &known, roles_of(r_field(offered, "roles")),
                                     &given, (krigo_role)Rf_asInteger(role), found));
    return r_from_indices(given.sites.count, found);
}

/* `fields` is a list of models, or of covariance matrices. */
static krigo_network network_of(r_job *job, SEXP sites, SEXP fields) {
    const size_t count = (size_t)XLENGTH(fields);
    const bool given = Rf_isMatrix(VECTOR_ELT(fields, 0));
    const krigo_model **models = given ? NULL : R_NEW(const krigo_model *, count);
    krigo_matrix *matrices = given ? R_NEW(krigo_matrix, count) : NULL;
    for (size_t k = 0; k < count; k++) {
        SEXP field = VECTOR_ELT(fields, (R_xlen_t)k);
        if (given) {
            matrices[k] = (krigo_matrix){.rows = (size_t)Rf_nrows(field),
                                         .columns = (size_t)Rf_ncols(field),
                                         .values = r_by_rows(field)};
        } else {
            models[k] = r_model(job, field);
        }
    }
    return (krigo_network){.sites = r_sites(sites),
                           .roles = roles_of(r_field(sites, "roles")),
                           .costs = r_numbers(r_field(sites, "costs")),
                           .model_count = count,
                           .models = models,
                           .covariances = matrices,
                           .values = r_numbers(r_field(sites, "values")),
                           .other_ends = r_numbers(r_field(sites, "other_ends")),
                           .ids = r_texts(r_field(sites, "ids"))};
}

static SEXP steps_of(const krigo_design *design) {
    SEXP table = PROTECT(r_list());
    R_PUT_COLUMN(table, design->steps, design->count, site);
    R_PUT_COLUMN(table, design->steps, design->count, gain);
    R_PUT_COLUMN(table, design->steps, design->count, value);
    R_PUT_COLUMN(table, design->steps, design->count, mean_sd);
    R_PUT_COLUMN(table, design->steps, design->count, spent);
    return r_return(table);
}

static krigo_place_options options_of(SEXP request) {
    SEXP evaluate = r_field(request, "evaluate");
    krigo_place_options options = {.criterion = (krigo_criterion)r_count(request, "criterion"),
                                   .count = r_count(request, "k"),
                                   .budget = r_number(request, "budget"),
                                   .target_sd = r_number(request, "target_sd"),
                                   .greedy = r_flag(request, "greedy"),
                                   .known_mean = r_flag(request, "known_mean"),
                                   .failure = r_number(request, "failure"),
                                   .evaluate = r_indices(evaluate, 1),
                                   .evaluate_count = (size_t)Rf_xlength(evaluate),
                                   .engine = r_engine(request),
                                   .threshold = r_number(request, "above"),
                                   .of = (krigo_quantity)r_count(request, "of"),
                                   .drop = r_count(request, "drop")};
    if (Rf_isNull(r_field(request, "criterion"))) {
        options.criterion =
            krigo_default_criterion(&options, !Rf_isNull(r_field(request, "above")));
    }
    return options;
}

/* The offered sites' new `roles`, and the numbers of those that get `twins`. */
SEXP call_aim_at_offered(SEXP request, SEXP roles) {
    const krigo_place_options options = options_of(request);
    const size_t offered = (size_t)XLENGTH(roles);
    krigo_role *own = roles_of(roles);
    size_t *twins = R_NEW(size_t, offered);
    const size_t count = krigo_aim_at_offered(&options, offered, own, twins);
    SEXP list = PROTECT(r_list());
    int *changed = INTEGER(r_put(list, "roles", Rf_allocVector(INTSXP, XLENGTH(roles))));
    for (size_t i = 0; i < offered; i++) {
        changed[i] = (int)own[i];
    }
    r_put(list, "twins", r_from_indices(count, twins));
    return r_return(list);
}

SEXP call_place(SEXP handle, SEXP sites, SEXP fields, SEXP request) {
    r_job *job = r_job_of(handle);
    const krigo_network network = network_of(job, sites, fields);
    const krigo_place_options options = options_of(request);
    r_owned *owned = r_own(job);
    r_require(job, krigo_place(job->context, &network, &options, &owned->design));
    const krigo_design *design = owned->design;
    SEXP list = PROTECT(r_list());
    r_put(list, "steps", steps_of(design));
    r_put_text(list, "criterion", krigo_criterion_name(options.criterion));
    r_put_number(list, "value", design->value);
    r_put_number(list, "value_before", design->value_before);
    r_put_number(list, "bound", design->bound);
    r_put_number(list, "share", design->share);
    r_put_flag(list, "optimal", design->optimal);
    r_put_number(list, "mean_sd", design->mean_sd);
    r_put_number(list, "mean_sd_before", design->mean_sd_before);
    r_put_numbers(list, "sd_before", network.sites.count, design->sd_before);
    r_put_numbers(list, "sd_after", network.sites.count, design->sd_after);
    r_put_numbers(list, "above", network.sites.count, design->above);
    r_put_number(list, "roundoff", design->roundoff);
    r_put_number(list, "approximation", design->approximation);
    r_put_number(list, "sampling_error", design->sampling_error);
    r_put_text(list, "engine", krigo_engine_name(design->engine));
    r_put_flag(list, "dropped", design->dropped);
    return r_return(list);
}
