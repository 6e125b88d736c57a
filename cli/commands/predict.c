/* krigo predict: the field's mean and sd at points or on a grid. */
#include "base/part.h"
#include "commands/predict/cutoffs.h"
#include "commands/predict/zones.h"
#include "frame/command.h"
#include "input/coordinates.h"
#include "input/targets.h"
#include "result/by_group.h"
#include "result/columns.h"
#include "result/picture.h"
#include "result/result.h"

/* For progress: a block or a zone takes about as long as so many points. */
enum { POINTS_AN_AVERAGE = 50 };

typedef struct {
    cli_model model;
    cli_readings readings;
    cli_targets targets;
    cli_column_set columns;
    cli_result *result; /* NULL if the result is a picture */
    field_map *map;     /* NULL if nothing is drawn */
} prediction;

/* A picture needs these even of a normal model, whose table leaves them out. */
static void reserve_quantiles(cli_job *job, size_t rows, krigo_predictions *out) {
    CLI_RESERVE(job, out->median, rows);
    CLI_RESERVE(job, out->lower, rows);
    CLI_RESERVE(job, out->upper, rows);
}

static krigo_status predict_batch(cli_job *job, prediction *p, const krigo_posterior *posterior,
                                  krigo_tally *tally) {
    const cli_targets *targets = &p->targets;
    const cli_batch *batch = &targets->batch;
    if (p->map) {
        reserve_quantiles(job, batch->sites.count, &p->columns.each->predictions);
    }
    CLI_TRY(cli_column_set_predict(job, &p->columns, posterior, targets, batch->sites, tally));
    if (targets->zones) {
        cli_show_zones(job, targets, p->columns.each, p->map);
    } else if (batch->sites.count > 0) {
        field_map_locate(p->map, batch->first, batch->rows);
        field_map_add(p->map, &batch->sites, &p->columns.each->predictions, tally);
    }
    return p->result ? cli_result_write(job, p->result, batch, p->columns.values, 1) : KRIGO_OK;
}

static krigo_status stream(cli_job *job, prediction *p, const krigo_posterior *posterior) {
    cli_targets *targets = &p->targets;
    krigo_tally tally = {0};
    while (targets->done < targets->span) {
        const size_t left = targets->span - targets->done;
        CLI_TRY(cli_targets_next(job, targets));
        if (p->result || field_map_shows(p->map, targets->batch.first)) {
            const double share = 1 - (double)(targets->span - targets->done) / (double)left;
            CLI_TRY(CLI_PART(job->context, "predicting", share,
                             predict_batch(job, p, posterior, &tally)));
        }
    }
    cli_finish_tally(job, posterior, &tally);
    CLI_TRY(cli_map_finish(job, p->map));
    return p->result ? cli_result_close(job, p->result) : KRIGO_OK;
}

typedef struct {
    cli_column_set columns;
    krigo_tally tally;
    krigo_weights *weights; /* if later groups can share them */
} group_prediction;

static void free_weights(void *weights) { krigo_weights_free(weights); }

static krigo_status predict_group(cli_group *group, const void *data) {
    const prediction *p = data;
    cli_job *job = &group->job;
    group_prediction *own = group->own = CLI_NEW(job, group_prediction, 1);
    CLI_TRY(cli_column_set_choose(job, &p->model, &p->readings.readings, &own->columns));
    krigo_predictions *out = &own->columns.each->predictions;
    reserve_quantiles(job, group->targets.count, out);
    group->columns = own->columns.values;
    group->stride = 1;
    const krigo_engine_options engine = cli_engine(job, &group->probes);
    const krigo_posterior *posterior = NULL;
    CLI_TRY(CLI_PART(
        job->context, NULL, 0.5,
        cli_posterior_new(job, &group->model, &group->readings, &engine, true, &posterior)));
    CLI_TRY(cli_column_set_predict(job, &own->columns, posterior, &p->targets, group->targets,
                                   &own->tally));
    cli_finish_tally(job, posterior, &own->tally);
    if (group->repeated) {
        CLI_TRY(krigo_weights_new(job->context, posterior, &group->targets, &own->weights));
        cli_defer(job, free_weights, own->weights);
    }
    return KRIGO_OK;
}

/* Whether groups with the same sites differ only in their values, and results only in `mean`. */
static bool can_share_weights(const cli_job *job, const prediction *p) {
    return krigo_model_is_normal(p->model.model) && p->model.spec.noise == KRIGO_NOISE_SD &&
           p->model.spec.covariate_count == 0 && !p->model.spec.variable_count &&
           !p->readings.readings.other_ends && !p->targets.block && !p->targets.zones &&
           !cli_given(job, "--above") && !cli_given(job, "--quantiles");
}

static bool repeat_group(cli_group *group, const cli_group *first, const void *data) {
    const size_t count = ((const prediction *)data)->columns.count;
    const group_prediction *shared = first->own;
    cli_job *job = &group->job;
    double *mean = CLI_NEW(job, double, group->targets.count);
    double bound = 0;
    if (!shared->weights || krigo_weights_apply(job->context, shared->weights,
                                                group->readings.values, mean, &bound) != KRIGO_OK) {
        krigo_context_clear(job->context);
        return false;
    }
    const double **columns = CLI_NEW(job, const double *, count);
    for (size_t j = 0; j < count; j++) {
        columns[j] =
            first->columns[j] == shared->columns.each->predictions.mean ? mean : first->columns[j];
    }
    group->columns = columns;
    group->stride = 1;
    cli_say_model(job, group->model.model);
    cli_say_trend(job);
    cli_say_engine(job, KRIGO_ENGINE_EXACT);
    cli_put_roundoff(job, bound, shared->tally.roundoff_variance);
    cli_put(job, "weights_of", cli_json_text(first->label));
    return true;
}

