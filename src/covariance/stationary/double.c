/* Sums and products of terms in doubles, a chunk of lags at a time. */
#include "covariance/stationary/prepared.h"

static const double zeros[KRIGO_MAX_DIMENSIONS];

/* Where the derivatives of one chunk go. */
typedef struct {
    double *values;
    size_t stride;
} gradient;

static void multiply(size_t count, const double *restrict by, double *restrict values) {
    for (size_t i = 0; i < count; i++) {
        values[i] *= by[i];
    }
}

static void add_multiple(size_t count, double weight, const double *restrict terms,
                         double *restrict sums) {
    for (size_t i = 0; i < count; i++) {
        sums[i] += weight * terms[i];
    }
}

static double *slot(const kg_prepared *prepared, const gradient *out, int parameter) {
    const int place = parameter < 0 ? -1 : prepared->slots[parameter];
    return place < 0 ? NULL : out->values + (size_t)place * out->stride;
}

static void evaluate_term(const kg_prepared *prepared, size_t t, const kg_lags *lags,
                          double *values, const gradient *out) {
    const kg_radial *radial = &prepared->factors[t].radial;
    if (!out) {
        prepared->simd->evaluate(radial, lags, values, NULL);
        return;
    }
    const kg_term *term = &prepared->kernel.terms[t];
    double *axes[KRIGO_MAX_DIMENSIONS];
    kg_slopes slopes = {.order = slot(prepared, out, term->nu),
                        .period = slot(prepared, out, term->period),
                        .ratio = slot(prepared, out, term->ratio),
                        .angles = {slot(prepared, out, term->azimuth),
                                   slot(prepared, out, term->dip),
                                   slot(prepared, out, term->roll)}};
    if (term->length_count > 1) {
        for (size_t a = 0; a < radial->dimensions; a++) {
            axes[a] = slot(prepared, out, prepared->factors[t].lengths[a]);
        }
        slopes.axes = axes;
    } else {
        slopes.length = slot(prepared, out, term->length);
    }
    prepared->simd->evaluate(radial, lags, values, &slopes);
    double *by_variance = slot(prepared, out, term->variance);
    if (by_variance) {
        memcpy(by_variance, values, lags->count * sizeof *values);
    }
}

static void evaluate_product(const kg_prepared *prepared, const kg_product *product,
                             const kg_lags *lags, double *values, const gradient *out) {
    evaluate_term(prepared, product->first, lags, values, out);
    for (size_t t = product->first + 1; t < product->end; t++) {
        double factor[KG_CHUNK];
        evaluate_term(prepared, t, lags, factor, out);
        for (size_t p = 0; out && p < prepared->kernel.parameter_count; p++) {
            const size_t owner = prepared->kernel.parameters[p].term;
            if (prepared->slots[p] >= 0 && owner >= product->first && owner <= t) {
                multiply(lags->count, owner == t ? values : factor, slot(prepared, out, (int)p));
            }
        }
        multiply(lags->count, factor, values);
    }
}

static void evaluate_sum(const kg_prepared *prepared, const kg_lags *lags, double *values,
                         const gradient *out) {
    evaluate_product(prepared, &prepared->products[0], lags, values, out);
    for (size_t p = 1; p < prepared->product_count; p++) {
        double term[KG_CHUNK];
        evaluate_product(prepared, &prepared->products[p], lags, term, out);
        add_multiple(lags->count, 1, term, values);
    }
}

void kg_covariance_at_lags(const kg_covariance *covariance, size_t count, const double *lags,
                           size_t lag_stride, double *values, double *derivatives,
                           size_t derivative_stride) {
    for (size_t i = 0; i < count; i += KG_CHUNK) {
        const kg_lags chunk = {
            kg_min(KG_CHUNK, count - i), lag_stride, lags + i, NULL, zeros, zeros};
        const gradient out = {derivatives ? derivatives + i : NULL, derivative_stride};
        evaluate_sum(covariance->state, &chunk, values + i, derivatives ? &out : NULL);
    }
}

void kg_kernel_pairs(const kg_covariance *self, const kg_pairs *pairs, double *values,
                     double *derivatives, size_t derivative_stride) {
    const kg_prepared *prepared = self->state;
    for (size_t axis = 0; axis < prepared->kernel.dimensions; axis++) {
        double *restrict x = pairs->x + axis * pairs->stride;
        const double *restrict y = pairs->y + axis * pairs->stride;
        for (size_t i = 0; i < pairs->count; i++) {
            x[i] -= y[i];
        }
    }
    kg_covariance_at_lags(self, pairs->count, pairs->x, pairs->stride, values, derivatives,
                          derivative_stride);
}

