/* The field's covariance, ready to evaluate: a kernel, a learned model or a given matrix.
 * Evaluation runs on the calling thread, allocates nothing, and may run on many threads at once. */
#ifndef KG_COVARIANCE_COVARIANCE_H
#define KG_COVARIANCE_COVARIANCE_H

#include "covariance/metric.h"
#include "covariance/stationary/kernel.h"
#include "geometry/points.h"
#include "numeric/dd.h"

typedef struct kg_covariance kg_covariance;

/* Axis a of pair i is x[a·stride + i] and y[a·stride + i]. Evaluation may overwrite x. */
typedef struct {
    size_t count;
    size_t stride;
    double *x;
    const double *y;
} kg_pairs;

/* What fitting and the Vecchia engine need: a covariance that is a function of coordinates alone.
 */
typedef struct {
    /* Unless it is NULL, derivatives[j·derivative_stride + i] gets ∂k/∂θⱼ at pair i for the j-th
     * free parameter, with θ as in kg_roles. */
    void (*pairs)(const kg_covariance *self, const kg_pairs *pairs, double *values,
                  double *derivatives, size_t derivative_stride);

    /* The space in which near means strongly correlated, for these points. */
    void (*metric)(const kg_covariance *self, const kg_points *points, kg_metric *metric);

    krigo_status (*without_nugget)(krigo_context *context, kg_arena *arena,
                                   const kg_covariance *self, const kg_covariance **rest);
} kg_pair_ops;

/* What such a covariance tells of itself. */
typedef struct {
    double variance;  /* the largest k(x, x) */
    double nugget;    /* the part of k(x, x), the same everywhere, that no other point shares */
    kg_axes discrete; /* along these it jumps, so there is nothing between two points */
    bool screens;     /* near readings hide far ones, so twice the neighbours halve the error */
    bool very_smooth;
    bool periodic;
    bool timed;       /* its last axis is time, and it has others */
    bool additive;    /* a part of it is constant along some axis */
    size_t variables; /* if not 0, its last axis tells so many apart; see coregional/ */
} kg_traits;

typedef struct {
    /* Attaches features to embedded points. NULL if none are needed. */
    krigo_status (*attach)(krigo_context *context, kg_arena *arena, const kg_covariance *self,
                           kg_points *points);
    void (*block)(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                  double *high, double *low, size_t ld);
    void (*diagonal)(const kg_covariance *self, const kg_points *points, double *high, double *low);
    double (*error)(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                    kg_precision precision);
    const kg_pair_ops *by_pairs; /* NULL if it needs features */

    /* That of the sum of these of its kernel's products. NULL if it has no kernel. */
    krigo_status (*part)(krigo_context *context, kg_arena *arena, const kg_covariance *self,
                         kg_products kept, const kg_covariance **part);
} kg_covariance_ops;

struct kg_covariance {
    const kg_covariance_ops *ops;
    krigo_geometry geometry;
    size_t dimensions;       /* the user's coordinates */
    const kg_kernel *kernel; /* NULL unless it is a stationary kernel */
    bool proven_valid;       /* positive semidefinite in exact arithmetic, by construction */
    size_t parameter_count;  /* that are free; these two go with `by_pairs` */
    kg_traits traits;
    const void *state;
};

/* Copies `kernel`, all of whose parameters have values; those marked free can be differentiated.
 * Cheap enough to call at each step of a fit. */
krigo_status kg_covariance_of_kernel(krigo_context *context, kg_arena *arena,
                                     const kg_kernel *kernel, const kg_covariance **covariance);

/* What is left of a kernel in an average that extends along some axes: a nugget on any of them
 * averages to nothing. */
krigo_status kg_covariance_lasting(krigo_context *context, kg_arena *arena,
                                   const kg_covariance *whole, kg_axes spanned,
                                   const kg_covariance **lasting);

/* The products of a kernel that have any variance, each as a covariance that is not `timed`. */
krigo_status kg_covariance_summands(krigo_context *context, kg_arena *arena,
                                    const kg_covariance *sum,
                                    const kg_covariance *each[KG_MAX_TERMS], size_t *count);

/* Borrows the symmetric n × n `matrix`, and makes the n points that stand for its rows. */
krigo_status kg_covariance_of_matrix(krigo_context *context, kg_arena *arena, size_t n,
                                     const double *matrix, const kg_covariance **covariance,
                                     kg_points *points);

/* Turns the user's sites into points that this covariance can evaluate, checking their shape. */
krigo_status kg_covariance_locate(krigo_context *context, kg_arena *arena,
                                  const kg_covariance *covariance, const krigo_sites *sites,
                                  kg_points *points);

/* high[i + j·ld] = k(rows[i], columns[j]), fastest with many rows. With `low` (else NULL) the value
 * is high + low, in extended precision. */
void kg_covariance_block(const kg_covariance *covariance, const kg_points *rows,
                         const kg_points *columns, double *high, double *low, size_t ld);

/* k(x, x) for each point, likewise. */
void kg_covariance_diagonal(const kg_covariance *covariance, const kg_points *points, double *high,
                            double *low);

/* A bound ε: each entry computed for these points, diagonals included, is within
 * ε·√(k(x, x)·k(y, y)) of the exact covariance at the user's coordinates. O(rows + columns). */
double kg_covariance_error(const kg_covariance *covariance, const kg_points *rows,
                           const kg_points *columns, kg_precision precision);

static inline void kg_covariance_metric(const kg_covariance *covariance, const kg_points *points,
                                        kg_metric *metric) {
    covariance->ops->by_pairs->metric(covariance, points, metric);
}

/* `pairs` between `rows` and the one point `column`. `work` holds 2·dimensions numbers a row. */
void kg_covariance_column(const kg_covariance *covariance, const kg_points *rows,
                          const kg_points *column, double *work, double *values,
                          double *derivatives, size_t derivative_stride);

/* A kernel's faster form of `pairs`, where lags[a·lag_stride + i] is axis a of lag i. */
void kg_covariance_at_lags(const kg_covariance *covariance, size_t count, const double *lags,
                           size_t lag_stride, double *values, double *derivatives,
                           size_t derivative_stride);

#endif
