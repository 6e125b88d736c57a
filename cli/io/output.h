/* Files that appear whole or not at all.
 *
 * An output is written to a file with no name, so a refusal, Ctrl-C or a kill leaves nothing
 * behind. Publishing renames it into place and removes the old file's sidecars, or copies it into
 * a pipe, a device or standard output. Write errors need no checks on the way: cli_output_sync()
 * finds them. */
#ifndef CLI_IO_OUTPUT_H
#define CLI_IO_OUTPUT_H

#include "io/endings.h"

#include <stdio.h>

typedef struct cli_output {
    const char *path;        /* as given; "-" is standard output */
    FILE *stream;            /* write here */
    const char *destination; /* the regular file to replace, links resolved; else NULL */
    int sink;                /* otherwise the descriptor to copy into */
    bool synced;
    bool published;
} cli_output;

/* Refuses a path that cannot be written, or a file that must not be replaced now. */
krigo_status cli_output_open(cli_job *job, const char *path, cli_output **output);

/* Fails if some write has failed; long jobs call it between batches to stop early. */
krigo_status cli_output_check(cli_job *job, const cli_output *output);

/* Checks, and puts the contents on the disk. */
krigo_status cli_output_sync(cli_job *job, cli_output *output);
krigo_status cli_output_publish(cli_job *job, cli_output *output);

/* Writes all of `source`, which has not been read from. */
krigo_status cli_output_copy(cli_job *job, cli_output *output, FILE *source);

/* Drops what was written. Accepts NULL. */
void cli_output_restart(cli_output *output);

/* An empty file with no name, in $TMPDIR, for reading and writing. The job closes it. */
krigo_status cli_scratch_file(cli_job *job, FILE **stream);
const char *cli_scratch_folder(void);

/* Ends the writing of a scratch file and goes back to its start. */
krigo_status cli_scratch_rewind(cli_job *job, FILE *stream);

/* The refusal for a scratch file that cannot be written, with errno as the cause. */
krigo_status cli_no_scratch(cli_job *job);

/* Copies from the descriptor's position to its end. On failure errno says why. */
bool cli_copy_file(int from, int to);

/* Whether both exist and are one regular file. */
bool cli_same_file(const char *a, const char *b);

/* Whether some word of the call names the existing file `path` as an input. */
bool cli_is_input(const cli_job *job, const char *path);

/* Whether two outputs would land in one place, be there a file yet or not. */
bool cli_same_destination(cli_job *job, const char *a, const char *b);

#endif
