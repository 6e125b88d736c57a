#include "engine/vecchia/table.h"

#include "base/tasks.h"
#include "covariance/coregional/coregional.h"
#include "engine/vecchia/direct.h"
#include "numeric/dense.h"

#include <string.h>

#define MOST_BYTES 1e9
#define FLOPS_PER_SECOND 3e10
enum { TARGETS_A_TASK = 512 };

/* The stations, or the times. Their points are 0 along the other axes. */
typedef struct {
    kg_points points;
    size_t *of_site;
    double *matrices; /* one a product, each with its variance */
} margin;

struct kg_table {
    size_t sites, products;
    const kg_covariance *each[KG_MAX_TERMS];
    margin stations, times;

    size_t fields;     /* one a variable */
    const kg_among *b; /* of each product; NULL for one variable */
    size_t *field_of_site;
};

/* Each margin has the product's variance, so it is taken out once. */
static double weight(const kg_table *table, size_t p, size_t one, size_t other) {
    return table->b ? table->b[p].at[one][other] : 1 / table->each[p]->traits.variance;
}

static const kg_kernel *kernel_of(const kg_covariance *covariance) {
    return covariance->traits.variables ? kg_structures_of(covariance).kernel : covariance->kernel;
}

static krigo_status take_products(krigo_context *context, kg_arena *arena,
                                  const kg_covariance *covariance, const kg_points *sites,
                                  kg_table *table) {
    table->fields = kg_max(covariance->traits.variables, 1);
    table->field_of_site = KG_NEW(arena, size_t, sites->count);
    KG_TRY(kg_allocated(context, arena));
    if (!covariance->traits.variables) {
        return kg_covariance_summands(context, arena, covariance, table->each, &table->products);
    }
    const kg_structures parts = kg_structures_of(covariance);
    table->b = parts.b;
    for (; table->products < parts.count; table->products++) {
        table->each[table->products] = parts.structures[table->products];
    }
    for (size_t i = 0; i < sites->count; i++) {
        table->field_of_site[i] = kg_variable_at(sites, i);
    }
    return KRIGO_OK;
}

static bool is_separable(const kg_kernel *kernel) {
    for (const kg_term *term = kernel->terms; term < kernel->terms + kernel->term_count; term++) {
        if (kg_has_time_length(kernel, term)) {
            return false;
        }
    }
    return true;
}

static krigo_status find_margin(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                                const kg_points *sites, kg_axes axes, margin *m) {
    kg_points all;
    KG_TRY(kg_points_project(context, scratch, sites, axes, &all));
    size_t *firsts = KG_NEW(scratch, size_t, sites->count), count = 0;
    m->of_site = KG_NEW(arena, size_t, sites->count);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_points_first_alike(context, &all, m->of_site));
    for (size_t i = 0; i < sites->count; i++) {
        firsts[count] = i;
        m->of_site[i] = m->of_site[i] == i ? count++ : m->of_site[m->of_site[i]];
    }
    return kg_points_gather(context, arena, &all, firsts, count, &m->points);
}

static krigo_status fill_margin(krigo_context *context, kg_arena *arena, const kg_table *table,
                                margin *m) {
    const size_t count = m->points.count;
    m->matrices = KG_NEW(arena, double, (table->products * count * count));
    KG_TRY(kg_allocated(context, arena));
#pragma omp parallel for num_threads(kg_threads(context))
    for (size_t p = 0; p < table->products; p++) {
        kg_covariance_block(table->each[p], &m->points, &m->points, m->matrices + p * count * count,
                            NULL, count);
    }
    return KRIGO_OK;
}

static krigo_status build(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                          const kg_covariance *covariance, const kg_points *sites,
                          const kg_table **table) {
    const kg_kernel *kernel = kernel_of(covariance);
    kg_points places = *sites;
    places.dimensions = kernel->dimensions;
    kg_table *made = KG_NEW(arena, kg_table, 1);
    KG_TRY(kg_allocated(context, arena));
    made->sites = sites->count;
    KG_TRY(find_margin(context, arena, scratch, &places, ~kernel->time, &made->stations));
    KG_TRY(find_margin(context, arena, scratch, &places, kernel->time, &made->times));
    KG_TRY(take_products(context, arena, covariance, sites, made));
    const double s = (double)made->stations.points.count, t = (double)made->times.points.count;
    const double bytes = 8 * ((double)made->products * (s * s + t * t) +
                              (double)kg_table_work(made) * kg_threads(context));
    if (kg_table_seconds(made) > kg_direct_seconds(sites->count, sites->dimensions, 1) ||
        bytes > fmin(MOST_BYTES, (double)context->settings.memory_limit / 4)) {
        return KRIGO_OK;
    }
    *table = made;
    KG_TRY(fill_margin(context, arena, made, &made->stations));
    return fill_margin(context, arena, made, &made->times);
}

krigo_status kg_table_new(krigo_context *context, kg_arena *arena, const kg_covariance *covariance,
                          const kg_points *sites, const kg_table **table) {
    *table = NULL;
    if (!covariance->traits.timed || !kernel_of(covariance) ||
        !is_separable(kernel_of(covariance))) {
        return KRIGO_OK;
    }
    kg_arena scratch = {0};
    const krigo_status status = build(context, arena, &scratch, covariance, sites, table);
    kg_arena_free(&scratch);
    return status;
}

