/* With r = ‖A·lag‖ for each term, UᵀU = Σ variance·AᵀA: the terms that lose the most covariance
 * over a short lag count the most. For one term this is distance by correlation exactly. */
#include "covariance/metric.h"

#include <float.h>
#include <math.h>

/* Metrics are alike if no direction's share of the scale differs by more than this. */
#define ALIKE_WITHIN 0.15

/* The root of the variance of the product that a term is part of; 0 if that holds a nugget. */
static double amplitude(const kg_kernel *kernel, size_t term) {
    size_t first = term;
    while (!kernel->terms[first].starts_product) {
        first--;
    }
    double variance = kg_product_is_nugget(kernel, first) ? 0 : 1;
    for (size_t t = first; t < kg_product_end(kernel, first); t++) {
        variance *= kernel->parameters[kernel->terms[t].variance].value;
    }
    return variance > 0 ? sqrt(variance / kg_kernel_variance(kernel)) : 0;
}

/* UᵀU += rowᵀrow by Givens rotations, which neither overflow nor lose a short axis. */
static void absorb(size_t d, double *upper, double *row) {
    for (size_t i = 0; i < d; i++) {
        const double length = hypot(upper[i * d + i], row[i]);
        if (length == 0) {
            continue;
        }
        const double cosine = upper[i * d + i] / length;
        const double sine = row[i] / length;
        for (size_t j = i; j < d; j++) {
            const double kept = upper[i * d + j];
            upper[i * d + j] = cosine * kept + sine * row[j];
            row[j] = cosine * row[j] - sine * kept;
        }
    }
}

static void add_terms(const kg_kernel *kernel, kg_metric *metric) {
    double *upper = metric->upper;
    double a[KRIGO_MAX_DIMENSIONS * KRIGO_MAX_DIMENSIONS];
    const size_t d = metric->axes;
    double strongest_cycle = 0;
    for (size_t t = 0; t < kernel->term_count; t++) {
        const kg_term *term = &kernel->terms[t];
        const double weight = amplitude(kernel, t);
        if (term->family == KG_PERIODIC && weight > strongest_cycle) {
            strongest_cycle = weight;
            metric->period = kernel->parameters[term->period].value;
            metric->dimensions = 3 * d;
            for (size_t axis = 0; axis < d; axis++) {
                const size_t length = (size_t)term->length + (term->length_count > 1 ? axis : 0);
                metric->radii[axis] = weight / kernel->parameters[length].value;
            }
        } else if (term->family != KG_PERIODIC && weight > 0) {
            kg_term_metric(kernel, t, a);
            for (size_t i = 0; i < d * d; i++) {
                a[i] *= weight;
            }
            for (size_t i = 0; i < d; i++) {
                absorb(d, upper, a + i * d);
            }
        }
    }
    for (size_t i = 0; i < d && metric->period == 0; i++) {
        upper[i * d + i] = upper[i * d + i] > 0 ? upper[i * d + i] : 1; /* a nugget alone */
    }
}

static void normalise(const kg_points *points, kg_metric *metric) {
    double *upper = metric->upper;
    const size_t d = metric->axes;
    double lowest[KRIGO_MAX_DIMENSIONS];
    double highest[KRIGO_MAX_DIMENSIONS];
    kg_points_extent(points, lowest, highest);
    double span = 0;
    for (size_t j = 0; j < d; j++) {
        metric->centre[j] = (lowest[j] + highest[j]) / 2;
        span = fmax(span, metric->radii[j]);
        for (size_t i = 0; i <= j; i++) {
            span = fmax(span, fabs(upper[i * d + j]) * (highest[j] - lowest[j]));
        }
    }
    span = span >= DBL_MIN ? span : 1;
    for (size_t j = 0; j < d; j++) {
        metric->radii[j] /= span;
        for (size_t i = 0; i <= j; i++) {
            upper[i * d + j] /= span;
        }
    }
}

void kg_metric_of(const kg_kernel *kernel, const kg_points *points, kg_metric *metric) {
    *metric = (kg_metric){.axes = points->dimensions, .dimensions = points->dimensions};
    add_terms(kernel, metric);
    normalise(points, metric);
}

