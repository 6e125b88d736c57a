/* The unknown part of the mean, Fβ: a constant, the coordinates, covariates and factors. */
#ifndef KG_MODEL_TREND_H
#define KG_MODEL_TREND_H

#include "geometry/points.h"

typedef struct {
    const char *name; /* for messages */
    size_t source;    /* the axis or the covariate */
    bool is_axis;
    const char *level; /* of a factor, whose column is 1 at this level and else 0 */
    double centre;     /* a numeric column is (value − centre)·scale, */
    double scale;      /* with scale a power of two, so that no digit is lost */
    double error;      /* bound on the error of an entry: 0, but for coordinates on the sphere */
} kg_trend_term;

typedef struct kg_trend {
    size_t count; /* columns of F; the first is the constant, unless the mean is known */
    kg_trend_term *terms;
    size_t covariate_count;
    const char **baselines; /* for each covariate, a factor's first level; NULL if it is numeric */

    /* With several variables, F has the columns of `each` once for every one, and 0 at the others'
     * points. Else NULL. */
    const struct kg_trend *each;
    const double *units;
} kg_trend;

/* Takes centres, scales and levels from the readings' sites. */
krigo_status kg_trend_new(krigo_context *context, kg_arena *arena, const krigo_model_spec *spec,
                          const krigo_sites *sites, const kg_points *points, kg_trend *trend);

/* Turns the trend of one variable into that of the spec's, which are in these units. */
krigo_status kg_trend_for_variables(krigo_context *context, kg_arena *arena,
                                    const krigo_model_spec *spec, const double *units,
                                    kg_trend *trend);

/* Writes F at any sites as high + low, each points->count × trend->count, column-major.
 * Refuses a covariate that is missing, of the other kind, or at a level no reading has. */
krigo_status kg_trend_columns(krigo_context *context, const kg_trend *trend,
                              const krigo_sites *sites, const kg_points *points, double *high,
                              double *low);

/* Whether the readings have each level that site i has. It must have every covariate. */
bool kg_trend_knows_levels(const kg_trend *trend, const krigo_sites *sites, size_t i);

/* Hands the context the coefficients in the user's units, from those of F's columns: β, and the
 * count × count column-major `root` B, with BBᵀ their covariance. */
krigo_status kg_trend_report(krigo_context *context, const kg_trend *trend, const double *beta,
                             const double *root);

/* Makes column `count` of the n-row matrix q, which holds that `term`, orthonormal to those before
 * it. Returns the norm that was left of it; 0 if they reproduce it to within the rounding of the
 * user's numbers. */
double kg_trend_orthonormalise(const kg_trend *trend, size_t term, size_t n, size_t count,
                               double *q);

/* Refuses a trend that the n readings with these columns do not determine, naming the term. */
krigo_status kg_trend_require_rank(krigo_context *context, const kg_trend *trend, size_t n,
                                   const double *columns);

#endif
