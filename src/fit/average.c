/* The overall scale is integrated out in closed form, which makes each forecast a Student's t. The
 * forms and their other parameters make a pool of up to a few hundred models. Few of those are
 * needed: the chance of lying below a value is linear in the weights, so they are thinned until
 * those chances at some probes just match the whole pool's. With enough readings the best model
 * alone does. */
#include "fit/average.h"

#include "base/sort.h"
#include "fit/cubature.h"
#include "fit/thin.h"
#include "numeric/dense.h"
#include "posterior/mixture/forecast.h"
#include "posterior/probes.h"

enum { PROBES = 60, LEVELS = 5, FEATURES = PROBES * LEVELS, POOL = 300 };

/* Fitting q parameters to n readings adds about q/n to a forecast's variance (Zimmerman and Cressie
 * 1992). Beyond these sizes that is not worth a pool. */
enum { READINGS_A_PARAMETER = 100, MOST_READINGS = 1500 };

/* Nor beyond this if they need propagation, which makes each model several times as dear. */
enum { MOST_LATENT_READINGS = 400 };

/* Candidates with a smaller share are left out. */
#define LEAST_SHARE 0.004

/* Of the root mean square of Δp/√(p(1 − p)). At the end of a 95% interval that is 0.3 in 100. */
#define TOLERANCE 0.02

typedef struct {
    krigo_context *context;
    kg_arena *arena;
    const kg_contest *contest;
    kg_targets probes;
    double freedom;
    double raised; /* the best model's factor, which all share; mostly 1 */

    size_t count; /* the first is the best model, with no weight of its own */
    kg_abscissa *points;
    const kg_scale **scales;
    double values[FEATURES]; /* at which each model's chance of lying below is taken */
    double *chances;         /* FEATURES a model */
} pool;

static krigo_status predict(const pool *p, kg_arena *scratch, const kg_fit_task *task,
                            const kg_abscissa *point, const kg_moments *out) {
    const kg_engine *engine = &kg_exact_engine;
    const size_t width = task->data.z.width;
    const kg_kriged kriged = {KG_NEW(scratch, double, PROBES *width), out->variance};
    double *gram = KG_NEW(scratch, double, (width * width));
    const void *factor = NULL, *solution = NULL;
    kg_fit_task exact = *task;
    kg_propagated at;
    kg_gls gls;
    exact.engine = engine;
    KG_TRY(kg_allocated(p->context, scratch));
    KG_TRY(kg_task_at(p->context, scratch, &exact, NULL, &point->guess, point->pseudo, 0.1, &at));
    KG_TRY(engine->factor(p->context, scratch, NULL, &at.system, &factor));
    KG_TRY(engine->solve(p->context, scratch, factor, &at.data.z, &solution, gram));
    KG_TRY(kg_gls_new(p->context, scratch, &at.data, gram, &gls));
    KG_TRY(engine->predict(p->context, solution, &p->probes.points, &kriged));
    kg_gls_predict(&gls, &p->probes, &kriged, out);
    return KRIGO_OK;
}

/* The best model sets the values, at −2 … 2 of its sds. Most probes are of a reading, and every
 * fourth of the field. */
static krigo_status describe(pool *p, size_t k) {
    const kg_scale *scale = p->scales[k];
    const kg_parameters *guess = &p->points[k].guess;
    double mean[PROBES], variance[PROBES];
    kg_arena scratch = {0};
    const krigo_status status = predict(p, &scratch, &scale->whole, &p->points[k],
                                        &(kg_moments){.mean = mean, .variance = variance});
    kg_arena_free(&scratch);
    KG_TRY(status);
    const double least =
        KG_UNIT * (double)scale->whole.data.count * kg_kernel_variance(&guess->kernel);
    for (size_t i = 0; i < PROBES; i++) {
        const double noise = i % 4 ? guess->noise.value : 0;
        const kg_forecast forecast = {1,
                                      p->freedom,
                                      {{&scale->observation,
                                        1,
                                        mean[i] + scale->problem.known_mean[0],
                                        sqrt(fmax(variance[i], least) + noise * noise),
                                        {0}}}};
        for (size_t level = 0, at = i * LEVELS; level < LEVELS; level++, at++) {
            p->values[at] = k ? p->values[at] : kg_forecast_quantile(&forecast, (double)level - 2);
            p->chances[at + k * FEATURES] = kg_forecast_below(&forecast, p->values[at]);
        }
    }
    return KRIGO_OK;
}

/* The candidate was fitted roughly, perhaps by another engine; the best one's may have had no
 * prior.
 */
static krigo_status add_candidate(pool *p, const kg_candidate *candidate, kg_fit_task task,
                                  kg_fitted mode, double share) {
    task.engine = &kg_exact_engine;
    task.with_prior = true;
    task.method = KRIGO_REML; /* which is the likelihood with the trend integrated out */
    task.tolerance = 0.01;
    size_t count = 0;
    KG_TRY(kg_climb(p->context, &task, &mode));
    KG_TRY(kg_cubature(p->context, &task, &mode, p->points + p->count, &count));
    for (size_t k = p->count; k < p->count + count; k++) {
        p->points[k].weight *= share;
        kg_rescale(&p->points[k].guess, p->raised);
        p->scales[k] = candidate->scale;
        KG_TRY(describe(p, k));
    }
    p->count += count;
    return KRIGO_OK;
}

