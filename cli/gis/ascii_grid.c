#include "gis/ascii_grid.h"

#include "io/input.h"
#include "io/number.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { WORD_SIZE = 512 };  /* room for the largest double written out */
enum { LONGEST_CODE = 4 }; /* for no value, as NULL or #N/A; byteorder and the like are longer */

/* A decimal comma becomes a point. *line is that of the word. */
static bool next_word(FILE *file, char word[WORD_SIZE], size_t *line) {
    int c = 0;
    while ((c = getc_unlocked(file)) != EOF && c <= ' ') {
        *line += c == '\n';
    }
    size_t length = 0;
    for (; c > ' ' && length + 1 < WORD_SIZE; c = getc_unlocked(file)) {
        word[length++] = (char)(c == ',' ? '.' : c);
    }
    ungetc(c, file);
    word[length] = '\0';
    return length > 0;
}

/* With nan, inf, and Windows' 1.#QNAN and the like. */
static bool is_number(const char *word) {
    double value = 0;
    if (krigo_parse_plain(word, &value)) {
        return true;
    }
    char *end = NULL;
    (void)strtod(word, &end);
    return end > word && (!*end || *end == '#');
}

static bool is_keyword(const char *word) {
    static const char *const keywords[] = {"ncols",     "nrows",       "xllcorner", "yllcorner",
                                           "xllcenter", "yllcenter",   "cellsize",  "dx",
                                           "dy",        "nodata_value"};
    bool found = false;
    for (size_t i = 0; i < CLI_LENGTH(keywords); i++) {
        found = found || strcasecmp(word, keywords[i]) == 0;
    }
    return found;
}

krigo_status cli_ascii_grid_check(cli_job *job, const char *path, size_t cells) {
    FILE *file = NULL;
    CLI_TRY(cli_open_text(job, path, NULL, &file));
    char word[WORD_SIZE];
    size_t line = 1;
    size_t count = 0;
    bool has_null = false; /* GRASS's word for nodata */
    while (next_word(file, word, &line)) {
        const bool header = count == 0 && is_keyword(word) && next_word(file, word, &line);
        has_null = has_null || (header && strcmp(word, "null") == 0);
        if (is_number(word) || (has_null && strcmp(word, "null") == 0)) {
            count += !header;
        } else if (count == cells) { /* notes may follow */
            break;
        } else if (count == 0 && !header && strlen(word) > LONGEST_CODE) { /* an unknown keyword */
            next_word(file, word, &line);
        } else {
            return CLI_INVALID(job,
                               "%s, line %zu: '%s' is not a number. Mark cells that have no value "
                               "with a number, and give that as NODATA_value.",
                               path, line, cli_excerpt(job, word));
        }
    }
    return count == cells
               ? KRIGO_OK
               : CLI_INVALID(job,
                             "%s holds %zu cells, but its ncols and nrows make %zu. Correct them, "
                             "or export the grid again.",
                             path, count, cells);
}
