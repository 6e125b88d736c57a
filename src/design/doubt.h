/* The doubt about a limit: p(1 − p), for the chance p that a target exceeds it.
 *
 * Let a = Φ⁻¹(p), and let new readings leave a share r of the target's variance. Whatever they will
 * read, the doubt that they leave is expected to be Φ₂(a, −a; r − 1) (Chevalier et al. 2014), or
 *
 *     f(r) = ∫₀^√r h(y²) dy,   with h(z) = exp(−a²/(2 − z)) / (π·√(2 − z)).
 *
 * With Σ the covariance of the new readings and b their covariance with the target, over its sd,
 * r = 1 − bᵀΣ⁻¹b. Both are given the existing readings, which determine any trend. The merit of a
 * design is the mean of f(1) − f(r) over the targets.
 *
 *     doubt          these quantities, and the course of one design
 *     doubt_merit    the gain of every candidate
 *     doubt_assess   the course on the whole network, with its round-off */
#ifndef KG_DESIGN_DOUBT_H
#define KG_DESIGN_DOUBT_H

#include "design/objective.h"

#include <math.h>

/* h is analytic and below 1 out to z = 2 for every a, so each further term of its Chebyshev
 * interpolant divides the error by 3 + √8. With these, f is right to KG_CURVE_ERROR. */
enum { KG_CURVE_TERMS = 12 };
#define KG_CURVE_ERROR 2e-10

/* f(r)/√r as a polynomial, from its constant term up. */
typedef struct {
    double terms[KG_CURVE_TERMS];
} kg_curve;

kg_curve kg_curve_of(double chance);

static inline double kg_doubt_left(const kg_curve *curve, double share) {
    const double r = share > 0 ? share : 0;
    double sum = curve->terms[KG_CURVE_TERMS - 1];
#pragma GCC unroll 16
    for (int j = KG_CURVE_TERMS - 2; j >= 0; j--) {
        sum = sum * r + curve->terms[j];
    }
    return sqrt(r) * sum;
}

/* One model's candidates, given the existing readings. Σ is `sigma` plus trend·trendᵀ. */
typedef struct kg_doubt {
    const kg_gram *sigma;
    size_t terms;
    const double *trend; /* n × terms */
    kg_sensors existing;
    kg_information information;
    double trend_spread; /* a row of `trend` adds its norm times this to a site's s (sensors.h) */

    /* Of the targets that were last reached. */
    size_t targets;
    double *cross;    /* b, n × targets */
    kg_curve *curves; /* each times the target's weight */
    double *scale;    /* s² over the target's variance */
} kg_doubt;

/* Sets `sigma` too, which it borrows. There is room for so many targets at a time. */
krigo_status kg_doubt_new(krigo_context *context, kg_arena *arena, const kg_network *network,
                          const kg_field *field, size_t room, kg_gram *sigma, kg_doubt *doubt);

/* Takes the `count` sites from `first` on as the targets, with weights of 1. `field` is that of the
 * same model, on any sites. */
krigo_status kg_doubt_reach(krigo_context *context, kg_doubt *doubt, const kg_field *field,
                            size_t first, size_t count);

/* The block of Σ at the listed candidates, or the first ones; `shift` as in kg_gram_block(). */
void kg_doubt_block(const kg_doubt *doubt, const size_t *sites, size_t count, double shift,
                    double *block, double *work);

/* Factors such a block into `root`, as if those that `failed` told nothing, and writes their rows
 * of b times its inverse into `learnt` (targets × count). False if it is singular. */
bool kg_doubt_whiten(int threads, const kg_doubt *doubt, const size_t *sites, size_t count,
                     const bool *failed, const double *block, double *root, double *learnt);

#endif
