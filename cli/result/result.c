#include "result/format.h"

#include "gis/gis.h"
#include "input/coordinates.h"
#include "io/csv_writer.h"
#include "io/output.h"
#include "report/look.h"

#include <string.h>
#include <strings.h>

static bool is_taken(const cli_result *result, const char *name, size_t from) {
    for (size_t j = from; j < result->leading + result->layout.count; j++) {
        if (strcasecmp(result->names[j], name) == 0) {
            return true;
        }
    }
    return false;
}

static void name_columns(cli_job *job, cli_result *result) {
    const cli_result_layout *layout = &result->layout;
    const char *const *own = NULL;
    size_t count = 0;
    if (layout->table) {
        own = layout->table->names;
        count = layout->table->columns;
    } else if (layout->model) {
        own = layout->model->spec.coordinate_names;
        count = layout->model->spec.dimensions;
    }
    result->leading = layout->ids + count;
    const char **names = CLI_NEW(job, const char *, result->leading + layout->count);
    result->names = names;
    for (size_t j = 0; j < result->leading + layout->count; j++) {
        names[j] = j >= result->leading ? layout->names[j - result->leading]
                   : j < layout->ids    ? layout->id_name ? layout->id_name : "id"
                                        : own[j - layout->ids];
    }
    for (size_t j = 0; j < result->leading; j++) {
        const char *name = names[j];
        if (is_taken(result, name, result->leading) ||
            (layout->ids && j > 0 && !strcasecmp(name, names[0]))) {
            do {
                name = cli_format(job, "%s_input", name);
            } while (is_taken(result, name, 0));
        }
        names[j] = name;
    }
}

/* A number is written with a decimal point, whatever the table had; all else stays as it was. */
static void pass_cell(const cli_table *table, size_t row, size_t column, bool coordinate,
                      cli_line *line) {
    const char *text = cli_cell(table, row, column);
    const bool comma = cli_has_decimal_comma(table, column);
    if (!comma && cli_line_numeral(line, text)) {
        return;
    }
    double value = 0;
    const bool respell =
        coordinate ? comma || text[strspn(text, "0123456789.-")] : comma && strchr(text, ',');
    if (respell && cli_cell_value(table, row, column, &value) == KRIGO_CELL_NUMBER) {
        cli_line_number(line, value);
    } else {
        cli_line_text(line, text);
    }
}

static void pass_attribute(const cli_field *attribute, const char *text, cli_line *line) {
    const bool boolean = attribute->type == CLI_FIELD_BOOLEAN && *text;
    cli_line_text(line, !boolean ? text : *text == '0' ? "false" : "true");
}

bool cli_row_date(const cli_rows *rows, size_t site, size_t axis, cli_numeral *text) {
    const cli_result_layout *layout = &rows->result->layout;
    const krigo_sites *sites = &rows->batch->sites;
    const bool date = layout->model->spec.time == KRIGO_TIME_DAYS && axis + 1 == sites->dimensions;
    if (date) {
        *text = cli_time_text(KRIGO_TIME_DAYS, sites->coordinates[site * sites->dimensions + axis],
                              layout->grid && layout->grid->stacks[CLI_TIMES].clock);
    }
    return date;
}

static bool ends_in(const char *name, const char *word) {
    return strlen(name) >= strlen(word) && strcmp(name + strlen(name) - strlen(word), word) == 0;
}

/* What a terminal rounds number j by: the sd that follows its variable's mean. */
static double error_of(const cli_rows *rows, size_t row, size_t j) {
    const cli_result_layout *layout = &rows->result->layout;
    if (strstr(layout->names[j], "sim_")) { /* its spread is not at hand, so it keeps six digits */
        return 1e-4 * fabs(cli_row_number(rows, row, j));
    }
    if (strcmp(layout->names[j], "above") == 0) {
        return 0.01;
    }
    /* A zone's total and its area above a limit have no sd, but an interval of about four. */
    for (size_t k = j > 2 ? j - 2 : 0; layout->zones && k <= j && k + 2 < layout->count; k++) {
        if (ends_in(layout->names[k + 1], "_lower")) {
            return (cli_row_number(rows, row, k + 2) - cli_row_number(rows, row, k + 1)) / 4;
        }
    }
    for (size_t k = cli_min(j + 1, layout->count - 1); k > 0; k--) {
        if (ends_in(layout->names[k - 1], "mean") && ends_in(layout->names[k], "sd")) {
            return cli_row_number(rows, row, k);
        }
    }
    return NAN;
}

