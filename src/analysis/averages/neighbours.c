/* With L the Cholesky factor of the chosen readings' C, V = L⁻¹k, and B a root of the covariance of
 * the trend's coefficients from all readings, the nodes have the covariance
 *
 *     K − VᵀV + UᵀU,    where U = Bᵀ(f − (L⁻¹F)ᵀV).
 *
 * Only its correlations are used; the variances are the engine's. */
#include "analysis/averages/nodes.h"

#include "base/gather.h"
#include "base/tasks.h"
#include "engine/exact/assemble.h"
#include "numeric/dense.h"

#include <float.h>
#include <stdlib.h>

/* The readings are those nearest to each node, and those nearest to the first node times 2^level.
 */
enum { TO_A_NODE = 8, TO_A_RULE = 16 };

/* Past these, a rule would take over a second, and draws are cheaper. */
enum { MOST_READINGS = 1536, MOST_NODES = 4096 };

/* In radii of a box. Where that is asked, the margin is over half a length. */
#define NEAR 1.5

enum { COLUMNS_AT_ONCE = 64 };

struct kg_neighbourhood {
    const kg_problem *problem;
    kg_metric metric;
    kg_tree tree;
    double *trend_root;
};

krigo_status kg_neighbourhood_new(krigo_context *context, kg_arena *arena,
                                  const kg_posterior *member, const kg_neighbourhood **made) {
    const kg_system *system = &member->problem.system;
    const size_t terms = member->problem.trend.count;
    kg_neighbourhood *own = KG_NEW(arena, kg_neighbourhood, 1);
    double *root = KG_NEW(arena, double, (terms * terms));
    KG_TRY(kg_allocated(context, arena));
    *made = own;
    own->problem = &member->problem;
    own->trend_root = root;
    if (system->points.count == 0) {
        return KRIGO_OK;
    }
    kg_covariance_metric(system->covariance, &system->points, &own->metric);
    KG_TRY(member->conditioned.method->trend_root(context, member->conditioned.state, root));
    return kg_metric_tree(context, arena, &own->metric, &system->points, 16, &own->tree);
}

static int by_label(const void *a, const void *b) {
    return (*(const kg_index *)a > *(const kg_index *)b) -
           (*(const kg_index *)a < *(const kg_index *)b);
}

/* The `each` nearest to every node, and the `more` nearest to their middle, without repeats. */
static size_t *choose(kg_arena *arena, const kg_neighbourhood *readings, const kg_points *nodes,
                      size_t each, size_t more, size_t *count) {
    const size_t n = readings->tree.count, dimensions = readings->metric.dimensions;
    each = more >= n ? 0 : each;
    more = kg_min(more, n);
    kg_index *labels = KG_NEW(arena, kg_index, each * nodes->count + more);
    double *squares = KG_NEW(arena, double, each + more);
    size_t *chosen = KG_NEW(arena, size_t, kg_min(each * nodes->count + more, n));
    double middle[KG_MAX_SEARCH_DIMENSIONS] = {0};
    size_t found = 0;
    for (size_t i = 0; !arena->exhausted && n > 0 && i <= nodes->count; i++) {
        double image[KG_MAX_SEARCH_DIMENSIONS];
        kg_nearest nearest = {i < nodes->count ? each : more, 0, labels + found, squares, NULL};
        if (i < nodes->count) {
            kg_metric_map_point(&readings->metric, nodes, i, image);
            for (size_t a = 0; a < dimensions; a++) {
                middle[a] += image[a] / (double)nodes->count;
            }
        }
        if (nearest.wanted > 0) {
            kg_tree_nearest(&readings->tree, i < nodes->count ? image : middle, SIZE_MAX, &nearest);
        }
        found += nearest.count;
    }
    *count = 0;
    if (found > 0) {
        qsort(labels, found, sizeof *labels, by_label);
    }
    for (size_t i = 0; i < found; i++) {
        if (i == 0 || labels[i] != labels[i - 1]) {
            chosen[(*count)++] = labels[i];
        }
    }
    return chosen;
}

