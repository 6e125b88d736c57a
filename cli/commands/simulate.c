/* krigo simulate: joint draws of the field at points or on a grid. */
#include "base/part.h"
#include "frame/command.h"
#include "input/grid_count.h"
#include "result/by_group.h"
#include "result/picture.h"
#include "result/result.h"

/* Draws are joint, so unlike predictions they are all held in memory. */
enum { MOST_DRAWS = 50000, MOST_TARGETS = 50000000, MOST_NUMBERS = 1000000000 };

typedef struct {
    cli_model model;
    cli_readings readings;
    cli_targets targets;
    size_t count;
    cli_result *result; /* NULL if the result is a picture */
    field_map *map;     /* NULL if nothing is drawn */
} simulation;

static krigo_status admit(cli_job *job, const void *data, size_t targets) {
    const simulation *s = data;
    const size_t sites = targets * cli_variable_count(&s->model.spec);
    if (sites > MOST_NUMBERS / s->count) {
        return CLI_INVALID(job,
                           "%zu draws at %zu targets are more than the limit of %d numbers. Make "
                           "up to %zu draws in each of several runs, each with its own --seed.",
                           s->count, sites, MOST_NUMBERS, MOST_NUMBERS / sites);
    }
    return krigo_simulate_admit(job->context, s->model.model, sites, s->count);
}

/* A table may be shared out among groups, so read_targets() judges that. */
static krigo_status admit_grid(cli_job *job, const simulation *s) {
    if (s->targets.span > MOST_TARGETS) {
        return CLI_INVALID(job,
                           "There are %zu targets, and draws can be made at up to %d. Use larger "
                           "cells or a smaller area.",
                           s->targets.span, MOST_TARGETS);
    }
    size_t count = 0;
    CLI_TRY(cli_count_grid_sites(job, &s->targets, &count));
    return admit(job, s, count);
}

static krigo_status read_targets(cli_job *job, simulation *s) {
    const bool all_count = s->targets.table && !s->model.spec.covariate_count;
    CLI_TRY(all_count ? admit(job, s, s->targets.span) : KRIGO_OK);
    CLI_TRY(cli_targets_all(job, &s->targets));
    return admit(job, s, s->targets.batch.sites.count);
}

static const char **name_draws(cli_job *job, size_t count) {
    const char **names = CLI_NEW(job, const char *, count);
    for (size_t j = 0; j < count; j++) {
        names[j] = cli_format(job, "sim_%zu", j + 1);
    }
    return names;
}

static krigo_status open_result(cli_job *job, simulation *s) {
    const cli_result_layout layout = {
        .table = s->targets.table,
        .zones = s->targets.zones,
        .model = &s->model,
        .grid = &s->targets.grid,
        .count = cli_variable_count(&s->model.spec) * s->count,
        .names = cli_name_by_variable(job, &s->model.spec, name_draws(job, s->count), s->count)};
    return cli_result_open(job, &layout, &s->result);
}

/* Draw j of variable v at site i is columns[v * count + j][i * count]. */
static krigo_status draw(cli_job *job, const cli_targets *targets, const krigo_posterior *posterior,
                         const krigo_sites *sites, size_t count, const double *const **columns) {
    const krigo_model_spec *spec = &targets->model->spec;
    const krigo_sites all = cli_for_each_variable(job, spec, sites);
    const size_t width = cli_variable_count(spec) * count;
    double *draws = CLI_NEW(job, double, (cli_max(all.count, 1) * count));
    const double **own = CLI_NEW(job, const double *, width);
    for (size_t j = 0; j < width; j++) {
        own[j] = draws + j / count * sites->count * count + j % count;
    }
    *columns = own;
    return krigo_simulate_averages(job->context, posterior, &all, targets->block,
                                   cli_regions_at(job, targets, sites), cli_quantity(job), count,
                                   draws);
}

static bool is_averaged(const cli_job *job) {
    return cli_given(job, "--block") || cli_given(job, "--block-size") || cli_given(job, "--zones");
}

static krigo_status write_draws(cli_job *job, simulation *s, const krigo_posterior *posterior) {
    const cli_batch *batch = &s->targets.batch;
    const double *const *columns = NULL;
    CLI_TRY(draw(job, &s->targets, posterior, &batch->sites, s->count, &columns));
    field_map_locate(s->map, 0, batch->rows);
    field_map_add_draws(s->map, &batch->sites, cli_quantity(job), is_averaged(job), *columns,
                        s->count);
    CLI_TRY(cli_map_finish(job, s->map));
    if (!s->result) {
        return KRIGO_OK;
    }
    CLI_TRY(cli_result_write(job, s->result, batch, columns, s->count));
    return cli_result_close(job, s->result);
}

