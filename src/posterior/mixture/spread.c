#include "posterior/mixture/spread.h"

#include "posterior/mixture/views.h"

/* The last has no weight, and only sets the reach. */
enum { NEAR_CELLS = 13 };

enum { BOX_PLACES = 24 };

krigo_status kg_spread_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                           const kg_residuals *innovations, bool by_extents, kg_spread **spread) {
    const size_t n = innovations->count;
    kg_spread *s = *spread = KG_NEW(arena, kg_spread, 1);
    double *standard = KG_NEW(arena, double, n);
    double *log_sds = KG_NEW(arena, double, n);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < n; i++) {
        standard[i] = innovations->errors[i] / innovations->sds[i];
        log_sds[i] = log(innovations->sds[i]);
    }
    const double rms = kg_residuals_rms(&(kg_residuals){.count = n, .errors = standard});
    for (size_t i = 0; i < n; i++) {
        standard[i] /= rms;
    }
    s->standard = standard;
    s->log_sds = log_sds;
    if (by_extents) {
        kg_metric_of_extents(&system->points, &s->metric);
    } else {
        kg_covariance_metric(system->covariance, &system->points, &s->metric);
    }
    return kg_metric_tree_by_place(context, arena, &s->metric, &system->points, standard, 2,
                                   &s->readings);
}

static kg_nearby_errors cell_sums(const kg_spread *spread, size_t cell, const bool *hidden) {
    const kg_node node = spread->readings.nodes[spread->first_cell + cell];
    kg_nearby_errors sums = {0};
    for (size_t position = node.first; position < node.end; position++) {
        const size_t i = spread->readings.labels[position];
        if (!isnan(spread->standard[i]) &&
            !(hidden && hidden[spread->joint_points ? spread->joint_points[i] : i])) {
            sums.count++;
            sums.log_sds += spread->log_sds[i];
            sums.squares += spread->standard[i] * spread->standard[i];
        }
    }
    return sums;
}

krigo_status kg_spread_pool(krigo_context *context, kg_arena *arena, double pool,
                            kg_spread *spread) {
    const kg_tree *tree = &spread->readings;
    size_t count = tree->first_leaf;
    while (count > 1 && (double)tree->count / (double)count < pool * M_SQRT1_2) {
        count /= 2;
    }
    double *x = KG_NEW(arena, double, count * tree->dimensions);
    kg_nearby_errors *sums = KG_NEW(arena, kg_nearby_errors, count);
    KG_TRY(kg_allocated(context, arena));
    spread->first_cell = count;
    spread->sums = sums;
    for (size_t cell = 0; cell < count; cell++) {
        const kg_node node = tree->nodes[count + cell];
        sums[cell] = cell_sums(spread, cell, NULL);
        for (size_t position = node.first; position < node.end; position++) {
            for (size_t axis = 0; axis < tree->dimensions; axis++) {
                x[cell + axis * count] +=
                    kg_tree_point(tree, position)[axis] / (node.end - node.first);
            }
        }
    }
    const kg_points centres = {
        .count = count, .dimensions = tree->dimensions, .stride = count, .x = x};
    return kg_tree_new(context, arena, &centres, 8, &spread->cells);
}

kg_nearby_errors kg_spread_near(const kg_spread *spread, const kg_points *points, size_t i,
                                const bool *hidden) {
    if (!spread) {
        return (kg_nearby_errors){0};
    }
    double image[KG_MAX_SEARCH_DIMENSIONS];
    kg_index cells[NEAR_CELLS];
    double squares[NEAR_CELLS];
    kg_nearest nearest = {.wanted = NEAR_CELLS, .labels = cells, .squares = squares};
    kg_metric_map_point(&spread->metric, points, i, image);
    kg_tree_nearest(&spread->cells, image, spread->cells.count, &nearest);
    kg_nearby_errors near = {0};
    for (size_t k = 0; k < nearest.count && squares[k] < squares[nearest.count - 1]; k++) {
        const double weight = 1 - squares[k] / squares[nearest.count - 1];
        const kg_nearby_errors sums =
            hidden ? cell_sums(spread, cells[k], hidden) : spread->sums[cells[k]];
        near.count += weight * sums.count;
        near.log_sds += weight * sums.log_sds;
        near.squares += weight * sums.squares;
    }
    return near;
}

