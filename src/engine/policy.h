/* Which engine runs when. Every threshold of size is in policy.c. */
#ifndef KG_ENGINE_POLICY_H
#define KG_ENGINE_POLICY_H

#include "engine/engine.h"
#include "model/parameters.h"

bool kg_exact_is_affordable(const krigo_context *context, size_t n);

/* The least noise variance over the field's at which this engine is sure to need only doubles. */
double kg_least_noise_for_doubles(size_t n, const kg_engine *engine);

/* Whether a fitted noise and nugget are above 0 but below that. */
bool kg_is_below_doubles(const kg_parameters *table, bool noise_fitted, size_t n,
                         const kg_engine *engine);

/* To condition: the engine asked for, refused by name if it objects; or for AUTO the exact one
 * where it is affordable and else the cheapest. `options` may be NULL. */
krigo_status kg_engine_choose(krigo_context *context, const kg_system *system,
                              const krigo_engine_options *options, const kg_engine **engine);

/* That engine, and where the choice is krigo's, those to try if it falls short. Ends with NULL.
 * A system is `delicate` if a fit has put its noise below what doubles are sure to bear. */
enum { KG_ENGINE_LIST = 4 };
krigo_status kg_engine_list(krigo_context *context, const kg_system *system,
                            const krigo_engine_options *options, bool delicate,
                            const kg_engine *engines[KG_ENGINE_LIST]);

/* The effort's `allowance` for the approximate engines on that list. */
double kg_engine_allowance(const krigo_context *context, const kg_system *system,
                           const krigo_engine_options *options, bool delicate);

/* A fit searches widely on a sample, and takes its last steps on all the readings. */
typedef struct {
    const kg_engine *whole;
    const kg_engine *sample;
    size_t sample_size;
    const kg_engine *conditions; /* the one that will predict */
    const kg_engine *fallback;   /* if the basis of `whole` proves too coarse; else NULL */
    const kg_engine *referee;    /* an exact one whose likelihood costs next to nothing, or NULL */
} kg_fit_engines;

/* The readings are `latent` if they need expectation propagation. */
krigo_status kg_engines_for_fit(krigo_context *context, const kg_system *system, bool latent,
                                const krigo_engine_options *options, kg_fit_engines *engines);

/* For expectation propagation toward a posterior by `engine`: the one that gives the cavities. */
const kg_engine *kg_engine_for_cavities(const kg_system *system,
                                        const krigo_engine_options *options,
                                        const kg_engine *engine);

/* The least noise variance over the field's that a fit of this kernel may try. */
double kg_noise_floor(size_t n, const kg_fit_engines *engines, const kg_kernel *kernel);

/* To validate where the exact engine would take too long over the trials; NULL if none can. */
const kg_engine *kg_engine_for_many_trials(const kg_system *system);

/* To place sensors by mutual information, which needs C⁻¹ at all `sites`. Sets *sparse to whether
 * Vecchia's factor is to give it; `in_need` if that has already fallen short once. */
krigo_status kg_engine_for_precision(krigo_context *context, const kg_system *system, size_t sites,
                                     krigo_engine asked, bool in_need, bool *sparse);

#endif
