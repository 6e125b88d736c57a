/* A field_map's panels as maps: the values, then contours, overlays, readings and labels. */
#include "report/field_map.h"

#include "io/dates.h"
#include "report/map_raster.h"
#include "report/map_shapes.h"
#include "report/reading_marks.h"

#include <stdlib.h>
#include <string.h>

/* Of the samples from `first` up to `end`. */
static size_t gather(const field_map *map, size_t column, size_t first, size_t end, spot *spots) {
    const bool slice = field_map_is_sliced(map);
    size_t count = 0;
    for (const map_sample *s = map->samples + first; s < map->samples + end; s++) {
        if (s->count > 0 && (s->in_slice || !slice)) {
            spots[count++] = (spot){s->x, s->y, s->column[column]};
        }
    }
    return count;
}

/* What follows the title of a single map that has further coordinates. */
static void name_slice(const field_map *map, char *where, size_t size) {
    const size_t dimensions = map->spec->dimensions;
    if (map->grid.shown == 1) {
        snprintf(where, size, ", %s", map->grid.names[0]);
    } else if (map->grid.shown > 1 || dimensions <= 2 || map->zones) {
        *where = '\0';
    } else if (field_map_is_sliced(map)) {
        const char *name = coordinate_label(map->spec, 2);
        cli_numeral at = cli_time_text(map->spec->time, map->first[2], false);
        if (dimensions > 3 || map->spec->time != KRIGO_TIME_DAYS) {
            snprintf(at.text, sizeof at.text, "%g", map->first[2]);
        }
        snprintf(where, size, " at %s = %s%s", strlen(name) < 100 ? name : "coordinate 3", at.text,
                 dimensions > 3 ? ", …" : "");
    } else {
        snprintf(where, size, dimensions == 3 && map->spec->time ? ", all times" : ", projected");
    }
}

static double zone_value(const map_zone *zone, size_t column) {
    return column == MAP_MEAN ? zone->mean : column == MAP_SD ? zone->sd : zone->share_above;
}

/* Two opposite corners of each, which frame the map. */
static size_t gather_zones(const field_map *map, size_t column, spot *spots) {
    size_t count = 0;
    for (const map_zone *zone = map->zones; zone < map->zones + map->zone_count; zone++) {
        double extent[4];
        shape_extent(&zone->shape, extent);
        for (size_t corner = 0; zone->shape.count > 0 && corner < 4; corner += 2) {
            spots[count++] = (spot){extent[corner], extent[corner + 1], zone_value(zone, column)};
        }
    }
    return count;
}

static void label_zones(const field_map *map, size_t column, lettering *l) {
    size_t count = 0;
    size_t written = 0;
    for (const map_zone *zone = map->zones; zone < map->zones + map->zone_count; zone++) {
        if (!zone->name || !*zone->name || zone->shape.count == 0) {
            continue;
        }
        const double value = zone_value(zone, column);
        const bool ranged = column == MAP_MEAN && isfinite(zone->upper - zone->lower);
        numeral number = typeset(cli_rounded(value, zone->sd).text);
        if (column == MAP_ABOVE) {
            snprintf(number.text, sizeof number.text, "%.0f%%", 100 * value);
        }
        char interval[96];
        snprintf(interval, sizeof interval, "%s to %s",
                 typeset(cli_rounded(zone->lower, zone->sd).text).text,
                 typeset(cli_rounded(zone->upper, zone->sd).text).text);
        count++;
        written += zone_label(l, zone, (const char *[]){zone->name, number.text, interval},
                              !isfinite(value) ? 1
                              : ranged         ? 3
                                               : 2);
    }
    if (column == MAP_MEAN && written > 0) {
        plot_footnote(l->p, "Under a name, where there is room: the mean, and its 95% interval.");
    }
    lettering_confess(l, column == MAP_MEAN ? count - written : 0, count, "names");
}

/* With further coordinates, a reading's value belongs only on the map of its own slice. */
static reading_marks marks_on(const field_map *map, const field_panel *panel) {
    static const krigo_readings none;
    reading_marks marks = {.readings = map->readings, .small = map->grid.shown > 1};
    for (size_t i = 0; map->grid.tiles && i < map->readings->sites.count; i++) {
        marks.tiles = map->grid.tiles[i] < map->grid.shown ? map->grid.tiles : marks.tiles;
    }
    const bool placed = marks.tiles || (map->spec->dimensions == 2 && map->grid.shown == 0);
    marks.coloured = placed && field_panel_has_values(panel);
    marks.readings = marks.small && !placed ? &none : marks.readings;
    return marks;
}

/* Zones have their longest labels on the first panel. So the sites go with the sd, which they
 * explain, unless they are to be labelled themselves. */
static bool shows_readings(const field_map *map, size_t index) {
    return !map->zones || index == (look_of_figures()->labels ? MAP_MEAN : MAP_SD);
}

