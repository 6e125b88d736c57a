#include "engine/vecchia/pattern.h"

#include "geometry/adjacent.h"
#include "geometry/ordering.h"

static size_t row_length(size_t rank, size_t neighbors, const bool *unresolved) {
    return kg_min(rank, unresolved && unresolved[rank] ? (neighbors + 2) / 3 : neighbors);
}

size_t kg_pattern_entries(size_t count, size_t neighbors, const bool *unresolved) {
    size_t entries = 0;
    for (size_t rank = 0; rank < count; rank++) {
        entries += row_length(rank, neighbors, unresolved);
    }
    return entries;
}

typedef struct {
    const kg_ranked *points;
    const size_t *starts;
    kg_index *neighbors;
} search;

/* In the order of the tree, so that each search finds most of its nodes in the cache. */
static void search_rows(const void *data, kg_local *local, size_t first, size_t lanes,
                        size_t slot) {
    (void)slot;
    const search *s = data;
    const kg_tree *tree = &s->points->tree;
    for (size_t position = first; position < first + lanes; position++) {
        const size_t rank = tree->labels[position];
        kg_nearest nearest = {.wanted = s->starts[rank + 1] - s->starts[rank],
                              .labels = s->neighbors + s->starts[rank],
                              .squares = local->nearest[0].squares};
        if (rank > 0 && local->own) {
            kg_select(local->own, kg_record(&s->points->records, rank), rank, &nearest);
        } else if (rank > 0) {
            kg_tree_adjacent(tree, position, rank, &local->sparseness, &nearest);
        }
    }
}

static void *prepare_search(const void *data, kg_arena *arena, size_t neighbors) {
    const kg_selector *selector = ((const search *)data)->points->selector;
    return selector ? kg_selection_new(arena, selector, neighbors) : NULL;
}

krigo_status kg_pattern_find(krigo_context *context, kg_arena *arena, const kg_ranked *points,
                             size_t neighbors, const bool *unresolved, kg_pattern *pattern) {
    const size_t n = points->tree.count;
    const size_t entries = kg_pattern_entries(n, neighbors, unresolved);
    KG_TRY(kg_require_memory(context, (double)entries * (sizeof(kg_index) + sizeof(double)),
                             "The table of neighbours", "Ask for fewer neighbours."));
    size_t *starts = KG_NEW(arena, size_t, n + 1);
    const search s = {points, starts, KG_NEW(arena, kg_index, entries)};
    KG_TRY(kg_allocated(context, arena));
    for (size_t rank = 0; rank < n; rank++) {
        starts[rank + 1] = starts[rank] + row_length(rank, neighbors, unresolved);
    }
    *pattern = (kg_pattern){
        .count = n, .widest = kg_min(neighbors, n - 1), .starts = starts, .neighbors = s.neighbors};
    return kg_local_run(context, &(kg_local_job){.stage = "finding neighbours",
                                                 .count = n,
                                                 .neighbors = pattern->widest,
                                                 .work = search_rows,
                                                 .prepare = prepare_search,
                                                 .data = &s});
}

static krigo_status order_and_find(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                                   const kg_system *system, size_t neighbors, kg_pattern *pattern) {
    size_t *order = KG_NEW(arena, size_t, system->points.count);
    KG_TRY(kg_allocated(context, arena));
    kg_metric metric;
    kg_ranked points = {.metric = &metric};
    kg_covariance_metric(system->covariance, &system->points, &metric);
    KG_TRY(
        kg_metric_tree(context, scratch, &metric, &system->points, KG_SEARCH_LEAF, &points.tree));
    KG_TRY(kg_order_maxmin(context, &points.tree, order, NULL));
    KG_TRY(kg_records_new(context, scratch, system, order, &points.records));
    KG_TRY(kg_selector_new(context, scratch, system->covariance, &metric, &points.records,
                           system->points.count, &points.selector));
    KG_TRY(kg_pattern_find(context, arena, &points, neighbors, NULL, pattern));
    pattern->order = order;
    return KRIGO_OK;
}

krigo_status kg_pattern_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                            size_t neighbors, kg_pattern *pattern) {
    const size_t wanted =
        neighbors ? kg_min(neighbors, system->points.count) : KG_DEFAULT_NEIGHBORS;
    kg_arena scratch = {0};
    const krigo_status status = order_and_find(context, arena, &scratch, system, wanted, pattern);
    kg_arena_free(&scratch);
    return status;
}

void kg_pattern_load(const kg_pattern *pattern, const kg_records *records, size_t first,
                     size_t lanes, kg_local *local) {
    const size_t *starts = pattern->starts;
    local->size = 1;
    for (size_t rank = first; rank < first + lanes; rank++) {
        local->size = kg_max(local->size, starts[rank + 1] - starts[rank] + 1);
    }
    for (size_t lane = 0; lane < KG_LANES; lane++) {
        const size_t rank = first + kg_min(lane, lanes - 1);
        kg_local_load(local, lane, records, pattern->neighbors + starts[rank],
                      starts[rank + 1] - starts[rank], kg_record(records, rank));
    }
}

typedef struct {
    const kg_pattern *pattern;
    const kg_records *records;
    double *weights;
    double *variances;
} regression;

static void regress_rows(const void *data, kg_local *local, size_t first, size_t lanes,
                         size_t slot) {
    (void)slot;
    const regression *r = data;
    kg_pattern_load(r->pattern, r->records, first, lanes, local);
    kg_local_evaluate(local);
    kg_local_factor(local);
    kg_local_regress(local);
    for (size_t lane = 0; lane < lanes; lane++) {
        const size_t *row = r->pattern->starts + first + lane;
        for (size_t i = 0; i < row[1] - row[0]; i++) {
            r->weights[row[0] + i] = local->weights[i * KG_LANES + lane];
        }
        r->variances[first + lane] = local->variances[lane];
    }
}

krigo_status kg_pattern_regress(krigo_context *context, kg_arena *arena, const kg_pattern *pattern,
                                const kg_covariance *covariance, const kg_records *records,
                                kg_sparse *sparse) {
    const size_t n = pattern->count;
    const regression r = {pattern, records, KG_NEW(arena, double, pattern->starts[n]),
                          KG_NEW(arena, double, n)};
    KG_TRY(kg_allocated(context, arena));
    *sparse = (kg_sparse){*pattern, r.weights, r.variances};
    return kg_local_run(context, &(kg_local_job){.stage = "factoring",
                                                 .count = n,
                                                 .covariance = covariance,
                                                 .axes = records->axes,
                                                 .neighbors = pattern->widest,
                                                 .work = regress_rows,
                                                 .data = &r});
}

krigo_status kg_refuse_singular(krigo_context *context) {
    return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_VALIDITY,
                     "Under this model some points are fixed by their neighbours to within "
                     "round-off, so the covariance matrix cannot be inverted. State the readings' "
                     "noise, add a nugget, or choose a rougher kernel.");
}
