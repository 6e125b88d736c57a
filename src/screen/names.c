/* Letters are ASCII here, whatever the locale. */
#include "screen/names.h"

#include "base/memory.h"
#include "krigo/screen.h"

#include <string.h>

static bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
static bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
static bool is_letter(char c) { return is_upper(c) || is_lower(c); }
static int folded(char c) { return is_upper(c) ? c - 'A' + 'a' : c; }

static bool begin_alike(const char *a, const char *b, size_t length) {
    size_t same = 0;
    while (same < length && a[same] && folded(a[same]) == folded(b[same])) {
        same++;
    }
    return same == length;
}

static bool are_alike(const char *a, const char *b) {
    return strlen(a) == strlen(b) && begin_alike(a, b, strlen(a));
}

/* Whether a word may begin or end before name[at]: at anything but a letter, or in camelCase. */
static bool is_break(const char *name, size_t at) {
    return at == 0 || !is_letter(name[at - 1]) || !is_letter(name[at]) ||
           (is_upper(name[at]) && (is_lower(name[at - 1]) || is_lower(name[at + 1])));
}

typedef struct {
    size_t start, end; /* `end` is 0 if there is no such part */
    bool whole;        /* it is a word of its own */
} part;

/* Where the name has the first of `words`, which are separated by spaces. */
static part find_part(const char *name, const char *words, bool whole_only) {
    for (size_t length = 0; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        for (size_t at = 0; name[at]; at++) {
            if (begin_alike(name + at, words, length)) {
                const part p = {at, at + length, is_break(name, at) && is_break(name, at + length)};
                if (p.whole || !whole_only) {
                    return p;
                }
            }
        }
    }
    return (part){0};
}

bool kg_has_word(const char *name, const char *words) {
    return find_part(name, words, true).end > 0;
}

bool kg_has_stem(const char *name, const char *stems) {
    return find_part(name, stems, false).end > 0;
}

/* LONG_DEG and LAT_DEG, XLONG and XLAT, or "Longitude (°E)" and "Latitude (°N)"; but not long_term
 * and lat_flow, nor a pair that says it is in metres. */
static bool are_degrees(const char *east, const char *north) {
    const part a = find_part(east, "longitude longitud long lon lng", false);
    const part b = find_part(north, "latitude latitud lat", false);
    if (!a.end || !b.end || kg_has_word(east, "m km cm mm ft metres meters utm rad")) {
        return false;
    }
    const bool alike = a.start == b.start && begin_alike(east, north, a.start) &&
                       are_alike(east + a.end, north + b.end);
    const bool as_long = strlen(east) - (a.end - a.start) == strlen(north) - (b.end - b.start);
    return alike || (a.whole && b.whole &&
                     (!kg_has_word(east, "long") || (as_long && kg_has_word(east, "e w x"))));
}

/* The index of the first of `usual`, which ends with NULL, that is among the names; else `count`.
 */
static size_t find_usual(const char *const *usual, size_t count, const char *const *names) {
    for (; *usual; usual++) {
        size_t found = count;
        for (size_t i = count; i-- > 0;) {
            const bool exact = found < count && strcmp(names[found], *usual) == 0;
            found = are_alike(names[i], *usual) && !exact ? i : found;
        }
        if (found < count) {
            return found;
        }
    }
    return count;
}

krigo_naming krigo_find_axes(krigo_geometry geometry, size_t count, const char *const *names,
                             size_t *axes) {
    static const char *const usual[2][2][9] = {
        {{"x", "easting", "point_x", "xcoord", "x_coord", "coords.x1", "utm_x", "east"},
         {"y", "northing", "point_y", "ycoord", "y_coord", "coords.x2", "utm_y", "north"}},
        {{"lon", "longitude", "long", "lng", "lon_dd", "long_dd", "dec_long_va",
          "decimalLongitude"},
         {"lat", "latitude", "lat_dd", "dec_lat_va", "decimalLatitude"}}};
    const bool sphere = geometry == KRIGO_SPHERE;
    axes[0] = find_usual(usual[sphere][0], count, names);
    axes[1] = find_usual(usual[sphere][1], count, names);
    if (axes[0] < count && axes[1] < count) {
        return KRIGO_USUAL_NAMES;
    }
    size_t pairs = 0;
    for (size_t i = 0; sphere && i < count && pairs < 2; i++) {
        for (size_t j = 0; find_part(names[i], "lon lng", false).end && j < count; j++) {
            if (i != j && are_degrees(names[i], names[j])) {
                axes[0] = i;
                axes[1] = j;
                pairs++;
            }
        }
    }
    return pairs == 1 ? KRIGO_LONGER_NAMES : KRIGO_NO_NAMES;
}
