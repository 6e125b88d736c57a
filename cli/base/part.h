/* The parts of a job, for its progress. A call that is in none takes all that is left. */
#ifndef CLI_BASE_PART_H
#define CLI_BASE_PART_H

#include "base/job.h"

static inline krigo_status cli_end_part(krigo_context *context, krigo_status status) {
    krigo_progress_end(context);
    return status;
}

/* The status of `call`, made as a part: see krigo_progress_begin(). The program never cancels. */
#define CLI_PART(context, stage, share, call)                                                      \
    (krigo_progress_begin(context, stage, share), cli_end_part(context, call))

/* The share of a command's last long part, after which a report may have kriging of its own. */
static inline double cli_last_share(const cli_job *job) { return job->page ? 0.7 : 1; }

#endif
