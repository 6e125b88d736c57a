#include "analysis/validate/neighbours.h"

#include "base/tasks.h"
#include "geometry/ordering.h"
#include "numeric/dense.h"

#include <string.h>

/* Three quarters of the neighbours are the nearest of all. The rim of a gap would supply the rest
 * too, so those come from ever sparser, evenly spread subsets, which see beyond it. On Matérn
 * fields with gaps of 8 to 500 readings, both halves and all nearest were further from the exact
 * answer. */
enum { COARSER_SETS = 4, THINNING = 4 };

/* A trial that hides more than this share of what is known of its trend is conditioned anew. */
static const double most_share = 0.5;

/* On one core, for means from all readings in view. */
static const double most_seconds = 240;

typedef struct {
    kg_trial trial;
    bool *hidden; /* by rank */
    kg_selection *selection;
    kg_index *neighbours;
    double *squares;
    double *x;
    double *c;
    double *z;
    double *gram; /* of the hidden rows of `basis` */
} workspace;

static size_t find_nearest(const kg_nearby *work, workspace *w, const double *place,
                           size_t wanted) {
    const size_t n = work->tree.count;
    double image[KG_MAX_SEARCH_DIMENSIONS] = {0};
    kg_metric_map(&work->metric, place, image);
    size_t sets = 0;
    for (size_t size = n / THINNING; sets < COARSER_SETS && 4 * size >= wanted; size /= THINNING) {
        sets++;
    }
    size_t count = 0;
    for (size_t set = 0, below = n; set <= sets; set++, below /= THINNING) {
        const size_t quota = set > 0    ? (wanted - count) / (sets + 1 - set)
                             : sets > 0 ? wanted - wanted / 4
                                        : wanted;
        kg_nearest nearest = {.wanted = quota,
                              .labels = w->neighbours + count,
                              .squares = w->squares,
                              .hidden = w->hidden};
        if (quota > 0) {
            kg_tree_nearest(&work->tree, image, below, &nearest);
        }
        for (size_t k = 0; k < nearest.count; k++) {
            w->hidden[w->neighbours[count++]] = true;
        }
    }
    for (size_t k = 0; k < count; k++) {
        w->hidden[w->neighbours[k]] = false;
    }
    return count;
}

static size_t find_neighbours(const kg_nearby *work, workspace *w, size_t point, size_t wanted) {
    double place[KRIGO_MAX_DIMENSIONS] = {0};
    kg_nearest found = {.wanted = wanted, .labels = w->neighbours};
    kg_copy_place(&work->problem->system.points, point, place);
    if (w->selection) {
        kg_select(w->selection, place, SIZE_MAX, &found);
    } else {
        found.count = find_nearest(work, w, place, wanted);
    }
    for (size_t k = 0; k < found.count; k++) {
        w->neighbours[k] = (kg_index)work->order[w->neighbours[k]];
    }
    return found.count;
}

/* Writes entry `at` of the results, and returns the part of the variance that is the trend's. */
static double krige(const kg_nearby *work, workspace *w, size_t point, size_t wanted,
                    kg_moments out, size_t at) {
    const kg_system *system = &work->problem->system;
    const size_t n = system->points.count;
    const size_t width = work->data.z.width;
    const size_t m = find_neighbours(work, w, point, wanted);
    const size_t size = m + 1; /* with the target last */
    w->neighbours[m] = (kg_index)point;
    for (size_t axis = 0; axis < system->points.dimensions; axis++) {
        for (size_t k = 0; k < size; k++) {
            w->x[k + axis * size] = kg_axis(&system->points, axis)[w->neighbours[k]];
        }
    }
    const kg_points places = {
        .count = size, .dimensions = system->points.dimensions, .stride = size, .x = w->x};
    kg_covariance_block(system->covariance, &places, &places, w->c, NULL, size);
    double *cross = w->c + m * size;
    for (size_t k = 0; k < m; k++) {
        w->c[k + k * size] += kg_noise_variance(&system->noise, w->neighbours[k]);
    }
    /* Exact readings of a smooth field soon add nothing but round-off to those before them. */
    const size_t reached = kg_cholesky(1, m, w->c, size);
    size_t used = 0;
    while (used < reached && pow(w->c[used + used * size], 2) > 1e-12 * cross[m]) {
        used++;
    }
    kg_trsm(1, KG_LEFT, KG_AS_IS, used, 1, w->c, size, cross, size);
    double simple = fmax(cross[m] - kg_dot(used, cross, cross), 0);
    kg_trsm(1, KG_LEFT, KG_TRANSPOSED, used, 1, w->c, size, cross, size);
    double *f = w->z + width;
    for (size_t j = 0; j < width; j++) {
        const double *column = work->data.z.values + j * n;
        w->z[j] = 0;
        for (size_t k = 0; k < used; k++) {
            w->z[j] += cross[k] * column[w->neighbours[k]];
        }
        w->z[j] = work->columns ? work->columns[point + j * n] : w->z[j];
        f[j] = column[point];
    }
    const kg_targets target = {
        .points.count = 1, .f = f, .known_mean = work->problem->known_mean + point};
    kg_gls_predict(&work->gls, &target, &(kg_kriged){w->z, &simple},
                   &(kg_moments){.mean = out.mean + at, .variance = out.variance + at});
    return out.variance[at] - simple;
}

