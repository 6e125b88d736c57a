/* One call of krigo_place(), in stages. */
#ifndef KG_DESIGN_JOB_H
#define KG_DESIGN_JOB_H

#include "design/assess.h"
#include "design/search.h"

/* Operations spent on improving a greedy design: about two seconds' worth. */
#define KG_FULL_EFFORT 4e9

typedef struct {
    const krigo_place_options *options;
    kg_network network;
    size_t size; /* the most new sensors that an allowed design has */

    /* The search works on `network` itself or, if `pool` is set, on a shortlist whose candidates
     * are pool[0], pool[1], … of it. */
    kg_network searched;
    const size_t *pool;
    kg_demand demand;
    kg_design_objective objective;

    kg_design_solution solution; /* among the searched candidates */
    size_t *sites;               /* the same, among the network's; then any that are dropped */
    bool optimal;
    kg_assessment assessment;
    kg_course course; /* of the criterion */
    double approximation;
    double *doubt; /* what is left of it at each site; NULL under other criteria */
} kg_job;

/* Whether Vecchia's approximation, if any, moves the value by no more than 2%. */
static inline bool kg_job_is_close(const kg_job *job) {
    return job->approximation <= 0.02 * fabs(job->course.values[job->solution.count]);
}

/* Checks the request, and builds the objective with `engine` in place of that of the options. */
krigo_status kg_job_prepare(krigo_context *context, kg_arena *arena, const krigo_network *given,
                            const krigo_place_options *options, const krigo_engine_options *engine,
                            kg_job *job);

/* Sets the solution, its sites, and the size where that was open. */
krigo_status kg_job_solve(krigo_context *context, kg_arena *arena, kg_job *job);

/* The same where sensors are dropped. They follow the design's sites, the first to go first. */
krigo_status kg_job_drop(krigo_context *context, kg_arena *arena, kg_job *job);

/* Refuses a solution that leaves the trend undetermined. */
krigo_status kg_job_refuse_undetermined(krigo_context *context, const kg_job *job);

/* Notes what was computed and how good the design is. */
void kg_job_explain(krigo_context *context, const kg_job *job, const krigo_design *design);

#endif
