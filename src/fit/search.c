#include "fit/search.h"

#include "fit/prior.h"
#include "fit/starts.h"

#include <string.h>

enum { MAX_PLANS = 12, MAX_RETREATS = 12, PATIENT_STEPS = 4, MAX_STARTS = 128, FEW_READINGS = 500 };
enum { MANY_READINGS = 1500 };

/* In log-likelihood, where starts are only ranked. */
#define SCREENING_TOLERANCE 5.0

typedef struct {
    krigo_context *context;
    const kg_fit_task *task;
    kg_arena plan_arena;
    kg_task_plan plan;
    kg_space space;
    double x[KG_MAX_ROWS];

    /* The parameters evaluated last, and the best point in this space. */
    kg_parameters guess;
    kg_likelihood best;
    double highest;    /* with any prior */
    double *curvature; /* likewise, in x */
    bool plan_suits_best;
    double *gram;     /* of the last evaluation; NULL while only values are compared */
    kg_fitted *climb; /* gets the matrices of the best */
    size_t calls, calls_on_plan;

    /* For readings that are not plain: at the best point, or before there is one, any start. */
    kg_arena pseudo_arena;
    kg_pseudo pseudo;
    double best_x[KG_MAX_ROWS], best_gradient[KG_MAX_ROWS];
    double drift; /* what follow_slope() has added to `highest` */
} searcher;

static void enter_space(searcher *s, const kg_parameters *start) {
    kg_task_space(s->task, start, &s->space, s->x);
    s->highest = -INFINITY;
}

/* Plans for s->x. */
static krigo_status plan(searcher *s) {
    kg_arena_free(&s->plan_arena);
    s->calls_on_plan = 0;
    kg_space_decode(&s->space, s->x, &s->guess);
    return kg_plan_task(s->context, &s->plan_arena, s->task, &s->guess, &s->plan);
}

/* The likelihood varies by about ½ a parameter from one sample to the next. An exact fit stops far
 * inside that; an approximate one, inside the engine's own error or that of propagation. So does
 * one of a chosen kernel where exact steps are dear: its form was chosen no more finely. */
static double tolerance(const kg_fit_task *task) {
    const double n = (double)task->data.count;
    if (task->tolerance > 0) {
        return task->tolerance;
    }
    return task->engine->exact && !(task->with_prior && n > MANY_READINGS)
               ? fmax(task->readings ? 1e-3 : 1e-6, 1e-10 * n * n)
               : fmin(0.01 + 1e-5 * n, 2);
}

/* Where cavities are approximate, or a pseudo-reading's variance is capped, the gradient is not
 * quite that of the value, and a search would stall between the two. So a step's gain is taken from
 * the gradients at its ends, as far as the values allow. Returns what that adds. */
static double follow_slope(const searcher *s, const kg_iterate *at) {
    if (!s->task->readings || !at->gradient || isinf(s->highest)) {
        return 0;
    }
    double gain = 0;
    for (size_t i = 0; i < s->space.count; i++) {
        gain += (at->x[i] - s->best_x[i]) * (at->gradient[i] + s->best_gradient[i]) / 2;
    }
    const double n = (double)s->task->data.count;
    const double slack = 0.5 + (s->task->engine->exact ? 0 : 0.002 * n);
    return fmin(fmax(s->highest + gain - at->value, s->drift - slack), s->drift + slack);
}

/* The problem is in `scratch`, which the searcher keeps if it is the best so far. */
static krigo_status evaluate_in(searcher *s, kg_arena *scratch, kg_iterate *at) {
    const kg_fit_task *task = s->task;
    const size_t count = s->space.count, width = task->data.z.width;
    kg_likelihood likelihood = {.method = task->method,
                                .profiled = s->space.rules.profiled,
                                .gradient = at->gradient,
                                .information = at->information,
                                .gram = s->gram};
    kg_propagated problem;
    KG_TRY(kg_task_at(s->context, scratch, task, &s->plan, &s->guess, s->pseudo,
                      at->gradient ? tolerance(task) : SCREENING_TOLERANCE, &problem));
    KG_TRY(kg_task_likelihood(s->context, task->engine, s->plan.engine, &s->guess, &problem,
                              &likelihood));
    if (task->most_condition > 0 &&
        !(kg_kernel_variance(&s->guess.kernel) * likelihood.inverse_norm <= task->most_condition)) {
        return KRIGO_UNRELIABLE;
    }
    at->value = likelihood.value;
    const double *information = KG_COPY(scratch, double, at->information, (count * count));
    KG_TRY(kg_allocated(s->context, scratch));
    if (at->gradient) {
        kg_space_pull_back(&s->space, &s->guess, at);
    }
    if (task->with_prior) {
        kg_add_prior(&s->space, at);
    }
    const double drift = follow_slope(s, at);
    at->value += drift;
    if (!(at->value > s->highest)) {
        return KRIGO_OK;
    }
    s->best = likelihood;
    s->highest = at->value;
    s->drift = drift;
    s->plan_suits_best =
        !task->engine->suits || task->engine->suits(s->plan.engine, &problem.system);
    if (at->gradient) {
        memcpy(s->climb->information, information, count * count * sizeof(double));
        memcpy(s->climb->gram, s->gram, width * width * sizeof(double));
        memcpy(s->curvature, at->information, count * count * sizeof(double));
        memcpy(s->best_x, at->x, count * sizeof(double));
        memcpy(s->best_gradient, at->gradient, count * sizeof(double));
    }
    const kg_arena older = s->pseudo_arena;
    s->pseudo_arena = *scratch;
    s->pseudo = problem.pseudo;
    *scratch = older;
    return KRIGO_OK;
}