static void make_row(const void *data, size_t row, cli_line *line) {
    const cli_rows *rows = data;
    const cli_result *result = rows->result;
    const cli_table *table = result->layout.table;
    const krigo_sites *sites = &rows->batch->sites;
    const size_t dimensions = result->layout.model && !result->layout.zones ? sites->dimensions : 0;
    const size_t site = cli_row_site(rows, row);
    if (result->layout.ids) {
        cli_line_text(line, cli_row_id(rows, row));
    }
    for (size_t j = 0; table && j < table->columns; j++) {
        bool coordinate = false;
        for (size_t axis = 0; axis < dimensions; axis++) {
            coordinate = coordinate || result->coordinate_columns[axis] == j;
        }
        if (result->attributes && !coordinate) {
            pass_attribute(&result->attributes[j], cli_cell(table, cli_row_source(rows, row), j),
                           line);
        } else {
            pass_cell(table, cli_row_source(rows, row), j, coordinate, line);
        }
    }
    for (size_t axis = 0; !table && axis < dimensions; axis++) {
        cli_numeral date;
        if (cli_row_date(rows, site, axis, &date)) {
            cli_line_text(line, date.text);
        } else {
            cli_line_number(line, sites->coordinates[site * dimensions + axis]);
        }
    }
    for (size_t j = 0; j < result->layout.count; j++) {
        cli_line_estimate(line, cli_row_number(rows, row, j),
                          cli_line_rounds(line) ? error_of(rows, row, j) : NAN);
    }
}

static void make_header(const void *data, size_t row, cli_line *line) {
    const cli_result *result = data;
    (void)row;
    for (size_t j = 0; j < result->leading + result->layout.count; j++) {
        cli_line_text(line, result->names[j]);
    }
}

static krigo_status write_table(cli_job *job, const cli_rows *rows) {
    const cli_result *result = rows->result;
    return cli_write_lines(job, rows->count, result->leading + result->layout.count, make_row,
                           rows);
}

static krigo_status open_vectors(cli_job *job, cli_result *result) {
    return cli_has_levels(&look_of_figures()->contours) ? cli_open_contours(job, result)
                                                        : cli_open_features(job, result);
}

krigo_status cli_result_open(cli_job *job, const cli_result_layout *layout, cli_result **result) {
    static const struct {
        const char *endings;
        krigo_status (*open)(cli_job *job, cli_result *result);
    } formats[] = {{".tif .tiff", cli_open_geotiff},
                   {".nc", cli_open_netcdf},
                   {".vti", cli_open_vtk},
                   {".geojson", open_vectors},
                   {".gpkg", open_vectors}};
    cli_result *own = *result = CLI_NEW(job, cli_result, 1);
    own->layout = *layout;
    if (layout->grid && layout->grid->columns == 0) {
        own->layout.grid = NULL;
    }
    if (layout->table && layout->model && !layout->zones) {
        CLI_TRY(cli_coordinate_columns(job, layout->table, &layout->model->spec,
                                       own->coordinate_columns));
    }
    own->attributes = layout->zones ? layout->zones->fields
                      : layout->table && layout->table->from_gis
                          ? cli_point_columns(job, layout->table->path)
                          : NULL;
    name_columns(job, own);
    const char *path = job->result->path;
    const char *choice = own->layout.grid ? ".csv, .tsv, .tif, .nc, .vti, .geojson or .gpkg"
                                          : ".csv, .tsv, .geojson or .gpkg";
    for (size_t k = 0; k < CLI_LENGTH(formats); k++) {
        if (cli_has_ending(path, formats[k].endings)) {
            CLI_TRY(cli_require_ending(job, job->result, formats[k].endings, choice));
            return formats[k].open(job, own);
        }
    }
    CLI_TRY(cli_require_ending(job, job->result, CLI_TABLE_ENDINGS, choice));
    own->write = write_table;
    return cli_write_lines(job, 1, 1, make_header, own);
}

krigo_status cli_result_write(cli_job *job, cli_result *result, const cli_batch *batch,
                              const double *const *columns, size_t stride) {
    if (result->layout.table && result->write != write_table) {
        CLI_TRY(cli_require_utf8(job, result->layout.table, 0, SIZE_MAX));
    }
    cli_rows rows = {result, batch, columns, stride, batch->sites.count, NULL};
    if (result->layout.table && batch->span > rows.count) {
        size_t *sites = CLI_NEW(job, size_t, batch->span);
        for (size_t row = 0; row < batch->span; row++) {
            sites[row] = CLI_NO_SITE;
        }
        for (size_t i = 0; i < rows.count; i++) {
            sites[batch->rows[i]] = i;
        }
        rows.sites = sites;
        rows.count = batch->span;
    }
    const krigo_status status = result->write(job, &rows);
    cli_release(job, rows.sites);
    return status;
}

krigo_status cli_result_close(cli_job *job, cli_result *result) {
    return result->close ? result->close(job, result) : KRIGO_OK;
}
