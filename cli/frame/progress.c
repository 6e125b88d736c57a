#include "frame/progress.h"

#include "frame/options.h"

#include <ctype.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static const double FIRST_AFTER = 0.5; /* seconds */
static const double EVERY = 0.1;

typedef struct cli_progress {
    double due;
    bool shown;
} cli_progress;

/* Rounded down, as 100% would say that the job is done. */
static bool show(void *data, const char *stage, double fraction) {
    cli_progress *progress = data;
    const double now = omp_get_wtime();
    if (now < progress->due) {
        return true;
    }
    fprintf(stderr, "\r%c%.50s %2.0f%%\033[K", toupper((unsigned char)*stage), stage + 1,
            fmin(floor(100 * fraction), 99));
    fflush(stderr);
    progress->due = now + EVERY;
    progress->shown = true;
    return true;
}

void cli_progress_start(cli_job *job, krigo_settings *settings) {
    if (isatty(STDERR_FILENO) && !cli_given(job, "--quiet")) {
        job->progress = CLI_NEW(job, cli_progress, 1);
        job->progress->due = omp_get_wtime() + FIRST_AFTER;
        settings->progress = show;
        settings->progress_data = job->progress;
    }
}

void cli_progress_clear(cli_job *job) {
    if (job->progress && job->progress->shown) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
        job->progress->shown = false;
    }
}
