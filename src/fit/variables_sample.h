/* The readings of several variables that a fit can afford. */
#ifndef KG_FIT_VARIABLES_SAMPLE_H
#define KG_FIT_VARIABLES_SAMPLE_H

#include "model/model.h"

/* Those of variable `only`, or of all if that is SIZE_MAX, thinned to about `most` of each, in the
 * arena. The rows that stay are the same for all, as far as can be. A single variable keeps its
 * extremes, since a transform must suit its whole range. */
krigo_status kg_sample_variables(krigo_context *context, kg_arena *arena,
                                 const krigo_model_spec *spec, const krigo_readings *all,
                                 size_t only, size_t most, krigo_readings *some);

#endif
