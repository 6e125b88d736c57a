#include "posterior/certified/patch_layout.h"

#include "base/tasks.h"

/* A series of the middle degree has 105 terms, each of which costs as much as a target computed
 * directly. So a patch needs a few times that many targets to pay. */
enum { SMALLEST_PATCH = 300, TYPICAL_DEGREE = (KG_LOWEST_DEGREE + KG_HIGHEST_DEGREE) / 2 };

/* The costs are rough, so the shortcut must promise to take under this share of the direct one. */
#define WORTHWHILE 0.8

/* Readings with less clearance than this usually turn out to be near. */
#define TYPICAL_CLEARANCE 1.25

/* Beyond this clearance a reading must do as a far one, or the patch is given up. */
#define AMPLE_CLEARANCE 2.0

/* Unit vectors solved for at a time: enough to repay packing L. */
enum { UNIT_PANEL = 128 };

/* Bytes for each n² that are not the patches' to use: 8 for the factor, up to 4 for the units, and
 * 2 to spare for the rest of the job. */
#define RESERVED 14.0

typedef struct {
    kg_patchwork work;
    kg_patch *patches;
    size_t count;
} layout;

static kg_patch patch_of(const kg_points *points, size_t *indices, size_t count) {
    kg_patch patch = {.indices = indices, .count = count};
    for (size_t a = 0; a < 2; a++) {
        const double *x = kg_axis(points, a);
        double lowest = x[indices[0]];
        double highest = lowest;
        for (size_t i = 1; i < count; i++) {
            lowest = x[indices[i]] < lowest ? x[indices[i]] : lowest;
            highest = x[indices[i]] > highest ? x[indices[i]] : highest;
        }
        const double centre = lowest + (highest - lowest) / 2;
        patch.box.centre[a] = centre;
        patch.box.half[a] = fmax(highest - centre, centre - lowest) * (1 + 1e-9) + 1e-140;
    }
    return patch;
}

static double likely_cost(const kg_patchwork *work, const kg_patch *patch) {
    const kg_points *readings = &work->solution->problem->system.points;
    size_t near = 0;
    for (size_t i = 0; i < readings->count; i++) {
        near += kg_clearance(&work->smoothness, &patch->box, kg_axis(readings, 0)[i],
                             kg_axis(readings, 1)[i]) < TYPICAL_CLEARANCE;
    }
    /* A series needs more terms as the rectangle outgrows the kernel's length. */
    const double lengths = work->smoothness.slope / work->smoothness.variance *
                           fmax(patch->box.half[0], patch->box.half[1]);
    const size_t degree = TYPICAL_DEGREE + (size_t)fmin(lengths, 1000);
    return kg_patch_cost(readings->count, kg_series_length(degree), near, patch->count);
}

/* Moves the targets below the middle of the longer side to the front, and counts them. */
static size_t halve(const kg_patchwork *work, const kg_patch *patch) {
    double sides[2] = {0, 0};
    for (size_t t = 0; t < work->smoothness.kernel->term_count; t++) {
        const double *metric = work->smoothness.metrics[t];
        sides[0] += hypot(metric[0], metric[2]) * patch->box.half[0];
        sides[1] += hypot(metric[1], metric[3]) * patch->box.half[1];
    }
    const size_t axis = sides[1] > sides[0];
    const double *x = kg_axis(&work->targets->points, axis);
    size_t below = 0;
    for (size_t i = 0; i < patch->count; i++) {
        const size_t index = patch->indices[i];
        if (x[index] < patch->box.centre[axis]) {
            patch->indices[i] = patch->indices[below];
            patch->indices[below++] = index;
        }
    }
    return below;
}

/* Appends the best patches for these targets, and returns their cost with that of any left over. */
static double lay_out(layout *plan, size_t *indices, size_t count, int depth) {
    const double direct = kg_direct_cost(plan->work.solution->factor.n, count);
    if (count < SMALLEST_PATCH || depth > 60) {
        return direct;
    }
    const kg_patch whole = patch_of(&plan->work.targets->points, indices, count);
    const size_t before = plan->count;
    const size_t below = halve(&plan->work, &whole);
    double parts = direct;
    if (below > 0 && below < count) {
        parts = lay_out(plan, indices, below, depth + 1);
        parts += lay_out(plan, indices + below, count - below, depth + 1);
    }
    const double together = likely_cost(&plan->work, &whole);
    if (together > fmin(parts, WORTHWHILE * direct)) {
        return parts;
    }
    plan->count = before;
    plan->patches[plan->count++] = whole;
    return together;
}

typedef struct {
    kg_wide l;
    size_t n, count;
    const size_t *rows;
    double **panels; /* each from the row of its first unit down, above which all is zero */
} unit_solve;

