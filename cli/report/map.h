/* Values at places, as a map. */
#ifndef CLI_REPORT_MAP_H
#define CLI_REPORT_MAP_H

#include "krigo/screen.h"
#include "report/plot.h"
#include "report/report.h"

typedef struct {
    double x, y, value;
} spot;

typedef struct {
    size_t count;
    const spot *spots;
    double cell[2];       /* the size of the cell that each fills; 0 for dots */
    const double *bounds; /* xmin, ymin, xmax, ymax; NULL for the spots' own extent */
} map_layer;

/* Sets the layer's cell if its spots lie on a lattice, and fill a fair part of it. */
void map_find_lattice(const krigo_model_spec *model, map_layer *layer);

/* Draws the layer and any overlays, with the axes, aspect and scale bar of the model's first two
 * coordinates. `look` gives the title, the legend and the colours. */
plot map_open(const krigo_model_spec *model, const map_layer *layer, plot_spec look);

/* Two of its steps: completing `look`, which is returned, and drawing. */
const plot_spec *map_frame(const krigo_model_spec *model, const map_layer *layer, plot_spec *look);
void map_draw(const plot *p, const map_layer *layer);

/* The range of the layer's values. */
scale map_range(const map_layer *layer);

/* The style of `count` sites on a map, and the marks themselves, thinned when there are many. */
plot_style map_site_style(size_t count, const char *label);
void map_mark_sites(const plot *p, const krigo_sites *sites);

/* A grid of square cells over the sites, less any strays, and a margin, with `side` cells along its
 * longer side, and the cells' centres (two numbers each, or one for one coordinate), which the
 * caller frees. */
map_grid map_grid_over(const krigo_model_spec *model, const krigo_sites *sites, size_t side);
double *map_grid_centres(const map_grid *grid, size_t dimensions);

/* The first two coordinates of a site; y is 0 if there is only one. */
static inline spot site_spot(const krigo_sites *sites, size_t i, double value) {
    const double *at = sites->coordinates + i * sites->dimensions;
    return (spot){at[0], sites->dimensions > 1 ? at[1] : 0, value};
}

/* Names for axes, whether or not the model has any. */
const char *coordinate_label(const krigo_model_spec *model, size_t axis);
/* Reading i as results are: a count is over its exposure. */
static inline double reading_value(const krigo_readings *readings, size_t i) {
    return readings->values[i] / (readings->sites.exposure ? readings->sites.exposure[i] : 1);
}

const char *value_label(const krigo_model_spec *model);

typedef struct {
    char text[96];
} short_text;

/* "distance (m)" and "250 m", with the unit of the coordinates of place if that is known. */
const char *distance_label(const krigo_model_spec *model);
short_text distance_text(const krigo_model_spec *model, double distance);

/* For what stays on the model's scale: "`what` of the logarithm", or just `what`. */
short_text on_model_scale(const krigo_model_spec *model, const char *what);

#endif
