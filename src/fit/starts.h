/* Where to start a search: guesses spread evenly over what the data make plausible. */
#ifndef KG_FIT_STARTS_H
#define KG_FIT_STARTS_H

#include "fit/periods.h"
#include "fit/search.h"

/* Whether the kernel's likelihood is apt to have several maxima. */
bool kg_is_multimodal(const kg_kernel *kernel);

/* Start number `index` for the kernel's free parameters and the noise. The first is a middling one,
 * and any first few are well spread. `periods` may be NULL. */
void kg_start(const kg_fit_task *task, const kg_periods *periods, const kg_kernel *kernel,
              size_t index, kg_parameters *start);

#endif
