/* The two ways of drawing from a posterior. Draws are on the model's scale, targets × count.
 * Draw j takes its random numbers from stream j of the context's seed. */
#ifndef KG_ANALYSIS_SIMULATE_SIMULATE_H
#define KG_ANALYSIS_SIMULATE_SIMULATE_H

#include "base/random.h"
#include "posterior/posterior.h"

/* The joint covariance takes t³/3 operations to factor. A learned model has no other way. */
enum { KG_MAX_JOINT_TARGETS = 4000, KG_MAX_LEARNED_TARGETS = 15000 };

/* By whichever suits it. */
krigo_status kg_simulate_member(krigo_context *context, kg_arena *scratch,
                                const kg_posterior *posterior, const krigo_sites *sites,
                                size_t count, double *draws);

/* From the joint covariance of the exact engine. */
krigo_status kg_simulate_jointly(krigo_context *context, kg_arena *scratch,
                                 const kg_posterior *posterior, const kg_targets *targets,
                                 size_t count, double *draws);

/* By kriging, from any engine, for stationary kernels. */
krigo_status kg_simulate_at_scale(krigo_context *context, kg_arena *scratch,
                                  const kg_posterior *posterior, const kg_targets *targets,
                                  size_t count, double *draws);

/* L with LLᵀ = a covariance matrix, which may be singular and carry round-off. */
typedef struct {
    size_t order;
    size_t rank;
    double *l; /* order × rank; its row i belongs to the matrix's row rows[i] */
    size_t *rows;
    double error; /* the largest difference between the two diagonals */
} kg_root;

/* Overwrites `matrix`, and keeps it as root->l. */
krigo_status kg_root_new(krigo_context *context, kg_arena *arena, size_t order, double *matrix,
                         kg_root *root);

/* Adds a draw to each of `width` vectors, whose entries are x[i·stride + j·step]. */
krigo_status kg_root_add_draws(krigo_context *context, const kg_root *root, size_t width,
                               kg_random *randoms, double *x, size_t stride, size_t step);

#endif
