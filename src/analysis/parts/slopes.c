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

/* The slopes of F's columns, which are linear along the axes. Check the arena afterwards. */
static kg_wide trend_slopes(kg_arena *arena, const kg_member *member, const kg_difference *along) {
    const kg_trend *trend = &member->posterior->problem.trend;
    const size_t t = member->sites->count, each = trend->each ? trend->each->count : trend->count;
    const kg_wide f = kg_wide_new(arena, KG_EXTENDED, t, trend->count);
    for (size_t i = 0; !arena->exhausted && i < t; i++) {
        double e[KRIGO_MAX_DIMENSIONS + 1];
        kg_direction_at(along->field->geometry, along->coordinate, &member->field.points, i, e);
        const size_t first = trend->each ? member->sites->variables[i] * each : 0;
        for (size_t c = first; c < first + each; c++) {
            const kg_trend_term *term = &trend->terms[c];
            f.hi[i + c * t] = term->is_axis ? term->scale * e[term->source] : 0;
        }
    }
    return f;
}

static krigo_status krige(krigo_context *context, kg_arena *arena, const kg_member *member,
                          const kg_difference *difference, kg_moments *out, kg_tally *tally) {
    const kg_targets *field = &member->field;
    const kg_wide f = trend_slopes(arena, member, difference);
    const double *zeros = KG_NEW(arena, double, field->points.count);
    *out = kg_moments_new(arena, field->points.count);
    KG_TRY(kg_allocated(context, arena));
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
    kg_difference_init(fine->field, fine->coordinate, 2 * fine->step, &coarse);
    for (size_t i = 0; i < points->count; i++) {
        const kg_points point = kg_points_slice(points, i, 1);
        double variances[2];
        kg_covariance_diagonal(&fine->covariance, &point, &variances[0], NULL);
        kg_covariance_diagonal(&coarse.covariance, &point, &variances[1], NULL);
        rough[i] = fabs(variances[0] - variances[1]) > SETTLED * variances[0];
    }
}

/* The variance at the targets moved by `distance`, with the nuggets along that way left out. */
static krigo_status variance_beside(krigo_context *context, kg_arena *arena,
                                    const kg_member *member, const kg_difference *along,
                                    double distance, kg_moments *out) {
    const kg_points *points = &member->field.points;
    const size_t t = points->count, count = member->posterior->problem.trend.count;
    const kg_wide x =
        kg_wide_new(arena, points->low ? KG_EXTENDED : KG_DOUBLE, t, points->dimensions);
    const kg_wide f = trend_slopes(arena, member, along);
    *out = kg_moments_new(arena, t);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < t; i++) {
        kg_displaced moved;
        kg_displace(along->field->geometry, along->coordinate, points, i, distance, &moved);
        for (size_t a = 0; a < points->dimensions; a++) {
            kg_wide_set(x, i, a, kg_coordinate(&moved.point, 0, a));
        }
    }
    for (size_t k = 0; k < t * count; k++) {
        f.hi[k] = member->field.f[k] + distance * f.hi[k];
    }
    kg_targets beside = member->field;
    beside.points = (kg_points){
        .count = t, .dimensions = points->dimensions, .stride = t, .x = x.hi, .low = x.lo};
    beside.f = f.hi;
    beside.f_low = f.lo;
    beside.covariance = along->field;
    return kg_functional_moments(context, member, &beside, out, &(kg_tally){0});
}

static krigo_status find_with_field(krigo_context *context, kg_arena *arena,
                                    const kg_member *member, kg_difference along,
                                    kg_products lasting, const kg_member_slopes *slopes) {
    const kg_covariance *whole = member->posterior->problem.system.covariance;
    kg_moments ahead, behind;
    KG_TRY(whole->ops->part(context, arena, whole, lasting, &along.field));
    KG_TRY(KG_PART(context, NULL, 0.5,
                   variance_beside(context, arena, member, &along, slopes->way, &ahead)));
    KG_TRY(KG_PART(context, NULL, 1,
                   variance_beside(context, arena, member, &along, -slopes->way, &behind)));
    for (size_t i = 0; i < member->sites->count; i++) {
        slopes->with_field[i] = (ahead.variance[i] - behind.variance[i]) / (4 * slopes->way);
    }
    return KRIGO_OK;
}

static double short_way(const kg_points *readings, kg_axes axes, double length) {
    double lowest[KRIGO_MAX_DIMENSIONS], highest[KRIGO_MAX_DIMENSIONS], extent = 0;
    kg_points_extent(readings, lowest, highest);
    for (size_t a = 0; a < readings->dimensions; a++) {
        extent = fmax(extent, kg_has_axis(axes, a) ? highest[a] - lowest[a] : 0);
    }
    return KG_SHORT_WAY * fmin(length, extent > 0 ? ldexp(1, ilogb(extent)) : INFINITY);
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
    slopes->way = short_way(&member->posterior->problem.system.points, axes, slopes->length);
    kg_difference difference;
    kg_difference_init(varying, coordinate, slopes->step, &difference);
    find_rough(&difference, &member->field.points, slopes->rough);
    KG_TRY(KG_PART(context, NULL, with_field ? 0.8 : 1,
                   krige(context, arena, member, &difference, &slopes->moments, tally)));
    return with_field ? find_with_field(context, arena, member, difference,
                                        kg_lasting_products(kernel, axes), slopes)
                      : KRIGO_OK;
}