/* With no gradient in the iterate, only its value is found. */
static krigo_status evaluate(void *data, kg_iterate *at) {
    searcher *s = data;
    s->calls++;
    s->calls_on_plan++;
    kg_space_decode(&s->space, at->x, &s->guess);
    kg_arena scratch = {0};
    const krigo_status status =
        KG_PART(s->context, "fitting", 1 / (6 + (double)s->calls), evaluate_in(s, &scratch, at));
    kg_arena_free(&scratch);
    return status;
}

/* A basis that no longer suits the kernel misleads at once. Neighbours that do not are only less
 * sharp, and a new plan would cost the curvature that the last steps have found. */
static bool plan_is_stale(void *data) {
    const searcher *s = data;
    return !s->plan_suits_best && (s->task->engine->has_basis || s->calls_on_plan > PATIENT_STEPS);
}

static void record(const searcher *s, kg_fitted *fit) {
    const kg_space *space = &s->space;
    kg_space_decode(space, s->x, &fit->guess);
    kg_rescale(&fit->guess, s->best.scale);
    fit->log_likelihood = s->best.value;
    fit->log_evidence =
        s->highest - s->drift + (s->task->with_prior ? kg_laplace_volume(space, s->curvature) : 0);
    for (size_t row = 0; row < kg_row_count(&fit->guess); row++) {
        const size_t i = space->coordinate[row];
        const bool free = kg_row(&fit->guess, row)->free;
        fit->limit[row] = free ? (s->x[i] >= space->upper[i]) - (s->x[i] <= space->lower[i]) : 0;
    }
}

static krigo_status climb_on_one_plan(searcher *s, bool last, kg_fitted *fit) {
    enter_space(s, &fit->guess);
    const kg_objective objective = {.count = s->space.count,
                                    .lower = s->space.lower,
                                    .upper = s->space.upper,
                                    .is_variance = s->space.is_variance,
                                    .tolerance = tolerance(s->task),
                                    .max_evaluations = 60 + 10 * s->space.count,
                                    .evaluate = evaluate,
                                    .interrupts = last ? NULL : plan_is_stale,
                                    .data = s};
    KG_TRY(plan(s));
    KG_TRY(kg_maximise(s->context, &objective, s->x, &fit->ending, &fit->evaluations));
    record(s, fit);
    fit->pseudo = kg_pseudo_copy(s->task->arena, s->pseudo, s->task->data.count);
    return kg_allocated(s->context, s->task->arena);
}

/* Toward a covariance that is easier to factor. */
static void retreat(kg_parameters *guess) {
    for (size_t p = 0; p < guess->kernel.parameter_count; p++) {
        kg_parameter *parameter = &guess->kernel.parameters[p];
        if (parameter->free && (parameter->role == KG_LENGTH || parameter->role == KG_NU)) {
            parameter->value /= 2;
        }
    }
    guess->noise.value *= 2;
    guess->shape.value *= guess->shape.free ? 2 : 1;
}

static krigo_status climb(searcher *s, kg_fitted *fit) {
    const size_t count = kg_free_row_count(&fit->guess), width = s->task->data.z.width;
    fit->information = KG_NEW(s->task->arena, double, (count * count));
    fit->gram = KG_NEW(s->task->arena, double, (width * width));
    s->gram = KG_NEW(s->task->arena, double, (width * width));
    s->curvature = KG_NEW(s->task->arena, double, (count * count));
    s->climb = fit;
    KG_TRY(kg_allocated(s->context, s->task->arena));
    size_t retreats = 0;
    for (size_t plans = 1;;) {
        const krigo_status status = climb_on_one_plan(s, plans == MAX_PLANS, fit);
        if (status == KRIGO_UNRELIABLE && retreats++ < MAX_RETREATS) {
            retreat(&fit->guess);
        } else if (status == KRIGO_OK && !s->plan_suits_best && plans < MAX_PLANS) {
            plans++;
        } else {
            return status;
        }
    }
}

