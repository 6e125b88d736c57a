/* One panel with axes, on a canvas. A picture and the page are made of the same panels.
 * A failure sticks to the panel, and shows when it is written. */
#ifndef CLI_REPORT_PLOT_H
#define CLI_REPORT_PLOT_H

#include "report/canvas.h"
#include "report/scale.h"

enum {
    INK = 0x1f2933,
    GREY = 0x5f6b76,
    WHITE = 0xffffff,
    BLUE = 0x1f6fb2,
    ORANGE = 0xd9631e,
    PLOT_WIDTH = 440, /* in points, as are all sizes here */
    PLOT_MARGIN = 12,
    MAX_LEGEND = 4, /* entries of a chart's own */
    MAX_KEYS = 12   /* with those that plot_add_key() adds */
};

/* How to draw a marker (if it has a radius), a line (if it has a width), or else an area. */
typedef struct {
    const char *label; /* for the legend */
    uint32_t colour;
    double transparency;
    double radius;
    bool square;
    int pointing; /* a triangle: 1 up, −1 down */
    bool outlined;
    bool pale_outline;
    double width;
    bool dashed;
} plot_style;

/* For a map's scale bar. */
typedef struct {
    double length;    /* of one unit of x; 0 for no bar */
    const char *unit; /* of that length */
    bool sphere;      /* it holds at the middle latitude */
} plot_ruler;

typedef struct {
    const char *title;
    const char *x_label, *y_label;
    scale x, y;
    bool counts;   /* x takes whole numbers */
    double aspect; /* for a map, the length of a unit of x over that of y; 0 for a chart */
    bool wraps;    /* x is a longitude, so markers and cells go to the turn that is in view */
    plot_ruler ruler;
    plot_style legend[MAX_KEYS];

    palette palette; /* of the colour bar, if there is one */
    scale colour;
    bool beyond[2]; /* whether values pass its low and high end, which is then pointed */
    const char *colour_label;
    /* If not 0, colours go by classes, each of which includes its upper limit. */
    size_t break_count;
    const double *breaks;
} plot_spec;

typedef struct {
    cairo_t *cairo;
    scale x, y;
    double left, top, width, height; /* of the frame */
    scale colour;
    size_t break_count;
    const double *breaks;
    palette palette;
    bool wraps;
} plot;

/* Adds an entry after the legend's last. */
void plot_add_key(plot_spec *spec, plot_style key);

/* Draws all but the data, which the calls below add inside the frame, in the data's units. */
plot plot_open(const plot_spec *spec);

/* The same for `count` small maps under one title and over one colour bar. The `tiles` belong to
 * the panel that is returned. */
plot plot_open_sheet(const plot_spec *spec, size_t count, const char *const *names, plot *tiles);

/* Adds a line of small print under the panel. */
void plot_footnote(const plot *p, const char *text);

/* Where a point is on the canvas; the longitude that stands for x in this view; and the frame. */
double plot_across(const plot *p, double x);
double plot_down(const plot *p, double y);
double plot_in_view(const plot *p, double x);
static inline canvas_box plot_frame(const plot *p) {
    return (canvas_box){p->left, p->top, p->width, p->height};
}

uint32_t plot_colour(const plot *p, double value);
void plot_marker(const plot *p, const plot_style *style, double x, double y);

/* These two are drawn whole even at the frame's edge. */
void plot_whole_marker(const plot *p, const plot_style *style, double x, double y);
void plot_numbered_marker(const plot *p, const plot_style *style, double x, double y,
                          size_t number);

/* A box about (x, y), snapped to whole pixels so that neighbours leave no seam. */
void plot_cell(const plot *p, uint32_t colour, double x, double y, double width, double height);

/* Adds a corner to the path, which plot_path() then draws as a line or an area. */
void plot_corner(const plot *p, double x, double y);
void plot_path(const plot *p, const plot_style *style);
void plot_segment(const plot *p, const plot_style *style, double x0, double y0, double x1,
                  double y1);

/* Each writes the panels side by side and closes them: as the job's figure, in its format and under
 * its title; or as a PNG for the page. NULL, or why it failed. */
const char *plots_write(const plot *plots, size_t count, FILE *file);
const char *plots_write_png(const plot *plots, size_t count, FILE *file);

#endif
