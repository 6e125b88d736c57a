#include "report/map_shapes.h"

#include "base/rising.h"

enum { UNKNOWN = 0xd5dade, CUTS = 15, MOST_CROSSINGS = 256 };

/* Corners closer than this on the canvas would only swell the file. */
#define FINEST 0.15

void shape_extent(const cli_shape *shape, double extent[4]) {
    scale along[2] = {EMPTY_SCALE, EMPTY_SCALE};
    for (const cli_path *path = shape->paths; path < shape->paths + shape->count; path++) {
        for (size_t i = 0; i < 2 * path->count; i++) {
            scale_include(&along[i % 2], path->points[i]);
        }
    }
    for (size_t axis = 0; axis < 2; axis++) {
        extent[axis] = along[axis].low;
        extent[2 + axis] = along[axis].high;
    }
}

/* The sides of the frame that a point is beyond, as bits (Cohen and Sutherland's outcode). */
static unsigned sides_passed(const plot *p, const double at[2]) {
    return (at[0] < p->left - 2) | (at[0] > p->left + p->width + 2) << 1U |
           (at[1] < p->top - 2) << 2U | (at[1] > p->top + p->height + 2) << 3U;
}

/* Adds to the canvas's path those parts of a line, moved east by `turn`, that may be in view. */
static void trace_line(const plot *p, const cli_path *path, double turn) {
    double last[2] = {0};
    bool joined = false;
    for (size_t i = 0; i < path->count; i++) {
        const double at[2] = {plot_across(p, path->points[2 * i] + turn),
                              plot_down(p, path->points[2 * i + 1])};
        const bool seen = i > 0 && !(sides_passed(p, last) & sides_passed(p, at));
        if (seen && i + 1 < path->count && hypot(at[0] - last[0], at[1] - last[1]) < FINEST) {
            continue;
        }
        if (seen && !joined) {
            cairo_move_to(p->cairo, last[0], last[1]);
        }
        if (seen) {
            cairo_line_to(p->cairo, at[0], at[1]);
        }
        joined = seen;
        last[0] = at[0];
        last[1] = at[1];
    }
}

/* None of the colours is among those of values. */
static plot_style overlay_style(size_t index, bool points) {
    static const uint32_t colours[MAX_OVERLAYS] = {0xd7261e, 0x000000, 0x1464e6, 0xe0218a};
    return (plot_style){.colour = colours[index],
                        .width = points ? 0 : 1.1,
                        .radius = points ? 2.3 : 0,
                        .square = points,
                        .outlined = points};
}

void overlays_add_keys(plot_spec *look) {
    const figure_look *asked = look_of_figures();
    for (size_t k = 0; k < asked->overlay_count; k++) {
        const cli_shape *outlines = &asked->overlays[k].outlines;
        bool points = true;
        for (size_t i = 0; i < outlines->count; i++) {
            points = points && outlines->paths[i].count == 1;
        }
        plot_style key = overlay_style(k, points);
        key.label = asked->overlays[k].name;
        plot_add_key(look, key);
    }
}

static void trace_lines(const plot *p, const cli_shape *outlines) {
    for (const cli_path *path = outlines->paths; path < outlines->paths + outlines->count; path++) {
        for (int turns = -p->wraps; turns <= p->wraps; turns++) {
            trace_line(p, path, 360.0 * turns);
        }
    }
}

/* A line has a pale casing, so that it shows on any colour. On a small map all is finer. */
void overlays_draw(const plot *p) {
    const figure_look *asked = look_of_figures();
    const double size = fmax(p->width, p->height) < 220 ? 0.55 : 1;
    for (size_t k = 0; k < asked->overlay_count; k++) {
        const cli_shape *outlines = &asked->overlays[k].outlines;
        plot_style line = overlay_style(k, false);
        plot_style point = overlay_style(k, true);
        line.width *= outlines->count > 200 ? 0.45 : size;
        point.radius *= outlines->count > 200 ? 0.55 : size;
        trace_lines(p, outlines);
        plot_path(p,
                  &(plot_style){.colour = WHITE, .transparency = 0.35, .width = 2.1 * line.width});
        trace_lines(p, outlines);
        plot_path(p, &line);
        for (const cli_path *path = outlines->paths; path < outlines->paths + outlines->count;
             path++) {
            const double *at = path->points;
            if (path->count == 1 &&
                !sides_passed(
                    p, (double[]){plot_across(p, plot_in_view(p, at[0])), plot_down(p, at[1])})) {
                plot_marker(p, &point, at[0], at[1]);
            }
        }
    }
}

/* How far east a ring is to be moved into view. */
static double turn_of(const plot *p, const cli_path *ring) {
    double extent[4];
    shape_extent(&(cli_shape){1, ring}, extent);
    const double middle = (extent[0] + extent[2]) / 2;
    return plot_in_view(p, middle) - middle;
}

