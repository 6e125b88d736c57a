#include "posterior/certified/cure.h"

#include "posterior/certified/spikes.h"

/* The search factors C about eight times, which in extended precision is quick only up to here. */
enum { TRIAL_EXTENDED_LIMIT = 1200, TRIAL_TARGETS = 512 };

/* A trial sees only a sample of the targets, so it must pass with room to spare. */
#define TRIAL_MARGIN 4.0

/* The series … 0.1, 0.2, 0.5, 1, 2, 5, 10 …, with 1 at step 0. */
static double round_number(int step) {
    static const double leading[] = {1, 2, 5};
    const int decade = (int)floor(step / 3.0);
    return leading[step - 3 * decade] * pow(10, decade);
}

typedef struct {
    const kg_problem *problem;
    kg_targets targets;
    kg_answer *answers;
    bool partial;     /* whether the job may have targets that the trial does not see */
    bool leaving_out; /* whether it may leave readings out */
} trial;

/* Whether a target with the largest weights that the noise allows would meet the tolerance, even
 * with a mean of zero. Only in extended precision does that ask for little noise. */
static bool covers_unsampled(const kg_solution *solution, const trial *setup, double tolerance) {
    const kg_query query = {.count = setup->targets.points.count, .targets = &setup->targets};
    double prior = 0;
    for (size_t i = 0; i < query.count; i++) {
        prior = fmax(prior, setup->answers[i].prior);
    }
    const double error = kg_query_error(solution, &query);
    kg_sizes sizes = {.prior = prior,
                      .prior_error = error * prior,
                      .cross_size = sqrt(prior),
                      .cross_error = error * sqrt(prior),
                      .v_norm = sqrt(prior)};
    kg_bound_weights(solution, prior, &sizes);
    kg_answer answer = {.prior = prior, .variance = prior};
    kg_judge(solution, &sizes, tolerance, &answer);
    return answer.within;
}

static krigo_status run_trial(krigo_context *context, kg_certified *certified, const trial *setup,
                              bool *works) {
    const double tolerance = context->settings.tolerance / TRIAL_MARGIN;
    const kg_query query = {.count = setup->targets.points.count, .targets = &setup->targets};
    size_t extended = 0;
    kg_tally unused = {0};
    KG_TRY(kg_certified_answer(context, certified, &query, tolerance, setup->answers, &extended));
    *works = kg_certified_settle(&setup->targets, tolerance, setup->answers, &unused);
    if (*works && setup->partial && extended > 0) {
        const kg_solution *solution = NULL;
        KG_TRY(kg_certified_solution(context, certified, KG_EXTENDED, &solution));
        *works = covers_unsampled(solution, setup, tolerance);
    }
    return *works && setup->leaving_out ? kg_can_leave_out(context, certified, works) : KRIGO_OK;
}

static krigo_status try_noise(krigo_context *context, const trial *setup, double sd, bool *works) {
    kg_problem noisier = *setup->problem;
    noisier.system.noise = (kg_noise){.sd = sd};
    kg_certified *certified = kg_certified_open(&noisier, TRIAL_EXTENDED_LIMIT);
    if (!certified) {
        return kg_out_of_memory(context);
    }
    kg_mute(context);
    const krigo_status status = run_trial(context, certified, setup, works);
    kg_unmute(context);
    kg_certified_free(certified);
    *works = *works && status == KRIGO_OK;
    return status == KRIGO_FAILED || status == KRIGO_CANCELLED ? status : KRIGO_OK;
}

/* Bisects the round numbers from 1e-20 to 1 times the field's sd. */
static krigo_status bisect(krigo_context *context, const trial *setup, double field_sd,
                           double *sd) {
    int passing = 3 * (int)ceil(log10(field_sd)) + 1;
    int failing = passing - 62;
    while (passing - failing > 1) {
        const int middle = failing + (passing - failing) / 2;
        bool works = false;
        KG_TRY(try_noise(context, setup, round_number(middle), &works));
        *(works ? &passing : &failing) = middle;
        *sd = works ? round_number(middle) : *sd;
    }
    return KRIGO_OK;
}

/* Evenly spread, but with the targets that failed in place of their neighbours. */
static krigo_status sample_targets(krigo_context *context, kg_arena *scratch, const kg_targets *all,
                                   const kg_answer *failed, trial *setup) {
    const size_t total = all->points.count;
    const size_t count = kg_min(total, TRIAL_TARGETS);
    const size_t p = setup->problem->trend.count;
    size_t *indices = KG_NEW(scratch, size_t, count);
    const kg_wide f = kg_wide_new(scratch, KG_EXTENDED, count, p);
    double *known_mean = KG_NEW(scratch, double, count);
    setup->answers = KG_NEW(scratch, kg_answer, count);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t i = 0; i < count; i++) {
        indices[i] = i * total / count;
        for (size_t j = indices[i]; failed && j < (i + 1) * total / count; j++) {
            if (!failed[j].within &&
                (failed[indices[i]].within ||
                 failed[j].variance_bound > failed[indices[i]].variance_bound)) {
                indices[i] = j;
            }
        }
        known_mean[i] = all->known_mean[indices[i]];
        for (size_t j = 0; j < p; j++) {
            kg_wide_set(f, i, j, kg_wide_get(kg_wide_of(all->f, all->f_low, total), indices[i], j));
        }
    }
    setup->targets = (kg_targets){.f = f.hi,
                                  .f_low = f.lo,
                                  .known_mean = known_mean,
                                  .mean_error = all->mean_error,
                                  .covariance = all->covariance,
                                  .prior_error = all->prior_error};
    return kg_points_gather(context, scratch, &all->points, indices, count, &setup->targets.points);
}

krigo_status kg_least_noise(krigo_context *context, kg_arena *scratch, const kg_problem *problem,
                            const kg_targets *targets, const kg_answer *failed, double *sd) {
    problem = problem->unmerged ? problem->unmerged : problem; /* noisy repeats are not merged */
    trial setup = {.problem = problem,
                   .partial = targets && targets->points.count >= TRIAL_TARGETS,
                   .leaving_out = !targets};
    const kg_targets own = kg_own_sites(setup.problem);
    const size_t n = own.points.count;
    double *variances = KG_NEW(scratch, double, n);
    KG_TRY(kg_allocated(context, scratch));
    kg_covariance_diagonal(problem->system.covariance, &own.points, variances, NULL);
    const double field_sd = sqrt(kg_norm(n, variances) / sqrt((double)n));
    KG_TRY(sample_targets(context, scratch, targets ? targets : &own, failed, &setup));
    *sd = 0;
    return field_sd > 0 ? bisect(context, &setup, field_sd, sd) : KRIGO_OK;
}
