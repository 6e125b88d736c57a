#include "posterior/mixture/predictions.h"

#include "base/tasks.h"
#include "base/text.h"
#include "posterior/mixture/scores.h"

#include <string.h>

enum { TARGETS_A_TASK = 512 };

kg_forecasts kg_forecasts_new(kg_arena *arena, const krigo_model *model, size_t count) {
    kg_forecasts all = {.model = model, .count = count, .members[0] = kg_moments_new(arena, count)};
    for (size_t k = 1; k < model->member_count; k++) {
        all.members[k] = all.members[0];
        all.members[k].mean = KG_NEW(arena, double, count);
        all.members[k].variance = KG_NEW(arena, double, count);
    }
    return all;
}

bool krigo_describes_reading(const krigo_model *model, krigo_quantity of) {
    return of == KRIGO_OF_DEFAULT ? model->noise_fitted && !model->response->link
                                  : of == KRIGO_OF_READING;
}

/* Where a fit has raised the variance, the likeliest one still holds at the readings, and the
 * raised one holds far from all. In between the factor follows the logarithm of the forecast's
 * variance. */
static double lowering(const krigo_model *member, double raised, double variance) {
    const kg_traits *traits = &member->covariance->traits;
    const double least = pow(member->spec.noise_sd, 2) + traits->nugget;
    const double nearness = log(traits->variance / variance) / log(traits->variance / least);
    return pow(raised, -fmin(fmax(nearness, 0), 1) / 2);
}

static kg_student joint_factor(const kg_forecasts *all, size_t i) {
    const kg_joint_estimate *joint = all->model->estimate.joint;
    const size_t v = all->variables[i];
    const double variance = all->members->variance[i] + pow(all->model->spec.noise_sds[v], 2);
    const kg_student local = all->nearby
                                 ? kg_local_error(joint->spread[v], all->nearby[i], variance)
                                 : (kg_student){1, INFINITY};
    return joint->freedom[v] > 0 ? (kg_student){local.scale * joint->widening[v],
                                                fmin(local.freedom, joint->freedom[v])}
                                 : local;
}

kg_student kg_error_factor(const kg_forecasts *all, size_t i) {
    const kg_estimate *estimate = &all->model->estimate;
    if (estimate->joint) {
        return joint_factor(all, i);
    }
    const double freedom = estimate->freedom;
    const size_t first = kg_first_member(all->model);
    const krigo_model *member = all->model->members[first].model;
    const double variance =
        all->members[first].variance[i] + member->spec.noise_sd * member->spec.noise_sd;
    kg_student factor = all->nearby ? kg_local_error(estimate->spread, all->nearby[i], variance)
                                    : (kg_student){1, INFINITY};
    factor.scale *= estimate->raised > 0 ? lowering(member, estimate->raised, variance) : 1;
    factor.freedom = freedom > 0 && freedom < factor.freedom ? freedom : factor.freedom;
    /* Student's noise has a tail of its own. */
    return member->response->owns_noise ? (kg_student){sqrt(kg_student_variance(factor)), INFINITY}
                                        : factor;
}

kg_component kg_component_at(const kg_forecasts *all, size_t k, size_t i, double scale,
                             bool of_reading) {
    const krigo_model *member = kg_model_at(all->model->members[k].model, all->variables, i);
    const kg_observation *observation = member->observation;
    const double mean = all->members[k].mean[i];
    double noise = all->noise_sd ? all->noise_sd[i] : NAN;
    if (isnan(noise) && member->spec.noise == KRIGO_NOISE_SD) {
        noise = scale * member->spec.noise_sd;
    }
    const double gaussian = kg_includes_noise(all->model, of_reading) ? noise : 0;
    const kg_response *response = member->response;
    const kg_law law = {response, member->table.shape.value, response->owns_noise ? noise : 0,
                        kg_exposure_at(all, i)};
    return (kg_component){observation, all->model->members[k].weight, mean,
                          sqrt(scale * scale * all->members[k].variance[i] + gaussian * gaussian),
                          of_reading && response != &kg_normal_response ? law : (kg_law){0}};
}

