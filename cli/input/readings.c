/* Readings: the sites of a table that have a value. */
#include "input/sites.h"

#include "input/screen.h"
#include "input/stations.h"
#include "io/made_table.h"
#include "io/matrix.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { LINES_NAMED = 10 };

const cli_option_group cli_time_options = {
    "Readings over time",
    (const cli_option[]){
        {"--time", "COL", CLI_TEXT,
         "A last coordinate: numbers, or dates, whose lags are counted in days."},
        {"--sites", "SITES", CLI_INPUT,
         "Each site's id and coordinates. OBS then has a time column and one column for each id; "
         "or one reading a row, as time, id and value."},
        {"--id", "COL", CLI_TEXT, "With --sites: the column of ids, in either table. Default: id."},
        {"--exclude", "ID[,ID...]", CLI_TEXT, "With --sites: leave out these sites' readings."},
        {0}}};

/* Rows to be named in one warning. */
typedef struct {
    size_t count;
    const char *lines[LINES_NAMED + 1];
} roll;

static void enrol(cli_job *job, roll *r, size_t line) {
    if (r->count < LINES_NAMED) {
        r->lines[r->count] = cli_format(job, "%zu", line);
    }
    r->count++;
}

/* "lines 3, 5 and 8 of wells.csv" */
static const char *call_roll(cli_job *job, roll *r, const cli_table *table) {
    if (r->count > LINES_NAMED) {
        r->lines[LINES_NAMED] = cli_format(job, "%zu more", r->count - LINES_NAMED);
    }
    return cli_format(job, "%s%s %s of %s", table->from_gis ? "feature" : "line",
                      cli_plural(r->count),
                      cli_join(job, r->lines, cli_min(r->count, LINES_NAMED + 1)), table->path);
}

/* Warns of them, unless they are the gaps that the job is to fill. So is a row that lacks only some
 * of several variables. */
static void sort_rows_left_out(cli_job *job, cli_readings *r, const bool *empty) {
    roll no_value = {0};
    roll no_covariate = {0};
    size_t *gaps = cli_given(job, "--gaps") ? CLI_NEW(job, size_t, r->table->rows) : NULL;
    size_t gap_count = 0;
    for (size_t row = 0, site = 0; row < r->table->rows; row++) {
        const bool read = site < r->batch.sites.count && r->batch.rows[site] == row;
        site += read;
        if (gaps && (empty[row] || cli_lacks_a_variable(&r->cells, row))) {
            gaps[gap_count++] = row;
        }
        if (!read && !(gaps && empty[row])) {
            enrol(job, empty[row] ? &no_value : &no_covariate, r->table->lines[row]);
        }
    }
    r->gaps = gaps ? cli_table_pick(job, r->table, gaps, gap_count) : NULL;
    cli_release(job, gaps);
    if (no_value.count > 0) {
        cli_note(job, "rows_left_out", "Left out for want of a value: %s.",
                 call_roll(job, &no_value, r->table));
    }
    if (no_covariate.count > 0) {
        cli_note(job, "rows_left_out", "Left out for want of a covariate: %s.",
                 call_roll(job, &no_covariate, r->table));
    }
}

/* The first readings are what later tables' numbers are held against. */
static void keep_as_sound(cli_model *model, const krigo_readings *readings) {
    const krigo_sites *sites = &readings->sites;
    model->sites = *sites;
    model->values = (cli_sound){sites->count, readings->values};
    model->noise_sd = (cli_sound){sites->noise_sd ? sites->count : 0, sites->noise_sd};
    for (size_t k = 0; k < sites->covariate_count; k++) {
        const double *numbers = sites->covariates[k].numbers;
        model->covariates[k].sound = (cli_sound){numbers ? sites->count : 0, numbers};
    }
}

static bool is_stated_limit(const krigo_model_spec *spec, double value) {
    return (spec->has_min && value == spec->min) || (spec->has_max && value == spec->max);
}

