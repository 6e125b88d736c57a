#include "io/grid.h"

#include "io/dates.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FEWEST_CELLS = 1 << 16, AMPLE_CELLS = 1 << 18, MOST_CELLS = 1 << 21 };
enum { SQUARE_ROWS = 128, TILE_STEP = 16 };

/* Targets share the most work in a batch that is square, so a band grows towards that. */
size_t cli_band_rows(const cli_grid *grid) {
    size_t rows = SQUARE_ROWS;
    while (rows > TILE_STEP && rows * grid->columns > MOST_CELLS) {
        rows /= 2;
    }
    const size_t cells = rows * grid->columns;
    const size_t square = cli_min((grid->columns + rows - 1) / rows, AMPLE_CELLS / cells);
    return rows * cli_max(cli_max(FEWEST_CELLS / cells, square), 1);
}

/* 5.02 rather than 5.0200000000000005, where that is no move worth the name. */
static double tidy(double x, double cell) {
    char text[32];
    snprintf(text, sizeof text, "%.15g", x);
    const double rounded = strtod(text, NULL);
    return fabs(rounded - x) <= 1e-10 * cell ? rounded : x;
}

double cli_grid_x(const cli_grid *grid, size_t column) {
    return tidy(grid->west + ((double)column + 0.5) * grid->width, grid->width);
}

double cli_grid_y(const cli_grid *grid, size_t row) {
    return tidy(grid->north - ((double)row + 0.5) * grid->height, grid->height);
}

/* A sum that has passed zero keeps the rounding of its larger terms, and so fewer good digits. */
double cli_stepped(double from, double steps, double step) {
    const double x = from + steps * step, slack = 1e-12 * step;
    char text[32];
    snprintf(text, sizeof text, "%.10g", fabs(x) <= slack ? 0 : x);
    const double rounded = strtod(text, NULL);
    return fabs(rounded - x) <= slack ? rounded : tidy(x, step);
}

size_t cli_grid_slices(const cli_grid *grid) {
    size_t slices = 1;
    for (size_t s = 0; s < CLI_STACKS; s++) {
        slices *= cli_max(grid->stacks[s].count, 1);
    }
    return slices;
}

size_t cli_slice_index(const cli_grid *grid, size_t slice, size_t stack) {
    for (size_t s = stack + 1; s < CLI_STACKS; s++) {
        slice /= cli_max(grid->stacks[s].count, 1);
    }
    return slice % cli_max(grid->stacks[stack].count, 1);
}

char *cli_slice_name(cli_job *job, const cli_grid *grid, size_t slice) {
    char *name = cli_format(job, "%s", "");
    for (size_t s = 0; s < CLI_STACKS; s++) {
        const cli_stack *stack = &grid->stacks[s];
        if (stack->count == 0) {
            continue;
        }
        const size_t k = cli_slice_index(grid, slice, s);
        const bool number = stack->at && stack->time != KRIGO_TIME_DAYS;
        char *longer =
            cli_format(job, "%s%s%s%s%s", name, *name ? ", " : "", number ? stack->name : "",
                       number ? " = " : "",
                       stack->at ? cli_time_text(stack->time, stack->at[k], stack->clock).text
                                 : stack->labels[k]);
        cli_release(job, name);
        name = longer;
    }
    return name;
}

void cli_polygons_add_ring(cli_job *job, cli_polygons *polygons, const double *corners,
                           size_t count, bool hole) {
    double area = 0; /* twice the signed area, about the first corner */
    for (size_t i = 1; i + 1 < count; i++) {
        const double *a = corners + 2 * i;
        area +=
            (a[0] - corners[0]) * (a[3] - corners[1]) - (a[2] - corners[0]) * (a[1] - corners[1]);
    }
    const bool reverse = (area < 0) != hole;
    CLI_RESERVE(job, polygons->edges, polygons->count + count);
    for (size_t i = 0; i < count; i++) {
        const double *a = corners + 2 * (reverse ? (i + 1) % count : i);
        const double *b = corners + 2 * (reverse ? i : (i + 1) % count);
        for (size_t axis = 0; axis < 2; axis++) {
            double *extent = polygons->extent + axis;
            extent[0] = polygons->count ? fmin(extent[0], a[axis]) : a[axis];
            extent[2] = polygons->count ? fmax(extent[2], a[axis]) : a[axis];
        }
        polygons->edges[polygons->count++] = (cli_edge){{a[0], a[1]}, {b[0], b[1]}};
    }
}

