/* A candidate's weight is its prior chance times its evidence, the likelihood averaged over its
 * parameters' prior. That charges for each parameter what it costs, at any number of readings. */
#include "fit/contest.h"

#include "engine/residuals.h"
#include "fit/parts.h"
#include "fit/starts.h"

#include <string.h>

/* Among many readings any flaw in a model is significant, and a richer one is dearer to predict
 * from. So their likelihood counts as that of at most so many: a further parameter must then narrow
 * the intervals by about 0.3%. */
#define MOST_EVIDENCE 1000.0

/* A count is mostly its own chance, so the same gain in the rate shows far less in its likelihood.
 */
#define MOST_EVIDENCE_OF_COUNTS 8000.0

/* The likelihood tests short distances. Where targets lie in gaps, the error there counts too, as
 * the likelihood of so many independent readings would. */
#define GAP_EVIDENCE 1000.0

#define LAST_RESORT 1e9 /* off the log weight */

/* Weights need their logarithms to no more than this. */
#define WEIGHT_TOLERANCE 0.02

kg_fit_task kg_candidate_task(const kg_candidate *candidate) {
    kg_fit_task task = candidate->scale->whole;
    task.survey = &candidate->survey;
    task.noise_floor = candidate->noise_floor;
    return task;
}

static double tempering(const kg_candidate *entry) {
    const kg_fit_task *sample = &entry->scale->sample;
    return fmin((sample->response->link ? MOST_EVIDENCE_OF_COUNTS : MOST_EVIDENCE) /
                    (double)sample->data.count,
                1);
}

/* Whether the engine for all the readings can represent the guess; if `cheaply`, at a finite cost.
 */
static krigo_status ask_engine(krigo_context *context, const kg_candidate *entry, bool cheaply,
                               bool *able) {
    const kg_fit_task *whole = &entry->scale->whole;
    kg_arena scratch = {0};
    kg_system system;
    const krigo_status status =
        kg_task_system(context, &scratch, whole, &entry->fit.guess, &system);
    *able = status == KRIGO_OK && !whole->engine->objection(&system) &&
            (!cheaply || isfinite(whole->engine->cost(&system, 0)));
    kg_arena_free(&scratch);
    return status;
}

/* One that the engine could only take in theory, or that a nugget would have let go on, still beats
 * none. */
static krigo_status weigh(krigo_context *context, const kg_contest *contest, kg_candidate *entry) {
    const bool wants_nugget = entry->fit.ending == KG_BLOCKED && contest->menu.nugget &&
                              !entry->form.option[KG_WITH_NUGGET];
    bool cheap = false;
    KG_TRY(ask_engine(context, entry, true, &cheap));
    entry->log_weight = entry->fit.log_evidence -
                        (1 - tempering(entry)) * entry->fit.log_likelihood -
                        (cheap && !wants_nugget ? 0 : LAST_RESORT);
    for (kg_choice choice = 0; choice < KG_CHOICES; choice++) {
        entry->log_weight += log(kg_option_chance(&contest->menu, entry->form, choice));
    }
    if (contest->gaps.count > 0) {
        KG_TRY(kg_trials_error(context, &entry->scale->whole, &contest->gaps, &entry->fit.guess,
                               &entry->gap_error));
        entry->gap_error /= sqrt(entry->survey.variance);
        entry->log_weight -= GAP_EVIDENCE * log(fmax(entry->gap_error, KG_UNIT));
    }
    return KRIGO_OK;
}

/* From the fit of a form next to it, unless `known` is NULL. */
static krigo_status fit_candidate(krigo_context *context, kg_contest *contest,
                                  const kg_candidate *known, kg_candidate *entry) {
    const kg_menu *menu = &contest->menu;
    kg_fit_task task = entry->scale->sample;
    task.survey = &entry->survey;
    task.tolerance = fmax(WEIGHT_TOLERANCE / tempering(entry),
                          task.readings ? 1e-5 * (double)task.data.count : 0);
    kg_kernel kernel;
    bool able = false;
    KG_TRY(kg_form_kernel(context, menu, entry->form, &kernel));
    task.noise_floor = entry->noise_floor =
        kg_noise_floor(entry->scale->whole.data.count, &contest->scales->engines, &kernel);
    kg_start(&task, NULL, &kernel, 0, &entry->fit.guess);
    KG_TRY(ask_engine(context, entry, false, &able));
    /* Neighbours suit a gaussian term poorly, and beside a second term no basis can take over. */
    const bool dear = !entry->scale->whole.engine->exact && entry->form.option[KG_SECOND_TERM] &&
                      kg_family_of(entry->form) == KG_GAUSSIAN;
    if (!able || dear) {
        return KRIGO_OK;
    }
    known = known && isfinite(known->log_weight) ? known : NULL;
    entry->fit.pseudo = known ? known->fit.pseudo : (kg_pseudo){0};
    if (known && menu->stated) {
        entry->fit.guess = known->fit.guess;
    } else if (known) {
        kg_form_inherit(entry->form, known->form, &known->fit.guess, task.survey,
                        &entry->fit.guess);
    }
    const krigo_status status = known ? kg_climb(context, &task, &entry->fit)
                                      : kg_search_widely(context, &task, &kernel, &entry->fit);
    contest->evaluations += entry->fit.evaluations;
    return status == KRIGO_OK           ? weigh(context, contest, entry)
           : status == KRIGO_UNRELIABLE ? KRIGO_OK
                                        : status;
}

