/* Existing sensors, targets and a design to evaluate, each set against the candidates. */
#include "commands/place/network.h"

#include "input/coordinates.h"

#include <math.h>
#include <string.h>

static const double *place_of(const cli_site_list *list, size_t site) {
    return list->coordinates + site * list->dimensions;
}

static krigo_named_sites view_of(const cli_site_list *list, size_t count) {
    return (krigo_named_sites){{.count = count,
                                .dimensions = list->dimensions,
                                .coordinates = list->coordinates,
                                .lines = list->lines},
                               list->ids,
                               list->geometry};
}

krigo_status cli_match_sites(cli_job *job, const cli_site_list *among, size_t offered,
                             const cli_table *table, const cli_site_list *list, krigo_role role,
                             size_t *found) {
    if (list->dimensions == 0 && cli_id_column(job, table) == CLI_NO_COLUMN) {
        const char *name = cli_text(job, "--id");
        CLI_TRY(cli_column(job, table, name ? name : "id", &(size_t){0}));
    }
    const krigo_named_sites known = view_of(among, offered);
    const krigo_named_sites others = view_of(list, list->count);
    const krigo_status status =
        krigo_match_sites(job->context, &known, among->roles, &others, role, found);
    return status == KRIGO_OK
               ? status
               : CLI_REFUSE(job, status, "%s: %s", table->path, krigo_message(job->context));
}

/* Gives site `at` of the list, which may be its newest, the covariates of `site`. */
static void take_covariates(cli_job *job, cli_site_list *list, size_t at, const cli_site_list *from,
                            size_t site) {
    for (size_t k = 0; k < from->covariate_count; k++) {
        double *numbers = (double *)list->covariates[k].numbers;
        const char **labels = (const char **)list->covariates[k].labels;
        if (numbers) {
            const double number = from->covariates[k].numbers[site];
            CLI_RESERVE(job, numbers, list->count)[at] = number;
        } else {
            const char *label = from->covariates[k].labels[site];
            CLI_RESERVE(job, labels, list->count)[at] = label;
        }
        list->covariates[k].numbers = numbers;
        list->covariates[k].labels = labels;
    }
}

/* Returns the index of the new site. `from` may be the list itself, so each array grows before it
 * is read. */
static size_t append(cli_job *job, cli_site_list *list, const cli_site_list *from, size_t site) {
    const size_t at = list->count++;
    const size_t dimensions = list->dimensions;
    CLI_RESERVE(job, list->coordinates, list->count * dimensions);
    CLI_RESERVE(job, list->noise_sd, list->count);
    CLI_RESERVE(job, list->costs, list->count);
    CLI_RESERVE(job, list->lines, list->count);
    CLI_RESERVE(job, list->ids, list->count);
    CLI_RESERVE(job, list->names, list->count);
    memmove(list->coordinates + at * dimensions, place_of(from, site), dimensions * sizeof(double));
    list->noise_sd[at] = from->noise_sd[site];
    list->costs[at] = from->costs[site];
    list->lines[at] = from->lines[site];
    list->ids[at] = from->ids[site];
    list->names[at] = from->names[site];
    CLI_RESERVE(job, list->roles, list->count)[at] = KRIGO_CANDIDATE;
    CLI_RESERVE(job, list->rows, list->count)[at] = SIZE_MAX;
    take_covariates(job, list, at, from, site);
    return at;
}

/* The rows of one file, each either a known site or one at a place of its own. */
typedef struct {
    cli_table *table;
    cli_site_list list;
    size_t *found;
} site_file;

static krigo_status read_file(cli_job *job, cli_network *network, const char *option,
                              krigo_role role, site_file *file) {
    CLI_TRY(cli_table_read(job, cli_text(job, option), &file->table));
    const cli_table *table = file->table;
    size_t columns[KRIGO_MAX_DIMENSIONS];
    /* A file without coordinates names candidates by id. */
    const bool located =
        network->sites.dimensions > 0 &&
        (cli_id_column(job, table) == CLI_NO_COLUMN ||
         cli_coordinate_columns(job, table, &network->model.spec, columns) == KRIGO_OK);
    job->message = NULL;
    file->found = CLI_NEW(job, size_t, table->rows);
    CLI_TRY(cli_site_list_read(job, located ? &network->model : NULL, table, false, &file->list));
    return cli_match_sites(job, &network->sites, network->offered, table, &file->list, role,
                           file->found);
}

/* Gives a row's site its role, and what its file says of it. Returns the site. */
static size_t assign(cli_job *job, cli_site_list *sites, const site_file *file, size_t row,
                     krigo_role role) {
    size_t site = file->found[row];
    if (site == KRIGO_NEW_SITE) {
        site = append(job, sites, &file->list, row);
    } else {
        const double own = file->list.noise_sd[row];
        const bool stated = !isnan(own) && own != cli_number(job, "--noise-sd", NAN);
        sites->noise_sd[site] = stated ? own : sites->noise_sd[site];
        sites->lines[site] = file->list.lines[row];
        take_covariates(job, sites, site, &file->list, row);
    }
    sites->roles[site] = role;
    return site;
}

static krigo_status add_targets(cli_job *job, cli_network *network) {
    site_file file;
    CLI_TRY(read_file(job, network, "--targets", KRIGO_TARGET, &file));
    for (size_t row = 0; row < file.list.count; row++) {
        assign(job, &network->sites, &file, row, KRIGO_TARGET);
    }
    return KRIGO_OK;
}

static void aim_at_offered(cli_job *job, const krigo_place_options *options, cli_network *network) {
    cli_site_list *sites = &network->sites;
    size_t *twins = CLI_NEW(job, size_t, network->offered);
    const size_t count = krigo_aim_at_offered(options, network->offered, sites->roles, twins);
    for (size_t i = 0; i < count; i++) {
        const size_t twin = append(job, sites, sites, twins[i]);
        sites->roles[twin] = KRIGO_TARGET;
    }
    cli_release(job, twins);
}

