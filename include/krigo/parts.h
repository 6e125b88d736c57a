/* Parts of a prediction: the terms of its sum, and its slopes.
 *
 * Both come from the exact engine, with round-off that is proven as in krigo_predict() and stated
 * in the audit, which each call completes. A posterior of another engine is solved again for the
 * call, and refused if it is too large for that. A learned model is refused. */
#ifndef KRIGO_PARTS_H
#define KRIGO_PARTS_H

#include "krigo/predict.h"

#define KRIGO_MAX_TERMS 33

/* "trend", or a summand of the kernel, such as "matern32", "matern32#2" or "periodic*exponential".
 * Its factors are named as in the parameters. */
typedef struct {
    char name[512];
} krigo_term;

/* Writes the terms whose sum is the field on the model's scale, "trend" first, and returns how
 * many. The trend includes a known mean. A model with no kernel has none. */
KRIGO_API size_t krigo_model_terms(const krigo_model *model, krigo_term terms[KRIGO_MAX_TERMS]);

/* The `mean` and, unless it is NULL, the `sd` of the sum of the `count` terms so named: one entry a
 * target, on the model's scale. A product also goes by the name of a factor that no other has. Any
 * other name is refused with the list of names.
 *
 * The results include the uncertainty of a fit, but no local spread. Where the fit averaged over
 * transforms, or chose a kernel of several terms, they are those of the best model alone. */
KRIGO_API krigo_status krigo_predict_terms(krigo_context *context, const krigo_posterior *posterior,
                                           const krigo_sites *targets, size_t count,
                                           const char *const *names, double *mean, double *sd);

/* The gradient of krigo_predict()'s `mean` for the quantity `of`, in the data's units:
 * targets->count × dimensions, in the order of the model's coordinates. On the sphere the first two
 * are per km east and north. Covariates are held, and the spike of a nugget at a reading is left
 * out. At a kink it is the mean of the slopes on either side.
 *
 * Unless it is NULL, `sd` gets the sd of the field's own slope, in the same shape. Under a kernel
 * as rough as the exponential that is infinite, and "field_too_rough" warns of it. */
KRIGO_API krigo_status krigo_predict_gradient(krigo_context *context,
                                              const krigo_posterior *posterior,
                                              const krigo_sites *targets, krigo_quantity of,
                                              double *gradient, double *sd);

#endif
