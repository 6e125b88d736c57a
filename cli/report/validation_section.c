/* Readings against their held-out predictions: scatter, calibration and outliers. */
#include "krigo/validate.h"
#include "report/map.h"
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_POINTS = 5000, MOST_MAPPED = 40000, LEVELS = 50, OUTLIERS = 10 };

typedef struct {
    const krigo_model_spec *model;
    const krigo_readings *readings;
    const krigo_predictions *predicted;
    size_t count;
    double *z;    /* errors in standard deviations; NaN where the noise is unknown */
    size_t known; /* how many are not NaN */
} trial;

/* Under the logarithm, the field is exp N(m, v) and a reading exp N(m, t). Then mean = e^(m + v/2),
 * (sd / mean)² = e^v − 1 and (sd_obs / e^m)² = e^t (e^t − 1), which are solved for m and t. */
static double standard_error(const trial *t, size_t i) {
    const double value = t->readings->values[i];
    const double mean = t->predicted->mean[i];
    const double sd_obs = t->predicted->sd_obs[i];
    if (t->model->transform == KRIGO_TRANSFORM_NONE) {
        return value == mean && sd_obs == 0 ? 0 : (value - mean) / sd_obs;
    }
    const double median = mean / hypot(1, t->predicted->sd[i] / mean);
    const double spread = sd_obs / median;
    const double total = log1p(spread * (spread / (0.5 + hypot(0.5, spread))));
    return log(value / median) / sqrt(total);
}

