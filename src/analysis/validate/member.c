/* Chooses how each trial is predicted. */
#include "analysis/validate/validation.h"

#include "base/audit.h"
#include "base/text.h"

#include <float.h>

enum { SAMPLED_TRIALS = 100 };

/* Beyond these, a job is refused before it starts: the exact engine's operations as a multiple of
 * n³, if that is more than KG_MOST_EXACT_WORK; and an approximate engine's on hidden readings,
 * which take a minute or two. */
static const double most_exact_cubes = 10;
static const double most_hiding = 5e10;

/* The exact engine is taken to need extended precision where the bound on the condition number,
 * times so many units of round-off, exceeds the tolerance. Each operation then costs about 25. */
static const double roundoff_units = 10;
static const double extended_cost = 25;

/* Against trials that found their own pseudo-readings, shared ones moved a mean by about so many
 * times the method's error in an sd, and at worst by so many times that. */
#define SHAPED_BY_SD 1.6
#define WORST_SHAPED 8.0

/* Of all trials together, estimated from some. */
typedef struct {
    double hidden; /* readings */
    double blocks; /* the exact engine's operations in closed form */
    double refits; /* and by conditioning anew */
} workload;

static krigo_status estimate_work(const kg_validation *v, kg_arena *arena, workload *work) {
    const kg_holdouts *trials = &v->trials;
    const size_t sampled = kg_min(trials->count, SAMPLED_TRIALS);
    const double weight = (double)trials->count / (double)sampled;
    const double all = (double)v->readings->sites.count;
    const double n = (double)v->posterior->problem.system.points.count;
    kg_trial trial = kg_trial_new(arena, trials);
    KG_TRY(kg_allocated(v->context, arena));
    *work = (workload){.blocks = 2 * n * n * n / 3};
    for (size_t k = 0; k < sampled; k++) {
        kg_trial_set(trials, k * trials->count / sampled, &trial);
        const double h = (double)trial.hidden_count * n / all;
        const double s = (double)trial.scored_count;
        const double rest = all - (double)trial.hidden_count;
        work->hidden += weight * (double)trial.hidden_count;
        work->blocks += weight * h * h * (2 * h / 3 + 2 * s * n / all);
        work->refits += weight * rest * rest * (rest / 3 + 2 * s + 300); /* 300 for the kernel */
    }
    return KRIGO_OK;
}

/* `cost` is that of an operation. */
static bool is_within_exact_reach(const kg_validation *v, const workload *work, double cost) {
    const double n = (double)v->posterior->problem.system.points.count;
    const double least =
        v->trials.scheme == KG_BY_FOLD ? work->refits : fmin(work->blocks, work->refits);
    return cost * least <= fmax(KG_MOST_EXACT_WORK, most_exact_cubes * n * n * n);
}

/* The condition number is at most the covariance's trace over the least noise variance. */
static bool needs_extended_precision(const kg_validation *v) {
    const kg_system *system = &v->posterior->problem.system;
    const kg_points first = kg_points_slice(&system->points, 0, 1);
    double variance = 0;
    double least = INFINITY;
    kg_covariance_block(system->covariance, &first, &first, &variance, NULL, 1);
    for (size_t i = 0; i < system->points.count; i++) {
        least = fmin(least, kg_noise_variance(&system->noise, i));
    }
    return roundoff_units * DBL_EPSILON * (double)system->points.count * variance >
           v->context->settings.tolerance * least;
}

/* For an approximate engine: whether the exact one could do the job, and whether it may unasked. */
static krigo_status look_for_successor(kg_validation *v, kg_arena *arena) {
    workload work;
    KG_TRY(estimate_work(v, arena, &work));
    v->exact_would_serve = !v->exact_refused && is_within_exact_reach(v, &work, 1);
    const bool worth_it =
        v->exact_would_serve &&
        is_within_exact_reach(v, &work, needs_extended_precision(v) ? extended_cost : 1);
    for (const kg_engine *const *next = v->posterior->conditioned.untried; *next; next++) {
        v->successor = worth_it && (*next)->exact ? *next : v->successor;
    }
    return KRIGO_OK;
}

