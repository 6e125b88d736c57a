/* The posterior from an approximate engine, refined until it is near the exact one. Its state is a
 * kg_ladder. */
#include "posterior/method.h"

#include "base/gather.h"
#include "base/text.h"
#include "engine/policy.h"
#include "engine/vecchia/sparse.h"
#include "posterior/probes.h"
#include "posterior/refined/ladder.h"

/* Of each batch this many targets are checked, until the job has enough; then one in SPARSELY. */
enum { SAMPLE = 1000, SPARSELY = 128 };

static krigo_status refine_at(krigo_context *context, kg_arena *arena, kg_ladder *ladder,
                              const kg_targets *targets, size_t fair, const kg_moments *answer,
                              kg_discrepancy *discrepancy) {
    KG_TRY(KG_PART(context, NULL, 0.05, kg_ladder_answer(context, ladder, targets, answer)));
    KG_TRY(KG_PART(context, NULL, 0.05,
                   kg_ladder_check(context, ladder, targets, fair, answer, discrepancy)));
    return kg_ladder_climb(context, arena, ladder, targets, fair, answer, discrepancy);
}

static krigo_status open_state(krigo_context *context, kg_arena *arena, const kg_engine *engine,
                               const kg_problem *problem, kg_effort effort,
                               const kg_targets *wanted, void **state, kg_discrepancy *left) {
    kg_ladder *ladder = KG_NEW(arena, kg_ladder, 1);
    kg_probes *probes = KG_NEW(arena, kg_probes, 1);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_probes_new(context, arena, problem, wanted, probes));
    const kg_moments answer = {.mean = KG_NEW(arena, double, probes->targets.points.count),
                               .variance = KG_NEW(arena, double, probes->targets.points.count)};
    KG_TRY(kg_allocated(context, arena));
    effort.probes = &probes->targets.points;
    *state = ladder;
    KG_TRY(KG_PART(context, NULL, 0.2,
                   kg_ladder_new(context, arena, engine, problem, &effort, ladder)));
    return refine_at(context, arena, ladder, &probes->targets, probes->fair, &answer, left);
}

static krigo_status describe(krigo_context *context, void *state, double *misfit) {
    const kg_ladder *ladder = state;
    *misfit = ladder->means[1].gls.misfit;
    return kg_gls_describe(context, &ladder->means[1].gls, ladder->engine->id, ladder->problem);
}

static krigo_status trend(krigo_context *context, void *state, double *coefficients, double *root) {
    (void)context;
    kg_gls_coefficients(&((const kg_ladder *)state)->means[0].gls, coefficients, root);
    return KRIGO_OK;
}

static size_t sample_size(const kg_targets *targets, const kg_tally *before) {
    const size_t t = targets->points.count;
    return kg_min(SAMPLE, before->approximation.checked < SAMPLE ? t : t / SPARSELY + 1);
}

static krigo_status predict(krigo_context *context, kg_arena *scratch, const kg_ladder *shared,
                            const kg_targets *targets, const kg_moments *out,
                            const kg_tally *before, kg_discrepancy *discrepancy) {
    KG_TRY(KG_PART(context, NULL, 0.8, kg_ladder_answer(context, shared, targets, out)));
    kg_probes sample;
    const size_t *indices = NULL;
    KG_TRY(kg_probes_among(context, scratch, shared->problem, targets, out->variance,
                           sample_size(targets, before), before->targets, &sample, &indices));
    const size_t t = targets->points.count;
    const size_t count = sample.targets.points.count;
    const kg_moments answer = {.mean = kg_gather_rows(scratch, out->mean, t, 1, indices, count),
                               .variance =
                                   kg_gather_rows(scratch, out->variance, t, 1, indices, count)};
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_ladder_check(context, shared, &sample.targets, sample.fair, &answer, discrepancy));
    if (kg_batch_excess(before, *discrepancy, t) <= 1) {
        return KRIGO_OK;
    }
    kg_ladder own = *shared;
    KG_TRY(kg_ladder_climb(context, scratch, &own, &sample.targets, sample.fair, &answer,
                           discrepancy));
    const bool rose =
        own.effort.level > shared->effort.level || own.variance_level > shared->variance_level;
    return rose ? kg_ladder_answer(context, &own, targets, out) : KRIGO_OK;
}

