#include "base/apart.h"

#include "base/system.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    krigo_status status;
    char text[1 << 14];
} outcome;

static void set_limit(int resource, size_t most) {
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = cli_min(most, limit.rlim_max);
    setrlimit(resource, &limit);
}

/* No allowance may go past the user's own limit. */
static void fix_limit(int resource) {
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_max = limit.rlim_cur;
    setrlimit(resource, &limit);
}

void cli_allow(size_t bytes, size_t seconds) {
    const size_t in_use = cli_addresses_in_use();
    if (in_use > 0) {
        set_limit(RLIMIT_AS, in_use + bytes);
    }
    set_limit(RLIMIT_CPU, seconds);
}

/* False if the pipe closes before all of it has come. */
static bool receive(int from, outcome *told) {
    for (size_t done = 0; done < sizeof *told;) {
        const ssize_t length = read(from, (char *)told + done, sizeof *told - done);
        if (length == 0 || (length < 0 && errno != EINTR)) {
            return false;
        }
        done += length > 0 ? (size_t)length : 0;
    }
    return true;
}

krigo_status cli_run_apart(cli_job *job, krigo_status (*work)(void *data, const char **answer),
                           void *data, const char *overrun, const char **answer) {
    outcome told = {0};
    int ends[2] = {-1, -1};
    const pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child == 0) {
        /* Its end, however abrupt, is for the parent to report. */
        job->abandon = NULL;
        cli_become_disposable();
        close(ends[0]);
        close(STDERR_FILENO);
        fix_limit(RLIMIT_AS);
        fix_limit(RLIMIT_CPU);
        const char *text = "";
        told.status = work(data, &text);
        snprintf(told.text, sizeof told.text, "%s",
                 told.status == KRIGO_OK ? text : cli_message(job));
        _exit(write(ends[1], &told, sizeof told) < 0);
    }
    const char *cause = child < 0 ? strerror(errno) : NULL;
    close(ends[1]);
    const bool done = child > 0 && receive(ends[0], &told);
    close(ends[0]);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    const krigo_status status = done ? told.status : KRIGO_INVALID_INPUT;
    *answer = cli_format(job, "%s", done ? told.text : overrun);
    if (cause) {
        return CLI_REFUSE(job, KRIGO_FAILED, "Cannot start a process: %s.", cause);
    }
    return status == KRIGO_OK ? status : CLI_REFUSE(job, status, "%s", *answer);
}
