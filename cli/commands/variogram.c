/* krigo variogram: the empirical variogram, beside the model's. */
#include "base/part.h"
#include "frame/command.h"
#include "input/sites.h"
#include "io/csv_writer.h"
#include "io/output.h"
#include "io/rounding.h"
#include "result/picture.h"

#include <math.h>

static const char *const names[] = {"time_lag",     "azimuth", "distance", "pairs",
                                    "semivariance", "model",   "expected", "lower",
                                    "upper",        "least",   "most"};
enum { TIME_LAG, AZIMUTH, DISTANCE, PAIRS, SEMIVARIANCE, MODEL, BAND };

/* Line 0 is the header. */
static void add_cells(const krigo_variogram *variogram, size_t columns, size_t index,
                      cli_line *line) {
    const krigo_lag *lag = index > 0 ? &variogram->lags[index - 1] : &(const krigo_lag){0};
    const double cells[] = {lag->time_lag,     lag->azimuth, lag->distance, (double)lag->pairs,
                            lag->semivariance, lag->model,   lag->expected, lag->lower,
                            lag->upper,        lag->least,   lag->most};
    const double error = (lag->upper - lag->lower) / 4;
    for (size_t k = variogram->time_step > 0 ? TIME_LAG : AZIMUTH; k < columns; k++) {
        if (k == AZIMUTH && variogram->directions == 0) {
            continue;
        }
        if (index == 0) {
            cli_line_text(line, names[k]);
        } else if (k == PAIRS) {
            cli_line_number(line, cells[k]);
        } else {
            cli_line_estimate(line, cells[k], k >= SEMIVARIANCE && columns > BAND ? error : NAN);
        }
    }
}

static void make_line(const void *data, size_t index, cli_line *line) {
    const krigo_variogram *variogram = data;
    add_cells(variogram, isnan(variogram->lags[0].model) ? BAND : CLI_LENGTH(names), index, line);
}

static void summarise(cli_job *job, const krigo_model *model, const krigo_variogram *variogram) {
    size_t pairs = 0;
    for (size_t k = 0; k < variogram->count; k++) {
        pairs += isnan(variogram->lags[k].azimuth) ? variogram->lags[k].pairs : 0;
    }
    cli_say(job, "Variogram", "%zu pair%s up to a distance of %s; the residuals' variance is %s",
            pairs, cli_plural(pairs), cli_shown(variogram->cutoff, NAN).text,
            cli_shown(variogram->variance, NAN).text);
    const char *scale = krigo_scale_of(krigo_model_describe(model));
    if (scale) {
        cli_say(job, "Scale", "variance and semivariances are those of %s, not in the data's units",
                scale);
        cli_note(job, "results_transformed",
                 "The semivariances are those of %s, not in the data's units.", scale);
    }
    cli_put(job, "pairs", json_integer((json_int_t)pairs));
    cli_put(job, "sampled", json_boolean(variogram->sampled));
    cli_put(job, "cutoff", cli_json_number(variogram->cutoff));
    cli_put(job, "variance", cli_json_number(variogram->variance));
}

static void free_variogram(void *variogram) { krigo_variogram_free(variogram); }

static krigo_variogram_options options_of(const cli_job *job, const char *const *groups) {
    return (krigo_variogram_options){.lags = cli_count(job, "--lags", 0),
                                     .cutoff = cli_number(job, "--cutoff", 0),
                                     .directions = cli_count(job, "--directions", 0),
                                     .time_lags = cli_count(job, "--time-lags", 0),
                                     .time_step = cli_number(job, "--time-step", 0),
                                     .groups = groups};
}

static krigo_status estimate(cli_job *job, const cli_model *model, const krigo_readings *readings,
                             const char *const *groups, krigo_variogram **variogram) {
    krigo_variogram_options options = options_of(job, groups);
    options.band = true;
    CLI_TRY(
        CLI_PART(job->context, NULL, krigo_model_is_complete(model->model) ? 1 : 0.1,
                 krigo_variogram_new(job->context, model->model, readings, &options, variogram)));
    cli_defer(job, free_variogram, *variogram);
    return KRIGO_OK;
}

/* The variograms of several variables and of their pairs, one after another. */
typedef struct {
    size_t count;
    struct {
        const char *names[2];
        krigo_variogram *variogram;
    } pairs[KRIGO_MAX_VARIABLES * KRIGO_MAX_VARIABLES];
} crossed;

static void make_crossed_line(const void *data, size_t index, cli_line *line) {
    const crossed *all = data;
    size_t k = 0;
    while (index > all->pairs[k].variogram->count) {
        index -= all->pairs[k++].variogram->count;
    }
    cli_line_text(line, index ? all->pairs[k].names[0] : "first");
    cli_line_text(line, index ? all->pairs[k].names[1] : "second");
    add_cells(all->pairs[k].variogram, BAND, index, line);
}

