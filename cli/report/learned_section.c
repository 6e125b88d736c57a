/* A model learned from a pilot: its covariance by distance and by place, and how it was chosen. */
#include "io/rounding.h"
#include "report/map.h"
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SITES = 150, ANCHORS = 4, GRID_SIDE = 80, BATCH = 32, CLASSES = 12 };

#define EARTH_RADIUS_KM 6371.0088

/* Up to MOST_SITES of the pilot's sites that have readings. */
typedef struct {
    const krigo_model *model;
    const krigo_model_spec *spec;
    const krigo_pilot *pilot;
    krigo_sites sites;
    size_t origin[MOST_SITES];
    double coordinates[MOST_SITES * KRIGO_MAX_DIMENSIONS];
    double covariance[MOST_SITES * MOST_SITES];
    size_t anchor_count; /* the sites around which correlation is mapped */
    size_t anchors[ANCHORS];
} survey;

static void choose_sites(survey *s) {
    const krigo_sites *all = &s->pilot->sites;
    const size_t stride = (all->count + MOST_SITES - 1) / MOST_SITES;
    s->sites = (krigo_sites){.dimensions = all->dimensions, .coordinates = s->coordinates};
    for (size_t i = 0, live = 0; i < all->count; i++) {
        size_t time = 0;
        while (time < s->pilot->times && isnan(s->pilot->values[time * all->count + i])) {
            time++;
        }
        if (time < s->pilot->times && live++ % stride == 0) {
            memcpy(s->coordinates + s->sites.count * all->dimensions,
                   all->coordinates + i * all->dimensions, all->dimensions * sizeof(double));
            s->origin[s->sites.count++] = i;
        }
    }
}

static const double *site_at(const survey *s, size_t i) {
    return s->coordinates + i * s->sites.dimensions;
}

static double distance_between(const survey *s, size_t i, size_t j) {
    const double *p = site_at(s, i);
    const double *q = site_at(s, j);
    if (s->spec->geometry == KRIGO_SPHERE) {
        const double radian = M_PI / 180;
        const double east = sin((p[0] - q[0]) * radian / 2);
        const double shrink = sqrt(fabs(cos(p[1] * radian) * cos(q[1] * radian)));
        return 2 * EARTH_RADIUS_KM * hypot(sin((p[1] - q[1]) * radian / 2), shrink * east);
    }
    double distance = 0;
    for (size_t a = 0; a < s->sites.dimensions; a++) {
        distance = hypot(distance, p[a] - q[a]);
    }
    return distance;
}

static plot draw_covariances(const survey *s) {
    const size_t n = s->sites.count;
    const short_text label = on_model_scale(s->spec, "covariance");
    plot_spec spec = {.title = "Covariance against distance",
                      .x_label = distance_label(s->spec),
                      .y_label = krigo_scale_of(s->spec) ? label.text : "covariance of the field",
                      .legend = {{.label = "pairs of sites",
                                  .colour = BLUE,
                                  .transparency = n > 40 ? 0.7 : 0.4,
                                  .radius = n > 40 ? 1.2 : 2.2},
                                 {.label = "their average", .colour = ORANGE, .width = 2}}};
    for (size_t k = 0; k < n * n; k++) {
        scale_include(&spec.x, distance_between(s, k / n, k % n));
        scale_include(&spec.y, s->covariance[k]);
    }
    spec.x = scale_padded(spec.x, 0.02);
    spec.y = scale_padded(spec.y, 0.04);
    const plot p = plot_open(&spec);
    spot sums[CLASSES + 1] = {0}; /* `value` counts the pairs; class 0 holds the variances */
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            const double distance = distance_between(s, i, j);
            spot *sum = &sums[(size_t)ceil(distance / spec.x.high * CLASSES)];
            *sum = (spot){sum->x + distance, sum->y + s->covariance[i * n + j], sum->value + 1};
            plot_marker(&p, &spec.legend[0], distance, s->covariance[i * n + j]);
        }
    }
    for (const spot *sum = sums; sum <= sums + CLASSES; sum++) {
        if (sum->value > 0) {
            plot_corner(&p, sum->x / sum->value, sum->y / sum->value);
        }
    }
    plot_path(&p, &spec.legend[1]);
    return p;
}

