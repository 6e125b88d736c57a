#include "report/map.h"

#include "base/rising.h"
#include "io/rounding.h"
#include "io/units.h"
#include "krigo/rules.h"
#include "report/labels.h"
#include "report/map_shapes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MARKS = 2000, MOST_DOTS = 10000 };

const char *coordinate_label(const krigo_model_spec *model, size_t axis) {
    static const char *const plain[] = {"x", "y", "z"};
    static const char *const globe[] = {"longitude", "latitude"};
    if (model->coordinate_names) {
        return label_of(model->coordinate_names[axis]);
    }
    return model->geometry == KRIGO_SPHERE && axis < 2 ? globe[axis] : plain[axis];
}

const char *value_label(const krigo_model_spec *model) {
    static char label[256];
    const char *value = model->value_name ? label_of(model->value_name) : "value";
    const char *per = model->exposure_name, *units = look_of_figures()->units;
    const int length =
        snprintf(label, sizeof label, "%.*s%s%s%s%s%s",
                 (int)(units ? cli_split_name(value).stem : strlen(value)), value, per ? " / " : "",
                 per ? per : "", units ? " (" : "", units ? units : "", units ? ")" : "");
    return length < (int)sizeof label ? label : value;
}

/* Of the first `axes` coordinates, or "". A reference system speaks for only two. */
static const char *unit_of(const krigo_model_spec *model, size_t axes) {
    const char *unit = unit_of_distance(model->coordinate_names, axes);
    if (!*unit && axes <= 2) {
        unit = model->unit_name ? model->unit_name : look_of_figures()->length_unit;
    }
    return !unit || !*unit               ? ""
           : cli_unit_metres(unit) == 1  ? "m"
           : strcmp(unit, "degree") == 0 ? "degrees"
                                         : unit;
}

static const char *distance_unit(const krigo_model_spec *model) {
    return model->geometry == KRIGO_SPHERE ? "km"
                                           : unit_of(model, model->dimensions - !!model->time);
}

const char *distance_label(const krigo_model_spec *model) {
    static short_text label;
    const char *unit = distance_unit(model);
    snprintf(label.text, sizeof label.text, *unit ? "distance (%s)" : "distance%s", unit);
    return label.text;
}

short_text distance_text(const krigo_model_spec *model, double distance) {
    const char *unit = distance_unit(model);
    short_text out;
    snprintf(out.text, sizeof out.text, "%.32s%s%.60s", cli_shown(distance, NAN).text,
             *unit ? " " : "", unit);
    return out;
}

short_text on_model_scale(const krigo_model_spec *model, const char *what) {
    const char *of = krigo_scale_of(model);
    short_text label;
    snprintf(label.text, sizeof label.text, "%s%s%s", what, of ? " of " : "", of ? of : "");
    return label;
}

typedef struct {
    scale x, y;
    scale turned; /* x, as a longitude from 0 to 360 */
} extent;

#define EMPTY_EXTENT ((extent){EMPTY_SCALE, EMPTY_SCALE, EMPTY_SCALE})

static double turned(double longitude) { return longitude < 0 ? longitude + 360 : longitude; }

static void extend(extent *e, spot s) {
    scale_include(&e->x, s.x);
    scale_include(&e->y, s.y);
    scale_include(&e->turned, turned(s.x));
}

static extent extent_of(const map_layer *layer) {
    extent e = EMPTY_EXTENT;
    for (size_t i = 0; i < layer->count; i++) {
        extend(&e, layer->spots[i]);
    }
    return e;
}

/* Whether the places lie around the 180th meridian, and so are closer together when turned. */
static bool straddles(const krigo_model_spec *model, const extent *e) {
    return model->geometry == KRIGO_SPHERE &&
           e->turned.high - e->turned.low < 0.8 * (e->x.high - e->x.low);
}

/* The step of the evenly spaced lines on which the values lie, or 0. Where they were rounded it is
 * the widest step, so that cells leave no seams. */
