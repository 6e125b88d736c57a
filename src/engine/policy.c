#include "engine/policy.h"

/* Up to here a dense factorisation takes seconds, and buys proven bounds. */
enum { EXACT_READINGS = 10000 };

/* The same for a map in extended precision. */
enum { EXTENDED_READINGS = 300 };

/* Up to here it takes a minute or two, which is better than an answer that is off, or none. */
enum { LAST_RESORT_READINGS = 20000 };

/* A fit takes a dozen times the work of conditioning, so it leaves the exact engine sooner. Up to
 * the second size one exact likelihood costs next to nothing. */
enum { EXACT_FIT_READINGS = 3000, REFEREE_READINGS = 1000 };

/* Expectation propagation solves the system a few times for each step of a fit, and about ten times
 * for a posterior. */
enum { LATENT_FIT_READINGS = 1000, LATENT_READINGS = 3000 };

/* The samples on which a fit tries its starts and kernels. */
enum { EXACT_SAMPLE = 512, VECCHIA_SAMPLE = 16384, TIMED_SAMPLE = 4096 };

/* Placement inverts the whole matrix: by choice, and where the sparse inverse is too far off. */
enum { EXACT_SITES = 6000, EXACT_SITES_IN_NEED = 10000 };

/* With every reading a neighbour, Vecchia's method is the exact one at n times the work. */
enum { ALL_NEIGHBORS_READINGS = 400 };

/* The work for each point grows as the cube of this. */
enum { MAX_NEIGHBORS = 1000 };

const char *krigo_engine_name(krigo_engine engine) {
    static const char *const names[] = {"auto", "exact", "vecchia", "hilbert"};
    return (size_t)engine < KG_COUNT(names) ? names[engine] : "unknown";
}

/* The matrix, and as much again for its inverse or its derivatives. */
static bool fits_in_memory(const krigo_context *context, size_t n) {
    return 2 * n * n * sizeof(double) <= context->settings.memory_limit;
}

bool kg_exact_is_affordable(const krigo_context *context, size_t n) {
    return n <= EXACT_READINGS && fits_in_memory(context, n);
}

/* The round-off bounds of a dense solve grow as n²·u·variance/noise², and must stay below 1. The
 * approximate engines prove nothing, and iterate well down to the second figure. */
double kg_least_noise_for_doubles(size_t n, const kg_engine *engine) {
    return engine->exact ? 20 * KG_UNIT * pow(fmax((double)n, 70), 2) : 1e-7;
}

/* Under a rough kernel in a few dimensions, Vecchia's engine can take over from the exact one. Its
 * small systems need no more than this for each reading in them to keep round-off out of the
 * likelihood. */
double kg_noise_floor(size_t n, const kg_fit_engines *engines, const kg_kernel *kernel) {
    const double safe = kg_least_noise_for_doubles(n, engines->conditions);
    const bool rough = !kg_kernel_has(kernel, KG_MATERN52) && !kg_kernel_has(kernel, KG_MATERN) &&
                       !kg_kernel_has(kernel, KG_GAUSSIAN) && !kg_kernel_has(kernel, KG_PERIODIC);
    const double order = engines->whole->exact ? fmax((double)n, 100) : 100;
    return rough && kernel->dimensions <= 4 && kg_kernel_sees_all(kernel) &&
                   !engines->whole->has_basis
               ? fmin(1e-13 * order, safe)
               : safe;
}

/* A fit that stopped at the limit is not below it. */
bool kg_is_below_doubles(const kg_parameters *table, bool noise_fitted, size_t n,
                         const kg_engine *engine) {
    const double noise = noise_fitted ? table->noise.value * table->noise.value : 0;
    const double both = noise + kg_kernel_nugget(&table->kernel);
    return both > 0 &&
           both < 0.5 * kg_least_noise_for_doubles(n, engine) * kg_kernel_variance(&table->kernel);
}

static bool is_automatic(const krigo_engine_options *options) {
    return options->engine == KRIGO_ENGINE_AUTO && options->neighbors == 0;
}

static const kg_engine *cheapest(const krigo_context *context, const kg_system *system) {
    const size_t n = system->points.count;
    if (kg_exact_is_affordable(context, n) || kg_vecchia_engine.objection(system)) {
        return &kg_exact_engine;
    }
    const bool basis_wins = !kg_hilbert_engine.objection(system) &&
                            kg_hilbert_engine.cost(system, n) < kg_vecchia_engine.cost(system, n);
    return basis_wins ? &kg_hilbert_engine : &kg_vecchia_engine;
}

