/* Coordinates in which the targets fill the square [−1, 1]², and how smooth the covariance with a
 * reading is over a box of that square. docs/internals/roundoff.md derives the bounds. */
#ifndef KG_POSTERIOR_CERTIFIED_CHART_H
#define KG_POSTERIOR_CERTIFIED_CHART_H

#include "engine/engine.h"
#include "posterior/certified/chebyshev.h"

/* The chart's square, halved some times along each axis; so these numbers are exact. */
typedef struct {
    double centre[2], half[2];
} kg_box;

/* The point (ξ, η) is at origin + ξ·half[0]·axes[0] + η·half[1]·axes[1]. */
typedef struct {
    double origin[2], half[2];
    double axes[2][2]; /* unit vectors at right angles */
    bool creased;      /* by a term that is much longer one way; the axes then follow it */

    const kg_system *system;
    double metrics[KG_MAX_TERMS][4]; /* a term other than a nugget depends on r = ‖metric·lag‖ */
    double variances[KG_MAX_TERMS]; /* of the product that a term is in */
    double variance;
    double slope; /* ≥ ‖∇k‖ */
} kg_chart;

/* Encloses the targets at `indices`. False if no bound is known for this covariance. */
bool kg_chart_of(const kg_system *system, const kg_points *targets, const size_t *indices,
                 size_t count, kg_chart *chart);

static inline void kg_chart_place(const kg_chart *chart, double x, double y, double place[2]) {
    for (size_t a = 0; a < 2; a++) {
        place[a] = (chart->axes[a][0] * (x - chart->origin[0]) +
                    chart->axes[a][1] * (y - chart->origin[1])) /
                   chart->half[a];
    }
}

/* The lag in the plane that a step in the chart makes. */
static inline void kg_chart_lag(const kg_chart *chart, double across, double down, double lag[2]) {
    for (size_t c = 0; c < 2; c++) {
        lag[c] =
            across * chart->half[0] * chart->axes[0][c] + down * chart->half[1] * chart->axes[1][c];
    }
}

/* Writes the lag from the box's centre to a reading. Returns how far rounding can have moved the
 * reading and any target, together. */
double kg_lag_from_centre(const kg_chart *chart, const kg_box *box, size_t reading, double lag[2]);

/* The box's half-side along an axis, in the kernel's shortest length that way. */
double kg_box_span(const kg_chart *chart, const kg_box *box, size_t axis);

/* For each of these readings, a bound on what the interpolant of its covariance misses in the box,
 * for each grid (count × KG_GRIDS); infinite for one too close. */
void kg_interpolation_errors(const kg_chart *chart, const kg_box *box, const size_t *readings,
                             size_t count, double *errors);

#endif
