/* A rule's error must be small beside the posterior sd, which falls as readings fill the region. So
 * each region gets finer rules until two in a row nearly agree. Halving the spacing leaves a
 * quarter of the error or less, which is a third of that last change. */
#include "analysis/averages/averages.h"

#include "base/text.h"

/* As a share of the average's sd. */
#define TOLERANCE 0.05

/* No error falls by more than this from one rule to the next, unless it seems to by chance. */
#define FASTEST_FALL 8

/* A mean that covariates move by some amount may take its sd along by this share of it. Under a
 * transform it does so in proportion. */
#define SD_FOLLOWS 0.05

/* An area above a limit need not be found more closely than this share of its region. */
#define SHARE_RESOLUTION 0.005

/* A zone whose covariates are known in less than this share of it draws a warning. */
#define WELL_COVERED 0.95

enum { NODES_AT_ONCE = 1 << 16, RULES_AT_ONCE = 1 << 12, MOST_NODES = 1 << 20 };
/* Up to so many nodes, the sds are found anew although they have settled. */
enum { CHEAP_NODES = 16, MOST_NODES_FOR_MEANS = 1 << 16 };
enum { LAST_LEVEL_WITHOUT_NODES = 4, NODES_A_READING = 4 };

/* An sd from N draws errs by 1/√(2N). In the budget, which is some seconds, solving for a reading
 * costs about as much as 40 nodes. */
enum { PASSES_BY_DRAWS = 2, FEWEST_DRAWS = 128, MOST_DRAWS = 4096, NODES_A_SOLVE = 40 };
#define NODE_DRAWS 5e7

typedef struct {
    bool open, crowded;
    bool means_only; /* are left to settle, as where a covariate varies finely */
    kg_errors error; /* in the data's units */
    double sd;       /* by which that is judged */
    double share_error;
    double trend_error; /* in that sd */
    double covered;
} progress;

typedef struct {
    const kg_averaging *job;
    size_t first, count, field_nodes;
    kg_refined *out;
    progress *each;
    kg_tally nodes;
    size_t fewest_draws;
} refinement;

/* Smaller sds are round-off, or those of a quantity that is all but surely at its limit. */
static double least_sd(const krigo_posterior *posterior) {
    const kg_observation *observation = posterior->model->observation;
    const double range =
        posterior->reach.count ? posterior->reach.most - posterior->reach.least : 0;
    return !kg_is_bent(observation) ? 1e-6 * sqrt(posterior->model->covariance->traits.variance)
                                    : (observation->limited ? 1e-4 : 1e-7) * range;
}

/* Two means can agree by chance. Two sds do not, and the error of a mean is about that of its sd.
 * But a centre may lie at a reading, so the coarser sd is also scaled to the finer's nodes. */
static void judge(const refinement *r, const kg_region_rule *rule, const kg_measured *finer,
                  size_t draws) {
    const kg_measured *coarser = &r->out[rule->region - r->first].measured;
    progress *p = &r->each[rule->region - r->first];
    const double moved = coarser->point_sd > 0 ? finer->point_sd / coarser->point_sd : 1;
    const double follows =
        kg_is_bent(r->job->regions.posterior->model->observation)
            ? fmin(fmax(finer->value.sd / fabs(finer->value.mean), SD_FOLLOWS), 1)
            : SD_FOLLOWS;
    const double change = fabs(finer->value.mean - coarser->value.mean);
    const double in_sd = p->means_only ? 0
                                       : fmax(fabs(finer->value.sd - coarser->value.sd),
                                              fabs(finer->value.sd - moved * coarser->value.sd)) /
                                                 3 +
                                             follows * fabs(finer->added);
    const double at_best = rule->level > 1 && !draws ? p->error.mean / FASTEST_FALL : 0;
    const double in_mean = fmax(fmax(change / 3, in_sd), at_best);
    const double in_share_sd =
        fabs(finer->share.sd - coarser->share.sd) / 3 + SD_FOLLOWS * fabs(finer->added_share);
    const double in_share = fmax(fabs(finer->share.mean - coarser->share.mean) / 3, in_share_sd);
    p->sd = fmax(fmax(finer->value.sd, least_sd(r->job->regions.posterior)),
                 1e-12 * fabs(finer->value.mean));
    p->error = (kg_errors){
        in_mean, p->means_only
                     ? hypot(p->error.sd, follows * change)
                     : hypot(in_sd, draws ? finer->value.sd / sqrt(2 * (double)draws) : 0)};
    p->share_error = fmax(in_share, finer->edge_unresolved ? 1 / (double)rule->count : 0);
    p->covered = rule->covered;
    p->trend_error = p->means_only ? p->trend_error : finer->trend_error;
    /* No finer rule cures a change that comes of the engine. */
    const double allowed = fmax(TOLERANCE, r->nodes.approximation.worst.mean / 3);
    const double allowed_share = fmax(TOLERANCE * finer->share.sd, SHARE_RESOLUTION);
    const bool sds_settled = !finer->may_miss_readings && !finer->edge_unresolved &&
                             in_sd <= TOLERANCE * p->sd && in_share_sd <= allowed_share;
    const bool settled = !finer->may_miss_readings && in_sd <= TOLERANCE * p->sd &&
                         in_mean <= allowed * p->sd && p->share_error <= allowed_share;
    const bool hopeless = rule->count ? !isfinite(finer->value.mean + finer->value.sd)
                                      : rule->level >= LAST_LEVEL_WITHOUT_NODES;
    const size_t next = kg_nodes_at_level(&r->job->regions, rule->level + 1);
    p->means_only |=
        (sds_settled && rule->count > CHEAP_NODES) || (!draws && next > KG_MOST_PAIRED_NODES);
    p->open = !settled && !hopeless && next <= (p->means_only ? MOST_NODES_FOR_MEANS : MOST_NODES);
}

