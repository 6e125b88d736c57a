#include "posterior/refined/ladder.h"

enum { HIGHEST_LEVEL = 10 };

/* Up to this many variances are checked against the level after next, where that is to be had. If
 * one level leaves half of an error, two leave a quarter; the same difference then stands for an
 * error 2/3 as large, and 3/4 allows for slower progress. */
enum { FAR_CHECKS = 20000 };
#define FAR_SHARE 0.75

/* An sd that is so many times too far off is seldom brought in by the levels that are left. */
#define HOPELESS 6.0

static krigo_status solve_level(krigo_context *context, kg_arena *arena, const kg_ladder *ladder,
                                int number, const kg_level *below, kg_level *level) {
    const kg_engine *engine = ladder->engine;
    const kg_system *system = &ladder->problem->system;
    double *gram = KG_NEW(arena, double, ladder->data.z.width * ladder->data.z.width);
    KG_TRY(kg_allocated(context, arena));
    *level = (kg_level){0};
    if (below && engine->refine) {
        KG_TRY(engine->refine(context, arena, below->solution, true, &level->solution, gram));
    } else {
        kg_effort effort = ladder->effort;
        effort.level = number;
        effort.seconds = number > 1 ? effort.seconds : 0;
        const void *plan = NULL;
        KG_TRY(engine->plan(context, arena, system, &effort, &plan));
        KG_TRY(engine->factor(context, arena, plan, system, &level->factor));
        KG_TRY(
            engine->solve(context, arena, level->factor, &ladder->data.z, &level->solution, gram));
    }
    return kg_gls_new(context, arena, &ladder->data, gram, &level->gls);
}

/* A level beyond a fair cost is no failure: the ladder just ends below it. */
static krigo_status unless_too_dear(krigo_status status) {
    return status == KRIGO_UNRELIABLE ? KRIGO_OK : status;
}

static krigo_status look_further(krigo_context *context, kg_arena *arena, kg_ladder *ladder) {
    const void *far = NULL;
    kg_mute(context);
    const krigo_status status =
        ladder->engine->refine
            ? ladder->engine->refine(context, arena, ladder->variances[1], false, &far, NULL)
            : KRIGO_UNRELIABLE;
    kg_unmute(context);
    ladder->variances[2] = status == KRIGO_OK ? far : NULL;
    return unless_too_dear(status);
}

static void follow_means(kg_ladder *ladder) {
    ladder->variances[0] = ladder->means[0].solution;
    ladder->variances[1] = ladder->means[1].solution;
    ladder->variance_level = ladder->effort.level;
}

krigo_status kg_ladder_new(krigo_context *context, kg_arena *arena, const kg_engine *engine,
                           const kg_problem *problem, const kg_effort *effort, kg_ladder *ladder) {
    const bool stated = effort->neighbors > 0 && engine->refine;
    *ladder = (kg_ladder){.engine = engine,
                          .problem = problem,
                          .effort = *effort,
                          .means_can_rise = !stated,
                          .variances_can_rise = !stated};
    KG_TRY(kg_detrend(context, arena, problem->system.points.count, &problem->z, &ladder->data));
    KG_TRY(solve_level(context, arena, ladder, 0, NULL, &ladder->means[0]));
    KG_TRY(solve_level(context, arena, ladder, 1, &ladder->means[0], &ladder->means[1]));
    follow_means(ladder);
    return look_further(context, arena, ladder);
}

static krigo_status raise_means(krigo_context *context, kg_arena *arena, kg_ladder *ladder) {
    const int number = ladder->effort.level + 2;
    kg_level finer;
    kg_mute(context);
    const krigo_status status =
        number <= HIGHEST_LEVEL
            ? solve_level(context, arena, ladder, number, &ladder->means[1], &finer)
            : KRIGO_UNRELIABLE;
    kg_unmute(context);
    ladder->means_can_rise = status == KRIGO_OK;
    if (status == KRIGO_OK) {
        ladder->means[0] = ladder->means[1];
        ladder->means[1] = finer;
        ladder->effort.level++;
    }
    if (!ladder->engine->refine) {
        follow_means(ladder);
        ladder->variances_can_rise = ladder->means_can_rise;
    }
    return unless_too_dear(status);
}

static krigo_status raise_variances(krigo_context *context, kg_arena *arena, kg_ladder *ladder) {
    ladder->variances_can_rise = ladder->variances[2] != NULL;
    if (!ladder->variances_can_rise) {
        return KRIGO_OK;
    }
    ladder->variances[0] = ladder->variances[1];
    ladder->variances[1] = ladder->variances[2];
    ladder->variance_level++;
    return look_further(context, arena, ladder);
}

static size_t count_of(const kg_ladder *ladder, const kg_targets *targets) {
    return targets ? targets->points.count : ladder->problem->system.points.count;
}

