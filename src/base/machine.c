#include "base/machine.h"

#include "base/memory.h"
#include "base/system.h"
#include "base/workspace.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* The addresses that glibc's malloc reserves for a thread. */
enum { HEAP_BYTES = 64 << 20 };

/* Both limits count addresses, whether or not they are ever touched. */
static size_t address_limit(void) {
    struct rlimit all = {.rlim_cur = RLIM_INFINITY};
    struct rlimit data = all;
    (void)getrlimit(RLIMIT_AS, &all);
    (void)getrlimit(RLIMIT_DATA, &data);
    return kg_min(all.rlim_cur, data.rlim_cur);
}

/* Reading it takes longer than a small prediction, so a reading serves until the next second. */
static size_t container_limit(void) {
    static _Thread_local time_t read_at = -1;
    static _Thread_local size_t bytes;
    const time_t now = time(NULL);
    if (now != read_at) {
        bytes = kg_container_memory();
        read_at = now;
    }
    return bytes;
}

size_t kg_machine_memory(void) {
    const size_t ram = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return kg_min(kg_min(ram, address_limit()), container_limit());
}

/* OMP_STACKSIZE, or else GOMP_STACKSIZE, is a number and one of B, K, M and G; K if none. */
static void size_stack_as_openmp_does(pthread_attr_t *attributes) {
    static const char units[] = "bBkKmMgG";
    const char *setting = getenv("OMP_STACKSIZE");
    setting = setting && *setting ? setting : getenv("GOMP_STACKSIZE");
    if (setting) {
        char *rest = NULL;
        const size_t number = strtoull(setting, &rest, 10);
        const char *letter = strpbrk(rest, units);
        const ptrdiff_t power = letter ? (strchr(units, *letter) - units) / 2 : 1;
        (void)pthread_attr_setstacksize(attributes, number << (10 * power));
    }
}

static void *pass_gate(void *gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* How many more threads, up to `count`, can exist at once. */
static size_t try_threads(const pthread_attr_t *attributes, size_t count) {
    pthread_t threads[2 * KG_MAX_THREADS];
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    size_t started = 0;
    pthread_mutex_lock(&gate);
    while (started < count && !pthread_create(&threads[started], attributes, pass_gate, &gate)) {
        started++;
    }
    pthread_mutex_unlock(&gate);
    for (size_t i = 0; i < started; i++) {
        pthread_join(threads[i], NULL);
    }
    return started;
}

/* The largest team that this thread has been found able to start. */
static _Thread_local size_t proven_team = 1;

/* OpenMP ends the process if it cannot start a thread, so they are tried first. It also replaces
 * threads without waiting for the old ones to end, so there must be room for twice as many. */
int kg_machine_threads(int wanted) {
    pthread_attr_t attributes;
    if (wanted <= 1 || omp_get_active_level() >= omp_get_max_active_levels() ||
        pthread_attr_init(&attributes) != 0) {
        return 1;
    }
    size_t stack = 0;
    size_stack_as_openmp_does(&attributes);
    (void)pthread_attr_getstacksize(&attributes, &stack);
    /* Three quarters of a limit on addresses are kept for the job itself. */
    const size_t affordable = 1 + address_limit() / 4 / (KG_WORKSPACE_BYTES + HEAP_BYTES + stack);
    const size_t team = kg_min(kg_min((size_t)wanted, (size_t)omp_get_thread_limit()),
                               kg_min(affordable, KG_MAX_THREADS));
    if (team > proven_team) {
        proven_team = kg_max(proven_team, 1 + try_threads(&attributes, 2 * (team - 1)) / 2);
        if (address_limit() != SIZE_MAX) { /* their stacks, before the job takes the room */
#pragma omp parallel num_threads((int)proven_team)
            {
#pragma omp barrier
            }
        }
    }
    pthread_attr_destroy(&attributes);
    return (int)kg_min(team, proven_team);
}

/* A forked child has none of its parent's threads, but libgomp would wait for them forever. */
static void release_team(void) {
    (void)omp_pause_resource_all(omp_pause_soft);
    proven_team = 1;
}

__attribute__((constructor)) static void on_load(void) {
    (void)pthread_atfork(release_team, NULL, NULL);
}
