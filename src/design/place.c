#include "design/job.h"

#include "design/bound.h"
#include "engine/policy.h"

#include <math.h>

/* Sites times neighbours cubed. */
static const double most_vecchia_work = 6e10;

typedef struct {
    krigo_design design; /* first, so that a pointer to it is one to the whole */
    kg_arena arena;
} owned_design;

const char *krigo_criterion_name(krigo_criterion criterion) {
    static const char *const names[] = {"mi", "entropy", "variance", "doubt"};
    return (size_t)criterion < KG_COUNT(names) ? names[criterion] : "unknown";
}

static krigo_status require_accuracy(krigo_context *context, const kg_course *course, size_t count,
                                     double scale, const char *what, bool trend) {
    const double allowed = context->settings.tolerance * scale;
    if (course->roundoff <= allowed && isfinite(course->values[count])) {
        return KRIGO_OK;
    }
    return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_ROUNDOFF,
                     "The covariance of the readings is so nearly singular%s that round-off could "
                     "move the %s by %.2g, where the tolerance allows %.2g. State the noise of a "
                     "reading, or more of it, or leave out sites that nearly repeat others%s.",
                     trend ? ", or the trend so nearly undetermined," : "", what, course->roundoff,
                     allowed, trend ? ", or use a simpler trend" : "");
}

static krigo_status assess_doubt(krigo_context *context, kg_arena *arena, kg_job *job) {
    const kg_network *network = &job->network;
    const size_t count = job->solution.count;
    job->doubt = KG_NEW(arena, double, network->count);
    KG_TRY(kg_assess_doubt(context, arena, network, &job->objective, job->sites, count,
                           &job->course, job->doubt));
    KG_TRY(require_accuracy(context, &job->course, count, 1, "doubt", network->terms > 0));
    for (size_t m = 0; m < network->model_count; m++) {
        job->course.roundoff += network->fields[m].above_error / (double)network->model_count;
    }
    return KRIGO_OK;
}

static krigo_status assess(krigo_context *context, kg_arena *arena, kg_job *job) {
    const size_t count = job->solution.count;
    KG_TRY(kg_assess_variance(context, arena, &job->network, &job->objective, job->sites, count,
                              &job->assessment));
    job->course = job->assessment.variance;
    if (job->options->criterion == KRIGO_DOUBT) {
        KG_TRY(assess_doubt(context, arena, job));
    } else if (job->options->criterion != KRIGO_MEAN_VARIANCE) {
        KG_TRY(kg_assess_information(context, arena, &job->network, &job->objective, job->sites,
                                     count, &job->course));
        KG_TRY(require_accuracy(context, &job->course, count,
                                fmax(fabs(job->course.values[count]), 1), "criterion", false));
    }
    const double variance = job->assessment.variance.values[count];
    if (variance == INFINITY) {
        return job->options->criterion == KRIGO_MEAN_VARIANCE
                   ? kg_job_refuse_undetermined(context, job)
                   : KRIGO_OK;
    }
    if (kg_is_conditional(&job->objective)) { /* a safer design may have been preferred */
        const double shortfall = job->solution.ceiling - (job->course.base - variance);
        job->optimal &= shortfall <= KG_TIE * job->assessment.prior;
    }
    double reading = 0; /* the scale where the field itself does not vary */
    for (size_t v = 0; job->assessment.prior == 0 && v < job->network.count; v++) {
        reading = fmax(reading, job->network.fields->total[v]);
    }
    return require_accuracy(context, &job->assessment.variance, count,
                            fmax(job->assessment.prior + reading, variance), "mean variance",
                            job->network.terms > 0);
}

static krigo_status bound(krigo_context *context, const kg_job *job, krigo_design *design) {
    const kg_course *course = &job->course;
    if (job->options->criterion == KRIGO_DOUBT) {
        const double least = course->base - job->solution.ceiling - 2 * course->roundoff;
        design->bound = isfinite(least) && !job->pool ? fmax(least, 0) : NAN;
        return KRIGO_OK;
    }
    double merit = INFINITY;
    /* A conditional expectation is no weighted sum of the sensors' parts, but no failure helps. */
    kg_design_objective objective = job->objective;
    objective.failure = kg_is_conditional(&objective) ? 0 : objective.failure;
    if (!job->pool) {
        KG_TRY(kg_bound_merit(context, &job->network, &objective, job->solution.ceiling, &merit));
    }
    merit +=
        2 * course->roundoff; /* that of the value before, and of the value it is set against */
    if (job->options->criterion != KRIGO_MEAN_VARIANCE) {
        design->bound = course->base + merit;
        return KRIGO_OK;
    }
    double least = 0;
    if (job->pool || !isfinite(job->solution.ceiling)) {
        KG_TRY(kg_bound_by_rank(context, &job->network, job->size, objective.failure, &least));
    }
    if (design->dropped) { /* no sensor's going helps */
        least = fmax(least, design->value_before);
    }
    design->bound = fmax(fmax(least - course->roundoff, course->base - merit), 0);
    return KRIGO_OK;
}

