/* Splitting text into records and their cells. */
#ifndef CLI_IO_RECORDS_H
#define CLI_IO_RECORDS_H

#include "base/job.h"

#include <csv.h>
#include <stdio.h>

enum { CLI_MAX_LINE_BYTES = 4 << 20, CLI_MAX_COLUMNS = 100000 };

/* A place in the text to come back to. */
typedef struct {
    off_t offset;
    size_t line;
} cli_bookmark;

typedef struct {
    cli_job *job;
    const char *path;
    char separator; /* ' ' stands for any run of spaces and tabs */

    /* The current record: trimmed and unquoted cells, each with a terminator, end to end. */
    size_t count; /* 0 at the end of the text */
    size_t line;  /* where it starts */
    bool quoted;  /* whether it holds a quote */
    char *text;
    size_t length;
    uint32_t *starts;

    FILE *stream;
    cli_bookmark next;
    char *buffer;
    size_t begin; /* the unread part of the buffer */
    size_t end;
    bool failed; /* whether the stream has had an error */
    struct csv_parser parser;
    bool complete; /* whether the parser has reached the end of a record */
} cli_records;

/* Reads `stream` from its position on. */
cli_records *cli_records_new(cli_job *job, const char *path, FILE *stream);

/* Moves to the next record that has a cell which is not empty. */
krigo_status cli_records_next(cli_records *records);

void cli_records_seek(cli_records *records, cli_bookmark place);

static inline const char *cli_record_cell(const cli_records *records, size_t index) {
    return records->text + records->starts[index];
}

/* Adds a cell to the current record. */
void cli_record_append(cli_records *records, const char *text);

/* The number of cells up to the last that is not empty. */
size_t cli_record_width(const cli_records *records);

#endif
