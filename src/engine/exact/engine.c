/* The exact engine's table: dense Cholesky in plain doubles, with no bounds on round-off. */
#include "engine/exact/score.h"

#include "base/tasks.h"
#include "engine/exact/series.h"
#include "numeric/dense.h"

#include <string.h>

/* Targets at a time: enough to repay packing L for the triangular solve. */
enum { TILE = 128 };

/* Measured on one core with AVX2: the rates of matrix products and of kernel entries. */
#define FLOPS_PER_SECOND 4.4e10
#define ENTRIES_PER_SECOND 2.5e8

/* Likewise the seconds that the boxes of dense targets take: for each pair of readings, for each
 * reading and for each target. Creases across a rounder term multiply them. */
#define BOXES_A_PAIR 9e-8
#define BOXES_A_READING 3e-4
#define BOXES_A_TARGET 1.5e-6
#define ACROSS_CREASES 3.0

typedef struct {
    kg_system system;
    const double *factor; /* L */
    size_t width;
    const double *solved; /* C⁻¹Z; NULL until solved */
} dense_system;

static const char *objection(const kg_system *system) {
    (void)system;
    return NULL;
}

static double cost(const kg_system *system, size_t targets) {
    const double n = (double)system->points.count;
    const double t = (double)targets;
    const double triangle = n * n * n / 3 / FLOPS_PER_SECOND; /* to factor, or to invert */
    const double conditioning = triangle + 3 * n * n / ENTRIES_PER_SECOND;
    const double one_by_one = t * n * (n / FLOPS_PER_SECOND + 1 / ENTRIES_PER_SECOND);
    if (!kg_has_series(system->covariance)) {
        return conditioning + one_by_one;
    }
    const kg_kernel *kernel = system->covariance->kernel;
    const bool creased = kernel->term_count > 1 && kg_anisotropy(kernel, &(double){0}) > KG_CREASED;
    const double boxes = BOXES_A_PAIR * n * n + BOXES_A_READING * n + BOXES_A_TARGET * t;
    return conditioning + fmin(one_by_one, triangle + (creased ? ACROSS_CREASES : 1) * boxes);
}

static krigo_status plan(krigo_context *context, kg_arena *arena, const kg_system *system,
                         const kg_effort *effort, const void **result) {
    (void)context, (void)arena, (void)system, (void)effort;
    *result = NULL;
    return KRIGO_OK;
}

static krigo_status factor(krigo_context *context, kg_arena *arena, const void *unused_plan,
                           const kg_system *system, const void **result) {
    (void)unused_plan;
    dense_system *dense = KG_NEW(arena, dense_system, 1);
    double *triangle = NULL;
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_exact_cholesky(context, arena, system, &triangle));
    *dense = (dense_system){.system = *system, .factor = triangle};
    *result = dense;
    return KRIGO_OK;
}

static krigo_status solve(krigo_context *context, kg_arena *arena, const void *factored,
                          const kg_columns *z, const void **solution, double *gram) {
    dense_system *dense = KG_COPY(arena, dense_system, factored, 1);
    double *whitened = NULL;
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_exact_whiten(context, arena, dense->system.points.count, dense->factor, z, &whitened,
                           gram));
    dense->width = z->width;
    const size_t n = dense->system.points.count;
    kg_trsm(kg_threads(context), KG_LEFT, KG_TRANSPOSED, n, z->width, dense->factor, n, whitened,
            n);
    dense->solved = whitened;
    *solution = dense;
    return KRIGO_OK;
}

typedef struct {
    const dense_system *dense;
    const kg_points *targets;
    const kg_kriged *out;
} prediction;

static bool predict_tile(const void *data, size_t index, void *workspace) {
    const prediction *job = data;
    const dense_system *dense = job->dense;
    const kg_points *targets = job->targets;
    const kg_kriged *out = job->out;
    const size_t first = index * TILE;
    double *cross = workspace;
    const kg_system *system = &dense->system;
    const size_t n = system->points.count;
    const kg_points tile = kg_points_slice(targets, first, kg_min(TILE, targets->count - first));
    kg_covariance_block(system->covariance, &system->points, &tile, cross, NULL, n);
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, tile.count, dense->width, n, 1, cross, n, dense->solved, n,
            0, out->columns + first, targets->count);
    if (!out->variance) {
        return true;
    }
    kg_covariance_diagonal(system->covariance, &tile, out->variance + first, NULL);
    kg_trsm(1, KG_LEFT, KG_AS_IS, n, tile.count, dense->factor, n, cross, n);
    for (size_t j = 0; j < tile.count; j++) {
        out->variance[first + j] -= kg_dot(n, cross + j * n, cross + j * n);
    }
    return true;
}

/* With no out->variance, a target costs n and not n². */
static krigo_status predict(krigo_context *context, const void *solution, const kg_points *targets,
                            const kg_kriged *out) {
    const dense_system *dense = solution;
    const size_t tile_size = dense->system.points.count * kg_min(TILE, targets->count);
    return kg_tasks_run(context, &(kg_tasks){.stage = "predicting",
                                             .count = (targets->count + TILE - 1) / TILE,
                                             .workspace_size = tile_size * sizeof(double),
                                             .run = predict_tile,
                                             .data = &(prediction){dense, targets, out}});
}

static krigo_status precision(krigo_context *context, const void *solution, double *solved,
                              double *diagonal) {
    const dense_system *dense = solution;
    const size_t n = dense->system.points.count;
    kg_arena scratch = {0};
    double *inverse = KG_COPY(&scratch, double, dense->factor, (n * n));
    const krigo_status status = kg_allocated(context, &scratch);
    if (status == KRIGO_OK) {
        memcpy(solved, dense->solved, n * dense->width * sizeof *solved);
        kg_triangle_invert(kg_threads(context), n, inverse, n);
        for (size_t i = 0; i < n; i++) {
            diagonal[i] = kg_dot(n - i, inverse + i + i * n, inverse + i + i * n);
        }
    }
    kg_arena_free(&scratch);
    return status;
}

const kg_engine kg_exact_engine = {.id = KRIGO_ENGINE_EXACT,
                                   .exact = true,
                                   .objection = objection,
                                   .cost = cost,
                                   .plan = plan,
                                   .score = kg_exact_score,
                                   .factor = factor,
                                   .solve = solve,
                                   .predict = predict,
                                   .precision = precision};
