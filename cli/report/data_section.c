/* The readings: how many, where, and how their values are spread. */
#include "base/rising.h"
#include "io/dates.h"
#include "io/rounding.h"
#include "report/map.h"
#include "report/page.h"

#include <stdlib.h>

enum { MOST_READINGS_DRAWN = 200000, MOST_BARS = 40, MOST_AXES_LISTED = 4 };

krigo_readings page_readings_of(const krigo_readings *all, size_t variable, size_t *first) {
    const size_t *variables = all->sites.variables;
    size_t start = 0, end = all->sites.count;
    while (variables && start < end && variables[start] < variable) {
        start++;
    }
    while (variables && end > start && variables[end - 1] > variable) {
        end--;
    }
    krigo_readings own = *all;
    own.sites.count = end - start;
    own.sites.variables = own.sites.samples = NULL;
    if (start > 0) {
        own.sites =
            (krigo_sites){.count = end - start,
                          .dimensions = all->sites.dimensions,
                          .coordinates = all->sites.coordinates + start * all->sites.dimensions,
                          .lines = all->sites.lines ? all->sites.lines + start : NULL};
        own.values += start;
        own.other_ends = all->other_ends ? all->other_ends + start : NULL;
    }
    *first = start;
    return own;
}

static bool is_censored(const krigo_readings *readings, size_t i) {
    return readings->other_ends && readings->other_ends[i] != readings->values[i];
}

/* Those known only to lie toward `end` from their value; for 0, between two finite ends. */
static void list_censored(FILE *out, const krigo_readings *readings, double end, const char *name,
                          const char *side) {
    scale limits = EMPTY_SCALE;
    size_t count = 0;
    for (size_t i = 0; i < readings->sites.count; i++) {
        if (is_censored(readings, i) &&
            (isinf(readings->other_ends[i]) ? readings->other_ends[i] : 0) == end) {
            scale_include(&limits, readings->values[i]);
            count++;
        }
    }
    if (count == 0) {
        return;
    }
    html(out, "<dt>%s</dt><dd>%zu (%s)", name, count,
         page_percent((double)count / (double)readings->sites.count).text);
    if (side) {
        html(out,
             limits.low < limits.high ? ", %s limits from %.10g to %.10g" : ", %s a limit of %.10g",
             side, limits.low, limits.high);
    }
    html(out, ". The model takes each as the range that it is.</dd>\n");
}

void page_extent(report_page *page, const krigo_model_spec *spec, const krigo_sites *sites) {
    FILE *out = page_part(page, PART_DATA_FACTS);
    html(out, "<dt>Extent</dt><dd>");
    for (size_t a = 0; a < at_most(sites->dimensions, MOST_AXES_LISTED); a++) {
        scale range = EMPTY_SCALE;
        for (size_t i = 0; i < sites->count; i++) {
            scale_include(&range, sites->coordinates[i * sites->dimensions + a]);
        }
        const bool dates = spec->time == KRIGO_TIME_DAYS && a + 1 == sites->dimensions;
        const double ends[] = {range.low, range.high};
        html(out, "%s<code>%s</code>", a ? "; " : "", coordinate_label(spec, a));
        for (size_t k = 0; k < 2; k++) {
            const cli_numeral rounded = cli_shown(
                ends[k], ends[k] == round(ends[k]) ? NAN : (range.high - range.low) / 100);
            html(out, " %s %s", k ? "to" : "from",
                 dates ? cli_time_text(spec->time, ends[k], false).text : rounded.text);
        }
    }
    html(out, "%s.</dd>\n",
         sites->dimensions > MOST_AXES_LISTED ? ", and further coordinates" : "");
}

/* "<" if the reading of that rank, which has that value, is a non-detect; ">" if it is over the
 * range. Of readings with one value, the first kind rank lowest and the second highest. */
static const char *sign_at(const krigo_readings *readings, size_t rank, double value) {
    size_t below = 0, within = 0;
    for (size_t i = 0; readings->other_ends && i < readings->sites.count; i++) {
        const double own = reading_value(readings, i), end = readings->other_ends[i];
        below += own < value || (own == value && end == -INFINITY);
        within += own < value || (own == value && end != INFINITY);
    }
    return !readings->other_ends ? "" : rank < below ? "<" : rank < within ? "" : ">";
}

static void list_statistics(report_page *page, const krigo_model *model,
                            const krigo_readings *own) {
    const size_t n = own->sites.count;
    double *values = n ? page_allocate(page, n, sizeof *values) : NULL, mean = 0;
    if (!values) {
        return;
    }
    for (size_t i = 0; i < n; i++) {
        values[i] = reading_value(own, i);
        mean += values[i] / (double)n;
    }
    cli_sort(values, n);
    const double spread = values[n - 1] - values[0];
    html(page->body, "<tr><td>%s<td>%zu", value_label(krigo_model_describe(model)), n);
    for (size_t quarter = 0; quarter <= 4; quarter++) {
        const size_t rank = (quarter * (n - 1) + 2) / 4;
        const double value = values[rank];
        const cli_numeral typed = cli_shortest(value);
        html(page->body, "<td>%s%s", sign_at(own, rank, value),
             cli_significant_digits(typed.text) <= 6
                 ? typed.text
                 : cli_shown(value, fmin(spread, fabs(value)) / 100).text);
    }
    html(page->body, "<td>%s\n", cli_shown(mean, spread / 4 / sqrt((double)n)).text);
    free(values);
}

