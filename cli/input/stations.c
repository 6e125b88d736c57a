#include "input/stations.h"

#include "frame/options.h"
#include "gis/gis.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const char *const ID_NAMES[] = {"id",         "site",   "site_id",   "station",
                                       "station_id", "sensor", "sensor_id", NULL};

/* In a wide table, sensor_m is a site and no column of ids. */
static size_t find_ids(const cli_table *table, const char *const *names) {
    for (; *names; names++) {
        const size_t column = cli_find_column(table, *names);
        if (column != CLI_NO_COLUMN && strcasecmp(table->names[column], *names) == 0) {
            return column;
        }
    }
    return CLI_NO_COLUMN;
}

/* A GIS numbers its features unasked, so an attribute that names the sites comes before those. */
static size_t find_id_column(const cli_job *job, const cli_table *table) {
    const size_t first = find_ids(table, ID_NAMES);
    const size_t other = find_ids(table, ID_NAMES + 1);
    const cli_field *fields = cli_point_columns(job, table->path);
    const bool numbered = fields && other != CLI_NO_COLUMN && fields[first].is_key &&
                          fields[first].type == CLI_FIELD_INTEGER;
    return numbered ? other : first;
}

/* Spreadsheets turn 007 into 7, and R puts an X before a name that is a number. */
static bool is_respelling(const char *name, const char *id) {
    double a = 0;
    double b = 0;
    return strcasecmp(name, id) == 0 || (krigo_parse_plain(name + (name[0] == 'X'), &a) &&
                                         krigo_parse_plain(id, &b) && a == b && fabs(a) < 1e15);
}

/* Returns how many sites `name` may stand for, and the first two in `rows`. */
static size_t match_id(const cli_stations *record, const char *name, size_t rows[2]) {
    size_t found = 0;
    for (int exact = 1; exact >= 0 && found == 0; exact--) {
        for (size_t row = 0; row < record->sites->rows && found < 2; row++) {
            if (exact ? strcmp(name, record->ids[row]) == 0
                      : is_respelling(name, record->ids[row])) {
                rows[found++] = row;
            }
        }
    }
    return found;
}

static bool is_site(const cli_stations *record, const char *name) {
    return match_id(record, name, (size_t[2]){0});
}

/* `row` is where a long table has the name; a wide one has it as a column's. */
static krigo_status find_site(const cli_stations *record, const char *name, size_t row,
                              size_t *site) {
    cli_job *job = record->job;
    *site = CLI_LEFT_OUT;
    for (size_t k = 0; k < record->excluded_count; k++) {
        if (strcmp(name, record->excluded[k]) == 0) {
            record->was_excluded[k] = true;
            return KRIGO_OK;
        }
    }
    size_t rows[2];
    const size_t found = match_id(record, name, rows);
    if (found == 0) {
        const char *place = record->id_column == CLI_NO_COLUMN
                                ? cli_format(job, "%s has a column", record->readings->path)
                                : cli_format(job, "%s, line %zu has the site",
                                             record->readings->path, record->readings->lines[row]);
        if (record->site_id_column == CLI_NO_COLUMN) {
            return CLI_INVALID(
                job,
                "%s '%s', but %s has no column 'id'. Name its column of site ids with "
                "--id; there are %s.",
                place, cli_excerpt(job, name), record->sites->path,
                cli_join(job, record->sites->names, record->sites->columns));
        }
        return CLI_INVALID(job,
                           "%s '%s', but %s has no site with that id.%s Add the site, or "
                           "leave its readings out with --exclude.",
                           place, cli_excerpt(job, name), record->sites->path,
                           cli_suggest(job, name, record->ids, record->sites->rows));
    }
    if (found > 1) {
        return CLI_INVALID(job,
                           "In %s, both line %zu and line %zu have the id '%s'. Give each "
                           "site its own.",
                           record->sites->path, record->sites->lines[rows[0]],
                           record->sites->lines[rows[1]], cli_excerpt(job, name));
    }
    *site = rows[0];
    return KRIGO_OK;
}

static bool is_time_column(const cli_stations *record, size_t column) {
    return column == record->times.column || column == record->times.clock_column;
}

/* Row numbers, or the empty cells after a trailing separator. */
static bool is_nameless(const cli_stations *record, size_t column) {
    bool empty = true;
    for (size_t row = 0; column > 0 && empty && row < record->readings->rows; row++) {
        empty = !*cli_cell(record->readings, row, column);
    }
    return !*record->readings->names[column] && empty;
}

size_t cli_stations_value_column(const cli_stations *record) {
    const cli_table *table = record->readings;
    size_t others = 0;
    size_t found = 0;
    for (size_t column = 0; column < table->columns; column++) {
        if (!is_time_column(record, column) && column != record->id_column &&
            !is_nameless(record, column)) {
            found = column;
            others++;
        }
    }
    return others == 1 ? found : cli_find_column(table, "value");
}