static krigo_status require_able(krigo_context *context, const kg_system *system,
                                 const kg_engine *engine) {
    const char *objection = engine->objection(system);
    if (!objection) {
        return KRIGO_OK;
    }
    return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                     "The %s engine cannot represent this model: %s. Use the %s engine.",
                     krigo_engine_name(engine->id), objection,
                     kg_vecchia_engine.objection(system) ? "exact" : "vecchia or the exact");
}

krigo_status kg_engine_choose(krigo_context *context, const kg_system *system,
                              const krigo_engine_options *options, const kg_engine **engine) {
    static const kg_engine *const engines[] = {NULL, &kg_exact_engine, &kg_vecchia_engine,
                                               &kg_hilbert_engine};
    const size_t neighbors = options ? options->neighbors : 0;
    krigo_engine asked = options ? options->engine : KRIGO_ENGINE_AUTO;
    if ((size_t)asked >= KG_COUNT(engines)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "There is no engine number %d. Choose auto, exact, vecchia or hilbert.",
                         (int)asked);
    }
    if (system->points.count == 0) { /* the prior leaves nothing to approximate */
        asked = KRIGO_ENGINE_EXACT;
    }
    if (asked == KRIGO_ENGINE_AUTO && neighbors > 0) {
        asked = KRIGO_ENGINE_VECCHIA;
    }
    *engine = asked == KRIGO_ENGINE_AUTO ? cheapest(context, system) : engines[asked];
    KG_TRY(require_able(context, system, *engine));
    const size_t n = system->points.count;
    if (asked == KRIGO_ENGINE_VECCHIA && neighbors > MAX_NEIGHBORS && neighbors < n - 1) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "%zu neighbours were asked for, and the limit is %d. Ask for fewer, or "
                         "use the exact engine.",
                         neighbors, MAX_NEIGHBORS);
    }
    if (asked == KRIGO_ENGINE_VECCHIA && n > ALL_NEIGHBORS_READINGS && neighbors >= n - 1) {
        *engine = &kg_exact_engine;
        kg_note(context, "all_neighbours_exact",
                "With every reading as a neighbour nothing is approximated, so the exact engine "
                "did the work.");
    }
    return KRIGO_OK;
}

/* In the plane patches share the work among nodes. In a solid a block takes about so many, each at
 * the full price. */
#define NODES_A_SOLID_BLOCK 100

/* The seconds of one core beyond which exactness is given up, if that saves most of them. A point's
 * answer has a proven bound to lose, whereas an average's has the error of its rule anyway. */
#define SECONDS_FOR_POINTS 120.0
#define SECONDS_FOR_AVERAGES 30.0

static bool is_too_dear(const kg_system *system, size_t targets, double seconds) {
    const double exact = kg_exact_engine.cost(system, targets);
    return exact > seconds && exact > 2 * kg_vecchia_engine.cost(system, targets);
}

static bool has_too_many_targets(const kg_system *system, const krigo_engine_options *options) {
    const kg_covariance *covariance = system->covariance;
    return (covariance->dimensions > 2 &&
            is_too_dear(system, NODES_A_SOLID_BLOCK * options->averages, SECONDS_FOR_AVERAGES)) ||
           ((covariance->traits.screens || covariance->traits.timed) &&
            is_too_dear(system, options->targets, SECONDS_FOR_POINTS));
}

/* Under a period Vecchia's iteration is slow to converge, and each step sums over all pairs. */
static bool iterates_slowly(const kg_system *system) {
    return system->covariance->traits.periodic && !system->covariance->traits.timed;
}

static bool exact_is_possible(const krigo_context *context, size_t n) {
    return n <= LAST_RESORT_READINGS && fits_in_memory(context, n);
}

/* An engine that falls short takes two or three dear steps to find that out. With this share of the
 * exact engine's time for each, the whole job takes about twice as long as that one alone. */
#define SHARE_A_STEP 0.25

double kg_engine_allowance(const krigo_context *context, const kg_system *system,
                           const krigo_engine_options *options, bool delicate) {
    const size_t n = system->points.count;
    const size_t points =
        kg_max(options->targets ? options->targets : n, NODES_A_SOLID_BLOCK * options->averages);
    return is_automatic(options) && exact_is_possible(context, n) && !delicate
               ? SHARE_A_STEP * kg_exact_engine.cost(system, points)
               : 0;
}

