#include "model/problem_variables.h"

#include "base/sort.h"

krigo_status kg_problem_take_variables(krigo_context *context, kg_arena *arena,
                                       const krigo_model *model, kg_problem *problem) {
    const kg_points *points = &problem->system.points;
    const krigo_model_spec *spec = &model->spec;
    double *sds = KG_NEW(arena, double, points->count);
    KG_TRY(kg_allocated(context, arena));
    size_t counts[KRIGO_MAX_VARIABLES] = {0};
    for (size_t i = 0; i < points->count; i++) {
        const size_t v = kg_variable_at(points, i);
        sds[i] = spec->noise_sds ? spec->noise_sds[v] / model->variables->units[v] : 1;
        counts[v]++;
    }
    problem->system.noise.sds = sds;
    for (size_t v = 0; v < spec->variable_count; v++) {
        if (counts[v] == 0 && spec->mean != KRIGO_MEAN_KNOWN) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "The variable '%.60s' has no reading, so its mean is unknown. Give it "
                             "some, or leave it out.",
                             spec->variable_names[v]);
        }
        kg_note(context, "variable_count", "%zu of %.60s.", counts[v], spec->variable_names[v]);
    }
    kg_note(context, "noise_by_variable",
            "The readings' covariance is K + R, where each variable has its own noise sd, %s.",
            model->noise_fitted
                ? "and the noises of one row are correlated; a target shares no reading's noise"
                : "and R is diagonal");
    return KRIGO_OK;
}

krigo_status kg_problem_tag_samples(krigo_context *context, kg_arena *arena, const size_t *samples,
                                    bool all, double independent, kg_problem *problem) {
    kg_points *points = &problem->system.points;
    const size_t n = points->count;
    double *x = KG_COPY(arena, double, points->x, (points->stride * points->dimensions));
    double *sds = KG_COPY(arena, double, problem->system.noise.sds, n);
    double *keys = KG_NEW(arena, double, n);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < n; i++) {
        keys[i] = (double)(samples ? samples[problem->origin[i]] : i);
    }
    const size_t *order = kg_rising_order(arena, keys, n);
    KG_TRY(kg_allocated(context, arena));
    double *tags = x + (points->dimensions - 1) * points->stride;
    for (size_t k = 0, first = 0; k < n; k++) {
        const size_t i = order[k];
        first = keys[i] == keys[order[first]] ? first : k;
        if (all || first < k || (k + 1 < n && keys[order[k + 1]] == keys[i])) {
            tags[i] = floor(tags[i]) + (double)(first + 1) * KG_SAMPLE_STEP;
            sds[i] *= sqrt(independent);
        }
    }
    points->x = x;
    problem->system.noise.sds = sds;
    return KRIGO_OK;
}

krigo_status kg_problem_whole_noise(krigo_context *context, kg_arena *arena,
                                    const kg_problem *problem, bool as_matrix, kg_noise *noise) {
    const kg_system *system = &problem->system;
    const size_t n = system->points.count;
    const double *tags = kg_axis(&system->points, system->points.dimensions - 1);
    bool shares = false;
    for (size_t i = 0; system->covariance->traits.variables && i < n; i++) {
        shares |= kg_of_one_sample(tags[i], tags[i]);
    }
    *noise = system->noise;
    if (!shares) {
        return KRIGO_OK;
    }
    KG_TRY(kg_require_memory(context, as_matrix * 8.0 * (double)n * (double)n,
                             "The readings' noise as a matrix", "Use a few folds."));
    double *sds = KG_NEW(arena, double, n),
           *matrix = as_matrix ? KG_NEW(arena, double, (n * n)) : NULL;
    KG_TRY(kg_allocated(context, arena));
    const kg_among *shared = kg_structures_of(system->covariance).shared;
    for (size_t j = 0; j < n; j++) {
        const double *row = shared->at[(size_t)tags[j]];
        const double variance = kg_noise_variance(&system->noise, j) +
                                kg_of_one_sample(tags[j], tags[j]) * row[(size_t)tags[j]];
        sds[j] = sqrt(variance);
        for (size_t i = 0; matrix && i < n; i++) {
            matrix[i + j * n] =
                i == j ? variance : kg_of_one_sample(tags[i], tags[j]) * row[(size_t)tags[i]];
        }
    }
    *noise = (kg_noise){.sds = sds, .matrix = matrix, .order = matrix ? n : 0};
    return KRIGO_OK;
}
