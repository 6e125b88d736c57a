#include "base/workspace.h"

#include "base/system.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stddef.h>

/* More calls at once than this take turns. */
enum { SLOTS = 512 };

static struct {
    _Alignas(64) atomic_bool taken; /* a cache line each */
    void *_Atomic memory;
} slots[SLOTS];

/* A thread tries first the workspace that it had last, which is in its cache. */
static _Thread_local size_t last;

static bool try_to_take(size_t slot) {
    return !slots[slot].taken && !atomic_exchange(&slots[slot].taken, true);
}

static bool is_mapped(size_t slot) {
    if (slots[slot].memory) {
        return true;
    }
    void *memory = kg_map_pages(KG_WORKSPACE_BYTES);
    if (memory && !atomic_compare_exchange_strong(&slots[slot].memory, &(void *){NULL}, memory)) {
        kg_unmap_pages(memory, KG_WORKSPACE_BYTES); /* another thread came first */
    }
    return slots[slot].memory != NULL;
}

bool kg_workspace_reserve(void) { return is_mapped(0); }

void *kg_workspace_take(void) {
    if (slots[last].memory && try_to_take(last)) {
        return slots[last].memory;
    }
    for (;;) {
        for (size_t slot = 0; slot < SLOTS && is_mapped(slot); slot++) {
            if (try_to_take(slot)) {
                last = slot;
                return slots[slot].memory;
            }
        }
        sched_yield();
    }
}

void kg_workspace_give_back(void *workspace) {
    size_t slot = last;
    while (slots[slot].memory != workspace) {
        slot = (slot + 1) % SLOTS;
    }
    slots[slot].taken = false;
}

/* The threads that held workspaces do not exist in a forked child. */
static void free_all(void) {
    for (size_t slot = 0; slot < SLOTS && slots[slot].memory; slot++) {
        slots[slot].taken = false;
    }
}

__attribute__((constructor)) static void on_load(void) {
    (void)pthread_atfork(NULL, NULL, free_all);
}
