/* krigo check: is this matrix a covariance? */
#include "frame/command.h"
#include "io/matrix.h"
#include "report/report.h"

static krigo_status run(cli_job *job) {
    static const char *const kinds[] = {"positive_definite", "singular", "asymmetric",
                                        "indefinite"};
    const char *path = cli_text(job, "MATRIX");
    krigo_matrix matrix;
    krigo_matrix_summary summary = {0};
    if (cli_given(job, "-o")) {
        return CLI_INVALID(job, "check has no result for -o. Save its verdict with --json FILE.");
    }
    CLI_TRY(cli_matrix_read(job, path, &matrix));
    cli_say(job, "Matrix", "%zu × %zu, from %s", matrix.rows, matrix.columns, path);
    const krigo_status status = krigo_check_matrix(job->context, &matrix, &summary);
    if (status == KRIGO_OK || status == KRIGO_INVALID_MODEL) {
        cli_put(job, "kind", cli_json_text(kinds[summary.kind]));
    }
    if (status == KRIGO_OK) {
        cli_put(job, "rank", json_integer((json_int_t)summary.rank));
        cli_put(job, "condition", cli_json_number(summary.condition));
        cli_say(job, "Verdict", "a valid covariance, of rank %zu", summary.rank);
        report_add_summary(
            job->page, "Check of a matrix",
            cli_format(job, "The %zu × %zu matrix in %s is a valid covariance, of rank %zu.",
                       matrix.rows, matrix.columns, path, summary.rank));
    }
    return status;
}

static const cli_option_group own_options = {
    "What to check",
    (const cli_option[]){
        {"MATRIX", NULL, CLI_INPUT, "A table of numbers, with or without ids, or a .npy file."},
        {0}}};

const cli_command cli_check_command = {
    .name = "check",
    .purpose = "Test whether a matrix is a valid covariance",
    .usage = "MATRIX",
    .about = "Says whether the matrix is positive definite, singular (which is still valid), "
             "asymmetric or indefinite. The last two exit with 3; for an indefinite one, --json "
             "holds a witness: a vector v with v'Kv < 0.",
    .example = "krigo check k.csv --json verdict.json",
    .groups = (const cli_option_group *const[]){&own_options, NULL},
    .run = run};
