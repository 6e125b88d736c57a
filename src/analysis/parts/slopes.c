#include "analysis/parts/slopes.h"

#include "covariance/difference.h"
#include "numeric/wide.h"

/* The step as a share of the length. Its square is about the unit of doubles. */
#define STEP 0x1p-26

/* A derivative exists where twice the step changes D's prior variance by less than this share. */
#define SETTLED 1e-4

/* Products share a step if their lengths are within this factor, whose square it costs. */
#define ALIKE 64

/* The distance along these axes over which a term may change much. Infinite if it sees none. */
static double length_along(const kg_kernel *kernel, const kg_term *term, kg_axes axes) {
    size_t seen[KRIGO_MAX_DIMENSIONS] = {0}, count = 0;
    for (size_t axis = 0; term->length >= 0 && axis < kernel->dimensions; axis++) {
        if (kg_has_axis(term->axes, axis)) {
            seen[count++] = axis;
        }
    }
    const kg_frame frame = kg_frame_of(kernel, term);
    double shortest = INFINITY;
    for (size_t a = 0; a < count; a++) {
        double length = kernel->parameters[kg_length_along(kernel, term, seen[a])].value;
        length *= term->ratio >= 0 && a == 1 ? kernel->parameters[term->ratio].value : 1;
        length *= term->period >= 0 ? kernel->parameters[term->period].value / (2 * M_PI) : 1;
        double cosine = a >= frame.count && kg_has_axis(axes, seen[a]);
        for (size_t k = 0; a < frame.count && k < frame.count; k++) {
            cosine += kg_has_axis(axes, seen[k]) ? fabs(frame.rows[a][k].hi) : 0;
        }
        shortest = fmin(shortest, cosine > 0 ? length / cosine : INFINITY);
    }
    return shortest;
}

/* Writes each product's shortest, rounded down to a power of 2. Returns those that have a slope. */
static kg_products varying_products(const kg_kernel *kernel, kg_axes axes, double *lengths) {
    kg_products varying = 0;
    for (size_t first = 0, p = 0; first < kernel->term_count;
         first = kg_product_end(kernel, first), p++) {
        double shortest = INFINITY;
        for (size_t t = first; t < kg_product_end(kernel, first); t++) {
            shortest = fmin(shortest, length_along(kernel, &kernel->terms[t], axes));
        }
        if (isfinite(shortest) && kg_product_variance(kernel, first) > 0) {
            varying |= (kg_products)1 << p;
            lengths[p] = ldexp(1, ilogb(shortest));
        }
    }
    return varying & kg_lasting_products(kernel, axes);
}

/* Gives the difference its parts, from the shortest step to the longest. */
static krigo_status add_parts(krigo_context *context, kg_arena *arena, const kg_covariance *whole,
                              const kg_kernel *kernel, kg_axes axes, kg_difference *difference) {
    double lengths[KG_MAX_TERMS] = {0};
    for (kg_products left = varying_products(kernel, axes, lengths); left;) {
        double shortest = INFINITY;
        for (size_t p = 0; p < KG_MAX_TERMS; p++) {
            shortest = left >> p & 1 ? fmin(shortest, lengths[p]) : shortest;
        }
        kg_products alike = 0;
        for (size_t p = 0; p < KG_MAX_TERMS; p++) {
            alike |= (kg_products)(lengths[p] <= ALIKE * shortest) << p;
        }
        kg_stepped *part = &difference->parts[difference->count++];
        part->step = STEP * shortest;
        KG_TRY(whole->ops->part(context, arena, whole, left & alike, &part->field));
        left &= ~alike;
    }
    return KRIGO_OK;
}

