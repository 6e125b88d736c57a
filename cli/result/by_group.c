#include "result/by_group.h"

#include "base/rising.h"
#include "input/coordinates.h"
#include "input/probes.h"
#include "result/group_summary.h"
#include "result/picture.h"
#include "result/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A group's numbers are all held until it has passed, so that a refusal leaves none behind. Small
 * groups get a thread each, in waves that are long enough to even out their times; a larger one
 * keeps all threads busy by itself. */
enum {
    MOST_NUMBERS = 250000000,
    SMALL_NUMBERS = 1 << 20,
    SMALL_READINGS = 2000,
    WAVE_A_THREAD = 8
};

typedef struct {
    const cli_grouped *task;
    const cli_stack *labels;
    const cli_table *table;  /* of the targets, or NULL */
    const cli_batch *batch;  /* all targets */
    cli_partition partition; /* of those, if each serves its own group; else all zero */
    cli_grid grid;           /* with the groups as one of its stacks */
    double *numbers;         /* sites × count, which the partition's groups fill in */
    cli_result *result;      /* NULL for a picture */
    field_map *map;
    cli_group_summary summary;
} gathering;

static size_t targets_of(const gathering *all, size_t g) {
    return all->partition.starts ? cli_group_size(&all->partition, g) : all->batch->sites.count;
}

static krigo_status read_targets(cli_job *job, gathering *all) {
    const cli_grouped *task = all->task;
    cli_targets *targets = task->targets;
    if (!targets) {
        all->table = task->readings->table;
        all->batch = &task->readings->batch;
        all->partition = task->readings->partition;
        return KRIGO_OK;
    }
    if (targets->span > MOST_NUMBERS / (task->count + task->model->spec.dimensions)) {
        return CLI_INVALID(
            job,
            "With --by, the targets' coordinates and results are limited to %d "
            "numbers, and there are %zu targets. Use fewer, or a call for each group.",
            MOST_NUMBERS, targets->span);
    }
    all->table = targets->table;
    all->batch = &targets->batch;
    all->grid = targets->grid;
    if (!all->table) {
        all->grid.stacks[CLI_GROUPS] = *all->labels;
        CLI_TRY(cli_require_grid_size(job, &all->grid));
        return cli_targets_all(job, targets);
    }
    CLI_TRY(cli_targets_all(job, targets));
    if (cli_group_column(job, all->table, all->labels->name) == CLI_NO_COLUMN) {
        return KRIGO_OK;
    }
    CLI_TRY(cli_partition_rows(job, &task->readings->groups, all->table, all->batch->rows,
                               all->batch->sites.count, &all->partition));
    const size_t strangers = targets_of(all, all->labels->count);
    if (strangers == 0) {
        return KRIGO_OK;
    }
    const size_t row =
        all->batch->rows[all->partition.members[all->batch->sites.count - strangers]];
    const size_t column = cli_group_column(job, all->table, all->labels->name);
    const char *cause =
        cli_format(job, "%s: no reading has '%s'. Spell it as the readings do, such as '%s'.",
                   cli_cell_place(job, all->table, row, column),
                   cli_excerpt(job, cli_cell(all->table, row, column)),
                   cli_excerpt(job, all->labels->labels[0]));
    if (strangers == all->batch->sites.count) {
        return CLI_INVALID(job, "%s", cause);
    }
    cli_note(job, "group_unknown", "%s In all, %zu target%s in no group, and left empty.", cause,
             strangers, strangers == 1 ? " is" : "s are");
    return KRIGO_OK;
}

static krigo_status open_result(cli_job *job, gathering *all) {
    const cli_grouped *task = all->task;
    const bool drawn = task->draw && !all->table && cli_place_axes(&task->model->spec) >= 2;
    const bool picture = task->draw && cli_is_picture(job);
    if (picture && !drawn) {
        return CLI_INVALID(job, "With --by, a picture needs a grid in two coordinates or three. "
                                "Give --cell or --grid, or let -o end in .csv.");
    }
    if (drawn && (picture || job->page)) {
        all->map = cli_map_of_groups(job, task->model->model, &all->grid, task->readings);
    }
    if (all->partition.starts) {
        all->numbers = CLI_NEW(job, double, all->batch->sites.count * task->count);
        for (size_t k = 0; k < all->batch->sites.count * task->count; k++) {
            all->numbers[k] = NAN;
        }
    }
    const cli_result_layout layout = {.ids = !all->partition.starts,
                                      .id_name = all->labels->name,
                                      .table = all->table,
                                      .zones = task->targets ? task->targets->zones : NULL,
                                      .model = task->model,
                                      .grid = &all->grid,
                                      .count = task->count,
                                      .names = task->names};
    return picture ? KRIGO_OK : cli_result_open(job, &layout, &all->result);
}

