/* How far approximate answers lie from the exact ones, each judged by its own sd. */
#ifndef KG_POSTERIOR_DISCREPANCY_H
#define KG_POSTERIOR_DISCREPANCY_H

#include "model/problem.h"
#include "posterior/tally.h"

/* The aim for the root mean square of the errors, in sds. */
#define KG_NEAR_ENOUGH 0.1

/* The sd of answer i, or what round-off lets one resolve if that is more. */
double kg_judging_sd(const kg_problem *problem, const kg_moments *answer, size_t i);

/* From the estimated errors[i] of `answer`, on the model's scale. The first `fair` of the `count`
 * targets stand for all; the others were picked as likely to be the worst. */
kg_discrepancy kg_discrepancy_of(const kg_problem *problem, size_t count, size_t fair,
                                 const kg_moments *answer, const kg_errors *errors);

/* Takes in one target's error, in the data's units and in its sds. The squares of the weights of
 * all targets sum to 1. */
void kg_discrepancy_take(kg_discrepancy *d, kg_errors absolute, kg_errors relative, double weight);

/* Of two sets of targets, the second being this share of the whole. */
kg_discrepancy kg_discrepancy_pooled(kg_discrepancy first, kg_discrepancy second, double share);

/* Of two sources of error at the same targets. */
kg_discrepancy kg_discrepancy_added(kg_discrepancy first, kg_discrepancy second);

/* The errors as multiples of the largest that draw no warning. */
kg_errors kg_discrepancy_excess(kg_discrepancy discrepancy);

/* The same with a margin, for a sample whose level of effort must serve all other targets too. */
kg_errors kg_discrepancy_excess_of_sample(kg_discrepancy discrepancy);

static inline double kg_larger_error(kg_errors errors) { return fmax(errors.mean, errors.sd); }

/* Takes in a batch of `count` targets that tally->targets does not include yet. */
void kg_tally_discrepancy(kg_tally *tally, kg_discrepancy batch, size_t count);

/* Takes into tally->propagation a batch of `count` answers, each off by `error` in its own sds. */
void kg_tally_propagation(kg_tally *tally, const kg_observation *observation, kg_discrepancy error,
                          size_t count, const kg_moments *answers);

/* The larger excess of that batch. The rms over a few targets means little, so that over the job so
 * far is taken. */
double kg_batch_excess(const kg_tally *tally, kg_discrepancy batch, size_t count);

/* Notes the tally's figures under "approximation", and warns with `cure` if they are too large. */
void kg_note_discrepancy(krigo_context *context, const kg_tally *tally, const char *cure);

/* The cure where the error is that of the rules for averages, which share a budget of nodes. */
#define KG_CURE_FOR_AVERAGES "Use smaller blocks or zones, or fewer in one call."

#endif
