#include "report/placement_map.h"

#include "report/lettering.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NUMBERED = 40, MOST_NAMED = 20, LONGEST_NAME = 24, MOST_IN_PROFILE = 5000 };

static const double marker_radius = 7.5;

static const plot_style existing_style = {
    .label = "existing", .colour = 0x7fd4e8, .radius = 3, .square = true, .outlined = true};

static bool is_existing(const krigo_network *network, size_t site) {
    return network->roles &&
           (network->roles[site] == KRIGO_EXISTING || network->roles[site] == KRIGO_KEPT);
}

static size_t count_sensors(const krigo_network *network) {
    size_t count = 0;
    for (size_t i = 0; i < network->sites.count; i++) {
        count += is_existing(network, i);
    }
    return count;
}

/* With fewer than two coordinates the value itself is the height, over the one or the site's row.
 * An infinite sd is drawn at the top of the scale. */
static spot spot_of(const placement *plan, double value, double top, size_t site) {
    const krigo_sites *sites = &plan->network->sites;
    const size_t dimensions = plan->space.dimensions;
    const double shown = fmin(value, top);
    spot s = dimensions > 0 ? site_spot(sites, site, shown) : (spot){(double)site + 1, 0, shown};
    s.y = dimensions > 1 ? s.y : s.value;
    return s;
}

static plot open_profile(const placement *plan, const map_layer *layer, plot_spec look) {
    look.x = EMPTY_SCALE;
    for (size_t i = 0; i < layer->count; i++) {
        scale_include(&look.x, layer->spots[i].x);
    }
    look.x = scale_padded(look.x, 0.04);
    look.y = (scale){0, 1.08 * look.colour.high, NULL};
    look.counts = plan->space.dimensions == 0;
    look.x_label = look.counts ? "row of the matrix" : coordinate_label(&plan->space, 0);
    look.y_label = look.colour_label;
    look.palette = NO_PALETTE;
    const plot p = plot_open(&look);
    const size_t shown = at_most(layer->count, MOST_IN_PROFILE);
    for (size_t k = 0; k < shown; k++) {
        const spot s = layer->spots[thinned_index(k, shown, layer->count)];
        plot_marker(&p, &(plot_style){.colour = BLUE, .radius = shown > 300 ? 1 : 2}, s.x, s.y);
    }
    return p;
}

/* Candidates often lie on a lattice that the existing sensors are off. So those are set aside to
 * find it, and are drawn first, lest their own low sd hide its cells. */
static plot open_map(const placement *plan, map_layer layer, plot_spec look) {
    spot *sorted = calloc(layer.count + 1, sizeof *sorted);
    if (sorted) {
        const size_t sensors = count_sensors(plan->network);
        size_t next[2] = {sensors, 0};
        for (size_t i = 0; i < layer.count; i++) {
            sorted[next[is_existing(plan->network, i)]++] = layer.spots[i];
        }
        map_layer others = {.count = layer.count - sensors, .spots = sorted + sensors};
        map_find_lattice(&plan->space, &others);
        layer.cell[0] = others.cell[0];
        layer.cell[1] = others.cell[1];
        layer.spots = sorted;
    }
    const plot p = map_open(&plan->space, &layer, look);
    free(sorted);
    return p;
}

/* A name that is a bare number would pass for a site's order. */
static void write_names(const placement *plan, const plot *p, const spot *spots) {
    const krigo_design *design = plan->design;
    const char *const *ids = plan->network->ids;
    if (!ids || design->count > MOST_NAMED) {
        return;
    }
    lettering l = lettering_new(p);
    double x[MOST_NAMED], y[MOST_NAMED];
    for (size_t k = 0; k < design->count; k++) {
        x[k] = plot_across(p, plot_in_view(p, spots[design->steps[k].site].x));
        y[k] = plot_down(p, spots[design->steps[k].site].y);
        lettering_take(&l, box_about(x[k], y[k], 2 * marker_radius, 2 * marker_radius));
    }
    for (size_t k = 0; k < design->count; k++) {
        const char *id = ids[design->steps[k].site];
        char name[LONGEST_NAME + sizeof "no. "];
        if (id && strlen(id) <= LONGEST_NAME) {
            snprintf(name, sizeof name, "%s%s", id[strspn(id, "0123456789")] ? "" : "no. ", id);
            lettering_beside(&l, name, x[k], y[k], marker_radius);
        }
    }
    lettering_free(&l);
}

