/* The audit of a design, in words. */
#include "design/job.h"
#include "model/model.h"

#include <math.h>

/* A design should be changed if failures leave it without a map more often than a 95% interval
 * misses. */
static const double tolerable_chance = 0.05;

krigo_status kg_job_refuse_undetermined(krigo_context *context, const kg_job *job) {
    const size_t sensors = job->network.existing + job->solution.count;
    const size_t terms = job->network.terms;
    return KG_REFUSE(
        context, KRIGO_INVALID_INPUT, KG_TARGET,
        "The trend has %zu unknown term%s, which %s%zu sensor%s cannot determine, so the "
        "mean variance is infinite. %s, or use a simpler trend, or take the mean as known.",
        terms, kg_plural(terms), sensors < terms ? "" : "the sites of these ", sensors,
        kg_plural(sensors),
        job->options->drop > 0 && job->solution.count < job->network.candidates ? "Drop fewer"
        : sensors < terms
            ? "Allow more sensors"
            : "Allow sensors off one line, and at each level of a factor that the targets have");
}

static void explain_trend(krigo_context *context, const kg_job *job, const krigo_design *design) {
    const size_t terms = job->network.terms;
    const double chance = job->assessment.variance.undetermined;
    if (terms == 0) {
        kg_note(context, "mean_known", "The mean is taken as known.");
        return;
    }
    kg_note(context, "trend_counted",
            "Variances and sds count the uncertainty of a trend with %zu unknown term%s.", terms,
            kg_plural(terms));
    if (isinf(design->mean_sd)) {
        kg_note(context, "design_leaves_trend_open",
                "These sensors leave the trend undetermined, so no map can be made from them. Add "
                "sensors, or use the variance criterion, which seeks out the sites that it needs.");
    } else if (job->options->failure > 0 && isinf(design->mean_sd_before)) {
        const bool often = chance > tolerable_chance;
        kg_note(context,
                often ? "failures_often_leave_trend_open" : "failures_seldom_leave_trend_open",
                "The mean variance leaves out the failures after which the trend is undetermined, "
                "and no map can be made; their chance is %s%.2g%%.%s",
                chance < 1e-4 ? "found to be under " : "", 100 * fmax(chance, 1e-4),
                often ? " Add sensors, or use a simpler trend." : "");
    }
}

static void explain_target(krigo_context *context, const kg_job *job) {
    static const char *const aims[] = {
        "the mutual information between the readings at the sensors and at all other sites",
        "the entropy of the sensors' readings", "the mean variance of the field, without noise,",
        "the doubt p(1 − p) that is expected after the new readings, averaged"};
    const krigo_place_options *options = job->options;
    const kg_network *network = &job->network;
    const char *place = !kg_is_minimised(options->criterion) ? ", in nats"
                        : network->focus > 0                 ? " over the targets"
                                                             : " over all sites";
    kg_note(context, "criterion", "The criterion is %s%s.", aims[options->criterion], place);
    if (options->criterion == KRIGO_DOUBT) {
        kg_note(context, network->of_reading ? "predicts_new_reading" : "predicts_field",
                "p is the chance that %s exceeds %g.",
                network->of_reading ? "a new reading" : "the field", options->threshold);
    }
    for (size_t m = 0; network->given->models && m < network->model_count; m++) {
        const char *scale = network->given->models[m]->observation->scale;
        if (scale) {
            kg_note(context, "criterion_transformed", "Variances and sds are those of %s.", scale);
        }
    }
    if (network->model_count > 1) {
        kg_note(context, "models_averaged", "It is averaged over %zu models.",
                network->model_count);
    }
    if (options->failure > 0) {
        kg_note(context, "failures_expected",
                "Values are expectations, when each new %s fails with probability %g.",
                kg_design_noun(options), options->failure);
    }
}

static void explain_quality(krigo_context *context, const kg_job *job, const krigo_design *design) {
    static const char *const scales[] = {"in information added",
                                         "in the geometric mean sd of the new readings",
                                         "in variance removed", "in doubt removed"};
    const krigo_criterion criterion = job->options->criterion;
    if (design->optimal) {
        kg_note(context, "design_optimal",
                "This is the best possible design: every allowed one was tried.");
    } else if (isnan(design->bound)) {
        kg_note(context, "design_gap",
                "Not every design was tried, and this criterion has no other bound.");
    } else if (isnan(design->share)) {
        kg_note(context, "design_gap", "No allowed design is better by more than %.3g%s.",
                fabs(design->bound - design->value), kg_is_minimised(criterion) ? "" : " nats");
    } else {
        const double percent = 100 * design->share;
        const bool close = percent >= 99;
        kg_note(context, "design_efficiency",
                "The design reaches at least %.*f%% of the best possible, %s.", close,
                close ? floor(10 * percent) / 10 : floor(percent), scales[criterion]);
    }
    if (job->pool && !job->options->evaluate) {
        kg_note(context, "search_sampled",
                "The search used %zu of the candidates and %zu sample targets; the value %s all.",
                job->searched.candidates, job->searched.count - job->searched.focus,
                isnan(design->bound) ? "counts" : "and the bound count");
    }
    if (job->options->target_sd > 0 && design->dropped) {
        kg_note(context, "fewest_sensors",
                "The most sensors, up to %zu, that were found to leave a mean sd within %g when "
                "they go are %zu.",
                job->options->drop, job->options->target_sd, design->count);
    } else if (job->options->target_sd > 0) {
        kg_note(context, "fewest_sensors",
                "The fewest new sensors found to reach a mean sd of %g are %zu.",
                job->options->target_sd, design->count);
    } else if (design->count == 0 && job->network.costs && !job->options->evaluate) {
        kg_note(context, "no_sensor_placed", "No %s is placed: %s.", kg_design_noun(job->options),
                job->size == 0 ? "every candidate costs more than the budget"
                               : "none within the budget improves the criterion");
    }
}

