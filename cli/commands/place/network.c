/* The candidates of `krigo place`. */
#include "commands/place/network.h"

#include "gis/gis.h"
#include "input/targets.h"
#include "io/matrix.h"

#include <math.h>
#include <string.h>

size_t cli_id_column(const cli_job *job, const cli_table *table) {
    const char *name = cli_text(job, "--id");
    const size_t column = name ? cli_find_column(table, name) : CLI_NO_COLUMN;
    return column != CLI_NO_COLUMN ? column : cli_find_column(table, "id");
}

/* Candidates named by number, at these sites. */
static cli_site_list list_of(cli_job *job, const krigo_sites *sites, const char *const *ids) {
    const size_t n = sites->count;
    const cli_site_list list = {.count = n,
                                .dimensions = sites->dimensions,
                                .coordinates = (double *)sites->coordinates,
                                .covariate_count = sites->covariate_count,
                                .covariates = CLI_NEW(job, krigo_covariate, sites->covariate_count),
                                .noise_sd = CLI_NEW(job, double, n),
                                .costs = CLI_NEW(job, double, n),
                                .lines = CLI_NEW(job, size_t, n),
                                .ids = CLI_NEW(job, const char *, n),
                                .names = CLI_NEW(job, const char *, n),
                                .roles = CLI_NEW(job, krigo_role, n),
                                .rows = CLI_NEW(job, size_t, n)};
    const double noise_sd = cli_number(job, "--noise-sd", NAN);
    for (size_t i = 0; i < n; i++) {
        list.noise_sd[i] = noise_sd;
        list.lines[i] = i + 1;
        list.ids[i] = ids ? ids[i] : cli_format(job, "%zu", i + 1);
        list.names[i] = ids ? ids[i] : NULL;
        list.rows[i] = i;
    }
    for (size_t k = 0; k < sites->covariate_count; k++) {
        const char *const *labels = sites->covariates[k].labels;
        list.covariates[k] = sites->covariates[k];
        if (labels) { /* their text shares their block, which so must not grow */
            list.covariates[k].labels =
                memcpy(CLI_NEW(job, const char *, n), labels, n * sizeof *labels);
        }
    }
    return list;
}

/* Refuses if no row has all its covariates, and warns if some have not. */
static krigo_status note_incomplete(cli_job *job, const cli_table *table, const cli_batch *batch) {
    const size_t lost = table->rows - batch->sites.count;
    size_t first = 0;
    while (first < batch->sites.count && batch->rows[first] == first) {
        first++;
    }
    if (lost > 0 && lost == table->rows) {
        return CLI_INVALID(
            job,
            "No site in %s has all the model's covariates. Fill them in, or give --known-mean.",
            table->path);
    }
    if (lost > 0) {
        cli_note(job, "sites_left_out",
                 "For lack of a covariate, %zu site%s of %s %s left out, from line %zu on. Fill it "
                 "in, or give --known-mean.",
                 lost, cli_plural(lost), table->path, lost == 1 ? "is" : "are",
                 table->lines[first]);
    }
    return KRIGO_OK;
}

static krigo_status read_sites(cli_job *job, cli_model *model, const cli_table *table,
                               cli_batch *batch) {
    for (size_t k = 0; k < model->spec.covariate_count; k++) {
        const cli_covariate *covariate = &model->covariates[k];
        if (!covariate->raster && cli_find_column(table, covariate->column) == CLI_NO_COLUMN) {
            return CLI_INVALID(
                job,
                "The model's trend needs '%s' at every site, and %s has no such column. "
                "Add it, or give it as a raster with --covariates %s=FILE.tif, or leave "
                "the trend out of the sds with --known-mean.",
                covariate->column, table->path, model->spec.covariate_names[k]);
        }
    }
    CLI_TRY(cli_sites_read(job, model, table, NULL, batch));
    return note_incomplete(job, table, batch);
}

