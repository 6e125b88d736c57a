/* Points are sorted into cells as wide as the radius, so that every pair within it lies in one cell
 * or in two that touch. The cells wrap round, which bounds their number whatever the extent. The
 * sample is drawn by jumping through the list of those pairs in geometric steps. */
#include "analysis/variogram/pairs.h"

#include <math.h>

enum { MAX_AXES = 3, MAX_TOUCHING = 27, MAX_CELLS = 1 << 18 };

typedef struct {
    size_t axis[MAX_AXES];  /* the widest ones */
    size_t along[MAX_AXES]; /* cells along each: 1, or at least 3, so that none touches twice */
    double lowest[MAX_AXES];
    double side;
    size_t count;
    size_t *start; /* cell c holds members[start[c]] … members[start[c + 1] − 1] */
    size_t *members;
} cell_grid;

static cell_grid lay_out_cells(const kg_points *points, double radius) {
    double lowest[KRIGO_MAX_DIMENSIONS];
    double highest[KRIGO_MAX_DIMENSIONS];
    kg_points_extent(points, lowest, highest);
    const size_t axes = kg_min(points->dimensions, MAX_AXES);
    const double most = pow((double)kg_min(points->count, MAX_CELLS), 1.0 / (double)axes);

    /* The margin keeps rounding from parting a pair at exactly the radius by two cells. */
    cell_grid grid = {.along = {1, 1, 1}, .side = radius * (1 + 1e-6), .count = 1};
    for (size_t k = 0; k < axes; k++) {
        size_t widest = 0;
        for (size_t a = 1; a < points->dimensions; a++) {
            widest = highest[a] - lowest[a] > highest[widest] - lowest[widest] ? a : widest;
        }
        const double along = fmin((highest[widest] - lowest[widest]) / grid.side + 2, most);
        grid.axis[k] = widest;
        grid.lowest[k] = lowest[widest];
        grid.along[k] = along < 3 ? 1 : (size_t)along;
        grid.count *= grid.along[k];
        highest[widest] = -INFINITY;
    }
    return grid;
}

static size_t cell_of(const cell_grid *grid, const kg_points *points, size_t i) {
    size_t cell = 0;
    for (size_t k = MAX_AXES; k-- > 0;) {
        if (grid->along[k] > 1) {
            const double steps = (kg_axis(points, grid->axis[k])[i] - grid->lowest[k]) / grid->side;
            cell = cell * grid->along[k] + (size_t)(steps < 0x1p62 ? steps : 0) % grid->along[k];
        }
    }
    return cell;
}

static void fill_cells(const cell_grid *grid, const kg_points *points, size_t *home) {
    for (size_t i = 0; i < points->count; i++) {
        home[i] = cell_of(grid, points, i);
        grid->start[home[i]]++;
    }
    for (size_t c = 0; c < grid->count; c++) {
        grid->start[c + 1] += grid->start[c];
    }
    for (size_t i = points->count; i-- > 0;) {
        grid->members[--grid->start[home[i]]] = i;
    }
}

static size_t population(const cell_grid *grid, size_t cell) {
    return grid->start[cell + 1] - grid->start[cell];
}

/* Lists `cell` and the later cells that touch it; nothing for an empty one. */
static size_t partners(const cell_grid *grid, size_t cell, size_t *found) {
    if (population(grid, cell) == 0) {
        return 0;
    }
    size_t count = 1;
    size_t stride = 1;
    found[0] = cell;
    for (size_t k = 0; k < MAX_AXES; stride *= grid->along[k++]) {
        const size_t along = grid->along[k];
        const size_t at = cell / stride % along;
        for (size_t f = along > 1 ? count : 0; f-- > 0;) {
            found[count++] = found[f] - at * stride + (at + 1) % along * stride;
            found[count++] = found[f] - at * stride + (at + along - 1) % along * stride;
        }
    }
    size_t kept = 0;
    for (size_t f = 0; f < count; f++) {
        if (found[f] >= cell) {
            found[kept++] = found[f];
        }
    }
    return kept;
}

static double count_candidates(const cell_grid *grid) {
    double total = 0;
    for (size_t cell = 0; cell < grid->count; cell++) {
        size_t found[MAX_TOUCHING];
        for (size_t f = partners(grid, cell, found); f-- > 0;) {
            total += (double)population(grid, cell) * (double)population(grid, found[f]);
        }
    }
    return total;
}

/* How many candidates to pass over when each is kept with probability 1 − exp(log_miss). */
static size_t gap(kg_random *random, double log_miss) {
    return isinf(log_miss) ? 0 : (size_t)(log(kg_random_uniform(random)) / log_miss);
}

static void walk(const cell_grid *grid, const kg_pair_search *search, double rate) {
    const double log_miss = log1p(-rate);
    size_t next = gap(search->random, log_miss);
    for (size_t cell = 0; cell < grid->count; cell++) {
        size_t found[MAX_TOUCHING];
        for (size_t f = partners(grid, cell, found); f-- > 0;) {
            const size_t width = population(grid, found[f]);
            const size_t block = population(grid, cell) * width;
            for (; next < block; next += 1 + gap(search->random, log_miss)) {
                const size_t first = grid->start[cell] + next / width;
                const size_t second = grid->start[found[f]] + next % width;
                if (first < second) {
                    search->visit(search->data, grid->members[first], grid->members[second]);
                }
            }
            next -= block;
        }
    }
}

krigo_status kg_visit_pairs(krigo_context *context, const kg_points *points,
                            const kg_pair_search *search, double *rate) {
    kg_arena scratch = {0};
    cell_grid grid = lay_out_cells(points, search->radius);
    grid.start = KG_NEW(&scratch, size_t, grid.count + 1);
    grid.members = KG_NEW(&scratch, size_t, points->count);
    size_t *home = KG_NEW(&scratch, size_t, points->count);
    const krigo_status status = kg_allocated(context, &scratch);
    if (status == KRIGO_OK) {
        fill_cells(&grid, points, home);
        *rate = fmin(1, search->budget / count_candidates(&grid));
        walk(&grid, search, *rate);
    }
    kg_arena_free(&scratch);
    return status;
}