/* Under --above, a row without a reading is no sensor. A sensor keeps the name that its own file
 * gives it, or its row's number there if no file does. */
static krigo_status add_existing(cli_job *job, cli_network *network) {
    cli_existing *existing = &network->existing;
    site_file file = {existing->table, network->sites, NULL};
    if (file.table) { /* they are the only sites so far */
        file.found = CLI_NEW(job, size_t, file.list.count);
        for (size_t row = 0; row < file.list.count; row++) {
            file.found[row] = row;
        }
    } else {
        CLI_TRY(read_file(job, network, "--existing", KRIGO_EXISTING, &file));
    }
    *existing = (cli_existing){.table = file.table,
                               .located = file.list.dimensions > 0,
                               .sites = CLI_NEW(job, size_t, file.list.count),
                               .rows = CLI_NEW(job, size_t, file.list.count)};
    const cli_batch *read = cli_given(job, "--above") ? &network->readings.batch : NULL;
    for (size_t row = 0; row < file.list.count; row++) {
        const size_t at = existing->count;
        if (read && (at == read->sites.count || read->rows[at] != file.list.rows[row])) {
            continue;
        }
        const size_t site = assign(job, &network->sites, &file, row, KRIGO_EXISTING);
        if (file.list.names[row] || !network->sites.names[site]) {
            network->sites.ids[site] = file.list.ids[row];
            network->sites.names[site] = file.list.names[row];
        }
        existing->sites[at] = site;
        existing->rows[existing->count++] = file.list.rows[row];
    }
    return KRIGO_OK;
}

static const double *by_site(cli_job *job, const cli_network *network, const double *readings) {
    double *values = readings ? CLI_NEW(job, double, network->sites.count) : NULL;
    for (size_t i = 0; values && i < network->existing.count; i++) {
        values[network->existing.sites[i]] = readings[i];
    }
    return values;
}

static krigo_status keep_sensors(cli_job *job, cli_network *network) {
    const cli_existing *existing = &network->existing;
    const char **names = NULL;
    const size_t count = cli_list(job, "--keep", &names);
    for (size_t k = 0; k < count; k++) {
        bool found = false;
        for (size_t i = 0; i < existing->count; i++) {
            if (strcmp(network->sites.ids[existing->sites[i]], names[k]) == 0) {
                network->sites.roles[existing->sites[i]] = KRIGO_KEPT;
                found = true;
            }
        }
        if (!found) {
            return CLI_INVALID(job,
                               "No sensor in %s has the id '%s' of --keep. Correct it, or name the "
                               "column of ids with --id.",
                               existing->table->path, cli_excerpt(job, names[k]));
        }
    }
    return KRIGO_OK;
}

/* A column that no file has is a slip, though any one file may lack it. */
static krigo_status require_id_column(cli_job *job, const cli_network *network) {
    const char *name = cli_text(job, "--id");
    const cli_table *first = network->table ? network->table : network->existing.table;
    if (!name || (network->existing.table &&
                  cli_find_column(network->existing.table, name) != CLI_NO_COLUMN)) {
        return KRIGO_OK;
    }
    return first ? cli_column(job, first, name, &(size_t){0})
                 : CLI_INVALID(job, "--id names a column of --candidates or --existing. Give one "
                                    "of them, or drop it.");
}

static krigo_status add_design(cli_job *job, cli_network *network) {
    cli_site_list *sites = &network->sites;
    const size_t before = sites->count;
    site_file file;
    CLI_TRY(read_file(job, network, "--evaluate", KRIGO_CANDIDATE, &file));
    for (size_t row = 0; row < file.list.count; row++) {
        if (file.found[row] != KRIGO_NEW_SITE) {
            continue;
        }
        if (cli_given(job, "--cost")) {
            size_t column = 0;
            CLI_TRY(cli_column(job, file.table, cli_text(job, "--cost"), &column));
            CLI_TRY(cli_cell_number(job, file.table, file.list.rows[row], column, false,
                                    &file.list.costs[row]));
        }
        file.found[row] = append(job, sites, &file.list, row);
    }
    if (sites->count > before) {
        cli_note(job, "evaluated_sites_added",
                 "%zu of the sites to evaluate are not among the candidates, and join them.",
                 sites->count - before);
        network->table = NULL; /* it has no rows for those */
    }
    network->evaluate = file.found;
    network->evaluate_count = file.list.count;
    return KRIGO_OK;
}

krigo_status cli_network_add_others(cli_job *job, const krigo_place_options *options,
                                    cli_network *network) {
    network->offered = network->sites.count;
    if (network->table && cli_id_column(job, network->table) != CLI_NO_COLUMN) {
        const krigo_named_sites candidates = view_of(&network->sites, network->offered);
        CLI_TRY(krigo_screen_ids(job->context, &candidates));
    }
    if (cli_given(job, "--existing")) {
        CLI_TRY(add_existing(job, network));
        CLI_TRY(keep_sensors(job, network));
    }
    CLI_TRY(require_id_column(job, network));
    if (cli_given(job, "--targets")) {
        CLI_TRY(add_targets(job, network));
    } else if (network->models && (cli_given(job, "--region") || cli_given(job, "--candidates"))) {
        aim_at_offered(job, options, network);
    }
    if (cli_given(job, "--evaluate")) {
        CLI_TRY(add_design(job, network));
    }
    if (cli_given(job, "--above")) {
        network->network.values = by_site(job, network, network->readings.readings.values);
        network->network.other_ends = by_site(job, network, network->readings.readings.other_ends);
    }
    return KRIGO_OK;
}
