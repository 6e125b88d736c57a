/* A rule's error must be small beside the posterior sd, which falls as readings fill the box. Most
 * boxes pass on the first rule's prior error alone. The others are answered under finer and finer
 * rules until two in a row agree, and that last difference is taken as the finer one's error. */
#include "posterior/blocks.h"

#include "covariance/stationary/support.h"

/* As a share of the box's posterior sd. The finer rule has a third of this error, or less. */
#define TOLERANCE 0.05

typedef struct {
    const kg_conditioned *conditioned;
    const kg_targets *targets;
    const kg_moments *out;
    kg_errors *errors;
    size_t *open; /* the boxes that are not yet good enough */
    size_t open_count;
    kg_tally *tally;
} job;

static void keep_open(job *j, const size_t *boxes, size_t count) {
    j->open_count = 0;
    for (size_t k = 0; k < count; k++) {
        const size_t i = boxes ? boxes[k] : k;
        const double sd = kg_judging_sd(j->conditioned->problem, j->out, i);
        if (kg_larger_error(j->errors[i]) > TOLERANCE * sd) {
            j->open[j->open_count++] = i;
        }
    }
}

/* Under the model the rule's error moves a mean by about its prior sd at most; by more, in
 * proportion, if the readings are rougher than the model. */
static krigo_status answer_first(krigo_context *context, job *j, const kg_support *rule,
                                 double error) {
    const kg_problem *problem = j->conditioned->problem;
    const double freedom = (double)(problem->system.points.count - problem->trend.count);
    const double roughness = sqrt(fmax(j->conditioned->misfit / fmax(freedom, 1), 1));
    kg_targets boxes = *j->targets;
    boxes.points.support = rule;
    KG_TRY(j->conditioned->method->moments(context, j->conditioned->state, &boxes, j->out, j->tally,
                                           &(kg_discrepancy){0}));
    for (size_t i = 0; i < boxes.points.count; i++) {
        j->errors[i] = (kg_errors){roughness * error, error};
    }
    keep_open(j, NULL, boxes.points.count);
    return KRIGO_OK;
}

/* Two means can agree by chance. Two sds do not, and the error of a mean is typically at most twice
 * that of its sd. */
static krigo_status answer_again(krigo_context *context, kg_arena *scratch, job *j,
                                 const kg_support *rule) {
    const size_t count = j->open_count;
    kg_targets boxes;
    KG_TRY(kg_targets_gather(context, scratch, j->conditioned->problem, j->targets, j->open, count,
                             &boxes));
    boxes.points.support = rule;
    const kg_moments finer = kg_moments_new(scratch, count);
    KG_TRY(kg_allocated(context, scratch));
    kg_tally own = *j->tally; /* which has counted these targets already */
    KG_TRY(j->conditioned->method->moments(context, j->conditioned->state, &boxes, &finer, &own,
                                           &(kg_discrepancy){0}));
    j->tally->roundoff_mean = own.roundoff_mean;
    j->tally->roundoff_variance = own.roundoff_variance;
    for (size_t k = 0; k < count; k++) {
        const size_t i = j->open[k];
        const double in_sd = fabs(sqrt(finer.variance[k]) - sqrt(j->out->variance[i]));
        j->errors[i] = (kg_errors){fmax(fabs(finer.mean[k] - j->out->mean[i]), 2 * in_sd), in_sd};
        j->out->mean[i] = finer.mean[k];
        j->out->variance[i] = finer.variance[k];
        j->out->mean_bound[i] = finer.mean_bound[k];
        j->out->variance_bound[i] = finer.variance_bound[k];
    }
    keep_open(j, j->open, count);
    return KRIGO_OK;
}

static krigo_status refine(krigo_context *context, kg_arena *arena, job *j, const double *sides) {
    const kg_problem *problem = j->conditioned->problem;
    const size_t t = j->targets->points.count;
    j->errors = KG_NEW(arena, kg_errors, t);
    j->open = KG_NEW(arena, size_t, t);
    KG_TRY(kg_allocated(context, arena));
    const kg_support *rule = NULL;
    double error = 0;
    KG_TRY(kg_support_new(context, arena, problem->system.covariance, sides, &rule, &error));
    KG_TRY(answer_first(context, j, rule, error));
    while (rule) {
        j->tally->block_nodes = kg_max(j->tally->block_nodes, rule->nodes.count);
        if (j->open_count == 0) {
            break;
        }
        KG_TRY(kg_support_refine(context, arena, problem->system.covariance, rule, &rule));
        kg_arena scratch = {0};
        const krigo_status status = rule ? answer_again(context, &scratch, j, rule) : KRIGO_OK;
        kg_arena_free(&scratch);
        KG_TRY(status);
    }
    kg_tally_discrepancy(j->tally, kg_discrepancy_of(problem, t, t, j->out, j->errors), t);
    return KRIGO_OK;
}

krigo_status kg_block_moments(krigo_context *context, const kg_conditioned *conditioned,
                              const kg_targets *targets, const double *sides, const kg_moments *out,
                              kg_tally *tally) {
    job j = {.conditioned = conditioned, .targets = targets, .out = out, .tally = tally};
    kg_arena arena = {0};
    const krigo_status status = refine(context, &arena, &j, sides);
    kg_arena_free(&arena);
    return status;
}
