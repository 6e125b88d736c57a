#include "report/field_map.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BINS = 640, MOST_SAMPLES = 1 << 18 };

#define NORMAL_975 1.959963984540054

field_map *field_map_new(const krigo_model *model, const krigo_readings *readings,
                         const map_grid *grid) {
    field_map *map = calloc(1, sizeof *map);
    if (!map) {
        return NULL;
    }
    map->model = krigo_model_describe(model);
    map->readings = readings;
    map->threshold = NAN;
    map->gridded = grid && map->model->dimensions == 2;
    if (map->gridded) {
        const size_t cells[2] = {grid->columns, grid->rows};
        memcpy(map->bounds, grid->bounds, sizeof map->bounds);
        for (size_t a = 0; a < 2; a++) {
            const size_t group = (cells[a] + MOST_BINS - 1) / MOST_BINS;
            map->bins[a] = (cells[a] + group - 1) / group;
            map->bin[a] =
                (grid->bounds[2 + a] - grid->bounds[a]) / (double)cells[a] * (double)group;
        }
        map->count = map->bins[0] * map->bins[1];
    }
    map->samples = calloc(map->gridded ? map->count : MOST_SAMPLES, sizeof *map->samples);
    if (!map->samples) {
        free(map);
        return NULL;
    }
    return map;
}

void field_map_free(field_map *map) {
    if (map) {
        free(map->samples);
        free(map);
    }
}

static void add_to_bin(field_map *map, const map_sample *cell) {
    const double at[2] = {cell->x, cell->y};
    double index[2];
    for (size_t a = 0; a < 2; a++) {
        index[a] = floor((at[a] - map->bounds[a]) / map->bin[a]);
        index[a] = fmin(fmax(index[a], 0), (double)map->bins[a] - 1);
    }
    map_sample *bin = &map->samples[(size_t)index[1] * map->bins[0] + (size_t)index[0]];
    bin->x = map->bounds[0] + (index[0] + 0.5) * map->bin[0];
    bin->y = map->bounds[1] + (index[1] + 0.5) * map->bin[1];
    bin->in_slice = true;
    bin->count++;
    for (size_t c = 0; c <= MAP_ABOVE; c++) {
        bin->column[c] += (cell->column[c] - bin->column[c]) / bin->count;
    }
}

/* Reservoir sampling, with Knuth's 64-bit congruential generator. */
static void add_to_sample(field_map *map, const map_sample *target) {
    map->random = map->random * 6364136223846793005U + 1442695040888963407U;
    const size_t slot = map->count < MOST_SAMPLES ? map->count++ : (map->random >> 20) % map->seen;
    if (slot < MOST_SAMPLES) {
        map->samples[slot] = *target;
    }
}

static bool in_first_slice(field_map *map, const double *at, size_t dimensions) {
    if (map->seen == 0) {
        memcpy(map->first, at, dimensions * sizeof *at);
    }
    for (size_t a = 2; a < dimensions; a++) {
        if (at[a] != map->first[a]) {
            return false;
        }
    }
    return true;
}

static void add(field_map *map, const krigo_sites *targets, size_t i, map_sample sample) {
    const spot s = site_spot(targets, i, 0);
    sample.x = s.x;
    sample.y = s.y;
    sample.count = 1;
    sample.in_slice =
        in_first_slice(map, targets->coordinates + i * targets->dimensions, targets->dimensions);
    map->seen++;
    map->seen_in_slice += sample.in_slice;
    (map->gridded ? add_to_bin : add_to_sample)(map, &sample);
}

void field_map_add(field_map *map, const krigo_sites *targets, const krigo_predictions *predicted) {
    for (size_t i = 0; map && i < targets->count; i++) {
        const double mean = predicted->mean[i];
        const double sd = predicted->sd[i];
        const map_sample sample = {
            .column = {mean, sd, predicted->above ? predicted->above[i] : 0,
                       predicted->lower ? predicted->lower[i] : mean - NORMAL_975 * sd,
                       predicted->upper ? predicted->upper[i] : mean + NORMAL_975 * sd}};
        map->threshold = predicted->above ? predicted->threshold : NAN;
        add(map, targets, i, sample);
    }
}

void field_map_add_draws(field_map *map, const krigo_sites *targets, const double *draws,
                         size_t count) {
    for (size_t i = 0; map && i < targets->count; i++) {
        const double *row = draws + i * count;
        map->draws = at_most(count, MAX_DRAWS_SHOWN);
        add(map, targets, i, (map_sample){.column = {row[0], row[map->draws - 1]}});
    }
}

/* With further coordinates: the first target's slice if the targets come in slices, else all. */
static bool shows_slice(const field_map *map) {
    return map->seen_in_slice == map->seen ||
           (map->seen_in_slice >= 9 && map->seen_in_slice * 1000 >= map->seen);
}

