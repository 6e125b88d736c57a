#include "analysis/averages/anamorphosis.h"

#include "numeric/dense.h"

/* A curve is held from Z = −6 to 10, as a logarithm's variance lies far up; a shape from −5 to 5.
 */
#define CURVE_FROM (-6.0)
#define CURVE_STEP 0.5
#define SHAPE_FROM (-5.0)
#define SHAPE_STEP 0.25

/* The trapezoidal rule with so many steps of 0.6 each way takes a normal average to 1e-5. */
enum { BLUR_STEPS = 8 };
#define BLUR_STEP 0.6

/* A share of an area so near 0 or 1 is far below what any rule resolves. */
#define NO_SHARE 1e-6

/* The model takes the variation within a region to even out, so that a share only tends to 0 or 1.
 * Really all of a region can lie on one side of the limit. So a share is moved towards an end by up
 * to this many sds, fading with its distance in sds; bench/zone_sampling.py tests the figure. */
#define END_ALLOWANCE 0.25

/* Writes h₀ to h_KG_HERMITE_TERMS. */
static void hermite(double z, size_t terms, double *h) {
    h[0] = 1;
    h[1] = z;
#pragma GCC unroll 16
    for (size_t k = 1; k < KG_HERMITE_TERMS; k++) { /* unrolled, so that the roots are constants */
        if (k >= terms) {
            break;
        }
        h[k + 1] = (z * h[k] - sqrt((double)k) * h[k - 1]) * (1 / sqrt((double)k + 1));
    }
}

/* The trapezoidal rule converges geometrically for a smooth curve, and errs by 1% at a kink. */
void kg_hermite_rule_fill(kg_hermite_rule *rule) {
    for (int q = 0; q < KG_CURVE_POINTS; q++) {
        const double z = CURVE_FROM + CURVE_STEP * q;
        double h[KG_HERMITE_TERMS + 1];
        hermite(z, KG_HERMITE_TERMS, h);
        for (int k = 0; k < KG_HERMITE_TERMS; k++) {
            rule->at[q].c[k] = CURVE_STEP * kg_normal_density(z) * h[k + 1];
        }
    }
}

double kg_series_at(const kg_series *series, size_t terms, double z) {
    double h[KG_HERMITE_TERMS + 1], sum = 0;
    hermite(z, terms, h);
    for (size_t k = 0; k < terms; k++) {
        sum += series->c[k] * h[k + 1];
    }
    return sum;
}

/* Takes c in `d`, and leaves the node's own d there. */
static void add_series(const kg_forecast *node, double weight, double lasting, kg_anamorphosis *sum,
                       kg_series *d) {
    const double whole = kg_component_variance(node->each, node->freedom);
    const double root = whole > 0 ? sqrt(fmin(lasting / (1 - 2 / node->freedom) / whole, 1)) : 0;
    sum->lasting += weight * root * root;
    double power = 1;
    for (int k = 0; k < KG_HERMITE_TERMS; k++) {
        sum->series.c[k] += d->c[k] *= weight;
        d->c[k] *= power *= root;
    }
}

/* The series is scaled to the node's true variance, which a kink or its end would miss a little. */
kg_mean_sd kg_add_value(const kg_hermite_rule *rule, const kg_forecast *node, double weight,
                        double lasting, kg_anamorphosis *sum, kg_series *d) {
    const kg_component *c = node->each;
    const kg_mean_sd own = kg_forecast_moments(node);
    const double sd = sqrt(kg_component_variance(c, node->freedom));
    sum->bent = kg_is_bent(c->observation);
    sum->mean += weight * own.mean;
    sum->tail += weight / node->freedom;
    *d = (kg_series){{!sum->bent}};
    for (int q = 0; sum->bent && q < KG_CURVE_POINTS; q++) {
        const double value =
            kg_to_data_units(c->observation, c->centre + sd * (CURVE_FROM + CURVE_STEP * q));
        sum->curve[q] += weight * value;
        for (int k = 0; k < KG_HERMITE_TERMS; k++) {
            d->c[k] += rule->at[q].c[k] * (value - own.mean);
        }
    }
    const double norm = kg_norm(KG_HERMITE_TERMS, d->c);
    for (int k = 0; norm > 0 && k < KG_HERMITE_TERMS; k++) {
        d->c[k] *= own.sd / norm;
    }
    add_series(node, weight, lasting, sum, d);
    return own;
}

/* A step at t has cₖ = φ(t)·hₖ₋₁(t)/√k. */
double kg_add_excess(const kg_forecast *node, double threshold, double weight, double lasting,
                     kg_anamorphosis *sum, kg_series *d) {
    const double chance = kg_forecast_above(node, threshold), t = -kg_normal_quantile(chance);
    double h[KG_HERMITE_TERMS + 1];
    hermite(isfinite(t) ? t : 0, KG_HERMITE_TERMS, h);
    const double density = kg_normal_density(t);
    for (int k = 0; k < KG_HERMITE_TERMS; k++) {
        d->c[k] = density * h[k] / sqrt(k + 1);
    }
    sum->mean += weight * chance;
    add_series(node, weight, lasting, sum, d);
    return t;
}

/* The r with Σ Cₖ²·r²ᵏ = variance. That is convex in r², so Newton's steps from 1 never overshoot.
 */
