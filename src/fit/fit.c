/* A fit searches widely on a cheap task, then climbs the last few steps on the real one. */
#include "fit/fit.h"

#include "base/text.h"
#include "fit/average.h"
#include "fit/limits.h"
#include "fit/parts.h"
#include "fit/referee.h"
#include "fit/residual_tests.h"
#include "fit/sample.h"
#include "fit/starts.h"
#include "fit/verdict.h"
#include "numeric/dense.h"
#include "posterior/certified/certified.h"

#define SMALLEST_SPREAD 1e-100

/* The log-odds of a few trials are drawn toward 0, and so hide variance. With this much added for a
 * single trial, simulated intervals held the true probability most nearly. */
#define HIDDEN_BY_A_TRIAL 4.0

/* A noise variance within this factor of its floor is held up by it. */
#define NEAR_FLOOR 10.0

/* The log-likelihood that may be given up for a noise at which doubles suffice. */
#define PRICE_OF_DOUBLES 2.0

typedef struct {
    krigo_context *context;
    kg_arena *arena;
    const krigo_model *model;
    const krigo_readings *readings;
    const krigo_engine_options *options;
    bool audited;
    bool has_repeats, has_stations;
    bool piled; /* see kg_is_mostly_a_pile() */
    kg_tree tree;
    kg_scales scales;
    kg_contest contest;
    kg_estimate estimate;
    kg_outcome *outcome;

    /* At first on the model's own scale, and then on the best candidate's. */
    kg_problem problem;
    kg_fit_task whole;
} fitter;

static krigo_status choose_engines(fitter *f, const kg_system *system) {
    KG_TRY(kg_engines_for_fit(f->context, system, f->whole.readings != NULL, f->options,
                              &f->scales.engines));
    f->whole.engine = f->scales.engines.whole;
    f->whole.neighbors = f->options->neighbors;
    return KRIGO_OK;
}

/* The variance that the model itself suggests, for values that show none. */
static double stated_variance(const fitter *f) {
    const double variance = f->model->kernel ? kg_kernel_variance(f->model->kernel) : NAN;
    if (variance > 0) {
        return variance;
    }
    double noise = 0;
    for (size_t i = 0; i < f->whole.data.count; i++) {
        noise += kg_noise_variance(&f->problem.system.noise, i) / (double)f->whole.data.count;
    }
    return noise;
}

static krigo_status find_variance(const fitter *f, double *variance) {
    const size_t n = f->whole.data.count;
    const size_t terms = f->problem.trend.count;
    if (n <= kg_max(terms, 1)) {
        return KG_REFUSE(f->context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "A model cannot be fitted to %zu reading%s with %zu unknown trend "
                         "term%s. Give more readings, or state the kernel in full and the noise.",
                         n, kg_plural(n), terms, kg_plural(terms));
    }
    const double size = kg_norm(n, f->problem.z.values + terms * n);
    const double left = kg_norm(n, f->whole.data.z.values + terms * n);
    const bool varies = left > 8 * KG_UNIT * size;
    const double spread = varies                     ? left / sqrt((double)(n - terms))
                          : f->model->response->link ? 1
                                                     : sqrt(stated_variance(f));
    if (spread == 0) {
        return KG_REFUSE(f->context, KRIGO_INVALID_INPUT, KG_FIT,
                         "The values %s, so they say nothing of how the field varies. Check the "
                         "column of values, or state the kernel in full and the noise.",
                         terms > 1 ? "follow the trend exactly" : "are all the same");
    }
    if (spread < SMALLEST_SPREAD) {
        return KG_REFUSE(f->context, KRIGO_INVALID_INPUT, KG_FIT,
                         "The values vary by only %.3g, and a fit needs at least 1e-100. Give "
                         "them in smaller units.",
                         spread);
    }
    *variance = spread * spread;
    for (size_t i = 0; f->model->response == &kg_binomial_response && i < n; i++) {
        *variance += HIDDEN_BY_A_TRIAL / f->whole.readings[i].exposure / (double)n;
    }
    return KRIGO_OK;
}

static bool needs_distances(const kg_kernel *kernel) {
    for (size_t p = 0; kernel && p < kernel->parameter_count; p++) {
        if (kernel->parameters[p].free && kernel->parameters[p].role != KG_VARIANCE) {
            return true;
        }
    }
    return !kernel;
}

