#include "support/check.h"

#include "krigo/condition.h"

#include <gmp.h>

#include <flint/fmpq_mat.h>

enum { MOST = 12 };

typedef struct {
    double mean[MOST], covariance[MOST * MOST], weights[MOST * MOST];
    krigo_conditioned result;
} outcome;

#define MATRIX(rows, columns, ...) ((krigo_matrix){rows, columns, (double[]){__VA_ARGS__}, NULL, 0})

static krigo_status condition(krigo_context *context, const krigo_blocks *blocks, outcome *out) {
    krigo_context_clear(context);
    out->result = (krigo_conditioned){
        .mean = out->mean, .covariance = out->covariance, .weights = out->weights};
    return krigo_condition(context, blocks, &out->result);
}

static double distance_to(double value, const fmpq_t exact) {
    mpq_t given;
    mpq_t wanted;
    mpq_inits(given, wanted, NULL);
    mpq_set_d(given, value);
    fmpz_get_mpz(mpq_numref(wanted), fmpq_numref(exact));
    fmpz_get_mpz(mpq_denref(wanted), fmpq_denref(exact));
    mpq_sub(given, given, wanted);
    const double distance = fabs(mpq_get_d(given));
    mpq_clears(given, wanted, NULL);
    return distance;
}

/* Hilbert's matrix, times the lcm of 1 … 23 so that doubles hold it exactly. Its last row is the
 * target's. */
static void hilbert_matrices_agree_with_exact_fractions(void **state) {
    const slong lcm = 5354228880;
    for (slong n = 2; n < MOST; n++) {
        double kxx[MOST * MOST];
        double cross[MOST];
        double y[MOST];
        fmpq_mat_t system, right, solved;
        fmpq_mat_init(system, n, n);
        fmpq_mat_init(right, n, 1);
        fmpq_mat_init(solved, n, 1);
        for (slong i = 0; i < n; i++) {
            for (slong j = 0; j <= n; j++) {
                const slong entry = lcm / (i + j + 1);
                *(j < n ? &kxx[i * n + j] : &cross[i]) = (double)entry;
                fmpq_set_si(j < n ? fmpq_mat_entry(system, i, j) : fmpq_mat_entry(right, i, 0),
                            entry, 1);
            }
            y[i] = (double)(i % 3);
        }
        assert_true(fmpq_mat_solve(solved, system, right));
        const slong prior = lcm / (2 * n + 1);
        fmpq_t mean, variance, term;
        fmpq_init(mean);
        fmpq_init(variance);
        fmpq_init(term);
        fmpq_set_si(variance, prior, 1);
        for (slong i = 0; i < n; i++) {
            fmpq_set_si(term, i % 3, 1);
            fmpq_addmul(mean, fmpq_mat_entry(solved, i, 0), term);
            fmpq_submul(variance, fmpq_mat_entry(solved, i, 0), fmpq_mat_entry(right, i, 0));
        }
        const krigo_blocks blocks = {.kxx = {n, n, kxx, NULL, 0},
                                     .ksx = {1, n, cross, NULL, 0},
                                     .kss = MATRIX(1, 1, (double)prior),
                                     .y = {n, 1, y, NULL, 0},
                                     .noise_sd = &(double){0}};
        outcome out;
        assert_ok(*state, condition(*state, &blocks, &out));
        assert_true(distance_to(out.mean[0], mean) <= out.result.roundoff_mean);
        assert_true(distance_to(out.covariance[0], variance) <= out.result.roundoff_variance);
        assert_true(n > 4 || !out.result.extended);
        assert_true(n < 11 || out.result.extended);
        fmpq_clear(mean);
        fmpq_clear(variance);
        fmpq_clear(term);
        fmpq_mat_clear(system);
        fmpq_mat_clear(right);
        fmpq_mat_clear(solved);
    }
    flint_cleanup();
}

static void amplification_is_put_in_words(void **state) {
    const krigo_blocks blocks = {.kxx = MATRIX(2, 2, 1, 1, 1, 1.01),
                                 .ksx = MATRIX(1, 2, 1, 0),
                                 .kss = MATRIX(1, 1, 102),
                                 .y = MATRIX(1, 2, 1, 1.001),
                                 .noise_sd = &(double){0}};
    outcome out;
    assert_ok(*state, condition(*state, &blocks, &out));
    assert_near(out.mean[0], 0.9, 1e-12);
    assert_int_equal(finding_named(*state, "sensitivity").verdict, KRIGO_WARN);
    assert_mentions(finding_named(*state, "sensitivity").message, "by 0.001 moves");
    assert_mentions(finding_named(*state, "sensitivity").message, "by 0.101");
}

