/* From the members' slopes to the gradient in the data's units. Under a transform g a member's mean
 * is E g(Z), which moves with the forecast's variance and its local spread as well as with its
 * centre. So those are followed a short way along their tangents, and the mean is differenced. */
#include "krigo/parts.h"

#include "analysis/parts/slopes.h"
#include "base/text.h"
#include "covariance/difference.h"

/* The rule for the variance has so many cells over ± so many sds. */
enum { CELLS = 200, REACH = 10 };

typedef struct {
    double variance, with_field;
} tangent;

typedef struct {
    const krigo_posterior *posterior;
    kg_forecasts all; /* with the field's moments under the members so far */
    kg_tally tally;
    bool of_reading, bent, with_sd;
    tangent *leading; /* the first member's Var Z and Cov(Z, D), by target and coordinate */
    kg_pooled *pooled;
    bool rough;
} job;

typedef struct {
    const job *j;
    const kg_member *member;
    size_t k, coordinate;
    kg_member_slopes slopes;
} line;

/* The member's forecast at a `distance` from target i, and the factor on its error. */
static kg_forecast forecast_along(const line *l, size_t i, double distance, kg_student *factor) {
    const kg_forecasts *all = &l->j->all;
    const krigo_model *model = all->model;
    const kg_spread *spread = l->j->posterior->spread;
    const size_t first = kg_first_member(model);
    kg_displaced moved;
    kg_displace(model->spec.geometry, l->coordinate, &l->member->field.points, i, distance, &moved);
    const kg_nearby_errors near = kg_spread_near(
        spread ? kg_spread_at(spread, all->variables, i) : NULL, &moved.point, 0, NULL);
    const tangent leading = l->j->leading[i * model->spec.dimensions + l->coordinate];
    double mean = l->slopes.level.mean[i] + distance * l->slopes.moments.mean[i];
    double own = fmax(l->slopes.level.variance[i] + 2 * distance * l->slopes.with_field[i], 0);
    double firsts = fmax(leading.variance + 2 * distance * leading.with_field, 0);
    kg_forecasts one = {.model = model,
                        .count = 1,
                        .noise_sd = all->noise_sd ? all->noise_sd + i : NULL,
                        .exposure = all->exposure ? all->exposure + i : NULL,
                        .variables = all->variables ? all->variables + i : NULL,
                        .nearby = &near};
    one.members[first].variance = &firsts;
    one.members[l->k] = (kg_moments){.mean = &mean, .variance = &own};
    *factor = kg_error_factor(&one, 0);
    return (kg_forecast){
        1, factor->freedom, {kg_component_at(&one, l->k, 0, factor->scale, l->j->of_reading)}};
}

/* Of g′(Z)·D, for Z and D jointly normal. Each cell has the mean of g′ over it, which may jump. */
static double bent_variance(const kg_observation *g, kg_mean_sd z, double slope, double variance,
                            double covariance) {
    const double along = covariance / z.sd, rest = fmax(variance - along * along, 0);
    const double width = 2.0 * REACH / CELLS;
    kg_pooled pooled = {0};
    double below = kg_to_data_units(g, z.mean - REACH * z.sd);
    for (int cell = 0; cell < CELLS; cell++) {
        const double middle = (cell + 0.5) * width - REACH;
        const double above = kg_to_data_units(g, z.mean + (middle + width / 2) * z.sd);
        const double rate = (above - below) / (width * z.sd);
        kg_pool(&pooled, kg_normal_density(middle), rate * (slope + along * middle),
                rate * rate * rest);
        below = above;
    }
    return pooled.squares / pooled.weight;
}

static void take_target(const line *l, size_t i, kg_pooled *pooled) {
    double slope = l->slopes.moments.mean[i], variance = 0;
    const krigo_model *model = l->member->posterior->model;
    const kg_observation *g = kg_model_at(model, l->j->all.variables, i)->observation;
    kg_student factor;
    if (l->j->with_sd) {
        const kg_forecast here = forecast_along(l, i, 0, &factor);
        const double widening = kg_student_variance(factor), centre = here.each->centre;
        variance = widening * l->slopes.moments.variance[i];
        /* At an exact reading the cells still need a width. */
        const double sd = fmax(sqrt(kg_component_variance(here.each, here.freedom)),
                               KG_SHORT_WAY * fabs(centre) + l->slopes.way * sqrt(variance));
        if (kg_is_bent(g) && sd > 0) {
            variance = bent_variance(g, (kg_mean_sd){centre, sd}, slope, variance,
                                     widening * l->slopes.with_field[i]);
        }
    }
    if (kg_is_bent(g)) {
        const double way = l->slopes.way;
        const kg_forecast ahead = forecast_along(l, i, way, &factor);
        const kg_forecast behind = forecast_along(l, i, -way, &factor);
        slope = (kg_forecast_moments(&ahead).mean - kg_forecast_moments(&behind).mean) / (2 * way);
    }
    kg_pool(pooled, l->j->all.model->members[l->k].weight, slope,
            l->slopes.rough[i] ? INFINITY : variance);
}

