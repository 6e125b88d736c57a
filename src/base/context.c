#include "base/context.h"

#include "base/machine.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/workspace.h"

#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

krigo_context *krigo_context_new(const krigo_settings *settings) {
    krigo_context *context = kg_workspace_reserve() ? calloc(1, sizeof *context) : NULL;
    if (!context) {
        return NULL;
    }
    krigo_settings *own = &context->settings;
    if (settings) {
        *own = *settings;
    }
    own->threads = kg_machine_threads(own->threads > 0 ? own->threads : omp_get_max_threads());
    if (!(own->tolerance > 0)) {
        own->tolerance = 1e-6;
    }
    if (own->memory_limit == 0) {
        own->memory_limit = kg_machine_memory();
    }
    context->gauge = &context->own_gauge;
    krigo_context_clear(context);
    return context;
}

void krigo_context_free(krigo_context *context) {
    if (context) {
        free(context->witness);
        free(context->trend);
    }
    free(context);
}

void krigo_context_clear(krigo_context *context) {
    free(context->witness);
    context->witness = NULL;
    context->witness_length = 0;
    free(context->trend);
    context->trend = NULL;
    context->trend_count = 0;
    context->message[0] = '\0';
    kg_clear_findings(context);
}

int krigo_threads(const krigo_context *context) { return kg_threads(context); }

const char *krigo_message(const krigo_context *context) {
    return context ? context->message
                   : "Out of memory: there is no room for the workspace of the linear algebra. "
                     "Raise `ulimit -v` and `ulimit -d` by 300 MB, or close other programs.";
}

void kg_explain(krigo_context *context, krigo_status status, const char *check, const char *format,
                ...) {
    char message[KG_MESSAGE_SIZE] = "";
    va_list arguments;
    va_start(arguments, format);
    kg_append_list(message, sizeof message, format, arguments);
    va_end(arguments);
    kg_mend_utf8(message);
    memcpy(context->message, message, sizeof message);
    if (check) {
        krigo_add_statement(context, check,
                            &(krigo_statement){krigo_status_name(status), KRIGO_FAIL, message});
    }
}

krigo_status kg_set_witness(krigo_context *context, const double *v, size_t length) {
    double *copy = malloc(length * sizeof *copy);
    if (!copy) {
        return kg_out_of_memory(context);
    }
    memcpy(copy, v, length * sizeof *copy);
    free(context->witness);
    context->witness = copy;
    context->witness_length = length;
    return KRIGO_OK;
}

const double *krigo_witness(const krigo_context *context, size_t *length) {
    *length = context->witness_length;
    return context->witness;
}

krigo_status kg_set_trend(krigo_context *context, const krigo_coefficient *terms, size_t count) {
    if (context->muted || context->hushed) {
        return KRIGO_OK;
    }
    size_t bytes = count * sizeof *terms + 1;
    for (size_t j = 0; j < count; j++) {
        bytes += strlen(terms[j].name) + 1;
    }
    krigo_coefficient *copy = malloc(bytes);
    if (!copy) {
        return kg_out_of_memory(context);
    }
    char *name = (char *)(copy + count);
    for (size_t j = 0; j < count; j++) {
        const size_t size = strlen(terms[j].name) + 1;
        copy[j] =
            (krigo_coefficient){memcpy(name, terms[j].name, size), terms[j].value, terms[j].sd};
        name += size;
    }
    free(context->trend);
    context->trend = copy;
    context->trend_count = count;
    return KRIGO_OK;
}

const krigo_coefficient *krigo_trend(const krigo_context *context, size_t *count) {
    *count = context->trend_count;
    return context->trend;
}

krigo_status kg_require_memory(krigo_context *context, double bytes, const char *what,
                               const char *cure) {
    const double limit = (double)context->settings.memory_limit;
    if (bytes <= limit) {
        return KRIGO_OK;
    }
    return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                     "%s needs %.3g GB of memory, and the limit is %.3g GB. %s", what, bytes / 1e9,
                     limit / 1e9, cure);
}

const char *krigo_status_name(krigo_status status) {
    static const char *const names[] = {"ok",         "failed",   "invalid_input", "invalid_model",
                                        "unreliable", "cancelled"};
    return (size_t)status < KG_COUNT(names) ? names[status] : "unknown";
}

const char *krigo_verdict_name(krigo_verdict verdict) {
    static const char *const names[] = {"skipped", "pass", "warn", "fail"};
    return (size_t)verdict < KG_COUNT(names) ? names[verdict] : "unknown";
}

const char *krigo_version(void) { return KRIGO_VERSION; }
