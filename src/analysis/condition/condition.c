#include "analysis/condition/blocks.h"

#include "audit/eigenvalues.h"
#include "base/text.h"
#include "model/problem_merge.h"
#include "posterior/certified/certified.h"

#include <string.h>

static krigo_status pose(krigo_context *context, kg_arena *arena, const kg_blocks *blocks,
                         kg_problem *problem, kg_targets *targets) {
    const size_t n = blocks->n;
    const kg_covariance *covariance = NULL;
    kg_points points;
    KG_TRY(kg_covariance_of_matrix(context, arena, n + blocks->t, blocks->joint, &covariance,
                                   &points));
    const kg_wide y = kg_wide_new(arena, KG_EXTENDED, n, 1);
    size_t *origin = KG_NEW(arena, size_t, n);
    size_t *kept = KG_NEW(arena, size_t, n);
    bool *redundant = KG_NEW(arena, bool, n);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < n; i++) {
        kg_wide_set(y, i, 0, kg_two_sum(blocks->y[i], -blocks->mean_x[i]));
        origin[i] = i;
    }
    kg_arena scratch = {0};
    const krigo_status status = kg_mark_redundant(context, blocks, y, &scratch, redundant);
    kg_arena_free(&scratch);
    KG_TRY(status);
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        if (!redundant[i]) {
            kept[count++] = i;
        }
    }
    *problem = (kg_problem){.system = {covariance, kg_points_slice(&points, 0, n), blocks->noise},
                            .z = {.width = 1, .values = y.hi},
                            .z_low = y.lo,
                            .known_mean = blocks->mean_x,
                            .origin = origin};
    *targets = (kg_targets){.points = kg_points_slice(&points, n, blocks->t),
                            .known_mean = blocks->mean_s};
    if (count == n) {
        return KRIGO_OK;
    }
    kg_note(context, "observations_redundant",
            "%zu exact observation%s only repeat%s what is known, and get%s no weight.", n - count,
            kg_plural(n - count), n - count == 1 ? "s" : "", n - count == 1 ? "s" : "");
    if (count == 0) {
        problem->system.points.count = 0;
        return KRIGO_OK;
    }
    return kg_problem_keep(context, arena, kept, count, problem);
}

/* An ill-conditioned K_XX can magnify a defect that is mere round-off in the joint matrix. */
static krigo_status check_posterior(krigo_context *context, kg_arena *arena,
                                    const kg_blocks *blocks, const krigo_conditioned *result) {
    const size_t order = blocks->n + blocks->t;
    double prior = 0;
    for (size_t s = blocks->n; s < order; s++) {
        prior = fmax(prior, blocks->joint[s + s * order]);
    }
    kg_eigenvalues spectrum;
    KG_TRY(kg_eigenvalues_new(context, arena, blocks->t, result->covariance, &spectrum));
    const double own =
        (double)blocks->t * (result->roundoff_variance + 8 * KG_UNIT * prior) + 1e-300;
    const double allowed = own + context->settings.tolerance * prior;
    bool definite = false;
    KG_TRY(kg_eigenvalues_above(&spectrum, own, &definite));
    if (definite) {
        kg_note(context, "posterior_semidefinite",
                "The posterior covariance is symmetric, and positive semidefinite to within its "
                "round-off bound.");
        return KRIGO_OK;
    }
    KG_TRY(kg_eigenvalues_above(&spectrum, allowed, &definite));
    if (!definite) {
        return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_OUTPUT,
                         "The posterior covariance is not positive semidefinite: K_XX is so near "
                         "singular that it magnifies the rounding in the given matrices. State a "
                         "noise above zero, or give points and a kernel instead of matrices.");
    }
    kg_note(context, "posterior_nearly_semidefinite",
            "The posterior covariance is symmetric. The rounding in the given matrices leaves it a "
            "negative eigenvalue, but none below %.2g.",
            -allowed);
    return KRIGO_OK;
}

