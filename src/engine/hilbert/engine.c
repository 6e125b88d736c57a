/* What the Hilbert-space engine can represent, what it costs, and its table of operations. */
#include "engine/hilbert/hilbert.h"

/* A's largest eigenvalue is at most Σ k(0)/Rᵢᵢ, and its round-off must stay far below 1. */
static const double MAX_SIGNAL_TO_NOISE = 1e13;

static const double OPERATIONS_A_SECOND = 3e10;

static const char *objection(const kg_system *system) {
    const kg_kernel *kernel = system->covariance->kernel;
    if (!kernel) {
        return "the covariance is not a stationary kernel";
    }
    const char *unfit = kg_spectrum_objection(kernel);
    if (unfit) {
        return unfit;
    }
    if (system->noise.matrix) {
        return "the noise is correlated";
    }
    const double variance = kg_kernel_variance(kernel);
    double signal_to_noise = 0;
    for (size_t i = 0; i < system->points.count; i++) {
        signal_to_noise += variance / kg_noise_variance(&system->noise, i);
    }
    return signal_to_noise <= MAX_SIGNAL_TO_NOISE ? NULL : "some readings are exact, or nearly so";
}

static kg_basis outline_at(const kg_system *system, int level) {
    kg_basis_survey survey;
    kg_survey_system(system, level, &survey);
    double margins[KG_AXES];
    kg_survey_margins(&survey, NULL, margins);
    return kg_basis_outline(&survey, margins);
}

/* Two small bases can miss the same detail of a field that is rougher than its model, and so agree.
 * Predictions therefore skip the lowest levels while the ones above cost next to nothing. */
static int levels_to_skip(const kg_system *system) {
    enum { MOST = 2, SMALL_BASIS = 1000 };
    int skipped = 0;
    while (skipped < MOST && outline_at(system, skipped + 2).count <= SMALL_BASIS) {
        skipped++;
    }
    return skipped;
}

/* Under a model that fits, level 0 is enough and level 1 measures it. A field rougher than its
 * model needs one more, which must at least be within the limit. */
static double cost(const kg_system *system, size_t targets) {
    const double operations_a_point = 5000;
    double operations = 0;
    for (int level = 0; level < 3; level++) {
        const kg_basis basis = outline_at(system, level);
        if (basis.count > KG_MAX_FUNCTIONS) {
            return INFINITY;
        }
        const kg_lattice doubled = kg_lattice_doubled(&basis.lattice);
        const double a_point = 3 * (double)kg_lattice_size(&doubled) + operations_a_point;
        const size_t points = system->points.count + (level == 0 ? targets : 0);
        operations += level == 2 ? 0 : pow((double)basis.count, 3) + a_point * (double)points;
    }
    return operations / OPERATIONS_A_SECOND;
}

static krigo_status plan_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                             const kg_effort *effort, const void **plan) {
    const kg_hilbert_plan *made = NULL;
    kg_effort raised = *effort;
    raised.level += effort->probes && !effort->columns ? levels_to_skip(system) : 0;
    if (effort->seconds > 0 && pow((double)outline_at(system, raised.level).count, 3) >
                                   effort->seconds * OPERATIONS_A_SECOND) {
        return KG_REFUSE(context, KRIGO_UNRELIABLE, NULL, "A finer basis would cost too much.");
    }
    KG_TRY(kg_hilbert_plan_new(context, arena, system, &raised, NULL, &made));
    *plan = made;
    return KRIGO_OK;
}

static bool suits(const void *plan, const kg_system *system) {
    const kg_hilbert_plan *made = plan;
    kg_basis_survey survey;
    kg_survey_system(system, made->level, &survey);
    return kg_surveys_agree(&survey, &made->survey);
}

/* A level aims at a third of the error, but can keep half of it, and in the same shape. */
static kg_extrapolation extrapolation(const void *solution) {
    (void)solution;
    return (kg_extrapolation){.means = 2, .sds = 2};
}

const kg_engine kg_hilbert_engine = {
    .id = KRIGO_ENGINE_HILBERT,
    .has_basis = true,
    .objection = objection,
    .cost = cost,
    .plan = plan_new,
    .suits = suits,
    .score = kg_hilbert_score,
    .factor = kg_hilbert_factor_new,
    .solve = kg_hilbert_solve,
    .predict = kg_hilbert_predict,
    .precision = kg_hilbert_precision,
    .extrapolation = extrapolation,
};
