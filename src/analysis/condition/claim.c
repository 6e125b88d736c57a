/* Another program's result is compared with the true one, and then with what each usual mistake
 * would have given. Those are computed in plain doubles, as that program will have done. */
#include "analysis/condition/blocks.h"

#include "numeric/dense.h"

#include <string.h>

/* A mistake is named if it explains all but this share of the claim's error. */
#define UNEXPLAINED 0.02

typedef struct {
    const char *cause;
    enum { R_AS_STATED, R_LEFT_OUT, R_ROOTED, R_SQUARED } noise;
    bool noise_at_targets;
    bool target_noise_left_out;
    bool mean_not_subtracted;
    bool mean_not_added;
    bool transposed;
    bool sd_reported;
    double jitter;
} mistake;

static const mistake usual_mistakes[] = {
    {"the noise was left out, and K_XX solved with in place of K_XX + R", .noise = R_LEFT_OUT},
    {"the noise was added to the targets, so that it describes new readings and not the field",
     .noise_at_targets = true},
    {"the targets' noise was left out, so that it describes the field and not new readings",
     .target_noise_left_out = true},
    {"the noise sd was used as a variance", .noise = R_ROOTED},
    {"the noise variance was used as an sd, and so squared again", .noise = R_SQUARED},
    {"it gives each target's sd in place of its variance", .sd_reported = true},
    {"the prior mean was ignored", .mean_not_subtracted = true, .mean_not_added = true},
    {"the prior mean was not subtracted from the observations", .mean_not_subtracted = true},
    {"the prior mean was not added back at the targets", .mean_not_added = true},
    {"the cross-covariance was transposed", .transposed = true},
};

typedef struct {
    krigo_context *context;
    const kg_blocks *blocks;
    const krigo_blocks *given;
    double mean_slack, covariance_slack; /* differences that count as agreement */
    double *c, *solved, *mean, *covariance;
} inquiry;

/* The largest difference from the claim, which may hold only every `stride`-th value. */
static double distance(const krigo_matrix *claim, const double *values, size_t stride) {
    double largest = 0;
    for (size_t i = 0; claim->values && i < claim->rows * claim->columns; i++) {
        const double gap = fabs(claim->values[i] - values[i * stride]);
        largest = isnan(gap) ? INFINITY : fmax(largest, gap);
    }
    return largest;
}

static double covariance_distance(const inquiry *q, const double *covariance) {
    const krigo_matrix *claim = &q->given->claimed_cov;
    return distance(claim, covariance, claim->rows == claim->columns ? 1 : q->blocks->t + 1);
}

/* At most 1 if the claim agrees with this result. */
static double mismatch(const inquiry *q, const double *mean, const double *covariance) {
    return fmax(distance(&q->given->claimed_mean, mean, 1) / q->mean_slack,
                covariance_distance(q, covariance) / q->covariance_slack);
}

static double mistaken_noise(const kg_noise *noise, const mistake *error, size_t i, size_t j) {
    if (error->noise == R_LEFT_OUT) {
        return 0;
    }
    if (i != j) {
        return noise->matrix ? noise->matrix[i + j * noise->order] : 0;
    }
    const double variance = kg_noise_variance(noise, i);
    return error->noise == R_ROOTED    ? sqrt(variance)
           : error->noise == R_SQUARED ? variance * variance
                                       : variance;
}

/* Writes L⁻¹[K_X* y] to q->solved; false if the mistaken matrix has no factor. */
static bool solve_mistaken(const inquiry *q, const mistake *error) {
    const kg_blocks *b = q->blocks;
    const size_t n = b->n;
    const size_t order = n + b->t;
    for (size_t j = 0; j < n; j++) {
        for (size_t i = j; i < n; i++) {
            q->c[i + j * n] = b->joint[i + j * order] + mistaken_noise(&b->noise, error, i, j);
        }
        q->c[j + j * n] += error->jitter;
        for (size_t s = 0; s < b->t; s++) {
            q->solved[j + s * n] =
                error->transposed ? b->joint[s + (n + j) * order] : b->joint[j + (n + s) * order];
        }
        q->solved[j + b->t * n] = b->y[j] - (error->mean_not_subtracted ? 0 : b->mean_x[j]);
    }
    if (kg_cholesky(kg_threads(q->context), n, q->c, n) < n) {
        return false;
    }
    kg_trsm(kg_threads(q->context), KG_LEFT, KG_AS_IS, n, b->t + 1, q->c, n, q->solved, n);
    return true;
}

static double mismatch_under(const inquiry *q, const mistake *error) {
    const kg_blocks *b = q->blocks;
    const size_t n = b->n;
    const size_t t = b->t;
    if ((error->transposed && n != t) || !solve_mistaken(q, error)) {
        return INFINITY;
    }
    for (size_t s = 0; s < t; s++) {
        q->mean[s] = (error->mean_not_added ? 0 : b->mean_s[s]) +
                     kg_dot(n, q->solved + s * n, q->solved + t * n);
        memcpy(q->covariance + s * t, b->joint + n + (n + s) * (n + t), t * sizeof(double));
    }
    kg_syrk(kg_threads(q->context), KG_TRANSPOSED, t, n, -1, q->solved, n, 1, q->covariance, t);
    for (size_t s = 0; s < t; s++) {
        double *column = q->covariance + s * t;
        column[s] += error->target_noise_left_out ? 0 : b->target_noise_sd * b->target_noise_sd;
        for (size_t i = s; error->noise_at_targets && i < (n == t ? t : s + 1); i++) {
            column[i] +=
                n == t ? mistaken_noise(&b->noise, error, i, s) : kg_noise_variance(&b->noise, 0);
        }
        column[s] = error->sd_reported ? sqrt(fmax(column[s], 0)) : column[s];
    }
    kg_mirror_lower(t, q->covariance, t);
    return mismatch(q, q->mean, q->covariance);
}

