/* The maps of a sensor design, with its sites marked. */
#ifndef CLI_REPORT_PLACEMENT_MAP_H
#define CLI_REPORT_PLACEMENT_MAP_H

#include "report/map.h"

typedef struct {
    const krigo_network *network;
    const krigo_design *design;
    krigo_model_spec space; /* for the axes */
    scale sd;
} placement;

placement placement_of(const krigo_network *network, const krigo_design *design);

/* Panel 0 or 1: the sd before and after, or its rise where sensors go; for a limit, the chance of
 * exceeding it and the doubt that is left. `spots` is room for one a site. */
plot placement_map(const placement *plan, size_t panel, spot *spots);

#endif