static plot draw_trials(const krigo_model_spec *model, const krigo_learn_summary *summary) {
    const short_text label = on_model_scale(model, "rms error");
    const krigo_held_out *end = summary->trials + KRIGO_SHRINKAGE_TRIALS;
    plot_spec spec = {.title = "Error at held-out times",
                      .x_label = "shrinkage toward the stationary fit",
                      .y_label = label.text,
                      .x = {-0.03, 1.03, NULL},
                      .legend = {{.label = "tried", .colour = BLUE, .width = 1.5},
                                 {.label = "this model", .colour = ORANGE, .radius = 4.5}}};
    for (const krigo_held_out *trial = summary->trials; trial < end; trial++) {
        scale_include(&spec.y, 1.08 * trial->rmse);
    }
    scale_include(&spec.y, 1.08 * summary->learned.rmse);
    const plot p = plot_open(&spec);
    for (const krigo_held_out *trial = summary->trials; trial < end; trial++) {
        if (trial->rmse > 0) {
            plot_corner(&p, trial->shrinkage, trial->rmse);
        }
    }
    plot_path(&p, &spec.legend[0]);
    plot_marker(&p, &spec.legend[1], summary->learned.shrinkage, summary->learned.rmse);
    return p;
}

/* The most central site, and then each time the one whose distances from those before it have the
 * largest product. Sites nearer the middle are favoured, since their surroundings are in view. */
static size_t next_anchor(const survey *s) {
    const size_t count = s->anchor_count;
    size_t best = 0;
    double best_score = -INFINITY;
    for (size_t i = 0; i < s->sites.count; i++) {
        double remoteness = 0;
        for (size_t j = 0; j < s->sites.count; j++) {
            remoteness += distance_between(s, i, j);
        }
        double score = -(double)(count + 1) * log(remoteness);
        for (size_t k = 0; k < count; k++) {
            score += log(distance_between(s, i, s->anchors[k]));
        }
        best = score > best_score ? i : best;
        best_score = fmax(score, best_score);
    }
    return best;
}

static plot draw_profile(const survey *s, const map_layer *layer, plot_spec look) {
    look.x = (scale){layer->bounds[0], layer->bounds[2], NULL};
    look.y = scale_padded(look.colour, 0.03);
    look.x_label = coordinate_label(s->spec, 0);
    look.y_label = look.colour_label;
    const plot p = plot_open(&look);
    for (size_t i = 0; i < layer->count; i++) {
        if (!isnan(layer->spots[i].value)) {
            plot_corner(&p, layer->spots[i].x, layer->spots[i].value);
        }
    }
    plot_path(&p, &(plot_style){.colour = BLUE, .width = 1.5});
    return p;
}

static void show_correlation(report_page *page, const survey *s, size_t anchor, map_layer layer,
                             double least) {
    const size_t site = s->origin[anchor];
    char *title = s->pilot->ids ? page_format(page, "Around site %s", s->pilot->ids[site])
                                : page_format(page, "Around site %zu", site + 1);
    if (!title) {
        return;
    }
    const bool negative = least < -0.05;
    plot_spec look = {
        .title = title, .colour = {negative ? -1 : least, 1, NULL}, .colour_label = "correlation"};
    if (s->sites.dimensions == 1) {
        page_figure(page, draw_profile(s, &layer, look), title);
    } else {
        look.palette = negative ? SIGNED_PALETTE : VALUE_PALETTE;
        look.legend[0] = (plot_style){
            .label = "this site", .colour = WHITE, .radius = 4, .square = true, .outlined = true};
        look.legend[1] = map_site_style(s->sites.count, "other sites");
        const plot p = map_open(s->spec, &layer, look);
        const spot centre = site_spot(&s->sites, anchor, 0);
        map_mark_sites(&p, &s->sites);
        plot_marker(&p, &look.legend[0], centre.x, centre.y);
        page_figure(page, p, title);
    }
    free(title);
}

/* Writes `count` spots for each anchor. The anchors join each batch of cells, so that one matrix
 * holds all that the correlations need. Cells take the first anchor's further coordinates. */
static krigo_status correlate(krigo_context *context, const survey *s, const double *centres,
                              size_t count, spot *spots) {
    const size_t dimensions = s->sites.dimensions;
    const size_t anchors = s->anchor_count;
    double places[BATCH * KRIGO_MAX_DIMENSIONS];
    double k[BATCH * BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        memcpy(places + i * dimensions, site_at(s, s->anchors[i < anchors ? i : 0]),
               dimensions * sizeof *places);
    }
    for (size_t first = 0; first < count; first += BATCH - anchors) {
        const size_t n = at_most(anchors + count - first, BATCH);
        const krigo_sites batch = {.count = n, .dimensions = dimensions, .coordinates = places};
        for (size_t i = anchors; i < n; i++) {
            memcpy(places + i * dimensions, centres + (first + i - anchors) * dimensions,
                   at_most(dimensions, 2) * sizeof *places);
        }
        const krigo_status status = krigo_covariance(context, s->model, &batch, &batch, k);
        if (status != KRIGO_OK) {
            return status;
        }
        for (size_t a = 0; a < anchors; a++) {
            for (size_t i = anchors; i < n; i++) {
                const double correlation = k[a * n + i] / sqrt(k[a * n + a]) / sqrt(k[i * n + i]);
                spots[a * count + first + i - anchors] = site_spot(&batch, i, correlation);
            }
        }
    }
    return KRIGO_OK;
}

