/* A result's rows as points or zones with typed attributes. */
#include "result/format.h"

#include "input/coordinates.h"
#include "io/output.h"

#include <string.h>
#include <strings.h>

enum { MOST_FIELDS = 1990, BATCH_ROWS = 1 << 16, EXACT_DIGITS = 15 };

/* 007, and a number too long for a double, are codes. */
static cli_field_type type_of_cell(const cli_table *table, size_t row, size_t column) {
    const char *text = cli_cell(table, row, column);
    const size_t digits = strspn(text, "0123456789");
    double value = 0;
    const krigo_cell_kind kind = cli_cell_value(table, row, column, &value);
    if (kind == KRIGO_CELL_MISSING) {
        return CLI_FIELD_INTEGER;
    }
    if (kind != KRIGO_CELL_NUMBER || (digits > 1 && *text == '0') || digits > EXACT_DIGITS) {
        return CLI_FIELD_TEXT;
    }
    return strpbrk(text, ".,eE") || fabs(value) > 1e15 || value != floor(value) ? CLI_FIELD_REAL
                                                                                : CLI_FIELD_INTEGER;
}

static void widen_types(const cli_table *table, cli_field *fields) {
    for (size_t j = 0; j < table->columns; j++) {
        for (size_t row = 0; row < table->rows && fields[j].type != CLI_FIELD_TEXT; row++) {
            const cli_field_type type = type_of_cell(table, row, j);
            fields[j].type = type > fields[j].type ? type : fields[j].type;
        }
    }
}

/* A table that is still to be streamed is read through once more. */
static krigo_status find_types(cli_job *job, const cli_table *table, cli_field *fields) {
    for (size_t j = 0; j < table->columns; j++) {
        fields[j].type = CLI_FIELD_INTEGER;
    }
    if (table->rows > 0) {
        widen_types(table, fields);
        return KRIGO_OK;
    }
    cli_table pass = {.path = table->path, .columns = table->columns, .source = table->source};
    do {
        CLI_TRY(cli_table_load(job, &pass, BATCH_ROWS));
        widen_types(&pass, fields);
    } while (pass.rows > 0);
    cli_table_rewind(&pass);
    cli_table_unload(job, &pass);
    return KRIGO_OK;
}

static void name_field(cli_job *job, cli_field *fields, size_t j, const char *name) {
    fields[j].name = *name ? name : "unnamed";
    for (size_t other = 0; other < j; other++) {
        if (strcasecmp(fields[other].name, fields[j].name) == 0) {
            name_field(job, fields, j, cli_format(job, "%s_%zu", fields[j].name, j + 1));
        }
    }
}

static void fill_fields(const cli_rows *rows, size_t row, cli_field *field, double point[2],
                        cli_numeral *date) {
    const cli_result *result = rows->result;
    const cli_table *table = result->layout.table;
    const krigo_sites *sites = &rows->batch->sites;
    const size_t site = cli_row_site(rows, row);
    if (result->layout.ids) {
        field++->text = cli_row_id(rows, row);
    }
    for (size_t axis = 0; !result->layout.zones && axis < 2; axis++) {
        if (table) {
            cli_cell_value(table, cli_row_source(rows, row), result->coordinate_columns[axis],
                           &point[axis]);
        } else {
            point[axis] = sites->coordinates[site * sites->dimensions + axis];
        }
    }
    for (size_t axis = 0; !table && axis < sites->dimensions; axis++, field++) {
        field->number = sites->coordinates[site * sites->dimensions + axis];
        field->text = cli_row_date(rows, site, axis, date) ? date->text : NULL;
    }
    for (size_t j = 0; table && j < table->columns; j++, field++) {
        if (field->type == CLI_FIELD_TEXT ||
            (result->attributes && field->type != CLI_FIELD_REAL)) {
            const char *text = cli_cell(table, cli_row_source(rows, row), j);
            field->text = *text || !field->has_nulls ? text : NULL;
            field->number = NAN;
        } else {
            cli_cell_value(table, cli_row_source(rows, row), j, &field->number);
        }
    }
    for (size_t j = 0; j < result->layout.count; j++) {
        field[j].number = cli_row_number(rows, row, j);
    }
}

static krigo_status write_points(cli_job *job, const cli_rows *rows) {
    cli_features *features = rows->result->state;
    const cli_zones *zones = rows->result->layout.zones;
    for (size_t row = 0; row < rows->count; row++) {
        double point[2];
        cli_numeral date;
        fill_fields(rows, row, features->fields, point, &date);
        const cli_shape own = {1, &(cli_path){1, point, false}};
        CLI_TRY(features->add(
            job, features,
            zones ? &zones->shapes[zones->table->lines[cli_row_source(rows, row)] - 1] : &own));
    }
    return KRIGO_OK;
}

static krigo_status finish(cli_job *job, cli_result *result) {
    cli_features *features = result->state;
    return features->finish(job, features);
}

krigo_status cli_open_features(cli_job *job, cli_result *result) {
    const cli_result_layout *layout = &result->layout;
    const size_t count = result->leading + layout->count;
    if (!layout->model || cli_place_axes(&layout->model->spec) < 2) {
        return CLI_INVALID(job, "A GIS file needs sites with two coordinates. Let -o end in .csv.");
    }
    if (count > MOST_FIELDS) {
        return CLI_INVALID(job,
                           "The result has %zu columns, and the limit for a GIS file is %d. "
                           "Let -o end in .csv.",
                           count, MOST_FIELDS);
    }
    cli_features *features = CLI_NEW(job, cli_features, 1);
    *features = (cli_features){.count = count,
                               .fields = CLI_NEW(job, cli_field, count),
                               .kind = layout->zones ? CLI_POLYGONS : CLI_POINTS,
                               .layer = layout->zones ? "zones" : "points"};
    for (size_t j = 0; j < count; j++) {
        features->fields[j].type = j < layout->ids ? CLI_FIELD_TEXT : CLI_FIELD_REAL;
        if (result->attributes && j >= layout->ids && j < result->leading) {
            features->fields[j] = result->attributes[j - layout->ids];
        }
        name_field(job, features->fields, j, result->names[j]);
    }
    if (!layout->table && layout->model->spec.time == KRIGO_TIME_DAYS) {
        features->fields[result->leading - 1].type = CLI_FIELD_TEXT;
    }
    if (layout->table && !result->attributes) {
        CLI_TRY(find_types(job, layout->table, features->fields + layout->ids));
    }
    result->state = features;
    result->write = write_points;
    result->close = finish;
    return cli_has_ending(job->result->path, ".gpkg") ? cli_start_geopackage(job, features)
                                                      : cli_start_geojson(job, features);
}