static void hide(const kg_nearby *work, workspace *w, bool hidden) {
    const size_t n = work->tree.count;
    const size_t p = work->gls.terms;
    memset(w->gram, 0, p * p * sizeof *w->gram);
    for (size_t k = 0; k < w->trial.hidden_count; k++) {
        const size_t point = work->v->point_of[w->trial.hidden[k]];
        const bool fresh = hidden && !w->hidden[work->rank[point]];
        w->hidden[work->rank[point]] = hidden;
        for (size_t j = 0; fresh && j < p; j++) {
            for (size_t i = 0; i < p; i++) {
                w->gram[i + j * p] += work->basis[point + i * n] * work->basis[point + j * n];
            }
        }
    }
}

/* Of what ordinary least squares knows of the trend at a point, the share that is hidden. */
static double hidden_share(const kg_nearby *work, const workspace *w, size_t point) {
    const size_t n = work->tree.count;
    const size_t p = work->gls.terms;
    const double *row = work->basis + point;
    double hidden = 0;
    double all = 0;
    for (size_t j = 0; j < p; j++) {
        all += row[j * n] * row[j * n];
        for (size_t i = 0; i < p; i++) {
            hidden += row[i * n] * w->gram[i + j * p] * row[j * n];
        }
    }
    return p > 0 ? hidden / all : 0;
}

/* The trial that scores entry `position` of the list. */
static size_t trial_at(const kg_holdouts *trials, size_t position) {
    size_t low = 0;
    for (size_t high = trials->count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        *(trials->starts[middle] <= position ? &low : &high) = middle;
    }
    return low;
}

/* Kriges entry `index` of the sample, and returns how far its mean may move because the trend has
 * seen the hidden readings. A lone site weighs far more in that trend than in ordinary least
 * squares: by itself it holds the share uᵀ(FᵀC⁻¹F)⁻¹u / σ², the trend's part of its variance over
 * the rest. */
static double krige_sampled(const kg_nearby *work, workspace *w, size_t point, size_t index) {
    const double trend = krige(work, w, point, work->neighbours, work->out, index);
    const double rest =
        work->out.variance[index] - trend + kg_noise_variance(&work->problem->system.noise, point);
    const double own = trend > 0 ? fmin(trend / rest, most_share) : 0;
    const double share = fmax(hidden_share(work, w, point), own);
    return sqrt(fmax(trend, 0) * share / (1 - share));
}

static bool run_trial(const void *data, size_t index, void *space) {
    const kg_nearby *work = data;
    const kg_validation *v = work->v;
    workspace *w = space;
    const size_t position = work->sample ? work->sample[index] : 0;
    kg_trial_set(&v->trials, work->sample ? trial_at(&v->trials, position) : index, &w->trial);
    hide(work, w, true);
    bool fair = w->trial.hidden_count < v->trials.points.count;
    for (size_t k = 0; k < w->trial.scored_count; k++) {
        fair = fair && hidden_share(work, w, v->point_of[w->trial.scored[k]]) <= most_share;
    }
    if (work->sample) {
        const size_t point = v->point_of[v->trials.scored[position]];
        work->leaks[index] = fair ? krige_sampled(work, w, point, index) : NAN;
    }
    for (size_t k = 0; fair && !work->sample && k < w->trial.scored_count; k++) {
        const size_t reading = w->trial.scored[k];
        const size_t before = w->trial.scored[k - (k > 0)];
        for (size_t halved = 0; halved < 2; halved++) {
            const kg_moments out = halved ? work->coarser : work->out;
            if (k > 0 && v->point_of[before] == v->point_of[reading]) {
                out.mean[reading] = out.mean[before];
                out.variance[reading] = out.variance[before];
            } else {
                krige(work, w, v->point_of[reading], work->neighbours >> halved, out, reading);
            }
        }
    }
    if (!work->sample) {
        v->pending[index] = !fair;
    }
    hide(work, w, false);
    return true;
}

