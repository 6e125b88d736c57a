/* A sensor design: where its sites are, and what each of them buys. */
#include "report/page.h"
#include "report/placement_map.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 200, MOST_IN_SUMMARY = 12 };

/* A model's parameters are seldom known to better than a tenth, so a gain gets two digits, and what
 * it changes gets three. */
static double rounded(double value, int digits) {
    char text[32];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return strtod(text, NULL);
}

/* The same with its trailing zeros, so that a column lines up. */
static short_text in_digits(double value, int digits) {
    short_text out = {"–"};
    value = rounded(value, digits);
    if (isinf(value)) {
        out = (short_text){"∞"};
    } else if (!isnan(value)) {
        const bool whole = fabs(value) >= pow(10, digits - 1) && fabs(value) < 1e9;
        snprintf(out.text, sizeof out.text, whole ? "%.*f" : "%#.*g", whole ? 0 : digits, value);
    }
    return out;
}

/* A dropped sensor's is the loss. */
static double change_at(const krigo_design *design, size_t k) {
    return design->dropped ? -design->steps[k].gain : design->steps[k].gain;
}

static const char *steps_label(const krigo_design *design) {
    return design->dropped ? "sensors dropped" : design->above ? "new samples" : "new sensors";
}

static plot draw_gains(const krigo_design *design, const char *unit) {
    plot_spec spec = {.title = design->dropped ? "What dropping each one costs"
                               : design->above ? "What each sample gains"
                                               : "What each sensor gains",
                      .x_label = steps_label(design),
                      .y_label = unit,
                      .x = {0.4, (double)design->count + 0.6, NULL},
                      .counts = true};
    for (size_t k = 0; k < design->count; k++) {
        scale_include(&spec.y, 1.06 * change_at(design, k));
    }
    const plot p = plot_open(&spec);
    const double width = design->count > 100 ? 1 : 0.7;
    for (size_t k = 0; k < design->count; k++) {
        const double gain = change_at(design, k);
        if (isfinite(gain)) {
            plot_cell(&p, design->steps[k].gain < 0 ? ORANGE : BLUE, (double)k + 1, gain / 2, width,
                      fabs(gain));
        }
    }
    return p;
}

/* The doubt about a limit, or else the mean sd, after k steps. */
static double left_after(const krigo_design *design, size_t k) {
    if (design->above) {
        return k > 0 ? design->steps[k - 1].value : design->value_before;
    }
    return k > 0 ? design->steps[k - 1].mean_sd : design->mean_sd_before;
}

static plot draw_remainder(const placement *plan) {
    const krigo_design *design = plan->design;
    const short_text label = on_model_scale(&plan->space, "mean standard deviation");
    const plot_style line = {.colour = BLUE, .width = 1.5, .radius = design->count > 50 ? 0 : 3};
    scale sd = {0, 0, NULL};
    for (size_t k = 0; k <= design->count; k++) {
        scale_include(&sd, 1.06 * left_after(design, k));
    }
    const plot_spec spec = {.title = design->above ? "The doubt that is left"
                                                   : "The uncertainty that is left",
                            .x_label = steps_label(design),
                            .y_label = design->above ? "mean of p(1 − p)" : label.text,
                            .x = scale_padded((scale){0, (double)design->count, NULL}, 0.03),
                            .y = sd.high > 0 ? sd : scale_padded(sd, 0),
                            .counts = true};
    const plot p = plot_open(&spec);
    double last = INFINITY;
    for (size_t k = 0; k <= design->count; k++) {
        const double left = left_after(design, k);
        if (isfinite(last)) {
            plot_segment(&p, &line, (double)k - 1, last, (double)k, left);
        }
        if (isfinite(left)) {
            plot_marker(&p, &line, (double)k, left);
        }
        last = left;
    }
    return p;
}

static void list_step(FILE *body, const placement *plan, size_t k) {
    const krigo_design *design = plan->design;
    const krigo_step *step = &design->steps[k];
    if (design->above) {
        html(body, "<td>%g%%", round(100 * design->above[step->site]));
    }
    html(body, "<td>%s<td>%s", in_digits(change_at(design, k), 2).text,
         in_digits(left_after(design, k + 1), 3).text);
    if (design->dropped) {
        html(body, "<td>%g%%", rounded(100 * (step->mean_sd / design->mean_sd_before - 1), 2));
    }
    if (plan->network->costs) {
        html(body, "<td>%.10g", step->spent);
    }
}

