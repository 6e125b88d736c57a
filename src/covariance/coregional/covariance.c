/* Each structure is a stationary kernel of the places, weighted by the two points' entry of B. */
#include "covariance/coregional/coregional.h"

#include "numeric/dense.h"

#include <string.h>

enum { RUN = 256 };

/* In the metric the places span about 1, so each variable is ordered from coarse to fine by itself.
 * The engine looks among the others too. */
#define VARIABLES_APART 2.0

typedef struct {
    kg_covariance covariance;
    size_t variables, count;
    const kg_covariance *structures[KG_MAX_STRUCTURES];
    kg_among b[KG_MAX_STRUCTURES];
    kg_among shared;
    const kg_covariance *typical; /* the kernel with each structure's mean variance */
} prepared;

kg_structures kg_structures_of(const kg_covariance *coregional) {
    const prepared *p = coregional->state;
    return (kg_structures){p->count, p->structures, p->b, &p->shared, p->typical->kernel};
}

static kg_points places_of(const kg_points *points, size_t first, size_t count) {
    kg_points places = kg_points_slice(points, first, count);
    places.dimensions--;
    return places;
}

static double entry(const kg_among *b, double x, double y) { return b->at[(int)x][(int)y]; }

static void against_point(const prepared *p, const kg_points *rows, const double *tags,
                          const kg_points *column, double tag, double *high, double *low) {
    for (size_t i = 0; i < rows->count; i++) {
        high[i] = kg_of_one_sample(tag, tags[i]) ? entry(&p->shared, tag, tags[i]) : 0;
    }
    if (low) {
        memset(low, 0, rows->count * sizeof *low);
    }
    for (size_t s = 0; s < p->count; s++) {
        double k[RUN], k_low[RUN];
        const double *b = p->b[s].at[(int)tag];
        kg_covariance_block(p->structures[s], rows, column, k, low ? k_low : NULL, RUN);
        for (size_t i = 0; !low && i < rows->count; i++) {
            high[i] += b[(int)tags[i]] * k[i];
        }
        for (size_t i = 0; low && i < rows->count; i++) {
            const kg_dd sum = kg_dd_add((kg_dd){high[i], low[i]},
                                        kg_dd_scale((kg_dd){k[i], k_low[i]}, b[(int)tags[i]]));
            high[i] = sum.hi;
            low[i] = sum.lo;
        }
    }
}

static void block(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                  double *high, double *low, size_t ld) {
    const size_t last = rows->dimensions - 1;
    for (size_t j = 0; j < columns->count; j++) {
        const kg_points column = places_of(columns, j, 1);
        for (size_t i = 0; i < rows->count; i += RUN) {
            const kg_points some = places_of(rows, i, kg_min(RUN, rows->count - i));
            against_point(self->state, &some, kg_axis(rows, last) + i, &column,
                          kg_axis(columns, last)[j], high + i + j * ld,
                          low ? low + i + j * ld : NULL);
        }
    }
}

static void diagonal(const kg_covariance *self, const kg_points *points, double *high,
                     double *low) {
    const prepared *p = self->state;
    const double *tags = kg_axis(points, points->dimensions - 1);
    for (size_t i = 0; i < points->count; i++) {
        const double x = tags[i];
        kg_dd sum = kg_dd_of(kg_of_one_sample(x, x) ? entry(&p->shared, x, x) : 0);
        for (size_t s = 0; s < p->count; s++) {
            sum = kg_dd_add(sum, kg_dd_of(entry(&p->b[s], x, x)));
        }
        high[i] = sum.hi;
        if (low) {
            low[i] = sum.lo;
        }
    }
}

/* By Cauchy and Schwarz Σₛ|Bₛ[a, b]| ≤ √(k(x, x)·k(y, y)). So the structures' largest ε holds for
 * their weighted sum, to which come one product and a sum for each. */
static double error(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                    kg_precision precision) {
    const prepared *p = self->state;
    const kg_points down = places_of(rows, 0, rows->count);
    const kg_points across = places_of(columns, 0, columns->count);
    double largest = 0;
    for (size_t s = 0; s < p->count; s++) {
        largest = fmax(largest, kg_covariance_error(p->structures[s], &down, &across, precision));
    }
    const double unit = precision == KG_DOUBLE ? KG_UNIT : KG_DD_UNIT;
    return 1.01 * (largest + (double)(p->count + 1) * unit);
}

/* Adds B[a, b]·k to the values. An open B has the derivative k by that entry, and 0 by the others.
 * Returns where the next derivatives go. */
