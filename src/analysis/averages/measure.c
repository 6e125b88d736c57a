#include "analysis/averages/averages.h"

#include "analysis/averages/excess.h"
#include "base/tasks.h"
#include "numeric/dense.h"

/* With more excess than this, the nodes are over about a length apart. */
#define UNRESOLVED 0.5

/* A zone's excess costs as much to find as a rule of this level does. */
enum { FIRST_LEVEL_OF_ZONES = 2, MOST_AXES_OF_EXCESS = 3 };

/* It is found on lags that are graded for a peak at 0, and a cycle has others. */
static bool has_excess(const kg_regions *regions) {
    const kg_covariance *covariance = regions->posterior->model->covariance;
    return !covariance->traits.periodic &&
           (regions->zones || (covariance->geometry == KRIGO_PLANE &&
                               kg_axis_count(regions->spanned) <= MOST_AXES_OF_EXCESS));
}

krigo_status kg_averaging_new(krigo_context *context, kg_arena *arena,
                              const krigo_posterior *posterior, const krigo_sites *sites,
                              const krigo_predictions *request, kg_averaging *job) {
    const krigo_model *model = posterior->model;
    /* Counts, each over its exposure, average to the rate. */
    *job = (kg_averaging){
        .of_reading = krigo_describes_reading(model, request->of) && !model->response->link,
        .has_threshold = request->share_above || request->share_lower || request->share_upper,
        .threshold = request->threshold,
        .pools = KG_NEW(arena, kg_pools, model->member_count)};
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_regions_new(context, posterior, sites, request, &job->regions));
    for (size_t k = kg_first_member(model); k < model->member_count; k++) {
        const kg_posterior *member = posterior->members[k];
        KG_TRY(kg_pools_new(context, arena, member, &job->pools[k]));
        KG_TRY(kg_covariance_lasting(context, arena, member->problem.system.covariance,
                                     job->regions.spanned, &job->lasting[k]));
        if (job->regions.sides && has_excess(&job->regions) &&
            !kg_mean_powers(job->lasting[k], job->regions.sides, NULL, &job->box_powers[k])) {
            return kg_out_of_memory(context);
        }
    }
    return KRIGO_OK;
}

/* The work for one member. */
typedef struct {
    const kg_averaging *job;
    const kg_forecasts *all;
    kg_hermite_rule hermite;
    kg_nodes nodes;
    double *sds, *levels;       /* by node */
    kg_anamorphosis (*sums)[2]; /* by rule: of the values, and of the excesses */
    bool corrected;             /* for the excess */
    kg_series excess;           /* of a box */
    kg_measured *out;
} work;

static kg_forecast forecast_at(const work *w, size_t i, kg_student factor) {
    kg_forecast node;
    node.count = 1;
    node.freedom = factor.freedom;
    node.each[0] = kg_component_at(w->all, w->nodes.member, i, factor.scale, w->job->of_reading);
    node.each[0].weight = 1;
    return node;
}

static bool expand_rule(const void *data, size_t index, void *workspace) {
    (void)workspace;
    const work *w = data;
    const kg_nodes *nodes = &w->nodes;
    const kg_region_rule *rule = &nodes->rules->each[index];
    const size_t k = nodes->member;
    const double vanishing =
        w->job->regions.posterior->members[k]->problem.system.covariance->traits.variance -
        nodes->lasting->traits.variance;
    double least = INFINITY, most = -INFINITY, typical_sd = 0;
    for (size_t i = rule->first; i < rule->first + rule->count; i++) {
        const double weight = nodes->rules->weights[i];
        const kg_student factor = kg_error_factor(w->all, i);
        const kg_forecast node = forecast_at(w, i, factor);
        w->sds[i] = sqrt(fmax(w->all->members[k].variance[i] - vanishing, 0));
        const double lasting = pow(factor.scale * w->sds[i], 2);
        const kg_mean_sd own =
            kg_add_value(&w->hermite, &node, weight, lasting, &w->sums[index][KG_OF_VALUES],
                         &nodes->d[KG_OF_VALUES][i]);
        if (w->job->has_threshold) {
            w->levels[i] =
                kg_add_excess(&node, w->job->threshold, weight, lasting,
                              &w->sums[index][KG_OF_EXCESSES], &nodes->d[KG_OF_EXCESSES][i]);
        }
        nodes->d[KG_OF_FIELD][i].c[0] = weight * w->sds[i];
        w->out[index].members[k].field.mean += weight * nodes->means[i];
        least = fmin(least, own.mean), most = fmax(most, own.mean), typical_sd += weight * own.sd;
    }
    const double step = (most - least) / sqrt((double)rule->count);
    w->out[index].edge_unresolved |= w->job->has_threshold && step > typical_sd &&
                                     w->job->threshold > least - 2 * step &&
                                     w->job->threshold < most + 2 * step;
    return true;
}

