#include "report/map_raster.h"

#include <stdlib.h>

enum { SPACING = 260, KEEP_APART = 70, MOST_ON_A_LINE = 8, MOST_LABELS = 256, SEVERAL = 255 };

/* On the canvas, `along` its line from the start. */
typedef struct {
    double x, y, along;
} station;

typedef struct {
    double level;
    size_t order; /* in which it came */
    size_t count;
    station *stations;
} contour;

typedef struct {
    double level, angle;
    station at;
    double aside; /* how far from its line */
} label;

typedef struct {
    lettering *l;
    lettering levels; /* for each square, the id of the level that crosses it, or SEVERAL */
    canvas_type type;
    size_t count, room;
    contour *lines;
    size_t label_count;
    label labels[MOST_LABELS];
    size_t level_count;
    double seen[MAX_LEVELS_DRAWN];
} contouring;

static void keep_line(void *data, double level, const cli_path *line) {
    contouring *c = data;
    const plot *p = c->l->p;
    contour *more =
        c->count < c->room ? NULL : realloc(c->lines, (2 * c->count + 64) * sizeof *more);
    if (more) {
        c->lines = more;
        c->room = 2 * c->count + 64;
    }
    station *stations = c->count < c->room ? calloc(line->count, sizeof *stations) : NULL;
    if (!stations) {
        canvas_fail(p->cairo);
        return;
    }
    for (size_t i = 0; i < line->count; i++) {
        station *s = &stations[i];
        *s = (station){plot_across(p, line->points[2 * i]), plot_down(p, line->points[2 * i + 1]),
                       0};
        s->along = i > 0 ? s[-1].along + hypot(s->x - s[-1].x, s->y - s[-1].y) : 0;
    }
    c->lines[c->count] = (contour){level, c->count, line->count, stations};
    c->count++;
}

static double length_of(const contour *line) { return line->stations[line->count - 1].along; }

