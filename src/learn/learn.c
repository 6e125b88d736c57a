/* The sample covariance S of a short record fits that record too well. So it is shrunk toward a
 * stationary fit, (1 − λ)·S + λ·(R + τ²I), by the λ under which held-out blocks of time are most
 * likely. Blocks, because neighbouring times nearly repeat each other. */
#include "covariance/learned/nott_dunsmuir.h"
#include "learn/extend.h"
#include "learn/kernel.h"
#include "learn/moments.h"
#include "model/model.h"
#include "numeric/dense.h"

#include <string.h>

#define STEP_WORK 2e8   /* a step that takes more operations counts as several */
#define NOISE_SHARE 0.9 /* of the smallest eigenvalue, at most */

/* What a chosen shrinkage must leave to the sites' correlation matrix. Readings with
 * no noise, such as a simulation's, favour a covariance too near singular to compute with. */
#define LEAST_EIGENVALUE 1e-5

enum { BLOCKS = 5, MIN_STEPS = 5, TRIAL_STEPS = 12, FINAL_STEPS = 100 };

static const char *const KERNELS[] = {"exponential", "matern32", "matern52"};
static const double TRIALS[KRIGO_SHRINKAGE_TRIALS] = {0,   0.001, 0.003, 0.01, 0.03, 0.06, 0.12,
                                                      0.2, 0.3,   0.45,  0.6,  0.8,  0.92, 1};

/* What one part of the record says. */
typedef struct {
    kg_pilot_moments moments;
    kg_scatter_fit stationary;
    double *target; /* the stationary fit's matrix, with its noise */
} estimate;

/* What fills in the gaps while λ is not yet known. */
static double provisional_shrinkage(const kg_record *record) {
    return (double)record->sites.count / (double)(record->sites.count + record->times);
}

/* Needs e->stationary. */
static krigo_status start(krigo_context *context, kg_arena *arena, const kg_record *record,
                          kg_period held_out, estimate *e) {
    e->target = KG_NEW(arena, double, (record->sites.count * record->sites.count));
    KG_TRY(kg_moments_new(context, arena, record, held_out, &e->moments));
    return kg_scatter_fit_matrix(context, &e->stationary, &record->points, e->target);
}

/* Fills in the gaps under the stationary fit as it stands, and then fits that anew. */
static krigo_status refine(krigo_context *context, estimate *e, double shrinkage, size_t steps) {
    const kg_record *record = e->moments.record;
    const size_t affordable = (size_t)((double)steps * fmin(1, STEP_WORK / record->gap_work));
    KG_TRY(kg_moments_improve(context, &e->moments, e->target, shrinkage,
                              kg_max(MIN_STEPS, affordable)));
    KG_TRY(kg_scatter_fit_improve(context, &record->points, e->moments.scatter, &e->stationary));
    return kg_scatter_fit_matrix(context, &e->stationary, &record->points, e->target);
}

static krigo_status first_estimate(krigo_context *context, kg_arena *arena, const kg_record *record,
                                   estimate *e) {
    const double shrinkage = provisional_shrinkage(record);
    KG_TRY(kg_scatter_fit_start(context, record, KERNELS[0], record->survey.variance, true,
                                &e->stationary));
    KG_TRY(start(context, arena, record, (kg_period){0, 0}, e));
    for (int round = 0; record->gaps && round < 3; round++) {
        KG_TRY(refine(context, e, shrinkage, MIN_STEPS));
    }
    KG_TRY(kg_moments_improve(context, &e->moments, e->target, shrinkage, MIN_STEPS));
    KG_TRY(kg_scatter_fit_best(context, record, e->moments.scatter, KERNELS, KG_COUNT(KERNELS),
                               true, &e->stationary));
    return kg_scatter_fit_matrix(context, &e->stationary, &record->points, e->target);
}

static krigo_status score_block(krigo_context *context, kg_arena *scratch, const estimate *whole,
                                kg_period block, const double *shrinkages, size_t count,
                                kg_held_out_sums *sums) {
    const kg_record *record = whole->moments.record;
    estimate rest = {.stationary = whole->stationary};
    KG_TRY(start(context, scratch, record, block, &rest));
    KG_TRY(refine(context, &rest, provisional_shrinkage(record), TRIAL_STEPS));
    for (size_t k = 0; k < count; k++) {
        KG_TRY(kg_progress(context, "holding out times", (double)k / (double)count));
        KG_TRY(kg_moments_score(context, &rest.moments, rest.target, shrinkages[k], &sums[k]));
    }
    return KRIGO_OK;
}