/* One frame: a panel's own, or a tile of its sheet. `layer` is replaced by what that holds. */
static void draw_frame(const field_map *map, size_t index, const plot *p, reading_marks marks,
                       map_layer layer) {
    const field_panel panel = field_map_panel(map, index);
    const bool contoured = map->gridded && field_panel_has_values(&panel) &&
                           cli_has_levels(&look_of_figures()->contours);
    const bool smooth = map->gridded && p->break_count > 0 && !map->blocks;
    const size_t size = map->bins[0] * map->bins[1];
    double *values = contoured || smooth ? calloc(size, sizeof *values) : NULL;
    if ((contoured || smooth) && !values) {
        canvas_fail(p->cairo);
        return;
    }
    for (size_t k = 0; values && k < size; k++) {
        const map_sample *s = &map->samples[marks.tile * size + k];
        values[k] = s->count > 0 ? s->column[panel.column] : NAN;
    }
    const map_raster raster = {map->bins[0],
                               map->bins[1],
                               {map->grid.bounds[0], map->grid.bounds[1]},
                               {map->bin[0], map->bin[1]},
                               values};
    if (smooth) {
        raster_draw_classes(p, &raster);
    } else if (!map->zones) {
        if (map->grid.shown > 1) {
            layer.count = gather(map, panel.column, marks.tile * size, (marks.tile + 1) * size,
                                 (spot *)layer.spots);
        }
        map_draw(p, &layer);
    }
    for (size_t k = 0; k < map->zone_count; k++) {
        zone_draw(p, &map->zones[k], zone_value(&map->zones[k], panel.column), map->zone_count);
    }
    lettering l = lettering_new(p);
    if (!map->zones) {
        reading_marks_avoid(&marks, &l);
    }
    if (contoured) {
        raster_draw_contours(&l, &raster);
    }
    overlays_draw(p);
    if (shows_readings(map, index)) {
        reading_marks_draw(&marks, p);
    }
    if (map->zones) {
        label_zones(map, panel.column, &l);
        reading_marks_avoid(&marks, &l);
    }
    if (index == 0 && !marks.small) {
        reading_marks_label(&marks, &l);
    }
    lettering_free(&l);
    free(values);
}

static void choose_colours(const field_map *map, const field_panel *panel, scale range,
                           const reading_marks *marks, plot_spec *look) {
    const scale readings = reading_marks_range(marks, look);
    look->palette = panel->palette;
    look->colour = field_map_scale(map, panel, range);
    look->colour_label = panel->label;
    look->beyond[0] = scale_position(&look->colour, fmin(range.low, readings.low)) < 0;
    look->beyond[1] = scale_position(&look->colour, fmax(range.high, readings.high)) > 1;
    if (field_panel_has_values(panel)) {
        look->break_count = look_of_figures()->break_count;
        look->breaks = look_of_figures()->breaks;
    }
}

static plot draw_panel(const field_map *map, size_t index, const map_layer *layer) {
    const field_panel panel = field_map_panel(map, index);
    scale range = map_range(layer);
    if (map->draws) { /* they share one scale, so that they can be compared */
        field_map_extremes(map, &range.low, &range.high);
    }
    const bool known = range.low <= range.high; /* not so for the sd from flat readings */
    char where[256];
    name_slice(map, where, sizeof where);
    char title[sizeof panel.title.text + sizeof where];
    snprintf(title, sizeof title, "%s%s", panel.title.text, known ? where : ": not known");
    reading_marks marks = marks_on(map, &panel);
    marks.coloured = marks.coloured && known;
    plot_spec look = {.title = title};
    map_frame(map->spec, layer, &look);
    if (known) {
        choose_colours(map, &panel, range, &marks, &look);
    }
    if (shows_readings(map, index)) {
        reading_marks_add_keys(&marks, &look);
    }
    overlays_add_keys(&look);
    plot tiles[MAX_SLICES_SHOWN];
    const plot p = marks.small ? plot_open_sheet(&look, map->grid.shown, map->grid.names, tiles)
                               : plot_open(&look);
    for (; marks.tile < (marks.small ? map->grid.shown : 1); marks.tile++) {
        draw_frame(map, index, marks.small ? &tiles[marks.tile] : &p, marks, *layer);
    }
    return p;
}

static size_t draw_maps(const field_map *map, plot *panels) {
    spot *spots = calloc(map->count + 2 * map->zone_count + 1, sizeof *spots);
    const size_t count = spots ? field_map_panel_count(map) : 0;
    map_layer layer = {.spots = spots,
                       .cell = {map->bin[0], map->bin[1]},
                       .bounds = map->gridded ? map->grid.bounds : NULL};
    /* The cells of a sample from a lattice must cover for those that were not kept. */
    const double spread = map->seen > map->count ? 3 * sqrt((double)map->seen / MOST_SAMPLES) : 1;
    for (size_t k = 0; k < count; k++) {
        const size_t column = field_map_panel(map, k).column;
        layer.count = map->zones ? gather_zones(map, column, spots)
                                 : gather(map, column, 0, map->count, spots);
        if (k == 0 && !map->gridded && !map->zones) {
            map_find_lattice(map->spec, &layer);
            layer.cell[0] *= spread;
            layer.cell[1] *= spread;
        }
        panels[k] = draw_panel(map, k, &layer);
    }
    free(spots);
    return count;
}

size_t field_map_draw(const field_map *map, plot *panels) {
    return (map->spec->dimensions == 1 ? field_curve_draw : draw_maps)(map, panels);
}

const char *field_map_write(const field_map *map, FILE *file) {
    plot panels[MAX_FIELD_PANELS];
    const size_t count = map ? field_map_draw(map, panels) : 0;
    return count ? plots_write(panels, count, file) : OUT_OF_MEMORY;
}