static bool take_off_excess(const work *w, size_t index) {
    const kg_regions *regions = &w->job->regions;
    const kg_region_rule *rule = &w->nodes.rules->each[index];
    const size_t d = w->nodes.targets.points.dimensions;
    double sides[KRIGO_MAX_DIMENSIONS] = {0};
    size_t counts[KRIGO_MAX_DIMENSIONS] = {0};
    kg_series excess = w->excess;
    for (size_t a = 0; a < d; a++) {
        sides[a] = regions->sides ? regions->sides[a] : a < 2 ? sqrt(rule->area) : 0;
        counts[a] = a < 2 ? (size_t)1 << rule->level : 1;
    }
    kg_series of_box, of_nodes;
    if (regions->sides) {
        kg_nodes_along(regions, rule->level, counts);
    } else if (kg_mean_powers(w->nodes.lasting, sides, NULL, &of_box) &&
               kg_mean_powers(w->nodes.lasting, sides, counts, &of_nodes)) {
        excess = kg_excess(&of_nodes, &of_box, counts[0] * counts[1]);
    } else {
        return false;
    }
    for (size_t s = KG_OF_VALUES; s <= KG_OF_EXCESSES; s++) {
        for (size_t i = rule->first; i < rule->first + rule->count; i++) {
            for (size_t term = 0; term < w->nodes.terms[s]; term++) {
                w->nodes.variances[index][s] -= excess.c[term] * pow(w->nodes.d[s][i].c[term], 2);
            }
        }
    }
    for (size_t a = 0; a < d; a++) {
        sides[a] /= (double)counts[a];
    }
    const kg_points nodes = kg_points_slice(&w->nodes.targets.points, rule->first, rule->count);
    w->out[index].may_miss_readings |=
        excess.c[0] > UNRESOLVED &&
        kg_is_near_readings(&w->job->pools[w->nodes.member], &nodes, sides);
    return true;
}

/* The error of the trend's average, in sds of the result. Under a transform a patch of high trend
 * counts for more than its share, by the slope of the chord over the region's trends. */
static double error_of_trend(const kg_trend_histogram *trend, kg_forecast *typical, double residual,
                             const kg_member_average *own) {
    const double least = trend->means[0], most = trend->means[KG_TREND_CLASSES - 1];
    if (trend->shares[KG_TREND_CLASSES - 1] == 0 || !(own->value.sd > 0)) {
        return own->field.sd > 0 ? trend->error / own->field.sd : 0;
    }
    typical->each->centre = residual + least;
    const double low = kg_forecast_moments(typical).mean;
    typical->each->centre = residual + most;
    const double slope = (kg_forecast_moments(typical).mean - low) / (most - least);
    return slope * trend->error / own->value.sd;
}

/* The results of one typical forecast about each of the region's trends, less the same at the
 * nodes. */
