/* Joint draws of averages, as in the discrete Gaussian model: a member's field is drawn at the
 * nodes, and each region gets the quantile of its average that has the rank of the field's average
 * there. So each follows its forecast, and with no transform they are simply those averages. */
#include "krigo/simulate.h"

#include "analysis/averages/averages.h"
#include "analysis/simulate/simulate.h"
#include "base/text.h"

/* The rules that are drawn share so many nodes, though each has two along every axis. */
enum { NODES = 1 << 19 };

typedef struct {
    krigo_context *context;
    const kg_refined *refined;
    kg_rules rules;
    size_t count;
    double *draws;

    size_t member;
    size_t *columns; /* of the draws that it makes */
} job;

static void take(void *data, size_t first, size_t width, const double *field, size_t ld) {
    const job *j = data;
#pragma omp parallel for num_threads(kg_threads_for(j->context, j->rules.count))
    for (size_t r = 0; r < j->rules.count; r++) {
        const kg_region_rule *rule = &j->rules.each[r];
        const kg_member_average *own = &j->refined[r].measured.members[j->member];
        for (size_t c = 0; c < width; c++) {
            double average = 0;
            for (size_t i = rule->first; i < rule->first + rule->count; i++) {
                average += j->rules.weights[i] * (field[i + c * ld] - own->field.mean);
            }
            const double z = own->field.sd > 0 ? average / own->field.sd : 0;
            j->draws[r * j->count + j->columns[first + c]] =
                rule->count ? kg_average_at(&own->value, fmin(fmax(z, -KG_MOST_SDS), KG_MOST_SDS))
                            : NAN;
        }
    }
}

static krigo_status draw_member(krigo_context *context, kg_arena *scratch,
                                const kg_regions *regions, job *j) {
    const kg_posterior *member = regions->posterior->members[j->member];
    const kg_draws wanted = {
        kg_draws_of_member(context, regions->posterior->model, j->member, j->count, j->columns),
        regions->spanned, take, j};
    kg_targets targets;
    KG_TRY(kg_targets_new(context, scratch, member->model, &member->problem, &j->rules.nodes,
                          &targets));
    return wanted.count ? kg_draw_member(context, regions->posterior, j->member, &targets, &wanted)
                        : KRIGO_OK;
}

static krigo_status simulate(krigo_context *context, kg_arena *arena,
                             const krigo_posterior *posterior, const krigo_sites *sites,
                             const krigo_predictions *request, job *j) {
    const krigo_model *model = posterior->model;
    const size_t t = sites->count;
    KG_TRY(kg_require_memory(context,
                             (double)t * (double)(model->member_count * sizeof(kg_member_average)),
                             "Drawing so many averages", "Use fewer blocks or zones."));
    kg_averaging averaging;
    KG_TRY(kg_averaging_new(context, arena, posterior, sites, request, &averaging));
    kg_refined *refined = KG_NEW(arena, kg_refined, t);
    j->refined = refined;
    j->rules = (kg_rules){.count = t, .each = KG_NEW(arena, kg_region_rule, t)};
    j->columns = KG_NEW(arena, size_t, j->count);
    KG_TRY(kg_allocated(context, arena));
    kg_tally tally = {0};
    KG_TRY(KG_PART(context, NULL, 0.3,
                   kg_refine(context, arena, &averaging, 0, t, NODES / t, refined, &tally)));
    for (size_t i = 0; i < t; i++) {
        j->rules.each[i] = (kg_region_rule){.region = i, .level = refined[i].field_level};
    }
    KG_TRY(kg_rules_lay(context, arena, &averaging.regions, &j->rules));
    if (j->rules.nodes.count == 0) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "No zone has every covariate anywhere in it. Extend the raster.");
    }
    for (j->member = 0; j->member < model->member_count; j->member++) {
        kg_arena scratch = {0};
        const krigo_status status =
            KG_PART(context, NULL, kg_next(1, model->member_count - j->member),
                    draw_member(context, &scratch, &averaging.regions, j));
        kg_arena_free(&scratch);
        KG_TRY(status);
    }
    tally.exploded = 0; /* no mean is given */
    kg_note_averages(context, model, &tally);
    kg_note_discrepancy(context, &tally, KG_CURE_FOR_AVERAGES);
    kg_note_support(context, &posterior->reach, model, &tally);
    return KRIGO_OK;
}

krigo_status krigo_simulate_averages(krigo_context *context, const krigo_posterior *posterior,
                                     const krigo_sites *targets, const double *block,
                                     const krigo_regions *regions, krigo_quantity of, size_t count,
                                     double *draws) {
    if (!block && !regions) {
        return krigo_simulate_of(context, posterior, targets, of, count, draws);
    }
    const krigo_predictions request = {.block = block, .regions = regions, .of = of};
    KG_TRY(kg_posterior_require_spread(context, posterior));
    KG_TRY(kg_check_request(context, &request));
    kg_note(context, "draws_of_field", "The draws are of the average over each %s.",
            block ? "block" : "zone");
    kg_note_forecasts(context, posterior->model, false);
    kg_note(context, "draw_count", "%zu draw%s at %zu target%s.", count, kg_plural(count),
            targets->count, kg_plural(targets->count));
    job j = {.context = context, .count = count};
    j.draws = draws;
    kg_arena arena = {0};
    const krigo_status status =
        targets->count && count
            ? KG_PART(context, "drawing", 1,
                      simulate(context, &arena, posterior, targets, &request, &j))
            : KRIGO_OK;
    kg_arena_free(&arena);
    return status;
}