static void repeated_exact_observations_must_agree(void **state) {
    krigo_blocks blocks = {.kxx = MATRIX(2, 2, 1, 1, 1, 1),
                           .ksx = MATRIX(1, 2, 0.5, 0.5),
                           .kss = MATRIX(1, 1, 1),
                           .y = MATRIX(2, 1, 3, 3),
                           .noise_sd = &(double){0}};
    outcome out;
    assert_ok(*state, condition(*state, &blocks, &out));
    assert_near(out.mean[0], 1.5, 0);
    assert_near(out.weights[0], 0.5, 0);
    assert_near(out.weights[1], 0, 0);
    blocks.y = MATRIX(2, 1, 3, 3.1);
    assert_status(*state, condition(*state, &blocks, &out), KRIGO_INVALID_MODEL);
    assert_mentions(krigo_message(*state), "observations 1 and 2");
}

static void a_square_transposed_cross_covariance_is_suspected(void **state) {
    const krigo_blocks blocks = {.kxx = MATRIX(2, 2, 100, 0, 0, 1),
                                 .ksx = MATRIX(2, 2, 0, 50, 0, 0),
                                 .kss = MATRIX(2, 2, 1, 0, 0, 100),
                                 .y = MATRIX(2, 1, 1, 2),
                                 .noise_sd = &(double){1}};
    outcome out;
    assert_status(*state, condition(*state, &blocks, &out), KRIGO_INVALID_MODEL);
    assert_mentions(krigo_message(*state), "transposed it would be valid");
}

/* K_XX = diag(1, 4), so that each mistake's result can be written down. */
static void each_usual_mistake_is_named(void **state) {
    static const struct {
        double r, cross[2], taken, given, added;
        const char *named;
    } claims[] = {
        {0.25, {0.5, 0.2}, 1, 10, 0, "is right"},
        {0, {0.5, 0.2}, 1, 10, 0, "noise was left out"},
        {0.25, {0.5, 0.2}, 1, 10, 0.25, "added to the targets"},
        {0.5, {0.5, 0.2}, 1, 10, 0, "sd was used as a variance"},
        {0.25, {0.5, 0.2}, 0, 0, 0, "prior mean was ignored"},
        {0.25, {0.2, 0.5}, 1, 10, 0, "was transposed"},
        {0.253, {0.5, 0.2}, 1, 10, 0, "jitter of 0.003"},
        {0.25, {0.1, 0.9}, 1, 10, 0, "None of the usual"},
    };
    for (size_t i = 0; i < sizeof claims / sizeof *claims; i++) {
        const double w[] = {claims[i].cross[0] / (4 + claims[i].r),
                            claims[i].cross[1] / (1 + claims[i].r)};
        const krigo_blocks blocks = {
            .kxx = MATRIX(2, 2, 1, 0, 0, 4),
            .ksx = MATRIX(2, 2, 0, 0.5, 0.2, 0),
            .kss = MATRIX(2, 2, 1, 0, 0, 1),
            .y = MATRIX(2, 1, 3, 7),
            .mean_x = MATRIX(2, 1, 1, 1),
            .mean_s = MATRIX(2, 1, 10, 10),
            .noise_sd = &(double){0.5},
            .claimed_mean = MATRIX(2, 1, claims[i].given + w[0] * (7 - claims[i].taken),
                                   claims[i].given + w[1] * (3 - claims[i].taken)),
            .claimed_cov = MATRIX(2, 2, 1 - w[0] * claims[i].cross[0] + claims[i].added, 0, 0,
                                  1 - w[1] * claims[i].cross[1] + claims[i].added)};
        outcome out;
        assert_ok(*state, condition(*state, &blocks, &out));
        assert_mentions(finding_named(*state, "claim").message, claims[i].named);
        assert_int_equal(out.result.claim_agrees, i == 0);
    }
}

static void no_observations_give_the_prior(void **state) {
    krigo_blocks blocks = {.kss = MATRIX(2, 2, 4, 1, 1, 9),
                           .mean_s = MATRIX(2, 1, 5, -6),
                           .target_noise_sd = 0.5,
                           .claimed_cov = MATRIX(1, 2, 4, 9)};
    outcome out;
    assert_ok(*state, condition(*state, &blocks, &out));
    assert_memory_equal(out.mean, ((double[]){5, -6}), 2 * sizeof(double));
    assert_memory_equal(out.covariance, ((double[]){4.25, 1, 1, 9.25}), 4 * sizeof(double));
    assert_mentions(finding_named(*state, "claim").message, "targets' noise was left out");

    blocks.y = MATRIX(1, 1, 3);
    assert_status(*state, condition(*state, &blocks, &out), KRIGO_INVALID_INPUT);
    assert_mentions(krigo_message(*state), "y is 1 × 1 but must be empty");
    blocks = (krigo_blocks){.kss = MATRIX(2, 2, 1, 2, 2, 1)};
    assert_status(*state, condition(*state, &blocks, &out), KRIGO_INVALID_MODEL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(hilbert_matrices_agree_with_exact_fractions),
        test_with_context(amplification_is_put_in_words),
        test_with_context(repeated_exact_observations_must_agree),
        test_with_context(a_square_transposed_cross_covariance_is_suspected),
        test_with_context(each_usual_mistake_is_named),
        test_with_context(no_observations_give_the_prior),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
