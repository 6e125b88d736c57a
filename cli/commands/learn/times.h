/* The time column of a pilot's readings: which rows are of one time, and in what order. */
#ifndef CLI_COMMANDS_LEARN_TIMES_H
#define CLI_COMMANDS_LEARN_TIMES_H

#include "input/tables.h"

typedef struct {
    size_t column;
    size_t clock_column; /* the time of day, where `column` holds only dates; or CLI_NO_COLUMN */
    size_t count;
    size_t *of_row;     /* each row's time, from 0 in rising order */
    const char **names; /* one a time, as its first row spells it */
} cli_times;

/* Takes --time, or else a column under one of the usual names. False if there is none. */
bool cli_find_times(const cli_job *job, const cli_table *table, cli_times *times);

/* Reads numbers, dates or labels, and groups them by --period. Otherwise rows of equal time share
 * it only if `merge`. */
krigo_status cli_read_times(cli_job *job, const cli_table *table, bool merge, cli_times *times);

/* The first of `names`, which ends with NULL, that is a column; or CLI_NO_COLUMN. */
size_t cli_find_any_column(const cli_table *table, const char *const *names);

#endif
