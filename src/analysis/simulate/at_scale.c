/* Draws at any number of targets: prior draws, conditioned by kriging, and then measured against
 * the predictive mean and sd at a sample of the targets. The prior's correlations are tested first.
 */
#include "krigo/simulate.h"

#include "analysis/simulate/areas.h"
#include "analysis/simulate/kriging.h"
#include "analysis/simulate/priors.h"
#include "base/text.h"
#include "engine/vecchia/sparse.h"

enum { SAMPLE = 512, WIDEST_BATCH = 128, BATCH_ENTRIES = 1 << 24, MOST_NEIGHBORS = 120 };

static const double BYTES_A_POINT = 700;    /* at least */
static const double FAIR_OPERATIONS = 4e11; /* for the neighbours' systems */
static const double RESOLUTION = 1e-12;     /* smaller shares of the prior variance are round-off */

typedef struct {
    const kg_posterior *posterior;
    const kg_targets *targets;
    size_t count;
    const kg_draws *draws;

    kg_targets sample;
    kg_moments expected; /* at the sample */
    kg_tally tally;
    kg_points points; /* the readings, the sample, the targets */
    kg_conditioner conditioner;
    const kg_areas *areas;
} job;

/* Over draws, of each one's mean squared distance from the predictive mean, in predictive sds. */
typedef struct {
    double count, sum, squares;
} spread;

static double spread_ratio(const spread *s) { return sqrt(s->sum / s->count); }

static double spread_standard_error(const spread *s) {
    const double variance = fmax(s->squares - s->sum * s->sum / s->count, 0) / (s->count - 1);
    return sqrt(variance / s->count) / (2 * spread_ratio(s));
}

/* Whether the ratio is further than `allowed` from 1, beyond what chance explains. */
static bool spread_is_off(const spread *s, double allowed) {
    const double ratio = spread_ratio(s);
    return !(fabs(ratio - 1) <= allowed + 3 * spread_standard_error(s) / fmin(ratio, 1));
}

/* One target from each of equal runs, with its predictive moments. */
static krigo_status take_sample(krigo_context *context, kg_arena *arena, job *j) {
    const size_t t = j->targets->points.count, count = kg_min(SAMPLE, t);
    size_t *indices = KG_NEW(arena, size_t, count);
    j->expected = kg_moments_new(arena, count);
    KG_TRY(kg_allocated(context, arena));
    kg_random random = kg_random_new(context->settings.seed, UINT64_MAX);
    kg_random_strata(&random, t, count, indices);
    KG_TRY(kg_targets_gather(context, arena, &j->posterior->problem, j->targets, indices, count,
                             &j->sample));
    kg_discrepancy discrepancy;
    const kg_conditioned *by = &j->posterior->conditioned;
    KG_TRY(
        by->method->moments(context, by->state, &j->sample, &j->expected, &j->tally, &discrepancy));
    kg_tally_discrepancy(&j->tally, discrepancy, count);
    if (j->posterior->model->variables) { /* they have no one unit */
        j->tally.approximation.absolute = j->tally.approximation.typical;
    }
    j->tally.targets = count;
    const kg_covariance *whole = j->posterior->problem.system.covariance, *lasting = whole;
    KG_TRY(j->draws->spanned
               ? kg_covariance_lasting(context, arena, whole, j->draws->spanned, &lasting)
               : KRIGO_OK);
    for (size_t i = 0; i < count; i++) {
        j->expected.variance[i] =
            fmax(j->expected.variance[i] - (whole->traits.variance - lasting->traits.variance), 0);
        j->tally.sum_variance += j->expected.variance[i];
    }
    return KRIGO_OK;
}

/* An approximate engine's iteration does not resolve an sd that is far below the typical one, or is
 * 0 at an exact reading. */
static void measure(const job *j, const double *draw, spread *s) {
    const double roundoff = RESOLUTION * j->conditioner.system->covariance->traits.variance;
    const double count = (double)j->sample.points.count;
    const bool approximate = !j->posterior->conditioned.engine->exact;
    const double slack = approximate ? 1e-3 * j->tally.sum_variance / count : 0;
    double square = 0;
    for (size_t i = 0; i < j->sample.points.count; i++) {
        const double mean = j->expected.mean[i], variance = j->expected.variance[i];
        const double floor = roundoff + pow(RESOLUTION * mean, 2) + slack;
        const double ratio = (pow(draw[i] - mean, 2) + floor) / (variance + floor);
        square += (approximate && variance <= roundoff ? 1 : ratio) / count;
    }
    *s = (spread){s->count + 1, s->sum + square, s->squares + square * square};
}

