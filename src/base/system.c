#if defined __linux__ && !defined KRIGO_PORTABLE
#define _GNU_SOURCE 1 /* NOLINT(bugprone-reserved-identifier) */

#include "base/system.h"

#include "base/machine.h"

#include <math.h>
#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

void *kg_map_pages(size_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void kg_unmap_pages(void *pages, size_t bytes) { (void)munmap(pages, bytes); }

void kg_prefer_huge_pages(char *start, size_t bytes) {
    if (bytes >= 4 * (size_t)HUGE_PAGE) {
        const size_t lead = -(uintptr_t)start % HUGE_PAGE;
        (void)madvise(start + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    }
}

size_t kg_container_memory(void) {
    return kg_cgroup_memory("/proc/self/cgroup", "/proc/self/mountinfo");
}

double kg_log_gamma(double x) { return lgamma_r(x, &(int){0}); }

#else

#include "base/system.h"

#include <sleef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

void *kg_map_pages(size_t bytes) { return aligned_alloc((size_t)sysconf(_SC_PAGESIZE), bytes); }

void kg_unmap_pages(void *pages, size_t bytes) { (void)bytes, free(pages); }

void kg_prefer_huge_pages(char *start, size_t bytes) { (void)start, (void)bytes; }

size_t kg_container_memory(void) { return SIZE_MAX; }

double kg_log_gamma(double x) { return Sleef_lgamma_u10(x); }

#endif
