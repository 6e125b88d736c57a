/* The bound on a kernel's evaluation, derived in docs/internals/kernel-error.md. */
#include "covariance/stationary/prepared.h"

/* Over all profiles, |r·ρ′(r)| ≤ 2/e; and |ρ′(r)| ≤ 1.5, unless it is a Matérn with ν < ½. */
#define LOG_SLOPE 0.74
#define SLOPE 1.5

/* What one precision loses in each step; all but the first three are counted in `unit`s. */
typedef struct {
    double unit;
    double underflow; /* absolute error in r from squares that underflow */
    double table;
    double scale, root, turns[2], sine; /* a turn in a plane, and in a solid */
    double profiles[KG_PROFILE_SPIKE + 1];
} arithmetic;

static const arithmetic arithmetics[] = {
    [KG_DOUBLE] = {KG_UNIT, 0x1p-533, KG_MATERN_ERROR, 1, 1, {3, 4}, 2, {2, 4, 8, 0, 2, 5, 0}},
    [KG_EXTENDED] = {
        KG_DD_UNIT, 0x1p-1070, KG_MATERN_EXACT_ERROR, 3, 3, {10, 60}, 8, {4, 6, 10, 0, 4, 5, 0}}};

/* What is known of the lags between two sets of points. */
typedef struct {
    double relative;   /* error of each component, in units */
    double absolute;   /* further error of the lag's length */
    double separation; /* where `absolute` is not 0, no two distinct points are nearer than this */
    double longest[KRIGO_MAX_DIMENSIONS];
} lag_facts;

/* Distinct longitudes or latitudes differ by at least an ulp, which moves y or z in proportion. */
static double least_separation(const kg_points *points) {
    double least = KG_EARTH_RADIUS_KM;
    for (size_t a = 1; a < 3; a++) {
        for (size_t i = 0; i < points->count; i++) {
            const double size = fabs(kg_axis(points, a)[i]);
            least = size > 0 && size < least ? size : least;
        }
    }
    return least * KG_UNIT / 4;
}

static bool any_factor(const kg_prepared *prepared, bool (*test)(const kg_prepared_term *)) {
    for (size_t t = 0; t < prepared->kernel.term_count; t++) {
        if (test(&prepared->factors[t])) {
            return true;
        }
    }
    return false;
}

static bool is_periodic(const kg_prepared_term *factor) { return factor->period != 0; }

static bool has_cusp(const kg_prepared_term *factor) {
    return factor->radial.table && factor->radial.table->nu < 0.5;
}

static void find_longest(const kg_points *rows, const kg_points *columns, const kg_support *support,
                         double *longest) {
    double lowest[2][KRIGO_MAX_DIMENSIONS];
    double highest[2][KRIGO_MAX_DIMENSIONS];
    kg_points_extent(rows, lowest[0], highest[0]);
    kg_points_extent(columns, lowest[1], highest[1]);
    for (size_t a = 0; a < rows->dimensions; a++) {
        longest[a] = fmax(highest[0][a] - lowest[1][a], highest[1][a] - lowest[0][a]) +
                     (support ? support->sides[a] : 0) +
                     (rows->low ? 2 * KG_UNIT * KG_EARTH_RADIUS_KM : 0);
    }
}

static lag_facts study_lags(const kg_prepared *prepared, const kg_points *rows,
                            const kg_points *columns, const kg_support *support,
                            kg_precision precision) {
    const bool two_parts = rows->low || columns->low || support;
    lag_facts facts = {.relative = (precision == KG_DOUBLE ? 1 : 0) + (two_parts ? 1 : 0)};
    if (rows->low) {
        facts.absolute = 2 * KG_EMBEDDING_ERROR + KG_DD_UNIT * KG_EARTH_RADIUS_KM;
    }
    if (rows->low && any_factor(prepared, has_cusp)) {
        facts.separation = fmin(least_separation(rows), least_separation(columns));
    }
    if (any_factor(prepared, is_periodic)) {
        find_longest(rows, columns, support, facts.longest);
    }
    return facts;
}

