/* From the posterior's moments on the model's scale to the columns that users read. */
#include "posterior/posterior.h"

/* The standard normal's 97.5% point. */
#define Z95 1.959963984540054

/* What has overflowed is left empty. */
static void put(double *column, size_t i, double value) {
    if (column) {
        column[i] = isinf(value) ? NAN : value;
    }
}

static double exceedance(double mean, double sd, double threshold) {
    return sd > 0 ? erfc((threshold - mean) / (sd * M_SQRT2)) / 2 : (double)(mean > threshold);
}

krigo_status kg_write_predictions(krigo_context *context, const kg_observation *observation,
                                  size_t count, const kg_moments *moments, const double *noise_sd,
                                  const krigo_predictions *out) {
    if (out->above && isnan(out->threshold)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                         "The threshold is not a number. Give the limit in the data's units.");
    }
    const double threshold = out->above ? kg_to_model_scale(observation, out->threshold) : 0;
    bool overflowed = false;
    for (size_t i = 0; i < count; i++) {
        const double m = moments->mean[i];
        const double v = moments->variance[i];
        const double sd = sqrt(v);
        const kg_mean_sd field = observation->moments(m, v);
        const double sd_obs = observation->moments(m, v + noise_sd[i] * noise_sd[i]).sd;
        const double upper = observation->inverse(m + Z95 * sd);
        overflowed |= isinf(field.mean) || isinf(field.sd) || isinf(sd_obs) || isinf(upper);
        put(out->mean, i, field.mean);
        put(out->sd, i, field.sd);
        put(out->sd_obs, i, sd_obs);
        put(out->median, i, out->median ? observation->inverse(m) : 0);
        put(out->lower, i, out->lower ? observation->inverse(m - Z95 * sd) : 0);
        put(out->upper, i, upper);
        put(out->above, i, out->above ? exceedance(m, sd, threshold) : 0);
        put(out->mean_bound, i, moments->mean_bound ? moments->mean_bound[i] : NAN);
        put(out->variance_bound, i, moments->variance_bound ? moments->variance_bound[i] : NAN);
    }
    if (overflowed) {
        kg_note(context, "results_overflow",
                "At some targets the logarithm is so large or so uncertain that results pass the "
                "range of doubles, and are left empty. Leave out targets far from every reading; a "
                "stated variance or noise must be that of the logarithm.");
    }
    return KRIGO_OK;
}