krigo_status cli_site_list_read(cli_job *job, cli_model *model, const cli_table *table, bool priced,
                                cli_site_list *list) {
    cli_batch batch = {.sites.count = table->rows};
    if (model) {
        CLI_TRY(read_sites(job, model, table, &batch));
    }
    const size_t id_column = cli_id_column(job, table);
    CLI_TRY(cli_require_utf8(job, table, id_column, id_column + 1));
    const char **ids = cli_table_ids(job, table);
    for (size_t row = 0; id_column != CLI_NO_COLUMN && row < table->rows; row++) {
        ids[row] = cli_cell(table, row, id_column);
    }
    *list = list_of(job, &batch.sites, ids);
    list->geometry = model ? model->spec.geometry : KRIGO_PLANE;
    double *costs = NULL;
    if (priced && cli_given(job, "--cost")) {
        CLI_TRY(cli_column_numbers(job, table, cli_text(job, "--cost"), false, &costs));
    }
    const char *noise = cli_text(job, "--noise-sd-column");
    double *sds = NULL;
    if (noise && cli_find_column(table, noise) != CLI_NO_COLUMN) {
        CLI_TRY(cli_column_numbers(job, table, noise, true, &sds));
        size_t *rows = CLI_NEW(job, size_t, table->rows);
        for (size_t row = 0; row < table->rows; row++) {
            rows[row] = row;
        }
        CLI_TRY(cli_screen_column(job, table, cli_find_column(table, noise), rows, table->rows, sds,
                                  (cli_sound){0}));
    }
    for (size_t i = 0; i < list->count; i++) {
        const size_t row = batch.rows ? batch.rows[i] : i;
        const double sd = sds ? sds[row] : batch.sites.noise_sd ? batch.sites.noise_sd[i] : NAN;
        list->rows[i] = row;
        list->ids[i] = ids[row];
        list->names[i] = id_column != CLI_NO_COLUMN && *ids[row] ? ids[row] : NULL;
        list->lines[i] = table->lines[row];
        list->costs[i] = costs ? costs[row] : 0;
        list->noise_sd[i] = isnan(sd) ? list->noise_sd[i] : sd;
    }
    return KRIGO_OK;
}

/* Takes costs and noise for the rows of a matrix from --candidates. */
static krigo_status describe_rows(cli_job *job, bool named, cli_network *network) {
    cli_site_list *sites = &network->sites;
    cli_site_list described;
    CLI_TRY(cli_table_read(job, cli_text(job, "--candidates"), &network->table));
    const cli_table *table = network->table;
    if (table->rows != sites->count) {
        return CLI_INVALID(job,
                           "%s has %zu rows, and the matrix has %zu. Describe each row of the "
                           "matrix once; name those that cannot take a sensor with --targets.",
                           table->path, table->rows, sites->count);
    }
    CLI_TRY(cli_site_list_read(job, NULL, table, true, &described));
    size_t *found = described.rows;
    if (named && cli_id_column(job, table) != CLI_NO_COLUMN) {
        CLI_TRY(
            cli_match_sites(job, sites, sites->count, table, &described, KRIGO_CANDIDATE, found));
    } else if (!named) {
        sites->ids = described.ids;
        sites->names = described.names;
    }
    for (size_t row = 0; row < table->rows; row++) {
        sites->rows[found[row]] = row;
        sites->costs[found[row]] = described.costs[row];
        sites->noise_sd[found[row]] = described.noise_sd[row];
    }
    return KRIGO_OK;
}

static krigo_status require_same_sites(cli_job *job, const krigo_matrix *matrices, size_t index) {
    const krigo_matrix *other = &matrices[index];
    const bool comparable = matrices->ids && other->ids && matrices->rows == other->rows;
    for (size_t i = 0; comparable && i < other->rows; i++) {
        if (strcmp(matrices->ids[i], other->ids[i]) != 0) {
            return CLI_INVALID(job,
                               "Row %zu of %s has another id than that of the first matrix. Give "
                               "all matrices the same sites in the same order.",
                               i + 1, cli_text_at(job, "--covariance", index));
        }
    }
    return KRIGO_OK;
}

static krigo_status read_matrices(cli_job *job, cli_network *network) {
    static const char *const unfit[] = {"--kernel", "--model",      "--region",
                                        "--value",  "--covariates", "--above"};
    for (size_t i = 0; i < CLI_LENGTH(unfit); i++) {
        CLI_TRY(cli_at_most_one(job, (const char *[]){"--covariance", unfit[i], NULL}));
    }
    if (cli_given(job, "--mean") && !krigo_parse_plain(cli_text(job, "--mean"), &(double){0})) {
        return CLI_INVALID(job, "A matrix has no trend to estimate. Leave out --mean, or give a "
                                "model in place of --covariance.");
    }
    const size_t count = cli_times_given(job, "--covariance");
    krigo_matrix *matrices = CLI_NEW(job, krigo_matrix, count);
    for (size_t i = 0; i < count; i++) {
        CLI_TRY(cli_matrix_read(job, cli_text_at(job, "--covariance", i), &matrices[i]));
        CLI_TRY(require_same_sites(job, matrices, i));
    }
    network->network.model_count = count;
    network->network.covariances = matrices;
    network->sites = list_of(job, &(krigo_sites){.count = matrices->rows}, matrices->ids);
    if (cli_given(job, "--cost") || cli_given(job, "--noise-sd-column")) {
        CLI_TRY(cli_require(job, "--candidates", "a table with that column for the matrix's rows"));
    }
    return cli_given(job, "--candidates") ? describe_rows(job, matrices->ids, network) : KRIGO_OK;
}

