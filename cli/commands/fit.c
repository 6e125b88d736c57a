/* krigo fit: complete a model and save it. */
#include "base/part.h"
#include "frame/command.h"
#include "input/sites.h"
#include "report/report.h"

static krigo_status run(cli_job *job) {
    cli_model model;
    cli_readings data;
    CLI_TRY(cli_require_model_ending(job));
    CLI_TRY(cli_readings_read(job, cli_text(job, "OBS"), &model, &data));
    cli_table_unload(job, data.table);

    const krigo_engine_options engine = cli_engine(job, NULL);
    krigo_model *fitted = NULL;
    krigo_fit_summary fit = {0};
    CLI_TRY(CLI_PART(
        job->context, NULL, cli_last_share(job),
        krigo_fit_audited(job->context, model.model, &data.readings, &engine, &fitted, &fit)));
    cli_own_model(job, fitted);

    const char *method = model.spec.method == KRIGO_ML ? "ml" : "reml";
    cli_say_model(job, fitted);
    cli_say_trend(job);
    cli_say_engine(job, fit.engine);
    cli_say(job, "Log-likelihood", "%.2f (%s%s)", fit.log_likelihood, method,
            fit.engine == KRIGO_ENGINE_EXACT ? "" : ", approximate");
    cli_put(job, "method", cli_json_text(method));
    cli_put(job, "log_likelihood", cli_json_number(fit.log_likelihood));
    cli_put(job, "iterations", json_integer((json_int_t)fit.iterations));
    cli_put(job, "converged", json_boolean(fit.converged));
    report_add_kriging(job->page, &(report_kriging){.model = fitted,
                                                    .readings = &data.readings,
                                                    .options = &engine,
                                                    .estimated = job->context});
    return cli_model_write(job, fitted);
}

static const cli_option_group own_options = {
    "What to fit",
    (const cli_option[]){
        {"OBS", NULL, CLI_INPUT, "The readings: a table, or a GIS file of points."}, {0}}};

const cli_command cli_fit_command = {
    .name = "fit",
    .purpose = "Fit a model and save it",
    .usage = "OBS --value COL -o MODEL.json",
    .about = "Fits whatever the model options leave out, and writes a model file. It holds no "
             "readings, so --model can apply it to other data.",
    .example = "krigo fit wells.csv --value depth --kernel matern32 -o model.json",
    .groups = (const cli_option_group *const[]){&own_options, &cli_data_options, &cli_time_options,
                                                &cli_reading_options, &cli_model_options,
                                                &cli_engine_options, NULL},
    .may_transform = cli_always,
    .takes_variables = true,
    .run = run};
