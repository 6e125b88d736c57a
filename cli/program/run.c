/* The steps around every command: parse, open the outputs, run, publish, summarise. */
#include "base/part.h"
#include "base/system.h"
#include "frame/progress.h"
#include "frame/summary.h"
#include "gis/crs.h"
#include "input/fit_summary.h"
#include "io/output.h"
#include "program/program.h"
#include "report/report.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const cli_command *const cli_commands[] = {
#define COMMAND(name) &cli_##name##_command,
#include "commands/commands.def"
#undef COMMAND
    NULL};

static const cli_command *command_named(const char *name) {
    const cli_command *const *command = cli_commands;
    while (*command && strcmp((*command)->name, name) != 0) {
        command++;
    }
    return *command;
}

static krigo_status unknown_command(cli_job *job) {
    const char *names[CLI_LENGTH(cli_commands)];
    size_t count = 0;
    for (; cli_commands[count]; count++) {
        names[count] = cli_commands[count]->name;
    }
    return CLI_INVALID(job, "There is no command '%s'.%s The commands are %s.",
                       cli_excerpt(job, job->argv[1]), cli_suggest(job, job->argv[1], names, count),
                       cli_join(job, names, count));
}

static void free_page(void *page) { report_free(page); }

static bool create_context(cli_job *job) {
    job->encoding = cli_text(job, "--encoding");
    job->sheet = cli_text(job, "--sheet");
    krigo_settings settings = {.threads = (int)cli_min(cli_count(job, "--threads", 0), INT_MAX),
                               .seed = cli_count(job, "--seed", 0),
                               .tolerance = cli_number(job, "--tolerance", 0)};
    cli_progress_start(job, &settings);
    job->context = krigo_context_new(&settings);
    if (!job->context) {
        return false;
    }
    job->threads = krigo_threads(job->context);
    if (cli_given(job, "--report")) {
        job->page = report_new(&settings, job->context);
        if (!job->page) {
            cli_out_of_memory(job);
        }
        cli_defer(job, free_page, job->page);
    }
    return true;
}

/* Opens the output that option number `index` names, unless it would replace another file of the
 * call. */
static krigo_status open_output(cli_job *job, size_t index) {
    static const char *const names[] = {"--json", "--report", "-o"};
    cli_output **outputs[] = {&job->summary, &job->report, &job->result};
    const char *path = cli_text(job, names[index]);
    if (!path) {
        return outputs[index] == &job->result ? cli_output_open(job, "-", &job->result) : KRIGO_OK;
    }
    if (cli_is_input(job, path)) {
        return CLI_INVALID(job, "%s names %s, which is an input. Choose another name.",
                           names[index], path);
    }
    for (size_t other = 0; other < CLI_LENGTH(names); other++) {
        const char *other_path = cli_text(job, names[other]);
        if (other != index && other_path && cli_same_destination(job, path, other_path)) {
            return CLI_INVALID(job, "%s and %s both name %s. Give each its own file.", names[index],
                               names[other], path);
        }
    }
    cli_output *output = NULL;
    CLI_TRY(cli_output_open(job, path, &output));
    if (outputs[index] != &job->result) { /* whose formats are the command's matter */
        const bool page = outputs[index] == &job->report;
        CLI_TRY(cli_require_ending(job, output, page ? ".html .htm" : ".json",
                                   page ? ".html" : ".json"));
    }
    *outputs[index] = output;
    return KRIGO_OK;
}

static krigo_status prepare(cli_job *job) {
    job->command = command_named(job->argv[1]);
    krigo_status status = cli_parse(job);
    if (!job->command) {
        status = unknown_command(job);
    }
    if (!create_context(job)) {
        (void)open_output(job, 0); /* --json alone can be written without one */
        job->message = krigo_message(NULL);
        return KRIGO_FAILED;
    }
    for (size_t i = 0; i < 3; i++) {
        const char *first_fault = job->message;
        const krigo_status opened = open_output(job, i);
        job->message = first_fault ? first_fault : job->message;
        status = status == KRIGO_OK ? opened : status;
    }
    return status == KRIGO_OK ? cli_crs_state(job, cli_text(job, "--crs")) : status;
}

static const char *system_name(cli_job *job) {
    void *system = NULL;
    const bool known = job->space.crs && cli_crs_object(job, job->space.crs, &system) == KRIGO_OK;
    return known ? gdal.OSRGetName(system) : NULL;
}

