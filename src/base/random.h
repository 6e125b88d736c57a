/* Seeded random numbers: SplitMix64 (Steele, Lea and Flood 2014). */
#ifndef KG_BASE_RANDOM_H
#define KG_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} kg_random;

/* Give each task its own `stream`, so that results do not depend on which thread runs it. */
kg_random kg_random_new(uint64_t seed, uint64_t stream);

uint64_t kg_random_bits(kg_random *random);
double kg_random_uniform(kg_random *random); /* in (0, 1) */
double kg_random_normal(kg_random *random);
size_t kg_random_below(kg_random *random, size_t bound);

/* Fills `indices` with one from each of `count` equal runs of 0 … total − 1. */
void kg_random_strata(kg_random *random, size_t total, size_t count, size_t *indices);

/* Fills `order` with a random permutation of 0 … count − 1. */
void kg_random_permutation(kg_random *random, size_t count, size_t *order);

#endif
