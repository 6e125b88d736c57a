/* Lines and polygons on a map: overlays, and zones. */
#ifndef CLI_REPORT_MAP_SHAPES_H
#define CLI_REPORT_MAP_SHAPES_H

#include "report/figure.h"
#include "report/lettering.h"

/* Those of look_of_figures(). */
void overlays_add_keys(plot_spec *look);
void overlays_draw(const plot *p);

/* xmin, ymin, xmax, ymax */
void shape_extent(const cli_shape *shape, double extent[4]);

/* Grey if the value is NaN. `count` zones share the map. */
void zone_draw(const plot *p, const map_zone *zone, double value, size_t count);

/* Writes the first of the lines, and as many more as fit, where the zone is widest. False if not
 * even that has room. */
bool zone_label(lettering *l, const map_zone *zone, const char *const *lines, size_t count);

#endif
