#include "input/fit_summary.h"

#include "frame/options.h"
#include "io/input.h"

#include <string.h>

krigo_status cli_fit_summary_read(cli_job *job, const json_t **checks) {
    const char *path = cli_text(job, "--fit-summary");
    FILE *stream = NULL;
    *checks = NULL;
    if (!path) {
        return KRIGO_OK;
    }
    CLI_TRY(cli_require(job, "--model", "the model that --fit-summary is about"));
    CLI_TRY(cli_open_text(job, path, NULL, &stream));
    json_t *summary = json_loadf(stream, 0, NULL);
    cli_own_json(job, summary);
    *checks = json_object_get(summary, "checks");
    return json_is_array(*checks)
               ? KRIGO_OK
               : CLI_INVALID(
                     job,
                     "%s is no summary. Give the file that --json wrote when the model was fitted.",
                     path);
}

static bool has_code(const krigo_context *context, const char *code) {
    for (size_t k = 0; k < krigo_finding_count(context); k++) {
        const krigo_finding finding = krigo_finding_at(context, k);
        for (size_t i = 0; i < finding.statement_count; i++) {
            if (strcmp(finding.statements[i].code, code) == 0) {
                return true;
            }
        }
    }
    return false;
}

static const char *text_in(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void carry_check(cli_job *job, const json_t *check) {
    const char *name = text_in(check, "name");
    const bool of_fit = strcmp(name, "choice") == 0 || strcmp(name, "fit") == 0;
    const json_t *statements = json_object_get(check, "statements");
    krigo_statement *fresh = CLI_NEW(job, krigo_statement, json_array_size(statements));
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(statements); i++) {
        const json_t *said = json_array_get(statements, i);
        const bool warns = strcmp(text_in(said, "status"), "warn") == 0;
        fresh[count] = (krigo_statement){text_in(said, "code"), warns ? KRIGO_WARN : KRIGO_PASS,
                                         text_in(said, "message")};
        count += (warns || (of_fit && strcmp(text_in(said, "status"), "pass") == 0)) &&
                 !has_code(job->context, fresh[count].code);
    }
    for (size_t i = 0; i < count; i++) {
        krigo_add_statement(job->context, name, &fresh[i]);
    }
}

void cli_fit_summary_carry(cli_job *job, const json_t *checks) {
    for (size_t k = 0; k < json_array_size(checks); k++) {
        carry_check(job, json_array_get(checks, k));
    }
}
