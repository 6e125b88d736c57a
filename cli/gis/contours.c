#include "gis/contours.h"

#include "gis/gdal.h"
#include "io/grid.h"

#include <math.h>
#include <stdlib.h>

/* GDAL's generator streams, but knows only even steps, counts them in an int, and moves any value
 * within 1e-6 of a level, whatever the unit. So it is fed (value − base) / unit, a step being
 * STEP units. A listed level is the base of a generator of its own, whose unit is so small, and
 * whose next level so far, that neither matters. */
#define STEP 0x1p10
#define LISTED_UNIT 0x1p-200
#define LISTED_STEP 0x1p600

typedef struct {
    cli_tracer *tracer;
    void *handle;
    double base; /* NaN until the first value, if there are steps */
} generator;

struct cli_tracer {
    cli_tracing task;
    size_t fed;
    bool closed, failed;
    double *row;
    size_t count;
    generator generators[];
};

double cli_level_count(const cli_levels *levels, double low, double high) {
    if (levels->count > 0 || !(low <= high)) {
        return (double)levels->count;
    }
    return fmax(fabs(low), fabs(high)) < 1e12 * levels->step
               ? floor(high / levels->step) - ceil(low / levels->step) + 1
               : INFINITY;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is GDAL's */
static int take_line(double level, int count, double *x, double *y, void *data) {
    const generator *g = data;
    const cli_tracing *task = &g->tracer->task;
    double *points = g->tracer->closed ? NULL : malloc(2 * (size_t)count * sizeof *points);
    if (!points) {
        g->tracer->failed = true;
        return 0;
    }
    cli_path line = {.points = points};
    for (int i = 0; i < count; i++) {
        if (i == 0 || x[i] != x[i - 1] || y[i] != y[i - 1]) {
            points[2 * line.count] = task->corner[0] + x[i] * task->cell[0];
            points[2 * line.count++ + 1] = task->corner[1] + y[i] * task->cell[1];
        }
    }
    const double step = task->levels.step;
    if (line.count > 1) {
        task->take(task->data,
                   step > 0 ? cli_stepped(0, round(g->base / step + level / STEP), step) : g->base,
                   &line);
    }
    free(points);
    return 0;
}

cli_tracer *cli_tracer_new(const cli_tracing *tracing) {
    const cli_levels *levels = &tracing->levels;
    const size_t count = cli_max(levels->count, 1);
    cli_tracer *tracer = calloc(1, sizeof *tracer + count * sizeof(generator));
    double *row = calloc(tracing->columns, sizeof *row);
    if (!tracer || !row) {
        free(tracer);
        free(row);
        return NULL;
    }
    *tracer = (cli_tracer){.task = *tracing, .row = row, .count = count};
    for (size_t k = 0; k < count; k++) {
        generator *g = &tracer->generators[k];
        *g = (generator){tracer, NULL, levels->count ? levels->at[k] : NAN};
        g->handle = gdal.GDAL_CG_Create((int)tracing->columns, (int)tracing->rows, 0, 0,
                                        levels->count ? LISTED_STEP : STEP, 0, take_line, g);
    }
    return tracer;
}

/* The lines that are still open come out now. */
static void close_generators(cli_tracer *tracer) {
    for (size_t k = 0; k < tracer->count; k++) {
        gdal.GDAL_CG_Destroy(tracer->generators[k].handle);
    }
    tracer->count = 0;
}

bool cli_tracer_feed(cli_tracer *tracer, const double *row) {
    const double step = tracer->task.levels.step;
    const double unit = step > 0 ? step / STEP : LISTED_UNIT;
    for (generator *g = tracer->generators; g < tracer->generators + tracer->count; g++) {
        for (size_t j = 0; j < tracer->task.columns; j++) {
            if (isnan(g->base) && isfinite(row[j])) {
                g->base = round(row[j] / step) * step;
            }
            const double fed = (row[j] - g->base) / unit;
            tracer->row[j] = !isfinite(row[j])             ? NAN
                             : fabs(fed) < LISTED_STEP / 2 ? fed
                                                           : copysign(LISTED_STEP / 2, fed);
        }
        gdal.GDAL_CG_FeedLine(g->handle, tracer->row);
    }
    if (++tracer->fed == tracer->task.rows) {
        close_generators(tracer);
    }
    return !tracer->failed;
}

void cli_tracer_free(cli_tracer *tracer) {
    if (tracer) {
        tracer->closed = true;
        close_generators(tracer);
        free(tracer->row);
        free(tracer);
    }
}
