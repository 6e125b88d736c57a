#include "fit/holdout.h"

#include "base/random.h"
#include "base/tasks.h"
#include "engine/exact/assemble.h"
#include "numeric/dense.h"

/* Up to EXACT_READINGS, leaving out in closed form takes 1e9 operations, which is about what the
 * trials among near readings take. The root-mean-square error of t Gaussian trials is good to
 * 1/√(2t): 0.8% for those, and 1.6% for the trials in gaps. */
enum { EXACT_READINGS = 1000, NEAR_TRIALS = 8000, NEAR_SIZE = 40 };

/* A trial in a gap needs readings all round its edge, so it has four times as many; and gaps are
 * cut only where there are several times that many to choose from. */
enum { GAP_READINGS = 1000, GAP_BATCH = 100, GAP_TRIALS = 20 * GAP_BATCH, GAP_SIZE = 160 };
enum { MAX_PROBES = GAP_TRIALS }; /* a trial takes the depth of one probe */

/* A trial takes microseconds, so a thread takes several at a time. */
enum { TRIALS_A_TASK = 16 };

/* Probes lie in gaps if they are on average this many spacings from the nearest reading. */
#define GAP_SPACINGS 3.0

static const double *residuals(const kg_fit_task *task) {
    return task->data.z.values + (task->data.z.width - 1) * task->data.count;
}

/* With the held-out reading last, its error is L_mm times the last entry of L⁻¹y. */
static double trial_error(const kg_system *system, const double *y, const kg_index *members,
                          size_t size, double *work) {
    const size_t dimensions = system->points.dimensions;
    double *c = work;
    double *whitened = c + size * size;
    double *x = whitened + size;
    for (size_t i = 0; i < size; i++) {
        whitened[i] = y[members[i]];
        for (size_t axis = 0; axis < dimensions; axis++) {
            x[axis * size + i] = kg_axis(&system->points, axis)[members[i]];
        }
    }
    const kg_points points = {.count = size, .dimensions = dimensions, .stride = size, .x = x};
    const kg_noise *noise = &system->noise;
    kg_covariance_block(system->covariance, &points, &points, c, NULL, size);
    for (size_t j = 0; j < size; j++) {
        c[j + j * size] += kg_noise_variance(noise, members[j]);
        for (size_t i = j + 1; noise->matrix && i < size; i++) {
            c[i + j * size] += noise->matrix[members[i] + members[j] * noise->order];
        }
    }
    if (kg_cholesky(1, size, c, size) < size) {
        return INFINITY;
    }
    kg_trsm(1, KG_LEFT, KG_AS_IS, size, 1, c, size, whitened, size);
    return whitened[size - 1] * c[size * size - 1];
}

typedef struct {
    const kg_system *system;
    const double *y;
    const kg_trials *trials;
    double *errors;
} trial_job;

static bool run_some_trials(const void *data, size_t index, void *work) {
    const trial_job *job = data;
    const kg_trials *trials = job->trials;
    const size_t end = kg_min(trials->count, (index + 1) * TRIALS_A_TASK);
    for (size_t i = index * TRIALS_A_TASK; i < end; i++) {
        job->errors[i] = trial_error(job->system, job->y, trials->members + i * trials->size,
                                     trials->size, work);
    }
    return true;
}

static krigo_status run_trials(krigo_context *context, kg_arena *arena, const kg_fit_task *task,
                               const kg_trials *trials, const kg_parameters *guess, double *error) {
    const size_t size = trials->size;
    const size_t work_size = size * (size + 1 + task->system.points.dimensions);
    double *errors = KG_NEW(arena, double, trials->count);
    kg_system system;
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_task_system(context, arena, task, guess, &system));
    const kg_tasks tasks = {.count = (trials->count + TRIALS_A_TASK - 1) / TRIALS_A_TASK,
                            .workspace_size = work_size * sizeof(double),
                            .run = run_some_trials,
                            .data = &(trial_job){&system, residuals(task), trials, errors}};
    KG_TRY(kg_tasks_run(context, &tasks));
    const double norm = kg_norm(trials->count, errors);
    *error = isfinite(norm) ? norm / sqrt((double)trials->count) : INFINITY;
    return KRIGO_OK;
}

