#if defined __linux__ && !defined KRIGO_PORTABLE
#define _GNU_SOURCE 1 /* NOLINT(bugprone-reserved-identifier) */

#include "base/system.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

int cli_open_linkable(const char *folder, unsigned mode) {
    return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
}

bool cli_link(int descriptor, const char *name) {
    const cli_alias alias = cli_alias_of(descriptor);
    return linkat(AT_FDCWD, alias.text, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

cli_alias cli_alias_of(int descriptor) {
    cli_alias alias;
    snprintf(alias.text, sizeof alias.text, "/proc/self/fd/%d", descriptor);
    return alias;
}

void cli_start_writeback(int descriptor) {
    (void)sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool cli_has_room(size_t bytes) {
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return room != MAP_FAILED && munmap(room, bytes) == 0;
}

size_t cli_addresses_in_use(void) {
    char pages[32] = "";
    FILE *sizes = fopen("/proc/self/statm", "re");
    const bool known = sizes && fgets(pages, sizeof pages, sizes);
    if (sizes) {
        fclose(sizes);
    }
    return known ? strtoull(pages, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) : 0;
}

void cli_keep_freed_memory(void) {
#ifdef __GLIBC__ /* these are the values that its own rule ends at */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

void cli_become_disposable(void) {
    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

#else

#include "base/system.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>

int cli_open_linkable(const char *folder, unsigned mode) { return (void)folder, (void)mode, -1; }

bool cli_link(int descriptor, const char *name) { return (void)descriptor, (void)name, false; }

cli_alias cli_alias_of(int descriptor) { return (void)descriptor, (cli_alias){""}; }

void cli_start_writeback(int descriptor) { (void)descriptor; }

bool cli_has_room(size_t bytes) {
    void *volatile room = malloc(bytes); /* or the compiler would take success for granted */
    const bool found = room != NULL;
    free(room);
    return found;
}

/* Bisects for the least limit under which a block still fits, one too large to be had from memory
 * that was freed. */
size_t cli_addresses_in_use(void) {
    enum { BLOCK = 256 << 20, PRECISION = 1 << 20 };
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    const rlim_t before = limit.rlim_cur;
    rlim_t low = 0, high = limit.rlim_max < SIZE_MAX / 2 ? limit.rlim_max : SIZE_MAX / 2;
    while (high - low > PRECISION) {
        limit.rlim_cur = low + (high - low) / 2;
        const bool fits = setrlimit(RLIMIT_AS, &limit) == 0 && cli_has_room(BLOCK);
        *(fits ? &high : &low) = limit.rlim_cur;
    }
    limit.rlim_cur = before;
    setrlimit(RLIMIT_AS, &limit);
    return high > BLOCK ? high - BLOCK : 0;
}

void cli_keep_freed_memory(void) {}

void cli_become_disposable(void) { setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); }

#endif