static void add_covariates(const work *w, size_t index, kg_member_average *own) {
    const kg_averaging *job = w->job;
    const kg_region_rule *rule = &w->nodes.rules->each[index];
    const size_t k = w->nodes.member;
    const kg_trend_histogram *trend =
        &job->histograms[(rule->region - job->first) * w->all->model->member_count + k];
    const double *weights = w->nodes.rules->weights + rule->first;
    kg_forecast typical = forecast_at(w, rule->first, kg_error_factor(w->all, rule->first));
    double residual = own->field.mean, variance = 0, value = 0, share = 0;
    for (size_t i = rule->first; i < rule->first + rule->count; i++) {
        const double weight = weights[i - rule->first];
        residual -= weight * kg_trend_at(&job->pools[k], &w->nodes.targets, i);
        variance += weight * pow(forecast_at(w, i, kg_error_factor(w->all, i)).each->scale, 2);
    }
    typical.each->scale = sqrt(variance);
    for (size_t i = 0; i < rule->count + KG_TREND_CLASSES; i++) {
        const bool node = i < rule->count;
        const double weight = node ? -weights[i] : trend->shares[i - rule->count];
        typical.each->centre =
            residual + (node ? kg_trend_at(&job->pools[k], &w->nodes.targets, rule->first + i)
                             : trend->means[i - rule->count]);
        value += weight ? weight * kg_forecast_moments(&typical).mean : 0;
        share +=
            weight && job->has_threshold ? weight * kg_forecast_above(&typical, job->threshold) : 0;
    }
    const double weight = w->all->model->members[k].weight;
    own->value.mean =
        fmin(fmax(own->value.mean + value, own->value.least), own->value.most + fabs(value));
    own->share.mean = fmin(fmax(own->share.mean + share, 0), 1);
    w->out[index].added += weight * value;
    w->out[index].added_share += weight * share;
    w->out[index].trend_error += weight * error_of_trend(trend, &typical, residual, own);
}

static bool finish_rule(const void *data, size_t index, void *workspace) {
    (void)workspace;
    const work *w = data;
    const kg_region_rule *rule = &w->nodes.rules->each[index];
    const size_t k = w->nodes.member;
    const double *variances = w->nodes.variances[index];
    if (w->corrected && !take_off_excess(w, index)) {
        return false;
    }
    kg_member_average *own = &w->out[index].members[k];
    kg_average_of_values(&w->sums[index][KG_OF_VALUES], fmax(variances[KG_OF_VALUES], 0),
                         &own->value);
    if (w->job->has_threshold) {
        kg_average_of_excesses(&w->sums[index][KG_OF_EXCESSES], variances[KG_OF_EXCESSES],
                               rule->count, w->levels + rule->first,
                               w->nodes.rules->weights + rule->first, &own->share);
    }
    own->field.sd = sqrt(fmax(variances[KG_OF_FIELD], 0));
    kg_measured *out = &w->out[index];
    out->point_sd +=
        w->all->model->members[k].weight *
        kg_dot(rule->count, w->sds + rule->first, w->nodes.rules->weights + rule->first);
    if (w->job->histograms && rule->count > 0 &&
        w->job->histograms[(rule->region - w->job->first) * w->all->model->member_count + k]
                .covered > 0) {
        add_covariates(w, index, own);
    }
    return true;
}

static krigo_status measure_member(krigo_context *context, kg_arena *scratch, work *w, size_t k,
                                   size_t draws, bool *skipped) {
    const kg_averaging *job = w->job;
    const kg_posterior *member = job->regions.posterior->members[k];
    kg_nodes *nodes = &w->nodes;
    const size_t count = nodes->rules->count;
    nodes->member = k;
    nodes->lasting = job->lasting[k];
    nodes->means = w->all->members[k].mean;
    nodes->terms[KG_OF_VALUES] = kg_is_bent(member->problem.observation) ? KG_HERMITE_TERMS : 1;
    nodes->variances = kg_allocate(scratch, count, sizeof *nodes->variances);
    w->sums = kg_allocate(scratch, count, sizeof *w->sums);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_targets_new(context, scratch, member->model, &member->problem, &nodes->rules->nodes,
                          &nodes->targets));
    KG_TRY(kg_tasks_run(context, &(kg_tasks){.count = count, .run = expand_rule, .data = w}));
    KG_TRY(draws ? kg_variances_by_draws(context, nodes, draws)
                 : kg_variances_by_neighbours(context, &job->pools[k], nodes, skipped));
    const int level = nodes->rules->each->level;
    w->corrected = !draws && has_excess(&job->regions) &&
                   (job->regions.sides || level >= FIRST_LEVEL_OF_ZONES);
    if (w->corrected && job->regions.sides) {
        size_t counts[KRIGO_MAX_DIMENSIONS];
        const size_t total = kg_nodes_along(&job->regions, level, counts);
        if (!kg_mean_powers(nodes->lasting, job->regions.sides, counts, &w->excess)) {
            return kg_out_of_memory(context);
        }
        w->excess = kg_excess(&w->excess, &job->box_powers[k], total);
    }
    return kg_tasks_run(context, &(kg_tasks){.count = count, .run = finish_rule, .data = w});
}