/* A sample could miss a small patch in which the sequence has run away. Chance alone passes 9 sds
 * once in 10¹⁸ values. */
static krigo_status require_bounded(krigo_context *context, const job *j, size_t count,
                                    const double *field) {
    const double limit = 9 * sqrt(j->conditioner.system->covariance->traits.variance);
    for (size_t i = 0; i < count; i++) {
        if (!(fabs(field[i]) <= limit)) {
            return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_OUTPUT,
                             "This kernel is too smooth to be drawn stably at so many close "
                             "targets. Use the exact engine and at most %d targets, or a rougher "
                             "kernel such as matern52.",
                             KG_MAX_JOINT_TARGETS);
        }
    }
    return KRIGO_OK;
}

/* Draws from number `first` on. Those past the job's count are made at the sample only. */
static krigo_status draw_batch(krigo_context *context, kg_arena *scratch, const job *j,
                               const kg_priors *prior, size_t first, size_t width, spread *s) {
    const size_t n = j->conditioner.system->points.count, t = j->targets->points.count;
    const size_t measured = n + j->sample.points.count;
    const size_t rows = first < j->count ? measured + t : measured;
    double *field = KG_NEW(scratch, double, (rows * width));
    KG_TRY(kg_allocated(context, scratch));
    kg_random randoms[WIDEST_BATCH];
    for (size_t c = 0; c < width; c++) {
        randoms[c] = kg_random_new(context->settings.seed, first + c);
    }
    KG_TRY(kg_priors_draw(context, prior, rows, width, randoms, field));
    KG_TRY(require_bounded(context, j, rows * width, field));
    kg_corrections corrections;
    KG_TRY(kg_conditioner_solve(context, scratch, &j->conditioner, width, field, rows, randoms,
                                &corrections));
    KG_TRY(kg_corrections_add(context, scratch, &corrections, &j->sample, field + n, rows));
    for (size_t c = 0; c < width; c++) {
        measure(j, field + n + c * rows, s);
    }
    if (first >= j->count) {
        return KRIGO_OK;
    }
    if (t == j->sample.points.count) { /* the sample is all of them */
        field += n;
    } else {
        field += measured;
        KG_TRY(kg_corrections_add(context, scratch, &corrections, j->targets, field, rows));
    }
    j->draws->take(j->draws->data, first, width, field, rows);
    return KRIGO_OK;
}

static krigo_status draw_all(krigo_context *context, const job *j, const kg_priors *prior,
                             spread *s) {
    /* Many readings make each draw dear, and also make it show more independent detail. */
    const size_t least = j->conditioner.system->points.count > 20000 ? 8 : 32;
    const size_t total = kg_max(j->count, least);
    const size_t widest = kg_min(WIDEST_BATCH, kg_max(4, BATCH_ENTRIES / j->points.count));
    *s = (spread){0};
    for (size_t first = 0; first < total;) {
        const size_t width = kg_min(widest, (first < j->count ? j->count : total) - first);
        kg_arena scratch = {0};
        const krigo_status status =
            KG_PART(context, "drawing", kg_next(width, total - first),
                    draw_batch(context, &scratch, j, prior, first, width, s));
        kg_arena_free(&scratch);
        KG_TRY(status);
        first += width;
    }
    return KRIGO_OK;
}

/* How far an sd may be off: before more neighbours are tried, a warning, and a refusal. */
static const double AIM = 0.03, WARNED = 0.1, REFUSED = 0.5;

typedef struct {
    size_t neighbors;
    double damping; /* 0 if no point is drawn from neighbours */
    double area_ratio;
    spread spread; /* empty if the areas were enough to call for more neighbours */
} trial;

static bool is_off(const trial *t, double allowed) {
    return !(fabs(t->area_ratio - 1) <= allowed) || spread_is_off(&t->spread, allowed);
}

static bool can_improve(const job *j, const trial *t) {
    return t->damping > 0 && 2 * t->neighbors <= MOST_NEIGHBORS &&
           pow(2 * (double)t->neighbors, 3) * (double)j->points.count <= FAIR_OPERATIONS;
}