static double support_coefficient(const kg_series *series, double variance) {
    const double unit = kg_norm(KG_HERMITE_TERMS, series->c);
    double x = 1;
    for (int step = 0; unit > 0 && step < 60; step++) {
        double value = 0, slope = 0;
        for (int k = KG_HERMITE_TERMS; k-- > 0;) {
            value += pow(series->c[k] / unit, 2);
            slope = slope * x + value;
            value *= x;
        }
        const double fall = (value - variance / unit / unit) / slope;
        if (!(fall > 1e-9 * x)) {
            break;
        }
        x = fmax(x - fall, 0);
    }
    return sqrt(x);
}

/* By cubics whose slopes are held down so that they never fall (Fritsch and Carlson 1980). */
static double curve_at(const double *curve, double z) {
    const double at = fmin(fmax((z - CURVE_FROM) / CURVE_STEP, 1), KG_CURVE_POINTS - 2.001);
    const double *y = curve + (int)at, t = at - floor(at), rise = y[1] - y[0];
    const double from = fmin((y[1] - y[-1]) / 2, 3 * fmin(rise, y[0] - y[-1]));
    const double to = fmin((y[2] - y[0]) / 2, 3 * fmin(rise, y[2] - y[1]));
    return y[0] + t * (from + t * (3 * rise - 2 * from - to + t * (from + to - 2 * rise)));
}

void kg_average_of_values(const kg_anamorphosis *sum, double variance, kg_average *average) {
    *average =
        (kg_average){sum->mean, sqrt(variance), 1 / sum->tail, -INFINITY, INFINITY, false, {0}};
    if (!sum->bent || !(variance > 0)) {
        return;
    }
    const double r = support_coefficient(&sum->series, variance), rest = sqrt(1 - r * r);
    double values[KG_SHAPE_POINTS] = {0}, mean = 0;
    for (int e = -BLUR_STEPS; e <= BLUR_STEPS; e++) {
        const double weight = BLUR_STEP * kg_normal_density(BLUR_STEP * e);
        for (int q = 0; q < KG_SHAPE_POINTS; q++) {
            const double z = r * (SHAPE_FROM + SHAPE_STEP * q) + rest * BLUR_STEP * e;
            values[q] += weight * (curve_at(sum->curve, z) - sum->mean);
        }
    }
    for (int q = 0; q < KG_SHAPE_POINTS; q++) {
        mean += SHAPE_STEP * kg_normal_density(SHAPE_FROM + SHAPE_STEP * q) * values[q];
    }
    /* Over a wide region the sd is so small that the curve's own error would show. */
    const double shift = r < 0.5 ? mean : 0;
    for (int q = 0; q < KG_SHAPE_POINTS; q++) {
        average->shape[q] = (float)((values[q] - shift) / average->sd);
    }
    average->bent = true;
    average->least = sum->curve[0];
    average->most = sum->curve[KG_CURVE_POINTS - 1];
}

void kg_average_of_excesses(const kg_anamorphosis *sum, double variance, size_t count,
                            const double *levels, const double *weights, kg_average *average) {
    const double mean = sum->mean < NO_SHARE ? 0 : sum->mean > 1 - NO_SHARE ? 1 : sum->mean;
    const bool certain = mean == 0 || mean == 1 || !(variance > 0);
    *average = (kg_average){mean, certain ? 0 : sqrt(variance), INFINITY, 0, 1, true, {0}};
    const double r = support_coefficient(&sum->series, variance);
    const double rest = fmax(sqrt(1 - r * r), 1e-3);
    /* Of 1 − r², the part that is noise does even out. */
    const double sd = average->sd;
    const double allowance = END_ALLOWANCE * sd * fmax(1 - (1 - sum->lasting) / (rest * rest), 0);
    for (int q = 0; !certain && q < KG_SHAPE_POINTS; q++) {
        double share = 0;
        for (size_t i = 0; i < count; i++) {
            const double z = (r * (SHAPE_FROM + SHAPE_STEP * q) - levels[i]) / rest;
            share += weights[i] * (fabs(z) < 6 ? kg_normal_below(z) : z > 0);
        }
        share += allowance * (exp((share - 1) / sd) - exp(-share / sd));
        /* Past an end, so that the end itself is what remains of it. */
        share += share < NO_SHARE ? -2 * NO_SHARE : share > 1 - NO_SHARE ? 2 * NO_SHARE : 0;
        average->shape[q] = (float)((share - mean) / sd);
    }
}

double kg_average_at(const kg_average *average, double z) {
    double y = kg_student_from_normal(z, average->freedom) * sqrt(1 - 2 / average->freedom);
    if (average->bent) {
        const double at = (y - SHAPE_FROM) / SHAPE_STEP;
        const int q = (int)fmin(fmax(at, 0), KG_SHAPE_POINTS - 2);
        y = average->shape[q] + (at - q) * ((double)average->shape[q + 1] - average->shape[q]);
    }
    const double value = average->mean + average->sd * y;
    return value < average->least ? average->least : value > average->most ? average->most : value;
}

double kg_average_above(const kg_average *average, double value) {
    if (value < average->least || value >= average->most || average->sd == 0) {
        return average->mean > value;
    }
    double y = (value - average->mean) / average->sd;
    if (average->bent) {
        int q = 0;
        while (q < KG_SHAPE_POINTS - 2 && average->shape[q + 1] <= y) {
            q++;
        }
        const double rise = (double)average->shape[q + 1] - average->shape[q];
        const double part = rise > 0 ? (y - average->shape[q]) / rise : q ? 1e3 : -1e3;
        y = SHAPE_FROM + SHAPE_STEP * (q + part);
    }
    return kg_normal_below(
        -kg_student_to_normal(y / sqrt(1 - 2 / average->freedom), average->freedom));
}
