/* A kernel in double-double arithmetic, one lag at a time. */
#include "covariance/stationary/prepared.h"

#include "numeric/dense.h"

/* Every profile is 0 beyond FAR. Components below NEAR are magnified before they are squared. */
#define FAR 1e6
#define NEAR 0x1p-400
enum { MAGNIFICATION = 600 };

static kg_dd one_plus(kg_dd a) { return kg_dd_add(kg_dd_of(1), a); }

static kg_dd decay(kg_dd s) { return s.hi < KG_LAST_DECAY ? kg_dd_exp(kg_dd_neg(s)) : kg_dd_of(0); }

static inline kg_dd closed_form(kg_profile profile, kg_dd q) {
    if (profile == KG_PROFILE_GAUSSIAN) {
        return decay(kg_dd_scale(q, 0.5));
    }
    if (profile == KG_PROFILE_MATERN32) {
        const kg_dd s = kg_dd_sqrt(kg_dd_scale(q, 3));
        return kg_dd_mul(one_plus(s), decay(s));
    }
    if (profile == KG_PROFILE_MATERN52) {
        const kg_dd square = kg_dd_scale(q, 5);
        const kg_dd s = kg_dd_sqrt(square);
        return kg_dd_mul(one_plus(kg_dd_add(s, kg_dd_div(square, kg_dd_of(3)))), decay(s));
    }
    const kg_dd r = kg_dd_sqrt(q);
    if (profile == KG_PROFILE_EXPONENTIAL) {
        return decay(r);
    }
    const kg_dd rest = one_plus(kg_dd_neg(r));
    return rest.hi > 0 ? kg_dd_mul(kg_dd_mul(rest, rest), one_plus(kg_dd_scale(r, 0.5)))
                       : kg_dd_of(0);
}

/* One axis of the lag, rotated or wrapped as the term asks. */
static inline kg_dd component(const kg_prepared_term *factor, const kg_dd *lag, size_t axis) {
    const unsigned char *axes = factor->radial.axes;
    if (factor->period != 0) {
        return kg_dd_sincos(lag[axes[axis]], 2 * factor->period).sine;
    }
    if (axis < factor->frame.count) {
        kg_dd sum = {0};
        for (size_t k = 0; k < factor->frame.count; k++) {
            sum = kg_dd_add(sum, kg_dd_mul(lag[axes[k]], factor->frame.rows[axis][k]));
        }
        return sum;
    }
    return lag[axes[axis]];
}

KG_WITH_FMA_IF_PRESENT static kg_dd correlation(const kg_prepared_term *factor, const kg_dd *lag) {
    const kg_radial *radial = &factor->radial;
    const size_t dimensions = radial->dimensions;
    kg_dd z[KRIGO_MAX_DIMENSIONS];
    double reach = 0;
    for (size_t a = 0; a < dimensions; a++) {
        const kg_dd part = component(factor, lag, a);
        if (radial->profile == KG_PROFILE_SPIKE ? part.hi != 0
                                                : fabs(part.hi) * radial->scales[a] > FAR) {
            return kg_dd_of(0);
        }
        z[a] = kg_dd_mul(part, factor->scales[a]);
        reach += fabs(z[a].hi);
    }
    if (reach == 0) {
        return kg_dd_of(1);
    }
    const int twos = radial->table && reach < NEAR ? MAGNIFICATION : 0;
    kg_dd q = {0};
    for (size_t a = 0; a < dimensions; a++) {
        const kg_dd part = twos ? kg_dd_ldexp(z[a], twos) : z[a];
        q = kg_dd_add(q, kg_dd_mul(part, part));
    }
    return radial->table ? kg_matern_exact(radial->table, q, -2 * twos)
                         : closed_form(radial->profile, q);
}

/* Less the products with a nugget on any of the `spanned` axes. */
static kg_dd at_lag(const kg_prepared *prepared, const kg_dd *lag, kg_axes spanned) {
    kg_dd sum = {0};
    for (size_t p = 0; p < prepared->product_count; p++) {
        const kg_product *product = &prepared->products[p];
        if (product->nugget_axes & spanned) {
            continue;
        }
        kg_dd value = prepared->factors[product->first].height;
        for (size_t t = product->first; t < product->end; t++) {
            value = kg_dd_mul(value, correlation(&prepared->factors[t], lag));
        }
        sum = kg_dd_add(sum, value);
    }
    return sum;
}

/* The covariance of a box with the point that lies `from_centre` away. */
static kg_dd against_box(const kg_prepared *prepared, const kg_rule *rule,
                         const kg_dd *from_centre) {
    kg_dd sum = {0};
    kg_dd run = {0};
    for (size_t k = 0; k < rule->count; k++) {
        double offset[KG_MAX_BOX_DIMENSIONS];
        const kg_dd weight = kg_rule_node(rule, k, offset);
        kg_dd lag[KG_MAX_BOX_DIMENSIONS] = {{0}};
        for (size_t a = 0; a < rule->dimensions; a++) {
            lag[a] = kg_dd_sub(from_centre[a], kg_dd_of(offset[a]));
        }
        run = kg_dd_add(run, kg_dd_mul(at_lag(prepared, lag, rule->spanned), weight));
        if ((k + 1) % KG_BOX_RUN == 0) {
            sum = kg_dd_add(sum, run);
            run = kg_dd_of(0);
        }
    }
    return kg_dd_add(sum, run);
}

kg_dd kg_extended_entry(const kg_prepared *prepared, const kg_points *rows, size_t i,
                        const kg_points *columns, size_t j) {
    kg_dd lag[KRIGO_MAX_DIMENSIONS] = {{0}};
    for (size_t a = 0; a < rows->dimensions; a++) {
        lag[a] = kg_dd_sub(kg_coordinate(rows, i, a), kg_coordinate(columns, j, a));
    }
    return columns->support ? against_box(prepared, &columns->support->nodes, lag)
                            : at_lag(prepared, lag, 0);
}

kg_dd kg_extended_box_variance(const kg_prepared *prepared, const kg_support *support) {
    const kg_dd centre[KG_MAX_BOX_DIMENSIONS] = {{0}};
    return against_box(prepared, &support->lags, centre);
}