/* The likelihood at each start; −∞ where it cannot be found. */
static krigo_status screen(searcher *s, const kg_periods *periods, const kg_kernel *kernel,
                           size_t count, double *values) {
    for (size_t index = 0; index < count; index++) {
        kg_start(s->task, periods, kernel, index, &s->guess);
        enter_space(s, &s->guess);
        if (index == 0) {
            KG_TRY(plan(s));
        }
        kg_iterate at = {.x = s->x, .value = -INFINITY};
        const krigo_status status = evaluate(s, &at);
        KG_TRY(status == KRIGO_UNRELIABLE ? KRIGO_OK : status);
        values[index] = at.value;
    }
    return KRIGO_OK;
}

static size_t take_highest(size_t count, double *values) {
    size_t highest = 0;
    for (size_t i = 1; i < count; i++) {
        highest = values[i] > values[highest] || isnan(values[highest]) ? i : highest;
    }
    values[highest] = NAN;
    return highest;
}

/* Along the axes of the periodic terms. The plan's arena is free until the first plan. */
static krigo_status find_periods(searcher *s, const kg_kernel *kernel, kg_periods *periods) {
    const kg_fit_task *task = s->task;
    kg_axes axes = 0;
    for (size_t t = 0; t < kernel->term_count; t++) {
        axes |= kernel->terms[t].family == KG_PERIODIC ? kernel->terms[t].axes : 0;
    }
    const kg_survey survey = kg_survey_along(task->survey, axes);
    const double *y = task->data.z.values + (task->data.z.width - 1) * task->data.count;
    kg_points points;
    KG_TRY(kg_points_project(s->context, &s->plan_arena, &task->system.points, axes, &points));
    return kg_find_periods(s->context, &survey, &points, y, periods);
}

static krigo_status search(searcher *s, const kg_kernel *kernel, kg_fitted *fit) {
    const kg_fit_task *task = s->task;
    const size_t n = task->data.count;
    const bool multimodal = kg_is_multimodal(kernel);
    const bool cheap = n <= FEW_READINGS;
    size_t starts = (multimodal ? 16 : 4) * (cheap ? 2 : 1);
    const size_t climbs = multimodal ? (cheap ? 8 : 3) : (cheap ? 2 : 1);
    kg_periods periods = {0};
    if (kg_kernel_has(kernel, KG_PERIODIC) && multimodal) {
        KG_TRY(find_periods(s, kernel, &periods));
        starts = MAX_STARTS;
    }
    double values[MAX_STARTS];
    KG_TRY(screen(s, &periods, kernel, starts, values));
    krigo_status outcome = KRIGO_UNRELIABLE;
    size_t evaluations = starts;
    for (size_t i = 0; i < climbs; i++) {
        kg_fitted trial = {0};
        kg_start(task, &periods, kernel, take_highest(starts, values), &trial.guess);
        const krigo_status status = climb(s, &trial);
        KG_TRY(status == KRIGO_UNRELIABLE ? KRIGO_OK : status);
        evaluations += trial.evaluations;
        /* A tie goes to the earlier climb, so that round-off does not choose. */
        if (status == KRIGO_OK && (outcome != KRIGO_OK ||
                                   trial.log_evidence > fit->log_evidence + 10 * tolerance(task))) {
            *fit = trial;
            outcome = KRIGO_OK;
        }
    }
    fit->evaluations = evaluations;
    return outcome;
}

/* Searches for `kernel` or, if that is NULL, climbs. Failed trials are not the user's findings. */
static krigo_status run(krigo_context *context, const kg_fit_task *task, const kg_kernel *kernel,
                        kg_fitted *fit) {
    searcher s = {.context = context, .task = task, .pseudo = fit->pseudo};
    kg_mute(context);
    const krigo_status status = kernel ? search(&s, kernel, fit) : climb(&s, fit);
    kg_unmute(context);
    kg_arena_free(&s.plan_arena);
    kg_arena_free(&s.pseudo_arena);
    return status;
}

krigo_status kg_climb(krigo_context *context, const kg_fit_task *task, kg_fitted *fit) {
    return run(context, task, NULL, fit);
}

krigo_status kg_search_widely(krigo_context *context, const kg_fit_task *task,
                              const kg_kernel *kernel, kg_fitted *fit) {
    return run(context, task, kernel, fit);
}
