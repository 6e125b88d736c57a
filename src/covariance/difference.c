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

static void sides_of(const kg_difference *d, const kg_points *points, size_t i,
                     kg_displaced *sides) {
    for (int side = 0; side < 2; side++) {
        kg_displace(d->field->geometry, d->coordinate, points, i, side ? d->step : -d->step,
                    &sides[side]);
    }
}

static void block(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                  double *high, double *low, size_t ld) {
    const kg_difference *d = self->state;
    for (size_t j = 0; j < columns->count; j++) {
        kg_displaced sides[2];
        sides_of(d, columns, j, sides);
        for (size_t first = 0; first < rows->count; first += RUN) {
            const kg_points some = kg_points_slice(rows, first, kg_min(RUN, rows->count - first));
            double k[2][RUN], k_low[2][RUN];
            for (int side = 0; side < 2; side++) {
                kg_covariance_block(d->field, &some, &sides[side].point, k[side], k_low[side], RUN);
            }
            for (size_t i = 0; i < some.count; i++) {
                const kg_dd rise =
                    kg_dd_sub((kg_dd){k[1][i], k_low[1][i]}, (kg_dd){k[0][i], k_low[0][i]});
                kg_wide_set((kg_wide){high, low, ld}, first + i, j,
                            kg_dd_scale(rise, 0.5 / d->step));
            }
        }
    }
}

/* With v = k(x, x) and c the covariance of the two places: (v − c)/2h². */
static kg_dd variance_at(const kg_difference *d, const kg_points *points, size_t i, double *field) {
    kg_displaced sides[2];
    kg_dd v, c;
    sides_of(d, points, i, sides);
    kg_covariance_diagonal(d->field, &sides[0].point, &v.hi, &v.lo);
    kg_covariance_block(d->field, &sides[0].point, &sides[1].point, &c.hi, &c.lo, 1);
    *field = v.hi;
    return kg_dd_scale(kg_dd_scale(kg_dd_sub(v, c), 0.5 / d->step), 1 / d->step);
}

static void diagonal(const kg_covariance *self, const kg_points *points, double *high,
                     double *low) {
    for (size_t i = 0; i < points->count; i++) {
        double field = 0;
        kg_wide_set((kg_wide){high, low, 0}, i, 0, variance_at(self->state, points, i, &field));
    }
}

/* The field's ε at places that have low parts. It is doubled for their own rounding on the sphere.
 */
static double field_error(const kg_difference *d, const kg_points *rows, const kg_points *columns) {
    kg_points moved = *columns;
    moved.low = moved.x; /* only its presence counts */
    return 2 * kg_covariance_error(d->field, rows, &moved, KG_EXTENDED) + 4 * KG_DD_UNIT;
}

static double error(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                    kg_precision precision) {
    const kg_difference *d = self->state;
    double ratio = 0;
    for (size_t j = 0; j < columns->count; j++) {
        double field = 0;
        const double own = variance_at(d, columns, j, &field).hi;
        ratio = fmax(ratio, field > 0 ? field / fmax(own, 0) : 0);
    }
    return field_error(d, rows, columns) * sqrt(ratio) / d->step + kg_unit(precision);
}

void kg_difference_init(const kg_covariance *field, size_t coordinate, double step,
                        kg_difference *difference) {
    static const kg_covariance_ops ops = {NULL, block, diagonal, error, NULL, NULL};
    *difference = (kg_difference){{.ops = &ops,
                                   .geometry = field->geometry,
                                   .dimensions = field->dimensions,
                                   .state = difference},
                                  field,
                                  coordinate,
                                  step};
}

double kg_difference_prior_error(const kg_difference *difference, const kg_points *points) {
    double largest = 0;
    for (size_t i = 0; i < points->count; i++) {
        const kg_points point = kg_points_slice(points, i, 1);
        double variance = 0;
        kg_covariance_diagonal(difference->field, &point, &variance, NULL);
        largest = fmax(largest, variance);
    }
    return field_error(difference, points, points) * largest / difference->step / difference->step;
}