krigo_status kg_count_nearest(krigo_context *context, const kg_neighbourhood *readings,
                              const kg_points *nodes, size_t *count) {
    kg_arena scratch = {0};
    choose(&scratch, readings, nodes, 1, 0, count);
    const krigo_status status = kg_allocated(context, &scratch);
    kg_arena_free(&scratch);
    return status;
}

/* The first node and the last are opposite each other. */
bool kg_is_near_readings(const kg_neighbourhood *readings, const kg_points *nodes,
                         const double *sides) {
    if (readings->tree.count == 0) {
        return false;
    }
    double centre[KRIGO_MAX_DIMENSIONS], image[KG_MAX_SEARCH_DIMENSIONS],
        halves[KG_MAX_SEARCH_DIMENSIONS];
    for (size_t a = 0; a < nodes->dimensions; a++) {
        centre[a] = (kg_axis(nodes, a)[0] + kg_axis(nodes, a)[nodes->count - 1]) / 2;
    }
    kg_metric_map(&readings->metric, centre, image);
    kg_metric_half_sides(&readings->metric, sides, halves);
    double square = 0;
    kg_tree_nearest(&readings->tree, image, SIZE_MAX,
                    &(kg_nearest){1, 0, &(kg_index){0}, &square, NULL});
    return sqrt(square) < NEAR * kg_norm(readings->metric.dimensions, halves);
}

typedef struct {
    const kg_neighbourhood *readings;
    const kg_nodes *nodes;
    bool *crowded;
} job;

/* Columns [V; U] of `rows` numbers, one a node. */
typedef struct {
    size_t near, rows;
    double *columns;
    double floor; /* smaller variances are round-off */
} projection;

static kg_system system_of(kg_arena *arena, const kg_system *all, const size_t *chosen, size_t q) {
    const kg_points *points = &all->points;
    const kg_noise *noise = &all->noise;
    kg_system own = {.covariance = all->covariance,
                     .points = {.count = q, .dimensions = points->dimensions, .stride = q},
                     .noise = {.sd = noise->sd, .order = q}};
    own.points.x = kg_gather_rows(arena, points->x, points->stride, points->dimensions, chosen, q);
    own.noise.sds = noise->sds ? kg_gather_rows(arena, noise->sds, 0, 1, chosen, q) : NULL;
    double *matrix = noise->matrix ? KG_NEW(arena, double, (q * q)) : NULL;
    for (size_t k = 0; matrix && k < q * q; k++) {
        matrix[k] = noise->matrix[chosen[k % q] + chosen[k / q] * noise->order];
    }
    own.noise.matrix = matrix;
    return own;
}

/* C gets as much on its diagonal as round-off may take from it, so that it has a factor. */
static bool project(kg_arena *arena, const job *j, const kg_region_rule *rule,
                    const kg_points *points, const size_t *chosen, projection *p) {
    const kg_problem *problem = j->readings->problem;
    const kg_targets *targets = &j->nodes->targets;
    const size_t q = p->near, terms = problem->trend.count, m = rule->count;
    const kg_system near = system_of(arena, &problem->system, chosen, q);
    double *f =
        kg_gather_rows(arena, problem->z.values, problem->system.points.count, terms, chosen, q);
    double *l = KG_NEW(arena, double, (q * q)), *u = KG_NEW(arena, double, (terms * m));
    p->rows = q + terms;
    p->columns = KG_NEW(arena, double, (p->rows * m));
    p->floor = 16 * (double)(q + 1) * DBL_EPSILON * near.covariance->traits.variance;
    if (arena->exhausted) {
        return false;
    }
    kg_assemble(1, &near, l, NULL);
    for (size_t i = 0; i < q; i++) {
        l[i + i * q] += p->floor;
    }
    const size_t rank = kg_cholesky(1, q, l, q); /* q, but for a noise matrix of the user's */
    const kg_points used = kg_points_slice(&near.points, 0, rank);
    kg_covariance_block(j->nodes->lasting, &used, points, p->columns, NULL, p->rows);
    kg_trsm(1, KG_LEFT, KG_AS_IS, rank, m, l, q, p->columns, p->rows);
    kg_trsm(1, KG_LEFT, KG_AS_IS, rank, terms, l, q, f, q);
    for (size_t k = 0; k < terms * m; k++) {
        u[k] = targets->f[rule->first + k / terms + k % terms * targets->points.count];
    }
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, terms, m, rank, -1, f, q, p->columns, p->rows, 1, u, terms);
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, terms, m, terms, 1, j->readings->trend_root, terms, u,
            terms, 0, p->columns + q, p->rows);
    return true;
}

