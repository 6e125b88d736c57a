/* What a map can show of a full grid of values beyond its cells: classes, and contours. */
#ifndef CLI_REPORT_MAP_RASTER_H
#define CLI_REPORT_MAP_RASTER_H

#include "report/lettering.h"

typedef struct {
    size_t columns, rows;
    double corner[2];     /* the outer one in the south-west, where the first cell is */
    double cell[2];       /* its size */
    const double *values; /* NaN where there is none */
} map_raster;

/* Colours by the panel's classes, linearly between the cells' centres, as contours run. */
void raster_draw_classes(const plot *p, const map_raster *raster);

/* Those of look_of_figures(), each broken for its label where that has room. */
void raster_draw_contours(lettering *l, const map_raster *raster);

#endif
