/* The page of a model with readings: its maps, and which sections it has. */
#include "base/part.h"
#include "base/rising.h"
#include "io/dates.h"
#include "report/field_map.h"
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_FOR_DIRECTIONS = 80, TIMES_SHOWN = 6 };

void page_field_map(report_page *page, const field_map *map) {
    plot panels[MAX_FIELD_PANELS];
    const size_t count = field_map_draw(map, panels);
    page->failure = count ? page->failure : OUT_OF_MEMORY;
    const bool abreast = count == 3 && map->spec->dimensions == 2;
    html(page->body, "<div class=\"panels%s\">\n", abreast ? " three" : "");
    for (size_t k = 0; k < at_most(count, MAX_FIELD_PANELS); k++) {
        page_figure(page, panels[k], field_map_panel(map, k).title.text);
    }
    html(page->body, "</div>\n");
}

static void show_map(report_page *page, const field_map *map) {
    html(page->body,
         map->medians
             ? "<p>The median of <code>%s</code> stands in for the mean, which a far tail rules "
               "where the logarithm is very uncertain. Divide and multiply it by the factor beside "
               "it for the 95%% interval of %s, if the model holds."
             : "<p>The mean is the best estimate of <code>%s</code>, and the standard deviation "
               "says how far %s is likely to lie from it, if the model holds.",
         value_label(map->spec), field_map_subject(map));
    html(page->body, "</p>\n");
    page_field_map(page, map);
}

static void add_draws(report_page *page, const report_kriging *kriging) {
    if (kriging->draws) {
        html(page->body,
             "<h2>Draws</h2>\n<p>Each draw is one way that %s could be, given the readings and the "
             "model. All are equally likely.</p>\n",
             kriging->draws->of_reading ? "new readings, noise included," : "the field");
        page_field_map(page, kriging->draws);
    }
}

static krigo_status predict_on_grid(report_page *page, const report_kriging *kriging,
                                    const krigo_sites *cells, double *columns, field_map *map) {
    const size_t count = cells->count;
    const krigo_predictions out = {.mean = columns,
                                   .sd = columns + count,
                                   .sd_obs = columns + 2 * count,
                                   .median = columns + 3 * count,
                                   .lower = columns + 4 * count,
                                   .upper = columns + 5 * count,
                                   .of = kriging->of};
    krigo_tally tally = {0};
    krigo_posterior *posterior = NULL;
    krigo_status status =
        CLI_PART(page->context, "making the report", 0.1,
                 krigo_posterior_new(page->context, kriging->model, kriging->readings,
                                     kriging->options, &posterior));
    if (status == KRIGO_OK) {
        status = CLI_PART(page->context, "making the report", 0.3,
                          krigo_predict(page->context, posterior, cells, &out, &tally));
    }
    if (status == KRIGO_OK) {
        field_map_add(map, cells, &out, &tally);
    }
    krigo_posterior_free(posterior);
    return status;
}

/* A few of the readings' own times, from the first to the last; none if memory runs out. */
static size_t choose_times(const krigo_sites *sites, double times[TIMES_SHOWN]) {
    double *all = malloc(sites->count * sizeof *all);
    size_t count = 0;
    if (all) {
        for (size_t i = 0; i < sites->count; i++) {
            all[i] = sites->coordinates[(i + 1) * sites->dimensions - 1];
        }
        cli_sort(all, sites->count);
        for (size_t k = 0; k < TIMES_SHOWN; k++) {
            times[count] = all[k * (sites->count - 1) / (TIMES_SHOWN - 1)];
            count += count == 0 || times[count] > times[count - 1];
        }
    }
    free(all);
    return count;
}

