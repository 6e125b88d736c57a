/* A kernel's metric. With r = ‖A·lag‖ for each term, UᵀU = Σ variance·AᵀA: the terms that lose the
 * most covariance over a short lag count the most. For one term this is distance by correlation. */
#include "covariance/stationary/prepared.h"

#include <string.h>

/* An axis that no term sees still needs a scale: this share of the largest, by their extents. */
#define UNSEEN 1e-6

/* The root of the share of the product that a term is part of; 0 if that is a nugget. */
static double amplitude(const kg_kernel *kernel, size_t term) {
    const double variance = kg_product_variance(kernel, term);
    return variance > 0 && !kg_product_is_nugget(kernel, kg_product_start(kernel, term))
               ? sqrt(variance / kg_kernel_variance(kernel))
               : 0;
}

static void set_cycle(const kg_kernel *kernel, const kg_term *term, double weight,
                      kg_metric *metric) {
    metric->period = kernel->parameters[term->period].value;
    metric->dimensions = 3 * metric->axes;
    for (size_t axis = 0; axis < metric->axes; axis++) {
        metric->radii[axis] =
            kg_has_axis(term->axes, axis)
                ? weight / kernel->parameters[kg_length_along(kernel, term, axis)].value
                : 0;
    }
}

/* A nugget on some axes acts like a length of about the spacing of the sites there. How many those
 * are is not known, and is taken as the root of the number of points. */
static void nugget_metric(const kg_term *term, const kg_points *points, const double *extents,
                          double *a) {
    const size_t d = points->dimensions;
    const double across = pow((double)points->count, 0.5 / (double)kg_axis_count(term->axes));
    memset(a, 0, d * d * sizeof *a);
    for (size_t axis = 0; axis < d; axis++) {
        a[axis * d + axis] =
            kg_has_axis(term->axes, axis) && extents[axis] > 0 ? across / extents[axis] : 0;
    }
}

static void scale_unseen_axes(const double *extents, kg_metric *metric) {
    const size_t d = metric->axes;
    double span = 0;
    for (size_t axis = 0; axis < d; axis++) {
        span = fmax(span, kg_metric_speed(metric, axis) * extents[axis]);
    }
    for (size_t axis = 0; axis < d; axis++) {
        if (metric->upper[axis * d + axis] == 0 && metric->radii[axis] == 0) {
            metric->upper[axis * d + axis] =
                span > 0 && extents[axis] > 0 ? UNSEEN * span / extents[axis] : 1;
        }
    }
}

void kg_kernel_metric(const kg_covariance *self, const kg_points *points, kg_metric *metric) {
    const kg_kernel *kernel = self->kernel;
    const size_t d = points->dimensions;
    double lowest[KRIGO_MAX_DIMENSIONS];
    double extents[KRIGO_MAX_DIMENSIONS];
    kg_points_extent(points, lowest, extents);
    for (size_t axis = 0; axis < d; axis++) {
        extents[axis] -= lowest[axis];
    }
    *metric = (kg_metric){.axes = d, .dimensions = d, .discrete = self->traits.discrete};
    double strongest_cycle = 0;
    for (size_t t = 0; t < kernel->term_count; t++) {
        const kg_term *term = &kernel->terms[t];
        const double weight = amplitude(kernel, t);
        if (term->family == KG_PERIODIC && weight > strongest_cycle) {
            strongest_cycle = weight;
            set_cycle(kernel, term, weight, metric);
        }
        if (term->family == KG_PERIODIC || weight == 0) {
            continue;
        }
        double a[KRIGO_MAX_DIMENSIONS * KRIGO_MAX_DIMENSIONS];
        if (term->family == KG_NUGGET) {
            nugget_metric(term, points, extents, a);
        } else {
            kg_term_metric(kernel, t, a);
        }
        for (size_t i = 0; i < d * d; i++) {
            a[i] *= weight;
        }
        for (size_t i = 0; i < d; i++) {
            kg_metric_absorb(metric, a + i * d);
        }
    }
    scale_unseen_axes(extents, metric);
    kg_metric_normalise(metric, points);
}
