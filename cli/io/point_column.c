/* A column of points in well-known text, read as further columns of coordinates. */
#include "io/table_source.h"

#include "io/wkt.h"

#include <math.h>
#include <string.h>

enum { ROWS_LOOKED_AT = 50, WGS84 = 4326 };

/* The column's first point among the loaded rows, with a z if any of them has one. */
static bool first_point(const cli_table *table, size_t column, cli_point *first) {
    bool found = false;
    for (size_t row = table->rows; row-- > 0;) {
        cli_point point;
        if (cli_parse_point(cli_cell(table, row, column), &point) && !isnan(point.at[0])) {
            point.at[2] = found && isnan(point.at[2]) ? first->at[2] : point.at[2];
            *first = point;
            found = true;
        }
    }
    return found;
}

krigo_status cli_table_add_points(cli_job *job, cli_table *table, long *srid) {
    cli_table_source *source = table->source;
    cli_point first = {0};
    bool found = false;
    CLI_TRY(cli_table_load(job, table, ROWS_LOOKED_AT));
    for (size_t column = 0; column < table->columns; column++) {
        if (!first_point(table, column, &first)) {
            continue;
        }
        if (found) {
            return CLI_INVALID(job, "In %s, both '%s' and '%s' hold points. Keep one.", table->path,
                               cli_excerpt(job, table->names[source->point_column]),
                               cli_excerpt(job, table->names[column]));
        }
        source->point_column = column;
        found = true;
    }
    cli_table_rewind(table);
    *srid = source->srid = first.srid;
    const char *names[] = {*srid == WGS84 ? "lon" : "x", *srid == WGS84 ? "lat" : "y", "z"};
    const bool z = !isnan(first.at[2]) && cli_find_column(table, "z") == CLI_NO_COLUMN;
    for (size_t axis = 0; found && axis < 2U + z; axis++) {
        const size_t taken = cli_find_column(table, names[axis]);
        if (taken != CLI_NO_COLUMN) { /* as an attribute of a GIS file gives way */
            source->columns[taken].stem = table->names[taken] =
                cli_format(job, "%s_input", table->names[taken]);
        }
        cli_name_column(job, table, names[axis]);
        source->added++;
    }
    return KRIGO_OK;
}

size_t cli_point_axes(const cli_table *table) {
    return table->source->added ? table->columns - table->source->added : CLI_NO_COLUMN;
}

krigo_status cli_append_point(cli_job *job, const cli_table *table) {
    const cli_table_source *source = table->source;
    cli_records *record = source->records;
    const char *text = cli_record_cell(record, source->point_column);
    cli_point point;
    const bool found = cli_parse_point(text, &point);
    if (found ? point.srid != source->srid : !krigo_is_missing(text)) {
        return CLI_INVALID(job, "%s, line %zu: '%s' is not %s. Correct it, or remove the row.",
                           table->path, record->line, cli_excerpt(job, text),
                           found ? "in the reference system of the first point"
                                 : "one point, such as POINT (10.5 45.25)");
    }
    record->count = table->columns - source->added;
    for (size_t axis = 0; axis < source->added; axis++) {
        const double at = point.at[axis];
        cli_record_append(record, isnan(at) ? "" : cli_shortest(at).text);
    }
    return KRIGO_OK;
}
