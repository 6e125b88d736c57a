#include "report/map.h"
#include "report/page.h"

enum { MAX_PANELS = 3 + KRIGO_MAX_DIRECTIONS / MAX_LEGEND, RED = 0xc4221a };

static double curve_at(const krigo_lag *lag) {
    return isnan(lag->expected) ? lag->model : lag->expected;
}

static plot_spec shared_axes(const krigo_variogram *variogram, const char *x, const char *y) {
    plot_spec spec = {.x_label = x, .y_label = y};
    for (const krigo_lag *lag = variogram->lags; lag < variogram->lags + variogram->count; lag++) {
        scale_include(&spec.x, 1.05 * lag->distance);
        scale_include(&spec.y, 1.08 * lag->semivariance);
        scale_include(&spec.y, 1.08 * curve_at(lag));
    }
    /* Under a long range the band's far end would leave the points no room. */
    const double room = 1.5 * spec.y.high;
    for (const krigo_lag *lag = variogram->lags; lag < variogram->lags + variogram->count; lag++) {
        scale_include(&spec.y,
                      isnan(lag->azimuth) && lag->upper > 0 ? fmin(1.08 * lag->upper, room) : 0);
    }
    return spec;
}

/* The classes of one sector, or of none, and one time lag; if that is NaN, those at one place. */
typedef struct {
    double azimuth, time_lag;
} series;

static bool is_in(const krigo_lag *lag, series s) {
    return isnan(s.time_lag) ? lag->time_lag > 0 && lag->distance == 0
                             : lag->time_lag == s.time_lag &&
                                   (isnan(s.azimuth) ? isnan(lag->azimuth)
                                                     : fabs(lag->azimuth - s.azimuth) < 1e-6);
}

static double abscissa(const krigo_lag *lag, series s) {
    return isnan(s.time_lag) ? lag->time_lag : lag->distance;
}

/* The model as a line, and the classes as dots whose area grows with their pairs. */
static void draw_series(const plot *p, const krigo_variogram *variogram, series s, plot_style dot,
                        const plot_style *line) {
    const krigo_lag *end = variogram->lags + variogram->count;
    double most = 1;
    for (const krigo_lag *lag = variogram->lags; lag < end; lag++) {
        most = is_in(lag, s) ? fmax(most, (double)lag->pairs) : most;
        if (is_in(lag, s) && !isnan(lag->model)) {
            plot_corner(p, abscissa(lag, s), curve_at(lag));
        }
    }
    plot_path(p, line);
    const double largest = dot.radius;
    for (const krigo_lag *lag = variogram->lags; lag < end; lag++) {
        if (is_in(lag, s)) {
            const double share = variogram->sampled ? 1 : (double)lag->pairs / most;
            dot.radius = largest * (0.4 + 0.6 * sqrt(share));
            if (lag->semivariance < lag->least || lag->semivariance > lag->most) {
                const plot_style ring = {.colour = RED, .radius = dot.radius + 3};
                plot_marker(p, &ring, abscissa(lag, s), lag->semivariance);
                plot_marker(p, &(plot_style){.colour = WHITE, .radius = dot.radius + 1.7},
                            abscissa(lag, s), lag->semivariance);
            }
            plot_marker(p, &dot, abscissa(lag, s), lag->semivariance);
        }
    }
}

/* Out along the top, and back along the bottom. */
static void draw_band(const plot *p, const krigo_variogram *variogram, series s, bool limits,
                      const plot_style *style) {
    const size_t count = variogram->count;
    for (size_t k = 0; k < 2 * count; k++) {
        const krigo_lag *lag = &variogram->lags[k < count ? k : 2 * count - 1 - k];
        const double top = limits ? lag->most : lag->upper,
                     bottom = limits ? lag->least : lag->lower;
        if (is_in(lag, s) && !isnan(lag->expected)) {
            plot_corner(p, abscissa(lag, s), k < count ? fmin(top, 100 * p->y.high) : bottom);
        }
    }
    plot_path(p, style);
}

static bool has_band(const krigo_variogram *variogram) {
    bool any = false;
    for (size_t k = 0; k < variogram->count; k++) {
        any |= !isnan(variogram->lags[k].expected);
    }
    return any;
}

static plot draw_overall(const krigo_variogram *variogram, series s, plot_spec spec) {
    const plot_style dashes = {.label = "variance", .colour = GREY, .width = 1, .dashed = true};
    const bool banded = has_band(variogram);
    spec.legend[0] = (plot_style){.label = "readings", .colour = BLUE, .radius = 4};
    spec.legend[1] = (plot_style){
        .label = isnan(variogram->lags[0].model) ? NULL : "model", .colour = ORANGE, .width = 1.5};
    if (banded) {
        spec.legend[2] = (plot_style){.label = "95% band", .colour = ORANGE, .transparency = 0.78};
        spec.legend[3] = (plot_style){.label = "limits", .colour = ORANGE, .transparency = 0.91};
    } else if (variogram->variance < spec.y.high) {
        spec.legend[2] = dashes;
    }
    const plot p = plot_open(&spec);
    if (banded) {
        draw_band(&p, variogram, s, true, &spec.legend[3]);
        draw_band(&p, variogram, s, false, &spec.legend[2]);
    } else {
        plot_segment(&p, &dashes, p.x.low, variogram->variance, p.x.high, variogram->variance);
    }
    draw_series(&p, variogram, s, spec.legend[0], &spec.legend[1]);
    return p;
}

