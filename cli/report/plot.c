#include "report/plot.h"

#include <string.h>

enum {
    FONT_SIZE = 12,
    SMALL_FONT = 10,
    LINE = 18,
    BAR_HEIGHT = 10,
    CHART_HEIGHT = 240,
    TALLEST = 440
};
enum { MARGIN = PLOT_MARGIN, ROOM = PLOT_WIDTH - 2 * MARGIN, BAR_LEFT = 60, BAR_ROOM = 56 };
enum { RULE = 0x9aa5af, GRID = 0xe9edf0 };

#define LEFT 0.0
#define CENTRE 0.5
#define RIGHT 1.0
#define NO_CLIP ((canvas_box){0})

static canvas_type plain(uint32_t colour, double align) {
    return (canvas_type){.size = FONT_SIZE, .colour = colour, .align = align};
}

static canvas_type small(uint32_t colour, double align) {
    return (canvas_type){.size = SMALL_FONT, .colour = colour, .align = align};
}

static canvas_paint pen(uint32_t colour, double width) {
    return (canvas_paint){.stroke = colour, .stroke_opacity = 1, .width = width};
}

/* The frame is laid out before there is a canvas to measure with. */
static double widest_label(const ticks *t) {
    double longest = 0;
    for (size_t k = 0; k < t->count; k++) {
        longest = fmax(longest, (double)strlen(t->label[k]) + (*t->label[k] == '-' ? 0.35 : 0));
    }
    return 0.64 * FONT_SIZE * longest;
}

/* The type, made smaller if `text` would be wider than `room`. */
static canvas_type fitted(cairo_t *cairo, canvas_type type, const char *text, double room) {
    type.size *= fmin(room / canvas_text_width(cairo, type, text), 1);
    return type;
}

/* Writes on the line whose middle is y, moved in if it would leave the panel. Returns its end. */
static double write_text(cairo_t *cairo, canvas_type type, const char *text, double x, double y) {
    type = fitted(cairo, type, text, ROOM);
    const double width = canvas_text_width(cairo, type, text);
    const double start = fmax(MARGIN, fmin(x - type.align * width, PLOT_WIDTH - 2 - width));
    canvas_text(cairo, type, text, start + type.align * width, y);
    return start + width;
}

static void rule(cairo_t *cairo, uint32_t colour, double x, double y, double across, double down) {
    if (across != 0 || down != 0) {
        cairo_move_to(cairo, x, y);
        cairo_rel_line_to(cairo, across, down);
        canvas_path(cairo, NO_CLIP, pen(colour, 0.75));
    }
}

/* Keeps far-off points within what cairo's fixed-point coordinates can hold. */
static double near_frame(double position) { return fmin(fmax(position, -1000), 1000); }

double plot_across(const plot *p, double x) {
    return p->left + p->width * near_frame(scale_position(&p->x, x));
}

double plot_down(const plot *p, double y) {
    return p->top + p->height * (1 - near_frame(scale_position(&p->y, y)));
}

double plot_in_view(const plot *p, double x) {
    const bool outside = p->wraps && (x < p->x.low || x > p->x.high);
    return outside ? x - 360 * round((x - (p->x.low + p->x.high) / 2) / 360) : x;
}

static void draw_marker(cairo_t *cairo, canvas_box clip, const plot_style *style, double x,
                        double y) {
    const double r = style->radius;
    const canvas_paint paint = {.fill = style->colour,
                                .fill_opacity = 1 - style->transparency,
                                .stroke = style->pale_outline ? WHITE : INK,
                                .stroke_opacity = style->outlined ? 0.85 : 0,
                                .width = fmin(0.3 * r, 0.9)};
    if (style->pointing) {
        cairo_move_to(cairo, x, y - 1.4 * r * style->pointing);
        cairo_rel_line_to(cairo, 1.21 * r, 2.1 * r * style->pointing);
        cairo_rel_line_to(cairo, -2.42 * r, 0);
        cairo_close_path(cairo);
        canvas_path(cairo, clip, paint);
    } else if (style->square) {
        cairo_rectangle(cairo, x - r, y - r, 2 * r, 2 * r);
        canvas_path(cairo, clip, paint);
    } else if (r > 0) {
        canvas_circle(cairo, clip, paint, x, y, r);
    }
}

