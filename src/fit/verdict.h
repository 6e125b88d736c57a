/* What the user should know about a finished fit. */
#ifndef KG_FIT_VERDICT_H
#define KG_FIT_VERDICT_H

#include "fit/search.h"

/* Notes under "fit" how the search of `task` ended, and any parameter at a limit. */
void kg_report_search(krigo_context *context, const kg_fit_task *task, const kg_fitted *fit);

/* Notes under "fit" whether the guess predicts the task's readings better than the trend alone. */
krigo_status kg_report_skill(krigo_context *context, const kg_fit_task *task,
                             const kg_parameters *guess);

#endif
