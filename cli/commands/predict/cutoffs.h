/* predict --cutoffs: the grade-tonnage table of the targets, in place of their own results. */
#ifndef CLI_COMMANDS_PREDICT_CUTOFFS_H
#define CLI_COMMANDS_PREDICT_CUTOFFS_H

#include "input/targets.h"

/* The targets have just been opened. */
krigo_status cli_run_cutoffs(cli_job *job, cli_model *model, const krigo_readings *readings,
                             cli_targets *targets);

#endif