static canvas_paint paint_of(const plot_style *style) {
    const double opacity = 1 - style->transparency;
    return style->width > 0 ? (canvas_paint){.stroke = style->colour,
                                             .stroke_opacity = opacity,
                                             .width = style->width,
                                             .dashed = style->dashed}
                            : (canvas_paint){.fill = style->colour, .fill_opacity = opacity};
}

void plot_path(const plot *p, const plot_style *style) {
    canvas_path(p->cairo, plot_frame(p), paint_of(style));
}

void plot_add_key(plot_spec *spec, plot_style key) {
    size_t end = MAX_KEYS;
    while (end > 0 && !spec->legend[end - 1].label) {
        end--;
    }
    if (end < MAX_KEYS) {
        spec->legend[end] = key;
    }
}

/* In as many rows as it needs, at the foot of the canvas. */
static void draw_legend(cairo_t *cairo, const plot_style *legend) {
    double x = INFINITY;
    double y = 0;
    for (const plot_style *entry = legend; entry < legend + MAX_KEYS; entry++) {
        if (!entry->label) {
            continue;
        }
        const double key_width = entry->width > 0 || entry->radius == 0 ? 18 : 10;
        if (x + key_width + 5 + canvas_text_width(cairo, plain(INK, LEFT), entry->label) >
            PLOT_WIDTH - 2) {
            y = canvas_grow(cairo, isinf(x) ? LINE + 4 : LINE) - 16;
            x = MARGIN;
        }
        if (entry->width > 0) {
            cairo_move_to(cairo, x, y);
            cairo_line_to(cairo, x + key_width, y);
        } else if (entry->radius == 0) {
            cairo_rectangle(cairo, x, y - 5, key_width, 10);
        }
        canvas_path(cairo, NO_CLIP, paint_of(entry));
        plot_style key = *entry;
        key.radius = key.radius > 0 ? fmax(key.radius, key.outlined ? 2.8 : 2) : 0;
        draw_marker(cairo, NO_CLIP, &key, x + key_width / 2, y);
        x += key_width + 5;
        x = write_text(cairo, fitted(cairo, plain(INK, LEFT), entry->label, PLOT_WIDTH - 2 - x),
                       entry->label, x, y) +
            14;
    }
}

void plot_footnote(const plot *p, const char *text) {
    write_text(p->cairo, small(GREY, LEFT), text, MARGIN, canvas_grow(p->cairo, 16) - 15);
}

/* Ticks and their labels under the line at `y`, with a grid line of length `grid` above each. */
static void draw_ticks_under(const plot *p, bool counts, double y, double grid) {
    const double least_step = counts ? 1 : 0;
    ticks t = scale_ticks(&p->x, 8, least_step);
    for (size_t most = 7; most > 2 && (widest_label(&t) + 14) * (double)t.count > p->width;
         most--) {
        t = scale_ticks(&p->x, most, least_step);
    }
    double taken = -INFINITY;
    for (size_t k = 0; k < t.count; k++) {
        const double x = plot_across(p, t.at[k]);
        rule(p->cairo, GRID, x, y, 0, -grid);
        rule(p->cairo, RULE, x, y, 0, 4);
        if (fmin(x - widest_label(&t) / 2, PLOT_WIDTH - widest_label(&t)) > taken) {
            taken = write_text(p->cairo, plain(GREY, CENTRE), typeset(t.label[k]).text, x, y + 13);
        }
    }
}

static void draw_border(const plot *p, double width) {
    cairo_rectangle(p->cairo, p->left - width / 2, p->top - width / 2, p->width + width,
                    p->height + width);
    canvas_path(p->cairo, NO_CLIP, pen(RULE, width));
}

/* A round length of at most `longest` points that ends at `right`, after its name, for which there
 * is room from `left` on. */