static void list_sites(FILE *body, const placement *plan, const char *const *ids) {
    const krigo_design *design = plan->design;
    const krigo_sites *sites = &plan->network->sites;
    const size_t axes = at_most(plan->space.dimensions, 3);
    html(body, "<h2>%s</h2>\n<div class=\"table\"><table id=\"sites\">\n<tr><th>Order<th>Site",
         design->dropped ? "The sensors that can go" : "The new sites");
    for (size_t a = 0; a < axes; a++) {
        html(body, "<th>%s", coordinate_label(&plan->space, a));
    }
    html(body, design->dropped ? "<th>Loss<th>Mean sd left<th>Rise from today"
               : design->above ? "<th>Chance today<th>Gain<th>Doubt left"
                               : "<th>Gain<th>Mean sd left");
    html(body, plan->network->costs ? "<th>Spent\n" : "\n");
    for (size_t k = 0; k < at_most(design->count, MOST_LISTED); k++) {
        const size_t site = design->steps[k].site;
        if (ids) {
            html(body, "<tr><td>%zu<td>%s", k + 1, ids[site]);
        } else {
            html(body, "<tr><td>%zu<td>%zu", k + 1, site + 1);
        }
        for (size_t a = 0; a < axes; a++) {
            html(body, "<td>%.10g", sites->coordinates[site * sites->dimensions + a]);
        }
        list_step(body, plan, k);
    }
    html(body, "\n</table></div>\n");
    if (design->count > MOST_LISTED) {
        html(body, "<p class=\"note\">The other %zu are in the command's table.</p>\n",
             design->count - MOST_LISTED);
    }
}

static void add_figures(report_page *page, krigo_criterion criterion, const krigo_design *design) {
    static const char *const names[] = {[KRIGO_MUTUAL_INFORMATION] = "Mutual information (nats)",
                                        [KRIGO_ENTROPY] = "Entropy (nats)",
                                        [KRIGO_MEAN_VARIANCE] = "Mean variance",
                                        [KRIGO_DOUBT] = "Doubt expected after"};
    html(page->body, "<dl class=\"figures\">\n");
    page_number(page, names[criterion], rounded(design->value, 3), "");
    if (design->above && design->value_before > 0) {
        page_number(page, "Doubt removed",
                    rounded(100 * (1 - design->value / design->value_before), 2), "%");
    }
    if (!isnan(design->bound)) {
        page_number(page, "No design beats", rounded(design->bound, 3), "");
    }
    if (!isnan(design->share)) {
        page_number(page, "Of the best possible, at least", floor(100 * design->share), "%");
    }
    html(page->body, "</dl>\n");
}

static void add_returns(report_page *page, krigo_criterion criterion, const placement *plan) {
    const krigo_design *design = plan->design;
    const short_text change = on_model_scale(
        &plan->space, design->dropped ? "rise in mean variance" : "fall in mean variance");
    const char *unit = design->above                      ? "fall in doubt"
                       : criterion == KRIGO_MEAN_VARIANCE ? change.text
                                                          : "nats";
    html(page->body, "<h2>%s</h2>\n<div class=\"panels\">\n",
         design->dropped ? "What is lost"
         : design->above ? "When more samples stop paying"
                         : "When more sensors stop paying");
    page_figure(page, draw_gains(design, unit),
                design->dropped ? "The loss from each sensor"
                : design->above ? "The gain from each new sample"
                                : "The gain from each new sensor");
    page_figure(page, draw_remainder(plan),
                design->above ? "The doubt by number of samples"
                              : "The mean sd by number of sensors");
    html(page->body, "</div>\n");
}

static void introduce(FILE *body, const placement *plan) {
    const krigo_design *design = plan->design;
    const char *of = krigo_scale_of(&plan->space);
    if (design->above) {
        html(body,
             "<h2>Where to sample next</h2>\n<p>These sites best settle where %s exceeds %.10g. "
             "With p the chance that %s does, the doubt at a place is p(1&nbsp;−&nbsp;p): 0.25 "
             "where it could "
             "go either way, and 0 where the answer is known. The figures are its average.</p>\n",
             value_label(&plan->space), design->threshold,
             design->of_reading ? "a reading" : "the field");
        return;
    }
    html(body, "<h2>%s</h2>\n", design->dropped ? "Which sensors can go" : "Where the sensors go");
    if (of) {
        html(body,
             "<p>Every standard deviation and variance here is that of %s, and not in the data's "
             "units.</p>\n",
             of);
    }
}

static void add_maps(report_page *page, const placement *plan, spot *spots) {
    const krigo_design *design = plan->design;
    if (design->above) {
        html(page->body,
             "<p>The chance today at each site, and the doubt that the new readings are "
             "expected to leave.</p>\n");
    } else {
        html(page->body, "<p>The field's standard deviation at each site, %s.</p>\n",
             design->dropped
                 ? "and how much it rises when the sensors go"
                 : "on one scale, before the new sensors take their readings and after");
    }
    html(page->body, "<div class=\"panels\">\n");
    page_figure(page, placement_map(plan, 0, spots),
                design->above ? "The chance of exceeding the limit" : "The sd before");
    page_figure(page, placement_map(plan, 1, spots),
                design->above ? "The doubt after" : "The sd after");
    html(page->body, "</div>\n");
}

