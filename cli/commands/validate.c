/* krigo validate: predict readings without them, and score the predictions. */
#include "base/part.h"
#include "commands/validate/scores.h"
#include "frame/command.h"
#include "input/probes.h"
#include "report/report.h"
#include "result/by_group.h"
#include "result/columns.h"
#include "result/result.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* A call has one limit, so each variable that has another needs a call of its own for `above`. This
 * asks for the next such variable's, and is false when there is none. */
static bool ask_for_limit(cli_job *job, const cli_columns *columns, size_t variables, size_t count,
                          size_t *v, krigo_predictions *out) {
    do {
        ++*v;
    } while (*v < variables && columns->limits[*v] == columns->limits[0]);
    if (*v >= variables) {
        return false;
    }
    *out = (krigo_predictions){.of = columns->predictions.of,
                               .threshold = columns->limits[*v],
                               .above = CLI_NEW(job, double, count)};
    return true;
}

static void take_limit(const krigo_sites *sites, size_t v, const krigo_predictions *own,
                       const cli_columns *columns) {
    for (size_t i = 0; i < sites->count; i++) {
        if (sites->variables[i] == v) {
            columns->predictions.above[i] = own->above[i];
        }
    }
}

static krigo_status predict_test_set(cli_job *job, cli_model *model, const krigo_readings *readings,
                                     const krigo_engine_options *engine, const krigo_sites *sites,
                                     const cli_columns *columns) {
    const krigo_posterior *posterior = NULL;
    krigo_tally tally = {0};
    CLI_TRY(
        CLI_PART(job->context, NULL,
                 cli_last_share(job) * cli_posterior_share(model, readings, (double)sites->count),
                 cli_posterior_new(job, model, readings, engine, false, &posterior)));
    CLI_TRY(CLI_PART(job->context, NULL, 0.7,
                     krigo_predict(job->context, posterior, sites, &columns->predictions, &tally)));
    krigo_predictions own;
    for (size_t v = 0;
         ask_for_limit(job, columns, model->spec.variable_count, sites->count, &v, &own);) {
        CLI_TRY(CLI_PART(job->context, NULL, 0,
                         krigo_predict(job->context, posterior, sites, &own, &(krigo_tally){0})));
        take_limit(sites, v, &own, columns);
    }
    cli_finish_tally(job, posterior, &tally);
    return KRIGO_OK;
}

static void ask_for_scores(cli_job *job, const krigo_readings *tested, krigo_predictions *out) {
    double **const scores[] = {&out->crps,         &out->interval_score, &out->covered,
                               &out->normal_score, &out->log_score,      &out->error,
                               &out->rank_span};
    out->observed_other_ends = tested->other_ends;
    out->observed = tested->values;
    for (size_t k = 0; k < CLI_LENGTH(scores); k++) {
        *scores[k] = CLI_NEW(job, double, tested->sites.count);
    }
}

/* The columns of the readings as those of their rows, variable by variable. */
static const double *const *by_row(cli_job *job, const krigo_model_spec *spec,
                                   const krigo_sites *sites, size_t rows,
                                   const cli_columns *columns) {
    const double **all = CLI_NEW(job, const double *, spec->variable_count * columns->count);
    for (size_t k = 0; k < spec->variable_count * columns->count; k++) {
        double *own = CLI_NEW(job, double, rows);
        for (size_t i = 0; i < rows; i++) {
            own[i] = NAN;
        }
        for (size_t i = 0; i < sites->count; i++) {
            if (sites->variables[i] == k / columns->count) {
                own[sites->samples[i]] = columns->values[k % columns->count][i];
            }
        }
        all[k] = own;
    }
    return spec->variable_count ? all : columns->values;
}

static krigo_status read_hidden(cli_job *job, const krigo_model_spec *spec, size_t *only) {
    const char *name = cli_text(job, "--hide");
    for (size_t v = 0; name && v < spec->variable_count; v++) {
        const char *own = spec->variable_names[v];
        *only = strcmp(name, own) == 0 || (!*only && strcasecmp(name, own) == 0) ? v + 1 : *only;
    }
    return !name || *only
               ? KRIGO_OK
               : CLI_INVALID(
                     job,
                     "--hide takes one of several variables, as in --value a,b --hide a, not '%s'.",
                     cli_excerpt(job, name));
}

