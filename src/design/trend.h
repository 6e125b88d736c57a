/* The unknown trend Fβ of a model, at the sites of a network. */
#ifndef KG_DESIGN_TREND_H
#define KG_DESIGN_TREND_H

#include "design/network.h"

/* Leaves the sites those covariates that the model names, in its order. Unnamed ones go by
 * position.
 */
krigo_status kg_pick_covariates(krigo_context *context, kg_arena *arena,
                                const krigo_model_spec *spec, krigo_sites *sites);

/* Sets field->trend, for a field that is otherwise complete. `points` are in the caller's order. */
krigo_status kg_field_take_trend(krigo_context *context, kg_arena *arena, const kg_network *network,
                                 const krigo_model_spec *spec, const kg_points *points,
                                 kg_field *field);

/* Writes F at the `count` sites from `first` on. */
void kg_field_trend(const kg_field *field, size_t first, size_t count, double *out);

/* Marks a few of the `count` sites from `first` on, whose rows of F span those of all of them. */
krigo_status kg_mark_spanning_sites(krigo_context *context, const kg_field *field, size_t first,
                                    size_t count, bool *marked);

#endif
