#include "commands/predict/cutoffs.h"

#include "base/part.h"
#include "input/coordinates.h"
#include "io/output.h"
#include "result/picture.h"
#include "result/result.h"

#include <math.h>

enum { MOST_CUTOFFS = 1000, MOST_TARGETS = 5000000 };

static const char *const names[] = {
    "cutoff",      "share",       "tonnage", "tonnage_lower", "tonnage_upper", "grade",
    "grade_lower", "grade_upper", "content", "content_lower", "content_upper"};
enum { COLUMNS = CLI_LENGTH(names) };

static krigo_status read_cutoffs(cli_job *job, krigo_cutoff **rows, size_t *count) {
    const double *cutoffs = NULL;
    CLI_TRY(cli_number_list(job, "--cutoffs", MOST_CUTOFFS, count, &cutoffs));
    *rows = CLI_NEW(job, krigo_cutoff, *count);
    for (size_t k = 0; k < *count; k++) {
        (*rows)[k].cutoff = cutoffs[k];
    }
    return *count ? KRIGO_OK : CLI_INVALID(job, "--cutoffs takes grades, as in 0.2,0.4.");
}

static krigo_status require_one_body(cli_job *job, const cli_model *model,
                                     const cli_targets *targets) {
    static const char *const others[] = {"--by",     "--above",    "--quantiles",    "--gaps",
                                         "--breaks", "--contours", "--contour-step", "--overlay",
                                         "--label",  "--units"};
    for (size_t k = 0; k < CLI_LENGTH(others); k++) {
        CLI_TRY(cli_at_most_one(job, (const char *[]){"--cutoffs", others[k], NULL}));
    }
    const size_t times =
        targets->zones ? targets->zones->times : targets->grid.stacks[CLI_TIMES].count;
    if (model->spec.variable_count || times > 1) {
        return CLI_INVALID(job, "--cutoffs is for one variable at one time. Make a call for each.");
    }
    if (targets->span > MOST_TARGETS) {
        return CLI_INVALID(job,
                           "There are %zu targets, and --cutoffs takes up to %d. Use larger cells "
                           "or a smaller area.",
                           targets->span, MOST_TARGETS);
    }
    CLI_TRY(cli_figure_read(job, &(cli_figure_subject){0}));
    return cli_is_picture(job) ? KRIGO_OK
                               : cli_require_ending(job, job->result, CLI_TABLE_ENDINGS,
                                                    ".csv, .tsv, .png, .pdf or .svg");
}

static krigo_status write_table(cli_job *job, const krigo_cutoff *rows, size_t count,
                                double whole) {
    double(*numbers)[COLUMNS] = cli_allocate(job, count, sizeof *numbers);
    const double *columns[COLUMNS];
    for (size_t k = 0; k < count; k++) {
        const krigo_estimate parts[] = {rows[k].size, rows[k].grade, rows[k].content};
        double *next = numbers[k];
        *next++ = rows[k].cutoff;
        *next++ = fmin(rows[k].size.mean / whole, 1);
        for (size_t p = 0; p < CLI_LENGTH(parts); p++) {
            *next++ = parts[p].mean, *next++ = parts[p].lower, *next++ = parts[p].upper;
        }
    }
    for (size_t j = 0; j < COLUMNS; j++) {
        columns[j] = numbers[0] + j;
    }
    cli_result *result = NULL;
    CLI_TRY(cli_result_open(job, &(cli_result_layout){.count = COLUMNS, .names = names}, &result));
    CLI_TRY(cli_result_write(job, result, &(cli_batch){.sites.count = count}, columns, COLUMNS));
    return cli_result_close(job, result);
}

krigo_status cli_run_cutoffs(cli_job *job, cli_model *model, const krigo_readings *readings,
                             cli_targets *targets) {
    krigo_cutoff *rows = NULL;
    size_t count = 0;
    CLI_TRY(read_cutoffs(job, &rows, &count));
    CLI_TRY(require_one_body(job, model, targets));
    CLI_TRY(cli_targets_all(job, targets));
    const krigo_sites *sites = &targets->batch.sites;
    const size_t draws = krigo_cutoff_draws(sites->count, targets->block || targets->zones);
    CLI_TRY(krigo_simulate_admit(job->context, model->model, sites->count, draws));
    double *sizes = CLI_NEW(job, double, sites->count);
    CLI_TRY(cli_target_sizes(job, targets, sizes));

    krigo_engine_options engine = cli_engine_for(job, targets);
    engine.averages_drawn = true;
    const krigo_posterior *posterior = NULL;
    CLI_TRY(CLI_PART(job->context, NULL, 0.1,
                     cli_posterior_new(job, model, readings, &engine, false, &posterior)));
    double *values = CLI_NEW(job, double, sites->count *draws), whole = 0;
    CLI_TRY(CLI_PART(job->context, NULL, cli_last_share(job),
                     krigo_simulate_averages(job->context, posterior, sites, targets->block,
                                             cli_regions_at(job, targets, sites), cli_quantity(job),
                                             draws, values)));
    for (size_t i = 0; i < sites->count; i++) {
        sizes[i] *= cli_number(job, "--density", 1);
        whole += isnan(values[i * draws]) ? 0 : sizes[i];
    }
    CLI_TRY(krigo_grade_tonnage(job->context, sites->count, sizes, draws, values, count, rows));
    report_add_kriging(job->page, &(report_kriging){.model = model->model,
                                                    .readings = readings,
                                                    .options = &engine,
                                                    .of = cli_quantity(job),
                                                    .estimated = job->context});
    report_add_cutoffs(job->page, rows, count, model->model);
    return cli_is_picture(job) ? cli_picture_written(job, cutoffs_write(rows, count, model->model,
                                                                        job->result->stream))
                               : write_table(job, rows, count, whole);
}
