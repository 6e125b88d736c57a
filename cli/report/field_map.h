/* The inside of a field_map, and its panels. */
#ifndef CLI_REPORT_FIELD_MAP_H
#define CLI_REPORT_FIELD_MAP_H

#include "report/map.h"

enum { MAP_MEAN, MAP_SD, MAP_ABOVE, MAP_LOWER, MAP_UPPER, MAP_COLUMNS };
enum { MAX_FIELD_PANELS = 3, MAX_DRAWS_SHOWN = 2 };

/* One target, or the average of the cells of a grid that share a pixel. */
typedef struct {
    double x, y;
    double column[MAP_COLUMNS];
    uint32_t count;
    bool in_slice; /* its further coordinates, if any, are the first target's */
} map_sample;

struct field_map {
    const krigo_model_spec *model;
    const krigo_readings *readings;
    double threshold; /* NaN if no probability of exceeding one is given */
    size_t draws;     /* if not 0, the first columns hold so many draws instead */
    size_t seen;      /* targets */
    size_t seen_in_slice;
    double first[KRIGO_MAX_DIMENSIONS];

    bool gridded;
    double bounds[4];
    double bin[2];  /* the size of a group of cells */
    size_t bins[2]; /* their number along each axis */

    uint64_t random; /* picks the scattered targets that are kept */
    size_t count;
    map_sample *samples;
};

static inline const char *draw_title(size_t column) { return column ? "Draw 2" : "Draw 1"; }

/* Each returns the number of panels it drew, or 0 if memory ran out. */
size_t field_map_draw(const field_map *map, plot *panels);
size_t field_curve_draw(const field_map *map, plot *panels);

#endif
