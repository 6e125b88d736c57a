#include "io/made_table.h"

#include "io/number.h"
#include "io/table_source.h"

#include <math.h>
#include <string.h>

cli_table_maker cli_table_maker_new(cli_job *job, const char *path) {
    cli_table *table = CLI_NEW(job, cli_table, 1);
    table->path = path;
    table->source = CLI_NEW(job, cli_table_source, 1);
    table->source->records = CLI_NEW(job, cli_records, 1);
    table->source->records->separator = ',';
    table->source->from_sheet = true; /* whose numbers a program has written too */
    return (cli_table_maker){.table = table};
}

void cli_make_column(cli_job *job, cli_table_maker *maker, const char *name, const char *unit) {
    cli_name_column(job, maker->table, name);
    if (unit) {
        maker->table->source->columns[maker->table->columns - 1].unit = unit;
    }
}

void cli_make_row(cli_job *job, cli_table_maker *maker, size_t line) {
    cli_table *table = maker->table;
    const size_t row = table->rows++;
    CLI_RESERVE(job, table->lines, table->rows)[row] = line;
    CLI_RESERVE(job, table->row_starts, table->rows)[row] = maker->length;
    CLI_RESERVE(job, table->cell_starts, table->rows * table->columns);
}

void cli_make_cell(cli_job *job, cli_table_maker *maker, const char *text) {
    cli_table *table = maker->table;
    const size_t size = strlen(text) + 1;
    table->cell_starts[maker->cells++] =
        (uint32_t)(maker->length - table->row_starts[table->rows - 1]);
    CLI_RESERVE(job, table->text, maker->length + size);
    memcpy(table->text + maker->length, text, size);
    maker->length += size;
}

krigo_status cli_copy_cell(cli_job *job, cli_table_maker *maker, const cli_table *from, size_t row,
                           size_t column) {
    const char *text = cli_cell(from, row, column);
    const krigo_limit limit = krigo_parse_limit(text);
    double value = NAN, plain = NAN;
    int side = 0;
    const bool is_plain = krigo_parse_plain(text, &plain);
    if ((cli_cell_value(from, row, column, &value) == KRIGO_CELL_AMBIGUOUS && is_plain) ||
        (limit.side && cli_looks_numeric(limit.number))) {
        CLI_TRY(cli_cell_reading(job, from, row, column, &value, &side));
    }
    if (isnan(value) || (is_plain && value == plain)) {
        cli_make_cell(job, maker, text);
        return KRIGO_OK;
    }
    char respelt[sizeof(cli_numeral) + 1];
    (void)snprintf(respelt, sizeof respelt, "%s%s",
                   side < 0 ? "<"
                   : side   ? ">"
                            : "",
                   cli_shortest(value).text);
    cli_make_cell(job, maker, respelt);
    return KRIGO_OK;
}

cli_table *cli_table_pick(cli_job *job, const cli_table *table, const size_t *rows, size_t count) {
    cli_table *part = CLI_NEW(job, cli_table, 1);
    *part = *table;
    part->rows = count;
    part->lines = CLI_NEW(job, size_t, count);
    part->row_starts = CLI_NEW(job, size_t, count);
    part->cell_starts = CLI_NEW(job, uint32_t, count * table->columns);
    for (size_t i = 0; i < count; i++) {
        part->lines[i] = table->lines[rows[i]];
        part->row_starts[i] = table->row_starts[rows[i]];
        memcpy(part->cell_starts + i * table->columns,
               table->cell_starts + rows[i] * table->columns, table->columns * sizeof(uint32_t));
    }
    return part;
}
