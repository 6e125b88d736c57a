#include "base/lock.h"

#include <pthread.h>
#include <time.h>

/* One more in each forked child than in its parent. */
static unsigned generation = 1;

void kg_lock_take(kg_lock *lock) {
    while (atomic_exchange(&lock->holder, generation) == generation) {
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
}

static void count_fork(void) { generation++; }

__attribute__((constructor)) static void on_load(void) {
    (void)pthread_atfork(NULL, NULL, count_fork);
}