static double *add_part(const prepared *p, const kg_among *b, size_t count, const double *x,
                        const double *y, const double *k, double *values, double *derivatives,
                        size_t stride) {
    const size_t entries = derivatives && b->open ? kg_triangle(p->variables) : 0;
    for (size_t j = 0; j < entries; j++) {
        memset(derivatives + j * stride, 0, count * sizeof *derivatives);
    }
    for (size_t i = 0; i < count; i++) {
        values[i] += entry(b, x[i], y[i]) * k[i];
    }
    for (size_t i = 0; entries && i < count; i++) {
        const size_t one = (size_t)(int)x[i], other = (size_t)(int)y[i];
        derivatives[(kg_triangle(kg_max(one, other)) + kg_min(one, other)) * stride + i] = k[i];
    }
    return derivatives ? derivatives + entries * stride : NULL;
}

static void pairs(const kg_covariance *self, const kg_pairs *given, double *values,
                  double *derivatives, size_t stride) {
    const prepared *p = self->state;
    const size_t last = kg_space_dimensions(self->geometry, self->dimensions);
    for (size_t axis = 0; axis < last; axis++) {
        for (size_t i = axis * given->stride; i < axis * given->stride + given->count; i++) {
            given->x[i] -= given->y[i];
        }
    }
    memset(values, 0, given->count * sizeof *values);
    for (size_t first = 0; first < given->count; first += RUN) {
        const size_t count = kg_min(RUN, given->count - first);
        const double *x = given->x + last * given->stride + first;
        const double *y = given->y + last * given->stride + first;
        double k[RUN], *next = derivatives ? derivatives + first : NULL;
        for (size_t s = 0; s < p->count; s++) {
            const kg_among *b = &p->b[s];
            double *own = next && b->open ? next + kg_triangle(p->variables) * stride : next;
            kg_covariance_at_lags(p->structures[s], count, given->x + first, given->stride, k, own,
                                  stride);
            next = add_part(p, b, count, x, y, k, values + first, next, stride);
            for (size_t j = 0; next && j < p->structures[s]->parameter_count; j++, next += stride) {
                for (size_t i = 0; i < count; i++) {
                    next[i] *= entry(b, x[i], y[i]);
                }
            }
        }
        for (size_t i = 0; i < count; i++) {
            k[i] = kg_of_one_sample(x[i], y[i]);
        }
        add_part(p, &p->shared, count, x, y, k, values + first, next, stride);
    }
}

size_t kg_coregional_column(const kg_covariance *coregional, const kg_points *rows,
                            const kg_points *column, double *work, double *values,
                            double *derivatives, size_t stride, size_t *which) {
    const prepared *p = coregional->state;
    const size_t n = rows->count, last = rows->dimensions - 1, entries = kg_triangle(p->variables);
    const size_t a = kg_variable_at(rows, 0), b = kg_variable_at(column, 0);
    const size_t own = kg_triangle(kg_max(a, b)) + kg_min(a, b);
    for (size_t axis = 0; axis < last; axis++) {
        const double *x = kg_axis(rows, axis), origin = kg_axis(column, axis)[0];
        for (size_t i = 0; i < n; i++) {
            work[axis * n + i] = x[i] - origin;
        }
    }
    size_t count = 0, parameter = 0;
    for (size_t s = 0; s < p->count; s++) {
        double *k = p->b[s].open ? derivatives + count * stride : values;
        which[count] = parameter + own;
        count += p->b[s].open;
        parameter += p->b[s].open * entries;
        kg_covariance_at_lags(p->structures[s], n, work, n, k, derivatives + count * stride,
                              stride);
        for (size_t j = 0; j < p->structures[s]->parameter_count; j++, count++) {
            which[count] = parameter++;
            for (size_t i = 0; i < n; i++) {
                derivatives[count * stride + i] *= p->b[s].at[a][b];
            }
        }
    }
    for (size_t i = 0; p->shared.open && i < n; i++) {
        derivatives[count * stride + i] =
            kg_of_one_sample(kg_axis(rows, last)[i], kg_axis(column, last)[0]);
    }
    which[count] = parameter + own;
    return count + p->shared.open;
}

static void metric(const kg_covariance *self, const kg_points *points, kg_metric *m) {
    const kg_points places = places_of(points, 0, points->count);
    const size_t d = places.dimensions;
    kg_covariance_metric(((const prepared *)self->state)->typical, &places, m);
    for (size_t k = (d + 1) * (d + 1); k-- > 0;) {
        const size_t i = k / (d + 1), j = k % (d + 1);
        m->upper[k] = i < d && j < d ? m->upper[i * d + j] : i == j ? VARIABLES_APART : 0;
    }
    m->dimensions += m->period > 0 ? 3 : 1;
    m->axes++;
    m->centre[d] = m->radii[d] = 0;
    m->discrete = self->traits.discrete;
}

