#include "posterior/certified/chart.h"

#include "engine/exact/series.h"

#include <string.h>

/* Within these ratios, of a term's lengths and of the chart's sides, rounding changes an ellipse by
 * far less than the margin. */
#define MOST_ANISOTROPY 1e5
#define THINNEST 0x1p-16
#define MARGIN 0.999

/* Here the interpolant's error, about 8⁻²⁷, is below round-off; wider ellipses gain nothing. */
#define WIDEST_ELLIPSE 4.0

/* No series resolves a gaussian over a half-side of more lengths, though the interpolant may. */
#define WIDEST_GAUSSIAN 1.25

static bool study_terms(const kg_kernel *kernel, kg_chart *chart) {
    for (size_t t = 0; t < kernel->term_count; t++) {
        if (kernel->terms[t].family != KG_NUGGET) {
            kg_term_metric(kernel, t, chart->metrics[t]);
            chart->variances[t] = kg_product_variance(kernel, t);
            /* None of these correlations is steeper than 1. */
            chart->slope += chart->variances[t] * kg_norm(4, chart->metrics[t]);
        }
    }
    double angle = 0;
    const double ratio = kg_anisotropy(kernel, &angle);
    chart->creased = ratio > KG_CREASED;
    chart->axes[0][0] = chart->axes[1][1] = chart->creased ? cos(angle) : 1;
    chart->axes[0][1] = chart->creased ? sin(angle) : 0;
    chart->axes[1][0] = -chart->axes[0][1];
    return ratio <= MOST_ANISOTROPY && chart->slope > 0;
}

static void enclose(const kg_points *targets, const size_t *indices, size_t count,
                    kg_chart *chart) {
    const double *x = kg_axis(targets, 0);
    const double *y = kg_axis(targets, 1);
    const double x0 = x[*indices], y0 = y[*indices];
    double middle[2];
    for (size_t a = 0; a < 2; a++) {
        double lowest = 0;
        double highest = 0;
        for (size_t i = 1; i < count; i++) {
            const double along =
                chart->axes[a][0] * (x[indices[i]] - x0) + chart->axes[a][1] * (y[indices[i]] - y0);
            lowest = kg_smaller(lowest, along);
            highest = kg_larger(highest, along);
        }
        middle[a] = (lowest + highest) / 2;
        chart->half[a] = (highest - lowest) / 2;
    }
    chart->origin[0] = x0 + (middle[0] * chart->axes[0][0] + middle[1] * chart->axes[1][0]);
    chart->origin[1] = y0 + (middle[0] * chart->axes[0][1] + middle[1] * chart->axes[1][1]);
    /* The margin keeps every rounded target inside, and no side at zero. */
    const double margin = THINNEST * kg_larger(chart->half[0], chart->half[1]) +
                          4 * KG_UNIT * (fabs(chart->origin[0]) + fabs(chart->origin[1])) +
                          1e-9 * chart->variance / chart->slope;
    chart->half[0] += margin;
    chart->half[1] += margin;
}

bool kg_chart_of(const kg_system *system, const kg_points *targets, const size_t *indices,
                 size_t count, kg_chart *chart) {
    const kg_kernel *kernel = system->covariance->kernel;
    if (!kg_has_series(system->covariance) || targets->support || count == 0) {
        return false;
    }
    *chart = (kg_chart){.system = system, .variance = kg_kernel_variance(kernel)};
    if (!study_terms(kernel, chart)) {
        return false;
    }
    enclose(targets, indices, count, chart);
    return isfinite(chart->slope * (chart->half[0] + chart->half[1]));
}

double kg_lag_from_centre(const kg_chart *chart, const kg_box *box, size_t reading, double lag[2]) {
    kg_chart_lag(chart, box->centre[0], box->centre[1], lag);
    for (size_t c = 0; c < 2; c++) {
        lag[c] = (kg_axis(&chart->system->points, c)[reading] - chart->origin[c]) - lag[c];
    }
    return KG_UNIT * (2 * (fabs(lag[0]) + fabs(lag[1])) + 24 * (chart->half[0] + chart->half[1]));
}

/* A vector in one term's metric. */
typedef struct {
    double x, y;
} vector;

static vector measured(const double *metric, const double lag[2]) {
    return (vector){metric[0] * lag[0] + metric[1] * lag[1],
                    metric[2] * lag[0] + metric[3] * lag[1]};
}

static double length_of(vector v) { return sqrt(v.x * v.x + v.y * v.y); }

static vector half_side(const kg_chart *chart, const kg_box *box, size_t term, size_t axis) {
    double lag[2];
    kg_chart_lag(chart, axis ? 0 : box->half[0], axis ? box->half[1] : 0, lag);
    return measured(chart->metrics[term], lag);
}

double kg_box_span(const kg_chart *chart, const kg_box *box, size_t axis) {
    double span = 0;
    for (size_t t = 0; t < chart->system->covariance->kernel->term_count; t++) {
        span = kg_larger(span, length_of(half_side(chart, box, t, axis)));
    }
    return span;
}

/* A box in one term's metric. */
typedef struct {
    vector sides[2];
    double lengths[2];
} outline;

/* Along the line ηb + ξa, r² vanishes at the complex ξ that lies to ±1 as the point p − ηb lies to
 * ±a. This is the least semi-major axis, over |η| ≤ 1, of the ellipse through that ξ with foci ±1.
 * The sum of the distances to the foci is convex in η, and least where a reflected ray would go. */
