/* The steps of the Hilbert-space engine.
 *
 * With Φ the basis at the readings, and the variance τ of the frequencies left out counted as
 * uncorrelated, C ≈ Φ·diag(w)·Φᵀ + R + τI. Write R + τI = u²W⁻¹ for a number u and a diagonal W
 * near 1, and D = diag(√w)/u. Everything then follows from the M × M matrix A = I + DΦᵀWΦD. */
#ifndef KG_ENGINE_HILBERT_HILBERT_H
#define KG_ENGINE_HILBERT_HILBERT_H

#include "engine/hilbert/basis.h"

/* All that is kept of the columns Z. */
typedef struct {
    size_t width;
    double *onto_basis; /* ΦᵀWZ, M × width */
    double *onto_self;  /* ZᵀWZ */
} kg_projection;

/* At other parameters W stays as it is and u scales with the noise sd, so that scoring them takes
 * no pass over the readings. */
typedef struct {
    int level;
    kg_basis_survey survey;
    kg_basis basis;
    double unit;              /* u */
    double noise_sd;          /* that it belongs to */
    double *precision;        /* W */
    double log_det_precision; /* log det W */
    double *moments;          /* Σᵢ Wᵢ·cas(ω·xᵢ) on the doubled lattice */
    kg_projection projection; /* of the effort's columns, if it had any */
} kg_hilbert_plan;

typedef struct {
    const kg_hilbert_plan *plan;
    kg_system system;
    double unit;
    double remainder; /* τ */
    double *roots;    /* √w */
    double *cholesky; /* of A */
    double *inverse;  /* the lower triangle of A⁻¹ */
    double *variance; /* the field's posterior variance, less τ, as waves of the doubled lattice */
} kg_hilbert_factor;

typedef struct {
    const kg_hilbert_factor *factor;
    kg_columns z;
    double *coefficients; /* A⁻¹DΦᵀWZ/u, M × width; times √w they are those of the kriged columns */
} kg_hilbert_solution;

/* `margins` may be NULL, to take them from the effort's probes. */
krigo_status kg_hilbert_plan_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                                 const kg_effort *effort, const double *margins,
                                 const kg_hilbert_plan **plan);

krigo_status kg_hilbert_project(krigo_context *context, kg_arena *arena,
                                const kg_hilbert_plan *plan, const kg_points *points,
                                const kg_columns *z, kg_projection *projection);

/* Sets all of *factor but `inverse` and `variance`. */
krigo_status kg_hilbert_decompose(krigo_context *context, kg_arena *arena,
                                  const kg_hilbert_plan *plan, const kg_system *system,
                                  kg_hilbert_factor *factor);

/* Writes the coefficients, and ZᵀC⁻¹Z to `gram`. */
void kg_hilbert_regress(const krigo_context *context, const kg_hilbert_factor *factor,
                        const kg_projection *projection, double *coefficients, double *gram);

/* The engine's operations. */
krigo_status kg_hilbert_factor_new(krigo_context *context, kg_arena *arena, const void *plan,
                                   const kg_system *system, const void **factor);
krigo_status kg_hilbert_solve(krigo_context *context, kg_arena *arena, const void *factor,
                              const kg_columns *z, const void **solution, double *gram);
krigo_status kg_hilbert_score(krigo_context *context, const void *plan, const kg_system *system,
                              const kg_columns *z, kg_score *score);
krigo_status kg_hilbert_predict(krigo_context *context, const void *solution,
                                const kg_points *targets, const kg_kriged *out);
krigo_status kg_hilbert_precision(krigo_context *context, const void *solution, double *solved,
                                  double *diagonal);

#endif
