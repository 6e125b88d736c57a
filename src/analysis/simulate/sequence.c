#include "analysis/simulate/sequence.h"

#include "analysis/simulate/simulate.h"
#include "engine/vecchia/sparse.h"
#include "numeric/dense.h"

#include <string.h>

/* Neighbours screen worst where the points lie about a length apart. */
enum { COARSE_POINTS = 2000 };

struct kg_sequence {
    const kg_covariance *covariance;
    size_t *ranks; /* of each point */
    kg_root coarse;
    kg_sparse sparse;
    double *sds; /* of the residuals, by rank */
    double damping;
};

static krigo_status factor_coarse(krigo_context *context, kg_arena *arena, const kg_system *system,
                                  kg_sequence *sequence) {
    const size_t count = kg_min(COARSE_POINTS, system->points.count);
    double *matrix = KG_NEW(arena, double, (count * count));
    KG_TRY(kg_allocated(context, arena));
    kg_points coarse;
    KG_TRY(kg_points_gather(context, arena, &system->points, sequence->sparse.pattern.order, count,
                            &coarse));
    kg_covariance_block(system->covariance, &coarse, &coarse, matrix, NULL, count);
    return kg_root_new(context, arena, count, matrix, &sequence->coarse);
}

/* Where a smooth field is sampled finely the best weights are large, so that round-off and the
 * errors of coarser points grow from each scale to the next. The weights b are therefore those of a
 * ridge regression whose penalty is this share of the variance. It is no nugget: each point gets
 * the true variance of what those weights leave, which is the regression's less
 * penalty·(1 + ‖b‖²). But that residual is drawn apart from the neighbours, with which it truly has
 * the covariance penalty·b. So this is an approximation, which the caller measures and reports. */
static double damping_for(const kg_kernel *kernel) {
    bool very_smooth = false;
    for (const kg_term *term = kernel->terms; term < kernel->terms + kernel->term_count; term++) {
        very_smooth |= term->family == KG_GAUSSIAN || term->family == KG_PERIODIC ||
                       (term->family == KG_MATERN && kernel->parameters[term->nu].value > 4);
    }
    return very_smooth ? 1e-7 : 1e-12;
}

static krigo_status factor(krigo_context *context, kg_arena *arena, const kg_kernel *kernel,
                           const kg_points *points, size_t neighbors, kg_sequence *sequence) {
    sequence->damping = damping_for(kernel);
    const double penalty = sequence->damping * kg_kernel_variance(kernel);
    kg_system system = {.points = *points, .noise.sd = sqrt(penalty)};
    sequence->sds = KG_NEW(arena, double, points->count);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_covariance_of_kernel(context, arena, kernel, &system.covariance));
    sequence->covariance = system.covariance;
    KG_TRY(kg_sparse_new(context, arena, &system, neighbors, &sequence->sparse));
    const size_t *starts = sequence->sparse.pattern.starts;
    for (size_t rank = 0; rank < points->count; rank++) {
        const double *b = sequence->sparse.weights + starts[rank];
        const double squares = kg_dot(starts[rank + 1] - starts[rank], b, b);
        sequence->sds[rank] = /* below 0 only by round-off */
            sqrt(fmax(sequence->sparse.variances[rank] - penalty * (1 + squares), 0));
    }
    return factor_coarse(context, arena, &system, sequence);
}

