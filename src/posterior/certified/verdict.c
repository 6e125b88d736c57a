/* From answers with bounds to a verdict on the whole batch, and to words. */
#include "posterior/certified/certified.h"

#include "base/text.h"

/* Weights whose sizes sum to more than this draw a warning: they cost the readings a digit. */
#define SENSITIVE 10.0

/* A bound below this is underflow's allowance alone, as where the prior variance is zero. */
#define NEGLIGIBLE 1e-250

/* Printing a bound with two digits must not round it down. */
#define TWO_DIGITS_UP 1.05

static void tally_sensitivity(const kg_targets *targets, size_t index, const kg_answer *answer,
                              kg_tally *tally) {
    if (answer->amplification > tally->amplification) {
        tally->amplification = answer->amplification;
        tally->largest_weight = answer->largest_weight;
        tally->sensitive_reading = answer->heaviest;
        tally->sensitive_has_line = targets->lines != NULL;
        tally->sensitive_target =
            targets->lines ? targets->lines[index] : tally->targets + index + 1;
    }
}

bool kg_certified_settle(const kg_targets *targets, double tolerance, kg_answer *answers,
                         kg_tally *tally) {
    double mean_scale = 0;
    double variance_scale = 0;
    double mean_bound = 0;
    double variance_bound = 0;
    for (size_t i = 0; i < targets->points.count; i++) {
        kg_answer *answer = &answers[i];
        if (!isfinite(answer->mean_bound + answer->variance_bound)) {
            return false;
        }
        if (answer->variance < -answer->variance_bound) {
            return false;
        }
        if (answer->variance < 0) {
            answer->variance = 0;
            tally->zeroed++;
        }
        mean_scale = kg_larger(mean_scale, kg_larger(sqrt(answer->prior), fabs(answer->mean)));
        variance_scale = kg_larger(variance_scale, kg_larger(answer->prior, answer->variance));
        mean_bound = kg_larger(mean_bound, answer->mean_bound);
        variance_bound = kg_larger(variance_bound, answer->variance_bound);
        tally_sensitivity(targets, i, answer, tally);
    }
    tally->roundoff_mean = kg_larger(tally->roundoff_mean, mean_bound);
    tally->roundoff_variance = kg_larger(tally->roundoff_variance, variance_bound);
    return mean_bound <= tolerance * mean_scale + NEGLIGIBLE &&
           variance_bound <= tolerance * variance_scale + NEGLIGIBLE;
}

static void note_sensitivity(krigo_context *context, const kg_problem *problem,
                             const kg_tally *tally) {
    const kg_label reading = kg_row_name(problem->lines, problem->origin[tally->sensitive_reading]);
    kg_note(context, "sensitive_to_readings",
            "The answer is right for these readings but very sensitive to them: changing the "
            "reading on %s by 0.001 moves the prediction for the target on %s %zu by %.3g, and "
            "errors in all the readings can be amplified %.3g times. If the readings are not that "
            "precise, state their noise%s.",
            reading.text, tally->sensitive_has_line ? "line" : "row", tally->sensitive_target,
            0.001 * fabs(tally->largest_weight), tally->amplification,
            problem->trend.count > 1 ? "; if the target is far outside them, use a simpler trend"
                                     : "");
}

void kg_certified_finish(krigo_context *context, const kg_problem *problem, const kg_tally *tally) {
    kg_note(context, "roundoff_bounded",
            "Round-off moves no mean by more than %.2g and no variance by more than %.2g.",
            TWO_DIGITS_UP * tally->roundoff_mean, TWO_DIGITS_UP * tally->roundoff_variance);
    if (tally->extended > 0) {
        kg_note(context, "targets_extended",
                "Doubles could not meet the tolerance at %zu target%s, which took extended "
                "precision (about 106 bits).",
                tally->extended, kg_plural(tally->extended));
    }
    if (tally->zeroed > 0) {
        kg_note(context, "variances_zeroed",
                "At %zu target%s the variance came out below zero by less than its round-off "
                "bound, and is given as zero.",
                tally->zeroed, kg_plural(tally->zeroed));
    }
    /* Where a model was fitted, the readings have shown themselves to be as precise as it says. */
    if (tally->amplification > SENSITIVE && !problem->fitted) {
        note_sensitivity(context, problem, tally);
    }
}
