#include "report/validation_plots.h"

#include <stdlib.h>

enum { MOST_POINTS = 5000, LEVELS = 50, CLASSES = 10 };

/* Its entry in the scatter's legend: measured, a non-detect, or censored otherwise. */
static size_t kind_of(const krigo_readings *readings, size_t i) {
    const double end = readings->other_ends ? readings->other_ends[i] : readings->values[i];
    return end == readings->values[i] ? 0 : end == -INFINITY ? 2 : 3;
}

plot draw_scatter(const held_out *t) {
    const size_t shown = at_most(t->count, MOST_POINTS);
    const plot_style dot = {.colour = BLUE,
                            .transparency = shown > 1000 ? 0.7 : 0.35,
                            .radius = shown > 1000 ? 1.2 : 2.6};
    scale range = EMPTY_SCALE;
    for (size_t i = 0; i < t->count; i++) {
        scale_include(&range, reading_value(t->readings, i));
        scale_include(&range, t->centre[i]);
    }
    const scale axis = scale_padded(scale_transformed(range, t->model), 0.04);
    plot_spec spec = {
        .title = "Measured against predicted",
        .x_label =
            t->medians ? "median predicted without that reading" : "predicted without that reading",
        .y_label = value_label(t->spec),
        .x = axis,
        .y = axis,
        .legend = {dot, {.label = "perfect", .colour = GREY, .width = 1, .dashed = true}}};
    spec.legend[0].label = shown < t->count ? "a sample of the readings" : "readings";
    plot_style censored = dot;
    censored.colour = ORANGE;
    spec.legend[2] = spec.legend[3] = censored;
    spec.legend[2].pointing = -1;
    spec.legend[2].radius *= 1.3;
    for (size_t i = 0; i < t->count; i++) {
        const size_t kind = kind_of(t->readings, i);
        if (kind > 0) {
            spec.legend[kind].label = kind == 2 ? "non-detect, at its limit" : "censored";
        }
    }
    const plot p = plot_open(&spec);
    plot_segment(&p, &spec.legend[1], range.low, range.low, range.high, range.high);
    for (size_t k = 0; k < shown; k++) {
        const size_t i = thinned_index(k, shown, t->count);
        const size_t kind = kind_of(t->readings, i);
        plot_marker(&p, &spec.legend[kind], t->centre[i], reading_value(t->readings, i));
    }
    return p;
}

/* Two binomial standard errors either side of the diagonal. */
static void draw_chance(const plot *p, const plot_style *style, double count) {
    for (int k = -LEVELS; k <= LEVELS; k++) {
        const double level = (double)abs(k) / LEVELS;
        const double slack = 2 * sqrt(level * (1 - level) / count);
        plot_corner(p, 100 * level, 100 * (level + (k < 0 ? slack : -slack)));
    }
    plot_path(p, style);
}

plot draw_calibration(const held_out *t) {
    double held[LEVELS] = {0}; /* by each interval; of a reading that spans ranks, a share */
    const double count = (double)t->known;
    for (size_t i = 0; i < t->count; i++) {
        const double rank = fabs(erf(t->z[i] / M_SQRT2)),
                     reach = fmax(t->predicted->rank_span[i], 1e-9);
        for (size_t k = 0; !isnan(rank) && k < LEVELS; k++) {
            const double level = k + 1 < LEVELS ? (double)(k + 1) / LEVELS : 2;
            held[k] +=
                fmax(fmin(rank + reach, level) - fmax(rank - reach, -level), 0) / (2 * reach);
        }
    }
    const plot_spec spec = {
        .title = "Calibration",
        .x_label = "share that the intervals should hold (%)",
        .y_label = "share that they hold (%)",
        .x = {0, 100, NULL},
        .y = {0, 100, NULL},
        .legend = {{.label = "observed", .colour = BLUE, .width = 2},
                   {.label = "perfect", .colour = GREY, .width = 1, .dashed = true},
                   {.label = "within chance", .colour = GREY, .transparency = 0.82}}};
    const plot p = plot_open(&spec);
    draw_chance(&p, &spec.legend[2], count);
    plot_segment(&p, &spec.legend[1], 0, 0, 100, 100);
    plot_corner(&p, 0, 0);
    for (size_t k = 0; k < LEVELS; k++) {
        plot_corner(&p, 100 * (double)(k + 1) / LEVELS, 100 * held[k] / count);
    }
    plot_path(&p, &spec.legend[0]);
    return p;
}

plot draw_reliability(const held_out *t) {
    double counts[CLASSES] = {0}, chances[CLASSES] = {0}, events[CLASSES] = {0};
    for (size_t i = 0; i < t->count; i++) {
        const size_t k = at_most((size_t)(t->centre[i] * CLASSES), CLASSES - 1);
        counts[k]++, chances[k] += t->centre[i], events[k] += t->readings->values[i];
    }
    const plot_spec spec = {
        .title = "Reliability",
        .x_label = "chance predicted without that reading (%)",
        .y_label = "share present (%)",
        .x = {-2, 102, NULL},
        .y = {-2, 102, NULL},
        .legend = {{.label = "observed", .colour = BLUE, .radius = 3.5},
                   {.label = "perfect", .colour = GREY, .width = 1, .dashed = true},
                   {.label = "within chance", .colour = GREY, .width = 6, .transparency = 0.7}}};
    const plot p = plot_open(&spec);
    plot_segment(&p, &spec.legend[1], 0, 0, 100, 100);
    for (size_t k = 0; k < CLASSES; k++) {
        const double chance = 100 * chances[k] / counts[k];
        const double slack = 2 * sqrt(chance * (100 - chance) / counts[k]);
        if (counts[k] > 0) {
            plot_segment(&p, &spec.legend[2], chance, fmax(chance - slack, 0), chance,
                         fmin(chance + slack, 100));
            plot_marker(&p, &spec.legend[0], chance, 100 * events[k] / counts[k]);
        }
    }
    return p;
}
