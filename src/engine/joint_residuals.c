#include "engine/joint_residuals.h"

#include "base/sort.h"
#include "base/tasks.h"
#include "covariance/coregional/coregional.h"
#include "geometry/ordering.h"

enum { OF_EACH_KIND = 20, MOST = 2 * OF_EACH_KIND + 1, READINGS_A_TASK = 64 };

/* Two readings at a site contradict each other if the smaller error is this share of the larger. */
#define MUTUAL 0.5

/* The readings are ranked site by site, and the trees are labelled by rank. */
struct kg_joint_trials {
    const kg_system *system;
    const size_t *order;  /* by rank, the point */
    size_t *site;         /* by rank, the first rank at its site */
    kg_metric metrics[2]; /* with the variables together, and apart */
    kg_tree trees[2];
    kg_columns z; /* y less its trend, once that is known */
    kg_residuals innovations;
};

typedef struct {
    const kg_joint_trials *trials;
    kg_predictors from;
    size_t only;
    const bool *ignored;
    double *errors, *sds; /* the first for each column of z */
} job;

typedef struct {
    double *numbers;
    bool *hidden; /* by rank */
} workspace;

static bool is_ignored(const job *j, size_t rank) {
    return j->ignored && j->ignored[j->trials->order[rank]];
}

static void prepare(const void *data, kg_arena *arena, void *memory) {
    const job *j = data;
    const size_t n = j->trials->system->points.count;
    workspace *w = memory;
    *w = (workspace){KG_NEW(arena, double, kg_trial_work(j->trials->system, &j->trials->z, MOST)),
                     KG_NEW(arena, bool, n)};
    for (size_t rank = 0; w->hidden && rank < n; rank++) {
        w->hidden[rank] = is_ignored(j, rank);
    }
}

static void hide_site(const job *j, size_t rank, bool hide, bool *hidden) {
    const kg_joint_trials *t = j->trials;
    const kg_points *points = &t->system->points;
    for (size_t k = t->site[rank]; k < points->count && t->site[k] == t->site[rank]; k++) {
        const bool stays =
            j->from == KG_FROM_OTHER_READINGS &&
            kg_variable_at(points, t->order[k]) != kg_variable_at(points, t->order[rank]);
        hidden[k] = is_ignored(j, k) || (hide && !stays);
    }
}

/* Writes the points that this one is predicted from, and returns their number. */
static size_t find_predictors(const job *j, size_t rank, bool *hidden, kg_index *members) {
    const kg_joint_trials *t = j->trials;
    const size_t below = j->from == KG_FROM_EARLIER_SITES ? t->site[rank] : t->trees->count;
    size_t count = 0;
    hide_site(j, rank, true, hidden);
    for (int kind = 0; kind < 2; kind++) {
        double image[KG_MAX_SEARCH_DIMENSIONS], squares[OF_EACH_KIND];
        kg_nearest near = {OF_EACH_KIND, 0, members + count, squares, hidden};
        kg_metric_map_point(&t->metrics[kind], &t->system->points, t->order[rank], image);
        kg_tree_nearest(&t->trees[kind], image, below, &near);
        for (size_t k = 0; k < near.count; k++) {
            hidden[members[count++]] = true;
        }
    }
    hide_site(j, rank, false, hidden);
    for (size_t k = 0; k < count; k++) {
        hidden[members[k]] = false;
        members[k] = (kg_index)t->order[members[k]];
    }
    return count;
}

/* As kg_trial_errors(). */
static double predict(const job *j, size_t rank, const workspace *w, double *errors,
                      size_t stride) {
    const kg_joint_trials *t = j->trials;
    kg_index members[MOST];
    const size_t count = find_predictors(j, rank, w->hidden, members);
    members[count] = (kg_index)t->order[rank];
    return kg_trial_errors(t->system, &t->z, members, count + 1, w->numbers, errors, stride);
}

