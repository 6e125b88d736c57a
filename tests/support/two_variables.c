#include "support/two_variables.h"

#include "support/check.h"

static const double b[2][2] = {{2, -0.75}, {-0.75, 0.5}};

static double length_of(const kg_covariance *self) { return *(const double *)self->state; }

static void block(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                  double *high, double *low, size_t ld) {
    for (size_t k = 0; k < rows->count * columns->count; k++) {
        const size_t i = k % rows->count, j = k / rows->count;
        double x[3] = {0}, y[3] = {0};
        kg_copy_place(rows, i, x);
        kg_copy_place(columns, j, y);
        const double r = hypot(x[0] - y[0], x[1] - y[1]) / length_of(self);
        high[i + j * ld] = b[(int)x[2]][(int)y[2]] * exp(-r);
        if (low) {
            low[i + j * ld] = 0;
        }
    }
}

static void diagonal(const kg_covariance *self, const kg_points *points, double *high,
                     double *low) {
    for (size_t i = 0; i < points->count; i++) {
        const kg_points one = kg_points_slice(points, i, 1);
        block(self, &one, &one, high + i, low ? low + i : NULL, 1);
    }
}

static double error(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                    kg_precision precision) {
    (void)self, (void)rows, (void)columns, (void)precision;
    return 8 * KG_UNIT;
}

static void pairs(const kg_covariance *self, const kg_pairs *p, double *values, double *derivatives,
                  size_t derivative_stride) {
    (void)derivative_stride;
    for (size_t i = 0; i < p->count; i++) {
        const double *x = p->x + i, *y = p->y + i;
        const double r = hypot(x[0] - y[0], x[p->stride] - y[p->stride]) / length_of(self);
        values[i] = b[(int)x[2 * p->stride]][(int)y[2 * p->stride]] * exp(-r);
        if (derivatives) {
            derivatives[i] = values[i] * r;
        }
    }
}

/* The other variable counts as a tenth of a length away. */
static void metric(const kg_covariance *self, const kg_points *points, kg_metric *m) {
    *m = (kg_metric){.axes = 3, .dimensions = 3, .discrete = self->traits.discrete};
    for (size_t axis = 0; axis < 3; axis++) {
        double row[3] = {0};
        row[axis] = axis < 2 ? 1 / length_of(self) : 0.1;
        kg_metric_absorb(m, row);
    }
    kg_metric_normalise(m, points);
}

static krigo_status without_nugget(krigo_context *context, kg_arena *arena,
                                   const kg_covariance *self, const kg_covariance **rest) {
    (void)context, (void)arena;
    *rest = self;
    return KRIGO_OK;
}

const kg_covariance *two_variables(kg_arena *arena, double length) {
    static const kg_pair_ops by_pairs = {pairs, metric, without_nugget};
    static const kg_covariance_ops ops = {NULL, block, diagonal, error, &by_pairs};
    const kg_covariance made = {.ops = &ops,
                                .dimensions = 2,
                                .proven_valid = true,
                                .parameter_count = 1,
                                .traits = {.variance = b[0][0], .discrete = 4, .screens = true},
                                .state = KG_COPY(arena, double, &length, 1)};
    return KG_COPY(arena, kg_covariance, &made, 1);
}

kg_points with_alternate_variables(krigo_context *context, kg_arena *arena,
                                   const kg_points *points) {
    size_t *variables = KG_NEW(arena, size_t, points->count);
    for (size_t i = 0; i < points->count; i++) {
        variables[i] = i % 2;
    }
    kg_points labelled;
    assert_ok(context, kg_points_with_variables(context, arena, points, variables, &labelled));
    return labelled;
}
