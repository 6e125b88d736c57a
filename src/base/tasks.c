#include "base/tasks.h"

#include <omp.h>
#include <stdatomic.h>

/* Workspaces lie whole pairs of cache lines apart, since processors fetch lines in pairs. */
enum { LINE_PAIR = 128 };

typedef struct {
    size_t threads;
    size_t stride;
    char *workspaces;
} team;

static krigo_status report(krigo_context *context, const kg_tasks *tasks, size_t done) {
    return tasks->stage ? kg_progress(context, tasks->stage, (double)done / (double)tasks->count)
                        : KRIGO_OK;
}

static krigo_status run_round(krigo_context *context, const kg_tasks *tasks, const team *workers,
                              size_t first, size_t end) {
    KG_TRY(report(context, tasks, first));
    atomic_bool cancelled = false;
    atomic_bool exhausted = false;
#pragma omp parallel for schedule(dynamic) num_threads((int)workers->threads)
    for (size_t i = first; i < end; i++) {
        const size_t thread = (size_t)omp_get_thread_num();
        if (thread == 0 && tasks->round == 0 && i > first && !cancelled &&
            report(context, tasks, i) != KRIGO_OK) {
            cancelled = true;
        }
        if (!cancelled && !exhausted &&
            !tasks->run(tasks->data, i, workers->workspaces + thread * workers->stride)) {
            exhausted = true;
        }
    }
    if (cancelled) {
        return KRIGO_CANCELLED;
    }
    return exhausted ? kg_out_of_memory(context) : KRIGO_OK;
}

krigo_status kg_tasks_run(krigo_context *context, const kg_tasks *tasks) {
    const size_t round = tasks->round ? kg_min(tasks->round, tasks->count) : tasks->count;
    const size_t allowed = kg_min((size_t)kg_threads(context), round);
    team workers = {.threads = tasks->threads ? kg_min(tasks->threads, allowed) : allowed,
                    .stride = (tasks->workspace_size + LINE_PAIR - 1) / LINE_PAIR * LINE_PAIR};
    kg_arena scratch = {0};
    workers.workspaces = kg_allocate(&scratch, workers.threads, workers.stride);
    for (size_t i = 0; tasks->prepare && !scratch.exhausted && i < workers.threads; i++) {
        tasks->prepare(tasks->data, &scratch, workers.workspaces + i * workers.stride);
    }
    krigo_status status = kg_allocated(context, &scratch);
    for (size_t first = 0; status == KRIGO_OK && first < tasks->count; first += round) {
        status = run_round(context, tasks, &workers, first, kg_min(first + round, tasks->count));
    }
    kg_arena_free(&scratch);
    return status;
}