krigo_status kg_engine_list(krigo_context *context, const kg_system *system,
                            const krigo_engine_options *options, bool delicate,
                            const kg_engine *engines[KG_ENGINE_LIST]) {
    KG_TRY(kg_engine_choose(context, system, options, &engines[0]));
    size_t count = 1;
    const size_t n = system->points.count;
    if (is_automatic(options) && exact_is_possible(context, n) && iterates_slowly(system)) {
        engines[0] = &kg_exact_engine;
    }
    if (is_automatic(options) && n > EXTENDED_READINGS && engines[0]->exact &&
        !kg_vecchia_engine.objection(system) &&
        (delicate || has_too_many_targets(system, options))) {
        engines[0] = &kg_vecchia_engine;
    }
    if (is_automatic(options) && engines[0] != &kg_exact_engine) {
        const kg_engine *other =
            engines[0] == &kg_vecchia_engine ? &kg_hilbert_engine : &kg_vecchia_engine;
        if (!other->objection(system)) {
            engines[count++] = other;
        }
        if (exact_is_possible(context, n)) {
            engines[count++] = &kg_exact_engine;
        }
    }
    engines[count] = NULL;
    return KRIGO_OK;
}

/* Near neighbours say little about a period, or about what far readings share. In space and time
 * they are chosen by what they add. */
static bool suits_neighbors(const kg_system *system) {
    const kg_traits *traits = &system->covariance->traits;
    return !kg_vecchia_engine.objection(system) &&
           (traits->timed || (!traits->periodic && !traits->additive));
}

const kg_engine *kg_engine_for_cavities(const kg_system *system,
                                        const krigo_engine_options *options,
                                        const kg_engine *engine) {
    const size_t n = system->points.count;
    return engine->exact && is_automatic(options) && suits_neighbors(system) &&
                   n > LATENT_READINGS && !system->covariance->traits.very_smooth
               ? &kg_vecchia_engine
               : engine;
}

/* A basis takes in its columns once, and pseudo-readings change at every step. */
krigo_status kg_engines_for_fit(krigo_context *context, const kg_system *system, bool latent,
                                const krigo_engine_options *options, kg_fit_engines *engines) {
    const size_t n = system->points.count;
    const kg_engine *conditions = NULL;
    KG_TRY(kg_engine_choose(context, system, options, &conditions));
    const bool by_neighbors = suits_neighbors(system);
    const bool many = n > (latent ? LATENT_FIT_READINGS : EXACT_FIT_READINGS);
    const kg_engine *whole =
        (is_automatic(options) && many && by_neighbors) || (latent && conditions->has_basis)
            ? &kg_vecchia_engine
            : conditions;
    const bool exact_sample = n <= EXACT_SAMPLE || !by_neighbors;
    *engines = (kg_fit_engines){.whole = whole,
                                .sample = exact_sample ? &kg_exact_engine : &kg_vecchia_engine,
                                .sample_size = exact_sample                       ? EXACT_SAMPLE
                                               : system->covariance->traits.timed ? TIMED_SAMPLE
                                                                                  : VECCHIA_SAMPLE,
                                .conditions = conditions,
                                .fallback = whole->has_basis ? &kg_vecchia_engine : NULL,
                                .referee = n <= REFEREE_READINGS ? &kg_exact_engine : NULL};
    return whole->exact ? kg_require_memory(context, 8 * (double)n * (double)n,
                                            "Fitting with the exact engine",
                                            "Use the vecchia engine, or fewer readings.")
                        : KRIGO_OK;
}

const kg_engine *kg_engine_for_many_trials(const kg_system *system) {
    return kg_vecchia_engine.objection(system) ? NULL : &kg_vecchia_engine;
}

krigo_status kg_engine_for_precision(krigo_context *context, const kg_system *system, size_t sites,
                                     krigo_engine asked, bool in_need, bool *sparse) {
    const char *objection = kg_vecchia_engine.objection(system);
    if (objection && asked == KRIGO_ENGINE_VECCHIA) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, KG_TARGET,
            "The vecchia engine cannot represent this model: %s. Use the exact engine.", objection);
    }
    const bool large = sites > (in_need ? EXACT_SITES_IN_NEED : EXACT_SITES);
    *sparse = !objection && (asked == KRIGO_ENGINE_AUTO ? large : asked == KRIGO_ENGINE_VECCHIA);
    return KRIGO_OK;
}