/* A picture alone needs only the groups that it shows. */
static bool is_wanted(const gathering *all, size_t g) {
    const size_t area = all->grid.columns * all->grid.rows, span = all->batch->span;
    bool wanted = all->result && targets_of(all, g) > 0;
    for (size_t cell = 0; !all->result && !wanted && cell < span; cell += area) {
        wanted = field_map_shows(all->map, g * span + cell);
    }
    return wanted;
}

static bool are_small(const gathering *all) {
    for (size_t g = 0; g < all->labels->count; g++) {
        if (cli_group_size(&all->task->readings->partition, g) > SMALL_READINGS ||
            targets_of(all, g) * all->task->count > SMALL_NUMBERS) {
            return false;
        }
    }
    return true;
}

/* By the label, with the FNV-1a hash, so that a group's draws do not depend on the others. */
static uint64_t seed_of(cli_job *job, const gathering *all, size_t g) {
    uint64_t seed = cli_count(job, "--seed", 0);
    for (const char *c = all->labels->labels[g]; all->task->random && *c; c++) {
        seed = (seed ^ (unsigned char)*c) * 1099511628211U;
    }
    return seed;
}

/* A group under way. */
typedef struct turn {
    size_t index;
    cli_group group;
    const struct turn *first; /* which it may repeat; or NULL */
    krigo_status status;
} turn;

static int compare_places(const krigo_sites *sites, const cli_partition *partition, size_t a,
                          size_t b) {
    const size_t count = cli_group_size(partition, a), other = cli_group_size(partition, b);
    const size_t *of_a = partition->members + partition->starts[a];
    const size_t *of_b = partition->members + partition->starts[b];
    int order = (count > other) - (count < other);
    for (size_t k = 0, d = sites->dimensions; order == 0 && k < count * d; k++) {
        const double x = sites->coordinates[of_a[k / d] * d + k % d];
        const double y = sites->coordinates[of_b[k / d] * d + k % d];
        order = (x > y) - (x < y);
    }
    return order;
}

/* 0 if one group may repeat the other. Where groups are written in turn, they stay in order. */
static int compare_patterns(const void *data, size_t a, size_t b) {
    const gathering *all = data;
    const cli_readings *r = all->task->readings;
    if (!all->task->repeat || !all->partition.starts) {
        return (a > b) - (a < b);
    }
    const int order = compare_places(&all->batch->sites, &all->partition, a, b);
    return order ? order : compare_places(&r->batch.sites, &r->partition, a, b);
}

static krigo_status work_on(const gathering *all, turn *t) {
    const size_t g = t->index;
    cli_group *group = &t->group;
    cli_job *job = &group->job;
    const cli_readings *r = all->task->readings;
    const size_t *own = r->partition.members + r->partition.starts[g];
    const size_t n = cli_group_size(&r->partition, g);
    if (n == 0) {
        return CLI_INVALID(job, "It has no readings.");
    }
    group->model = *all->task->model;
    group->rows = cli_pick(job, r->batch.rows, sizeof(size_t), own, n);
    group->readings = cli_pick_readings(job, r, own, n);
    group->targets = all->batch->sites;
    if (all->partition.starts) {
        cli_probes probes = {0};
        group->targets =
            cli_pick_sites(job, &all->batch->sites,
                           all->partition.members + all->partition.starts[g], targets_of(all, g));
        cli_probes_add(job, &probes, &group->targets);
        group->probes = probes.sites;
    } else {
        group->probes = all->task->targets->probes;
    }
    const cli_grouped *task = all->task;
    if (t->first && t->first->status == KRIGO_OK &&
        task->repeat(group, &t->first->group, task->data)) {
        return KRIGO_OK;
    }
    return task->work(group, task->data);
}

static krigo_status gather(cli_job *job, gathering *all, size_t g, cli_group *group,
                           krigo_status status) {
    const cli_grouped *task = all->task;
    if (status == KRIGO_FAILED) { /* the machine's fault, and not the group's */
        return CLI_REFUSE(job, status, "%s", cli_message(&group->job));
    }
    cli_group_summary_add(job, &all->summary, g, all->labels->labels[g],
                          group->readings.sites.count, &group->job, status);
    if (status != KRIGO_OK) {
        static const double nothing = NAN;
        const double **columns = CLI_NEW(&group->job, const double *, task->count);
        for (size_t j = 0; j < task->count; j++) {
            columns[j] = &nothing;
        }
        group->columns = columns;
        group->stride = 0;
    }
    if (all->partition.starts) {
        const size_t *sites = all->partition.members + all->partition.starts[g];
        for (size_t i = 0; i < targets_of(all, g); i++) {
            for (size_t j = 0; j < task->count; j++) {
                all->numbers[sites[i] * task->count + j] = group->columns[j][i * group->stride];
            }
        }
        return KRIGO_OK;
    }
    cli_batch batch = *all->batch;
    batch.first = g * batch.span;
    batch.group = all->labels->labels[g];
    if (all->map && status == KRIGO_OK) {
        field_map_locate(all->map, batch.first, batch.rows);
        task->draw(all->map, group);
    }
    return all->result ? cli_result_write(job, all->result, &batch, group->columns, group->stride)
                       : KRIGO_OK;
}

