/* Tables with named columns: delimited text as people save it, a sheet, or the points of a GIS
 * file. */
#ifndef CLI_IO_TABLE_H
#define CLI_IO_TABLE_H

#include "base/job.h"
#include "io/angle.h"
#include "io/number.h"

#include <stdio.h>

#define CLI_NO_COLUMN SIZE_MAX

typedef struct cli_table {
    const char *path;
    size_t columns;
    const char **names;
    bool from_gis; /* then the first two columns are the geometry, and lines count features */

    /* The rows that are loaded. */
    size_t rows;
    bool whole;    /* they are all that the file has */
    size_t *lines; /* each row's line in the file */
    char *text;
    size_t *row_starts;
    uint32_t *cell_starts;

    struct cli_table_source *source;
} cli_table;

/* Read the names: of a text file or a workbook, and of the CSV that was made from a GIS file. */
krigo_status cli_table_open_named(cli_job *job, const char *path, cli_table **table);
krigo_status cli_table_start_gis(cli_job *job, const char *path, FILE *csv, cli_table **table);

/* Before any rows are loaded: if a column holds points in well-known text, adds the columns x, y
 * and perhaps z, or for SRID=4326 lon and lat. *srid is 0 if they name no system. */
krigo_status cli_table_add_points(cli_job *job, cli_table *table, long *srid);

/* The first of those columns, or CLI_NO_COLUMN. */
size_t cli_point_axes(const cli_table *table);

/* From now on the column's numbers may be written in degrees, minutes and seconds. */
void cli_allow_angles(const cli_table *table, size_t column, cli_axis axis);

/* Replaces the loaded rows with the next ones, at most `most` of them (SIZE_MAX: all); after the
 * last, `rows` is 0. A table with no rows at all is refused. */
krigo_status cli_table_load(cli_job *job, cli_table *table, size_t most);
void cli_table_rewind(cli_table *table);

/* Frees the loaded rows. */
void cli_table_unload(cli_job *job, cli_table *table);

/* Opens a matrix file: the first row stays a row and `names` is NULL, unless that row
 * plainly heads a column of labels. */
krigo_status cli_table_open_bare(cli_job *job, const char *path, cli_table **table);

/* Trimmed and unquoted. */
static inline const char *cli_cell(const cli_table *table, size_t row, size_t column) {
    return table->text + table->row_starts[row] + table->cell_starts[row * table->columns + column];
}

/* The first column of that name, in any letter case; else the only one that has it but for a unit,
 * as "zinc (mg/kg)" has zinc; else CLI_NO_COLUMN. */
size_t cli_find_column(const cli_table *table, const char *name);

/* The name without a unit, and the unit in or beneath the name, which may be NULL. */
const char *cli_column_stem(const cli_table *table, size_t column);
const char *cli_column_unit(const cli_table *table, size_t column);

/* Refuses a name that is absent, listing what there is, that two columns share, or not UTF-8. */
krigo_status cli_column(cli_job *job, const cli_table *table, const char *name, size_t *column);

/* NaN if the cell is not a number. */
krigo_cell_kind cli_cell_value(const cli_table *table, size_t row, size_t column, double *value);

/* Whether the column's numbers are written with a decimal comma. */
bool cli_has_decimal_comma(const cli_table *table, size_t column);

/* Whether the cell holds one of the codes in job->missing. */
bool cli_cell_is_code(const cli_job *job, const cli_table *table, size_t row, size_t column);

/* Refuses text, naming file, line, column and text. If `may_miss`, a missing value or such a code
 * is NaN. */
krigo_status cli_cell_number(cli_job *job, const cli_table *table, size_t row, size_t column,
                             bool may_miss, double *value);

/* As cli_cell_number() with `may_miss`, but a cell such as <0.5 or >100 gives its limit, and
 * sets *side to −1 or 1; else that is 0. */
krigo_status cli_cell_reading(cli_job *job, const cli_table *table, size_t row, size_t column,
                              double *value, int *side);

/* As cli_cell_number(), for all loaded rows of the column of that name. */
krigo_status cli_column_numbers(cli_job *job, const cli_table *table, const char *name,
                                bool may_miss, double **values);

/* For each loaded row: its `id` cell, or if there is no such column its number from 1. */
const char **cli_table_ids(cli_job *job, const cli_table *table);

/* For output that cannot carry other bytes: refuses a name or loaded cell that is not UTF-8, in
 * the columns from `first` to before `end`. */
krigo_status cli_require_utf8(cli_job *job, const cli_table *table, size_t first, size_t end);
bool cli_is_utf8(const char *text);

/* "wells.csv, line 7, column 'depth'" */
const char *cli_cell_place(cli_job *job, const cli_table *table, size_t row, size_t column);

#endif
