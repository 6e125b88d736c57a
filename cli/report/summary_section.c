/* The summary in plain words, with which a page opens. */
#include "io/rounding.h"
#include "report/field_map.h"
#include "report/page.h"

#include <string.h>

/* A chance below this, or above its complement, settles a question. */
#define SURE 0.05

/* Up to so many places are counted, and not given as shares. */
enum { FEW_PLACES = 20 };

void report_add_summary(report_page *report, const char *subject, const char *text) {
    if (report) {
        page_subject(report, subject, NULL);
        html(page_part(report, PART_SUMMARY), "<p>%s</p>\n", text);
    }
}

void page_headline(report_page *page, const char *name, const char *value) {
    html(page_part(page, PART_HEADLINES), "<div><dt>%s</dt><dd>%s</dd></div>\n", name, value);
}

cli_numeral page_percent(double share) {
    cli_numeral text;
    const double percent = 100 * share;
    if (isnan(share)) {
        return (cli_numeral){"–"};
    }
    snprintf(text.text, sizeof text.text, "%s%.0f%%",
             percent > 0 && percent < 1      ? "under "
             : percent > 99 && percent < 100 ? "over "
                                             : "",
             percent > 0 && percent < 100 ? fmin(fmax(percent, 1), 99) : percent);
    return text;
}

/* Of a map's targets; a grid's cells count by their area. */
typedef struct {
    scale values, sds, chances;
    double count; /* of those with a result */
    double mean;
    double typical_sd;          /* their mean, which for factors is geometric; NaN if unknown */
    double above;               /* the expected share */
    double sure, clear, unsure; /* the shares that are surely above, surely below, and in doubt */
} digest;

static digest digest_of(const field_map *map) {
    const bool globe = map->gridded && map->spec->geometry == KRIGO_SPHERE;
    digest d = {.values = EMPTY_SCALE, .sds = EMPTY_SCALE, .chances = EMPTY_SCALE};
    double total = 0;
    for (const map_sample *s = map->samples; s < map->samples + map->count; s++) {
        const double value = s->column[map->medians ? MAP_MEDIAN : MAP_MEAN];
        const double sd = s->column[map->medians ? MAP_FACTOR : MAP_SD];
        const double chance = s->column[MAP_ABOVE];
        const double weight = s->count * (globe ? cos(s->y * M_PI / 180) : 1);
        if (s->count == 0 || !isfinite(value)) {
            continue;
        }
        scale_include(&d.values, value);
        scale_include(&d.sds, sd);
        scale_include(&d.chances, chance);
        d.count += s->count;
        total += weight;
        d.mean += weight / total * (value - d.mean);
        d.typical_sd += weight / total * ((map->medians ? log(sd) : sd) - d.typical_sd);
        d.above += weight / total * (chance - d.above);
        d.sure += weight / total * ((chance > 1 - SURE) - d.sure);
        d.clear += weight / total * ((chance < SURE) - d.clear);
        d.unsure += weight / total * ((chance >= SURE && chance <= 1 - SURE) - d.unsure);
    }
    d.typical_sd = map->medians ? exp(d.typical_sd) : d.typical_sd;
    return d;
}

/* A headline's numbers have one digit fewer than a table's. */
static cli_numeral rough(double value, double error) { return cli_shown(value, 10 * error); }

static void say_estimates(report_page *page, const field_map *map, const digest *d) {
    FILE *out = page_part(page, PART_SUMMARY);
    const char *what = map->medians ? "medians" : "estimates";
    const double error =
        map->medians ? d->values.high : fmin(d->typical_sd, (d->values.high - d->values.low) / 10);
    const cli_numeral low = rough(d->values.low, error), high = rough(d->values.high, error);
    char range[2 * sizeof low + 8];
    if (d->values.low == d->values.high) {
        const cli_numeral only = cli_shown(d->mean, map->medians ? NAN : d->typical_sd);
        page_headline(page, "Estimate", only.text);
        html(out, " The %s is %s%s.", map->medians ? "median" : "estimate", only.text,
             map->seen > 1 ? " throughout" : "");
        return;
    }
    snprintf(range, sizeof range, "%s to %s", low.text, high.text);
    page_headline(page, map->medians ? "Medians" : "Estimates", range);
    html(out, " The %s%s run from %s, and average %s.", what,
         map->grid.shown > 1 ? " in the maps below" : "", range, rough(d->mean, error).text);
}

