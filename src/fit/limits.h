/* How well a fit has determined its parameters. */
#ifndef KG_FIT_LIMITS_H
#define KG_FIT_LIMITS_H

#include "fit/search.h"

/* Sets *limits as in kg_estimate, in the task's arena. */
krigo_status kg_fit_limits(krigo_context *context, const kg_fit_task *task, const kg_fitted *fit,
                           const double **limits);

#endif