/* A limit is no code, however it stands out. */
static krigo_status screen_values(cli_job *job, const cli_model *model, const cli_readings *r,
                                  size_t column) {
    const krigo_model_spec *spec = &model->spec;
    const size_t n = r->batch.sites.count;
    double *plain = CLI_NEW(job, double, n);
    for (size_t i = 0; i < n; i++) {
        const double value = r->readings.values[i];
        const bool at_limit = is_stated_limit(spec, value) ||
                              (r->readings.other_ends && r->readings.other_ends[i] != value);
        plain[i] = at_limit ? NAN : value;
    }
    if (!r->groups.index) {
        CLI_TRY(cli_screen_column(job, r->table, column, r->batch.rows, n, plain, model->values));
    }
    /* Another group may be another analyte, of quite another size. */
    for (size_t g = 0; g < r->groups.labels.count; g++) {
        const size_t *members = r->partition.members + r->partition.starts[g];
        const size_t count = cli_group_size(&r->partition, g);
        const size_t *rows = cli_pick(job, r->batch.rows, sizeof *rows, members, count);
        const double *own = cli_pick(job, plain, sizeof *own, members, count);
        CLI_TRY(cli_screen_column(job, r->table, column, rows, count, own, model->values));
        cli_release(job, rows);
        cli_release(job, own);
    }
    cli_release(job, plain);
    return KRIGO_OK;
}

/* Each variable's values are judged by themselves. */
static krigo_status screen_variables(cli_job *job, const krigo_model_spec *spec,
                                     const cli_readings *r, const cli_variable_cells *cells) {
    double *plain = CLI_NEW(job, double, r->batch.sites.count);
    for (size_t v = 0; v < spec->variable_count; v++) {
        for (size_t i = 0; i < r->batch.sites.count; i++) {
            const double value = cells->values[v][r->batch.rows[i]], *others = cells->other_ends[v];
            plain[i] = is_stated_limit(spec, value) || (others && others[r->batch.rows[i]] != value)
                           ? NAN
                           : value;
        }
        CLI_TRY(cli_screen_column(job, r->table, cli_find_column(r->table, spec->variable_names[v]),
                                  r->batch.rows, r->batch.sites.count, plain, (cli_sound){0}));
    }
    cli_release(job, plain);
    return KRIGO_OK;
}

static krigo_status require_filled(cli_job *job, const char *name, const cli_readings *r) {
    size_t column = 0;
    CLI_TRY(cli_column(job, r->table, name, &column));
    for (size_t i = 0; i < r->batch.sites.count; i++) {
        if (cli_cell_is_code(job, r->table, r->batch.rows[i], column)) {
            return CLI_INVALID(job, "%s has no value. Fill it in, or remove the row.",
                               cli_cell_place(job, r->table, r->batch.rows[i], column));
        }
        CLI_TRY(cli_cell_number(job, r->table, r->batch.rows[i], column, false, &(double){0}));
    }
    return KRIGO_OK;
}

static krigo_status take_readings(cli_job *job, cli_model *model, cli_readings *r) {
    const cli_table *table = r->table;
    const char *name = model->spec.value_name;
    if (!name) {
        return CLI_INVALID(job,
                           "Name the measured quantity with --value. The columns of %s are %s.",
                           table->path, cli_join(job, table->names, table->columns));
    }
    double *values = NULL, *other_ends = NULL;
    const size_t several = model->spec.variable_count;
    CLI_TRY(several ? cli_read_variable_cells(job, &model->spec, table, &r->cells, &values)
                    : cli_read_values(job, &model->spec, table, &values, &other_ends));
    bool *empty = CLI_NEW(job, bool, table->rows);
    for (size_t row = 0; row < table->rows; row++) {
        empty[row] = isnan(values[row]);
    }
    CLI_TRY(cli_sites_read(job, model, table, values, &r->batch));
    r->batch.span = 0;
    r->readings =
        (krigo_readings){.sites = r->batch.sites, .values = values, .other_ends = other_ends};
    for (size_t i = 0; other_ends && i < r->batch.sites.count; i++) {
        other_ends[i] = other_ends[r->batch.rows[i]];
    }
    if (r->batch.sites.count == 0) {
        return CLI_INVALID(job, "No row of %s has a value in column '%s'%s.", table->path, name,
                           model->spec.covariate_count ? " and every covariate" : "");
    }
    const size_t column = cli_find_column(table, name);
    if (r->groups.index) {
        CLI_TRY(cli_partition_rows(job, &r->groups, table, r->batch.rows, r->batch.sites.count,
                                   &r->partition));
    }
    CLI_TRY(several ? screen_variables(job, &model->spec, r, &r->cells)
                    : screen_values(job, model, r, column));
    CLI_TRY(model->spec.exposure_name ? require_filled(job, model->spec.exposure_name, r)
                                      : KRIGO_OK);
    sort_rows_left_out(job, r, empty);
    cli_release(job, empty);
    if (model->values.count == 0) {
        keep_as_sound(model, &r->readings);
    } else {
        CLI_TRY(cli_screen_targets(job, model, &model->sites, &r->batch.sites));
    }
    CLI_TRY(cli_screen_readings(job, model, r));
    if (several) {
        r->readings = cli_variable_readings(job, &r->cells, &r->batch.sites, r->batch.rows);
    }
    return KRIGO_OK;
}

