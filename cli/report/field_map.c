#include "report/field_map.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BINS = 640, MOST_TILE_BINS = 160, LARGEST_FACTOR = 1000 };

field_map *field_map_new(const krigo_model *model, const krigo_readings *readings,
                         const map_grid *grid) {
    field_map *map = calloc(1, sizeof *map);
    if (!map) {
        return NULL;
    }
    map->model = model;
    map->spec = krigo_model_describe(model);
    map->readings = readings;
    map->threshold = NAN;
    map->gridded = grid && map->spec->dimensions >= (map->spec->time ? 3U : 2U);
    if (map->gridded) {
        const size_t cells[2] = {grid->columns, grid->rows};
        const size_t most = grid->shown > 1 ? MOST_TILE_BINS : MOST_BINS;
        map->grid = *grid;
        for (size_t a = 0; a < 2; a++) {
            const size_t group = (cells[a] + most - 1) / most;
            map->bins[a] = (cells[a] + group - 1) / group;
            map->bin[a] =
                (grid->bounds[2 + a] - grid->bounds[a]) / (double)cells[a] * (double)group;
        }
        map->count = map->bins[0] * map->bins[1] * (grid->shown ? grid->shown : 1);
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

void field_map_locate(field_map *map, size_t first, const size_t *cells) {
    if (map) {
        map->first_cell = first;
        map->cells = cells;
    }
}

/* The place of a cell's slice among those shown; their number if it is not one. */
static size_t tile_of(const map_grid *grid, size_t cell) {
    size_t tile = 0;
    while (tile < grid->shown && grid->slices[tile] != cell / (grid->columns * grid->rows)) {
        tile++;
    }
    return tile;
}

bool field_map_shows(const field_map *map, size_t cell) {
    return map->grid.shown == 0 || tile_of(&map->grid, cell) < map->grid.shown;
}

static void add_to_bin(field_map *map, size_t tile, const map_sample *cell) {
    const double at[2] = {cell->x, cell->y};
    double index[2];
    for (size_t a = 0; a < 2; a++) {
        index[a] = floor((at[a] - map->grid.bounds[a]) / map->bin[a]);
        index[a] = fmin(fmax(index[a], 0), (double)map->bins[a] - 1);
    }
    map_sample *bin =
        &map->samples[(tile * map->bins[1] + (size_t)index[1]) * map->bins[0] + (size_t)index[0]];
    bin->x = map->grid.bounds[0] + (index[0] + 0.5) * map->bin[0];
    bin->y = map->grid.bounds[1] + (index[1] + 0.5) * map->bin[1];
    bin->in_slice = true;
    bin->count++;
    for (size_t c = 0; c < MAP_LOWER; c++) {
        bin->column[c] += (cell->column[c] - bin->column[c]) / bin->count;
    }
}

static void add_to_sample(field_map *map, const map_sample *target) {
    const size_t slot = reservoir_slot(&map->random, map->seen - 1, MOST_SAMPLES);
    map->count = at_most(map->seen, MOST_SAMPLES);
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
    const size_t cell = map->first_cell + (map->cells ? map->cells[i] : i);
    if (!field_map_shows(map, cell)) {
        return;
    }
    const spot s = site_spot(targets, i, 0);
    sample.x = s.x;
    sample.y = s.y;
    sample.count = 1;
    sample.in_slice =
        in_first_slice(map, targets->coordinates + i * targets->dimensions, targets->dimensions);
    map->seen++;
    map->seen_in_slice += sample.in_slice;
    if (map->gridded) {
        add_to_bin(map, tile_of(&map->grid, cell), &sample);
    } else {
        add_to_sample(map, &sample);
    }
}

void field_map_add(field_map *map, const krigo_sites *targets, const krigo_predictions *predicted,
                   const krigo_tally *tally) {
    const krigo_predictions *p = predicted;
    if (!map) {
        return;
    }
    map->blocks = tally->blocks;
    map->medians = tally->means_explode;
    map->of_reading = !map->blocks && krigo_describes_reading(map->model, p->of);
    map->threshold = p->above ? p->threshold : NAN;
    for (size_t i = 0; i < targets->count; i++) {
        const bool overflowed = isnan(p->upper[i]) && !isnan(p->lower[i]);
        const double upper = overflowed ? DBL_MAX : p->upper[i];
        const map_sample sample = {
            .column = {[MAP_MEAN] = p->mean[i],
                       [MAP_SD] = map->of_reading ? p->sd_obs[i] : p->sd[i],
                       [MAP_ABOVE] = p->above ? p->above[i] : 0,
                       [MAP_MEDIAN] = p->median[i],
                       [MAP_FACTOR] = sqrt(upper) / sqrt(fmax(p->lower[i], DBL_MIN)),
                       [MAP_LOWER] = p->lower[i],
                       [MAP_UPPER] = upper}};
        add(map, targets, i, sample);
    }
}

void field_map_add_draws(field_map *map, const krigo_sites *targets, krigo_quantity of,
                         bool averages, const double *draws, size_t count) {
    for (size_t i = 0; map && i < targets->count; i++) {
        const double *row = draws + i * count;
        map->blocks = averages;
        map->of_reading = !averages && krigo_describes_reading(map->model, of);
        map->draws = at_most(count, MAX_DRAWS_SHOWN);
        add(map, targets, i, (map_sample){.column = {row[0], row[map->draws - 1]}});
    }
}

void field_map_add_zones(field_map *map, const map_zone *zones, size_t count, double threshold) {
    if (map) {
        map->zones = zones;
        map->zone_count = count;
        map->threshold = threshold;
    }
}

const char *field_map_subject(const field_map *map) {
    if (map->zones) {
        return "a zone's average";
    }
    return map->of_reading ? "a reading" : map->blocks ? "a block's average" : "the field";
}

field_panel field_map_panel(const field_map *map, size_t index) {
    field_panel panel = {
        .column = index, .label = value_label(map->spec), .palette = VALUE_PALETTE};
    const char *subject = field_map_subject(map);
    char *title = panel.title.text;
    const size_t size = sizeof panel.title.text;
    if (map->draws) {
        snprintf(title, size, "Draw %zu of %s", index + 1, map->of_reading ? "readings" : subject);
    } else if (index == MAP_MEAN) {
        panel.column = map->medians ? MAP_MEDIAN : MAP_MEAN;
        snprintf(title, size, "%s", map->medians ? "Median" : "Mean");
    } else if (index == MAP_SD) {
        panel.column = map->medians ? MAP_FACTOR : MAP_SD;
        panel.label = map->medians ? "factor either way of the median" : panel.label;
        panel.palette = DOUBT_PALETTE;
        snprintf(title, size, "%s of %s", map->medians ? "95% interval" : "Standard deviation",
                 subject);
    } else if (map->zones) {
        panel.label = "share of the area";
        snprintf(title, size, "Share of a zone that exceeds %s",
                 typeset_value(map->threshold).text);
    } else {
        panel.label = "probability";
        snprintf(title, size, "Probability that %s exceeds %s", subject,
                 typeset_value(map->threshold).text);
    }
    return panel;
}

/* Of the columns from `first` up to `end`. */
static scale range_of(const field_map *map, size_t first, size_t end) {
    scale range = EMPTY_SCALE;
    for (const map_sample *s = map->samples; s < map->samples + map->count; s++) {
        for (size_t column = first; s->count > 0 && column < end; column++) {
            scale_include(&range, s->column[column]);
        }
    }
    return range;
}

void field_map_extremes(const field_map *map, double *low, double *high) {
    const size_t column = field_map_panel(map, 0).column;
    const scale range = range_of(map, column, map->draws ? map->draws : column + 1);
    *low = range.low;
    *high = range.high;
}

/* Far from the readings a transformed field may run over many magnitudes, which would leave no room
 * for theirs. So a scale ends at half their range beyond them. */
static scale near_readings(const field_map *map, scale s, bool from_below) {
    scale readings = EMPTY_SCALE;
    for (size_t i = 0; i < map->readings->sites.count; i++) {
        scale_include(&readings, reading_value(map->readings, i));
    }
    const scale most = scale_padded(scale_transformed(readings, map->model), 0.5);
    const scale cut = {from_below ? fmax(s.low, most.low) : s.low, fmin(s.high, most.high),
                       s.model};
    return s.model && most.model && cut.low < cut.high ? cut : s;
}

scale field_map_scale(const field_map *map, const field_panel *panel, scale range) {
    const bool is_sd = !map->draws && panel->column == MAP_SD;
    if (panel->column == MAP_ABOVE) {
        return (scale){0, 1, NULL};
    }
    if (panel->column == MAP_FACTOR) {
        range.high = fmin(range.high, LARGEST_FACTOR * range.low);
        return scale_transformed(range, map->model);
    }
    /* An sd of almost 0, at an exact reading, would take up most of a logarithmic scale. */
    if (is_sd && range.low < 1e-4 * range_of(map, MAP_MEAN, MAP_MEAN + 1).low) {
        return range;
    }
    return near_readings(map, scale_transformed(range, map->model), !is_sd);
}

bool field_map_is_sliced(const field_map *map) {
    return map->gridded || map->seen_in_slice == map->seen ||
           (map->seen_in_slice >= 9 && map->seen_in_slice * 1000 >= map->seen);
}
