/* Readings beyond a limit of detection, as laboratories write them. */
#include "base/text.h"
#include "krigo/cells.h"

#include <ctype.h>
#include <string.h>

/* What stands around the number, in lower case, without spaces, brackets or punctuation. */
enum { LONGEST_WORDS = 40 };

static bool is_among(const char *word, const char *list) {
    const size_t length = strlen(word);
    for (const char *at = list; length > 0 && (at = strstr(at + 1, word));) {
        if (at[-1] == ' ' && at[length] == ' ') {
            return true;
        }
    }
    return false;
}

/* The side that the words name by themselves. U is the flag for "undetected". */
static int side_of(const char *words) {
    if (is_among(words, " nd nn bd bdl bld blq bql bloq blod bmdl brl u uj nondetect nondetected "
                        "notdetected undetected belowdetection belowdetectionlimit belowlod "
                        "belowloq belowdl lt lessthan ")) {
        return -1;
    }
    return is_among(words, " gt tntc greaterthan ");
}

static bool names_limit(const char *words) {
    return is_among(words, " dl lod loq lloq uloq lor mdl mrl rl pql ql ld lq bg nwg "
                           "detectionlimit ");
}

/* Steps over a sign of inequality, and returns its side or 0. */
static int take_sign(const char **text) {
    static const char *const signs[] = {"<", ">", "≤", "≥", "＜", "＞"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
        if (strncmp(*text, signs[i], strlen(signs[i])) == 0) {
            *text += strlen(signs[i]);
            return i % 2 ? 1 : -1;
        }
    }
    return 0;
}

static bool starts_number(const char *text, bool after_letter) {
    const size_t sign = strncmp(text, "−", 3) == 0 ? 3 : *text == '+' || *text == '-';
    /* In n.d.5 and ND-5 the mark belongs to the word. */
    return isdigit((unsigned char)*text) ||
           (!after_letter && isdigit((unsigned char)text[sign + !!strspn(text + sign, ".,")]));
}

static krigo_limit parse_limit(const char *text) {
    const krigo_limit none = {0};
    krigo_limit limit = {0};
    char words[LONGEST_WORDS] = "";
    size_t letters = 0;
    bool glued = false; /* as in U5, which is a label */
    for (const char *at = text; *at;) {
        const bool after_letter = at > text && isalpha((unsigned char)at[-1]);
        const int side = take_sign(&at);
        if (side != 0) {
            if (limit.side != 0 || *limit.number) {
                return none;
            }
            limit.side = side;
        } else if (!*limit.number && starts_number(at, after_letter)) {
            size_t length = strcspn(at, ")]UuNn");
            while (at[length - 1] == ' ' || at[length - 1] == '(') {
                length--;
            }
            if (length >= sizeof limit.number) {
                return none;
            }
            memcpy(limit.number, at, length);
            glued = after_letter || (at > text && strchr("-.", at[-1]));
            at += length;
        } else if (isalpha((unsigned char)*at) && letters + 1 < sizeof words) {
            words[letters++] = (char)tolower((unsigned char)*at++);
        } else if (strchr(" ()[]=:@./-_", *at)) {
            at++;
        } else if (strncmp(at, "\u00A0", 2) == 0) {
            at += 2;
        } else {
            return none;
        }
    }
    const int named = side_of(words);
    const bool worded = limit.side == 0 ? named != 0 && !glued
                                        : letters == 0 || named == limit.side || names_limit(words);
    limit.side = limit.side ? limit.side : named;
    const bool numbered = !*limit.number || krigo_parse_cell(limit.number, KRIGO_MARK_POINT,
                                                             &(double){0}) == KRIGO_CELL_NUMBER;
    return worded && numbered ? limit : none;
}

krigo_limit krigo_parse_limit(const char *text) {
    const locale_t before = kg_enter_c_locale();
    const krigo_limit limit = parse_limit(text);
    kg_leave_c_locale(before);
    return limit;
}
