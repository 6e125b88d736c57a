#include "design/job.h"

#include <math.h>
#include <string.h>

static void adopt(kg_job *job) {
    for (size_t i = 0; i < job->solution.count; i++) {
        job->sites[i] = job->pool ? job->pool[job->solution.sites[i]] : job->solution.sites[i];
    }
}

static krigo_status find(krigo_context *context, kg_job *job, double effort) {
    kg_design_solution *solution = &job->solution;
    solution->ceiling = INFINITY;
    if (effort > 0) {
        KG_TRY(kg_enumerate(context, &job->objective, solution));
    }
    if (isfinite(solution->ceiling)) {
        KG_TRY(kg_solution_sort(context, &job->objective, solution));
        KG_TRY(kg_solution_look_ahead(context, &job->objective, solution));
    } else {
        KG_TRY(kg_search(context, &job->objective, effort, solution));
    }
    job->optimal = isfinite(solution->ceiling) && !job->pool;
    adopt(job);
    return KRIGO_OK;
}

/* Sets *needed to how many of the first sites reach the target sd, or to SIZE_MAX, and *reached to
 * the mean sd that all of them leave. */
static krigo_status count_needed(krigo_context *context, const kg_job *job, size_t *needed,
                                 double *reached) {
    kg_arena scratch = {0};
    kg_assessment assessment;
    const krigo_status status =
        kg_assess_variance(context, &scratch, &job->network, &job->objective, job->sites,
                           job->solution.count, &assessment);
    *needed = SIZE_MAX;
    for (size_t k = 0; status == KRIGO_OK && k <= job->solution.count; k++) {
        *reached = sqrt(fmax(assessment.variance.values[k], 0));
        *needed = *reached <= job->options->target_sd ? kg_min(*needed, k) : *needed;
    }
    kg_arena_free(&scratch);
    return status;
}

/* Greedy designs of growing size, until one reaches the target sd. */
static krigo_status pursue(krigo_context *context, kg_job *job, size_t *needed) {
    const size_t most = job->objective.size;
    for (size_t size = 8;; size *= 2) {
        double reached = NAN;
        job->objective.size = kg_min(size, most);
        KG_TRY(find(context, job, 0));
        KG_TRY(count_needed(context, job, needed, &reached));
        if (*needed != SIZE_MAX) {
            return KRIGO_OK;
        }
        if (job->solution.count < size || size == most) {
            if (isinf(reached)) {
                return kg_job_refuse_undetermined(context, job);
            }
            const bool limited = job->solution.count == most && most < job->network.candidates;
            return KG_REFUSE(
                context, KRIGO_INVALID_INPUT, KG_TARGET,
                "A mean sd of %g is out of reach: %zu new sensors, %s, leave %.4g. Ask "
                "for less precision, or %s.",
                job->options->target_sd, job->solution.count,
                limited ? "the most that are tried among so many candidates"
                        : "all that the candidates can usefully take",
                reached,
                limited ? "use fewer candidates or state the count"
                        : "add candidates or less noisy sensors");
        }
    }
}

/* Bisects between a size that is not known to reach the target sd and one that does. */
static krigo_status reach_target(krigo_context *context, kg_arena *arena, kg_job *job) {
    size_t enough = 0;
    KG_TRY(pursue(context, job, &enough));
    size_t *kept = KG_COPY(arena, size_t, job->solution.sites, enough);
    KG_TRY(kg_allocated(context, arena));
    double ceiling = INFINITY;
    size_t too_few = enough - kg_min(enough, 2 + enough / 4);
    for (bool settled = job->options->greedy || enough == 0; !settled;) {
        settled = too_few + 1 == enough; /* a last round, to improve the design of that size */
        const size_t size = settled ? enough : (too_few + enough) / 2;
        size_t needed = SIZE_MAX;
        job->objective.size = size;
        KG_TRY(find(context, job, KG_FULL_EFFORT / 4));
        KG_TRY(count_needed(context, job, &needed, &(double){0}));
        if (needed <= size) {
            enough = needed;
            too_few = too_few < enough ? too_few : enough / 2;
            ceiling = needed == size ? job->solution.ceiling : INFINITY;
            memcpy(kept, job->solution.sites, enough * sizeof *kept);
        } else {
            too_few = size;
        }
    }
    job->size = job->objective.size = job->solution.count = enough;
    job->solution.ceiling = ceiling;
    job->optimal = isfinite(ceiling) && !job->pool;
    memcpy(job->solution.sites, kept, enough * sizeof *kept);
    adopt(job);
    return kg_solution_look_ahead(context, &job->objective, &job->solution);
}

/* Takes the caller's design. Small problems are still enumerated, for the sake of the bound. */
static krigo_status take_given(krigo_context *context, kg_arena *arena, kg_job *job) {
    const kg_network *network = &job->network;
    const krigo_place_options *options = job->options;
    size_t *open = KG_NEW(arena, size_t, network->count); /* 1 + the candidate, until it is taken */
    KG_TRY(kg_allocated(context, arena));
    for (size_t v = 0; v < network->candidates; v++) {
        open[network->origin[v]] = v + 1;
    }
    double spent = 0;
    for (size_t i = 0; i < options->evaluate_count; i++) {
        const size_t index = options->evaluate[i];
        if (index >= network->count || open[index] == 0) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "Site %zu of the design to evaluate is not a candidate, or repeats an "
                             "earlier one. List each new sensor once.",
                             i + 1);
        }
        spent += network->costs ? network->costs[open[index] - 1] : 0;
        if (i >= job->size || spent > kg_allowance(&job->objective)) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "The first %zu sites of the design to evaluate cost %g, more than the "
                             "budget of %g. Raise the budget, or leave out the costs.",
                             i + 1, spent, options->budget);
        }
        job->sites[i] = open[index] - 1;
        open[index] = 0;
    }
    kg_design_solution *solution = &job->solution;
    KG_TRY(kg_enumerate(context, &job->objective, solution));
    solution->count = options->evaluate_count;
    solution->next_gain = NAN;
    memcpy(solution->sites, job->sites, solution->count * sizeof *job->sites);
    return job->pool ? KRIGO_OK : kg_solution_look_ahead(context, &job->objective, solution);
}

krigo_status kg_job_solve(krigo_context *context, kg_arena *arena, kg_job *job) {
    job->solution.sites = KG_NEW(arena, size_t, job->size);
    job->sites = KG_NEW(arena, size_t, job->size);
    KG_TRY(kg_allocated(context, arena));
    if (job->options->evaluate) {
        return take_given(context, arena, job);
    }
    if (job->options->target_sd > 0) {
        return reach_target(context, arena, job);
    }
    KG_TRY(find(context, job, job->options->greedy ? 0 : KG_FULL_EFFORT));
    if (!job->network.costs && job->solution.count < job->size) {
        return KG_REFUSE(
            context, KRIGO_UNRELIABLE, KG_VALIDITY,
            "After %zu of the %zu sensors, the reading at every other candidate follows "
            "from theirs to within round-off. State the noise of a reading, or more of "
            "it, or ask for fewer sensors.",
            job->solution.count, job->size);
    }
    return KRIGO_OK;
}
