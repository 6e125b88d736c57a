/* One run of the program: its options, memory, messages and summary.
 *
 * Whatever a cli_ call returns belongs to the job and lasts until it ends, so commands free
 * nothing and return at the first refusal. Running out of memory ends the job with exit code 1. */
#ifndef CLI_BASE_JOB_H
#define CLI_BASE_JOB_H

#include "krigo/krigo.h"

#include <jansson.h>

#define CLI_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define CLI_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define CLI_TRY(call)                                                                              \
    do {                                                                                           \
        const krigo_status tried = (call);                                                         \
        if (tried != KRIGO_OK) {                                                                   \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* `return CLI_REFUSE(job, status, "…", …)`, with whole sentences: the cause, where, the cure. */
#define CLI_REFUSE(job, status, ...) (cli_explain(job, __VA_ARGS__), (status))
#define CLI_INVALID(job, ...) CLI_REFUSE(job, KRIGO_INVALID_INPUT, __VA_ARGS__)

/* A labelled line of the summary for people. */
typedef struct {
    const char *label;
    const char *text;
} cli_fact;

/* What is known of the one coordinate reference system into which all inputs are brought. */
typedef struct {
    const char *crs;    /* as GDAL reads it; NULL until --crs or some input has named one */
    bool stated;        /* by --crs */
    const char *source; /* the first table, if it has plain coordinates; else NULL */
    double extent[4];   /* that table's xmin, ymin, xmax, ymax */
} cli_space;

/* What --missing declares to mean "no value". */
typedef struct {
    size_t number_count, word_count;
    double *numbers;
    const char **words;
    bool complete; /* no other number is to be suspected */
} cli_missing;

struct cli_table_text;

typedef struct cli_job {
    struct cli_job *whole; /* the job of which this is a part, or NULL */
    int argc;
    char **argv;
    const struct cli_command *command;
    void (*abandon)(struct cli_job *job); /* records the failure, when memory has run out */
    krigo_context *context;
    int threads;
    const char *encoding; /* of the tables read, if the user has named one */
    const char *sheet;    /* --sheet, or NULL */
    cli_space space;
    cli_missing missing;
    struct cli_layer *layers;      /* the GIS files that have been read as tables */
    struct cli_stated_unit *units; /* of the model's columns, as the first table gave them */

    /* Turns a workbook into CSV. Matrices need that too, and are read beneath the layer of GDAL. */
    krigo_status (*read_sheet)(struct cli_job *job, const char *sheet, struct cli_table_text *text);

    const char **inputs; /* every word of the call that may name a file to read */
    size_t input_count;

    struct cli_output *result;  /* -o, else standard output */
    struct cli_output *summary; /* --json, or NULL */
    struct cli_output *report;  /* --report, or NULL */
    struct report_page *page;   /* for report_add_*(), which accept its being NULL */
    bool rounded;               /* the result is a table that was rounded for a terminal */

    const char *message; /* the program's own refusal; if NULL, the library's holds */
    json_t *keys;        /* the command's part of --json */
    cli_fact *facts;
    size_t fact_count;

    struct cli_argument *arguments;
    size_t argument_count;
    struct cli_progress *progress;
    struct cli_block *blocks;
    struct cli_cleanup *cleanups;
} cli_job;

/* Zeroed memory; never NULL. */
void *cli_allocate(cli_job *job, size_t count, size_t size) __attribute__((returns_nonnull));
#define CLI_NEW(job, type, count) ((type *)cli_allocate(job, count, sizeof(type)))

/* Room for at least `count` items, keeping those of `memory` (the job's, or NULL). It grows
 * geometrically, so appending one at a time is cheap. New room is not zeroed. */
void *cli_reserve(cli_job *job, void *memory, size_t count, size_t size)
    __attribute__((returns_nonnull));
#define CLI_RESERVE(job, array, count) ((array) = cli_reserve(job, array, count, sizeof *(array)))

/* Gives memory back before the job ends. Accepts NULL. */
void cli_release(cli_job *job, const void *memory);

char *cli_format(cli_job *job, const char *format, ...) CLI_PRINTF(2);

/* Calls release(object) when the job ends, newest first. */
void cli_defer(cli_job *job, void (*release)(void *), void *object);
void cli_own_model(cli_job *job, krigo_model *model);
void cli_own_json(cli_job *job, json_t *json);
void cli_own_posterior(cli_job *job, krigo_posterior *posterior);

/* A part of `whole` for another thread. It has the same options, and its own memory, messages and
 * summary; and no outputs, nor a reference system, since GDAL stays on one thread. */
cli_job cli_job_part(cli_job *whole, const krigo_settings *settings);

/* Frees all that the job holds. A job starts as {0}. */
void cli_job_free(cli_job *job);
_Noreturn void cli_out_of_memory(cli_job *job);

void cli_explain(cli_job *job, const char *format, ...) CLI_PRINTF(2);
const char *cli_message(const cli_job *job);

/* Adds a sentence to the audit, under one of the codes in src/base/codes.def. */
void cli_note(cli_job *job, const char *code, const char *format, ...) CLI_PRINTF(3);

/* Adds a line to the summary for people. */
void cli_say(cli_job *job, const char *label, const char *format, ...) CLI_PRINTF(3);

/* Sets a key of the summary for programs, and takes over `value`. */
void cli_put(cli_job *job, const char *key, json_t *value);
json_t *cli_json_number(double value); /* null unless finite */
json_t *cli_json_text(const char *text);
json_t *cli_json_vector(const double *values, size_t count);
json_t *cli_json_matrix(const double *values, size_t rows, size_t columns);

/* Returns the array, or frees it and returns NULL if the item cannot be added. */
json_t *cli_json_append(json_t *array, json_t *item);

/* For messages: "a, b and c" (a long list is cut), and a user's text cut to a readable length. */
const char *cli_join(cli_job *job, const char *const *words, size_t count);
const char *cli_excerpt(cli_job *job, const char *text);

/* Ends *rest at its first `separator`, returns that part, and moves on; to NULL after the last. */
char *cli_cut(char **rest, char separator);

/* " Did you mean WORD?" if one of `words` is a slip of the finger from `typed`, else "". */
const char *cli_suggest(cli_job *job, const char *typed, const char *const *words, size_t count);

static inline const char *cli_plural(size_t count) { return count == 1 ? "" : "s"; }
static inline size_t cli_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t cli_max(size_t a, size_t b) { return a > b ? a : b; }

#endif