/* One sd for all, under a saved model whose noise goes by row. */
static void share_noise(cli_job *job, cli_readings *r) {
    double *sds = CLI_NEW(job, double, r->batch.sites.count);
    const double sd = cli_number(job, "--noise-sd", 0);
    for (size_t i = 0; i < r->batch.sites.count; i++) {
        sds[i] = sd;
    }
    r->readings.sites.noise_sd = r->batch.sites.noise_sd = sds;
}

/* The matrix may have a row for each row of the table, or only for each reading. */
static krigo_status read_noise_matrix(cli_job *job, cli_readings *r) {
    const char *path = cli_text(job, "--noise-cov");
    const size_t count = r->batch.sites.count;
    krigo_matrix noise;
    CLI_TRY(cli_require(job, "--noise-cov", "the model was fitted with a noise matrix"));
    CLI_TRY(cli_matrix_read(job, path, &noise));
    if (noise.rows != noise.columns || (noise.rows != r->table->rows && noise.rows != count)) {
        return CLI_INVALID(job,
                           "%s is %zu × %zu, but %s has %zu rows. Give one row and one column "
                           "for each.",
                           path, noise.rows, noise.columns, r->table->path, r->table->rows);
    }
    if (noise.ids && cli_find_column(r->table, "id") != CLI_NO_COLUMN) {
        const char **ids = cli_table_ids(job, r->table);
        for (size_t i = 0; noise.rows == count && i < count; i++) {
            ids[i] = ids[r->batch.rows[i]];
        }
        CLI_TRY(cli_require_one_order(job, ids, noise.ids, noise.rows,
                                      cli_format(job, "%s and %s", r->table->path, path)));
    }
    double *kept = (double *)noise.values;
    for (size_t i = 0; noise.rows != count && i < count; i++) {
        for (size_t j = 0; j < count; j++) {
            kept[i * count + j] = kept[r->batch.rows[i] * noise.columns + r->batch.rows[j]];
        }
    }
    r->readings.noise_covariance = kept;
    return KRIGO_OK;
}

/* A record's time is an axis unless *by names it, under its old name or its new. */
static krigo_status read_table(cli_job *job, const char *path, cli_table **table,
                               cli_model_columns *columns, const char **by) {
    const char *time = cli_text(job, "--time");
    const bool by_time = *by && time && strcasecmp(*by, time) == 0;
    if (cli_given(job, "--sites")) {
        CLI_TRY(cli_stations_join(job, path, cli_given(job, "--gaps"), table, &columns->value));
        const bool renamed =
            *by && cli_find_column(*table, *by) == CLI_NO_COLUMN && strcasecmp(*by, "date") == 0;
        *by = by_time || renamed ? CLI_RECORD_TIME : *by;
        columns->time = *by && strcasecmp(*by, CLI_RECORD_TIME) == 0 ? NULL : CLI_RECORD_TIME;
        return KRIGO_OK;
    }
    if (cli_given(job, "--id") || cli_given(job, "--exclude")) {
        return CLI_INVALID(job, "--id and --exclude go with --sites SITES. Give it, or drop them.");
    }
    if (by_time) {
        return CLI_INVALID(job,
                           "--time makes one model of all times, and --by one of each. Keep one of "
                           "them for '%s'.",
                           cli_excerpt(job, time));
    }
    columns->time = time;
    return cli_table_read(job, path, table);
}