/* In the order of a tree, which keeps the searches in the cache. */
static bool run_task(const void *data, size_t index, void *memory) {
    const job *j = data;
    const kg_joint_trials *t = j->trials;
    const workspace *w = memory;
    const size_t n = t->trees->count;
    for (size_t k = index * READINGS_A_TASK; k < kg_min((index + 1) * READINGS_A_TASK, n); k++) {
        const size_t rank = t->trees->labels[k], i = t->order[rank];
        j->sds[i] = j->errors[i] = NAN;
        if (j->only == SIZE_MAX || kg_variable_at(&t->system->points, i) == j->only) {
            j->sds[i] = predict(j, rank, w, j->errors + i, n);
        }
    }
    return true;
}

static krigo_status run(krigo_context *context, kg_arena *arena, job j, kg_residuals *residuals) {
    const size_t n = j.trials->trees->count;
    j.errors = KG_NEW(arena, double, (n * j.trials->z.width));
    j.sds = KG_NEW(arena, double, n);
    KG_TRY(kg_allocated(context, arena));
    *residuals = (kg_residuals){n, j.errors, j.sds};
    return kg_tasks_run(context, &(kg_tasks){.stage = "testing residuals",
                                             .count = (n + READINGS_A_TASK - 1) / READINGS_A_TASK,
                                             .workspace_size = sizeof(workspace),
                                             .prepare = prepare,
                                             .run = run_task,
                                             .data = &j});
}

/* Sets each reading's key to its site's place in the max-min order. */
static krigo_status rank_sites(krigo_context *context, kg_arena *scratch, const kg_joint_trials *t,
                               double *keys) {
    kg_points places = t->system->points, distinct;
    const size_t n = places.count;
    size_t *first = KG_NEW(scratch, size_t, n), *sites = KG_NEW(scratch, size_t, n), count = 0;
    size_t *order = KG_NEW(scratch, size_t, n);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_points_project(context, scratch, &t->system->points,
                             kg_all_axes(places.dimensions - 1), &places));
    KG_TRY(kg_points_first_alike(context, &places, first));
    for (size_t i = 0; i < n; i++) {
        sites[count] = i;
        count += first[i] == i;
    }
    kg_tree tree;
    KG_TRY(kg_points_gather(context, scratch, &places, sites, count, &distinct));
    KG_TRY(kg_metric_tree_by_place(context, scratch, t->metrics, &distinct, NULL, 16, &tree));
    KG_TRY(kg_order_maxmin(context, &tree, order, NULL));
    for (size_t rank = 0; rank < count; rank++) {
        keys[sites[order[rank]]] = (double)rank;
    }
    for (size_t i = 0; i < n; i++) {
        keys[i] = keys[first[i]];
    }
    return KRIGO_OK;
}

static krigo_status plant(krigo_context *context, kg_arena *arena, kg_joint_trials *t) {
    const kg_points *points = &t->system->points;
    const size_t n = points->count, d = points->dimensions;
    kg_covariance_metric(t->system->covariance, points, &t->metrics[1]);
    t->metrics[0] = t->metrics[1];
    t->metrics[0].upper[d * d - 1] = 0;
    double *keys = KG_NEW(arena, double, n);
    t->site = KG_NEW(arena, size_t, n);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(rank_sites(context, arena, t, keys));
    t->order = kg_rising_order(arena, keys, n);
    KG_TRY(kg_allocated(context, arena));
    for (size_t rank = 1; rank < n; rank++) {
        t->site[rank] = keys[t->order[rank]] == keys[t->order[rank - 1]] ? t->site[rank - 1] : rank;
    }
    kg_points ranked;
    KG_TRY(kg_points_gather(context, arena, points, t->order, n, &ranked));
    KG_TRY(kg_metric_tree(context, arena, &t->metrics[0], &ranked, 16, &t->trees[0]));
    return kg_metric_tree(context, arena, &t->metrics[1], &ranked, 16, &t->trees[1]);
}

