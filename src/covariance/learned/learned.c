#include "covariance/learned/learned.h"

#include "base/text.h"
#include "covariance/learned/nott_dunsmuir.h"
#include "numeric/wide.h"

/* Keeps every square and sum of products finite. */
#define LARGEST 1e120

enum { CHUNK = 256 };

struct kg_learned {
    kg_learned_spec spec;
    kg_points sites;
    const kg_covariance *mean_kernel; /* NULL for a constant mean */
    const kg_covariance *covariance;
};

static bool all_moderate(const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!(fabs(values[i]) <= LARGEST)) {
            return false;
        }
    }
    return true;
}

/* What is wrong with the numbers, as a phrase; NULL if nothing is. */
static const char *defect(const kg_learned_spec *spec) {
    const size_t n = spec->sites.count;
    if (n == 0 || n > KRIGO_MAX_PILOT_SITES) {
        return "it has no pilot sites, or more than the limit";
    }
    if (!all_moderate(&spec->level, 1) || (spec->mean_kernel && !all_moderate(spec->weights, n))) {
        return "its mean holds a number beyond ±1e120";
    }
    if (spec->stationary) {
        return NULL;
    }
    if (spec->rank == 0 || spec->rank > n) {
        return "its factor has no columns, or more columns than rows";
    }
    if (!all_moderate(spec->factor, n * spec->rank)) {
        return "its factor holds a number beyond ±1e120";
    }
    if (!(spec->bandwidth >= 1 / LARGEST && isfinite(spec->bandwidth))) {
        return "its bandwidth is below 1e-120";
    }
    if (spec->reference_count == 0 || spec->reference_count > KG_MAX_REFERENCES) {
        return "it has no local kernels, or more than the limit";
    }
    for (size_t i = 0; i < spec->reference_count; i++) {
        if (spec->references[i].site >= n) {
            return "a local kernel belongs to a site that is not listed";
        }
    }
    return NULL;
}

/* Replaces *text by the arena's copy. */
static krigo_status own_kernel(krigo_context *context, kg_arena *arena, const kg_learned_spec *spec,
                               const char **text, const kg_covariance **covariance) {
    kg_kernel kernel;
    KG_TRY(kg_kernel_parse(context, *text, spec->geometry, spec->sites.dimensions, &kernel));
    const bool complete = kg_kernel_free_count(&kernel) == 0;
    if (!complete || !(fabs(log(kg_kernel_variance(&kernel))) <= 2 * log(LARGEST))) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "The learned model's kernel \"%.200s\" must state every parameter, with a "
                         "variance from 1e-240 to 1e240.",
                         *text);
    }
    *text = kg_copy_text(arena, *text);
    KG_TRY(kg_allocated(context, arena));
    return kg_covariance_of_kernel(context, arena, &kernel, covariance);
}

krigo_status kg_learned_new(krigo_context *context, kg_arena *arena, const kg_learned_spec *spec,
                            const kg_learned **learned) {
    const char *why = defect(spec);
    if (why) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL, "The learned model is unusable: %s.",
                         why);
    }
    const size_t n = spec->sites.count;
    const size_t dimensions = spec->sites.dimensions;
    kg_learned *self = KG_NEW(arena, kg_learned, 1);
    KG_TRY(kg_allocated(context, arena));
    kg_learned_spec *own = &self->spec;
    *own = *spec;
    own->sites = (krigo_sites){.count = n,
                               .dimensions = dimensions,
                               .coordinates =
                                   KG_COPY(arena, double, spec->sites.coordinates, n *dimensions)};
    own->weights = spec->mean_kernel ? KG_COPY(arena, double, spec->weights, n) : NULL;
    own->factor = spec->stationary ? NULL : KG_COPY(arena, double, spec->factor, n * spec->rank);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_points_embed(context, arena, own->geometry, &own->sites, &self->sites));
    if (own->mean_kernel) {
        KG_TRY(own_kernel(context, arena, own, &own->mean_kernel, &self->mean_kernel));
    }
    *learned = self;
    if (own->stationary) {
        return own_kernel(context, arena, own, &own->stationary, &self->covariance);
    }
    const kg_covariance *kernels[KG_MAX_REFERENCES + 1] = {0};
    for (size_t i = 0; i < own->reference_count; i++) {
        KG_TRY(own_kernel(context, arena, own, &own->references[i].kernel, &kernels[i]));
    }
    kernels[own->reference_count] = self->mean_kernel;
    return kg_nott_dunsmuir(context, arena, own, &self->sites, kernels, &self->covariance);
}

krigo_status kg_learned_copy(krigo_context *context, kg_arena *arena, const kg_learned *learned,
                             const kg_learned **copy) {
    return kg_learned_new(context, arena, &learned->spec, copy);
}

const kg_learned_spec *kg_learned_describe(const kg_learned *learned) { return &learned->spec; }

const kg_covariance *kg_learned_covariance(const kg_learned *learned) {
    return learned->covariance;
}

static void mean_of_chunk(const kg_learned *learned, const kg_points *points, double *mean) {
    double column[CHUNK];
    double sums[CHUNK] = {0};
    for (size_t j = 0; learned->mean_kernel && j < learned->sites.count; j++) {
        const kg_points site = kg_points_slice(&learned->sites, j, 1);
        kg_covariance_block(learned->mean_kernel, points, &site, column, NULL, CHUNK);
        for (size_t p = 0; p < points->count; p++) {
            sums[p] += column[p] * learned->spec.weights[j];
        }
    }
    for (size_t p = 0; p < points->count; p++) {
        mean[p] = learned->spec.level + sums[p];
    }
}

void kg_learned_mean(const kg_learned *learned, const kg_points *located, double *mean) {
    for (size_t first = 0; first < located->count; first += CHUNK) {
        const size_t count = kg_min(CHUNK, located->count - first);
        const kg_points chunk = kg_points_slice(located, first, count);
        mean_of_chunk(learned, &chunk, mean + first);
    }
}

double kg_learned_mean_error(const kg_learned *learned, const kg_points *located) {
    const kg_covariance *kernel = learned->mean_kernel;
    if (!kernel) {
        return 0;
    }
    double size = 0;
    for (size_t j = 0; j < learned->sites.count; j++) {
        size += fabs(learned->spec.weights[j]);
    }
    const double relative = kg_gamma(KG_DOUBLE, learned->sites.count) +
                            kg_covariance_error(kernel, located, &learned->sites, KG_DOUBLE);
    return relative * size * kg_kernel_variance(kernel->kernel);
}
