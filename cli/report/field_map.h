/* The inside of a field_map, and its panels. */
#ifndef CLI_REPORT_FIELD_MAP_H
#define CLI_REPORT_FIELD_MAP_H

#include "report/map.h"

/* The 95% interval is about the median times or divided by MAP_FACTOR. Its ends come last. */
enum { MAP_MEAN, MAP_SD, MAP_ABOVE, MAP_MEDIAN, MAP_FACTOR, MAP_LOWER, MAP_UPPER, MAP_COLUMNS };
enum { MAX_FIELD_PANELS = 3, MAX_DRAWS_SHOWN = 2, MOST_SAMPLES = 1 << 18 };

/* One target, or the average of the cells of a grid that share a pixel. */
typedef struct {
    double x, y;
    double column[MAP_COLUMNS];
    uint32_t count;
    bool in_slice; /* its further coordinates, if any, are the first target's */
} map_sample;

struct field_map {
    const krigo_model *model;
    const krigo_model_spec *spec;
    const krigo_readings *readings;
    bool of_reading;
    bool blocks;
    bool medians;     /* shown in place of means that have exploded */
    double threshold; /* NaN if no probability of exceeding one is given */
    size_t draws;     /* if not 0, the first columns hold so many draws instead */
    size_t seen;      /* targets */
    size_t seen_in_slice;
    double first[KRIGO_MAX_DIMENSIONS];

    bool gridded;
    map_grid grid;
    size_t first_cell; /* from field_map_locate() */
    const size_t *cells;
    double bin[2];  /* the size of a group of cells */
    size_t bins[2]; /* their number along each axis, in each slice shown */

    uint64_t random; /* picks the scattered targets that are kept */
    size_t count;
    map_sample *samples;

    const map_zone *zones; /* in place of samples; or NULL */
    size_t zone_count;
};

/* What one panel shows, as a map or as a curve. */
typedef struct {
    size_t column;
    short_text title;
    const char *label; /* of its values */
    palette palette;
} field_panel;

static inline size_t field_map_panel_count(const field_map *map) {
    return map->draws ? map->draws : 2 + !isnan(map->threshold);
}

field_panel field_map_panel(const field_map *map, size_t index);

/* Whether it shows the quantity itself, and so takes classes, contours and the readings' values. */
static inline bool field_panel_has_values(const field_panel *panel) {
    return panel->palette == VALUE_PALETTE && panel->column != MAP_ABOVE;
}

/* "a reading", "the field", or a block's or a zone's average. */
const char *field_map_subject(const field_map *map);

/* With further coordinates: whether the targets come in slices. If not, all are drawn at once. */
bool field_map_is_sliced(const field_map *map);

/* The scale for a panel whose values have that range. It may leave out the extremes. */
scale field_map_scale(const field_map *map, const field_panel *panel, scale range);

/* Each returns the number of panels it drew, or 0 if memory ran out. */
size_t field_map_draw(const field_map *map, plot *panels);
size_t field_curve_draw(const field_map *map, plot *panels);

#endif
