#include "io/angle.h"

#include "krigo/cells.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

enum { PARTS = 3 };

/* Steps over the first of `words`, which end with NULL, that the text starts with. */
static bool take(const char **text, const char *const *words) {
    for (; *words; words++) {
        if (strncmp(*text, *words, strlen(*words)) == 0) {
            *text += strlen(*words);
            return true;
        }
    }
    return false;
}

static void skip_spaces(const char **text) {
    while (take(text, (const char *[]){" ", "\u00A0", "\u202F", NULL})) {
    }
}

static int take_hemisphere(const char **text) {
    skip_spaces(text);
    const int letter = **text && strchr("NSEWnsew", **text) ? toupper(*(*text)++) : 0;
    skip_spaces(text);
    return letter;
}

static int take_sign(const char **text) {
    return take(text, (const char *[]){"-", "−", NULL}) ? -1
                                                        : take(text, (const char *[]){"+", NULL});
}

/* No part runs to thousands, so a comma can only set off decimals. */
static bool take_number(const char **text, double *value, bool *whole) {
    char plain[32] = "";
    const size_t digits = strspn(*text, DIGITS);
    *whole = (*text)[digits] != '.' && (*text)[digits] != ',';
    const size_t length = *whole ? digits : digits + 1 + strspn(*text + digits + 1, DIGITS);
    if (digits == 0 || length >= sizeof plain) {
        return false;
    }
    memcpy(plain, *text, length);
    plain[digits] = *whole ? '\0' : '.';
    *text += length;
    return krigo_parse_plain(plain, value);
}

/* Steps over the mark of that part. The lone byte is the degree sign of Windows-1252. */
static bool take_mark(const char **text, size_t part, bool lettered) {
    static const char *const marks[PARTS][8] = {{"°", "º", "˚", "\xB0", "deg", "d"},
                                                {"'", "′", "’", "´", "m"},
                                                {"\"", "″", "”", "''", "′′", "’’", "´´"}};
    /* After 30m an s is for seconds; otherwise it is for south. */
    return take(text, marks[part]) || (lettered && take(text, (const char *[]){"s", NULL}));
}

static const char *fault_of(const double parts[PARTS], int sign, int hemisphere, cli_axis axis) {
    if (parts[1] >= 60 || parts[2] >= 60) {
        return "minutes and seconds must be below 60";
    }
    if (hemisphere && axis == (strchr("NS", hemisphere) ? CLI_LONGITUDE : CLI_LATITUDE)) {
        return axis == CLI_LONGITUDE ? "a longitude is E or W" : "a latitude is N or S";
    }
    if (hemisphere && sign == (strchr("SW", hemisphere) ? 1 : -1)) {
        return "the sign contradicts the hemisphere";
    }
    return NULL;
}

cli_angle cli_parse_angle(const char *text, cli_axis axis) {
    int hemisphere = take_hemisphere(&text);
    const int sign = take_sign(&text);
    double parts[PARTS] = {0};
    size_t count = 0;
    bool marked = false;
    for (bool whole = true, lettered = false; whole && count < PARTS; count++) {
        const char *at = text + (count > 0 && (*text == ':' || *text == '-'));
        if (!take_number(&at, &parts[count], &whole)) {
            break;
        }
        skip_spaces(&at);
        const bool own = take_mark(&at, count, lettered);
        marked = marked || (own && count == 0 && at[-1] != 'd');
        lettered = own && at[-1] == 'm';
        skip_spaces(&at);
        text = at;
    }
    hemisphere = hemisphere ? hemisphere : take_hemisphere(&text);
    if (count == 0 || *text || parts[0] > 360) {
        return (cli_angle){0};
    }
    const double size = count == 1 ? parts[0] : (parts[0] * 3600 + parts[1] * 60 + parts[2]) / 3600;
    const bool certain = (marked || hemisphere) && count + marked + (hemisphere != 0) > 2;
    const bool negative = sign < 0 || hemisphere == 'S' || hemisphere == 'W';
    return (cli_angle){.found = true,
                       .evident = certain || count == PARTS,
                       .certain = certain,
                       .fault = fault_of(parts, sign, hemisphere, axis),
                       .degrees = negative && size > 0 ? -size : size};
}
