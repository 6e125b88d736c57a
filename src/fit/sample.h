/* A cheaper task whose maximum is near that of the whole. */
#ifndef KG_FIT_SAMPLE_H
#define KG_FIT_SAMPLE_H

#include "fit/search.h"

/* The whole under another engine, on about `size` of its readings. `tree` holds the whole's points.
 */
krigo_status kg_task_sample(krigo_context *context, const kg_fit_task *whole, const kg_tree *tree,
                            const kg_engine *engine, size_t size, kg_fit_task *sample);

/* Picks `size` of the points, a multiple of 8, in patches that are compact in space and time. */
krigo_status kg_patches_in_time(krigo_context *context, kg_arena *arena, const kg_survey *survey,
                                const kg_points *points, size_t size, size_t *picked);

#endif