/* The chunk of `points` that starts at `first`, as lags from zero. */
static kg_lags chunk_of(const kg_points *points, size_t first) {
    return (kg_lags){kg_min(KG_CHUNK, points->count - first),  points->stride, points->x + first,
                     points->low ? points->low + first : NULL, zeros,          zeros};
}

static void against_point(const kg_prepared *prepared, kg_lags lags, const kg_points *columns,
                          size_t j, double *values) {
    double origin[KRIGO_MAX_DIMENSIONS];
    double origin_low[KRIGO_MAX_DIMENSIONS];
    for (size_t a = 0; a < columns->dimensions; a++) {
        const kg_dd coordinate = kg_coordinate(columns, j, a);
        origin[a] = coordinate.hi;
        origin_low[a] = coordinate.lo;
    }
    lags.origin = origin;
    lags.origin_low = origin_low;
    evaluate_sum(prepared, &lags, values, NULL);
}

/* The box's centre is at centre[a·stride]. Each node is an unrounded sum, so its lags are as good
 * as a point's. Runs of nodes are added to the total with their rounding errors kept. */
static void against_box(const kg_prepared *prepared, kg_lags lags, const kg_rule *rule,
                        const double *centre, size_t stride, double *values) {
    double origin[KG_MAX_BOX_DIMENSIONS];
    double origin_low[KG_MAX_BOX_DIMENSIONS];
    double lost[KG_CHUNK];
    lags.origin = origin;
    lags.origin_low = origin_low;
    memset(values, 0, lags.count * sizeof *values);
    memset(lost, 0, lags.count * sizeof *lost);
    for (size_t first = 0; first < rule->count; first += KG_BOX_RUN) {
        double run[KG_CHUNK];
        memset(run, 0, lags.count * sizeof *run);
        for (size_t k = first; k < kg_min(first + KG_BOX_RUN, rule->count); k++) {
            const double weight = kg_rule_node(rule, k, origin).hi;
            for (size_t a = 0; a < rule->dimensions; a++) {
                const kg_dd node = kg_two_sum(centre[a * stride], origin[a]);
                origin[a] = node.hi;
                origin_low[a] = node.lo;
            }
            for (size_t p = 0; p < prepared->product_count; p++) {
                if (!(prepared->products[p].nugget_axes & rule->spanned)) {
                    double term[KG_CHUNK];
                    evaluate_product(prepared, &prepared->products[p], &lags, term, NULL);
                    add_multiple(lags.count, weight, term, run);
                }
            }
        }
        for (size_t i = 0; i < lags.count; i++) {
            const kg_dd sum = kg_two_sum(values[i], run[i]);
            values[i] = sum.hi;
            lost[i] += sum.lo;
        }
    }
    add_multiple(lags.count, 1, lost, values);
}

void kg_kernel_block(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                     double *high, double *low, size_t ld) {
    const kg_prepared *prepared = self->state;
    for (size_t j = 0; j < columns->count; j++) {
        if (low) {
            kg_extended_column(prepared, rows, columns, j, high + j * ld, low + j * ld);
            continue;
        }
        for (size_t i = 0; i < rows->count; i += KG_CHUNK) {
            double *values = high + i + j * ld;
            if (columns->support) {
                against_box(prepared, chunk_of(rows, i), &columns->support->nodes, columns->x + j,
                            columns->stride, values);
            } else {
                against_point(prepared, chunk_of(rows, i), columns, j, values);
            }
        }
    }
}

double kg_kernel_box_variance(const kg_covariance *self, const kg_support *support) {
    const kg_lags centre = {1, 1, zeros, NULL, zeros, zeros};
    double variance = 0;
    against_box(self->state, centre, &support->lags, zeros, 1, &variance);
    return variance;
}

void kg_kernel_diagonal(const kg_covariance *self, const kg_points *points, double *high,
                        double *low) {
    const kg_prepared *prepared = self->state;
    kg_dd variance = prepared->variance;
    if (points->support) {
        variance = low ? kg_extended_box_variance(prepared, points->support)
                       : kg_dd_of(points->support->variance);
    }
    for (size_t i = 0; i < points->count; i++) {
        high[i] = variance.hi;
        if (low) {
            low[i] = variance.lo;
        }
    }
}