void kg_forecast_at(const kg_forecasts *all, size_t i, bool of_reading, kg_forecast *forecast) {
    const kg_student factor = kg_error_factor(all, i);
    forecast->count = 0;
    forecast->freedom = factor.freedom;
    for (size_t k = kg_first_member(all->model); k < all->model->member_count; k++) {
        forecast->each[forecast->count++] = kg_component_at(all, k, i, factor.scale, of_reading);
    }
}

krigo_status kg_check_request(krigo_context *context, const krigo_predictions *out) {
    const bool shares = out->share_above || out->share_lower || out->share_upper;
    if ((unsigned)out->of > KRIGO_OF_READING) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                         "Results are of the field or of a reading. Ask for one of the two.");
    }
    if ((out->above || shares) && isnan(out->threshold)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                         "The threshold is not a number. Give the limit in the data's units.");
    }
    for (size_t q = 0; q < out->quantile_count; q++) {
        if (!(out->levels[q] > 0 && out->levels[q] < 1)) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                             "There is no quantile at %g. Give levels between 0 and 1, such as "
                             "0.05 for 5%%.",
                             out->levels[q]);
        }
    }
    if (out->block || out->regions ? out->observed != NULL : shares) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                         "Scores are for readings at points, and shares for blocks or zones. Ask "
                         "for what the targets have.");
    }
    return KRIGO_OK;
}

typedef struct {
    const kg_forecasts *all;
    const krigo_predictions *out;
    bool of_reading;
    const double *deviates; /* the normal quantile of each level */
    bool *overflowed;       /* by task */
} job;

/* What has overflowed is left empty. */
static void put(double *column, size_t i, double value, bool *overflowed) {
    if (column) {
        column[i] = isinf(value) ? NAN : value;
        *overflowed |= isinf(value) != 0;
    }
}

static void write_scores(const kg_forecast *reading, size_t i, const krigo_predictions *out,
                         double exposure, double mean, bool *overflowed) {
    const double value = out->observed[i] / exposure;
    const double other = out->observed_other_ends ? out->observed_other_ends[i] / exposure : value;
    const double from = fmin(value, other), to = fmax(value, other);
    const kg_forecast_scores scores = kg_forecast_score(reading, from, to);
    put(out->error, i, (mean < from ? from : mean > to ? to : mean) - mean, overflowed);
    put(out->crps, i, scores.crps, overflowed);
    put(out->interval_score, i, scores.interval_score, overflowed);
    put(out->covered, i, scores.covered, overflowed);
    put(out->rank_span, i, scores.rank_span, overflowed);
    if (out->normal_score) {
        out->normal_score[i] = scores.normal_score;
    }
    if (out->log_score) {
        out->log_score[i] = scores.log_score;
    }
}

static void write_bounds(const kg_forecasts *all, size_t i, const krigo_predictions *out) {
    const kg_moments *bounds = all->members;
    if (out->mean_bound) {
        out->mean_bound[i] = bounds->mean_bound[i];
    }
    if (out->variance_bound) {
        out->variance_bound[i] = bounds->variance_bound[i];
    }
}

static void write_target(const job *j, size_t i, bool *overflowed) {
    const krigo_predictions *out = j->out;
    kg_forecast both[2];
    kg_mean_sd moments[2] = {0};
    for (int of = 0; of < 2; of++) {
        kg_forecast_at(j->all, i, of, &both[of]);
        if ((of ? out->sd_obs : out->sd) || (of == j->of_reading && (out->mean || out->error))) {
            moments[of] = kg_forecast_moments(&both[of]);
        }
    }
    const kg_forecast *forecast = &both[j->of_reading];
    put(out->mean, i, moments[j->of_reading].mean, overflowed);
    put(out->sd, i, moments[0].sd, overflowed);
    put(out->sd_obs, i, moments[1].sd, overflowed);
    double *const columns[] = {out->lower, out->median, out->upper};
    for (int c = 0; c < 3; c++) {
        put(columns[c], i, columns[c] ? kg_forecast_quantile(forecast, (c - 1) * KG_Z95) : 0,
            overflowed);
    }
    put(out->above, i, out->above ? kg_forecast_above(forecast, out->threshold) : 0, overflowed);
    for (size_t q = 0; q < out->quantile_count; q++) {
        put(out->quantiles[q], i, kg_forecast_quantile(forecast, j->deviates[q]), overflowed);
    }
    if (out->observed) {
        write_scores(&both[1], i, out, kg_exposure_at(j->all, i), moments[j->of_reading].mean,
                     overflowed);
    }
    write_bounds(j->all, i, out);
}

