#include "fit/outliers.h"

#include "base/sort.h"
#include "base/text.h"
#include "fit/unevenness.h"

/* The chance that some sound reading is called wild, and the fewest degrees of the errors' t. */
#define FALSE_ALARM 0.02
#define HEAVIEST_TAIL 10.0
#define HEAVIEST_NOISE 3.0 /* as Student's is fitted */

/* An error below this share of the readings' sd may well be the model's. So may a far larger one
 * from a simulator, which has a length for each input and next to no noise: its sharpest peak is no
 * slip. */
#define SMALL_ERROR 0.5
#define SMALL_ERROR_OF_SIMULATOR 3.0
#define NO_NOISE 0.01

enum { NAMED = 5, SHADOW = 12 };

kg_student kg_bulk_of(size_t count, const double *errors) {
    return kg_likeliest_student(count, errors, HEAVIEST_TAIL, &(double){0});
}

static double *standardised(kg_arena *arena, const kg_residuals *own, const double *factors) {
    double *r = KG_NEW(arena, double, own->count);
    for (size_t i = 0; r && i < own->count; i++) {
        r[i] = own->errors[i] / own->sds[i] / (factors ? factors[i] : 1);
    }
    return r;
}

static double normal_limit(size_t count) {
    return -kg_normal_quantile(FALSE_ALARM / (2 * (double)count));
}

/* A wild reading makes its neighbours look wild the other way. */
static bool is_in_shadow(const kg_suspicion *s, const double *r, size_t i) {
    double image[KG_MAX_SEARCH_DIMENSIONS];
    kg_index near[SHADOW];
    double squares[SHADOW];
    kg_nearest nearest = {.wanted = SHADOW, .labels = near, .squares = squares};
    kg_metric_map_point(&s->spread->metric, &s->problem->system.points, i, image);
    kg_tree_nearest(&s->spread->readings, image, s->left_out->count, &nearest);
    for (size_t k = 0; k < nearest.count; k++) {
        if (r[near[k]] / r[i] < -1) {
            return true;
        }
    }
    return false;
}

krigo_status kg_find_suspects(krigo_context *context, kg_arena *arena, const kg_suspicion *s,
                              const bool **suspects) {
    const size_t n = s->left_out->count;
    const double *r = standardised(arena, s->left_out, NULL);
    bool *flags = KG_NEW(arena, bool, n);
    KG_TRY(kg_allocated(context, arena));
    const double limit = kg_bulk_of(n, r).scale * normal_limit(n * s->variables);
    const kg_system *system = &s->problem->system;
    const bool simulator =
        kg_own_lengths(system->covariance->kernel, system->covariance->kernel->terms) &&
        kg_noise_variance(&system->noise, 0) < pow(NO_NOISE * s->sd, 2);
    const double small = s->sd * (simulator ? SMALL_ERROR_OF_SIMULATOR : SMALL_ERROR);
    *suspects = NULL;
    for (size_t i = 0; i < n; i++) {
        flags[i] =
            fabs(r[i]) > limit && fabs(s->left_out->errors[i]) > small && !is_in_shadow(s, r, i);
        *suspects = flags[i] ? flags : *suspects;
    }
    return KRIGO_OK;
}

static void name_wild(krigo_context *context, const kg_suspicion *s, const size_t *wild,
                      size_t count, double worst) {
    char names[NAMED * 96] = "";
    for (size_t k = 0; k < kg_min(count, NAMED); k++) {
        const size_t row = s->problem->origin[wild[k]];
        kg_append(names, sizeof names, "%s%s (%.6g)",
                  k == 0           ? ""
                  : k + 1 == count ? " and "
                                   : ", ",
                  kg_row_name(s->problem->lines, row).text, s->values[row]);
    }
    if (count > NAMED) {
        kg_append(names, sizeof names, " and %zu more", count - NAMED);
    }
    const bool allowed_for = s->problem->response->owns_noise;
    kg_note(
        context,
        !allowed_for       ? "readings_wild"
        : s->family_chosen ? "readings_set_aside"
                           : "wild_readings_allowed_for",
        "The reading%s on %s lie%s far from what the others predict, by %s%.0f times the usual "
        "error. %s",
        kg_plural(count), names, count == 1 ? "s" : "", count == 1 ? "" : "up to ", worst,
        !allowed_for
            ? "Correct or remove what is a mistake; a real hot spot needs more readings round it."
        : s->family_chosen ? "So Student's noise was chosen, under which the map all but ignores "
                             "such readings. Correct what is a mistake. If it is a real hot spot, "
                             "--family gaussian takes every reading at face value."
                           : "Under Student's noise the map all but ignores such readings.");
}

/* The bulk's scale is no more certain than the number of readings allows. */
krigo_status kg_name_outliers(krigo_context *context, kg_arena *arena, const kg_suspicion *s,
                              const bool *suspects, const double *factors, kg_wildness *found) {
    const size_t n = suspects ? s->left_out->count : 0;
    const double *r = standardised(arena, s->left_out, factors);
    double *keys = KG_NEW(arena, double, n);
    size_t *wild = KG_NEW(arena, size_t, n);
    KG_TRY(kg_allocated(context, arena));
    const kg_student bulk = kg_bulk_of(n, r);
    const double limit = bulk.scale * kg_student_from_normal(normal_limit(n * s->variables),
                                                             fmin(bulk.freedom, (double)n - 1));
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        keys[count] = -fabs(r[i]);
        wild[count] = i;
        count += suspects[i] && fabs(r[i]) > limit;
    }
    size_t *order = kg_rising_order(arena, keys, count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t k = 0; k < count; k++) {
        order[k] = wild[order[k]];
    }
    *found = (kg_wildness){suspects != NULL, count > 0 ? fabs(r[order[0]]) / bulk.scale : 0,
                           count > 0 ? s->problem->origin[order[0]] : 0, 0, 0};
    for (size_t k = 0; k < count; k++) {
        found->gap =
            fmax(found->gap, fabs(r[order[k]]) / (k + 1 < count ? fabs(r[order[k + 1]]) : limit));
    }
    double normal = 0;
    kg_likeliest_student(n, r, HEAVIEST_NOISE, &found->gain);
    kg_likeliest_student(n, r, INFINITY, &normal);
    found->gain -= normal;
    if (count > 0) {
        name_wild(context, s, order, count, found->worst);
    } else {
        kg_note(context, "no_wild_readings",
                "No reading lies wildly far from what the others predict.");
    }
    return KRIGO_OK;
}
