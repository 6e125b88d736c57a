/* The sensors that are missed least. They are the network's candidates, and the job's design is
 * those that stay, so its value and its bound are found as for any other. */
#include "design/job.h"
#include "design/omission.h"

#include <math.h>
#include <string.h>

/* Sets the job's design, with the `count` that go after it in job->sites. Of the two sets, the
 * smaller is searched for. */
static krigo_status choose(krigo_context *context, kg_job *job, kg_design_objective *omissions,
                           size_t count, double effort) {
    const size_t n = job->objective.n, staying = n - count;
    kg_design_solution *solution = &job->solution;
    kg_design_solution gone = {.count = count, .sites = job->sites + staying};
    job->size = job->objective.size = staying;
    omissions->size = count;
    solution->ceiling = INFINITY;
    if (effort > 0) {
        KG_TRY(kg_enumerate(context, &job->objective, solution));
    }
    job->optimal = isfinite(solution->ceiling);
    const bool backward = !job->optimal && (effort == 0 || count <= staying);
    if (backward) {
        KG_TRY(kg_search(context, omissions, effort, &gone));
    } else if (!job->optimal) {
        KG_TRY(kg_search(context, &job->objective, effort, solution));
    }
    if (backward ? gone.count < count : solution->count < staying) {
        return KG_REFUSE_SINGULAR(context, &job->network, 0);
    }
    if (!backward) {
        kg_other_sites(n, solution->sites, staying, gone.sites);
        KG_TRY(kg_solution_sort(context, omissions, &gone));
    }
    kg_other_sites(n, gone.sites, count, job->sites);
    solution->count = staying;
    solution->next_gain = NAN;
    return KRIGO_OK;
}

static krigo_status find_mean_sd(krigo_context *context, const kg_job *job, double *sd) {
    kg_arena scratch = {0};
    kg_assessment assessment;
    const krigo_status status = kg_assess_variance(
        context, &scratch, &job->network, &job->objective, job->sites, job->size, &assessment);
    *sd = status == KRIGO_OK ? sqrt(fmax(assessment.variance.values[job->size], 0)) : NAN;
    kg_arena_free(&scratch);
    return status;
}

/* Bisects between a number that can go, at first none, and one that is not known to. */
static krigo_status keep_to_target(krigo_context *context, kg_job *job,
                                   kg_design_objective *omissions, size_t most, double effort) {
    size_t can = 0, tried = 0;
    double sd = NAN;
    for (size_t cannot = most + 1; can + 1 < cannot;) {
        tried = (can + cannot) / 2;
        KG_TRY(choose(context, job, omissions, tried, effort));
        KG_TRY(find_mean_sd(context, job, &sd));
        *(sd <= job->options->target_sd ? &can : &cannot) = tried;
    }
    if (tried != can || can == 0) {
        KG_TRY(choose(context, job, omissions, can, effort));
        KG_TRY(find_mean_sd(context, job, &sd));
    }
    return sd <= job->options->target_sd
               ? KRIGO_OK
               : KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                           "With all the sensors the mean sd is %.4g, which is already above %g. "
                           "Ask for less precision, or add sensors.",
                           sd, job->options->target_sd);
}

krigo_status kg_job_drop(krigo_context *context, kg_arena *arena, kg_job *job) {
    const size_t n = job->objective.n, most = n - job->size;
    const double effort = job->options->greedy ? 0 : KG_FULL_EFFORT;
    kg_design_objective omissions;
    bool regular = false;
    job->solution.sites = KG_NEW(arena, size_t, n);
    job->sites = KG_NEW(arena, size_t, n);
    KG_TRY(kg_objective_of_omissions(context, arena, &job->objective, &omissions, &regular));
    if (!regular) { /* the assessment of them all finds the cause */
        double sd = NAN;
        job->size = job->solution.count = n;
        kg_other_sites(n, NULL, 0, job->sites);
        KG_TRY(find_mean_sd(context, job, &sd));
        return isinf(sd) ? kg_job_refuse_undetermined(context, job)
                         : KG_REFUSE_SINGULAR(context, &job->network, n - 1);
    }
    return job->options->target_sd > 0 ? keep_to_target(context, job, &omissions, most, effort / 4)
                                       : choose(context, job, &omissions, most, effort);
}
