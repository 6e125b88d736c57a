/* One interface to the ways of getting a posterior out of an engine, with a statement of its error.
 * `state` is what `open` made. Any number of threads may share it. */
#ifndef KG_POSTERIOR_METHOD_H
#define KG_POSTERIOR_METHOD_H

#include "engine/engine.h"
#include "posterior/discrepancy.h"

typedef struct {
    /* Borrows the problem; `wanted` is a sample of the targets, or NULL. Of `effort` it takes the
     * neighbours and the seconds. Writes the discrepancy that is left, if it approximates. */
    krigo_status (*open)(krigo_context *context, kg_arena *arena, const kg_engine *engine,
                         const kg_problem *problem, kg_effort effort, const kg_targets *wanted,
                         void **state, kg_discrepancy *left);
    void (*close)(void *state); /* NULL if the arena holds everything */

    /* Notes the checks "validity" and "output", reports the trend, and writes
     * (y − Fβ)ᵀC⁻¹(y − Fβ). */
    krigo_status (*describe)(krigo_context *context, void *state, double *misfit);

    /* Writes the coefficients of F's columns, and a square B with BBᵀ their covariance. */
    krigo_status (*trend)(krigo_context *context, void *state, double *coefficients, double *root);

    /* Fills all of `out`, at points or, if the engine is exact, at boxes, with NaN for bounds that
     * it lacks. Updates the tally's round-off, and writes the discrepancy of this batch. */
    krigo_status (*moments)(krigo_context *context, void *state, const kg_targets *targets,
                            const kg_moments *out, kg_tally *tally, kg_discrepancy *discrepancy);

    /* Notes the errors of a finished job. */
    void (*finish)(krigo_context *context, void *state, const kg_tally *tally);

    /* The field at each of the problem's points, from all the others. Notes its own errors, and
     * starts the tally afresh if it approximates. */
    krigo_status (*leave_one_out)(krigo_context *context, void *state, const kg_moments *out,
                                  kg_tally *tally);

    /* The engine's factor, as fine as the means needed, for kriging other columns. It lives as long
     * as both the state and the arena. */
    krigo_status (*factor)(krigo_context *context, kg_arena *arena, void *state,
                           const void **factor);

    /* Optional: t means and their t × t covariance. */
    krigo_status (*joint)(krigo_context *context, void *state, const kg_targets *targets,
                          double *mean, double *covariance, kg_tally *tally);

    /* Optional, and exact: as `open`, with what can be reused of the `earlier` state, which is that
     * of the same model on fewer readings. The new state borrows nothing from it. */
    krigo_status (*extend)(krigo_context *context, void *earlier, const kg_problem *problem,
                           const kg_targets *wanted, void **state);

    /* Optional: at each point from `first` on, the error of predicting its reading from those
     * before it, and that error's sd. */
    krigo_status (*innovations)(krigo_context *context, void *state, size_t first, double *errors,
                                double *sds);
} kg_posterior_method;

extern const kg_posterior_method
    kg_certified_method;                            /* proven bounds; its state is a kg_certified */
extern const kg_posterior_method kg_refined_method; /* measured against a finer level */

#endif