static krigo_held_out held_out_of(double shrinkage, const kg_held_out_sums *sums) {
    const double count = sums->count > 0 ? sums->count : NAN;
    return (krigo_held_out){shrinkage, sqrt(sums->squared_error / count),
                            sums->log_density / count};
}

static bool is_usable(const krigo_context *context, const estimate *e, double shrinkage,
                      double *work) {
    const size_t n = e->moments.record->sites.count;
    kg_moments_blend(&e->moments, e->target, shrinkage, work);
    for (size_t j = 0; j < n; j++) {
        work[j + j * n] *= 1 - LEAST_EIGENVALUE;
    }
    return kg_cholesky(kg_threads_for(context, n), n, work, n) == n;
}

/* Makes the best usable trial the learned one. The stationary fit is always a choice. */
static krigo_status choose_shrinkage(krigo_context *context, kg_arena *arena, const estimate *whole,
                                     krigo_learn_summary *summary) {
    const size_t n = whole->moments.record->sites.count;
    double *work = KG_NEW(arena, double, (n * n));
    KG_TRY(kg_allocated(context, arena));
    double passed_over = -HUGE_VAL;
    for (size_t k = KRIGO_SHRINKAGE_TRIALS; k-- > 0;) {
        const krigo_held_out *trial = &summary->trials[k];
        if (!(trial->log_likelihood > summary->learned.log_likelihood)) {
            continue;
        }
        if (is_usable(context, whole, trial->shrinkage, work)) {
            summary->learned = *trial;
        } else {
            passed_over = fmax(passed_over, trial->log_likelihood);
        }
    }
    if (passed_over > summary->learned.log_likelihood) {
        kg_note(context, "shrinkage_limited",
                "Some sites' readings follow all but exactly from the others'. Less shrinkage fits "
                "better, but was passed over as too near singular; state it to have it anyway.");
    }
    return KRIGO_OK;
}

/* Fills in the summary's scores, with the `stated` shrinkage or else 1 as the learned one. */
static krigo_status hold_out(krigo_context *context, const estimate *whole, const double *stated,
                             krigo_learn_summary *summary) {
    enum { STATED = KRIGO_SHRINKAGE_TRIALS };
    const size_t times = whole->moments.record->times;
    double shrinkages[STATED + 1] = {[STATED] = stated ? *stated : 0};
    kg_held_out_sums sums[STATED + 1] = {{0}};
    memcpy(shrinkages, TRIALS, sizeof TRIALS);
    summary->blocks = kg_min(BLOCKS, times);
    for (size_t b = 0; b < summary->blocks; b++) {
        const kg_period block = {b * times / summary->blocks, (b + 1) * times / summary->blocks};
        kg_arena scratch = {0};
        const krigo_status status = KG_PART(context, NULL, kg_next(1, summary->blocks - b),
                                            score_block(context, &scratch, whole, block, shrinkages,
                                                        STATED + (stated != NULL), sums));
        kg_arena_free(&scratch);
        KG_TRY(status);
    }
    for (size_t k = 0; k < STATED; k++) {
        summary->trials[k] = held_out_of(TRIALS[k], &sums[k]);
    }
    summary->stationary = summary->trials[STATED - 1];
    summary->learned = stated ? held_out_of(*stated, &sums[STATED]) : summary->stationary;
    return KRIGO_OK;
}

/* Takes the noise off the readings' covariance `g`: as much as the stationary fit found, but no
 * more than leaves the rest positive semidefinite. Then factors that rest into `spec`, and extends
 * it. */