size_t kg_table_work(const kg_table *table) {
    return (2 * table->fields + 2) * table->stations.points.count * table->times.points.count;
}

double kg_table_seconds(const kg_table *table) {
    const double s = (double)table->stations.points.count, t = (double)table->times.points.count;
    return 2 * (double)(table->products * table->fields) * s * t * (s + t) / FLOPS_PER_SECOND;
}

static size_t cell_of(const kg_table *table, size_t site) {
    return table->stations.of_site[site] +
           (table->times.of_site[site] + table->field_of_site[site] * table->times.points.count) *
               table->stations.points.count;
}

void kg_table_multiply(const kg_table *table, const double *x, double *y, double *work) {
    const size_t s = table->stations.points.count, t = table->times.points.count;
    const size_t m = table->fields;
    double *half = work, *mixed = half + s * t, *cells = mixed + s * t, *sum = cells + m * s * t;
    memset(work, 0, kg_table_work(table) * sizeof *work);
    for (size_t i = 0; i < table->sites; i++) {
        cells[cell_of(table, i)] += x[i];
    }
    for (size_t k = 0; k < table->products * m; k++) {
        const size_t p = k / m, field = k % m;
        if (table->b) {
            kg_gemv(1, KG_AS_IS, s * t, m, 1, cells, s * t, table->b[p].at[field], 0, mixed);
        }
        kg_gemm(1, KG_AS_IS, KG_AS_IS, s, t, t, table->b ? 1 : weight(table, p, 0, 0),
                table->b ? mixed : cells, s, table->times.matrices + p * t * t, t, 0, half, s);
        kg_gemm(1, KG_AS_IS, KG_AS_IS, s, t, s, 1, table->stations.matrices + p * s * s, s, half, s,
                1, sum + field * s * t, s);
    }
    for (size_t i = 0; i < table->sites; i++) {
        y[i] = sum[cell_of(table, i)];
    }
}

typedef struct {
    const kg_table *table;
    const kg_points *targets;
    size_t width;
    const double *cells; /* a table for each column */
    double *out;
} job;

/* k between a margin's points and the target's part of that kind. */
static void against(const job *j, size_t product, const margin *m, size_t target, double *k) {
    const size_t d = m->points.dimensions;
    double place[KRIGO_MAX_DIMENSIONS];
    for (size_t axis = 0; axis < d; axis++) {
        place[axis] =
            (axis + 1 == d) == (m == &j->table->times) ? kg_axis(j->targets, axis)[target] : 0;
    }
    const kg_points own = {.count = 1, .dimensions = d, .stride = 1, .x = place};
    kg_covariance_block(j->table->each[product], &m->points, &own, k, NULL, m->points.count);
}

/* Each table is first summed over its times, anew for each time of a target. */
static bool sum_targets(const void *data, size_t index, void *workspace) {
    const job *j = data;
    const kg_table *table = j->table;
    const size_t s = table->stations.points.count, t = table->times.points.count;
    const size_t first = index * TARGETS_A_TASK, total = j->targets->count;
    const double *when = kg_axis(j->targets, table->times.points.dimensions - 1);
    const size_t m = table->fields;
    double *k = workspace, *summed = k + kg_max(s, t);
    for (size_t p = 0; p < table->products; p++) {
        for (size_t i = first; i < kg_min(first + TARGETS_A_TASK, total); i++) {
            const size_t field = table->b ? kg_variable_at(j->targets, i) : 0;
            if (i == first || when[i] != when[i - 1] ||
                (table->b && field != kg_variable_at(j->targets, i - 1))) {
                against(j, p, &table->times, i, k);
                for (size_t c = 0; c < j->width * m; c++) {
                    kg_gemv(1, KG_AS_IS, s, t, weight(table, p, field, c % m), j->cells + c * s * t,
                            s, k, c % m > 0, summed + c / m * s);
                }
            }
            against(j, p, &table->stations, i, k);
            for (size_t c = 0; c < j->width; c++) {
                j->out[i + c * total] += kg_dot(s, k, summed + c * s);
            }
        }
    }
    return true;
}

krigo_status kg_table_sums(krigo_context *context, const kg_table *table, const kg_points *targets,
                           const kg_columns *x, double *out) {
    const size_t s = table->stations.points.count, t = table->times.points.count;
    kg_arena scratch = {0};
    double *cells = KG_NEW(&scratch, double, (x->width * table->fields * s * t));
    KG_TRY(kg_allocated(context, &scratch));
    for (size_t k = 0; k < x->width * table->sites; k++) {
        cells[k / table->sites * table->fields * s * t + cell_of(table, k % table->sites)] +=
            x->values[k];
    }
    const krigo_status status = kg_tasks_run(
        context, &(kg_tasks){.stage = "predicting",
                             .count = (targets->count + TARGETS_A_TASK - 1) / TARGETS_A_TASK,
                             .workspace_size = (kg_max(s, t) + x->width * s) * sizeof(double),
                             .run = sum_targets,
                             .data = &(job){table, targets, x->width, cells, out}});
    kg_arena_free(&scratch);
    return status;
}
