/* A cheaper task whose maximum is near that of the whole. */
#ifndef KG_FIT_SAMPLE_H
#define KG_FIT_SAMPLE_H

#include "fit/search.h"

/* Whether Vecchia's likelihood can stand in for the exact one. */
bool kg_suits_vecchia(const kg_system *system);

/* The whole itself if that is cheap; else a quicker engine, fewer readings, or both. `tree` holds
 * the whole's points, and `start` is its system under a kernel of the kind to be fitted. */
krigo_status kg_task_sample(krigo_context *context, kg_arena *arena, const kg_fit_task *whole,
                            const kg_tree *tree, const kg_system *start, kg_fit_task *sample);

#endif
