#include "analysis/averages/pools.h"

#include "numeric/dense.h"

/* In radii of a cell. Where that is asked, the margin is over half a length. */
#define NEAR 2.0

static double *record_of(const kg_pools *pools, size_t id) {
    return pools->records + id * pools->width;
}

/* Writes the two halves of a node, or the one or two readings of a leaf, and returns their number.
 */
static size_t parts_of(const kg_tree *tree, size_t id, size_t parts[2]) {
    const kg_node *node = &tree->nodes[id];
    const bool leaf = id >= tree->first_leaf;
    parts[0] = leaf ? 2 * tree->first_leaf + node->first : 2 * id;
    parts[1] = parts[0] + 1;
    return leaf ? node->end - node->first : 2;
}

/* Under a periodic term neighbours may be periods apart, so there the more precise keeps its place.
 */
static void pool(const kg_pools *pools, size_t id) {
    const size_t noise = pools->width - 1, d = pools->metric.axes;
    size_t parts[2];
    const size_t count = parts_of(&pools->tree, id, parts);
    const double *a = record_of(pools, parts[0]), *b = record_of(pools, parts[count - 1]);
    double *both = record_of(pools, id), lag[KRIGO_MAX_DIMENSIONS], shared = 0;
    const double sum = a[noise] + b[noise], weight = sum > 0 ? a[noise] / sum : 0.5;
    for (size_t k = 0; k < noise; k++) {
        both[k] = a[k] + (pools->metric.period > 0 ? round(weight) : weight) * (b[k] - a[k]);
    }
    both[noise] = count == 1 ? a[noise] : weight * b[noise];
    for (size_t k = 0; k < d; k++) {
        lag[k] = b[k] - a[k];
    }
    kg_covariance_at_lags(pools->smooth, 1, lag, 1, &shared, NULL, 0);
    const double signal = 2 * fmax(pools->smooth->traits.variance - shared, 0);
    pools->resolved[id] = sum > 0 ? signal / (signal + sum) : 1;
    for (size_t k = 0; id < pools->tree.first_leaf && k < 2; k++) {
        pools->resolved[id] = fmax(pools->resolved[id], pools->resolved[parts[k]]);
    }
}

krigo_status kg_pools_new(krigo_context *context, kg_arena *arena, const kg_posterior *member,
                          kg_pools *pools) {
    const kg_problem *problem = &member->problem;
    const kg_points *points = &problem->system.points;
    const size_t n = points->count, d = points->dimensions, terms = problem->trend.count;
    *pools = (kg_pools){problem, KG_NEW(arena, double, terms),
                        KG_NEW(arena, double, (terms * terms)), .width = d + terms + 1};
    KG_TRY(kg_allocated(context, arena));
    if (n == 0) {
        return KRIGO_OK;
    }
    KG_TRY(member->conditioned.method->trend(context, member->conditioned.state, pools->trend,
                                             pools->trend_root));
    const kg_covariance *whole = problem->system.covariance;
    KG_TRY(whole->ops->by_pairs->without_nugget(context, arena, whole, &pools->smooth));
    kg_covariance_metric(whole, points, &pools->metric);
    KG_TRY(kg_metric_tree(context, arena, &pools->metric, points, 2, &pools->tree));
    const size_t nodes = 2 * pools->tree.first_leaf;
    pools->records = KG_NEW(arena, double, (nodes + n) * pools->width);
    pools->resolved = KG_NEW(arena, double, nodes);
    KG_TRY(kg_allocated(context, arena));
    for (size_t at = 0; at < n; at++) {
        const size_t i = pools->tree.labels[at];
        double *record = record_of(pools, nodes + at);
        kg_copy_place(points, i, record);
        for (size_t k = 0; k < terms; k++) {
            record[d + k] = problem->z.values[i + k * n];
        }
        record[d + terms] = kg_noise_variance(&problem->system.noise, i) + whole->traits.nugget;
    }
    for (size_t id = nodes - 1; id > 0; id--) {
        pool(pools, id);
    }
    return KRIGO_OK;
}

/* The bounding box of the nodes' images: its lowest coordinates, then its highest. */
static void bound(const kg_metric *metric, const kg_points *nodes, double *box) {
    const size_t d = metric->dimensions;
    for (size_t i = 0; i < nodes->count; i++) {
        double image[KG_MAX_SEARCH_DIMENSIONS];
        kg_metric_map_point(metric, nodes, i, image);
        for (size_t a = 0; a < d; a++) {
            box[a] = i && box[a] < image[a] ? box[a] : image[a];
            box[d + a] = i && box[d + a] > image[a] ? box[d + a] : image[a];
        }
    }
}

