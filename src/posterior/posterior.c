#include "posterior/posterior.h"

#include "posterior/blocks.h"

/* An exact engine that has served keeps the job for as long as it is on the list at all. */
static bool can_extend(const kg_posterior *earlier, const kg_engine *const *engines) {
    for (; earlier && earlier->conditioned.method->extend && *engines; engines++) {
        if (*engines == earlier->conditioned.engine) {
            return true;
        }
    }
    return false;
}

static krigo_status condition(krigo_context *context, const krigo_readings *readings,
                              const krigo_engine_options *options, const kg_posterior *earlier,
                              kg_posterior *posterior) {
    const kg_problem *problem = &posterior->problem;
    KG_TRY(kg_problem_new(context, &posterior->arena, posterior->model, readings,
                          &posterior->problem));
    const kg_engine *engines[KG_ENGINE_LIST];
    const krigo_model *model = posterior->model;
    const bool delicate =
        (model->noise_fitted || (model->estimate.kernel_chosen && model->spec.noise_sd == 0 &&
                                 model->spec.noise == KRIGO_NOISE_SD)) &&
        kg_is_below_doubles(&model->table, model->noise_fitted, problem->system.points.count,
                            &kg_exact_engine);
    krigo_engine_options asked = *options; /* unless it is bent or drawn, a block is one target */
    asked.averages = kg_is_bent(model->observation) || asked.averages_drawn ? asked.averages : 0;
    KG_TRY(kg_engine_list(context, &problem->system, &asked, delicate, engines));
    KG_TRY(problem->data ? KG_PART(context, NULL, 0.7,
                                   kg_settle(context, &posterior->arena, model, engines, options,
                                             &posterior->problem, &posterior->latent))
                         : KRIGO_OK);
    kg_targets located;
    const kg_targets *probes = options->probes && options->probes->count ? &located : NULL;
    if (probes) {
        krigo_sites sites = *options->probes;
        if (model->variables && !sites.variables) { /* they take turns */
            size_t *variables = KG_NEW(&posterior->arena, size_t, sites.count);
            KG_TRY(kg_allocated(context, &posterior->arena));
            for (size_t i = 0; i < sites.count; i++) {
                variables[i] = i % model->variables->count;
            }
            sites.variables = variables;
        }
        KG_TRY(kg_targets_new(context, &posterior->arena, model, problem, &sites, &located));
    }
    if (can_extend(earlier, engines)) {
        return kg_conditioned_extend(context, &earlier->conditioned, problem, probes,
                                     &posterior->conditioned);
    }
    const kg_effort effort = {.neighbors = options->neighbors,
                              .allowance =
                                  kg_engine_allowance(context, &problem->system, &asked, delicate)};
    return kg_conditioned_new(context, problem, engines, effort, probes, &posterior->conditioned);
}

krigo_status kg_posterior_after(krigo_context *context, const kg_posterior *earlier,
                                const krigo_model *model, const krigo_readings *readings,
                                const krigo_engine_options *options, kg_posterior **posterior) {
    *posterior = NULL;
    kg_arena arena = {0};
    kg_posterior *built = KG_NEW(&arena, kg_posterior, 1);
    KG_TRY(kg_allocated(context, &arena));
    *built = (kg_posterior){.arena = arena, .model = model};
    const krigo_status status = condition(context, readings, options, earlier, built);
    if (status != KRIGO_OK) {
        kg_posterior_free(built);
        return status;
    }
    *posterior = built;
    return KRIGO_OK;
}

void kg_posterior_free(kg_posterior *posterior) {
    if (posterior) {
        kg_conditioned_free(&posterior->conditioned);
        kg_arena_free(&posterior->arena);
    }
}

static void tally_variances(size_t count, const double *variance, kg_tally *tally) {
    double least = tally->targets ? tally->smallest_sd * tally->smallest_sd : INFINITY;
    double most = tally->largest_sd * tally->largest_sd;
    for (size_t i = 0; i < count; i++) {
        least = variance[i] < least ? variance[i] : least;
        most = variance[i] > most ? variance[i] : most;
        tally->sum_variance += variance[i];
    }
    tally->smallest_sd = sqrt(least);
    tally->largest_sd = sqrt(most);
    tally->targets += count;
}

/* A bound that one lacks is NaN for both. */
static double larger(double a, double b) { return a > b || isnan(a) ? a : b; }