/* Writes --report and --json, but does not publish them. */
static krigo_status write_accounts(cli_job *job, krigo_status status) {
    if (job->summary) {
        cli_output_restart(job->summary);
        cli_write_summary(job, status, job->summary->stream);
        CLI_TRY(cli_output_sync(job, job->summary));
    }
    if (job->report) {
        char text[CLI_MESSAGE_SIZE];
        const report_outcome outcome = {.context = job->context,
                                        .status = status,
                                        .message = cli_with_refit(job, cli_message(job), text),
                                        .system = status == KRIGO_OK ? system_name(job) : NULL,
                                        .argc = job->argc,
                                        .argv = job->argv};
        cli_output_restart(job->report);
        const char *why = report_write(job->page, &outcome, job->report->stream);
        CLI_TRY(cli_output_sync(job, job->report));
        if (why) {
            return CLI_REFUSE(job, KRIGO_FAILED, "Cannot write %s: %s.", job->report->path, why);
        }
    }
    return KRIGO_OK;
}

/* Copying into a pipe or device may fail, so it comes before any file is replaced. */
static krigo_status publish_success(cli_job *job) {
    cli_output *outputs[] = {job->result, job->report, job->summary};
    CLI_TRY(cli_output_sync(job, job->result));
    CLI_TRY(write_accounts(job, KRIGO_OK));
    for (int files = 0; files <= 1; files++) {
        for (size_t i = 0; i < CLI_LENGTH(outputs); i++) {
            if (outputs[i] && (outputs[i]->destination != NULL) == files) {
                CLI_TRY(cli_output_publish(job, outputs[i]));
            }
        }
    }
    return KRIGO_OK;
}

/* The refusal matters more than a failure to record it, so that is only mentioned. */
static void publish_refusal(cli_job *job, krigo_status status) {
    cli_output *outputs[] = {job->summary, job->report};
    const char *message = job->message;
    write_accounts(job, status);
    for (size_t i = 0; i < CLI_LENGTH(outputs); i++) {
        if (outputs[i] && outputs[i]->synced) {
            cli_output_publish(job, outputs[i]);
        }
    }
    if (job->message != message && status != KRIGO_FAILED) {
        fprintf(stderr, "krigo: %s\n", job->message);
    }
    job->message = message;
}

static int finish(cli_job *job, krigo_status status) {
    cli_progress_clear(job);
    if (status == KRIGO_OK) {
        status = publish_success(job);
    }
    if (status != KRIGO_OK) {
        cli_output_restart(job->result); /* gives a full disk its room back */
        publish_refusal(job, status);
    }
    if (status == KRIGO_OK && job->rounded) {
        cli_say(job, "Digits", "rounded for the terminal; -o FILE or a pipe keeps them all");
    }
    cli_progress_clear(job);
    cli_print_summary(job, status);
    return (int)status;
}

static void abandon(cli_job *job) { finish(job, KRIGO_FAILED); }

static bool has_word(int argc, char **argv, const char *word) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], word) == 0) {
            return true;
        }
    }
    return false;
}

/* Answers a call that asks for help or the version. */
static bool inform(int argc, char **argv) {
    if (strcmp(argv[1], "help") == 0) {
        cli_help(stdout, argc > 2 ? command_named(argv[2]) : NULL);
    } else if (has_word(argc, argv, "--help") || has_word(argc, argv, "-h")) {
        cli_help(stdout, command_named(argv[1]));
    } else if (has_word(argc, argv, "--version")) {
        printf("krigo %s\nBLAS: %s\nSIMD: %s\n", krigo_version(), krigo_blas_name(),
               krigo_simd_name());
    } else {
        return false;
    }
    return true;
}

static void prepare_process(void) {
    /* A closed standard stream would otherwise lend its number to a result. */
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++) {
        if (fcntl(standard, F_GETFD) < 0) {
            open("/dev/null", O_RDONLY);
        }
    }
    /* A closed pipe and a file size limit then show as failed writes. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    setvbuf(stderr, NULL, _IOLBF, 0);
    cli_keep_freed_memory();
}

static krigo_status run_command(cli_job *job) {
    const json_t *earlier = NULL;
    CLI_TRY(cli_fit_summary_read(job, &earlier));
    CLI_TRY(CLI_PART(job->context, NULL, 1, job->command->run(job)));
    cli_fit_summary_carry(job, earlier);
    return KRIGO_OK;
}

int cli_main(int argc, char **argv) {
    if (argc < 2) {
        cli_help(stderr, NULL);
        return KRIGO_INVALID_INPUT;
    }
    if (inform(argc, argv)) {
        return fflush(stdout) == 0 ? KRIGO_OK : KRIGO_FAILED;
    }
    prepare_process();
    cli_job job = {.argc = argc, .argv = argv, .abandon = abandon, .read_sheet = cli_sheet_to_csv};
    krigo_status status = prepare(&job);
    if (status == KRIGO_OK) {
        status = run_command(&job);
    }
    const int code = finish(&job, status);
    cli_job_free(&job);
    return code;
}
