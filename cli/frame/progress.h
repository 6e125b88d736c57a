/* A progress line on standard error, if that is a terminal and the work is long. */
#ifndef CLI_FRAME_PROGRESS_H
#define CLI_FRAME_PROGRESS_H

#include "base/job.h"

/* Makes `settings` report to the terminal. */
void cli_progress_start(cli_job *job, krigo_settings *settings);

void cli_progress_clear(cli_job *job);

#endif
