/* The library's side of a context: refusing, noting findings, progress and limits. */
#ifndef KG_BASE_CONTEXT_H
#define KG_BASE_CONTEXT_H

#include "base/progress.h"
#include "krigo/context.h"

#define KG_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Returns from the enclosing function unless `call` gives KRIGO_OK. */
#define KG_TRY(call)                                                                               \
    do {                                                                                           \
        const krigo_status tried_ = (call);                                                        \
        if (tried_ != KRIGO_OK) {                                                                  \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

/* The five checks. */
#define KG_TARGET "target"
#define KG_DIMENSIONS "dimensions"
#define KG_NOISE "noise"
#define KG_VALIDITY "validity"
#define KG_OUTPUT "output"

/* Further findings that a refusal can fail. */
#define KG_ROUNDOFF "roundoff"
#define KG_FIT "fit"

enum { KG_MAX_FINDINGS = 32, KG_MAX_STATEMENTS = 64, KG_CODE_SIZE = 48, KG_MESSAGE_SIZE = 4096 };

typedef struct {
    char name[32];
    krigo_verdict verdict;
    char code[KG_CODE_SIZE];
    char message[KG_MESSAGE_SIZE];
    size_t statement_count, text_used;
    krigo_statement statements[KG_MAX_STATEMENTS];
    char text[2 * KG_MESSAGE_SIZE]; /* their codes and sentences, end to end */
} kg_finding;

struct krigo_context {
    krigo_settings settings; /* with the defaults filled in */
    int muted;               /* above 0 during trial runs, whose findings are not the user's */
    bool hushed; /* while work repeats what has been reported: only a new kind of fault is kept */
    char message[KG_MESSAGE_SIZE];
    size_t finding_count;
    kg_finding findings[KG_MAX_FINDINGS];
    double *witness;
    size_t witness_length;
    krigo_coefficient *trend; /* with the names after them, in one block */
    size_t trend_count;
    kg_gauge *gauge; /* its own, unless it has joined another context */
    kg_gauge own_gauge;
};

/* Sets the message and, unless `check` is NULL, fails that check with it, coded as `status`. */
void kg_explain(krigo_context *context, krigo_status status, const char *check, const char *format,
                ...) KG_PRINTF(4);

/* `return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS, "cause. Cure.", …);`
 * A macro, so that static analysis sees the status. The message may quote the previous one. */
#define KG_REFUSE(context, status, check, ...)                                                     \
    (kg_explain(context, status, check, __VA_ARGS__), (status))

/* Adds a sentence to the audit, unless it is there already. `code` is one of base/codes.def, which
 * gives its finding and its verdict. */
void kg_note(krigo_context *context, const char *code, const char *format, ...) KG_PRINTF(3);

/* Leaves the five checks, not yet run. */
void kg_clear_findings(krigo_context *context);

/* Brackets a trial run: findings are dropped, and only the message of a refusal is kept. */
static inline void kg_mute(krigo_context *context) { context->muted++; }
static inline void kg_unmute(krigo_context *context) { context->muted--; }

/* Copies v for krigo_witness(). */
krigo_status kg_set_witness(krigo_context *context, const double *v, size_t length);

/* Copies the terms for krigo_trend(), unless this is a trial run. */
krigo_status kg_set_trend(krigo_context *context, const krigo_coefficient *terms, size_t count);

static inline int kg_threads(const krigo_context *context) { return context->settings.threads; }

/* Refuses at once work that needs more than the memory limit: "`what` needs 12 GB …. `cure`". */
krigo_status kg_require_memory(krigo_context *context, double bytes, const char *what,
                               const char *cure);

/* Threads for algebra on matrices of this order. On small ones they cost more than they save. */
static inline int kg_threads_for(const krigo_context *context, size_t order) {
    return order >= 400 ? kg_threads(context) : 1;
}

#endif