static void draw_ruler(const plot *p, const plot_ruler *ruler, double longest, double left,
                       double right, double y) {
    const double a_point = ruler->length * (p->x.high - p->x.low) / p->width;
    const double length = round_below(longest * a_point), bar = length / a_point;
    if (!isfinite(bar)) {
        return;
    }
    const bool far = strcmp(ruler->unit, "m") == 0 && length >= 1000;
    const double latitude = (p->y.low + p->y.high) / 2;
    const double rounded = fabs(latitude) < 70 ? round(latitude) : round(10 * latitude) / 10;
    char where[32] = "";
    if (ruler->sphere) {
        snprintf(where, sizeof where, " at %g°%s", fabs(rounded),
                 rounded > 0   ? "N"
                 : rounded < 0 ? "S"
                               : "");
    }
    char text[160];
    snprintf(text, sizeof text, "%s %s%s", typeset_value(far ? length / 1000 : length).text,
             far ? "km" : ruler->unit, where);
    const double end = right - bar - 6;
    write_text(p->cairo, fitted(p->cairo, small(INK, RIGHT), text, fmax(end - left, 40)), text, end,
               y);
    cairo_rectangle(p->cairo, right - bar, y - 1.75, bar / 2, 3.5);
    canvas_path(p->cairo, NO_CLIP, (canvas_paint){.fill = INK, .fill_opacity = 1});
    cairo_rectangle(p->cairo, right - bar, y - 1.75, bar, 3.5);
    canvas_path(p->cairo, NO_CLIP, pen(INK, 0.6));
}

static void draw_axes(const plot *p, const plot_spec *spec, const ticks *rows) {
    const bool grid = spec->aspect == 0;
    const double foot = p->top + p->height;
    for (size_t k = 0; k < rows->count; k++) {
        const double y = plot_down(p, rows->at[k]);
        rule(p->cairo, GRID, p->left, y, grid ? p->width : 0, 0);
        rule(p->cairo, RULE, p->left, y, -4, 0);
        write_text(p->cairo, plain(GREY, RIGHT), typeset(rows->label[k]).text, p->left - 7, y);
    }
    draw_ticks_under(p, spec->counts, foot, grid ? p->height : 0);
    write_text(p->cairo, plain(INK, CENTRE), spec->x_label, p->left + p->width / 2,
               foot + 13 + LINE);
    const double taken =
        write_text(p->cairo, plain(INK, RIGHT), spec->y_label, p->left - 7, p->top - 14);
    if (spec->ruler.length > 0) {
        draw_ruler(p, &spec->ruler, p->width / 3, taken + 12, p->left + p->width, p->top - 13);
    }
    draw_border(p, 1);
}

/* Without the palette's darkest end, and a little paler, so that lines and letters show on all. */
static uint32_t class_colour(const plot *p, size_t index) {
    const uint32_t full =
        palette_colour(p->palette, 0.12 + 0.88 * (double)index / (double)p->break_count);
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        colour |= (((full >> shift) & 0xff) * 5 + 0xff) / 6 << shift;
    }
    return colour;
}

uint32_t plot_colour(const plot *p, double value) {
    size_t index = 0;
    while (index < p->break_count && value > p->breaks[index]) {
        index++;
    }
    return p->break_count ? class_colour(p, index)
                          : palette_colour(p->palette, scale_position(&p->colour, value));
}

static void draw_bar_end(const plot *bar, int end, uint32_t colour) {
    cairo_move_to(bar->cairo, bar->left + end * bar->width, bar->top);
    cairo_rel_line_to(bar->cairo, 0, BAR_HEIGHT);
    cairo_rel_line_to(bar->cairo, end ? BAR_HEIGHT : -BAR_HEIGHT, -0.5 * BAR_HEIGHT);
    canvas_path(bar->cairo, NO_CLIP, (canvas_paint){.fill = colour, .fill_opacity = 1});
}

