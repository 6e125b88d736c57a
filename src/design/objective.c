#include "design/objective.h"

#include "design/trend.h"
#include "numeric/dense.h"

#include <math.h>

enum { STREAMED_TARGETS = 64 };

static double half_log_det(const kg_sensors *sensors) {
    return kg_cholesky_log_det(sensors->count, sensors->root, sensors->count) / 2;
}

static krigo_status add_inverse(krigo_context *context, kg_arena *arena, const kg_network *network,
                                const kg_field *field, const kg_demand *demand, kg_part *part) {
    kg_inverse *inverse = KG_NEW(arena, kg_inverse, 1);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(demand->sparse
               ? kg_inverse_vecchia(context, arena, field, demand->neighbors, inverse)
               : kg_inverse_exact(context, arena, network, field, demand->whole, inverse));
    kg_sensors existing;
    KG_TRY(kg_gram_of_inverse(context, arena, network, inverse, &existing, &part->other));
    part->inverse = inverse;
    part->base += half_log_det(&existing);
    return KRIGO_OK;
}

/* All of the border but J. */
static krigo_status add_border(krigo_context *context, kg_arena *arena, const kg_network *network,
                               const kg_sensors *existing, const kg_reach *reach, kg_part *part) {
    const kg_field *field = existing->field;
    const size_t n = network->candidates;
    const size_t t = reach->targets.count;
    const size_t p = field->trend.terms;
    const int threads = kg_threads(context);
    kg_border *border = &part->border;
    KG_TRY(kg_border_new(context, arena, existing, existing->count, n, border));
    border->targets = KG_NEW(arena, double, t *p);
    KG_TRY(kg_allocated(context, arena));
    kg_field_trend(field, 0, n, border->sides[0]);
    kg_field_trend(field, network->focus, t, border->targets);
    kg_sensors_detrend(threads, existing, 0, existing->count, n, part->sigma.factor,
                       border->sides[0]);
    kg_sensors_detrend(threads, existing, 0, existing->count, t, reach->factor, border->targets);
    for (size_t i = 0; i < t * p; i++) {
        border->targets[i] *= reach->shrink;
    }
    kg_syrk(threads, KG_TRANSPOSED, p, t, 1, border->targets, t, 0, border->corners[1], p);
    kg_border_finish(field, t, part->unit, border);
    return KRIGO_OK;
}

static krigo_status add_targets(krigo_context *context, kg_arena *arena, const kg_network *network,
                                const kg_sensors *existing, const kg_demand *demand,
                                kg_part *part) {
    const kg_field *field = existing->field;
    const size_t t = network->count - network->focus;
    const size_t held = demand->streamed ? kg_min(t, STREAMED_TARGETS) : t;
    double *factor = KG_NEW(arena, double, t * existing->count);
    double *scale = KG_NEW(arena, double, t);
    const kg_reach made = {.sigma = &part->sigma,
                           .field = field,
                           .targets = kg_points_slice(&field->system.points, network->focus, t),
                           .factor = factor,
                           .border = &part->border,
                           .held = held,
                           .b = KG_NEW(arena, double, network->candidates *held),
                           .row = KG_NEW(arena, double, held)};
    kg_reach *reach = KG_COPY(arena, kg_reach, &made, 1);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_sensors_explain(context, existing, network->focus, t, factor, scale));
    double prior = 0;
    for (size_t i = 0; i < t; i++) {
        prior += field->prior[network->focus + i] / (double)t;
        part->target_scale += scale[i] / (double)t;
    }
    part->unit = prior > 0 ? prior : 1;
    part->targets = held == t ? reach->b : NULL;
    part->width = t;
    reach->shrink = 1 / (sqrt(part->unit) * sqrt((double)t));
    KG_TRY(add_border(context, arena, network, existing, reach, part));
    return kg_gram_of_reach(context, arena, reach, demand->whole, &part->other);
}

krigo_status kg_objective_build(krigo_context *context, kg_arena *arena, const kg_network *network,
                                const kg_demand *demand, kg_design_objective *objective) {
    const size_t *sites = kg_network_sensors(arena, network, NULL, 0);
    objective->n = network->candidates;
    objective->costs = network->costs;
    objective->part_count = network->model_count;
    objective->parts = KG_NEW(arena, kg_part, network->model_count);
    objective->terms = objective->criterion == KRIGO_MEAN_VARIANCE ? network->terms : 0;
    kg_information information = kg_information_new(arena, objective->terms);
    KG_TRY(kg_allocated(context, arena));
    for (size_t model = 0; model < network->model_count; model++) {
        const kg_field *field = &network->fields[model];
        kg_part *part = &objective->parts[model];
        kg_sensors existing;
        KG_TRY(kg_sensors_new(context, arena, network, field, sites, network->existing, &existing));
        KG_TRY(kg_gram_of_covariance(context, arena, network, &existing, &part->sigma));
        part->unit = 1;
        part->base = half_log_det(&existing);
        if (objective->criterion == KRIGO_MUTUAL_INFORMATION) {
            KG_TRY(add_inverse(context, arena, network, field, demand, part));
        } else if (objective->criterion == KRIGO_MEAN_VARIANCE) {
            KG_TRY(add_targets(context, arena, network, &existing, demand, part));
            double *const *corners = part->border.corners;
            objective->open |= isinf(kg_border_variance(&part->border, corners[0], corners[1],
                                                        &information, &(double){0}));
        } else {
            part->base += KG_HALF_LOG_2_PI_E * (double)existing.count;
        }
    }
    return KRIGO_OK;
}

static krigo_status restrict_gram(krigo_context *context, kg_arena *arena, const size_t *sites,
                                  size_t count, kg_gram *gram) {
    double *block = KG_NEW(arena, double, count *count);
    KG_TRY(kg_allocated(context, arena));
    kg_gram_block(gram, sites, count, 0, block, &(double){0});
    return kg_gram_of_matrix(context, arena, count, block, gram);
}

static krigo_status restrict_border(krigo_context *context, kg_arena *arena, size_t n,
                                    const size_t *sites, size_t count, kg_border *border) {
    for (size_t side = 0; side < 2; side++) {
        double *rows = KG_NEW(arena, double, count * border->terms);
        KG_TRY(kg_allocated(context, arena));
        kg_border_rows(border, side, n, sites, count, rows);
        border->sides[side] = rows;
    }
    return KRIGO_OK;
}

krigo_status kg_objective_restrict(krigo_context *context, kg_arena *arena,
                                   const kg_design_objective *objective, const size_t *sites,
                                   size_t count, kg_design_objective *restricted) {
    *restricted = *objective;
    restricted->n = restricted->size = count;
    restricted->costs = NULL;
    restricted->parts = KG_COPY(arena, kg_part, objective->parts, objective->part_count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < objective->part_count; i++) {
        KG_TRY(restrict_gram(context, arena, sites, count, &restricted->parts[i].sigma));
        if (kg_has_other(objective)) {
            KG_TRY(restrict_gram(context, arena, sites, count, &restricted->parts[i].other));
        }
        KG_TRY(restrict_border(context, arena, objective->n, sites, count,
                               &restricted->parts[i].border));
    }
    return KRIGO_OK;
}

double kg_objective_tie(const kg_design_objective *objective) {
    double unit = 0;
    for (size_t i = 0; i < objective->part_count; i++) {
        unit += objective->parts[i].unit / (double)objective->part_count;
    }
    return KG_TIE * unit;
}
