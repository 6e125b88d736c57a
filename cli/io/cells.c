/* Finding a table's columns, and the numbers in its cells. */
#include "io/table_source.h"

#include "io/number.h"
#include "io/units.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* The first column from `from` on whose name `compare` takes for `name`. */
static size_t search(const cli_table *table, const char *name, size_t from,
                     int (*compare)(const char *, const char *)) {
    while (from < table->columns && compare(table->names[from], name) != 0) {
        from++;
    }
    return from < table->columns ? from : CLI_NO_COLUMN;
}

const char *cli_column_stem(const cli_table *table, size_t column) {
    return table->source->columns[column].stem;
}

const char *cli_column_unit(const cli_table *table, size_t column) {
    return table->source->columns[column].unit;
}

/* How many columns have the name but for a unit that it lacks or spells otherwise; the first two
 * go to `found`. */
static size_t search_stems(const cli_table *table, const char *name, size_t found[2]) {
    const cli_name_parts wanted = cli_split_name(name);
    size_t count = 0;
    for (size_t column = 0; column < table->columns && count < 2; column++) {
        const cli_column_facts *own = &table->source->columns[column];
        if (own->unit && strncasecmp(own->stem, name, wanted.stem) == 0 &&
            !own->stem[wanted.stem] && (!*wanted.unit || cli_same_unit(wanted.unit, own->unit))) {
            found[count++] = column;
        }
    }
    return count;
}

size_t cli_find_column(const cli_table *table, const char *name) {
    size_t found[2] = {search(table, name, 0, strcmp)};
    *found = *found != CLI_NO_COLUMN ? *found : search(table, name, 0, strcasecmp);
    return *found != CLI_NO_COLUMN || search_stems(table, name, found) == 1 ? *found
                                                                            : CLI_NO_COLUMN;
}

krigo_status cli_column(cli_job *job, const cli_table *table, const char *name, size_t *column) {
    *column = cli_find_column(table, name);
    size_t found[2];
    if (*column == CLI_NO_COLUMN && search_stems(table, name, found) > 1) {
        return CLI_INVALID(job, "In %s, '%s' may mean '%s' or '%s'. Give the name in full.",
                           table->path, cli_excerpt(job, name),
                           cli_excerpt(job, table->names[found[0]]),
                           cli_excerpt(job, table->names[found[1]]));
    }
    if (*column == CLI_NO_COLUMN) {
        return CLI_INVALID(job, "%s has no column '%s'.%s Its columns are %s.", table->path,
                           cli_excerpt(job, name),
                           cli_suggest(job, name, table->names, table->columns),
                           cli_join(job, table->names, table->columns));
    }
    if (!cli_is_utf8(name)) { /* it goes into model files and pictures */
        return CLI_INVALID(job,
                           "In %s, the name of column %zu is not in UTF-8. Save the file in UTF-8, "
                           "or give its --encoding, such as windows-1252.",
                           table->path, *column + 1);
    }
    const bool exact = strcmp(table->names[*column], name) == 0;
    const size_t twin = search(table, name, *column + 1, exact ? strcmp : strcasecmp);
    if (twin != CLI_NO_COLUMN) {
        return CLI_INVALID(job, "In %s, columns %zu and %zu are both called '%s'. Rename one.",
                           table->path, *column + 1, twin + 1, cli_excerpt(job, name));
    }
    return KRIGO_OK;
}

/* A column's own cells decide. The other columns' decide only where they leave no doubt. */
static unsigned marks_of(const cli_table *table, size_t column) {
    const cli_table_source *source = table->source;
    const char separator = source->records->separator;
    if (source->columns[column].marks && !source->bare) {
        return source->columns[column].marks;
    }
    if (separator == ',') {
        return source->file_marks == KRIGO_MARK_COMMA ? KRIGO_MARK_COMMA : 0;
    }
    return source->file_marks == KRIGO_MARK_POINT ? 0 : source->file_marks;
}

/* With no cell to show the mark, semicolons suggest a country that writes decimal commas. */
static bool only_semicolons_tell(const cli_table_source *source) {
    return source->records->separator == ';' && source->file_marks == 0;
}

