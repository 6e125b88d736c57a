#include "report/lettering.h"

#include <stdlib.h>

lettering lettering_new(const plot *p) {
    const lettering l = {p, calloc((size_t)p->width * (size_t)p->height + 1, 1)};
    if (!l.squares) {
        canvas_fail(p->cairo);
    }
    return l;
}

void lettering_free(lettering *l) { free(l->squares); }

uint8_t *lettering_square(const lettering *l, double x, double y) {
    const double column = x - l->p->left, row = y - l->p->top;
    return l->squares && column >= 0 && column < l->p->width && row >= 0 && row < l->p->height
               ? l->squares + (size_t)row * (size_t)l->p->width + (size_t)column
               : NULL;
}

bool lettering_is_free(const lettering *l, canvas_box box) {
    for (int row = (int)floor(box.top); row < box.top + box.height; row++) {
        for (int column = (int)floor(box.left); column < box.left + box.width; column++) {
            const uint8_t *square = lettering_square(l, column, row);
            if (!square || *square) {
                return false;
            }
        }
    }
    return true;
}

void lettering_take(lettering *l, canvas_box box) {
    for (int row = (int)floor(box.top); row < box.top + box.height; row++) {
        for (int column = (int)floor(box.left); column < box.left + box.width; column++) {
            uint8_t *square = lettering_square(l, column, row);
            if (square) {
                *square = 1;
            }
        }
    }
}

bool lettering_beside(lettering *l, const char *text, double x, double y, double radius) {
    static const int sides[][2] = {{1, 0},   {1, -1}, {1, 1},  {-1, 0},
                                   {-1, -1}, {-1, 1}, {0, -1}, {0, 1}};
    canvas_type type = {.size = 8, .colour = INK, .halo = true};
    const double width = canvas_text_width(l->p->cairo, type, text), height = type.size - 1;
    for (size_t k = 0; k < sizeof sides / sizeof *sides; k++) {
        const int across = sides[k][0], down = sides[k][1];
        const double gap = radius + 2.1;
        const double level = y + down * (across ? height / 2 + 1 : gap + height / 2);
        const canvas_box box = box_about(x + across * (gap + width / 2), level, width, height);
        if (lettering_is_free(l, box)) {
            type.align = (1 - across) / 2.0;
            canvas_text(l->p->cairo, type, text, x + across * gap, level);
            lettering_take(l, box_about(box.left + width / 2, level, width + 6, height + 3));
            return true;
        }
    }
    return false;
}

void lettering_confess(const lettering *l, size_t left_out, size_t count, const char *what) {
    char text[96];
    snprintf(text, sizeof text, "%zu of the %zu %s found no room.", left_out, count, what);
    if (left_out > 0) {
        plot_footnote(l->p, text);
    }
}
