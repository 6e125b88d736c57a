/* A record as the one table of a reading a row that every command takes. */
#include "input/stations.h"

#include "frame/options.h"
#include "input/missing.h"
#include "io/made_table.h"

#include <math.h>

enum { MOST_SITES = 20000, MOST_CELLS = 20000000 };

typedef struct {
    cli_stations record;
    cli_table_maker maker;
    size_t *kept[2]; /* the columns that are taken over: of the sites, and of a long table */
    size_t kept_count[2];
} joining;

static void keep_column(cli_job *job, joining *j, size_t side, size_t column) {
    const cli_table *from = side ? j->record.readings : j->record.sites;
    if (*from->names[column] &&
        cli_find_column(j->maker.table, from->names[column]) == CLI_NO_COLUMN) {
        cli_make_column(job, &j->maker, from->names[column], cli_column_unit(from, column));
        CLI_RESERVE(job, j->kept[side], j->kept_count[side] + 1);
        j->kept[side][j->kept_count[side]++] = column;
    }
}

/* Of two columns with one name the site's is kept, unless that name is the value's. */
static void name_columns(cli_job *job, joining *j, const char *value) {
    const cli_stations *r = &j->record;
    const size_t rival = value ? cli_find_column(r->sites, value) : CLI_NO_COLUMN;
    const bool is_long = r->id_column != CLI_NO_COLUMN;
    const bool own = !is_long || (value && cli_find_column(r->readings, value) != CLI_NO_COLUMN);
    cli_make_column(job, &j->maker, CLI_RECORD_TIME, NULL);
    cli_make_column(job, &j->maker, "id", NULL);
    for (size_t column = 0; column < r->sites->columns; column++) {
        if (column != r->site_id_column && !(own && column == rival)) {
            keep_column(job, j, 0, column);
        }
    }
    for (size_t column = 0; is_long && column < r->readings->columns; column++) {
        if (column != r->id_column && column != r->times.column &&
            column != r->times.clock_column) {
            keep_column(job, j, 1, column);
        }
    }
    if (!is_long) {
        cli_make_column(job, &j->maker, value, NULL);
    }
}

static krigo_status add_row(cli_job *job, joining *j, size_t row, const char *time, size_t site) {
    const cli_stations *r = &j->record;
    cli_make_row(job, &j->maker, r->readings->lines[row]);
    if (r->times.clock_column == CLI_NO_COLUMN) {
        CLI_TRY(cli_copy_cell(job, &j->maker, r->readings, row, r->times.column));
    } else {
        cli_make_cell(job, &j->maker, time);
    }
    cli_make_cell(job, &j->maker, r->ids[site]);
    for (size_t k = 0; k < j->kept_count[0]; k++) {
        CLI_TRY(cli_copy_cell(job, &j->maker, r->sites, site, j->kept[0][k]));
    }
    for (size_t k = 0; k < j->kept_count[1]; k++) {
        CLI_TRY(cli_copy_cell(job, &j->maker, r->readings, row, j->kept[1][k]));
    }
    return KRIGO_OK;
}

/* Its cells are read here, while a fault can still be named by its own column. */
static krigo_status add_wide_row(cli_job *job, joining *j, size_t row, const char *time,
                                 bool gaps) {
    const cli_stations *r = &j->record;
    for (size_t column = 0; column < r->readings->columns; column++) {
        double value = NAN;
        if (r->site_of[column] == CLI_LEFT_OUT) {
            continue;
        }
        CLI_TRY(cli_cell_reading(job, r->readings, row, column, &value, &(int){0}));
        if (gaps || !isnan(value)) {
            CLI_TRY(add_row(job, j, row, time, r->site_of[column]));
            CLI_TRY(cli_copy_cell(job, &j->maker, r->readings, row, column));
        }
    }
    return KRIGO_OK;
}

/* Likewise the usual coordinates, whose fault is on a line of the other file. */
static krigo_status require_places(cli_job *job, const cli_stations *r, size_t entries) {
    const char **names = NULL;
    size_t count = cli_list(job, "--coords", &names);
    size_t axes[2];
    if (count == 0 &&
        krigo_default_coordinates(KRIGO_PLANE, r->sites->columns, r->sites->names, axes)) {
        names = CLI_NEW(job, const char *, count = 2);
        names[0] = r->sites->names[axes[0]];
        names[1] = r->sites->names[axes[1]];
    }
    for (size_t axis = 0; axis < count; axis++) {
        const size_t column = cli_find_column(r->sites, names[axis]);
        for (size_t k = 0; column != CLI_NO_COLUMN && k < entries; k++) {
            const size_t site = r->site_of[k];
            if (site != CLI_LEFT_OUT &&
                !cli_parse_angle(cli_cell(r->sites, site, column), CLI_NO_AXIS).found) {
                CLI_TRY(cli_cell_number(job, r->sites, site, column, false, &(double){0}));
            }
        }
    }
    return KRIGO_OK;
}

krigo_status cli_stations_join(cli_job *job, const char *path, bool gaps, cli_table **table,
                               const char **value) {
    joining j = {0};
    const cli_stations *r = &j.record;
    CLI_TRY(cli_missing_read(job));
    CLI_TRY(cli_stations_read(job, path, MOST_SITES, &j.record));
    const cli_table *readings = r->readings;
    const bool is_long = r->id_column != CLI_NO_COLUMN;
    if (readings->rows > MOST_CELLS / (is_long ? 1 : readings->columns)) {
        return CLI_INVALID(job, "%s has more than the limit of %d readings and gaps. Use a part.",
                           readings->path, MOST_CELLS);
    }
    CLI_TRY(require_places(job, r, is_long ? readings->rows : readings->columns));
    const size_t likely = is_long ? cli_stations_value_column(r) : CLI_NO_COLUMN;
    *value = cli_given(job, "--value") ? cli_text(job, "--value")
             : !is_long                ? "value"
             : likely != CLI_NO_COLUMN ? readings->names[likely]
                                       : NULL;
    if (!is_long && cli_list(job, "--value", &(const char **){NULL}) > 1) {
        return CLI_INVALID(
            job,
            "%s has a column for each site, and so holds one variable. For several, "
            "give a long table with a column for each; or quote a name that has a comma.",
            readings->path);
    }
    j.maker = cli_table_maker_new(job, readings->path);
    name_columns(job, &j, *value);
    for (size_t row = 0; row < readings->rows; row++) {
        const char *time = NULL;
        CLI_TRY(cli_time_of_row(job, readings, &r->times, row, &time));
        if (!is_long) {
            CLI_TRY(add_wide_row(job, &j, row, time, gaps));
        } else if (r->site_of[row] != CLI_LEFT_OUT) {
            CLI_TRY(add_row(job, &j, row, time, r->site_of[row]));
        }
    }
    *table = j.maker.table;
    cli_table_unload(job, r->readings);
    return (*table)->rows > 0 ? KRIGO_OK
                              : CLI_INVALID(job, "%s has no readings at any site.", (*table)->path);
}
