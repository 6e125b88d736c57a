/* Independent tasks on threads, each thread with its own workspace, with progress and cancelling.
 */
#ifndef KG_BASE_TASKS_H
#define KG_BASE_TASKS_H

#include "base/memory.h"

typedef struct {
    const char *stage; /* for progress; NULL to report none, and so not be cancelled */
    size_t count;
    size_t threads; /* at most; 0 for as many as the context has */

    /* If not 0, tasks go in rounds of so many, and one round ends before the next begins. A sum
     * kept for each index % round is then taken in the same order on any number of threads. */
    size_t round;

    /* Each thread gets so many bytes, zeroed and aligned to 64, for all its tasks. `prepare`,
     * unless NULL, first fills them in on the calling thread, and need not check the arena. */
    size_t workspace_size;
    void (*prepare)(const void *data, kg_arena *arena, void *workspace);

    /* False means that memory ran out. */
    bool (*run)(const void *data, size_t index, void *workspace);
    const void *data;
} kg_tasks;

/* Runs each index below `count` once, in any order, and frees the workspaces. Stops early if
 * cancelled or out of memory. Progress is reported from the calling thread only. */
krigo_status kg_tasks_run(krigo_context *context, const kg_tasks *tasks);

#endif
