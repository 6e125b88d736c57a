#include "frame/summary.h"

#include "frame/command.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LABEL_WIDTH = 20, NARROWEST = 60, WIDEST = 100 };

const char *cli_with_refit(const cli_job *job, const char *message, char *text) {
    if (!cli_given(job, "--model") || !krigo_cure_changes_model(message)) {
        return message;
    }
    snprintf(text, CLI_MESSAGE_SIZE,
             "%s --model settles the kernel, noise, trend and transform: to change one, fit the "
             "model anew with that option, or give the options in place of --model.",
             message);
    return text;
}

static const char *finding_text(const cli_job *job, krigo_finding finding, char *text) {
    return finding.verdict >= KRIGO_WARN ? cli_with_refit(job, finding.message, text)
                                         : finding.message;
}

static json_t *statements(krigo_finding finding) {
    json_t *list = json_array();
    for (size_t i = 0; list && i < finding.statement_count; i++) {
        const krigo_statement *said = &finding.statements[i];
        list = cli_json_append(list, json_pack("{s:s, s:s, s:o}", "code", said->code, "status",
                                               krigo_verdict_name(said->verdict), "message",
                                               cli_json_text(said->sentence)));
    }
    return list;
}

static json_t *checks(const cli_job *job) {
    const krigo_context *context = job->context;
    char text[CLI_MESSAGE_SIZE];
    json_t *list = json_array();
    for (size_t i = 0; list && context && i < krigo_finding_count(context); i++) {
        const krigo_finding finding = krigo_finding_at(context, i);
        list = cli_json_append(list, json_pack("{s:s, s:s, s:s, s:o, s:o}", "name", finding.name,
                                               "status", krigo_verdict_name(finding.verdict),
                                               "code", finding.code, "message",
                                               cli_json_text(finding_text(job, finding, text)),
                                               "statements", statements(finding)));
    }
    return list;
}

void cli_write_summary(const cli_job *job, krigo_status status, FILE *stream) {
    char text[CLI_MESSAGE_SIZE];
    json_t *summary = json_pack(
        "{s:s, s:o, s:s?, s:s, s:o}", "status", krigo_status_name(status), "message",
        cli_json_text(status == KRIGO_OK ? "" : cli_with_refit(job, cli_message(job), text)),
        "command", job->command ? job->command->name : NULL, "version", krigo_version(), "checks",
        checks(job));
    json_object_update_missing(summary, job->keys);
    size_t length = 0;
    const double *witness = job->context ? krigo_witness(job->context, &length) : NULL;
    if (witness && status != KRIGO_OK) {
        json_object_set_new(summary, "witness", cli_json_vector(witness, length));
    }
    json_dumpf(summary, stream, JSON_INDENT(2));
    fputc('\n', stream);
    json_decref(summary);
}

void cli_print_wrapped(FILE *stream, const char *text, size_t column, size_t width) {
    const size_t indent = column;
    for (size_t gap = strspn(text, " "); text[gap]; gap = strspn(text, " ")) {
        text += gap;
        const size_t length = strcspn(text, " ");
        if (column > indent && column + gap + length > width) {
            fprintf(stream, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            fprintf(stream, "%*s", (int)gap, "");
            column += gap;
        }
        for (const char *end = text + length; text < end; text++) {
            const unsigned char byte = (unsigned char)*text;
            fputc(byte < ' ' || byte == 0x7F ? ' ' : byte, stream);
            column += (byte & 0xC0U) != 0x80U;
        }
    }
    fputc('\n', stream);
}

/* Lines are wrapped for a terminal only, so that a log can be searched. */
static size_t line_width(void) {
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) {
        return SIZE_MAX;
    }
    return cli_min(cli_max(size.ws_col, NARROWEST), WIDEST);
}

/* In colour on a terminal that wants it (no-color.org). */
static void print_mark(krigo_verdict verdict) {
    static const char *const marks[] = {"-", "pass", "WARN", "FAIL"};
    static const char *const colours[] = {"2", "32", "1;33", "1;31"};
    const char *terminal = getenv("TERM");
    if (isatty(STDERR_FILENO) && !getenv("NO_COLOR") && terminal && strcmp(terminal, "dumb") != 0) {
        fprintf(stderr, "\033[%sm%-4s\033[0m", colours[verdict], marks[verdict]);
    } else {
        fprintf(stderr, "%-4s", marks[verdict]);
    }
}

static void print_findings(const cli_job *job, krigo_status status, bool brief, size_t width) {
    char text[CLI_MESSAGE_SIZE];
    for (size_t i = 0; job->context && i < krigo_finding_count(job->context); i++) {
        const krigo_finding finding = krigo_finding_at(job->context, i);
        if (brief ? finding.verdict != KRIGO_WARN
                  : finding.verdict == KRIGO_SKIPPED && status != KRIGO_OK) {
            continue;
        }
        const bool repeats = strcmp(finding.message, cli_message(job)) == 0;
        print_mark(finding.verdict);
        fprintf(stderr, " %-*s ", LABEL_WIDTH - 6, finding.name);
        cli_print_wrapped(stderr, repeats ? "See below." : finding_text(job, finding, text),
                          LABEL_WIDTH, width);
    }
}

void cli_print_summary(const cli_job *job, krigo_status status) {
    static const char *const outcomes[] = {
        "", "failed", "invalid input", "invalid model", "unreliable", "cancelled"};
    const bool brief = cli_given(job, "--quiet") || status == KRIGO_INVALID_INPUT;
    const size_t width = line_width();
    for (size_t i = 0; !brief && i < job->fact_count; i++) {
        fprintf(stderr, "%-*s ", LABEL_WIDTH - 1, job->facts[i].label);
        cli_print_wrapped(stderr, job->facts[i].text, LABEL_WIDTH, width);
    }
    if (!brief && job->fact_count > 0) {
        fputc('\n', stderr);
    }
    print_findings(job, status, brief, width);
    if (status != KRIGO_OK) {
        const int column = fprintf(stderr, "krigo: %s: ", outcomes[status]);
        char text[CLI_MESSAGE_SIZE];
        cli_print_wrapped(stderr, cli_with_refit(job, cli_message(job), text),
                          column > 0 ? (size_t)column : 0, width);
    }
    fflush(stderr);
}