/* The distributions of the last rule, moved to the means of this one. */
static void inherit(const refinement *r, const kg_region_rule *rule, kg_measured *finer) {
    const kg_measured *before = &r->out[rule->region - r->first].measured;
    for (size_t k = 0; k < r->job->regions.posterior->model->member_count; k++) {
        const kg_member_average own = finer->members[k];
        finer->members[k] = before->members[k];
        finer->members[k].value.mean = own.value.mean;
        finer->members[k].share.mean = own.share.mean;
    }
    finer->value.sd = before->value.sd;
    finer->share.sd = before->share.sd;
}

static void keep(const refinement *r, const kg_region_rule *rule, const kg_measured *finer,
                 bool inherited) {
    kg_refined *out = &r->out[rule->region - r->first];
    const kg_measured before = out->measured;
    const bool has_field = !inherited && (rule->level <= 1 || rule->count <= r->field_nodes ||
                                          isnan(before.value.mean));
    for (size_t k = 0; k < r->job->regions.posterior->model->member_count; k++) {
        const kg_mean_sd field = (has_field ? finer : &before)->members[k].field;
        before.members[k] = finer->members[k];
        before.members[k].field = field;
    }
    out->measured = *finer;
    out->measured.members = before.members;
    out->measured.noise_sd = rule->level ? before.noise_sd : finer->noise_sd;
    out->level = rule->level;
    out->field_level = has_field ? rule->level : out->field_level;
}

static krigo_status try_rules(krigo_context *context, kg_arena *scratch, refinement *r,
                              kg_rules *rules, size_t draws) {
    kg_measured *measured = KG_NEW(scratch, kg_measured, rules->count);
    bool *skipped = KG_NEW(scratch, bool, rules->count);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t k = 0; k < rules->count; k++) {
        skipped[k] = !draws && r->each[rules->each[k].region - r->first].means_only;
    }
    KG_TRY(kg_measure(context, scratch, r->job, draws, rules, measured, skipped, &r->nodes));
    for (size_t k = 0; k < rules->count; k++) {
        const kg_region_rule *rule = &rules->each[k];
        progress *p = &r->each[rule->region - r->first];
        const bool inherited = p->means_only &= !draws;
        p->crowded |= skipped[k] && !inherited;
        if (inherited) {
            inherit(r, rule, &measured[k]);
        }
        if (inherited || !skipped[k]) {
            judge(r, rule, &measured[k], draws);
            keep(r, rule, &measured[k], inherited);
        }
    }
    return KRIGO_OK;
}

static krigo_status try_once(krigo_context *context, refinement *r, kg_rules rules, size_t draws) {
    kg_arena scratch = {0};
    const krigo_status status =
        rules.count ? try_rules(context, &scratch, r, &rules, draws) : KRIGO_OK;
    kg_arena_free(&scratch);
    return status;
}

/* Takes to this level the open regions that are one below it, unless they need draws. */
static krigo_status pass_by_neighbours(krigo_context *context, refinement *r, int level,
                                       kg_region_rule *room) {
    const size_t nodes = kg_nodes_at_level(&r->job->regions, level);
    const size_t most = kg_min(RULES_AT_ONCE, kg_max(NODES_AT_ONCE / nodes, 2));
    for (size_t i = 0; i < r->count;) {
        const size_t from = i;
        kg_rules rules = {.each = room};
        for (; i < r->count && rules.count < most; i++) {
            const progress *p = &r->each[i];
            if (p->open && (!p->crowded || p->means_only) && r->out[i].level == level - 1) {
                room[rules.count++] = (kg_region_rule){.region = r->first + i, .level = level};
            }
        }
        KG_TRY(KG_PART(context, NULL, kg_next(i - from, r->count - from),
                       try_once(context, r, rules, 0)));
    }
    return KRIGO_OK;
}

