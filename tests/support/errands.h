/* Small, complete uses of the public API, which between them pass through all of the library. */
#ifndef TEST_SUPPORT_ERRANDS_H
#define TEST_SUPPORT_ERRANDS_H

#include "krigo/krigo.h"

/* A running digest of all that an errand was answered, and the objects that it holds. */
typedef struct {
    krigo_context *context;
    uint64_t digest;
    krigo_model *model;
    krigo_model *second;
    krigo_posterior *posterior;
} errand_state;

typedef struct errand {
    const char *name;
    krigo_status (*run)(const struct errand *errand, errand_state *state);
    krigo_model_spec spec; /* always of two dimensions */
    krigo_engine engine;
    unsigned readings;
    unsigned count; /* of targets or folds */
    krigo_status expected;
    krigo_place_options place;
    double gap; /* for validation; with it, two readings share a site */
} errand;

extern const errand errands[];
extern const size_t errand_count;

/* Runs it and frees what it made. *result is a digest of its answers and its audit. */
krigo_status run_errand(const errand *e, krigo_context *context, uint64_t *result);

#endif