/* Shows the `values`, less any `base`. Where all sites are sensors, no mark hides their colours. */
static plot draw_sites(const placement *plan, plot_spec look, const double *values,
                       const double *base, spot *spots) {
    const krigo_design *design = plan->design;
    const bool numbered = design->count <= MOST_NUMBERED;
    plot_style fresh = {.label = design->dropped ? "to drop" : "new",
                        .colour = WHITE,
                        .radius = 3,
                        .outlined = true};
    map_layer layer = {.count = plan->network->sites.count, .spots = spots};
    const size_t sensors = count_sensors(plan->network);
    for (size_t i = 0; i < layer.count; i++) {
        spots[i] = spot_of(plan, values[i] - (base ? base[i] : 0), look.colour.high, i);
    }
    const bool bare = sensors == layer.count;
    fresh.square = bare;
    look.legend[0] = fresh;
    look.legend[1] = sensors > 0 && !bare ? existing_style : look.legend[1];
    const plot p =
        plan->space.dimensions > 1 ? open_map(plan, layer, look) : open_profile(plan, &layer, look);
    plot_style existing = existing_style;
    existing.radius = layer.count > 1000 ? 2 : existing.radius;
    for (size_t i = 0; !bare && i < layer.count; i++) {
        if (is_existing(plan->network, i)) {
            plot_marker(&p, &existing, spots[i].x, spots[i].y);
        }
    }
    fresh.radius = numbered ? marker_radius : bare ? 4.5 : 2.5;
    for (size_t k = design->count; k-- > 0;) {
        const spot s = spots[design->steps[k].site];
        fresh.colour = bare && p.palette != NO_PALETTE ? plot_colour(&p, s.value) : WHITE;
        if (numbered) {
            plot_numbered_marker(&p, &fresh, s.x, s.y, k + 1);
        } else {
            plot_marker(&p, &fresh, s.x, s.y);
        }
    }
    write_names(plan, &p, spots);
    return p;
}

placement placement_of(const krigo_network *network, const krigo_design *design) {
    placement plan = {.network = network, .design = design, .sd = EMPTY_SCALE};
    plan.space = network->models ? *krigo_model_describe(network->models[0]) : plan.space;
    plan.space.dimensions = network->sites.coordinates ? network->sites.dimensions : 0;
    for (size_t i = 0; i < network->sites.count; i++) {
        scale_include(&plan.sd, design->sd_before[i]);
        scale_include(&plan.sd, design->sd_after[i]);
    }
    plan.sd = plan.sd.low <= plan.sd.high ? plan.sd : (scale){0, 1, NULL};
    return plan;
}

plot placement_map(const placement *plan, size_t panel, spot *spots) {
    const krigo_design *design = plan->design;
    short_text title;
    if (design->above && panel == 0) {
        snprintf(title.text, sizeof title.text, "Probability that %s exceeds %g",
                 design->of_reading ? "a reading" : "the field", design->threshold);
        const plot_spec look = {.title = title.text,
                                .palette = SIGNED_PALETTE,
                                .colour = {0, 1, NULL},
                                .colour_label = "probability p"};
        return draw_sites(plan, look, design->above, NULL, spots);
    }
    if (design->above) {
        const plot_spec look = {.title = "The doubt that is expected to remain",
                                .palette = DOUBT_PALETTE,
                                .colour = {0, 0.25, NULL},
                                .colour_label = "p(1 − p)"};
        return draw_sites(plan, look, design->doubt_after, NULL, spots);
    }
    const short_text label = on_model_scale(&plan->space, "standard deviation");
    plot_spec look = {.title = title.text,
                      .palette = DOUBT_PALETTE,
                      .colour = plan->sd,
                      .colour_label = label.text};
    if (design->dropped && panel == 1 && isfinite(design->mean_sd)) {
        look.title = "Its rise without those that go";
        const bool bare = count_sensors(plan->network) == plan->network->sites.count;
        look.colour = (scale){0, 1e-6 * plan->sd.high, NULL};
        for (size_t i = 0; i < plan->network->sites.count; i++) {
            const double rise = fmax(design->sd_after[i] - design->sd_before[i], 0);
            scale_include(&look.colour, bare || !is_existing(plan->network, i) ? rise : 0);
        }
        return draw_sites(plan, look, design->sd_after, design->sd_before, spots);
    }
    snprintf(title.text, sizeof title.text, "%s%s",
             panel             ? "After"
             : design->dropped ? "The sd with all sensors"
                               : "Before",
             isinf(panel ? design->mean_sd : design->mean_sd_before) ? ": trend unknown" : "");
    return draw_sites(plan, look, panel ? design->sd_after : design->sd_before, NULL, spots);
}

const char *placement_write(const krigo_network *network, const krigo_design *design, FILE *file) {
    spot *spots = calloc(network->sites.count, sizeof *spots);
    if (!spots) {
        return OUT_OF_MEMORY;
    }
    const placement plan = placement_of(network, design);
    plot panels[2];
    panels[0] = placement_map(&plan, 0, spots);
    panels[1] = placement_map(&plan, 1, spots);
    free(spots);
    return plots_write(panels, 2, file);
}
