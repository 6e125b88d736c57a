#include "analysis/parts/functional.h"

#include "base/text.h"
#include "posterior/certified/certified.h"

krigo_status kg_require_parts(krigo_context *context, const krigo_posterior *posterior,
                              const char *what) {
    KG_TRY(kg_posterior_require_spread(context, posterior));
    if (!posterior->model->covariance->ops->part) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                         "%s needs a kernel, and a learned model has none. Fit a kernel to the "
                         "readings.",
                         what);
    }
    const size_t n = posterior->problem->system.points.count;
    for (size_t k = 0; k < posterior->model->member_count; k++) {
        const kg_engine *engine = posterior->members[k]->conditioned.engine;
        if (!engine->exact && !kg_exact_is_affordable(context, n)) {
            return KG_REFUSE(
                context, KRIGO_INVALID_INPUT, KG_TARGET,
                "%s needs the exact engine, and the %s engine took these %zu readings. "
                "Give --engine exact, or keep the readings near the targets.",
                what, krigo_engine_name(engine->id), n);
        }
    }
    return KRIGO_OK;
}

static krigo_status open_member(krigo_context *context, kg_arena *scratch, kg_conditioned *again,
                                kg_member *member) {
    const kg_posterior *posterior = member->posterior;
    KG_TRY(kg_targets_new(context, scratch, posterior->model, &posterior->problem, member->sites,
                          &member->field));
    if (member->by->engine->exact) {
        return KRIGO_OK;
    }
    kg_note(context, "engine_replaced",
            "The %s engine cannot do this, so the exact engine took over.",
            krigo_engine_name(member->by->engine->id));
    member->by = again;
    return KG_PART(context, NULL, 0.3,
                   kg_conditioned_new(context, &posterior->problem,
                                      (const kg_engine *[]){&kg_exact_engine, NULL}, (kg_effort){0},
                                      &member->field, again));
}

static krigo_status visit(krigo_context *context, kg_member member, size_t k, kg_member_work work,
                          void *data) {
    kg_arena targets = {0}, scratch = {0};
    kg_conditioned again = {0};
    krigo_status status = open_member(context, &targets, &again, &member);
    status = status == KRIGO_OK ? work(context, &scratch, &member, k, data) : status;
    kg_conditioned_free(&again);
    kg_arena_free(&scratch);
    kg_arena_free(&targets);
    return status;
}

krigo_status kg_for_members(krigo_context *context, const krigo_posterior *posterior,
                            const krigo_sites *sites, size_t first, size_t end, kg_member_work work,
                            void *data) {
    for (size_t k = first; k < end && sites->count > 0; k++) {
        const kg_member member = {.posterior = posterior->members[k],
                                  .sites = sites,
                                  .by = &posterior->members[k]->conditioned};
        const bool hushed = context->hushed;
        context->hushed |= k > first;
        const krigo_status status =
            KG_PART(context, NULL, kg_next(1, end - k), visit(context, member, k, work, data));
        context->hushed = hushed;
        KG_TRY(status);
    }
    return KRIGO_OK;
}

krigo_status kg_functional_moments(krigo_context *context, const kg_member *member,
                                   const kg_targets *targets, const kg_moments *out,
                                   kg_tally *tally) {
    kg_tally own = {0};
    KG_TRY(kg_conditioned_answer(context, member->by, targets, out, &own));
    if (member->posterior->model->variables) {
        kg_leave_units(member->posterior->model, member->sites, out, &(kg_tally){0}, &own);
    }
    kg_tally_widen(tally, &own);
    return KRIGO_OK;
}

void kg_functional_finish(krigo_context *context, const krigo_posterior *posterior, size_t targets,
                          kg_tally tally) {
    tally.targets = targets;
    kg_note(context, "target_count", "%zu target%s.", targets, kg_plural(targets));
    if (targets > 0) {
        kg_note(context, "variance_range", "The variances are in range.");
        kg_certified_finish(context, posterior->problem, &tally);
        kg_note_support(context, &posterior->reach, posterior->model, &tally);
    }
}
