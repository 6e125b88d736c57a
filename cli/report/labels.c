#include "report/labels.h"

#include <string.h>

enum { MOST_COLUMNS = 512 };

typedef struct {
    const char *name, *label, *unit;
} column;

static column columns[MOST_COLUMNS];
static size_t column_count;

void report_set_unit(const char *name, const char *label, const char *unit) {
    if (column_count < MOST_COLUMNS) {
        columns[column_count++] = (column){name, label, unit};
    }
}

static column find(const char *name) {
    for (size_t i = 0; i < column_count; i++) {
        if (strcmp(columns[i].name, name) == 0) {
            return columns[i];
        }
    }
    return (column){name, name, ""};
}

const char *label_of(const char *name) { return find(name).label; }

const char *unit_of_distance(const char *const *names, size_t count) {
    const char *unit = names ? find(names[0]).unit : "";
    for (size_t axis = 1; *unit && axis < count; axis++) {
        unit = strcmp(find(names[axis]).unit, unit) == 0 ? unit : "";
    }
    return unit;
}