/* At a Kronecker sequence of places, whose steps are the powers of 1/φ for φ⁴ = φ + 1. */
kg_nearby_errors kg_spread_over(const kg_spread *spread, const kg_points *points, size_t i,
                                const double *sides) {
    double x[KRIGO_MAX_DIMENSIONS];
    const kg_points place = {.count = 1, .dimensions = points->dimensions, .stride = 1, .x = x};
    kg_nearby_errors mean = {0};
    kg_copy_place(points, i, x);
    for (int k = 0; k < BOX_PLACES; k++) {
        double step = 1;
        for (size_t axis = 0; axis < kg_min(points->dimensions, 3); axis++) {
            step /= 1.2207440846057596;
            x[axis] = kg_axis(points, axis)[i] + (fmod(0.5 + k * step, 1) - 0.5) * sides[axis];
        }
        const kg_nearby_errors near = kg_spread_near(spread, &place, 0, NULL);
        mean.count += near.count / BOX_PLACES;
        mean.squares += near.squares / BOX_PLACES;
        mean.log_sds += near.log_sds / BOX_PLACES;
    }
    return mean;
}

kg_student kg_local_error(kg_spread_rule rule, kg_nearby_errors near, double variance) {
    if (near.count == 0) {
        return (kg_student){1, INFINITY};
    }
    const double share = fmin(rule.reach * exp(2 * near.log_sds / near.count) / variance, 1);
    const double local = (rule.freedom - 2 + near.squares) / (rule.freedom - 2 + near.count);
    const double freedom = (rule.freedom + near.count) / (share * share);
    return (kg_student){sqrt((1 + share * (local - 1)) * (1 - 2 / freedom)), freedom};
}

static krigo_status spread_of_each(krigo_context *context, kg_arena *arena,
                                   const kg_posterior *posterior, const kg_spread **spread) {
    const krigo_model *model = posterior->model;
    const kg_view *views = NULL;
    KG_TRY(kg_views_new(context, arena, model, &posterior->problem, &posterior->latent, &views));
    kg_spread *all = KG_NEW(arena, kg_spread, 1);
    KG_TRY(kg_allocated(context, arena));
    *spread = all;
    for (size_t v = 0; v < model->variables->count; v++) {
        const kg_spread_rule rule = model->estimate.joint->spread[v];
        if (rule.pool == 0 || views[v].system.points.count == 0) {
            continue;
        }
        kg_residuals innovations;
        kg_spread *own = NULL;
        KG_TRY(kg_view_residuals(context, arena, &views[v], KG_FROM_EARLIER_SITES, NULL,
                                 &innovations));
        KG_TRY(
            kg_spread_new(context, arena, &views[v].system, &innovations, rule.by_extents, &own));
        KG_TRY(kg_spread_pool(context, arena, rule.pool, own));
        own->joint_points = views[v].points;
        all->each[v] = own;
    }
    return KRIGO_OK;
}

krigo_status kg_spread_of(krigo_context *context, kg_arena *arena, const kg_posterior *posterior,
                          const kg_spread **spread) {
    const kg_spread_rule rule = posterior->model->estimate.spread;
    const kg_problem *problem = &posterior->problem;
    const size_t n = problem->system.points.count;
    *spread = NULL;
    if (!krigo_model_spread_varies(posterior->model) || n == 0) {
        return KRIGO_OK;
    }
    if (posterior->model->variables) {
        return spread_of_each(context, arena, posterior, spread);
    }
    kg_detrended data;
    kg_residuals innovations;
    kg_spread *made = NULL;
    KG_TRY(kg_detrend(context, arena, n, &problem->z, &data));
    KG_TRY(kg_innovations(context, arena, &problem->system, &data, NULL, &innovations));
    kg_as_normal_scores(context, &posterior->latent, false, &innovations);
    KG_TRY(kg_spread_new(context, arena, &problem->system, &innovations, rule.by_extents, &made));
    *spread = made;
    return kg_spread_pool(context, arena, rule.pool, made);
}
