/* Kriging a linear function of one member's field, which only the exact engine can do. */
#ifndef KG_ANALYSIS_PARTS_FUNCTIONAL_H
#define KG_ANALYSIS_PARTS_FUNCTIONAL_H

#include "posterior/mixture/mixture.h"

typedef struct {
    const kg_posterior *posterior;
    const krigo_sites *sites;
    const kg_conditioned *by;
    kg_targets field; /* the sites, as targets for the field itself */
} kg_member;

/* Refuses a posterior that cannot have `what` ("A gradient"). */
krigo_status kg_require_parts(krigo_context *context, const krigo_posterior *posterior,
                              const char *what);

/* Runs `work` on each member from `first` to before `end`, with an empty arena of its own. */
typedef krigo_status (*kg_member_work)(krigo_context *context, kg_arena *scratch,
                                       const kg_member *member, size_t k, void *data);
krigo_status kg_for_members(krigo_context *context, const krigo_posterior *posterior,
                            const krigo_sites *sites, size_t first, size_t end, kg_member_work work,
                            void *data);

/* Fills all of `out` on the model's scale, for `targets` that are a function of the member's field
 * at its sites, and widens the tally's round-off. */
krigo_status kg_functional_moments(krigo_context *context, const kg_member *member,
                                   const kg_targets *targets, const kg_moments *out,
                                   kg_tally *tally);

/* A weighted average of the members' forecasts, by the law of total variance. Start from zero. */
typedef struct {
    double weight, mean, squares;
} kg_pooled;

static inline void kg_pool(kg_pooled *pooled, double weight, double mean, double variance) {
    const double off = mean - pooled->mean;
    pooled->weight += weight;
    pooled->mean += off * (weight / pooled->weight);
    pooled->squares += weight * (variance + off * (mean - pooled->mean));
}

static inline double kg_pooled_sd(kg_pooled pooled) { return sqrt(pooled.squares / pooled.weight); }

/* Completes the audit of a job on so many targets. */
void kg_functional_finish(krigo_context *context, const krigo_posterior *posterior, size_t targets,
                          kg_tally tally);

#endif