/* Bars are even on the model's scale, where it has one; a few whole numbers get one each. */
static plot draw_histogram(const krigo_model *model, const krigo_readings *readings) {
    const size_t n = readings->sites.count;
    scale range = EMPTY_SCALE;
    bool whole = true;
    for (size_t i = 0; i < n; i++) {
        scale_include(&range, reading_value(readings, i));
        whole &= reading_value(readings, i) == round(reading_value(readings, i));
    }
    whole &= range.high - range.low < MOST_BARS;
    const size_t bars = whole ? (size_t)(range.high - range.low) + 1
                              : at_most((size_t)(2.5 * cbrt((double)n)) + 1, MOST_BARS);
    plot_spec spec = {.title = "Histogram",
                      .x_label = value_label(krigo_model_describe(model)),
                      .y_label = "readings",
                      .x = whole ? (scale){range.low - 0.5, range.high + 0.5, NULL}
                                 : scale_padded(scale_transformed(range, model), 0.005),
                      .counts = whole};
    double all[MOST_BARS] = {0}, censored[MOST_BARS] = {0};
    for (size_t i = 0; i < n; i++) {
        const double at = scale_position(&spec.x, reading_value(readings, i)) * (double)bars;
        const size_t bar = (size_t)fmin(fmax(at, 0), (double)bars - 1);
        scale_include(&spec.y, 1.06 * ++all[bar]);
        censored[bar] += is_censored(readings, i);
    }
    if (readings->other_ends) {
        spec.legend[0] = (plot_style){.label = "measured", .colour = BLUE};
        spec.legend[1] = (plot_style){.label = "censored, at the limit", .colour = ORANGE};
    }
    const plot p = plot_open(&spec);
    plot by_bar = p;
    by_bar.x = (scale){0, (double)bars, NULL};
    for (size_t bar = 0; bar < bars; bar++) {
        const double heights[] = {all[bar], censored[bar]};
        for (size_t k = 0; k < 2 && heights[k] > 0; k++) {
            plot_cell(&by_bar, k ? ORANGE : BLUE, (double)bar + 0.5, heights[k] / 2, 0.9,
                      heights[k]);
        }
    }
    return p;
}

static void map_readings(report_page *page, const krigo_model *model,
                         const krigo_readings *readings) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    const size_t shown = at_most(readings->sites.count, MOST_READINGS_DRAWN);
    spot *spots = page_allocate(page, shown, sizeof *spots);
    if (!spots) {
        return;
    }
    for (size_t k = 0; k < shown; k++) {
        const size_t i = thinned_index(k, shown, readings->sites.count);
        spots[k] = site_spot(&readings->sites, i, reading_value(readings, i));
    }
    const map_layer layer = {.count = shown, .spots = spots};
    const plot_spec look = {.title = spec->dimensions == 2 ? "Readings"
                                     : spec->time          ? "Readings, all times"
                                                           : "Readings, projected",
                            .palette = VALUE_PALETTE,
                            .colour = scale_transformed(map_range(&layer), model),
                            .colour_label = value_label(spec)};
    page_figure(page, map_open(spec, &layer, look), "The readings at their sites");
    free(spots);
}

void page_data(report_page *page, const krigo_model *model, const krigo_readings *readings) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    FILE *facts = page_part(page, PART_DATA_FACTS);
    size_t first = 0;
    if (readings->sites.count == 0) {
        return;
    }
    list_censored(facts, readings, -INFINITY, "Non-detects", "below");
    list_censored(facts, readings, INFINITY, "Over the range", "above");
    list_censored(facts, readings, 0, "Intervals", NULL);
    page_extent(page, spec, &readings->sites);

    FILE *before = page_turn(page, PART_DATA);
    html(page->body,
         "<div class=\"table\"><table id=\"data\">\n<tr><th>Quantity<th>Readings<th>Least"
         "<th>Lower quartile<th>Median<th>Upper quartile<th>Greatest<th>Mean\n");
    for (size_t v = 0; krigo_model_variable(model, v); v++) {
        const krigo_readings own = page_readings_of(readings, v, &first);
        list_statistics(page, krigo_model_variable(model, v), &own);
    }
    html(page->body, "</table></div>\n");
    if (readings->other_ends) {
        html(page->body,
             "<p class=\"note\">In this table's order and mean, and in these pictures, a censored "
             "reading stands at its limit.</p>\n");
    }
    const krigo_readings own = page_readings_of(readings, 0, &first);
    if (own.sites.count > 0) {
        html(page->body, "<div class=\"panels\">\n");
        page_figure(page, draw_histogram(krigo_model_variable(model, 0), &own),
                    "Histogram of the readings");
        if (spec->dimensions > 1) {
            map_readings(page, krigo_model_variable(model, 0), &own);
        }
        html(page->body, "</div>\n");
    }
    page->body = before;
}
