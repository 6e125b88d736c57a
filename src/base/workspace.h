/* The memory into which BLAS packs its operands: one workspace for each call under way, from a pool
 * that the process shares. The pool only grows, and pages that are never touched cost nothing. */
#ifndef KG_BASE_WORKSPACE_H
#define KG_BASE_WORKSPACE_H

#include <stdbool.h>

/* OpenBLAS sizes its blocks to fill BUFFER_SIZE, which is largest on POWER, and may pass it by a
 * page. */
#ifdef __powerpc__
enum { KG_WORKSPACE_BYTES = 257 << 20 };
#else
enum { KG_WORKSPACE_BYTES = 129 << 20 };
#endif

/* Makes sure that the pool has a workspace. False if there is no room for one. */
bool kg_workspace_reserve(void);

/* Never fails once one is reserved: where there is no room for another, it waits for one in use.
 * So a thread must give one back before it takes the next. */
void *kg_workspace_take(void);
void kg_workspace_give_back(void *workspace);

#endif