static krigo_status describe_field(krigo_context *context, kg_arena *arena, const kg_record *record,
                                   double *g, double *noise_sd, kg_learned_spec *spec) {
    const size_t n = spec->sites.count;
    double *work = KG_COPY(arena, double, g, (n * n));
    double *eigenvalues = KG_NEW(arena, double, n);
    size_t *order = KG_NEW(arena, size_t, n);
    double *factor = KG_NEW(arena, double, (n * n));
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_eigen(context, n, work, n, false, eigenvalues));
    const double roundoff = (double)n * KG_UNIT * eigenvalues[n - 1];
    const bool singular = eigenvalues[0] <= 16 * roundoff;
    *noise_sd = singular ? 0 : fmin(*noise_sd, sqrt(NOISE_SHARE * eigenvalues[0]));
    for (size_t j = 0; j < n; j++) {
        g[j + j * n] -= *noise_sd * *noise_sd;
    }
    memcpy(work, g, n * n * sizeof *g);
    KG_TRY(kg_cholesky_pivoted(context, n, work, n, roundoff, order, &spec->rank));
    for (size_t i = 0; i < n; i++) {
        for (size_t k = 0; k < kg_min(i + 1, spec->rank); k++) {
            factor[order[i] * spec->rank + k] = work[i + k * n];
        }
    }
    spec->factor = factor;
    if (singular) {
        kg_note(context, "learned_singular",
                "The covariance at the sites is singular and leaves no room for noise, so new "
                "readings at many of them may be refused. Use more shrinkage, or leave out sites "
                "that are stuck or copy others.");
    }
    /* Conditioning on all the sites magnifies round-off up to about this much: in a prediction, or
     * in their mutual information with other places. */
    const double condition = record->survey.variance / fmax(eigenvalues[0], roundoff);
    const double magnification = fmax((double)n * sqrt(condition), 6 * condition);
    return kg_extend_covariance(context, arena, record, g, fmin(3e-10, 5e-7 / magnification), spec);
}

static void note_held_out(krigo_context *context, const krigo_learn_options *options,
                          const kg_record *record, const krigo_learn_summary *summary) {
    const krigo_held_out *learned = &summary->learned;
    const krigo_held_out *stationary = &summary->stationary;
    if (!options->stationary) {
        kg_note(context, "shrinkage",
                "The sample covariance is shrunk by %g toward a stationary fit, %s.",
                learned->shrinkage,
                options->shrinkage ? "as stated" : "which suited held-out blocks of time best");
    }
    if (isnan(learned->rmse)) {
        kg_note(context, "held_out_singular",
                "There is no held-out error, because the covariance is singular once a block of "
                "time is held out.");
    } else if (options->stationary) {
        kg_note(context, "held_out_error",
                "In %zu held-out blocks of time, a reading is predicted from the other sites with "
                "an rms error of %.3g.",
                summary->blocks, stationary->rmse);
    } else {
        kg_note(context,
                learned->log_likelihood >= stationary->log_likelihood ? "learned_beats_stationary"
                                                                      : "stationary_beats_learned",
                "In %zu held-out blocks of time, a reading is predicted from the other sites with "
                "an rms error of %.3g, against %.3g for the stationary fit; the log-likelihood a "
                "reading is %.3f against %.3f.",
                summary->blocks, learned->rmse, stationary->rmse, learned->log_likelihood,
                stationary->log_likelihood);
    }
    if (learned->rmse > 0.98 * sqrt(record->survey.variance)) {
        kg_note(context, "learned_lacks_skill",
                "The model predicts no better than each site's own mean: the sites say little "
                "about each "
                "other, or faulty readings hide what they say.");
    }
}

static void note_record(krigo_context *context, const kg_pilot_moments *moments) {
    const kg_record *record = moments->record;
    const size_t n = record->sites.count;
    kg_note(context, "field_at_one_time", "The model describes the field at any one time.");
    kg_note(context, "record_size", "%zu sites and %zu times, with %zu gap%s.", n, record->times,
            record->gaps, kg_plural(record->gaps));
    if (record->gaps) {
        kg_note(context, "gaps_allowed_for", "Gaps are allowed for by expectation–maximisation%s.",
                moments->settled ? ""
                                 : ", stopped at its limit of steps; the model is still valid");
    }
    char unusual[KG_MESSAGE_SIZE] = "";
    size_t count = 0;
    for (size_t j = 0; record->gaps && j < n; j++) {
        const double sd = sqrt(moments->scatter[j + j * n]);
        if (sd > 0 && fabs(moments->shift[j]) > sd / 2) {
            kg_list_name(unusual, &count, record->names[j].text);
        }
    }
    if (count) {
        kg_note(context, "times_unusual",
                "At site%s %s the readings come from unusual times, so their mean is over half an "
                "sd from what a full record would give.",
                kg_plural(count), unusual);
    }
}

