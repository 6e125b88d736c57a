/* The exact posterior, with a proven bound on the round-off in every number.
 *
 * Each target gets the cheapest of three treatments that meets the tolerance: doubles with a bound
 * that needs no weights, doubles with the weights, extended precision.
 *
 * The folder's files lie in layers, and each calls only those listed before it:
 *
 *     solution, bound                   the solved system, and the formulas for the bounds
 *     tile                              a few targets at once
 *     chebyshev, chart, expansion       series for the covariances with a box of targets
 *     far_weights                       a bound on the weights of the readings far from one
 *     patchwork, patch_plan,            the shortcut for dense targets: its tree of boxes, and
 *       patch_budget, units               the errors that it may make, what all boxes draw on,
 *     patch_form, patch, patch_answer     one box's basis and answers,
 *     patch_tree                          and all the boxes on threads
 *     state                             the solution in each precision
 *     answer, verdict                   a batch of targets, and whether it meets the tolerance
 *     spikes                            the right-hand sides that leave one reading out
 *     cure, refusal                     what to say when nothing meets the tolerance
 *     certified, joint, leave_one_out   the jobs, which answer or refuse
 *     method                            the jobs as a kg_posterior_method */
#ifndef KG_POSTERIOR_CERTIFIED_CERTIFIED_H
#define KG_POSTERIOR_CERTIFIED_CERTIFIED_H

#include "posterior/certified/tile.h"
#include "posterior/tally.h"

typedef struct kg_certified kg_certified;

/* Borrows the problem, and notes the checks "validity" and "output". If no precision suffices, the
 * cure that the refusal offers has been tested on `probes` (NULL: on leaving one out).
 * `earlier` is NULL, or of the same model on fewer readings, whose work is reused where it can be.
 */
krigo_status kg_certified_new(krigo_context *context, const kg_problem *problem,
                              const kg_targets *probes, kg_certified *earlier,
                              kg_certified **certified);
void kg_certified_free(kg_certified *certified);

/* Notes those two checks again, and writes (y − Fβ)ᵀC⁻¹(y − Fβ). */
krigo_status kg_certified_describe(krigo_context *context, kg_certified *certified, double *misfit);

/* The solution in that precision, or NULL if it proves nothing. The extended one is built on first
 * use, under a lock; what it holds does not depend on who asked first. */
krigo_status kg_certified_solution(krigo_context *context, kg_certified *certified,
                                   kg_precision precision, const kg_solution **solution);

/* The one in doubles if that proves anything, else in extended precision, else NULL. */
krigo_status kg_certified_cheapest(krigo_context *context, kg_certified *certified,
                                   const kg_solution **solution);

/* One answer for each right-hand side, `within` the tolerance wherever that can be reached.
 * *extended counts those that took extended precision. */
krigo_status kg_certified_answer(krigo_context *context, kg_certified *certified,
                                 const kg_query *query, double tolerance, kg_answer *answers,
                                 size_t *extended);

/* Fills all of `out` and the tally's round-off and sensitivity, or refuses. */
krigo_status kg_certified_predict(krigo_context *context, kg_certified *certified,
                                  const kg_targets *targets, const kg_moments *out,
                                  kg_tally *tally);

/* Adds answers to the tally, setting to zero each variance that is negative within its bound.
 * Returns whether the bounds meet the tolerance on the scale of the whole batch. */
bool kg_certified_settle(const kg_targets *targets, double tolerance, kg_answer *answers,
                         kg_tally *tally);

/* Notes the findings "roundoff" and "sensitivity" for a finished job. */
void kg_certified_finish(krigo_context *context, const kg_problem *problem, const kg_tally *tally);

krigo_status kg_certified_leave_one_out(krigo_context *context, kg_certified *certified,
                                        const kg_moments *out);

/* Each reading from `first` on, less its prediction from those before it under the estimated trend,
 * and the sd of that. Writes only their entries. */
krigo_status kg_certified_innovations(krigo_context *context, kg_certified *certified, size_t first,
                                      double *errors, double *sds);

/* The caller's arrays: t, t × t, and t × n or NULL. `answers` (t) gets each target's bounds. */
typedef struct {
    double *mean;
    double *covariance;
    double *weights;
    kg_answer *answers;
} kg_joint;

/* The tally's `roundoff_variance` then holds for every entry of the covariance. */
krigo_status kg_certified_joint(krigo_context *context, kg_certified *certified,
                                const kg_targets *targets, const kg_joint *out, kg_tally *tally);

#endif
