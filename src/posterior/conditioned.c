#include "posterior/conditioned.h"

#include "posterior/probes.h"

#include <string.h>

enum { SUCCESSOR_PROBES = 256 };

void kg_conditioned_free(kg_conditioned *conditioned) {
    if (conditioned->state && conditioned->method->close) {
        conditioned->method->close(conditioned->state);
    }
    kg_arena_free(&conditioned->arena);
}

/* Conditions on engines[0]. Refining it is worth no more than the next one would cost. */
static krigo_status attempt(krigo_context *context, const kg_engine *const *engines,
                            kg_effort effort, const kg_targets *wanted, kg_conditioned *made,
                            kg_discrepancy *left) {
    made->engine = engines[0];
    made->method = made->engine->exact ? &kg_certified_method : &kg_refined_method;
    const kg_system *system = &made->problem->system;
    effort.seconds = engines[1] ? engines[1]->cost(system, system->points.count) : 0;
    effort.seconds = effort.allowance > 0 ? fmin(effort.seconds, effort.allowance) : effort.seconds;
    return made->method->open(context, &made->arena, made->engine, made->problem, effort, wanted,
                              &made->state, left);
}

static double excess_of(kg_discrepancy discrepancy) {
    return kg_larger_error(kg_discrepancy_excess(discrepancy));
}

/* Keeps what is nearer than *least. Under an allowance, an engine that could not even start within
 * it is passed over. */
static krigo_status take_best(krigo_context *context, const kg_engine *const *engines,
                              kg_effort effort, const kg_targets *wanted, double *least,
                              kg_conditioned *best) {
    const kg_engine *const first = *engines;
    for (; *engines && *least > 1; engines++) {
        if (*engines != first && !engines[0]->exact && effort.allowance > 0 &&
            engines[0]->cost(&best->problem->system, 0) > effort.allowance) {
            continue;
        }
        kg_conditioned made = {.problem = best->problem};
        kg_discrepancy left = {0};
        const krigo_status status =
            KG_PART(context, NULL, engines[1] ? 0.8 : 1,
                    attempt(context, engines, effort, wanted, &made, &left));
        if (status == KRIGO_OK && excess_of(left) <= *least) {
            *least = excess_of(left);
            kg_conditioned_free(best);
            *best = made;
        } else {
            kg_conditioned_free(&made);
        }
        KG_TRY(status == KRIGO_UNRELIABLE ? KRIGO_OK : status);
    }
    for (size_t i = 0; engines[i]; i++) {
        best->untried[i] = engines[i];
    }
    return KRIGO_OK;
}

/* Should the exact engine refuse after all, those that gave way to it get their full effort. */
static krigo_status try_all(krigo_context *context, const kg_engine *const *engines,
                            kg_effort effort, const kg_targets *wanted, kg_conditioned *best) {
    double least = INFINITY;
    KG_TRY(take_best(context, engines, effort, wanted, &least, best));
    if (best->engine && least > 1 && effort.allowance > 0) {
        const kg_engine *others[KG_ENGINE_LIST] = {0};
        for (size_t i = 0; engines[i] && !engines[i]->exact; i++) {
            others[i] = engines[i];
        }
        effort.allowance = 0;
        KG_TRY(take_best(context, others, effort, wanted, &least, best));
    }
    return best->engine ? KRIGO_OK : KRIGO_UNRELIABLE;
}

/* The last engine's own refusal stands if it is the exact one, whose cure has been tested. */
static krigo_status refuse_for_all(krigo_context *context, const kg_engine *const *engines) {
    while (engines[1]) {
        engines++;
    }
    if (engines[0]->exact) {
        return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_VALIDITY, "%s", krigo_message(context));
    }
    return KG_REFUSE(
        context, KRIGO_UNRELIABLE, KG_VALIDITY,
        "Neither approximate engine can solve this model, because the field is too "
        "smooth for so little noise. State a larger noise, choose a rougher kernel, or "
        "use the exact engine on fewer readings.");
}

krigo_status kg_conditioned_new(krigo_context *context, const kg_problem *problem,
                                const kg_engine *const *engines, kg_effort effort,
                                const kg_targets *wanted, kg_conditioned *conditioned) {
    *conditioned = (kg_conditioned){.problem = problem};
    const bool several = engines[1] != NULL;
    context->muted += several;
    const krigo_status status = try_all(context, engines, effort, wanted, conditioned);
    context->muted -= several;
    KG_TRY(several && status == KRIGO_UNRELIABLE ? refuse_for_all(context, engines) : status);
    if (conditioned->engine != engines[0]) {
        kg_note(context, "engine_replaced",
                "The %s engine fell short on this model, so the %s engine took over.",
                krigo_engine_name(engines[0]->id), krigo_engine_name(conditioned->engine->id));
    }
    return conditioned->method->describe(context, conditioned->state, &conditioned->misfit);
}

