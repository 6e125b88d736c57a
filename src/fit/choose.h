/* Choosing a kernel where none is stated. */
#ifndef KG_FIT_CHOOSE_H
#define KG_FIT_CHOOSE_H

#include "fit/holdout.h"

typedef struct {
    const krigo_model_spec *spec;
    const kg_fit_task *sample; /* candidates are fitted to this */
    const kg_fit_task *whole;  /* its engine must be able to represent them */
    kg_trials gaps;            /* among the whole's readings; if there are none, one is left out */
} kg_contest;

/* Sets *fit to the winner, fitted to the sample, and says under "fit" why it won. */
krigo_status kg_choose_kernel(krigo_context *context, const kg_contest *contest, kg_fitted *fit);

#endif
