/* From the command line's options in a message to a language's named arguments. */
#include "krigo/wording.h"

#include "base/memory.h"

#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

typedef enum { NOTHING, NUMBER, WORD } value_kind;

/* Every option that a message of the library names, and what may follow it there. */
static const struct {
    const char *option, *argument;
    value_kind value;
} options[] = {{"--covariates", "covariates", NOTHING},
               {"--drop-suspects", "drop_suspects", NOTHING},
               {"--engine", "engine", WORD},
               {"--family", "family", WORD},
               {"--folds", "folds", NUMBER},
               {"--gap", "gap", NUMBER},
               {"--group", "groups", NOTHING},
               {"--kernel", "kernel", WORD},
               {"--mean", "mean", WORD},
               {"--min", "min", NUMBER},
               {"--noise-sd", "noise_sd", NUMBER},
               {"--of", "of", WORD},
               {"--time", "time", NOTHING},
               {"--transform", "transform", WORD}};

typedef struct {
    char *out;
    size_t size, length;
} writer;

static void put_part(writer *w, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++, w->length++) {
        if (w->length + 1 < w->size) {
            w->out[w->length] = text[i];
        }
    }
}

static void put(writer *w, const char *text) { put_part(w, text, text ? strlen(text) : 0); }

/* The length of `phrase` if the text starts with it, and not with a longer word; else 0. */
static size_t leading(const char *text, const char *phrase) {
    const size_t length = strlen(phrase);
    return strncmp(text, phrase, length) == 0 && !strspn(text + length, LETTERS "-") ? length : 0;
}

/* A number ends in a digit, so a sentence keeps its full stop. */
static size_t value_length(const char *text, value_kind kind) {
    size_t length =
        kind == NOTHING ? 0 : strspn(text, kind == WORD ? LETTERS DIGITS : DIGITS ".e+-");
    while (kind == NUMBER && length > 0 && !strchr(DIGITS, text[length - 1])) {
        length--;
    }
    return length;
}

/* Each of these writes what stands for the start of `text`, and returns how much that was. */
static size_t put_own(writer *w, const char *text, const krigo_wording *wording) {
    for (const char *const *pair = wording->own; pair && *pair; pair += 2) {
        if (leading(text, pair[0])) {
            put(w, pair[1]);
            return strlen(pair[0]);
        }
    }
    return 0;
}

static size_t put_option(writer *w, const char *text, const krigo_wording *wording) {
    for (size_t k = 0; k < KG_COUNT(options); k++) {
        const size_t name = leading(text, options[k].option);
        if (name == 0) {
            continue;
        }
        const size_t value =
            text[name] == ' ' ? value_length(text + name + 1, options[k].value) : 0;
        const char *quote = value && options[k].value == WORD ? wording->quote : NULL;
        put(w, wording->mark);
        put(w, options[k].argument);
        put(w, value ? wording->assign : wording->alone);
        put(w, quote);
        put_part(w, text + name + 1, value);
        put(w, quote);
        put(w, wording->mark);
        return value ? name + 1 + value : name;
    }
    return 0;
}

/* "at line 5" is in a model file, which has no rows. */
static size_t put_row(writer *w, const char *message, const char *text) {
    const size_t word = kg_max(leading(text, "line"), leading(text, "lines"));
    const bool in_file = text - message >= 3 && strncmp(text - 3, "at ", 3) == 0;
    if (word == 0 || in_file || text[word] != ' ' || !strspn(text + word + 1, DIGITS)) {
        return 0;
    }
    put(w, "row");
    return strlen("line");
}

/* What stands in quotes is the user's own text, such as a group called 'survey line 5'. */
static size_t put_quoted(writer *w, const char *text) {
    const char *end = *text == '\'' ? strchr(text + 1, '\'') : NULL;
    const size_t length = end ? (size_t)(end - text) + 1 : 0;
    put_part(w, text, length);
    return length;
}

size_t krigo_reword(const char *message, const krigo_wording *wording, char *out, size_t size) {
    writer w = {out, size, 0};
    for (const char *at = message; *at;) {
        size_t taken = 0;
        if (at == message || at[-1] == ' ' || at[-1] == '(') {
            taken = put_quoted(&w, at);
            taken = taken ? taken : put_own(&w, at, wording);
            taken = taken ? taken : put_option(&w, at, wording);
            taken = taken ? taken : put_row(&w, message, at);
        }
        if (taken == 0) {
            put_part(&w, at, taken = 1);
        }
        at += taken;
    }
    if (size > 0) {
        out[kg_min(w.length, size - 1)] = '\0';
    }
    return w.length;
}