krigo_status kg_trials_error(krigo_context *context, const kg_fit_task *task,
                             const kg_trials *trials, const kg_parameters *guess, double *error) {
    kg_arena scratch = {0};
    const krigo_status status = run_trials(context, &scratch, task, trials, guess, error);
    kg_arena_free(&scratch);
    return status;
}

/* The points in the metric of the kernel's first term that has one. */
static krigo_status stretch(krigo_context *context, kg_arena *arena, const kg_kernel *kernel,
                            kg_points *points) {
    const size_t n = points->count;
    const size_t d = points->dimensions;
    for (size_t t = 0; t < kernel->term_count; t++) {
        if (kernel->terms[t].family != KG_NUGGET && kernel->terms[t].family != KG_PERIODIC) {
            double *metric = KG_NEW(arena, double, (d * d));
            double *x = KG_NEW(arena, double, (n * d));
            KG_TRY(kg_allocated(context, arena));
            kg_term_metric(kernel, t, metric);
            kg_gemm(1, KG_AS_IS, KG_AS_IS, n, d, d, 1, points->x, points->stride, metric, d, 0, x,
                    n);
            *points = (kg_points){.count = n, .dimensions = d, .stride = n, .x = x};
            break;
        }
    }
    return KRIGO_OK;
}

/* Sets next[i] to the next reading at reading i's site, round in a circle. */
static krigo_status link_sites(krigo_context *context, kg_arena *arena, const kg_points *points,
                               size_t **next) {
    size_t *first = KG_NEW(arena, size_t, points->count);
    *next = KG_NEW(arena, size_t, points->count);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_points_first_alike(context, points, first));
    for (size_t i = 0; i < points->count; i++) {
        (*next)[i] = first[i] == i ? i : (*next)[first[i]];
        (*next)[first[i]] = i;
    }
    return KRIGO_OK;
}

static void hide_site(const size_t *next, size_t reading, bool hide, bool *hidden) {
    for (size_t i = reading; hidden[i] != hide; i = next[i]) {
        hidden[i] = hide;
    }
}

static krigo_status near_error(krigo_context *context, kg_arena *arena, const kg_fit_task *task,
                               const kg_parameters *guess, const size_t *next, double *error) {
    kg_points points = task->system.points;
    kg_tree tree;
    KG_TRY(stretch(context, arena, &guess->kernel, &points));
    KG_TRY(kg_tree_new(context, arena, &points, 16, &tree));
    const size_t wanted = kg_min(NEAR_TRIALS, points.count);
    const size_t stride = kg_max(points.count / NEAR_TRIALS, 1);
    kg_trials trials = {.size = NEAR_SIZE, .members = KG_NEW(arena, kg_index, wanted * NEAR_SIZE)};
    kg_index *position = KG_NEW(arena, kg_index, points.count);
    bool *hidden = KG_NEW(arena, bool, points.count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < points.count; i++) {
        position[tree.labels[i]] = (kg_index)i;
    }
    for (size_t i = 0; i < wanted; i++) {
        const size_t held = i * points.count / wanted + i % stride;
        kg_index *members = trials.members + trials.count * NEAR_SIZE;
        double squares[NEAR_SIZE];
        kg_nearest nearest = {
            .wanted = NEAR_SIZE - 1, .labels = members, .squares = squares, .hidden = hidden};
        hide_site(next, held, true, hidden);
        kg_tree_nearest(&tree, kg_tree_point(&tree, position[held]), tree.count, &nearest);
        hide_site(next, held, false, hidden);
        members[NEAR_SIZE - 1] = (kg_index)held;
        trials.count += nearest.count == nearest.wanted;
    }
    return trials.count > 0 ? run_trials(context, arena, task, &trials, guess, error) : KRIGO_OK;
}

/* Turns the entries of Py at one site into its readings' errors, by that block of P = C⁻¹ − WWᵀ.
 * `solved` is [W Py]. Returns their number, or 0 if the trend cannot do without them. */
