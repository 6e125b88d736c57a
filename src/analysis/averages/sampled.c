/* The variances of averages over regions that hold very many readings. Each is that of Σᵢ Σₖ
 * dᵢₖ·hₖ(Zᵢ) over draws of the standardised field Z. */
#include "analysis/averages/nodes.h"

#include "analysis/simulate/simulate.h"

typedef struct {
    krigo_context *context;
    const kg_nodes *nodes;
    double (*sums)[KG_SUMS]; /* draws × rules */
} job;

static void sum_rule(const kg_nodes *nodes, const kg_region_rule *rule, const double *field,
                     double *sums) {
    for (size_t s = 0; s < KG_SUMS; s++) {
        double sum = 0;
        for (size_t i = rule->first; nodes->terms[s] && i < rule->first + rule->count; i++) {
            /* An approximate engine's sd may be 0 where its draws are not quite the mean. */
            const double z = nodes->sds[i] > 0 ? (field[i] - nodes->means[i]) / nodes->sds[i] : 0;
            sum += kg_series_at(&nodes->d[s][i], nodes->terms[s], z < -6 ? -6 : z < 6 ? z : 6);
        }
        sums[s] = sum;
    }
}

static void take(void *data, size_t first, size_t width, const double *field, size_t ld) {
    const job *j = data;
    const kg_rules *rules = j->nodes->rules;
#pragma omp parallel for num_threads(kg_threads(j->context))
    for (size_t c = 0; c < width; c++) {
        for (size_t r = 0; r < rules->count; r++) {
            sum_rule(j->nodes, &rules->each[r], field + c * ld,
                     j->sums[(first + c) * rules->count + r]);
        }
    }
}

static krigo_status sample(krigo_context *context, kg_arena *scratch, const kg_nodes *nodes,
                           size_t draws) {
    const size_t count = nodes->rules->count;
    job j = {context, nodes, kg_allocate(scratch, draws * count, sizeof *j.sums)};
    KG_TRY(kg_allocated(context, scratch));
    const kg_draws wanted = {draws, nodes->regions->spanned, take, &j};
    KG_TRY(kg_draw_member(context, nodes->regions->posterior, nodes->member, &nodes->targets,
                          &wanted));
    for (size_t k = 0; k < count * KG_SUMS; k++) {
        double mean = 0, *variance = &nodes->variances[k / KG_SUMS][k % KG_SUMS];
        for (size_t c = 0; c < draws; c++) {
            const double value = j.sums[c * count + k / KG_SUMS][k % KG_SUMS], step = value - mean;
            mean += step / (double)(c + 1);
            *variance += step * (value - mean) / (double)(draws - 1);
        }
    }
    return KRIGO_OK;
}

krigo_status kg_variances_by_draws(krigo_context *context, const kg_nodes *nodes, size_t draws) {
    kg_arena scratch = {0};
    const bool hushed = context->hushed;
    context->hushed = true;
    const krigo_status status = sample(context, &scratch, nodes, kg_max(draws, 2));
    context->hushed = hushed;
    kg_arena_free(&scratch);
    return status;
}
