/* The inside of a kg_certified, for the files of this folder. */
#ifndef KG_POSTERIOR_CERTIFIED_STATE_H
#define KG_POSTERIOR_CERTIFIED_STATE_H

#include "posterior/certified/certified.h"

#include "base/lock.h"

/* Extended precision is about a hundred times slower; beyond this size it would take many minutes.
 */
enum { KG_MAX_EXTENDED = 8000 };

struct kg_certified {
    const kg_problem *problem;
    size_t extended_limit; /* the most readings for which extended precision is tried */
    kg_lock lock;
    bool built[2]; /* these three by kg_precision */
    kg_arena arenas[2];
    kg_solution solutions[2];
};

/* Factors nothing yet. NULL if memory runs out. */
kg_certified *kg_certified_open(const kg_problem *problem, size_t extended_limit);

/* The readings' own sites as targets. */
kg_targets kg_own_sites(const kg_problem *problem);

/* Exit 4: names the readings at fault, and the least noise that was tested to work at `targets`, or
 * without them for leaving one out. `failed` holds the targets' answers, or is NULL. */
krigo_status kg_certified_refuse(krigo_context *context, const kg_certified *certified,
                                 const kg_targets *targets, const kg_answer *failed);

/* That noise's sd, or 0 if none up to the field's own works. */
krigo_status kg_least_noise(krigo_context *context, kg_arena *scratch, const kg_problem *problem,
                            const kg_targets *targets, const kg_answer *failed, double *sd);

/* Whether leaving one out would meet the tolerance, for independent noise. */
krigo_status kg_can_leave_out(krigo_context *context, kg_certified *certified, bool *possible);

#endif
