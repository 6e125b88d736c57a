/* krigo condition: the posterior from matrices of the user's own making. */
#include "frame/command.h"
#include "io/matrix.h"
#include "report/report.h"
#include "result/columns.h"
#include "result/result.h"

#include <math.h>

static krigo_status compare_ids(cli_job *job, const krigo_blocks *b) {
    const krigo_matrix *observed[] = {&b->kxx, &b->y, &b->mean_x, &b->noise_cov};
    const krigo_matrix *targets[] = {&b->kss, &b->ksx, &b->mean_s, &b->claimed_mean};
    for (size_t i = 1; i < CLI_LENGTH(observed); i++) {
        CLI_TRY(cli_require_one_order(job, b->kxx.ids, observed[i]->ids,
                                      cli_min(b->kxx.rows, observed[i]->rows),
                                      "--kxx and another file on the observations"));
        CLI_TRY(cli_require_one_order(job, b->kss.ids, targets[i]->ids,
                                      cli_min(b->kss.rows, targets[i]->rows),
                                      "--kss and another file on the targets"));
    }
    return KRIGO_OK;
}

static krigo_status read_blocks(cli_job *job, krigo_blocks *blocks) {
    const struct {
        const char *option;
        krigo_matrix *matrix;
        const char *purpose; /* NULL if it may be left out */
    } files[] = {{"--kxx", &blocks->kxx, "the covariance among the observations"},
                 {"--ksx", &blocks->ksx, "the covariance of targets (rows) with observations"},
                 {"--kss", &blocks->kss, "the covariance among the targets"},
                 {"--y", &blocks->y, "the observed values"},
                 {"--mean-x", &blocks->mean_x, NULL},
                 {"--mean-s", &blocks->mean_s, NULL},
                 {"--noise-cov", &blocks->noise_cov, NULL},
                 {"--claimed-mean", &blocks->claimed_mean, NULL},
                 {"--claimed-cov", &blocks->claimed_cov, NULL}};
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--noise-sd", "--noise-cov", NULL}));
    for (size_t i = 0; i < CLI_LENGTH(files); i++) {
        if (files[i].purpose) {
            CLI_TRY(cli_require(job, files[i].option, files[i].purpose));
        }
        CLI_TRY(cli_matrix_read_or_empty(job, cli_text(job, files[i].option), files[i].matrix));
    }
    if (blocks->kxx.rows > 0 && !cli_given(job, "--noise-sd") && !cli_given(job, "--noise-cov")) {
        return CLI_INVALID(job, "State the noise: --noise-sd X, which is 0 for exact readings or "
                                "if --kxx already includes it, or --noise-cov FILE.");
    }
    return compare_ids(job, blocks);
}

static void summarise(cli_job *job, const krigo_blocks *blocks,
                      const krigo_conditioned *posterior) {
    const size_t t = blocks->kss.rows;
    cli_put_roundoff(job, posterior->roundoff_mean, posterior->roundoff_variance);
    if (blocks->claimed_mean.values || blocks->claimed_cov.values) {
        cli_put(job, "claim_agrees", json_boolean(posterior->claim_agrees));
    }
    if (job->summary) {
        cli_put(job, "mean", cli_json_vector(posterior->mean, t));
        cli_put(job, "covariance", cli_json_matrix(posterior->covariance, t, t));
        cli_put(job, "weights", cli_json_matrix(posterior->weights, t, blocks->kxx.rows));
    }
}

static const char *const *numbered(cli_job *job, size_t count) {
    const char **names = CLI_NEW(job, const char *, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = cli_format(job, "%zu", i + 1);
    }
    return names;
}

