#include "input/groups.h"

#include "input/times.h"
#include "io/dates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_GROUPS = 100000 };

const cli_option_group cli_group_options = {
    "Groups",
    (const cli_option[]){{"--by", "COL", CLI_TEXT,
                          "One job for each value of this column, such as a day or an analyte, in "
                          "one result. Targets that have it serve their own group."},
                         {0}}};

typedef struct {
    double at;
    const char *label;
} ranked;

static int rising(const void *left, const void *right) {
    const double a = ((const ranked *)left)->at, b = ((const ranked *)right)->at;
    return (a > b) - (a < b);
}

/* Sorts the labels if they are all of that kind, and no two mean the same. */
static bool sort_as(cli_job *job, krigo_time kind, cli_stack *stack) {
    const char **labels = (const char **)stack->labels;
    ranked *order = CLI_NEW(job, ranked, stack->count);
    for (size_t g = 0; g < stack->count; g++) {
        order[g] =
            (ranked){krigo_parse_date(labels[g], KRIGO_NO_ORDER) / KRIGO_SECONDS_A_DAY, labels[g]};
        if (kind == KRIGO_TIME_DAYS ? isnan(order[g].at)
                                    : !krigo_parse_plain(labels[g], &order[g].at)) {
            return false;
        }
    }
    qsort(order, stack->count, sizeof *order, rising);
    for (size_t g = 1; g < stack->count; g++) {
        if (order[g].at == order[g - 1].at) {
            return false;
        }
    }
    double *at = CLI_NEW(job, double, stack->count);
    for (size_t g = 0; g < stack->count; g++) {
        at[g] = order[g].at;
        labels[g] = order[g].label;
        stack->clock = stack->clock || at[g] != floor(at[g]);
    }
    stack->at = at;
    stack->time = kind;
    return true;
}

static void enter(cli_job *job, cli_groups *groups, const char *label, size_t group) {
    if (json_object_set_new_nocheck(groups->index, label, json_integer((json_int_t)group)) != 0) {
        cli_out_of_memory(job);
    }
}

krigo_status cli_groups_read(cli_job *job, const cli_table *table, const char *name,
                             cli_groups *groups) {
    size_t column = 0;
    CLI_TRY(cli_column(job, table, name, &column));
    CLI_TRY(cli_require_utf8(job, table, column, column + 1));
    *groups = (cli_groups){.index = json_object()};
    cli_own_json(job, groups->index);
    const char **labels = NULL;
    size_t count = 0;
    for (size_t row = 0; row < table->rows; row++) {
        const char *label = cli_cell(table, row, column);
        if (!*label || json_object_get(groups->index, label)) {
            continue;
        }
        if (count == MOST_GROUPS) {
            return CLI_INVALID(job,
                               "In %s, '%s' has more than %d values, which is the limit for --by. "
                               "Use a part of the rows.",
                               table->path, table->names[column], MOST_GROUPS);
        }
        enter(job, groups, label, count);
        CLI_RESERVE(job, labels, count + 1)[count] = cli_format(job, "%s", label);
        count++;
    }
    cli_stack *stack = &groups->labels;
    *stack = (cli_stack){.name = table->names[column], .count = count, .labels = labels};
    if (sort_as(job, KRIGO_TIME_NONE, stack) || sort_as(job, KRIGO_TIME_DAYS, stack)) {
        for (size_t g = 0; g < count; g++) {
            enter(job, groups, labels[g], g);
        }
    }
    return KRIGO_OK;
}

size_t cli_group_column(const cli_job *job, const cli_table *table, const char *name) {
    const size_t column = cli_find_column(table, name);
    cli_times usual;
    return column == CLI_NO_COLUMN && strcmp(name, CLI_RECORD_TIME) == 0 &&
                   cli_find_times(job, table, &usual)
               ? usual.column
               : column;
}

krigo_status cli_partition_rows(cli_job *job, const cli_groups *groups, const cli_table *table,
                                const size_t *rows, size_t count, cli_partition *partition) {
    const size_t strangers = groups->labels.count;
    const size_t column = cli_group_column(job, table, groups->labels.name);
    size_t *group_of = CLI_NEW(job, size_t, count);
    size_t *starts = CLI_NEW(job, size_t, strangers + 3);
    for (size_t i = 0; i < count; i++) {
        const char *label = cli_cell(table, rows[i], column);
        if (!*label) {
            return CLI_INVALID(job, "%s names no group for --by. Fill it in, or remove the row.",
                               cli_cell_place(job, table, rows[i], column));
        }
        const json_t *found = json_object_get(groups->index, label);
        group_of[i] = found ? (size_t)json_integer_value(found) : strangers;
        starts[group_of[i] + 2]++;
    }
    for (size_t g = 2; g < strangers + 3; g++) {
        starts[g] += starts[g - 1];
    }
    *partition = (cli_partition){starts, CLI_NEW(job, size_t, count)};
    for (size_t i = 0; i < count; i++) {
        partition->members[starts[group_of[i] + 1]++] = i;
    }
    cli_release(job, group_of);
    return KRIGO_OK;
}

void *cli_pick(cli_job *job, const void *entries, size_t size, const size_t *which, size_t count) {
    char *copy = entries ? cli_allocate(job, count, size) : NULL;
    for (size_t i = 0; copy && i < count; i++) {
        memcpy(copy + i * size, (const char *)entries + which[i] * size, size);
    }
    return copy;
}

krigo_sites cli_pick_sites(cli_job *job, const krigo_sites *sites, const size_t *which,
                           size_t count) {
    krigo_covariate *covariates = CLI_NEW(job, krigo_covariate, sites->covariate_count);
    for (size_t k = 0; k < sites->covariate_count; k++) {
        const krigo_covariate *all = &sites->covariates[k];
        covariates[k] =
            (krigo_covariate){all->name, cli_pick(job, all->numbers, sizeof(double), which, count),
                              cli_pick(job, all->labels, sizeof(char *), which, count)};
    }
    krigo_sites part = *sites;
    part.count = count;
    part.covariates = covariates;
    part.coordinates =
        cli_pick(job, sites->coordinates, sites->dimensions * sizeof(double), which, count);
    part.noise_sd = cli_pick(job, sites->noise_sd, sizeof(double), which, count);
    part.exposure = cli_pick(job, sites->exposure, sizeof(double), which, count);
    part.lines = cli_pick(job, sites->lines, sizeof(size_t), which, count);
    return part;
}