static bool solve_panel(const void *data, size_t panel, void *workspace) {
    (void)workspace;
    const unit_solve *job = data;
    const size_t top = job->rows[panel * UNIT_PANEL];
    kg_wide_solve(1, KG_AS_IS, job->n - top, kg_min(UNIT_PANEL, job->count - panel * UNIT_PANEL),
                  kg_wide_at(job->l, top, top), (kg_wide){job->panels[panel], NULL, job->n - top});
    return true;
}

krigo_status kg_solve_units(krigo_context *context, kg_arena *arena, const kg_patch *patches,
                            size_t count, kg_patchwork *work) {
    const kg_points *readings = &work->solution->problem->system.points;
    const size_t n = readings->count;
    size_t *rows = KG_NEW(arena, size_t, n);
    unit_solve job = {work->solution->factor.l, n, 0, rows,
                      KG_NEW(arena, double *, n / UNIT_PANEL + 1)};
    work->units = KG_NEW(arena, const double *, n);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < n; i++) {
        bool near = false;
        for (size_t k = 0; k < count && !near; k++) {
            near = kg_clearance(&work->smoothness, &patches[k].box, kg_axis(readings, 0)[i],
                                kg_axis(readings, 1)[i]) < AMPLE_CLEARANCE;
        }
        if (!near) {
            continue;
        }
        const size_t panel = job.count / UNIT_PANEL;
        const size_t column = job.count % UNIT_PANEL;
        rows[job.count++] = i;
        const size_t top = rows[panel * UNIT_PANEL];
        if (column == 0) {
            job.panels[panel] = KG_NEW(arena, double, (n - top) * UNIT_PANEL);
            KG_TRY(kg_allocated(context, arena));
        }
        double *unit = job.panels[panel] + column * (n - top) + (i - top);
        *unit = 1;
        work->units[i] = unit;
    }
    return kg_tasks_run(context, &(kg_tasks){.stage = "predicting",
                                             .count = (job.count + UNIT_PANEL - 1) / UNIT_PANEL,
                                             .run = solve_panel,
                                             .data = &job});
}

static bool answer_patch(const void *data, size_t index, void *workspace) {
    (void)workspace;
    const layout *plan = data;
    return kg_patch_answer(&plan->work, &plan->patches[index]);
}

/* The threads share `room`. Patches too large for a share wait for a pass with fewer threads, so
 * that which of them are answered does not depend on the threads. */
static krigo_status answer_within(krigo_context *context, layout *plan, double room) {
    for (size_t threads = (size_t)kg_threads(context); threads > 0 && plan->count > 0;
         threads /= 2) {
        threads = kg_min(threads, plan->count);
        plan->work.room = room / (double)threads;
        KG_TRY(kg_tasks_run(context, &(kg_tasks){.stage = "predicting",
                                                 .count = plan->count,
                                                 .threads = threads,
                                                 .run = answer_patch,
                                                 .data = plan}));
        size_t left = 0;
        for (size_t k = 0; k < plan->count; k++) {
            if (!plan->patches[k].done) {
                plan->patches[left++] = plan->patches[k];
            }
        }
        plan->count = left;
    }
    return KRIGO_OK;
}

static krigo_status lay_out_and_answer(krigo_context *context, kg_arena *scratch, layout *plan,
                                       size_t *indices, size_t count) {
    const double n = (double)plan->work.solution->factor.n;
    plan->patches = KG_NEW(scratch, kg_patch, count / SMALLEST_PATCH);
    KG_TRY(kg_allocated(context, scratch));
    const double cost = lay_out(plan, indices, count, 0) + n * n * n / 3;
    const double room = (double)context->settings.memory_limit - RESERVED * n * n;
    if (cost > WORTHWHILE * kg_direct_cost(plan->work.solution->factor.n, count) || room <= 0) {
        return KRIGO_OK;
    }
    KG_TRY(kg_solve_units(context, scratch, plan->patches, plan->count, &plan->work));
    return answer_within(context, plan, room);
}

krigo_status kg_answer_patches(krigo_context *context, const kg_solution *solution,
                               const kg_query *query, double tolerance, size_t *indices,
                               size_t count, kg_answer *answers) {
    layout plan = {.work = {.solution = solution,
                            .targets = query->targets,
                            .tolerance = tolerance,
                            .answers = answers}};
    if (!query->targets || query->spikes || query->targets->points.support ||
        !kg_smoothness_of(solution->problem->system.covariance, &plan.work.smoothness)) {
        return KRIGO_OK;
    }
    plan.work.cross_error = kg_query_error(solution, query);
    kg_arena scratch = {0};
    const krigo_status status = lay_out_and_answer(context, &scratch, &plan, indices, count);
    kg_arena_free(&scratch);
    return status;
}