static kg_mean_sd mixed(const krigo_model *model, const kg_member_average *members, bool share) {
    kg_mean_sd whole = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t k = kg_first_member(model); k < model->member_count; k++) {
            const kg_average *own = share ? &members[k].share : &members[k].value;
            const double weight = model->members[k].weight;
            if (pass == 0) {
                whole.mean += weight * own->mean;
            } else {
                whole.sd = hypot(whole.sd, sqrt(weight) * hypot(own->sd, own->mean - whole.mean));
            }
        }
    }
    return whole;
}

static void sum_up(const kg_forecasts *all, const kg_region_rule *rule, kg_measured *out) {
    out->value = out->share = (kg_mean_sd){NAN, NAN};
    out->noise_sd = out->mean_bound = out->variance_bound = NAN;
    if (rule->count == 0) {
        return;
    }
    out->value = mixed(all->model, out->members, false);
    out->share = mixed(all->model, out->members, true);
    for (size_t i = rule->first; i < rule->first + rule->count; i++) {
        out->mean_bound = fmax(out->mean_bound, all->members->mean_bound[i]);
        out->variance_bound = fmax(out->variance_bound, all->members->variance_bound[i]);
    }
    double sds[2];
    for (int of = 0; rule->level == 0 && of < 2; of++) {
        kg_forecast forecast;
        kg_forecast_at(all, rule->first, of, &forecast);
        sds[of] = kg_forecast_moments(&forecast).sd;
    }
    if (rule->level == 0) {
        out->noise_sd = sds[1] < sds[0] ? 0 : sqrt((sds[1] - sds[0]) * (sds[1] + sds[0]));
    }
}

krigo_status kg_measure(krigo_context *context, kg_arena *arena, const kg_averaging *job,
                        size_t draws, kg_rules *rules, kg_measured *out, bool *skipped,
                        kg_tally *tally) {
    const krigo_posterior *posterior = job->regions.posterior;
    const krigo_model *model = posterior->model;
    KG_TRY(kg_rules_lay(context, arena, &job->regions, rules));
    const size_t count = rules->nodes.count;
    kg_forecasts all = {.model = model};
    work w = {job, &all, .nodes = {.regions = &job->regions, .rules = rules}, .out = out};
    kg_hermite_rule_fill(&w.hermite);
    w.nodes.sds = w.sds = KG_NEW(arena, double, count);
    w.levels = KG_NEW(arena, double, count);
    w.nodes.terms[KG_OF_EXCESSES] = job->has_threshold ? KG_HERMITE_TERMS : 0;
    w.nodes.terms[KG_OF_FIELD] = 1;
    for (size_t s = 0; s < KG_SUMS; s++) {
        w.nodes.d[s] = KG_NEW(arena, kg_series, count);
    }
    kg_member_average *members =
        KG_NEW(arena, kg_member_average, rules->count * model->member_count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t r = 0; r < rules->count; r++) {
        out[r] = (kg_measured){.members = members + r * model->member_count};
    }
    if (count > 0) {
        KG_TRY(kg_mixture_locate(context, arena, posterior, &rules->nodes, NULL, &all, tally));
        KG_TRY(KG_PART(context, NULL, 0.4,
                       kg_mixture_moments(context, posterior, &rules->nodes, NULL, &all, tally)));
    }
    if (count > 0 && rules->each->level == 0) {
        kg_tally_strange_values(&posterior->reach, &all, tally);
    }
    for (size_t k = kg_first_member(model); count > 0 && k < model->member_count; k++) {
        /* Each member's error counts by its weight, so it needs only that share of the draws. */
        const size_t own = (size_t)ceil((double)draws * model->members[k].weight);
        kg_arena scratch = {0};
        const krigo_status status = KG_PART(context, NULL, kg_next(1, model->member_count - k),
                                            measure_member(context, &scratch, &w, k, own, skipped));
        kg_arena_free(&scratch);
        KG_TRY(status);
    }
    for (size_t r = 0; r < rules->count; r++) {
        sum_up(&all, &rules->each[r], &out[r]);
    }
    return KRIGO_OK;
}
