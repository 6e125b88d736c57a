#include "io/matrix.h"

#include "io/csv_writer.h"
#include "io/output.h"
#include "io/table.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { BATCH_ROWS = 4096, FULL_DIGITS = 17 };

/* What the file's edges look like, and with that its size. */
typedef struct {
    size_t rows;
    const char **top;
    const char **side;
    bool has_top;
    bool has_side;
} edges;

static bool is_label(const char *text) {
    double value = 0;
    return krigo_parse_cell(text, KRIGO_MARK_POINT, &value) == KRIGO_CELL_TEXT &&
           !cli_is_error(text);
}

/* Whether the words are 0, 1, 2, … or 1, 2, 3, …, as pandas and R number rows and columns. */
static bool counts_up(const char *const *words, size_t count) {
    const size_t first = count > 0 && strcmp(words[0], "1") == 0;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(words[i], cli_shortest((double)(first + i)).text) != 0) {
            return false;
        }
    }
    return count > 0;
}

static bool all_labels(const char *const *words, size_t count) {
    size_t labels = 0;
    for (size_t i = 0; i < count; i++) {
        labels += is_label(words[i]);
    }
    return count > 0 && labels == count;
}

static size_t first_difference(const char *const *a, const char *const *b, size_t count) {
    size_t i = 0;
    while (i < count && strcmp(a[i], b[i]) == 0) {
        i++;
    }
    return i;
}

static bool all_ids(const char *const *words, size_t count) {
    size_t ids = 0;
    for (size_t i = 0; i < count; i++) {
        ids += *words[i] && (is_label(words[i]) || !words[i][strspn(words[i], "0123456789")]);
    }
    return ids == count;
}

/* One stray word or gap among numbers makes no edge of ids; it is refused when the numbers are
 * read. So ids that are numbers must be whole, unless the corner says "id". */
static void judge_edges(edges *e, size_t columns) {
    const char *corner = e->top[0];
    const bool top = all_labels(e->top + 1, columns - 1);
    const bool side = all_labels(e->side + 1, e->rows - 1);
    if (*corner && !is_label(corner)) {
        e->has_top = e->rows == columns + 1 && columns > 2 && counts_up(e->top, columns);
        return;
    }
    const bool mirrored =
        e->rows == columns && first_difference(e->top, e->side, columns) == columns;
    const bool ids = all_ids(e->top + 1, columns - 1) && all_ids(e->side + 1, e->rows - 1);
    const bool headed = top && (side || counts_up(e->side + 1, e->rows - 1));
    if (columns > 1 && e->rows > 1 &&
        (strcasecmp(corner, "id") == 0 || (ids && (!*corner || headed || mirrored)))) {
        e->has_top = e->has_side = true;
    } else {
        e->has_side = side && columns > 1;
        e->has_top = !e->has_side && e->rows > 1 && (top || columns == 1);
    }
}

/* The first pass over the file. */
static krigo_status read_edges(cli_job *job, cli_table *table, edges *e) {
    CLI_TRY(cli_table_load(job, table, BATCH_ROWS));
    e->top = CLI_NEW(job, const char *, table->columns);
    for (size_t j = 0; j < table->columns; j++) {
        e->top[j] = cli_format(job, "%s", cli_cell(table, 0, j));
    }
    e->side = CLI_NEW(job, const char *, table->rows);
    while (table->rows > 0) {
        CLI_RESERVE(job, e->side, e->rows + table->rows);
        for (size_t i = 0; i < table->rows; i++) {
            e->side[e->rows++] = cli_format(job, "%s", cli_cell(table, i, 0));
        }
        CLI_TRY(cli_table_load(job, table, BATCH_ROWS));
    }
    if (table->names) {
        e->has_side = true;
    } else {
        judge_edges(e, table->columns);
    }
    cli_table_rewind(table);
    return KRIGO_OK;
}

static krigo_status read_numbers(cli_job *job, cli_table *table, const edges *e,
                                 krigo_matrix *matrix) {
    double *values = CLI_NEW(job, double, matrix->rows * matrix->columns);
    matrix->values = values;
    for (size_t done = 0; done < e->rows; done += table->rows) {
        CLI_TRY(cli_table_load(job, table, cli_min(BATCH_ROWS, e->rows - done)));
        if (table->rows == 0) {
            return CLI_INVALID(job, "%s changed while it was read. Try again.", table->path);
        }
        for (size_t i = done == 0 && e->has_top; i < table->rows; i++) {
            for (size_t j = e->has_side; j < table->columns; j++) {
                CLI_TRY(cli_cell_number(job, table, i, j, false, values++));
                if (matrix->digits < FULL_DIGITS) {
                    const int digits = cli_significant_digits(cli_cell(table, i, j));
                    matrix->digits = digits > matrix->digits ? digits : matrix->digits;
                }
            }
        }
    }
    matrix->digits = matrix->digits < FULL_DIGITS ? matrix->digits : FULL_DIGITS;
    return KRIGO_OK;
}

