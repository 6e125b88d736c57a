/* The distribution of an average of curved functions of a Gaussian field, by the discrete Gaussian
 * model (Matheron 1976). With hₖ the orthonormal Hermite polynomials, let node i give
 * gᵢ(Z) = Σ cᵢₖ·hₖ(Z). A share ρᵢ of Z's variance outlasts the averaging, and has the correlations
 * R. Then by Mehler's formula the average has exactly the variance
 *
 *     Σₖ Σᵢⱼ dᵢₖ·dⱼₖ·Rᵢⱼᵏ,    where dᵢₖ = wᵢ·cᵢₖ·√ρᵢᵏ.
 *
 * Its quantiles are taken from G(Y) = E[Σ wᵢ·gᵢ(Z) | Y], for a standard normal Y with the
 * correlation r to Z that gives G that variance. That is exact for a straight g, and for a point.
 */
#ifndef KG_ANALYSIS_AVERAGES_ANAMORPHOSIS_H
#define KG_ANALYSIS_AVERAGES_ANAMORPHOSIS_H

#include "posterior/mixture/forecast.h"

enum { KG_HERMITE_TERMS = 16, KG_CURVE_POINTS = 33, KG_SHAPE_POINTS = 41 };

/* Terms 1 to KG_HERMITE_TERMS. */
typedef struct {
    double c[KG_HERMITE_TERMS];
} kg_series;

/* The weight of each point of a curve in each term. */
typedef struct {
    kg_series at[KG_CURVE_POINTS];
} kg_hermite_rule;

void kg_hermite_rule_fill(kg_hermite_rule *rule);

/* Σ cₖ·hₖ(z) over so many terms. */
double kg_series_at(const kg_series *series, size_t terms, double z);

/* Σ wᵢ·gᵢ. Start from zero. */
typedef struct {
    double mean;
    double tail;    /* Σ wᵢ/νᵢ, of the forecasts' degrees of freedom */
    double lasting; /* Σ wᵢ·ρᵢ */
    kg_series series;
    double curve[KG_CURVE_POINTS];
    bool bent;
} kg_anamorphosis;

/* Each adds a node, whose forecast has one component, and writes its d. The first takes its value,
 * and returns its moments. The second takes whether that exceeds `threshold`, and returns the Z at
 * which it does. `lasting` is the variance that outlasts the averaging, as a squared scale. */
kg_mean_sd kg_add_value(const kg_hermite_rule *rule, const kg_forecast *node, double weight,
                        double lasting, kg_anamorphosis *sum, kg_series *d);
double kg_add_excess(const kg_forecast *node, double threshold, double weight, double lasting,
                     kg_anamorphosis *sum, kg_series *d);

/* mean + sd·shape(Y), held between `least` and `most`; Y is a t with variance 1. */
typedef struct {
    double mean, sd, freedom;
    double least, most;
    bool bent; /* else the shape is Y itself */
    float shape[KG_SHAPE_POINTS];
} kg_average;

/* Those two sums, given the variance of their averages. The second needs each node's Z and weight.
 */
void kg_average_of_values(const kg_anamorphosis *sum, double variance, kg_average *average);
void kg_average_of_excesses(const kg_anamorphosis *sum, double variance, size_t count,
                            const double *levels, const double *weights, kg_average *average);

/* Its quantile at the level kg_normal_below(z), and its chance of exceeding a value. */
double kg_average_at(const kg_average *average, double z);
double kg_average_above(const kg_average *average, double value);

#endif
