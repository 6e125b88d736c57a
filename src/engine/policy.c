/* Which engine computes a system. */
#include "engine/engine.h"

/* Up to here a dense factorisation takes seconds, and buys proven bounds. */
enum { EXACT_READINGS = 10000 };

/* Up to here it takes a minute or two, which is better than an answer that is off, or none. */
enum { LAST_RESORT_READINGS = 20000 };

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

krigo_status kg_engine_list(krigo_context *context, const kg_system *system,
                            const krigo_engine_options *options,
                            const kg_engine *engines[KG_ENGINE_LIST]) {
    KG_TRY(kg_engine_choose(context, system, options, &engines[0]));
    size_t count = 1;
    const size_t n = system->points.count;
    const bool automatic = options->engine == KRIGO_ENGINE_AUTO && options->neighbors == 0;
    if (automatic && engines[0] != &kg_exact_engine) {
        const kg_engine *other =
            engines[0] == &kg_vecchia_engine ? &kg_hilbert_engine : &kg_vecchia_engine;
        if (!other->objection(system)) {
            engines[count++] = other;
        }
        if (n <= LAST_RESORT_READINGS && fits_in_memory(context, n)) {
            engines[count++] = &kg_exact_engine;
        }
    }
    engines[count] = NULL;
    return KRIGO_OK;
}