/* The slopes of F's columns, which are linear along the axes. Check the arena afterwards. */
static kg_wide trend_slopes(kg_arena *arena, const kg_member *member, const kg_difference *along) {
    const kg_trend *trend = &member->posterior->problem.trend;
    const size_t t = member->sites->count, each = trend->each ? trend->each->count : trend->count;
    const kg_wide f = kg_wide_new(arena, KG_EXTENDED, t, trend->count);
    for (size_t i = 0; !arena->exhausted && i < t; i++) {
        double e[KRIGO_MAX_DIMENSIONS + 1];
        kg_direction_at(along->covariance.geometry, along->coordinate, &member->field.points, i, e);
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
    kg_difference_init(&fine->covariance, fine->coordinate, &coarse);
    for (size_t p = 0; p < fine->count; p++) {
        coarse.parts[coarse.count++] = (kg_stepped){fine->parts[p].field, 2 * fine->parts[p].step};
    }
    for (size_t i = 0; i < points->count; i++) {
        const kg_points point = kg_points_slice(points, i, 1);
        double variances[2];
        kg_covariance_diagonal(&fine->covariance, &point, &variances[0], NULL);
        kg_covariance_diagonal(&coarse.covariance, &point, &variances[1], NULL);
        rough[i] = fabs(variances[0] - variances[1]) > SETTLED * variances[0];
    }
}

/* The moments at the targets moved by `distance`, with the nuggets along that way left out. */
static krigo_status moments_beside(krigo_context *context, kg_arena *arena, const kg_member *member,
                                   const kg_difference *along, const kg_covariance *lasting,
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
        kg_displace(along->covariance.geometry, along->coordinate, points, i, distance, &moved);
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
    beside.covariance = lasting;
    return kg_functional_moments(context, member, &beside, out, &(kg_tally){0});
}

/* The moments that the field tends to along the way: a nugget keeps its variance there, but is
 * unrelated to any reading. */
static krigo_status leave_spikes_out(krigo_context *context, kg_arena *arena,
                                     const kg_member *member, const kg_difference *along,
                                     const kg_covariance *lasting, kg_moments *out) {
    const kg_posterior *posterior = member->posterior;
    const kg_points *points = &member->field.points;
    double *whole = KG_NEW(arena, double, 2 * points->count);
    KG_TRY(kg_allocated(context, arena));
    double *kept = whole + points->count;
    kg_covariance_diagonal(posterior->problem.system.covariance, points, whole, NULL);
    kg_covariance_diagonal(lasting, points, kept, NULL);
    if (memcmp(whole, kept, points->count * sizeof *whole) == 0) {
        return KRIGO_OK;
    }
    KG_TRY(moments_beside(context, arena, member, along, lasting, 0, out));
    for (size_t i = 0; i < points->count; i++) {
        const double unit = kg_unit_at(posterior->model, member->sites->variables, i);
        out->variance[i] += (whole[i] - kept[i]) * unit * unit;
    }
    return KRIGO_OK;
}

static krigo_status find_with_field(krigo_context *context, kg_arena *arena,
                                    const kg_member *member, const kg_difference *along,
                                    kg_products kept, kg_member_slopes *slopes) {
    const kg_covariance *whole = member->posterior->problem.system.covariance, *lasting = NULL;
    kg_moments ahead, behind;
    KG_TRY(whole->ops->part(context, arena, whole, kept, &lasting));
    KG_TRY(KG_PART(context, NULL, 0.3,
                   leave_spikes_out(context, arena, member, along, lasting, &slopes->level)));
    KG_TRY(KG_PART(context, NULL, 0.5,
                   moments_beside(context, arena, member, along, lasting, slopes->way, &ahead)));
    KG_TRY(KG_PART(context, NULL, 1,
                   moments_beside(context, arena, member, along, lasting, -slopes->way, &behind)));
    for (size_t i = 0; i < member->sites->count; i++) {
        slopes->with_field[i] = (ahead.variance[i] - behind.variance[i]) / (4 * slopes->way);
    }
    return KRIGO_OK;
}

static double short_way(const kg_points *readings, kg_axes axes, const kg_difference *difference) {
    double lowest[KRIGO_MAX_DIMENSIONS], highest[KRIGO_MAX_DIMENSIONS], extent = 0;
    kg_points_extent(readings, lowest, highest);
    for (size_t a = 0; a < readings->dimensions; a++) {
        extent = fmax(extent, kg_has_axis(axes, a) ? highest[a] - lowest[a] : 0);
    }
    const double length = fmin(difference->count ? difference->parts->step / STEP : INFINITY,
                               extent > 0 ? ldexp(1, ilogb(extent)) : INFINITY);
    return KG_SHORT_WAY * (isfinite(length) ? length : 1);
}

krigo_status kg_slopes_along(krigo_context *context, kg_arena *arena, const kg_member *member,
                             size_t coordinate, bool with_field, kg_member_slopes *slopes,
                             kg_tally *tally) {
    const kg_covariance *whole = member->posterior->problem.system.covariance;
    const kg_kernel *kernel = kg_model_form(member->posterior->model);
    const kg_axes axes = kg_axes_of_coordinate(whole->geometry, coordinate);
    const size_t t = member->sites->count;
    *slopes =
        (kg_member_slopes){.rough = KG_NEW(arena, bool, t), .with_field = KG_NEW(arena, double, t)};
    KG_TRY(kg_allocated(context, arena));
    kg_difference difference;
    kg_difference_init(whole, coordinate, &difference);
    KG_TRY(add_parts(context, arena, whole, kernel, axes, &difference));
    slopes->step = difference.count > 1 ? NAN : difference.count ? difference.parts->step : STEP;
    slopes->way = short_way(&member->posterior->problem.system.points, axes, &difference);
    find_rough(&difference, &member->field.points, slopes->rough);
    KG_TRY(KG_PART(context, NULL, with_field ? 0.8 : 1,
                   krige(context, arena, member, &difference, &slopes->moments, tally)));
    return with_field ? find_with_field(context, arena, member, &difference,
                                        kg_lasting_products(kernel, axes), slopes)
                      : KRIGO_OK;
}
