#include "report/marks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const cairo_user_data_key_t key;

static void free_marks(void *data) {
    mark_list *list = data;
    for (mark *m = list->marks; m < list->marks + list->count; m++) {
        cairo_path_destroy(m->path);
        free(m->text);
        free(m->cells);
    }
    free(list->marks);
    free(list);
}

void marks_prepare(cairo_t *cairo) {
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_set_font_options(cairo, options);
    cairo_font_options_destroy(options);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_set_fill_rule(cairo, CAIRO_FILL_RULE_EVEN_ODD);
}

static void set_font(cairo_t *cairo, const canvas_type *type) {
    cairo_select_font_face(cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           type->bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cairo, type->size);
}

cairo_t *canvas_new(void) {
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1, 1);
    cairo_surface_set_device_scale(surface, PIXELS_PER_POINT, PIXELS_PER_POINT);
    cairo_t *canvas = cairo_create(surface);
    cairo_surface_destroy(surface);
    marks_prepare(canvas);
    mark_list *list = calloc(1, sizeof *list);
    if (list && cairo_set_user_data(canvas, &key, list, free_marks) != CAIRO_STATUS_SUCCESS) {
        free(list);
    }
    return canvas;
}

static mark_list *list_of(cairo_t *canvas) {
    mark_list *list = cairo_get_user_data(canvas, &key);
    return list && !list->failed ? list : NULL;
}

const mark_list *canvas_marks(cairo_t *canvas) { return list_of(canvas); }

void canvas_fail(cairo_t *canvas) {
    mark_list *list = list_of(canvas);
    if (list) {
        list->failed = true;
    }
}

double canvas_grow(cairo_t *canvas, double height) {
    mark_list *list = list_of(canvas);
    return list ? list->height += height : 0;
}

/* The items, with room for one more than `count` unless the list has failed. */
static void *with_room(mark_list *list, void *items, size_t count, size_t *room, size_t size) {
    if (count < *room) {
        return items;
    }
    void *more = realloc(items, (2 * count + 64) * size);
    list->failed = !more;
    *room = more ? 2 * count + 64 : *room;
    return more ? more : items;
}

static mark *add_mark(cairo_t *canvas, mark m) {
    mark_list *list = list_of(canvas);
    if (list) {
        list->marks = with_room(list, list->marks, list->count, &list->room, sizeof m);
    }
    if (!list || list->failed) {
        return NULL;
    }
    list->marks[list->count] = m;
    return &list->marks[list->count++];
}

void canvas_path(cairo_t *canvas, canvas_box clip, canvas_paint paint) {
    mark *m = cairo_has_current_point(canvas)
                  ? add_mark(canvas, (mark){.kind = MARK_PATH, .clip = clip, .paint = paint})
                  : NULL;
    if (m) {
        m->path = cairo_copy_path(canvas);
        if (m->path->status) {
            canvas_fail(canvas);
        }
    }
    cairo_new_path(canvas);
}

void canvas_circle(cairo_t *canvas, canvas_box clip, canvas_paint paint, double x, double y,
                   double radius) {
    add_mark(
        canvas,
        (mark){
            .kind = MARK_CIRCLE, .clip = clip, .paint = paint, .x = x, .y = y, .radius = radius});
}

/* The length in UTF-8 of a noncharacter that starts here: U+FDD0 to U+FDEF, or one of the last two
 * of a plane. Else 0. */
static size_t noncharacter_at(const unsigned char *c) {
    if (c[0] == 0xEF && c[1] == 0xB7 && c[2] >= 0x90 && c[2] <= 0xAF) {
        return 3;
    }
    const size_t lead = c[0] == 0xEF ? 1 : c[0] >= 0xF0 && (c[1] & 0xCFU) == 0x8F ? 2 : 0;
    return lead && c[lead] == 0xBF && (c[lead + 1] | 1U) == 0xBF ? lead + 2 : 0;
}

/* A copy for free(), with a space for each control character or noncharacter: cairo or XML would
 * refuse them. NULL, with the canvas failed, if memory runs out. */
static char *drawable(cairo_t *canvas, const char *text) {
    char *copy = calloc(strlen(text) + 1, 1), *next = copy;
    if (!copy) {
        canvas_fail(canvas);
        return NULL;
    }
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        const size_t skipped = *c < ' ' || *c == 0x7f ? 1 : noncharacter_at(c);
        *next++ = (char)(skipped ? ' ' : *c);
        c += skipped ? skipped : 1;
    }
    return copy;
}

double canvas_text_width(cairo_t *canvas, canvas_type type, const char *text) {
    cairo_text_extents_t extents;
    char *shown = text ? drawable(canvas, text) : NULL;
    set_font(canvas, &type);
    cairo_text_extents(canvas, shown, &extents);
    free(shown);
    return extents.x_advance;
}

void canvas_text(cairo_t *canvas, canvas_type type, const char *text, double x, double y) {
    const double half_a_digit = 0.362 * type.size;
    mark *m =
        text && *text
            ? add_mark(
                  canvas,
                  (mark){.kind = MARK_TEXT, .type = type, .x = x, .y = y, .radius = half_a_digit})
            : NULL;
    if (!m) {
        return;
    }
    m->text = drawable(canvas, text);
    canvas_text_width(canvas, type, m->text); /* which fails the canvas unless it is Unicode */
}

void canvas_cell(cairo_t *canvas, canvas_box frame, uint32_t colour, canvas_box cell) {
    mark_list *list = list_of(canvas);
    mark *m = list && list->count ? &list->marks[list->count - 1] : NULL;
    if (!m || m->kind != MARK_CELLS || m->clip.left != frame.left || m->clip.top != frame.top) {
        m = add_mark(canvas, (mark){.kind = MARK_CELLS, .clip = frame});
    }
    if (m && list) {
        m->cells = with_room(list, m->cells, m->count, &m->room, sizeof *m->cells);
    }
    if (m && m->count < m->room) {
        const double left = cell.left - frame.left, top = cell.top - frame.top;
        m->cells[m->count++] = (mark_cell){(float)left, (float)top, (float)(left + cell.width),
                                           (float)(top + cell.height), colour};
    }
}

/* The pixels from one position to another, at least one, as far as they are among `size`. */
static void pixel_span(double from, double to, int size, long span[2]) {
    const double start = round(from - 1e-3);
    span[0] = (long)fmin(fmax(start, 0), size);
    span[1] = (long)fmax(fmin(fmax(round(to + 1e-3), start + 1), size), 0);
}

cairo_surface_t *mark_image(const mark *cells, int density) {
    const int width = (int)cells->clip.width * density, height = (int)cells->clip.height * density;
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, height);
    cairo_surface_flush(image);
    uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(image);
    const long stride = cairo_image_surface_get_stride(image) / (long)sizeof *pixels;
    for (const mark_cell *c = cells->cells; pixels && c < cells->cells + cells->count; c++) {
        long columns[2];
        long rows[2];
        pixel_span((double)c->left * density, (double)c->right * density, width, columns);
        pixel_span((double)c->top * density, (double)c->bottom * density, height, rows);
        for (long row = rows[0]; row < rows[1]; row++) {
            for (long column = columns[0]; column < columns[1]; column++) {
                pixels[row * stride + column] = 0xff000000U | c->colour;
            }
        }
    }
    cairo_surface_mark_dirty(image);
    return image;
}