/* Repeats the grid's cells at those times, and names its slices. It frees `centres`. */
static double *stack_times(const krigo_model_spec *spec, const krigo_sites *sites, map_grid *grid,
                           double *centres, short_text names[TIMES_SHOWN]) {
    double times[TIMES_SHOWN];
    const size_t area = grid->columns * grid->rows;
    grid->shown = choose_times(sites, times);
    double *all = centres && grid->shown ? calloc(grid->shown * area, 3 * sizeof *all) : NULL;
    for (size_t k = 0; all && k < grid->shown; k++) {
        snprintf(names[k].text, sizeof names[k].text, "%s%s",
                 spec->time == KRIGO_TIME_DAYS ? "" : "time ",
                 cli_time_text(spec->time, times[k], false).text);
        grid->slices[k] = k;
        grid->names[k] = names[k].text;
        memcpy(all + 3 * k * area, centres, 3 * area * sizeof *all);
        for (size_t i = k * area; i < (k + 1) * area; i++) {
            all[3 * i + 2] = times[k];
        }
    }
    free(centres);
    return all;
}

/* A map over the readings' extent, coarser where each cell costs more. */
static void show_own_map(report_page *page, const report_kriging *kriging,
                         const krigo_readings *first) {
    const krigo_model_spec *spec = krigo_model_describe(kriging->model);
    const krigo_sites *sites = &kriging->readings->sites;
    const size_t side = sites->dimensions == 1 ? 600
                        : spec->time           ? 40
                        : sites->count <= 1000 ? 160
                                               : 100;
    map_grid grid = map_grid_over(spec, sites, side);
    short_text names[TIMES_SHOWN];
    double *centres = map_grid_centres(&grid, sites->dimensions);
    centres = spec->time ? stack_times(spec, sites, &grid, centres, names) : centres;
    const size_t count = grid.columns * grid.rows * (grid.shown ? grid.shown : 1);
    size_t *variables = calloc(count, sizeof *variables);
    const krigo_sites cells = {.count = count,
                               .dimensions = sites->dimensions,
                               .coordinates = centres,
                               .variables = spec->variable_count ? variables : NULL};
    double *columns = calloc(cells.count, 6 * sizeof *columns);
    field_map *map = field_map_new(krigo_model_variable(kriging->model, 0), first, &grid);
    const krigo_status status = centres && variables && columns && map
                                    ? predict_on_grid(page, kriging, &cells, columns, map)
                                    : KRIGO_FAILED;
    if (page_computed(page, status, "The map")) {
        html(page->body, "<p class=\"note\">These pictures were made for the report. They cover "
                         "the box round the readings, also where none is near.</p>\n");
        show_map(page, map);
    }
    field_map_free(map);
    free(columns);
    free(variables);
    free(centres);
}

static void add_maps(report_page *page, const report_kriging *kriging,
                     const krigo_readings *first) {
    const krigo_model_spec *model = krigo_model_describe(kriging->model);
    const char *heading = model->dimensions > 1 ? "Maps" : "Predictions";
    const bool mappable = model->covariate_count == 0 &&
                          (model->time ? model->dimensions == 3 : model->dimensions <= 2);
    /* Targets scattered over many times, as gaps are, would hide each other. */
    if (kriging->map && !(mappable && model->time && !field_map_is_sliced(kriging->map))) {
        html(page->body, "<h2>%s</h2>\n", heading);
        show_map(page, kriging->map);
    } else if (mappable) {
        html(page->body, "<h2>%s</h2>\n", heading);
        show_own_map(page, kriging, first);
    } else if (!kriging->draws) {
        html(page->body,
             "<p class=\"note\">A map of this model needs its %s at every cell, so it takes "
             "<code>krigo predict</code> to draw one.</p>\n",
             model->covariate_count ? "covariates" : "further coordinates");
    }
}