krigo_status cli_readings_read(cli_job *job, const char *path, cli_model *model,
                               cli_readings *readings) {
    const krigo_model_spec *spec = &model->spec;
    const char *by = cli_text(job, "--by");
    cli_model_columns columns = {0};
    *readings = (cli_readings){0};
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--noise-cov", "--by", NULL}));
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--noise-cov", "--sites", NULL}));
    CLI_TRY(read_table(job, path, &readings->table, &columns, &by));
    CLI_TRY(cli_model_read_with(job, readings->table, columns, model));
    if (by && spec->time && strcasecmp(by, spec->coordinate_names[spec->dimensions - 1]) == 0) {
        return CLI_INVALID(
            job,
            "The model has a time, and --by would hide from each time all the others. Drop --by.");
    }
    CLI_TRY(by ? cli_groups_read(job, readings->table, by, &readings->groups) : KRIGO_OK);
    CLI_TRY(take_readings(job, model, readings));
    cli_say(job, "Readings", "%zu of %s at %s, from %s", readings->readings.sites.count,
            spec->variable_count ? cli_join(job, spec->variable_names, spec->variable_count)
            : spec->upper_name   ? cli_format(job, "%s to %s", spec->value_name, spec->upper_name)
                                 : spec->value_name,
            cli_join(job, spec->coordinate_names, spec->dimensions), path);
    if (spec->noise == KRIGO_NOISE_PER_SITE && cli_given(job, "--noise-sd")) {
        share_noise(job, readings);
    } else if (spec->noise == KRIGO_NOISE_PER_SITE) {
        return spec->noise_name
                   ? require_filled(job, spec->noise_name, readings)
                   : CLI_INVALID(job,
                                 "The model has noise by row. Name it with --noise-sd-column.");
    }
    return spec->noise == KRIGO_NOISE_MATRIX ? read_noise_matrix(job, readings) : KRIGO_OK;
}

const size_t *cli_reading_rows(cli_job *job, const cli_readings *readings) {
    const krigo_sites *sites = &readings->readings.sites;
    return sites->samples
               ? cli_pick(job, readings->batch.rows, sizeof(size_t), sites->samples, sites->count)
               : readings->batch.rows;
}

krigo_readings cli_pick_readings(cli_job *job, const cli_readings *readings, const size_t *sites,
                                 size_t count) {
    const krigo_readings *all = &readings->readings;
    const krigo_sites own = cli_pick_sites(job, &readings->batch.sites, sites, count);
    if (all->sites.variables) {
        return cli_variable_readings(
            job, &readings->cells, &own,
            cli_pick(job, readings->batch.rows, sizeof(size_t), sites, count));
    }
    return (krigo_readings){.sites = own,
                            .values = cli_pick(job, all->values, sizeof(double), sites, count),
                            .other_ends =
                                cli_pick(job, all->other_ends, sizeof(double), sites, count)};
}

void cli_readings_unload(cli_job *job, cli_readings *readings) {
    if (!readings->gaps && !cli_given(job, "--label")) {
        cli_table_unload(job, readings->table);
    }
}

krigo_status cli_readings_read_more(cli_job *job, const char *path, cli_model *model,
                                    cli_readings *readings) {
    *readings = (cli_readings){0};
    CLI_TRY(cli_given(job, "--sites")
                ? cli_stations_join(job, path, false, &readings->table, &(const char *){NULL})
                : cli_table_read(job, path, &readings->table));
    if (cli_given(job, "--sites") && !cli_given(job, "--value") &&
        cli_find_column(readings->table, model->spec.value_name) == CLI_NO_COLUMN) {
        return cli_require(job, "--value", "one name for the value in both records");
    }
    return take_readings(job, model, readings);
}
