/* A column of times: as the order of a pilot's rows, or as an axis of a model. */
#ifndef CLI_INPUT_TIMES_H
#define CLI_INPUT_TIMES_H

#include "input/tables.h"
#include "io/dates.h"

/* The name of a record's times once its sites are joined to it, whatever it was before. */
#define CLI_RECORD_TIME "time"

typedef struct {
    size_t column;
    size_t clock_column; /* the time of day, where `column` holds only dates; or CLI_NO_COLUMN */
    size_t count;
    size_t *of_row;     /* each row's time, from 0 in rising order */
    const char **names; /* one a time, as its first row spells it */
} cli_times;

/* Takes --time, or else a column under one of the usual names. False if there is none. */
bool cli_find_times(const cli_job *job, const cli_table *table, cli_times *times);

/* A row's time as it is written, with any time of day. Refuses an empty one. */
krigo_status cli_time_of_row(cli_job *job, const cli_table *table, const cli_times *times,
                             size_t row, const char **text);

/* Reads numbers, dates or labels, and groups them by --period. Otherwise rows of equal time share
 * it only if `merge`. */
krigo_status cli_read_times(cli_job *job, const cli_table *table, bool merge, cli_times *times);

/* Completes `axis` from the loaded rows, which must be numbers or unambiguous dates. */
krigo_status cli_settle_time_axis(cli_job *job, const cli_table *table, size_t column,
                                  krigo_time_axis *axis);

/* A cell as a coordinate: the number, or days since 1970. Refuses the other kind. */
krigo_status cli_read_time(cli_job *job, const cli_table *table, size_t row, size_t column,
                           krigo_time_axis *axis, double *time);

/* A date in seconds since 1970, or NaN. */
double cli_seconds_on_axis(const krigo_time_axis *axis, const char *text);

/* The first of `names`, which ends with NULL, that is a column; or CLI_NO_COLUMN. */
size_t cli_find_any_column(const cli_table *table, const char *const *names);

/* Whether its column `time` holds times of day. */
bool cli_has_clock(const cli_table *table);

#endif