static krigo_status read_holdout(cli_job *job, const cli_table *table, const size_t *rows,
                                 size_t count, krigo_holdout *holdout) {
    *holdout =
        (krigo_holdout){.folds = cli_count(job, "--folds", 0), .gap = cli_number(job, "--gap", 0)};
    return cli_read_labels(job, table, rows, count, &holdout->groups);
}

static const char *scheme_of(cli_job *job, const krigo_holdout *holdout) {
    const char *group = cli_text(job, "--group");
    const char *parts = holdout->folds ? cli_format(job, "%zu folds", holdout->folds)
                        : group        ? "left out"
                                       : "leave-one-out";
    return cli_format(job, "%s%s%s%s%s", parts, group ? " by " : "", group ? group : "",
                      holdout->gap > 0 ? ", with a gap of " : "",
                      holdout->gap > 0 ? cli_text(job, "--gap") : "");
}

/* *counted is which readings are to be scored, or NULL for all. */
static krigo_status leave_out(cli_job *job, cli_model *model, const krigo_readings *readings,
                              const krigo_holdout *holdout, const cli_columns *columns,
                              bool **counted) {
    const krigo_engine_options engine = cli_engine(job, NULL);
    krigo_tally tally;
    krigo_engine taken = KRIGO_ENGINE_AUTO;
    CLI_TRY(krigo_validate_admit(job->context, model->model, &readings->sites, holdout));
    CLI_TRY(CLI_PART(job->context, NULL, 0.5, cli_model_complete(job, model, readings, &engine)));
    CLI_TRY(CLI_PART(job->context, NULL, cli_last_share(job),
                     krigo_validate(job->context, model->model, readings, &engine, holdout,
                                    &columns->predictions, &tally, &taken)));
    krigo_predictions own;
    for (size_t v = 0; ask_for_limit(job, columns, model->spec.variable_count,
                                     readings->sites.count, &v, &own);) {
        CLI_TRY(CLI_PART(job->context, NULL, 0,
                         krigo_validate(job->context, model->model, readings, &engine, holdout,
                                        &own, NULL, NULL)));
        take_limit(&readings->sites, v, &own, columns);
    }
    cli_say_trend(job);
    cli_say_engine(job, taken);
    cli_put_tally(job, taken, &tally);
    if (!krigo_model_noise_was_fitted(model->model)) {
        return KRIGO_OK;
    }
    *counted = CLI_NEW(job, bool, readings->sites.count);
    return krigo_counted_readings(job->context, model->model, readings, *counted);
}

static krigo_status validate_group(cli_group *group, const void *data) {
    const cli_readings *all = data;
    const krigo_readings *readings = &group->readings;
    cli_job *job = &group->job;
    cli_columns *columns = CLI_NEW(job, cli_columns, 1);
    krigo_holdout holdout;
    bool *counted = NULL;
    const krigo_sites *sites = &readings->sites;
    const size_t *rows =
        sites->samples ? cli_pick(job, group->rows, sizeof *rows, sites->samples, sites->count)
                       : group->rows;
    CLI_TRY(read_holdout(job, all->table, rows, sites->count, &holdout));
    CLI_TRY(read_hidden(job, &group->model.spec, &holdout.only));
    CLI_TRY(cli_columns_choose(job, &group->model, &all->readings, columns));
    cli_columns_reserve(job, readings->sites.count, columns);
    ask_for_scores(job, readings, &columns->predictions);
    CLI_TRY(leave_out(job, &group->model, readings, &holdout, columns, &counted));
    group->columns = by_row(job, &group->model.spec, sites, group->targets.count, columns);
    group->stride = 1;
    cli_score(job, group->model.model, readings, counted, holdout.only, &columns->predictions,
              scheme_of(job, &holdout));
    return KRIGO_OK;
}

