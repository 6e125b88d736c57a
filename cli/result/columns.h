/* The columns that predict and validate write, and what they say of their accuracy. */
#ifndef CLI_RESULT_COLUMNS_H
#define CLI_RESULT_COLUMNS_H

#include "input/targets.h"

enum { CLI_MOST_QUANTILES = 999, CLI_MOST_COLUMNS = 12 + CLI_MOST_QUANTILES };

typedef struct {
    krigo_predictions predictions;
    double *area, *totals[3], *areas_above[3]; /* of zones: each with its interval */
    double limits[KRIGO_MAX_VARIABLES];        /* of --above; `predictions` has the first */
    size_t count;
    const char *names[CLI_MOST_COLUMNS];
    const double *values[CLI_MOST_COLUMNS];
    double **slots[CLI_MOST_COLUMNS]; /* where `predictions` points to each */
} cli_columns;

extern const cli_option_group cli_column_options; /* --above, --quantiles */

/* Chooses the columns by those options, the model as it is stated, and the readings. Start from
 * zero. */
krigo_status cli_columns_choose(cli_job *job, const cli_model *model,
                                const krigo_readings *readings, cli_columns *columns);

/* Makes room for `rows` rows; call it again for each batch. */
void cli_columns_reserve(cli_job *job, size_t rows, cli_columns *columns);

/* The columns of each of a model's variables, at the same targets. */
typedef struct {
    size_t variables; /* as in the spec */
    cli_columns *each;
    size_t count; /* of them all */
    const char *const *names;
    const double **values;
    size_t *tags;
} cli_column_set;

krigo_status cli_column_set_choose(cli_job *job, const cli_model *model,
                                   const krigo_readings *readings, cli_column_set *set);

/* Fills them for some `targets` out of `all`, which says what is averaged about them. */
krigo_status cli_column_set_predict(cli_job *job, cli_column_set *set,
                                    const krigo_posterior *posterior, const cli_targets *all,
                                    krigo_sites targets, krigo_tally *tally);

/* Sets `roundoff` in the summary; it is null if the bounds are NaN. */
void cli_put_roundoff(cli_job *job, double mean, double variance);

/* Sets `roundoff`, and `approximation` where there is any. */
void cli_put_tally(cli_job *job, krigo_engine engine, const krigo_tally *tally);

/* Ends the audit of a streamed prediction, and sets the same. */
void cli_finish_tally(cli_job *job, const krigo_posterior *posterior, const krigo_tally *tally);

#endif
