/* Draws as mean + Lξ, from a pivoted Cholesky factor of the whole covariance. */
#include "analysis/simulate/simulate.h"

#include "numeric/dense.h"

#include <float.h>
#include <string.h>

enum { DRAWS_AT_ONCE = 256 };

/* A pivot that is mere round-off can give a column of any size. So keep the number of columns that
 * reproduces the variances best. */
static void choose_rank(kg_root *root, double *left) {
    const size_t n = root->order, found = root->rank;
    root->error = INFINITY;
    for (size_t rank = 0; rank <= found; rank++) {
        double error = 0;
        for (size_t i = 0; i < n; i++) {
            error = fmax(error, fabs(left[root->rows[i]]));
        }
        if (error <= root->error) {
            root->error = error;
            root->rank = rank;
        }
        for (size_t i = rank; rank < found && i < n; i++) {
            left[root->rows[i]] -= root->l[i + rank * n] * root->l[i + rank * n];
        }
    }
}

krigo_status kg_root_new(krigo_context *context, kg_arena *arena, size_t order, double *matrix,
                         kg_root *root) {
    *root = (kg_root){.order = order, .l = matrix, .rows = KG_NEW(arena, size_t, order)};
    double *variances = KG_NEW(arena, double, order);
    KG_TRY(kg_allocated(context, arena));
    double largest = 0;
    for (size_t i = 0; i < order; i++) {
        variances[i] = matrix[i + i * order];
        largest = fmax(largest, variances[i]);
    }
    KG_TRY(kg_cholesky_pivoted(context, order, matrix, order, DBL_EPSILON * largest, root->rows,
                               &root->rank));
    choose_rank(root, variances);
    for (size_t j = 0; j < root->rank; j++) {
        memset(matrix + j * order, 0, j * sizeof *matrix);
    }
    return KRIGO_OK;
}

krigo_status kg_root_add_draws(krigo_context *context, const kg_root *root, size_t width,
                               kg_random *randoms, double *x, size_t stride, size_t step) {
    const size_t n = root->order, rank = root->rank;
    kg_arena scratch = {0};
    double *normals = KG_NEW(&scratch, double, (rank * width));
    double *drawn = KG_NEW(&scratch, double, (n * width));
    const krigo_status status = kg_allocated(context, &scratch);
    if (status == KRIGO_OK) {
        for (size_t i = 0; i < rank * width; i++) {
            normals[i] = kg_random_normal(&randoms[i / rank]);
        }
        kg_gemm(kg_threads(context), KG_AS_IS, KG_AS_IS, n, width, rank, 1, root->l, n, normals,
                rank, 0, drawn, n);
        for (size_t i = 0; i < n; i++) {
            for (size_t j = 0; j < width; j++) {
                x[root->rows[i] * stride + j * step] += drawn[i + j * n];
            }
        }
    }
    kg_arena_free(&scratch);
    return status;
}

/* No reading lies at a node, so what averages to nothing there is as it was in the prior. */
static krigo_status keep_lasting(krigo_context *context, kg_arena *scratch,
                                 const kg_covariance *whole, const kg_points *points,
                                 kg_axes spanned, double *covariance) {
    const size_t t = points->count;
    const kg_covariance *lasting = NULL;
    double *with = KG_NEW(scratch, double, t), *without = KG_NEW(scratch, double, t);
    KG_TRY(kg_covariance_lasting(context, scratch, whole, spanned, &lasting));
    for (size_t j = 0; lasting->traits.variance < whole->traits.variance && j < t; j++) {
        const kg_points column = kg_points_slice(points, j, 1);
        kg_covariance_block(whole, points, &column, with, NULL, t);
        kg_covariance_block(lasting, points, &column, without, NULL, t);
        for (size_t i = 0; i < t; i++) {
            covariance[i + j * t] -= with[i] - without[i];
        }
    }
    return KRIGO_OK;
}

krigo_status kg_simulate_jointly(krigo_context *context, kg_arena *scratch,
                                 const kg_posterior *posterior, const kg_targets *targets,
                                 const kg_draws *draws) {
    const size_t t = targets->points.count, count = draws->count;
    const kg_conditioned *by = &posterior->conditioned;
    double *mean = KG_NEW(scratch, double, t);
    double *field = KG_NEW(scratch, double, (t * kg_min(DRAWS_AT_ONCE, count)));
    double *covariance = KG_NEW(scratch, double, (t * t));
    KG_TRY(kg_allocated(context, scratch));
    kg_tally tally = {0};
    KG_TRY(by->method->joint(context, by->state, targets, mean, covariance, &tally));
    KG_TRY(draws->spanned ? keep_lasting(context, scratch, posterior->problem.system.covariance,
                                         &targets->points, draws->spanned, covariance)
                          : KRIGO_OK);
    kg_root root;
    KG_TRY(kg_root_new(context, scratch, t, covariance, &root));
    kg_weigh_loop(context, 1);
    for (size_t first = 0; first < count; first += DRAWS_AT_ONCE) {
        KG_TRY(kg_progress(context, "drawing", (double)first / (double)count));
        const size_t width = kg_min(DRAWS_AT_ONCE, count - first);
        kg_random randoms[DRAWS_AT_ONCE];
        for (size_t j = 0; j < width; j++) {
            randoms[j] = kg_random_new(context->settings.seed, first + j);
            memcpy(field + j * t, mean, t * sizeof *field);
        }
        KG_TRY(kg_root_add_draws(context, &root, width, randoms, field, 1, t));
        draws->take(draws->data, first, width, field, t);
    }
    const kg_variables *variables = posterior->model->variables;
    double unit = variables ? 0 : 1; /* the largest, for the errors on the model's scales */
    for (size_t v = 0; variables && v < variables->count; v++) {
        unit = fmax(unit, variables->units[v]);
    }
    tally.roundoff_mean *= unit;
    tally.roundoff_variance *= unit * unit;
    kg_note(context, "draws_exact",
            "The draws come from the exact joint covariance, which has rank %zu; its factor gives "
            "every variance to within %.2g.",
            root.rank, root.error * unit * unit);
    by->method->finish(context, by->state, &tally);
    return KRIGO_OK;
}