static krigo_status take_line(krigo_context *context, kg_arena *scratch, job *j, line l) {
    const size_t t = j->all.count, dimensions = j->all.model->spec.dimensions;
    KG_TRY(
        kg_slopes_along(context, scratch, l.member, l.coordinate, j->bent, &l.slopes, &j->tally));
    l.slopes.level = l.slopes.level.mean ? l.slopes.level : j->all.members[l.k];
    for (size_t i = 0; i < t; i++) {
        j->rough |= l.slopes.rough[i];
        if (l.k == kg_first_member(j->all.model) && (j->bent || j->with_sd)) {
            j->leading[i * dimensions + l.coordinate] =
                (tangent){l.slopes.level.variance[i], l.slopes.with_field[i]};
        }
    }
#pragma omp parallel for num_threads(kg_threads_for(context, t))
    for (size_t i = 0; i < t; i++) {
        take_target(&l, i, &j->pooled[i * dimensions + l.coordinate]);
    }
    return KRIGO_OK;
}

static krigo_status take_member(krigo_context *context, kg_arena *scratch, const kg_member *member,
                                size_t k, void *data) {
    job *j = data;
    const size_t dimensions = j->all.model->spec.dimensions;
    if (j->bent || j->with_sd) {
        KG_TRY(KG_PART(context, NULL, 0.1,
                       kg_functional_moments(context, member, &member->field, &j->all.members[k],
                                             &(kg_tally){0})));
    }
    for (size_t c = 0; c < dimensions; c++) {
        const krigo_status status =
            KG_PART(context, NULL, kg_next(1, dimensions - c),
                    take_line(context, scratch, j,
                              (line){.j = j, .member = member, .k = k, .coordinate = c}));
        kg_arena_free(scratch);
        KG_TRY(status);
    }
    return KRIGO_OK;
}

static void note_gradient(krigo_context *context, const job *j, bool overflowed) {
    const krigo_model *model = j->all.model;
    kg_note(context, "predicts_gradient",
            "The results are the slopes of the mean along each coordinate%s%s.",
            model->spec.geometry == KRIGO_SPHERE ? ", first per km east and north" : "",
            model->spec.covariate_count ? ", with the covariates held" : "");
    kg_note_forecasts(context, model, j->of_reading);
    if (j->with_sd && j->rough) {
        kg_note(context, "field_too_rough",
                "Under this kernel the field is too rough to have a slope at a point, though its "
                "mean has one, so the slope's sd is infinite. If the quantity is smooth, give "
                "--kernel matern32 or a smoother one.");
    }
    if (overflowed) {
        kg_note_overflow(context);
    }
}

static krigo_status predict_gradient(krigo_context *context, kg_arena *scratch,
                                     const krigo_sites *sites, job *j, double *gradient,
                                     double *sd) {
    const krigo_model *model = j->posterior->model;
    const size_t count = sites->count * model->spec.dimensions;
    for (size_t v = 0; krigo_model_variable(model, v); v++) {
        j->bent |= kg_is_bent(krigo_model_variable(model, v)->observation);
    }
    j->leading = KG_NEW(scratch, tangent, count);
    j->pooled = KG_NEW(scratch, kg_pooled, count);
    j->tally.of_reading = j->of_reading;
    KG_TRY(kg_mixture_locate(context, scratch, j->posterior, sites, NULL, &j->all, &j->tally));
    KG_TRY(kg_for_members(context, j->posterior, sites, kg_first_member(model), model->member_count,
                          take_member, j));
    bool overflowed = false;
    for (size_t k = 0; k < count; k++) {
        overflowed |= !isfinite(j->pooled[k].mean);
        gradient[k] = isfinite(j->pooled[k].mean) ? j->pooled[k].mean : NAN;
        if (sd) {
            sd[k] = kg_pooled_sd(j->pooled[k]);
        }
    }
    note_gradient(context, j, overflowed);
    kg_functional_finish(context, j->posterior, sites->count, j->tally);
    return KRIGO_OK;
}

krigo_status krigo_predict_gradient(krigo_context *context, const krigo_posterior *posterior,
                                    const krigo_sites *targets, krigo_quantity of, double *gradient,
                                    double *sd) {
    KG_TRY(kg_check_request(context, &(krigo_predictions){.of = of}));
    KG_TRY(kg_require_parts(context, posterior, "A gradient"));
    job j = {.posterior = posterior,
             .of_reading = krigo_describes_reading(posterior->model, of),
             .with_sd = sd != NULL};
    kg_arena scratch = {0};
    const krigo_status status = KG_PART(
        context, "predicting", 1, predict_gradient(context, &scratch, targets, &j, gradient, sd));
    kg_arena_free(&scratch);
    return status;
}
