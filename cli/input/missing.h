/* Codes for no value: those that --missing declares, and those that it should have. */
#ifndef CLI_INPUT_MISSING_H
#define CLI_INPUT_MISSING_H

#include "io/table.h"

/* Sets job->missing, which the tables then follow. */
krigo_status cli_missing_read(cli_job *job);

/* Numbers that have been screened. Start from zero. */
typedef struct {
    size_t count;
    const double *values;
} cli_sound;

/* Refuses if some of `values` look like a code, beside those that are `sound`. The caller then adds
 * the place of found->first with cli_code_refusal(). */
krigo_status cli_find_codes(cli_job *job, size_t count, const double *values, cli_sound sound,
                            krigo_codes *found);
krigo_status cli_code_refusal(cli_job *job, const krigo_codes *found, const char *place);

/* Both, for values from these `rows` of a column. */
krigo_status cli_screen_column(cli_job *job, const cli_table *table, size_t column,
                               const size_t *rows, size_t count, const double *values,
                               cli_sound sound);

#endif
