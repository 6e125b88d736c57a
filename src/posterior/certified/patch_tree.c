#include "posterior/certified/patch_tree.h"

#include "base/tasks.h"
#include "posterior/certified/patch.h"
#include "posterior/certified/patch_budget.h"
#include "posterior/certified/units.h"

#include <stdlib.h>

/* The costs are rough, so the shortcut must promise to take under this share of the direct one. */
#define WORTHWHILE 0.85

/* With fewer readings or targets than these it never does. */
enum { FEWEST_READINGS = 48, FEWEST_TARGETS = 128 };

/* A reading gets no unit if it passes every root's screen with this share of the budget. */
#define AMPLE 1e-4

/* Bytes for each n² that are not the patches' to use: 8 for the factor, about 4 for the units, and
 * 2 to spare for the rest of the job. */
#define RESERVED 14.0

/* The top of the tree is cut into about so many branches for each thread, up to a limit. */
enum { BRANCHES_A_THREAD = 6, MOST_BRANCHES = 128 };

typedef struct {
    kg_cell *cell;
    const kg_patch *parent;
    kg_patch *patch; /* where it is kept for its children; NULL if one task does all below it */
    kg_outcome outcome;
} branch;

typedef struct {
    const kg_patchwork *work;
    branch *branches;
} round_of_branches;

/* Answers all below a cell, depth first. Returns the worst outcome. */
static kg_outcome finish(const kg_patchwork *work, const kg_patch *parent, kg_cell *cell,
                         double *scratch) {
    if (cell->done) {
        return KG_MADE;
    }
    kg_patch patch;
    kg_outcome outcome = kg_patch_make(work, parent, cell, scratch, &patch);
    const bool made = outcome == KG_MADE;
    if (made && cell->child_count == 0 && cell->has_form) {
        outcome = kg_patch_answer(work, &patch);
    }
    for (size_t k = 0; made && k < cell->child_count && outcome != KG_NO_MEMORY; k++) {
        const kg_outcome below = finish(work, &patch, cell->children[k], scratch);
        outcome = below > outcome ? below : outcome;
    }
    kg_account_close(work, &patch.account);
    cell->done = outcome < KG_NO_ROOM;
    return outcome;
}

static bool run_branch(const void *data, size_t index, void *scratch) {
    const round_of_branches *round = data;
    branch *own = &round->branches[index];
    own->outcome = own->patch
                       ? kg_patch_make(round->work, own->parent, own->cell, scratch, own->patch)
                       : finish(round->work, own->parent, own->cell, scratch);
    return own->outcome != KG_NO_MEMORY;
}

static krigo_status run_round(krigo_context *context, const kg_patchwork *work, const char *stage,
                              size_t threads, branch *branches, size_t count) {
    return kg_tasks_run(context, &(kg_tasks){.stage = stage,
                                             .count = count,
                                             .threads = threads,
                                             .workspace_size = KG_PATCH_SCRATCH * sizeof(double),
                                             .run = run_branch,
                                             .data = &(round_of_branches){work, branches}});
}

/* The boxes of more than `most` targets are made level by level, and kept. Those below them are
 * each one task. */
typedef struct {
    size_t most;
    branch *kept, *whole;
    size_t kept_count, whole_count;
} schedule;

static void enlist(kg_arena *arena, schedule *s, kg_cell *cell, const kg_patch *parent) {
    if (cell->count > s->most && cell->child_count > 0) {
        s->kept[s->kept_count++] = (branch){cell, parent, KG_NEW(arena, kg_patch, 1), KG_MADE};
    } else {
        s->whole[s->whole_count++] = (branch){cell, parent, NULL, KG_MADE};
    }
}

/* The branches with the most near readings take longest, and so should start first. */
static int by_near_readings(const void *a, const void *b) {
    const size_t one = ((const branch *)a)->cell->expected.near;
    const size_t other = ((const branch *)b)->cell->expected.near;
    return (one < other) - (one > other);
}

static krigo_status share_out(krigo_context *context, kg_arena *arena, const kg_patchwork *work,
                              const kg_patch_plan *plan, schedule *s) {
    static const char stage[] = "predicting dense targets";
    for (size_t k = 0; k < plan->root_count; k++) {
        enlist(arena, s, plan->roots[k], NULL);
    }
    for (size_t first = 0; first < s->kept_count;) {
        const size_t end = s->kept_count;
        KG_TRY(kg_allocated(context, arena));
        KG_TRY(kg_progress(context, stage, 0));
        KG_TRY(run_round(context, work, NULL, 0, s->kept + first, end - first));
        for (; first < end; first++) {
            const branch *own = &s->kept[first];
            for (size_t k = 0; own->outcome == KG_MADE && k < own->cell->child_count; k++) {
                enlist(arena, s, own->cell->children[k], own->patch);
            }
        }
    }
    qsort(s->whole, s->whole_count, sizeof *s->whole, by_near_readings);
    return run_round(context, work, stage, 0, s->whole, s->whole_count);
}

