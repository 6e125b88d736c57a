/* All that the program asks of Linux beyond C11 and POSIX. Each call also has a portable form, for
 * other systems and for -DKRIGO_PORTABLE=ON. The library exports none of its own such calls. */
#ifndef CLI_BASE_SYSTEM_H
#define CLI_BASE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>

/* A new file in `folder` that has no name and can be given one; -1 where there are no such. */
int cli_open_linkable(const char *folder, unsigned mode);

/* Gives such a file its name. False for any other file. */
bool cli_link(int descriptor, const char *name);

/* A path by which an open file can be opened again, be it nameless; "" where there is none. */
typedef struct {
    char text[32];
} cli_alias;
cli_alias cli_alias_of(int descriptor);

/* Asks that what has been written start on its way to the disk, and does not wait for it. */
void cli_start_writeback(int descriptor);

/* Whether the process's limits leave room for so many more addresses. */
bool cli_has_room(size_t bytes);

/* The bytes that count against RLIMIT_AS now; 0 if there is no telling. */
size_t cli_addresses_in_use(void);

/* Has malloc() keep freed memory for the next batch: a fresh page costs more than clearing one. */
void cli_keep_freed_memory(void);

/* For a forked child: it leaves no core file, and where that can be had it dies with its parent. */
void cli_become_disposable(void);

#endif