/* How far ρ can move when r, which is 0 or at least `least`, moves by `shift`. At a cusp 1 − ρ is
 * concave and at most s^2ν, with s² = 2ν·r². */
static double moved(const kg_prepared_term *factor, double shift, double least) {
    if (!has_cusp(factor)) {
        return SLOPE * shift;
    }
    const double power = 2 * factor->radial.table->nu;
    return least > 2 * shift ? pow(least - shift, power - 1) * shift : pow(shift, power);
}

/* The absolute error of one term's correlation. */
static double factor_error(const kg_prepared_term *factor, const lag_facts *lags,
                           kg_precision precision) {
    const arithmetic *steps = &arithmetics[precision];
    const kg_radial *radial = &factor->radial;
    if (radial->profile == KG_PROFILE_SPIKE) {
        return 0;
    }
    double largest_scale = 0;
    double drift = 0; /* in r, from errors in the phases */
    for (size_t a = 0; a < radial->dimensions; a++) {
        largest_scale = fmax(largest_scale, radial->scales[a]);
        const double roundings = lags->relative + (precision == KG_DOUBLE ? 2 : 0);
        const double lag_error =
            roundings * steps->unit * lags->longest[radial->axes[a]] + lags->absolute;
        drift += M_PI * (radial->frequency * lag_error + 0x1p-1072) * radial->scales[a];
    }
    /* The relative error of r: the scale and its product, the squares, their sum and the root. */
    double relative = steps->scale + 1 + ((double)radial->dimensions + 1) / 2 + steps->root;
    double error = moved(factor, steps->underflow + 0x1p-1072 * largest_scale, 0);
    if (is_periodic(factor)) {
        relative += steps->sine;
        error += exp(-0.5) * drift;
    } else if (radial->turned) {
        double least = INFINITY, sum = 0;
        for (size_t a = 0; a < radial->turned; a++) {
            least = fmin(least, radial->scales[a]);
            sum += radial->scales[a];
        }
        relative += (lags->relative + steps->turns[radial->turned - 2]) * (sum / least);
    } else {
        relative += lags->relative;
        const double globe = radial->axes[0] == 0 ? radial->scales[0] : 0; /* if on the sphere */
        error += moved(factor, lags->absolute * globe, lags->separation * globe);
    }
    error += radial->table ? steps->table : steps->profiles[radial->profile] * steps->unit;
    return error + LOG_SLOPE * relative * steps->unit;
}

double kg_kernel_error(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                       kg_precision precision) {
    const kg_prepared *prepared = self->state;
    const double variance = prepared->variance.hi;
    if (variance == 0) {
        return 0;
    }
    const kg_support *support = columns->support ? columns->support : rows->support;
    const lag_facts lags = study_lags(prepared, rows, columns, support, precision);
    const double unit = arithmetics[precision].unit;
    /* Of a box's two sums, that over the lags is the longer. Its weights are products of sums. */
    const double nodes = support ? (double)support->lags.count : 1;
    const double run = fmin(nodes, KG_BOX_RUN);
    const double weighting = !support ? 0 : precision == KG_DOUBLE ? 5 : 19 + nodes / KG_BOX_RUN;
    const double summing = (double)prepared->product_count * run - 1 + weighting;
    double error =
        summing * unit + (double)prepared->kernel.term_count * nodes * (0x1p-1071 / variance);
    for (size_t p = 0; p < prepared->product_count; p++) {
        const kg_product *product = &prepared->products[p];
        double own = 0;
        for (size_t t = product->first; t < product->end; t++) {
            own += factor_error(&prepared->factors[t], &lags, precision) + 2 * unit;
        }
        error += own * (prepared->factors[product->first].height.hi / variance);
    }
    /* So far ε is a share of the point variance, of which a box has only a part. */
    if (support) {
        error *= support->variance > 0 ? variance / support->variance : 0;
    }
    return 1.01 * error;
}
