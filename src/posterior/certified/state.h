/* The inside of a kg_certified, for the files of this folder: a solution in each precision, built
 * on first use. */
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

/* Extends the factors that `earlier` has, if its readings are most of this one's and come first.
 * The two have equal covariances, and nobody else has `certified` yet. */
krigo_status kg_certified_inherit(krigo_context *context, kg_certified *certified,
                                  kg_certified *earlier);

/* The readings' own sites as targets. */
kg_targets kg_own_sites(const kg_problem *problem);

#endif
