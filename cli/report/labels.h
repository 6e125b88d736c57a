/* The units of a job's columns, which a model does not hold, for the labels of all its pictures. */
#ifndef CLI_REPORT_LABELS_H
#define CLI_REPORT_LABELS_H

#include <stddef.h>

/* The column `name` is to be shown as `label`. Borrows all three until the program ends. */
void report_set_unit(const char *name, const char *label, const char *unit);

/* That label, or else the name. */
const char *label_of(const char *name);

/* The unit that all these coordinates share; else "". */
const char *unit_of_distance(const char *const *names, size_t count);

#endif
