/* The scale on which a pilot's record is learned. */
#ifndef KG_LEARN_SCALE_H
#define KG_LEARN_SCALE_H

#include "learn/pilot.h"
#include "model/observation/observation.h"

/* Refuses a reading that the transform cannot take, and fits any power. Readings that are `dropped`
 * count for neither; it may be NULL. */
krigo_status kg_pilot_scale(krigo_context *context, const krigo_pilot *pilot, const bool *dropped,
                            krigo_transform transform, kg_observation *scale);

#endif
