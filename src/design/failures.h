/* The ways in which sensors may fail: all of them, or a seeded sample. */
#ifndef KG_DESIGN_FAILURES_H
#define KG_DESIGN_FAILURES_H

#include "base/random.h"

#include <math.h>
#include <stdbool.h>

typedef struct {
    double probability;
    size_t sensors;
    size_t count; /* of patterns */
    bool sampled;
    uint64_t seed;
} kg_failures;

/* Every pattern among `sensors` if there are at most `most`; otherwise a sample of `most`. */
static inline kg_failures kg_failures_new(double probability, size_t sensors, size_t most,
                                          uint64_t seed) {
    const size_t bits = probability > 0 ? sensors : 0;
    const bool sampled = bits >= 32 || (size_t)1 << bits > most;
    return (kg_failures){probability, sensors, sampled ? most : (size_t)1 << bits, sampled, seed};
}

/* Sets failed[s] for each sensor, and returns the pattern's weight. The weights sum to 1. */
static inline double kg_failures_pattern(const kg_failures *failures, size_t index, bool *failed) {
    const double p = failures->probability;
    kg_random random = kg_random_new(failures->seed, index);
    double weight = 1;
    for (size_t s = 0; s < failures->sensors; s++, index /= 2) {
        failed[s] = failures->sampled ? kg_random_uniform(&random) < p : index % 2;
        weight *= failed[s] ? p : 1 - p;
    }
    return failures->sampled ? 1 / (double)failures->count : weight;
}

/* The standard error of the `mean` of one outcome a pattern, whose size is about `unit`. */
static inline double kg_failures_error(const kg_failures *failures, const double *outcomes,
                                       double mean, double unit) {
    if (!failures->sampled || !isfinite(mean)) {
        return 0;
    }
    double sum = 0;
    for (size_t i = 0; i < failures->count; i++) {
        sum += pow((outcomes[i] - mean) / unit, 2);
    }
    return unit * sqrt(sum / (double)(failures->count * (failures->count - 1)));
}

#endif