static double lattice_step(double *values, size_t count, double *lines) {
    cli_sort(values, count);
    const double span = values[count - 1] - values[0];
    double least = span;
    for (size_t i = 1; i < count; i++) {
        const double gap = values[i] - values[i - 1];
        least = gap > 1e-7 * span ? fmin(least, gap) : least;
    }
    double step = 0;
    *lines = 1;
    for (size_t i = 1; i < count && span > 0; i++) {
        const double gap = values[i] - values[i - 1];
        const double steps = round(gap / least);
        if (steps < 3 && fabs(gap / least - steps) > 0.25) {
            return 0;
        }
        step = steps == 1 ? fmax(step, gap) : step;
        *lines += steps;
    }
    return step;
}

void map_find_lattice(const krigo_model_spec *model, map_layer *layer) {
    double *values = layer->count >= 9 ? malloc(layer->count * sizeof *values) : NULL;
    if (!values) {
        return;
    }
    const extent e = extent_of(layer);
    const bool turn = straddles(model, &e);
    double step[2];
    double lines[2];
    for (size_t axis = 0; axis < 2; axis++) {
        for (size_t i = 0; i < layer->count; i++) {
            const spot s = layer->spots[i];
            values[i] = axis ? s.y : turn ? turned(s.x) : s.x;
        }
        step[axis] = lattice_step(values, layer->count, &lines[axis]);
    }
    free(values);
    if (step[0] > 0 && step[1] > 0 && lines[0] * lines[1] <= 8 * (double)layer->count &&
        fmax(lines[0], lines[1]) <= (double)layer->count / 2) {
        layer->cell[0] = step[0];
        layer->cell[1] = step[1];
    }
}

scale map_range(const map_layer *layer) {
    scale range = EMPTY_SCALE;
    for (size_t i = 0; i < layer->count; i++) {
        scale_include(&range, layer->spots[i].value);
    }
    return range;
}

/* A degree of longitude shrinks with the cosine of the latitude. */
static double aspect_of(const krigo_model_spec *model, const scale *y) {
    const double latitude = (y->low + y->high) / 2 * M_PI / 180;
    if (model->time && model->dimensions == 2) { /* a length against a time is a chart */
        return 0;
    }
    return model->geometry == KRIGO_SPHERE ? fmax(cos(latitude), 0.02) : 1;
}

/* The same margin on all sides, so that sites on a line get a frame too. */
static void add_margin(scale *x, scale *y, double share) {
    const double margin = share * fmax(x->high - x->low, y->high - y->low);
    *x = scale_padded((scale){x->low - margin, x->high + margin, NULL}, 0);
    *y = scale_padded((scale){y->low - margin, y->high + margin, NULL}, 0);
}

static void frame_layer(const krigo_model_spec *model, const map_layer *layer, scale *x, scale *y) {
    if (layer->bounds) {
        *x = (scale){layer->bounds[0], layer->bounds[2], NULL};
        *y = (scale){layer->bounds[1], layer->bounds[3], NULL};
        return;
    }
    const extent e = extent_of(layer);
    *x = straddles(model, &e) ? e.turned : e.x;
    *x = (scale){x->low - layer->cell[0] / 2, x->high + layer->cell[0] / 2, NULL};
    *y = (scale){e.y.low - layer->cell[1] / 2, e.y.high + layer->cell[1] / 2, NULL};
    if (aspect_of(model, y) > 0) {
        add_margin(x, y, 0.03);
    } else {
        *x = scale_padded(*x, 0.03);
        *y = scale_padded(*y, 0.03);
    }
}

void map_draw(const plot *p, const map_layer *layer) {
    const double spacing = sqrt(p->width * p->height / (double)layer->count);
    plot_style dot = {.radius = fmin(0.3 * spacing + 0.5, 5), .outlined = layer->count <= 1000};
    double cell[2] = {layer->cell[0], layer->cell[1]};
    if (cell[0] == 0 && layer->count > MOST_DOTS) {
        cell[0] = 2 * dot.radius * (p->x.high - p->x.low) / p->width;
        cell[1] = 2 * dot.radius * (p->y.high - p->y.low) / p->height;
    }
    for (const spot *s = layer->spots; s < layer->spots + layer->count; s++) {
        if (isnan(s->value)) {
            continue;
        }
        dot.colour = plot_colour(p, s->value);
        if (cell[0] > 0) {
            plot_cell(p, dot.colour, s->x, s->y, cell[0], cell[1]);
        } else {
            plot_marker(p, &dot, s->x, s->y);
        }
    }
}