static void draw_group(field_map *map, const cli_group *group) {
    const group_prediction *own = group->own;
    krigo_predictions shown = own->columns.each->predictions;
    shown.of = cli_quantity_of(&group->job, group->model.model);
    field_map_add(map, &group->targets, &shown, &own->tally);
}

static krigo_status run(cli_job *job) {
    prediction *p = CLI_NEW(job, prediction, 1);
    const krigo_readings *readings = &p->readings.readings;
    CLI_TRY(cli_readings_read(job, cli_text(job, "OBS"), &p->model, &p->readings));
    cli_readings_unload(job, &p->readings);
    CLI_TRY(cli_targets_open(job, &p->model, &p->readings, NULL, &p->targets));
    if (cli_given(job, "--cutoffs")) {
        return cli_run_cutoffs(job, &p->model, readings, &p->targets);
    }
    if (cli_given(job, "--density")) {
        return CLI_INVALID(job,
                           "--density is for the tonnage of --cutoffs. Give those, or drop it.");
    }
    CLI_TRY(cli_figure_read(job, &(cli_figure_subject){.spec = &p->model.spec,
                                                       .readings = &p->readings,
                                                       .grid = &p->targets.grid}));
    CLI_TRY(cli_column_set_choose(job, &p->model, readings, &p->columns));
    if (cli_given(job, "--by")) {
        return cli_run_groups(
            job, &(cli_grouped){.model = &p->model,
                                .readings = &p->readings,
                                .targets = &p->targets,
                                .count = p->columns.count,
                                .names = p->columns.names,
                                .work = predict_group,
                                .data = p,
                                .repeat = can_share_weights(job, p) ? repeat_group : NULL,
                                .draw = draw_group});
    }
    const bool stacked_zones = p->targets.zones && p->targets.zones->times > 1;
    if (stacked_zones && cli_is_picture(job)) {
        return CLI_INVALID(job,
                           "A picture of zones is of one time. Give one, or let -o end in .csv.");
    }
    if (!cli_is_picture(job)) {
        const cli_result_layout layout = {.table = p->targets.table,
                                          .zones = p->targets.zones,
                                          .model = &p->model,
                                          .grid = &p->targets.grid,
                                          .count = p->columns.count,
                                          .names = p->columns.names};
        CLI_TRY(cli_result_open(job, &layout, &p->result));
    }

    const krigo_engine_options engine = cli_engine_for(job, &p->targets);
    const krigo_posterior *posterior = NULL;
    const double work = (double)p->targets.span + POINTS_AN_AVERAGE * (double)engine.averages;
    CLI_TRY(CLI_PART(job->context, NULL,
                     cli_last_share(job) * cli_posterior_share(&p->model, readings, work),
                     cli_posterior_new(job, &p->model, readings, &engine, true, &posterior)));
    if (!p->result || (job->page && !stacked_zones)) {
        p->map = cli_map_new(job, p->model.model, &p->targets.grid, readings);
    }
    CLI_TRY(CLI_PART(job->context, NULL, cli_last_share(job), stream(job, p, posterior)));
    report_add_kriging(job->page, &(report_kriging){.model = p->model.model,
                                                    .readings = readings,
                                                    .options = &engine,
                                                    .of = cli_quantity(job),
                                                    .estimated = job->context,
                                                    .map = p->map});
    return KRIGO_OK;
}

static const cli_option_group own_options = {
    "What to predict",
    (const cli_option[]){
        {"OBS", NULL, CLI_INPUT, "The readings: a table, or a GIS file of points."},
        {"--cutoffs", "A,B,...", CLI_TEXT,
         "In place of each target's results, a table of the tonnage and the grade above each "
         "cutoff."},
        {"--density", "D", CLI_POSITIVE,
         "For that table: the mass in a unit of volume or area. Default: 1."},
        {0}}};

const cli_command cli_predict_command = {
    .name = "predict",
    .purpose = "The field's mean and sd at points or on a grid",
    .usage = "OBS --value COL (--at TARGETS | --gaps | --zones POLYGONS | --cell SIZE | --grid "
             "NXxNY | --like RASTER)",
    .about =
        "Writes each target's own columns, then mean, sd (of the field) and sd_obs (of a new "
        "reading there). Unless the model is stated in full, Gaussian and untransformed, median "
        "and the "
        "95% interval lower to upper follow. A zone gets its area, mean, sd, interval and total, "
        "and with --above the area above T. -o may end in .csv, .tsv, .geojson, .gpkg, .png, "
        ".pdf, .svg or, for a grid, .tif, .nc or .vti.",
    .example =
        "krigo predict wells.csv --value depth --at sites.csv -o depths.csv\n"
        "krigo predict soil.csv --value zinc --transform log --cell 40 -o map.png\n"
        "krigo predict soil.csv --value lead --zones parcels.gpkg --above 400 -o lead.gpkg\n"
        "krigo predict daily.csv --sites stations.csv --gaps -o filled.csv\n"
        "krigo predict assays.csv --value cu --coords x,y,z --cell 50,50,10 --block -o blocks.vti",
    .groups =
        (const cli_option_group *const[]){
            &own_options, &cli_target_options, &cli_column_options, &cli_forecast_options,
            &cli_data_options, &cli_time_options, &cli_group_options, &cli_reading_options,
            &cli_model_options, &cli_engine_options, &cli_figure_options, NULL},
    .repeatable = (const char *const[]){"--overlay", NULL},
    .may_transform = cli_always,
    .takes_variables = true,
    .run = run};