bool cli_has_decimal_comma(const cli_table *table, size_t column) {
    return marks_of(table, column) == KRIGO_MARK_COMMA || only_semicolons_tell(table->source);
}

static krigo_cell_kind parse_in_column(const cli_table *table, size_t column, const char *text,
                                       double *value) {
    const unsigned marks = marks_of(table, column);
    krigo_cell_kind kind = krigo_parse_cell(text, marks, value);
    const cli_table_source *source = table->source;
    if (kind == KRIGO_CELL_AMBIGUOUS && only_semicolons_tell(source)) {
        kind = krigo_parse_cell(text, KRIGO_MARK_COMMA, value);
    }
    /* 1.234 among decimal commas may be a thousand, or a column pasted from elsewhere. */
    const bool doubtful = (marks == KRIGO_MARK_COMMA && !source->columns[column].marks) ||
                          (source->has_hundreds && only_semicolons_tell(source));
    if (kind == KRIGO_CELL_NUMBER && doubtful && strchr(text, '.')) {
        kind = krigo_parse_cell(text, KRIGO_MARK_POINT | KRIGO_MARK_COMMA, value);
    }
    *value = kind == KRIGO_CELL_NUMBER ? *value : NAN;
    return kind;
}

void cli_allow_angles(const cli_table *table, size_t column, cli_axis axis) {
    table->source->columns[column].axis = axis;
}

static cli_angle angle_in(const cli_table *table, size_t row, size_t column) {
    const cli_axis axis = table->source->columns[column].axis;
    return axis ? cli_parse_angle(cli_cell(table, row, column), axis) : (cli_angle){0};
}

krigo_cell_kind cli_cell_value(const cli_table *table, size_t row, size_t column, double *value) {
    const char *text = cli_cell(table, row, column);
    if (cli_is_machine_written(table, column) && krigo_parse_plain(text, value)) {
        return KRIGO_CELL_NUMBER;
    }
    const krigo_cell_kind kind = parse_in_column(table, column, text, value);
    const cli_angle angle = kind == KRIGO_CELL_TEXT ? angle_in(table, row, column) : (cli_angle){0};
    if (!angle.found || angle.fault) {
        return kind;
    }
    *value = angle.degrees;
    return KRIGO_CELL_NUMBER;
}

const char *cli_cell_place(cli_job *job, const cli_table *table, size_t row, size_t column) {
    const char *name = table->names
                           ? cli_format(job, "'%s'", cli_excerpt(job, table->names[column]))
                           : cli_format(job, "%zu", column + 1);
    return cli_format(job, "%s, %s %zu, column %s", table->path,
                      table->from_gis ? "feature" : "line", table->lines[row], name);
}

bool cli_cell_is_code(const cli_job *job, const cli_table *table, size_t row, size_t column) {
    const cli_missing *missing = &job->missing;
    for (size_t k = 0; k < missing->word_count; k++) {
        if (strcasecmp(cli_cell(table, row, column), missing->words[k]) == 0) {
            return true;
        }
    }
    double value = 0;
    if (missing->number_count > 0 &&
        cli_cell_value(table, row, column, &value) == KRIGO_CELL_NUMBER) {
        krigo_blank_codes(missing->number_count, missing->numbers, 1, &value);
        return isnan(value);
    }
    return false;
}