static size_t gather(const field_map *map, size_t column, spot *spots) {
    const bool slice = shows_slice(map);
    size_t count = 0;
    for (const map_sample *s = map->samples; s < map->samples + map->count; s++) {
        if (s->count > 0 && (s->in_slice || !slice)) {
            spots[count++] = (spot){s->x, s->y, s->column[column]};
        }
    }
    return count;
}

/* The caller frees the title; NULL if memory runs out. */
static char *title_of(const field_map *map, size_t column) {
    char what[64];
    snprintf(what, sizeof what, "Probability above %g", map->threshold);
    const char *name = column == MAP_MEAN ? "Mean" : column == MAP_SD ? "Standard deviation" : what;
    name = map->draws ? draw_title(column) : name;
    const size_t dimensions = map->model->dimensions;
    char *title = NULL;
    int length = 0;
    if (dimensions > 2 && shows_slice(map)) {
        length = asprintf(&title, "%s at %s = %g%s", name, coordinate_label(map->model, 2),
                          map->first[2], dimensions > 3 ? ", …" : "");
    } else {
        length = asprintf(&title, "%s%s", name, dimensions > 2 ? ", projected" : "");
    }
    return length < 0 ? NULL : title;
}

/* Draws share one scale, so that they can be compared. */
static scale range_of_draws(const field_map *map) {
    scale range = EMPTY_SCALE;
    for (const map_sample *s = map->samples; s < map->samples + map->count; s++) {
        for (size_t column = 0; s->count > 0 && column < map->draws; column++) {
            scale_include(&range, s->column[column]);
        }
    }
    return range;
}

static plot draw_column(const field_map *map, size_t column, const map_layer *layer,
                        const char *title) {
    plot_spec look = {.title = title,
                      .palette = column == MAP_SD ? DOUBT_PALETTE : VALUE_PALETTE,
                      .colour = column == MAP_ABOVE ? (scale){0, 1, false} : map_range(layer),
                      .colour_label =
                          column == MAP_ABOVE ? "probability" : value_label(map->model)};
    if (map->draws) {
        look.palette = VALUE_PALETTE;
        look.colour = range_of_draws(map);
    }
    /* An sd of almost 0, at an exact reading, would take up most of a logarithmic scale. */
    const bool has_floor =
        look.palette == VALUE_PALETTE || look.colour.low > 1e-4 * look.colour.high;
    if (map->model->transform == KRIGO_TRANSFORM_LOG && has_floor) {
        scale_prefer_log(&look.colour);
    }
    if (look.colour.low > look.colour.high) { /* no value at all, as from flat readings */
        look.title = column == MAP_SD ? "Standard deviation: not known" : look.title;
        look.palette = NO_PALETTE;
    }
    look.legend[0] = map_site_style(map->readings->sites.count, "readings");
    const plot panel = map_open(map->model, layer, look);
    map_mark_sites(&panel, &map->readings->sites);
    return panel;
}

size_t field_map_draw(const field_map *map, plot *panels) {
    if (map->model->dimensions == 1) {
        return field_curve_draw(map, panels);
    }
    spot *spots = calloc(map->count + 1, sizeof *spots);
    char *titles[] = {title_of(map, MAP_MEAN), title_of(map, MAP_SD), title_of(map, MAP_ABOVE)};
    const bool ready = spots && titles[MAP_MEAN] && titles[MAP_SD] && titles[MAP_ABOVE];
    const size_t count = !ready ? 0 : map->draws ? map->draws : 2 + !isnan(map->threshold);
    map_layer layer = {.spots = spots,
                       .cell = {map->bin[0], map->bin[1]},
                       .bounds = map->gridded ? map->bounds : NULL};
    /* The cells of a sample from a lattice must cover for those that were not kept. */
    const double spread = map->seen > map->count ? 3 * sqrt((double)map->seen / MOST_SAMPLES) : 1;
    for (size_t column = 0; column < count; column++) {
        layer.count = gather(map, column, spots);
        if (column == 0 && !map->gridded) {
            map_find_lattice(map->model, &layer);
            layer.cell[0] *= spread;
            layer.cell[1] *= spread;
        }
        panels[column] = draw_column(map, column, &layer, titles[column]);
    }
    for (size_t column = 0; column < MAX_FIELD_PANELS; column++) {
        free(titles[column]);
    }
    free(spots);
    return count;
}

const char *field_map_write_png(const field_map *map, FILE *file) {
    plot panels[MAX_FIELD_PANELS];
    const size_t count = map ? field_map_draw(map, panels) : 0;
    return count ? plots_write_png(panels, count, file) : OUT_OF_MEMORY;
}
