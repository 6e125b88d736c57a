/* Trials at a cost that does not grow with the readings' number: each reading is kriged from some
 * neighbours that its trial leaves in view, about the trend of all readings. */
#include "analysis/validate/validation.h"

#include "base/tasks.h"
#include "covariance/metric.h"
#include "engine/gls.h"
#include "geometry/ordering.h"
#include "numeric/dense.h"
#include "posterior/refined/refined.h"

#include <string.h>

/* Three quarters of the neighbours are the nearest of all. The rim of a gap would supply the rest
 * too, so those come from ever sparser, evenly spread subsets, which see beyond it. On Matérn
 * fields with gaps of 8 to 500 readings, both halves and all nearest were further from the exact
 * answer. */
enum { COARSER_SETS = 4, THINNING = 4 };

enum { FEWEST = 32, REFERENCE = 512, SAMPLE = 200 };

/* Readings times neighbours cubed: about a minute on two cores. */
static const double most_work = 2e12;

/* A trial that hides more than this share of what is known of its trend is conditioned anew. */
static const double most_share = 0.5;

/* The reference is not exact either. On those fields the true distance was within 1.1 times the one
 * measured, and the sample adds its own error. */
static const double reference_margin = 1.25;

typedef struct {
    kg_trial trial;
    bool *hidden; /* by rank */
    kg_index *neighbours;
    double *squares;
    double *x;
    double *c;
    double *z;
    double *gram; /* of the hidden rows of `basis` */
} workspace;

typedef struct {
    const kg_validation *v;
    const kg_problem *problem;
    kg_detrended data;
    kg_gls gls;
    double *basis; /* F with orthonormal columns */
    kg_metric metric;
    kg_tree tree; /* labelled by rank in the max-min order */
    size_t *order;
    size_t *rank;
    workspace *spaces;

    size_t neighbours;
    size_t sampled; /* if not 0, only so many readings are predicted, into the first entries */
    kg_moments out;
    double *leaks; /* of a sample: by how much keeping the trend may move each mean */
} job;

static size_t find_neighbours(const job *work, workspace *w, size_t point) {
    const size_t n = work->tree.count;
    const size_t wanted = work->neighbours;
    double place[KRIGO_MAX_DIMENSIONS] = {0};
    double image[KG_MAX_SEARCH_DIMENSIONS] = {0};
    kg_copy_place(&work->problem->system.points, point, place);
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
        w->neighbours[k] = (kg_index)work->order[w->neighbours[k]];
    }
    return count;
}

/* Writes entry `at` of the results, and returns the part of the variance that is the trend's. */
static double krige(const job *work, workspace *w, size_t point, size_t at) {
    const kg_system *system = &work->problem->system;
    const size_t n = system->points.count;
    const size_t width = work->data.z.width;
    const size_t m = find_neighbours(work, w, point);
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
        f[j] = column[point];
    }
    const kg_targets target = {
        .points.count = 1, .f = f, .known_mean = work->problem->known_mean + point};
    kg_gls_predict(&work->gls, &target, &(kg_kriged){w->z, &simple},
                   &(kg_moments){.mean = work->out.mean + at, .variance = work->out.variance + at});
    return work->out.variance[at] - simple;
}

