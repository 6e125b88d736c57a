#include "design/readings.h"

#include "design/trend.h"
#include "model/pick.h"
#include "posterior/mixture/mixture.h"

#include <math.h>

enum { SITES_A_BATCH = 65536 };

/* A row that was merged with its copy stays as a site, with a noise of so many times its sd. */
static const double uninformative = 1e9;

/* The best model, and all sites in the caller's order as it wants them. */
typedef struct {
    krigo_model *model;
    krigo_readings all;
    krigo_posterior *posterior;
} belief;

/* Where sites have a noise of their own, the model is restated to take it. */
static krigo_status take_model(krigo_context *context, kg_arena *scratch, const krigo_model *model,
                               belief *b) {
    krigo_sites *sites = &b->all.sites;
    krigo_model_spec spec = model->spec;
    const double common = spec.noise == KRIGO_NOISE_SD ? spec.noise_sd : NAN;
    double *sds = KG_COPY(scratch, double, sites->noise_sd, sites->count);
    KG_TRY(kg_allocated(context, scratch));
    bool own = false;
    for (size_t i = 0; sds && i < sites->count; i++) {
        own |= !isnan(sds[i]) && sds[i] != common;
        sds[i] = isnan(sds[i]) ? common : sds[i];
    }
    sites->noise_sd = own ? sds : NULL;
    if (!own || spec.noise == KRIGO_NOISE_PER_SITE) {
        return krigo_model_plug_in(context, model, &b->model);
    }
    spec.noise = KRIGO_NOISE_PER_SITE;
    return model->learned
               ? kg_model_of_learned(context, &spec, model->estimate.boxcox, model->learned,
                                     &b->model)
               : kg_model_of_fit(context, &spec, &(kg_estimate){.boxcox = model->estimate.boxcox},
                                 &b->model);
}

static krigo_status condition(krigo_context *context, kg_arena *scratch, const kg_network *network,
                              double threshold, belief *b) {
    const krigo_readings readings = kg_pick_readings(
        scratch, &b->all, network->origin + network->candidates, network->existing);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(KG_PART(context, NULL, 0.1,
                   krigo_posterior_new(context, b->model, &readings,
                                       &(krigo_engine_options){.engine = KRIGO_ENGINE_EXACT},
                                       &b->posterior)));
    kg_tally tally = {0};
    kg_tally_limit(&b->posterior->reach, &b->all.sites, threshold, &tally);
    kg_note_limit(context, b->model, &tally);
    return KRIGO_OK;
}

/* Also bounds what round-off in the posterior does to the doubt, whose slope in a is below φ(a). */
static krigo_status find_chances(krigo_context *context, kg_arena *scratch,
                                 const kg_network *network, const belief *b, size_t first,
                                 const krigo_place_options *options, double *above,
                                 kg_field *field) {
    const size_t count = kg_min(SITES_A_BATCH, network->count - first);
    const bool of_reading = network->of_reading;
    const krigo_sites some = kg_pick_sites(scratch, &b->all.sites, network->origin + first, count);
    kg_forecasts all;
    kg_tally tally = {.of_reading = of_reading};
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_mixture_locate(context, scratch, b->posterior, &some, NULL, &all, &tally));
    KG_TRY(kg_mixture_moments(context, b->posterior, &some, NULL, &all, &tally));
    const kg_moments *moments = all.members;
    for (size_t i = 0; i < count; i++) {
        kg_forecast forecast;
        kg_forecast_at(&all, i, of_reading, &forecast);
        above[first + i] = kg_forecast_above(&forecast, options->threshold);
        const double a = kg_normal_quantile(above[first + i]);
        const double variance = moments->variance[i] + field->lasting[first + i];
        if (first + i >= network->focus && isfinite(a) && variance > 0) {
            const double error = moments->mean_bound[i] / sqrt(variance) +
                                 fabs(a) * moments->variance_bound[i] / (2 * variance);
            field->above_error += fmin(kg_normal_density(a) * error, 0.25) /
                                  (double)(network->count - network->focus);
        }
    }
    return KRIGO_OK;
}

static krigo_status take(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                         const kg_network *network, const krigo_model *model,
                         const krigo_place_options *options, belief *b, kg_field *field) {
    double *above = KG_NEW(arena, double, network->count);
    double *lasting = KG_NEW(arena, double, network->count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t v = 0; network->of_reading && v < network->count; v++) {
        lasting[v] = pow(field->system.noise.sds[v], 2);
    }
    field->above = above;
    field->lasting = lasting;
    KG_TRY(kg_pick_covariates(context, scratch, &model->spec, &b->all.sites));
    KG_TRY(take_model(context, scratch, model, b));
    KG_TRY(condition(context, scratch, network, options->threshold, b));
    for (size_t first = 0; first < network->count; first += SITES_A_BATCH) {
        kg_arena batch = {0};
        const krigo_status status =
            find_chances(context, &batch, network, b, first, options, above, field);
        kg_arena_free(&batch);
        KG_TRY(status);
    }
    return KRIGO_OK;
}

krigo_status kg_field_take_readings(krigo_context *context, kg_arena *arena,
                                    const kg_network *network, const krigo_model *model,
                                    const krigo_place_options *options, double *sds,
                                    kg_field *field) {
    const krigo_network *given = network->given;
    const size_t first = network->candidates;
    belief b = {
        .all = {.sites = given->sites, .values = given->values, .other_ends = given->other_ends}};
    kg_arena scratch = {0};
    const krigo_status status = take(context, arena, &scratch, network, model, options, &b, field);
    if (status == KRIGO_OK) {
        const kg_problem *problem = b.posterior->problem;
        for (size_t v = first; v < first + network->existing; v++) {
            sds[v] = uninformative * sqrt(field->total[v]);
        }
        for (size_t i = 0; i < problem->system.points.count; i++) {
            sds[first + problem->origin[i]] = sqrt(kg_noise_variance(&problem->system.noise, i));
        }
    }
    krigo_posterior_free(b.posterior);
    krigo_model_free(b.model);
    kg_arena_free(&scratch);
    return status;
}
