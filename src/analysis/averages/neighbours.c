/* With L the Cholesky factor of the stand-ins' C, V = L⁻¹k, and B a root of the covariance of
 * the trend's coefficients from all readings, the nodes have the covariance
 *
 *     K − VᵀV + UᵀU,    where U = Bᵀ(f − (L⁻¹F)ᵀV).
 *
 * Only its correlations are used; the variances are the engine's. */
#include "analysis/averages/nodes.h"

#include "base/tasks.h"
#include "engine/exact/assemble.h"
#include "numeric/dense.h"

#include <float.h>

/* A rule has this many stand-ins times 2^level, or one for two nodes. */
enum { STAND_INS = 32 };

/* Past these, a rule would take over a second, and draws are cheaper. So they are if its nodes are
 * many, and still too few for the readings. */
enum { MOST_STAND_INS = 1536, MANY_NODES = 1024, NODES_A_READING = 3 };

enum { COLUMNS_AT_ONCE = 64 };

typedef struct {
    const kg_pools *pools;
    const kg_nodes *nodes;
    bool *skipped;
} job;

/* Columns [V; U] of `rows` numbers, one a node. */
typedef struct {
    size_t near, rows;
    double *columns;
    double floor; /* smaller variances are round-off */
} projection;

/* C gets as much on its diagonal as round-off may take from it, so that it has a factor. */
static bool project(kg_arena *arena, const job *j, const kg_region_rule *rule,
                    const kg_points *points, projection *p) {
    const kg_targets *targets = &j->nodes->targets;
    const size_t terms = j->pools->problem->trend.count, m = rule->count;
    const size_t wanted = kg_max((size_t)STAND_INS << rule->level, m / 2);
    double *f = NULL;
    const kg_system near =
        kg_pools_about(arena, j->pools, points, kg_min(wanted, MOST_STAND_INS), &f);
    const size_t q = p->near = near.points.count;
    double *l = KG_NEW(arena, double, (q * q)), *u = KG_NEW(arena, double, (terms * m));
    p->rows = q + terms;
    p->columns = KG_NEW(arena, double, (p->rows * m));
    p->floor =
        16 * (double)(q + 1) * DBL_EPSILON * j->pools->problem->system.covariance->traits.variance;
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
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, terms, m, terms, 1, j->pools->trend_root, terms, u, terms,
            0, p->columns + q, p->rows);
    return true;
}

/* Adds Σₖ dᵢₖ·dⱼₖ·Rᵏ to each sum. */
static void add_pair(const kg_nodes *nodes, size_t i, size_t j, double correlation, double times,
                     double *variances) {
    const double size = fabs(correlation); /* the powers that are left out are under 1e-5 */
    const size_t most = size < 0.02 ? 2 : size < 0.2 ? 7 : KG_HERMITE_TERMS;
    for (size_t s = 0; s < KG_SUMS; s++) {
        double sum = 0;
        for (size_t k = kg_min(nodes->terms[s], most); k-- > 0;) {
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
    kg_points points = kg_points_slice(&j->nodes->targets.points, rule->first, rule->count);
    points.low = NULL;
    if (rule->count == 1) {
        add_pair(j->nodes, rule->first, rule->first, 1, 1, variances);
    }
    j->skipped[index] |=
        rule->count > KG_MOST_PAIRED_NODES ||
        (rule->count > MANY_NODES && !j->skipped[index] &&
         NODES_A_READING * kg_count_nearest(arena, j->pools, &points) > rule->count);
    projection p;
    return !arena->exhausted && (rule->count <= 1 || j->skipped[index] ||
                                 (project(arena, j, rule, &points, &p) &&
                                  sum_pairs(arena, j->nodes, rule, &points, &p, variances)));
}

static bool find_one(const void *data, size_t index, void *workspace) {
    (void)workspace;
    kg_arena arena = {0};
    const bool done = find(&arena, data, index);
    kg_arena_free(&arena);
    return done;
}

krigo_status kg_variances_by_neighbours(krigo_context *context, const kg_pools *pools,
                                        const kg_nodes *nodes, bool *skipped) {
    job j = {.pools = pools, .nodes = nodes};
    j.skipped = skipped;
    return kg_tasks_run(context, &(kg_tasks){.stage = "averaging",
                                             .count = nodes->rules->count,
                                             .run = find_one,
                                             .data = &j});
}
