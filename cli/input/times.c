#include "input/times.h"

#include "base/rising.h"
#include "frame/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef enum { NUMBERS, DATES, LABELS } spelling;

size_t cli_find_any_column(const cli_table *table, const char *const *names) {
    size_t column = CLI_NO_COLUMN;
    for (; *names && column == CLI_NO_COLUMN; names++) {
        column = cli_find_column(table, *names);
    }
    return column;
}

bool cli_has_clock(const cli_table *table) {
    const size_t clock = cli_find_column(table, "time");
    struct tm ignored;
    return clock != CLI_NO_COLUMN && table->rows > 0 &&
           strptime(cli_cell(table, 0, clock), "%H:%M", &ignored);
}

bool cli_find_times(const cli_job *job, const cli_table *table, cli_times *times) {
    static const char *const usual[] = {"date",      "time",      "datetime", "date_time",
                                        "date time", "timestamp", NULL};
    const char *named = cli_text(job, "--time");
    if (named && strcmp(named, CLI_RECORD_TIME) == 0 && cli_given(job, "--sites") &&
        cli_find_column(table, named) == CLI_NO_COLUMN) {
        named = NULL;
    }
    *times = (cli_times){.clock_column = CLI_NO_COLUMN};
    times->column = named ? cli_find_column(table, named) : cli_find_any_column(table, usual);
    const size_t clock = cli_find_column(table, "time");
    /* A pilot's dates may be named so as to take each day as one time. */
    const bool joins = !named || !cli_has_option(job, "--period");
    if (joins && clock != times->column && cli_has_clock(table)) {
        times->clock_column = clock;
    } else if (!named && clock != CLI_NO_COLUMN) {
        times->column = clock;
    }
    return times->column != CLI_NO_COLUMN;
}

/* Returns how many rows can be read so; the others get NaN. */
static size_t parse_all(const cli_table *table, size_t column, const char *const *texts,
                        spelling how, krigo_date_order order, double *keys) {
    size_t read = 0;
    for (size_t row = 0; row < table->rows; row++) {
        if (row > 0 && strcmp(texts[row], texts[row - 1]) == 0) {
            keys[row] = keys[row - 1];
        } else if (how == NUMBERS) {
            cli_cell_value(table, row, column, &keys[row]);
        } else {
            keys[row] = krigo_parse_date(texts[row], order);
        }
        read += !isnan(keys[row]);
    }
    return read;
}

static int by_text(const void *texts, size_t i, size_t j) {
    const char *const *text = texts;
    return strcmp(text[i], text[j]);
}

static int by_key(const void *keys, size_t i, size_t j) {
    const double *key = keys;
    return (key[i] > key[j]) - (key[i] < key[j]);
}

static size_t *sorted_rows(cli_job *job, size_t rows, cli_comparison *compare, const void *data) {
    size_t *order = CLI_NEW(job, size_t, rows);
    for (size_t row = 0; row < rows; row++) {
        order[row] = row;
    }
    cli_sort_indices(job, order, rows, compare, data);
    return order;
}

/* A label's key is the first row that has it. */
static void key_labels(cli_job *job, size_t rows, const char **texts, double *keys) {
    const size_t *order = sorted_rows(job, rows, by_text, texts);
    for (size_t k = 0; k < rows; k++) {
        const bool repeated = k > 0 && strcmp(texts[order[k]], texts[order[k - 1]]) == 0;
        keys[order[k]] = repeated ? keys[order[k - 1]] : (double)order[k];
    }
    cli_release(job, order);
}

/* The spelling of most rows, which all that are not empty must then have; LABELS if there is none,
 * or no telling. */
