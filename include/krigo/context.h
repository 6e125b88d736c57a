/* Statuses, settings and the audit: what every other call shares.
 *
 * Rules for the whole API:
 *  - Matrices are dense and row-major, as in C and NumPy.
 *  - Inputs are borrowed for the length of the call; the library copies what it keeps.
 *  - On any status but KRIGO_OK no object is returned, output arrays hold nothing of use, and
 *    krigo_message() names the cause and the cure.
 *  - Objects other than a context never change once built, so threads may share them.
 *  - Every *_free call accepts NULL.
 *  - The library never prints and never exits. */
#ifndef KRIGO_CONTEXT_H
#define KRIGO_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define KRIGO_API extern "C" __attribute__((visibility("default")))
#else
#define KRIGO_API __attribute__((visibility("default")))
#endif

/* The first five are also the program's exit codes. */
typedef enum {
    KRIGO_OK = 0,            /* a result that passed the audit, perhaps with warnings */
    KRIGO_FAILED = 1,        /* the system failed: memory, disk */
    KRIGO_INVALID_INPUT = 2, /* a wrong call, shapes that do not fit, a stated limit passed */
    KRIGO_INVALID_MODEL = 3, /* impossible, trend undetermined, or the data have probability zero */
    KRIGO_UNRELIABLE = 4,    /* a valid model that cannot be computed to the tolerance */
    KRIGO_CANCELLED = 5      /* the progress callback asked to stop */
} krigo_status;

/* Called often during long work, on the calling thread only, with a fraction in [0, 1].
 * Within one call the fraction never falls. It follows the work roughly, and need not reach 1: work
 * of unknown length, such as a search, only approaches the end of its share. `stage` is for people,
 * and may change. Returning false cancels the call. */
typedef bool (*krigo_progress)(void *data, const char *stage, double fraction);

/* Zero in any field selects its default. */
typedef struct {
    int threads;         /* the most to use; default: OpenMP's; see krigo_threads() */
    uint64_t seed;       /* the same seed and input give the same result */
    double tolerance;    /* largest relative round-off bound that is accepted; default 1e-6 */
    size_t memory_limit; /* bytes a call may plan to use; default: what the process can have */
    krigo_progress progress;
    void *progress_data;
} krigo_settings;

typedef enum { KRIGO_SKIPPED, KRIGO_PASS, KRIGO_WARN, KRIGO_FAIL } krigo_verdict;

/* One thing that a check found. `code` names it for programs, and keeps its meaning from release
 * to release; the sentence may change. A refusal's code is the name of its status. */
typedef struct {
    const char *code;
    krigo_verdict verdict;
    const char *sentence;
} krigo_statement;

/* One line of the audit. What it points to belongs to the context and lasts until its next use. */
typedef struct {
    const char *name;
    krigo_verdict verdict; /* the worst of its statements' */
    const char *message;   /* their sentences */
    const char *code; /* of the first statement with that verdict; "not_run" if there is none */
    size_t statement_count; /* at most 64, with 8 kB of text; later ones still count above */
    const krigo_statement *statements;
} krigo_finding;

/* Holds the settings and collects the audit of the calls made with it. One thread at a time. */
typedef struct krigo_context krigo_context;

/* `settings` may be NULL. Returns NULL only when memory runs out. The caller frees the result. */
KRIGO_API krigo_context *krigo_context_new(const krigo_settings *settings);
KRIGO_API void krigo_context_free(krigo_context *context);

/* Forgets the audit, the message, the witness and the trend; keeps the settings. */
KRIGO_API void krigo_context_clear(krigo_context *context);

/* The most threads that its calls use: as the settings ask, but no more than 64, nor than OpenMP
 * and the limits on the process allow. */
KRIGO_API int krigo_threads(const krigo_context *context);

/* Makes the calls up to the matching krigo_progress_end() one part of a longer job, over all of
 * which the fraction never falls. Parts nest, and the fraction starts again after the outermost.
 *  - A part takes `share` of what is left of the part round it: 1/3, 1/2 and 1 make three equal
 *    parts. Parts with a share of 0, for unknown, take 1/2, 1/3, 1/4, … of what is left. Any other
 *    call takes all that is left, so give each long one a part.
 *  - The outermost `stage` that is not NULL is the one reported. It is borrowed until the end.
 *  - With a stage, the start is reported, and may give KRIGO_CANCELLED. End the part even then. */
KRIGO_API krigo_status krigo_progress_begin(krigo_context *context, const char *stage,
                                            double share);
KRIGO_API void krigo_progress_end(krigo_context *context);

/* From now on `context` shares the callback and the open parts of `whole`, and keeps its own audit.
 * `whole` must outlast its calls, and only one thread at a time may use either. */
KRIGO_API void krigo_progress_join(krigo_context *context, krigo_context *whole);

/* Why the last refused call was refused; "" if none was. For NULL: why there is no context. */
KRIGO_API const char *krigo_message(const krigo_context *context);

/* The audit. It always starts with five checks, in this order: "target", "dimensions", "noise",
 * "validity", "output"; one that did not apply is KRIGO_SKIPPED. Further findings follow in order
 * of first mention. Three kinds of error are kept apart: "roundoff", "approximation", and the
 * model's misfit under "output", "fit" and "calibration". */
KRIGO_API size_t krigo_finding_count(const krigo_context *context);
KRIGO_API krigo_finding krigo_finding_at(const krigo_context *context, size_t index);

/* Copies a statement into the finding `name`, which keeps its worst verdict. */
KRIGO_API void krigo_add_statement(krigo_context *context, const char *name,
                                   const krigo_statement *said);

/* The same for one of the library's codes, which settles the finding and the verdict. Any other
 * code makes a warning under its own name. */
KRIGO_API void krigo_note_code(krigo_context *context, const char *code, const char *sentence);

/* The same for a sentence of the caller's, with the code "note". */
KRIGO_API void krigo_note(krigo_context *context, const char *name, krigo_verdict verdict,
                          const char *sentence);

/* After a matrix K was refused as invalid: a vector v with vᵀKv < 0, owned by the context.
 * Otherwise NULL, and *length is 0. */
KRIGO_API const double *krigo_witness(const krigo_context *context, size_t *length);

/* A term of the trend, on the model's scale: "constant", the trend where every other term is 0; a
 * slope for each unit of a coordinate or covariate, under its name; or "NAME=LEVEL", a class's
 * offset from that of the first reading. */
typedef struct {
    const char *name;
    double value;
    double sd;
} krigo_coefficient;

/* The trend that krigo_posterior_new(), krigo_fit_audited() or a validation last estimated with
 * this context, which owns it until its next use. *count is 0 if there was none. */
KRIGO_API const krigo_coefficient *krigo_trend(const krigo_context *context, size_t *count);

/* Static strings: "ok", "failed", "invalid_input", …; "pass", "warn", …; "0.2.0". */
KRIGO_API const char *krigo_status_name(krigo_status status);
KRIGO_API const char *krigo_verdict_name(krigo_verdict verdict);
KRIGO_API const char *krigo_version(void);

/* Static strings that name the BLAS kernels and the vector instructions in use. */
KRIGO_API const char *krigo_blas_name(void);
KRIGO_API const char *krigo_simd_name(void);

#endif