static void say_doubt(report_page *page, const field_map *map, const digest *d) {
    FILE *out = page_part(page, PART_SUMMARY);
    const cli_numeral typical = rough(d->typical_sd, d->typical_sd);
    const cli_numeral least = rough(d->sds.low, d->typical_sd),
                      most = rough(d->sds.high, d->sds.high);
    if (!isfinite(d->typical_sd)) {
        html(out, " How far off that may be is not known.");
    } else if (map->medians) {
        html(out, " The 95%% interval typically reaches a factor of %s either way.", typical.text);
    } else {
        char headline[sizeof typical + 4];
        snprintf(headline, sizeof headline, "± %s", typical.text);
        page_headline(page, "Typical error", headline);
        html(out, " An estimate is typically off by %s (one standard deviation)", typical.text);
        html(out,
             d->sds.high > 1.2 * d->sds.low
                 ? ": by %s where it is best known, and by %s where it is least."
                 : ".",
             least.text, most.text);
    }
}

/* In km²; NaN unless it is one flat grid in a known unit. */
static double area_of(const field_map *map) {
    const map_grid *g = &map->grid;
    const double km = map->spec->unit_metres / 1000;
    const bool known =
        map->gridded && g->shown <= 1 && map->spec->geometry == KRIGO_PLANE && km > 0 && km < 100;
    return known ? (g->bounds[2] - g->bounds[0]) * (g->bounds[3] - g->bounds[1]) * km * km *
                       (double)map->seen / (double)(g->columns * g->rows)
                 : NAN;
}

static void say_limit(report_page *page, const field_map *map, const digest *d) {
    FILE *out = page_part(page, PART_SUMMARY);
    const cli_numeral limit = cli_shortest(map->threshold);
    const double area = area_of(map);
    char name[sizeof limit + 24];
    snprintf(name, sizeof name, "Expected above %s", limit.text);
    page_headline(page, name, page_percent(d->above).text);
    html(out, "<p>The limit of %s is expected to be exceeded %s %s of the %s", limit.text,
         map->gridded ? "in" : "at", page_percent(d->above).text,
         map->gridded ? "mapped area" : "places");
    if (!isnan(area)) {
        const double unit = area < 1 ? 100 : 1;
        html(out, ", or %s of its %s %s", rough(unit * area * d->above, unit * area / 10).text,
             rough(unit * area, unit * area / 10).text, area < 1 ? "ha" : "km²");
    }
    html(out,
         ". That is nearly certain (a chance above 95%%) for %s, and nearly ruled out (below 5%%) "
         "for %s; %s could go either way.</p>\n",
         page_percent(d->sure).text, page_percent(d->clear).text, page_percent(d->unsure).text);
}

static void say_chances(report_page *page, const field_map *map, const digest *d) {
    FILE *out = page_part(page, PART_SUMMARY);
    const cli_numeral limit = cli_shortest(map->threshold);
    const cli_numeral low = page_percent(d->chances.low), high = page_percent(d->chances.high);
    char name[sizeof limit + 24], range[2 * sizeof low + 8];
    const bool alike = strcmp(low.text, high.text) == 0;
    snprintf(name, sizeof name, "Chance above %s", limit.text);
    snprintf(range, sizeof range, "%s%s%s", low.text, alike ? "" : " to ", alike ? "" : high.text);
    page_headline(page, name, range);
    html(out, "<p>The chance that the limit of %s is exceeded %s %s.", limit.text,
         alike ? "is" : "runs from", range);
    if (d->count > 1) {
        html(out,
             " It is nearly certain (above 95%%) at %g of the %g places, and nearly ruled out "
             "(below "
             "5%%) at %g; %g could go either way.",
             round(d->sure * d->count), d->count, round(d->clear * d->count),
             round(d->unsure * d->count));
    }
    html(out, "</p>\n");
}

