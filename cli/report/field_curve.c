/* Predictions along one coordinate: a curve with its band. */
#include "report/field_map.h"

#include "report/reading_marks.h"

#include <stdlib.h>

enum { STRIPS = 1200, FEWEST_FOR_CURVE = 15 };

typedef struct {
    size_t count;
    const map_sample *points; /* by rising x */
    scale x;
} curve;

/* Merges the samples into narrow strips: the band to its envelope, and the rest to averages. */
static curve merge(const field_map *map, map_sample *strips) {
    curve c = {.points = strips, .x = EMPTY_SCALE};
    for (size_t i = 0; i < map->count; i++) {
        scale_include(&c.x, map->samples[i].x);
    }
    c.x = scale_padded(c.x, 0);
    for (const map_sample *s = map->samples; s < map->samples + map->count; s++) {
        map_sample *strip = &strips[(size_t)(scale_position(&c.x, s->x) * (STRIPS - 1))];
        if (strip->count++ == 0) {
            *strip = *s;
        }
        strip->x += (s->x - strip->x) / strip->count;
        for (size_t k = 0; k < MAP_LOWER; k++) {
            strip->column[k] += (s->column[k] - strip->column[k]) / strip->count;
        }
        strip->column[MAP_LOWER] = fmin(strip->column[MAP_LOWER], s->column[MAP_LOWER]);
        strip->column[MAP_UPPER] = fmax(strip->column[MAP_UPPER], s->column[MAP_UPPER]);
    }
    for (size_t i = 0; i < STRIPS; i++) {
        if (strips[i].count > 0) {
            strips[c.count++] = strips[i];
        }
    }
    c.x = scale_padded(c.x, c.count < FEWEST_FOR_CURVE ? 0.05 : 0);
    return c;
}

static void include_column(scale *s, const curve *c, size_t column) {
    for (size_t i = 0; i < c->count; i++) {
        scale_include(s, c->points[i].column[column]);
    }
}

/* A line through a few targets would claim to know what lies between them. */
static plot_style line_style(const curve *c, const char *label) {
    const bool few = c->count < FEWEST_FOR_CURVE;
    return (plot_style){
        .label = label, .colour = BLUE, .radius = few ? 3 : 0, .width = few ? 0 : 1.5};
}

static void draw_line(const plot *p, const curve *c, size_t column) {
    const plot_style style = line_style(c, NULL);
    for (const map_sample *s = c->points; s < c->points + c->count; s++) {
        if (style.radius > 0) {
            plot_marker(p, &style, s->x, s->column[column]);
        } else {
            plot_corner(p, s->x, s->column[column]);
        }
    }
    plot_path(p, &style);
}

static void draw_band(const plot *p, const curve *c, plot_style style) {
    if (c->count < FEWEST_FOR_CURVE) {
        style.width = 6;
        for (const map_sample *s = c->points; s < c->points + c->count; s++) {
            plot_segment(p, &style, s->x, s->column[MAP_LOWER], s->x, s->column[MAP_UPPER]);
        }
        return;
    }
    for (size_t i = 0; i < c->count; i++) {
        plot_corner(p, c->points[i].x, c->points[i].column[MAP_LOWER]);
    }
    for (size_t i = c->count; i-- > 0;) {
        plot_corner(p, c->points[i].x, c->points[i].column[MAP_UPPER]);
    }
    plot_path(p, &style);
}

/* The mean or median in its band, or else a draw, among the readings. */
static plot draw_field(const field_map *map, const curve *c, const field_panel *panel,
                       plot_spec spec) {
    const reading_marks marks = {.readings = map->readings, .on_curve = true};
    for (size_t i = 0; i < map->readings->sites.count; i++) {
        const spot s = site_spot(&map->readings->sites, i, reading_value(map->readings, i));
        if (s.x >= c->x.low && s.x <= c->x.high) {
            scale_include(&spec.y, s.value);
        }
    }
    include_column(&spec.y, c, map->draws ? 0 : MAP_LOWER);
    include_column(&spec.y, c, map->draws ? 1 : MAP_UPPER);
    spec.y = scale_padded(field_map_scale(map, panel, spec.y), 0.05);
    char band[64];
    snprintf(band, sizeof band, "95%% for %s", field_map_subject(map));
    spec.legend[0] = line_style(c, map->draws ? "draw" : map->medians ? "median" : "mean");
    spec.legend[1] =
        (plot_style){.label = map->draws ? NULL : band, .colour = BLUE, .transparency = 0.78};
    reading_marks_add_keys(&marks, &spec);
    const plot p = plot_open(&spec);
    if (!map->draws) {
        draw_band(&p, c, spec.legend[1]);
    }
    reading_marks_draw(&marks, &p);
    draw_line(&p, c, panel->column);
    lettering l = lettering_new(&p);
    reading_marks_avoid(&marks, &l);
    reading_marks_label(&marks, &l);
    lettering_free(&l);
    return p;
}

static plot draw_panel(const field_map *map, const curve *c, size_t index) {
    const field_panel panel = field_map_panel(map, index);
    plot_spec spec = {.title = panel.title.text,
                      .x_label = coordinate_label(map->spec, 0),
                      .y_label = panel.label,
                      .x = c->x,
                      .y = EMPTY_SCALE};
    include_column(&spec.y, c, panel.column);
    if (field_panel_has_values(&panel)) {
        return draw_field(map, c, &panel, spec);
    }
    const scale y = field_map_scale(map, &panel, spec.y);
    const bool from_zero = panel.column == MAP_SD && !y.model && y.high > 0;
    spec.y = from_zero ? (scale){0, 1.05 * y.high, NULL} : scale_padded(y, 0.03);
    const plot p = plot_open(&spec);
    draw_line(&p, c, panel.column);
    return p;
}

size_t field_curve_draw(const field_map *map, plot *panels) {
    map_sample *strips = calloc(STRIPS, sizeof *strips);
    if (!strips) {
        return 0;
    }
    const curve c = merge(map, strips);
    const size_t count = field_map_panel_count(map);
    for (size_t k = 0; k < count; k++) {
        panels[k] = draw_panel(map, &c, k);
    }
    free(strips);
    return count;
}