static krigo_status take_survey(fitter *f) {
    double variance = 0;
    KG_TRY(find_variance(f, &variance));
    KG_TRY(kg_tree_new(f->context, f->arena, &f->problem.system.points, 16, &f->tree));
    f->scales.made->survey = kg_survey_of(&f->tree, variance);
    if (f->whole.survey->diameter < KG_MIN_LENGTH && needs_distances(f->model->kernel)) {
        return KG_REFUSE(f->context, KRIGO_INVALID_INPUT, KG_FIT,
                         "All readings are at one site, so they say nothing of how the field "
                         "changes with distance. Check the coordinates, or state the kernel's "
                         "length.");
    }
    const kg_survey *survey = f->whole.survey;
    if (f->model->spec.time && survey->extent[survey->dimensions - 1] == 0 &&
        needs_distances(f->model->kernel)) {
        return KG_REFUSE(f->context, KRIGO_INVALID_INPUT, KG_FIT,
                         "All readings are of one time, so they say nothing of how the field "
                         "changes with it. Leave the time out, or state the kernel's lengths.");
    }
    return KRIGO_OK;
}

/* Engines are chosen for a first guess; with no kernel stated, at a smooth one. */
static krigo_status set_tasks(fitter *f) {
    const krigo_model_spec *spec = &f->model->spec;
    kg_kernel kernel;
    kg_parameters guess;
    kg_system system;
    KG_TRY(kg_form_kernel(f->context, &(kg_menu){.spec = spec}, (kg_form){.option[KG_FAMILY] = 2},
                          &kernel));
    kg_start(&f->whole, NULL, f->model->kernel ? f->model->kernel : &kernel, 0, &guess);
    KG_TRY(kg_task_system(f->context, f->arena, &f->whole, &guess, &system));
    KG_TRY(choose_engines(f, &system));
    f->whole.with_prior = !f->model->kernel;
    f->whole.timed = system.covariance->traits.timed;
    kg_scale *own = f->scales.made;
    own->observation = *f->model->observation;
    own->observation.boxcox.power = 1;
    own->problem = f->problem;
    own->whole = f->whole;
    f->scales.spec = spec;
    f->scales.tree = &f->tree;
    f->scales.count = 1;
    KG_TRY(kg_task_sample(f->context, &f->whole, &f->tree, f->scales.engines.sample,
                          f->scales.engines.sample_size, &own->sample));
    return kg_power_is_open(f->model) ? kg_scales_allow_powers(f->context, f->readings, &f->scales)
                                      : KRIGO_OK;
}

/* How many readings are at the place of an earlier one, along these axes. */
static krigo_status count_repeats(const fitter *f, kg_arena *scratch, kg_axes axes, size_t *count) {
    kg_points points = f->problem.system.points;
    size_t *first = KG_NEW(scratch, size_t, points.count);
    KG_TRY(kg_allocated(f->context, scratch));
    KG_TRY(kg_points_project(f->context, scratch, &f->problem.system.points, axes, &points));
    KG_TRY(kg_points_first_alike(f->context, &points, first));
    for (size_t i = 0; i < points.count; i++) {
        *count += first[i] != i;
    }
    return KRIGO_OK;
}

static krigo_status find_repeats(fitter *f) {
    const kg_axes all = kg_all_axes(f->problem.system.points.dimensions);
    size_t repeats = 0, returns = 0;
    kg_arena scratch = {0};
    krigo_status status = count_repeats(f, &scratch, all, &repeats);
    if (status == KRIGO_OK && f->model->spec.time) {
        status = count_repeats(f, &scratch, all >> 1, &returns);
    }
    kg_arena_free(&scratch);
    f->has_repeats = repeats > 0;
    f->has_stations = returns > repeats + f->whole.data.count / 4;
    return status;
}

