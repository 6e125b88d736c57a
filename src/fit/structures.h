/* Where the fit of several variables starts: structures from what each one's own fit has found. */
#ifndef KG_FIT_STRUCTURES_H
#define KG_FIT_STRUCTURES_H

#include "fit/coregional.h"

typedef struct {
    const krigo_model *model; /* as stated */
    size_t count;
    krigo_model *const *own; /* each variable, fitted by itself */
} kg_own_fits;

/* How many guesses there are, each with more structures than the one before. */
static inline size_t kg_guess_count(const krigo_model_spec *spec) {
    return spec->kernel || spec->time ? 1 : 2;
}

/* One of those, on the model's scales. Its open matrices are diagonal. */
krigo_status kg_joint_start(krigo_context *context, kg_arena *arena, const kg_own_fits *fits,
                            size_t index, kg_joint_guess *guess);

#endif