/* " They are A, B and C." */
static void name_sites(FILE *out, const krigo_design *design, const char *const *ids) {
    const size_t named = at_most(design->count, MOST_IN_SUMMARY);
    for (size_t k = 0; k < named; k++) {
        const size_t site = design->steps[k].site;
        html(out, "%s<b>%s</b>",
             k == 0                   ? ": "
             : k + 1 == design->count ? " and "
                                      : ", ",
             ids ? ids[site] : cli_shortest((double)site + 1).text);
    }
    html(out, named < design->count ? " and %zu more." : ".", design->count - named);
}

static void say_purpose(FILE *out, const placement *plan, const char *const *ids) {
    const krigo_design *design = plan->design;
    const size_t count = design->count;
    const char *plural = count == 1 ? "" : "s";
    if (count == 0) {
        html(out, design->dropped ? "No sensor can go." : "No site is added.");
        return;
    }
    if (design->dropped) {
        html(out, "This report names the %zu sensor%s that the network would miss least", count,
             plural);
    } else if (design->above) {
        html(out,
             "This report names %zu site%s where new samples would best settle where <b>%s</b> "
             "exceeds the limit of %.10g",
             count, plural, value_label(&plan->space), design->threshold);
    } else {
        html(out, "This report names %zu site%s for new sensors", count, plural);
    }
    if (design->dropped || (plan->network->ids && plan->network->ids[design->steps[0].site])) {
        name_sites(out, design, ids);
    } else {
        html(out, ".");
    }
}

static void summarise(report_page *page, const placement *plan, const char *const *ids) {
    const krigo_design *design = plan->design;
    FILE *out = page_part(page, PART_SUMMARY);
    const double first = left_after(design, 0), last = left_after(design, design->count);
    const short_text before = in_digits(first, 3), after = in_digits(last, 3);
    const char *of = design->above ? NULL : krigo_scale_of(&plan->space);
    page_headline(page,
                  design->dropped ? "Sensors dropped"
                  : design->above ? "New samples"
                                  : "New sensors",
                  cli_shortest((double)design->count).text);
    if (design->above) {
        page_headline(page, "Limit", cli_shortest(design->threshold).text);
    }
    page_headline(page, design->above ? "Doubt today" : "Mean sd before", before.text);
    page_headline(page, design->above ? "Doubt after" : "Mean sd after", after.text);
    html(out, "<p>");
    say_purpose(out, plan, ids);
    if (design->above) {
        html(out,
             " The doubt, which is 0.25 where it could go either way and 0 where the answer is "
             "known, averages %s today, and is expected to be left at %s",
             before.text, after.text);
    } else {
        html(out, " The map's typical error (the mean sd%s%s) then", of ? " of " : "",
             of ? of : "");
        html(out, strcmp(before.text, after.text) ? " goes from %s to %s" : " stays near %s",
             before.text, after.text);
    }
    if (first > 0 && isfinite(first + last) && last != first) {
        html(out, ": a %s of %g%%", last > first ? "rise" : "fall",
             rounded(100 * fabs(last / first - 1), 2));
    }
    html(out, ".");
    if (plan->network->costs && design->count > 0) {
        html(out, " The cost is %.10g.", design->steps[design->count - 1].spent);
    }
    html(out, "</p>\n");
}

void report_add_placement(report_page *report, const krigo_network *network,
                          const krigo_place_options *options, const krigo_design *design,
                          const char *const *ids, const krigo_readings *readings) {
    spot *spots = report ? page_allocate(report, network->sites.count, sizeof *spots) : NULL;
    if (!spots) {
        return;
    }
    const placement plan = placement_of(network, design);
    page_subject(report,
                 design->above     ? "Sampling for a limit"
                 : design->dropped ? "Thinning a network"
                                   : "Sensor placement",
                 network->models ? network->models[0] : NULL);
    summarise(report, &plan, ids);
    introduce(report->body, &plan);
    add_figures(report, options->criterion, design);
    add_maps(report, &plan, spots);
    if (design->count > 0) {
        list_sites(report->body, &plan, ids);
        add_returns(report, options->criterion, &plan);
    }
    if (network->models && readings->sites.count > 0) {
        page_data(report, network->models[0], readings);
    } else if (plan.space.dimensions > 0) {
        page_extent(report, &plan.space, &network->sites);
    }
    for (size_t m = 0; network->models && m < network->model_count; m++) {
        page_model(report, network->models[m],
                   options->known_mean ? USES_BEST_COVARIANCE : USES_BEST);
    }
    free(spots);
}