static void explain_saturation(krigo_context *context, const krigo_design *design) {
    for (size_t i = 0; i < design->count; i++) {
        if (design->steps[i].gain < -design->roundoff) {
            kg_note(
                context, "sensor_lowers_information",
                "Sensor %zu lowers the mutual information: it leaves fewer sites to be informed "
                "about. Add candidates or targets, or use the variance criterion.",
                i + 1);
            break;
        }
    }
    if (design->next_gain < 0) {
        kg_note(context, "information_at_peak",
                "Any further sensor would lower the mutual information.");
    }
}

/* Below this doubt, a chance is within 0.1% of 0 or 1. */
static const double settled_doubt = 1e-3;

static void explain_doubt(krigo_context *context, const kg_job *job, const krigo_design *design) {
    const kg_network *network = &job->network;
    size_t open = 0;
    double most = 0, mean = 0;
    for (size_t v = network->focus; v < network->count; v++) {
        const double p = design->above[network->origin[v]];
        open += p > 0.05 && p < 0.95;
        most = fmax(most, p * (1 - p));
        mean += p / (double)(network->count - network->focus);
    }
    kg_note(context, "design_mean_sd",
            "Today p is between 5%% and 95%% at %zu of %zu sites. The doubt is expected to go from "
            "%.3g to %.3g.",
            open, network->count - network->focus, design->value_before, design->value);
    if (most < settled_doubt) {
        kg_note(context, "limit_settled",
                "No sample is needed: the readings already settle that %s %g, so these sites are "
                "as good as any. Check that the limit is in the data's units.",
                mean < settled_doubt       ? "nowhere exceeds"
                : mean > 1 - settled_doubt ? "everywhere exceeds"
                                           : "each site does or does not exceed",
                design->threshold);
    }
}

static void explain_engine(krigo_context *context, const kg_job *job, const krigo_design *design) {
    if (design->engine == KRIGO_ENGINE_VECCHIA) {
        const bool fair = kg_job_is_close(job);
        kg_note(
            context, fair ? "criterion_approximate" : "criterion_inaccurate",
            "The value and the bound use Vecchia's precision matrix, with up to %zu neighbours. "
            "The exact value differs by about %.2g nats.%s",
            job->objective.parts->inverse->sparse->sparse.pattern.widest, design->approximation,
            fair ? "" : " Use more neighbours or fewer candidates, or the variance criterion.");
    } else if (job->options->engine.engine == KRIGO_ENGINE_VECCHIA) {
        kg_note(context, "criterion_exact",
                "This criterion needs no precision matrix, so it was computed exactly.");
    }
    if (design->sampling_error > 0) {
        kg_note(context, "failures_sampled",
                "Failures were sampled, which leaves a standard error of %.2g in the value.",
                design->sampling_error);
    }
}

static kg_label sd_text(double sd) {
    kg_label label = {""};
    kg_append(label.text, sizeof label.text, isinf(sd) ? "infinity" : "%.4g", sd);
    return label;
}

void kg_job_explain(krigo_context *context, const kg_job *job, const krigo_design *design) {
    explain_target(context, job);
    explain_trend(context, job, design);
    if (design->above) {
        explain_doubt(context, job, design);
    }
    kg_note(context, "design_mean_sd", "%s %zu %s%s%s the field's mean sd goes from %s to %s.",
            design->dropped ? "Without" : "With", design->count, design->dropped ? "" : "new ",
            kg_design_noun(job->options), kg_plural(design->count),
            sd_text(design->mean_sd_before).text, sd_text(design->mean_sd).text);
    kg_note(context, "roundoff_bounded", "Round-off moves the value by at most %.2g.",
            design->roundoff);
    explain_engine(context, job, design);
    explain_quality(context, job, design);
    if (job->options->criterion == KRIGO_MUTUAL_INFORMATION && !design->dropped) {
        explain_saturation(context, design);
    }
}
