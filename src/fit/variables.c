/* Each variable is first fitted by itself, which settles its transform and suggests structures.
 * Those are then fitted to all variables together. */
#include "fit/variables.h"

#include "engine/policy.h"
#include "fit/structures.h"
#include "fit/variables_sample.h"
#include "fit/variables_tests.h"
#include "krigo/predict.h"
#include "model/problem_variables.h"

#include <string.h>

/* A variable's own fit gives only a start, for which so many readings do. */
enum { OWN_READINGS = 2000, OWN_READINGS_IN_TIME = 4096 };

/* A step costs about n·p² for p parameters. This many take a second or so. */
#define MOST_WORK 3e8
enum { LEAST_SAMPLE = 4000, MOST_SAMPLE = 100000, MOST_SAMPLE_IN_TIME = 16384 };

typedef struct {
    const kg_fit_call *call;
    krigo_context *context;
    kg_arena *arena;
    const krigo_model *model;
    size_t m;
    size_t counts[KRIGO_MAX_VARIABLES];
    krigo_model *own[KRIGO_MAX_VARIABLES];
    kg_wild_alone wild[KRIGO_MAX_VARIABLES];
    kg_joint_estimate joint;
    krigo_model *start; /* whose units the problem has */
    kg_problem problem;
    kg_joint_task task;
    double floor; /* the noise variance that a fitted noise comes on top of */
} fitter;

/* What the default model would make of a variable alone cannot be done beside others. */
static krigo_status judge_own(fitter *f, size_t v, const krigo_readings *own,
                              const kg_wildness *wild) {
    const krigo_model *model = f->own[v];
    const char *name = f->model->spec.variable_names[v];
    const kg_label row = kg_row_name(own->sites.lines, wild->row);
    f->wild[v] = (kg_wild_alone){row, own->values[wild->row], wild->worst};
    if (model->estimate.family_chosen && model->response->owns_noise) {
        return KG_REFUSE(f->context, KRIGO_INVALID_INPUT, KG_FIT,
                         "The reading of '%.60s' on %s (%g) is wild, and would spoil the maps, "
                         "since several variables take no Student's noise. Correct or remove it; "
                         "if it is real, give --family gaussian.",
                         name, row.text, own->values[wild->row]);
    }
    if (model->estimate.min_chosen) {
        return KG_REFUSE(
            f->context, KRIGO_INVALID_INPUT, KG_FIT,
            "The variable '%.60s' is often 0, and a minimum must hold for all variables. If none "
            "can be "
            "negative, give --min 0; or to take it as plain numbers, --family gaussian.",
            name);
    }
    if (model->estimate.family_chosen) {
        return KG_REFUSE(
            f->context, KRIGO_INVALID_INPUT, KG_FIT,
            "The variable '%.60s' is always 0 or 1, which several variables cannot model. Map it "
            "alone, or to take it as plain numbers, give --family gaussian.",
            name);
    }
    return KRIGO_OK;
}

static krigo_status fit_each(fitter *f) {
    for (size_t v = 0; v < f->m; v++) {
        krigo_readings own;
        KG_TRY(kg_sample_variables(f->context, f->arena, &f->model->spec, f->call->readings, v,
                                   f->model->spec.time ? OWN_READINGS_IN_TIME : OWN_READINGS,
                                   &own));
        const kg_fit_call call = {f->context, &own, &(krigo_engine_options){0}, false};
        kg_outcome outcome = {0};
        kg_mute(f->context);
        const krigo_status status =
            KG_PART(f->context, NULL, kg_next(1, f->m - v),
                    kg_fit_one_variable(&call, f->model->variables->each[v], &f->own[v], &outcome));
        kg_unmute(f->context);
        if (status != KRIGO_OK && status != KRIGO_FAILED && status != KRIGO_CANCELLED) {
            return KG_REFUSE(f->context, status, KG_FIT, "For '%.60s': %s",
                             f->model->spec.variable_names[v], krigo_message(f->context));
        }
        KG_TRY(status);
        KG_TRY(judge_own(f, v, &own, &outcome.wildness));
        f->joint.boxcox[v] = f->own[v]->estimate.boxcox;
    }
    return KRIGO_OK;
}

/* From the model's scales into the problem's units with the power −1, and back with 1. */
static void rescale(const fitter *f, double power, kg_joint_guess *guess) {
    const double *units = f->start->variables->units;
    for (size_t s = 0; s <= guess->lmc.count; s++) {
        kg_among *b = s < guess->lmc.count ? &guess->lmc.b[s] : &guess->noise;
        for (size_t k = 0; k < f->m * f->m; k++) {
            b->at[k / f->m][k % f->m] *= pow(units[k / f->m] * units[k % f->m], power);
        }
    }
}