static void prepare_workspace(const void *data, kg_arena *arena, void *space) {
    const kg_nearby *work = data;
    const kg_system *system = &work->problem->system;
    const size_t n = system->points.count, width = work->problem->z.width, most = work->most;
    kg_selection *selection = work->selector ? kg_selection_new(arena, work->selector, most) : NULL;
    *(workspace *)space =
        (workspace){.selection = selection,
                    .trial = kg_trial_new(arena, &work->v->trials),
                    .hidden = selection ? selection->hidden : KG_NEW(arena, bool, n),
                    .neighbours = KG_NEW(arena, kg_index, most + 1),
                    .squares = KG_NEW(arena, double, most),
                    .x = KG_NEW(arena, double, (most + 1) * system->points.dimensions),
                    .c = KG_NEW(arena, double, (most + 1) * (most + 1)),
                    .z = KG_NEW(arena, double, 2 * width),
                    .gram = KG_NEW(arena, double, width *width)};
}

krigo_status kg_nearby_run(const kg_nearby *work, const char *stage, size_t count) {
    return kg_tasks_run(work->v->context, &(kg_tasks){.stage = stage,
                                                      .count = count,
                                                      .workspace_size = sizeof(workspace),
                                                      .prepare = prepare_workspace,
                                                      .run = run_trial,
                                                      .data = work});
}

/* Neighbours tell a station's offset poorly, so the means are better from a solve for each trial.
 */
static krigo_status solve_trials(kg_arena *arena, const kg_engine *engine, const void *solution,
                                 kg_nearby *work) {
    const kg_validation *v = work->v;
    const size_t n = work->problem->system.points.count, width = work->data.z.width;
    if (!engine->without ||
        !((double)v->trials.count * engine->seconds_without(solution) <= most_seconds)) {
        return KRIGO_OK;
    }
    kg_trial trial = kg_trial_new(arena, &v->trials);
    bool *hidden = KG_NEW(arena, bool, n);
    double *all = KG_NEW(arena, double, (n * width));
    work->columns = KG_NEW(arena, double, (n * width));
    KG_TRY(kg_allocated(v->context, arena));
    for (size_t t = 0; t < v->trials.count; t++) {
        kg_trial_set(&v->trials, t, &trial);
        memset(hidden, 0, n * sizeof *hidden);
        for (size_t k = 0; k < trial.hidden_count; k++) {
            hidden[v->point_of[trial.hidden[k]]] = true;
        }
        KG_TRY(KG_PART(v->context, "validating", kg_next(1, v->trials.count - t),
                       engine->without(v->context, solution, hidden, all)));
        for (size_t k = 0; k < trial.scored_count * width; k++) {
            const size_t at = v->point_of[trial.scored[k / width]] + k % width * n;
            work->columns[at] = all[at];
        }
    }
    return KRIGO_OK;
}

static krigo_status estimate_trend(kg_arena *arena, kg_nearby *work) {
    krigo_context *context = work->v->context;
    const size_t n = work->problem->system.points.count;
    const size_t p = work->problem->trend.count;
    double *gram = KG_NEW(arena, double, (p + 1) * (p + 1));
    work->basis = KG_COPY(arena, double, work->problem->z.values, n *p);
    KG_TRY(kg_detrend(context, arena, n, &work->problem->z, &work->data));
    if (p > 0 || work->problem->system.covariance->traits.timed) {
        const kg_conditioned *by = &work->v->posterior->conditioned;
        const void *factor = NULL;
        const void *solution = NULL;
        KG_TRY(by->method->factor(context, arena, by->state, &factor));
        KG_TRY(by->engine->solve(context, arena, factor, &work->data.z, &solution, gram));
        KG_TRY(KG_PART(context, NULL, 0.7, solve_trials(arena, by->engine, solution, work)));
    }
    for (size_t j = 0; j < p; j++) {
        kg_trend_orthonormalise(&work->problem->trend, j, n, j, work->basis);
    }
    return kg_gls_new(context, arena, &work->data, gram, &work->gls);
}

krigo_status kg_nearby_prepare(kg_arena *arena, size_t most, kg_nearby *work) {
    krigo_context *context = work->v->context;
    const kg_system *system = &work->problem->system;
    const size_t n = system->points.count;
    const size_t threads = (size_t)kg_threads(context);
    KG_TRY(kg_require_memory(context, 8.0 * (double)threads * (double)most * (double)most,
                             "Validation", "Ask for fewer neighbours."));
    KG_TRY(estimate_trend(arena, work));
    kg_covariance_metric(system->covariance, &system->points, &work->metric);
    KG_TRY(kg_metric_tree(context, arena, &work->metric, &system->points, 16, &work->tree));
    work->order = KG_NEW(arena, size_t, n);
    work->rank = KG_NEW(arena, size_t, n);
    work->coarser = kg_moments_new(arena, work->v->trials.points.count);
    work->most = most;
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_order_maxmin(context, &work->tree, work->order, NULL));
    for (size_t r = 0; r < n; r++) {
        work->rank[work->order[r]] = r;
    }
    kg_records records;
    KG_TRY(kg_records_new(context, arena, system, work->order, &records));
    return kg_selector_new(context, arena, system->covariance, &work->metric, &records, n,
                           &work->selector);
}
