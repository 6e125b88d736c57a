#include "posterior/certified/expansion.h"

#include "numeric/dense.h"

#include <string.h>

/* The kernel is interpolated at NODES × NODES Chebyshev points, far more than a series keeps. That
 * interpolant's error has a theorem; what a series drops from it is simply added up. */
enum { NODES = 24, CHUNK = 64 };
_Static_assert(KG_EXPANSION_SCRATCH == 2 * CHUNK * NODES * NODES, "two grids for each chunk");

#define LEBESGUE 3.1 /* ≥ 1 + (2/π)·log NODES */

/* Here the interpolant's error, about 8⁻²³, is below round-off; wider ellipses gain nothing. */
#define MOST_CLEARANCE 4.0

bool kg_smoothness_of(const kg_covariance *covariance, kg_smoothness *smoothness) {
    const kg_kernel *kernel = covariance->kernel;
    if (!kernel || kernel->geometry != KRIGO_PLANE || kernel->dimensions != 2 ||
        !kg_kernel_sees_all(kernel)) {
        return false;
    }
    *smoothness = (kg_smoothness){.kernel = kernel, .variance = kg_kernel_variance(kernel)};
    for (size_t t = 0; t < kernel->term_count; t++) {
        const kg_family family = kernel->terms[t].family;
        if (family > KG_MATERN52 && family != KG_GAUSSIAN && family != KG_NUGGET) {
            return false;
        }
        if (family != KG_NUGGET) { /* none of these correlations is steeper than 1 */
            kg_term_metric(kernel, t, smoothness->metrics[t]);
            smoothness->slope += smoothness->variance * kg_norm(4, smoothness->metrics[t]);
        }
    }
    return smoothness->slope > 0;
}

/* A rectangle and a point, in one term's metric. */
typedef struct {
    double side;  /* the longer half-side */
    double away;  /* from the centre to the point */
    double reach; /* of the rectangle in that direction */
} view;

static view view_in(const double *m, const kg_rectangle *box, double x, double y) {
    const double a[2] = {m[0] * box->half[0], m[2] * box->half[0]};
    const double b[2] = {m[1] * box->half[1], m[3] * box->half[1]};
    const double east = x - box->centre[0];
    const double north = y - box->centre[1];
    const double to[2] = {m[0] * east + m[1] * north, m[2] * east + m[3] * north};
    const double away = sqrt(to[0] * to[0] + to[1] * to[1]);
    const double along = fabs(a[0] * to[0] + a[1] * to[1]) + fabs(b[0] * to[0] + b[1] * to[1]);
    return (view){sqrt(fmax(a[0] * a[0] + a[1] * a[1], b[0] * b[0] + b[1] * b[1])), away,
                  away > 0 ? along / away : 0};
}

double kg_clearance(const kg_smoothness *smoothness, const kg_rectangle *box, double x, double y) {
    double clearance = INFINITY;
    for (size_t t = 0; t < smoothness->kernel->term_count; t++) {
        const kg_family family = smoothness->kernel->terms[t].family;
        if (family == KG_NUGGET) {
            const bool inside = fabs(x - box->centre[0]) <= 1.001 * box->half[0] &&
                                fabs(y - box->centre[1]) <= 1.001 * box->half[1];
            clearance = inside ? 0 : clearance;
        } else if (family != KG_GAUSSIAN) { /* which has no singularity to keep clear of */
            const view v = view_in(smoothness->metrics[t], box, x, y);
            const double own = (0.999 * v.away - v.reach) / v.side;
            clearance = own > 0 ? fmin(clearance, own) : 0;
        }
    }
    return clearance;
}

/* ≥ |correlation| while one coordinate ranges over the Bernstein ellipse of semi-minor axis τ. */
static double largest_on_ellipse(kg_family family, view v, double tau) {
    const double r = v.away + v.side * (2 + tau);
    switch (family) {
    case KG_MATERN32:
        return 1 + sqrt(3) * r;
    case KG_MATERN52:
        return 1 + sqrt(5) * r + 5 * r * r / 3;
    case KG_GAUSSIAN:
        return exp(pow(v.side * tau, 2) / 2);
    default:
        return 1;
    }
}

/* Trefethen, Approximation Theory and Approximation Practice, theorem 8.2, along each axis. */
static double interpolation_error(const kg_smoothness *smoothness, const kg_rectangle *box,
                                  double x, double y) {
    const double tau = fmin(kg_clearance(smoothness, box, x, y), MOST_CLEARANCE);
    if (!(tau > 0)) {
        return INFINITY;
    }
    double largest = smoothness->variance;
    for (size_t t = 0; t < smoothness->kernel->term_count; t++) {
        largest *= largest_on_ellipse(smoothness->kernel->terms[t].family,
                                      view_in(smoothness->metrics[t], box, x, y), tau);
    }
    const double rho = tau + sqrt(1 + tau * tau);
    return (1 + LEBESGUE) * 4 * largest * pow(rho, 1 - NODES) / (rho - 1);
}

/* cos(mπ/(NODES − 1)), with the angle reduced exactly. */
static double node_cosine(size_t m) {
    const size_t turn = 2 * (NODES - 1);
    return cos(M_PI * (double)kg_min(m % turn, turn - m % turn) / (NODES - 1));
}