/* Whether the tally's approximation draws a warning. */
static bool falls_short(const kg_validation *v) {
    return kg_larger_error(kg_discrepancy_excess(v->tally->approximation)) > 1;
}

static krigo_status refuse_work(const kg_validation *v, const workload *work) {
    return KG_REFUSE(v->context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                     "Each of %zu trials hides about %.0f readings, which would take the %s engine "
                     "too long. Use a smaller gap, or leave out a few large groups, such as blocks "
                     "of the area.",
                     v->trials.count, work->hidden / (double)v->trials.count,
                     krigo_engine_name(v->options.engine));
}

/* Whether each trial hides one point of the posterior. */
static bool hides_single_points(const kg_validation *v) {
    return v->trials.scheme == KG_BY_SITE && v->holdout.gap == 0 &&
           v->posterior->problem.system.points.count == v->trials.site_count;
}

static krigo_status leave_points_out(const kg_validation *v, kg_arena *arena,
                                     const kg_moments *out) {
    const size_t points = v->trials.site_count;
    const kg_moments own = {.mean = KG_NEW(arena, double, points),
                            .variance = KG_NEW(arena, double, points)};
    KG_TRY(kg_allocated(v->context, arena));
    KG_TRY(kg_posterior_leave_one_out(v->context, v->posterior, &own, v->tally));
    for (size_t i = 0; i < v->readings->sites.count; i++) {
        out->mean[i] = own.mean[v->point_of[i]];
        out->variance[i] = own.variance[v->point_of[i]];
    }
    for (size_t t = 0; t < v->trials.count; t++) {
        v->pending[t] = false;
    }
    return KRIGO_OK;
}

/* Several variables have only the exact engine's closed form. */
static krigo_status predict_variables(kg_validation *v, kg_arena *arena, const kg_moments *out,
                                      bool *tried) {
    workload work;
    KG_TRY(estimate_work(v, arena, &work));
    *tried = kg_validates_exactly(v) && v->trials.scheme != KG_BY_FOLD && !v->refits_only &&
             work.blocks <= work.refits && is_within_exact_reach(v, &work, 1);
    if (*tried) {
        KG_TRY(kg_pool_repeats(v));
        return kg_predict_by_blocks(v, out);
    }
    return kg_can_refit(v, v->trials.count)
               ? KRIGO_OK
               : KG_REFUSE(v->context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                           "With these readings of several variables each trial is solved anew, "
                           "and %zu would "
                           "take too long. Use a few folds, such as --folds 10.",
                           v->trials.count);
}

/* Predicts what it can from one posterior, unless conditioning anew for each trial is better. */
static krigo_status predict_together(kg_validation *v, kg_arena *arena, const kg_moments *out,
                                     bool *tried) {
    const bool exact = kg_validates_exactly(v);
    const bool singly = v->trials.scheme == KG_BY_SITE && v->holdout.gap == 0;
    if (v->model->variables) {
        return predict_variables(v, arena, out, tried);
    }
    if (v->trials.scheme == KG_BY_FOLD || v->refits_only ||
        (!exact && !singly && v->trials.count <= KG_FEW_REFITS)) {
        return KRIGO_OK;
    }
    KG_TRY(kg_pool_repeats(v));
    /* Leaving single points out holds each to its own scale, which a learned mean cannot meet at a
     * small site beside large ones. Blocks are held to the prior sd and the mean, as maps are. */
    if (hides_single_points(v) && !v->model->learned) {
        return leave_points_out(v, arena, out);
    }
    workload work;
    KG_TRY(estimate_work(v, arena, &work));
    const double p = (double)v->posterior->problem.trend.count;
    if (exact && is_within_exact_reach(v, &work, 1)) {
        *tried = work.blocks <= work.refits;
        return *tried ? kg_predict_by_blocks(v, out) : KRIGO_OK;
    }
    const kg_engine *instead =
        v->automatic ? kg_engine_for_many_trials(&v->posterior->problem.system) : NULL;
    if ((exact && !instead) || work.hidden * (p * p + 20) > most_hiding) {
        return refuse_work(v, &work);
    }
    if (exact) {
        v->options.engine = instead->id;
        KG_TRY(kg_condition_on_pooled(v));
    }
    *tried = v->from_neighbours = true;
    return kg_predict_locally(v, out);
}