static void include_turned(double longitude, double range[2]) {
    const double turned = longitude < 0 ? longitude + 360 : longitude;
    range[0] = fmin(range[0], turned);
    range[1] = fmax(range[1], turned);
}

static void choose_turn(const double turned[2], double extent[4]) {
    const double width = extent[2] - extent[0];
    if (turned[1] - turned[0] < 180 && (width > 180 || extent[0] < -180)) {
        extent[0] = turned[0];
        extent[2] = turned[1];
    }
}

void cli_turn_extent(const double *points, size_t count, double extent[4]) {
    double turned[2] = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        include_turned(points[2 * i], turned);
    }
    choose_turn(turned, extent);
}

void cli_turn_polygons_extent(const cli_polygons *polygons, double extent[4]) {
    double turned[2] = {INFINITY, -INFINITY};
    for (const cli_edge *e = polygons->edges; e < polygons->edges + polygons->count; e++) {
        include_turned(e->from[0], turned);
        if ((e->from[0] < 0) != (e->to[0] < 0)) { /* it crosses the prime meridian */
            turned[0] = 0;
            turned[1] = 360;
        }
    }
    choose_turn(turned, extent);
    if (extent[0] < -180 || extent[2] > 360 || extent[2] - extent[0] > 360) {
        extent[0] = -180;
        extent[2] = 180;
    }
}

double cli_extent_size(const double extent[4]) {
    return fmax(extent[2] - extent[0], extent[3] - extent[1]);
}

double cli_extent_gap(const double a[4], const double b[4], bool wraps) {
    const double shift = wraps ? 360 * round((a[0] + a[2] - b[0] - b[2]) / 720) : 0;
    return fmax(fmax(a[0] - b[2] - shift, b[0] + shift - a[2]), fmax(a[1] - b[3], b[1] - a[3]));
}

/* The first index whose centre lies at or past `offset` cells, kept within [least, most]. */
static size_t first_past(double offset, size_t least, size_t most) {
    return (size_t)fmin(fmax(ceil(offset - 0.5), (double)least), (double)most);
}

/* Each edge marks where it crosses a row. Summed along the row, the marks give the winding number
 * of each centre, which is 0 outside and in a hole. The edge is repeated `turns` full turns each
 * way. */
static void mark_crossings(const cli_grid *grid, size_t first_row, size_t rows,
                           const cli_edge *edge, int turns, int *marks) {
    const bool southward = edge->to[1] < edge->from[1];
    const double *top = southward ? edge->from : edge->to;
    const double *bottom = southward ? edge->to : edge->from;
    const size_t end =
        first_past((grid->north - bottom[1]) / grid->height, first_row, first_row + rows);
    for (size_t row = first_past((grid->north - top[1]) / grid->height, first_row, end); row < end;
         row++) {
        const double y = grid->north - ((double)row + 0.5) * grid->height;
        const double along = fmin(fmax((y - top[1]) / (bottom[1] - top[1]), 0), 1);
        const double x = top[0] + along * (bottom[0] - top[0]);
        for (int turn = -turns; turn <= turns; turn++) {
            const double offset = (x + 360 * turn - grid->west) / grid->width;
            const size_t column = first_past(offset, 0, grid->columns);
            marks[(row - first_row) * (grid->columns + 1) + column] += southward ? 1 : -1;
        }
    }
}

size_t cli_cells_inside(cli_job *job, const cli_grid *grid, size_t first_row, size_t rows,
                        const cli_polygons *polygons, bool wraps, size_t *cells) {
    int *marks = polygons ? CLI_NEW(job, int, rows *(grid->columns + 1)) : NULL;
    for (size_t i = 0; polygons && i < polygons->count; i++) {
        mark_crossings(grid, first_row, rows, &polygons->edges[i], wraps ? 2 : 0, marks);
    }
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        int winding = 0;
        for (size_t column = 0; column < grid->columns; column++) {
            winding += marks ? marks[row * (grid->columns + 1) + column] : 1;
            cells[count] = row * grid->columns + column;
            count += winding != 0;
        }
    }
    cli_release(job, marks);
    return count;
}
