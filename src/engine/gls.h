/* Generalised least squares: from an engine's quadratic forms in Z = [F y] to the trend, and from
 * simple to universal kriging. With a known mean F has no columns, and all of this still applies.
 *
 *     kg_detrend(…, &problem->z, &data);
 *     engine->solve(…, &data.z, &solution, gram);
 *     kg_gls_new(…, &data, gram, &gls); */
#ifndef KG_ENGINE_GLS_H
#define KG_ENGINE_GLS_H

#include "engine/engine.h"
#include "model/problem.h"

/* A trend that is large beside the field would cancel the digits of ZᵀC⁻¹Z. So engines are given
 * y − Fβ₀, with β₀ from ordinary least squares, and β₀ is added back at the end. */
typedef struct {
    size_t count;
    kg_columns z;         /* [F, y − Fβ₀] */
    const double *offset; /* β₀ */
    double log_det;       /* of FᵀF */
} kg_detrended;

krigo_status kg_detrend(krigo_context *context, kg_arena *arena, size_t count, const kg_columns *z,
                        kg_detrended *data);

typedef struct {
    size_t terms;
    const double *offset; /* β₀, borrowed */
    const double *shift;  /* β − β₀ */
    const double *factor; /* lower triangular, terms × terms, with LLᵀ = FᵀC⁻¹F */
    double log_det;       /* of FᵀC⁻¹F */
    double misfit;        /* (y − Fβ)ᵀC⁻¹(y − Fβ) */
} kg_gls;

/* `gram` is an engine's for data->z. KRIGO_UNRELIABLE if FᵀC⁻¹F cannot be factored. */
krigo_status kg_gls_new(krigo_context *context, kg_arena *arena, const kg_detrended *data,
                        const double *gram, kg_gls *gls);

/* Writes β, and L⁻ᵀ, which is a root of its covariance. */
void kg_gls_coefficients(const kg_gls *gls, double *beta, double *root);

/* Notes the checks "validity" and "output" of a problem that an approximate engine has solved, and
 * reports its trend. */
krigo_status kg_gls_describe(krigo_context *context, const kg_gls *gls, krigo_engine engine,
                             const kg_problem *problem);

/* Writes out->mean (known mean included) and out->variance (the trend's uncertainty included).
 * Overwrites kriged->columns; kriged->variance may be out->variance. */
void kg_gls_predict(const kg_gls *gls, const kg_targets *targets, const kg_kriged *kriged,
                    const kg_moments *out);

/* Below this share of (C⁻¹)ᵢᵢ, what is left of Pᵢᵢ is round-off. */
#define KG_NO_PRECISION 1e-10

/* Turns an engine's `precision` into that of the bordered system, P = C⁻¹ − C⁻¹F(FᵀC⁻¹F)⁻¹FᵀC⁻¹:
 * the last column of `solved` becomes Py and `diagonal` that of P. Without reading i, its error is
 * (Py)ᵢ/Pᵢᵢ, with variance 1/Pᵢᵢ. Pᵢᵢ is set to 0 where the trend rests on reading i alone. */
void kg_gls_project(const kg_gls *gls, size_t count, double *solved, double *diagonal);

/* The field's leave-one-out mean and variance, for uncorrelated noise, from an engine's `precision`
 * (which is overwritten). Refuses a reading without which the trend is undetermined. */
krigo_status kg_gls_leave_one_out(krigo_context *context, const kg_gls *gls,
                                  const kg_problem *problem, double *solved, double *diagonal,
                                  const kg_moments *out);

#endif
