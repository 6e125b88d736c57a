/* Views of the caller's data. They own nothing; zero-initialise them and set what applies. */
#ifndef KRIGO_DATA_H
#define KRIGO_DATA_H

#include "krigo/context.h"

#define KRIGO_MAX_DIMENSIONS 64
#define KRIGO_MAX_TREND_TERMS 256
#define KRIGO_MAX_VARIABLES 12

/* One column of the trend. Exactly one of `numbers` and `labels` is set; labels make a factor. */
typedef struct {
    const char *name;
    const double *numbers;
    const char *const *labels;
} krigo_covariate;

/* Places, with what is known there apart from the field. */
typedef struct {
    size_t count;
    size_t dimensions;
    const double *coordinates; /* count × dimensions; on the sphere, first lon and lat in degrees */
    size_t covariate_count;    /* those of the model, in its order */
    const krigo_covariate *covariates;
    const double *noise_sd; /* of a reading at each site, or NULL; at a target, NaN means unknown */
    const size_t *lines;    /* messages say "line lines[i]"; if NULL, "row i + 1" */

    /* For counts: the exposure or the trials of a reading at each site; at a target, NaN means
     * unknown. NULL means 1, or unknown if the model has an `exposure_name`. */
    const double *exposure;

    /* Under a model of several variables: which one each site is of, from 0. Sites with the same
     * number in `samples` are one row of a table, within which a fitted noise is correlated; if
     * that is NULL, each is by itself. No target is of a reading's sample. */
    const size_t *variables;
    const size_t *samples;
} krigo_sites;

/* Whether no covariate of site i is NaN or a NULL label. */
KRIGO_API bool krigo_site_has_covariates(const krigo_sites *sites, size_t i);

typedef struct {
    krigo_sites sites;
    const double *values;           /* finite, one a site */
    const double *noise_covariance; /* count × count, for KRIGO_NOISE_MATRIX */

    /* NULL, or one a site: the reading lies between its value and this. So "<0.5" has the value 0.5
     * and −INFINITY here, and a plain reading has its value twice. */
    const double *other_ends;
} krigo_readings;

/* A matrix of the caller's. `values` is NULL where an optional one is left out. */
typedef struct {
    size_t rows;
    size_t columns;
    const double *values;
    const char *const *ids; /* one a row, for messages; or NULL */
    int digits;             /* significant digits it was printed with; 0 if it never was text */
} krigo_matrix;

#endif