static krigo_status climb(krigo_context *context, refinement *r, kg_region_rule *room) {
    for (int level = 1; kg_nodes_at_level(&r->job->regions, level) <= MOST_NODES; level++) {
        KG_TRY(KG_PART(context, NULL, 0.4, pass_by_neighbours(context, r, level, room)));
    }
    return KRIGO_OK;
}

static krigo_status is_too_coarse(krigo_context *context, kg_arena *scratch,
                                  const kg_averaging *job, kg_region_rule rule, bool *coarse) {
    const krigo_posterior *posterior = job->regions.posterior;
    kg_rules rules = {.count = 1, .each = &rule};
    kg_points points;
    KG_TRY(kg_rules_lay(context, scratch, &job->regions, &rules));
    KG_TRY(kg_covariance_locate(context, scratch, posterior->model->covariance, &rules.nodes,
                                &points));
    const size_t readings =
        kg_count_nearest(scratch, &job->pools[kg_first_member(posterior->model)], &points);
    *coarse = NODES_A_READING * readings > rule.count &&
              kg_nodes_at_level(&job->regions, rule.level + 1) <= MOST_NODES;
    return kg_allocated(context, scratch);
}

/* Draws are dear, so they skip the rules that have too few nodes for each reading. */
static krigo_status next_for_draws(krigo_context *context, const refinement *r, size_t i,
                                   kg_region_rule *rule) {
    *rule = (kg_region_rule){.region = r->first + i, .level = r->out[i].level};
    for (bool coarse = true; coarse;) {
        rule->level++;
        kg_arena scratch = {0};
        const krigo_status status = is_too_coarse(context, &scratch, r->job, *rule, &coarse);
        kg_arena_free(&scratch);
        KG_TRY(status);
    }
    return KRIGO_OK;
}

/* The same draws serve a rule and the one before it, so that chance hardly shows in their change.
 */
static krigo_status pass_by_draws(krigo_context *context, refinement *r, kg_region_rule *room) {
    const size_t readings = r->job->regions.posterior->problem->system.points.count;
    for (size_t i = 0; i < r->count;) {
        const size_t from = i;
        kg_rules rules = {.each = room};
        size_t nodes = 0;
        for (; i < r->count && rules.count < RULES_AT_ONCE && nodes < MOST_NODES / 4; i++) {
            if (r->each[i].open && !r->each[i].means_only) {
                kg_region_rule *pair = room + rules.count;
                KG_TRY(next_for_draws(context, r, i, pair + 1));
                pair[0] = (kg_region_rule){.region = pair[1].region, .level = pair[1].level - 1};
                nodes += kg_nodes_at_level(&r->job->regions, pair[1].level);
                rules.count += 2;
            }
        }
        const double affordable = NODE_DRAWS / (double)(1 + nodes + NODES_A_SOLVE * readings);
        const size_t draws = (size_t)fmin(fmax(affordable, FEWEST_DRAWS), MOST_DRAWS);
        r->fewest_draws = rules.count ? kg_min(draws, r->fewest_draws) : r->fewest_draws;
        KG_TRY(KG_PART(context, NULL, kg_next(i - from, r->count - from),
                       try_once(context, r, rules, draws)));
    }
    return KRIGO_OK;
}

/* An error that was measured in the nodes' sds is taken to be as large in the averages'. */
static kg_discrepancy carried_over(kg_discrepancy of_nodes, double typical_sd, size_t count) {
    of_nodes.absolute =
        (kg_errors){of_nodes.typical.mean * typical_sd, of_nodes.typical.sd * typical_sd};
    of_nodes.checked = count;
    return of_nodes;
}

