#include "model/problem.h"

#include "audit/matrix.h"
#include "base/gather.h"
#include "base/text.h"
#include "krigo/fit.h"
#include "model/problem_merge.h"
#include "model/problem_pasted.h"
#include "model/problem_variables.h"

#define LARGEST_VALUE 1e100

static krigo_status check_site_noise(krigo_context *context, const krigo_sites *sites) {
    if (!sites->noise_sd) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                         "The model takes a noise sd from each reading, and none was given. Give "
                         "one for each.");
    }
    double lowest = INFINITY;
    double highest = 0;
    for (size_t i = 0; i < sites->count; i++) {
        const double sd = sites->noise_sd[i];
        if (!(sd >= 0 && sd <= LARGEST_VALUE)) {
            return KG_REFUSE(context, sd < 0 ? KRIGO_INVALID_MODEL : KRIGO_INVALID_INPUT, KG_NOISE,
                             "The noise sd on %s is %g. Give a number from 0, for an exact "
                             "reading, to 1e100.",
                             kg_row_name(sites->lines, i).text, sd);
        }
        lowest = fmin(lowest, sd);
        highest = fmax(highest, sd);
    }
    kg_note(
        context, "noise_per_site",
        "The readings' covariance is K + R, where R is diagonal: each reading has its own noise "
        "sd, from %.6g to %.6g.",
        lowest, highest);
    return KRIGO_OK;
}

static krigo_status take_noise_matrix(krigo_context *context, kg_arena *arena,
                                      const krigo_readings *readings, kg_noise *noise) {
    const size_t n = readings->sites.count;
    if (!readings->noise_covariance) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                         "The model takes a noise matrix, and none was given. Give one of %zu × "
                         "%zu.",
                         n, n);
    }
    const krigo_matrix matrix = {.rows = n, .columns = n, .values = readings->noise_covariance};
    KG_TRY(kg_audit_matrix(context, arena, "The noise matrix", &matrix, &noise->matrix, NULL));
    noise->order = n;
    kg_note(context, "noise_matrix",
            "The readings' covariance is K + R, where R is the given noise matrix.");
    return KRIGO_OK;
}

void kg_note_common_noise(krigo_context *context, double sd) {
    if (sd == 0) {
        kg_note(
            context, "noise_none",
            "The readings' covariance is K + R with R = 0: they are taken as exact, and nothing "
            "is added to K.");
    } else {
        kg_note(context, "noise_constant",
                "The readings' covariance is K + R with R = σ²I, for a noise sd σ of %.4g.", sd);
    }
}

static krigo_status take_noise(krigo_context *context, kg_arena *arena,
                               const krigo_model_spec *spec, const krigo_readings *readings,
                               kg_noise *noise) {
    switch (spec->noise) {
    case KRIGO_NOISE_PER_SITE:
        KG_TRY(check_site_noise(context, &readings->sites));
        noise->sds = KG_COPY(arena, double, readings->sites.noise_sd, readings->sites.count);
        return kg_allocated(context, arena);
    case KRIGO_NOISE_MATRIX:
        return take_noise_matrix(context, arena, readings, noise);
    case KRIGO_NOISE_SD:
        noise->sd = spec->noise_sd;
        if (noise->sd > 0 || !krigo_family_counts(spec->family)) {
            kg_note_common_noise(context, noise->sd);
        }
        return KRIGO_OK;
    default:
        return KRIGO_OK;
    }
}

/* Fills the trend, Z and the known mean. */
static krigo_status take_columns(krigo_context *context, kg_arena *arena, const krigo_model *model,
                                 const krigo_readings *readings, kg_problem *problem) {
    const kg_points *points = &problem->system.points;
    const size_t *variables = readings->sites.variables;
    kg_points places = *points;
    places.dimensions -= model->variables != NULL;
    KG_TRY(kg_trend_new(context, arena, &model->spec, &readings->sites, &places, &problem->trend));
    KG_TRY(model->variables ? kg_trend_for_variables(context, arena, &model->spec,
                                                     model->variables->units, &problem->trend)
                            : KRIGO_OK);
    const size_t n = points->count;
    const size_t p = problem->trend.count;
    KG_TRY(kg_require_memory(context, 24.0 * (double)n * (double)(p + 1), "The trend",
                             "Use fewer covariates or levels."));
    double *high = KG_NEW(arena, double, n *(p + 1));
    double *low = KG_NEW(arena, double, n *(p + 1));
    double *known_mean = KG_NEW(arena, double, n);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_trend_columns(context, &problem->trend, &readings->sites, points, high, low));
    const double mean_error = kg_model_known_mean(model, points, known_mean);
    const kg_noise noise =
        model->spec.noise == KRIGO_NOISE_FIT ? (kg_noise){.sd = 1} : problem->system.noise;
    KG_TRY(kg_data_new(context, arena, model, readings, known_mean, &problem->data));
    for (size_t i = 0; i < n; i++) {
        if (problem->data && !kg_is_plain(model->response, &problem->data[i], &noise, i)) {
            high[i + p * n] = problem->data[i].start;
            continue;
        }
        double error = 0;
        const kg_observation *observation = kg_model_at(model, variables, i)->observation;
        const double unit = kg_unit_at(model, variables, i);
        kg_dd value = observation->forward_precisely(observation, readings->values[i], &error);
        value = (kg_dd){value.hi / unit, value.lo / unit};
        error /= unit;
        const kg_dd y = kg_dd_sub(value, kg_dd_of(known_mean[i]));
        high[i + p * n] = y.hi;
        low[i + p * n] = y.lo;
        error += value.lo != 0 ? KG_DD_UNIT * fabs(y.hi) : 0; /* else the difference is exact */
        problem->value_error = fmax(problem->value_error, error + mean_error);
    }
    problem->z = (kg_columns){.width = p + 1, .values = high};
    problem->z_low = low;
    problem->known_mean = known_mean;
    return KRIGO_OK;
}

