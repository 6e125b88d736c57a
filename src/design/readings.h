/* What the existing sensors' readings say about a limit. */
#ifndef KG_DESIGN_READINGS_H
#define KG_DESIGN_READINGS_H

#include "design/network.h"

/* Sets the field's `above` and `lasting`. A reading that is not a plain one gets the noise of the
 * Gaussian one that stands for it, in `sds`, which is the field's own array. Its `total` stays, as
 * the scale of round-off at that site. */
krigo_status kg_field_take_readings(krigo_context *context, kg_arena *arena,
                                    const kg_network *network, const krigo_model *model,
                                    const krigo_place_options *options, double *sds,
                                    kg_field *field);

#endif