/* Boxes of one width, with each limit between its two. The outer two have no end. */
static void draw_classes(const plot *p, plot bar) {
    bar.width = p->break_count < 8 ? fmin(70 * (double)(p->break_count + 1), bar.width)
                                   : ROOM - 2 * BAR_HEIGHT - 12;
    bar.left = (PLOT_WIDTH - bar.width) / 2;
    const double width = bar.width / (double)(p->break_count + 1);
    canvas_type type = plain(GREY, CENTRE);
    for (size_t k = 0; k < p->break_count; k++) {
        type = fitted(p->cairo, type, typeset_value(p->breaks[k]).text, width - 4);
    }
    for (size_t k = 0; k <= p->break_count; k++) {
        const double left = bar.left + (double)k * width, right = left + width;
        const double middle = bar.top + 0.5 * BAR_HEIGHT;
        cairo_move_to(p->cairo, left, bar.top);
        cairo_line_to(p->cairo, right, bar.top);
        cairo_line_to(p->cairo, right + (k == p->break_count ? BAR_HEIGHT : 0), middle);
        cairo_line_to(p->cairo, right, bar.top + BAR_HEIGHT);
        cairo_line_to(p->cairo, left, bar.top + BAR_HEIGHT);
        cairo_line_to(p->cairo, left - (k == 0 ? BAR_HEIGHT : 0), middle);
        canvas_path(p->cairo, NO_CLIP,
                    (canvas_paint){.fill = class_colour(p, k), .fill_opacity = 1});
        if (k > 0) {
            rule(p->cairo, GREY, left, bar.top, 0, BAR_HEIGHT + 4);
            write_text(p->cairo, type, typeset_value(p->breaks[k - 1]).text, left,
                       bar.top + BAR_HEIGHT + 13);
        }
    }
}

static void draw_ramp(const plot *p, const plot *bar, const bool beyond[2]) {
    for (int step = 0; step < bar->width; step++) {
        canvas_cell(p->cairo, plot_frame(bar),
                    palette_colour(p->palette, (step + 0.5) / bar->width),
                    (canvas_box){bar->left + step, bar->top, 1, BAR_HEIGHT});
    }
    for (int end = 0; end < 2; end++) {
        if (beyond[end]) {
            draw_bar_end(bar, end, palette_colour(p->palette, end));
        }
    }
    draw_ticks_under(bar, false, bar->top + BAR_HEIGHT, 0);
}

/* The colour bar and the legend, from `y` down to the foot of the canvas. */
static void draw_keys(const plot *p, const plot_spec *spec, double y) {
    const plot bar = {.cairo = p->cairo,
                      .x = p->colour,
                      .left = BAR_LEFT,
                      .top = y,
                      .width = PLOT_WIDTH - 2 * BAR_LEFT,
                      .height = BAR_HEIGHT};
    canvas_grow(p->cairo, y + (spec->palette ? BAR_ROOM : 0));
    if (spec->palette) {
        if (p->break_count) {
            draw_classes(p, bar);
        } else {
            draw_ramp(p, &bar, spec->beyond);
        }
        write_text(p->cairo, plain(INK, CENTRE), spec->colour_label, PLOT_WIDTH / 2.0,
                   y + BAR_HEIGHT + 13 + LINE);
    }
    draw_legend(p->cairo, spec->legend);
}

static void widen(scale *s, double width) {
    const double margin = fmax(width - (s->high - s->low), 0) / 2;
    *s = (scale){s->low - margin, s->high + margin, NULL};
}

/* Sizes the frame, true to the aspect for a map, and returns the ticks of its side. */
static ticks lay_out(plot *p, double aspect) {
    double tallness = 0;
    if (aspect > 0) {
        widen(&p->x, (p->y.high - p->y.low) / aspect / 3);
        widen(&p->y, (p->x.high - p->x.low) * aspect / 4);
        tallness = (p->y.high - p->y.low) / (p->x.high - p->x.low) / aspect;
    }
    const ticks rows = scale_ticks(&p->y, aspect > 0 && tallness < 0.5 ? 4 : 7, 0);
    const double labels = MARGIN + widest_label(&rows) + 7;
    const double room = PLOT_WIDTH - labels - MARGIN - 4;
    p->width = round(aspect > 0 ? fmin(room, TALLEST / tallness) : room);
    p->height = aspect > 0 ? round(fmin(p->width * tallness, TALLEST)) : CHART_HEIGHT;
    p->left = round(labels + (room - p->width) / 2);
    return rows;
}

static plot start_panel(const plot_spec *spec) {
    const plot p = {.cairo = canvas_new(),
                    .x = scale_padded(spec->x, 0),
                    .y = scale_padded(spec->y, 0),
                    .wraps = spec->wraps,
                    .palette = spec->palette,
                    .colour = scale_padded(spec->colour, 0),
                    .break_count = spec->break_count,
                    .breaks = spec->breaks};
    const canvas_type type = {.size = FONT_SIZE + 2, .colour = INK, .bold = true};
    write_text(p.cairo, type, spec->title, MARGIN, 17);
    return p;
}

