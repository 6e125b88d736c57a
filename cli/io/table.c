/* Loading a table's names and rows. */
#include "io/table_source.h"

#include "io/gslib.h"
#include "io/input.h"
#include "io/number.h"

#include <string.h>
#include <strings.h>

enum { BATCH_BYTES = 16 << 20, EVIDENCE_CELLS = 4096, FEWEST_EVIDENCE_ROWS = 50 };

static cli_table *new_table(cli_job *job, const cli_table_text *text) {
    cli_table *table = CLI_NEW(job, cli_table, 1);
    table->path = text->path;
    table->source = CLI_NEW(job, cli_table_source, 1);
    table->source->records = cli_records_new(job, text->path, text->stream);
    table->source->from_sheet = text->from_sheet;
    return table;
}

/* R's write.table quotes its names, and gives the column of row labels none. */
static bool lacks_corner(const cli_table_source *source) {
    const cli_records *header = source->records;
    return header->separator != ',' && header->quoted && header->count + 1 == source->usual;
}

/* Finds the columns, and the first row. */
static krigo_status lay_out(cli_job *job, cli_table *table) {
    cli_table_source *source = table->source;
    cli_records *records = source->records;
    const cli_dialect dialect = table->from_gis
                                    ? (cli_dialect){0}
                                    : cli_find_table(records, !source->bare, source->from_sheet);
    source->usual = dialect.usual;
    source->first_row = records->next;
    CLI_TRY(cli_records_next(records));
    source->header_line = records->line;
    if (records->count == 0) {
        return CLI_INVALID(job, "%s is empty.", table->path);
    }
    const bool corner = lacks_corner(source);
    if (source->bare && !corner) {
        table->columns = cli_record_width(records);
        source->columns = CLI_NEW(job, cli_column_facts, table->columns);
    } else {
        cli_table_rewind(table);
        CLI_TRY(cli_read_header(job, table, corner, dialect.merged));
    }
    cli_table_rewind(table);
    return KRIGO_OK;
}

krigo_status cli_table_start_gis(cli_job *job, const char *path, FILE *csv, cli_table **table) {
    *table = new_table(job, &(cli_table_text){.path = path, .stream = csv});
    (*table)->from_gis = true;
    return lay_out(job, *table);
}

krigo_status cli_table_open_named(cli_job *job, const char *path, cli_table **table) {
    cli_table_text text;
    CLI_TRY(cli_open_table_text(job, path, &text));
    cli_table_source *source = (*table = new_table(job, &text))->source;
    const char **names = NULL;
    source->usual = text.from_sheet ? 0 : cli_gslib_names(source->records, &names);
    for (size_t i = 0; i < source->usual; i++) {
        cli_name_column(job, *table, names[i]);
    }
    source->first_row = source->records->next;
    source->header_line = 2; /* where GSLIB counts its columns */
    return source->usual > 0 ? KRIGO_OK : lay_out(job, *table);
}

krigo_status cli_table_open_bare(cli_job *job, const char *path, cli_table **table) {
    cli_table_text text;
    CLI_TRY(cli_open_table_text(job, path, &text));
    *table = new_table(job, &text);
    (*table)->source->bare = true;
    return lay_out(job, *table);
}

void cli_table_rewind(cli_table *table) {
    cli_records_seek(table->source->records, table->source->first_row);
    table->source->rows_before = table->rows = 0;
    table->whole = false;
}

/* A row may differ from the names only by empty cells at its end, and only as most rows do. */
static krigo_status check_width(cli_job *job, const cli_table *table) {
    const cli_records *record = table->source->records;
    const size_t count = record->count;
    const size_t stored = table->columns - table->source->added;
    if (count == stored ||
        (count > stored && count == table->source->usual && cli_record_width(record) <= stored)) {
        return KRIGO_OK;
    }
    const char *cure = "Give every row a cell in each column, if only an empty one or NA.";
    if ((count > stored || stored == 2) && record->separator == ',') {
        cure = "Write numbers with a decimal point, and put quotes around text that holds a comma.";
    } else if (count > stored) {
        cure = "Put quotes around text that holds the separator.";
    }
    return CLI_INVALID(job, "%s, line %zu has %zu cell%s, but line %zu has %zu. %s", table->path,
                       record->line, count, cli_plural(count), table->source->header_line, stored,
                       cure);
}

