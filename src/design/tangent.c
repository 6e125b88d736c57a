/* The convex relaxation of the mean variance, in which site v's noise variance is divided by xᵥ.
 *
 * Split Σ = C + N, with C positive semidefinite and N diagonal. For a target with covariances b,
 * any vector λ and any set A,
 *
 *     b_Aᵀ·Σ_AA⁻¹·b_A ≤ λᵀCλ + Σ over A of (b − Cλ)ᵥ²/Nᵥ,
 *
 * so errors in λ cost tightness only. The tangent at x has λ = (C + N/x)⁻¹b.
 *
 * An unknown trend constrains the kriging weights. With any Lagrange multipliers μ, what A removes
 * is at most the above for b − Uμ in place of b, plus 2uᵀμ + μᵀQμ for the target's u. */
#include "design/bound.h"

#include "numeric/dense.h"

#include <math.h>
#include <string.h>

struct kg_tangent {
    const kg_part *part;
    double *c;
    double *noise;
    double *spread; /* √Cᵥᵥ */
    bool usable;    /* N is positive */

    /* Room for the trend's multipliers. */
    double *solved; /* n × terms */
    double *q;
    double *multipliers[2]; /* terms × targets */
    kg_information *information;
};

/* The least eigenvalue of Σ less the stated noise, in units of Σ's diagonal. */
static krigo_status least_eigenvalue(krigo_context *context, kg_arena *scratch,
                                     const kg_gram *sigma, const double *c, double *least) {
    const size_t n = sigma->n;
    double *scaled = KG_NEW(scratch, double, n *n);
    double *values = KG_NEW(scratch, double, n);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t j = 0; j < n; j++) {
        for (size_t i = j; i < n; i++) {
            scaled[i + j * n] =
                c[i + j * n] / (sqrt(sigma->diagonal[i]) * sqrt(sigma->diagonal[j]));
        }
    }
    KG_TRY(kg_eigen(context, n, scaled, n, false, values));
    *least = values[0] - kg_backward_error(0, n) * fmax(values[n - 1], -values[0]);
    return KRIGO_OK;
}

/* N takes the stated noise and as much of C as leaves it semidefinite, such as a nugget. */
krigo_status kg_tangent_new(krigo_context *context, kg_arena *arena, const kg_field *field,
                            const kg_part *part, kg_tangent **tangent) {
    const kg_gram *sigma = &part->sigma;
    const size_t n = sigma->n;
    const size_t p = part->border.terms;
    const kg_information information = kg_information_new(arena, p);
    kg_tangent made = {
        part,
        KG_NEW(arena, double, n *n),
        KG_NEW(arena, double, n),
        KG_NEW(arena, double, n),
        true,
        KG_NEW(arena, double, n *p),
        KG_NEW(arena, double, p *p),
        {KG_NEW(arena, double, p * part->width), KG_NEW(arena, double, p * part->width)},
        KG_COPY(arena, kg_information, &information, 1)};
    KG_TRY(kg_allocated(context, arena));
    kg_gram_block(sigma, NULL, n, -kg_gram_slack(sigma, n), made.c, &(double){0});
    for (size_t v = 0; v < n; v++) {
        made.noise[v] = kg_noise_variance(&field->system.noise, v);
        made.c[v + v * n] -= made.noise[v];
        made.usable &= sigma->diagonal[v] > 0;
    }
    double least = 0;
    if (made.usable) {
        KG_TRY(least_eigenvalue(context, arena, sigma, made.c, &least));
    }
    for (size_t v = 0; v < n; v++) {
        made.noise[v] += least * sigma->diagonal[v];
        made.c[v + v * n] -= least * sigma->diagonal[v];
        made.spread[v] = sqrt(fabs(made.c[v + v * n]));
        made.usable &= made.noise[v] > 0;
    }
    *tangent = KG_COPY(arena, kg_tangent, &made, 1);
    return kg_allocated(context, arena);
}

