/* The memory limit that cgroups set, in the formats of cgroups(7) and proc(5). */
#include "base/machine.h"

#include "base/memory.h"
#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The process's cgroup in version 1's memory hierarchy, and in version 2's only one; or "". */
typedef struct {
    char v1[PATH_MAX], v2[PATH_MAX];
} membership;

/* Ends *rest at its first separator, returns that part, and moves on; to NULL after the last. */
static char *cut(char **rest, const char *separators) {
    char *part = *rest;
    *rest = part ? strpbrk(part, separators) : NULL;
    if (*rest) {
        *(*rest)++ = '\0';
    }
    return part;
}

static bool lists_memory(char *list) {
    while (list) {
        if (!strcmp(cut(&list, ","), "memory")) {
            return true;
        }
    }
    return false;
}

/* Lines of "number:controllers:path". */
static void read_membership(FILE *file, membership *own) {
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        cut(&rest, ":");
        char *controllers = cut(&rest, ":");
        if (rest && (!*controllers || lists_memory(controllers))) {
            kg_append(*controllers ? own->v1 : own->v2, PATH_MAX, "%s", cut(&rest, "\n"));
        }
    }
}

static size_t limit_in(const char *folder, const char *name) {
    char path[PATH_MAX] = "";
    char text[32] = "";
    kg_append(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) {
        return SIZE_MAX;
    }
    const size_t bytes = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    (void)fclose(file);
    return bytes ? bytes : SIZE_MAX; /* "max" reads as 0 */
}

/* From `group` up to the cgroup `root`, which is what a container sees at `mount`. */
static size_t least_limit(const char *group, const char *root, const char *mount,
                          const char *name) {
    const size_t hidden = strcmp(root, "/") ? strlen(root) : 0;
    if (!*group || strncmp(group, root, hidden) != 0 || (group[hidden] && group[hidden] != '/')) {
        return SIZE_MAX;
    }
    char folder[PATH_MAX] = "";
    kg_append(folder, sizeof folder, "%s%s", mount, group + hidden);
    size_t least = limit_in(folder, name);
    for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
        *slash = '\0';
        least = kg_min(least, limit_in(folder, name));
    }
    return least;
}

/* A line of "id parent device root mount options… - type source options". */
static size_t limit_under_mount(char *line, const membership *own) {
    char *system = strstr(line, " - cgroup");
    if (!system) {
        return SIZE_MAX;
    }
    char *before[5];
    char *after[5];
    *system++ = '\0';
    for (size_t i = 0; i < 5; i++) {
        before[i] = cut(&line, " ");
        after[i] = cut(&system, " \n");
    }
    if (!before[4]) {
        return SIZE_MAX;
    }
    if (!strcmp(after[1], "cgroup2")) {
        return least_limit(own->v2, before[3], before[4], "memory.max");
    }
    return lists_memory(after[3])
               ? least_limit(own->v1, before[3], before[4], "memory.limit_in_bytes")
               : SIZE_MAX;
}

size_t kg_cgroup_memory(const char *cgroup_path, const char *mountinfo_path) {
    membership own = {"", ""};
    FILE *file = fopen(cgroup_path, "re");
    if (file) {
        read_membership(file, &own);
        (void)fclose(file);
    }
    size_t least = SIZE_MAX;
    file = fopen(mountinfo_path, "re");
    if (file) {
        char line[PATH_MAX];
        while (fgets(line, sizeof line, file)) {
            least = kg_min(least, limit_under_mount(line, &own));
        }
        (void)fclose(file);
    }
    return least;
}
