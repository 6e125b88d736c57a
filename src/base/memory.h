/* Arenas: allocate several arrays, check once, free all at once.
 *
 *     kg_arena scratch = {0};
 *     krigo_status status = work(context, &scratch, …);
 *     kg_arena_free(&scratch);
 *
 * and in work():
 *
 *     double *a = KG_NEW(scratch, double, n), *b = KG_NEW(scratch, double, m);
 *     KG_TRY(kg_allocated(context, scratch));
 *
 * An arena serves one thread at a time. */
#ifndef KG_BASE_MEMORY_H
#define KG_BASE_MEMORY_H

#include "base/context.h"

#define KG_COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef struct {
    struct kg_block *newest;
    bool exhausted; /* some allocation has failed */
} kg_arena;

/* Zeroed and aligned to 64 bytes; untouched pages cost nothing. NULL on failure or overflow. */
void *kg_allocate(kg_arena *arena, size_t count, size_t size);
#define KG_NEW(arena, type, count) ((type *)kg_allocate(arena, count, sizeof(type)))

/* Copies; NULL stays NULL. */
void *kg_duplicate(kg_arena *arena, const void *source, size_t count, size_t size);
#define KG_COPY(arena, type, source, count)                                                        \
    ((type *)kg_duplicate(arena, source, count, sizeof(type)))
char *kg_copy_text(kg_arena *arena, const char *text);

static inline krigo_status kg_out_of_memory(krigo_context *context) {
    return KG_REFUSE(context, KRIGO_FAILED, NULL,
                     "Out of memory. Close other programs, raise any limit such as `ulimit -v`, or "
                     "work on less at a time.");
}

/* KRIGO_FAILED if any allocation from the arena has failed. */
krigo_status kg_allocated(krigo_context *context, const kg_arena *arena);

/* Frees everything and leaves the arena ready for use. The arena may lie in its own memory. */
void kg_arena_free(kg_arena *arena);

static inline size_t kg_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t kg_max(size_t a, size_t b) { return a > b ? a : b; }

/* fmin() and fmax() are library calls, too slow for an inner loop. */
static inline double kg_smaller(double a, double b) { return a < b ? a : b; }
static inline double kg_larger(double a, double b) { return a > b ? a : b; }

#endif
