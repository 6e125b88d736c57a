/* The inside of a krigo_posterior. */
#ifndef KG_POSTERIOR_POSTERIOR_H
#define KG_POSTERIOR_POSTERIOR_H

#include "posterior/conditioned.h"

struct krigo_posterior {
    kg_arena arena; /* owns the posterior and its problem */
    krigo_model *model;
    kg_problem problem;
    kg_conditioned conditioned;
    bool flat; /* see krigo_readings_are_flat(); then nothing is conditioned */
    double flat_value;
};

/* Refuses one that was made from flat readings, for work that needs a distribution. */
krigo_status kg_posterior_require_spread(krigo_context *context, const krigo_posterior *posterior);

/* Fills the caller's columns from moments on the model's scale: the back-transform, intervals and
 * exceedance. noise_sd[i] is that of a new reading, NaN if unknown. */
krigo_status kg_write_predictions(krigo_context *context, const kg_observation *observation,
                                  size_t count, const kg_moments *moments, const double *noise_sd,
                                  const krigo_predictions *out);

/* Leave-one-out moments of the field, one for each point of the posterior's problem. */
krigo_status kg_posterior_leave_one_out(krigo_context *context, const krigo_posterior *posterior,
                                        const kg_moments *out, kg_tally *tally);

#endif