static size_t site_errors(size_t n, size_t terms, const double *inverse, const double *solved,
                          const size_t *members, size_t size, double *block, double *errors) {
    for (size_t j = 0; j < size; j++) {
        errors[j] = solved[members[j] + terms * n];
        for (size_t i = j; i < size; i++) {
            double entry = inverse[members[i] + members[j] * n];
            for (size_t c = 0; c < terms; c++) {
                entry -= solved[members[i] + c * n] * solved[members[j] + c * n];
            }
            block[i + j * size] = entry;
        }
    }
    const size_t reached = kg_cholesky(1, size, block, size);
    for (size_t j = 0; j < size; j++) {
        if (j == reached ||
            pow(block[j + j * size], 2) <= KG_NO_PRECISION * inverse[members[j] * (n + 1)]) {
            return 0;
        }
    }
    kg_cholesky_solve(1, size, 1, block, size, errors, size);
    return size;
}

static krigo_status exact_error(krigo_context *context, kg_arena *arena, const kg_fit_task *task,
                                const kg_parameters *guess, const size_t *next, double *error) {
    const size_t n = task->data.count;
    const size_t width = task->data.z.width;
    const int threads = kg_threads(context);
    double *inverse = KG_NEW(arena, double, n *n);
    double *block = KG_NEW(arena, double, n *n);
    double *gram = KG_NEW(arena, double, (width * width));
    double *solved = KG_COPY(arena, double, task->data.z.values, n *width);
    double *errors = KG_NEW(arena, double, n);
    size_t *members = KG_NEW(arena, size_t, n);
    bool *done = KG_NEW(arena, bool, n);
    kg_system system;
    kg_gls gls;
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_task_system(context, arena, task, guess, &system));
    kg_assemble(threads, &system, inverse, NULL);
    if (kg_cholesky(threads, n, inverse, n) < n) {
        return KRIGO_OK;
    }
    kg_trsm(threads, KG_LEFT, KG_AS_IS, n, width, inverse, n, solved, n);
    kg_gemm(threads, KG_TRANSPOSED, KG_AS_IS, width, width, n, 1, solved, n, solved, n, 0, gram,
            width);
    kg_trsm(threads, KG_LEFT, KG_TRANSPOSED, n, width, inverse, n, solved, n);
    kg_cholesky_invert(threads, n, inverse, n);
    kg_mirror_lower(n, inverse, n);
    KG_TRY(kg_gls_new(context, arena, &task->data, gram, &gls));
    kg_gls_project(&gls, n, solved, errors); /* P's diagonal is not wanted */
    size_t count = 0;
    for (size_t first = 0; first < n; first++) {
        size_t size = 0;
        for (size_t i = first; !done[i]; i = next[i]) {
            done[i] = true;
            members[size++] = i;
        }
        count +=
            size ? site_errors(n, width - 1, inverse, solved, members, size, block, errors + count)
                 : 0;
    }
    *error = count > 0 ? kg_norm(count, errors) / sqrt((double)count) : INFINITY;
    return KRIGO_OK;
}

krigo_status kg_leave_one_out_error(krigo_context *context, const kg_fit_task *task,
                                    const kg_parameters *guess, double *error) {
    kg_arena scratch = {0};
    *error = INFINITY;
    kg_mute(context);
    size_t *next = NULL;
    krigo_status status = link_sites(context, &scratch, &task->system.points, &next);
    if (status == KRIGO_OK) {
        status = task->data.count <= EXACT_READINGS
                     ? exact_error(context, &scratch, task, guess, next, error)
                     : near_error(context, &scratch, task, guess, next, error);
    }
    kg_unmute(context);
    kg_arena_free(&scratch);
    return status == KRIGO_UNRELIABLE ? KRIGO_OK : status;
}