/* "# 2" may be a label as well as a row put aside. */
static void warn_of_comment(cli_job *job, const cli_table *table) {
    const cli_records *record = table->source->records;
    if (!table->source->named_comment && record->count == table->columns - table->source->added &&
        record->count > 1 && cli_looks_measured(cli_record_cell(record, 1))) {
        table->source->named_comment = true;
        cli_note(job, "comments_left_out",
                 "Line %zu of %s starts with #, so it is left out, as are any like it.",
                 record->line, table->path);
    }
}

static bool is_totals(const char *label) {
    static const char *const words[] = {"total", "totals", "grand total", "sum", "mean", "average"};
    for (size_t i = 0; *label >= 'A' && i < CLI_LENGTH(words); i++) {
        if (strcasecmp(label, words[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* A spreadsheet's last row of sums would pass for a site far away. */
static krigo_status refuse_totals(cli_job *job, const cli_table *table) {
    const size_t line = table->source->totals_line;
    if (line == 0 || table->source->bare) {
        return KRIGO_OK;
    }
    return CLI_INVALID(job,
                       "%s, line %zu looks like a row of totals. Remove it, or if it is a true "
                       "row, give it another label.",
                       table->path, line);
}

static void gather_marks(cli_table *table) {
    cli_table_source *source = table->source;
    const size_t wanted = cli_max(EVIDENCE_CELLS / table->columns, FEWEST_EVIDENCE_ROWS);
    const size_t step = cli_max(table->rows / wanted, 1);
    const size_t columns = source->bare ? cli_min(table->columns, 100) : table->columns;
    for (size_t column = 0; column < columns; column++) {
        bool hundreds = false;
        bool point = false;
        for (size_t row = 0; row < table->rows; row += step) {
            const char *cell = cli_cell(table, row, column);
            if (cli_is_machine_written(table, column) && krigo_parse_plain(cell, &(double){0})) {
                continue;
            }
            const krigo_limit limit = krigo_parse_limit(cell);
            cell = limit.side ? limit.number : cell;
            const unsigned mark = krigo_decimal_mark(cell);
            source->columns[column].marks |= mark;
            source->file_marks |= mark;
            hundreds = hundreds || (strspn(cell, "0123456789") == 3 && !cell[3]);
            point = point || strchr(cell, '.');
        }
        source->has_hundreds = source->has_hundreds || (hundreds && point);
    }
}

krigo_status cli_table_load(cli_job *job, cli_table *table, size_t most) {
    cli_table_source *source = table->source;
    const cli_records *record = source->records;
    const size_t columns = table->columns;
    size_t length = 0;
    source->rows_before += table->rows;
    table->rows = 0;
    table->whole = false;
    while (table->rows < most && (most == SIZE_MAX || length < BATCH_BYTES)) {
        CLI_TRY(cli_records_next(source->records));
        if (record->count == 0) {
            CLI_TRY(refuse_totals(job, table));
            table->whole = source->rows_before == 0;
            break;
        }
        if (!table->from_gis && cli_is_comment(record, source->usual)) {
            warn_of_comment(job, table);
            continue;
        }
        CLI_TRY(check_width(job, table));
        CLI_TRY(source->added ? cli_append_point(job, table) : KRIGO_OK);
        source->totals_line = !table->from_gis && is_totals(record->text) ? record->line : 0;
        const size_t row = table->rows++;
        CLI_RESERVE(job, table->lines, row + 1)
        [row] = table->from_gis ? source->rows_before + row + 1 : record->line;
        CLI_RESERVE(job, table->row_starts, row + 1)[row] = length;
        CLI_RESERVE(job, table->cell_starts, (row + 1) * columns);
        CLI_RESERVE(job, table->text, length + record->length);
        memcpy(table->cell_starts + row * columns, record->starts, columns * sizeof(uint32_t));
        memcpy(table->text + length, record->text, record->length);
        length += record->length;
    }
    if (table->rows + source->rows_before == 0) {
        return CLI_INVALID(job, "%s is empty but for the column names on line %zu.", table->path,
                           source->header_line);
    }
    gather_marks(table);
    return KRIGO_OK;
}

void cli_table_unload(cli_job *job, cli_table *table) {
    cli_release(job, table->lines);
    cli_release(job, table->text);
    cli_release(job, table->row_starts);
    cli_release(job, table->cell_starts);
    *table = (cli_table){.path = table->path,
                         .columns = table->columns,
                         .names = table->names,
                         .from_gis = table->from_gis,
                         .source = table->source};
}
