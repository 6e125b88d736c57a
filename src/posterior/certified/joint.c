/* The full posterior covariance, K** − VᵀV + UᵀU, with one bound for all its entries. */
#include "posterior/certified/certified.h"

#include "posterior/certified/refusal.h"

static krigo_status form_covariance(krigo_context *context, const kg_tile *tile, kg_wide sigma) {
    enum { PANEL = 256 };
    const kg_solution *solution = tile->solution;
    const kg_points *points = &tile->query->targets->points;
    const size_t t = points->count;
    const size_t stride = PANEL * (size_t)kg_threads(context);
    for (size_t start = 0; start < t; start += stride) {
        KG_TRY(kg_progress(context, "forming the covariance", (double)start / (double)t));
#pragma omp parallel for num_threads(kg_threads(context)) if (t > PANEL)
        for (size_t j = start; j < kg_min(t, start + stride); j += PANEL) {
            const size_t width = kg_min(PANEL, t - j);
            const kg_points rows = kg_points_slice(points, j, t - j);
            const kg_points columns = kg_points_slice(points, j, width);
            const kg_wide part = kg_wide_at(sigma, j, j);
            const kg_wide v = kg_wide_at(tile->v, 0, j);
            const kg_wide u = kg_wide_at(tile->u, 0, j);
            kg_covariance_block(solution->problem->system.covariance, &rows, &columns, part.hi,
                                part.lo, t);
            kg_wide_multiply(KG_TRANSPOSED, t - j, width, solution->factor.n, -1, v, v, part);
            kg_wide_multiply(KG_TRANSPOSED, t - j, width, solution->p, 1, u, u, part);
        }
    }
    kg_mirror_lower(t, sigma.hi, t);
    return KRIGO_OK;
}

/* The sums of form_covariance() run through K** and both products, so each term meets more
 * roundings than in a single target's variance. */
static double entry_bound(const kg_tile *tile, double largest_variance) {
    const kg_solution *solution = tile->solution;
    const kg_points *points = &tile->query->targets->points;
    const kg_precision precision = solution->factor.precision;
    kg_sizes all = tile->sizes[0];
    for (size_t j = 1; j < points->count; j++) {
        all = kg_larger_sizes(&all, &tile->sizes[j]);
    }
    all.prior_error += all.prior * kg_covariance_error(solution->problem->system.covariance, points,
                                                       points, precision) +
                       kg_gamma(precision, solution->factor.n + solution->p) *
                           (all.prior + all.v_norm * all.v_norm + all.u_norm * all.u_norm);
    return kg_variance_bound(solution, &all, largest_variance);
}

/* Given matrices are valid only to within their own rounding, so that even the exact variance may
 * be just below zero. The bound grows to cover the step to zero. If no target has any variance,
 * that rounding is the only scale to hold it to. */
static void allow_for_rounded_input(const kg_factor *factor, size_t t, kg_answer *answers) {
    bool all_known = true;
    bool inexact = false;
    for (size_t j = 0; j < t; j++) {
        answers[j].variance_bound -= fmin(answers[j].variance, 0);
        all_known = all_known && answers[j].prior == 0;
        inexact = inexact || answers[j].variance_bound > 0;
    }
    for (size_t i = 0; all_known && inexact && i < factor->n; i++) {
        answers[0].prior = fmax(answers[0].prior, KG_UNIT * factor->d[i] * factor->d[i]);
    }
}

static krigo_status attempt(krigo_context *context, kg_arena *scratch, const kg_solution *solution,
                            const kg_targets *targets, const kg_joint *out, kg_tally *tally,
                            bool *within) {
    const size_t t = targets->points.count;
    const size_t n = solution->factor.n;
    const double tolerance = context->settings.tolerance;
    const bool extended = solution->factor.precision == KG_EXTENDED;
    KG_TRY(kg_require_memory(context, (extended ? 16.0 : 8.0) * (double)t * (double)(t + n),
                             "The joint covariance of the targets", "Ask for fewer at a time."));
    const kg_query query = {.count = t, .targets = targets};
    const kg_tile tile =
        kg_tile_new(scratch, solution, &query, kg_query_error(solution, &query), tolerance, t);
    const kg_wide sigma = {out->covariance, extended ? KG_NEW(scratch, double, t *t) : NULL, t};
    size_t *indices = KG_NEW(scratch, size_t, t);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t j = 0; j < t; j++) {
        indices[j] = j;
    }
    kg_tile_answer(&tile, indices, t, out->answers);
    KG_TRY(form_covariance(context, &tile, sigma));
    kg_tile_sharpen(&tile, indices, t, out->answers);

    if (!solution->problem->system.covariance->proven_valid) {
        allow_for_rounded_input(&solution->factor, t, out->answers);
    }
    double scale = 0;
    for (size_t j = 0; j < t; j++) {
        scale = fmax(scale, fmax(out->answers[j].prior, out->answers[j].variance));
    }
    *within = kg_certified_settle(targets, tolerance, out->answers, tally);
    const double bound = entry_bound(&tile, scale);
    *within = *within && bound <= tolerance * scale;
    tally->roundoff_variance = fmax(tally->roundoff_variance, bound);
    tally->extended += extended ? t : 0;
    for (size_t j = 0; j < t; j++) {
        out->mean[j] = out->answers[j].mean;
        out->covariance[j + j * t] = out->answers[j].variance;
    }
    if (out->weights) {
        kg_wide_copy(n, t, tile.v, (kg_wide){out->weights, NULL, n});
    }
    return KRIGO_OK;
}

krigo_status kg_certified_joint(krigo_context *context, kg_certified *certified,
                                const kg_targets *targets, const kg_joint *out, kg_tally *tally) {
    for (int precision = KG_DOUBLE; precision <= KG_EXTENDED; precision++) {
        const kg_solution *solution = NULL;
        KG_TRY(kg_certified_solution(context, certified, (kg_precision)precision, &solution));
        if (!solution) {
            continue;
        }
        kg_arena scratch = {0};
        kg_tally trial = *tally;
        bool within = false;
        const krigo_status status =
            attempt(context, &scratch, solution, targets, out, &trial, &within);
        kg_arena_free(&scratch);
        if (status != KRIGO_OK || within) {
            *tally = trial;
            return status;
        }
    }
    return kg_certified_refuse(context, certified, targets, NULL);
}
