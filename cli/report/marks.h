/* What a canvas has recorded, for those who write it. */
#ifndef CLI_REPORT_MARKS_H
#define CLI_REPORT_MARKS_H

#include "report/canvas.h"

typedef struct {
    float left, top, right, bottom;
    uint32_t colour;
} mark_cell;

typedef struct {
    enum { MARK_PATH, MARK_CIRCLE, MARK_TEXT, MARK_CELLS } kind;
    canvas_box clip;
    canvas_paint paint;
    canvas_type type;
    double x, y, radius; /* of a circle, or of a text, whose baseline is `radius` below */
    cairo_path_t *path;
    char *text;
    size_t count, room;
    mark_cell *cells;
} mark;

typedef struct {
    size_t count, room;
    mark *marks;
    double height;
    bool failed;
} mark_list;

/* NULL if memory ran out at some time. */
const mark_list *canvas_marks(cairo_t *canvas);

/* The mark's cells, with that many pixels a point; clear where there is none. */
cairo_surface_t *mark_image(const mark *cells, int density);

/* Gives a context the canvas's way with joins, areas and letters. */
void marks_prepare(cairo_t *cairo);

cairo_status_t marks_write_svg(const canvas_page *page, FILE *file);

#endif
