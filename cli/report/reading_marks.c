#include "report/reading_marks.h"

#include "report/map.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_MARKS = 5000 };

typedef enum { MEASURED, BELOW, ABOVE, BETWEEN, KINDS } reading_kind;

typedef struct {
    spot at;
    size_t index;
    reading_kind kind;
} reading;

/* Those in view, or a sample, by rising value so that a hot spot is never hidden. */
typedef struct {
    size_t in_view, count;
    reading *shown;
} selection;

static reading reading_at(const reading_marks *marks, size_t i) {
    const krigo_readings *all = marks->readings;
    const double other = all->other_ends ? all->other_ends[i] : all->values[i];
    reading r = {site_spot(&all->sites, i, reading_value(all, i)), i, MEASURED};
    if (other != all->values[i] && (marks->coloured || marks->on_curve)) {
        r.kind = isfinite(other) ? BETWEEN : other < 0 ? BELOW : ABOVE;
    }
    if (r.kind == BETWEEN) {
        r.at.value +=
            (other - all->values[i]) / 2 / (all->sites.exposure ? all->sites.exposure[i] : 1);
    }
    r.at.y = marks->on_curve ? r.at.value : r.at.y;
    return r;
}

static bool is_within(const scale *s, double value) {
    return fabs(scale_position(s, value) - 0.5) <= 0.5 + 1e-9;
}

static bool is_shown(const reading_marks *marks, const plot *p, const reading *r, bool all_tiles) {
    const size_t tile = marks->tiles ? marks->tiles[r->index] : marks->tile;
    return (all_tiles ? tile < MAX_SLICES_SHOWN : tile == marks->tile) &&
           is_within(&p->x, plot_in_view(p, r->at.x)) && is_within(&p->y, r->at.y);
}

static int by_value(const void *left, const void *right) {
    const reading *a = left, *b = right;
    return a->at.value != b->at.value ? (a->at.value > b->at.value) - (a->at.value < b->at.value)
                                      : (a->index < b->index) - (a->index > b->index);
}

static selection select_readings(const reading_marks *marks, const plot *p) {
    const size_t count = marks->readings->sites.count;
    selection s = {.shown = calloc(at_most(count, MOST_MARKS) + 1, sizeof *s.shown)};
    if (!s.shown) {
        canvas_fail(p->cairo);
        return s;
    }
    uint64_t random = 0;
    for (size_t i = 0; i < count; i++) {
        const reading r = reading_at(marks, i);
        if (is_shown(marks, p, &r, false)) {
            const size_t slot = reservoir_slot(&random, s.in_view++, MOST_MARKS);
            s.shown[at_most(slot, MOST_MARKS)] = r;
        }
    }
    s.count = at_most(s.in_view, MOST_MARKS);
    qsort(s.shown, s.count, sizeof *s.shown, by_value);
    return s;
}

/* A reading beyond a limit has no value to be coloured by. */
static plot_style style_of(const reading_marks *marks, size_t count, reading_kind kind) {
    plot_style style = map_site_style(count, NULL);
    if (marks->on_curve) {
        style = (plot_style){
            .colour = INK, .transparency = count > 200 ? 0.6 : 0.1, .radius = count > 200 ? 1 : 2};
    } else if (marks->coloured) {
        const double radius = count > 1000 ? 1.2 : count > 200 ? 1.9 : 2.8;
        style = (plot_style){
            .colour = palette_colour(VALUE_PALETTE, 0.6), .outlined = true, .radius = radius};
    }
    if (kind == BELOW || kind == ABOVE) {
        style = (plot_style){.colour = WHITE,
                             .outlined = true,
                             .radius = fmax(style.radius, marks->on_curve ? 2 : 0),
                             .pointing = kind == ABOVE ? 1 : -1};
    }
    style.radius *= !marks->small ? 1 : count > 30 ? 0.5 : 0.8;
    style.transparency = style.pointing && count > 1000 ? 0.4 : style.transparency;
    style.square = kind == BETWEEN;
    return style;
}