/* Each probe's distance from the readings, but no more than a gap cut into them can match. */
static double probe_depths(const kg_tree *tree, const kg_survey *survey, const kg_points *probes,
                           size_t count, double *depths) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double query[KRIGO_MAX_DIMENSIONS];
        for (size_t axis = 0; axis < probes->dimensions; axis++) {
            query[axis] = kg_axis(probes, axis)[i * probes->count / count];
        }
        kg_index label = 0;
        double square = 0;
        kg_nearest nearest = {.wanted = 1, .labels = &label, .squares = &square};
        kg_tree_nearest(tree, query, tree->count, &nearest);
        depths[i] = fmin(sqrt(square), survey->diameter / 10);
        sum += depths[i];
    }
    return sum / (double)count;
}

/* Cuts a ball of radius 2·depth about a random reading, which lies halfway to its edge. The trial
 * uses readings from outside, drawn with a chance that falls with their distance from the reading
 * and from the edge: all the nearest, and a few of the farthest. False if too few are left. */
static bool cut_gap(const kg_tree *tree, const double *priority, double depth, double spacing,
                    kg_random *random, kg_index *members) {
    const size_t d = tree->dimensions;
    const size_t held = kg_random_below(random, tree->count);
    const double *point = kg_tree_point(tree, held);
    double centre[KRIGO_MAX_DIMENSIONS];
    for (size_t axis = 0; axis < d; axis++) {
        centre[axis] = kg_random_normal(random);
    }
    const double reach = depth / kg_norm(d, centre);
    for (size_t axis = 0; axis < d; axis++) {
        centre[axis] = point[axis] + reach * centre[axis];
    }
    double keys[GAP_SIZE];
    kg_nearest chosen = {.wanted = GAP_SIZE - 1, .labels = members, .squares = keys};
    for (size_t i = 0; i < tree->count; i++) {
        const double *other = kg_tree_point(tree, i);
        const double beyond = sqrt(kg_square_distance(d, other, centre)) - 2 * depth;
        const double key = priority[i] * (beyond + spacing);
        if (beyond > 0 && i != held && kg_nearest_accepts(&chosen, key * beyond)) {
            const double full = key * sqrt(kg_square_distance(d, other, point));
            if (kg_nearest_accepts(&chosen, full)) {
                kg_nearest_insert(&chosen, full, tree->labels[i]);
            }
        }
    }
    members[GAP_SIZE - 1] = tree->labels[held];
    return chosen.count == chosen.wanted;
}

krigo_status kg_gap_trials(krigo_context *context, kg_arena *arena, const kg_fit_task *task,
                           const kg_tree *tree, const kg_points *probes, kg_trials *trials) {
    *trials = (kg_trials){.size = GAP_SIZE};
    if (probes->count == 0 || tree->count <= GAP_READINGS) {
        return KRIGO_OK;
    }
    double depths[MAX_PROBES];
    const size_t probe_count = kg_min(MAX_PROBES, probes->count);
    trials->depth = probe_depths(tree, task->survey, probes, probe_count, depths);
    if (trials->depth < GAP_SPACINGS * task->survey->spacing) {
        return KRIGO_OK;
    }
    double *priority = KG_NEW(arena, double, tree->count);
    trials->members = KG_NEW(arena, kg_index, (GAP_TRIALS * GAP_SIZE));
    KG_TRY(kg_allocated(context, arena));
    kg_random random = kg_random_new(context->settings.seed, GAP_TRIALS);
    for (size_t i = 0; i < tree->count; i++) { /* so the chance falls as the distance cubed */
        priority[i] = pow(kg_random_uniform(&random), 2.0 / 3);
    }
    bool all_cut = true;
    for (size_t first = 0; first < GAP_TRIALS; first += GAP_BATCH) {
        KG_TRY(kg_progress(context, "cutting gaps", (double)first / GAP_TRIALS));
#pragma omp parallel for num_threads(kg_threads(context)) reduction(&& : all_cut)
        for (size_t i = first; i < first + GAP_BATCH; i++) {
            kg_random own = kg_random_new(context->settings.seed, i);
            const bool cut = cut_gap(tree, priority, depths[i * probe_count / GAP_TRIALS],
                                     task->survey->spacing, &own, trials->members + i * GAP_SIZE);
            all_cut = all_cut && cut;
        }
    }
    trials->count = all_cut ? GAP_TRIALS : 0;
    return KRIGO_OK;
}
