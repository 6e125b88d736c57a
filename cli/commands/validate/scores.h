/* The scores of `krigo validate`, in the summaries for people and for programs. */
#ifndef CLI_COMMANDS_VALIDATE_SCORES_H
#define CLI_COMMANDS_VALIDATE_SCORES_H

#include "base/job.h"

/* Scores the `tested` readings that are `counted` (NULL: all). Several variables have their scores
 * by name, if any of their readings were tested, or just variable `only` − 1 unless that is 0. */
void cli_score(cli_job *job, const krigo_model *model, const krigo_readings *tested,
               const bool *counted, size_t only, const krigo_predictions *predicted,
               const char *scheme);

/* After --by: a line for each of the first groups. Their units may differ, so none is pooled. */
void cli_say_group_scores(cli_job *job, const krigo_model_spec *spec);

#endif
