#include "analysis/averages/regions.h"

#include "base/text.h"
#include "covariance/stationary/support.h"
#include "geometry/polygon.h"
#include "model/pick.h"

enum { MOST_BOX_AXES = 4 };

static krigo_status measure_box(krigo_context *context, kg_regions *regions) {
    const kg_system *system = &regions->posterior->problem->system;
    const krigo_geometry geometry = system->covariance->geometry;
    kg_metric metric;
    kg_covariance_metric(system->covariance, &system->points, &metric);
    size_t axes = 0;
    KG_TRY(kg_check_sides(context, system->covariance->dimensions, regions->sides));
    for (size_t a = 0; a < system->covariance->dimensions; a++) {
        const bool degrees = geometry == KRIGO_SPHERE && a < 2;
        const size_t own = degrees ? 0 : a + (geometry == KRIGO_SPHERE);
        if (degrees && regions->sides[a] > (a ? 180 : 360)) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                             "Side %zu of the block is %g, but on the sphere it is in degrees.",
                             a + 1, regions->sides[a]);
        }
        regions->spans[a] = regions->sides[a] * kg_metric_speed(&metric, own) *
                            (degrees ? KG_EARTH_RADIUS_KM * M_PI / 180 : 1);
        regions->spanned |= regions->sides[a] > 0 ? kg_axes_of_coordinate(geometry, a) : 0;
        axes += regions->sides[a] > 0;
    }
    return axes <= MOST_BOX_AXES
               ? KRIGO_OK
               : KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                           "A block may extend along %d coordinates, and this one does along %zu. "
                           "Give the others a side of 0, or predict at points.",
                           MOST_BOX_AXES, axes);
}

krigo_status kg_regions_new(krigo_context *context, const krigo_posterior *posterior,
                            const krigo_sites *sites, const krigo_predictions *request,
                            kg_regions *regions) {
    const krigo_model *model = posterior->model;
    const krigo_regions *more = request->regions;
    *regions = (kg_regions){
        .posterior = posterior,
        .sites = sites,
        .zones = more ? more->zones : NULL,
        .sides = request->block,
        .varying = more && more->covariates && model->spec.covariate_count ? more : NULL};
    KG_TRY(kg_model_require_single(context, model, "An average over a block or a zone"));
    if (!model->covariance->kernel) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                         "Averages over blocks or zones need a stationary kernel, which this model "
                         "does not have. Predict at points, or use a fitted kernel.");
    }
    if (sites->dimensions != model->spec.dimensions || !sites->coordinates) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The model has %zu coordinates. Give each target as many.",
                         model->spec.dimensions);
    }
    if (!regions->zones && request->block) {
        return measure_box(context, regions);
    }
    if (!regions->zones || request->block ||
        model->spec.dimensions - (model->spec.time != 0) != 2) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                         "Give either a block or zones. Those need two coordinates of place. In a "
                         "solid or along a line, use blocks.");
    }
    regions->spanned = model->spec.geometry == KRIGO_SPHERE ? KG_GLOBE_AXES : kg_all_axes(2);
    return KRIGO_OK;
}

/* Spacings far shorter than the longest add next to no error, and stay as they are. Along a line
 * two rules would too often agree by chance, were one only twice as fine. */
size_t kg_nodes_along(const kg_regions *regions, int level, size_t *counts) {
    const size_t d = regions->sites->dimensions;
    size_t count = 1;
    for (size_t a = 0; a < d; a++) {
        counts[a] = 1;
    }
    for (int step = 0; step < level * (kg_axis_count(regions->spanned) == 1 ? 2 : 1); step++) {
        double longest = 0;
        for (size_t a = 0; step > 0 && a < d; a++) {
            longest = fmax(longest, regions->spans[a] / (double)counts[a]);
        }
        for (size_t a = 0; a < d; a++) {
            if (regions->sides[a] > 0 && !(regions->spans[a] / (double)counts[a] < longest / 3)) {
                counts[a] *= 2;
                count *= 2;
            }
        }
    }
    return count;
}

size_t kg_nodes_at_level(const kg_regions *regions, int level) {
    size_t counts[KRIGO_MAX_DIMENSIONS];
    return regions->zones ? (size_t)1 << 2 * level : kg_nodes_along(regions, level, counts);
}

/* The composite two-point Gauss rule about nodes that all start at the centre. On the sphere a box
 * ends at the pole, and is weighed by area. */