/* By regressing y's innovations on F's. If that cannot be done, least squares' trend stands. */
static krigo_status remove_trend(krigo_context *context, kg_arena *arena, kg_joint_trials *t) {
    const size_t n = t->trees->count, terms = t->z.width - 1;
    kg_residuals *own = &t->innovations;
    KG_TRY(run(context, arena, (job){t, KG_FROM_EARLIER_SITES, SIZE_MAX, NULL, NULL, NULL}, own));
    double *y = KG_COPY(arena, double, t->z.values + terms * n, n);
    KG_TRY(kg_allocated(context, arena));
    for (size_t k = 0; k < n * t->z.width; k++) {
        own->errors[k] = own->sds[k % n] > 0 ? own->errors[k] / own->sds[k % n] : 0;
    }
    kg_detrended left;
    kg_mute(context);
    const krigo_status status =
        kg_detrend(context, arena, n, &(kg_columns){t->z.width, own->errors, NULL}, &left);
    kg_unmute(context);
    KG_TRY(status == KRIGO_UNRELIABLE ? KRIGO_OK : status);
    const double *standard = (status == KRIGO_OK ? left.z.values : own->errors) + terms * n;
    for (size_t i = 0; i < n; i++) {
        own->errors[i] = standard[i] * own->sds[i];
        for (size_t c = 0; status == KRIGO_OK && c < terms; c++) {
            y[i] -= t->z.values[i + c * n] * left.offset[c];
        }
    }
    t->z = (kg_columns){1, y, NULL};
    return KRIGO_OK;
}

krigo_status kg_joint_trials_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                                 const kg_detrended *data, const kg_joint_trials **trials) {
    kg_joint_trials *t = KG_NEW(arena, kg_joint_trials, 1);
    KG_TRY(kg_allocated(context, arena));
    t->system = system;
    t->z = data->z;
    *trials = t;
    KG_TRY(plant(context, arena, t));
    return remove_trend(context, arena, t);
}

krigo_status kg_joint_residuals(krigo_context *context, kg_arena *arena,
                                const kg_joint_trials *trials, kg_predictors from, size_t only,
                                const bool *ignored, kg_residuals *residuals) {
    if (from != KG_FROM_EARLIER_SITES || ignored) {
        return run(context, arena, (job){trials, from, only, ignored, NULL, NULL}, residuals);
    }
    const kg_residuals *known = &trials->innovations;
    *residuals = (kg_residuals){known->count, KG_COPY(arena, double, known->errors, known->count),
                                KG_COPY(arena, double, known->sds, known->count)};
    return kg_allocated(context, arena);
}

static double size_at(const kg_residuals *residuals, size_t i) {
    return fabs(residuals->errors[i] / residuals->sds[i]);
}

/* Of the readings at this one's site that contradict it, and itself, that which the other sites
 * bear out least. */
static size_t least_borne_out(const kg_joint_trials *t, const kg_residuals *residuals, size_t rank,
                              const workspace *w) {
    const job j = {.trials = t, .from = KG_FROM_OTHER_SITES};
    size_t worst = t->order[rank];
    double largest = 0;
    for (size_t k = t->site[rank]; k < residuals->count && t->site[k] == t->site[rank]; k++) {
        if (size_at(residuals, t->order[k]) >= MUTUAL * size_at(residuals, t->order[rank])) {
            double error = 0;
            const double sd = predict(&j, k, w, &error, 1);
            worst = fabs(error / sd) > largest ? t->order[k] : worst;
            largest = fmax(largest, fabs(error / sd));
        }
    }
    return worst;
}

krigo_status kg_find_culprits(krigo_context *context, kg_arena *arena,
                              const kg_joint_trials *trials, const kg_residuals *residuals,
                              double limit, const bool **culprits) {
    const job j = {.trials = trials, .from = KG_FROM_OTHER_READINGS};
    bool *flags = KG_NEW(arena, bool, residuals->count);
    workspace w;
    prepare(&j, arena, &w);
    KG_TRY(kg_allocated(context, arena));
    *culprits = NULL;
    for (size_t rank = 0; rank < residuals->count; rank++) {
        const double size = size_at(residuals, trials->order[rank]);
        kg_index members[MOST];
        bool largest = size > limit;
        for (size_t k = largest ? find_predictors(&j, rank, w.hidden, members) : 0; k-- > 0;) {
            largest &= !(size_at(residuals, members[k]) > size);
        }
        if (largest) {
            flags[least_borne_out(trials, residuals, rank, &w)] = true;
            *culprits = flags;
        }
    }
    return KRIGO_OK;
}
