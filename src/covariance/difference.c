#include "covariance/difference.h"

#include "numeric/wide.h"

enum { RUN = 256 };

void kg_direction_at(krigo_geometry geometry, size_t coordinate, const kg_points *points, size_t i,
                     double *e) {
    const kg_axes axes = kg_axes_of_coordinate(geometry, coordinate);
    for (size_t a = 0; a < points->dimensions; a++) {
        e[a] = a < KRIGO_MAX_DIMENSIONS && kg_has_axis(axes, a);
    }
    if (axes != KG_GLOBE_AXES) {
        return;
    }
    const double x = kg_axis(points, 0)[i], y = kg_axis(points, 1)[i], across = hypot(x, y);
    const double cosine = across > 0 ? x / across : 1, sine = across > 0 ? y / across : 0;
    const double up = kg_axis(points, 2)[i] / KG_EARTH_RADIUS_KM;
    e[0] = coordinate == 0 ? -sine : -up * cosine;
    e[1] = coordinate == 0 ? cosine : -up * sine;
    e[2] = coordinate == 0 ? 0 : across / KG_EARTH_RADIUS_KM;
}

void kg_displace(krigo_geometry geometry, size_t coordinate, const kg_points *points, size_t i,
                 double distance, kg_displaced *moved) {
    kg_direction_at(geometry, coordinate, points, i, moved->x);
    for (size_t a = 0; a < points->dimensions; a++) {
        const kg_dd from = kg_coordinate(points, i, a);
        const kg_dd to =
            moved->x[a] == 0 ? from : kg_dd_add(from, kg_dd_of(distance * moved->x[a]));
        moved->x[a] = to.hi;
        moved->low[a] = to.lo;
    }
    moved->point = (kg_points){.count = 1,
                               .dimensions = points->dimensions,
                               .stride = 1,
                               .x = moved->x,
                               .low = moved->low};
}

static void sides_of(const kg_difference *d, double step, const kg_points *points, size_t i,
                     kg_displaced *sides) {
    for (int side = 0; side < 2; side++) {
        kg_displace(d->covariance.geometry, d->coordinate, points, i, side ? step : -step,
                    &sides[side]);
    }
}

/* Adds one part's covariances with the rows to the sums. */
static void add_part(const kg_stepped *part, const kg_points *rows, const kg_displaced *sides,
                     kg_dd *sums) {
    double k[2][RUN], k_low[2][RUN];
    for (int side = 0; side < 2; side++) {
        kg_covariance_block(part->field, rows, &sides[side].point, k[side], k_low[side], RUN);
    }
    const double rate = 0.5 / part->step;
    for (size_t i = 0; i < rows->count; i++) {
        const kg_dd rise = kg_dd_sub((kg_dd){k[1][i], k_low[1][i]}, (kg_dd){k[0][i], k_low[0][i]});
        sums[i] = kg_dd_add(sums[i], (kg_dd){rise.hi * rate, rise.lo * rate});
    }
}

static void block(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                  double *high, double *low, size_t ld) {
    const kg_difference *d = self->state;
    for (size_t j = 0; j < columns->count; j++) {
        for (size_t first = 0; first < rows->count; first += RUN) {
            const kg_points some = kg_points_slice(rows, first, kg_min(RUN, rows->count - first));
            kg_dd sums[RUN] = {{0}};
            for (size_t p = 0; p < d->count; p++) {
                kg_displaced sides[2];
                sides_of(d, d->parts[p].step, columns, j, sides);
                add_part(&d->parts[p], &some, sides, sums);
            }
            for (size_t i = 0; i < some.count; i++) {
                kg_wide_set((kg_wide){high, low, ld}, first + i, j, sums[i]);
            }
        }
    }
}

/* With v = k(x, x) and c the covariance of the two places, each part has (v − c)/2h². */
static kg_dd variance_at(const kg_difference *d, const kg_points *points, size_t i) {
    kg_dd sum = {0};
    for (const kg_stepped *part = d->parts; part < d->parts + d->count; part++) {
        kg_displaced sides[2];
        kg_dd v, c;
        sides_of(d, part->step, points, i, sides);
        kg_covariance_diagonal(part->field, &sides[0].point, &v.hi, &v.lo);
        kg_covariance_block(part->field, &sides[0].point, &sides[1].point, &c.hi, &c.lo, 1);
        sum = kg_dd_add(
            sum, kg_dd_scale(kg_dd_scale(kg_dd_sub(v, c), 0.5 / part->step), 1 / part->step));
    }
    return sum;
}

static void diagonal(const kg_covariance *self, const kg_points *points, double *high,
                     double *low) {
    for (size_t i = 0; i < points->count; i++) {
        kg_wide_set((kg_wide){high, low, 0}, i, 0, variance_at(self->state, points, i));
    }
}

/* A part's ε at places that have low parts. It is doubled for their own rounding on the sphere, and
 * takes in the difference and the sum over the parts. */
static double part_error(const kg_difference *d, size_t p, const kg_points *rows,
                         const kg_points *columns) {
    kg_points moved = *columns;
    moved.low = moved.x; /* only its presence counts */
    return 2 * kg_covariance_error(d->parts[p].field, rows, &moved, KG_EXTENDED) +
           (double)(3 + d->count) * KG_DD_UNIT;
}

/* The part's sd at point i, over its step. */
static double steepest(const kg_stepped *part, const kg_points *points, size_t i) {
    const kg_points point = kg_points_slice(points, i, 1);
    double variance = 0;
    kg_covariance_diagonal(part->field, &point, &variance, NULL);
    return sqrt(variance) / part->step;
}

static double error(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                    kg_precision precision) {
    const kg_difference *d = self->state;
    double errors[KG_MAX_TERMS], largest = 0;
    for (size_t p = 0; p < d->count; p++) {
        errors[p] = part_error(d, p, rows, columns);
    }
    for (size_t j = 0; j < columns->count; j++) {
        double sum = 0;
        for (size_t p = 0; p < d->count; p++) {
            sum += errors[p] * steepest(&d->parts[p], columns, j);
        }
        largest = fmax(largest, sum > 0 ? sum / sqrt(fmax(variance_at(d, columns, j).hi, 0)) : 0);
    }
    return largest + kg_unit(precision);
}

void kg_difference_init(const kg_covariance *whole, size_t coordinate, kg_difference *difference) {
    static const kg_covariance_ops ops = {NULL, block, diagonal, error, NULL, NULL};
    *difference = (kg_difference){.covariance = {.ops = &ops,
                                                 .geometry = whole->geometry,
                                                 .dimensions = whole->dimensions,
                                                 .state = difference},
                                  .coordinate = coordinate};
}

double kg_difference_prior_error(const kg_difference *difference, const kg_points *points) {
    double sum = 0;
    for (size_t p = 0; p < difference->count; p++) {
        double largest = 0;
        for (size_t i = 0; i < points->count; i++) {
            largest = fmax(largest, steepest(&difference->parts[p], points, i));
        }
        sum += part_error(difference, p, points, points) * largest * largest;
    }
    return sum;
}