static krigo_status refuse_refits(const kg_validation *v, size_t count) {
    if (kg_validates_exactly(v)) {
        return KG_REFUSE(v->context, KRIGO_UNRELIABLE, KG_ROUNDOFF,
                         "The readings' covariance is so nearly singular that round-off would "
                         "spoil %zu trials, too many to solve one by one. Use a few folds or "
                         "groups, a smaller gap, or more noise.",
                         count);
    }
    return KG_REFUSE(v->context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                     "Too many trials hide most of what determines the trend to solve them one by "
                     "one. Use a smaller gap, a few folds or groups, or a simpler trend.");
}

/* Unless they were `planned`, these are left over. That is mostly for a trial that cannot be
 * answered at all, so the first is tried before their number is looked at. */
static krigo_status refit_pending(const kg_validation *v, size_t count, bool planned,
                                  kg_tally *tally) {
    const bool affordable = planned || kg_can_refit(v, count);
    for (size_t t = 0, done = 0; t < v->trials.count; t++) {
        if (!v->pending[t]) {
            continue;
        }
        KG_TRY(
            KG_PART(v->context, "validating", kg_next(1, count - done++), kg_refit(v, t, tally)));
        if (!affordable) {
            return refuse_refits(v, count);
        }
    }
    return KRIGO_OK;
}

static krigo_status predict_trials(kg_validation *v, kg_arena *arena) {
    const size_t n = v->readings->sites.count;
    for (size_t i = 0; i < n; i++) {
        v->out.mean_bound[i] = v->out.variance_bound[i] = NAN;
        v->out.mean[i] = v->out.variance[i] = v->holdout.only ? NAN : 0;
    }
    for (size_t t = 0; t < v->trials.count; t++) {
        v->pending[t] = true;
    }
    bool tried = false;
    KG_TRY(predict_together(v, arena, &v->out, &tried));
    kg_posterior_free(v->posterior);
    v->posterior = NULL;
    if (v->successor && falls_short(v)) {
        return KRIGO_OK;
    }
    const size_t pending = kg_pending_count(v);
    if (pending == v->trials.count) {
        v->from_neighbours = false;
        *v->tally = (kg_tally){0};
        KG_TRY(refit_pending(v, pending, !tried, v->tally));
        kg_note_refits(v);
        return KRIGO_OK;
    }
    v->tally->targets = n;
    v->tally->roundoff_mean = v->tally->roundoff_variance = NAN;
    return refit_pending(v, pending, false, &(kg_tally){0});
}

static void note_scheme(const kg_validation *v) {
    const kg_holdouts *trials = &v->trials;
    const size_t n = v->readings->sites.count;
    kg_note(
        v->context, "predicts_left_out",
        "Each reading is predicted from the other %s: sd is that of the field there, and sd_obs "
        "that of the reading.",
        trials->scheme == KG_BY_FOLD    ? "folds"
        : trials->scheme == KG_BY_GROUP ? "groups"
                                        : "sites");
    if (v->holdout.only) {
        kg_note(v->context, "variable_hidden",
                "Only %.60s is left out; the other variables stay, even at its site.",
                v->model->spec.variable_names[v->holdout.only - 1]);
    } else if (trials->site_count < n) {
        kg_note(v->context, "sites_leave_together",
                "The %zu readings are at %zu sites, and those at one site leave together.", n,
                trials->site_count);
    }
    if (v->holdout.gap > 0) {
        kg_note(v->context, "gap_hidden", "Readings within %g%s of those left out are hidden too.",
                v->holdout.gap, v->model->spec.geometry == KRIGO_SPHERE ? " km" : "");
    }
}