static uint32_t zone_colour(const plot *p, double value) {
    return isnan(value) ? UNKNOWN : plot_colour(p, value);
}

void zone_draw(const plot *p, const map_zone *zone, double value, size_t count) {
    const cli_shape *shape = &zone->shape;
    for (const cli_path *ring = shape->paths; ring < shape->paths + shape->count; ring++) {
        const double turn = turn_of(p, ring);
        double last[2] = {INFINITY, INFINITY};
        cairo_new_sub_path(p->cairo);
        for (size_t i = 0; i < ring->count; i++) {
            const double x = plot_across(p, ring->points[2 * i] + turn),
                         y = plot_down(p, ring->points[2 * i + 1]);
            if (hypot(x - last[0], y - last[1]) >= FINEST) {
                cairo_line_to(p->cairo, last[0] = x, last[1] = y);
            }
        }
        cairo_close_path(p->cairo);
    }
    /* Where zones are specks, an outline of their own colour just closes the seams. */
    const uint32_t colour = zone_colour(p, value);
    canvas_path(p->cairo, plot_frame(p),
                (canvas_paint){.fill = colour,
                               .fill_opacity = 1,
                               .stroke = count > 2000 ? colour : INK,
                               .stroke_opacity = 1,
                               .width = count > 200 ? 0.25 : 0.6});
}

/* The longest stretch within the shape along the line on which coordinate `axis` is `level`; all on
 * the canvas. If `through` is not NaN, the stretch that holds that. */
static scale stretch_within(const plot *p, const cli_shape *shape, size_t axis, double level,
                            double through) {
    double crossings[MOST_CROSSINGS];
    size_t count = 0;
    for (const cli_path *ring = shape->paths; ring < shape->paths + shape->count; ring++) {
        const double turn = turn_of(p, ring);
        for (size_t i = 0; i < ring->count && count < MOST_CROSSINGS; i++) {
            const double *from = ring->points + 2 * i,
                         *to = ring->points + 2 * ((i + 1) % ring->count);
            const double a[2] = {plot_across(p, from[0] + turn), plot_down(p, from[1])};
            const double b[2] = {plot_across(p, to[0] + turn), plot_down(p, to[1])};
            if ((a[axis] > level) != (b[axis] > level)) {
                crossings[count++] =
                    a[!axis] + (level - a[axis]) / (b[axis] - a[axis]) * (b[!axis] - a[!axis]);
            }
        }
    }
    cli_sort(crossings, count);
    scale best = {0};
    for (size_t k = 0; count < MOST_CROSSINGS && k + 1 < count; k += 2) {
        if (isnan(through) ? crossings[k + 1] - crossings[k] > best.high - best.low
                           : crossings[k] <= through && through <= crossings[k + 1]) {
            best = (scale){crossings[k], crossings[k + 1], NULL};
        }
    }
    return best;
}

/* Of the widest stretches on some level cuts, that with most room above and below its middle. */
static canvas_box room_within(const plot *p, const cli_shape *shape) {
    double extent[4];
    shape_extent(shape, extent);
    canvas_box best = {0};
    for (int cut = 1; cut <= CUTS; cut++) {
        const double y = plot_down(p, extent[1] + (extent[3] - extent[1]) * cut / (CUTS + 1));
        const scale across = stretch_within(p, shape, 1, y, NAN);
        const double x = (across.low + across.high) / 2;
        const scale down = stretch_within(p, shape, 0, x, y);
        const canvas_box box = box_about(x, y, across.high - across.low,
                                         2 * fmax(fmin(y - down.low, down.high - y), 0));
        best = box.width * box.height > best.width * best.height ? box : best;
    }
    return best;
}

bool zone_label(lettering *l, const map_zone *zone, const char *const *lines, size_t count) {
    enum { LEADING = 10 };
    const canvas_box room = room_within(l->p, &zone->shape);
    const double x = room.left + room.width / 2, y = room.top + room.height / 2;
    canvas_type type = {.size = 8, .align = 0.5, .colour = INK, .halo = true};
    for (; count > 0; count--) {
        double width = 0;
        for (size_t k = 0; k < count; k++) {
            type.bold = k == 0;
            width = fmax(width, canvas_text_width(l->p->cairo, type, lines[k]));
        }
        const double height = LEADING * (double)count,
                     slack = count > 1 ? 0.95 : 1.5; /* a name may jut out */
        if (width <= slack * room.width && height <= slack * room.height &&
            lettering_is_free(l, box_about(x, y, width, height - 2))) {
            for (size_t k = 0; k < count; k++) {
                type.bold = k == 0;
                canvas_text(l->p->cairo, type, lines[k], x,
                            y - height / 2 + LEADING * ((double)k + 0.5));
            }
            lettering_take(l, box_about(x, y, width + 6, height + 2));
            return true;
        }
    }
    return false;
}