/* The complete model of a guess on the model's scales. */
static krigo_status model_of(fitter *f, kg_joint_guess guess, krigo_model **model) {
    krigo_model_spec spec = f->model->spec;
    double sds[KRIGO_MAX_VARIABLES];
    for (size_t v = 0; v < f->m; v++) {
        sds[v] = sqrt(guess.noise.at[v][v]);
    }
    f->joint.noise_fitted = guess.noise.open;
    for (size_t k = 0; guess.noise.open && k < f->m * f->m; k++) {
        const size_t a = k / f->m, b = k % f->m;
        f->joint.correlation.at[a][b] = a == b ? 1 : guess.noise.at[a][b] / (sds[a] * sds[b]);
    }
    for (size_t s = 0; s < guess.lmc.count; s++) {
        guess.lmc.b[s].open = false;
    }
    for (size_t p = 0; p < guess.lmc.kernel.parameter_count; p++) {
        guess.lmc.kernel.parameters[p].free = false;
    }
    spec.kernel = kg_coregional_format(f->arena, &guess.lmc);
    KG_TRY(kg_allocated(f->context, f->arena));
    spec.noise_sds = guess.noise.open ? sds : spec.noise_sds;
    spec.noise = KRIGO_NOISE_SD;
    return kg_model_of_fit(f->context, &spec, &(kg_estimate){.joint = &f->joint}, model);
}

/* All of a fitted noise is in the covariance, where it has derivatives, but for a floor. */
static krigo_status set_task(fitter *f, kg_joint_guess like) {
    const double parameters = (double)((like.lmc.count + 1) * kg_triangle(f->m));
    const size_t most = (size_t)fmin(fmax(MOST_WORK / (parameters * parameters), LEAST_SAMPLE),
                                     f->model->spec.time ? MOST_SAMPLE_IN_TIME : MOST_SAMPLE);
    const size_t total = f->call->readings->sites.count;
    krigo_readings some;
    KG_TRY(kg_sample_variables(f->context, f->arena, &f->model->spec, f->call->readings, SIZE_MAX,
                               total > most ? most / f->m : total, &some));
    KG_TRY(model_of(f, like, &f->start));
    kg_mute(f->context);
    const krigo_status status = kg_problem_new(f->context, f->arena, f->start, &some, &f->problem);
    kg_unmute(f->context);
    KG_TRY(status);
    if (some.sites.count < total) {
        kg_note(f->context, "variables_sampled",
                "The fit used a sample of %zu of the %zu readings.", some.sites.count, total);
    }
    if (like.noise.open) {
        KG_TRY(
            kg_problem_tag_samples(f->context, f->arena, some.sites.samples, true, 0, &f->problem));
        f->floor = kg_least_noise_for_doubles(total, kg_exact_is_affordable(f->context, total)
                                                         ? &kg_exact_engine
                                                         : &kg_vecchia_engine);
        f->problem.system.noise = (kg_noise){.sd = sqrt(f->floor)};
    }
    f->task = (kg_joint_task){.problem = &f->problem, .method = f->model->spec.method};
    rescale(f, -1, &like);
    return kg_joint_task_plan(f->context, f->arena, f->call->options, &like, &f->task);
}

/* A second structure that cannot be fitted is no loss. */
static krigo_status search(fitter *f, kg_joint_guess *best) {
    const kg_own_fits fits = {f->model, f->m, f->own};
    const size_t guesses = kg_guess_count(&f->model->spec);
    KG_TRY(kg_joint_start(f->context, f->arena, &fits, guesses - 1, best));
    KG_TRY(set_task(f, *best));
    for (size_t k = 0; k < guesses; k++) {
        kg_joint_guess guess;
        KG_TRY(kg_joint_start(f->context, f->arena, &fits, k, &guess));
        rescale(f, -1, &guess);
        kg_mute(f->context);
        const krigo_status status =
            KG_PART(f->context, NULL, kg_next(1, guesses - k),
                    kg_joint_climb(f->context, &f->task, k ? best->penalised : -INFINITY, &guess));
        kg_unmute(f->context);
        if (status == KRIGO_UNRELIABLE && k == 0) {
            return KG_REFUSE(f->context, status, KG_VALIDITY, "%s", krigo_message(f->context));
        }
        KG_TRY(status == KRIGO_UNRELIABLE ? KRIGO_OK : status);
        *best = k == 0 || (status == KRIGO_OK && guess.penalised > best->penalised) ? guess : *best;
    }
    for (size_t v = 0; v < f->m; v++) {
        best->noise.at[v][v] += f->floor;
    }
    rescale(f, 1, best);
    return KRIGO_OK;
}

/* A fitted variance makes errors Student's t. Each of the k correlations and lengths behind a
 * variable's n readings makes the fit look better, and its forecasts worse, by about 1/n of their
 * variance (Akaike's final prediction error). */