static krigo_status run(cli_job *job) {
    const double noise_sd = cli_number(job, "--noise-sd", 0);
    krigo_blocks blocks = {.noise_sd = cli_given(job, "--noise-sd") ? &noise_sd : NULL,
                           .target_noise_sd = cli_number(job, "--target-noise-sd", 0)};
    CLI_TRY(read_blocks(job, &blocks));

    /* Sized by what the files hold, so that shapes which do not fit ask for no vast arrays. */
    const size_t t = blocks.kss.rows;
    const size_t n = blocks.kxx.rows;
    krigo_conditioned posterior = {
        .mean = CLI_NEW(job, double, t),
        .covariance = CLI_NEW(job, double, t *cli_min(t, blocks.kss.columns)),
        .weights = CLI_NEW(job, double, cli_min(t * n, blocks.ksx.rows * blocks.ksx.columns))};
    const char *const *ids = blocks.kss.ids ? blocks.kss.ids : blocks.ksx.ids;
    const cli_result_layout layout = {
        .ids = ids != NULL, .count = 2, .names = (const char *[]){"mean", "sd"}};
    cli_result *result = NULL;
    CLI_TRY(cli_result_open(job, &layout, &result));
    CLI_TRY(krigo_condition(job->context, &blocks, &posterior));
    summarise(job, &blocks, &posterior);

    double *sd = CLI_NEW(job, double, t);
    for (size_t i = 0; i < t; i++) {
        sd[i] = sqrt(posterior.covariance[i * t + i]);
    }
    report_add_summary(job->page, "Conditioning on matrices",
                       cli_format(job,
                                  "The result is the mean and the standard deviation of %zu "
                                  "target%s, given %zu observation%s.",
                                  t, cli_plural(t), n, cli_plural(n)));
    const report_column columns[] = {{.name = "Target", .texts = ids ? ids : numbered(job, t)},
                                     {.name = "Mean", .numbers = posterior.mean, .errors = sd},
                                     {.name = "Standard deviation", .numbers = sd, .errors = sd}};
    report_add_table(job->page, &(report_table){.title = "The targets",
                                                .rows = t,
                                                .column_count = CLI_LENGTH(columns),
                                                .columns = columns});
    const cli_batch batch = {.sites = {.count = t}, .ids = ids};
    CLI_TRY(cli_result_write(job, result, &batch, (const double *[]){posterior.mean, sd}, 1));
    return cli_result_close(job, result);
}

static const cli_option_group own_options = {
    "The problem, for n observations and t targets",
    (const cli_option[]){
        {"--kxx", "FILE", CLI_INPUT, "The field's covariance among the observations, n by n."},
        {"--ksx", "FILE", CLI_INPUT, "Between targets and observations, t by n."},
        {"--kss", "FILE", CLI_INPUT, "Among the targets, t by t."},
        {"--y", "FILE", CLI_INPUT, "The n observed values, as a column or a row."},
        {"--noise-sd", "X", CLI_NONNEGATIVE, "The sd of their errors; 0 for exact readings."},
        {"--noise-cov", "FILE", CLI_INPUT, "Or the covariance of their errors, n by n."},
        {"--mean-x", "FILE", CLI_INPUT, "The prior mean at the observations. Default: 0."},
        {"--mean-s", "FILE", CLI_INPUT, "The prior mean at the targets. Default: 0."},
        {"--target-noise-sd", "X", CLI_NONNEGATIVE,
         "Predict new readings with this noise, not the field."},
        {"--claimed-mean", "FILE", CLI_INPUT, "Another program's posterior mean, to be judged."},
        {"--claimed-cov", "FILE", CLI_INPUT, "Its posterior covariance, or its t variances."},
        {0}}};

const cli_command cli_condition_command = {
    .name = "condition",
    .purpose = "The posterior from your own covariance matrices",
    .usage = "--kxx F --ksx F --kss F --y F (--noise-sd X | --noise-cov F)",
    .about = "Tests each matrix and their joint one, then writes each target's mean and sd. --json "
             "also holds the full covariance and the weights. Matrices are tables of numbers or "
             ".npy files. If those on the observations are empty, the result is the prior.",
    .example = "krigo condition --kxx kxx.csv --ksx ksx.csv --kss kss.csv --y y.csv \\\n"
               "    --noise-sd 0.1 --json posterior.json",
    .groups = (const cli_option_group *const[]){&own_options, NULL},
    .run = run};