static void hand_over(const kg_blocks *blocks, const kg_problem *problem, const kg_joint *joint,
                      kg_tally *tally, krigo_conditioned *result) {
    const size_t used = problem->system.points.count;
    const kg_dd noise = kg_two_product(blocks->target_noise_sd, blocks->target_noise_sd);
    const double adding = 2 * KG_UNIT * noise.hi;
    for (size_t s = 0; s < blocks->t; s++) {
        double *variance = &result->covariance[s + s * blocks->t];
        *variance = kg_dd_add(kg_dd_of(*variance), noise).hi;
        if (result->mean_bound) {
            result->mean_bound[s] = joint->answers[s].mean_bound;
        }
        if (result->variance_bound) {
            result->variance_bound[s] = joint->answers[s].variance_bound + adding;
        }
        if (result->weights) {
            memset(result->weights + s * blocks->n, 0, blocks->n * sizeof(double));
            for (size_t i = 0; i < used; i++) {
                result->weights[s * blocks->n + problem->origin[i]] = joint->weights[s * used + i];
            }
        }
    }
    tally->roundoff_variance += adding;
    result->roundoff_variance = tally->roundoff_variance;
    result->roundoff_mean = tally->roundoff_mean;
    result->extended = tally->extended > 0;
}

static krigo_status solve(krigo_context *context, const kg_problem *problem,
                          const kg_targets *targets, const kg_joint *joint, kg_tally *tally) {
    kg_certified *certified = NULL;
    KG_TRY(kg_certified_new(context, problem, targets, NULL, &certified));
    const krigo_status status = kg_certified_joint(context, certified, targets, joint, tally);
    kg_certified_free(certified);
    return status;
}

/* For no observations, or none that tell anything. A variance of K_** may be negative by round-off.
 */
static void keep_prior(const kg_blocks *blocks, const kg_joint *joint, kg_tally *tally) {
    const size_t t = blocks->t;
    for (size_t s = 0; s < t; s++) {
        double *column = joint->covariance + s * t;
        memcpy(column, blocks->joint + blocks->n + (blocks->n + s) * (blocks->n + t),
               t * sizeof *column);
        joint->mean[s] = blocks->mean_s[s];
        if (column[s] < 0) {
            joint->answers[s].variance_bound = -column[s];
            tally->roundoff_variance = fmax(tally->roundoff_variance, -column[s]);
            tally->zeroed++;
            column[s] = 0;
        }
    }
}

static krigo_status condition(krigo_context *context, kg_arena *arena, const krigo_blocks *given,
                              krigo_conditioned *result) {
    kg_blocks blocks;
    kg_problem problem;
    kg_targets targets;
    KG_TRY(kg_blocks_new(context, arena, given, &blocks));
    KG_TRY(pose(context, arena, &blocks, &problem, &targets));
    const kg_joint joint = {result->mean, result->covariance,
                            KG_NEW(arena, double, blocks.t *blocks.n),
                            KG_NEW(arena, kg_answer, blocks.t)};
    KG_TRY(kg_allocated(context, arena));
    kg_tally tally = {0};
    if (problem.system.points.count > 0) {
        KG_TRY(solve(context, &problem, &targets, &joint, &tally));
    } else {
        keep_prior(&blocks, &joint, &tally);
    }
    result->roundoff_variance = tally.roundoff_variance;
    KG_TRY(check_posterior(context, arena, &blocks, result));
    hand_over(&blocks, &problem, &joint, &tally, result);
    kg_certified_finish(context, &problem, &tally);
    if (result->extended && blocks.kxx_singular) {
        kg_note(
            context, "sensitive_to_matrix",
            "The result is exact for the numbers given, but K_XX is so near singular that their "
            "last digits may decide it. If they were rounded from a kernel, predict from the "
            "points and the kernel instead.");
    }
    result->claim_agrees = true;
    return given->claimed_mean.values || given->claimed_cov.values
               ? kg_judge_claim(context, &blocks, given, result)
               : KRIGO_OK;
}

krigo_status krigo_condition(krigo_context *context, const krigo_blocks *blocks,
                             krigo_conditioned *result) {
    kg_arena arena = {0};
    const krigo_status status =
        KG_PART(context, NULL, 1, condition(context, &arena, blocks, result));
    kg_arena_free(&arena);
    return status;
}
