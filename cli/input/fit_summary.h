/* --fit-summary: what was found when a saved model was fitted, which its file does not hold. */
#ifndef CLI_INPUT_FIT_SUMMARY_H
#define CLI_INPUT_FIT_SUMMARY_H

#include "base/job.h"

/* Reads it, if it is given, before any long work. *checks is NULL if not, and else the job's. */
krigo_status cli_fit_summary_read(cli_job *job, const json_t **checks);

/* Adds its findings "choice" and "fit", and each warning that the job has not given itself. */
void cli_fit_summary_carry(cli_job *job, const json_t *checks);

#endif