krigo_status kg_sequence_new(krigo_context *context, kg_arena *arena, const kg_kernel *kernel,
                             const kg_points *all, size_t neighbors, const kg_sequence **sequence) {
    const size_t n = all->count;
    kg_points points;
    KG_TRY(kg_points_project(context, arena, all, kg_product_axes(kernel, 0), &points));
    size_t *first = KG_NEW(arena, size_t, n);
    kg_sequence *made = KG_NEW(arena, kg_sequence, 1);
    size_t *indices = KG_NEW(arena, size_t, n);
    size_t *ranks = KG_NEW(arena, size_t, n);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_points_first_alike(context, &points, first));
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        if (first[i] == i) {
            indices[count++] = i;
        }
    }
    kg_points distinct;
    KG_TRY(kg_points_gather(context, arena, &points, indices, count, &distinct));
    KG_TRY(factor(context, arena, kernel, &distinct, neighbors, made));
    for (size_t rank = 0; rank < count; rank++) {
        ranks[indices[made->sparse.pattern.order[rank]]] = rank;
    }
    for (size_t i = 0; i < n; i++) {
        ranks[i] = ranks[first[i]];
    }
    made->ranks = ranks;
    *sequence = made;
    return KRIGO_OK;
}

const kg_covariance *kg_sequence_covariance(const kg_sequence *sequence) {
    return sequence->covariance;
}

double kg_sequence_damping(const kg_sequence *sequence) {
    return sequence->sparse.pattern.count > sequence->coarse.order ? sequence->damping : 0;
}

/* Substituting each point's regression, from the last one back, leaves independent residuals. */
double kg_sequence_variance(const kg_sequence *sequence, size_t count, const size_t *points,
                            const double *weights, double *work) {
    const kg_pattern *pattern = &sequence->sparse.pattern;
    const kg_root *coarse = &sequence->coarse;
    memset(work, 0, pattern->count * sizeof *work);
    for (size_t i = 0; i < count; i++) {
        work[sequence->ranks[points[i]]] += weights[i];
    }
    double variance = 0;
    for (size_t rank = pattern->count; rank-- > coarse->order;) {
        const double own = work[rank];
        variance += own * sequence->sds[rank] * own * sequence->sds[rank];
        for (size_t e = pattern->starts[rank]; own != 0 && e < pattern->starts[rank + 1]; e++) {
            work[pattern->neighbors[e]] += own * sequence->sparse.weights[e];
        }
    }
    double by_row[COARSE_POINTS];
    for (size_t i = 0; i < coarse->order; i++) {
        by_row[i] = work[coarse->rows[i]];
    }
    for (size_t j = 0; j < coarse->rank; j++) {
        const double *column = coarse->l + j * coarse->order;
        variance += pow(kg_dot(coarse->order - j, column + j, by_row + j), 2);
    }
    return variance;
}

static void draw_fine(const kg_sequence *sequence, kg_random *random, double *x) {
    const kg_pattern *pattern = &sequence->sparse.pattern;
    kg_random own = *random; /* the threads' generators share a cache line */
    for (size_t rank = sequence->coarse.order; rank < pattern->count; rank++) {
        double sum = sequence->sds[rank] * kg_random_normal(&own);
        for (size_t e = pattern->starts[rank]; e < pattern->starts[rank + 1]; e++) {
            sum += sequence->sparse.weights[e] * x[pattern->neighbors[e]];
        }
        x[rank] = sum;
    }
    *random = own;
}

krigo_status kg_sequence_add_draws(krigo_context *context, const kg_sequence *sequence,
                                   size_t count, size_t width, kg_random *randoms, double *columns,
                                   size_t ld) {
    const size_t n = sequence->sparse.pattern.count;
    kg_arena scratch = {0};
    double *by_rank = KG_NEW(&scratch, double, (n * width));
    KG_TRY(kg_allocated(context, &scratch));
    const krigo_status status =
        kg_root_add_draws(context, &sequence->coarse, width, randoms, by_rank, 1, n);
    if (status == KRIGO_OK) {
#pragma omp parallel for num_threads(kg_threads(context))
        for (size_t c = 0; c < width; c++) {
            draw_fine(sequence, &randoms[c], by_rank + c * n);
            for (size_t i = 0; i < count; i++) {
                columns[i + c * ld] += by_rank[sequence->ranks[i] + c * n];
            }
        }
    }
    kg_arena_free(&scratch);
    return status;
}
