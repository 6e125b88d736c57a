/* The job's memory and messages. */
#include "base/job.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct cli_block {
    alignas(max_align_t) struct cli_block *newer;
    struct cli_block *older;
    size_t size;
} cli_block;

typedef struct cli_cleanup {
    void (*release)(void *);
    void *object;
    struct cli_cleanup *older;
} cli_cleanup;

_Noreturn static void give_up(cli_job *job) {
    static const char message[] = "Memory ran out. Close other programs, raise any limit such as "
                                  "`ulimit -v`, or try a smaller job.";
    if (job->abandon && job->message != message) { /* it may run out again meanwhile */
        job->message = message;
        job->abandon(job);
    }
    _Exit(KRIGO_FAILED);
}

void cli_out_of_memory(cli_job *job) {
    if (job->whole) { /* whose own thread is at work on a part too, or waits */
#pragma omp critical(out_of_memory)
        give_up(job->whole);
    }
    give_up(job);
}

static size_t checked_size(cli_job *job, size_t count, size_t size) {
    if (size > 0 && count > SIZE_MAX / 4 / size) {
        cli_out_of_memory(job);
    }
    return count * size;
}

/* Points the neighbours of a new or moved block at it. */
static void *link_block(cli_job *job, cli_block *block) {
    *(block->newer ? &block->newer->older : &job->blocks) = block;
    if (block->older) {
        block->older->newer = block;
    }
    return block + 1;
}

void *cli_allocate(cli_job *job, size_t count, size_t size) {
    const size_t bytes = checked_size(job, count, size);
    cli_block *block = calloc(1, sizeof *block + bytes);
    if (!block) {
        cli_out_of_memory(job);
    }
    *block = (cli_block){.older = job->blocks, .size = bytes};
    return link_block(job, block);
}

void *cli_reserve(cli_job *job, void *memory, size_t count, size_t size) {
    if (!memory) {
        return cli_allocate(job, count, size);
    }
    cli_block *block = (cli_block *)memory - 1;
    size_t bytes = 0;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes <= block->size) {
        return memory;
    }
    bytes = cli_max(checked_size(job, count, size), block->size + block->size / 2);
    block = realloc(block, sizeof *block + bytes);
    if (!block) {
        cli_out_of_memory(job);
    }
    block->size = bytes;
    return link_block(job, block);
}

void cli_release(cli_job *job, const void *memory) {
    if (!memory) {
        return;
    }
    cli_block *block = (cli_block *)memory - 1;
    *(block->newer ? &block->newer->older : &job->blocks) = block->older;
    if (block->older) {
        block->older->newer = block->newer;
    }
    free(block);
}

void cli_defer(cli_job *job, void (*release)(void *), void *object) {
    cli_cleanup *cleanup = CLI_NEW(job, cli_cleanup, 1);
    *cleanup = (cli_cleanup){release, object, job->cleanups};
    job->cleanups = cleanup;
}

static void release_model(void *model) { krigo_model_free(model); }
static void release_posterior(void *posterior) { krigo_posterior_free(posterior); }

static void release_json(void *json) { json_decref(json); }

void cli_own_json(cli_job *job, json_t *json) { cli_defer(job, release_json, json); }

void cli_own_model(cli_job *job, krigo_model *model) { cli_defer(job, release_model, model); }

void cli_own_posterior(cli_job *job, krigo_posterior *posterior) {
    cli_defer(job, release_posterior, posterior);
}

cli_job cli_job_part(cli_job *whole, const krigo_settings *settings) {
    cli_job part = {.whole = whole,
                    .command = whole->command,
                    .arguments = whole->arguments,
                    .argument_count = whole->argument_count,
                    .context = krigo_context_new(settings)};
    if (!part.context) {
        cli_out_of_memory(whole);
    }
    part.threads = krigo_threads(part.context);
    return part;
}

void cli_job_free(cli_job *job) {
    for (const cli_cleanup *cleanup = job->cleanups; cleanup; cleanup = cleanup->older) {
        cleanup->release(cleanup->object);
    }
    while (job->blocks) {
        cli_block *block = job->blocks;
        job->blocks = block->older;
        free(block);
    }
    json_decref(job->keys);
    krigo_context_free(job->context);
    *job = (cli_job){0};
}

static char *format_list(cli_job *job, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    const size_t size = length > 0 ? (size_t)length + 1 : 1;
    char *text = CLI_NEW(job, char, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

#define FORMAT_INTO(text, job, format)                                                             \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (text) = format_list(job, format, arguments);                                              \
        va_end(arguments);                                                                         \
    } while (0)

char *cli_format(cli_job *job, const char *format, ...) {
    char *text = NULL;
    FORMAT_INTO(text, job, format);
    return text;
}

void cli_explain(cli_job *job, const char *format, ...) { FORMAT_INTO(job->message, job, format); }

const char *cli_message(const cli_job *job) {
    return job->message ? job->message : job->context ? krigo_message(job->context) : "";
}

void cli_note(cli_job *job, const char *code, const char *format, ...) {
    char *sentence = NULL;
    FORMAT_INTO(sentence, job, format);
    krigo_note_code(job->context, code, sentence);
    cli_release(job, sentence);
}

void cli_say(cli_job *job, const char *label, const char *format, ...) {
    cli_fact fact = {label, NULL};
    FORMAT_INTO(fact.text, job, format);
    for (size_t k = 0; k < job->fact_count; k++) { /* as of a file that is read twice */
        if (strcmp(job->facts[k].label, label) == 0 && strcmp(job->facts[k].text, fact.text) == 0) {
            return;
        }
    }
    CLI_RESERVE(job, job->facts, job->fact_count + 1);
    job->facts[job->fact_count++] = fact;
}
