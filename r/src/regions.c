/* Zones, and the covariates within zones and blocks. */
#include "bridge.h"

/* From a list of polygons, each a list of matrices with its outer ring first. */
static krigo_zone zone_of(SEXP polygons) {
    size_t count = 0;
    for (R_xlen_t p = 0; p < XLENGTH(polygons); p++) {
        count += (size_t)XLENGTH(VECTOR_ELT(polygons, p));
    }
    krigo_ring *rings = R_NEW(krigo_ring, count), *next = rings;
    for (R_xlen_t p = 0; p < XLENGTH(polygons); p++) {
        for (R_xlen_t k = 0; k < XLENGTH(VECTOR_ELT(polygons, p)); k++) {
            SEXP corners = VECTOR_ELT(VECTOR_ELT(polygons, p), k);
            *next++ = (krigo_ring){(size_t)Rf_nrows(corners), r_by_rows(corners), k > 0};
        }
    }
    return (krigo_zone){count, rings};
}

/* Its area, and the two coordinates of its centroid. */
SEXP call_measure_zone(SEXP handle, SEXP geometry, SEXP polygons, SEXP name) {
    r_job *job = r_job_of(handle);
    const krigo_zone zone = zone_of(polygons);
    double measures[3];
    r_require(job, krigo_zone_measure(job->context, (krigo_geometry)Rf_asInteger(geometry), &zone,
                                      r_text(name), measures, measures + 1));
    return r_from_rows(1, 3, measures);
}

typedef struct {
    r_job *job;
    SEXP function; /* of the places and their targets; gives the covariates there */
    SEXP keeper;   /* a list that protects the last of those */
    size_t dimensions, count;
    const double *places;
    const size_t *targets;
    const krigo_covariate *covariates;
} sampler;

static SEXP ask_r(void *data) {
    sampler *s = data;
    SEXP places = PROTECT(r_from_rows(s->count, s->dimensions, s->places));
    SEXP targets = PROTECT(r_from_indices(s->count, s->targets));
    SEXP call = PROTECT(Rf_lang3(s->function, places, targets));
    s->covariates = r_covariates(SET_VECTOR_ELT(s->keeper, 0, Rf_eval(call, R_BaseEnv)));
    UNPROTECT(3);
    return R_NilValue;
}

static krigo_status sample(void *data, size_t count, const double *places, const size_t *targets,
                           const krigo_covariate **covariates) {
    sampler *s = data;
    s->count = count;
    s->places = places;
    s->targets = targets;
    const bool done = r_shelter(s->job, ask_r, s);
    *covariates = s->covariates;
    return done ? KRIGO_OK : KRIGO_CANCELLED;
}

const krigo_regions *r_regions(r_job *job, SEXP request, size_t dimensions) {
    SEXP shapes = r_field(request, "zones"), within = r_field(request, "within");
    if (Rf_isNull(shapes) && Rf_isNull(within)) {
        return NULL;
    }
    krigo_zone *zones = Rf_isNull(shapes) ? NULL : R_NEW(krigo_zone, XLENGTH(shapes));
    for (R_xlen_t i = 0; zones && i < XLENGTH(shapes); i++) {
        zones[i] = zone_of(VECTOR_ELT(shapes, i));
    }
    R_SetExternalPtrTag(job->handle, Rf_allocVector(VECSXP, 1));
    sampler *s = R_NEW(sampler, 1);
    *s = (sampler){.job = job,
                   .function = within,
                   .keeper = R_ExternalPtrTag(job->handle),
                   .dimensions = dimensions};
    krigo_regions *regions = R_NEW(krigo_regions, 1);
    *regions = (krigo_regions){zones, Rf_isNull(within) ? NULL : sample, s};
    return regions;
}
