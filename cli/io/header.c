/* A table's names and units. */
#include "io/table_source.h"

#include "io/number.h"
#include "io/units.h"

#include <string.h>

typedef struct {
    const char **cells; /* with room for one more */
    size_t count;
    size_t line;
    bool hash;
} row;

/* Copies the current record. NumPy starts its names with a #, and where spaces separate, they also
 * stand between a name and its unit. */
static row copy_row(const cli_records *record, size_t usual) {
    cli_job *job = record->job;
    const bool spaced = record->separator == ' ';
    const size_t width = record->count == usual ? usual : cli_record_width(record);
    row r = {CLI_NEW(job, const char *, width + 1), 0, record->line, width && *record->text == '#'};
    const size_t skip = spaced && width > 1 && strcmp(record->text, "#") == 0;
    for (size_t i = skip; i < width; i++) {
        const char *cell = cli_record_cell(record, i);
        cell += i == 0 && r.hash && cell[1] ? 1 + strspn(cell + 1, " ") : 0;
        const bool unit = spaced && width - skip > usual && r.count > 0 && strspn(cell, "([") &&
                          !strpbrk(r.cells[r.count - 1], "([");
        r.count -= unit;
        r.cells[r.count] =
            unit ? cli_format(job, "%s %s", r.cells[r.count], cell) : cli_format(job, "%s", cell);
        r.count++;
    }
    return r;
}

/* What follows a # was typed by hand, and may have another separator than the rows. */
static krigo_status read_row(cli_records *records, size_t usual, row *r) {
    const cli_bookmark start = records->next;
    CLI_TRY(cli_records_next(records));
    *r = copy_row(records, usual);
    const cli_bookmark end = records->next;
    const char own = records->separator;
    const char *message = records->job->message;
    bool fits = !r->hash || usual < 2 || (r->count == usual && own != ' ');
    for (const char *separator = "\t;|, "; !fits && *separator; separator++) {
        records->separator = *separator;
        cli_records_seek(records, start);
        if (cli_records_next(records) == KRIGO_OK && records->next.offset == end.offset) {
            const row other = copy_row(records, usual);
            fits = other.count == usual;
            *r = fits ? other : *r;
        }
        cli_records_seek(records, end);
    }
    records->separator = own;
    records->job->message = message;
    return KRIGO_OK;
}

static bool is_all_numbers(const row *r) {
    size_t numbers = 0;
    size_t width = 0;
    for (size_t i = 0; i < r->count; i++) {
        numbers += cli_looks_measured(r->cells[i]);
        width = *r->cells[i] ? i + 1 : width;
    }
    return numbers > 0 && numbers == width;
}

/* A row of readings has a number somewhere, if only a coordinate. A row of units has none, and at
 * least half of what it has above the numbers of the `next` row are known units. */
static bool is_units(const row *r, const row *next) {
    size_t known = 0;
    size_t words = 0;
    for (size_t i = 0; i < r->count; i++) {
        if (cli_is_datum(r->cells[i])) {
            return false;
        }
        if (i < next->count && cli_is_datum(next->cells[i]) && !krigo_is_missing(r->cells[i])) {
            known += cli_is_unit(r->cells[i]);
            words++;
        }
    }
    return known > 0 && 2 * known >= words;
}

static const char *bare_unit(cli_job *job, const char *cell) {
    const size_t length = strlen(cell);
    const bool bracketed = strspn(cell, "([") && strcspn(cell, ")]") == length - 1;
    const char *unit = bracketed ? cli_format(job, "%.*s", (int)length - 2, cell + 1) : cell;
    return krigo_is_missing(unit) ? NULL : unit;
}

void cli_name_column(cli_job *job, cli_table *table, const char *name) {
    cli_table_source *source = table->source;
    const cli_name_parts parts = cli_split_name(name);
    const size_t column = table->columns++;
    CLI_RESERVE(job, table->names, table->columns)[column] = name;
    CLI_RESERVE(job, source->columns, table->columns)
    [column] = *parts.unit
                   ? (cli_column_facts){.stem = cli_format(job, "%.*s", (int)parts.stem, name),
                                        .unit = cli_format(job, "%s", parts.unit)}
                   : (cli_column_facts){.stem = name};
}

/* A cell that is merged down leaves the `lower` one empty, or has its unit there. */
static void merge_rows(cli_job *job, row *names, const row *lower) {
    for (size_t i = 0; i < cli_min(names->count, lower->count); i++) {
        const char *cell = lower->cells[i];
        const bool grouped = !*names->cells[i] || (i + 1 < names->count && !*names->cells[i + 1]);
        const char *unit = !grouped && cli_is_unit(cell) ? bare_unit(job, cell) : NULL;
        if (*cell) {
            names->cells[i] = unit ? cli_format(job, "%s (%s)", names->cells[i], unit) : cell;
        }
    }
}

static krigo_status refuse_nameless(cli_job *job, const cli_table *table, const row *r) {
    return CLI_INVALID(job,
                       "%s has no column names: line %zu holds only numbers. Add a first line such "
                       "as x,y,value.",
                       table->path, r->line);
}

static krigo_status read_units(cli_job *job, cli_table *table, const row *names) {
    cli_table_source *source = table->source;
    row units;
    row next;
    CLI_TRY(read_row(source->records, source->usual, &units));
    if (names->hash && names->count != source->usual && is_all_numbers(&units)) {
        return refuse_nameless(job, table, &units);
    }
    const cli_bookmark end = source->records->next;
    CLI_TRY(read_row(source->records, source->usual, &next));
    if (units.count > table->columns || !is_units(&units, &next)) {
        return KRIGO_OK;
    }
    /* Between spaces an empty cell leaves no trace, so a short row cannot be matched to names. */
    const bool matched = units.count == table->columns || source->records->separator != ' ';
    for (size_t i = 0; matched && i < units.count; i++) {
        const char *unit = bare_unit(job, units.cells[i]);
        source->columns[i].unit = unit ? unit : source->columns[i].unit;
    }
    source->first_row = end;
    cli_say(job, "Units", "line %zu of %s holds units, and is no row", units.line, table->path);
    return KRIGO_OK;
}

krigo_status cli_read_header(cli_job *job, cli_table *table, bool corner, bool merged) {
    cli_table_source *source = table->source;
    row names;
    CLI_TRY(read_row(source->records, source->usual, &names));
    if (!source->bare && is_all_numbers(&names)) {
        return refuse_nameless(job, table, &names);
    }
    if (merged) {
        row lower;
        CLI_TRY(read_row(source->records, source->usual, &lower));
        merge_rows(job, &names, &lower);
        cli_say(job, "Names", "from lines %zu and %zu of %s", names.line, lower.line, table->path);
    }
    if (corner) {
        cli_name_column(job, table, "");
    }
    for (size_t i = 0; i < names.count; i++) {
        cli_name_column(job, table, names.cells[i]);
    }
    source->first_row = source->records->next;
    return source->bare || table->from_gis ? KRIGO_OK : read_units(job, table, &names);
}
