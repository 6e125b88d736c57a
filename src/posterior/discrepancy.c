#include "posterior/discrepancy.h"

#include "base/text.h"

/* At its worst a 95% interval then still holds 93% of the time, if only the mean is off, and 86% if
 * only the sd is too small. */
static const kg_errors WORST_ALLOWED = {0.4, 0.25};

/* Variances carry round-off, so an sd counts as at least this share of the prior's, and its square
 * of the mean. */
#define RESOLUTION 1e-6

/* The largest of n normal errors grows as √log n; a sample must leave room for so many targets. */
#define MANY_TARGETS 1e7
#define TYPICAL_MARGIN 0.9

static kg_errors in_data_units(const kg_observation *observation, double mean, double sd,
                               kg_errors error) {
    if (!kg_is_bent(observation)) {
        return error;
    }
    const kg_mean_sd own = kg_moments_in_data_units(observation, mean, sd * sd);
    const kg_mean_sd other =
        kg_moments_in_data_units(observation, mean + error.mean, pow(sd + error.sd, 2));
    const kg_errors moved = {other.mean - own.mean, other.sd - own.sd};
    return isfinite(moved.mean + moved.sd) ? moved
                                           : (kg_errors){0}; /* such a result is left empty */
}

static kg_errors in_quadrature(kg_errors a, double weight_a, kg_errors b, double weight_b) {
    return (kg_errors){hypot(weight_a * a.mean, weight_b * b.mean),
                       hypot(weight_a * a.sd, weight_b * b.sd)};
}

static kg_errors largest(kg_errors a, kg_errors b) {
    return (kg_errors){fmax(a.mean, b.mean), fmax(a.sd, b.sd)};
}

double kg_judging_sd(const kg_problem *problem, const kg_moments *answer, size_t i) {
    const double prior = problem->system.covariance->traits.variance;
    return fmax(sqrt(fmax(answer->variance[i], RESOLUTION * RESOLUTION * prior)),
                RESOLUTION * RESOLUTION * fabs(answer->mean[i]));
}

void kg_discrepancy_take(kg_discrepancy *d, kg_errors absolute, kg_errors relative, double weight) {
    d->worst = largest(d->worst, relative);
    d->absolute = in_quadrature(d->absolute, 1, absolute, weight);
    d->typical = in_quadrature(d->typical, 1, relative, weight);
}

kg_discrepancy kg_discrepancy_of(const kg_problem *problem, size_t count, size_t fair,
                                 const kg_moments *answer, const kg_errors *errors) {
    kg_discrepancy d = {.checked = count};
    for (size_t i = 0; i < count; i++) {
        const double sd = sqrt(answer->variance[i]);
        const double own = kg_judging_sd(problem, answer, i);
        const kg_errors relative = {fabs(errors[i].mean) / own, fabs(errors[i].sd) / own};
        d.worst = largest(d.worst, relative);
        if (i < fair && own > 0) {
            kg_discrepancy_take(&d,
                                in_data_units(problem->observation, answer->mean[i], sd, errors[i]),
                                relative, 1 / sqrt((double)fair));
        }
    }
    return d;
}

kg_discrepancy kg_discrepancy_pooled(kg_discrepancy first, kg_discrepancy second, double share) {
    const double weights[2] = {sqrt(1 - share), sqrt(share)};
    return (kg_discrepancy){in_quadrature(first.absolute, weights[0], second.absolute, weights[1]),
                            in_quadrature(first.typical, weights[0], second.typical, weights[1]),
                            largest(first.worst, second.worst), first.checked + second.checked};
}

kg_discrepancy kg_discrepancy_added(kg_discrepancy first, kg_discrepancy second) {
    return (kg_discrepancy){in_quadrature(first.absolute, 1, second.absolute, 1),
                            in_quadrature(first.typical, 1, second.typical, 1),
                            in_quadrature(first.worst, 1, second.worst, 1),
                            kg_max(first.checked, second.checked)};
}

static kg_errors excess_over(kg_discrepancy d, double typical_share, double worst_share) {
    const double typical = typical_share * KG_NEAR_ENOUGH;
    return largest((kg_errors){d.typical.mean / typical, d.typical.sd / typical},
                   (kg_errors){d.worst.mean / (worst_share * WORST_ALLOWED.mean),
                               d.worst.sd / (worst_share * WORST_ALLOWED.sd)});
}

kg_errors kg_discrepancy_excess(kg_discrepancy discrepancy) {
    return excess_over(discrepancy, 1, 1);
}

kg_errors kg_discrepancy_excess_of_sample(kg_discrepancy discrepancy) {
    const double count = fmin(fmax((double)discrepancy.checked, 100), MANY_TARGETS);
    return excess_over(discrepancy, TYPICAL_MARGIN, sqrt(log(count) / log(MANY_TARGETS)));
}

void kg_tally_discrepancy(kg_tally *tally, kg_discrepancy batch, size_t count) {
    const double share = (double)count / (double)(tally->targets + count);
    tally->approximation = kg_discrepancy_pooled(tally->approximation, batch, share);
}

void kg_tally_propagation(kg_tally *tally, const kg_observation *observation, kg_discrepancy error,
                          size_t count, const kg_moments *answers) {
    const size_t sampled = kg_min(count, 256);
    for (size_t k = 0; k < sampled; k++) {
        const size_t i = k * count / sampled;
        const kg_mean_sd own =
            kg_moments_in_data_units(observation, answers->mean[i], answers->variance[i]);
        const double sd = isfinite(own.sd) ? own.sd : 0;
        const kg_errors off = {error.typical.mean * sd, error.typical.sd * sd};
        error.absolute = in_quadrature(error.absolute, 1, off, 1 / sqrt((double)sampled));
    }
    error.checked = count;
    const double share = (double)count / (double)(tally->propagation.checked + count);
    tally->propagation = kg_discrepancy_pooled(tally->propagation, error, share);
}

double kg_batch_excess(const kg_tally *tally, kg_discrepancy batch, size_t count) {
    const double share = (double)count / (double)(tally->targets + count);
    const kg_errors so_far = kg_discrepancy_pooled(tally->approximation, batch, share).typical;
    batch.typical =
        (kg_errors){fmin(batch.typical.mean, so_far.mean), fmin(batch.typical.sd, so_far.sd)};
    return kg_larger_error(kg_discrepancy_excess(batch));
}

void kg_note_discrepancy(krigo_context *context, const kg_tally *tally, const char *cure) {
    const kg_discrepancy d = tally->approximation;
    kg_note(context, "approximation_measured",
            "The means lie about %.2g from the exact ones and the sds about %.2g (root mean square "
            "over %zu place%s). At worst a mean is off by %.2g of its sd, and an sd by %.3g%%.",
            d.absolute.mean, d.absolute.sd, d.checked, kg_plural(d.checked), d.worst.mean,
            100 * d.worst.sd);
    if (kg_larger_error(d.typical) > KG_NEAR_ENOUGH) {
        kg_note(context, "approximation_poor",
                "The approximation's error is typically %.0f%% of the predictive sd, and the aim "
                "is under %.0f%%. %s",
                ceil(100 * kg_larger_error(d.typical)), 100 * KG_NEAR_ENOUGH, cure);
    } else if (kg_larger_error(kg_discrepancy_excess(d)) > 1) {
        kg_note(context, "approximation_poor_at_worst",
                "The approximation misses its aim, an error under %g of the sd for a mean and "
                "%.0f%% for an sd at every target. %s",
                WORST_ALLOWED.mean, 100 * WORST_ALLOWED.sd, cure);
    }
}