static plot draw_scatter(const trial *t) {
    const size_t shown = at_most(t->count, MOST_POINTS);
    const plot_style dot = {.colour = BLUE,
                            .transparency = shown > 1000 ? 0.7 : 0.35,
                            .radius = shown > 1000 ? 1.2 : 2.6};
    scale range = EMPTY_SCALE;
    for (size_t i = 0; i < t->count; i++) {
        scale_include(&range, t->readings->values[i]);
        scale_include(&range, t->predicted->mean[i]);
    }
    if (t->model->transform == KRIGO_TRANSFORM_LOG) {
        scale_prefer_log(&range);
    }
    range = scale_padded(range, 0.04);
    plot_spec spec = {
        .title = "Measured against predicted",
        .x_label = "predicted without that site",
        .y_label = value_label(t->model),
        .x = range,
        .y = range,
        .legend = {dot, {.label = "perfect", .colour = GREY, .width = 1, .dashed = true}}};
    spec.legend[0].label = shown < t->count ? "a sample of the readings" : "readings";
    const plot p = plot_open(&spec);
    plot_segment(&p, &spec.legend[1], range.low, range.low, range.high, range.high);
    for (size_t k = 0; k < shown; k++) {
        const size_t i = thinned_index(k, shown, t->count);
        plot_marker(&p, &dot, t->predicted->mean[i], t->readings->values[i]);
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

static plot draw_calibration(const trial *t) {
    double first_held[LEVELS] = {0}; /* readings by the narrowest interval that holds them */
    const double count = (double)t->known;
    for (size_t i = 0; i < t->count; i++) {
        if (!isnan(t->z[i])) {
            first_held[at_most((size_t)(erf(fabs(t->z[i]) / M_SQRT2) * LEVELS), LEVELS - 1)]++;
        }
    }
    const plot_spec spec = {
        .title = "Calibration",
        .x_label = "share that the intervals should hold (%)",
        .y_label = "share that they hold (%)",
        .x = {0, 100, false},
        .y = {0, 100, false},
        .legend = {{.label = "observed", .colour = BLUE, .width = 2},
                   {.label = "perfect", .colour = GREY, .width = 1, .dashed = true},
                   {.label = "within chance", .colour = GREY, .transparency = 0.82}}};
    const plot p = plot_open(&spec);
    draw_chance(&p, &spec.legend[2], count);
    plot_segment(&p, &spec.legend[1], 0, 0, 100, 100);
    double held = 0;
    plot_corner(&p, 0, 0);
    for (size_t k = 0; k < LEVELS; k++) {
        held += first_held[k];
        plot_corner(&p, 100 * (double)(k + 1) / LEVELS, 100 * held / count);
    }
    plot_path(&p, &spec.legend[0]);
    return p;
}

/* Indices of the largest errors, largest first; by their plain size where the noise is unknown. */
static size_t find_worst(const trial *t, bool standardised, size_t *worst) {
    double sizes[OUTLIERS + 1];
    size_t count = 0;
    for (size_t i = 0; i < t->count; i++) {
        const double size =
            fabs(standardised ? t->z[i] : t->readings->values[i] - t->predicted->mean[i]);
        if (isnan(size)) {
            continue;
        }
        size_t rank = count;
        for (; rank > 0 && size > sizes[rank - 1]; rank--) {
            sizes[rank] = sizes[rank - 1];
            worst[rank] = worst[rank - 1];
        }
        sizes[rank] = size;
        worst[rank] = i;
        count = at_most(count + 1, OUTLIERS);
    }
    return count;
}

static void map_errors(report_page *page, const trial *t, const size_t *worst, size_t count) {
    const krigo_sites *sites = &t->readings->sites;
    const size_t shown = at_most(t->count, MOST_MAPPED);
    spot *spots = page_allocate(page, shown + count, sizeof *spots);
    if (!spots) {
        return;
    }
    for (size_t k = 0; k < shown + count; k++) {
        const size_t i = k < shown ? thinned_index(k, shown, t->count) : worst[k - shown];
        spots[k] = site_spot(sites, i, t->z[i]);
    }
    const plot_spec look = {.title = "Errors, with the largest ranked",
                            .palette = SIGNED_PALETTE,
                            .colour = {-3, 3, false},
                            .colour_label = "measured less predicted, in sd"};
    const plot p = map_open(t->model, &(map_layer){.count = shown + count, .spots = spots}, look);
    for (size_t rank = count; rank-- > 0;) {
        const spot s = spots[shown + rank];
        const plot_style ring = {
            .colour = plot_colour(&p, s.value), .radius = 7.5, .outlined = true};
        plot_numbered_marker(&p, &ring, s.x, s.y, rank + 1);
    }
    page_figure(page, p, "The errors at the readings' sites");
    free(spots);
}

static void list_outliers(FILE *body, const trial *t, const size_t *worst, size_t count) {
    const size_t *lines = t->readings->sites.lines;
    html(body,
         "<div class=\"table\"><table id=\"outliers\">\n<tr><th>Rank<th>%s<th>Measured"
         "<th>Predicted<th>Error in sd\n",
         lines ? "Line" : "Reading");
    for (size_t rank = 0; rank < count; rank++) {
        const size_t i = worst[rank];
        html(body, "<tr><td>%zu<td>%zu<td>%.10g<td>%g<td>%.2f\n", rank + 1,
             lines ? lines[i] : i + 1, t->readings->values[i], t->predicted->mean[i], t->z[i]);
    }
    html(body, "</table></div>\n");
}

static void add_outliers(report_page *page, const trial *t) {
    const size_t known = t->known;
    size_t beyond = 0;
    for (size_t i = 0; i < t->count; i++) {
        beyond += fabs(t->z[i]) > 3;
    }
    size_t worst[OUTLIERS + 1];
    const size_t count = find_worst(t, known > 0, worst);
    html(page->body, "<h2>The most surprising readings</h2>\n<p>Check these lines of the file for "
                     "a slip or a faulty sensor; krigo has removed none of them.");
    if (known > 0) {
        html(page->body,
             " Errors beyond 3 standard deviations: %zu of %zu, where chance alone gives %g.",
             beyond, known, round(10 * erfc(3 / M_SQRT2) * (double)known) / 10);
    }
    html(page->body, "</p>\n<div class=\"panels\">\n");
    list_outliers(page->body, t, worst, count);
    if (t->model->dimensions > 1 && known > 0) {
        map_errors(page, t, worst, count);
    }
    html(page->body, "</div>\n");
}

static void show_warnings(report_page *page, bool own) {
    for (size_t k = 0; k < krigo_finding_count(page->context); k++) {
        const krigo_finding finding = krigo_finding_at(page->context, k);
        if (finding.verdict == KRIGO_WARN && strcmp(finding.name, "calibration") == 0) {
            html(page->body, "<p id=\"calibration\" class=\"verdict warn\">%s</p>\n",
                 finding.message);
            page->miscalibrated = own;
        } else if (finding.verdict == KRIGO_WARN && strcmp(finding.name, "distances") == 0) {
            html(page->body, "<p class=\"note\">%s</p>\n", finding.message);
        }
    }
}

/* `scheme` is NULL for the page's own cross-validation. */
static void add_scores(report_page *page, const trial *t, const char *scheme) {
    const krigo_scores scores = krigo_score(page->context, t->count, t->readings->values,
                                            t->predicted->mean, t->predicted->sd_obs);
    html(page->body,
         "<p>Each of %zu readings is predicted from other sites, under the model above (%s). "
         "Where the calibration "
         "curve runs below the diagonal the model is too sure of itself; above it, too cautious."
         "%s</p>\n<dl class=\"figures\">\n",
         t->count, scheme ? scheme : "leave-one-out",
         t->model->transform == KRIGO_TRANSFORM_LOG
             ? " The four scores are in the data's units; the curve and the errors in sd are "
               "those of the logarithm."
             : "");
    page_number(page, "Root-mean-square error", scores.rmse, "");
    page_number(page, "Mean absolute error", scores.mae, "");
    page_number(page, "CRPS (lower is better)", scores.crps, "");
    page_number(page, "Within the 95% interval", round(1000 * scores.coverage95) / 10, "%");
    html(page->body, "</dl>\n");
    show_warnings(page, scheme == NULL);
    html(page->body, "<div class=\"panels\">\n");
    page_figure(page, draw_scatter(t), "Each reading against its prediction");
    if (t->known > 0) {
        page_figure(page, draw_calibration(t), "How often the intervals hold the reading");
    } else {
        html(page->body, "<p>The noise of these readings is not known, so their intervals cannot "
                         "be tested.</p>\n");
    }
    html(page->body, "</div>\n");
}

void report_add_validation(report_page *page, const report_kriging *kriging) {
    const bool given = kriging->held_out != NULL;
    const krigo_readings *readings = given ? kriging->tested : kriging->readings;
    const size_t n = readings->sites.count;
    double *columns = page_allocate(page, n, (given ? 1 : 4) * sizeof *columns);
    if (!columns) {
        return;
    }
    html(page->body, "<h2>Cross-validation</h2>\n");
    krigo_predictions own = {0};
    krigo_status status = KRIGO_OK;
    if (!given) {
        own = (krigo_predictions){
            .mean = columns + n, .sd = columns + 2 * n, .sd_obs = columns + 3 * n};
        status = krigo_cross_validate(page->context, kriging->model, readings, kriging->options, 0,
                                      &own, NULL, NULL);
    }
    if (page_computed(page, status, "Cross-validation")) {
        trial t = {.model = krigo_model_describe(kriging->model),
                   .readings = readings,
                   .predicted = given ? kriging->held_out : &own,
                   .count = n,
                   .z = columns};
        for (size_t i = 0; i < n; i++) {
            columns[i] = standard_error(&t, i);
            t.known += !isnan(columns[i]);
        }
        add_scores(page, &t, given ? kriging->scheme : NULL);
        add_outliers(page, &t);
    }
    free(columns);
}
