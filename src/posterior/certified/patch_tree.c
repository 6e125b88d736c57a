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

/* The share of a side that must be empty, about its middle, for the targets to be parted there. */
#define WIDE_GAP 0.1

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

/* For a pass on the calling thread. */
typedef struct {
    krigo_context *context;
    krigo_status status;
    size_t done, total; /* targets */
} reporter;

static bool goes_on(reporter *r, const kg_cell *cell) {
    r->status =
        kg_progress(r->context, "predicting in little memory", (double)r->done / (double)r->total);
    r->done += cell->child_count ? 0 : cell->count;
    return r->status == KRIGO_OK;
}

/* Answers all below a cell, depth first. Returns the worst outcome, which a cancellation through
 * `r`, unless that is NULL, counts as. */
static kg_outcome finish(const kg_patchwork *work, const kg_patch *parent, kg_cell *cell,
                         double *scratch, reporter *r) {
    if (r && !goes_on(r, cell)) {
        return KG_NO_MEMORY;
    }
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
        const kg_outcome below = finish(work, &patch, cell->children[k], scratch, r);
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
                       : finish(round->work, own->parent, own->cell, scratch, NULL);
    return own->outcome != KG_NO_MEMORY;
}

static krigo_status run_round(krigo_context *context, const kg_patchwork *work, const char *stage,
                              branch *branches, size_t count) {
    return kg_tasks_run(context, &(kg_tasks){.stage = stage,
                                             .count = count,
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
        KG_TRY(run_round(context, work, NULL, s->kept + first, end - first));
        for (; first < end; first++) {
            const branch *own = &s->kept[first];
            for (size_t k = 0; own->outcome == KG_MADE && k < own->cell->child_count; k++) {
                enlist(arena, s, own->cell->children[k], own->patch);
            }
        }
    }
    qsort(s->whole, s->whole_count, sizeof *s->whole, by_near_readings);
    return run_round(context, work, stage, s->whole, s->whole_count);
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
    double *scratch = KG_NEW(arena, double, KG_PATCH_SCRATCH);
    KG_TRY(kg_allocated(context, arena));
    reporter r = {.context = context, .total = count};
    for (size_t k = 0; k < plan->root_count; k++) {
        if (finish(work, NULL, plan->roots[k], scratch, &r) == KG_NO_MEMORY) {
            return r.status == KRIGO_OK ? kg_out_of_memory(context) : r.status;
        }
    }
    return KRIGO_OK;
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
    kg_arena probes = {0};
    const krigo_status status = kg_widen_budget(context, &probes, &plan, work);
    kg_arena_free(&probes);
    KG_TRY(status);
    kg_chebyshev_fill(&work->tables);
    KG_TRY(kg_solve_units(context, arena, readings, unit_count, work));
    return answer_tree(context, arena, work, &plan, count);
}

/* Moves the targets before the middle of the chart's longer side to the front, and counts them. 0
 * unless there is a gap there. */
static size_t part_at_gap(const kg_patchwork *work, size_t *indices, size_t count) {
    const kg_points *points = &work->targets->points;
    const size_t axis = work->chart.half[1] > work->chart.half[0];
    size_t before = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t index = indices[i];
        double place[2];
        kg_chart_place(&work->chart, kg_axis(points, 0)[index], kg_axis(points, 1)[index], place);
        if (fabs(place[axis]) < WIDE_GAP) {
            return 0;
        }
        if (place[axis] < 0) {
            indices[i] = indices[before];
            indices[before++] = index;
        }
    }
    return before < count ? before : 0;
}

/* A chart's rounding grows with its size, so groups of targets that lie far apart may each need
 * their own. */
static krigo_status answer_charts(krigo_context *context, kg_patchwork work, size_t *indices,
                                  size_t count) {
    if (count < FEWEST_TARGETS ||
        !kg_chart_of(&work.solution->problem->system, &work.targets->points, indices, count,
                     &work.chart)) {
        return KRIGO_OK;
    }
    if (!kg_set_budget(&work)) {
        const size_t before = part_at_gap(&work, indices, count);
        KG_TRY(answer_charts(context, work, indices, before));
        return before ? answer_charts(context, work, indices + before, count - before) : KRIGO_OK;
    }
    kg_arena scratch = {0};
    const krigo_status status = plan_and_answer(context, &scratch, &work, indices, count);
    kg_arena_free(&scratch);
    return status;
}

krigo_status kg_answer_patches(krigo_context *context, const kg_solution *solution,
                               const kg_query *query, double tolerance, size_t *indices,
                               size_t count, kg_answer *answers) {
    const double n = (double)solution->factor.n;
    atomic_llong room =
        (long long)fmin((double)context->settings.memory_limit - RESERVED * n * n, 0x1p62);
    kg_patchwork work = {.solution = solution,
                         .targets = query->targets,
                         .tolerance = tolerance,
                         .answers = answers,
                         .room = &room};
    if (!query->targets || query->spikes || n < FEWEST_READINGS || room <= 0) {
        return KRIGO_OK;
    }
    work.cross_error = kg_query_error(solution, query);
    return answer_charts(context, work, indices, count);
}
