#include "analysis/simulate/areas.h"

#include "base/tasks.h"
#include "geometry/tree.h"
#include "numeric/dense.h"

/* Areas are nodes of a k-d tree, so many at each depth. Each half has at most HALF of its targets.
 */
enum { PER_DEPTH = 3, MAX_DEPTH = 32, HALF = 256, MOST = 2 * HALF };

/* Variances below these shares of a point's are round-off, or the ridge's. */
#define RESOLUTION 1e-10
#define RIDGES 30

typedef struct {
    size_t count;
    size_t left;  /* the first so many are one half */
    size_t whole; /* all the targets in it */
    size_t points[MOST];
} area;

struct kg_areas {
    size_t count;
    area list[PER_DEPTH * MAX_DEPTH];
};

static void take_half(const kg_tree *tree, kg_node half, size_t offset, area *a) {
    const size_t size = half.end - half.first;
    const size_t count = kg_min(size, HALF);
    for (size_t i = 0; i < count; i++) {
        a->points[a->count++] = offset + tree->labels[half.first + i * size / count];
    }
    a->whole += size;
}

static krigo_status pick(krigo_context *context, kg_arena *scratch, const kg_points *targets,
                         size_t offset, kg_areas *areas) {
    kg_tree tree;
    KG_TRY(kg_tree_new(context, scratch, targets, 2, &tree));
    kg_random random = kg_random_new(context->settings.seed, UINT64_MAX - 1);
    for (size_t nodes = 1; nodes < tree.first_leaf; nodes *= 2) {
        size_t picked[PER_DEPTH];
        kg_random_strata(&random, nodes, kg_min(nodes, PER_DEPTH), picked);
        for (size_t i = 0; i < kg_min(nodes, PER_DEPTH); i++) {
            area *a = &areas->list[areas->count++];
            take_half(&tree, tree.nodes[2 * (nodes + picked[i])], offset, a);
            a->left = a->count;
            take_half(&tree, tree.nodes[2 * (nodes + picked[i]) + 1], offset, a);
        }
    }
    return KRIGO_OK;
}

krigo_status kg_areas_new(krigo_context *context, kg_arena *arena, const kg_points *targets,
                          size_t offset, const kg_areas **areas) {
    kg_areas *made = KG_NEW(arena, kg_areas, 1);
    KG_TRY(kg_allocated(context, arena));
    *areas = made;
    kg_arena scratch = {0};
    const krigo_status status = pick(context, &scratch, targets, offset, made);
    kg_arena_free(&scratch);
    return status;
}

typedef struct {
    const kg_areas *areas;
    const kg_prior *prior;
    const kg_points *points; /* of each area */
    double *ratios;          /* for each area: of its average, then of its difference */
} test;

static double true_variance(const kg_covariance *covariance, const kg_points *points,
                            const double *weights) {
    double variance = 0;
    for (size_t j = 0; j < points->count; j++) {
        double column[MOST];
        const kg_points own = kg_points_slice(points, j, 1);
        kg_covariance_block(covariance, points, &own, column, NULL, MOST);
        variance += weights[j] * kg_dot(points->count, weights, column);
    }
    return variance;
}

/* `work` holds one number for each of the prior's points. */
static bool compare(const void *data, size_t index, void *work) {
    const test *t = data;
    const kg_prior *prior = t->prior;
    const area *a = &t->areas->list[index / 2];
    double weights[MOST] = {0};
    for (size_t i = 0; i < a->count; i++) {
        weights[i] = i < a->left ? 0.5 / (double)a->left
                                 : (index % 2 ? -0.5 : 0.5) / (double)(a->count - a->left);
    }
    double drawn = prior->nugget / (double)a->whole;
    double meant = drawn;
    for (size_t s = 0; s < prior->sequence_count; s++) {
        const kg_sequence *sequence = prior->sequences[s];
        const kg_covariance *covariance = kg_sequence_covariance(sequence);
        const double floor =
            covariance->traits.variance * fmax(RESOLUTION, RIDGES * kg_sequence_damping(sequence));
        drawn += floor + kg_sequence_variance(sequence, a->count, a->points, weights, work);
        meant += floor + true_variance(covariance, &t->points[index / 2], weights);
    }
    t->ratios[index] = sqrt(drawn / meant);
    return true;
}

static krigo_status find_ratio(krigo_context *context, kg_arena *scratch, const kg_areas *areas,
                               const kg_prior *prior, double *ratio) {
    kg_points points[KG_COUNT(areas->list)];
    double ratios[2 * KG_COUNT(areas->list)];
    for (size_t i = 0; i < areas->count; i++) {
        KG_TRY(kg_points_gather(context, scratch, &prior->points, areas->list[i].points,
                                areas->list[i].count, &points[i]));
    }
    KG_TRY(kg_tasks_run(context, &(kg_tasks){.stage = "checking correlations",
                                             .count = 2 * areas->count,
                                             .workspace_size = prior->points.count * sizeof(double),
                                             .run = compare,
                                             .data = &(test){areas, prior, points, ratios}}));
    for (size_t i = 0; i < 2 * areas->count; i++) {
        *ratio = fabs(ratios[i] - 1) <= fabs(*ratio - 1) ? *ratio : ratios[i];
    }
    return KRIGO_OK;
}

krigo_status kg_areas_ratio(krigo_context *context, const kg_areas *areas, const kg_prior *prior,
                            double *ratio) {
    *ratio = 1;
    kg_arena scratch = {0};
    const krigo_status status =
        prior->damping > 0 ? find_ratio(context, &scratch, areas, prior, ratio) : KRIGO_OK;
    kg_arena_free(&scratch);
    return status;
}