/* Takes values at the nodes to Chebyshev coefficients. */
static void fill_transform(double *transform) {
    for (size_t j = 0; j < NODES; j++) {
        for (size_t i = 0; i < NODES; i++) {
            const double halved = (i % (NODES - 1) ? 1 : 0.5) * (j % (NODES - 1) ? 1 : 0.5);
            transform[i + j * NODES] = halved * 2 * node_cosine(i * j) / (NODES - 1);
        }
    }
}

static kg_points place_nodes(const kg_rectangle *box, double *x) {
    for (size_t i = 0; i < NODES * NODES; i++) {
        x[i] = box->centre[0] + box->half[0] * node_cosine(i % NODES);
        x[i + NODES * NODES] = box->centre[1] + box->half[1] * node_cosine(i / NODES);
    }
    return (kg_points){.count = NODES * NODES, .dimensions = 2, .stride = NODES * NODES, .x = x};
}

/* Copies a chunk's coefficients out in order of degree, and sets `errors` to the sizes of those
 * that each degree drops, plus the rounding in the transform and in evaluating the series. */
static void sort_coefficients(size_t count, const double *grid, size_t n, double *coefficients,
                              double *errors) {
    double dropped[CHUNK] = {0};
    size_t unset = KG_DEGREES;
    for (size_t degree = 2 * NODES - 1; degree-- > 0;) {
        if (unset > 0 && degree == kg_degree(unset - 1)) {
            memcpy(errors + n * --unset, dropped, count * sizeof *errors);
        }
        for (size_t k = degree < NODES ? 0 : degree - NODES + 1; k <= kg_min(degree, NODES - 1);
             k++) {
            const double *from = grid + count * (degree - k + NODES * k);
            for (size_t i = 0; i < count; i++) {
                dropped[i] += fabs(from[i]);
            }
            for (size_t i = 0; degree <= KG_HIGHEST_DEGREE && i < count; i++) {
                coefficients[i + n * (degree * (degree + 1) / 2 + k)] = from[i];
            }
        }
    }
    /* `dropped` now bounds the values at the nodes. Each of the NODES² coefficients has passed two
     * sums whose weights total at most 2 each, and whose cosines are good to 8u. */
    const double rounding = (8 * (NODES + 12) * NODES * NODES + 8 * NODES * NODES) * KG_UNIT;
    for (size_t d = 0; d < KG_DEGREES; d++) {
        for (size_t i = 0; i < count; i++) {
            errors[i + n * d] += rounding * dropped[i];
        }
    }
}

bool kg_expand(kg_arena *scratch, const kg_system *system, const kg_smoothness *smoothness,
               const kg_rectangle *box, double *coefficients, double *errors) {
    const size_t n = system->points.count;
    double *grid = KG_NEW(scratch, double, KG_EXPANSION_SCRATCH);
    if (!grid) {
        return false;
    }
    double *halfway = grid + CHUNK * NODES * NODES;
    double coordinates[2 * NODES * NODES];
    double transform[NODES * NODES];
    const kg_points nodes = place_nodes(box, coordinates);
    fill_transform(transform);
    for (size_t first = 0; first < n; first += CHUNK) {
        const size_t count = kg_min(CHUNK, n - first);
        const size_t slab = count * NODES;
        const kg_points readings = kg_points_slice(&system->points, first, count);
        kg_covariance_block(system->covariance, &readings, &nodes, grid, NULL, count);
        kg_gemm(1, KG_AS_IS, KG_AS_IS, slab, NODES, NODES, 1, grid, slab, transform, NODES, 0,
                halfway, slab);
        for (size_t k = 0; k < NODES; k++) {
            kg_gemm(1, KG_AS_IS, KG_AS_IS, count, NODES, NODES, 1, halfway + k * slab, count,
                    transform, NODES, 0, grid + k * slab, count);
        }
        sort_coefficients(count, grid, n, coefficients + first, errors + first);
    }

    /* Nodes and targets are rounded to doubles, and the kernel at the nodes has its own error. */
    const double misplaced = KG_UNIT * (fabs(box->centre[0]) + fabs(box->centre[1]) +
                                        12 * (box->half[0] + box->half[1]));
    const double at_nodes =
        smoothness->slope * misplaced +
        smoothness->variance *
            kg_covariance_error(system->covariance, &system->points, &nodes, KG_DOUBLE);
    for (size_t i = 0; i < n; i++) {
        const double common = (1 + LEBESGUE * LEBESGUE) * at_nodes +
                              interpolation_error(smoothness, box, kg_axis(&system->points, 0)[i],
                                                  kg_axis(&system->points, 1)[i]);
        for (size_t d = 0; d < KG_DEGREES; d++) {
            errors[i + n * d] += common;
        }
    }
    return true;
}

static void chebyshev(size_t degree, double x, double *t) {
    t[0] = 1;
    t[1] = x;
    for (size_t j = 2; j <= degree; j++) {
        t[j] = 2 * x * t[j - 1] - t[j - 2];
    }
}

void kg_series_terms(const kg_rectangle *box, size_t degree, double x, double y, double *terms) {
    double across[KG_HIGHEST_DEGREE + 1];
    double down[KG_HIGHEST_DEGREE + 1];
    chebyshev(degree, (x - box->centre[0]) / box->half[0], across);
    chebyshev(degree, (y - box->centre[1]) / box->half[1], down);
    for (size_t total = 0; total <= degree; total++) {
        for (size_t k = 0; k <= total; k++) {
            *terms++ = across[total - k] * down[k];
        }
    }
}
