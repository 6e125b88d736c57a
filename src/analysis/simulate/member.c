/* Draws from one member of a model, by the way that suits it. */
#include "analysis/simulate/simulate.h"
#include "base/text.h"

#include <string.h>

static bool same_trend(const double *f, size_t f_rows, const double *g, size_t g_rows,
                       size_t terms) {
    for (size_t c = 0; c < terms; c++) {
        if (f[c * f_rows] != g[c * g_rows]) {
            return false;
        }
    }
    return true;
}

/* What holds in exact arithmetic is made to hold to the last bit: a target that repeats an earlier
 * one has its draws, and one at an exact reading has that reading. */
static krigo_status tie(krigo_context *context, kg_arena *scratch, const kg_problem *problem,
                        const kg_targets *targets, size_t count, double *draws) {
    const size_t n = problem->system.points.count, t = targets->points.count;
    const size_t terms = problem->trend.count;
    kg_points all;
    KG_TRY(kg_points_join(context, scratch, 2,
                          (kg_points[]){problem->system.points, targets->points}, &all));
    size_t *first = KG_NEW(scratch, size_t, n + t);
    size_t *source = KG_NEW(scratch, size_t, n + t); /* by first point: 1 + the one to copy, or 0 */
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_points_first_alike(context, &all, first));
    for (size_t i = 0; i < n + t; i++) {
        if (!source[first[i]] && (i >= n || kg_noise_variance(&problem->system.noise, i) == 0)) {
            source[first[i]] = 1 + i;
        }
    }
    for (size_t i = 0; i < t; i++) {
        const size_t from = source[first[n + i]] - 1;
        if (from < n && same_trend(targets->f + i, t, problem->z.values + from, n, terms)) {
            for (size_t j = 0; j < count; j++) {
                draws[i * count + j] =
                    problem->z.values[from + terms * n] + problem->known_mean[from];
            }
        } else if (from >= n && same_trend(targets->f + i, t, targets->f + from - n, t, terms)) {
            memmove(draws + i * count, draws + (from - n) * count, count * sizeof *draws);
        }
    }
    return KRIGO_OK;
}

static krigo_status draw(krigo_context *context, const kg_posterior *posterior,
                         const kg_targets *targets, size_t count, double *draws) {
    const size_t t = targets->points.count;
    const bool stationary = posterior->problem.system.covariance->ops->by_pairs != NULL;
    const bool jointly =
        posterior->conditioned.method->joint && (t <= KG_MAX_JOINT_TARGETS || !stationary);
    if (jointly) {
        KG_TRY(kg_require_memory(context, (double)t * (double)t * sizeof(double),
                                 "The targets' joint covariance", "Use fewer targets."));
    }
    kg_arena scratch = {0};
    const krigo_status status = (jointly ? kg_simulate_jointly : kg_simulate_at_scale)(
        context, &scratch, posterior, targets, count, draws);
    kg_arena_free(&scratch);
    return status;
}

krigo_status kg_simulate_member(krigo_context *context, kg_arena *scratch,
                                const kg_posterior *posterior, const krigo_sites *sites,
                                size_t count, double *draws) {
    const krigo_model *model = posterior->model;
    if (!model->covariance->ops->by_pairs && sites->count > KG_MAX_LEARNED_TARGETS) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "A learned covariance can be drawn from at up to %d targets, and there "
                         "are %zu. Use fewer targets, or learn a stationary model.",
                         KG_MAX_LEARNED_TARGETS, sites->count);
    }
    kg_targets targets;
    KG_TRY(kg_targets_new(context, scratch, model, &posterior->problem, sites, &targets));
    KG_TRY(draw(context, posterior, &targets, count, draws));
    KG_TRY(tie(context, scratch, &posterior->problem, &targets, count, draws));
    for (size_t k = 0; model->variables && k < sites->count * count; k++) {
        draws[k] *= kg_unit_at(model, sites->variables, k / count);
    }
    return KRIGO_OK;
}