static krigo_status find_keys(cli_job *job, const cli_table *table, size_t column,
                              const char **texts, double *keys, spelling *how,
                              krigo_date_order *order) {
    size_t filled = 0;
    for (size_t row = 0; row < table->rows; row++) {
        filled += !krigo_is_missing(texts[row]);
    }
    size_t most = filled / 2;
    const size_t numbers = parse_all(table, column, texts, NUMBERS, KRIGO_NO_ORDER, keys);
    *how = numbers > most ? NUMBERS : LABELS;
    *order = KRIGO_NO_ORDER;
    most = cli_max(most, numbers);
    const bool ambiguous = most < filled && !krigo_find_date_order(table->rows, texts, order);
    const size_t dates = most < filled ? parse_all(table, column, texts, DATES, *order, keys) : 0;
    *how = dates > most ? DATES : *how;
    most = cli_max(most, dates);
    if (*how != LABELS && most < filled) {
        size_t row = 0;
        parse_all(table, column, texts, *how, *order, keys);
        while (!isnan(keys[row]) || krigo_is_missing(texts[row])) {
            row++;
        }
        return CLI_INVALID(job,
                           "%s: '%s' is not a %s, as most times there are. Correct it, or "
                           "remove the row.",
                           cli_cell_place(job, table, row, column), cli_excerpt(job, texts[row]),
                           *how == NUMBERS ? "number" : "date");
    }
    *how = ambiguous ? LABELS : *how;
    return KRIGO_OK;
}

static krigo_status read_period(cli_job *job, spelling how, const char *example, double *period) {
    const char *text = cli_text(job, "--period");
    if (how == LABELS) {
        return CLI_INVALID(job,
                           "--period needs times that are numbers or unambiguous dates, and those "
                           "like '%s' are not. Write them as 2024-01-31 14:30.",
                           cli_excerpt(job, example));
    }
    *period = krigo_parse_duration(text, how != NUMBERS);
    if (isnan(*period)) {
        return CLI_INVALID(job, "--period is '%s'. %s", cli_excerpt(job, text),
                           how == NUMBERS ? "The times are plain numbers, so give one above 0 too."
                                          : "Give a length such as 30s, 10min, 1h or 7d.");
    }
    return KRIGO_OK;
}

static krigo_status refuse_no_time(cli_job *job, const cli_table *table, size_t row,
                                   size_t column) {
    return CLI_INVALID(job, "%s has no time. Fill it in, or remove the row.",
                       cli_cell_place(job, table, row, column));
}

static void number_times(cli_job *job, const cli_table *table, const char **texts, double *keys,
                         bool merge, cli_times *times) {
    const size_t *order = sorted_rows(job, table->rows, by_key, keys);
    times->of_row = CLI_NEW(job, size_t, table->rows);
    times->names = CLI_NEW(job, const char *, table->rows);
    bool warned = false;
    for (size_t k = 0; k < table->rows; k++) {
        const size_t row = order[k];
        const bool repeated = k > 0 && keys[row] == keys[order[k - 1]];
        if (repeated && !merge && !warned) {
            cli_note(job, "times_repeated",
                     "%s has the time '%s' on both line %zu and line %zu. Rows of equal time were "
                     "kept as separate times.",
                     table->path, cli_excerpt(job, texts[row]), table->lines[order[k - 1]],
                     table->lines[row]);
            warned = true;
        }
        if (!repeated || !merge) {
            times->names[times->count++] = texts[row];
        }
        times->of_row[row] = times->count - 1;
    }
    cli_release(job, order);
}

krigo_status cli_time_of_row(cli_job *job, const cli_table *table, const cli_times *times,
                             size_t row, const char **text) {
    *text = cli_cell(table, row, times->column);
    if (krigo_is_missing(*text)) {
        return refuse_no_time(job, table, row, times->column);
    }
    if (times->clock_column != CLI_NO_COLUMN) {
        *text = cli_format(job, "%s %s", *text, cli_cell(table, row, times->clock_column));
    }
    return KRIGO_OK;
}

krigo_status cli_read_times(cli_job *job, const cli_table *table, bool merge, cli_times *times) {
    const char **texts = CLI_NEW(job, const char *, table->rows);
    double *keys = CLI_NEW(job, double, table->rows);
    for (size_t row = 0; row < table->rows; row++) {
        CLI_TRY(cli_time_of_row(job, table, times, row, &texts[row]));
    }
    spelling how = LABELS;
    CLI_TRY(find_keys(job, table, times->column, texts, keys, &how, &(krigo_date_order){0}));
    if (how == LABELS) {
        key_labels(job, table->rows, texts, keys);
    }
    if (cli_given(job, "--period")) {
        double period = 0;
        CLI_TRY(read_period(job, how, texts[0], &period));
        for (size_t row = 0; row < table->rows; row++) {
            keys[row] = floor(keys[row] / period);
        }
    } else if (how == LABELS) {
        cli_note(job, "times_in_file_order",
                 "Times like '%s' are not numbers or unambiguous dates, so they were taken in the "
                 "order of the file. If that is not their order, write them as 2024-01-31 14:30.",
                 cli_excerpt(job, texts[0]));
    }
    number_times(job, table, texts, keys, merge || cli_given(job, "--period"), times);
    cli_release(job, keys);
    return KRIGO_OK;
}

