#include "analysis/averages/covariates.h"

/* All regions share some seconds' worth of nodes, within these bounds for each. */
enum { ALL_NODES = 1 << 22, FEWEST_NODES = 64, MOST_NODES = 1 << 18, NODES_AT_ONCE = 1 << 16 };

/* In so few regions, two rules could agree by chance in all. */
enum { FEW_REGIONS = 8 };

double kg_trend_at(const kg_pools *pools, const kg_targets *targets, size_t i) {
    double sum = 0;
    for (size_t j = 0; j < pools->problem->trend.count; j++) {
        sum += targets->f[i + j * targets->points.count] * pools->trend[j];
    }
    return sum;
}

static double mean_over(const kg_rules *rules, const kg_region_rule *rule, const double *values) {
    double sum = 0;
    for (size_t i = rule->first; i < rule->first + rule->count; i++) {
        sum += rules->weights[i] * values[i];
    }
    return sum;
}

/* The sd of that mean, were each node drawn at random within its part. Four nodes in turn lie in a
 * row or a square, unless some were dropped, and a − b − c + d cancels a slope over either. */
static double sampling_error(const kg_rules *rules, const kg_region_rule *rule,
                             const double *values) {
    double sum = 0;
    for (size_t i = rule->first; rule->covered == 1 && i + 3 < rule->first + rule->count; i += 4) {
        const double *v = values + i;
        sum += pow(rules->weights[i] * (v[0] - v[1] - v[2] + v[3]), 2);
    }
    return sqrt(sum);
}

/* From a rule and the one before it. Where values are as good as random, four times the nodes leave
 * half the error. */
static void classify(const kg_rules *rules, const kg_region_rule *pair, const double *values,
                     kg_trend_histogram *histogram) {
    const kg_region_rule *fine = pair + 1;
    double least = INFINITY, most = -INFINITY;
    for (size_t i = fine->first; i < fine->first + fine->count; i++) {
        least = fmin(least, values[i]), most = fmax(most, values[i]);
    }
    for (size_t i = fine->first; i < fine->first + fine->count; i++) {
        const size_t c =
            (size_t)(most > least
                         ? (values[i] - least) / (most - least) * (KG_TREND_CLASSES - 1) + 0.5
                         : 0);
        histogram->shares[c] += rules->weights[i];
        histogram->means[c] +=
            rules->weights[i] / histogram->shares[c] * (values[i] - histogram->means[c]);
    }
    histogram->error =
        pair->count ? fabs(mean_over(rules, fine, values) - mean_over(rules, pair, values)) / 2 : 0;
    histogram->covered = fine->covered;
}

static krigo_status classify_some(krigo_context *context, kg_arena *scratch,
                                  const kg_regions *regions, const kg_pools *pools, size_t first,
                                  size_t count, int level, kg_trend_histogram *histograms) {
    const krigo_model *model = regions->posterior->model;
    kg_rules rules = {.count = 2 * count, .each = KG_NEW(scratch, kg_region_rule, 2 * count)};
    KG_TRY(kg_allocated(context, scratch));
    for (size_t r = 0; r < rules.count; r++) {
        rules.each[r] = (kg_region_rule){.region = first + r / 2, .level = level - (r % 2 == 0)};
    }
    KG_TRY(kg_rules_lay(context, scratch, regions, &rules));
    double *values = KG_NEW(scratch, double, rules.nodes.count);
    KG_TRY(kg_allocated(context, scratch));
    kg_targets targets; /* the members have the same columns */
    KG_TRY(kg_targets_new(context, scratch, model, regions->posterior->problem, &rules.nodes,
                          &targets));
    for (size_t k = kg_first_member(model); k < model->member_count; k++) {
        for (size_t i = 0; i < rules.nodes.count; i++) {
            values[i] = kg_trend_at(&pools[k], &targets, i);
        }
        for (size_t r = 0; r < count; r++) {
            kg_trend_histogram *own = &histograms[r * model->member_count + k];
            classify(&rules, &rules.each[2 * r], values, own);
            if (regions->sites->count <= FEW_REGIONS) {
                own->error =
                    fmax(own->error, sampling_error(&rules, &rules.each[2 * r + 1], values));
            }
        }
    }
    return KRIGO_OK;
}

krigo_status kg_trend_histograms(krigo_context *context, kg_arena *arena, const kg_regions *regions,
                                 const kg_pools *pools, size_t first, size_t count,
                                 const kg_trend_histogram **histograms) {
    const size_t members = regions->posterior->model->member_count;
    kg_trend_histogram *all = KG_NEW(arena, kg_trend_histogram, (count * members));
    KG_TRY(kg_allocated(context, arena));
    *histograms = all;
    int level = 1;
    while (kg_nodes_at_level(regions, level) < FEWEST_NODES ||
           kg_nodes_at_level(regions, level + 1) <=
               kg_min(ALL_NODES / regions->sites->count, MOST_NODES)) {
        level++;
    }
    const size_t most = kg_max(NODES_AT_ONCE / kg_nodes_at_level(regions, level), 1);
    for (size_t done = 0; done < count; done += most) {
        KG_TRY(kg_progress(context, "averaging the covariates", (double)done / (double)count));
        kg_arena scratch = {0};
        const krigo_status status =
            classify_some(context, &scratch, regions, pools, first + done,
                          kg_min(most, count - done), level, all + done * members);
        kg_arena_free(&scratch);
        KG_TRY(status);
    }
    return KRIGO_OK;
}
