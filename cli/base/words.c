/* Pieces of messages. */
#include "base/job.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_LIST = 40, LONGEST_EXCERPT = 60 };

const char *cli_excerpt(cli_job *job, const char *text) {
    size_t length = strnlen(text, LONGEST_EXCERPT);
    if (!text[length]) {
        return text;
    }
    while (length > 0 && ((unsigned char)text[length] & 0xC0U) == 0x80U) {
        length--;
    }
    return cli_format(job, "%.*s…", (int)length, text);
}

char *cli_cut(char **rest, char separator) {
    char *part = *rest;
    *rest = strchr(part, separator);
    if (*rest) {
        *(*rest)++ = '\0';
    }
    return part;
}

const char *cli_join(cli_job *job, const char *const *words, size_t count) {
    const char *list = "";
    for (size_t i = 0; i < cli_min(count, LONGEST_LIST); i++) {
        const char *link = i == 0 ? "" : i + 1 == count ? " and " : ", ";
        list = cli_format(job, "%s%s%s", list, link, cli_excerpt(job, words[i]));
    }
    return count > LONGEST_LIST ? cli_format(job, "%s and %zu more", list, count - LONGEST_LIST)
                                : list;
}

/* Whether at most `edits` insertions, deletions, changes or swaps turn a into b. */
static bool within(const char *a, const char *b, int edits) {
    while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b)) {
        a++;
        b++;
    }
    if (!*a || !*b) {
        return strlen(a) + strlen(b) <= (size_t)edits;
    }
    return edits > 0 && (within(a + 1, b, edits - 1) || within(a, b + 1, edits - 1) ||
                         within(a + 1, b + 1, edits - 1) ||
                         (a[0] == b[1] && a[1] == b[0] && within(a + 2, b + 2, edits - 1)));
}

const char *cli_suggest(cli_job *job, const char *typed, const char *const *words, size_t count) {
    const size_t letters = strlen(typed + strspn(typed, "-"));
    for (int edits = 0; edits <= 2 && 3 * (size_t)edits <= letters; edits++) {
        for (size_t i = 0; i < count; i++) {
            if (within(typed, words[i], edits)) {
                return cli_format(job, " Did you mean %s?", cli_excerpt(job, words[i]));
            }
        }
    }
    return "";
}
