/* Contour lines of a grid that comes row by row, by GDAL's marching squares. GDAL must be loaded.
 */
#ifndef CLI_GIS_CONTOURS_H
#define CLI_GIS_CONTOURS_H

#include "gis/shape.h"

enum { CLI_MOST_LEVELS = 1000 };

/* A list, or else all multiples of `step`; all zero for none. */
typedef struct {
    size_t count;
    const double *at; /* rising */
    double step;
} cli_levels;

static inline bool cli_has_levels(const cli_levels *levels) {
    return levels->count > 0 || levels->step > 0;
}

/* How many a field with that range has to be traced at; infinite if they cannot be told apart. */
double cli_level_count(const cli_levels *levels, double low, double high);

typedef struct {
    cli_levels levels;
    size_t columns, rows;
    double corner[2]; /* the outer one of the first cell */
    double cell[2];   /* from one column, and one row, to the next */

    /* Takes each line as soon as it is complete. A closed one ends at its first point. */
    void (*take)(void *data, double level, const cli_path *line);
    void *data;
} cli_tracing;

typedef struct cli_tracer cli_tracer;

/* NULL if memory runs out. */
cli_tracer *cli_tracer_new(const cli_tracing *tracing);

/* Values are at the cells' centres; lines stop at a cell whose value is not finite. The caller sees
 * to it that all rows together have at most CLI_MOST_LEVELS. After the last row all lines have been
 * taken. False if memory ran out. */
bool cli_tracer_feed(cli_tracer *tracer, const double *row);

/* Accepts NULL. */
void cli_tracer_free(cli_tracer *tracer);

#endif
