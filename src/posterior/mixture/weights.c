/* Means as wᵀy, with the bound of docs/internals/roundoff.md, "Other values at the same sites". */
#include "krigo/weights.h"

#include "audit/plausibility.h"
#include "posterior/certified/certified.h"
#include "posterior/mixture/mixture.h"

/* As in certified/bound.c: it covers the rounding in the bound's own formula. */
#define SLACK 1.125

struct krigo_weights {
    kg_arena arena;
    const kg_solution *solution;
    kg_targets targets;
    kg_wide w;         /* one column a target */
    double *residuals; /* ≥ each ‖D⁻¹(Cw − k)‖₂ */
    double prior_sd;   /* the largest of any target */
};

static krigo_status weigh(krigo_context *context, const krigo_posterior *posterior,
                          const krigo_sites *sites, krigo_weights *own) {
    const kg_factor *factor = &own->solution->factor;
    const size_t n = factor->n, t = sites->count;
    kg_arena *arena = &own->arena;
    KG_TRY(kg_require_memory(context, 8.0 * (double)t * (double)n, "The table of weights",
                             "Ask for fewer targets at a time."));
    KG_TRY(
        kg_targets_new(context, arena, posterior->model, posterior->problem, sites, &own->targets));
    const kg_query query = {.count = t, .targets = &own->targets};
    const kg_tile tile =
        kg_tile_new(arena, own->solution, &query, kg_query_error(own->solution, &query),
                    context->settings.tolerance, t);
    size_t *indices = KG_NEW(arena, size_t, t);
    kg_answer *answers = KG_NEW(arena, kg_answer, t);
    own->residuals = KG_NEW(arena, double, t);
    KG_TRY(kg_allocated(context, arena));
    for (size_t j = 0; j < t; j++) {
        indices[j] = j;
    }
    kg_tile_answer(&tile, indices, t, answers);
    kg_tile_sharpen(&tile, indices, t, answers);
    own->w = tile.v;
    for (size_t j = 0; j < t; j++) {
        const kg_sizes *sizes = &tile.sizes[j];
        double squares = 0;
        for (size_t i = 0; i < n; i++) {
            squares += pow(factor->d[i] * kg_wide_get(own->w, i, j).hi, 2);
        }
        own->residuals[j] =
            sqrt((double)n) * sizes->cross_error + factor->spread * factor->gamma * sizes->v_norm +
            (factor->error_norm + factor->gamma * pow(factor->spread, 2)) * sqrt(squares);
        own->prior_sd = fmax(own->prior_sd, sqrt(sizes->prior));
    }
    return KRIGO_OK;
}

krigo_status krigo_weights_new(krigo_context *context, const krigo_posterior *posterior,
                               const krigo_sites *targets, krigo_weights **weights) {
    const kg_problem *problem = posterior->problem;
    const kg_posterior *member = posterior->members[0];
    const kg_solution *solution = NULL;
    *weights = NULL;
    if (member && member->conditioned.method == &kg_certified_method && targets->count > 0 &&
        krigo_model_is_normal(posterior->model) && problem->trend.count == 0 && !problem->data &&
        !problem->unmerged && !posterior->model->variables) {
        KG_TRY(KG_PART(
            context, NULL, 1,
            kg_certified_solution(context, member->conditioned.state, KG_DOUBLE, &solution)));
    }
    if (!solution) {
        return KRIGO_OK;
    }
    kg_arena arena = {0};
    krigo_weights *own = KG_NEW(&arena, krigo_weights, 1);
    KG_TRY(kg_allocated(context, &arena));
    *own = (krigo_weights){.arena = arena, .solution = solution};
    const krigo_status status = weigh(context, posterior, targets, own);
    if (status != KRIGO_OK) {
        krigo_weights_free(own);
        return status;
    }
    *weights = own;
    return KRIGO_OK;
}

void krigo_weights_free(krigo_weights *weights) {
    if (weights) {
        kg_arena_free(&weights->arena);
    }
}

static krigo_status apply(krigo_context *context, const krigo_weights *weights,
                          const double *values, double *y, double *mean, double *bound) {
    const kg_problem *problem = weights->solution->problem;
    const kg_factor *factor = &weights->solution->factor;
    const size_t n = factor->n;
    double squares = 0;
    for (size_t i = 0; i < n; i++) {
        y[i] = values[i] - problem->known_mean[i];
        squares += pow((fabs(y[i]) + problem->value_error) / factor->d[i], 2);
    }
    const double alpha_norm = sqrt(squares) / (factor->floor - factor->error_norm);
    double scale = weights->prior_sd;
    bool finite = true;
    *bound = 0;
    for (size_t j = 0; j < weights->targets.points.count; j++) {
        const double *w = kg_wide_at(weights->w, 0, j).hi;
        mean[j] = weights->targets.known_mean[j] + kg_dot(n, w, y);
        double error = weights->residuals[j] * alpha_norm + weights->targets.mean_error +
                       KG_UNIT * fabs(mean[j]) + KG_UNDERFLOW;
        for (size_t i = 0; i < n; i++) {
            error += fabs(w[i]) * (factor->gamma * fabs(y[i]) + problem->value_error);
        }
        finite = finite && isfinite(error);
        *bound = fmax(*bound, SLACK * error);
        scale = fmax(scale, fabs(mean[j]));
    }
    if (!finite || !(*bound <= context->settings.tolerance * scale)) {
        return KG_REFUSE(context, KRIGO_UNRELIABLE, NULL,
                         "Shared weights cannot give these means to the tolerance. Condition on "
                         "the values themselves.");
    }
    kg_wide_solve(1, KG_AS_IS, n, 1, factor->l, kg_wide_of(y, NULL, n));
    kg_audit_plausibility(context, pow(kg_norm(n, y), 2), n, problem->fitted);
    return KRIGO_OK;
}

krigo_status krigo_weights_apply(krigo_context *context, const krigo_weights *weights,
                                 const double *values, double *mean, double *bound) {
    kg_arena scratch = {0};
    double *y = KG_NEW(&scratch, double, weights->solution->factor.n);
    KG_TRY(kg_allocated(context, &scratch));
    const krigo_status status = apply(context, weights, values, y, mean, bound);
    kg_arena_free(&scratch);
    return status;
}
