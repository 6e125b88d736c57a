/* krigo learn: a mean and a nonstationary covariance from a pilot deployment. */
#include "commands/learn/pilot.h"
#include "frame/command.h"
#include "input/coordinates.h"
#include "input/model.h"
#include "report/report.h"

#include <math.h>
#include <string.h>

enum { MOST_LISTED = 10000 };

static json_t *held_out_json(const krigo_held_out *scores) {
    return json_pack("{sososo}", "shrinkage", cli_json_number(scores->shrinkage), "rmse",
                     cli_json_number(scores->rmse), "log_likelihood",
                     cli_json_number(scores->log_likelihood));
}

static void put_held_out(cli_job *job, const krigo_learn_summary *summary) {
    json_t *trials = json_array();
    for (size_t k = 0; k < KRIGO_SHRINKAGE_TRIALS; k++) {
        json_array_append_new(trials, held_out_json(&summary->trials[k]));
    }
    cli_put(job, "shrinkage", cli_json_number(summary->learned.shrinkage));
    cli_put(job, "held_out",
            json_pack("{sIsososo}", "blocks", (json_int_t)summary->blocks, "learned",
                      held_out_json(&summary->learned), "stationary",
                      held_out_json(&summary->stationary), "trials", trials));
    if (summary->references && !isnan(summary->learned.rmse)) {
        cli_say(job, "Held-out error", "%.3g (stationary fit: %.3g)", summary->learned.rmse,
                summary->stationary.rmse);
    } else if (!isnan(summary->learned.rmse)) {
        cli_say(job, "Held-out error", "%.3g", summary->learned.rmse);
    }
}

static void put_faults(cli_job *job, const krigo_pilot *pilot, const krigo_learn_summary *summary) {
    const size_t n = pilot->sites.count;
    json_t *sites = json_array();
    json_t *readings = json_array();
    for (size_t j = 0; j < n; j++) {
        if (summary->suspect_site[j]) {
            json_array_append_new(sites, cli_json_text(pilot->ids[j]));
        }
    }
    for (size_t k = 0; k < n * pilot->times && json_array_size(readings) < MOST_LISTED; k++) {
        if (summary->suspect[k]) {
            json_array_append_new(readings,
                                  json_pack("{sososo}", "id", cli_json_text(pilot->ids[k % n]),
                                            "time", cli_json_text(pilot->time_names[k / n]),
                                            "value", cli_json_number(pilot->values[k])));
        }
    }
    cli_put(job, "suspects",
            json_pack("{sosIso}", "sites", sites, "count", (json_int_t)summary->suspects,
                      "readings", readings));
}

static krigo_status record_unit(cli_job *job, krigo_model **model) {
    krigo_model_spec spec = *krigo_model_describe(*model);
    CLI_TRY(cli_take_unit(job, &spec));
    CLI_TRY(krigo_model_for_columns(job->context, *model, &spec, model));
    cli_own_model(job, *model);
    return KRIGO_OK;
}

static krigo_status run(cli_job *job) {
    krigo_pilot pilot;
    CLI_TRY(cli_require(job, "--sites", "a table with each site's id and coordinates"));
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--stationary", "--shrinkage", NULL}));
    CLI_TRY(cli_require_model_ending(job));
    CLI_TRY(cli_read_pilot(job, &pilot));

    const double shrinkage = cli_number(job, "--shrinkage", 0);
    const krigo_learn_options options = {
        .stationary = cli_given(job, "--stationary"),
        .shrinkage = cli_given(job, "--shrinkage") ? &shrinkage : NULL,
        .drop_suspects = cli_given(job, "--drop-suspects"),
        .transform = (krigo_transform)cli_choice(job, "--transform", 0)};
    krigo_learn_summary summary = {.suspect = CLI_NEW(job, bool, (pilot.sites.count * pilot.times)),
                                   .suspect_site = CLI_NEW(job, bool, pilot.sites.count)};
    krigo_model *model = NULL;
    const krigo_status status = krigo_learn(job->context, &pilot, &options, &model, &summary);
    if (status != KRIGO_OK) {
        const char *message = krigo_message(job->context);
        return strstr(message, " period")
                   ? CLI_REFUSE(job, status, "%s The option for that is --period.", message)
                   : status;
    }
    cli_own_model(job, model);
    CLI_TRY(record_unit(job, &model));

    cli_say_model(job, model);
    cli_put(job, "pilot",
            json_pack("{sIsIsI}", "sites", (json_int_t)summary.sites, "times",
                      (json_int_t)summary.times, "gaps", (json_int_t)summary.gaps));
    put_held_out(job, &summary);
    put_faults(job, &pilot, &summary);
    report_add_learned(job->page, model, &pilot, &summary);
    return cli_model_write(job, model);
}

static const cli_option_group pilot_options = {
    "The pilot",
    (const cli_option[]){
        {"READINGS", NULL, CLI_INPUT,
         "A time column and one column for each site id; or one reading a row, as time, id and "
         "value. An empty cell is a gap."},
        {"--sites", "SITES", CLI_INPUT, "Each site's id and coordinates."},
        {"--time", "COL", CLI_TEXT, "The times: numbers or dates. Default: time or date."},
        {"--id", "COL", CLI_TEXT, "The column of site ids, in either table. Default: id."},
        {"--period", "LENGTH", CLI_TEXT,
         "Average the readings over periods such as 30s, 10min, 1h or 7d; a plain number if the "
         "times are numbers."},
        {"--exclude", "ID[,ID...]", CLI_TEXT, "Leave out these sites' readings."},
        {"--drop-suspects", NULL, CLI_FLAG, "Treat the readings that look faulty as gaps."},
        {0}}};

static const cli_option_group model_options = {
    "The model",
    (const cli_option[]){
        {"--shrinkage", "X", CLI_NONNEGATIVE,
         "From 0 (the sample covariance) to 1 (a stationary fit). Default: chosen "
         "on held-out blocks of time."},
        {"--stationary", NULL, CLI_FLAG, "Fit one stationary kernel instead."},
        {"--transform", "none|log|sqrt|boxcox", CLI_CHOICE,
         "The scale to learn on; predictions come back in the data's units. Default: none."},
        {0}}};

const cli_command cli_learn_command = {
    .name = "learn",
    .purpose = "Learn a nonstationary model from a pilot deployment",
    .usage = "READINGS --sites SITES -o MODEL.json",
    .about =
        "Estimates the mean and covariance at the pilot's sites from their readings over time, "
        "and extends both to any place. It names readings and sites that look faulty. Give "
        "the model to place, predict, validate or covariance with --model.",
    .example = "krigo learn readings.csv --sites sites.csv -o model.json\n"
               "krigo place -k 10 --model model.json --candidates sites.csv",
    .groups =
        (const cli_option_group *const[]){&pilot_options, &model_options, &cli_data_options, NULL},
    .run = run};
