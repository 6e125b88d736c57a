/* Conditional simulation. */
#ifndef KRIGO_SIMULATE_H
#define KRIGO_SIMULATE_H

#include "krigo/predict.h"

/* Writes `count` joint draws, in the data's units, into `draws` (targets->count × count). At each
 * target they follow krigo_predict()'s forecast. Draws of a reading have independent noise, which
 * must be known. They depend on the context's seed but, beyond round-off, not on its threads. */
KRIGO_API krigo_status krigo_simulate_of(krigo_context *context, const krigo_posterior *posterior,
                                         const krigo_sites *targets, krigo_quantity of,
                                         size_t count, double *draws);

/* The same with KRIGO_OF_DEFAULT. */
KRIGO_API krigo_status krigo_simulate(krigo_context *context, const krigo_posterior *posterior,
                                      const krigo_sites *targets, size_t count, double *draws);

/* Refuses `count` draws at so many targets if they are past the model's limit, or cannot keep to
 * the context's memory limit. It costs nothing, so a caller can ask before a fit, and before laying
 * the targets out. */
KRIGO_API krigo_status krigo_simulate_admit(krigo_context *context, const krigo_model *model,
                                            size_t targets, size_t count);

/* As krigo_simulate_of(), for averages over the `block` or the `regions` of krigo_predictions; with
 * neither, at points. Under a transform, their correlations are those of the averages on the
 * model's scale. A zone that has no covariates anywhere gets NaN. */
KRIGO_API krigo_status krigo_simulate_averages(krigo_context *context,
                                               const krigo_posterior *posterior,
                                               const krigo_sites *targets, const double *block,
                                               const krigo_regions *regions, krigo_quantity of,
                                               size_t count, double *draws);

typedef struct {
    double mean, lower, upper; /* with the central 95% interval */
} krigo_estimate;

/* What lies above a cutoff: its size, its mean value, and their product. The grade's interval is
 * among the draws in which there is any, and NaN if none has. */
typedef struct {
    double cutoff;
    krigo_estimate size, grade, content;
} krigo_cutoff;

#define KRIGO_FEWEST_DRAWS 40

/* Completes `rows`, which have their cutoffs, from joint draws (units × count) of blocks, cells or
 * zones that have these sizes: areas, volumes or masses. A unit counts whole where its draw reaches
 * the cutoff, and never where it is NaN. Notes the error that comes of so few draws. */
KRIGO_API krigo_status krigo_grade_tonnage(krigo_context *context, size_t units,
                                           const double *sizes, size_t count, const double *draws,
                                           size_t cutoffs, krigo_cutoff *rows);

#endif
