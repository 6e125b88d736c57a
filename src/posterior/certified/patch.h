/* A shortcut for dense targets in the plane. Within a small rectangle every k is a combination of a
 * few fixed columns: the coefficients of each reading's Chebyshev series, and one unit vector for
 * each reading so near that its series needs correcting. Solving for those columns once leaves a
 * small quadratic form for each target, in place of n² operations. */
#ifndef KG_POSTERIOR_CERTIFIED_PATCH_H
#define KG_POSTERIOR_CERTIFIED_PATCH_H

#include "posterior/certified/expansion.h"
#include "posterior/certified/tile.h"

typedef struct {
    const kg_solution *solution;
    const kg_targets *targets;
    kg_smoothness smoothness;
    double cross_error;
    double tolerance;
    kg_answer *answers;

    /* For each reading i that may be near a patch, L⁻¹eᵢ from row i down; NULL for the others. */
    const double **units;

    double room; /* the bytes that one patch may allocate */
} kg_patchwork;

typedef struct {
    kg_rectangle box;
    size_t *indices; /* of its targets */
    size_t count;
    bool done; /* answered, or found not to pay */
} kg_patch;

/* Operations to answer t targets from n readings: one by one, and as a patch whose series have that
 * length, given the units. */
double kg_direct_cost(size_t n, size_t t);
double kg_patch_cost(size_t n, size_t length, size_t near, size_t t);

/* On the calling thread. A patch that needs more than work->room is left not done. False if memory
 * runs out. */
bool kg_patch_answer(const kg_patchwork *work, kg_patch *patch);

#endif