/* A sample of each batch is checked. If that shows the probes to have missed something, the batch
 * gets a finer level. */
static krigo_status moments(krigo_context *context, void *state, const kg_targets *targets,
                            const kg_moments *out, kg_tally *tally, kg_discrepancy *discrepancy) {
    for (size_t i = 0; i < targets->points.count; i++) {
        out->mean_bound[i] = out->variance_bound[i] = NAN;
    }
    tally->roundoff_mean = tally->roundoff_variance = NAN;
    *discrepancy = (kg_discrepancy){0};
    kg_arena scratch = {0};
    const krigo_status status = predict(context, &scratch, state, targets, out, tally, discrepancy);
    kg_arena_free(&scratch);
    return status;
}

static void finish(krigo_context *context, void *state, const kg_tally *tally) {
    const kg_ladder *ladder = state;
    char cure[192] = "";
    if (ladder->engine->id == KRIGO_ENGINE_VECCHIA && ladder->effort.neighbors > 0) {
        kg_append(cure, sizeof cure, "Ask for more neighbours, or leave their number open.");
    } else if (kg_exact_is_affordable(context, ladder->problem->system.points.count)) {
        kg_append(cure, sizeof cure, "With so few readings, use the exact engine.");
    } else if (tally->blocks) {
        kg_append(cure, sizeof cure, "Use smaller blocks or zones, or the exact engine.");
    } else {
        kg_append(cure, sizeof cure,
                  "Ask for %d neighbours or more, or use the exact engine, on parts of the area if "
                  "need be.",
                  2 * KG_DEFAULT_NEIGHBORS << kg_min(
                      2, kg_max((size_t)ladder->effort.level, (size_t)ladder->variance_level)));
    }
    kg_note(context, "engine_measured", "The %s engine was measured against a finer solution.",
            krigo_engine_name(ladder->engine->id));
    if (ladder->problem->system.covariance->traits.variables) {
        kg_note(context, "errors_in_sds",
                "With several variables, errors are in each target's sds.");
    }
    kg_note_discrepancy(context, tally, cure);
}

static krigo_status leave_one_out(krigo_context *context, void *state, const kg_moments *out,
                                  kg_tally *tally) {
    kg_ladder own = *(const kg_ladder *)state;
    const size_t n = own.problem->system.points.count;
    kg_discrepancy discrepancy;
    kg_arena scratch = {0};
    const krigo_status status = refine_at(context, &scratch, &own, NULL, n, out, &discrepancy);
    kg_arena_free(&scratch);
    KG_TRY(status);
    *tally = (kg_tally){0};
    kg_tally_discrepancy(tally, discrepancy, n);
    tally->targets = n;
    finish(context, &own, tally);
    return KRIGO_OK;
}

static krigo_status factor(krigo_context *context, kg_arena *arena, void *state,
                           const void **result) {
    const kg_ladder *ladder = state;
    *result = ladder->means[0].factor;
    if (*result) {
        return KRIGO_OK;
    }
    const void *plan = NULL;
    KG_TRY(ladder->engine->plan(context, arena, &ladder->problem->system, &ladder->effort, &plan));
    return ladder->engine->factor(context, arena, plan, &ladder->problem->system, result);
}

const kg_posterior_method kg_refined_method = {.open = open_state,
                                               .describe = describe,
                                               .trend = trend,
                                               .moments = moments,
                                               .finish = finish,
                                               .leave_one_out = leave_one_out,
                                               .factor = factor};