static int longest_first(const void *left, const void *right) {
    const contour *a = left, *b = right;
    const int order = (length_of(a) < length_of(b)) - (length_of(a) > length_of(b));
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

/* The station that starts the piece on which `along` lies. */
static const station *piece_at(const contour *line, double along) {
    size_t low = 0;
    for (size_t high = line->count - 1; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        *(line->stations[middle].along <= along ? &low : &high) = middle;
    }
    return &line->stations[low];
}

static station station_at(const contour *line, double along) {
    const station *s = piece_at(line, along);
    const double share = (along - s->along) / fmax(s[1].along - s->along, 1e-9);
    return (station){s->x + share * (s[1].x - s->x), s->y + share * (s[1].y - s->y), along};
}

static uint8_t id_of(contouring *c, double level) {
    size_t k = 0;
    while (k < c->level_count && c->seen[k] != level) {
        k++;
    }
    if (k == c->level_count && k < MAX_LEVELS_DRAWN) {
        c->seen[c->level_count++] = level;
    }
    return (uint8_t)(k + 1);
}

static void mark_course(contouring *c, const contour *line) {
    const uint8_t id = id_of(c, line->level);
    for (int step = 0; step < 2 * length_of(line); step++) {
        const station s = station_at(line, step / 2.0);
        uint8_t *square = lettering_square(&c->levels, s.x, s.y);
        if (square) {
            *square = *square && *square != id ? SEVERAL : id;
        }
    }
}

/* The share of a label's squares that other levels cross; infinite unless all are free. If `take`,
 * they no longer are, nor those around them. */
static double clutter(contouring *c, const label *trial, double width, bool take) {
    const int reach = (int)(width / 2) + 3 * take, height = (int)(c->type.size / 2) + 2 * take;
    const double cosine = cos(trial->angle), sine = sin(trial->angle);
    const uint8_t id = id_of(c, trial->level);
    double crossed = 0;
    for (int along = -reach; along <= reach; along++) {
        for (int up = -height; up <= height; up++) {
            const double x = trial->at.x + along * cosine - up * sine,
                         y = trial->at.y + along * sine + up * cosine;
            const uint8_t *square = lettering_square(c->l, x, y),
                          *level = lettering_square(&c->levels, x, y);
            if (take) {
                lettering_take(c->l, box_about(x, y, 1, 1));
            } else if (!square || !level || *square) {
                return INFINITY;
            } else {
                crossed += *level && *level != id;
            }
        }
    }
    return crossed / (2 * reach + 1) / (2 * height + 1);
}

static bool has_twin(const contouring *c, const label *trial, double within) {
    for (const label *other = c->labels; other < c->labels + c->label_count; other++) {
        if (other->level == trial->level &&
            hypot(other->at.x - trial->at.x, other->at.y - trial->at.y) < within) {
            return true;
        }
    }
    return false;
}

/* The best place between two distances along a line: straight, clear of other lines, level, and
 * near the middle. */
static bool add_label(contouring *c, const contour *line, scale stretch, double width,
                      double aside) {
    const double middle = (stretch.low + stretch.high) / 2;
    double least = INFINITY;
    label best = {0};
    for (int step = 0;
         c->label_count < MOST_LABELS && stretch.low + 3 * step + width <= stretch.high; step++) {
        const double start = stretch.low + 3 * step;
        const station a = station_at(line, start), b = station_at(line, start + width);
        const double bend = 1 - hypot(b.x - a.x, b.y - a.y) / width,
                     angle = atan((b.y - a.y) / (b.x - a.x));
        const station at = {(a.x + b.x) / 2 + aside * sin(angle),
                            (a.y + b.y) / 2 - aside * cos(angle), start + width / 2};
        const label trial = {line->level, angle, at, aside};
        const double cost = 8 * bend + 0.15 * fabs(angle) +
                            0.3 * fabs(at.along - middle) / (stretch.high - stretch.low);
        if (bend < 0.15 && cost < least && !has_twin(c, &trial, KEEP_APART)) {
            const double crossed = clutter(c, &trial, width, false);
            if (crossed < 0.25 && cost + 10 * crossed < least) {
                least = cost + 10 * crossed;
                best = trial;
            }
        }
    }
    if (isfinite(least)) {
        c->labels[c->label_count++] = best;
        clutter(c, &best, width, true);
    }
    return isfinite(least);
}

static double label_width(const contouring *c, const contour *line) {
    return canvas_text_width(c->l->p->cairo, c->type, typeset_value(line->level).text) + 3;
}

/* For a level that has no label yet, as where its line runs through a row of readings. */
static void label_aside(contouring *c, const contour *line) {
    for (int side = 1; side >= -1; side -= 2) {
        if (!has_twin(c, &(label){.level = line->level}, INFINITY)) {
            add_label(c, line, (scale){0, length_of(line), NULL}, label_width(c, line),
                      side * c->type.size);
        }
    }
}

static void trace(cairo_t *cairo, const contour *line, double from, double to) {
    const station start = station_at(line, from), end = station_at(line, to);
    cairo_move_to(cairo, start.x, start.y);
    for (const station *s = piece_at(line, from) + 1; s <= piece_at(line, to); s++) {
        cairo_line_to(cairo, s->x, s->y);
    }
    cairo_line_to(cairo, end.x, end.y);
}

static void draw_line(contouring *c, const contour *line) {
    const plot *p = c->l->p;
    const double length = length_of(line);
    const double width = label_width(c, line);
    const int stretches =
        length < 2.5 * width ? 0 : (int)fmin(ceil(length / SPACING), MOST_ON_A_LINE);
    double drawn = 0;
    for (int k = 0; k < stretches; k++) {
        if (add_label(c, line, (scale){length * k / stretches, length * (k + 1) / stretches, NULL},
                      width, 0)) {
            const double along = c->labels[c->label_count - 1].at.along;
            trace(p->cairo, line, drawn, along - width / 2);
            drawn = along + width / 2;
        }
    }
    trace(p->cairo, line, drawn, length);
    const bool pale = !p->break_count && colour_is_dark(plot_colour(p, line->level));
    plot_path(p, &(plot_style){.colour = pale ? WHITE : INK,
                               .transparency = 0.12,
                               .width = c->type.size / 12});
}

void raster_draw_contours(lettering *l, const map_raster *raster) {
    const plot *p = l->p;
    scale range = EMPTY_SCALE;
    for (size_t k = 0; k < raster->columns * raster->rows; k++) {
        scale_include(&range, raster->values[k]);
    }
    /* The result's own map would have been refused; the report may draw a wider one. */
    if (cli_level_count(&look_of_figures()->contours, range.low, range.high) > MAX_LEVELS_DRAWN) {
        plot_footnote(p, "This map has too many levels for contours at that step.");
        return;
    }
    const bool small = fmax(p->width, p->height) < 220;
    contouring c = {.l = l,
                    .levels = lettering_new(p),
                    .type = {.size = small ? 6.5 : 8.5, .bold = !small, .align = 0.5}};
    cli_tracer *tracer =
        cli_tracer_new(&(cli_tracing){.levels = look_of_figures()->contours,
                                      .columns = raster->columns,
                                      .rows = raster->rows,
                                      .corner = {raster->corner[0], raster->corner[1]},
                                      .cell = {raster->cell[0], raster->cell[1]},
                                      .take = keep_line,
                                      .data = &c});
    for (size_t row = 0; row < raster->rows; row++) {
        if (!tracer || !cli_tracer_feed(tracer, raster->values + row * raster->columns)) {
            canvas_fail(p->cairo);
        }
    }
    cli_tracer_free(tracer);
    if (c.count > 0) {
        qsort(c.lines, c.count, sizeof *c.lines, longest_first);
    }
    for (size_t k = 0; k < c.count; k++) {
        mark_course(&c, &c.lines[k]);
    }
    for (size_t k = 0; k < c.count; k++) {
        draw_line(&c, &c.lines[k]);
    }
    for (size_t k = 0; k < c.count; k++) {
        label_aside(&c, &c.lines[k]);
        free(c.lines[k].stations);
    }
    for (const label *at = c.labels; at < c.labels + c.label_count; at++) {
        canvas_type type = c.type;
        type.angle = at->angle;
        type.halo = p->break_count > 0 || at->aside != 0;
        type.colour = !type.halo && colour_is_dark(plot_colour(p, at->level)) ? WHITE : INK;
        canvas_text(p->cairo, type, typeset_value(at->level).text, at->at.x, at->at.y);
    }
    free(c.lines);
    lettering_free(&c.levels);
}
