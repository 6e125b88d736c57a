/* The choice of how a model is computed. It never changes the model. */
#ifndef KRIGO_ENGINE_H
#define KRIGO_ENGINE_H

#include "krigo/data.h"

typedef enum {
    KRIGO_ENGINE_AUTO, /* by cost; the audit says which was taken */
    KRIGO_ENGINE_EXACT,
    KRIGO_ENGINE_VECCHIA,
    KRIGO_ENGINE_HILBERT
} krigo_engine;

/* Calls accept NULL, or zero in any field, for the defaults. */
typedef struct {
    krigo_engine engine;
    size_t neighbors; /* Vecchia's: up to 1,000, or all points; 0: as many as accuracy needs */

    /* A fair sample of the places to be predicted (a few hundred do), on which an approximate
     * engine refines itself. NULL: places spread over the readings' extent. */
    const krigo_sites *probes;

    /* How many places are to be predicted in all, which tells KRIGO_ENGINE_AUTO what the exact
     * engine would cost. 0: about as many as there are readings. */
    size_t targets;

    /* How many blocks or zones are to be averaged over, and whether the averages are to be drawn.
     * Then, or under a transform, each costs many points, so for very many KRIGO_ENGINE_AUTO leaves
     * the exact engine sooner. */
    size_t averages;
    bool averages_drawn;
} krigo_engine_options;

/* A static string: "auto", "exact", "vecchia" or "hilbert". */
KRIGO_API const char *krigo_engine_name(krigo_engine engine);

#endif
