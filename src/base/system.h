/* All that the library asks of Linux beyond C11 and POSIX. Each call also has a portable form, for
 * other systems and for -DKRIGO_PORTABLE=ON. The program's own are in cli/base/system.h. */
#ifndef KG_BASE_SYSTEM_H
#define KG_BASE_SYSTEM_H

#include <stddef.h>

/* Whole pages, which cost no memory until they are touched; NULL if there is no room. */
void *kg_map_pages(size_t bytes);
void kg_unmap_pages(void *pages, size_t bytes);

/* Large matrices are walked with long strides: huge pages spare both page faults and TLB misses. */
void kg_prefer_huge_pages(char *start, size_t bytes);

/* The memory limit of the container that this process is in; SIZE_MAX if none is known. */
size_t kg_container_memory(void);

/* log Γ(x) for x > 0. C's lgamma() writes a global, so threads may not share it. */
double kg_log_gamma(double x);

#endif