static void add_variogram(report_page *page, const krigo_model *model,
                          const krigo_readings *readings) {
    const krigo_sites *sites = &readings->sites;
    const bool directions = sites->dimensions == 2 && !krigo_model_describe(model)->time &&
                            sites->count >= FEWEST_FOR_DIRECTIONS;
    const krigo_variogram_options options = {.directions = directions ? 4 : 0, .band = true};
    krigo_variogram *variogram = NULL;
    krigo_context_clear(page->context);
    const krigo_status status =
        CLI_PART(page->context, "making the report", 0.3,
                 krigo_variogram_new(page->context, model, readings, &options, &variogram));
    html(page->body, "<h3>Variogram</h3>\n");
    if (status == KRIGO_INVALID_INPUT) {
        html(page->body, "<p>%s</p>\n",
             page_finding(page, "target").verdict == KRIGO_FAIL
                 ? krigo_message(page->context)
                 : "Too few sites lie near each other for one.");
    } else if (page_computed(page, status, "The variogram")) {
        page_variogram(page, variogram, model);
        const krigo_finding finding = page_finding(page, "variogram");
        html(page->body,
             finding.verdict == KRIGO_WARN ? "<p class=\"verdict warn\">%s</p>\n" : "<p>%s</p>\n",
             finding.message);
        page_warn_of(page, "variogram");
    }
    krigo_variogram_free(variogram);
}

static void summarise(report_page *page, const report_kriging *kriging,
                      const krigo_readings *first) {
    const krigo_model_spec *spec = krigo_model_describe(kriging->model);
    const char *name = value_label(krigo_model_describe(krigo_model_variable(kriging->model, 0)));
    const size_t count = first->sites.count;
    FILE *out = page_part(page, PART_SUMMARY);
    page_headline(page, "Readings", cli_shortest((double)count).text);
    if (kriging->only) {
        html(out,
             "<p>This report tests how well <b>%s</b> is predicted at a site where only the other "
             "variables are known. The maps and the variogram here are of %s.</p>\n",
             spec->variable_names[kriging->only - 1], name);
        return;
    }
    if (kriging->map) {
        page_summarise_map(page, kriging->map);
    } else {
        html(out, "<p>This report %s <b>%s</b> that rest%s on %zu reading%s.</p>\n",
             kriging->draws      ? "shows equally likely versions of"
             : kriging->held_out ? "tests a model of"
                                 : "describes a model of",
             name, kriging->draws ? "" : "s", count, count == 1 ? "" : "s");
    }
    if (spec->variable_count) {
        html(out, "<p>The model also draws on %zu readings of",
             kriging->readings->sites.count - count);
        for (size_t v = 1; v < spec->variable_count; v++) {
            html(out, "%s <b>%s</b>",
                 v == 1                         ? ""
                 : v + 1 < spec->variable_count ? ","
                                                : " and",
                 spec->variable_names[v]);
        }
        html(out, ". The maps and the variogram here are of %s alone.</p>\n", name);
    }
}

void report_add_kriging(report_page *report, const report_kriging *kriging) {
    if (!report) {
        return;
    }
    const bool flat = krigo_readings_are_flat(kriging->model, kriging->readings);
    size_t start = 0;
    const krigo_readings first = page_readings_of(kriging->readings, 0, &start);
    page_subject(report,
                 kriging->held_out ? "Validation"
                 : kriging->draws  ? "Simulation"
                                   : "Kriging report",
                 kriging->only ? krigo_model_variable(kriging->model, kriging->only - 1)
                               : kriging->model);
    summarise(report, kriging, &first);
    if (kriging->held_out && !flat) { /* then that is the result */
        page_validation(report, kriging);
    }
    add_draws(report, kriging);
    add_maps(report, kriging, &first);
    page_data(report, kriging->model, kriging->readings);
    page_model(report, kriging->model, USES_ALL);
    if (kriging->estimated) {
        page_trend(report, kriging->estimated);
    }
    FILE *before = page_turn(report, PART_MODEL);
    if (flat) {
        html(report->body, "<p class=\"note\">The readings are all the same, so there is no "
                           "variogram and nothing to cross-validate.</p>\n");
    } else if (!report->failure) {
        add_variogram(report, krigo_model_variable(kriging->model, 0), &first);
    }
    page_turn(report, PART_VALIDATION);
    if (!flat && !kriging->held_out && !report->failure) {
        page_validation(report, kriging);
    }
    report->body = before;
}
