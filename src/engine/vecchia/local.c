#include "engine/vecchia/local.h"

#include "base/tasks.h"
#include "covariance/metric.h"

#include <string.h>

krigo_status kg_records_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                            const size_t *order, kg_records *records) {
    const kg_points *points = &system->points;
    const size_t d = points->dimensions;
    *records = (kg_records){d, KG_NEW(arena, double, points->count *(d + 1))};
    KG_TRY(kg_allocated(context, arena));
    for (size_t r = 0; r < points->count; r++) {
        const size_t i = order ? order[r] : r;
        kg_copy_place(points, i, kg_record(records, r));
        kg_record(records, r)[d] = kg_noise_variance(&system->noise, i);
    }
    return KRIGO_OK;
}

krigo_status kg_records_as_points(krigo_context *context, kg_arena *arena,
                                  const kg_records *records, size_t count, kg_points *points) {
    double *x = KG_NEW(arena, double, (count * records->axes));
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < records->axes; axis++) {
            x[axis * count + i] = kg_record(records, i)[axis];
        }
    }
    *points = (kg_points){.count = count, .dimensions = records->axes, .stride = count, .x = x};
    return KRIGO_OK;
}

void kg_local_load(kg_local *local, size_t lane, const kg_records *records,
                   const kg_index *neighbors, size_t count, const double *own_record) {
    const size_t d = local->axes;
    const size_t last = local->size - 1;
    for (size_t axis = 0; axis <= d; axis++) {
        double *vector = local->records + axis * local->capacity * KG_LANES + lane;
        const double *values = records->values + axis;
        for (size_t i = 0; i < count; i++) {
            vector[i * KG_LANES] = values[neighbors[i] * (d + 1)];
        }
        for (size_t i = count; i < last; i++) {
            vector[i * KG_LANES] = axis < d ? own_record[axis] : INFINITY;
        }
        vector[last * KG_LANES] = own_record[axis];
    }
}

static void evaluate_lags(kg_local *local, size_t entries, size_t stride) {
    for (size_t axis = 0; axis < local->axes; axis++) {
        local->ops->differences(local->size, local->records + axis * stride,
                                local->lags + axis * entries);
    }
    kg_covariance_at_lags(local->covariance, entries, local->lags, entries, local->matrix,
                          local->derivatives, entries);
}

static void evaluate_pairs(kg_local *local, size_t entries, size_t stride) {
    double *y = local->lags + local->axes * entries;
    for (size_t axis = 0, at = 0; axis < local->axes; axis++) {
        const double *vector = local->records + axis * stride;
        for (size_t i = 0; i < local->size; i++) {
            for (size_t j = 0; j <= i; j++, at += KG_LANES) {
                memcpy(local->lags + at, vector + i * KG_LANES, KG_LANES * sizeof *vector);
                memcpy(y + at, vector + j * KG_LANES, KG_LANES * sizeof *vector);
            }
        }
    }
    local->covariance->ops->by_pairs->pairs(local->covariance,
                                            &(kg_pairs){entries, entries, local->lags, y},
                                            local->matrix, local->derivatives, entries);
}

void kg_local_evaluate(kg_local *local) {
    const size_t stride = local->capacity * KG_LANES;
    (local->covariance->kernel ? evaluate_lags
                               : evaluate_pairs)(local, kg_packed(local->size) * KG_LANES, stride);
    const double *noise = local->records + local->axes * stride;
    for (size_t i = 0; i < local->size; i++) {
        for (size_t lane = 0; lane < KG_LANES; lane++) {
            local->matrix[(kg_packed(i) + i) * KG_LANES + lane] += noise[i * KG_LANES + lane];
        }
    }
}

void kg_local_factor(kg_local *local) {
    local->ops->cholesky(local->size, local->matrix, local->variances);
}

/* The factor's last row holds L⁻¹k, and the weights are L⁻ᵀ of that. */
void kg_local_regress(kg_local *local) {
    const size_t last = local->size - 1;
    memcpy(local->weights, local->matrix + kg_packed(last) * KG_LANES,
           last * KG_LANES * sizeof(double));
    local->ops->backward(last, local->matrix, local->weights);
}

static kg_local new_local(kg_arena *arena, const kg_local_job *job) {
    kg_local local = {.ops = kg_batch(),
                      .covariance = job->covariance,
                      .axes = job->axes,
                      .capacity = job->neighbors + 1,
                      .own = job->prepare ? job->prepare(job->data, arena, job->neighbors) : NULL};
    for (size_t lane = 0; lane < KG_LANES; lane++) {
        local.nearest[lane] = (kg_nearest){.wanted = job->neighbors,
                                           .labels = KG_NEW(arena, kg_index, local.capacity),
                                           .squares = KG_NEW(arena, double, local.capacity)};
    }
    if (!job->covariance) {
        return local;
    }
    const size_t vector = local.capacity * KG_LANES;
    const size_t triangle = kg_packed(local.capacity) * KG_LANES;
    local.records = KG_NEW(arena, double, (job->axes + 1) * vector);
    local.lags = KG_NEW(arena, double, (2 * job->axes * triangle));
    local.matrix = KG_NEW(arena, double, triangle);
    local.spare = KG_NEW(arena, double, job->spare_vectors *vector);
    local.variances = KG_NEW(arena, double, KG_LANES);
    local.weights = KG_NEW(arena, double, vector);
    if (job->derivatives) {
        const size_t parameters = job->covariance->parameter_count;
        local.derivatives = KG_NEW(arena, double, parameters *triangle);
    }
    return local;
}

/* A chunk is about a millisecond of work, in whole batches. */
static size_t chunk_size(const kg_local_job *job) {
    const size_t batches = (size_t)(1e-3 / kg_local_seconds(job->neighbors + 10)) / KG_LANES;
    return KG_LANES * kg_max(1, batches);
}

static void prepare(const void *job, kg_arena *arena, void *local) {
    *(kg_local *)local = new_local(arena, job);
}

static bool run_chunk(const void *data, size_t index, void *workspace) {
    const kg_local_job *job = data;
    kg_local *local = workspace;
    local->sparseness = 0;
    const size_t chunk = chunk_size(job);
    const size_t end = kg_min(job->count, (index + 1) * chunk);
    for (size_t first = index * chunk; first < end; first += KG_LANES) {
        job->work(job->data, local, first, kg_min(KG_LANES, end - first), index % KG_SLOTS);
    }
    return true;
}

krigo_status kg_local_run(krigo_context *context, const kg_local_job *job) {
    const size_t chunk = chunk_size(job);
    return kg_tasks_run(context, &(kg_tasks){.stage = job->stage,
                                             .count = (job->count + chunk - 1) / chunk,
                                             .round = KG_SLOTS,
                                             .workspace_size = sizeof(kg_local),
                                             .prepare = prepare,
                                             .run = run_chunk,
                                             .data = job});
}
