/* What the batches of one job have in common. A krigo_tally holds one, and shows some of it. */
#ifndef KG_POSTERIOR_TALLY_H
#define KG_POSTERIOR_TALLY_H

#include "krigo/predict.h"

#include <math.h>
#include <string.h>

/* One estimate for the means and one for the sds. */
typedef struct {
    double mean, sd;
} kg_errors;

/* How far approximate answers lie from the exact ones. */
typedef struct {
    kg_errors absolute; /* root mean square, in the data's units */
    kg_errors typical;  /* root mean square, in each target's own sds */
    kg_errors worst;    /* likewise, the largest */
    size_t checked;     /* targets */
} kg_discrepancy;

typedef struct {
    size_t targets;
    double roundoff_mean;
    double roundoff_variance;
    kg_discrepancy approximation;
    kg_discrepancy propagation; /* the error of expectation propagation; `checked` is 0 if none */

    size_t extended; /* targets computed in extended precision */
    size_t zeroed;   /* variances set to 0 because they were negative by less than their bound */
    size_t unknown_noise; /* targets with no sd_obs */
    size_t handed_over;   /* targets that another engine took, where this one fell short */
    size_t block_nodes;   /* the most that any block took */
    size_t uncovered;     /* zones that lack a covariate in some of their area */
    size_t fewest_draws;  /* that gave an average's sd; 0 if none did */
    double share_error;   /* the largest, in the share of a region that is above a limit */
    bool has_shares;
    bool blocks;        /* or zones */
    bool integrated;    /* from results at points, so that the next three are not set */
    double smallest_sd; /* on the model's scale */
    double largest_sd;
    double sum_variance;
    bool of_reading;

    /* Where forecasts leave what the readings support; see mixture/support.h. */
    size_t far, exploded, negative_means;
    double negative_chances;                         /* summed */
    uint16_t negative_variables, exploded_variables; /* a bit for each of several */
    uint16_t undetectable_variables;                 /* likewise; the first, if there is one */
    double threshold, detection_limit;               /* of the last of those */

    double tested_distance, map_distance; /* of a validation; see krigo_distances */

    /* The most sensitive target examined: the sum of its weights' sizes, and its largest weight. */
    double amplification;
    double largest_weight;
    size_t sensitive_target; /* its line, or its number from 1 among all batches */
    bool sensitive_has_line;
    size_t sensitive_reading; /* index of the reading that has the largest weight */
} kg_tally;

_Static_assert(sizeof(kg_tally) <= sizeof((krigo_tally){0}.reserved), "it must fit");

static inline kg_tally kg_tally_from(const krigo_tally *shown) {
    kg_tally tally;
    memcpy(&tally, shown->reserved, sizeof tally);
    return tally;
}

static inline krigo_tally kg_tally_shown(const kg_tally *tally) {
    const kg_discrepancy *d = &tally->approximation, *e = &tally->propagation;
    krigo_tally shown = {tally->targets,
                         tally->roundoff_mean,
                         tally->roundoff_variance,
                         hypot(d->absolute.mean, e->absolute.mean),
                         hypot(d->absolute.sd, e->absolute.sd),
                         hypot(d->worst.mean, e->worst.mean),
                         hypot(d->worst.sd, e->worst.sd),
                         tally->blocks,
                         tally->exploded > 0,
                         e->checked > 0,
                         {0}};
    memcpy(shown.reserved, tally, sizeof *tally);
    return shown;
}

#endif
