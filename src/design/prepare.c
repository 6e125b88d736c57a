#include "design/job.h"

#include "base/sort.h"
#include "design/bound.h"
#include "design/merit.h"
#include "design/shortlist.h"
#include "engine/policy.h"

#include <math.h>

enum { SHORTLIST_SPREAD = 2000 };

/* Candidates times targets, up to which the variance is searched among all of them. */
static const double most_pairs = 4e7;

/* Candidates times sensors squared, up to which a target sd is pursued. */
static const double most_pursuit = 2e10;

static const char *fault_of_drop(const krigo_network *given, const krigo_place_options *options) {
    return options->count > 0 || options->evaluate
               ? "Sensors are either added or dropped. Ask for one of the two."
           : given->costs ? "Dropping sensors takes no costs. For the best of them that fit a "
                            "budget, give them as the candidates."
           : options->failure > 0
               ? "Existing sensors never fail. For the best of them under failures, give them as "
                 "the candidates, and say how many are to stay."
           : options->criterion == KRIGO_DOUBT
               ? "Readings in hand are not lost when a sensor goes, so dropping one adds no doubt "
                 "about a limit. Use the variance criterion, with the targets where the limit lies."
               : NULL;
}

static const char *fault_of_doubt(const krigo_network *given, const krigo_place_options *options) {
    return !given->models ? "A matrix gives no chance of exceeding a limit. Give a model."
           : !given->values
               ? "The chance of exceeding a limit rests on readings. Give those of the existing "
                 "sensors."
           : !isfinite(options->threshold)
               ? "The threshold is not a finite number. Give the limit in the data's units."
           : (unsigned)options->of > KRIGO_OF_READING
               ? "The limit is for the field or for a reading. Ask for one of the two."
           : options->known_mean
               ? "The chance of exceeding a limit depends on the mean, so that cannot be left "
                 "aside. Let it be estimated, or state it as a number."
           : options->target_sd > 0
               ? "A target sd is for the whole map, and a limit for where it is in doubt. Give a "
                 "count or a budget, and read from the values where more sensors stop paying."
               : NULL;
}

static krigo_status check_options(krigo_context *context, const krigo_network *given,
                                  const krigo_place_options *options) {
    const int ways = (options->count > 0) + (given->costs != NULL) + (options->target_sd != 0);
    const char *fault = NULL;
    if ((unsigned)options->criterion > KRIGO_DOUBT) {
        fault =
            "The criterion is unknown. Choose mutual information, entropy, mean variance or doubt.";
    } else if (options->drop > 0 && fault_of_drop(given, options)) {
        fault = fault_of_drop(given, options);
    } else if (options->criterion == KRIGO_DOUBT && fault_of_doubt(given, options)) {
        fault = fault_of_doubt(given, options);
    } else if (options->evaluate && ways > (given->costs != NULL)) {
        fault =
            "A design that is evaluated has its own size. Leave out the count and the target sd.";
    } else if (!options->evaluate && options->drop == 0 && ways != 1) {
        fault =
            "The size of the design must be stated in exactly one way. Give a count of at least "
            "1, or costs with a budget, or a target sd.";
    } else if (!(options->budget >= 0 && isfinite(options->budget))) {
        fault = "The budget is negative or not finite. Give a number from 0 up.";
    } else if (options->budget > 0 && !given->costs) {
        fault = "There is a budget but no costs. Give each candidate a cost.";
    } else if (!(options->target_sd >= 0 && isfinite(options->target_sd))) {
        fault = "The target sd is negative or not finite. Give a number above 0.";
    } else if (!(options->failure >= 0 && options->failure < 1)) {
        fault = "The probability of failure is out of range. Give at least 0 and less than 1.";
    } else if ((unsigned)options->engine.engine > KRIGO_ENGINE_VECCHIA) {
        fault =
            "Placement cannot use the hilbert engine, whose basis leaves out the small-scale "
            "variation that tells one site from the next. Use the engine auto, exact or vecchia.";
    }
    bool has_noise = false;
    for (size_t v = 0; given->sites.noise_sd && v < given->sites.count; v++) {
        has_noise |= !isnan(given->sites.noise_sd[v]);
    }
    for (size_t m = 0; !fault && given->models && m < given->model_count; m++) {
        if (krigo_family_counts(krigo_model_describe(given->models[m])->family)) {
            fault = "Placement takes a sensor's error to be the same everywhere, and that of a "
                    "count depends on the rate. Fit a model with --family gaussian for it.";
        } else if (krigo_model_chose_transform(given->models[m]) &&
                   (options->target_sd > 0 || has_noise)) {
            fault = "The model's fit chose a transform, under which an sd in the data's units "
                    "depends on readings still to come. To state a target sd or a sensor's noise, "
                    "fit the model with --transform none.";
        }
    }
    return fault ? KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET, "%s", fault) : KRIGO_OK;
}