static int by_spelling(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char **sorted(cli_job *job, const char *const *words, size_t count) {
    const char **copy = memcpy(CLI_NEW(job, const char *, count), words, count * sizeof *words);
    qsort(copy, count, sizeof *copy, by_spelling);
    return copy;
}

krigo_status cli_require_one_order(cli_job *job, const char *const *a, const char *const *b,
                                   size_t count, const char *what) {
    const size_t at = a && b ? first_difference(a, b, count) : count;
    if (at == count ||
        first_difference(sorted(job, a, count), sorted(job, b, count), count) < count) {
        return KRIGO_OK;
    }
    return CLI_INVALID(job,
                       "%s have the same ids in different orders: number %zu is '%s' in one and "
                       "'%s' in the other. Put them in one order.",
                       what, at + 1, cli_excerpt(job, a[at]), cli_excerpt(job, b[at]));
}

/* Whether a file is blank, or has only one line of names. A pipe could not be read a second time.
 */
static bool is_blank(const char *path) {
    struct stat about;
    const bool lasts = strcmp(path, "-") != 0 && stat(path, &about) == 0 &&
                       (S_ISREG(about.st_mode) || !strcmp(path, "/dev/null"));
    FILE *file = lasts ? fopen(path, "re") : NULL;
    if (!file) {
        return false;
    }
    char line[256];
    bool blank = true;
    for (size_t number = 0; blank && fgets(line, sizeof line, file); number++) {
        const bool spaces = *line && !line[strspn(line, " \t\r\n")];
        line[strcspn(line, "\r\n")] = '\0';
        const bool packed = *line == '\x1F';
        blank =
            spaces || (number == 0 && !packed && !strpbrk(line, "0123456789") && is_label(line));
    }
    blank = blank && !ferror(file);
    fclose(file);
    return blank;
}

krigo_status cli_matrix_read_or_empty(cli_job *job, const char *path, krigo_matrix *matrix) {
    *matrix = (krigo_matrix){0};
    if (!path) {
        return KRIGO_OK;
    }
    if (cli_has_ending(path, ".npy")) {
        return cli_npy_read(job, path, matrix);
    }
    if (is_blank(path)) {
        matrix->values = CLI_NEW(job, double, 1);
        return KRIGO_OK;
    }
    cli_table *table = NULL;
    edges e = {0};
    CLI_TRY(cli_table_open_bare(job, path, &table));
    CLI_TRY(read_edges(job, table, &e));
    matrix->rows = e.rows - e.has_top;
    matrix->columns = table->columns - e.has_side;
    if (e.has_side) {
        matrix->ids = e.side + e.has_top;
    } else if (e.has_top && matrix->rows == matrix->columns) {
        matrix->ids = e.top;
    }
    if (e.has_top && matrix->rows == matrix->columns) {
        CLI_TRY(cli_require_one_order(job, matrix->ids, e.top + e.has_side, matrix->rows,
                                      cli_format(job, "The rows and columns of %s", path)));
    }
    CLI_TRY(read_numbers(job, table, &e, matrix));
    cli_table_unload(job, table);
    return KRIGO_OK;
}

krigo_status cli_matrix_read(cli_job *job, const char *path, krigo_matrix *matrix) {
    CLI_TRY(cli_matrix_read_or_empty(job, path, matrix));
    return path && matrix->rows == 0 ? CLI_INVALID(job, "%s is empty.", path) : KRIGO_OK;
}

krigo_status cli_matrix_start(cli_job *job, size_t rows, size_t columns) {
    if (cli_has_ending(job->result->path, ".npy")) {
        cli_npy_write_header(job->result->stream, rows, columns);
        return KRIGO_OK;
    }
    return cli_require_table_ending(job, ".csv, .tsv or .npy");
}

typedef struct {
    const double *values;
    size_t columns;
} matrix_rows;

static void format_row(const void *data, size_t row, cli_line *line) {
    const matrix_rows *matrix = data;
    for (size_t j = 0; j < matrix->columns; j++) {
        cli_line_number(line, matrix->values[row * matrix->columns + j]);
    }
}

krigo_status cli_matrix_write(cli_job *job, const double *values, size_t rows, size_t columns) {
    if (cli_has_ending(job->result->path, ".npy")) {
        fwrite(values, sizeof *values, rows * columns, job->result->stream);
        return cli_output_check(job, job->result);
    }
    return cli_write_lines(job, rows, columns, format_row, &(matrix_rows){values, columns});
}
