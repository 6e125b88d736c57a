#include "posterior/mixture/added.h"

#include "base/text.h"
#include "posterior/mixture/predictions.h"

/* Real readings have heavier tails than a normal's, so errors are ranked as a t of at most so many
 * degrees. One reading then needs to be 7 sds out or more to warn by itself. */
#define MOST_FREEDOM 10.0

/* In normal sds. docs/internals/parts.md has the rate of false alarms over a run of updates. */
#define SURPRISE 4.0

/* With many readings the test would notice a misfit too small to matter. Errors that are smaller
 * than foretold only waste sharpness. */
#define TOO_LARGE 1.25
#define TOO_SMALL 0.5

static krigo_status find_innovations(krigo_context *context, kg_arena *scratch,
                                     const kg_posterior *posterior, size_t first,
                                     kg_residuals *out) {
    const kg_problem *problem = &posterior->problem;
    const kg_conditioned *by = &posterior->conditioned;
    const size_t n = problem->system.points.count;
    if (by->method->innovations) {
        *out = (kg_residuals){n, KG_NEW(scratch, double, n), KG_NEW(scratch, double, n)};
        KG_TRY(kg_allocated(context, scratch));
        for (size_t i = 0; i < first; i++) {
            out->errors[i] = NAN;
        }
        return by->method->innovations(context, by->state, first, out->errors, out->sds);
    }
    bool *last = KG_NEW(scratch, bool, n);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t i = first; i < n; i++) {
        last[i] = true;
    }
    kg_detrended data;
    KG_TRY(kg_detrend(context, scratch, n, &problem->z, &data));
    return kg_innovations(context, scratch, &problem->system, &data, last, out);
}

/* What multiplies the errors at point i, given the sd of the first member's forecast there. */
static kg_student factor_at(const kg_posterior *best, const kg_spread *spread, size_t i,
                            double sd) {
    const krigo_model *model = best->model;
    const size_t first = kg_first_member(model);
    const kg_points *points = &best->problem.system.points;
    const size_t variable = model->variables ? kg_variable_at(points, i) : 0;
    const kg_nearby_errors near =
        kg_spread_near(spread ? kg_spread_at(spread, &variable, 0) : NULL, points, i, NULL);
    const double noise = kg_model_at(model->members[first].model, &variable, 0)->spec.noise_sd;
    double variance = fmax(pow(sd * kg_unit_at(model, &variable, 0), 2) - noise * noise, 0);
    kg_forecasts one = {.model = model, .count = 1, .variables = &variable, .nearby = &near};
    one.members[first].variance = &variance;
    return kg_error_factor(&one, 0);
}

/* The reading's rank in the average of the members' forecasts. NaN if one has none. */
static kg_miss miss_at(const kg_posterior *best, const kg_spread *spread, const kg_residuals *found,
                       size_t i) {
    const krigo_model *model = best->model;
    const size_t first = kg_first_member(model);
    const kg_student factor = factor_at(best, spread, i, found[first].sds[i]);
    const double freedom = fmin(factor.freedom, MOST_FREEDOM);
    double below = 0, above = 0;
    for (size_t k = first; k < model->member_count; k++) {
        const double z =
            kg_student_to_normal(found[k].errors[i] / found[k].sds[i] / factor.scale, freedom);
        below += model->members[k].weight * kg_normal_below(z);
        above += model->members[k].weight * kg_normal_below(-z);
    }
    const double score = isnan(below) ? NAN : kg_normal_quantile(fmax(fmin(below, above), 1e-200));
    const double t = factor.scale * kg_student_from_normal(score, freedom);
    return (kg_miss){t / sqrt(kg_student_variance(factor)), score};
}

/* The normal deviate of a ratio of mean squares on so many degrees above and below (Paulson 1942).
 */
static double surprise(double f, double above, double below) {
    const double a = 2 / (9 * above), b = 2 / (9 * below), root = cbrt(f);
    return ((1 - b) * root - (1 - a)) / sqrt(a + b * root * root);
}

/* The last 1, 2, 4, … readings and all of them are tried, so that a long calm hides no change. */
static void judge(krigo_context *context, const krigo_model *model, const kg_added *added) {
    const double freedom = model->fitted ? fmax((double)added->original, MOST_FREEDOM) : INFINITY;
    double scores = 0, ratios = 0, most = SURPRISE, ratio = 0;
    size_t stale = 0;
    for (size_t k = 1; k <= added->count; k++) {
        const kg_miss miss = added->misses[added->count - k];
        scores += miss.score * miss.score;
        ratios += miss.ratio * miss.ratio;
        const double size = sqrt(scores / (double)k);
        const double z = fabs(surprise(size * size, (double)k, freedom));
        const bool matters = size > TOO_LARGE || (size < TOO_SMALL && model->fitted);
        if ((k == added->count || (k & (k - 1)) == 0) && matters && z > most) {
            most = z, stale = k, ratio = sqrt(ratios / (double)k);
        }
    }
    if (stale == 0) {
        kg_note(context, "added_readings_agree",
                "The parameters still suit the %zu added reading%s, whose errors are %.2g times "
                "the size foretold.",
                added->count, kg_plural(added->count), sqrt(ratios / (double)added->count));
        return;
    }
    kg_note(context, "parameters_stale",
            "The parameters are stale: the errors at the last %zu added reading%s are %.2g times "
            "the size foretold, so the sds are too %s. %s%s on all the readings.",
            stale, kg_plural(stale), ratio, ratio > 1 ? "small" : "large",
            ratio > 1 ? "If those readings are right, fit" : "Fit",
            model->fitted ? " the model anew" : " a model");
}

static krigo_status test(krigo_context *context, kg_arena *scratch, kg_posterior *const *members,
                         const kg_spread *spread, size_t first, kg_miss *misses, kg_added *added) {
    const kg_posterior *posterior = members[0];
    kg_residuals found[KG_MAX_MEMBERS] = {0};
    size_t k = kg_first_member(posterior->model);
    do {
        KG_TRY(find_innovations(context, scratch, members[k], first, &found[k]));
        kg_as_normal_scores(context, &members[k]->latent, false, &found[k]);
    } while (++k < posterior->model->member_count);
    for (size_t i = first; i < posterior->problem.system.points.count; i++) {
        misses[added->count] = miss_at(posterior, spread, found, i);
        added->count += !isnan(misses[added->count].score);
    }
    if (added->count > 0) {
        judge(context, posterior->model, added);
    }
    return KRIGO_OK;
}

krigo_status kg_test_added(krigo_context *context, kg_arena *arena, kg_posterior *const *members,
                           const kg_spread *spread, const kg_added *earlier, kg_added *added) {
    const kg_problem *problem = &members[0]->problem;
    const size_t n = problem->system.points.count;
    size_t first = n;
    while (first > 0 && problem->origin[first - 1] >= earlier->readings) {
        first--;
    }
    kg_miss *misses = KG_NEW(arena, kg_miss, earlier->count + n - first);
    KG_TRY(kg_allocated(context, arena));
    for (size_t k = 0; k < earlier->count; k++) {
        misses[k] = earlier->misses[k];
    }
    *added = (kg_added){added->readings, earlier->original, earlier->count, misses};
    kg_arena scratch = {0};
    const krigo_status status = test(context, &scratch, members, spread, first, misses, added);
    kg_arena_free(&scratch);
    return status;
}