static void count_uncertainty(fitter *f, const kg_joint_guess *best) {
    double k = (double)kg_kernel_free_count(&best->lmc.kernel);
    bool open = false;
    for (size_t s = 0; s < best->lmc.count; s++) {
        open |= best->lmc.b[s].open;
        k += best->lmc.b[s].open * (double)(f->m - 1);
    }
    for (size_t v = 0; open && v < f->m; v++) {
        const double n =
            fmax((double)f->counts[v] - (double)f->problem.trend.count / (double)f->m, 3);
        f->joint.freedom[v] = n;
        f->joint.widening[v] = sqrt(1 + 2 * k / n);
    }
}

static krigo_status fit(fitter *f, krigo_model **fitted, bool *converged) {
    kg_mute(f->context);
    const krigo_status status =
        kg_problem_new(f->context, f->arena, f->model, f->call->readings, &f->problem);
    kg_unmute(f->context);
    if (status != KRIGO_OK) {
        return KG_REFUSE(f->context, status, KG_DIMENSIONS, "%s", krigo_message(f->context));
    }
    for (size_t i = 0; i < f->problem.system.points.count; i++) {
        f->counts[kg_variable_at(&f->problem.system.points, i)]++;
    }
    kg_joint_guess best;
    KG_TRY(KG_PART(f->context, NULL, 0.4, fit_each(f)));
    KG_TRY(KG_PART(f->context, NULL, 0.7, search(f, &best)));
    count_uncertainty(f, &best);
    kg_note(f->context, "variables_fitted",
            "The %zu variables were fitted together, with %zu structure%s, in %zu steps of the %s "
            "engine.",
            f->m, best.lmc.count, kg_plural(best.lmc.count), f->task.evaluations,
            krigo_engine_name(f->task.engine->id));
    *converged = best.ending == KG_CONVERGED;
    if (!*converged) {
        kg_note(f->context, "fit_not_converged",
                "The search stopped short of the likeliest model. Check the result with validate; "
                "fewer variables, or a stated kernel, may help.");
    }
    KG_TRY(model_of(f, best, fitted));
    KG_TRY(kg_test_variables(f->call, f->model, *fitted, f->wild, f->joint.spread));
    krigo_model_free(*fitted);
    *fitted = NULL;
    return model_of(f, best, fitted);
}

/* A density in the problem's units has a factor of the unit for each reading, less those that REML
 * spends on the trend. */
static krigo_status score(fitter *f, const krigo_model *fitted, krigo_fit_summary *summary) {
    kg_problem problem;
    kg_joint_task task = {.problem = &problem, .method = fitted->spec.method};
    KG_TRY(kg_problem_new(f->context, f->arena, fitted, f->call->readings, &problem));
    KG_TRY(kg_joint_task_plan(f->context, f->arena, f->call->options, NULL, &task));
    KG_TRY(kg_joint_score(f->context, &task, &summary->log_likelihood));
    const double *units = fitted->variables->units;
    for (size_t i = 0; i < problem.system.points.count; i++) {
        const bool density = !problem.data || !kg_is_censored(&problem.data[i]);
        summary->log_likelihood -= density * log(units[kg_variable_at(&problem.system.points, i)]);
    }
    for (size_t j = 0; task.method == KRIGO_REML && j < problem.trend.count; j++) {
        summary->log_likelihood += log(units[j / problem.trend.each->count]);
    }
    summary->engine = task.engine->id;
    summary->iterations = f->task.evaluations;
    return KRIGO_OK;
}

static krigo_status run(fitter *f, krigo_model **fitted, krigo_fit_summary *summary) {
    bool converged = true;
    if (krigo_model_is_complete(f->model)) {
        kg_note(f->context, "nothing_fitted",
                "The model is stated in full, so nothing was fitted.");
        KG_TRY(kg_model_copy(f->context, f->model, fitted));
    } else {
        KG_TRY(fit(f, fitted, &converged));
    }
    if (summary) {
        summary->converged = converged;
        KG_TRY(score(f, *fitted, summary));
    }
    if (!f->call->audited) {
        return KRIGO_OK;
    }
    kg_note(f->context, "kernel_of_field",
            "The kernel describes the field; the noise is that of a reading.");
    krigo_posterior *posterior = NULL;
    const krigo_status status =
        krigo_posterior_new(f->context, *fitted, f->call->readings, f->call->options, &posterior);
    krigo_posterior_free(posterior);
    return status;
}

krigo_status kg_fit_variables(const kg_fit_call *call, const krigo_model *model,
                              krigo_model **fitted, krigo_fit_summary *summary) {
    kg_arena scratch = {0};
    fitter f = {.call = call,
                .context = call->context,
                .arena = &scratch,
                .model = model,
                .m = model->variables->count};
    const krigo_status status = run(&f, fitted, summary);
    for (size_t v = 0; v < f.m; v++) {
        krigo_model_free(f.own[v]);
    }
    krigo_model_free(f.start);
    kg_arena_free(&scratch);
    return status;
}
