/* A drawing that is recorded, so that it can be written as PNG, PDF or SVG. Cairo's own recording
 * will not do: its SVG has outlines in place of text, and cells need each format's resolution.
 *
 * A canvas is a cairo context, which builds paths and measures text but is never painted on.
 * cairo_destroy() frees it. A failure sticks to it, and shows when it is written. Sizes are in
 * points, and y runs down. */
#ifndef CLI_REPORT_CANVAS_H
#define CLI_REPORT_CANVAS_H

#include "report/look.h"

#include <cairo.h>
#include <stdint.h>
#include <stdio.h>

enum { PIXELS_PER_POINT = 2, PRINT_PIXELS_PER_POINT = 4 };

#define OUT_OF_MEMORY "out of memory"
#define CANVAS_DASHES 4, 3
#define CANVAS_HALO 0.28 /* the width of its stroke, for each point of the text's size */

/* As a clip, all zero is none. */
typedef struct {
    double left, top, width, height;
} canvas_box;

/* Nothing is painted where the opacity is 0. Areas go by the even-odd rule. */
typedef struct {
    uint32_t fill, stroke; /* 0xRRGGBB */
    double fill_opacity, stroke_opacity;
    double width;
    bool dashed;
} canvas_paint;

typedef struct {
    double size;
    uint32_t colour;
    bool bold;
    bool halo;    /* white, about the letters */
    double align; /* the share of the text that comes before its place: 0, 0.5 or 1 */
    double angle; /* clockwise, in radians */
} canvas_type;

cairo_t *canvas_new(void);

/* Takes the context's current path. */
void canvas_path(cairo_t *canvas, canvas_box clip, canvas_paint paint);
void canvas_circle(cairo_t *canvas, canvas_box clip, canvas_paint paint, double x, double y,
                   double radius);

/* One line of text whose middle is at height y. Control characters become spaces. */
void canvas_text(cairo_t *canvas, canvas_type type, const char *text, double x, double y);
double canvas_text_width(cairo_t *canvas, canvas_type type, const char *text);

/* Cells that follow each other within one `frame`, of whole points, become one image. Each covers
 * whole pixels, at least one, so that neighbours leave no seam. */
void canvas_cell(cairo_t *canvas, canvas_box frame, uint32_t colour, canvas_box cell);

/* Adds to the height, which starts at 0, and returns it. */
double canvas_grow(cairo_t *canvas, double height);
void canvas_fail(cairo_t *canvas);

typedef struct {
    cairo_t *canvas;
    double left, top; /* whole */
} canvas_part;

typedef struct {
    double width, height;
    const char *title; /* or NULL */
    size_t count;
    const canvas_part *parts;
} canvas_page;

/* The same page gives the same bytes. Returns NULL, or a static phrase that says why it failed. */
const char *canvas_write(const canvas_page *page, figure_format format, FILE *file);

#endif
