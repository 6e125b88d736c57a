#include "base/memory.h"

#include "base/system.h"
#include "krigo/model.h"

#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum { ALIGNMENT = 64 };

struct kg_block {
    struct kg_block *older;
};

void *kg_allocate(kg_arena *arena, size_t count, size_t size) {
    const size_t overhead = sizeof(struct kg_block) + ALIGNMENT;
    const bool fits = size == 0 || count <= (SIZE_MAX / 2 - overhead) / size;
    struct kg_block *block = fits ? calloc(1, count * size + overhead) : NULL;
    if (!block) {
        arena->exhausted = true;
        return NULL;
    }
    block->older = arena->newest;
    arena->newest = block;
    char *after = (char *)(block + 1);
    const size_t padding = -(uintptr_t)after % ALIGNMENT;
    char *start = after + padding;
    ASAN_POISON_MEMORY_REGION(after, padding);
    ASAN_POISON_MEMORY_REGION(start + count * size, ALIGNMENT - padding);
    kg_prefer_huge_pages(start, count * size);
    return start;
}

void *kg_duplicate(kg_arena *arena, const void *source, size_t count, size_t size) {
    void *copy = source ? kg_allocate(arena, count, size) : NULL;
    return copy ? memcpy(copy, source, count * size) : NULL;
}

char *kg_copy_text(kg_arena *arena, const char *text) {
    return text ? KG_COPY(arena, char, text, strlen(text) + 1) : NULL;
}

krigo_status kg_allocated(krigo_context *context, const kg_arena *arena) {
    return arena->exhausted ? kg_out_of_memory(context) : KRIGO_OK;
}

void kg_arena_free(kg_arena *arena) {
    struct kg_block *block = arena->newest;
    *arena = (kg_arena){0};
    while (block) {
        struct kg_block *older = block->older;
        free(block);
        block = older;
    }
}

void krigo_free(void *memory) { free(memory); }
