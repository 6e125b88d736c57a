/* Readings against their held-out predictions: scatter, calibration and outliers. */
#include "base/part.h"
#include "io/rounding.h"
#include "krigo/fit.h"
#include "krigo/validate.h"
#include "report/page.h"
#include "report/validation_plots.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_MAPPED = 40000, OUTLIERS = 10, JOINT_FOLDS = 10, SCORES = 9 };
enum { MOST_EXACT_WITH_GAP = 1000, MOST_WITH_GAP = 20000 }; /* readings */

/* Indices of the largest errors, largest first; by their plain size where the noise is unknown. */
static size_t find_worst(const held_out *t, bool standardised, size_t *worst) {
    double sizes[OUTLIERS + 1];
    size_t count = 0;
    for (size_t i = 0; i < t->count; i++) {
        const double size = fabs(standardised ? t->z[i] : t->predicted->error[i]);
        if (isnan(size) || !is_counted(t, i)) {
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

static void map_errors(report_page *page, const held_out *t, const size_t *worst, size_t count) {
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
                            .colour = {-3, 3, NULL},
                            .colour_label = "measured less predicted, in sd"};
    const plot p = map_open(t->spec, &(map_layer){.count = shown + count, .spots = spots}, look);
    for (size_t rank = count; rank-- > 0;) {
        const spot s = spots[shown + rank];
        const plot_style ring = {
            .colour = plot_colour(&p, s.value), .radius = 7.5, .outlined = true};
        plot_numbered_marker(&p, &ring, s.x, s.y, rank + 1);
    }
    page_figure(page, p, "The errors at the readings' sites");
    free(spots);
}

static void list_outliers(FILE *body, const held_out *t, const size_t *worst, size_t count) {
    const size_t *lines = t->readings->sites.lines;
    html(body,
         "<div class=\"table\"><table id=\"outliers\">\n<tr><th>Rank<th>%s<th>Measured"
         "<th>%s<th>Error in sd\n",
         lines ? "Line" : "Reading", t->medians ? "Predicted median" : "Predicted");
    for (size_t rank = 0; rank < count; rank++) {
        const size_t i = worst[rank];
        const double measured = reading_value(t->readings, i);
        const double other = t->readings->other_ends ? t->readings->other_ends[i] : NAN;
        html(body, "<tr><td>%zu<td>%zu<td>%s%s<td>%s<td>%.2f\n", rank + 1, lines ? lines[i] : i + 1,
             other < t->readings->values[i]   ? "≤ "
             : other > t->readings->values[i] ? "≥ "
                                              : "",
             (t->readings->sites.exposure ? cli_shown(measured, NAN) : cli_shortest(measured)).text,
             cli_shown(t->centre[i], fabs(t->predicted->error[i] / t->z[i])).text, t->z[i]);
    }
    html(body, "</table></div>\n");
}

static void add_outliers(report_page *page, const held_out *t) {
    const size_t known = t->known;
    size_t beyond = 0;
    for (size_t i = 0; i < t->count; i++) {
        beyond += fabs(t->z[i]) > 3;
    }
    size_t worst[OUTLIERS + 1];
    const size_t count = find_worst(t, known > 0, worst);
    html(page->body, "<h3>The most surprising readings</h3>\n<p>Check these lines of the file for "
                     "a slip or a faulty sensor; krigo has removed none of them.");
    if (known > 0) {
        html(page->body,
             " Errors beyond 3 standard deviations: %zu of %zu, where chance alone gives %g.",
             beyond, known, round(10 * erfc(3 / M_SQRT2) * (double)known) / 10);
    }
    html(page->body, "</p>\n<div class=\"panels\">\n");
    list_outliers(page->body, t, worst, count);
    if (t->spec->dimensions > 1 && known > 0) {
        map_errors(page, t, worst, count);
    }
    html(page->body, "</div>\n");
}

/* One way of hiding readings, and what was predicted for them. */
typedef struct {
    const krigo_model *model;
    const krigo_readings *readings;
    krigo_predictions predicted;
    const bool *counted; /* NULL for all */
    const char *scheme;
    krigo_distances distances;
    bool headed; /* its scores are among the headlines */
    bool judged; /* its calibration may add a warning */
} trial;

static const double *from(const double *column, size_t first) {
    return column ? column + first : NULL;
}

/* That of one variable. */
static trial part_of(const trial *all, size_t variable, krigo_readings *readings) {
    size_t first = 0;
    *readings = page_readings_of(all->readings, variable, &first);
    trial t = *all;
    krigo_predictions *p = &t.predicted;
    double **const columns[] = {&p->mean,           &p->median,  &p->crps,
                                &p->interval_score, &p->covered, &p->normal_score,
                                &p->log_score,      &p->error,   &p->rank_span};
    for (size_t k = 0; k < SCORES; k++) {
        *columns[k] = (double *)from(*columns[k], first);
    }
    p->observed = from(p->observed, first);
    p->observed_other_ends = from(p->observed_other_ends, first);
    t.model = krigo_model_variable(all->model, variable);
    t.readings = readings;
    t.counted = all->counted ? all->counted + first : NULL;
    return t;
}

/* A variable that `validate --hide` keeps in view has no predictions. */
static size_t count_tested(const trial *t) {
    size_t count = 0;
    for (size_t i = 0; i < t->readings->sites.count; i++) {
        count += (!t->counted || t->counted[i]) && !isnan(t->predicted.mean[i]);
    }
    return count;
}

static krigo_scores score(report_page *page, const trial *t) {
    krigo_context_clear(page->context);
    return krigo_score_predictions(page->context, t->readings->sites.count, &t->predicted,
                                   t->counted);
}

static void write_score(report_page *page, double value, size_t count) {
    html(page->body, "<td>%s", isfinite(value) ? cli_shown_score(value, count).text : "–");
}

/* A row for each variable. It also puts the first one's in the summary, after `how`. */
static void list_scores(report_page *page, const trial *all, const char *how) {
    const bool several = krigo_model_describe(all->model)->variable_count > 0;
    const bool presence = krigo_is_presence(all->model, all->readings);
    FILE *summary = page_part(page, PART_SUMMARY);
    for (size_t v = 0; krigo_model_variable(all->model, v); v++) {
        krigo_readings readings;
        const trial t = part_of(all, v, &readings);
        const char *name = several ? krigo_model_describe(t.model)->value_name : "";
        const size_t count = count_tested(&t);
        if (count == 0) {
            continue;
        }
        const krigo_scores s = score(page, &t);
        html(page->body, "<tr><td>%s%s%s<td>%zu", name, several ? ", " : "", t.scheme, count);
        if (presence) {
            krigo_context_clear(page->context);
            const double brier =
                krigo_score_chances(page->context, readings.sites.count, &t.predicted);
            write_score(page, brier, count);
            write_score(page, s.log_score, count);
            if (how) {
                html(summary, " %s, what was then found had on average been given a chance of %s.",
                     how, page_percent(1 - s.mae).text);
            }
        } else {
            write_score(page, s.rmse, count);
            write_score(page, s.mae, count);
            write_score(page, s.crps, count);
            html(page->body, "<td>%s", page_percent(s.coverage95).text);
            if (how) {
                html(summary, " %s, the average miss%s%s was %s", how, several ? " for " : "", name,
                     cli_shown(s.mae, s.mae).text);
                html(summary,
                     isnan(s.coverage95) ? "." : ", and %s lay within their 95%% interval.",
                     page_percent(s.coverage95).text);
            }
        }
        if (t.judged) {
            page_warn_of(page, "calibration");
        }
        if (how && all->headed && presence) {
            page_headline(page, "Chance given to what was found", page_percent(1 - s.mae).text);
        } else if (how && all->headed) {
            char label[96];
            snprintf(label, sizeof label,
                     several && strlen(name) < 64 ? "Average miss for %s" : "Average miss", name);
            page_headline(page, label, cli_shown(s.mae, s.mae).text);
            page_headline(page, "Within the 95% interval", page_percent(s.coverage95).text);
        }
        how = NULL;
        html(page->body, "\n");
    }
}

static void draw(report_page *page, const trial *one) {
    const krigo_model_spec *spec = krigo_model_describe(one->model);
    const bool medians = krigo_scale_of(spec) && !krigo_family_counts(spec->family);
    held_out t = {.model = one->model,
                  .spec = spec,
                  .readings = one->readings,
                  .predicted = &one->predicted,
                  .counted = one->counted,
                  .medians = medians,
                  .centre = medians ? one->predicted.median : one->predicted.mean,
                  .count = one->readings->sites.count};
    t.z = page_allocate(page, t.count, sizeof *t.z);
    if (!t.z) {
        return;
    }
    for (size_t i = 0; i < t.count; i++) {
        t.z[i] = is_counted(&t, i) ? t.predicted->normal_score[i] : NAN;
        t.known += !isnan(t.z[i]);
    }
    if (krigo_is_presence(t.model, t.readings)) {
        html(page->body,
             "<p>Of the readings that were given 30%%, about 30%% should be present "
             "(%s).</p>\n<div class=\"panels\">\n",
             one->scheme);
        page_figure(page, draw_reliability(&t), "How often presence occurs, by its chance");
    } else {
        html(
            page->body, "<p>The pictures are of <b>%s</b> (%s). %s</p>\n<div class=\"panels\">\n",
            value_label(spec), one->scheme,
            t.known > 0
                ? "Where the calibration curve runs below the diagonal the model is too sure of "
                  "itself; above it, too cautious."
                : "The noise of these readings is not known, so their intervals cannot be tested.");
        page_figure(page, draw_scatter(&t), "Each reading against its prediction");
        if (t.known > 0) {
            page_figure(page, draw_calibration(&t), "How often the intervals hold the reading");
        }
    }
    html(page->body, "</div>\n");
    add_outliers(page, &t);
    free(t.z);
}

/* Of the first variable that was tested. */
static void add_pictures(report_page *page, const trial *all) {
    for (size_t v = 0; krigo_model_variable(all->model, v); v++) {
        krigo_readings readings;
        const trial t = part_of(all, v, &readings);
        if (count_tested(&t) > 0) {
            draw(page, &t);
            return;
        }
    }
}

static void open_scores(report_page *page, const trial *t) {
    html(page->body, "<div class=\"table\"><table id=\"scores\">\n<tr><th>Test<th>Readings");
    html(page->body, krigo_is_presence(t->model, t->readings)
                         ? "<th>Brier score<th>Log score\n"
                         : "<th>Root-mean-square error<th>Mean absolute error<th>CRPS<th>Within "
                           "the 95%% interval\n");
}

static void close_scores(report_page *page) {
    html(page->body, "</table></div>\n");
    html(page_part(page, PART_SUMMARY), "</p>\n");
}

/* As `krigo validate` would, into SCORES columns. */
static krigo_status hide(report_page *page, const report_kriging *kriging, krigo_holdout holdout,
                         double *columns, trial *t) {
    const size_t n = t->readings->sites.count;
    t->predicted = (krigo_predictions){.mean = columns,
                                       .median = columns + n,
                                       .crps = columns + 2 * n,
                                       .interval_score = columns + 3 * n,
                                       .covered = columns + 4 * n,
                                       .normal_score = columns + 5 * n,
                                       .log_score = columns + 6 * n,
                                       .error = columns + 7 * n,
                                       .rank_span = columns + 8 * n,
                                       .observed_other_ends = t->readings->other_ends,
                                       .observed = t->readings->values,
                                       .of = kriging->of};
    /* The exact engine pays the cube of what each gap hides. */
    const krigo_engine_options nearby = {.engine = KRIGO_ENGINE_VECCHIA};
    const bool costly =
        holdout.gap > 0 && n > MOST_EXACT_WITH_GAP && !krigo_model_is_learned(t->model);
    krigo_context_clear(page->context);
    krigo_tally tally = {0};
    const krigo_status status = CLI_PART(page->context, "making the report", 0.6,
                                         krigo_validate(page->context, t->model, t->readings,
                                                        costly ? &nearby : kriging->options,
                                                        &holdout, &t->predicted, &tally, NULL));
    t->distances = krigo_validation_distances(&tally);
    return status;
}

/* The distance from any reading beyond which a third of the map lies, if that is well beyond a
 * reading's own from the next, and worth a trial; else 0. */
static double gap_of(krigo_distances distances, bool warned, const report_kriging *kriging) {
    const bool wanted = warned || (kriging->map && kriging->readings->sites.count <= MOST_WITH_GAP);
    return wanted && distances.map > 2 * distances.tested ? distances.map : 0;
}

/* Errors across a gap are far from independent, so only the plain trial can draw a warning. */
static void validate_anew(report_page *page, const report_kriging *kriging, double *columns,
                          bool *counted) {
    const krigo_model_spec *spec = krigo_model_describe(kriging->model);
    const size_t n = kriging->readings->sites.count;
    const size_t folds =
        spec->variable_count && n > JOINT_FOLDS * spec->variable_count ? JOINT_FOLDS : 0;
    trial plain = {.model = kriging->model,
                   .readings = kriging->readings,
                   .scheme = folds ? "10 folds" : "leave-one-out",
                   .headed = !kriging->map,
                   .judged = true};
    krigo_status status = KRIGO_OK;
    if (krigo_model_noise_was_fitted(kriging->model)) {
        plain.counted = counted;
        status = krigo_counted_readings(page->context, kriging->model, kriging->readings, counted);
    }
    status = status == KRIGO_OK
                 ? hide(page, kriging, (krigo_holdout){.folds = folds}, columns, &plain)
                 : status;
    if (!page_computed(page, status, "Cross-validation")) {
        return;
    }
    const krigo_verdict verdict = page_finding(page, "distances").verdict;
    const double gap = gap_of(plain.distances, verdict == KRIGO_WARN, kriging);
    const short_text reach = distance_text(spec, plain.distances.map);
    char scheme[sizeof reach + 32], how[sizeof reach + 96];
    snprintf(scheme, sizeof scheme, "with all within %s hidden", reach.text);
    snprintf(how, sizeof how,
             "But a third of the map is over %s from any reading. Predicted from that far",
             reach.text);
    html(page->body, "<p>Each reading is predicted without its own site.");
    if (verdict != KRIGO_SKIPPED) {
        html(page->body,
             " It is then on average %s from the nearest one used, and about a third of the map is "
             "over %s from any reading.",
             distance_text(spec, plain.distances.tested).text, reach.text);
    }
    html(page->body, "%s</p>\n",
         gap > 0 ? " So leaving out one site flatters the map, and a second test hides its "
                   "neighbours too."
                 : "");
    trial far = plain;
    far.scheme = scheme;
    far.judged = far.headed = false;
    const bool harder = gap > 0 && page_computed(page,
                                                 hide(page, kriging, (krigo_holdout){.gap = gap},
                                                      columns + SCORES * n, &far),
                                                 "That test");
    html(page_part(page, PART_SUMMARY), "<p>");
    open_scores(page, &plain);
    list_scores(page, &plain, "In a test that predicted each reading from the others");
    if (harder) {
        list_scores(page, &far, how);
    } else if (gap > 0) {
        html(page_part(page, PART_SUMMARY),
             " Much of the map is further from the readings, and will be worse.");
    }
    close_scores(page);
    add_pictures(page, &plain);
}

void page_validation(report_page *page, const report_kriging *kriging) {
    html(page->body, "<h2>Validation</h2>\n");
    if (kriging->held_out) {
        const trial given = {.model = kriging->model,
                             .readings = kriging->tested,
                             .predicted = *kriging->held_out,
                             .counted = kriging->counted,
                             .scheme = kriging->scheme,
                             .headed = true};
        html(page_part(page, PART_SUMMARY), "<p>");
        open_scores(page, &given);
        list_scores(page, &given, "On readings that were hidden from it");
        close_scores(page);
        add_pictures(page, &given);
        return;
    }
    const size_t n = kriging->readings->sites.count;
    double *columns = page_allocate(page, 2 * n, SCORES * sizeof *columns);
    bool *counted = page_allocate(page, n, sizeof *counted);
    if (columns && counted) {
        validate_anew(page, kriging, columns, counted);
    }
    free(counted);
    free(columns);
}