/* Entropy changes with the data's units, but the geometric mean sd of k readings, which is
 * exp(entropy/k) up to a constant, keeps its ratios. */
static double share_of_best(const kg_job *job, const krigo_design *design) {
    if (design->optimal) {
        return 1;
    }
    if (design->dropped) {
        return NAN;
    }
    if (job->options->criterion == KRIGO_ENTROPY) {
        const double working = (double)design->count * (1 - job->options->failure);
        return job->network.costs || working == 0
                   ? NAN
                   : fmin(exp((design->value - design->bound) / working), 1);
    }
    const double sign = kg_is_minimised(job->options->criterion) ? -1 : 1;
    const double before = isfinite(design->value_before) ? design->value_before : job->course.base;
    const double gained = sign * (design->value - before);
    const double possible = sign * (design->bound - before);
    return gained > design->roundoff && possible > 0 ? fmin(gained / possible, 1) : NAN;
}

static krigo_status measure_approximation(krigo_context *context, kg_arena *arena, kg_job *job) {
    const kg_network *network = &job->network;
    const size_t *sensors = kg_network_sensors(arena, network, job->sites, job->solution.count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t m = 0; m < network->model_count; m++) {
        double nats = 0;
        KG_TRY(kg_inverse_discrepancy(context, network, &network->fields[m],
                                      job->objective.parts[m].inverse, sensors,
                                      network->existing + job->solution.count, &nats));
        job->approximation += nats / (double)network->model_count;
    }
    return KRIGO_OK;
}

/* A variance below zero is so by less than its round-off: kg_assess_variance() has checked. */
static double root(krigo_context *context, double variance) {
    if (variance < 0) {
        kg_note(context, "variances_zeroed",
                "Variances that were negative by less than their round-off are given as 0.");
    }
    return variance < 0 ? 0 : sqrt(variance);
}

static krigo_status publish(krigo_context *context, kg_arena *arena, const kg_job *job,
                            krigo_design *design) {
    const kg_network *network = &job->network;
    const kg_course *course = &job->course;
    const double *variances = job->assessment.variance.values;
    const size_t count = job->solution.count;
    const double least = kg_is_minimised(job->options->criterion) ? 0 : -INFINITY;
    krigo_step *steps = KG_NEW(arena, krigo_step, count);
    double *before = KG_NEW(arena, double, network->count);
    double *after = KG_NEW(arena, double, network->count);
    *design = (krigo_design){
        .count = count,
        .steps = steps,
        .value = fmax(course->values[count], least),
        .roundoff = course->roundoff,
        .optimal = job->optimal,
        .value_before = fmax(course->values[0], least),
        .mean_sd_before = root(context, variances[0]),
        .mean_sd = root(context, variances[count]),
        .next_gain = kg_is_conditional(&job->objective) ? NAN : job->solution.next_gain,
        .sd_before = before,
        .sd_after = after,
        .model_values = KG_COPY(arena, double, course->model_values, network->model_count),
        .engine = job->demand.sparse ? KRIGO_ENGINE_VECCHIA : KRIGO_ENGINE_EXACT,
        .approximation = job->approximation,
        .sampling_error = course->sampling_error};
    KG_TRY(kg_allocated(context, arena));
    double spent = 0;
    for (size_t i = 0; i < count; i++) {
        spent += network->costs ? network->costs[job->sites[i]] : 1;
        steps[i] = (krigo_step){.site = network->origin[job->sites[i]],
                                .gain = course->gains[i],
                                .value = fmax(course->values[i + 1], least),
                                .mean_sd = root(context, variances[i + 1]),
                                .spent = spent};
    }
    for (size_t v = 0; v < network->count; v++) {
        before[network->origin[v]] = root(context, job->assessment.before[v]);
        after[network->origin[v]] = root(context, job->assessment.after[v]);
    }
    return KRIGO_OK;
}

static krigo_status publish_chances(krigo_context *context, kg_arena *arena, const kg_job *job,
                                    krigo_design *design) {
    const kg_network *network = &job->network;
    double *above = KG_NEW(arena, double, network->count);
    double *after = KG_NEW(arena, double, network->count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t v = 0; v < network->count; v++) {
        for (size_t m = 0; m < network->model_count; m++) {
            above[network->origin[v]] += network->fields[m].above[v] / (double)network->model_count;
        }
        after[network->origin[v]] = job->doubt[v];
    }
    design->above = above;
    design->doubt_after = after;
    design->threshold = job->options->threshold;
    design->of_reading = network->of_reading;
    return KRIGO_OK;
}

