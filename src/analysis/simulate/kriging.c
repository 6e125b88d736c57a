/* Conditioning by kriging. With u a draw of the field before any reading, and e a
 * draw of the noise,
 *
 *     draw = u + kriging of (y − u − e),
 *
 * which has the posterior's mean, and the covariance of the kriging error, trend included. */
#include "analysis/simulate/kriging.h"

#include "numeric/dense.h"

#include <string.h>

enum { TILE_ENTRIES = 1 << 22 };

krigo_status kg_conditioner_new(krigo_context *context, kg_arena *arena,
                                const kg_posterior *posterior, kg_conditioner *conditioner) {
    const kg_problem *problem = &posterior->problem;
    const kg_conditioned *by = &posterior->conditioned;
    const size_t n = problem->system.points.count;
    *conditioner = (kg_conditioner){.system = &problem->system, .engine = by->engine};
    KG_TRY(kg_detrend(context, arena, n, &problem->z, &conditioner->data));
    if (problem->system.noise.matrix) {
        double *matrix = KG_COPY(arena, double, problem->system.noise.matrix, (n * n));
        KG_TRY(kg_allocated(context, arena));
        KG_TRY(kg_root_new(context, arena, n, matrix, &conditioner->noise));
    }
    const krigo_status status = by->method->factor(context, arena, by->state, &conditioner->factor);
    if (status == KRIGO_UNRELIABLE && by->method->joint) {
        return KG_REFUSE(context, status, KG_OUTPUT,
                         "These readings need extended precision, in which draws can be made at up "
                         "to %d targets. Use fewer targets, or state some noise.",
                         KG_MAX_JOINT_TARGETS);
    }
    return status;
}

static krigo_status add_noise(krigo_context *context, const kg_conditioner *conditioner,
                              size_t width, kg_random *randoms, double *columns) {
    const kg_noise *noise = &conditioner->system->noise;
    const size_t n = conditioner->system->points.count;
    if (noise->matrix) {
        return kg_root_add_draws(context, &conditioner->noise, width, randoms, columns, 1, n);
    }
    for (size_t c = 0; c < width; c++) {
        for (size_t i = 0; i < n; i++) {
            columns[i + c * n] +=
                (noise->sds ? noise->sds[i] : noise->sd) * kg_random_normal(&randoms[c]);
        }
    }
    return KRIGO_OK;
}

krigo_status kg_conditioner_solve(krigo_context *context, kg_arena *arena,
                                  const kg_conditioner *conditioner, size_t width,
                                  const double *field, size_t ld, kg_random *randoms,
                                  kg_corrections *corrections) {
    const kg_columns *data = &conditioner->data.z;
    const size_t n = conditioner->system->points.count, terms = data->width - 1;
    const size_t all = terms + width;
    double *z = KG_NEW(arena, double, (n * all)), *gram = KG_NEW(arena, double, (all * all));
    KG_TRY(kg_allocated(context, arena));
    memcpy(z, data->values, n * terms * sizeof *z);
    double *misses = z + n * terms;
    KG_TRY(add_noise(context, conditioner, width, randoms, misses));
    for (size_t c = 0; c < width; c++) {
        for (size_t i = 0; i < n; i++) {
            misses[i + c * n] = data->values[i + terms * n] - field[i + c * ld] - misses[i + c * n];
        }
    }
    *corrections = (kg_corrections){conditioner, {all, z, NULL}, NULL, gram + terms * all};
    KG_TRY(conditioner->engine->solve(context, arena, conditioner->factor, &corrections->z,
                                      &corrections->solution, gram));
    if (kg_cholesky(1, terms, gram, all) < terms) {
        return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_OUTPUT,
                         "The trend of the draws could not be estimated in double precision. Use "
                         "a simpler trend, or fewer targets.");
    }
    kg_cholesky_solve(1, terms, width, gram, all, gram + terms * all, all);
    return KRIGO_OK;
}

/* With kriged columns [G m], the correction is m + (f − G)·(β − β₀) + f·β₀ and the known mean. */
static void add_tile(const kg_corrections *corrections, const kg_targets *targets, size_t first,
                     size_t count, double *kriged, double *field, size_t ld) {
    const kg_detrended *data = &corrections->conditioner->data;
    const size_t terms = data->z.width - 1, all = corrections->z.width, t = targets->points.count;
    for (size_t j = 0; j < terms; j++) {
        for (size_t i = 0; i < count; i++) {
            kriged[i + j * count] = targets->f[first + i + j * t] - kriged[i + j * count];
        }
    }
    double *corrected = kriged + terms * count;
    kg_gemm(1, KG_AS_IS, KG_AS_IS, count, all - terms, terms, 1, kriged, count, corrections->shifts,
            all, 1, corrected, count);
    for (size_t i = 0; i < count; i++) {
        double level = targets->known_mean[first + i];
        for (size_t j = 0; j < terms; j++) {
            level += targets->f[first + i + j * t] * data->offset[j];
        }
        for (size_t c = 0; c < all - terms; c++) {
            field[first + i + c * ld] =
                level + (field[first + i + c * ld] + corrected[i + c * count]);
        }
    }
}

krigo_status kg_corrections_add(krigo_context *context, kg_arena *scratch,
                                const kg_corrections *corrections, const kg_targets *targets,
                                double *field, size_t ld) {
    const size_t t = targets->points.count, tile = kg_min(t, TILE_ENTRIES / corrections->z.width);
    const kg_kriged kriged = {KG_NEW(scratch, double, (tile * corrections->z.width)), NULL};
    KG_TRY(kg_allocated(context, scratch));
    for (size_t first = 0; first < t; first += tile) {
        const kg_points points = kg_points_slice(&targets->points, first, kg_min(tile, t - first));
        KG_TRY(KG_PART(context, "conditioning the draws", kg_next(tile, t - first),
                       corrections->conditioner->engine->predict(context, corrections->solution,
                                                                 &points, &kriged)));
        add_tile(corrections, targets, first, points.count, kriged.columns, field, ld);
    }
    return KRIGO_OK;
}