/* What splitting a cell is worth: the fourth power of the angle at which the region sees it, times
 * what the readings resolve. The region counts as some way off, so that cells cover it evenly. The
 * power was chosen against exact block averages, on rough and smooth fields with little noise and
 * much. */
static double worth(const kg_pools *pools, const double *region, size_t id) {
    const size_t d = pools->metric.dimensions;
    if (id >= 2 * pools->tree.first_leaf) {
        return 0;
    }
    const double *cell = kg_tree_box(&pools->tree, id);
    double size = 0, distance = 0;
    for (size_t a = 0; a < d; a++) {
        const double below = region[a] - cell[d + a], above = cell[a] - region[d + a];
        const double gap = below > above ? below : above, side = region[d + a] - region[a];
        size += (cell[d + a] - cell[a]) * (cell[d + a] - cell[a]);
        distance += (gap > 0 ? gap * gap : 0) + side * side / 16;
    }
    return size > 0 ? pow(size / (size + distance), 2) * pools->resolved[id] : 0;
}

/* Splits the worthiest cell until there are `most`, and returns their number. */
static size_t cut_tree(const kg_pools *pools, const double *region, size_t most, size_t *ids,
                       double *worths) {
    size_t count = 1;
    ids[0] = 1;
    worths[0] = worth(pools, region, 1);
    for (size_t best = 0; count < most && worths[best] > 0;) {
        size_t parts[2];
        const size_t more = parts_of(&pools->tree, ids[best], parts);
        for (size_t k = 0; k < more; k++) {
            const size_t at = k ? count++ : best;
            ids[at] = parts[k];
            worths[at] = worth(pools, region, parts[k]);
        }
        for (size_t k = 0; k < count; k++) {
            best = worths[k] > worths[best] ? k : best;
        }
    }
    return count;
}

kg_system kg_pools_about(kg_arena *arena, const kg_pools *pools, const kg_points *nodes,
                         size_t most, double **f) {
    const kg_system *all = &pools->problem->system;
    const size_t d = all->points.dimensions, terms = pools->problem->trend.count;
    if (all->noise.matrix || all->points.count <= most) {
        kg_system same = *all;
        same.points.low = NULL;
        *f = KG_COPY(arena, double, pools->problem->z.values, all->points.count *terms);
        return same;
    }
    size_t *ids = KG_NEW(arena, size_t, most);
    double *columns = KG_NEW(arena, double, (most * pools->width)),
           region[2 * KG_MAX_SEARCH_DIMENSIONS] = {0};
    if (arena->exhausted) {
        return *all;
    }
    bound(&pools->metric, nodes, region);
    const size_t q = cut_tree(pools, region, most, ids, columns);
    for (size_t i = 0; i < q; i++) {
        for (size_t k = 0; k < pools->width; k++) {
            const double value = record_of(pools, ids[i])[k];
            columns[i + k * q] = k < d + terms ? value : sqrt(value);
        }
    }
    *f = columns + d * q;
    return (kg_system){.covariance = pools->smooth,
                       .points = {.count = q, .dimensions = d, .stride = q, .x = columns},
                       .noise.sds = columns + (d + terms) * q};
}

static kg_index nearest_to(const kg_pools *pools, const double *place, double *square) {
    double image[KG_MAX_SEARCH_DIMENSIONS];
    kg_index label = 0;
    kg_nearest nearest = {.wanted = 1, .labels = &label};
    nearest.squares = square;
    kg_metric_map(&pools->metric, place, image);
    kg_tree_nearest(&pools->tree, image, SIZE_MAX, &nearest);
    return label;
}

size_t kg_count_nearest(kg_arena *arena, const kg_pools *pools, const kg_points *nodes) {
    bool *seen = KG_NEW(arena, bool, pools->tree.count);
    size_t count = 0;
    for (size_t i = 0; seen && pools->tree.count > 0 && i < nodes->count; i++) {
        double place[KRIGO_MAX_DIMENSIONS], square = 0;
        kg_copy_place(nodes, i, place);
        const kg_index label = nearest_to(pools, place, &square);
        count += !seen[label];
        seen[label] = true;
    }
    return count;
}

bool kg_is_near_readings(const kg_pools *pools, const kg_points *nodes, const double *sides) {
    double halves[KG_MAX_SEARCH_DIMENSIONS], square = INFINITY;
    kg_metric_half_sides(&pools->metric, sides, halves);
    const double reach = NEAR * kg_norm(pools->metric.dimensions, halves);
    for (size_t i = 0; pools->tree.count > 0 && i < nodes->count && !(sqrt(square) < reach); i++) {
        double place[KRIGO_MAX_DIMENSIONS];
        kg_copy_place(nodes, i, place);
        nearest_to(pools, place, &square);
    }
    return sqrt(square) < reach;
}