/* A nugget can be told from a noise that is stated, or that repeats at a site show. */
static krigo_status hold_contest(fitter *f) {
    const krigo_model *model = f->model;
    kg_contest *contest = &f->contest;
    if (model->spec.transform == KRIGO_TRANSFORM_BOXCOX && kg_power_is_open(model) &&
        !f->scales.values) {
        return KG_REFUSE(f->context, KRIGO_INVALID_INPUT, KG_FIT,
                         "Too few of the values differ to say anything of the transform's "
                         "power. Drop the transform.");
    }
    if (kg_power_is_open(model) && model->spec.mean == KRIGO_MEAN_KNOWN) {
        return KG_REFUSE(f->context, KRIGO_INVALID_INPUT, KG_FIT,
                         "A known mean is on the model's scale, and that of a Box–Cox transform is "
                         "not known before its fit. Use the log or the sqrt transform, or a "
                         "constant mean.");
    }
    contest->scales = &f->scales;
    contest->menu =
        (kg_menu){.spec = &model->spec,
                  .survey = f->whole.survey,
                  .stated = model->kernel,
                  .stations = f->has_stations,
                  .non_detects = f->scales.non_detects,
                  .nugget = !model->kernel && !f->whole.engine->has_basis &&
                            ((!f->whole.noise_is_free && !model->response->link) || f->has_repeats),
                  .power = f->scales.values &&
                           !(f->piled && model->spec.transform == KRIGO_TRANSFORM_CHOOSE)};
    const krigo_sites *sites = f->options->probes;
    if (!model->kernel && !f->whole.readings && !model->spec.time && sites &&
        sites->dimensions == model->spec.dimensions) {
        kg_points probes;
        KG_TRY(kg_points_embed(f->context, f->arena, model->spec.geometry, sites, &probes));
        KG_TRY(KG_PART(
            f->context, NULL, 0.02,
            kg_gap_trials(f->context, f->arena, &f->whole, &f->tree, &probes, &contest->gaps)));
    }
    return kg_hold_contest(f->context, contest);
}

/* The exact engine's audit costs one more factoring; another's, nothing beyond the likelihood. */
static krigo_status audit(const fitter *f, const kg_propagated *at, const double *gram) {
    if (!f->audited) {
        return KRIGO_OK;
    }
    if (at->latent.data) {
        kg_note_latent_misfit(f->context, at, f->problem.fitted);
    }
    kg_note(f->context, "kernel_of_field",
            "The kernel describes the field; the noise is that of a reading.");
    if (f->whole.engine->exact) {
        kg_certified *certified = NULL;
        const krigo_status status =
            kg_certified_new(f->context, &f->problem, NULL, NULL, &certified);
        kg_certified_free(certified);
        return status;
    }
    kg_gls gls;
    KG_TRY(kg_gls_new(f->context, f->arena, &at->data, gram, &gls));
    return kg_gls_describe(f->context, &gls, f->whole.engine->id, &f->problem);
}

/* A smaller noise than doubles can prove bounds for is kept only where the readings call for it. */
static krigo_status settle_floor(fitter *f, kg_fitted *fit) {
    const size_t n = f->whole.data.count;
    const kg_engine *engine = f->scales.engines.conditions;
    kg_fit_task raised = f->whole;
    kg_fitted safer = *fit;
    raised.noise_floor = kg_least_noise_for_doubles(n, engine);
    if (kg_is_below_doubles(&fit->guess, f->whole.noise_is_free, n, engine)) {
        const krigo_status status =
            KG_PART(f->context, NULL, 0.2, kg_climb(f->context, &raised, &safer));
        KG_TRY(status == KRIGO_UNRELIABLE ? KRIGO_OK : status);
        if (status != KRIGO_OK || safer.log_likelihood < fit->log_likelihood - PRICE_OF_DOUBLES) {
            return KRIGO_OK;
        }
    }
    f->whole = raised;
    *fit = safer;
    return KRIGO_OK;
}

/* Readings of a smooth field without noise lie far closer to it than the least noise allows. The
 * likelihood makes up for that by shrinking the whole covariance, and the sd away from the readings
 * with it. Scaling it back leaves every mean as it is. At the likeliest scale the misfit equalled
 * its degrees of freedom. */
static void restore_variance(fitter *f, kg_fitted *fit) {
    const krigo_model_spec *spec = &f->model->spec;
    const bool scales =
        f->whole.noise_is_free || (spec->noise == KRIGO_NOISE_SD && spec->noise_sd == 0);
    const double variance = kg_kernel_variance(&fit->guess.kernel);
    const double noise = pow(fit->guess.noise.value, 2) + kg_kernel_nugget(&fit->guess.kernel);
    const double factor = f->whole.survey->variance / variance;
    if (f->model->kernel || !scales || f->whole.readings ||
        !(noise > 0 && noise < NEAR_FLOOR * f->whole.noise_floor * variance) || factor <= 1) {
        return;
    }
    kg_rescale(&fit->guess, factor);
    const double freedom = (double)kg_likelihood_freedom(f->whole.method, &f->whole.data);
    fit->log_likelihood -= freedom * (log(factor) + 1 / factor - 1) / 2;
    for (size_t k = 0; k < f->whole.data.z.width * f->whole.data.z.width; k++) {
        fit->gram[k] /= factor;
    }
    f->estimate.raised = factor;
    kg_note(f->context, "variance_raised",
            "The likeliest variance is %.3g times smaller than the readings' own, so it was "
            "raised to theirs, lest the sd be too small away from them.",
            factor);
}

