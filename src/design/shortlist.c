#include "design/shortlist.h"

#include "design/trend.h"
#include "geometry/tree.h"

#include <math.h>

enum { SAMPLED_TARGETS = 3000, NEAR_TARGETS = 2000, LEAF = 2 };

static krigo_status tree_of(krigo_context *context, kg_arena *arena, const kg_field *field,
                            size_t first, size_t count, kg_tree *tree) {
    const kg_points points = kg_points_slice(&field->system.points, first, count);
    return kg_tree_new(context, arena, &points, LEAF, tree);
}

krigo_status kg_spatial_order(krigo_context *context, const kg_field *field, size_t first,
                              size_t count, size_t *order) {
    kg_arena scratch = {0};
    kg_tree tree;
    const krigo_status status = tree_of(context, &scratch, field, first, count, &tree);
    for (size_t i = 0; status == KRIGO_OK && i < count; i++) {
        order[i] = first + tree.labels[i];
    }
    kg_arena_free(&scratch);
    return status;
}

static bool is_better(const kg_network *network, size_t site, size_t than) {
    const double *sds = network->fields->system.noise.sds;
    if (network->costs && network->costs[site] != network->costs[than]) {
        return network->costs[site] < network->costs[than];
    }
    return sds[site] < sds[than];
}

static krigo_status mark(krigo_context *context, kg_arena *scratch, const kg_network *network,
                         size_t spread, const size_t *targets, size_t target_count, bool *listed) {
    const size_t n = network->candidates;
    kg_tree tree;
    KG_TRY(tree_of(context, scratch, network->fields, 0, n, &tree));
    for (size_t run = 0; run < spread; run++) {
        const size_t first = run * n / spread;
        const size_t end = (run + 1) * n / spread;
        size_t best = tree.labels[(first + end) / 2];
        for (size_t i = first; i < end; i++) {
            best = is_better(network, tree.labels[i], best) ? tree.labels[i] : best;
        }
        listed[best] = true;
    }
    const size_t near = kg_min(target_count, NEAR_TARGETS);
    for (size_t i = 0; i < near; i++) {
        double query[KRIGO_MAX_DIMENSIONS];
        for (size_t axis = 0; axis < tree.dimensions; axis++) {
            query[axis] =
                kg_axis(&network->fields->system.points, axis)[targets[i * target_count / near]];
        }
        kg_nearest nearest = {.wanted = 1, .labels = &(kg_index){0}, .squares = &(double){0}};
        kg_tree_nearest(&tree, query, n, &nearest);
        listed[nearest.labels[0]] = true;
    }
    return KRIGO_OK;
}

/* Most targets are settled, so they are drawn in proportion to the root of their doubt: all that
 * matter get a turn, and the weights stay moderate. */
static double importance(const kg_network *network, size_t site) {
    double doubt = 0;
    for (size_t m = 0; m < network->model_count; m++) {
        doubt += network->fields[m].above[site] * (1 - network->fields[m].above[site]);
    }
    return sqrt(doubt) + KG_TIE;
}

/* Systematic sampling with unequal chances, in place. Returns how many of the t targets it drew,
 * with Horvitz and Thompson's weights. */
static size_t draw_by_doubt(const kg_network *network, size_t t, size_t most, size_t *targets,
                            double *weights) {
    double stride = 0;
    for (size_t i = 0; i < t; i++) {
        stride += importance(network, targets[i]) / (double)most;
    }
    size_t count = 0;
    double passed = 0.5;
    for (size_t i = 0; i < t && count < most; i++) {
        const double chance = fmin(importance(network, targets[i]) / stride, 1);
        passed += chance;
        if (passed >= 1) {
            passed -= 1;
            weights[count] = 1 / (chance * (double)t);
            targets[count++] = targets[i];
        }
    }
    return count;
}

krigo_status kg_shortlist(krigo_context *context, kg_arena *arena, const kg_network *network,
                          size_t spread, kg_network *thinned, const size_t **pool) {
    const size_t n = network->candidates;
    const size_t t = network->count - network->focus;
    size_t sampled = kg_min(t, SAMPLED_TARGETS);
    size_t *targets = KG_NEW(arena, size_t, t);
    const size_t spanning = network->terms * network->model_count;
    size_t *sites = KG_NEW(arena, size_t, n + network->existing + sampled + spanning);
    bool *listed = KG_NEW(arena, bool, n);
    bool *needed = KG_NEW(arena, bool, t);
    const bool weighted = network->fields->above && sampled < t;
    double *weights = weighted ? KG_NEW(arena, double, sampled + spanning) : NULL;
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_spatial_order(context, network->fields, network->focus, t, targets));
    sampled = weights ? draw_by_doubt(network, t, sampled, targets, weights) : sampled;
    for (size_t i = 0; !weights && i < sampled; i++) {
        targets[i] = targets[(2 * i + 1) * t / (2 * sampled)];
    }
    kg_arena scratch = {0};
    const krigo_status status =
        mark(context, &scratch, network, kg_min(spread, n), targets, sampled, listed);
    kg_arena_free(&scratch);
    KG_TRY(status);
    for (size_t m = 0; m < network->model_count;
         m++) { /* a sample may miss a factor's rare level */
        KG_TRY(kg_mark_spanning_sites(context, &network->fields[m], 0, n, listed));
        KG_TRY(kg_mark_spanning_sites(context, &network->fields[m], network->focus, t, needed));
    }
    size_t count = 0;
    for (size_t v = 0; v < n + network->existing; v++) {
        if (v >= n || listed[v]) {
            sites[count++] = v;
        }
    }
    size_t end = count;
    for (size_t i = 0; i < sampled; i++) {
        sites[end++] = targets[i];
        needed[targets[i] - network->focus] = false;
    }
    for (size_t i = 0; i < t; i++) {
        if (needed[i]) {
            sites[end++] = network->focus + i;
        }
    }
    *pool = sites;
    KG_TRY(
        kg_network_select(context, arena, network, sites, count - network->existing, end, thinned));
    thinned->weights = weights;
    return KRIGO_OK;
}