static krigo_status locate(krigo_context *context, kg_arena *arena, const krigo_model *model,
                           const krigo_sites *sites, kg_points *points) {
    if (sites->dimensions != model->spec.dimensions) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The model has %zu coordinate%s but the sites have %zu. Give the same "
                         "coordinates throughout.",
                         model->spec.dimensions, kg_plural(model->spec.dimensions),
                         sites->dimensions);
    }
    if (model->variables) {
        return kg_variables_locate(context, arena, &model->spec, sites, points);
    }
    return model->covariance
               ? kg_covariance_locate(context, arena, model->covariance, sites, points)
               : kg_points_embed(context, arena, model->spec.geometry, sites, points);
}

krigo_status kg_problem_new(krigo_context *context, kg_arena *arena, const krigo_model *model,
                            const krigo_readings *readings, kg_problem *problem) {
    const krigo_sites *sites = &readings->sites;
    const size_t n = sites->count;
    const bool has_prior = krigo_model_is_complete(model) && model->spec.covariate_count == 0 &&
                           (model->spec.mean == KRIGO_MEAN_KNOWN || model->learned);
    if (n == 0 ? !has_prior : !readings->values) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "There are no readings. Give at least one site with a value, or for the "
                         "prior state the kernel in full, the noise and the mean as a number.");
    }
    *problem = (kg_problem){.system.covariance = model->covariance,
                            .observation =
                                model->variables ? &kg_gaussian_observation : model->observation,
                            .response = model->response,
                            .fitted = model->fitted || !krigo_model_is_complete(model)};
    KG_TRY(locate(context, arena, model, sites, &problem->system.points));
    KG_TRY(model->variables
               ? kg_problem_take_variables(context, arena, model, problem)
               : take_noise(context, arena, &model->spec, readings, &problem->system.noise));
    KG_TRY(take_columns(context, arena, model, readings, problem));
    size_t *origin = KG_NEW(arena, size_t, n);
    problem->lines = KG_COPY(arena, size_t, sites->lines, n);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < n; i++) {
        origin[i] = i;
    }
    problem->origin = origin;
    kg_note(context, "reading_count",
            "%zu reading%s with %zu coordinate%s, %s; %zu unknown trend term%s.", n, kg_plural(n),
            sites->dimensions, kg_plural(sites->dimensions),
            model->spec.geometry == KRIGO_SPHERE ? "on the sphere" : "in flat space",
            problem->trend.count, kg_plural(problem->trend.count));
    const bool open = model->response->link ? !krigo_model_is_complete(model)
                                            : model->spec.noise == KRIGO_NOISE_FIT;
    KG_TRY(open || model->drops_copies
               ? kg_problem_drop_pasted(context, arena, readings, problem)
               : kg_problem_merge(context, arena, readings->values, problem));
    if (model->variables && model->variables->correlated) {
        KG_TRY(kg_problem_tag_samples(context, arena, sites->samples, false,
                                      model->variables->independent, problem));
    }
    return kg_trend_require_rank(context, &problem->trend, problem->system.points.count,
                                 problem->z.values);
}

krigo_status krigo_counted_readings(krigo_context *context, const krigo_model *model,
                                    const krigo_readings *readings, bool *counted) {
    kg_arena scratch = {0};
    kg_problem problem;
    const krigo_status status = kg_problem_new(context, &scratch, model, readings, &problem);
    for (size_t i = 0; i < readings->sites.count; i++) {
        counted[i] = false;
    }
    for (size_t k = 0; status == KRIGO_OK && k < problem.system.points.count; k++) {
        counted[problem.origin[k]] = true;
    }
    kg_arena_free(&scratch);
    return status;
}

krigo_status kg_targets_new(krigo_context *context, kg_arena *arena, const krigo_model *model,
                            const kg_problem *problem, const krigo_sites *sites,
                            kg_targets *targets) {
    *targets = (kg_targets){.lines = sites->lines};
    KG_TRY(locate(context, arena, model, sites, &targets->points));
    double *f = KG_NEW(arena, double, sites->count * problem->trend.count);
    double *f_low = KG_NEW(arena, double, sites->count * problem->trend.count);
    double *known_mean = KG_NEW(arena, double, sites->count);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_trend_columns(context, &problem->trend, sites, &targets->points, f, f_low));
    targets->mean_error = kg_model_known_mean(model, &targets->points, known_mean);
    targets->f = f;
    targets->f_low = f_low;
    targets->known_mean = known_mean;
    return KRIGO_OK;
}

krigo_status kg_targets_gather(krigo_context *context, kg_arena *arena, const kg_problem *problem,
                               const kg_targets *targets, const size_t *indices, size_t count,
                               kg_targets *gathered) {
    const size_t total = targets->points.count;
    const size_t terms = problem->trend.count;
    size_t *lines = targets->lines ? KG_NEW(arena, size_t, count) : NULL;
    for (size_t i = 0; lines && i < count; i++) {
        lines[i] = targets->lines[indices[i]];
    }
    *gathered = (kg_targets){
        .f = kg_gather_rows(arena, targets->f, total, terms, indices, count),
        .f_low = kg_gather_rows(arena, targets->f_low, total, terms, indices, count),
        .known_mean = kg_gather_rows(arena, targets->known_mean, total, 1, indices, count),
        .mean_error = targets->mean_error,
        .lines = lines,
        .covariance = targets->covariance,
        .prior_error = targets->prior_error};
    return kg_points_gather(context, arena, &targets->points, indices, count, &gathered->points);
}
