/* The columns of L⁻¹ for the readings that may be near a box. */
#ifndef KG_POSTERIOR_CERTIFIED_UNITS_H
#define KG_POSTERIOR_CERTIFIED_UNITS_H

#include "posterior/certified/patchwork.h"

/* Sets work->units, their norms and their spread for these readings, which rise, in the arena. */
krigo_status kg_solve_units(krigo_context *context, kg_arena *arena, const size_t *readings,
                            size_t count, kg_patchwork *work);

#endif
