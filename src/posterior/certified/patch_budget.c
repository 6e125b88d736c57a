#include "posterior/certified/patch_budget.h"

#include "posterior/certified/expansion.h"
#include "posterior/certified/far_weights.h"

/* The share of the tolerance that the series may use up. */
#define BUDGET 0.1

/* The budget grows by no more than this without a bound on the far weights, so that it still suits
 * a target that no reading informs; and by no more than this with one. */
#define MOST_BY_VARIANCE 4.0
#define MOST_BY_FAR_WEIGHTS 500.0

/* A probe with more near readings would take too long. */
enum { PROBES = 16, MOST_NEAR = 1000 };

bool kg_set_budget(kg_patchwork *work) {
    const kg_solution *solution = work->solution;
    const double tolerance = work->tolerance * sqrt(work->chart.variance);
    work->budget =
        (kg_allowance){BUDGET * tolerance * sqrt(solution->factor.floor), BUDGET * tolerance};
    double weight = 0;
    for (size_t i = 0; i < solution->factor.n; i++) {
        weight += fabs(solution->alpha.hi[i]);
    }
    return weight * kg_expansion_rounding(&work->chart, work->cross_error) < 0.7 * tolerance;
}

static const kg_cell *leaf_at(kg_cell *const *cells, size_t count, const double place[2]) {
    for (size_t k = 0; k < count; k++) {
        const kg_cell *cell = cells[k];
        if (fabs(place[0] - cell->box.centre[0]) <= cell->box.half[0] &&
            fabs(place[1] - cell->box.centre[1]) <= cell->box.half[1]) {
            return cell->child_count ? leaf_at(cell->children, cell->child_count, place) : cell;
        }
    }
    return NULL;
}

typedef struct {
    size_t *everyone, *near;
    double *errors;
    double *x, *l, *k;
} probe_space;

/* How much more variance is left at an answered target by the readings near its leaf than by all.
 * 0 if it is in no leaf, or in one too large to try. */
static double gap_at(const kg_patchwork *work, const kg_patch_plan *plan, size_t index,
                     const probe_space *space) {
    const kg_solution *solution = work->solution;
    const size_t n = solution->factor.n;
    const kg_points target = kg_points_slice(&work->targets->points, index, 1);
    double place[2];
    kg_chart_place(&work->chart, *kg_axis(&target, 0), *kg_axis(&target, 1), place);
    const kg_cell *leaf = leaf_at(plan->roots, plan->root_count, place);
    if (!leaf) {
        return 0;
    }
    kg_screen_readings(work, &leaf->box, space->everyone, solution->alpha.hi, n,
                       kg_typical_share(work, 1), space->errors, space->errors + KG_GRIDS * n);
    kg_near_system near = {0, space->near, space->x, space->l};
    for (size_t i = 0; i < n; i++) {
        space->near[near.count] = i;
        near.count += space->errors[i] == INFINITY;
    }
    if (near.count > MOST_NEAR) {
        return 0;
    }
    if (!kg_near_factor(solution, &near)) {
        return INFINITY;
    }
    const kg_points points = kg_near_points(solution, &near);
    kg_covariance_block(work->chart.system->covariance, &points, &target, space->k, NULL,
                        near.count);
    double explained = 0;
    kg_near_explained(&near, 1, space->k, 1, &explained);
    return fabs(work->answers[index].prior - explained - work->answers[index].variance);
}

/* The first budget is for λ‖w‖² as large as the prior variance. The variance or the gap is less. */
krigo_status kg_widen_budget(krigo_context *context, kg_arena *arena, const kg_patch_plan *plan,
                             kg_patchwork *work) {
    const size_t n = work->solution->factor.n;
    const size_t count = work->targets->points.count;
    const size_t most = kg_min(n, MOST_NEAR);
    const probe_space space = {KG_NEW(arena, size_t, n),
                               KG_NEW(arena, size_t, n),
                               KG_NEW(arena, double, (KG_GRIDS + 1) * n),
                               KG_NEW(arena, double, 2 * most),
                               KG_NEW(arena, double, most *most),
                               KG_NEW(arena, double, most)};
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < n; i++) {
        space.everyone[i] = i;
    }
    double variance = 0;
    size_t answered = 0;
    for (size_t i = 0; i < count; i++) {
        variance = work->answers[i].within ? fmax(variance, work->answers[i].variance) : variance;
        answered += work->answers[i].within;
    }
    double gap = 0;
    const size_t stride = (answered + PROBES - 1) / PROBES;
    for (size_t i = 0, seen = 0; i < count && gap < INFINITY; i++) {
        if (work->answers[i].within && seen++ % stride == 0) {
            gap = fmax(gap, gap_at(work, plan, i, &space));
        }
    }
    const double prior = work->chart.variance;
    const double by_variance = work->solution->factor.noise_floor > 0 && variance > 0
                                   ? fmin(sqrt(prior / variance) / 2, MOST_BY_VARIANCE)
                                   : 1;
    /* Creases carry weight far, and unevenly. The error's square counts too, as ‖δk‖²/λ. */
    const double caution = work->chart.creased ? 2 : 1;
    const double by_gap = gap > 0 ? fmin(fmin(sqrt(prior / gap) / caution, MOST_BY_FAR_WEIGHTS),
                                         0.2 / sqrt(BUDGET * work->tolerance))
                                  : 1;
    work->bounds_far_weights = by_gap > 2 * fmax(by_variance, 1);
    work->budget.norm *= work->bounds_far_weights ? by_gap : fmax(by_variance, 1);
    return KRIGO_OK;
}
