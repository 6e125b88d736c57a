#include "frame/progress.h"

#include "frame/options.h"

#include <ctype.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const double FIRST_AFTER = 0.5; /* seconds */

typedef struct cli_progress {
    double due;
    char shown[64]; /* empty if nothing is */
} cli_progress;

/* Rounded down, as 100% would say that the job is done. */
static bool show(void *data, const char *stage, double fraction) {
    cli_progress *progress = data;
    if (omp_get_wtime() < progress->due) {
        return true;
    }
    char line[sizeof progress->shown] = "";
    snprintf(line, sizeof line, "%c%.50s %2d%%", toupper((unsigned char)*stage), stage + 1,
             (int)fmin(100 * fraction, 99));
    if (strcmp(line, progress->shown) != 0) {
        fprintf(stderr, "\r%s\033[K", line);
        fflush(stderr);
        memcpy(progress->shown, line, sizeof line);
    }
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
    if (job->progress && *job->progress->shown) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
        *job->progress->shown = '\0';
    }
}
