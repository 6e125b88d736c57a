#include "gis/members.h"

#include <jansson.h>
#include <string.h>

static char *skip_spaces(char *text) { return text + strspn(text, " \t\r\n"); }

/* The quote that closes the string which opens at `text`, or else the end. */
static char *closing_quote(char *text) {
    do {
        text += *text == '\\' && text[1] ? 2 : 1;
    } while (*text && *text != '"');
    return text;
}

static char *end_of_value(char *text) {
    for (int depth = 0; *text && (depth > 0 || !strchr(",:} \t\r\n", *text)); text += *text != 0) {
        depth += (*text == '[' || *text == '{') - (*text == ']' || *text == '}');
        text = *text == '"' ? closing_quote(text) : text;
    }
    return text;
}

/* Escapes that give no valid text stay as they are. None is shorter than what it stands for. */
static char *unquote(char *text) {
    json_t *decoded = strchr(text, '\\') ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    *closing_quote(text) = '\0';
    if (decoded) {
        memcpy(text + 1, json_string_value(decoded), json_string_length(decoded) + 1);
        json_decref(decoded);
    }
    return text + 1;
}

/* Ends the value at `text`, and sets *rest past the mark that follows it, if that is `mark`. */
static char *cut_value(char *text, char mark, char **rest) {
    char *end = end_of_value(text);
    char *next = skip_spaces(end);
    *rest = *next == mark ? next + 1 : end;
    *end = '\0';
    return *text == '"' ? unquote(text) : text;
}

bool cli_next_member(char **rest, cli_member *member) {
    char *name = skip_spaces(*rest + (**rest == '{'));
    if (*name != '"') {
        return false;
    }
    member->name = cut_value(name, ':', rest);
    char *value = skip_spaces(*rest);
    member->quoted = *value == '"';
    member->value = cut_value(value, ',', rest);
    return true;
}