/* A nugget is shared among the variables at a site, so it stays a structure. */
static krigo_status without_nugget(krigo_context *context, kg_arena *arena,
                                   const kg_covariance *self, const kg_covariance **rest) {
    (void)context, (void)arena;
    *rest = self;
    return KRIGO_OK;
}

static krigo_status take_part(krigo_context *context, kg_arena *arena, const kg_covariance *self,
                              kg_products kept, const kg_covariance **part) {
    prepared *p = KG_COPY(arena, prepared, self->state, 1);
    KG_TRY(kg_allocated(context, arena));
    const size_t all = p->count;
    p->count = 0;
    for (size_t s = 0; s < all; s++) {
        if (kept >> s & 1) {
            p->structures[p->count] = p->structures[s];
            p->b[p->count++] = p->b[s];
        }
    }
    p->covariance.state = p;
    *part = &p->covariance;
    return KRIGO_OK;
}

/* Cholesky's method succeeds on B less this share of its diagonal only if B is positive definite in
 * exact arithmetic (Rump 2006). A variable that has no part in B is left out. */
static bool is_proven(const kg_among *b, size_t m) {
    double a[KRIGO_MAX_VARIABLES * KRIGO_MAX_VARIABLES];
    for (size_t i = 0; i < m; i++) {
        bool absent = true;
        for (size_t j = 0; j < m; j++) {
            a[i + j * m] = b->at[i][j];
            absent &= b->at[i][j] == 0;
        }
        a[i + i * m] = absent ? 1 : b->at[i][i] * (1 - 4 * (double)(m * (m + 2)) * KG_UNIT);
    }
    return kg_cholesky(1, m, a, m) == m;
}

static kg_among in_units(const kg_among *b, size_t m, const double *units) {
    kg_among scaled = {.open = b->open};
    for (size_t k = 0; k < m * m; k++) {
        scaled.at[k / m][k % m] = b->at[k / m][k % m] / units[k / m] / units[k % m];
    }
    return scaled;
}

krigo_status kg_covariance_of_coregional(krigo_context *context, kg_arena *arena,
                                         const kg_coregional *lmc, const kg_among *shared,
                                         const double *units, const kg_covariance **covariance) {
    static const kg_pair_ops by_pairs = {pairs, metric, without_nugget};
    static const kg_covariance_ops ops = {NULL, block, diagonal, error, &by_pairs, take_part};
    const size_t m = lmc->variables;
    prepared *p = KG_NEW(arena, prepared, 1);
    KG_TRY(kg_allocated(context, arena));
    *p = (prepared){.variables = m, .count = lmc->count};
    p->shared = shared ? in_units(shared, m, units) : p->shared;
    kg_kernel typical = lmc->kernel;
    size_t parameters = p->shared.open * kg_triangle(m);
    bool proven = is_proven(&p->shared, m);
    double variances[KRIGO_MAX_VARIABLES] = {0};
    for (size_t s = 0, t = 0; s < lmc->count; s++, t = kg_product_end(&typical, t)) {
        kg_kernel product = kg_product_alone(&lmc->kernel, t);
        product.time = 0; /* one metric suits a single product, so it is not `timed` */
        KG_TRY(kg_covariance_of_kernel(context, arena, &product, &p->structures[s]));
        p->b[s] = in_units(&lmc->b[s], m, units);
        parameters += p->b[s].open * kg_triangle(m) + p->structures[s]->parameter_count;
        proven &= is_proven(&p->b[s], m);
        double mean = 0;
        for (size_t v = 0; v < m; v++) {
            variances[v] += p->b[s].at[v][v];
            mean += fmax(p->b[s].at[v][v], 0) / (double)m;
        }
        typical.parameters[typical.terms[t].variance].value = mean;
    }
    KG_TRY(kg_covariance_of_kernel(context, arena, &typical, &p->typical));
    kg_traits traits = p->typical->traits;
    traits.discrete |= (kg_axes)1 << typical.dimensions;
    traits.variables = m;
    traits.variance = traits.nugget = 0;
    for (size_t v = 0; v < m; v++) {
        traits.variance = fmax(traits.variance, variances[v] + p->shared.at[v][v]);
    }
    p->covariance = (kg_covariance){.ops = &ops,
                                    .geometry = typical.geometry,
                                    .dimensions = p->typical->dimensions,
                                    .proven_valid = proven,
                                    .parameter_count = parameters,
                                    .traits = traits,
                                    .state = p};
    *covariance = &p->covariance;
    return KRIGO_OK;
}
