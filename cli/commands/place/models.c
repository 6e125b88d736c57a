/* The models of `krigo place`: stated, saved, or fitted to the sensors' readings. */
#include "commands/place/network.h"

#include "base/part.h"

#include <string.h>

bool cli_place_knows_mean(const cli_job *job) {
    return cli_given(job, "--known-mean") ||
           !(cli_given(job, "--model") || cli_given(job, "--value") || cli_given(job, "--mean") ||
             cli_given(job, "--covariates") || cli_given(job, "--above"));
}

bool cli_place_may_transform(const cli_job *job) {
    return cli_given(job, "--above") ||
           (cli_given(job, "--drop") && !cli_given(job, "--target-sd"));
}

/* Model number `index`; the first has been read. */
static krigo_status read_model(cli_job *job, const cli_table *table, const cli_model *first,
                               size_t index, cli_model *model) {
    *model = *first;
    if (index > 0) {
        CLI_TRY(cli_model_read_at(job, table, index, model));
    }
    if (model->spec.geometry != first->spec.geometry ||
        model->spec.transform != first->spec.transform) {
        return CLI_INVALID(job,
                           "%s has another geometry or transform than the first model. Give models "
                           "of one quantity in the same coordinates.",
                           cli_text_at(job, "--model", index));
    }
    if (model->spec.family == KRIGO_FAMILY_CHOOSE && !cli_place_may_transform(job)) {
        model->spec.family = KRIGO_FAMILY_GAUSSIAN;
        CLI_TRY(krigo_model_new(job->context, &model->spec, &model->model));
        cli_own_model(job, model->model);
    }
    return KRIGO_OK;
}

/* Adds to `all` the covariates of `model` that it lacks. */
static void gather_covariates(cli_job *job, const cli_model *model, cli_model *all) {
    size_t count = all->spec.covariate_count;
    const size_t most = count + model->spec.covariate_count;
    const char **names = CLI_NEW(job, const char *, most);
    cli_covariate *covariates = CLI_NEW(job, cli_covariate, most);
    for (size_t k = 0; k < count; k++) {
        names[k] = all->spec.covariate_names[k];
        covariates[k] = all->covariates[k];
    }
    for (size_t k = 0; k < model->spec.covariate_count; k++) {
        size_t at = 0;
        while (at < count && strcmp(names[at], model->spec.covariate_names[k]) != 0) {
            at++;
        }
        if (at == count) {
            names[count] = model->spec.covariate_names[k];
            covariates[count++] = model->covariates[k];
        }
    }
    all->spec.covariate_count = count;
    all->spec.covariate_names = names;
    all->covariates = covariates;
}

static bool is_fitting(const cli_job *job) {
    return (cli_given(job, "--value") || cli_given(job, "--interval")) &&
           !cli_given(job, "--model");
}

krigo_status cli_network_read_models(cli_job *job, const cli_table *table, cli_network *network) {
    const size_t count =
        cli_max(1, cli_times_given(job, "--model") + cli_times_given(job, "--kernel"));
    network->models = CLI_NEW(job, cli_model, count);
    network->network.model_count = count;
    CLI_TRY(cli_model_read(job, table, &network->model));
    if (is_fitting(job) || cli_given(job, "--above")) {
        const char *path =
            cli_text(job, cli_given(job, "--existing") ? "--existing" : "--candidates");
        CLI_TRY(path ? cli_readings_read_more(job, path, &network->model, &network->readings)
                     : cli_require(job, "--existing", "the readings to fit the model to"));
    } else if (!cli_given(job, "--model")) {
        CLI_TRY(cli_require(job, "--kernel",
                            "the field's covariance. Or give --model, or --value to fit one to "
                            "the readings in --existing"));
    }
    for (size_t i = 0; i < count; i++) {
        CLI_TRY(read_model(job, table, &network->model, i, &network->models[i]));
        gather_covariates(job, &network->models[i], &network->model);
    }
    if (cli_place_knows_mean(job)) {
        network->model.spec.covariate_count = 0;
    }
    return KRIGO_OK;
}

static krigo_status admit_sensors(cli_job *job, const cli_site_list *sites) {
    size_t existing = 0, kept = 0;
    for (size_t i = 0; i < sites->count; i++) {
        existing += sites->roles[i] == KRIGO_EXISTING;
        kept += sites->roles[i] == KRIGO_KEPT;
    }
    const size_t droppable = cli_given(job, "--drop") ? existing : 0;
    return krigo_place_admit(job->context, 0, kept + existing - droppable, droppable, sites->count);
}

krigo_status cli_network_complete(cli_job *job, cli_network *network) {
    if (!network->models) {
        return KRIGO_OK;
    }
    CLI_TRY(admit_sensors(job, &network->sites));
    const krigo_readings *readings = &network->readings.readings;
    const krigo_model **models = CLI_NEW(job, const krigo_model *, network->network.model_count);
    for (size_t i = 0; i < network->network.model_count; i++) {
        cli_model *model = &network->models[i];
        if (is_fitting(job)) {
            CLI_TRY(
                CLI_PART(job->context, NULL, 0.3, cli_model_complete(job, model, readings, NULL)));
            if (!cli_given(job, "--above")) { /* which estimates the trend itself */
                cli_say_trend_of(job, model->model, readings, NULL);
            }
        } else {
            cli_say_model(job, model->model);
        }
        models[i] = model->model;
    }
    network->network.models = models;
    if (cli_given(job, "--model") && cli_given(job, "--noise-sd")) {
        cli_put(job, "noise_sd", cli_json_number(cli_number(job, "--noise-sd", 0)));
        cli_say(job, "Noise used", "sd %s, in place of the model's", cli_text(job, "--noise-sd"));
    }
    return KRIGO_OK;
}