/* The size is that of the fewest sensors that may stay. */
static krigo_status choose_size_left(krigo_context *context, kg_job *job) {
    const size_t n = job->network.candidates, most = n - (job->network.existing == 0);
    const size_t drop = job->options->drop;
    if (drop > most && job->options->target_sd == 0) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "%zu of the %zu sensor%s that may go cannot be dropped%s. Ask for fewer.",
                         drop, n, kg_plural(n), drop > n ? "" : ": one must stay");
    }
    KG_TRY(krigo_place_admit(context, 0, 0, n, 0));
    job->size = n - kg_min(drop, most);
    return KRIGO_OK;
}

static krigo_status choose_size(krigo_context *context, kg_arena *arena, kg_job *job) {
    const kg_network *network = &job->network;
    const krigo_place_options *options = job->options;
    const size_t n = network->candidates;
    job->size = options->evaluate ? options->evaluate_count : options->count;
    if (network->costs) {
        const size_t *order = kg_rising_order(arena, network->costs, n);
        KG_TRY(kg_allocated(context, arena));
        job->objective.costs = network->costs;
        double left = kg_allowance(&job->objective);
        for (job->size = 0; job->size < n && network->costs[order[job->size]] <= left;
             job->size++) {
            left -= network->costs[order[job->size]];
        }
    }
    if (job->size > n) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "%zu sensors do not fit on %zu candidate%s. Ask for fewer, or add "
                         "candidates.",
                         job->size, n, kg_plural(n));
    }
    return krigo_place_admit(context, job->size, 0, 0, 0);
}

static krigo_status choose_engine(krigo_context *context, const krigo_engine_options *asked,
                                  kg_job *job) {
    bool sparse = job->options->criterion == KRIGO_MUTUAL_INFORMATION;
    for (size_t m = 0; sparse && m < job->network.model_count; m++) {
        KG_TRY(kg_engine_for_precision(context, &job->network.fields[m].system, job->network.count,
                                       asked->engine, false, &sparse));
    }
    job->demand.sparse = sparse;
    return KRIGO_OK;
}

static krigo_status choose_candidates(krigo_context *context, kg_arena *arena, kg_job *job) {
    const kg_network *network = &job->network;
    const double pairs = (double)network->candidates * (double)(network->count - network->focus);
    job->searched = *network;
    if (!kg_is_minimised(job->options->criterion) || pairs <= most_pairs ||
        job->options->engine.engine == KRIGO_ENGINE_EXACT || network->given->covariances) {
        return KRIGO_OK;
    }
    const bool single = job->size == 1 && network->candidates <= KG_MOST_DESIGNS &&
                        !job->options->greedy && job->options->criterion == KRIGO_MEAN_VARIANCE;
    if (single || job->options->drop > 0) {
        job->demand.streamed =
            true; /* one sensor's gain needs only G's diagonal; a drop's G is small */
        return KRIGO_OK;
    }
    return kg_shortlist(context, arena, network, kg_max(SHORTLIST_SPREAD, 2 * job->size),
                        &job->searched, &job->pool);
}

static krigo_status require_memory(krigo_context *context, const kg_job *job) {
    const kg_network *network = &job->searched;
    const krigo_criterion criterion = job->options->criterion;
    const double all = (double)network->count;
    const double existing = (double)network->existing;
    double numbers = 2 * existing * (all + existing);
    if (kg_is_minimised(criterion) && !job->demand.streamed) {
        numbers += (double)network->candidates * (all - (double)network->focus);
    } else if (criterion == KRIGO_MUTUAL_INFORMATION && !job->demand.sparse) {
        numbers += all * all;
    }
    return kg_require_memory(context, sizeof(double) * numbers * (double)network->model_count,
                             "This placement",
                             "Use fewer sites, or a stationary kernel with the engine auto.");
}

krigo_status kg_job_prepare(krigo_context *context, kg_arena *arena, const krigo_network *given,
                            const krigo_place_options *options, const krigo_engine_options *engine,
                            kg_job *job) {
    *job = (kg_job){.options = options,
                    .demand = {.neighbors = engine->neighbors},
                    .objective = {.criterion = options->criterion,
                                  .merit = options->criterion == KRIGO_DOUBT ? &kg_doubt_merit
                                                                             : &kg_swept_merit,
                                  .failure = options->failure,
                                  .budget = options->budget,
                                  .seed = context->settings.seed}};
    KG_TRY(check_options(context, given, options));
    KG_TRY(kg_network_new(context, arena, given, options, &job->network));
    KG_TRY(options->drop > 0 ? choose_size_left(context, job) : choose_size(context, arena, job));
    KG_TRY(choose_engine(context, engine, job));
    KG_TRY(choose_candidates(context, arena, job));
    KG_TRY(require_memory(context, job));
    const size_t n = job->searched.candidates;
    if (options->target_sd > 0 && options->drop == 0) {
        job->size =
            kg_min(kg_min(n, KRIGO_MAX_NEW_SENSORS), (size_t)sqrt(most_pursuit / (double)n));
    }
    job->objective.size = kg_min(job->size, n);
    const bool much_used =
        n <= KG_MOST_RELAXED || 25 * job->size > n || !(options->greedy || options->evaluate);
    job->demand.whole = options->drop > 0 || (much_used && !job->demand.streamed);
    return job->objective.merit->build(context, arena, &job->searched, &job->demand,
                                       &job->objective);
}