void kg_leave_units(const krigo_model *model, const krigo_sites *sites, const kg_moments *out,
                    const kg_tally *before, kg_tally *tally) {
    tally->roundoff_mean = before->roundoff_mean;
    tally->roundoff_variance = before->roundoff_variance;
    for (size_t i = 0; i < sites->count; i++) {
        const double unit = kg_unit_at(model, sites->variables, i);
        out->mean[i] *= unit;
        out->variance[i] *= unit * unit;
        tally->roundoff_mean = larger(tally->roundoff_mean, out->mean_bound[i] *= unit);
        tally->roundoff_variance =
            larger(tally->roundoff_variance, out->variance_bound[i] *= unit * unit);
    }
    tally->approximation.absolute = tally->approximation.typical;
    tally->propagation.absolute = tally->propagation.typical;
}

static krigo_status answer(krigo_context *context, kg_arena *scratch, const kg_posterior *posterior,
                           const krigo_sites *sites, const double *block, const kg_moments *out,
                           kg_tally *tally) {
    kg_targets targets;
    KG_TRY(
        kg_targets_new(context, scratch, posterior->model, &posterior->problem, sites, &targets));
    const kg_tally before = *tally;
    tally->blocks |= block != NULL;
    KG_TRY(block ? kg_block_moments(context, &posterior->conditioned, &targets, block, out, tally)
                 : kg_conditioned_answer(context, &posterior->conditioned, &targets, out, tally));
    tally_variances(sites->count, out->variance, tally);
    if (posterior->problem.data) {
        kg_tally_propagation(tally, posterior->problem.observation, posterior->latent.error,
                             sites->count, out);
    }
    if (posterior->model->variables) {
        kg_leave_units(posterior->model, sites, out, &before, tally);
    }
    return KRIGO_OK;
}

/* A learned model works out thousands of numbers for each target, so it takes few at a time. It has
 * no covariates to slice. */
krigo_status kg_posterior_moments(krigo_context *context, const kg_posterior *posterior,
                                  const krigo_sites *sites, const double *block,
                                  const kg_moments *out, kg_tally *tally) {
    const size_t most = posterior->model->learned ? 2048 : sites->count;
    for (size_t first = 0; first < sites->count; first += most) {
        krigo_sites some = *sites;
        some.count = kg_min(most, sites->count - first);
        some.coordinates =
            sites->coordinates ? sites->coordinates + first * sites->dimensions : NULL;
        some.lines = sites->lines ? sites->lines + first : NULL;
        const kg_moments part = {out->mean + first, out->variance + first, out->mean_bound + first,
                                 out->variance_bound + first};
        kg_arena scratch = {0};
        const krigo_status status =
            KG_PART(context, NULL, kg_next(most, sites->count - first),
                    answer(context, &scratch, posterior, &some, block, &part, tally));
        kg_arena_free(&scratch);
        KG_TRY(status);
    }
    return KRIGO_OK;
}

krigo_status kg_posterior_leave_one_out(krigo_context *context, const kg_posterior *posterior,
                                        const kg_moments *out, kg_tally *tally) {
    const kg_conditioned *by = &posterior->conditioned;
    return by->method->leave_one_out(context, by->state, out, tally);
}

static kg_errors larger_errors(kg_errors a, kg_errors b) {
    return (kg_errors){larger(a.mean, b.mean), larger(a.sd, b.sd)};
}

void kg_widen_bounds(size_t count, const kg_moments *other, const kg_moments *moments) {
    for (size_t i = 0; i < count; i++) {
        moments->mean_bound[i] = larger(moments->mean_bound[i], other->mean_bound[i]);
        moments->variance_bound[i] = larger(moments->variance_bound[i], other->variance_bound[i]);
    }
}

void kg_tally_widen(kg_tally *tally, const kg_tally *other) {
    kg_discrepancy *d = &tally->approximation;
    d->absolute = larger_errors(d->absolute, other->approximation.absolute);
    d->typical = larger_errors(d->typical, other->approximation.typical);
    d->worst = larger_errors(d->worst, other->approximation.worst);
    tally->roundoff_mean = larger(tally->roundoff_mean, other->roundoff_mean);
    tally->roundoff_variance = larger(tally->roundoff_variance, other->roundoff_variance);
    tally->extended = kg_max(tally->extended, other->extended);
    tally->zeroed = kg_max(tally->zeroed, other->zeroed);
    tally->handed_over = kg_max(tally->handed_over, other->handed_over);
    tally->block_nodes = kg_max(tally->block_nodes, other->block_nodes);
}
