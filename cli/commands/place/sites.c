/* Existing sensors, targets and a design to evaluate, each set against the candidates. */
#include "commands/place/network.h"

#include "input/coordinates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NOT_FOUND SIZE_MAX

/* A file that has been through another reference system comes back with its coordinates slightly
 * moved, so a site that keeps its id may be off by this share of the candidates' extent. */
static const double reprojection_error = 1e-5;

typedef struct {
    const cli_site_list *list;
    size_t site;
} key;

typedef int (*comparison)(const void *, const void *);

static int by_id(const void *left, const void *right) {
    const key *a = left;
    const key *b = right;
    return strcmp(a->list->ids[a->site], b->list->ids[b->site]);
}

static const double *place_of(const cli_site_list *list, size_t site) {
    return list->coordinates + site * list->dimensions;
}

static int by_place(const void *left, const void *right) {
    const key *a = left;
    const key *b = right;
    const double *x = place_of(a->list, a->site);
    const double *y = place_of(b->list, b->site);
    for (size_t axis = 0; axis < a->list->dimensions; axis++) {
        if (x[axis] != y[axis]) {
            return x[axis] < y[axis] ? -1 : 1;
        }
    }
    return 0;
}

/* Sets found[i] to a site of `among` that compares equal to site i of `wanted`, or to NOT_FOUND.
 * Returns some i for which there are several, or NOT_FOUND. */
static size_t look_up(cli_job *job, const cli_site_list *among, const cli_site_list *wanted,
                      comparison compare, size_t *found) {
    key *keys = CLI_NEW(job, key, among->count);
    for (size_t i = 0; i < among->count; i++) {
        keys[i] = (key){among, i};
    }
    qsort(keys, among->count, sizeof *keys, compare);
    size_t ambiguous = NOT_FOUND;
    for (size_t i = 0; i < wanted->count; i++) {
        const key *hit = bsearch(&(key){wanted, i}, keys, among->count, sizeof *keys, compare);
        found[i] = hit ? hit->site : NOT_FOUND;
        if (hit && ((hit > keys && compare(hit - 1, hit) == 0) ||
                    (hit + 1 < keys + among->count && compare(hit + 1, hit) == 0))) {
            ambiguous = i;
        }
    }
    cli_release(job, keys);
    return ambiguous;
}

krigo_status cli_match_ids(cli_job *job, const cli_site_list *among, const cli_table *table,
                           size_t *found) {
    size_t column = 0;
    CLI_TRY(cli_column(job, table, "id", &column));
    const cli_site_list wanted = {.count = table->rows, .ids = cli_table_ids(job, table)};
    const size_t ambiguous = look_up(job, among, &wanted, by_id, found);
    bool *taken = CLI_NEW(job, bool, among->count);
    for (size_t row = 0; row < table->rows; row++) {
        const char *fault = found[row] == NOT_FOUND ? "no candidate has the id"
                            : row == ambiguous      ? "several candidates have the id"
                            : taken[found[row]]     ? "an earlier line has the id"
                                                    : NULL;
        if (fault) {
            return CLI_INVALID(job, "%s: %s '%s'. Name each site once, by an id of its own.",
                               cli_cell_place(job, table, row, column), fault,
                               cli_excerpt(job, wanted.ids[row]));
        }
        taken[found[row]] = true;
    }
    return KRIGO_OK;
}

static void match_places(cli_job *job, const cli_site_list *among, const cli_site_list *wanted,
                         size_t *found) {
    size_t *namesakes = CLI_NEW(job, size_t, wanted->count);
    look_up(job, among, wanted, by_place, found);
    look_up(job, among, wanted, by_id, namesakes);
    double extent[4];
    cli_extent(&(krigo_sites){.count = among->count,
                              .dimensions = among->dimensions,
                              .coordinates = among->coordinates},
               extent);
    const double near = reprojection_error * fmax(extent[2] - extent[0], extent[3] - extent[1]);
    for (size_t i = 0; i < wanted->count; i++) {
        bool same = namesakes[i] != NOT_FOUND;
        for (size_t axis = 0; same && axis < among->dimensions; axis++) {
            const double gap = place_of(among, namesakes[i])[axis] - place_of(wanted, i)[axis];
            same = fabs(gap) <= (among->dimensions == 2 ? near : 0);
        }
        found[i] = same ? namesakes[i] : found[i];
    }
}

/* Gives site `at` of the list, which may be its newest, the covariates of `site`. */
static void take_covariates(cli_job *job, cli_site_list *list, size_t at, const cli_site_list *from,
                            size_t site) {
    for (size_t k = 0; k < from->covariate_count; k++) {
        double *numbers = (double *)list->covariates[k].numbers;
        const char **labels = (const char **)list->covariates[k].labels;
        if (numbers) {
            CLI_RESERVE(job, numbers, list->count)[at] = from->covariates[k].numbers[site];
        } else {
            CLI_RESERVE(job, labels, list->count)[at] = from->covariates[k].labels[site];
        }
        list->covariates[k].numbers = numbers;
        list->covariates[k].labels = labels;
    }
}

/* Returns the index of the new site. */
static size_t append(cli_job *job, cli_site_list *list, const cli_site_list *from, size_t site) {
    const size_t at = list->count++;
    const size_t dimensions = list->dimensions;
    CLI_RESERVE(job, list->coordinates, list->count * dimensions);
    memmove(list->coordinates + at * dimensions, place_of(from, site), dimensions * sizeof(double));
    CLI_RESERVE(job, list->noise_sd, list->count)[at] = from->noise_sd[site];
    CLI_RESERVE(job, list->costs, list->count)[at] = from->costs[site];
    CLI_RESERVE(job, list->lines, list->count)[at] = from->lines[site];
    CLI_RESERVE(job, list->ids, list->count)[at] = from->ids[site];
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
    bool located; /* the file has coordinates; otherwise it names candidates by id */
} site_file;