/* The spread at each reading, from those that its trial does not hide. */
static krigo_status find_spread(const kg_validation *v, kg_arena *scratch) {
    const kg_problem *problem = &v->posterior->problem;
    const kg_spread *spread = NULL;
    KG_TRY(kg_spread_of(v->context, scratch, v->posterior, &spread));
    kg_trial trial = kg_trial_new(scratch, &v->trials);
    bool *hidden = KG_NEW(scratch, bool, problem->system.points.count + 1);
    size_t *point = KG_NEW(scratch, size_t, v->readings->sites.count); /* from 1; 0 if dropped */
    KG_TRY(kg_allocated(v->context, scratch));
    for (size_t k = 0; k < problem->system.points.count; k++) {
        point[problem->origin[k]] = k + 1;
    }
    for (size_t t = 0; t < v->trials.count; t++) {
        kg_trial_set(&v->trials, t, &trial);
        for (size_t k = 0; k < trial.hidden_count; k++) {
            hidden[point[trial.hidden[k]]] = true;
        }
        for (size_t k = 0; k < trial.scored_count; k++) {
            const size_t i = trial.scored[k];
            v->nearby[i] = kg_spread_near(kg_spread_at(spread, v->readings->sites.variables, i),
                                          &v->trials.points, i, hidden + 1);
        }
        for (size_t k = 0; k < trial.hidden_count; k++) {
            hidden[point[trial.hidden[k]]] = false;
        }
    }
    return KRIGO_OK;
}

/* A few trials each find their own pseudo-readings. Many share those of the whole survey, which the
 * hidden readings have shaped a little; the model is then Gaussian, on its own scale. */
static krigo_status take_latent(kg_validation *v, kg_arena *arena, krigo_model *plain) {
    const kg_problem *problem = &v->posterior->problem;
    const size_t n = v->readings->sites.count;
    *v->propagation = v->posterior->latent.error;
    v->propagation->checked = 1;
    v->refits_only =
        v->trials.scheme == KG_BY_FOLD || v->trials.count <= KG_FEW_REFITS || v->model->variables;
    if (v->refits_only) {
        return KRIGO_OK;
    }
    kg_discrepancy *error = v->propagation;
    const double shaped = SHAPED_BY_SD * error->typical.sd;
    error->typical.mean = hypot(error->typical.mean, shaped);
    error->worst.mean = hypot(error->worst.mean, WORST_SHAPED * shaped);
    kg_note(
        v->context, "pseudo_readings_shared",
        "The trials share those Gaussian readings, which takes the error of a mean to about %.2g "
        "of its sd; with folds each trial finds its own.",
        error->typical.mean);
    krigo_readings *pseudo = KG_NEW(arena, krigo_readings, 1);
    double *values = KG_NEW(arena, double, n);
    KG_TRY(kg_allocated(v->context, arena));
    for (size_t k = 0; k < problem->system.points.count; k++) {
        values[problem->origin[k]] = v->posterior->latent.pseudo.values[k] + problem->known_mean[k];
        v->noise_sd[problem->origin[k]] = problem->system.noise.sds[k];
    }
    *pseudo = (krigo_readings){.sites = v->readings->sites, .values = values};
    v->readings = pseudo;
    plain->observation = &kg_gaussian_observation;
    plain->response = &kg_normal_response;
    plain->spec.noise = KRIGO_NOISE_PER_SITE;
    *v->by_site = *plain;
    return KRIGO_OK;
}

/* The posterior from all readings gives the audit, the engine that every trial then takes, and the
 * repeats to drop. Under `plain`, the model as if it were stated, no trial drops others. */