static krigo_status cross(cli_job *job, cli_model *model, const krigo_readings *readings,
                          const char *const *groups) {
    const krigo_engine_options engine = cli_engine(job, NULL);
    const krigo_variogram_options options = options_of(job, groups);
    const char *const *variables = model->spec.variable_names;
    if (krigo_model_is_complete(model->model) || !cli_given(job, "--no-fit")) {
        CLI_TRY(
            CLI_PART(job->context, NULL, 0.8, cli_model_complete(job, model, readings, &engine)));
    }
    crossed *all = CLI_NEW(job, crossed, 1);
    size_t lines = 1;
    for (size_t a = 0; a < model->spec.variable_count; a++) {
        for (size_t b = a; b < model->spec.variable_count; b++) {
            krigo_variogram *own = NULL;
            CLI_TRY(CLI_PART(job->context, NULL, 0,
                             krigo_cross_variogram_new(job->context, model->model, readings, a, b,
                                                       &options, &own)));
            if (!own) {
                cli_say(job, "Left out", "%s with %s, which too few rows share", variables[a],
                        variables[b]);
                continue;
            }
            cli_defer(job, free_variogram, own);
            all->pairs[all->count].names[0] = variables[a];
            all->pairs[all->count].names[1] = variables[b];
            all->pairs[all->count++].variogram = own;
            lines += own->count;
        }
    }
    cli_say(job, "Variograms", "%zu, on each variable's model scale", all->count);
    report_add_summary(
        job->page, "Variograms",
        cli_format(job,
                   "The result is a table of %zu variograms of %s, each alone and with the others.",
                   all->count, cli_join(job, variables, model->spec.variable_count)));
    if (krigo_model_is_complete(model->model)) {
        report_add_model(job->page, model->model);
    }
    return cli_write_lines(job, lines, 2 + CLI_LENGTH(names), make_crossed_line, all);
}

static krigo_status run(cli_job *job) {
    const bool picture = cli_is_picture(job);
    cli_model model;
    cli_readings data;
    CLI_TRY(picture ? KRIGO_OK : cli_require_table_ending(job, ".csv, .tsv, .png, .pdf or .svg"));
    CLI_TRY(cli_figure_read(job, &(cli_figure_subject){0}));
    CLI_TRY(cli_readings_read(job, cli_text(job, "OBS"), &model, &data));
    const char *const *groups = NULL;
    CLI_TRY(cli_read_labels(job, data.table, cli_reading_rows(job, &data),
                            data.readings.sites.count, &groups));
    if (!groups) {
        cli_table_unload(job, data.table);
    }
    if (cli_given(job, "--no-fit") && model.spec.transform == KRIGO_TRANSFORM_BOXCOX &&
        !krigo_model_is_complete(model.model)) {
        return CLI_INVALID(job, "The power of --transform boxcox has to be fitted. Drop --no-fit, "
                                "or take the transform log, sqrt or none.");
    }

    if (model.spec.variable_count) {
        return picture
                   ? CLI_INVALID(job, "A picture of variograms does not go with several variables. "
                                      "Write a table, or name one variable with --value.")
                   : cross(job, &model, &data.readings, groups);
    }

    /* Before any fit, which is slow, so that wrong options are refused at once. */
    krigo_variogram *variogram = NULL;
    CLI_TRY(estimate(job, &model, &data.readings, groups, &variogram));
    const krigo_engine_options engine = cli_engine(job, NULL);
    if (krigo_model_is_complete(model.model)) {
        cli_say_model(job, model.model);
        if (job->summary && !cli_given(job, "--no-fit")) { /* it may cost more than the variogram */
            cli_say_trend_of(job, model.model, &data.readings, &engine);
        }
    } else if (!cli_given(job, "--no-fit")) {
        CLI_TRY(CLI_PART(job->context, NULL, 0.8,
                         cli_model_complete(job, &model, &data.readings, &engine)));
        cli_say_trend_of(job, model.model, &data.readings, &engine);
        CLI_TRY(estimate(job, &model, &data.readings, groups, &variogram));
    }
    summarise(job, model.model, variogram);
    report_add_variogram(job->page, variogram, model.model, &data.readings);
    if (!picture) {
        return cli_write_lines(job, 1 + variogram->count, CLI_LENGTH(names), make_line, variogram);
    }
    return cli_picture_written(job, variogram_write(variogram, model.model, job->result->stream));
}

static const cli_option_group own_options = {
    "Which pairs",
    (const cli_option[]){
        {"OBS", NULL, CLI_INPUT, "The readings: a table, or a GIS file of points."},
        {"--lags", "N", CLI_COUNT, "Classes of distance. Default: 15."},
        {"--cutoff", "D", CLI_POSITIVE,
         "The largest distance. Default: a third of the diagonal of the sites' extent."},
        {"--directions", "N", CLI_COUNT, "Also by N sectors, the first centred on north."},
        {"--time-lags", "N", CLI_COUNT,
         "With --time: also for readings 1 to N steps apart. Default: 8."},
        {"--time-step", "T", CLI_POSITIVE,
         "That step; for dates, in days. Default: the usual one between times."},
        {"--group", "COL", CLI_TEXT,
         "Pair only readings that share this column's value, as down a drill hole."},
        {"--no-fit", NULL, CLI_FLAG, "Show a model only if it is stated in full."},
        {0}}};

const cli_command cli_variogram_command = {
    .name = "variogram",
    .purpose = "Show how readings differ with distance, beside the model",
    .usage = "OBS --value COL [--directions N] [-o TABLE | -o PICTURE]",
    .about =
        "Writes the empirical variogram of the residuals from the trend, on the model's scale, "
        "and the band in which the model expects it; the audit warns if they disagree. Whatever "
        "the model options leave out "
        "is fitted by likelihood, not to these points.",
    .example = "krigo variogram wells.csv --value depth --directions 4 -o variogram.png",
    .groups = (const cli_option_group *const[]){&own_options, &cli_data_options, &cli_time_options,
                                                &cli_reading_options, &cli_model_options,
                                                &cli_engine_options, &cli_chart_options, NULL},
    .takes_variables = true,
    .run = run};