static krigo_status maximise(fitter *f, kg_fitted *fit) {
    KG_TRY(KG_PART(f->context, NULL, 0.75, hold_contest(f)));
    const kg_candidate *best = f->contest.best;
    f->problem = best->scale->problem;
    f->whole = kg_candidate_task(best);
    *fit = best->fit;
    fit->evaluations = f->contest.evaluations;
    if (f->scales.engines.fallback) {
        KG_TRY(kg_check_basis(f->context, &f->whole, f->scales.engines.fallback, &fit->guess));
    }
    KG_TRY(KG_PART(f->context, NULL, 0.4, kg_climb(f->context, &f->whole, fit)));
    KG_TRY(settle_floor(f, fit));
    restore_variance(f, fit);
    return KRIGO_OK;
}

static krigo_status complete_model(const fitter *f, const kg_fitted *fit, kg_estimate *estimate,
                                   krigo_model **fitted) {
    krigo_model_spec spec = f->model->spec;
    const kg_parameters *guess = &fit->guess;
    estimate->count = kg_free_row_count(guess);
    estimate->information = fit->information;
    estimate->kernel_chosen = !f->model->kernel;
    estimate->transform_chosen =
        spec.transform == KRIGO_TRANSFORM_CHOOSE || f->model->estimate.transform_chosen;
    estimate->family_chosen = f->model->estimate.family_chosen;
    estimate->min_chosen = f->model->estimate.min_chosen;
    spec.family_parameter = guess->shape.value;
    KG_TRY(kg_fit_limits(f->context, &f->whole, fit, &estimate->limits));
    for (size_t row = 0; row < kg_row_count(guess); row++) {
        estimate->fitted[row] = kg_row(guess, row)->free;
    }
    estimate->boxcox = f->model->estimate.boxcox;
    if (f->contest.transformed) {
        spec.transform = KRIGO_TRANSFORM_BOXCOX;
        estimate->boxcox = f->scales.boxcox;
        estimate->boxcox.power = f->contest.best->scale->observation.boxcox.power;
        estimate->power_limits = f->contest.power_limits;
    } else if (estimate->transform_chosen) {
        spec.transform = KRIGO_TRANSFORM_NONE;
    }
    spec.kernel = kg_format_as_stated(f->arena, guess);
    KG_TRY(kg_allocated(f->context, f->arena));
    if (spec.noise == KRIGO_NOISE_FIT) {
        spec.noise = KRIGO_NOISE_SD;
        spec.noise_sd = guess->noise.value;
        kg_note_common_noise(f->context, spec.noise_sd);
    }
    KG_TRY(kg_model_of_fit(f->context, &spec, estimate, fitted));
    if ((*fitted)->observation->scale && !(*fitted)->response->link) {
        kg_note(f->context, "noise_transformed", "It is that of %s.",
                (*fitted)->observation->scale);
    }
    return KRIGO_OK;
}

static krigo_status test_residuals(fitter *f, const kg_propagated *at) {
    const kg_candidate *plainest = at->latent.data ? NULL : kg_plainest_rival(&f->contest);
    const size_t n = f->whole.data.count, terms = f->problem.trend.count;
    kg_system plain;
    KG_TRY(plainest ? kg_task_system(f->context, f->arena, &f->whole, &plainest->fit.guess, &plain)
                    : KRIGO_OK);
    const kg_examination exam = {&f->model->spec,
                                 &f->problem,
                                 at,
                                 kg_norm(n, f->whole.data.z.values + terms * n) /
                                     sqrt((double)(n - terms)),
                                 f->model->estimate.family_chosen,
                                 f->readings->values,
                                 f->contest.menu.power || f->piled,
                                 f->contest.transformed || f->model->observation->scale,
                                 plainest ? &plain : NULL,
                                 NULL};
    return kg_test_residuals(f->context, &exam, &f->estimate.spread, &f->outcome->wildness);
}

/* Gives f->problem the guess, and checks its likelihood. That is found anew unless the search has
 * left one for this very problem. */
