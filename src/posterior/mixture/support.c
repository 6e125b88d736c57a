#include "posterior/mixture/support.h"

#include "base/text.h"

#include <float.h>

/* A target is far if it lies outside the readings' box by this share of its longest side, as the
 * kernel measures them; or outside a column of the trend by this share of its range. */
#define FAR 0.5

/* A mean has exploded at so many times the largest reading. A stated model may mean that, unless
 * it is the tail that lifts the mean this far above the median. */
#define EXPLODED 2.0
#define LIFTED 1.2

/* n readings without a negative one show that under this many in n are negative (at 98%). A share
 * below the second is outside the 95% interval. */
#define UNSEEN_NEGATIVES 4.0
#define HARMLESS_SHARE 0.025

static const double *column_of(const kg_targets *targets, size_t a) {
    const kg_points *points = &targets->points;
    return a < points->dimensions ? kg_axis(points, a)
                                  : targets->f + (a - points->dimensions) * points->count;
}

/* A cycle that has been seen can be foretold, so no place is far along its axes. Of three or more
 * axes with lengths of their own, each is judged by its own range. */
void kg_reach_of_sites(const kg_problem *problem, kg_reach *reach) {
    const kg_targets own = {.points = problem->system.points, .f = problem->z.values};
    kg_metric metric;
    kg_covariance_metric(problem->system.covariance, &own.points, &metric);
    reach->axes = own.points.dimensions;
    const kg_kernel *kernel = problem->system.covariance->kernel;
    const bool each_axis =
        kernel && kernel->geometry == KRIGO_PLANE && kg_own_lengths(kernel, kernel->terms) > 2;
    double longest = 0;
    for (size_t a = 0; a < reach->axes + problem->trend.count; a++) {
        const kg_points column = {
            .count = own.points.count, .dimensions = 1, .x = column_of(&own, a)};
        kg_points_extent(&column, &reach->lowest[a], &reach->highest[a]);
        const double range = reach->highest[a] - reach->lowest[a];
        longest = a < reach->axes ? fmax(longest, range * kg_metric_speed(&metric, a)) : longest;
    }
    for (size_t a = 0; a < reach->axes + problem->trend.count; a++) {
        const bool cyclic = a < reach->axes && metric.radii[a] > 0;
        const double side = cyclic                          ? INFINITY
                            : a < reach->axes && !each_axis ? longest / kg_metric_speed(&metric, a)
                                                            : reach->highest[a] - reach->lowest[a];
        reach->lowest[a] -= FAR * side;
        reach->highest[a] += FAR * side;
    }
}

static size_t variable_of(const krigo_sites *sites, size_t i) {
    return sites->variables ? kg_min(sites->variables[i], KRIGO_MAX_VARIABLES - 1) : 0;
}

void kg_reach_of_values(const krigo_readings *readings, kg_reach *reach) {
    *reach = (kg_reach){.count = readings->sites.count,
                        .least = INFINITY,
                        .most = -INFINITY,
                        .piled = kg_is_mostly_a_pile(readings)};
    for (size_t i = 0; i < reach->count; i++) {
        const double value =
            readings->values[i] / (readings->sites.exposure ? readings->sites.exposure[i] : 1);
        reach->least = fmin(reach->least, value);
        reach->most = fmax(reach->most, value);
        const size_t v = variable_of(&readings->sites, i);
        const bool first = reach->each[v].count++ == 0;
        reach->each[v].least = first ? value : fmin(reach->each[v].least, value);
        reach->each[v].most = first ? value : fmax(reach->each[v].most, value);
        if (readings->other_ends && readings->other_ends[i] == -INFINITY) {
            reach->each[v].detection_limit =
                reach->each[v].censored ? fmin(reach->each[v].detection_limit, value) : value;
            reach->each[v].censored = true;
        }
    }
}

void kg_tally_limit(const kg_reach *reach, const krigo_sites *targets, double threshold,
                    kg_tally *tally) {
    for (size_t i = 0; i < targets->count; i++) {
        const size_t v = variable_of(targets, i);
        if (reach->each[v].censored && threshold < reach->each[v].least) {
            tally->undetectable_variables |= (uint16_t)(1U << v);
            tally->threshold = threshold;
            tally->detection_limit = reach->each[v].detection_limit;
        }
    }
}

void kg_note_limit(krigo_context *context, const krigo_model *model, const kg_tally *tally) {
    const unsigned variables = tally->undetectable_variables;
    char subject[KG_SUBJECT_SIZE] = "";
    if (!variables) {
        return;
    }
    kg_append_variables(&model->spec, tally->undetectable_variables, subject, sizeof subject);
    if (variables & (variables - 1)) {
        kg_append(subject, sizeof subject, "The limit lies below the lowest detection limit");
    } else {
        kg_append(subject, sizeof subject,
                  "The limit, %g, lies below the lowest detection limit, %g", tally->threshold,
                  tally->detection_limit);
    }
    kg_note(context, "limit_undetectable",
            "%s. A non-detect may lie on either side of it, so the chances there rest on the "
            "model's form alone, and more readings of that kind cannot settle them. Use a finer "
            "method, or a limit that it can detect.",
            subject);
}

void kg_tally_far_targets(const kg_reach *reach, const kg_problem *problem,
                          const kg_targets *targets, kg_tally *tally) {
    for (size_t i = 0; i < targets->points.count; i++) {
        bool far = false;
        for (size_t a = 0; a < reach->axes + problem->trend.count; a++) {
            const double x = column_of(targets, a)[i];
            far |= x < reach->lowest[a] || x > reach->highest[a];
        }
        tally->far += far;
    }
}