static void tally_errors(const refinement *r, kg_tally *tally) {
    const krigo_model *model = r->job->regions.posterior->model;
    kg_discrepancy of_rule = {.checked = r->count};
    const double weight = 1 / sqrt((double)r->count);
    double typical_sd = 0;
    for (size_t i = 0; i < r->count; i++) {
        const progress *p = &r->each[i];
        tally->block_nodes =
            kg_max(tally->block_nodes, kg_nodes_at_level(&r->job->regions, r->out[i].level));
        const double covered =
            r->job->histograms
                ? r->job->histograms[i * model->member_count + kg_first_member(model)].covered
                : p->covered;
        tally->uncovered += r->job->regions.zones && covered < WELL_COVERED;
        if (isfinite(p->error.mean + p->error.sd) && p->sd > 0) {
            const kg_errors error = {hypot(p->error.mean, p->trend_error * p->sd), p->error.sd};
            kg_discrepancy_take(&of_rule, error, (kg_errors){error.mean / p->sd, error.sd / p->sd},
                                weight);
            typical_sd = hypot(typical_sd, weight * p->sd);
            tally->share_error = fmax(tally->share_error, p->share_error);
        }
    }
    kg_tally nodes = r->nodes;
    nodes.approximation = (kg_discrepancy){0};
    kg_tally_widen(tally, &nodes);
    const kg_discrepancy of_engine = carried_over(r->nodes.approximation, typical_sd, r->count);
    kg_tally_discrepancy(tally, kg_discrepancy_added(of_engine, of_rule), r->count);
    if (nodes.propagation.checked) {
        tally->propagation = kg_discrepancy_pooled(
            tally->propagation, carried_over(nodes.propagation, typical_sd, r->count),
            (double)r->count / (double)(tally->targets + r->count));
    }
    if (r->fewest_draws < SIZE_MAX &&
        (!tally->fewest_draws || r->fewest_draws < tally->fewest_draws)) {
        tally->fewest_draws = r->fewest_draws;
    }
    tally->targets += r->count;
    tally->blocks = tally->integrated = true;
    tally->has_shares |= r->job->has_threshold;
}

krigo_status kg_refine(krigo_context *context, kg_arena *arena, const kg_averaging *job,
                       size_t first, size_t count, size_t field_nodes, kg_refined *out,
                       kg_tally *tally) {
    const size_t members = job->regions.posterior->model->member_count;
    kg_averaging own = *job;
    own.first = first;
    KG_TRY(job->regions.varying ? kg_trend_histograms(context, arena, &job->regions, job->pools,
                                                      first, count, &own.histograms)
                                : KRIGO_OK);
    refinement r = {&own,
                    first,
                    count,
                    field_nodes,
                    out,
                    KG_NEW(arena, progress, count),
                    .nodes = {.of_reading = job->of_reading,
                              .approximation.checked = tally->approximation.checked},
                    .fewest_draws = SIZE_MAX};
    kg_region_rule *room = KG_NEW(arena, kg_region_rule, RULES_AT_ONCE);
    kg_member_average *kept = KG_NEW(arena, kg_member_average, (count * members));
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < count; i++) {
        out[i] = (kg_refined){
            .measured = {.members = kept + i * members, .value = {NAN, NAN}, .share = {NAN, NAN}},
            .level = -1};
        r.each[i].open = true;
    }
    KG_TRY(KG_PART(context, NULL, 0.1, pass_by_neighbours(context, &r, 0, room)));
    tally->far += r.nodes.far; /* these are judged at the centres */
    tally->exploded += r.nodes.exploded;
    tally->negative_means += r.nodes.negative_means;
    tally->negative_chances += r.nodes.negative_chances;
    tally->unknown_noise += job->regions.zones ? 0 : r.nodes.unknown_noise;
    KG_TRY(climb(context, &r, room));
    for (int pass = 0; pass < PASSES_BY_DRAWS; pass++) {
        KG_TRY(KG_PART(context, NULL, 0.6, pass_by_draws(context, &r, room)));
    }
    KG_TRY(climb(context, &r, room));
    tally_errors(&r, tally);
    return KRIGO_OK;
}

void kg_note_averages(krigo_context *context, const krigo_model *model, const kg_tally *tally) {
    kg_note(context, "blocks_integrated",
            "Each average is taken over as many nodes as its sd calls for, up to %zu.",
            tally->block_nodes);
    if (tally->fewest_draws) {
        kg_note(context, "averages_sampled",
                "Some regions hold so many readings that their sds come from %zu or more draws.",
                tally->fewest_draws);
    }
    if (tally->has_shares) {
        kg_note(context, "areas_integrated",
                "An area above the limit errs by up to %.2g%% of its region.",
                100 * tally->share_error);
    }
    if (tally->has_shares || kg_is_bent(model->observation)) {
        kg_note(context, "quantiles_modelled",
                "Quantiles, such as an interval's ends, rest on the discrete Gaussian model, and "
                "can be off by a few tenths of an sd.");
    }
    if (tally->uncovered) {
        kg_note(context, "zones_uncovered",
                "%zu zone%s lack%s a covariate, or a class that some reading has, in over %.0f%% "
                "of the area. Each is given the "
                "average of the rest, or nothing if there is none. Extend the raster, merge its "
                "classes, or cut the "
                "zones.",
                tally->uncovered, kg_plural(tally->uncovered), tally->uncovered == 1 ? "s" : "",
                100 * (1 - WELL_COVERED));
    }
}
