/* What an unknown trend adds to the mean variance.
 *
 * Given sensors S, let u = f − F_Sᵀ·Σ_SS⁻¹·k be what simple kriging leaves of a site's row f of F.
 * Universal kriging has the variance of simple kriging plus uᵀQ⁻¹u, so over the targets it adds
 *
 *     tr(Q⁻¹H),  with the information Q = F_Sᵀ·Σ_SS⁻¹·F_S, and H the mean of uuᵀ.
 *
 * These are the borders of the objective's two matrices, [Σ U; Uᵀ −Q] and [G J; Jᵀ H], so the steps
 * that condition Σ and G on a sensor keep them current too, even while Q is singular. */
#ifndef KG_DESIGN_BORDER_H
#define KG_DESIGN_BORDER_H

#include "design/sensors.h"

/* Given the existing sensors. A known mean has no terms. */
typedef struct {
    size_t terms;
    double *sides[2];   /* U and J, candidates × terms */
    double *corners[2]; /* Q and H, terms × terms and full */
    double *targets;    /* each target's u, on the scale of B's columns; NULL if not kept */

    /* With aᵢ = spread[i] + growth·√Qᵢᵢ, an entry of Q errs by at most error·aᵢ·aⱼ. */
    double error;
    double *spread;
    double growth;
    double overlap_error; /* of H, in the 2-norm */
    double negligible;    /* a quadratic form of H below this is 0 */
} kg_border;

/* Zeros for `n` candidates, but for Q, which is that of the first `existing` of the sensors. */
krigo_status kg_border_new(krigo_context *context, kg_arena *arena, const kg_sensors *sensors,
                           size_t existing, size_t n, kg_border *border);

/* Sets the limits on H, once that is the mean of uuᵀ/unit over so many targets. */
void kg_border_finish(const kg_field *field, size_t targets, double unit, kg_border *border);

/* Writes the listed rows of a side that has n, or its first `count` if `sites` is NULL. */
void kg_border_rows(const kg_border *border, size_t side, size_t n, const size_t *sites,
                    size_t count, double *rows);

/* The sweep of Q and H on a site whose diagonal entries of Σ and G are `value` and `slope`, and
 * whose rows of U and J are `u` and `j`. */
void kg_border_sweep(size_t terms, const double *u, const double *j, double value, double slope,
                     double *q, double *h);

/* A basis of the trend's coefficients. The first `rank` columns are R, with RRᵀ an inverse of Q
 * where it has one; the others span the null space, about which the sensors say nothing. */
typedef struct {
    size_t terms;
    size_t rank;
    double *basis;
    double *work;
} kg_information;

/* The caller checks the arena. */
kg_information kg_information_new(kg_arena *arena, size_t most_terms);
void kg_information_factor(kg_information *information, size_t terms, const double *q);

/* xᵀHx for that column x of the basis. */
double kg_information_form(const kg_information *information, size_t column, const double *h);

/* uᵀQ⁻¹u for a site's u, whose entries lie `stride` apart; infinite if it is undetermined. */
double kg_information_variance(const kg_information *information, const kg_field *field,
                               const double *u, size_t stride);

/* tr(Q⁻¹H), which is infinite if the trend is undetermined at some target, and its round-off. */
double kg_border_variance(const kg_border *border, const double *q, const double *h,
                          kg_information *information, double *roundoff);

#endif
