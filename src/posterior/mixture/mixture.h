/* The inside of a krigo_posterior: each of the model's members, conditioned on the same readings.
 *
 *     forecast               the distribution of one result
 *     scores                 how well it foretold a reading
 *     spread                 the size of the errors from place to place
 *     predictions, support   the user's columns, and where they are not to be trusted
 *     added                  whether the parameters suit readings that came later
 *     mixture                the members, and their forecasts at targets
 *     joint, weights         public calls; analysis/predict.c has the main one */
#ifndef KG_POSTERIOR_MIXTURE_MIXTURE_H
#define KG_POSTERIOR_MIXTURE_MIXTURE_H

#include "posterior/mixture/added.h"
#include "posterior/mixture/support.h"
#include "posterior/posterior.h"

struct krigo_posterior {
    kg_arena arena;
    krigo_model *model;

    /* The first gives the audit and the trend, even if it has no weight. All are NULL if the
     * readings are flat; see krigo_readings_are_flat(). */
    kg_posterior *members[KG_MAX_MEMBERS];
    const kg_problem *problem; /* the first's */
    const kg_spread *spread;   /* NULL if it is even */
    kg_reach reach;
    kg_added added;
};

/* Refuses one that was made from flat readings, for work that needs a distribution. */
krigo_status kg_posterior_require_spread(krigo_context *context, const krigo_posterior *posterior);

/* Forecasts at the sites or the blocks about them, in the arena, with the noise and the spread but
 * as yet no moments. Counts the sites that lie far out, and those whose noise is unknown. */
krigo_status kg_mixture_locate(krigo_context *context, kg_arena *arena,
                               const krigo_posterior *posterior, const krigo_sites *sites,
                               const double *block, kg_forecasts *all, kg_tally *tally);

/* Fills in the moments of each member that has weight. Bounds, and the errors in the tally, are
 * the largest of any. */
krigo_status kg_mixture_moments(krigo_context *context, const krigo_posterior *posterior,
                                const krigo_sites *sites, const double *block,
                                const kg_forecasts *all, kg_tally *tally);

#endif
