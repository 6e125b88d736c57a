/* A lock for long work, which a forked child finds open even if a thread of its parent held it.
 * What it guards may then be half done, so that work must be able to start afresh. */
#ifndef KG_BASE_LOCK_H
#define KG_BASE_LOCK_H

#include <stdatomic.h>

/* Open when zeroed. */
typedef struct {
    atomic_uint holder; /* the generation of the process that holds it */
} kg_lock;

void kg_lock_take(kg_lock *lock);
static inline void kg_lock_release(kg_lock *lock) { lock->holder = 0; }

#endif
