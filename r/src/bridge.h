/* What the entry points for .Call share.
 *
 * R leaves a function by a long jump: on an error, an interrupt or a refusal. So nothing here owns
 * memory. Scratch comes from R_alloc, and the library's objects belong to the job, which R closes
 * on the way out. No jump ever passes through the library. */
#ifndef KRIGO_R_BRIDGE_H
#define KRIGO_R_BRIDGE_H

#include <krigo/krigo.h>

#define R_NO_REMAP
#define STRICT_R_HEADERS
#include <Rinternals.h>

/* Objects of the library that are freed with the job. */
typedef struct r_owned {
    krigo_model *model;
    krigo_variogram *variogram;
    krigo_design *design;
    char *text;
    struct r_owned *next;
} r_owned;

/* The calls that share one audit. */
typedef struct {
    krigo_context *context;
    krigo_tally tally;
    r_owned *owned;
    SEXP handle;
    bool model_given; /* so a cure that changes the model needs a new fit */
    bool leaving;     /* a jump is held until the library has returned */
} r_job;

/* job.c */
r_job *r_job_of(SEXP handle);
r_owned *r_own(r_job *job);

/* Returns only for KRIGO_OK. Otherwise it resumes a held jump, or signals the refusal. */
void r_require(r_job *job, krigo_status status);

/* The same, but puts a refusal of the input into `list` as its `refusal`, for R to add the cure. */
void r_put_refusal(r_job *job, SEXP list, krigo_status status);

/* Runs R's code from a callback of the library. If that jumps, the jump is held, and this returns
 * false: the callback must then cancel. */
bool r_shelter(r_job *job, SEXP (*work)(void *), void *data);

/* from_r.c: views of R's values, which last until the entry point returns. NULL gives NULL or 0. */
#define R_NEW(type, count) ((type *)S_alloc((long)(count) + 1, sizeof(type)))
SEXP r_field(SEXP list, const char *name);
double r_number(SEXP list, const char *name);
size_t r_count(SEXP list, const char *name);
bool r_flag(SEXP list, const char *name);
const char *r_text(SEXP value);
const char *const *r_texts(SEXP values); /* names and ids, of which none may be NULL */
const char *const *r_cells(SEXP values); /* NA is NULL */
const double *r_numbers(SEXP values);
const size_t *r_indices(SEXP values, size_t first); /* less `first` */
const bool *r_flags(SEXP values);
const double *r_by_rows(SEXP matrix);
const krigo_covariate *r_covariates(SEXP columns);
krigo_sites r_sites(SEXP sites);
krigo_readings r_readings(SEXP readings);
krigo_engine_options r_engine(SEXP engine);
const krigo_model *r_model(r_job *job, SEXP model); /* from its file's text; the job owns it */
const krigo_posterior *r_posterior(SEXP handle);

/* to_r.c: a named list is filled entry by entry, each of which it protects at once. */
SEXP r_list(void);                                   /* the caller protects it */
SEXP r_put(SEXP list, const char *name, SEXP value); /* returns `value` */
void r_put_number(SEXP list, const char *name, double value);
void r_put_flag(SEXP list, const char *name, bool value);
void r_put_text(SEXP list, const char *name, const char *text);
void r_put_texts(SEXP list, const char *name, size_t count, const char *const *texts);
double *r_put_numbers(SEXP list, const char *name, size_t count, const double *values);
SEXP r_return(SEXP list); /* finishes it, and undoes the last PROTECT, which must be its own */
SEXP r_char(const char *text);
SEXP r_from_indices(size_t count, const size_t *indices); /* from 1; SIZE_MAX is NA */
SEXP r_from_flags(size_t count, const bool *flags);
SEXP r_from_rows(size_t rows, size_t columns, const double *values);

/* One number of each of `count` structs, as a column. */
#define R_PUT_COLUMN(list, rows, count, member)                                                    \
    do {                                                                                           \
        double *column = r_put_numbers(list, #member, count, NULL);                                \
        for (size_t row = 0; row < (count); row++) {                                               \
            column[row] = (double)(rows)[row].member;                                              \
        }                                                                                          \
    } while (0)

#define R_PUT_NAMES(list, rows, count)                                                             \
    do {                                                                                           \
        SEXP column = r_put(list, "name", Rf_allocVector(STRSXP, (R_xlen_t)(count)));              \
        for (size_t row = 0; row < (count); row++) {                                               \
            SET_STRING_ELT(column, (R_xlen_t)row, r_char((rows)[row].name));                       \
        }                                                                                          \
    } while (0)

/* model.c */
SEXP r_from_model(r_job *job, const krigo_model *model);

/* predict.c: what `request` asks for, with its arrays put into the list `columns`. */
krigo_predictions r_predictions(SEXP request, size_t count, SEXP columns);
double **r_slot(krigo_predictions *predictions, const char *name);

/* regions.c */
const krigo_regions *r_regions(r_job *job, SEXP request, size_t dimensions);

#define R_ARGUMENTS_0 void
#define R_ARGUMENTS_1 SEXP
#define R_ARGUMENTS_2 SEXP, SEXP
#define R_ARGUMENTS_3 SEXP, SEXP, SEXP
#define R_ARGUMENTS_4 SEXP, SEXP, SEXP, SEXP
#define R_ARGUMENTS_5 SEXP, SEXP, SEXP, SEXP, SEXP
#define R_ARGUMENTS_6 SEXP, SEXP, SEXP, SEXP, SEXP, SEXP
#define R_ENTRY(name, count) SEXP call_##name(R_ARGUMENTS_##count);
#include "entries.h"
#undef R_ENTRY

#endif