static void end_turn(cli_job *job, turn *t) {
    if (t) {
        cli_job_free(&t->group.job);
        cli_release(job, t);
    }
}

/* Those that repeat another wait for it. */
static void run_wave(const gathering *all, turn **wave, size_t size, int threads) {
    for (int repeats = 0; repeats <= 1; repeats++) {
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (threads > 1)
        for (size_t k = 0; k < size; k++) {
            if ((wave[k]->first != NULL) == repeats) {
                wave[k]->status = work_on(all, wave[k]);
            }
        }
    }
}

/* The groups of one pattern come together, so only the latest that is repeated need be kept. */
static krigo_status run_waves(cli_job *job, gathering *all) {
    size_t *order = CLI_NEW(job, size_t, all->labels->count);
    size_t count = 0;
    for (size_t g = 0; g < all->labels->count; g++) {
        order[count] = g;
        count += is_wanted(all, g);
    }
    cli_sort_indices(job, order, count, compare_patterns, all);
    const int threads = count > 1 && are_small(all) ? job->threads : 1;
    const size_t most = threads > 1 ? WAVE_A_THREAD * (size_t)threads : 1;
    turn **wave = CLI_NEW(job, turn *, most);
    turn *first = NULL, *kept = NULL;
    krigo_status status = KRIGO_OK;
    for (size_t done = 0; done < count && status == KRIGO_OK; done += most) {
        const size_t size = cli_min(most, count - done);
        krigo_progress_begin(job->context, "working on the groups",
                             (double)size / (double)(count - done));
        for (size_t k = 0; k < size; k++) {
            const size_t g = order[done + k];
            const krigo_settings settings = {.threads = job->threads / threads,
                                             .seed = seed_of(job, all, g),
                                             .tolerance = cli_number(job, "--tolerance", 0)};
            const bool repeated =
                done + k + 1 < count && compare_patterns(all, g, order[done + k + 1]) == 0;
            wave[k] = CLI_NEW(job, turn, 1);
            *wave[k] = (turn){.index = g,
                              .group = {.label = all->labels->labels[g],
                                        .job = cli_job_part(job, &settings),
                                        .repeated = repeated && !first},
                              .first = first};
            if (threads == 1) {
                krigo_progress_join(wave[k]->group.job.context, job->context);
            }
            first = !repeated ? NULL : first ? first : wave[k];
        }
        run_wave(all, wave, size, threads);
        krigo_progress_end(job->context);
        for (size_t k = 0; k < size; k++) {
            turn *t = wave[k];
            status = status == KRIGO_OK ? gather(job, all, t->index, &t->group, t->status) : status;
            if (t->group.repeated) {
                t = kept;
                kept = wave[k];
            }
            end_turn(job, t);
        }
    }
    end_turn(job, kept);
    return status;
}

krigo_status cli_run_groups(cli_job *job, const cli_grouped *task) {
    const cli_stack *labels = &task->readings->groups.labels;
    gathering *all = CLI_NEW(job, gathering, 1);
    *all = (gathering){.task = task,
                       .labels = labels,
                       .summary = cli_group_summary_new(job, labels->name, labels->count)};
    CLI_TRY(read_targets(job, all));
    CLI_TRY(cli_model_require_unit(job, task->model->model));
    CLI_TRY(open_result(job, all));
    CLI_TRY(run_waves(job, all));
    CLI_TRY(cli_group_summary_finish(job, &all->summary));
    CLI_TRY(cli_map_finish(job, all->map));
    report_add_groups(job->page, task->model->model, all->map, labels->name, all->summary.groups,
                      all->summary.count);
    if (!all->result) {
        return KRIGO_OK;
    }
    if (all->partition.starts) {
        const double **columns = CLI_NEW(job, const double *, task->count);
        for (size_t j = 0; j < task->count; j++) {
            columns[j] = all->numbers + j;
        }
        CLI_TRY(cli_result_write(job, all->result, all->batch, columns, task->count));
    }
    return cli_result_close(job, all->result);
}