static plot_ruler ruler_of(const krigo_model_spec *model, const scale *y) {
    if (model->geometry == KRIGO_SPHERE) {
        return (plot_ruler){KRIGO_METRES_A_DEGREE * cos((y->low + y->high) / 2 * M_PI / 180), "m",
                            true};
    }
    const char *unit = unit_of(model, 2);
    return (plot_ruler){1, *unit ? unit : "map units", false};
}

const plot_spec *map_frame(const krigo_model_spec *model, const map_layer *layer, plot_spec *look) {
    frame_layer(model, layer, &look->x, &look->y);
    look->wraps = model->geometry == KRIGO_SPHERE;
    look->x_label = coordinate_label(model, 0);
    look->y_label = model->time == KRIGO_TIME_DAYS && model->dimensions == 2
                        ? "days since 1970"
                        : coordinate_label(model, 1);
    look->aspect = aspect_of(model, &look->y);
    if (look->aspect > 0) {
        look->ruler = ruler_of(model, &look->y);
    }
    return look;
}

plot map_open(const krigo_model_spec *model, const map_layer *layer, plot_spec look) {
    overlays_add_keys(&look);
    const plot p = plot_open(map_frame(model, layer, &look));
    map_draw(&p, layer);
    overlays_draw(&p);
    return p;
}

plot_style map_site_style(size_t count, const char *label) {
    if (count > MOST_MARKS / 2) {
        label = count > MOST_MARKS ? "a sample of the sites" : label;
        return (plot_style){.label = label, .colour = INK, .transparency = 0.4, .radius = 0.7};
    }
    return (plot_style){
        .label = label, .colour = WHITE, .outlined = true, .radius = count > 200 ? 1.3 : 1.9};
}

void map_mark_sites(const plot *p, const krigo_sites *sites) {
    const plot_style style = map_site_style(sites->count, NULL);
    const size_t shown = at_most(sites->count, MOST_MARKS);
    for (size_t k = 0; k < shown; k++) {
        const spot s = site_spot(sites, thinned_index(k, shown, sites->count), 0);
        plot_marker(p, &style, s.x, s.y);
    }
}

map_grid map_grid_over(const krigo_model_spec *model, const krigo_sites *sites, size_t side) {
    extent e = EMPTY_EXTENT;
    const krigo_strays strays = krigo_find_strays(model->geometry, sites);
    const krigo_sites corners = {.count = 2, .dimensions = 2, .coordinates = strays.bounds};
    const krigo_sites *shown = strays.count > 0 ? &corners : sites;
    for (size_t i = 0; i < shown->count; i++) {
        extend(&e, site_spot(shown, i, 0));
    }
    scale x = straddles(model, &e) ? e.turned : e.x;
    scale y = e.y;
    const scale inner = x;
    add_margin(&x, &y, 0.04);
    if (model->geometry == KRIGO_SPHERE) {
        x = (scale){fmax(x.low, inner.low < 0 ? -180 : 0), fmin(x.high, 360), NULL};
        x.high = fmax(fmin(x.high, x.low + 360), inner.high);
        y = (scale){fmax(y.low, -90), fmin(y.high, 90), NULL};
    }
    const double width = (x.high - x.low) * aspect_of(model, &y);
    const double height = sites->dimensions > 1 ? y.high - y.low : 0;
    const double cell = fmax(width, height) / (double)side;
    return (map_grid){.columns = (size_t)fmax(round(width / cell), 1),
                      .rows = (size_t)fmax(round(height / cell), 1),
                      .bounds = {x.low, y.low, x.high, y.high}};
}

double *map_grid_centres(const map_grid *grid, size_t dimensions) {
    const size_t along[2] = {grid->columns, grid->rows};
    double *centres = calloc(grid->columns * grid->rows, dimensions * sizeof *centres);
    for (size_t i = 0; centres && i < grid->columns * grid->rows; i++) {
        const size_t index[2] = {i % grid->columns, i / grid->columns};
        for (size_t a = 0; a < at_most(dimensions, 2); a++) {
            const double step = (grid->bounds[2 + a] - grid->bounds[a]) / (double)along[a];
            centres[i * dimensions + a] = grid->bounds[a] + ((double)index[a] + 0.5) * step;
        }
    }
    return centres;
}
