/* The two ways of drawing from a posterior. Draws are on the model's scale.
 * Draw j takes its random numbers from stream j of the context's seed. */
#ifndef KG_ANALYSIS_SIMULATE_SIMULATE_H
#define KG_ANALYSIS_SIMULATE_SIMULATE_H

#include "base/random.h"
#include "posterior/mixture/mixture.h"

/* The joint covariance takes t³/3 operations to factor. A learned model has no other way. */
enum { KG_MAX_JOINT_TARGETS = 4000, KG_MAX_LEARNED_TARGETS = 15000 };

/* Where an sd is round-off, an error can be any number of them. Beyond so many it counts no more.
 */
#define KG_MOST_SDS 6.0

/* The streams from here on give the noise, and none of the fields. */
#define KG_NOISE_STREAMS (UINT64_C(1) << 62)

/* What is to be drawn, and who takes it. */
typedef struct {
    size_t count;
    kg_axes spanned; /* at the targets, a nugget on any of these is left out */

    /* Draws from number `first` on, as `width` columns `ld` apart. Better ones may replace them. */
    void (*take)(void *data, size_t first, size_t width, const double *field, size_t ld);
    void *data;
} kg_draws;

/* Lists which of `count` draws are member k's to make, and returns their number. */
size_t kg_draws_of_member(const krigo_context *context, const krigo_model *model, size_t k,
                          size_t count, size_t *columns);

/* From member k, under a seed of its own, by whichever way suits it. Only the member that makes the
 * first draw says how. */
krigo_status kg_draw_member(krigo_context *context, const krigo_posterior *posterior, size_t k,
                            const kg_targets *targets, const kg_draws *draws);

/* The same at sites, into `draws` (sites × count). */
krigo_status kg_simulate_member(krigo_context *context, kg_arena *scratch,
                                const krigo_posterior *mixture, size_t member,
                                const krigo_sites *sites, size_t count, double *draws);

/* From the joint covariance of the exact engine. */
krigo_status kg_simulate_jointly(krigo_context *context, kg_arena *scratch,
                                 const kg_posterior *posterior, const kg_targets *targets,
                                 const kg_draws *draws);

/* Refuses unless memory can hold that way of drawing at so many points, and `numbers` besides. */
krigo_status kg_require_room_to_draw(krigo_context *context, size_t points, double numbers);

/* By kriging, from any engine, for stationary kernels. */
krigo_status kg_simulate_at_scale(krigo_context *context, kg_arena *scratch,
                                  const kg_posterior *posterior, const kg_targets *targets,
                                  const kg_draws *draws);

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
