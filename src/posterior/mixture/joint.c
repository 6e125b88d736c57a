/* The targets' covariance under an average of models: Σ wₖ·(DₖCₖDₖ + (mₖ − m)(mₖ − m)ᵀ), where the
 * diagonal Dₖ takes member k's sds to those of its forecasts. */
#include "posterior/mixture/mixture.h"

#include "base/text.h"

typedef struct {
    kg_forecasts all;
    kg_targets targets;
    kg_tally tally;
    double *factors;               /* the diagonal of D */
    double *means[KG_MAX_MEMBERS]; /* of the field, in the result's units */
} job;

/* A logarithm or a root stays on the model's scale. */
static kg_mean_sd moments_at(const kg_forecasts *all, size_t k, size_t i, bool of_reading) {
    const kg_student factor = kg_error_factor(all, i);
    kg_forecast own = {1, factor.freedom, {kg_component_at(all, k, i, factor.scale, of_reading)}};
    const krigo_transform transform = all->model->spec.transform;
    if (transform == KRIGO_TRANSFORM_LOG || transform == KRIGO_TRANSFORM_SQRT) {
        own.each->observation = &kg_gaussian_observation;
    }
    return kg_forecast_moments(&own);
}

/* Writes DCD into `covariance`, and adds the member's share to `mean`. */
static krigo_status take_member(krigo_context *context, const krigo_posterior *posterior, size_t k,
                                job *j, double *mean, double *covariance) {
    const size_t t = j->all.count;
    const kg_conditioned *by = &posterior->members[k]->conditioned;
    if (!by->method->joint) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                         "The %s engine does not form the targets' joint covariance. Use the exact "
                         "engine, or simulate.",
                         krigo_engine_name(by->engine->id));
    }
    const kg_moments *own = &j->all.members[k];
    kg_tally tally = {0};
    KG_TRY(by->method->joint(context, by->state, &j->targets, own->mean, covariance, &tally));
    kg_tally_widen(&tally, &j->tally);
    j->tally = tally;
    j->means[k] = own->mean;
    for (size_t i = 0; i < t; i++) {
        own->variance[i] = covariance[i + i * t];
        const kg_mean_sd field = moments_at(&j->all, k, i, false);
        mean[i] +=
            posterior->model->members[k].weight *
            moments_at(&j->all, k, i, krigo_describes_reading(posterior->model, KRIGO_OF_DEFAULT))
                .mean;
        j->factors[i] = own->variance[i] > 0 ? field.sd / sqrt(own->variance[i]) : 0;
        j->means[k][i] = field.mean;
    }
    for (size_t at = 0; at < t * t; at++) {
        covariance[at] *= j->factors[at % t] * j->factors[at / t];
    }
    return KRIGO_OK;
}

static void add_disagreement(const krigo_model *model, const job *j, double *covariance) {
    const size_t t = j->all.count, first = kg_first_member(model);
    for (size_t i = 0; i < t; i++) {
        double mean = 0;
        for (size_t k = first; k < model->member_count; k++) {
            mean += model->members[k].weight * j->means[k][i];
        }
        for (size_t k = first; k < model->member_count; k++) {
            j->means[k][i] -= mean;
        }
    }
    for (size_t k = first; k < model->member_count; k++) {
        for (size_t at = 0; at < t * t; at++) {
            covariance[at] +=
                model->members[k].weight * (j->means[k][at % t] * j->means[k][at / t]);
        }
    }
}

static krigo_status predict_joint(krigo_context *context, kg_arena *scratch,
                                  const krigo_posterior *posterior, const krigo_sites *sites,
                                  double *mean, double *covariance) {
    const krigo_model *model = posterior->model;
    const size_t t = sites->count;
    const bool averaged = model->member_count > 1;
    job j = {.factors = KG_NEW(scratch, double, t)};
    double *own = averaged ? KG_NEW(scratch, double, (t * t)) : covariance;
    kg_tally support = {.targets = t};
    KG_TRY(kg_mixture_locate(context, scratch, posterior, sites, NULL, &j.all, &support));
    KG_TRY(kg_targets_new(context, scratch, model, posterior->problem, sites, &j.targets));
    memset(mean, 0, t * sizeof *mean);
    memset(covariance, 0, t * t * sizeof *covariance);
    for (size_t k = kg_first_member(model); k < model->member_count; k++) {
        KG_TRY(KG_PART(context, NULL, kg_next(1, model->member_count - k),
                       take_member(context, posterior, k, &j, mean, own)));
        for (size_t at = 0; averaged && at < t * t; at++) {
            covariance[at] += model->members[k].weight * own[at];
        }
    }
    if (averaged) {
        add_disagreement(model, &j, covariance);
    }
    kg_note(context, "predicts_jointly", "The joint distribution is that of the field itself.");
    kg_note(context, "target_count", "%zu target%s.", t, kg_plural(t));
    const kg_conditioned *best = &posterior->members[0]->conditioned;
    best->method->finish(context, best->state, &j.tally);
    kg_note_support(context, &posterior->reach, model, &support);
    return KRIGO_OK;
}

krigo_status krigo_predict_joint(krigo_context *context, const krigo_posterior *posterior,
                                 const krigo_sites *targets, double *mean, double *covariance) {
    KG_TRY(kg_posterior_require_spread(context, posterior));
    KG_TRY(kg_model_require_single(context, posterior->model, "A joint covariance"));
    kg_arena scratch = {0};
    const krigo_status status =
        targets->count
            ? KG_PART(context, "predicting", 1,
                      predict_joint(context, &scratch, posterior, targets, mean, covariance))
            : KRIGO_OK;
    kg_arena_free(&scratch);
    return status;
}
