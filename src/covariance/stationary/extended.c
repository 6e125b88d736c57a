/* A kernel in double-double arithmetic, a run of lags at a time. The loops that do the arithmetic
 * have no branches, so that they are vectorised; special cases are set aside in loops of their own.
 */
#include "covariance/stationary/prepared.h"

#include "numeric/dense.h"

/* Every profile is 0 beyond FAR. Components below NEAR are magnified before they are squared. */
#define FAR 1e6
#define NEAR 0x1p-400
enum { MAGNIFICATION = 600 };

static inline kg_dd one_plus(kg_dd a) { return kg_dd_add(kg_dd_of(1), a); }

static inline void fill(size_t count, kg_dd value, kg_dd_run *run) {
    for (size_t i = 0; i < count; i++) {
        kg_run_set(run, i, value);
    }
}

/* sums += weight·terms. */
KG_WITH_FMA_IF_PRESENT static void add_multiple(size_t count, kg_dd weight, const kg_dd_run *terms,
                                                kg_dd_run *sums) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        kg_run_set(sums, i,
                   kg_dd_add(kg_run_get(sums, i), kg_dd_mul(kg_run_get(terms, i), weight)));
    }
}

KG_WITH_FMA_IF_PRESENT static void add(size_t count, const kg_dd_run *terms, kg_dd_run *sums) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        kg_run_set(sums, i, kg_dd_add(kg_run_get(sums, i), kg_run_get(terms, i)));
    }
}

KG_WITH_FMA_IF_PRESENT static void multiply(size_t count, const kg_dd_run *by, kg_dd_run *values) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        kg_run_set(values, i, kg_dd_mul(kg_run_get(values, i), kg_run_get(by, i)));
    }
}

KG_WITH_FMA_IF_PRESENT static void subtract(size_t count, const kg_dd_run *from, kg_dd amount,
                                            kg_dd_run *rest) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        kg_run_set(rest, i, kg_dd_sub(kg_run_get(from, i), amount));
    }
}

/* Multiplies the values by exp(−s), and spoils s. */
static void decay(size_t count, kg_dd_run *s, kg_dd_run *values) {
    for (size_t i = 0; i < count; i++) {
        const bool lasts = s->hi[i] < KG_LAST_DECAY;
        kg_run_set(s, i, lasts ? kg_dd_neg(kg_run_get(s, i)) : kg_dd_of(0));
        kg_run_set(values, i, lasts ? kg_run_get(values, i) : kg_dd_of(0));
    }
    kg_dd_exp_run(count, s);
    multiply(count, s, values);
}

/* At squared distances q > 0, which it spoils. */
KG_WITH_FMA_IF_PRESENT static void closed_form(kg_profile profile, size_t count, kg_dd_run *q,
                                               kg_dd_run *values) {
    fill(count, kg_dd_of(1), values);
    /* NOLINTNEXTLINE(bugprone-branch-clone): it does not look into the loops */
    if (profile == KG_PROFILE_GAUSSIAN) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            kg_run_set(q, i, kg_dd_scale(kg_run_get(q, i), 0.5));
        }
    } else if (profile == KG_PROFILE_MATERN32) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            kg_run_set(q, i, kg_dd_positive_sqrt(kg_dd_scale(kg_run_get(q, i), 3)));
            kg_run_set(values, i, one_plus(kg_run_get(q, i)));
        }
    } else if (profile == KG_PROFILE_MATERN52) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            kg_run_set(values, i, kg_dd_scale(kg_run_get(q, i), 5));
            kg_run_set(q, i, kg_dd_positive_sqrt(kg_run_get(values, i)));
            kg_run_set(values, i, kg_dd_div(kg_run_get(values, i), kg_dd_of(3)));
            kg_run_set(values, i, one_plus(kg_dd_add(kg_run_get(q, i), kg_run_get(values, i))));
        }
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            kg_run_set(q, i, kg_dd_positive_sqrt(kg_run_get(q, i)));
        }
    }
    if (profile != KG_PROFILE_SPHERICAL) {
        decay(count, q, values);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const kg_dd r = kg_run_get(q, i), rest = one_plus(kg_dd_neg(r));
        kg_run_set(values, i,
                   rest.hi > 0 ? kg_dd_mul(kg_dd_mul(rest, rest), one_plus(kg_dd_scale(r, 0.5)))
                               : kg_dd_of(0));
    }
}

/* One axis of the lags, in `room` if the term rotates or wraps it. */
static const kg_dd_run *component(const kg_prepared_term *factor, size_t count,
                                  const kg_dd_run *lags, size_t axis, kg_dd_run *room) {
    const unsigned char *axes = factor->radial.axes;
    if (factor->period != 0) {
        for (size_t i = 0; i < count; i++) {
            kg_run_set(room, i,
                       kg_dd_sincos(kg_run_get(&lags[axes[axis]], i), 2 * factor->period).sine);
        }
        return room;
    }
    if (axis < factor->frame.count) {
        fill(count, kg_dd_of(0), room);
        for (size_t k = 0; k < factor->frame.count; k++) {
            add_multiple(count, factor->frame.rows[axis][k], &lags[axes[k]], room);
        }
        return room;
    }
    return &lags[axes[axis]];
}

static inline kg_dd magnified_square(kg_dd z, double magnifier) {
    const kg_dd part = {z.hi * magnifier, z.lo * magnifier};
    return kg_dd_mul(part, part);
}

