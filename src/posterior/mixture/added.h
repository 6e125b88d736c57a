/* Whether a model's parameters suit the readings that were added after it was fitted. Each is
 * predicted from all before it; under the model those errors are independent, wherever the readings
 * were taken, and even if earlier values decided that (Dawid 1984). */
#ifndef KG_POSTERIOR_MIXTURE_ADDED_H
#define KG_POSTERIOR_MIXTURE_ADDED_H

#include "posterior/mixture/spread.h"

/* Only their sizes count. */
typedef struct {
    double ratio; /* an error over the sd of its forecast */
    double score; /* its rank, as a standard normal quantile */
} kg_miss;

typedef struct {
    size_t readings; /* the caller's, so far */
    size_t original; /* of those, before the first update */
    size_t count;    /* of the later ones that have an error */
    const kg_miss *misses;
} kg_added;

/* Appends the errors of the members' new readings to the `earlier` ones, and notes the verdict
 * on all under "parameters". `spread` is the earlier one too. added->readings must be set. */
krigo_status kg_test_added(krigo_context *context, kg_arena *arena, kg_posterior *const *members,
                           const kg_spread *spread, const kg_added *earlier, kg_added *added);

#endif
