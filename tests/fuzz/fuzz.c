#include "fuzz.h"

#include "io/output.h"
#include "program/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void fuzz_fail(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cli_job job = {.threads = 1};
    job.context = krigo_context_new(&(krigo_settings){.threads = 1, .memory_limit = 1 << 28});
    const char *text = memcpy(CLI_NEW(&job, char, size + 1), data, size);
    const krigo_status status = fuzz_one(&job, text, size);
    REQUIRE(status != KRIGO_FAILED && status != KRIGO_CANCELLED);
    REQUIRE(status == KRIGO_OK || strchr(cli_message(&job), '.'));
    cli_job_free(&job);
    return 0;
}

static void remove_file(void *path) { remove(path); }

const char *fuzz_file(cli_job *job, const char *bytes, size_t size) {
    char *path = cli_format(job, "%s/krigo-XXXXXX", cli_scratch_folder());
    FILE *file = fdopen(mkstemp(path), "w");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    cli_defer(job, remove_file, path);
    return path;
}

krigo_status fuzz_call(cli_job *job, const char *text) {
    for (char *rest = cli_format(job, "krigo\n%s", text); rest; job->argc++) {
        CLI_RESERVE(job, job->argv, (size_t)job->argc + 1)[job->argc] = cli_cut(&rest, '\n');
    }
    for (const cli_command *const *command = cli_commands; *command; command++) {
        job->command = strcmp((*command)->name, job->argv[1]) == 0 ? *command : job->command;
    }
    return cli_parse(job);
}

static char *to_json(cli_job *job, const krigo_model *model) {
    char *json = NULL;
    REQUIRE(krigo_model_to_json(job->context, model, &json) == KRIGO_OK);
    cli_defer(job, krigo_free, json);
    return json;
}

static void require_round_trip(cli_job *job, const krigo_model *model) {
    const char *json = to_json(job, model);
    krigo_model *copy = NULL;
    REQUIRE(krigo_model_from_json(job->context, json, strlen(json), &copy) == KRIGO_OK);
    cli_own_model(job, copy);
    REQUIRE(strcmp(json, to_json(job, copy)) == 0);
}

enum { READINGS = 4, TARGETS = 2, SITES = READINGS + TARGETS };

/* Readings and then targets, the last of which lies on the first reading. */
static krigo_sites some_sites(cli_job *job, const krigo_model_spec *spec) {
    static const double numbers[SITES] = {0.5, 2, 1.25, 3, 1, 0.5};
    double *coordinates = CLI_NEW(job, double, SITES * spec->dimensions);
    for (size_t k = 0; k < SITES * spec->dimensions; k++) {
        coordinates[k] = (double)(k % ((SITES - 1) * spec->dimensions) * 7 % 11) / 4;
    }
    krigo_covariate *covariates = CLI_NEW(job, krigo_covariate, spec->covariate_count);
    for (size_t k = 0; k < spec->covariate_count; k++) {
        covariates[k] = (krigo_covariate){spec->covariate_names[k], numbers, NULL};
    }
    return (krigo_sites){.count = SITES,
                         .dimensions = spec->dimensions,
                         .coordinates = coordinates,
                         .covariate_count = spec->covariate_count,
                         .covariates = covariates,
                         .noise_sd = spec->noise == KRIGO_NOISE_PER_SITE ? numbers : NULL};
}

krigo_status fuzz_use_model(cli_job *job, const krigo_model *model) {
    require_round_trip(job, model);
    const krigo_sites sites = some_sites(job, krigo_model_describe(model));
    double covariance[SITES][SITES];
    CLI_TRY(krigo_covariance(job->context, model, &sites, &sites, covariance[0]));
    for (size_t i = 0; i < SITES; i++) {
        for (size_t j = 0; j < SITES; j++) {
            REQUIRE(isfinite(covariance[i][j]));
        }
    }

    krigo_readings readings = {.sites = sites, .values = (const double[]){1, 2, 1.5, 0.25}};
    readings.sites.count = READINGS;
    krigo_posterior *posterior = NULL;
    CLI_TRY(krigo_posterior_new(job->context, model, &readings, NULL, &posterior));
    cli_own_posterior(job, posterior);
    double mean[SITES];
    double sd[SITES];
    CLI_TRY(krigo_predict(job->context, posterior, &sites,
                          &(krigo_predictions){.mean = mean, .sd = sd}, NULL));
    for (size_t i = 0; i < SITES; i++) {
        REQUIRE(isfinite(mean[i]) && isfinite(sd[i]) && sd[i] >= 0);
    }
    return KRIGO_OK;
}
