#include "posterior/certified/spikes.h"

void kg_fill_spikes(const kg_system *system, double *spikes) {
    kg_covariance_diagonal(system->covariance, &system->points, spikes, NULL);
    for (size_t i = 0; i < system->points.count; i++) {
        spikes[i] += kg_noise_variance(&system->noise, i);
    }
}

bool kg_carries_trend(const kg_problem *problem, const kg_answer *bare, double spike) {
    return problem->trend.count > 0 && fabs(bare->variance) <= bare->variance_bound &&
           bare->variance_bound < 1e-8 * spike;
}

static krigo_status try_spikes(krigo_context *context, kg_arena *scratch, kg_certified *certified,
                               bool *possible) {
    const kg_problem *problem = certified->problem;
    const size_t n = problem->system.points.count;
    kg_answer *bare = KG_NEW(scratch, kg_answer, n);
    double *spikes = KG_NEW(scratch, double, n);
    KG_TRY(kg_allocated(context, scratch));
    kg_fill_spikes(&problem->system, spikes);
    size_t extended = 0;
    KG_TRY(kg_certified_answer(context, certified, &(kg_query){n, NULL, spikes},
                               context->settings.tolerance / KG_SPIKE_MARGIN, bare, &extended));
    *possible = true;
    for (size_t i = 0; i < n; i++) {
        *possible = *possible && (bare[i].within || kg_carries_trend(problem, &bare[i], spikes[i]));
    }
    return KRIGO_OK;
}

krigo_status kg_can_leave_out(krigo_context *context, kg_certified *certified, bool *possible) {
    kg_arena scratch = {0};
    const krigo_status status = try_spikes(context, &scratch, certified, possible);
    kg_arena_free(&scratch);
    return status;
}