static krigo_status read_file(cli_job *job, cli_network *network, const char *option,
                              site_file *file) {
    CLI_TRY(cli_table_read(job, cli_text(job, option), &file->table));
    const cli_table *table = file->table;
    size_t columns[KRIGO_MAX_DIMENSIONS];
    file->located = network->sites.dimensions > 0 &&
                    (cli_find_column(table, "id") == CLI_NO_COLUMN ||
                     cli_coordinate_columns(job, table, &network->model.spec, columns) == KRIGO_OK);
    job->message = NULL;
    file->found = CLI_NEW(job, size_t, table->rows);
    CLI_TRY(
        cli_site_list_read(job, file->located ? &network->model : NULL, table, false, &file->list));
    cli_site_list offered = network->sites;
    offered.count = network->offered;
    if (!file->located) {
        return cli_match_ids(job, &offered, table, file->found);
    }
    match_places(job, &offered, &file->list, file->found);
    return KRIGO_OK;
}

static krigo_status require_free(cli_job *job, const cli_site_list *sites, const site_file *file,
                                 size_t row) {
    if (file->located || sites->roles[file->found[row]] == KRIGO_CANDIDATE) {
        return KRIGO_OK;
    }
    return CLI_INVALID(
        job,
        "%s, line %zu: the site '%s' is an existing sensor or a target already. Name "
        "it in one file only.",
        file->table->path, file->table->lines[row], cli_excerpt(job, file->list.ids[row]));
}

/* Whether the file picks out some of the offered sites, and leaves a candidate. */
static bool picks_candidates(cli_job *job, const cli_network *network, const site_file *file) {
    bool *picked = CLI_NEW(job, bool, network->offered);
    for (size_t row = 0; row < file->list.count; row++) {
        if (file->found[row] == NOT_FOUND) {
            return false;
        }
        picked[file->found[row]] = true;
    }
    for (size_t site = 0; site < network->offered; site++) {
        if (!picked[site] && network->sites.roles[site] == KRIGO_CANDIDATE) {
            return true;
        }
    }
    return false;
}

/* A candidate where a sensor stands is that sensor's site, and so a candidate no longer. So it is
 * with targets that are picked from the candidates. Others, such as the cells of a map, are sites
 * of their own even where they happen to meet a candidate. */
static krigo_status add_role(cli_job *job, cli_network *network, const char *option,
                             krigo_role role) {
    cli_site_list *sites = &network->sites;
    site_file file;
    size_t met = 0;
    CLI_TRY(read_file(job, network, option, &file));
    const bool merging = role == KRIGO_EXISTING || picks_candidates(job, network, &file);
    for (size_t row = 0; row < file.list.count; row++) {
        CLI_TRY(require_free(job, sites, &file, row));
        size_t site = file.found[row];
        const bool meets = site != NOT_FOUND && sites->roles[site] == KRIGO_CANDIDATE;
        met += file.located && meets;
        if (file.located && !(meets && merging)) {
            site = append(job, sites, &file.list, row);
        } else {
            const double own = file.list.noise_sd[row];
            const bool stated = !isnan(own) && own != cli_number(job, "--noise-sd", NAN);
            sites->noise_sd[site] = stated ? own : sites->noise_sd[site];
            sites->lines[site] = file.list.lines[row];
            take_covariates(job, sites, site, &file.list, row);
        }
        sites->roles[site] = role;
    }
    if (met > 0) {
        cli_note(job, "sites_matched", "%s stand on %zu of the candidates, which %s.",
                 role == KRIGO_EXISTING ? "Existing sensors" : "Targets", met,
                 merging ? "are candidates no longer" : "may still take a sensor");
    }
    return KRIGO_OK;
}

static krigo_status add_design(cli_job *job, cli_network *network) {
    cli_site_list *sites = &network->sites;
    const size_t before = sites->count;
    bool *taken = CLI_NEW(job, bool, before);
    site_file file;
    CLI_TRY(read_file(job, network, "--evaluate", &file));
    for (size_t row = 0; row < file.list.count; row++) {
        CLI_TRY(require_free(job, sites, &file, row));
        const size_t site = file.found[row];
        if (site != NOT_FOUND && sites->roles[site] == KRIGO_CANDIDATE && !taken[site]) {
            taken[site] = true;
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

static void note_repeated_ids(cli_job *job, const cli_site_list *sites) {
    const size_t repeated = look_up(job, sites, sites, by_id, CLI_NEW(job, size_t, sites->count));
    if (repeated != NOT_FOUND) {
        cli_note(job, "ids_repeated",
                 "Several candidates have the id '%s', so it does not tell which is meant. Give "
                 "each its own.",
                 cli_excerpt(job, sites->ids[repeated]));
    }
}

krigo_status cli_network_add_others(cli_job *job, cli_network *network) {
    network->offered = network->sites.count;
    if (network->table && cli_find_column(network->table, "id") != CLI_NO_COLUMN) {
        note_repeated_ids(job, &network->sites);
    }
    if (cli_given(job, "--existing")) {
        CLI_TRY(add_role(job, network, "--existing", KRIGO_EXISTING));
    }
    if (cli_given(job, "--targets")) {
        CLI_TRY(add_role(job, network, "--targets", KRIGO_TARGET));
    }
    return cli_given(job, "--evaluate") ? add_design(job, network) : KRIGO_OK;
}