/* What is estimated, where that is not what a reading measures. */
static void say_meaning(FILE *out, const field_map *map) {
    const krigo_model_spec *spec = map->spec;
    if (krigo_is_presence(map->model, map->readings)) {
        html(out, " An estimate is the chance of presence, from 0 to 1.");
    } else if (spec->family == KRIGO_FAMILY_BINOMIAL) {
        html(out,
             " An estimate is a proportion: the chance, from 0 to 1, that one trial succeeds.");
    } else if (krigo_family_counts(spec->family)) {
        html(out,
             spec->exposure_name
                 ? " An estimate is a rate: the count to expect for each unit of <code>%s</code>."
                 : " An estimate is a rate: the count to expect in one sample.",
             spec->exposure_name);
    }
}

static size_t count_non_detects(const krigo_readings *readings) {
    size_t count = 0;
    for (size_t i = 0; readings->other_ends && i < readings->sites.count; i++) {
        count += readings->other_ends[i] == -INFINITY;
    }
    return count;
}

static void say_zones(report_page *page, const field_map *map) {
    FILE *out = page_part(page, PART_SUMMARY);
    const map_zone *low = NULL, *high = NULL;
    double area = 0, above = 0;
    size_t sure = 0, clear = 0, count = 0;
    for (size_t i = 0; map->zones && i < map->zone_count; i++) {
        const map_zone *z = &map->zones[i];
        if (!isnan(z->mean + z->sd)) {
            low = !low || z->mean < low->mean ? z : low;
            high = !high || z->mean > high->mean ? z : high;
            area += z->area, above += z->area * z->share_above, count++;
            sure += z->lower > map->threshold, clear += z->upper <= map->threshold;
        }
    }
    if (!high) {
        return;
    }
    page_headline(page, count > 1 ? "Highest mean" : "Mean", rough(high->mean, high->sd).text);
    html(out, " The %s, in %s, is %s, and with 95%% confidence between %s and %s.",
         count > 1 ? "highest mean" : "mean", high->name, rough(high->mean, high->sd).text,
         rough(high->lower, high->sd).text, rough(high->upper, high->sd).text);
    if (low != high) {
        html(out, " The lowest, in %s, is %s.", low->name, rough(low->mean, low->sd).text);
    }
    if (!isnan(map->threshold)) {
        char name[sizeof(cli_numeral) + 24];
        snprintf(name, sizeof name, "Expected above %s", cli_shortest(map->threshold).text);
        page_headline(page, name, page_percent(above / area).text);
        html(out,
             "</p>\n<p>The limit of %s is expected to be exceeded in %s of the area. The whole "
             "interval "
             "of the mean lies above it for %zu zone%s, and below it for %zu; %zu could go either "
             "way.",
             cli_shortest(map->threshold).text, page_percent(above / area).text, sure,
             sure == 1 ? "" : "s", clear, count - sure - clear);
    }
}

void page_summarise_map(report_page *page, const field_map *map) {
    FILE *out = page_part(page, PART_SUMMARY);
    const digest d = digest_of(map);
    const bool any = d.values.low <= d.values.high;
    const size_t count = map->readings->sites.count;
    html(out, "<p>This report %s <b>%s</b>", map->gridded ? "maps" : "estimates",
         value_label(map->spec));
    if (map->zones) {
        html(out, " in %zu zone%s", map->zone_count, map->zone_count == 1 ? "" : "s");
    } else if (!map->gridded) {
        html(out, " at %zu place%s", map->seen, map->seen == 1 ? "" : "s");
    }
    html(out, " from %zu reading%s", count, count == 1 ? "" : "s");
    const size_t below = count_non_detects(map->readings);
    html(out, below ? ", %zu of them below a detection limit." : ".", below);
    say_meaning(out, map);
    if (any) {
        say_estimates(page, map, &d);
        say_doubt(page, map, &d);
    }
    say_zones(page, map);
    html(out, "</p>\n");
    if (any && !isnan(map->threshold)) {
        (map->gridded || map->seen > FEW_PLACES ? say_limit : say_chances)(page, map, &d);
    }
}