static bool are_compact_dates(const cli_table *table, size_t column) {
    for (size_t row = 0; row < table->rows; row++) {
        const char *text = cli_cell(table, row, column);
        if (!krigo_is_missing(text) && isnan(krigo_parse_compact_date(text))) {
            return false;
        }
    }
    return true;
}

krigo_status cli_settle_time_axis(cli_job *job, const cli_table *table, size_t column,
                                  krigo_time_axis *axis) {
    const char **texts = CLI_NEW(job, const char *, table->rows);
    double *keys = CLI_NEW(job, double, table->rows);
    size_t example = 0; /* the first that needs an order, if any does */
    for (size_t row = 0; row < table->rows; row++) {
        texts[row] = cli_cell(table, row, column);
    }
    while (example + 1 < table->rows &&
           (krigo_is_missing(texts[example]) ||
            !isnan(krigo_parse_date(texts[example], KRIGO_NO_ORDER)))) {
        example++;
    }
    const char *text = texts[example];
    spelling how = LABELS;
    krigo_date_order order = KRIGO_NO_ORDER;
    CLI_TRY(find_keys(job, table, column, texts, keys, &how, &order));
    cli_release(job, texts);
    cli_release(job, keys);
    if (how == LABELS && krigo_is_missing(text)) {
        return refuse_no_time(job, table, example, column);
    }
    if (how == LABELS) {
        return CLI_INVALID(job, "%s: %s. Write the times as 2024-01-31 14:30, or as numbers.",
                           cli_cell_place(job, table, example, column),
                           cli_format(job,
                                      isnan(krigo_parse_date(text, KRIGO_DAY_FIRST))
                                          ? "'%s' is neither a number nor a date"
                                          : "in '%s' the day or the month may come first",
                                      cli_excerpt(job, text)));
    }
    axis->order = order ? order : axis->order;
    if (!axis->kind) {
        axis->kind = how == NUMBERS && !are_compact_dates(table, column) ? KRIGO_TIME_NUMBERS
                                                                         : KRIGO_TIME_DAYS;
    }
    return KRIGO_OK;
}

double cli_seconds_on_axis(const krigo_time_axis *axis, const char *text) {
    const double seconds = krigo_parse_date(text, axis->order);
    return isnan(seconds) ? krigo_parse_compact_date(text) : seconds;
}

krigo_status cli_read_time(cli_job *job, const cli_table *table, size_t row, size_t column,
                           krigo_time_axis *axis, double *time) {
    const char *text = cli_cell(table, row, column);
    const bool dates = axis->kind == KRIGO_TIME_DAYS;
    if (krigo_is_missing(text)) {
        return refuse_no_time(job, table, row, column);
    }
    if (dates) {
        *time = cli_seconds_on_axis(axis, text) / KRIGO_SECONDS_A_DAY;
    } else {
        cli_cell_value(table, row, column, time);
    }
    if (isnan(*time) && dates && !axis->order) { /* the first table that needs one gives it */
        CLI_TRY(cli_settle_time_axis(job, table, column, axis));
        *time = cli_seconds_on_axis(axis, text) / KRIGO_SECONDS_A_DAY;
    }
    return !isnan(*time)
               ? KRIGO_OK
               : CLI_INVALID(job, "%s: '%s' is not a %s, as the model's times are. Write it as %s.",
                             cli_cell_place(job, table, row, column), cli_excerpt(job, text),
                             !dates                             ? "number"
                             : axis->order == KRIGO_DAY_FIRST   ? "date with the day first"
                             : axis->order == KRIGO_MONTH_FIRST ? "date with the month first"
                                                                : "date",
                             dates ? "2024-01-31 14:30" : "one, in their unit");
}