/* q += (part·scale·magnifier)², where the last is a power of 2. */
KG_WITH_FMA_IF_PRESENT static void add_squares(size_t count, const kg_dd_run *part, kg_dd scale,
                                               double magnifier, kg_dd_run *q) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        kg_run_set(q, i,
                   kg_dd_add(kg_run_get(q, i),
                             magnified_square(kg_dd_mul(kg_run_get(part, i), scale), magnifier)));
    }
}

static void correlation(const kg_prepared_term *factor, size_t count, const kg_dd_run *lags,
                        kg_dd_run *values) {
    const kg_radial *radial = &factor->radial;
    const bool spike = radial->profile == KG_PROFILE_SPIKE;
    kg_dd_run q, magnified, room;
    double reach[KG_DD_RUN] = {0};
    fill(count, kg_dd_of(0), &q);
    fill(count, kg_dd_of(0), &magnified);
    for (size_t a = 0; a < radial->dimensions; a++) {
        const kg_dd_run *part = component(factor, count, lags, a, &room);
        for (size_t i = 0; i < count; i++) {
            reach[i] += fabs(part->hi[i]) * (spike ? 1 : radial->scales[a]);
        }
        add_squares(spike ? 0 : count, part, factor->scales[a], 1, &q);
        if (radial->table) {
            add_squares(count, part, factor->scales[a], ldexp(1, MAGNIFICATION), &magnified);
        }
    }
    bool plain[KG_DD_RUN]; /* the others are 1 or 0 */
    for (size_t i = 0; i < count; i++) {
        plain[i] = !spike && reach[i] <= FAR && (radial->table ? reach[i] : q.hi[i]) > 0;
        kg_run_set(&q, i, plain[i] ? kg_run_get(&q, i) : kg_dd_of(1));
    }
    if (!spike && !radial->table) {
        closed_form(radial->profile, count, &q, values);
    }
    for (size_t i = 0; i < count; i++) {
        if (!plain[i]) {
            kg_run_set(values, i, kg_dd_of(reach[i] <= (spike ? 0 : FAR)));
        } else if (radial->table) {
            const bool near = reach[i] < NEAR;
            kg_run_set(values, i,
                       kg_matern_exact(radial->table, kg_run_get(near ? &magnified : &q, i),
                                       near ? -2 * MAGNIFICATION : 0));
        }
    }
}

/* Less the products with a nugget on any of the `spanned` axes. */
static void at_lags(const kg_prepared *prepared, size_t count, const kg_dd_run *lags,
                    kg_axes spanned, kg_dd_run *sums) {
    fill(count, kg_dd_of(0), sums);
    for (size_t p = 0; p < prepared->product_count; p++) {
        const kg_product *product = &prepared->products[p];
        const kg_dd height = prepared->factors[product->first].height;
        if ((product->nugget_axes & spanned) || height.hi == 0) {
            continue;
        }
        kg_dd_run values, factor;
        fill(count, height, &values);
        for (size_t t = product->first; t < product->end; t++) {
            correlation(&prepared->factors[t], count, lags, &factor);
            multiply(count, &factor, &values);
        }
        add(count, &values, sums);
    }
}

/* The covariances of a box with the points that lie `from_centre` away. */
static void against_box(const kg_prepared *prepared, const kg_rule *rule, size_t count,
                        const kg_dd_run *from_centre, kg_dd_run *sums) {
    fill(count, kg_dd_of(0), sums);
    for (size_t first = 0; first < rule->count; first += KG_BOX_RUN) {
        kg_dd_run lags[KG_MAX_BOX_DIMENSIONS], values, some;
        fill(count, kg_dd_of(0), &some);
        for (size_t k = first; k < kg_min(first + KG_BOX_RUN, rule->count); k++) {
            double offset[KG_MAX_BOX_DIMENSIONS];
            const kg_dd weight = kg_rule_node(rule, k, offset);
            for (size_t a = 0; a < rule->dimensions; a++) {
                subtract(count, &from_centre[a], kg_dd_of(offset[a]), &lags[a]);
            }
            at_lags(prepared, count, lags, rule->spanned, &values);
            add_multiple(count, weight, &values, &some);
        }
        add(count, &some, sums);
    }
}

void kg_extended_column(const kg_prepared *prepared, const kg_points *rows,
                        const kg_points *columns, size_t j, double *high, double *low) {
    const kg_rule *rule = columns->support ? &columns->support->nodes : NULL;
    const size_t dimensions = rule ? rule->dimensions : rows->dimensions;
    for (size_t first = 0; first < rows->count; first += KG_DD_RUN) {
        const size_t count = kg_min(KG_DD_RUN, rows->count - first);
        kg_dd_run lags[KRIGO_MAX_DIMENSIONS], values;
        for (size_t a = 0; a < dimensions; a++) {
            for (size_t i = 0; i < count; i++) {
                kg_run_set(&values, i, kg_coordinate(rows, first + i, a));
            }
            subtract(count, &values, kg_coordinate(columns, j, a), &lags[a]);
        }
        if (rule) {
            against_box(prepared, rule, count, lags, &values);
        } else {
            at_lags(prepared, count, lags, 0, &values);
        }
        memcpy(high + first, values.hi, count * sizeof *high);
        memcpy(low + first, values.lo, count * sizeof *low);
    }
}

kg_dd kg_extended_box_variance(const kg_prepared *prepared, const kg_support *support) {
    static const kg_dd_run centre[KG_MAX_BOX_DIMENSIONS];
    kg_dd_run variance;
    against_box(prepared, &support->lags, 1, centre, &variance);
    return kg_run_get(&variance, 0);
}