static krigo_status validate(kg_validation *v, kg_arena *arena) {
    const krigo_sites *sites = &v->readings->sites;
    const size_t n = sites->count;
    kg_posterior *posterior = NULL;
    KG_TRY(KG_PART(v->context, NULL, 0.25,
                   kg_posterior_new(v->context, v->model, v->readings, &v->options, &posterior)));
    v->posterior = posterior;
    KG_TRY(kg_holdouts_new(v->context, arena, &v->model->spec, sites, &v->holdout, &v->trials));
    KG_TRY(v->nearby ? find_spread(v, arena) : KRIGO_OK);
    krigo_model *plain = KG_COPY(arena, krigo_model, v->model, 1);
    v->by_site = KG_COPY(arena, krigo_model, v->model, 1);
    v->options.engine = posterior->conditioned.engine->id;
    v->noise_sd = KG_NEW(arena, double, n);
    v->counted = KG_NEW(arena, bool, n);
    v->alike = KG_NEW(arena, size_t, n);
    v->point_of = KG_NEW(arena, size_t, n);
    v->pending = KG_NEW(arena, bool, v->trials.count);
    KG_TRY(kg_allocated(v->context, arena));
    plain->noise_fitted = v->by_site->noise_fitted = false;
    plain->drops_copies = v->by_site->drops_copies = false;
    v->by_site->spec.noise = KRIGO_NOISE_PER_SITE;
    v->model = plain;
    for (size_t i = 0; i < n; i++) {
        v->noise_sd[i] = kg_reading_noise(&plain->spec, v->readings, i);
    }
    KG_TRY(posterior->problem.data ? take_latent(v, arena, plain) : KRIGO_OK);
    KG_TRY(kg_find_repeats(v));
    if (!kg_validates_exactly(v)) {
        KG_TRY(look_for_successor(v, arena));
    }
    KG_TRY(KG_PART(v->context, NULL, 0.9, predict_trials(v, arena)));
    note_scheme(v);
    return v->model->variables ? KRIGO_OK : kg_note_distances(v);
}

/* Runs a copy of the `job`, and leaves in *v what is known of it afterwards. */
static krigo_status attempt(kg_validation job, kg_validation *v) {
    kg_arena scratch = {0};
    *v = job;
    *v->tally = (kg_tally){0};
    const krigo_status status = validate(v, &scratch);
    kg_posterior_free(v->posterior);
    kg_arena_free(&scratch);
    return status;
}

/* Kriging from neighbours is Vecchia's method, whichever engine gave the trend. */
static krigo_engine engine_of(const kg_validation *v) {
    return v->from_neighbours ? KRIGO_ENGINE_VECCHIA : v->options.engine;
}

/* Where an approximate engine falls short the exact one starts afresh, with an audit of its own.
 * If it refuses, the approximation stands with its warning. */
static krigo_status take_best(kg_validation job, kg_arena *arena, kg_validation *v) {
    krigo_context *context = job.context;
    const kg_audit *before = kg_save_audit(context, arena);
    KG_TRY(kg_allocated(context, arena));
    krigo_status status = attempt(job, v);
    const bool refused = status == KRIGO_INVALID_INPUT || status == KRIGO_UNRELIABLE;
    if (!v->successor || !(status == KRIGO_OK ? falls_short(v) : refused)) {
        return status;
    }
    const krigo_engine first = engine_of(v);
    kg_validation exact = job;
    exact.options.engine = v->successor->id;
    exact.automatic = false;
    KG_TRY(kg_restore_audit(context, before));
    kg_note(context, "engine_replaced",
            "The %s engine fell short in these trials, so the exact engine took over.",
            krigo_engine_name(first));
    status = attempt(exact, v);
    if (status == KRIGO_OK || status == KRIGO_CANCELLED) {
        return status;
    }
    KG_TRY(kg_restore_audit(context, before));
    job.exact_refused = true;
    return attempt(job, v);
}

krigo_status kg_validate_member(kg_validation job, krigo_engine *engine) {
    job.automatic = job.options.engine == KRIGO_ENGINE_AUTO;
    kg_validation v = job;
    kg_arena scratch = {0};
    const krigo_status status = take_best(job, &scratch, &v);
    kg_arena_free(&scratch);
    *engine = engine_of(&v);
    return status;
}