/* Sectors, or time lags, from the `first` on. */
static plot draw_several(const krigo_variogram *variogram, size_t first, bool in_time,
                         plot_spec spec) {
    static const uint32_t colours[MAX_LEGEND] = {BLUE, ORANGE, 0x1a9674, 0x7a3b96};
    const double last = variogram->lags[variogram->count - 1].time_lag;
    char labels[MAX_LEGEND][16];
    series each[MAX_LEGEND];
    size_t count = 0;
    for (size_t k = first; count < MAX_LEGEND; k++, count++) {
        each[count] = in_time ? (series){NAN, (double)(1U << k >> 1) * variogram->time_step}
                              : (series){180 * (double)k / (double)variogram->directions, 0};
        if (in_time ? each[count].time_lag > last : k == variogram->directions) {
            break;
        }
        snprintf(labels[count], sizeof labels[count], in_time ? "%.4g" : "%.4g°",
                 in_time ? each[count].time_lag : each[count].azimuth);
        spec.legend[count] = (plot_style){
            .label = labels[count], .colour = colours[count], .radius = 3, .square = count % 2};
    }
    const plot p = plot_open(&spec);
    for (size_t k = 0; k < count; k++) {
        /* Translucent, so that an isotropic model's lines do not pass for the last one alone. */
        const plot_style line = {.colour = colours[k], .width = 1.5, .transparency = 0.45};
        draw_series(&p, variogram, each[k], spec.legend[k], &line);
    }
    return p;
}

static size_t draw_in_time(const krigo_variogram *variogram, bool days, plot_spec spec,
                           plot *panels) {
    const series at_one_place = {NAN, NAN};
    spec.title = days ? "By days apart" : "By time apart";
    panels[0] = draw_several(variogram, 0, true, spec);
    spec.title = "At one place";
    spec.x_label = days ? "days apart" : "time apart";
    spec.x = (scale){0};
    for (const krigo_lag *lag = variogram->lags; lag < variogram->lags + variogram->count; lag++) {
        scale_include(&spec.x, is_in(lag, at_one_place) ? 1.05 * lag->time_lag : 0);
    }
    if (spec.x.high > 0) {
        panels[1] = draw_overall(variogram, at_one_place, spec);
    }
    return 1 + (spec.x.high > 0);
}

static size_t draw_panels(const krigo_variogram *variogram, const krigo_model *model,
                          plot *panels) {
    const krigo_model_spec *described = krigo_model_describe(model);
    const short_text label = on_model_scale(described, "semivariance");
    plot_spec spec = shared_axes(variogram, distance_label(described), label.text);
    size_t count = 0;
    spec.title = variogram->time_step > 0 ? "Variogram at one time" : "Variogram";
    panels[count++] = draw_overall(variogram, (series){NAN, 0}, spec);
    spec.title = "By direction, clockwise from north";
    for (size_t first = 0; first < variogram->directions; first += MAX_LEGEND) {
        panels[count++] = draw_several(variogram, first, false, spec);
    }
    if (variogram->time_step > 0) {
        count += draw_in_time(variogram, described->time == KRIGO_TIME_DAYS, spec, panels + count);
    }
    return count;
}

const char *variogram_write(const krigo_variogram *variogram, const krigo_model *model,
                            FILE *file) {
    plot panels[MAX_PANELS];
    return plots_write(panels, draw_panels(variogram, model, panels), file);
}

void page_variogram(report_page *page, const krigo_variogram *variogram, const krigo_model *model) {
    html(page->body,
         "<p>How much two readings differ, once the trend is taken out, against the distance "
         "between them. %s%s%s</p>\n<div class=\"panels\">\n",
         variogram->sampled ? "The pairs are a random sample." : "Larger dots rest on more pairs.",
         isnan(variogram->lags[0].model) ? ""
                                         : " Lines show what the model expects of the same pairs.",
         has_band(variogram) ? " One survey strays from that by chance, its neighbouring points "
                               "together: each falls in the "
                               "darker band 95% of the time. A point beyond its limits, in any "
                               "panel, is ringed and draws a warning."
                             : "");
    plot panels[MAX_PANELS];
    const size_t count = draw_panels(variogram, model, panels);
    for (size_t k = 0; k < count; k++) {
        page_figure(page, panels[k], k ? "Variogram by direction or time" : "Variogram");
    }
    html(page->body, "</div>\n");
}

void report_add_variogram(report_page *report, const krigo_variogram *variogram,
                          const krigo_model *model, const krigo_readings *readings) {
    if (!report) {
        return;
    }
    size_t tested = 0, within = 0;
    for (const krigo_lag *lag = variogram->lags; lag < variogram->lags + variogram->count; lag++) {
        tested += !isnan(lag->expected);
        within += lag->semivariance >= lag->lower && lag->semivariance <= lag->upper;
    }
    FILE *summary = page_part(report, PART_SUMMARY);
    page_subject(report, "Variogram", model);
    html(summary,
         "<p>This report shows how %zu readings of <b>%s</b> differ, up to a distance of %s.",
         readings->sites.count, value_label(krigo_model_describe(model)),
         distance_text(krigo_model_describe(model), variogram->cutoff).text);
    if (tested > 0) {
        html(summary, " Of the variogram's %zu points, %zu lie in the model's 95%% band.", tested,
             within);
    }
    html(summary, "</p>\n");
    html(report->body, "<h2>Variogram</h2>\n");
    page_variogram(report, variogram, model);
    page_data(report, model, readings);
    page_model(report, model, USES_BEST);
}
