/* The exact posterior through the public calls, at sizes where it works in tiles and passes. */
#include "support/check.h"
#include "support/random_problem.h"

#include "posterior/posterior.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 300, T = 6000 };

static double sites[2 * N], values[N], places[2 * T];
static const krigo_readings readings = {
    .sites = {.count = N, .dimensions = 2, .coordinates = sites}, .values = values};

static void scatter(void) {
    kg_random random = kg_random_new(3, 0);
    for (size_t i = 0; i < KG_COUNT(places); i++) {
        places[i] = kg_random_uniform(&random);
    }
    for (size_t i = 0; i < N; i++) {
        sites[2 * i] = kg_random_uniform(&random);
        sites[2 * i + 1] = kg_random_uniform(&random);
        values[i] = sin(5 * sites[2 * i]) * sites[2 * i + 1] + 0.01 * kg_random_normal(&random);
    }
}

static krigo_status condition(krigo_context *context, const char *kernel, double noise_sd,
                              krigo_posterior **posterior) {
    const krigo_model_spec spec = {
        .dimensions = 2, .kernel = kernel, .noise = KRIGO_NOISE_SD, .noise_sd = noise_sd};
    const krigo_sites probes = {.count = 50, .dimensions = 2, .coordinates = places};
    const krigo_engine_options exact = {.engine = KRIGO_ENGINE_EXACT, .probes = &probes};
    krigo_model *model = NULL;
    assert_ok(context, krigo_model_new(context, &spec, &model));
    const krigo_status status = krigo_posterior_new(context, model, &readings, &exact, posterior);
    krigo_model_free(model);
    return status;
}

typedef struct {
    const krigo_posterior *posterior;
    size_t first, count;
    krigo_status status;
    krigo_tally tally;
    double mean[T], sd[T], mean_bound[T], variance_bound[T];
} batch;

static void *predict(void *data) {
    batch *b = data;
    const krigo_sites targets = {
        .count = b->count, .dimensions = 2, .coordinates = places + 2 * b->first};
    const krigo_predictions out = {.mean = b->mean,
                                   .sd = b->sd,
                                   .mean_bound = b->mean_bound,
                                   .variance_bound = b->variance_bound};
    krigo_context *context = krigo_context_new(NULL);
    b->tally = (krigo_tally){0};
    b->status = krigo_predict(context, b->posterior, &targets, &out, &b->tally);
    krigo_context_free(context);
    return NULL;
}

static void a_target_gets_the_same_answer_alone_as_in_a_crowd(void **state) {
    static batch crowd;
    static batch alone;
    const double noises[] = {0.1, 0};
    for (size_t k = 0; k < KG_COUNT(noises); k++) {
        krigo_posterior *posterior = NULL;
        assert_ok(*state,
                  condition(*state, "matern32(variance=1, length=1)", noises[k], &posterior));
        crowd.posterior = alone.posterior = posterior;
        crowd.count = T;
        predict(&crowd);
        assert_int_equal(crowd.status, KRIGO_OK);
        for (size_t i = 0; i < T; i += 299) {
            alone.first = i;
            alone.count = 1;
            predict(&alone);
            assert_near(crowd.mean[i], alone.mean[0], crowd.mean_bound[i] + alone.mean_bound[0]);
            assert_near(pow(crowd.sd[i], 2), pow(alone.sd[0], 2),
                        crowd.variance_bound[i] + alone.variance_bound[0]);
        }
        krigo_posterior_free(posterior);
    }
}

/* The model is one for which the threads race to build the extended factor. */
static void threads_that_share_a_posterior_get_the_same_numbers(void **state) {
    static batch batches[4];
    pthread_t threads[KG_COUNT(batches)];
    krigo_posterior *posterior = NULL;
    assert_ok(*state, condition(*state, "gaussian(variance=1, length=0.3)", 1e-5, &posterior));
    for (size_t i = 0; i < KG_COUNT(batches); i++) {
        batches[i].posterior = posterior;
        batches[i].count = 100;
    }
    for (size_t i = 1; i < KG_COUNT(batches); i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, predict, &batches[i]), 0);
    }
    for (size_t i = 1; i < KG_COUNT(batches); i++) {
        pthread_join(threads[i], NULL);
    }
    predict(&batches[0]);
    assert_true(kg_tally_from(&batches[0].tally).extended > 0);
    for (size_t i = 1; i < KG_COUNT(batches); i++) {
        assert_int_equal(batches[i].status, KRIGO_OK);
        assert_memory_equal(batches[i].mean, batches[0].mean, sizeof batches->mean);
        assert_memory_equal(batches[i].sd, batches[0].sd, sizeof batches->sd);
    }
    krigo_posterior_free(posterior);
}

static int child_status = -1;
static const kg_gauge *gauge;

/* The call that reports is left half done in the child, as another thread's would be. */
static bool fork_and_predict(void *data, const char *stage, double fraction) {
    (void)stage, (void)fraction; /* which are those of the whole call */
    const kg_gauge_part *part = &gauge->parts[gauge->depth - 1];
    if (child_status == -1 && part->loop.stage &&
        strstr(part->loop.stage, "factoring in extended") && part->loop.fraction > 0.5) {
        batch *b = data;
        if (fork() == 0) {
            alarm(30);
            predict(b);
            _exit(b->status != KRIGO_OK || kg_tally_from(&b->tally).extended == 0);
        }
        wait(&child_status);
    }
    return true;
}