/* What finds no room beside the others is tried again alone, so that which targets are answered
 * does not depend on the threads. */
static krigo_status answer_tree(krigo_context *context, kg_arena *arena, const kg_patchwork *work,
                                const kg_patch_plan *plan, size_t count) {
    schedule s = {.most = count /
                          kg_min(BRANCHES_A_THREAD * (size_t)kg_threads(context), MOST_BRANCHES),
                  .kept = KG_NEW(arena, branch, plan->cell_count),
                  .whole = KG_NEW(arena, branch, plan->cell_count)};
    KG_TRY(kg_allocated(context, arena));
    const krigo_status status = share_out(context, arena, work, plan, &s);
    bool crowded = false;
    for (size_t k = 0; k < s.kept_count; k++) {
        crowded |= s.kept[k].outcome == KG_NO_ROOM;
        if (s.kept[k].patch) {
            kg_account_close(work, &s.kept[k].patch->account);
        }
    }
    for (size_t k = 0; k < s.whole_count; k++) {
        crowded |= s.whole[k].outcome == KG_NO_ROOM;
    }
    if (status != KRIGO_OK || !crowded) {
        return status;
    }
    for (size_t k = 0; k < plan->root_count; k++) {
        s.whole[k] = (branch){.cell = plan->roots[k]};
    }
    return run_round(context, work, "predicting in little memory", 1, s.whole, plan->root_count);
}

/* Lists the readings that may be near some root, and so need units. */
static krigo_status list_near(krigo_context *context, kg_arena *arena, const kg_patchwork *work,
                              const kg_patch_plan *plan, size_t *readings, size_t *count) {
    const size_t n = work->solution->factor.n;
    double *errors = KG_NEW(arena, double, (KG_GRIDS + 1) * n);
    bool *near = KG_NEW(arena, bool, n);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < n; i++) {
        readings[i] = i;
    }
    const kg_allowance ample = {AMPLE * work->budget.norm, AMPLE * work->budget.mean};
    for (size_t k = 0; k < plan->root_count; k++) {
        kg_screen_readings(work, &plan->roots[k]->box, readings, work->solution->alpha.hi, n, ample,
                           errors, errors + KG_GRIDS * n);
        for (size_t i = 0; i < n; i++) {
            near[i] |= errors[i] == INFINITY;
        }
    }
    *count = 0;
    for (size_t i = 0; i < n; i++) {
        readings[*count] = i;
        *count += near[i];
    }
    return KRIGO_OK;
}

static krigo_status plan_and_answer(krigo_context *context, kg_arena *arena, kg_patchwork *work,
                                    const size_t *indices, size_t count) {
    const size_t n = work->solution->factor.n;
    size_t *readings = KG_NEW(arena, size_t, n);
    size_t unit_count = 0;
    kg_patch_plan plan;
    KG_TRY(kg_plan_patches(context, arena, work, indices, count, &plan));
    KG_TRY(list_near(context, arena, work, &plan, readings, &unit_count));
    double cost = plan.cost;
    for (size_t i = 0; i < unit_count; i++) {
        cost += pow((double)(n - readings[i]), 2);
    }
    if (!(cost < WORTHWHILE * kg_direct_cost(work, count))) {
        return KRIGO_OK;
    }
    KG_TRY(kg_widen_budget(context, arena, &plan, work));
    kg_chebyshev_fill(&work->tables);
    KG_TRY(kg_solve_units(context, arena, readings, unit_count, work));
    return answer_tree(context, arena, work, &plan, count);
}

krigo_status kg_answer_patches(krigo_context *context, const kg_solution *solution,
                               const kg_query *query, double tolerance, const size_t *indices,
                               size_t count, kg_answer *answers) {
    const double n = (double)solution->factor.n;
    atomic_llong room =
        (long long)fmin((double)context->settings.memory_limit - RESERVED * n * n, 0x1p62);
    kg_patchwork work = {.solution = solution,
                         .targets = query->targets,
                         .tolerance = tolerance,
                         .answers = answers,
                         .room = &room};
    if (!query->targets || query->spikes || n < FEWEST_READINGS || count < FEWEST_TARGETS ||
        room <= 0 ||
        !kg_chart_of(&solution->problem->system, &query->targets->points, &work.chart)) {
        return KRIGO_OK;
    }
    work.cross_error = kg_query_error(solution, query);
    if (!kg_set_budget(&work)) {
        return KRIGO_OK;
    }
    kg_arena scratch = {0};
    const krigo_status status = plan_and_answer(context, &scratch, &work, indices, count);
    kg_arena_free(&scratch);
    return status;
}