/* Turns the design of the sensors that stay into that of those that go. Their steps are those of
 * putting them back, read backward. */
static krigo_status publish_dropped(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                                    const kg_job *job, krigo_design *design) {
    const size_t n = job->network.candidates, staying = job->solution.count;
    kg_job all = *job;
    all.solution.count = n;
    all.sites = KG_COPY(scratch, size_t, job->sites, n);
    krigo_step *steps = KG_NEW(arena, krigo_step, n - staying);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t i = staying; i < n; i++) {
        all.sites[i] = job->sites[n - 1 - (i - staying)];
    }
    krigo_design today;
    KG_TRY(assess(context, scratch, &all));
    KG_TRY(publish(context, arena, &all, &today));
    for (size_t i = 0; i < n - staying; i++) {
        const krigo_step *back = &today.steps[n - 1 - i];
        const bool last = i + 1 == n - staying;
        steps[i] = (krigo_step){.site = back->site,
                                .gain = -back->gain,
                                .value = last ? design->value : back[-1].value,
                                .mean_sd = last ? design->mean_sd : back[-1].mean_sd,
                                .spent = (double)(i + 1)};
    }
    design->dropped = true;
    design->count = n - staying;
    design->steps = steps;
    design->value_before = today.value;
    design->mean_sd_before = today.mean_sd;
    design->sd_before = today.sd_after;
    return KRIGO_OK;
}

/* Finds and assesses a design. If Vecchia's error is too large and the caller has left the choice
 * open, it goes over to the exact engine or doubles the neighbours, as far as the cost is fair. */
static krigo_status settle(krigo_context *context, kg_arena *scratch, const krigo_network *network,
                           const krigo_place_options *options, kg_job *job) {
    const size_t sites = network->sites.count * network->model_count;
    krigo_engine_options engine = options->engine;
    engine.neighbors = engine.neighbors ? engine.neighbors : KG_DEFAULT_NEIGHBORS;
    for (;;) {
        KG_TRY(KG_PART(context, NULL, 0.3,
                       kg_job_prepare(context, scratch, network, options, &engine, job)));
        KG_TRY(KG_PART(context, NULL, 0.8,
                       (options->drop > 0 ? kg_job_drop : kg_job_solve)(context, scratch, job)));
        KG_TRY(assess(context, scratch, job));
        if (!job->demand.sparse) {
            return KRIGO_OK;
        }
        KG_TRY(measure_approximation(context, scratch, job));
        engine.neighbors *= 2;
        if (options->engine.neighbors || kg_job_is_close(job) ||
            (double)sites * pow((double)engine.neighbors, 3) > most_vecchia_work) {
            return KRIGO_OK;
        }
        bool sparse = true;
        KG_TRY(kg_engine_for_precision(context, &job->network.fields[0].system, sites,
                                       engine.engine, true, &sparse));
        engine.engine = sparse ? engine.engine : KRIGO_ENGINE_EXACT;
        kg_arena_free(scratch);
    }
}

static krigo_status place(krigo_context *context, kg_arena *scratch, const krigo_network *network,
                          const krigo_place_options *options, owned_design *owned) {
    krigo_design *design = &owned->design;
    kg_job job;
    KG_TRY(KG_PART(context, NULL, 0.85, settle(context, scratch, network, options, &job)));
    KG_TRY(publish(context, &owned->arena, &job, design));
    if (job.doubt) {
        KG_TRY(publish_chances(context, &owned->arena, &job, design));
    }
    if (options->drop > 0) {
        KG_TRY(publish_dropped(context, &owned->arena, scratch, &job, design));
    }
    KG_TRY(bound(context, &job, design));
    design->share = share_of_best(&job, design);
    kg_job_explain(context, &job, design);
    return KRIGO_OK;
}

krigo_status krigo_place(krigo_context *context, const krigo_network *network,
                         const krigo_place_options *options, krigo_design **design) {
    *design = NULL;
    kg_arena arena = {0};
    owned_design *owned = KG_NEW(&arena, owned_design, 1);
    KG_TRY(kg_allocated(context, &arena));
    owned->arena = arena;
    kg_arena scratch = {0};
    const krigo_status status =
        KG_PART(context, NULL, 1, place(context, &scratch, network, options, owned));
    kg_arena_free(&scratch);
    if (status == KRIGO_OK) {
        *design = &owned->design;
    } else {
        kg_arena_free(&owned->arena);
    }
    return status;
}

void krigo_design_free(krigo_design *design) {
    if (design) {
        kg_arena_free(&((owned_design *)design)->arena);
    }
}
