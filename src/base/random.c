#include "base/random.h"

#include <math.h>

uint64_t kg_random_bits(kg_random *random) {
    uint64_t z = random->state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

kg_random kg_random_new(uint64_t seed, uint64_t stream) {
    kg_random mixer = {seed};
    mixer.state = kg_random_bits(&mixer) ^ stream;
    return (kg_random){kg_random_bits(&mixer)};
}

double kg_random_uniform(kg_random *random) {
    return ((double)(kg_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* Marsaglia's polar method. */
double kg_random_normal(kg_random *random) {
    for (;;) {
        const double a = 2 * kg_random_uniform(random) - 1;
        const double b = 2 * kg_random_uniform(random) - 1;
        const double radius2 = a * a + b * b;
        if (radius2 < 1) {
            return a * sqrt(-2 * log(radius2) / radius2);
        }
    }
}

size_t kg_random_below(kg_random *random, size_t bound) { return kg_random_bits(random) % bound; }

void kg_random_permutation(kg_random *random, size_t count, size_t *order) {
    for (size_t i = 0; i < count; i++) {
        const size_t j = kg_random_below(random, i + 1);
        order[i] = i;
        order[i] = order[j];
        order[j] = i;
    }
}

void kg_random_strata(kg_random *random, size_t total, size_t count, size_t *indices) {
    for (size_t i = 0; i < count; i++) {
        const size_t first = i * total / count;
        indices[i] = first + kg_random_below(random, (i + 1) * total / count - first);
    }
}