/* The best μ at x, (UᵀD⁻¹U + Q)⁻¹(UᵀD⁻¹b − u), from the factor of D = C + N/x. */
static const double *multipliers(int threads, const kg_tangent *tangent, const double *factor) {
    const kg_part *part = tangent->part;
    const kg_border *border = &part->border;
    const size_t n = part->sigma.n;
    const size_t t = part->width;
    const size_t p = border->terms;
    kg_information *information = tangent->information;
    double *solved = memcpy(tangent->solved, border->sides[0], n * p * sizeof *solved);
    double *q = memcpy(tangent->q, border->corners[0], p * p * sizeof *q);
    double *mu = tangent->multipliers[0];
    double *half = tangent->multipliers[1];
    kg_cholesky_solve(threads, n, p, factor, n, solved, n);
    kg_gemm(threads, KG_TRANSPOSED, KG_AS_IS, p, p, n, 1, border->sides[0], n, solved, n, 1, q, p);
    kg_information_factor(information, p, q);
    for (size_t j = 0; j < t; j++) {
        for (size_t c = 0; c < p; c++) {
            mu[c + j * p] = border->targets[j + c * t];
        }
    }
    const size_t r = information->rank;
    kg_gemm(threads, KG_TRANSPOSED, KG_AS_IS, p, t, n, 1, solved, n, part->targets, n, -1, mu, p);
    kg_gemm(threads, KG_TRANSPOSED, KG_AS_IS, r, t, p, 1, information->basis, p, mu, p, 0, half, p);
    kg_gemm(threads, KG_AS_IS, KG_AS_IS, p, t, r, 1, information->basis, p, half, p, 0, mu, p);
    return mu;
}

/* 2uᵀμ + μᵀQμ for target j, raised by the first-order round-off of all that involves its μ. */
static double trend_term(const kg_part *part, size_t j, const double *mu) {
    const kg_border *border = &part->border;
    const size_t p = border->terms;
    const double *q = border->corners[0];
    double term = 0;
    double size = 0;
    for (size_t c = 0; c < p; c++) {
        term += mu[c] * (2 * border->targets[j + c * part->width] + kg_dot(p, q + c * p, mu));
        size += fabs(mu[c]) * (border->spread[c] + sqrt(q[c + c * p]));
    }
    return term + kg_backward_error(border->error, part->sigma.n) * size * size;
}

void kg_tangent_step(int threads, const kg_tangent *tangent, const double *x, double share,
                     double *work, kg_majorant *sum) {
    const kg_part *part = tangent->part;
    const size_t n = part->sigma.n;
    const size_t t = part->width;
    double *lambda = work;
    double *fitted = work + n * t; /* first the factor of C + N/x, then Cλ */
    memcpy(fitted, tangent->c, n * n * sizeof *fitted);
    for (size_t v = 0; v < n; v++) {
        fitted[v + v * n] += tangent->noise[v] / x[v];
    }
    if (!tangent->usable || kg_cholesky(threads, n, fitted, n) < n) {
        sum->constant = INFINITY;
        return;
    }
    memcpy(lambda, part->targets, n * t * sizeof *lambda);
    const size_t p = part->border.terms;
    const double *u = part->border.sides[0];
    const double *mu = multipliers(threads, tangent, fitted);
    kg_gemm(threads, KG_AS_IS, KG_AS_IS, n, t, p, -1, u, n, mu, p, 1, lambda, n);
    kg_cholesky_solve(threads, n, t, fitted, n, lambda, n);
    kg_gemm(threads, KG_AS_IS, KG_AS_IS, n, t, n, 1, tangent->c, n, lambda, n, 0, fitted, n);
    const double gamma = kg_backward_error(0, n + t);
    const double scale = share * part->unit * (1 + gamma);
    for (size_t j = 0; j < t; j++) {
        const double *b = part->targets + j * n;
        const double size = sqrt(kg_sensitivity(n, 1, lambda + j * n, tangent->spread));
        sum->constant += scale * (kg_dot(n, lambda + j * n, fitted + j * n) + gamma * size * size);
        sum->constant += share * part->unit * trend_term(part, j, mu + j * p);
        kg_gemv(1, KG_AS_IS, n, p, 1, u, n, mu + j * p, 1, fitted + j * n);
        for (size_t v = 0; v < n; v++) {
            const double miss = fabs(b[v] - fitted[v + j * n]) + gamma * size * tangent->spread[v];
            sum->weights[v] += scale * (miss / tangent->noise[v] * miss);
        }
    }
}
