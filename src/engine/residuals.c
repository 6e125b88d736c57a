#include "engine/residuals.h"

#include "engine/exact/assemble.h"
#include "engine/vecchia/local.h"
#include "geometry/adjacent.h"
#include "geometry/ordering.h"
#include "numeric/dense.h"

/* Up to EXACT_READINGS the closed forms take at most 1e9 operations. */
enum { EXACT_READINGS = 1000, NEIGHBORS = 24 };

/* Leaves the members' L at the start of `work`, and returns their L⁻¹Z; NULL if there is no L. */
static const double *whiten(int threads, const kg_system *system, const kg_columns *z,
                            const kg_index *members, size_t size, double *work) {
    const size_t n = system->points.count, dimensions = system->points.dimensions;
    double *c = work;
    double *whitened = c + size * size;
    double *x = whitened + size * z->width;
    for (size_t i = 0; i < size; i++) {
        for (size_t column = 0; column < z->width; column++) {
            whitened[i + column * size] = z->values[members[i] + column * n];
        }
        for (size_t axis = 0; axis < dimensions; axis++) {
            x[i + axis * size] = kg_axis(&system->points, axis)[members[i]];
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
    if (kg_cholesky(threads, size, c, size) < size) {
        return NULL;
    }
    kg_trsm(1, KG_LEFT, KG_AS_IS, size, z->width, c, size, whitened, size);
    return whitened;
}

/* The last row of L⁻¹Z, times the last entry of L. */
double kg_trial_errors(const kg_system *system, const kg_columns *z, const kg_index *members,
                       size_t size, double *work, double *errors, size_t stride) {
    const double *whitened = whiten(1, system, z, members, size, work);
    const double sd = whitened ? work[size * size - 1] : NAN;
    for (size_t column = 0; column < z->width; column++) {
        errors[column * stride] = whitened ? sd * whitened[(column + 1) * size - 1] : NAN;
    }
    return sd;
}

krigo_status kg_link_sites(krigo_context *context, kg_arena *arena, const kg_points *points,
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

typedef struct {
    const kg_system *system;
    const kg_detrended *data;
    kg_residuals *out;
    kg_tree tree;
    kg_records records;  /* by point */
    const size_t *next;  /* for leaving sites out; else NULL */
    const size_t *order; /* for innovations: the point of each of the tree's labels */
    const bool *last;
    double *columns; /* the errors in each column of Z, count × width */
} job;

/* The lanes that wait to be solved, each with its neighbours in local->nearest. */
typedef struct {
    kg_local *local;
    size_t count;
    size_t points[KG_LANES];
} queue;

static void add_shared_noise(const kg_noise *noise, const queue *q, size_t lane) {
    const kg_nearest *nearest = &q->local->nearest[lane];
    for (size_t a = 1; a <= nearest->count; a++) {
        const bool own = a == nearest->count;
        const double *shared =
            noise->matrix + (own ? q->points[lane] : nearest->labels[a]) * noise->order;
        double *row = q->local->matrix + kg_packed(own ? NEIGHBORS : a) * KG_LANES + lane;
        for (size_t b = 0; b < a; b++) {
            row[b * KG_LANES] += shared[nearest->labels[b]];
        }
    }
}

static void predict_queued(const job *j, queue *q) {
    kg_local *local = q->local;
    const size_t n = j->out->count;
    kg_local_evaluate(local);
    for (size_t lane = 0; j->system->noise.matrix && lane < q->count; lane++) {
        add_shared_noise(&j->system->noise, q, lane);
    }
    kg_local_factor(local);
    kg_local_regress(local);
    for (size_t lane = 0; lane < q->count; lane++) {
        const kg_nearest *nearest = &local->nearest[lane];
        const size_t i = q->points[lane];
        j->out->sds[i] = local->variances[lane] > 0 ? sqrt(local->variances[lane]) : NAN;
        for (size_t column = 0; column < j->data->z.width; column++) {
            const double *z = j->data->z.values + column * n;
            double error = z[i];
            for (size_t k = 0; k < nearest->count; k++) {
                error -= local->weights[k * KG_LANES + lane] * z[nearest->labels[k]];
            }
            j->columns[i + column * n] = error;
        }
    }
    q->count = 0;
}

static void enqueue(const job *j, queue *q, size_t point, const kg_nearest *found) {
    kg_nearest *own = &q->local->nearest[q->count];
    own->count = found->count;
    for (size_t k = 0; k < found->count; k++) {
        own->labels[k] = j->order ? (kg_index)j->order[found->labels[k]] : found->labels[k];
    }
    q->local->size = NEIGHBORS + 1;
    kg_local_load(q->local, q->count, &j->records, own->labels, own->count,
                  kg_record(&j->records, point));
    q->points[q->count++] = point;
    if (q->count == KG_LANES) {
        predict_queued(j, q);
    }
}

/* A site is taken at its first reading, the only one whose `next` is not lower. */
static void leave_site_out(const job *j, size_t position, kg_nearest nearest, queue *q) {
    const size_t first = j->tree.labels[position];
    if (j->next[first] < first) {
        return;
    }
    bool *hidden = q->local->own;
    nearest.hidden = hidden;
    kg_hide_site(j->next, first, true, hidden);
    kg_tree_adjacent(&j->tree, position, j->tree.count, &q->local->sparseness, &nearest);
    for (size_t i = first; hidden[i]; i = j->next[i]) {
        hidden[i] = false;
        enqueue(j, q, i, &nearest);
    }
}

static void innovate(const job *j, size_t position, kg_nearest nearest, queue *q) {
    const size_t rank = j->tree.labels[position];
    kg_tree_adjacent(&j->tree, position, rank, &q->local->sparseness, &nearest);
    enqueue(j, q, j->order[rank], &nearest);
}

static void predict_positions(const void *data, kg_local *local, size_t first, size_t lanes,
                              size_t slot) {
    (void)slot;
    const job *j = data;
    kg_index labels[NEIGHBORS];
    double squares[NEIGHBORS];
    const kg_nearest nearest = {.wanted = NEIGHBORS, .labels = labels, .squares = squares};
    queue q = {.local = local};
    for (size_t position = first; position < first + lanes; position++) {
        (j->next ? leave_site_out : innovate)(j, position, nearest, &q);
    }
    if (q.count > 0) {
        predict_queued(j, &q);
    }
}

static void *prepare_hidden(const void *data, kg_arena *arena, size_t neighbors) {
    (void)neighbors;
    return KG_NEW(arena, bool, ((const job *)data)->tree.count);
}

/* The trend is estimated from the errors themselves, by regressing y's on F's. */
static krigo_status remove_trend(krigo_context *context, kg_arena *scratch, const job *j) {
    const size_t n = j->out->count, width = j->data->z.width;
    const double *sds = j->out->sds;
    for (size_t k = 0; k < n * width; k++) {
        j->columns[k] = sds[k % n] > 0 ? j->columns[k] / sds[k % n] : 0;
    }
    kg_detrended left;
    const krigo_status status =
        kg_detrend(context, scratch, n, &(kg_columns){.width = width, .values = j->columns}, &left);
    KG_TRY(status == KRIGO_UNRELIABLE ? KRIGO_OK : status);
    for (size_t i = 0; i < n; i++) {
        j->out->errors[i] = left.z.values[i + (width - 1) * n] * sds[i];
    }
    return KRIGO_OK;
}

static krigo_status plant(krigo_context *context, kg_arena *scratch, job *j) {
    kg_metric *metric = KG_NEW(scratch, kg_metric, 1);
    j->columns = KG_NEW(scratch, double, (j->out->count * j->data->z.width));
    KG_TRY(kg_allocated(context, scratch));
    kg_covariance_metric(j->system->covariance, &j->system->points, metric);
    const double *y = j->data->z.values + (j->data->z.width - 1) * j->data->count;
    return kg_metric_tree_by_place(context, scratch, metric, &j->system->points, y, KG_SEARCH_LEAF,
                                   &j->tree);
}

static krigo_status from_neighbors(krigo_context *context, kg_arena *scratch, job *j) {
    KG_TRY(kg_records_new(context, scratch, j->system, NULL, &j->records));
    KG_TRY(kg_local_run(context, &(kg_local_job){.stage = "testing residuals",
                                                 .count = j->tree.count,
                                                 .covariance = j->system->covariance,
                                                 .axes = j->records.axes,
                                                 .neighbors = NEIGHBORS,
                                                 .work = predict_positions,
                                                 .prepare = prepare_hidden,
                                                 .data = j}));
    return remove_trend(context, scratch, j);
}

/* A site's errors are B⁻¹Py, with variances diag B⁻¹, for its block B of P = C⁻¹ − WWᵀ. `solved`
 * is [W Py]. It has none if the trend cannot do without it. */
static void site_errors(const job *j, const double *inverse, const double *solved,
                        const size_t *members, size_t size, double *block) {
    const size_t n = j->out->count, terms = j->data->z.width - 1;
    double *errors = block + size * size;
    for (size_t b = 0; b < size; b++) {
        errors[b] = solved[members[b] + terms * n];
        for (size_t a = b; a < size; a++) {
            double entry = inverse[members[a] + members[b] * n];
            for (size_t c = 0; c < terms; c++) {
                entry -= solved[members[a] + c * n] * solved[members[b] + c * n];
            }
            block[a + b * size] = entry;
        }
    }
    const size_t reached = kg_cholesky(1, size, block, size);
    for (size_t b = 0; b < size; b++) {
        if (b == reached ||
            pow(block[b + b * size], 2) <= KG_NO_PRECISION * inverse[members[b] * (n + 1)]) {
            return;
        }
    }
    kg_cholesky_solve(1, size, 1, block, size, errors, size);
    kg_cholesky_invert(1, size, block, size);
    for (size_t b = 0; b < size; b++) {
        j->out->errors[members[b]] = errors[b];
        j->out->sds[members[b]] = sqrt(block[b + b * size]);
    }
}

static krigo_status leave_out_exactly(krigo_context *context, kg_arena *scratch, const job *j) {
    const size_t n = j->out->count, width = j->data->z.width;
    const int threads = kg_threads_for(context, n);
    double *inverse = KG_NEW(scratch, double, n *n);
    double *block = KG_NEW(scratch, double, n *(n + 1));
    double *gram = KG_NEW(scratch, double, (width * width));
    double *solved = KG_COPY(scratch, double, j->data->z.values, n *width);
    size_t *members = KG_NEW(scratch, size_t, n);
    KG_TRY(kg_allocated(context, scratch));
    kg_assemble(threads, j->system, inverse, NULL);
    if (kg_cholesky(threads, n, inverse, n) < n) {
        return KRIGO_OK;
    }
    kg_trsm(threads, KG_LEFT, KG_AS_IS, n, width, inverse, n, solved, n);
    kg_gemm(threads, KG_TRANSPOSED, KG_AS_IS, width, width, n, 1, solved, n, solved, n, 0, gram,
            width);
    kg_trsm(threads, KG_LEFT, KG_TRANSPOSED, n, width, inverse, n, solved, n);
    kg_cholesky_invert(threads, n, inverse, n);
    kg_mirror_lower(n, inverse, n);
    kg_gls gls;
    KG_TRY(kg_gls_new(context, scratch, j->data, gram, &gls));
    kg_gls_project(&gls, n, solved, block); /* P's diagonal is not wanted */
    for (size_t first = 0; first < n; first++) {
        size_t size = 0;
        for (size_t i = first; j->next[first] >= first && (size == 0 || i != first);
             i = j->next[i]) {
            members[size++] = i;
        }
        if (size > 0) {
            site_errors(j, inverse, solved, members, size, block);
        }
    }
    return KRIGO_OK;
}

static krigo_status leave_out(krigo_context *context, kg_arena *scratch, job *j) {
    size_t *next = NULL;
    KG_TRY(kg_link_sites(context, scratch, &j->system->points, &next));
    j->next = next;
    if (j->out->count <= EXACT_READINGS) {
        return leave_out_exactly(context, scratch, j);
    }
    KG_TRY(plant(context, scratch, j));
    return from_neighbors(context, scratch, j);
}

static krigo_status put_last(krigo_context *context, kg_arena *scratch, job *j) {
    const size_t n = j->out->count;
    size_t *order = KG_NEW(scratch, size_t, n);
    kg_index *moved = KG_NEW(scratch, kg_index, n); /* by the old rank */
    KG_TRY(kg_allocated(context, scratch));
    size_t count = 0;
    for (int late = 0; late < 2; late++) {
        for (size_t rank = 0; rank < n; rank++) {
            if (j->last[j->order[rank]] == late) {
                moved[rank] = (kg_index)count;
                order[count++] = j->order[rank];
            }
        }
    }
    for (size_t position = 0; position < n; position++) {
        j->tree.labels[position] = moved[j->tree.labels[position]];
    }
    kg_tree_relabelled(&j->tree);
    j->order = order;
    return KRIGO_OK;
}

static krigo_status find_innovations(krigo_context *context, kg_arena *scratch, job *j) {
    const size_t n = j->out->count;
    const kg_columns *z = &j->data->z;
    KG_TRY(plant(context, scratch, j));
    size_t *order = KG_NEW(scratch, size_t, n);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_order_maxmin(context, &j->tree, order, NULL));
    j->order = order;
    KG_TRY(j->last ? put_last(context, scratch, j) : KRIGO_OK);
    if (n > EXACT_READINGS) {
        return from_neighbors(context, scratch, j);
    }
    kg_index *members = KG_NEW(scratch, kg_index, n);
    double *work = KG_NEW(scratch, double, kg_trial_work(j->system, z, n));
    KG_TRY(kg_allocated(context, scratch));
    for (size_t rank = 0; rank < n; rank++) {
        members[rank] = (kg_index)j->order[rank];
    }
    const double *whitened = whiten(kg_threads_for(context, n), j->system, z, members, n, work);
    for (size_t rank = 0; whitened && rank < n; rank++) {
        const double sd = j->out->sds[members[rank]] = work[rank * (n + 1)];
        for (size_t column = 0; column < z->width; column++) {
            j->columns[members[rank] + column * n] = sd * whitened[rank + column * n];
        }
    }
    return remove_trend(context, scratch, j);
}

/* A system that cannot be solved has no residuals, which is not the user's concern. */
static krigo_status run(krigo_context *context, kg_arena *arena, job j,
                        krigo_status (*find)(krigo_context *, kg_arena *, job *)) {
    const size_t n = j.data->count;
    *j.out = (kg_residuals){n, KG_NEW(arena, double, n), KG_NEW(arena, double, n)};
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < n; i++) {
        j.out->errors[i] = j.out->sds[i] = NAN;
    }
    kg_arena scratch = {0};
    kg_mute(context);
    const krigo_status status = n > 0 ? find(context, &scratch, &j) : KRIGO_OK;
    kg_unmute(context);
    kg_arena_free(&scratch);
    return status == KRIGO_UNRELIABLE ? KRIGO_OK : status;
}

krigo_status kg_residuals_left_out(krigo_context *context, kg_arena *arena, const kg_system *system,
                                   const kg_detrended *data, kg_residuals *residuals) {
    return run(context, arena, (job){.system = system, .data = data, .out = residuals}, leave_out);
}

krigo_status kg_innovations(krigo_context *context, kg_arena *arena, const kg_system *system,
                            const kg_detrended *data, const bool *last, kg_residuals *residuals) {
    return run(context, arena,
               (job){.system = system, .data = data, .out = residuals, .last = last},
               find_innovations);
}

double kg_residuals_rms(const kg_residuals *residuals) {
    double sum = 0, count = 0;
    for (size_t i = 0; i < residuals->count; i++) {
        if (!isnan(residuals->errors[i])) {
            sum += residuals->errors[i] * residuals->errors[i];
            count++;
        }
    }
    return count > 0 ? sqrt(sum / count) : INFINITY;
}
