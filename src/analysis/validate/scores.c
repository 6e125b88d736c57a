/* Proper scores of normal forecasts (Gneiting and Raftery 2007). */
#include "krigo/validate.h"

#include "base/text.h"

#include <math.h>

#define Z_95 1.959963984540054
#define MISSED 0.05

static double crps(double error, double sd) {
    if (sd == 0) {
        return fabs(error);
    }
    const double z = error / sd;
    return error * erf(z * M_SQRT1_2) + sd * (M_SQRT2 * exp(-z * z / 2) - 1) / sqrt(M_PI);
}

/* Coverage is at fault when it is off by more than chance explains, and by enough to matter. */
static void note_calibration(krigo_context *context, size_t count, double coverage) {
    if (isnan(coverage)) {
        kg_note(context, "intervals_unchecked",
                "The intervals cannot be checked without the noise of each reading.");
        return;
    }
    const double chance = 3 * sqrt(MISSED * (1 - MISSED) / (double)count);
    const double excess = coverage - (1 - MISSED);
    const bool holds = fabs(excess) <= fmax(chance, 0.03);
    const char *reading = excess < 0 ? "They are too narrow: look for outliers, or try the log "
                                       "transform, a rougher kernel or more noise."
                                     : "They are wider than they need be: try less noise or a "
                                       "smaller variance.";
    const char *fault = excess < 0 ? "intervals_too_narrow" : "intervals_too_wide";
    kg_note(context, holds ? "intervals_hold" : fault,
            "The 95%% intervals hold %.1f%% of %zu reading%s.%s%s", 100 * coverage, count,
            kg_plural(count), holds ? "" : " ", holds ? "" : reading);
}

krigo_scores krigo_score(krigo_context *context, size_t count, const double *values,
                         const double *mean, const double *sd_obs) {
    if (count == 0) {
        return (krigo_scores){NAN, NAN, NAN, NAN, NAN};
    }
    krigo_scores sums = {0};
    for (size_t i = 0; i < count; i++) {
        const double error = values[i] - mean[i];
        const double beyond = fabs(error) - Z_95 * sd_obs[i];
        sums.rmse = hypot(sums.rmse, error);
        sums.mae += fabs(error);
        sums.crps += crps(error, sd_obs[i]);
        sums.interval_score += 2 * Z_95 * sd_obs[i] + 2 / MISSED * fmax(beyond, 0);
        sums.coverage95 += isnan(sd_obs[i]) ? NAN : (double)(beyond <= 0);
    }
    const double n = (double)count;
    note_calibration(context, count, sums.coverage95 / n);
    return (krigo_scores){.rmse = sums.rmse / sqrt(n),
                          .mae = sums.mae / n,
                          .crps = sums.crps / n,
                          .interval_score = sums.interval_score / n,
                          .coverage95 = sums.coverage95 / n};
}