void kg_metric_map(const kg_metric *metric, const double *place, double *image) {
    const size_t d = metric->axes;
    for (size_t i = 0; i < d; i++) {
        double sum = 0;
        for (size_t j = i; j < d; j++) {
            sum += metric->upper[i * d + j] * (place[j] - metric->centre[j]);
        }
        image[i] = sum;
    }
    for (size_t i = 0; i < d && metric->period > 0; i++) {
        const double angle = 2 * M_PI * (remainder(place[i], metric->period) / metric->period);
        image[d + 2 * i] = metric->radii[i] * cos(angle);
        image[d + 2 * i + 1] = metric->radii[i] * sin(angle);
    }
}

void kg_metric_unmap(const kg_metric *metric, const double *image, double *place) {
    const size_t d = metric->axes;
    for (size_t i = d; i-- > 0;) {
        double rest = image[i];
        for (size_t j = i + 1; j < d; j++) {
            rest -= metric->upper[i * d + j] * place[j];
        }
        place[i] = rest / metric->upper[i * d + i];
    }
    for (size_t i = 0; i < d; i++) {
        place[i] += metric->centre[i];
    }
}

double kg_metric_speed(const kg_metric *metric, size_t axis) {
    double speed = metric->period > 0 ? 2 * M_PI * metric->radii[axis] / metric->period : 0;
    for (size_t i = 0; i <= axis; i++) {
        speed = hypot(speed, metric->upper[i * metric->axes + axis]);
    }
    return speed;
}

void kg_metric_half_sides(const kg_metric *metric, const double *sides, double *halves) {
    const size_t d = metric->axes;
    for (size_t i = 0; i < d; i++) {
        halves[i] = 0;
        for (size_t j = i; j < d; j++) {
            halves[i] += fabs(metric->upper[i * d + j]) * sides[j] / 2;
        }
    }
    for (size_t i = 0; i < d && metric->period > 0; i++) {
        halves[d + 2 * i] = halves[d + 2 * i + 1] =
            metric->radii[i] * fmin(M_PI * sides[i] / metric->period, 2);
    }
}

bool kg_metric_alike(const kg_metric *a, const kg_metric *b) {
    const size_t d = a->axes;
    const double scale = kg_metric_speed(a, 0) / kg_metric_speed(b, 0);
    bool alike = fabs(a->period - b->period) <= 0.01 * ALIKE_WITHIN * a->period;
    for (size_t j = 0; j < d; j++) {
        alike &= fabs(a->radii[j] - scale * b->radii[j]) <= ALIKE_WITHIN * a->radii[j];
        for (size_t i = 0; i <= j; i++) {
            alike &= fabs(a->upper[i * d + j] - scale * b->upper[i * d + j]) <=
                     ALIKE_WITHIN * a->upper[j * d + j];
        }
    }
    return alike;
}

bool kg_kernel_screens(const kg_kernel *kernel) {
    bool screens = true;
    for (size_t t = 0; t < kernel->term_count; t++) {
        screens &=
            kernel->terms[t].family != KG_SPHERICAL && kernel->terms[t].family != KG_PERIODIC;
    }
    return screens;
}

krigo_status kg_metric_tree(krigo_context *context, kg_arena *arena, const kg_metric *metric,
                            const kg_points *points, size_t leaf_size, kg_tree *tree) {
    const size_t n = points->count;
    kg_arena scratch = {0};
    double *x = KG_NEW(&scratch, double, n * metric->dimensions);
    KG_TRY(kg_allocated(context, &scratch));
    double place[KRIGO_MAX_DIMENSIONS] = {0};
    double image[KG_MAX_SEARCH_DIMENSIONS] = {0};
    for (size_t i = 0; i < n; i++) {
        kg_copy_place(points, i, place);
        kg_metric_map(metric, place, image);
        for (size_t axis = 0; axis < metric->dimensions; axis++) {
            x[axis * n + i] = image[axis];
        }
    }
    const kg_points images = {.count = n, .dimensions = metric->dimensions, .stride = n, .x = x};
    const krigo_status status = kg_tree_new(context, arena, &images, leaf_size, tree);
    kg_arena_free(&scratch);
    return status;
}