/* From the heaviest down. One that cannot be solved is passed over. */
static krigo_status fill(pool *p, const kg_fit_task *best_task, const kg_fitted *best) {
    const kg_contest *contest = p->contest;
    double keys[KG_MAX_CANDIDATES];
    for (size_t k = 0; k < contest->count; k++) {
        keys[k] = -kg_candidate_share(contest, &contest->candidates[k]);
    }
    const size_t *order = kg_rising_order(p->arena, keys, contest->count);
    KG_TRY(kg_allocated(p->context, p->arena));
    for (size_t k = 0; k < contest->count && -keys[order[k]] >= LEAST_SHARE && p->count < POOL;
         k++) {
        const kg_candidate *candidate = &contest->candidates[order[k]];
        const bool own = candidate == contest->best;
        kg_fit_task task = kg_candidate_task(candidate);
        task.noise_floor = fmax(task.noise_floor, best_task->noise_floor);
        const krigo_status status = KG_PART(
            p->context, "averaging", 1 / (4 + (double)k),
            add_candidate(p, candidate, task, own ? *best : candidate->fit, -keys[order[k]]));
        KG_TRY(status == KRIGO_UNRELIABLE ? KRIGO_OK : status);
    }
    return KRIGO_OK;
}

/* Turns each model's chances into their standardised differences from the whole pool's. */
static void standardise(const pool *p) {
    double total = 0;
    for (size_t k = 0; k < p->count; k++) {
        total += p->points[k].weight;
    }
    for (size_t at = 0; at < FEATURES; at++) {
        double chance = 0;
        for (size_t k = 0; k < p->count; k++) {
            chance += p->points[k].weight / total * p->chances[at + k * FEATURES];
        }
        const double sd = sqrt(FEATURES * fmax(chance * (1 - chance), 0.01));
        for (size_t k = 0; k < p->count; k++) {
            p->chances[at + k * FEATURES] = (p->chances[at + k * FEATURES] - chance) / sd;
        }
    }
}

static krigo_status keep_few(const pool *p, kg_arena *arena, kg_estimate *estimate) {
    const size_t count = p->count;
    double *gram = KG_NEW(p->arena, double, (count * count));
    double *weights = KG_NEW(p->arena, double, 2 * count);
    kg_alternative *others = KG_NEW(arena, kg_alternative, KG_MAX_MEMBERS);
    KG_TRY(kg_allocated(p->context, p->arena));
    KG_TRY(kg_allocated(p->context, arena));
    standardise(p);
    kg_syrk(1, KG_TRANSPOSED, count, FEATURES, 1, p->chances, FEATURES, 0, gram, count);
    kg_mirror_lower(count, gram, count);
    kg_thin(count, gram, TOLERANCE, KG_MAX_MEMBERS - 1, weights, weights + count);
    estimate->alternatives = others;
    for (size_t k = 1; k < count; k++) {
        kg_parameters *guess = &p->points[k].guess;
        guess->kernel.names = NULL;
        if (weights[k] > 0) {
            others[estimate->alternative_count++] =
                (kg_alternative){weights[k], kg_format_as_stated(arena, guess), guess->noise.value,
                                 p->scales[k]->observation.boxcox.power, guess->shape.value};
        }
    }
    return kg_allocated(p->context, arena);
}

static krigo_status average(pool *p, const kg_fit_task *task, const kg_fitted *best,
                            kg_estimate *estimate) {
    const size_t room = POOL + 2 * KG_MAX_ROWS;
    p->points = KG_NEW(p->arena, kg_abscissa, room);
    p->scales = KG_NEW(p->arena, const kg_scale *, room);
    p->chances = KG_NEW(p->arena, double, room *FEATURES);
    KG_TRY(kg_allocated(p->context, p->arena));
    p->points[0] = (kg_abscissa){best->guess, best->pseudo, 0};
    p->scales[0] = p->contest->best->scale;
    p->count = 1;
    kg_problem problem = p->scales[0]->problem;
    KG_TRY(kg_task_system(p->context, p->arena, task, &best->guess, &problem.system));
    KG_TRY(kg_probes_about(p->context, p->arena, &problem, PROBES, &p->probes));
    KG_TRY(describe(p, 0));
    KG_TRY(fill(p, task, best));
    return p->count > 1 ? keep_few(p, task->arena, estimate) : KRIGO_OK;
}

krigo_status kg_find_average(krigo_context *context, const kg_contest *contest,
                             const kg_fit_task *task, const kg_fitted *best,
                             kg_estimate *estimate) {
    kg_space space;
    double x[KG_MAX_ROWS];
    kg_task_space(task, &best->guess, &space, x);
    const double freedom = (double)kg_likelihood_freedom(KRIGO_REML, &task->data);
    estimate->freedom = space.rules.profiled ? fmax(freedom, KG_LEAST_FREEDOM) : 0;
    const size_t parameters = space.count + contest->transformed +
                              (task->method == KRIGO_ML ? task->data.z.width - 1 : 0);
    if (task->data.count > kg_min(READINGS_A_PARAMETER * parameters,
                                  task->readings ? MOST_LATENT_READINGS : MOST_READINGS)) {
        return KRIGO_OK;
    }
    kg_arena scratch = {0};
    pool p = {context, &scratch, contest,
              .freedom = space.rules.profiled ? estimate->freedom : INFINITY,
              .raised = fmax(estimate->raised, 1)};
    kg_mute(context);
    const krigo_status status = average(&p, task, best, estimate);
    kg_unmute(context);
    kg_arena_free(&scratch);
    return status == KRIGO_UNRELIABLE ? KRIGO_OK : status;
}
