#include "input/missing.h"

#include "frame/options.h"

#include <strings.h>

krigo_status cli_missing_read(cli_job *job) {
    const char **items = NULL;
    const size_t count = cli_list(job, "--missing", &items);
    cli_missing *missing = &job->missing;
    *missing = (cli_missing){.numbers = CLI_NEW(job, double, count), .words = items};
    for (size_t i = 0; i < count; i++) {
        if (!*items[i]) {
            return CLI_INVALID(job, "--missing takes codes such as -9999,MM, or none, not '%s'.",
                               cli_excerpt(job, cli_text(job, "--missing")));
        }
        if (strcasecmp(items[i], "none") == 0) {
            missing->complete = true;
        } else if (krigo_parse_cell(items[i], KRIGO_MARK_POINT,
                                    &missing->numbers[missing->number_count]) ==
                   KRIGO_CELL_NUMBER) {
            missing->number_count++;
        } else {
            items[missing->word_count++] = items[i];
        }
    }
    return KRIGO_OK;
}

krigo_status cli_find_codes(cli_job *job, size_t count, const double *values, cli_sound sound,
                            krigo_codes *found) {
    *found = (krigo_codes){0};
    return job->missing.complete
               ? KRIGO_OK
               : krigo_screen_codes(job->context, count, values, sound.count, sound.values, found);
}

krigo_status cli_code_refusal(cli_job *job, const krigo_codes *found, const char *place) {
    const char *stated = cli_text(job, "--missing");
    const char *before = stated ? cli_format(job, "%s,", stated) : "";
    const char *codes = before;
    for (size_t k = 0; k < found->count; k++) {
        codes = cli_format(job, "%s%s%.10g", codes, k ? "," : "", found->codes[k]);
    }
    return CLI_INVALID(job,
                       "%s: %s Give --missing=%s, or if the numbers are true, --missing=%snone.",
                       place, krigo_message(job->context), codes, before);
}

krigo_status cli_screen_column(cli_job *job, const cli_table *table, size_t column,
                               const size_t *rows, size_t count, const double *values,
                               cli_sound sound) {
    krigo_codes found;
    const krigo_status status = cli_find_codes(job, count, values, sound, &found);
    return found.count == 0
               ? status
               : cli_code_refusal(job, &found,
                                  cli_cell_place(job, table, rows[found.first], column));
}