static krigo_status try_neighbors(krigo_context *context, kg_arena *arena, const job *j, trial *t) {
    kg_priors prior;
    KG_TRY(KG_PART(context, NULL, 0.2,
                   kg_priors_new(context, arena, j->conditioner.system->covariance, &j->points,
                                 t->neighbors, &prior)));
    prior.each->spanned = j->draws->spanned;
    prior.each->readings = j->conditioner.system->points.count;
    t->damping = prior.damping;
    t->area_ratio = 1;
    for (size_t s = 0; s < prior.count; s++) {
        double own = 1;
        KG_TRY(
            KG_PART(context, NULL, 0.1, kg_areas_ratio(context, j->areas, &prior.each[s], &own)));
        t->area_ratio = fabs(own - 1) <= fabs(t->area_ratio - 1) ? t->area_ratio : own;
    }
    const bool in_vain = !(fabs(t->area_ratio - 1) <= AIM) && can_improve(j, t);
    return in_vain ? KRIGO_OK : draw_all(context, j, &prior, &t->spread);
}

static krigo_status judge(krigo_context *context, const job *j, const trial *t) {
    const spread *s = &t->spread;
    if (is_off(t, REFUSED)) {
        return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_OUTPUT,
                         "Draws made by kriging spread %.3g times as widely as they should. Use "
                         "the exact engine and at most %d targets, where draws are exact.",
                         spread_is_off(s, REFUSED) ? spread_ratio(s) : t->area_ratio,
                         KG_MAX_JOINT_TARGETS);
    }
    const kg_conditioned *by = &j->posterior->conditioned;
    if (!by->engine->exact) { /* bounds on the sample's round-off say nothing of the draws */
        by->method->finish(context, by->state, &j->tally);
    }
    kg_note(context, "draws_approximate",
            "The draws are approximate: they are draws of the prior, conditioned by kriging. Over "
            "%.0f draws at %zu target%s, they lie %.3f ± %.3f predictive sds from the mean (root "
            "mean square); exact draws would lie 1.",
            s->count, j->tally.targets, kg_plural(j->tally.targets), spread_ratio(s),
            spread_standard_error(s));
    if (t->damping > 0) {
        kg_note(context, "prior_draws_approximate",
                "Each point of the prior is drawn from %zu neighbours, with weights damped by a "
                "ridge of %g of the variance. Its averages over areas of every size, and the "
                "differences between them, have their sds to within %.1f%%.",
                t->neighbors, t->damping, 100 * fabs(t->area_ratio - 1));
    }
    if (is_off(t, WARNED)) {
        kg_note(context, "draws_inaccurate",
                "The draws' spread misses its aim, which is to be within %.0f%%. With the exact "
                "engine and at most %d targets, "
                "draws are exact.",
                100 * WARNED, KG_MAX_JOINT_TARGETS);
    }
    return KRIGO_OK;
}

krigo_status kg_require_room_to_draw(krigo_context *context, size_t points, double numbers) {
    const double fixed = BYTES_A_POINT * (double)points;
    const bool few_would_fit = fixed < (double)context->settings.memory_limit;
    return kg_require_memory(context, fixed + sizeof(double) * numbers,
                             "Drawing at so many targets",
                             few_would_fit ? "Use fewer targets or, in a simulation, fewer draws."
                                           : "Use fewer targets.");
}

krigo_status kg_simulate_at_scale(krigo_context *context, kg_arena *scratch,
                                  const kg_posterior *posterior, const kg_targets *targets,
                                  const kg_draws *draws) {
    KG_TRY(kg_require_room_to_draw(
        context, posterior->problem.system.points.count + targets->points.count, 0));
    job j = {.posterior = posterior, .targets = targets, .count = draws->count, .draws = draws};
    KG_TRY(KG_PART(context, NULL, 0.03, take_sample(context, scratch, &j)));
    const kg_points parts[] = {posterior->problem.system.points, j.sample.points, targets->points};
    KG_TRY(kg_points_join(context, scratch, KG_COUNT(parts), parts, &j.points));
    KG_TRY(KG_PART(context, NULL, 0.03,
                   kg_conditioner_new(context, scratch, posterior, &j.conditioner)));
    kg_points places = targets->points;
    places.dimensions -= posterior->model->variables != NULL;
    KG_TRY(
        kg_areas_new(context, scratch, &places, j.points.count - targets->points.count, &j.areas));
    for (size_t neighbors = KG_DEFAULT_NEIGHBORS;; neighbors *= 2) {
        trial t = {.neighbors = neighbors};
        kg_arena arena = {0};
        const krigo_status status =
            KG_PART(context, NULL, 0.8, try_neighbors(context, &arena, &j, &t));
        kg_arena_free(&arena);
        KG_TRY(status);
        if (!is_off(&t, AIM) || !can_improve(&j, &t)) {
            return judge(context, &j, &t);
        }
    }
}
