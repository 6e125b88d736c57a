/* What the machine, and the limits set on this process, allow. */
#ifndef KG_BASE_MACHINE_H
#define KG_BASE_MACHINE_H

#include <stddef.h>

/* Each thread has workspaces of its own, and few of the loops gain from more. */
enum { KG_MAX_THREADS = 64 };

/* Bytes this process can expect to get: the least of RAM, its cgroups' limits, `ulimit -v` and
 * `ulimit -d`. */
size_t kg_machine_memory(void);

/* The least memory limit of a process's cgroup and its ancestors, in version 1 or 2, from files in
 * the formats of /proc/self/cgroup and /proc/self/mountinfo. SIZE_MAX if there is none. */
size_t kg_cgroup_memory(const char *cgroup_path, const char *mountinfo_path);

/* How large a team, of at most `wanted`, the calling thread can start and keep. At least 1. */
int kg_machine_threads(int wanted);

#endif
