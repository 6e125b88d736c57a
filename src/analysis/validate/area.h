/* The area that a map of the readings would cover, where no targets say. */
#ifndef KG_ANALYSIS_VALIDATE_AREA_H
#define KG_ANALYSIS_VALIDATE_AREA_H

#include "analysis/validate/trials.h"

enum { KG_AREA_PLACES = 768 };

typedef struct {
    size_t count;
    double places[KG_AREA_PLACES][KRIGO_MAX_DIMENSIONS];
    double far; /* about a third of the places are further than this from any reading */
} kg_area;

/* Places spread over it. They depend on the sites alone, not on what is left out. */
krigo_status kg_area_of_sites(krigo_context *context, kg_arena *arena, krigo_geometry geometry,
                              const kg_holdouts *trials, kg_area *area);

/* Some of the targets, of which there is at least one. */
krigo_status kg_area_of_targets(krigo_context *context, kg_arena *arena, const kg_holdouts *trials,
                                const kg_points *targets, kg_area *area);

#endif
