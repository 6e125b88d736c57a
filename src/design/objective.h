/* A criterion as a function of the set A of new sites.
 *
 * The merit of A is what it adds to the existing sensors; more is better. With every matrix
 * conditioned on those sensors, it depends on the blocks on A of at most two matrices:
 *
 *     entropy              ½ log det(2πe·Σ)
 *     mutual information   ½ log det Σ + ½ log det P
 *     variance removed     unit · tr(Σ⁻¹G),  G = K_CT·K_TC / (|T|·unit) for the targets T
 *
 * averaged over the models, and over the ways in which sensors may fail.
 *
 * Under an unknown trend the variance removed still counts from what the existing sensors would
 * leave with the mean known, and loses what the trend adds (see border.h). So it may be negative,
 * and is −∞ if the trend is undetermined. Failures that leave it so are not averaged over.
 *
 * The doubt about a limit is of another form; see doubt.h. */
#ifndef KG_DESIGN_OBJECTIVE_H
#define KG_DESIGN_OBJECTIVE_H

#include "design/gram.h"

#define KG_HALF_LOG_2_PI_E 1.4189385332046727418

/* In choosing a design, failures that leave the trend undetermined count as a map whose sd is so
 * many times the field's: enough to shun them, and too little to drown the other outcomes. */
#define KG_POOR_SD 10.0

typedef struct {
    kg_gram sigma;
    kg_gram other; /* P or G; unused for entropy */
    double unit;   /* 1 nat, or the targets' mean prior variance */

    double base;           /* the information or entropy of the existing sensors alone */
    const double *targets; /* B (candidates × width), with G = BBᵀ; NULL if streamed */
    size_t width;
    double target_scale; /* the mean of the targets' s² (see kg_sensors_whiten) */
    kg_border border;
    const kg_inverse *inverse;
    const struct kg_doubt
        *doubt; /* with it only `sigma` is set, and `unit` and `base` are its value */
} kg_part;

typedef struct kg_merit kg_merit;

typedef struct {
    krigo_criterion criterion;
    const kg_merit *merit;
    size_t n; /* candidates */
    size_t part_count;
    kg_part *parts; /* one a model */
    size_t terms;   /* of the longest border */
    bool open;      /* the existing sensors leave some border's trend undetermined */
    double failure;
    uint64_t seed;

    /* Allowed designs have exactly `size` sites or, with costs, at most that many within budget. */
    size_t size;
    const double *costs;
    double budget;
} kg_design_objective;

/* What the matrices are prepared for. */
typedef struct {
    bool sparse; /* C⁻¹ comes from Vecchia's factor */
    size_t neighbors;
    bool whole;    /* most of their columns will be wanted */
    bool streamed; /* B is too large to keep */
} kg_demand;

/* The first two calls of kg_swept_merit. */
krigo_status kg_objective_build(krigo_context *context, kg_arena *arena, const kg_network *network,
                                const kg_demand *demand, kg_design_objective *objective);
krigo_status kg_objective_restrict(krigo_context *context, kg_arena *arena,
                                   const kg_design_objective *objective, const size_t *sites,
                                   size_t count, kg_design_objective *restricted);

/* Merits that differ by less than this are tied. */
double kg_objective_tie(const kg_design_objective *objective);

static inline bool kg_is_minimised(krigo_criterion criterion) {
    return criterion == KRIGO_MEAN_VARIANCE || criterion == KRIGO_DOUBT;
}

static inline bool kg_has_other(const kg_design_objective *objective) {
    return objective->criterion != KRIGO_ENTROPY;
}

/* Whether merits are expectations given that the sensors that work determine the trend. */
static inline bool kg_is_conditional(const kg_design_objective *objective) {
    return objective->open && objective->failure > 0;
}

static inline double kg_cost(const kg_design_objective *objective, size_t site) {
    return objective->costs ? objective->costs[site] : 1;
}

/* What may be spent. The margin lets costs of 0.1 and 0.2 fit a budget of 0.3. */
static inline double kg_allowance(const kg_design_objective *objective) {
    return objective->costs ? objective->budget * (1 + 1e-12) : (double)objective->size;
}

/* The shift of Σ's diagonal that makes any design of `size` sites look no worse than it is. */
static inline double kg_hopeful_shift(const kg_design_objective *objective, const kg_part *part,
                                      size_t size) {
    const double slack = kg_gram_slack(&part->sigma, size);
    return objective->criterion == KRIGO_MEAN_VARIANCE ? -slack : slack;
}

#endif
