/* A fair sample of the targets, by reservoir sampling with skips (Li's Algorithm L).
 *
 * Give every target a uniform key, and keep the k least. If the largest kept key is w, the number
 * of targets before the next smaller key is geometric, and the new largest is w·U^(1/k). That takes
 * O(k log(n/k)) steps, none of which depends on n. */
#include "base/memory.h"
#include "base/random.h"
#include "krigo/rules.h"

#include <math.h>

enum { STREAM = 0x70726F62 };

size_t krigo_choose_probes(const krigo_context *context, size_t total, size_t *indices) {
    const size_t count = kg_min(total, KRIGO_MAX_PROBES);
    for (size_t i = 0; i < count; i++) {
        indices[i] = i;
    }
    kg_random random = kg_random_new(context->settings.seed, STREAM);
    double w = 1;
    for (size_t next = count; next < total; next++) {
        w *= pow(kg_random_uniform(&random), 1.0 / KRIGO_MAX_PROBES);
        const double skipped = floor(log(kg_random_uniform(&random)) / log1p(-w));
        if (skipped >= (double)(total - next)) {
            break;
        }
        next += (size_t)skipped;
        indices[kg_random_below(&random, KRIGO_MAX_PROBES)] = next;
    }
    return count;
}
