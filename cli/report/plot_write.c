/* Panels side by side, under a heading. */
#include "report/plot.h"

#include <stdlib.h>
#include <string.h>

/* The length of the first line of `text`, which ends at a line break or after the last word that
 * fits, and has at least one word. */
static size_t first_line(cairo_t *canvas, canvas_type type, char *text, double room) {
    size_t length = strcspn(text, " \n");
    while (text[length] == ' ') {
        const size_t longer = length + 1 + strcspn(text + length + 1, " \n");
        const char after = text[longer];
        text[longer] = '\0';
        const bool fits = canvas_text_width(canvas, type, text) <= room;
        text[longer] = after;
        if (!fits) {
            break;
        }
        length = longer;
    }
    return length;
}

static cairo_t *draw_heading(const char *title, double width) {
    cairo_t *canvas = canvas_new();
    const double room = width - 2 * PLOT_MARGIN, size = width > PLOT_WIDTH ? 20 : 16;
    char *text = strdup(title);
    if (!text) {
        canvas_fail(canvas);
        return canvas;
    }
    canvas_grow(canvas, 8);
    for (char *line = text; *line;) {
        canvas_type type = {.size = size, .colour = INK, .bold = true};
        char *end = line + first_line(canvas, type, line, room);
        char *next = end + (*end != '\0');
        *end = '\0';
        type.size *= fmin(room / canvas_text_width(canvas, type, line), 1);
        canvas_text(canvas, type, line, PLOT_MARGIN, canvas_grow(canvas, size + 6) - size / 2 - 2);
        line = next;
    }
    free(text);
    cairo_move_to(canvas, PLOT_MARGIN, canvas_grow(canvas, 8) - 2);
    cairo_rel_line_to(canvas, room, 0);
    canvas_path(canvas, (canvas_box){0},
                (canvas_paint){.stroke = GREY, .stroke_opacity = 0.6, .width = 0.75});
    return canvas;
}

static const char *write_panels(const plot *plots, size_t count, const char *title,
                                figure_format format, FILE *file) {
    const size_t columns = count == 4 ? 2 : at_most(count, 3), rows = (count + 2) / 3;
    canvas_part *parts = calloc(count + 1, sizeof *parts);
    canvas_page page = {.width = (double)columns * PLOT_WIDTH, .title = title, .parts = parts};
    cairo_t *heading = title ? draw_heading(title, page.width) : NULL;
    const double top = heading ? canvas_grow(heading, 0) : 0;
    double height = 0;
    for (size_t k = 0; k < count; k++) {
        height = fmax(height, canvas_grow(plots[k].cairo, 0));
    }
    page.height = top + (double)rows * height;
    if (parts && heading) {
        parts[page.count++] = (canvas_part){.canvas = heading};
    }
    for (size_t k = 0; parts && k < count; k++) {
        const size_t row = k / columns;
        parts[page.count++] = (canvas_part){plots[k].cairo, (double)(k % columns) * PLOT_WIDTH,
                                            top + (double)row * height};
    }
    const char *failure = parts ? canvas_write(&page, format, file) : OUT_OF_MEMORY;
    for (size_t k = 0; k < count; k++) {
        cairo_destroy(plots[k].cairo);
    }
    cairo_destroy(heading);
    free(parts);
    return failure;
}

const char *plots_write(const plot *plots, size_t count, FILE *file) {
    return write_panels(plots, count, look_of_figures()->title, look_of_figures()->format, file);
}

const char *plots_write_png(const plot *plots, size_t count, FILE *file) {
    return write_panels(plots, count, NULL, FIGURE_PNG, file);
}