static plot frame_of(const plot_spec *look) {
    return (plot){
        .x = scale_padded(look->x, 0), .y = scale_padded(look->y, 0), .wraps = look->wraps};
}

scale reading_marks_range(const reading_marks *marks, const plot_spec *frame) {
    const plot p = frame_of(frame);
    scale range = EMPTY_SCALE;
    for (size_t i = 0; marks->coloured && i < marks->readings->sites.count; i++) {
        const reading r = reading_at(marks, i);
        if ((r.kind == MEASURED || r.kind == BETWEEN) && is_shown(marks, &p, &r, true)) {
            scale_include(&range, r.at.value);
        }
    }
    return range;
}

void reading_marks_add_keys(const reading_marks *marks, plot_spec *look) {
    static const char *const names[KINDS] = {"readings", "non-detects", "above a limit",
                                             "intervals, by their middles"};
    const plot p = frame_of(look);
    size_t counts[KINDS] = {0};
    size_t in_tile[MAX_SLICES_SHOWN] = {0};
    size_t most = 0;
    for (size_t i = 0; i < marks->readings->sites.count; i++) {
        const reading r = reading_at(marks, i);
        if (is_shown(marks, &p, &r, true)) {
            const size_t count = ++in_tile[marks->tiles ? marks->tiles[i] : 0];
            most = count > most ? count : most;
            counts[r.kind]++;
        }
    }
    for (size_t kind = 0; kind < KINDS; kind++) {
        plot_style key = style_of(marks, most, (reading_kind)kind);
        key.label =
            kind == MEASURED && most > MOST_MARKS ? "a sample of the readings" : names[kind];
        if (counts[kind] > 0) {
            plot_add_key(look, key);
        }
    }
}

void reading_marks_draw(const reading_marks *marks, const plot *p) {
    const selection s = select_readings(marks, p);
    for (const reading *r = s.shown; r < s.shown + s.count; r++) {
        plot_style style = style_of(marks, s.in_view, r->kind);
        if (marks->coloured && !style.pointing) {
            style.colour = plot_colour(p, r->at.value);
            style.pale_outline = s.in_view <= 300 && colour_is_dark(style.colour);
        }
        plot_whole_marker(p, &style, r->at.x, r->at.y);
    }
    free(s.shown);
}

/* Many would leave no room for any label of a contour, and are small. */
void reading_marks_avoid(const reading_marks *marks, lettering *l) {
    const selection s = select_readings(marks, l->p);
    const double side = 2 * style_of(marks, s.in_view, MEASURED).radius;
    for (const reading *r = s.shown; s.count <= 1000 && r < s.shown + s.count; r++) {
        lettering_take(l, box_about(plot_across(l->p, plot_in_view(l->p, r->at.x)),
                                    plot_down(l->p, r->at.y), side, side));
    }
    free(s.shown);
}

/* Whether a later one has the same label at the same site, as a station's next reading does. */
static bool is_repeated(const selection *s, const reading *r, const char *const *labels) {
    for (const reading *later = r + 1; later < s->shown + s->count; later++) {
        if (later->at.x == r->at.x && later->at.y == r->at.y &&
            strcmp(labels[later->index], labels[r->index]) == 0) {
            return true;
        }
    }
    return false;
}

void reading_marks_label(const reading_marks *marks, lettering *l) {
    const char *const *labels = look_of_figures()->labels;
    if (!labels) {
        return;
    }
    const selection s = select_readings(marks, l->p);
    const double radius = style_of(marks, s.in_view, MEASURED).radius;
    size_t count = 0;
    size_t written = 0;
    for (size_t k = s.count; k-- > 0;) {
        const reading *r = &s.shown[k];
        if (*labels[r->index] && !is_repeated(&s, r, labels)) {
            count++;
            written += lettering_beside(l, labels[r->index],
                                        plot_across(l->p, plot_in_view(l->p, r->at.x)),
                                        plot_down(l->p, r->at.y), radius);
        }
    }
    lettering_confess(l, count - written, count, "labels");
    free(s.shown);
}
