/* Sends each target through the cheapest treatment that meets the tolerance, in tiles on threads.
 */
#include "posterior/certified/certified.h"

#include "base/tasks.h"
#include "posterior/certified/patch_tree.h"

/* Weights double a target's cost. Below this many operations in all, every target gets them. */
#define SMALL_JOB 5e8

/* In a larger job one target in so many does, to find sensitive ones and to foresee the rest. The
 * sample grows beyond an ample one only while it is a small job itself. */
enum { SAMPLE_STRIDE = 512, LEAST_SAMPLE = 16, AMPLE_SAMPLE = 64 };

typedef struct {
    krigo_context *context;
    const kg_query *query;
    double tolerance;
    kg_answer *answers;
    size_t *indices; /* the targets of the next pass, rising */
    size_t count;
} job;

/* Wide enough to repay packing L for the product, narrow enough to stay in the cache. */
static size_t tile_width(const kg_factor *factor, size_t count, size_t threads) {
    const size_t widest = factor->precision == KG_EXTENDED ? 8 : factor->n <= 1500 ? 192 : 768;
    const size_t rounds = (count + threads * widest - 1) / (threads * widest);
    return (count + threads * rounds - 1) / (threads * rounds);
}

typedef struct {
    const job *work;
    const kg_solution *solution;
    double cross_error;
    size_t width;
    bool sharpen;
} pass;

static void prepare_tile(const void *data, kg_arena *arena, void *tile) {
    const pass *p = data;
    *(kg_tile *)tile = kg_tile_new(arena, p->solution, p->work->query, p->cross_error,
                                   p->work->tolerance, p->width);
}

static bool run_tile(const void *data, size_t index, void *tile) {
    const pass *p = data;
    const size_t *indices = p->work->indices + index * p->width;
    const size_t count = kg_min(p->width, p->work->count - index * p->width);
    kg_tile_answer(tile, indices, count, p->work->answers);
    if (p->sharpen) {
        kg_tile_sharpen(tile, indices, count, p->work->answers);
    }
    return true;
}

static krigo_status run_pass(const job *work, const kg_solution *solution, const char *stage,
                             bool sharpen) {
    if (work->count == 0) {
        return KRIGO_OK;
    }
    const size_t threads = kg_min((size_t)kg_threads(work->context), (work->count + 7) / 8);
    const size_t width = tile_width(&solution->factor, work->count, threads);
    const pass p = {work, solution, kg_query_error(solution, work->query), width, sharpen};
    return kg_tasks_run(work->context, &(kg_tasks){.stage = stage,
                                                   .count = (work->count + width - 1) / width,
                                                   .threads = threads,
                                                   .workspace_size = sizeof(kg_tile),
                                                   .prepare = prepare_tile,
                                                   .run = run_tile,
                                                   .data = &p});
}

static void select_unanswered(job *work) {
    work->count = 0;
    for (size_t i = 0; i < work->query->count; i++) {
        if (!work->answers[i].within) {
            work->indices[work->count++] = i;
        }
    }
}

/* Answers a sample with weights, and reports whether most of it needed them. */
static krigo_status try_sample(job *work, const kg_solution *solution, bool *mostly_sharp) {
    const size_t total = work->query->count;
    const double n = (double)solution->factor.n;
    const size_t most = kg_max(AMPLE_SAMPLE, (size_t)(SMALL_JOB / (n * n)));
    work->count = kg_min(kg_min(total, most), kg_max(LEAST_SAMPLE, total / SAMPLE_STRIDE));
    for (size_t j = 0; j < work->count; j++) {
        work->indices[j] = j * (total - 1) / kg_max(work->count - 1, 1);
    }
    KG_TRY(run_pass(work, solution, "sampling the weights", true));
    size_t sharp = 0;
    for (size_t j = 0; j < work->count; j++) {
        sharp += work->answers[work->indices[j]].sharp;
    }
    *mostly_sharp = 3 * sharp > work->count;
    return KRIGO_OK;
}

/* Weights grow where the readings are far, so the least certain target is examined as well. */
static void reopen_least_certain(const job *work) {
    kg_answer *least = work->answers;
    for (size_t i = 1; i < work->query->count; i++) {
        if (work->answers[i].variance > least->variance) {
            least = &work->answers[i];
        }
    }
    least->within = least->within && least->amplification > 0;
}

static krigo_status answer_in_doubles(job *work, const kg_solution *solution) {
    const double n = (double)solution->factor.n;
    bool sharpen_all = n * n * (double)work->query->count <= SMALL_JOB;
    if (!sharpen_all) {
        KG_TRY(try_sample(work, solution, &sharpen_all));
    }
    if (!sharpen_all) {
        select_unanswered(work);
        const kg_targets *targets = work->query->targets;
        KG_TRY(targets && targets->covariance
                   ? KRIGO_OK
                   : kg_answer_patches(work->context, solution, work->query, work->tolerance,
                                       work->indices, work->count, work->answers));
        select_unanswered(work);
        KG_TRY(run_pass(work, solution, "predicting", false));
        reopen_least_certain(work);
    }
    select_unanswered(work);
    return run_pass(work, solution, sharpen_all ? "predicting" : "examining the weights", true);
}

static krigo_status answer_all(job *work, kg_certified *certified, size_t *extended) {
    const kg_solution *solution = NULL;
    KG_TRY(kg_certified_solution(work->context, certified, KG_DOUBLE, &solution));
    KG_TRY(solution ? answer_in_doubles(work, solution) : KRIGO_OK);
    select_unanswered(work);
    if (work->count == 0) {
        return KRIGO_OK;
    }
    KG_TRY(kg_certified_solution(work->context, certified, KG_EXTENDED, &solution));
    if (!solution) {
        return KRIGO_OK;
    }
    *extended = work->count;
    return run_pass(work, solution, "predicting in extended precision", true);
}

krigo_status kg_certified_answer(krigo_context *context, kg_certified *certified,
                                 const kg_query *query, double tolerance, kg_answer *answers,
                                 size_t *extended) {
    *extended = 0;
#pragma omp parallel for num_threads(kg_threads(context)) if (query->count > KG_MANY_TARGETS)
    for (size_t i = 0; i < query->count; i++) {
        answers[i] = (kg_answer){.mean_bound = INFINITY, .variance_bound = INFINITY};
    }
    kg_arena scratch = {0};
    job work = {context, query, tolerance, answers, KG_NEW(&scratch, size_t, query->count), 0};
    KG_TRY(kg_allocated(context, &scratch));
    const krigo_status status = answer_all(&work, certified, extended);
    kg_arena_free(&scratch);
    return status;
}