static krigo_status build(krigo_context *context, kg_arena *arena, const estimate *e,
                          bool stationary, krigo_model_spec *base, krigo_model **model,
                          krigo_learn_summary *summary) {
    const kg_record *record = e->moments.record;
    const size_t n = record->sites.count;
    kg_learned_spec spec = {.geometry = record->geometry, .sites = record->sites};
    const char *kernel = kg_format_as_stated(arena, &e->stationary.guess);
    const char *shown = kg_format_rounded(arena, &e->stationary.guess);
    double *g = KG_NEW(arena, double, (n * n));
    KG_TRY(kg_allocated(context, arena));
    base->noise_sd = e->stationary.guess.noise.value;
    kg_note(context, "stationary_fit", "The stationary fit is %s with noise sd %.4g.", shown,
            base->noise_sd);
    if (kg_scatter_fit_is_noiseless(&e->stationary)) {
        kg_note(context, "stationary_noise_least",
                "That is the least noise allowed: the readings show none apart from the field.");
    }
    if (stationary) {
        spec.stationary = kernel;
    } else {
        kg_moments_blend(&e->moments, e->target, summary->learned.shrinkage, g);
        KG_TRY(describe_field(context, arena, record, g, &base->noise_sd, &spec));
    }
    KG_TRY(kg_extend_mean(context, arena, record, e->moments.mean, &spec));
    KG_TRY(kg_learned_model(context, base, record->scale.boxcox, &spec, model));
    summary->references = spec.reference_count;
    kg_note(context, "noise_constant",
            "The readings' covariance is the field's plus independent noise of sd %.4g.",
            base->noise_sd);
    kg_note(context, "valid_by_construction", "The covariance is valid by construction.");
    kg_note(context, "site_means", "At each site the mean is that of its readings.");
    return KRIGO_OK;
}

static krigo_status learn(krigo_context *context, kg_arena *arena, const krigo_pilot *pilot,
                          const krigo_learn_options *options, krigo_model **model,
                          krigo_learn_summary *summary) {
    const double *stated = options->shrinkage;
    if (pilot->geometry == KRIGO_SPHERE && pilot->sites.dimensions > 2) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
            "On the sphere a covariance is learned from longitude and latitude alone, and the "
            "sites have %zu coordinates. Name those two, or project them onto the plane.",
            pilot->sites.dimensions);
    }
    if (stated && options->stationary) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "A stationary model has no shrinkage. Ask for one or the other.");
    }
    if (stated && !(*stated >= 0 && *stated <= 1)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "The shrinkage is %g. Give a number from 0 (the sample covariance) to 1 "
                         "(the stationary fit), or leave it to be chosen.",
                         *stated);
    }
    if (options->transform == KRIGO_TRANSFORM_CHOOSE) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "Learning does not choose a transform. State one; boxcox fits its power.");
    }
    krigo_model_spec base = {.dimensions = pilot->sites.dimensions,
                             .transform = options->transform,
                             .geometry = pilot->geometry,
                             .value_name = pilot->value_name,
                             .coordinate_names = pilot->coordinate_names};
    krigo_model *blank = NULL; /* checks the geometry as for any model */
    KG_TRY(krigo_model_new(context, &base, &blank));
    krigo_model_free(blank);

    kg_record record;
    estimate whole;
    KG_TRY(KG_PART(context, NULL, 0.05,
                   kg_record_new(context, arena, pilot, options, &record, summary)));
    KG_TRY(KG_PART(context, NULL, 0.15, first_estimate(context, arena, &record, &whole)));
    KG_TRY(KG_PART(context, NULL, 0.6, hold_out(context, &whole, stated, summary)));
    if (!stated && !options->stationary) {
        KG_TRY(choose_shrinkage(context, arena, &whole, summary));
    }
    if (record.gaps) {
        KG_TRY(refine(context, &whole, summary->learned.shrinkage, TRIAL_STEPS));
        KG_TRY(refine(context, &whole, summary->learned.shrinkage, FINAL_STEPS));
    }
    note_record(context, &whole.moments);
    note_held_out(context, options, &record, summary);
    return build(context, arena, &whole, options->stationary, &base, model, summary);
}

krigo_status krigo_learn(krigo_context *context, const krigo_pilot *pilot,
                         const krigo_learn_options *options, krigo_model **model,
                         krigo_learn_summary *summary) {
    const krigo_learn_options defaults = {0};
    krigo_learn_summary unwanted = {0};
    kg_arena arena = {0};
    *model = NULL;
    const krigo_status status = KG_PART(context, "learning", 1,
                                        learn(context, &arena, pilot, options ? options : &defaults,
                                              model, summary ? summary : &unwanted));
    kg_arena_free(&arena);
    return status;
}