static krigo_status run(cli_job *job) {
    const char *test_path = cli_text(job, "--test");
    static const char *const schemes[] = {"--folds", "--group", "--gap", "--by", "--hide"};
    krigo_holdout holdout;
    cli_model model;
    cli_readings data;
    cli_readings test;
    for (size_t i = 0; i < CLI_LENGTH(schemes); i++) {
        CLI_TRY(cli_at_most_one(job, (const char *[]){schemes[i], "--test", NULL}));
    }
    CLI_TRY(cli_readings_read(job, cli_text(job, "OBS"), &model, &data));
    CLI_TRY(read_holdout(job, data.table, cli_reading_rows(job, &data), data.readings.sites.count,
                         &holdout));
    CLI_TRY(read_hidden(job, &model.spec, &holdout.only));
    if (test_path) {
        cli_table_unload(job, data.table);
        CLI_TRY(cli_readings_read_more(job, test_path, &model, &test));
    }
    const cli_readings *tested = test_path ? &test : &data;
    const krigo_sites *sites = &tested->readings.sites;

    cli_columns columns = {0};
    cli_result *result = NULL;
    CLI_TRY(cli_columns_choose(job, &model, &data.readings, &columns));
    const size_t count = cli_variable_count(&model.spec) * columns.count;
    const char *const *names = cli_name_by_variable(job, &model.spec, columns.names, columns.count);
    if (cli_given(job, "--by")) {
        CLI_TRY(cli_run_groups(job, &(cli_grouped){.model = &model,
                                                   .readings = &data,
                                                   .count = count,
                                                   .names = names,
                                                   .work = validate_group,
                                                   .data = &data}));
        cli_say_group_scores(job, &model.spec);
        return KRIGO_OK;
    }
    cli_columns_reserve(job, sites->count, &columns);
    ask_for_scores(job, &tested->readings, &columns.predictions);
    const cli_result_layout layout = {
        .table = tested->table, .model = &model, .count = count, .names = names};
    CLI_TRY(cli_result_open(job, &layout, &result));

    cli_probes probes = {0};
    cli_probes_add(job, &probes, sites);
    const krigo_engine_options engine = cli_engine(job, test_path ? &probes.sites : NULL);
    const krigo_predictions *out = &columns.predictions;
    bool *counted = NULL;
    CLI_TRY(test_path ? predict_test_set(job, &model, &data.readings, &engine, sites, &columns)
                      : leave_out(job, &model, &data.readings, &holdout, &columns, &counted));
    const char *scheme = test_path ? test_path : scheme_of(job, &holdout);
    cli_score(job, model.model, &tested->readings, counted, holdout.only, out, scheme);
    size_t only = 0;
    CLI_TRY(read_hidden(job, &model.spec, &only));
    report_add_kriging(job->page, &(report_kriging){.model = model.model,
                                                    .readings = &data.readings,
                                                    .options = &engine,
                                                    .of = cli_quantity(job),
                                                    .estimated = job->context,
                                                    .tested = &tested->readings,
                                                    .held_out = out,
                                                    .counted = counted,
                                                    .scheme = scheme,
                                                    .only = only});
    CLI_TRY(cli_result_write(job, result, &tested->batch,
                             by_row(job, &model.spec, sites, tested->batch.sites.count, &columns),
                             1));
    return cli_result_close(job, result);
}

static const cli_option_group own_options = {
    "What to leave out",
    (const cli_option[]){
        {"OBS", NULL, CLI_INPUT, "The readings: a table, or a GIS file of points."},
        {"--folds", "K", CLI_COUNT,
         "Leave out K random parts of the sites or groups in turn. Default: each by itself."},
        {"--group", "COL", CLI_TEXT,
         "Leave out the rows with one value of this column at a time, such as a survey line."},
        {"--gap", "DISTANCE", CLI_NONNEGATIVE,
         "Also hide all readings this near to one left out; in km on the sphere."},
        {"--hide", "COL", CLI_TEXT,
         "With several variables: leave out only this one, and keep the others at its site."},
        {"--test", "FILE", CLI_INPUT, "Predict the readings of this file instead."},
        {0}}};

const cli_command cli_validate_command = {
    .name = "validate",
    .purpose = "Score a model on readings that it has not seen",
    .usage = "OBS --value COL ([--folds K] [--group COL] [--gap DISTANCE] | --test FILE)",
    .about = "Writes each row that was left out with its own columns and those of predict, and "
             "scores the predictions. Readings at one site always leave together. The kernel is "
             "fitted once; the trend is estimated anew each time.",
    .example = "krigo validate wells.csv --value depth --folds 10 -o left_out.csv",
    .groups =
        (const cli_option_group *const[]){&own_options, &cli_column_options, &cli_forecast_options,
                                          &cli_data_options, &cli_time_options, &cli_group_options,
                                          &cli_reading_options, &cli_model_options,
                                          &cli_engine_options, NULL},
    .may_transform = cli_always,
    .takes_variables = true,
    .run = run};