static bool is_of(const kg_forecasts *all, size_t i, const krigo_model *model) {
    return !all->model->variables ||
           (kg_model_at(all->model, all->variables, i) == model && !isnan(all->members->mean[i]));
}

/* The chance of a negative value is summed over a sample, as it is a smooth average. `model` may be
 * one of several variables. */
static void tally_strange(const kg_reach *reach, const krigo_model *model, const kg_forecasts *all,
                          kg_tally *tally) {
    const kg_observation *observation = model->observation;
    const bool may_explode = observation->inverse == kg_lognormal_observation.inverse &&
                             !model->spec.has_max && reach->count > 0 && reach->most > 0;
    const bool may_be_negative = model->fitted && !observation->scale && !model->spec.has_min &&
                                 reach->count > 0 && reach->least >= 0;
    const size_t stride = all->count / 4096 * 2 + 1;
    for (size_t i = 0; i < all->count && (may_explode || may_be_negative); i++) {
        if (!is_of(all, i, model)) {
            continue;
        }
        kg_forecast forecast;
        kg_forecast_at(all, i, tally->of_reading, &forecast);
        const double mean = kg_forecast_moments(&forecast).mean;
        tally->negative_means += mean < 0;
        tally->exploded += may_explode && mean > EXPLODED * reach->most &&
                           (model->fitted || mean > LIFTED * kg_forecast_quantile(&forecast, 0));
        if (may_be_negative && i % stride == 0) {
            tally->negative_chances +=
                (double)kg_min(stride, all->count - i) * kg_forecast_below(&forecast, -DBL_MIN);
        }
    }
}

static bool is_too_negative(const kg_reach *reach, const krigo_model *model,
                            const kg_tally *tally) {
    const double share = tally->negative_chances / (double)tally->targets;
    const double allowed = fmax(HARMLESS_SHARE, UNSEEN_NEGATIVES / (double)reach->count);
    return share > allowed || (!model->estimate.transform_chosen && tally->negative_means > 0);
}

/* Each of several variables is judged by its own readings, batch by batch. */
void kg_tally_strange_values(const kg_reach *reach, const kg_forecasts *all, kg_tally *tally) {
    const kg_variables *variables = all->model->variables;
    if (!variables) {
        tally_strange(reach, all->model, all, tally);
    }
    for (size_t v = 0; variables && v < variables->count; v++) {
        const kg_reach own = {.count = reach->each[v].count,
                              .least = reach->each[v].least,
                              .most = reach->each[v].most};
        kg_tally part = {.of_reading = tally->of_reading};
        for (size_t i = 0; i < all->count; i++) {
            part.targets += is_of(all, i, variables->each[v]);
        }
        tally_strange(&own, variables->each[v], all, &part);
        tally->exploded += part.exploded;
        tally->exploded_variables |= (uint16_t)((part.exploded > 0) << v);
        tally->negative_variables |=
            (uint16_t)(is_too_negative(&own, variables->each[v], &part) << v);
    }
}

void kg_note_support(krigo_context *context, const kg_reach *reach, const krigo_model *model,
                     const kg_tally *tally) {
    if (tally->far > 0) {
        kg_note(
            context, "targets_extrapolated",
            "%zu of %zu target%s lie%s far outside the readings, by over half their range in "
            "place, time or a covariate. There the result rests on the model's form alone, which "
            "no reading has tested. Keep the targets nearer, or take readings there.",
            tally->far, tally->targets, kg_plural(tally->targets), tally->far == 1 ? "s" : "");
    }
    if (tally->exploded > 0) {
        char subject[KG_SUBJECT_SIZE] = "";
        kg_append_variables(&model->spec, tally->exploded_variables, subject, sizeof subject);
        kg_note(context, "means_explode",
                "%sAt %zu target%s the mean is over twice the largest reading, since no reading "
                "checks the logarithm's tail. Use the median, which pictures show in its "
                "place%s.",
                subject, tally->exploded, kg_plural(tally->exploded),
                model->response->link ? "" : ", or --transform boxcox, whose mean cannot explode");
    }
    const double share = tally->negative_chances / (double)tally->targets;
    const bool negative = is_too_negative(reach, model, tally);
    if (tally->negative_variables) {
        char subject[KG_SUBJECT_SIZE] = "";
        kg_append_variables(&model->spec, tally->negative_variables, subject, sizeof subject);
        kg_note(
            context, "predictions_negative",
            "%sNo reading is negative, yet the model gives negative values a real chance. If the "
            "quantity cannot be negative, use --min 0 or --transform boxcox.",
            subject);
    } else if (negative && reach->piled) {
        kg_note(context, "readings_piled",
                "Over three quarters of the readings are %g, which no transform suits, and the "
                "model gives negative values a chance of %.2g%%. If the quantity cannot be less, "
                "state --min %g; if they are non-detects, write each as < and its limit.",
                reach->least, 100 * share, reach->least);
    } else if (negative) {
        kg_note(context, "predictions_negative",
                "No reading is negative, yet the model gives negative values a chance of %.2g%%%s. "
                "If the quantity cannot be negative, use --min 0 or --transform boxcox.",
                100 * share, tally->negative_means ? ", and some means are negative" : "");
    }
}