krigo_status kg_conditioned_extend(krigo_context *context, const kg_conditioned *earlier,
                                   const kg_problem *problem, const kg_targets *wanted,
                                   kg_conditioned *conditioned) {
    const kg_posterior_method *method = earlier->method;
    *conditioned =
        (kg_conditioned){.problem = problem, .engine = earlier->engine, .method = method};
    KG_TRY(method->extend(context, earlier->state, problem, wanted, &conditioned->state));
    return method->describe(context, conditioned->state, &conditioned->misfit);
}

/* One batch of targets, and the best answer to it so far. */
typedef struct {
    const kg_targets *targets;
    kg_moments moments;
    kg_tally tally;
    kg_discrepancy of_engine;
} batch;

static krigo_status answer_by(krigo_context *context, const kg_conditioned *by, batch *b) {
    return by->method->moments(context, by->state, b->targets, &b->moments, &b->tally,
                               &b->of_engine);
}

static krigo_status answer(krigo_context *context, const kg_conditioned *by, batch *b);

/* Answers the batch anew with the untried engines, and keeps that answer unless it is worse than
 * `excess`. KRIGO_UNRELIABLE if they give none. */
static krigo_status hand_over(krigo_context *context, kg_arena *scratch, const kg_conditioned *from,
                              double excess, batch *b, kg_conditioned *successor) {
    const size_t t = b->targets->points.count;
    batch again = {b->targets, kg_moments_new(scratch, t), .tally = b->tally};
    KG_TRY(kg_allocated(context, scratch));
    kg_probes sample;
    const size_t *indices = NULL;
    KG_TRY(kg_probes_among(context, scratch, from->problem, b->targets, b->moments.variance,
                           kg_min(t, SUCCESSOR_PROBES), 0, &sample, &indices));
    KG_TRY(kg_conditioned_new(context, from->problem, from->untried, (kg_effort){0},
                              &sample.targets, successor));
    KG_TRY(answer(context, successor, &again));
    if (excess_of(again.of_engine) <= excess) {
        memcpy(b->moments.mean, again.moments.mean, t * sizeof(double));
        memcpy(b->moments.variance, again.moments.variance, t * sizeof(double));
        for (size_t i = 0; i < t; i++) {
            b->moments.mean_bound[i] = b->moments.variance_bound[i] = NAN;
        }
        b->of_engine = again.of_engine;
        b->tally.roundoff_mean = b->tally.roundoff_variance = NAN;
        b->tally.handed_over += t;
    }
    return KRIGO_OK;
}

static krigo_status answer(krigo_context *context, const kg_conditioned *by, batch *b) {
    if (!by->untried[0]) {
        return answer_by(context, by, b);
    }
    kg_mute(context);
    krigo_status status = answer_by(context, by, b);
    const bool answered = status == KRIGO_OK;
    const double excess =
        answered ? kg_batch_excess(&b->tally, b->of_engine, b->targets->points.count) : INFINITY;
    if ((answered || status == KRIGO_UNRELIABLE) && excess > 1) {
        kg_arena scratch = {0};
        kg_conditioned successor = {0};
        status = hand_over(context, &scratch, by, excess, b, &successor);
        kg_conditioned_free(&successor);
        kg_arena_free(&scratch);
    }
    kg_unmute(context);
    if (status == KRIGO_UNRELIABLE && answered) {
        return KRIGO_OK;
    }
    const bool refused = status != KRIGO_OK && status != KRIGO_FAILED && status != KRIGO_CANCELLED;
    return refused ? KG_REFUSE(context, status, KG_OUTPUT, "%s", krigo_message(context)) : status;
}

krigo_status kg_conditioned_answer(krigo_context *context, const kg_conditioned *conditioned,
                                   const kg_targets *targets, const kg_moments *out,
                                   kg_tally *tally) {
    batch b = {targets, *out, .tally = *tally};
    KG_TRY(answer(context, conditioned, &b));
    *tally = b.tally;
    kg_tally_discrepancy(tally, b.of_engine, targets->points.count);
    return KRIGO_OK;
}