static krigo_status read_region(cli_job *job, cli_network *network) {
    const cli_polygons *region = NULL;
    cli_targets cells;
    CLI_TRY(cli_require(job, "--cell", "the spacing of the candidates in the region"));
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--region", "--cost", NULL}));
    CLI_TRY(cli_polygons_read(job, cli_text(job, "--region"), &region));
    CLI_TRY(cli_network_read_models(job, NULL, network));
    for (size_t k = 0; k < network->model.spec.covariate_count; k++) {
        const char *name = network->model.spec.covariate_names[k];
        if (!network->model.covariates[k].raster) {
            return CLI_INVALID(
                job,
                "The model's trend needs '%s' throughout the region. Give it as a raster with "
                "--covariates %s=FILE.tif, or give --candidates that have it, or leave "
                "the trend out of the sds with --known-mean.",
                name, name);
        }
    }
    CLI_TRY(
        cli_targets_in_region(job, &network->model, region, cli_number(job, "--cell", 0), &cells));
    CLI_TRY(krigo_place_admit(job->context, 0, 0, 0, cells.span - cells.empty));
    CLI_TRY(cli_targets_all(job, &cells));
    network->sites = list_of(job, &cells.batch.sites, NULL);
    return KRIGO_OK;
}

static krigo_status read_candidates(cli_job *job, cli_network *network) {
    if (cli_given(job, "--covariance")) {
        return read_matrices(job, network);
    }
    if (cli_given(job, "--region")) {
        return read_region(job, network);
    }
    const bool only_sensors = cli_given(job, "--drop") && !cli_given(job, "--candidates");
    const char *option = only_sensors ? "--existing" : "--candidates";
    CLI_TRY(cli_require(job, option,
                        "the sites that may take a sensor. Or give --region or --covariance"));
    CLI_TRY(cli_table_read(job, cli_text(job, option), &network->table));
    network->existing.table = only_sensors ? network->table : NULL;
    CLI_TRY(cli_network_read_models(job, network->table, network));
    return cli_site_list_read(job, &network->model, network->table, true, &network->sites);
}

krigo_status cli_network_read(cli_job *job, const krigo_place_options *options,
                              cli_network *network) {
    *network = (cli_network){0};
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--candidates", "--region", NULL}));
    if (cli_given(job, "--cell")) {
        CLI_TRY(cli_require(job, "--region", "the polygons to fill with cells"));
    }
    if (cli_given(job, "--noise-cov")) {
        return CLI_INVALID(job, "Placement takes independent noise. Give --noise-sd or "
                                "--noise-sd-column in place of --noise-cov.");
    }
    CLI_TRY(read_candidates(job, network));
    if (network->table && cli_given(job, "--noise-sd-column")) {
        CLI_TRY(cli_column(job, network->table, cli_text(job, "--noise-sd-column"), &(size_t){0}));
    }
    CLI_TRY(cli_network_add_others(job, options, network));
    for (size_t i = 0; network->models && i < network->network.model_count; i++) {
        CLI_TRY(cli_model_require_unit(job, network->models[i].model));
    }
    const cli_site_list *sites = &network->sites;
    const bool own_noise = cli_given(job, "--noise-sd") || cli_given(job, "--noise-sd-column");
    network->network.sites = (krigo_sites){.count = sites->count,
                                           .dimensions = sites->dimensions,
                                           .coordinates = sites->coordinates,
                                           .covariate_count = sites->covariate_count,
                                           .covariates = sites->covariates,
                                           .noise_sd = own_noise ? sites->noise_sd : NULL,
                                           .lines = sites->dimensions ? sites->lines : NULL};
    network->network.roles = sites->roles;
    network->network.ids = sites->names;
    network->network.costs = cli_given(job, "--cost") ? sites->costs : NULL;
    return KRIGO_OK;
}