static krigo_status refuse_cell(cli_job *job, const cli_table *table, size_t row, size_t column,
                                krigo_cell_kind kind, bool may_miss) {
    const char *place = cli_cell_place(job, table, row, column);
    const char *text = cli_excerpt(job, cli_cell(table, row, column));
    if (kind == KRIGO_CELL_MISSING) {
        return CLI_INVALID(job, "%s has no value%s%s%s. Fill it in, or remove the row.", place,
                           *text ? " ('" : "", text, *text ? "')" : "");
    }
    if (kind == KRIGO_CELL_AMBIGUOUS) {
        return CLI_INVALID(job,
                           "%s: in '%s' the mark may set off decimals or thousands. Save the file "
                           "with decimal points and no marks between thousands.",
                           place, text);
    }
    const char *fault = angle_in(table, row, column).fault;
    if (fault) {
        return CLI_INVALID(job, "%s: '%s' is no place, as %s. Correct it, or remove the row.",
                           place, text, fault);
    }
    return CLI_INVALID(job, "%s: '%s' is not a finite number. %s", place, text,
                       krigo_parse_limit(text).side
                           ? "A detection limit cannot stand here, so put the number to use."
                       : may_miss ? "Correct it, or if it means no value, give it to --missing."
                                  : "Correct it, or remove the row.");
}

krigo_status cli_cell_number(cli_job *job, const cli_table *table, size_t row, size_t column,
                             bool may_miss, double *value) {
    if (may_miss && cli_cell_is_code(job, table, row, column)) {
        *value = NAN;
        return KRIGO_OK;
    }
    const krigo_cell_kind kind = cli_cell_value(table, row, column, value);
    return kind == KRIGO_CELL_NUMBER || (kind == KRIGO_CELL_MISSING && may_miss)
               ? KRIGO_OK
               : refuse_cell(job, table, row, column, kind, may_miss);
}

krigo_status cli_cell_reading(cli_job *job, const cli_table *table, size_t row, size_t column,
                              double *value, int *side) {
    const char *text = cli_cell(table, row, column);
    const krigo_limit limit = krigo_parse_limit(text);
    *side = cli_cell_is_code(job, table, row, column) ? 0 : limit.side;
    if (*side == 0) {
        return cli_cell_number(job, table, row, column, true, value);
    }
    if (!*limit.number) {
        return CLI_INVALID(job,
                           "%s: '%s' does not say what the limit is. Write it as in %s, or %s. If "
                           "it means no value, give it to --missing.",
                           cli_cell_place(job, table, row, column), cli_excerpt(job, text),
                           *side < 0 ? "<0.5" : ">100",
                           *side < 0 ? "put the limit in the cell and mark it with --censored"
                                     : "put the number to use");
    }
    const krigo_cell_kind kind = parse_in_column(table, column, limit.number, value);
    return kind == KRIGO_CELL_NUMBER ? KRIGO_OK : refuse_cell(job, table, row, column, kind, true);
}

krigo_status cli_column_numbers(cli_job *job, const cli_table *table, const char *name,
                                bool may_miss, double **values) {
    size_t column = 0;
    CLI_TRY(cli_column(job, table, name, &column));
    *values = CLI_NEW(job, double, table->rows);
    for (size_t row = 0; row < table->rows; row++) {
        CLI_TRY(cli_cell_number(job, table, row, column, may_miss, *values + row));
    }
    return KRIGO_OK;
}

bool cli_is_utf8(const char *text) {
    json_t *value = json_string(text);
    json_decref(value);
    return value != NULL;
}

krigo_status cli_require_utf8(cli_job *job, const cli_table *table, size_t first, size_t end) {
    for (size_t column = first; column < cli_min(end, table->columns); column++) {
        for (size_t row = 0; row < table->rows; row++) {
            if (!cli_is_utf8(cli_cell(table, row, column)) ||
                (row == 0 && !cli_is_utf8(table->names[column]))) {
                return CLI_INVALID(
                    job,
                    "%s is not in UTF-8, which this result needs. Save the file in "
                    "UTF-8, or for a text table give its --encoding, such as windows-1252.",
                    cli_cell_place(job, table, row, column));
            }
        }
    }
    return KRIGO_OK;
}

const char **cli_table_ids(cli_job *job, const cli_table *table) {
    const size_t column = cli_find_column(table, "id");
    const char **ids = CLI_NEW(job, const char *, table->rows);
    for (size_t row = 0; row < table->rows; row++) {
        ids[row] = column == CLI_NO_COLUMN
                       ? cli_format(job, "%zu", table->source->rows_before + row + 1)
                       : cli_cell(table, row, column);
    }
    return ids;
}