static krigo_status conclude(fitter *f, kg_fitted *fit, kg_propagated *at) {
    const kg_fit_task *task = &f->whole;
    const double n = (double)task->data.count;
    kg_mute(f->context);
    const krigo_status status = kg_task_at(f->context, f->arena, task, NULL, &fit->guess,
                                           fit->pseudo, task->engine->exact ? 1e-5 : 1e-4 * n, at);
    kg_unmute(f->context);
    if (status == KRIGO_UNRELIABLE) {
        return KG_REFUSE(f->context, status, KG_VALIDITY, "%s", krigo_message(f->context));
    }
    KG_TRY(status);
    f->problem.system = at->system;
    KG_TRY(task->readings ? kg_adopt_pseudo(f->context, f->arena, at, &f->problem) : KRIGO_OK);
    if (task->readings || !fit->gram) {
        const size_t width = task->data.z.width;
        kg_likelihood likelihood = {.gram = fit->gram = KG_NEW(f->arena, double, (width * width))};
        KG_TRY(kg_allocated(f->context, f->arena));
        KG_TRY(kg_likelihood_by(f->context, task, task->engine, at, &likelihood));
        fit->log_likelihood = likelihood.value;
    }
    KG_TRY(
        kg_check_likelihood(f->context, task, f->scales.engines.referee, at, fit->log_likelihood));
    f->outcome->summary = (krigo_fit_summary){.log_likelihood = fit->log_likelihood,
                                              .engine = task->engine->id,
                                              .iterations = fit->evaluations,
                                              .converged = fit->ending == KG_CONVERGED};
    return audit(f, at, fit->gram);
}

static krigo_status fit_model(fitter *f, krigo_model **fitted) {
    kg_fitted fit = {0};
    KG_TRY(take_survey(f));
    KG_TRY(set_tasks(f));
    KG_TRY(find_repeats(f));
    f->piled = !f->whole.readings && kg_is_mostly_a_pile(f->readings);
    const krigo_status status = maximise(f, &fit);
    if (status != KRIGO_OK && status != KRIGO_CANCELLED && status != KRIGO_FAILED) {
        return KG_REFUSE(f->context, status, KG_VALIDITY, "%s", krigo_message(f->context));
    }
    KG_TRY(status);
    kg_propagated at;
    KG_TRY(KG_PART(f->context, NULL, 0.2, conclude(f, &fit, &at)));
    kg_report_contest(f->context, &f->contest);
    kg_report_search(f->context, &f->whole, &fit, f->has_repeats);
    KG_TRY(KG_PART(f->context, NULL, 0.4, test_residuals(f, &at)));
    KG_TRY(KG_PART(f->context, NULL, 0.9,
                   kg_find_average(f->context, &f->contest, &f->whole, &fit, &f->estimate)));
    return complete_model(f, &fit, &f->estimate, fitted);
}

static krigo_status score_model(fitter *f, krigo_model **fitted) {
    KG_TRY(choose_engines(f, &f->problem.system));
    kg_fitted stated = {.guess = f->model->table};
    kg_propagated at;
    KG_TRY(conclude(f, &stated, &at));
    kg_note(f->context, "nothing_fitted",
            "The model is stated in full, so nothing was fitted; its log-likelihood is %.2f.",
            stated.log_likelihood);
    return kg_model_copy(f->context, f->model, fitted);
}

static krigo_status fit_or_score(fitter *f, krigo_model **fitted) {
    const krigo_model *model = f->model;
    KG_TRY(kg_problem_new(f->context, f->arena, model, f->readings, &f->problem));
    f->whole = (kg_fit_task){.system = f->problem.system,
                             .readings = f->problem.data,
                             .response = model->response,
                             .shape = model->table.shape,
                             .survey = &f->scales.made->survey,
                             .method = model->spec.method,
                             .noise_is_free = model->spec.noise == KRIGO_NOISE_FIT,
                             .arena = f->arena};
    KG_TRY(kg_detrend(f->context, f->arena, f->problem.system.points.count, &f->problem.z,
                      &f->whole.data));
    const krigo_status status =
        krigo_model_is_complete(model) ? score_model(f, fitted) : fit_model(f, fitted);
    /* A trend that runs off to infinity leaves some readings without weight, whatever fails first.
     */
    return status == KRIGO_UNRELIABLE && f->whole.readings && f->problem.trend.count > 1
               ? kg_refuse_unsettled(f->context, model->response, f->problem.z.width)
               : status;
}

krigo_status kg_fit_one_family(const kg_fit_call *call, const krigo_model *model,
                               krigo_model **fitted, kg_outcome *outcome) {
    kg_arena scratch = {0};
    fitter f = {.context = call->context,
                .arena = &scratch,
                .model = model,
                .readings = call->readings,
                .options = call->options,
                .audited = call->audited,
                .outcome = outcome};
    const krigo_status status = fit_or_score(&f, fitted);
    kg_arena_free(&scratch);
    return status;
}
