/* What the evaluations of a learned covariance in doubles and in extended precision share. */
#ifndef KG_COVARIANCE_LEARNED_EXTENSION_H
#define KG_COVARIANCE_LEARNED_EXTENSION_H

#include "base/lock.h"
#include "covariance/learned/nott_dunsmuir.h"
#include "numeric/wide.h"

/* The last features of a point: its share of the error bound, relative to √K(x, x), and η
 * plus the weights' error, which is 0 only at a pilot site. */
enum { G_ERROR, BRACKET_SIZE, ETA, BOUND_FEATURES };

typedef struct {
    const kg_covariance *kernel;
    double variance;
    double *matrix, *cholesky;
    kg_wide extended; /* the factor again, once it is needed */
    double gain;      /* bounds ‖FᵀC⁻¹r‖₂/‖r‖∞ */
} kg_local_part;

typedef struct {
    kg_lock lock;
    bool done;
} kg_once;

typedef struct {
    kg_covariance covariance;
    const kg_learned_spec *spec;
    const kg_points *sites;
    size_t part_count;
    kg_local_part parts[KG_MAX_REFERENCES + 1];
    kg_once *extended_factors;
    double largest_sd;                   /* at a site */
    size_t h_at, s_at, bounds_at, width; /* the features' layout; g comes first */
} kg_extension;

static inline double kg_lag(const kg_points *a, size_t i, const kg_points *b, size_t j,
                            size_t axis) {
    const double high = kg_axis(a, axis)[i] - kg_axis(b, axis)[j];
    return a->low && b->low ? high + (a->low[axis * a->stride + i] - b->low[axis * b->stride + j])
                            : high;
}

/* The pilot site at that very place, or the number of sites. */
size_t kg_pilot_site_at(const kg_points *sites, const kg_points *points, size_t point);
bool kg_all_pilot_sites(const kg_extension *e, const kg_points *points);

void kg_learned_extended_block(const kg_extension *e, const kg_points *rows,
                               const kg_points *columns, kg_wide out);

/* The bound on its error, as a multiple of the one in doubles. */
double kg_learned_extended_gain(const kg_extension *e, const kg_points *rows,
                                const kg_points *columns);

#endif
