/* The summaries: on standard error for people, in --json for programs. */
#ifndef CLI_FRAME_SUMMARY_H
#define CLI_FRAME_SUMMARY_H

#include "base/job.h"

#include <stdio.h>

void cli_print_summary(const cli_job *job, krigo_status status);
void cli_write_summary(const cli_job *job, krigo_status status, FILE *stream);

enum { CLI_MESSAGE_SIZE = 8192 };

/* The library's cures take the model for the user's to change, which under --model it is not.
 * Returns `message`, or `text` with that said too. */
const char *cli_with_refit(const cli_job *job, const char *message, char *text);

/* Prints `text` from `column` on, wrapping at `width` with a hanging indent, and ends the line.
 * Control characters become spaces, so that a file's text cannot steer the terminal. */
void cli_print_wrapped(FILE *stream, const char *text, size_t column, size_t width);

#endif