/* Scans the jitter's logarithm, then closes in on the best by halving the step. */
static krigo_status best_jitter(const inquiry *q, mistake *error, double *least) {
    enum { SCAN = 36, HALVINGS = 14 };
    const size_t order = q->blocks->n + q->blocks->t;
    double scale = 0;
    for (size_t i = 0; i < q->blocks->n; i++) {
        scale = fmax(scale, q->blocks->joint[i + i * order]);
    }
    *least = INFINITY;
    error->jitter = scale;
    for (int i = 0; i < SCAN + 2 * HALVINGS; i++) {
        KG_TRY(kg_progress(q->context, "examining the claim", i / (SCAN + 2.0 * HALVINGS)));
        const double step = ldexp(i % 2 ? -0.25 : 0.25, (SCAN - i) / 2);
        const double amount =
            i < SCAN ? scale * pow(10, 1 - i / 2.0) : error->jitter * pow(10, step);
        const double found = mismatch_under(q, &(mistake){.noise = error->noise, .jitter = amount});
        if (found < *least) {
            *least = found;
            error->jitter = amount;
        }
    }
    return KRIGO_OK;
}

static krigo_status name_mistake(inquiry *q, kg_arena *scratch, double error) {
    const size_t n = q->blocks->n;
    const size_t t = q->blocks->t;
    q->c = KG_NEW(scratch, double, n *n);
    q->solved = KG_NEW(scratch, double, n *(t + 1));
    q->mean = KG_NEW(scratch, double, t);
    q->covariance = KG_NEW(scratch, double, t *t);
    KG_TRY(kg_allocated(q->context, scratch));
    const char *cause = NULL;
    double best = INFINITY;
    for (size_t i = 0; i < KG_COUNT(usual_mistakes); i++) {
        const double left = mismatch_under(q, &usual_mistakes[i]);
        if (left < best) {
            best = left;
            cause = usual_mistakes[i].cause;
        }
    }
    const double explained = fmax(1, UNEXPLAINED * error);
    mistake jittered = {.noise = R_AS_STATED};
    double left = INFINITY;
    KG_TRY(best > 1 && n > 0 ? best_jitter(q, &jittered, &left) : KRIGO_OK);
    if (fmin(best, left) > explained && (q->blocks->noise.sd > 0 || q->blocks->noise.matrix)) {
        jittered.noise = R_LEFT_OUT; /* as a library's default does, if the noise is never passed */
        KG_TRY(best_jitter(q, &jittered, &left));
    }
    if (!isfinite(error) || fmin(best, left) > explained) {
        kg_note(q->context, "claim_unexplained", "None of the usual mistakes reproduces it.");
    } else if (best <= fmax(1, 2 * left)) {
        kg_note(q->context, "claim_mistake", "It is what comes out if %s.", cause);
    } else {
        kg_note(q->context, "claim_jitter",
                "It is what comes out if %sa jitter of %.2g was added to the diagonal of K_XX.",
                jittered.noise == R_LEFT_OUT ? "the noise was left out, and " : "",
                jittered.jitter);
    }
    return KRIGO_OK;
}

/* The tolerance and our own bound, or the claim's last printed digit if that is coarser. Short
 * numbers may well be exact, so fewer than four digits excuse no more than four would. */
static double slack(const krigo_matrix *claim, double allowed) {
    double largest = 0;
    for (size_t i = 0; claim->values && claim->digits && i < claim->rows * claim->columns; i++) {
        largest = fmax(largest, isfinite(claim->values[i]) ? fabs(claim->values[i]) : 0);
    }
    const double step = pow(10, floor(log10(largest)) + 1 - fmax(claim->digits, 4));
    return fmax(allowed + step / 2, 1e-300);
}

krigo_status kg_judge_claim(krigo_context *context, const kg_blocks *blocks,
                            const krigo_blocks *given, krigo_conditioned *result) {
    const size_t order = blocks->n + blocks->t;
    double prior = 0;
    double largest_mean = 0;
    for (size_t s = 0; s < blocks->t; s++) {
        prior = fmax(prior, blocks->joint[(blocks->n + s) * (order + 1)]);
        largest_mean = fmax(largest_mean, fabs(result->mean[s]));
    }
    const double tolerance = context->settings.tolerance;
    inquiry q = {.context = context, .blocks = blocks, .given = given};
    q.mean_slack = slack(&given->claimed_mean,
                         result->roundoff_mean + tolerance * fmax(sqrt(prior), largest_mean));
    q.covariance_slack = slack(&given->claimed_cov, result->roundoff_variance + tolerance * prior);
    const double error = mismatch(&q, result->mean, result->covariance);
    result->claim_agrees = error <= 1;
    kg_note(context, result->claim_agrees ? "claim_right" : "claim_wrong",
            "The claimed result is %s.",
            result->claim_agrees ? "right, to the tolerance and its printed digits" : "wrong");
    if (given->claimed_mean.values) {
        kg_note(context, "claim_mean_error", "Its mean is off by up to %.3g.",
                distance(&given->claimed_mean, result->mean, 1));
    }
    if (given->claimed_cov.values) {
        kg_note(context, "claim_covariance_error", "Its covariance is off by up to %.3g.",
                covariance_distance(&q, result->covariance));
    }
    kg_arena scratch = {0};
    const krigo_status status = result->claim_agrees ? KRIGO_OK : name_mistake(&q, &scratch, error);
    kg_arena_free(&scratch);
    return status;
}