/* To the third digit of the scale's width. */
static numeral end_of(const scale *s, double end) {
    const double unit = pow(10, floor(log10(s->high - s->low)) - 2);
    return typeset_value(round(end / unit) * unit);
}

plot plot_open_sheet(const plot_spec *spec, size_t count, const char *const *names, plot *tiles) {
    enum { GAP = 6, TOP = 30, MOST_COLUMNS = 5 };
    plot p = start_panel(spec);
    lay_out(&p, spec->aspect);
    const double tallness = p.height / p.width;
    const size_t columns =
        at_most((size_t)fmin(ceil(sqrt((double)count * tallness * 0.8)), MOST_COLUMNS), count);
    const size_t rows = (count + columns - 1) / columns;
    p.width = floor((ROOM + GAP) / (double)columns - GAP);
    p.height = round(p.width * tallness);
    for (size_t k = 0; k < count; k++) {
        const size_t row = k / columns;
        p.left = MARGIN + (double)(k % columns) * (p.width + GAP);
        p.top = TOP + LINE + (double)row * (LINE + p.height + 2);
        tiles[k] = p;
        const canvas_type type = {.size = FONT_SIZE - 1, .colour = INK};
        write_text(p.cairo, fitted(p.cairo, type, names[k], p.width), names[k], p.left, p.top - 8);
        draw_border(&p, 0.5);
    }
    char extent[1024];
    snprintf(extent, sizeof extent, "%s from %s to %s, %s from %s to %s",
             strlen(spec->x_label) < 400 ? spec->x_label : "x", end_of(&p.x, p.x.low).text,
             end_of(&p.x, p.x.high).text, strlen(spec->y_label) < 400 ? spec->y_label : "y",
             end_of(&p.y, p.y.low).text, end_of(&p.y, p.y.high).text);
    double foot = TOP + (double)rows * (LINE + p.height + 2) + 12;
    if (spec->ruler.length > 0) {
        draw_ruler(&p, &spec->ruler, p.width / 2, MARGIN,
                   MARGIN + (double)columns * (p.width + GAP) - GAP, foot - 2);
        foot += LINE - 4;
    }
    write_text(p.cairo, small(GREY, CENTRE), extent, PLOT_WIDTH / 2.0, foot);
    draw_keys(&p, spec, foot + LINE);
    return p;
}

plot plot_open(const plot_spec *spec) {
    plot p = start_panel(spec);
    p.top = 54;
    const ticks rows = lay_out(&p, spec->aspect);
    draw_axes(&p, spec, &rows);
    draw_keys(&p, spec, p.top + p.height + 48);
    return p;
}

void plot_marker(const plot *p, const plot_style *style, double x, double y) {
    draw_marker(p->cairo, plot_frame(p), style, plot_across(p, plot_in_view(p, x)),
                plot_down(p, y));
}

void plot_whole_marker(const plot *p, const plot_style *style, double x, double y) {
    draw_marker(p->cairo, NO_CLIP, style, plot_across(p, plot_in_view(p, x)), plot_down(p, y));
}

void plot_numbered_marker(const plot *p, const plot_style *style, double x, double y,
                          size_t number) {
    char text[24];
    snprintf(text, sizeof text, "%zu", number);
    plot_whole_marker(p, style, x, y);
    const canvas_type type = {.size = 1.15 * style->radius,
                              .colour = colour_is_dark(style->colour) ? WHITE : INK,
                              .bold = true,
                              .align = CENTRE};
    canvas_text(p->cairo, type, text, plot_across(p, plot_in_view(p, x)), plot_down(p, y));
}

void plot_cell(const plot *p, uint32_t colour, double x, double y, double width, double height) {
    x = plot_in_view(p, x);
    const double left = plot_across(p, x - width / 2), top = plot_down(p, y + height / 2);
    canvas_cell(p->cairo, plot_frame(p), colour,
                (canvas_box){left, top, plot_across(p, x + width / 2) - left,
                             plot_down(p, y - height / 2) - top});
}

void plot_corner(const plot *p, double x, double y) {
    cairo_line_to(p->cairo, plot_across(p, x), plot_down(p, y));
}

void plot_segment(const plot *p, const plot_style *style, double x0, double y0, double x1,
                  double y1) {
    plot_corner(p, x0, y0);
    plot_corner(p, x1, y1);
    plot_path(p, style);
}