static bool write_some(const void *data, size_t index, void *workspace) {
    (void)workspace;
    const job *j = data;
    bool overflowed = false;
    for (size_t i = index * TARGETS_A_TASK; i < kg_min((index + 1) * TARGETS_A_TASK, j->all->count);
         i++) {
        write_target(j, i, &overflowed);
    }
    j->overflowed[index] = overflowed;
    return true;
}

void kg_note_overflow(krigo_context *context) {
    kg_note(context, "results_overflow",
            "At some targets the logarithm is so large or so uncertain that results pass the "
            "range of doubles, and are left empty. Leave out targets far from every reading; a "
            "stated variance or noise must be that of the logarithm.");
}

static krigo_status write_all(krigo_context *context, kg_arena *scratch, const kg_forecasts *all,
                              const krigo_predictions *out) {
    const size_t tasks = (all->count + TARGETS_A_TASK - 1) / TARGETS_A_TASK;
    double *deviates = KG_NEW(scratch, double, out->quantile_count);
    const job j = {all, out, !out->block && krigo_describes_reading(all->model, out->of), deviates,
                   KG_NEW(scratch, bool, tasks)};
    KG_TRY(kg_allocated(context, scratch));
    for (size_t q = 0; q < out->quantile_count; q++) {
        deviates[q] = kg_normal_quantile(out->levels[q]);
    }
    KG_TRY(kg_tasks_run(context, &(kg_tasks){.count = tasks, .run = write_some, .data = &j}));
    if (memchr(j.overflowed, true, tasks)) {
        kg_note_overflow(context);
    }
    return KRIGO_OK;
}

krigo_status kg_write_predictions(krigo_context *context, const kg_forecasts *all,
                                  const krigo_predictions *out) {
    kg_arena scratch = {0};
    const krigo_status status = write_all(context, &scratch, all, out);
    kg_arena_free(&scratch);
    return status;
}

void kg_note_forecasts(krigo_context *context, const krigo_model *model, bool of_reading) {
    if (model->response->link) {
        kg_note(context, "predicts_rate",
                "The field is the %s%s, and a reading is a count over its %s.",
                model->response == &kg_binomial_response ? "probability" : "rate",
                model->noise_fitted ? ", with the fine variation that was fitted as noise" : "",
                model->response == &kg_binomial_response ? "trials" : "exposure");
    } else if (model->noise_fitted && of_reading) {
        kg_note(context, "noise_counted",
                "The fitted noise may be real variation on a finer scale than the sampling, so it "
                "counts; if it is the instrument's, use --of field.");
    }
    kg_note_scale(context, model->observation);
    if (model->member_count > 1) {
        const size_t count = krigo_model_members(model);
        kg_note(context, "members_averaged",
                "The uncertainty of the fit is included, by an average over %zu model%s.", count,
                kg_plural(count));
    } else if (model->estimate.joint && model->estimate.joint->freedom[0] > 0) {
        kg_note(context, "variables_uncertain",
                "The uncertainty of each variable's trend and variance is included, and an "
                "allowance for that of the correlations. The kernel's shape and the transforms are "
                "taken as known.");
    } else if (model->estimate.freedom > 0) {
        kg_note(context, "scale_uncertain",
                "The best model serves alone, with the uncertainty of its variance.");
    } else if (model->fitted) {
        kg_note(context, "parameters_known", "The best parameters are taken as known.");
    }
}