static void add_correlation_maps(report_page *page, const survey *s) {
    const map_grid grid = map_grid_over(s->spec, &s->sites, GRID_SIDE);
    const size_t count = grid.columns * grid.rows;
    double *centres = map_grid_centres(&grid, s->sites.dimensions);
    spot *spots = calloc(count, ANCHORS * sizeof *spots);
    html(page->body,
         "<h2>Correlation around a few sites</h2>\n<p>How closely each place follows one site. "
         "Under a stationary model the pattern is the same around every site.%s</p>\n",
         s->sites.dimensions > 2 ? " All maps are slices through the first of these sites." : "");
    const krigo_status status =
        centres && spots ? correlate(page->context, s, centres, count, spots) : KRIGO_FAILED;
    if (page_computed(page, status, "The correlation")) {
        map_layer layer = {.count = s->anchor_count * count,
                           .spots = spots,
                           .cell = {(grid.bounds[2] - grid.bounds[0]) / (double)grid.columns,
                                    (grid.bounds[3] - grid.bounds[1]) / (double)grid.rows},
                           .bounds = grid.bounds};
        const double least = fmin(map_range(&layer).low, 0.99);
        html(page->body, "<div class=\"panels\">\n");
        for (size_t a = 0; a < s->anchor_count; a++) {
            layer.count = count;
            layer.spots = spots + a * count;
            show_correlation(page, s, s->anchors[a], layer, least);
        }
        html(page->body, "</div>\n");
    }
    free(spots);
    free(centres);
}

static void summarise(report_page *page, const krigo_model_spec *spec,
                      const krigo_learn_summary *summary) {
    const char *of = krigo_scale_of(spec);
    FILE *out = page_part(page, PART_SUMMARY);
    const cli_numeral error = cli_shown_score(summary->learned.rmse, summary->times);
    page_headline(page, "Sites", cli_shortest((double)summary->sites).text);
    page_headline(page, "Times", cli_shortest((double)summary->times).text);
    page_headline(page, "Readings that look faulty", cli_shortest((double)summary->suspects).text);
    html(out,
         "<p>This report describes how places go together, as learned from %zu sites read at %zu "
         "times.",
         summary->sites, summary->times);
    if (!isnan(summary->learned.rmse)) {
        page_headline(page, on_model_scale(spec, "Typical error").text, error.text);
        html(out,
             " At times that were held out, the model predicted a site from the others with a "
             "typical error of %s",
             error.text);
        html(out, of ? ", on the scale of %s and not in the data's units." : ".", of);
    }
    if (summary->references > 0 && !isnan(summary->stationary.rmse)) {
        html(out, " A stationary model, which goes by distance alone, had %s.",
             cli_shown_score(summary->stationary.rmse, summary->times).text);
    }
    html(out, "</p>\n");
}

void report_add_learned(report_page *report, const krigo_model *model, const krigo_pilot *pilot,
                        const krigo_learn_summary *summary) {
    survey *s = report ? page_allocate(report, 1, sizeof *s) : NULL;
    if (!s) {
        return;
    }
    s->model = model;
    s->spec = krigo_model_describe(model);
    s->pilot = pilot;
    choose_sites(s);
    for (; s->anchor_count < at_most(s->sites.count, ANCHORS); s->anchor_count++) {
        s->anchors[s->anchor_count] = next_anchor(s);
    }
    page_subject(report, "A model learned from a pilot", model);
    report_add_model(report, model);
    summarise(report, s->spec, summary);
    html(report->body, "<h2>What the pilot shows</h2>\n");
    const krigo_status status =
        krigo_covariance(report->context, model, &s->sites, &s->sites, s->covariance);
    if (page_computed(report, status, "The covariance")) {
        html(report->body,
             "<p>The more the model's covariances scatter at one distance, the less "
             "of this field distance alone can explain.</p>\n<div class=\"panels\">\n");
        page_figure(report, draw_covariances(s), "Covariance against distance");
        if (summary->references > 0 && !isnan(summary->learned.rmse)) {
            page_figure(report, draw_trials(s->spec, summary), "Held-out error against shrinkage");
        }
        html(report->body, "</div>\n");
        add_correlation_maps(report, s);
    }
    free(s);
}
