/* Covariance matrices of the caller's own making: testing them, and conditioning on them. */
#ifndef KRIGO_CONDITION_H
#define KRIGO_CONDITION_H

#include "krigo/data.h"

typedef enum {
    KRIGO_POSITIVE_DEFINITE,
    KRIGO_SINGULAR, /* to within round-off; still a valid covariance */
    KRIGO_ASYMMETRIC,
    KRIGO_INDEFINITE
} krigo_matrix_kind;

typedef struct {
    krigo_matrix_kind kind;
    size_t rank;      /* of a valid matrix */
    double condition; /* estimated, after scaling to a unit diagonal; infinite if singular */
} krigo_matrix_summary;

/* Tests a covariance matrix, with thresholds that scale with it. An asymmetric or indefinite one
 * gives KRIGO_INVALID_MODEL, the latter with krigo_witness(). `summary` may be NULL; it is also
 * filled on that refusal. */
KRIGO_API krigo_status krigo_check_matrix(krigo_context *context, const krigo_matrix *matrix,
                                          krigo_matrix_summary *summary);

/* n observations and t targets. A vector is one row or one column. With n = 0 the result is the
 * prior: what belongs to the observations, the noise too, may then be empty or left out. */
typedef struct {
    krigo_matrix kxx;       /* n × n */
    krigo_matrix ksx;       /* t × n */
    krigo_matrix kss;       /* t × t */
    krigo_matrix y;         /* n */
    krigo_matrix mean_x;    /* n; optional, default zero */
    krigo_matrix mean_s;    /* t; optional, default zero */
    krigo_matrix noise_cov; /* n × n; give exactly one of this and `noise_sd` */
    const double *noise_sd; /* one number; 0 for exact readings */
    double target_noise_sd; /* above 0: predict readings with this noise, not the field */

    /* Optional: another program's result, judged under the finding "claim". */
    krigo_matrix claimed_mean; /* t */
    krigo_matrix claimed_cov;  /* t × t, or the t variances */
} krigo_blocks;

/* The arrays are the caller's, with t = kss.rows and n = kxx.rows; the last three may be NULL. */
typedef struct {
    double *mean;           /* t */
    double *covariance;     /* t × t */
    double *weights;        /* t × n */
    double *mean_bound;     /* t */
    double *variance_bound; /* t */

    double roundoff_mean;     /* the largest bound on a mean */
    double roundoff_variance; /* holds for every entry of the covariance */
    bool extended;            /* whether extended precision was needed */
    bool claim_agrees;        /* false only if a claimed result was given and is wrong */
} krigo_conditioned;

/* The posterior of the targets. Success guarantees that K_XX, the noise, K_** and their joint
 * matrix are valid, and that the result lies within its bounds of what exact arithmetic gives.
 * A wrong claim is a warning, not a refusal. */
KRIGO_API krigo_status krigo_condition(krigo_context *context, const krigo_blocks *blocks,
                                       krigo_conditioned *result);

#endif