static double clear_ellipse(const outline *box, size_t axis, vector p) {
    const vector a = box->sides[axis];
    const vector b = box->sides[1 - axis];
    const vector one = {p.x - a.x, p.y - a.y};
    const vector other = {p.x + a.x, p.y + a.y};
    const double off_one = fabs(one.x * b.y - one.y * b.x);
    const double off_other = fabs(other.x * b.y - other.y * b.x);
    const double best =
        ((one.x * b.x + one.y * b.y) * off_other + (other.x * b.x + other.y * b.y) * off_one) /
        ((off_one + off_other) * (b.x * b.x + b.y * b.y));
    const double eta = best > 1 ? 1 : best < -1 ? -1 : best;
    const double sum = length_of((vector){one.x - eta * b.x, one.y - eta * b.y}) +
                       length_of((vector){other.x - eta * b.x, other.y - eta * b.y});
    return isfinite(sum) ? MARGIN * sum / (2 * box->lengths[axis]) : 0;
}

/* A gaussian has no singularity to keep clear of. It grows instead, and this ellipse is best. */
static double gaussian_ellipse(double side) {
    return side <= WIDEST_GAUSSIAN ? sqrt(1 + KG_NODES / (side * side)) : 0;
}

/* ≥ |correlation| while the coordinate `axis` ranges over the ellipse of that semi-major axis. */
static double largest_on_ellipse(kg_family family, const outline *box, size_t axis, vector p,
                                 double major) {
    const double side = box->lengths[axis];
    const double r = length_of(p) + box->lengths[1 - axis] + side * major;
    switch (family) {
    case KG_MATERN32:
        return 1 + sqrt(3) * r;
    case KG_MATERN52:
        return 1 + sqrt(5) * r + 5 * r * r / 3;
    case KG_GAUSSIAN:
        return exp(side * side * (major * major - 1) / 2);
    default:
        return 1;
    }
}

/* For the product of terms `first` to before `end`, along one axis: Trefethen, Approximation Theory
 * and Approximation Practice, theorem 8.2. */
static void error_along(const kg_chart *chart, const outline *outlines, size_t first, size_t end,
                        size_t axis, const double lag[2], double errors[KG_GRIDS]) {
    const kg_term *terms = chart->system->covariance->kernel->terms;
    double major = WIDEST_ELLIPSE;
    for (size_t t = first; t < end; t++) {
        major = kg_smaller(
            major, terms[t].family == KG_GAUSSIAN
                       ? gaussian_ellipse(outlines[t].lengths[axis])
                       : clear_ellipse(&outlines[t], axis, measured(chart->metrics[t], lag)));
    }
    if (!(major > 1)) {
        errors[KG_FINE] = errors[KG_COARSE] = INFINITY;
        return;
    }
    double largest = chart->variances[first];
    for (size_t t = first; t < end; t++) {
        largest *= largest_on_ellipse(terms[t].family, &outlines[t], axis,
                                      measured(chart->metrics[t], lag), major);
    }
    const double q = major + sqrt(major * major - 1);
    const double error = 4 * largest / (__builtin_powi(q, KG_NODES - 1) * (q - 1));
    errors[KG_FINE] = error >= 0 ? error : INFINITY;
    errors[KG_COARSE] = errors[KG_FINE] * __builtin_powi(q, KG_NODES - KG_COARSE_NODES);
}

static bool is_outside(const kg_chart *chart, const kg_box *box, const double lag[2],
                       double moved) {
    bool outside = false;
    for (size_t a = 0; a < 2; a++) {
        const double along = fabs(chart->axes[a][0] * lag[0] + chart->axes[a][1] * lag[1]);
        outside |= MARGIN * along - 4 * moved > chart->half[a] * box->half[a];
    }
    return outside;
}

void kg_interpolation_errors(const kg_chart *chart, const kg_box *box, const size_t *readings,
                             size_t count, double *errors) {
    const kg_kernel *kernel = chart->system->covariance->kernel;
    outline outlines[KG_MAX_TERMS] = {0};
    for (size_t t = 0; t < kernel->term_count; t++) {
        for (size_t a = 0; a < 2; a++) {
            outlines[t].sides[a] = half_side(chart, box, t, a);
            outlines[t].lengths[a] = length_of(outlines[t].sides[a]);
        }
    }
    memset(errors, 0, KG_GRIDS * count * sizeof *errors);
    for (size_t first = 0, end = 0; first < kernel->term_count; first = end) {
        end = kg_product_end(kernel, first);
        const bool nugget = kg_product_is_nugget(kernel, first);
        for (size_t i = 0; i < count; i++) {
            double lag[2];
            const double moved = kg_lag_from_centre(chart, box, readings[i], lag);
            double across[KG_GRIDS] = {0};
            double down[KG_GRIDS] = {0};
            if (!nugget) {
                error_along(chart, outlines, first, end, 0, lag, across);
                error_along(chart, outlines, first, end, 1, lag, down);
            } else if (!is_outside(chart, box, lag, moved)) {
                across[KG_FINE] = across[KG_COARSE] = INFINITY;
            }
            for (size_t g = 0; g < KG_GRIDS; g++) {
                errors[i + g * count] +=
                    kg_larger(across[g], down[g]) + KG_LEBESGUE * kg_smaller(across[g], down[g]);
            }
        }
    }
}