static void lay_box(const kg_regions *regions, int level, double *nodes, double *weights) {
    const size_t d = regions->sites->dimensions;
    const bool sphere = regions->posterior->model->spec.geometry == KRIGO_SPHERE;
    size_t counts[KRIGO_MAX_DIMENSIONS];
    const size_t count = kg_nodes_along(regions, level, counts);
    for (size_t i = 0; i < count; i++) {
        double *node = nodes + i * d;
        for (size_t a = 0, rest = i; a < d; rest /= counts[a++]) {
            const size_t k = rest % counts[a];
            const double at = ((double)(k | 1) + (k % 2 ? 1 : -1) / sqrt(3)) / (double)counts[a];
            const double room = sphere && a == 1 ? 90 : INFINITY;
            const double down = fmin(regions->sides[a] / 2, room + node[a]);
            const double up = fmin(regions->sides[a] / 2, room - node[a]);
            node[a] += counts[a] > 1 ? at * (up + down) - down : 0;
        }
        weights[i] = (sphere && count > 1 ? cos(node[1] * M_PI / 180) : 1) / (double)count;
    }
}

/* A class that no reading has is a gap too. But at a block's centre it is refused, as at a point.
 */
static bool is_known(const kg_regions *regions, const kg_region_rule *rule,
                     const krigo_sites *nodes, size_t i) {
    if (!regions->varying) {
        return !regions->zones || krigo_site_has_covariates(nodes, i);
    }
    return krigo_site_has_covariates(nodes, i) &&
           ((!regions->zones && rule->level == 0) ||
            kg_trend_knows_levels(&regions->posterior->problem->trend, nodes, i));
}

/* Drops the nodes that lack a covariate, and scales the weights. `kept` is room for the work. */
static krigo_status keep_known(krigo_context *context, kg_arena *arena, const kg_regions *regions,
                               size_t *kept, kg_rules *rules) {
    size_t count = 0;
    for (kg_region_rule *rule = rules->each; rule < rules->each + rules->count; rule++) {
        const size_t first = count;
        double whole = 0, known = 0;
        for (size_t i = rule->first; i < rule->first + rule->count; i++) {
            whole += rules->weights[i];
            if (is_known(regions, rule, &rules->nodes, i)) {
                known += rules->weights[count] = rules->weights[i];
                kept[count++] = i;
            }
        }
        for (size_t i = first; i < count; i++) {
            rules->weights[i] /= known;
        }
        *rule = (kg_region_rule){rule->region,  rule->level,   first,
                                 count - first, known / whole, rule->area};
    }
    if (count < rules->nodes.count) {
        rules->nodes = kg_pick_sites(arena, &rules->nodes, kept, count);
    }
    return kg_allocated(context, arena);
}

krigo_status kg_rules_lay(krigo_context *context, kg_arena *arena, const kg_regions *regions,
                          kg_rules *rules) {
    const krigo_model_spec *spec = &regions->posterior->model->spec;
    const krigo_regions *varying = regions->varying;
    const size_t d = spec->dimensions;
    size_t count = 0;
    for (kg_region_rule *rule = rules->each; rule < rules->each + rules->count; rule++) {
        rule->first = count;
        count += rule->count = kg_nodes_at_level(regions, rule->level);
    }
    size_t *owners = KG_NEW(arena, size_t, count);
    rules->weights = KG_NEW(arena, double, count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0, r = 0; i < count; i++) {
        r += i == rules->each[r].first + rules->each[r].count;
        owners[i] = rules->each[r].region;
    }
    rules->nodes = kg_pick_sites(arena, regions->sites, owners, count);
    KG_TRY(kg_allocated(context, arena));
    double *places = (double *)rules->nodes.coordinates; /* our own copy */
    for (kg_region_rule *rule = rules->each; rule < rules->each + rules->count; rule++) {
        double *own = places + rule->first * d, *weights = rules->weights + rule->first;
        if (regions->zones) {
            char name[64] = "on ";
            kg_append(name, sizeof name, "%s",
                      kg_row_name(regions->sites->lines, rule->region).text);
            KG_TRY(kg_polygon_rule(context, spec->geometry, &regions->zones[rule->region], name,
                                   rule->count, own, d, weights, &rule->area));
        } else {
            lay_box(regions, rule->level, own, weights);
        }
    }
    if (varying) {
        rules->nodes.covariate_count = spec->covariate_count;
        KG_TRY(varying->covariates(varying->data, count, places, owners, &rules->nodes.covariates));
    }
    return keep_known(context, arena, regions, owners, rules);
}
