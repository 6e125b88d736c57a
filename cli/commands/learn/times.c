#include "commands/learn/times.h"

#include "frame/options.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef enum { NUMBERS, DAY_FIRST, MONTH_FIRST, LABELS } spelling;

/* For strptime(), each list ending with NULL. Where one begins another, the longer comes first. */
static const char *const DATES[] = {
    "%Y-%m-%d",      "%Y/%m/%d",  "%Y.%m.%d", "%d.%m.%Y",     "%d %b %Y", "%d-%b-%Y",
    "%d%b%Y",        "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%d.%m.%y", "%d-%b-%y",
    "%a, %b %d, %Y", "%Y-%m",     "%b %Y",    "%b-%Y",        NULL};
static const char *const ORDERED_DATES[][5] = {
    [DAY_FIRST] = {"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", NULL},
    [MONTH_FIRST] = {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", NULL}};
static const char *const CLOCKS[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", NULL};

size_t cli_find_any_column(const cli_table *table, const char *const *names) {
    size_t column = CLI_NO_COLUMN;
    for (; *names && column == CLI_NO_COLUMN; names++) {
        column = cli_find_column(table, *names);
    }
    return column;
}

bool cli_find_times(const cli_job *job, const cli_table *table, cli_times *times) {
    static const char *const usual[] = {"date",      "time",      "datetime", "date_time",
                                        "date time", "timestamp", NULL};
    const char *named = cli_text(job, "--time");
    *times = (cli_times){.clock_column = CLI_NO_COLUMN};
    times->column = named ? cli_find_column(table, named) : cli_find_any_column(table, usual);
    const size_t clock = cli_find_column(table, "time");
    if (!named && clock != CLI_NO_COLUMN && clock != times->column) {
        struct tm ignored;
        const bool is_clock = strptime(cli_cell(table, 0, clock), "%H:%M", &ignored) != NULL;
        *(is_clock ? &times->clock_column : &times->column) = clock;
    }
    return times->column != CLI_NO_COLUMN;
}

/* Seconds since midnight UTC; NaN unless all of `text` is a time of day, perhaps with a zone. */
static double parse_clock(const char *text) {
    struct tm parts = {0};
    const char *rest = NULL;
    for (const char *const *format = CLOCKS; *format && !rest; format++) {
        parts = (struct tm){0};
        rest = strptime(text, *format, &parts);
    }
    if (!rest) { /* loggers end a day at 24:00 */
        return strcmp(text, "24:00") == 0 || strcmp(text, "24:00:00") == 0 ? 86400 : NAN;
    }
    double seconds = parts.tm_hour * 3600.0 + parts.tm_min * 60.0 + parts.tm_sec;
    if (*rest == '.' || *rest == ',') {
        for (double place = 0.1; isdigit((unsigned char)*++rest); place /= 10) {
            seconds += place * (*rest - '0');
        }
    }
    rest += strspn(rest, " ");
    rest += strncmp(rest, "UTC", 3) == 0 || strncmp(rest, "GMT", 3) == 0 ? 3 : 0;
    rest = *rest ? strptime(rest, "%z", &parts) : rest;
    return rest && !*rest ? seconds - (double)parts.tm_gmtoff : NAN;
}

static double parse_date_as(const char *text, const char *const *formats) {
    for (; *formats; formats++) {
        struct tm parts = {.tm_mday = 1};
        const char *rest = strptime(text, *formats, &parts);
        if (!rest || parts.tm_year < 1000 - 1900 || !strchr(" T,", *rest)) {
            continue;
        }
        const int day = parts.tm_mday;
        const double midnight = (double)timegm(&parts);
        const double clock = *rest ? parse_clock(rest + strspn(rest, " T,")) : 0;
        if (parts.tm_mday == day && !isnan(clock)) {
            return midnight + clock;
        }
    }
    return NAN;
}

/* Seconds since 1970, or NaN. */
static double parse_date(const char *text, spelling order) {
    const double seconds = parse_date_as(text, DATES);
    return isnan(seconds) ? parse_date_as(text, ORDERED_DATES[order]) : seconds;
}

/* Returns how many rows can be read so; the others get NaN. */
static size_t parse_all(const cli_table *table, size_t column, const char *const *texts,
                        spelling how, double *keys) {
    size_t read = 0;
    for (size_t row = 0; row < table->rows; row++) {
        if (row > 0 && strcmp(texts[row], texts[row - 1]) == 0) {
            keys[row] = keys[row - 1];
        } else if (how == NUMBERS) {
            cli_cell_value(table, row, column, &keys[row]);
        } else {
            keys[row] = parse_date(texts[row], how);
        }
        read += !isnan(keys[row]);
    }
    return read;
}

static int by_text(const void *a, const void *b, void *texts) {
    const size_t i = *(const size_t *)a;
    const size_t j = *(const size_t *)b;
    const int order = strcmp(((const char **)texts)[i], ((const char **)texts)[j]);
    return order ? order : (i > j) - (i < j);
}

static int by_key(const void *a, const void *b, void *keys) {
    const size_t i = *(const size_t *)a;
    const size_t j = *(const size_t *)b;
    const double *key = keys;
    return key[i] != key[j] ? (key[i] > key[j]) - (key[i] < key[j]) : (i > j) - (i < j);
}

static size_t *sorted_rows(cli_job *job, size_t rows,
                           int (*compare)(const void *, const void *, void *), void *data) {
    size_t *order = CLI_NEW(job, size_t, rows);
    for (size_t row = 0; row < rows; row++) {
        order[row] = row;
    }
    qsort_r(order, rows, sizeof *order, compare, data);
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

/* The spelling of most rows, which all must then have; LABELS if there is none, or no telling. */
static krigo_status find_keys(cli_job *job, const cli_table *table, size_t column,
                              const char **texts, double *keys, spelling *how) {
    const size_t rows = table->rows;
    size_t most = rows / 2;
    *how = LABELS;
    for (spelling tried = NUMBERS; tried < LABELS && most < rows; tried++) {
        const size_t read = parse_all(table, column, texts, tried, keys);
        *how = read > most ? tried : *how;
        most = cli_max(most, read);
    }
    if (*how != LABELS && most < rows) {
        size_t row = 0;
        parse_all(table, column, texts, *how, keys);
        while (!isnan(keys[row])) {
            row++;
        }
        return CLI_INVALID(job,
                           "%s: '%s' is not a %s, as most times there are. Correct it, or "
                           "remove the row.",
                           cli_cell_place(job, table, row, column), cli_excerpt(job, texts[row]),
                           *how == NUMBERS ? "number" : "date");
    }
    if (*how == DAY_FIRST) {
        double *other = CLI_NEW(job, double, rows);
        const bool ambiguous = parse_all(table, column, texts, MONTH_FIRST, other) == rows &&
                               memcmp(keys, other, rows * sizeof *keys) != 0;
        *how = ambiguous ? LABELS : *how;
        cli_release(job, other);
    }
    if (*how == LABELS) {
        key_labels(job, rows, texts, keys);
    }
    return KRIGO_OK;
}

static krigo_status read_period(cli_job *job, spelling how, const char *example, double *period) {
    static const char *const units[] = {"s", "min", "h", "d"};
    static const double seconds[] = {1, 60, 3600, 86400};
    const char *text = cli_text(job, "--period");
    if (how == LABELS) {
        return CLI_INVALID(job,
                           "--period needs times that are numbers or unambiguous dates, and those "
                           "like '%s' are not. Write them as 2024-01-31 14:30.",
                           cli_excerpt(job, example));
    }
    char *unit = NULL;
    *period = strtod(text, &unit);
    unit += strspn(unit, " ");
    double scale = how == NUMBERS && !*unit ? 1 : NAN;
    for (size_t k = 0; how != NUMBERS && k < CLI_LENGTH(units); k++) {
        scale = strcmp(unit, units[k]) == 0 ? seconds[k] : scale;
    }
    *period *= scale;
    if (!(*period > 0 && isfinite(*period))) {
        return CLI_INVALID(job, "--period is '%s'. %s", cli_excerpt(job, text),
                           how == NUMBERS ? "The times are plain numbers, so give one above 0 too."
                                          : "Give a length such as 30s, 10min, 1h or 7d.");
    }
    return KRIGO_OK;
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

krigo_status cli_read_times(cli_job *job, const cli_table *table, bool merge, cli_times *times) {
    const char **texts = CLI_NEW(job, const char *, table->rows);
    double *keys = CLI_NEW(job, double, table->rows);
    for (size_t row = 0; row < table->rows; row++) {
        texts[row] = cli_cell(table, row, times->column);
        if (cli_is_missing(texts[row])) {
            return CLI_INVALID(job, "%s has no time. Fill it in, or remove the row.",
                               cli_cell_place(job, table, row, times->column));
        }
        if (times->clock_column != CLI_NO_COLUMN) {
            texts[row] =
                cli_format(job, "%s %s", texts[row], cli_cell(table, row, times->clock_column));
        }
    }
    spelling how = LABELS;
    CLI_TRY(find_keys(job, table, times->column, texts, keys, &how));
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