static void hide(const job *work, workspace *w, bool hidden) {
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
static double hidden_share(const job *work, const workspace *w, size_t point) {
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

static bool run_trial(const void *data, size_t index, size_t thread) {
    const job *work = data;
    const kg_validation *v = work->v;
    workspace *w = &work->spaces[thread];
    const size_t position = work->sampled ? index * v->trials.points.count / work->sampled : 0;
    kg_trial_set(&v->trials, work->sampled ? trial_at(&v->trials, position) : index, &w->trial);
    hide(work, w, true);
    bool fair = w->trial.hidden_count < v->trials.points.count;
    for (size_t k = 0; k < w->trial.scored_count; k++) {
        fair = fair && hidden_share(work, w, v->point_of[w->trial.scored[k]]) <= most_share;
    }
    if (work->sampled) {
        const size_t point = v->point_of[v->trials.scored[position]];
        const double share = hidden_share(work, w, point);
        work->leaks[index] = fair ? sqrt(krige(work, w, point, index) * share / (1 - share)) : NAN;
    }
    for (size_t k = 0; fair && !work->sampled && k < w->trial.scored_count; k++) {
        const size_t reading = w->trial.scored[k];
        const size_t before = w->trial.scored[k - (k > 0)];
        if (k > 0 && v->point_of[before] == v->point_of[reading]) {
            work->out.mean[reading] = work->out.mean[before];
            work->out.variance[reading] = work->out.variance[before];
        } else {
            krige(work, w, v->point_of[reading], reading);
        }
    }
    if (!work->sampled) {
        v->pending[index] = !fair;
    }
    hide(work, w, false);
    return true;
}

static krigo_status run(job work, size_t neighbours, size_t sampled, kg_moments out) {
    krigo_context *context = work.v->context;
    work.neighbours = neighbours;
    work.sampled = sampled;
    work.out = out;
    return kg_run_tasks(context, sampled ? "choosing the neighbours" : "validating",
                        (size_t)kg_threads(context), sampled ? sampled : work.v->trials.count,
                        run_trial, &work);
}

static krigo_status estimate_trend(kg_arena *arena, job *work) {
    krigo_context *context = work->v->context;
    const size_t n = work->problem->system.points.count;
    const size_t p = work->problem->trend.count;
    double *gram = KG_NEW(arena, double, (p + 1) * (p + 1));
    work->basis = KG_COPY(arena, double, work->problem->z.values, n *p);
    KG_TRY(kg_detrend(context, arena, n, &work->problem->z, &work->data));
    if (p > 0) {
        const kg_engine *engine = NULL;
        const void *factor = NULL;
        const void *solution = NULL;
        KG_TRY(kg_refined_factor(context, arena, work->v->posterior->conditioned.approximate,
                                 &engine, &factor));
        KG_TRY(engine->solve(context, arena, factor, &work->data.z, &solution, gram));
    }
    for (size_t j = 0; j < p; j++) {
        kg_trend_orthonormalise(&work->problem->trend, j, n, j, work->basis);
    }
    return kg_gls_new(context, arena, &work->data, gram, &work->gls);
}

static krigo_status prepare(kg_arena *arena, size_t most, job *work) {
    krigo_context *context = work->v->context;
    const kg_system *system = &work->problem->system;
    const size_t n = system->points.count;
    const size_t width = work->problem->z.width;
    const size_t threads = (size_t)kg_threads(context);
    KG_TRY(kg_require_memory(context, 8.0 * (double)threads * (double)most * (double)most,
                             "Validation", "Ask for fewer neighbours."));
    KG_TRY(estimate_trend(arena, work));
    kg_covariance_metric(system->covariance, &system->points, &work->metric);
    KG_TRY(kg_metric_tree(context, arena, &work->metric, &system->points, 16, &work->tree));
    work->order = KG_NEW(arena, size_t, n);
    work->rank = KG_NEW(arena, size_t, n);
    work->leaks = KG_NEW(arena, double, SAMPLE);
    work->spaces = KG_NEW(arena, workspace, threads);
    for (size_t i = 0; work->spaces && i < threads; i++) {
        work->spaces[i] =
            (workspace){.trial = kg_trial_new(arena, &work->v->trials),
                        .hidden = KG_NEW(arena, bool, n),
                        .neighbours = KG_NEW(arena, kg_index, most + 1),
                        .squares = KG_NEW(arena, double, most),
                        .x = KG_NEW(arena, double, (most + 1) * system->points.dimensions),
                        .c = KG_NEW(arena, double, (most + 1) * (most + 1)),
                        .z = KG_NEW(arena, double, 2 * width),
                        .gram = KG_NEW(arena, double, width *width)};
    }
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_order_maxmin(context, &work->tree, work->order, NULL));
    for (size_t r = 0; r < n; r++) {
        work->rank[work->order[r]] = r;
    }
    return KRIGO_OK;
}

typedef struct {
    double mean[SAMPLE];
    double variance[SAMPLE];
} sample;

static krigo_status predict_sample(const job *work, size_t neighbours, size_t count, sample *s) {
    *s = (sample){0};
    return run(*work, neighbours, count, (kg_moments){.mean = s->mean, .variance = s->variance});
}

/* The reference itself misses what leaks in from beyond its own neighbours. */
static kg_discrepancy measure(const job *work, size_t count, sample *both) {
    kg_errors errors[SAMPLE];
    sample finer;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const double sd = sqrt(both[1].variance[i]);
        const double leak = work->leaks[i];
        if (!isnan(leak) && sd > 0) {
            finer.mean[kept] = both[1].mean[i];
            finer.variance[kept] = both[1].variance[i];
            errors[kept++] = (kg_errors){
                reference_margin * hypot(both[0].mean[i] - both[1].mean[i], leak),
                reference_margin * hypot(sqrt(both[0].variance[i]) - sd, leak * leak / (2 * sd))};
        }
    }
    return kg_discrepancy_of(work->problem, kept, kept,
                             &(kg_moments){.mean = finer.mean, .variance = finer.variance}, errors);
}

/* Doubles the neighbours until they are near enough, or cost too much. */
static krigo_status predict(const kg_validation *v, kg_arena *arena, const kg_moments *out) {
    job work = {.v = v, .problem = &v->posterior->problem};
    const size_t n = work.problem->system.points.count;
    const size_t count = kg_min(SAMPLE, v->trials.points.count);
    const size_t stated = kg_min(v->options.neighbors, n);
    const size_t reference = kg_min(kg_max(REFERENCE, 2 * stated), n);
    sample both[2];
    KG_TRY(prepare(arena, reference, &work));
    KG_TRY(predict_sample(&work, reference, count, &both[1]));
    size_t unfair = 0;
    for (size_t i = 0; i < count; i++) {
        unfair += isnan(work.leaks[i]) != 0;
    }
    if (20 * unfair > count && !kg_can_refit(v, unfair * v->trials.count / count)) {
        return KRIGO_OK; /* and the job is refused, without the wait */
    }
    size_t neighbours = stated ? stated : kg_min(FEWEST, n);
    kg_discrepancy left;
    for (;; neighbours *= 2) {
        KG_TRY(predict_sample(&work, neighbours, count, &both[0]));
        left = measure(&work, count, both);
        if (stated || kg_larger_error(kg_discrepancy_excess(left)) <= 0.75 ||
            4 * neighbours > reference || (double)n * pow(2 * (double)neighbours, 3) > most_work) {
            break;
        }
    }
    KG_TRY(run(work, neighbours, 0, *out));
    *v->tally = (krigo_tally){0};
    kg_tally_discrepancy(v->tally, left, n);
    if (kg_pending_count(v) < v->trials.count) {
        kg_note(
            v->context, "validated_locally",
            "Each reading is predicted from %zu neighbours and the trend of all readings, and a "
            "sample was measured against %zu.",
            neighbours, reference);
        kg_note_discrepancy(v->context, v->tally,
                            "Ask for more neighbours, or leave out a few large groups.");
    }
    return KRIGO_OK;
}

krigo_status kg_predict_locally(const kg_validation *v, const kg_moments *out) {
    kg_arena scratch = {0};
    const krigo_status status = predict(v, &scratch, out);
    kg_arena_free(&scratch);
    return status;
}
