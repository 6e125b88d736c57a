/* The audit: statements, gathered into one finding for each check. */
#include "base/context.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdarg.h>
#include <string.h>

static const char *const five_checks[] = {KG_TARGET, KG_DIMENSIONS, KG_NOISE, KG_VALIDITY,
                                          KG_OUTPUT};

static const struct {
    const char *code, *check;
    krigo_verdict verdict;
} codes[] = {
#define KG_CODE(code, check, verdict) {#code, #check, KRIGO_##verdict},
#include "base/codes.def"
#undef KG_CODE
};

/* The finding of that name, added if it is new; the last one takes what a full table cannot. */
static kg_finding *finding_named(krigo_context *context, const char *name) {
    for (size_t i = 0; i < context->finding_count; i++) {
        kg_finding *finding = &context->findings[i];
        if (strncmp(finding->name, name, sizeof finding->name - 1) == 0) {
            return finding;
        }
    }
    if (context->finding_count == KG_MAX_FINDINGS) {
        return &context->findings[KG_MAX_FINDINGS - 1];
    }
    kg_finding *finding = &context->findings[context->finding_count++];
    finding->name[0] = finding->code[0] = finding->message[0] = '\0';
    finding->statement_count = finding->text_used = 0;
    finding->verdict = KRIGO_SKIPPED;
    kg_append(finding->name, sizeof finding->name, "%s", name);
    return finding;
}

void kg_clear_findings(krigo_context *context) {
    context->finding_count = 0;
    for (size_t i = 0; i < KG_COUNT(five_checks); i++) {
        finding_named(context, five_checks[i]);
    }
}

size_t krigo_finding_count(const krigo_context *context) { return context->finding_count; }

krigo_finding krigo_finding_at(const krigo_context *context, size_t index) {
    if (index >= context->finding_count) {
        return (krigo_finding){.name = "", .message = "", .code = ""};
    }
    const kg_finding *finding = &context->findings[index];
    return (krigo_finding){.name = finding->name,
                           .verdict = finding->verdict,
                           .message = finding->message[0] ? finding->message : "Not run.",
                           .code = finding->code[0] ? finding->code : "not_run",
                           .statement_count = finding->statement_count,
                           .statements = finding->statements};
}

static const char *keep_text(kg_finding *finding, const char *text) {
    const size_t size = strlen(text) + 1;
    char *copy = memcpy(finding->text + finding->text_used, text, size);
    finding->text_used += size;
    return copy;
}

/* Lists a statement that is new, while there is room. */
static void list_statement(kg_finding *finding, const krigo_statement *said) {
    for (size_t i = 0; i < finding->statement_count; i++) {
        const krigo_statement *old = &finding->statements[i];
        if (old->verdict == said->verdict && strcmp(old->code, said->code) == 0 &&
            strcmp(old->sentence, said->sentence) == 0) {
            return;
        }
    }
    const size_t size = strlen(said->code) + strlen(said->sentence) + 2;
    if (finding->statement_count < KG_MAX_STATEMENTS &&
        size <= sizeof finding->text - finding->text_used) {
        krigo_statement *kept = &finding->statements[finding->statement_count++];
        kept->code = keep_text(finding, said->code);
        kept->verdict = said->verdict;
        kept->sentence = keep_text(finding, said->sentence);
    }
}

void krigo_add_statement(krigo_context *context, const char *name, const krigo_statement *said) {
    if (context->muted || (context->hushed && said->verdict < KRIGO_WARN)) {
        return;
    }
    kg_finding *finding = finding_named(context, name);
    if (context->hushed && said->verdict <= finding->verdict) {
        return;
    }
    if (said->verdict > finding->verdict || !finding->code[0]) {
        finding->verdict = said->verdict;
        finding->code[0] = '\0';
        kg_append(finding->code, sizeof finding->code, "%s", said->code);
    }
    char sentence[sizeof finding->text] = "";
    kg_append(sentence, sizeof sentence, "%s", said->sentence);
    kg_mend_utf8(sentence);
    if (!strstr(finding->message, sentence)) {
        kg_append(finding->message, sizeof finding->message, "%s%s", finding->message[0] ? " " : "",
                  sentence);
    }
    list_statement(finding, &(krigo_statement){said->code, said->verdict, sentence});
}

void krigo_note(krigo_context *context, const char *name, krigo_verdict verdict,
                const char *sentence) {
    krigo_add_statement(context, name, &(krigo_statement){"note", verdict, sentence});
}

void krigo_note_code(krigo_context *context, const char *code, const char *sentence) {
    for (size_t i = 0; i < KG_COUNT(codes); i++) {
        if (strcmp(codes[i].code, code) == 0) {
            krigo_add_statement(context, codes[i].check,
                                &(krigo_statement){code, codes[i].verdict, sentence});
            return;
        }
    }
    krigo_add_statement(context, code, &(krigo_statement){code, KRIGO_WARN, sentence});
}

void kg_note(krigo_context *context, const char *code, const char *format, ...) {
    char sentence[KG_MESSAGE_SIZE] = "";
    va_list arguments;
    va_start(arguments, format);
    kg_append_list(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    krigo_note_code(context, code, sentence);
}