/* Adds Σₖ dᵢₖ·dⱼₖ·Rᵏ to each sum. */
static void add_pair(const kg_nodes *nodes, size_t i, size_t j, double correlation, double times,
                     double *variances) {
    for (size_t s = 0; s < KG_SUMS; s++) {
        double sum = 0;
        for (size_t k = nodes->terms[s]; k-- > 0;) {
            sum = (sum + nodes->d[s][i].c[k] * nodes->d[s][j].c[k]) * correlation;
        }
        variances[s] += times * sum;
    }
}

static bool sum_pairs(kg_arena *arena, const kg_nodes *nodes, const kg_region_rule *rule,
                      const kg_points *points, const projection *p, double *variances) {
    const size_t m = rule->count, q = p->near, terms = p->rows - q;
    double *sds = KG_NEW(arena, double, m);
    double *block = KG_NEW(arena, double, (m * kg_min(m, COLUMNS_AT_ONCE)));
    for (size_t first = 0; !arena->exhausted && first < m; first += COLUMNS_AT_ONCE) {
        const size_t width = kg_min(COLUMNS_AT_ONCE, m - first), height = first + width;
        const kg_points rows = kg_points_slice(points, 0, height);
        const kg_points columns = kg_points_slice(points, first, width);
        const double *own = p->columns + first * p->rows;
        kg_covariance_block(nodes->lasting, &rows, &columns, block, NULL, m);
        kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, height, width, q, -1, p->columns, p->rows, own, p->rows,
                1, block, m);
        kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, height, width, terms, 1, p->columns + q, p->rows,
                own + q, p->rows, 1, block, m);
        for (size_t b = first; b < height; b++) {
            const double *column = block + (b - first) * m;
            sds[b] = sqrt(fmax(column[b], 0) + p->floor);
            for (size_t a = 0; a <= b; a++) {
                const double r = a == b ? 1 : (column[a] + p->floor) / (sds[a] * sds[b]);
                add_pair(nodes, rule->first + a, rule->first + b,
                         r < -1  ? -1
                         : r < 1 ? r
                                 : 1,
                         a == b ? 1 : 2, variances);
            }
        }
    }
    return !arena->exhausted;
}

static bool find(kg_arena *arena, const job *j, size_t index) {
    const kg_region_rule *rule = &j->nodes->rules->each[index];
    double *variances = j->nodes->variances[index];
    if (rule->count <= 1 || rule->count > MOST_NODES) {
        j->crowded[index] |= rule->count > 1;
        add_pair(j->nodes, rule->first, rule->first, 1, rule->count == 1, variances);
        return true;
    }
    kg_points points = kg_points_slice(&j->nodes->targets.points, rule->first, rule->count);
    points.low = NULL;
    projection p = {0};
    const size_t more =
        kg_min((size_t)TO_A_RULE << kg_min((size_t)rule->level, 16), MOST_READINGS / 2);
    const size_t *chosen = choose(arena, j->readings, &points, TO_A_NODE, more, &p.near);
    j->crowded[index] |= p.near > MOST_READINGS;
    return !arena->exhausted &&
           (j->crowded[index] || (project(arena, j, rule, &points, chosen, &p) &&
                                  sum_pairs(arena, j->nodes, rule, &points, &p, variances)));
}

static bool find_one(const void *data, size_t index, void *workspace) {
    (void)workspace;
    kg_arena arena = {0};
    const bool done = find(&arena, data, index);
    kg_arena_free(&arena);
    return done;
}

krigo_status kg_variances_by_neighbours(krigo_context *context, const kg_neighbourhood *readings,
                                        const kg_nodes *nodes, bool *crowded) {
    job j = {.readings = readings, .nodes = nodes};
    j.crowded = crowded;
    return kg_tasks_run(context, &(kg_tasks){.stage = "averaging",
                                             .count = nodes->rules->count,
                                             .run = find_one,
                                             .data = &j});
}