static kg_candidate *find(const kg_contest *contest, kg_form form) {
    for (size_t k = 0; k < contest->count; k++) {
        if (memcmp(&contest->candidates[k].form, &form, sizeof form) == 0) {
            return &contest->candidates[k];
        }
    }
    return NULL;
}

static krigo_status measure_excess(krigo_context *context, kg_arena *scratch,
                                   const kg_candidate *plain, double *excess) {
    const kg_fit_task *sample = &plain->scale->sample;
    kg_propagated at;
    kg_residuals r;
    KG_TRY(kg_task_at(context, scratch, sample, NULL, &plain->fit.guess, plain->fit.pseudo,
                      INFINITY, &at));
    KG_TRY(kg_innovations(context, scratch, &at.system, &at.data, NULL, &r));
    kg_as_normal_scores(context, &at, false, &r);
    double count = 0, squares = 0, fourths = 0;
    for (size_t i = 0; i < r.count; i++) {
        const double square = pow(r.errors[i] / r.sds[i], 2);
        if (!isnan(square)) {
            count++, squares += square, fourths += square * square;
        }
    }
    *excess = fmax(count * fourths / (squares * squares) - 3, 0);
    return KRIGO_OK;
}

/* For a shape in the plane, whose rival is isotropy. Until that has been fitted under this power,
 * the form that it is made from will do. */
static krigo_status find_excess(krigo_context *context, kg_contest *contest,
                                const kg_candidate *from, kg_candidate *made) {
    const int power = made->form.option[KG_POWER];
    if (made->form.option[KG_SHAPE] == KG_ISOTROPIC || contest->menu.spec->dimensions != 2 ||
        contest->menu.spec->time) {
        return KRIGO_OK;
    }
    for (size_t k = 0; isnan(contest->excess[power]) && k < contest->count; k++) {
        const kg_candidate *plain = &contest->candidates[k];
        if (plain->form.option[KG_POWER] == power && plain->form.option[KG_SHAPE] == KG_ISOTROPIC &&
            isfinite(plain->log_weight)) {
            kg_arena scratch = {0};
            const krigo_status status =
                measure_excess(context, &scratch, plain, &contest->excess[power]);
            kg_arena_free(&scratch);
            KG_TRY(status);
        }
    }
    made->survey.excess = !isnan(contest->excess[power]) ? contest->excess[power]
                          : from                         ? from->survey.excess
                                                         : 0;
    return KRIGO_OK;
}

krigo_status kg_enter(krigo_context *context, kg_contest *contest, kg_form form,
                      const kg_candidate *known, kg_candidate **entry) {
    *entry = find(contest, form);
    if (*entry || contest->count == KG_MAX_CANDIDATES) {
        return KRIGO_OK;
    }
    kg_candidate *made = *entry = &contest->candidates[contest->count++];
    for (size_t k = 0; contest->count == 1 && k < KG_POWERS; k++) {
        contest->excess[k] = NAN;
    }
    made->form = form;
    made->log_weight = -INFINITY;
    KG_TRY(KG_PART(context, NULL, 0.01,
                   kg_scale_at(context, contest->scales, kg_power_of(form), &made->scale)));
    const kg_survey *survey = &made->scale->survey;
    made->survey =
        form.option[KG_SHAPE] == KG_ROTATED_SQUARED ? kg_survey_squared(survey) : *survey;
    KG_TRY(KG_PART(context, NULL, 0.01, find_excess(context, contest, known, made)));
    KG_TRY(KG_PART(context, NULL, 1 / (12 + (double)contest->count),
                   fit_candidate(context, contest, known, made)));
    if (!contest->best || made->log_weight > contest->best->log_weight) {
        contest->best = made;
    }
    return KRIGO_OK;
}
