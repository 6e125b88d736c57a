#include "analysis/parts/slopes.h"

#include "covariance/difference.h"
#include "numeric/wide.h"

/* The step as a share of the length. Its square is about the unit of doubles. */
#define STEP 0x1p-26

/* A derivative exists where twice the step changes D's prior variance by less than this share. */
#define SETTLED 1e-4

/* The products that see any of these axes, and the shortest length among them, or else 1. */
static kg_products varying_products(const kg_kernel *kernel, kg_axes axes, double *length) {
    kg_products varying = 0;
    const kg_products lasting = kg_lasting_products(kernel, axes);
    double shortest = INFINITY;
    for (size_t t = 0, p = 0; t < kernel->term_count; t++) {
        const kg_term *term = &kernel->terms[t];
        p += t > 0 && kg_product_start(kernel, t) == t;
        double unit = term->ratio >= 0 ? fmin(kernel->parameters[term->ratio].value, 1) : 1;
        unit *= term->period >= 0 ? kernel->parameters[term->period].value / (2 * M_PI) : 1;
        for (size_t k = 0; term->length >= 0 && k < term->length_count; k++) {
            const kg_parameter *own = &kernel->parameters[(size_t)term->length + k];
            if ((lasting >> p & 1) && (kg_length_span(kernel, own) & axes)) {
                varying |= (kg_products)1 << p;
                shortest = fmin(shortest, unit * own->value);
            }
        }
    }
    *length = varying ? ldexp(1, ilogb(shortest)) : 1;
    return varying;
}

/* The moments of the function that `difference` stands for. The trend is linear along the axes. */
static krigo_status krige(krigo_context *context, kg_arena *arena, const kg_member *member,
                          const kg_difference *difference, kg_moments *out, kg_tally *tally) {
    const kg_trend *trend = &member->posterior->problem.trend;
    const kg_targets *field = &member->field;
    const size_t t = field->points.count, each = trend->each ? trend->each->count : trend->count;
    const kg_wide f = kg_wide_new(arena, KG_EXTENDED, t, trend->count);
    *out = kg_moments_new(arena, t);
    const double *zeros = KG_NEW(arena, double, t);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < t; i++) {
        double e[KRIGO_MAX_DIMENSIONS + 1];
        kg_direction_at(difference->field->geometry, difference->coordinate, &field->points, i, e);
        const size_t first = trend->each ? member->sites->variables[i] * each : 0;
        for (size_t c = first; c < first + each; c++) {
            const kg_trend_term *term = &trend->terms[c];
            const kg_dd level = kg_dd_scale(
                kg_wide_get(kg_wide_of(field->f, field->f_low, t), i, c), difference->level);
            kg_wide_set(
                f, i, c,
                kg_dd_add(level, kg_dd_of(term->is_axis ? term->scale * e[term->source] : 0)));
        }
    }
    const kg_targets targets = {.points = field->points,
                                .f = f.hi,
                                .f_low = f.lo,
                                .known_mean = zeros,
                                .lines = field->lines,
                                .covariance = &difference->covariance,
                                .prior_error =
                                    kg_difference_prior_error(difference, &field->points)};
    return kg_functional_moments(context, member, &targets, out, tally);
}

static void find_rough(const kg_difference *fine, const kg_points *points, bool *rough) {
    kg_difference coarse;
    kg_difference_init(fine->field, fine->coordinate, 2 * fine->step, 0, &coarse);
    for (size_t i = 0; i < points->count; i++) {
        const kg_points point = kg_points_slice(points, i, 1);
        double variances[2];
        kg_covariance_diagonal(&fine->covariance, &point, &variances[0], NULL);
        kg_covariance_diagonal(&coarse.covariance, &point, &variances[1], NULL);
        rough[i] = fabs(variances[0] - variances[1]) > SETTLED * variances[0];
    }
}

/* By polarisation: Var(D + aZ) = Var D + a²·Var Z + 2a·Cov(Z, D), for a = 1/length. */
static krigo_status find_with_field(krigo_context *context, kg_arena *arena,
                                    const kg_member *member, size_t coordinate, kg_products lasting,
                                    const kg_member_slopes *slopes) {
    const kg_covariance *whole = member->posterior->problem.system.covariance;
    const double a = 1 / slopes->length;
    kg_targets smooth = member->field;
    kg_moments both, level = kg_moments_new(arena, smooth.points.count);
    kg_tally unused = {0};
    kg_difference sum;
    KG_TRY(whole->ops->part(context, arena, whole, lasting, &smooth.covariance));
    KG_TRY(kg_allocated(context, arena));
    kg_difference_init(smooth.covariance, coordinate, slopes->step, a, &sum);
    KG_TRY(KG_PART(context, NULL, 0.2,
                   kg_functional_moments(context, member, &smooth, &level, &unused)));
    KG_TRY(KG_PART(context, NULL, 1, krige(context, arena, member, &sum, &both, &unused)));
    for (size_t i = 0; i < smooth.points.count; i++) {
        slopes->with_field[i] =
            (both.variance[i] - slopes->moments.variance[i] - a * a * level.variance[i]) / (2 * a);
    }
    return KRIGO_OK;
}

krigo_status kg_slopes_along(krigo_context *context, kg_arena *arena, const kg_member *member,
                             size_t coordinate, bool with_field, kg_member_slopes *slopes,
                             kg_tally *tally) {
    const kg_covariance *whole = member->posterior->problem.system.covariance, *varying = NULL;
    const kg_kernel *kernel = kg_model_form(member->posterior->model);
    const kg_axes axes = kg_axes_of_coordinate(whole->geometry, coordinate);
    const size_t t = member->sites->count;
    *slopes =
        (kg_member_slopes){.rough = KG_NEW(arena, bool, t), .with_field = KG_NEW(arena, double, t)};
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(whole->ops->part(context, arena, whole, varying_products(kernel, axes, &slopes->length),
                            &varying));
    slopes->step = STEP * slopes->length;
    kg_difference difference;
    kg_difference_init(varying, coordinate, slopes->step, 0, &difference);
    find_rough(&difference, &member->field.points, slopes->rough);
    KG_TRY(KG_PART(context, NULL, with_field ? 0.5 : 1,
                   krige(context, arena, member, &difference, &slopes->moments, tally)));
    return with_field ? find_with_field(context, arena, member, coordinate,
                                        kg_lasting_products(kernel, axes), slopes)
                      : KRIGO_OK;
}
