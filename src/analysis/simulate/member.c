/* Draws from one member of a model, by the way that suits it. */
#include "analysis/simulate/simulate.h"

#include "base/text.h"
#include "krigo/simulate.h"

#include <string.h>

static bool same_trend(const double *f, size_t f_rows, const double *g, size_t g_rows,
                       size_t terms) {
    for (size_t c = 0; c < terms; c++) {
        if (f[c * f_rows] != g[c * g_rows]) {
            return false;
        }
    }
    return true;
}

/* What holds in exact arithmetic is made to hold to the last bit: a target that repeats an earlier
 * one has its draws, and one at an exact reading has that reading. */
static krigo_status tie(krigo_context *context, kg_arena *scratch, const kg_problem *problem,
                        const kg_targets *targets, size_t count, double *draws) {
    const size_t n = problem->system.points.count, t = targets->points.count;
    const size_t terms = problem->trend.count;
    kg_points all;
    KG_TRY(kg_points_join(context, scratch, 2,
                          (kg_points[]){problem->system.points, targets->points}, &all));
    size_t *first = KG_NEW(scratch, size_t, n + t);
    size_t *source = KG_NEW(scratch, size_t, n + t); /* by first point: 1 + the one to copy, or 0 */
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_points_first_alike(context, &all, first));
    for (size_t i = 0; i < n + t; i++) {
        if (!source[first[i]] && (i >= n || kg_noise_variance(&problem->system.noise, i) == 0)) {
            source[first[i]] = 1 + i;
        }
    }
    for (size_t i = 0; i < t; i++) {
        const size_t from = source[first[n + i]] - 1;
        if (from < n && same_trend(targets->f + i, t, problem->z.values + from, n, terms)) {
            for (size_t j = 0; j < count; j++) {
                draws[i * count + j] =
                    problem->z.values[from + terms * n] + problem->known_mean[from];
            }
        } else if (from >= n && same_trend(targets->f + i, t, targets->f + from - n, t, terms)) {
            memmove(draws + i * count, draws + (from - n) * count, count * sizeof *draws);
        }
    }
    return KRIGO_OK;
}

/* Steps of the golden ratio give each member its share of any run of draws. */
static size_t member_of(const krigo_model *model, uint64_t seed, size_t draw) {
    kg_random random = kg_random_new(seed, KG_NOISE_STREAMS - 1);
    double left = fmod(kg_random_uniform(&random) + (double)draw * (sqrt(5) - 1) / 2, 1);
    size_t k = 0;
    for (; k + 1 < model->member_count && left >= model->members[k].weight; k++) {
        left -= model->members[k].weight;
    }
    return k;
}

size_t kg_draws_of_member(const krigo_context *context, const krigo_model *model, size_t k,
                          size_t count, size_t *columns) {
    size_t own = 0;
    for (size_t c = 0; c < count; c++) {
        if (member_of(model, context->settings.seed, c) == k) {
            columns[own++] = c;
        }
    }
    return own;
}

static krigo_status draw(krigo_context *context, const kg_posterior *posterior,
                         const kg_targets *targets, const kg_draws *draws) {
    const size_t t = targets->points.count;
    const bool stationary = posterior->problem.system.covariance->ops->by_pairs != NULL;
    const bool jointly =
        posterior->conditioned.method->joint && (t <= KG_MAX_JOINT_TARGETS || !stationary);
    if (jointly) {
        KG_TRY(kg_require_memory(context, (double)t * (double)t * sizeof(double),
                                 "The targets' joint covariance", "Use fewer targets."));
    }
    kg_arena scratch = {0};
    const krigo_status status = (jointly ? kg_simulate_jointly : kg_simulate_at_scale)(
        context, &scratch, posterior, targets, draws);
    kg_arena_free(&scratch);
    return status;
}

krigo_status kg_draw_member(krigo_context *context, const krigo_posterior *posterior, size_t k,
                            const kg_targets *targets, const kg_draws *draws) {
    const uint64_t seed = context->settings.seed;
    const bool hushed = context->hushed;
    kg_random other = kg_random_new(seed, KG_NOISE_STREAMS - 1 - k);
    context->hushed |= k != member_of(posterior->model, seed, 0);
    context->settings.seed = k ? kg_random_bits(&other) : seed;
    const krigo_status status = draw(context, posterior->members[k], targets, draws);
    context->settings.seed = seed;
    context->hushed = hushed;
    return status;
}

typedef struct {
    size_t targets, count;
    double *draws;
} table;

static void copy_in(void *data, size_t first, size_t width, const double *field, size_t ld) {
    const table *t = data;
    for (size_t i = 0; i < t->targets; i++) {
        for (size_t c = 0; c < width; c++) {
            t->draws[i * t->count + first + c] = field[i + c * ld];
        }
    }
}

static krigo_status check_count(krigo_context *context, const krigo_model *model, size_t targets) {
    if (model->covariance && !model->covariance->ops->by_pairs &&
        targets > KG_MAX_LEARNED_TARGETS) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "A learned covariance can be drawn from at up to %d targets, and there "
                         "are %zu. Use fewer targets, or learn a stationary model.",
                         KG_MAX_LEARNED_TARGETS, targets);
    }
    return KRIGO_OK;
}

krigo_status krigo_simulate_admit(krigo_context *context, const krigo_model *model, size_t targets,
                                  size_t count) {
    KG_TRY(check_count(context, model, targets));
    return kg_require_room_to_draw(context, targets, (double)targets * (double)count);
}

krigo_status kg_simulate_member(krigo_context *context, kg_arena *scratch,
                                const krigo_posterior *mixture, size_t member,
                                const krigo_sites *sites, size_t count, double *draws) {
    const kg_posterior *posterior = mixture->members[member];
    const krigo_model *model = posterior->model;
    KG_TRY(check_count(context, model, sites->count));
    kg_targets targets;
    KG_TRY(kg_targets_new(context, scratch, model, &posterior->problem, sites, &targets));
    const kg_draws wanted = {count, 0, copy_in, &(table){sites->count, count, draws}};
    KG_TRY(kg_draw_member(context, mixture, member, &targets, &wanted));
    KG_TRY(tie(context, scratch, &posterior->problem, &targets, count, draws));
    for (size_t k = 0; model->variables && k < sites->count * count; k++) {
        draws[k] *= kg_unit_at(model, sites->variables, k / count);
    }
    return KRIGO_OK;
}