static krigo_status krige(krigo_context *context, const kg_engine *engine, const void *solution,
                          const kg_targets *targets, kg_kriged out) {
    return targets ? engine->predict(context, solution, &targets->points, &out)
                   : engine->precision(context, solution, out.columns, out.variance);
}

static krigo_status moments_from(krigo_context *context, kg_arena *scratch, const kg_ladder *ladder,
                                 const kg_level *means, const void *variances,
                                 const kg_targets *targets, const kg_moments *out) {
    const kg_engine *engine = ladder->engine;
    const size_t count = count_of(ladder, targets);
    const kg_kriged kriged = {KG_NEW(scratch, double, count * ladder->data.z.width),
                              KG_NEW(scratch, double, count)};
    KG_TRY(kg_allocated(context, scratch));
    if (means->solution == variances) {
        KG_TRY(krige(context, engine, variances, targets, kriged));
    } else {
        KG_TRY(krige(context, engine, means->solution, targets, (kg_kriged){kriged.columns, NULL}));
        KG_TRY(krige(context, engine, variances, targets, (kg_kriged){NULL, kriged.variance}));
    }
    if (targets) {
        kg_gls_predict(&means->gls, targets, &kriged, out);
        return KRIGO_OK;
    }
    KG_TRY(kg_gls_leave_one_out(context, &means->gls, ladder->problem, kriged.columns,
                                kriged.variance, out));
    for (size_t i = 0; i < count; i++) {
        out->variance[i] = fmax(out->variance[i], 0); /* taking off the noise can round below 0 */
    }
    return KRIGO_OK;
}

krigo_status kg_ladder_answer(krigo_context *context, const kg_ladder *ladder,
                              const kg_targets *targets, const kg_moments *out) {
    kg_arena scratch = {0};
    const krigo_status status = moments_from(context, &scratch, ladder, &ladder->means[0],
                                             ladder->variances[0], targets, out);
    kg_arena_free(&scratch);
    return status;
}

static krigo_status check(krigo_context *context, kg_arena *scratch, const kg_ladder *ladder,
                          const kg_targets *targets, size_t fair, const kg_moments *answer,
                          kg_discrepancy *discrepancy) {
    const size_t count = count_of(ladder, targets);
    const bool far = ladder->variances[2] && count <= FAR_CHECKS;
    const kg_moments finer = {.mean = KG_NEW(scratch, double, count),
                              .variance = KG_NEW(scratch, double, count)};
    kg_errors *errors = KG_NEW(scratch, kg_errors, count);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(moments_from(context, scratch, ladder, &ladder->means[1], ladder->variances[1 + far],
                        targets, &finer));
    const kg_extrapolation factors = ladder->engine->extrapolation(ladder->means[1].solution);
    for (size_t i = 0; i < count; i++) {
        errors[i].mean = factors.means * (finer.mean[i] - answer->mean[i]);
        errors[i].sd = factors.sds * (far ? FAR_SHARE : 1) *
                       (sqrt(finer.variance[i]) - sqrt(answer->variance[i]));
    }
    *discrepancy = kg_discrepancy_of(ladder->problem, count, fair, &finer, errors);
    return KRIGO_OK;
}

krigo_status kg_ladder_check(krigo_context *context, const kg_ladder *ladder,
                             const kg_targets *targets, size_t fair, const kg_moments *answer,
                             kg_discrepancy *discrepancy) {
    kg_arena scratch = {0};
    const krigo_status status =
        check(context, &scratch, ladder, targets, fair, answer, discrepancy);
    kg_arena_free(&scratch);
    return status;
}

krigo_status kg_ladder_climb(krigo_context *context, kg_arena *arena, kg_ladder *ladder,
                             const kg_targets *targets, size_t fair, const kg_moments *answer,
                             kg_discrepancy *discrepancy) {
    for (;;) {
        const kg_errors excess = kg_discrepancy_excess_of_sample(*discrepancy);
        if (ladder->effort.allowance > 0 && excess.sd > HOPELESS) {
            return KRIGO_OK;
        }
        const bool apart = ladder->engine->refine != NULL;
        const int before = ladder->effort.level + ladder->variance_level;
        const bool superseded = ladder->engine->extrapolation(ladder->means[1].solution).superseded;
        if (ladder->means_can_rise &&
            (superseded || (apart ? excess.mean : kg_larger_error(excess)) > 1)) {
            KG_TRY(KG_PART(context, NULL, 0.6, raise_means(context, arena, ladder)));
        }
        if (ladder->variances_can_rise && apart && excess.sd > 1) {
            KG_TRY(KG_PART(context, NULL, 0.1, raise_variances(context, arena, ladder)));
        }
        if (ladder->effort.level + ladder->variance_level == before) {
            return KRIGO_OK;
        }
        KG_TRY(KG_PART(context, NULL, 0.05, kg_ladder_answer(context, ladder, targets, answer)));
        KG_TRY(KG_PART(context, NULL, 0.05,
                       kg_ladder_check(context, ladder, targets, fair, answer, discrepancy)));
    }
}