static krigo_status find_columns(cli_stations *record) {
    cli_job *job = record->job;
    const cli_table *table = record->readings;
    record->id_column = find_id_column(record->job, table);
    const char *id = cli_text(job, "--id"); /* of either table, or both */
    if (id && (cli_find_column(table, id) != CLI_NO_COLUMN ||
               cli_find_column(record->sites, id) == CLI_NO_COLUMN)) {
        CLI_TRY(cli_column(job, table, id, &record->id_column));
    }
    if (!cli_find_times(job, table, &record->times)) {
        if (cli_given(job, "--time")) {
            return cli_column(job, table, cli_text(job, "--time"), &record->times.column);
        }
        static const char *const counters[] = {"",    "t",    "epoch", "step", "hour",
                                               "day", "week", "month", "year", NULL};
        const bool counts_time = cli_find_any_column(table, counters) == 0;
        if (!counts_time || is_site(record, table->names[0]) ||
            (record->id_column != CLI_NO_COLUMN && !*table->names[0])) {
            return CLI_INVALID(job,
                               "%s has no column 'time'. Add one, or name it with --time; its "
                               "columns are %s.",
                               table->path, cli_join(job, table->names, table->columns));
        }
        record->times.column = 0;
        cli_note(job, "times_in_first_column", "The times are those in the first column.");
    }
    if (record->id_column == CLI_NO_COLUMN && cli_find_column(table, "value") != CLI_NO_COLUMN &&
        !is_site(record, "value")) {
        return CLI_INVALID(job,
                           "%s seems to have one reading a row, but no column 'id'. Name the "
                           "column of site ids with --id.",
                           table->path);
    }
    return KRIGO_OK;
}

static krigo_status match_columns(cli_stations *record) {
    const cli_table *table = record->readings;
    record->site_of = CLI_NEW(record->job, size_t, table->columns);
    for (size_t column = 0; column < table->columns; column++) {
        record->site_of[column] = CLI_LEFT_OUT;
        if (!is_time_column(record, column) && !is_nameless(record, column)) {
            const char *stem = cli_column_stem(table, column);
            const bool by_stem = !is_site(record, table->names[column]) && is_site(record, stem);
            CLI_TRY(find_site(record, by_stem ? stem : table->names[column], 0,
                              &record->site_of[column]));
        }
        for (size_t other = 0; record->site_of[column] != CLI_LEFT_OUT && other < column; other++) {
            if (record->site_of[other] == record->site_of[column]) {
                return CLI_INVALID(record->job,
                                   "In %s, columns %zu and %zu both belong to site '%s'. "
                                   "Remove one.",
                                   table->path, other + 1, column + 1,
                                   cli_excerpt(record->job, table->names[column]));
            }
        }
    }
    return KRIGO_OK;
}

static krigo_status match_rows(cli_stations *record, size_t most_sites) {
    const cli_table *table = record->readings;
    json_t *known =
        json_object(); /* as a hash table: id → site + 1, which wraps CLI_LEFT_OUT to 0 */
    cli_own_json(record->job, known);
    record->site_of = CLI_NEW(record->job, size_t, table->rows);
    for (size_t row = 0; row < table->rows; row++) {
        const char *name = cli_cell(table, row, record->id_column);
        const json_t *seen = json_object_get(known, name);
        if (seen) {
            record->site_of[row] = (size_t)json_integer_value(seen) - 1;
            continue;
        }
        if (!*name) {
            return CLI_INVALID(record->job, "%s has no site id. Fill it in, or remove the row.",
                               cli_cell_place(record->job, table, row, record->id_column));
        }
        CLI_TRY(find_site(record, name, row, &record->site_of[row]));
        const json_int_t entry = (json_int_t)record->site_of[row] + 1;
        if (json_object_set_new_nocheck(known, name, json_integer(entry)) != 0) {
            cli_out_of_memory(record->job);
        }
        if (json_object_size(known) > most_sites + record->excluded_count) {
            return CLI_INVALID(record->job,
                               "%s has readings from more than %zu sites, which is the "
                               "limit. Use a part of them.",
                               table->path, most_sites);
        }
    }
    return KRIGO_OK;
}

krigo_status cli_stations_read(cli_job *job, const char *path, size_t most_sites,
                               cli_stations *record) {
    *record = (cli_stations){.job = job};
    CLI_TRY(cli_table_read(job, cli_text(job, "--sites"), &record->sites));
    size_t id_column =
        cli_find_any_column(record->sites, (const char *[]){cli_text(job, "--id"), NULL});
    id_column = id_column == CLI_NO_COLUMN ? find_id_column(job, record->sites) : id_column;
    record->site_id_column = id_column;
    CLI_TRY(cli_require_utf8(job, record->sites, id_column, id_column + 1));
    record->ids = cli_table_ids(job, record->sites);
    for (size_t row = 0; id_column != CLI_NO_COLUMN && row < record->sites->rows; row++) {
        record->ids[row] = cli_cell(record->sites, row, id_column);
    }
    record->excluded_count = cli_list(job, "--exclude", &record->excluded);
    record->was_excluded = CLI_NEW(job, bool, record->excluded_count);

    CLI_TRY(cli_table_read(job, path, &record->readings));
    CLI_TRY(find_columns(record));
    const bool is_long = record->id_column != CLI_NO_COLUMN;
    CLI_TRY(is_long ? match_rows(record, most_sites) : match_columns(record));
    for (size_t k = 0; k < record->excluded_count; k++) {
        if (!record->was_excluded[k]) {
            return CLI_INVALID(job,
                               "--exclude names '%s', but %s has no such site. Spell it as "
                               "that file does, once.",
                               cli_excerpt(job, record->excluded[k]), record->readings->path);
        }
    }
    return KRIGO_OK;
}
