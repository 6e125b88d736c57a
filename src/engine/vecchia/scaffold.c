/* A cube around the data is halved, level by level, until each cell is small beside the distance to
 * its k-th nearest site. If even the nearest site is not much nearer than that, the cell lies in a
 * gap, and its centre joins the scaffold. Among evenly scattered sites that is rare. */
#include "engine/vecchia/scaffold.h"

#include "engine/vecchia/local.h"

#include <string.h>

/* A cell splits into 2^axes, which rules out many axes. A level halves the side, so the last
 * reaches 1e-11 of the data's span. There is room for two points a site, and ALLOWANCE more. */
enum { MAX_AXES = 4, MAX_LEVELS = 40, ALLOWANCE = 4096 };

#define ROOT_SIDE 8.0  /* the data span about 1 */
#define CELL_SIDE 0.8  /* at most, as a share of the k-th distance */
#define GAP_BEYOND 0.5 /* the nearest distance, likewise */

typedef enum { DROPPED, JOINS, SPLITS } fate;

typedef struct {
    const kg_metric *metric;
    const kg_tree *tree;
    bool sphere;
    size_t rank; /* k */
    double side;
    size_t count;
    double *centres; /* in the search space, one after another */
    unsigned char *fates;
} level;

/* Where a cell's point would be: on the sphere, straight above or below its centre. Returns how far
 * from the centre that is along the furthest axis, in half sides. */
static double locate(const level *cells, size_t cell, double *place, double *image) {
    const size_t d = cells->metric->axes;
    const double *centre = cells->centres + cell * d;
    kg_metric_unmap(cells->metric, centre, place);
    memcpy(image, centre, d * sizeof *image);
    if (!cells->sphere) {
        return 0;
    }
    kg_onto_sphere(place, 1);
    kg_metric_map(cells->metric, place, image);
    double offset = 0;
    for (size_t axis = 0; axis < d; axis++) {
        offset = fmax(offset, fabs(image[axis] - centre[axis]));
    }
    return 2 * offset / cells->side;
}

static void judge(const void *data, kg_local *local, size_t first, size_t lanes, size_t slot) {
    (void)slot;
    const level *cells = data;
    kg_nearest *nearest = &local->nearest[0];
    for (size_t cell = first; cell < first + lanes; cell++) {
        double place[MAX_AXES] = {0};
        double image[MAX_AXES] = {0};
        const double offset = locate(cells, cell, place, image);
        if (!(offset <= sqrt(3))) { /* the cell misses the sphere */
            continue;
        }
        kg_tree_nearest(cells->tree, image, SIZE_MAX, nearest);
        const double reach = sqrt(nearest->squares[nearest->count - 1]);
        if (cells->side > CELL_SIDE * reach) {
            cells->fates[cell] = SPLITS;
        } else if (sqrt(nearest->squares[0]) > GAP_BEYOND * reach && offset <= 1) {
            cells->fates[cell] = JOINS;
        }
    }
}

static size_t count_fate(const level *cells, fate wanted) {
    size_t count = 0;
    for (size_t cell = 0; cell < cells->count; cell++) {
        count += cells->fates[cell] == wanted;
    }
    return count;
}

static void split(const level *cells, double *centres) {
    const size_t d = cells->metric->axes;
    for (size_t cell = 0; cell < cells->count; cell++) {
        for (size_t corner = 0; cells->fates[cell] == SPLITS && corner >> d == 0; corner++) {
            for (size_t axis = 0; axis < d; axis++) {
                *centres++ = cells->centres[cell * d + axis] +
                             (corner >> axis & 1 ? cells->side : -cells->side) / 4;
            }
        }
    }
}

static void append_joining(const level *cells, double *x, kg_points *all) {
    for (size_t cell = 0; cell < cells->count; cell++) {
        if (cells->fates[cell] == JOINS) {
            double place[MAX_AXES] = {0};
            double image[MAX_AXES] = {0};
            locate(cells, cell, place, image);
            for (size_t axis = 0; axis < all->dimensions; axis++) {
                x[axis * all->stride + all->count] = place[axis];
            }
            all->count++;
        }
    }
}

/* Coarse levels come first, and the work ends at the first level that there is no room for. */
static krigo_status descend(krigo_context *context, kg_arena *scratch, level cells, double *x,
                            kg_points *all) {
    const size_t d = all->dimensions;
    const size_t most_cells = 4 * all->stride;
    cells.centres = KG_NEW(scratch, double, d);
    for (size_t depth = 0; depth < MAX_LEVELS && cells.count > 0; depth++) {
        cells.fates = KG_NEW(scratch, unsigned char, cells.count);
        KG_TRY(kg_allocated(context, scratch));
        KG_TRY(kg_local_run(context, &(kg_local_job){.stage = "spanning gaps",
                                                     .count = cells.count,
                                                     .neighbors = cells.rank,
                                                     .work = judge,
                                                     .data = &cells}));
        if (all->count + count_fate(&cells, JOINS) > all->stride) {
            break;
        }
        append_joining(&cells, x, all);
        const size_t children = count_fate(&cells, SPLITS) << d;
        if (children > most_cells) {
            break;
        }
        double *centres = KG_NEW(scratch, double, children *d);
        KG_TRY(kg_allocated(context, scratch));
        split(&cells, centres);
        cells.centres = centres;
        cells.count = children;
        cells.side /= 2;
    }
    return KRIGO_OK;
}

krigo_status kg_scaffold_add(krigo_context *context, kg_arena *arena, const kg_metric *metric,
                             krigo_geometry geometry, const kg_tree *tree, const kg_points *sites,
                             kg_points *all) {
    const size_t d = sites->dimensions;
    *all = *sites;
    if (d == 0 || d > MAX_AXES || !kg_metric_is_linear(metric)) {
        return KRIGO_OK;
    }
    const size_t room = 2 * sites->count + ALLOWANCE;
    double *x = KG_NEW(arena, double, room *d);
    KG_TRY(kg_allocated(context, arena));
    for (size_t axis = 0; axis < d; axis++) {
        memcpy(x + axis * room, kg_axis(sites, axis), sites->count * sizeof *x);
    }
    *all = (kg_points){.count = sites->count, .dimensions = d, .stride = room, .x = x};
    const bool sphere = geometry == KRIGO_SPHERE;
    const level root = {.metric = metric,
                        .tree = tree,
                        .sphere = sphere,
                        .rank = (size_t)4 << (d - sphere),
                        .side = ROOT_SIDE,
                        .count = 1};
    kg_arena scratch = {0};
    const krigo_status status = descend(context, &scratch, root, x, all);
    kg_arena_free(&scratch);
    return status;
}
