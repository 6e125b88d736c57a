/* krigo covariance: the model's covariance matrix of the field at given points. */
#include "base/part.h"
#include "frame/command.h"
#include "input/sites.h"
#include "io/matrix.h"
#include "report/report.h"

#include <math.h>

enum { ENTRIES_AT_ONCE = 1 << 21, MOST_POINTS = 100000, MOST_TESTED = 1000 };

static void free_context(void *context) { krigo_context_free(context); }

/* Factors the leading block. Only rounding can make it indefinite, so that is no refusal. */
static krigo_status test_block(cli_job *job, const krigo_model *model, krigo_sites sites) {
    const size_t n = cli_min(sites.count, MOST_TESTED);
    const char *what =
        n < sites.count ? cli_format(job, "On the first %zu points it", n) : "The matrix";
    double *values = CLI_NEW(job, double, n *n);
    sites.count = n;
    CLI_TRY(krigo_covariance(job->context, model, &sites, &sites, values));
    krigo_context *aside = krigo_context_new(&(krigo_settings){.threads = 1});
    if (!aside) {
        cli_out_of_memory(job);
    }
    cli_defer(job, free_context, aside);
    krigo_matrix_summary found;
    const krigo_status status = krigo_check_matrix(
        aside, &(krigo_matrix){.rows = n, .columns = n, .values = values}, &found);
    if (status == KRIGO_INVALID_MODEL) {
        cli_note(job, "matrix_rounded_indefinite",
                 "%s is not quite positive semidefinite once rounded, so add noise before you "
                 "factor it.",
                 what);
    } else if (status != KRIGO_OK) {
        return CLI_REFUSE(job, status, "%s", krigo_message(aside));
    } else if (found.kind == KRIGO_SINGULAR) {
        cli_note(job, "matrix_singular", "%s is singular to within round-off, with rank %zu.", what,
                 found.rank);
    } else {
        cli_note(job, "matrix_positive_definite",
                 "%s is positive definite, with a condition number of about %.2g.", what,
                 found.condition);
    }
    cli_release(job, values);
    return KRIGO_OK;
}

static krigo_status write_rows(cli_job *job, const krigo_model *model, const krigo_sites *sites) {
    const size_t n = sites->count;
    const size_t step = cli_min(ENTRIES_AT_ONCE / n, n);
    double *values = CLI_NEW(job, double, step *n);
    double least = INFINITY;
    double most = 0;
    for (size_t first = 0; first < n; first += step) {
        const krigo_sites rows = {.count = cli_min(step, n - first),
                                  .dimensions = sites->dimensions,
                                  .coordinates = sites->coordinates + first * sites->dimensions,
                                  .lines = sites->lines + first};
        CLI_TRY(CLI_PART(
            job->context, "writing", (double)rows.count / (double)(n - first),
            krigo_covariance(job->context, model, step == n ? sites : &rows, sites, values)));
        CLI_TRY(cli_matrix_write(job, values, rows.count, n));
        for (size_t i = 0; i < rows.count; i++) {
            least = fmin(least, values[i * n + first + i]);
            most = fmax(most, values[i * n + first + i]);
        }
    }
    cli_note(job, "variance_range",
             "The variances run from %.4g to %.4g. There are no readings to test the model on.",
             least, most);
    return KRIGO_OK;
}

static krigo_status run(cli_job *job) {
    cli_table *table = NULL;
    cli_model model;
    cli_batch points;
    CLI_TRY(cli_require(job, "--at", "the points whose covariances are wanted"));
    CLI_TRY(cli_table_read(job, cli_text(job, "--at"), &table));
    if (table->rows > MOST_POINTS) {
        return CLI_INVALID(job, "%s has %zu points, and the limit for a matrix is %d. Use fewer.",
                           table->path, table->rows, MOST_POINTS);
    }
    CLI_TRY(cli_model_read_with(job, table, (cli_model_columns){.time = cli_text(job, "--time")},
                                &model));
    if (!cli_given(job, "--model")) {
        CLI_TRY(cli_require(job, "--kernel", "there are no readings to fit one to"));
    }
    model.spec.covariate_count = 0; /* the trend plays no part */
    CLI_TRY(cli_sites_read(job, &model, table, NULL, &points));
    CLI_TRY(cli_matrix_start(job, table->rows, table->rows));
    cli_say(job, "Points", "%zu from %s", table->rows, table->path);
    cli_say_model(job, model.model);
    CLI_TRY(test_block(job, model.model, points.sites));
    CLI_TRY(write_rows(job, model.model, &points.sites));
    const char *scale = krigo_scale_of(&model.spec);
    if (scale) {
        cli_say(job, "Scale", "the covariances are those of %s, not in the data's units", scale);
        cli_note(job, "results_transformed", "It is that of %s, not in the data's units.", scale);
    }
    cli_note(job, "noise_left_out", "The matrix is K alone; readings would have K + R.");
    cli_note(job, "matrix_size", "The matrix is %zu × %zu.", table->rows, table->rows);
    report_add_summary(job->page, "Covariance matrix",
                       cli_format(job,
                                  "The result is the field's covariance among the %zu points of "
                                  "%s, under the model below and without its noise.",
                                  table->rows, table->path));
    report_add_model(job->page, model.model);
    return KRIGO_OK;
}

static const cli_option_group own_options = {
    "Where", (const cli_option[]){{"--at", "POINTS", CLI_INPUT, "A table or GIS file of points."},
                                  {"--time", "COL", CLI_TEXT,
                                   "Their times, as a last coordinate: numbers, or dates."},
                                  {0}}};

const cli_command cli_covariance_command = {
    .name = "covariance",
    .purpose = "A model's covariance matrix at given points",
    .usage = "--at POINTS (--kernel EXPR | --model FILE)",
    .about = "Writes the covariance of the field between the points, in their order, without noise "
             "and without a header. -o may end in .csv, .tsv or .npy.",
    .example = "krigo covariance --at sites.csv --model model.json -o k.csv",
    .groups = (const cli_option_group *const[]){&own_options, &cli_data_options, &cli_model_options,
                                                &cli_engine_options, NULL},
    .run = run};