static krigo_status simulate_group(cli_group *group, const void *data) {
    cli_job *job = &group->job;
    const krigo_engine_options engine = cli_engine(job, &group->probes);
    const krigo_posterior *posterior = NULL;
    group->stride = ((const simulation *)data)->count;
    CLI_TRY(CLI_PART(
        job->context, NULL, 0.3,
        cli_posterior_new(job, &group->model, &group->readings, &engine, false, &posterior)));
    return draw(job, &((const simulation *)data)->targets, posterior, &group->targets,
                group->stride, &group->columns);
}

static void show_group(field_map *map, const cli_group *group) {
    field_map_add_draws(map, &group->targets, cli_quantity_of(&group->job, group->model.model),
                        is_averaged(&group->job), *group->columns, group->stride);
}

static krigo_status run(cli_job *job) {
    simulation *s = CLI_NEW(job, simulation, 1);
    const krigo_readings *readings = &s->readings.readings;
    s->count = cli_count(job, "-n", 1);
    if (s->count > MOST_DRAWS) {
        return CLI_INVALID(job,
                           "-n may be at most %d. Make more draws in several runs, each with its "
                           "own --seed.",
                           MOST_DRAWS);
    }
    CLI_TRY(cli_readings_read(job, cli_text(job, "OBS"), &s->model, &s->readings));
    cli_readings_unload(job, &s->readings);
    CLI_TRY(
        cli_targets_open(job, &s->model, &s->readings, &(cli_admission){admit, s}, &s->targets));
    CLI_TRY(cli_figure_read(job, &(cli_figure_subject){.spec = &s->model.spec,
                                                       .readings = &s->readings,
                                                       .grid = &s->targets.grid,
                                                       .draws = true}));
    CLI_TRY(admit_grid(job, s));
    if (cli_given(job, "--by")) {
        return cli_run_groups(
            job, &(cli_grouped){.model = &s->model,
                                .readings = &s->readings,
                                .targets = &s->targets,
                                .count = cli_variable_count(&s->model.spec) * s->count,
                                .names = cli_name_by_variable(job, &s->model.spec,
                                                              name_draws(job, s->count), s->count),
                                .random = true,
                                .work = simulate_group,
                                .data = s,
                                .draw = show_group});
    }
    CLI_TRY(read_targets(job, s));
    CLI_TRY(cli_is_picture(job) ? KRIGO_OK : open_result(job, s));

    krigo_engine_options engine = cli_engine_for(job, &s->targets);
    engine.averages_drawn = true;
    const krigo_posterior *posterior = NULL;
    /* For progress: laying out the draws takes as long as 20 maps, and each draw a tenth of one. */
    const double work = (double)s->targets.span * (20 + (double)s->count / 10);
    CLI_TRY(CLI_PART(job->context, NULL,
                     cli_last_share(job) * cli_posterior_share(&s->model, readings, work),
                     cli_posterior_new(job, &s->model, readings, &engine, false, &posterior)));
    if (!s->result || job->page) {
        s->map = cli_map_new(job, s->model.model, &s->targets.grid, readings);
    }
    CLI_TRY(CLI_PART(job->context, NULL, cli_last_share(job), write_draws(job, s, posterior)));
    report_add_kriging(job->page, &(report_kriging){.model = s->model.model,
                                                    .readings = readings,
                                                    .options = &engine,
                                                    .of = cli_quantity(job),
                                                    .estimated = job->context,
                                                    .draws = s->map});
    return KRIGO_OK;
}

static const cli_option_group own_options = {
    "What to draw", (const cli_option[]){
                        {"OBS", NULL, CLI_INPUT, "The readings: a table, or a GIS file of points."},
                        {"-n", "N", CLI_COUNT, "The number of draws. Default: 1."},
                        {0}}};

const cli_command cli_simulate_command = {
    .name = "simulate",
    .purpose = "Joint draws of the field, given the readings",
    .usage = "OBS --value COL (--at TARGETS | --gaps | --zones POLYGONS | --cell SIZE | --grid "
             "NXxNY | --like RASTER) "
             "[-n N]",
    .about = "Writes each target's own columns, then sim_1 to sim_N: equally likely fields that "
             "agree with the readings. They hold the uncertainty of the trend and the fit, and "
             "under --of reading the noise. The same --seed gives the same draws. -o may end in "
             ".csv, .tsv, .geojson, "
             ".gpkg, .png, .pdf, .svg (the first two draws) or, for a grid, .tif, .nc or .vti.",
    .example = "krigo simulate wells.csv --value depth --at sites.csv -n 1000 -o draws.csv\n"
               "krigo simulate soil.csv --value zinc --transform log --cell 40 -n 20 -o draws.tif",
    .groups =
        (const cli_option_group *const[]){&own_options, &cli_target_options, &cli_forecast_options,
                                          &cli_data_options, &cli_time_options, &cli_group_options,
                                          &cli_reading_options, &cli_model_options,
                                          &cli_engine_options, &cli_figure_options, NULL},
    .repeatable = (const char *const[]){"--overlay", NULL},
    .may_transform = cli_always,
    .takes_variables = true,
    .run = run};
