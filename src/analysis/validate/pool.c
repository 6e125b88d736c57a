/* Readings with one site and one row of the trend tell no more of the field than their mean,
 * weighted by precision, does. They are always hidden together, so one point can stand for them. */
#include "analysis/validate/validation.h"

#include <string.h>

static krigo_status find_repeats(const kg_validation *v, kg_arena *scratch) {
    krigo_context *context = v->context;
    const kg_problem *problem = &v->posterior->problem;
    const size_t n = v->readings->sites.count;
    const size_t p = problem->trend.count;
    for (size_t k = 0; k < problem->system.points.count; k++) {
        v->counted[problem->origin[k]] = true;
    }
    if (v->trials.site_count == n) {
        for (size_t i = 0; i < n; i++) {
            v->alike[i] = i;
        }
        return KRIGO_OK;
    }
    kg_targets all;
    KG_TRY(kg_targets_new(context, scratch, v->model, problem, &v->readings->sites, &all));
    double *keys = KG_NEW(scratch, double, n *(1 + p));
    size_t *first = KG_NEW(scratch, size_t, n);
    size_t *kept = KG_NEW(scratch, size_t, n);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t i = 0; i < n; i++) {
        const size_t variable = v->model->variables ? v->readings->sites.variables[i] : 0;
        keys[i] = (double)(v->trials.site[i] + variable * n);
    }
    memcpy(keys + n, all.f, n * p * sizeof *keys);
    const kg_points rows = {.count = n, .dimensions = 1 + p, .stride = n, .x = keys};
    KG_TRY(kg_points_first_alike(context, &rows, first));
    for (size_t i = n; i-- > 0;) {
        kept[first[i]] = v->counted[i] ? i : kept[first[i]];
    }
    for (size_t i = 0; i < n; i++) {
        v->alike[i] = kept[first[i]];
    }
    return KRIGO_OK;
}

krigo_status kg_find_repeats(const kg_validation *v) {
    kg_arena scratch = {0};
    const krigo_status status = find_repeats(v, &scratch);
    kg_arena_free(&scratch);
    return status;
}

/* Takes a further reading into a pooled one. An exact reading leaves the others no weight. */
static void absorb(const kg_observation *observation, double value, double sd, double *pooled,
                   double *pooled_sd) {
    const double both = hypot(sd, *pooled_sd);
    if (both > 0) {
        const double share = *pooled_sd / both;
        const double weight = share * share;
        const double x = kg_to_model_scale(observation, *pooled);
        const double step = weight * (kg_to_model_scale(observation, value) - x);
        *pooled = step == 0     ? *pooled
                  : weight == 1 ? value
                                : kg_to_data_units(observation, x + step);
        *pooled_sd = share * sd;
    }
}

static krigo_status pool(kg_validation *v, kg_arena *scratch) {
    const size_t n = v->readings->sites.count;
    size_t *rows = KG_NEW(scratch, size_t, n);
    KG_TRY(kg_allocated(v->context, scratch));
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        rows[count] = i;
        v->point_of[i] = count;
        count += v->alike[i] == i;
    }
    const krigo_readings pooled = kg_gather_readings(v, scratch, rows, count);
    KG_TRY(kg_allocated(v->context, scratch));
    double *values = (double *)pooled.values;
    double *sds = (double *)pooled.sites.noise_sd;
    for (size_t i = 0; i < n; i++) {
        const size_t k = v->point_of[v->alike[i]];
        v->point_of[i] = k;
        if (v->counted[i] && v->alike[i] != i) {
            absorb(v->model->observation, v->readings->values[i], v->noise_sd[i], &values[k],
                   &sds[k]);
        }
    }
    kg_posterior_free(v->posterior);
    kg_mute(v->context);
    const krigo_status status =
        kg_posterior_new(v->context, v->by_site, &pooled, &v->options, &v->posterior);
    kg_unmute(v->context);
    return status;
}

krigo_status kg_condition_on_pooled(kg_validation *v) {
    kg_arena scratch = {0};
    const krigo_status status = pool(v, &scratch);
    kg_arena_free(&scratch);
    return status;
}

krigo_status kg_pool_repeats(kg_validation *v) {
    const kg_problem *problem = &v->posterior->problem;
    const size_t n = v->readings->sites.count;
    bool repeats = false;
    for (size_t k = 0; k < problem->system.points.count; k++) {
        v->point_of[problem->origin[k]] = k;
        repeats |= v->alike[problem->origin[k]] != problem->origin[k];
    }
    if (!repeats || problem->system.noise.matrix || v->model->variables) {
        for (size_t i = 0; i < n; i++) {
            v->point_of[i] = v->point_of[v->counted[i] ? i : v->alike[i]];
        }
        return KRIGO_OK;
    }
    return kg_condition_on_pooled(v);
}