static void a_child_forked_amid_the_extended_factor_builds_its_own(void **state) {
    static batch child = {.count = 100};
    static double mean[100], sd[100];
    krigo_posterior *posterior = NULL;
    assert_ok(*state, condition(*state, "gaussian(variance=1, length=0.3)", 1e-5, &posterior));
    child.posterior = posterior;
    krigo_context *context =
        krigo_context_new(&(krigo_settings){.progress = fork_and_predict, .progress_data = &child});
    gauge = context->gauge;
    const krigo_sites targets = {.count = 100, .dimensions = 2, .coordinates = places};
    assert_ok(context, krigo_predict(context, posterior, &targets,
                                     &(krigo_predictions){.mean = mean, .sd = sd}, NULL));
    assert_int_equal(child_status, 0);
    krigo_context_free(context);
    krigo_posterior_free(posterior);
}

static void the_noise_that_a_refusal_offers_works(void **state) {
    static batch after = {.count = 50};
    const char *kernel = "gaussian(variance=1, length=2)";
    krigo_posterior *posterior = NULL;
    assert_status(*state, condition(*state, kernel, 0, &posterior), KRIGO_UNRELIABLE);
    assert_mentions(krigo_message(*state), "The model is valid");
    const double offered =
        strtod(strstr(krigo_message(*state), "--noise-sd ") + strlen("--noise-sd "), NULL);
    assert_true(offered > 0 && offered < 1e-8);
    assert_ok(*state, condition(*state, kernel, offered, &posterior));
    after.posterior = posterior;
    predict(&after);
    assert_int_equal(after.status, KRIGO_OK);
    krigo_posterior_free(posterior);
}

static void a_problem_too_large_for_memory_is_refused_with_its_size(void **state) {
    (void)state;
    krigo_context *context = krigo_context_new(&(krigo_settings){.memory_limit = 100000});
    krigo_posterior *posterior = NULL;
    assert_status(context, condition(context, "matern32(variance=1, length=1)", 1, &posterior),
                  KRIGO_INVALID_INPUT);
    assert_mentions(krigo_message(context), "0.00072 GB");
    krigo_context_free(context);
}

static bool stop_when_predicting(void *data, const char *stage, double fraction) {
    (void)data;
    return strcmp(stage, "predicting") != 0 || fraction < 0.1;
}

static void the_progress_callback_can_cancel(void **state) {
    static double mean[T];
    krigo_posterior *posterior = NULL;
    assert_ok(*state, condition(*state, "matern32(variance=1, length=1)", 1, &posterior));
    krigo_context *context =
        krigo_context_new(&(krigo_settings){.threads = 1, .progress = stop_when_predicting});
    const krigo_sites targets = {.count = T, .dimensions = 2, .coordinates = places};
    assert_status(
        context,
        krigo_predict(context, posterior, &targets, &(krigo_predictions){.mean = mean}, NULL),
        KRIGO_CANCELLED);
    krigo_context_free(context);
    krigo_posterior_free(posterior);
}

/* Predicts the last reading's site from the others; false if that is refused. */
static bool predict_last(krigo_context *context, const krigo_model *model,
                         const random_problem *problem, double *mean, double *variance) {
    static double noise[MOST_READINGS * MOST_READINGS];
    krigo_readings rest = problem->readings;
    const size_t n = --rest.sites.count;
    for (size_t i = 0; i < n * n; i++) {
        noise[i] = problem->noise_matrix[i / n * (n + 1) + i % n];
    }
    rest.noise_covariance = noise;
    const krigo_covariate covariates[] = {{"height", problem->numbers + n, NULL},
                                          {"soil", NULL, problem->labels + n}};
    krigo_sites last = problem->targets;
    last.count = 1;
    last.coordinates = problem->coordinates + n * last.dimensions;
    last.covariates = covariates;
    krigo_posterior *posterior = NULL;
    const bool answered =
        krigo_posterior_new(context, model, &rest, NULL, &posterior) == KRIGO_OK &&
        krigo_predict_joint(context, posterior, &last, mean, variance) == KRIGO_OK;
    krigo_posterior_free(posterior);
    return answered;
}

static void leaving_one_out_in_closed_form_equals_doing_it(void **state) {
    static random_problem problem;
    size_t compared = 0;
    for (size_t number = 0; number < 150; number++) {
        kg_random random = kg_random_new(7, number);
        draw_problem(&random, &problem);
        const size_t n = problem.readings.sites.count;
        krigo_model *model = NULL;
        kg_posterior *posterior = NULL;
        double means[MOST_READINGS];
        double variances[MOST_READINGS];
        const kg_moments out = {.mean = means, .variance = variances};
        double mean = 0;
        double variance = 0;
        assert_ok(*state, krigo_model_new(*state, &problem.spec, &model));
        if (n > 1 &&
            kg_posterior_new(*state, model, &problem.readings, &(krigo_engine_options){0},
                             &posterior) == KRIGO_OK &&
            kg_posterior_leave_one_out(*state, posterior, &out, &(kg_tally){0}) == KRIGO_OK &&
            predict_last(*state, model, &problem, &mean, &variance)) {
            const double scale = kg_kernel_variance(model->kernel) + variance +
                                 kg_noise_variance(&posterior->problem.system.noise, n - 1);
            assert_near(means[n - 1], mean, 2e-6 * (sqrt(scale) + fabs(mean) + 1));
            assert_near(variances[n - 1], variance, 2e-6 * scale);
            compared++;
        }
        kg_posterior_free(posterior);
        krigo_model_free(model);
    }
    assert_true(compared >= 120);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(a_target_gets_the_same_answer_alone_as_in_a_crowd),
        test_with_context(threads_that_share_a_posterior_get_the_same_numbers),
        test_with_context(a_child_forked_amid_the_extended_factor_builds_its_own),
        test_with_context(the_noise_that_a_refusal_offers_works),
        test_with_context(a_problem_too_large_for_memory_is_refused_with_its_size),
        test_with_context(the_progress_callback_can_cancel),
        test_with_context(leaving_one_out_in_closed_form_equals_doing_it),
    };
    scatter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
