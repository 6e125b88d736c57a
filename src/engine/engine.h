/* One interface to the ways of computing with C = K + R.
 *
 * An engine knows nothing of trends, likelihoods or verdicts. It is given columns Z = [F y]
 * (n × width, column-major, in the order of the system's points) and returns quadratic forms in
 * them, from which gls.h and likelihood.h build the rest. Whatever a step returns lives in the
 * arena it was given, may borrow from its inputs, and does not change afterwards. */
#ifndef KG_ENGINE_ENGINE_H
#define KG_ENGINE_ENGINE_H

#include "krigo/engine.h"
#include "model/system.h"

typedef struct {
    size_t neighbors; /* as the user asked; 0: the engine's choice */
    int level;        /* 0 is good enough for fitting; each step up is finer and costs more */
    double seconds;   /* if not 0, a level that would take longer on one core is not worth it */
    double allowance; /* if not 0, the exact engine waits to take over: no step may take longer */
    const kg_points *probes; /* where predictions will be wanted, or NULL */

    /* Set when the plan is for `score`: the very Z that it will be given, to be taken in once. */
    const kg_columns *columns;
} kg_effort;

/* The likelihood's ingredients. The caller allocates the arrays. The parameters θ are the kernel's
 * free ones, as in kg_covariance_at_lags(), and then, if `noise_is_free`, log noise.sd. */
typedef struct {
    size_t parameter_count; /* 0: no derivatives are wanted */
    bool noise_is_free;
    double log_det;
    double *gram;      /* ZᵀC⁻¹Z, width × width, both triangles */
    double *d_log_det; /* one a parameter */
    double *d_gram;    /* one width × width matrix a parameter */
    double *information; /* ½ tr(C⁻¹ ∂ᵢC C⁻¹ ∂ⱼC), or a positive semidefinite estimate of it */
    double inverse_norm; /* ‖C⁻¹‖₁; only from a scatter */
    bool pseudo; /* set if y holds pseudo-readings, whose misfit says nothing of the scale */
} kg_score;

/* Simple kriging of each column of Z at t targets. The caller allocates the arrays. */
typedef struct {
    double *columns;  /* kᵀC⁻¹Z, t × width, column-major */
    double *variance; /* k** − kᵀC⁻¹k */
} kg_kriged;

/* A level's error, as a multiple of its difference from the next. */
typedef struct {
    double means, sds;
    bool superseded; /* the next level's means are exact, and no dearer to predict from */
} kg_extrapolation;

typedef struct {
    krigo_engine id;
    bool exact;

    /* Whether a plan fixes a basis. One that misses the field's detail takes it for noise, whereas
     * ill-suited neighbours are only less sharp. */
    bool has_basis;

    /* Why the engine cannot represent this system, as a phrase; NULL if it can. */
    const char *(*objection)(const kg_system *system);

    /* Rough seconds on one core to condition on the system and predict at `targets` places. */
    double (*cost)(const kg_system *system, size_t targets);

    /* Geometry only: orderings, neighbours, boxes. A plan serves any nearby parameters. */
    krigo_status (*plan)(krigo_context *context, kg_arena *arena, const kg_system *system,
                         const kg_effort *effort, const void **plan);

    /* Whether the system's parameters are still near the plan's. NULL if any are. */
    bool (*suits)(const void *plan, const kg_system *system);

    /* KRIGO_UNRELIABLE, here and from `factor`, if C is not numerically positive definite. */
    krigo_status (*score)(krigo_context *context, const void *plan, const kg_system *system,
                          const kg_columns *z, kg_score *score);

    /* Parameters, but no readings. */
    krigo_status (*factor)(krigo_context *context, kg_arena *arena, const void *plan,
                           const kg_system *system, const void **factor);

    /* Takes in the columns, and writes ZᵀC⁻¹Z to `gram`. */
    krigo_status (*solve)(krigo_context *context, kg_arena *arena, const void *factor,
                          const kg_columns *z, const void **solution, double *gram);

    /* The answer at a target does not depend on the other targets of the call. */
    krigo_status (*predict)(krigo_context *context, const void *solution, const kg_points *targets,
                            const kg_kriged *out);

    /* For leaving one out: C⁻¹Z (n × width) and the diagonal of C⁻¹. */
    krigo_status (*precision)(krigo_context *context, const void *solution, double *solved,
                              double *diagonal);

    /* Optional: simple kriging of each column of Z at the `hidden` readings, all of those at a
     * site, from the others. It writes their rows of `columns` (n × width), nearly exactly, in
     * about `seconds_without` on one core; that is infinite if this solution has no quick way. */
    krigo_status (*without)(krigo_context *context, const void *solution, const bool *hidden,
                            double *columns);
    double (*seconds_without)(const void *solution);

    /* Optional: the solution one level finer, reusing the work in this one. With `columns` false
     * only the variances get finer and `gram` is not written. An engine that has this lets the
     * caller of `predict` and `precision` pass NULL for either output; for one that has not, finer
     * solutions come from `plan` at the next level.
     *
     * Either way, an approximation is measured against the next level, whose error should be at
     * most about half. Above level 0, KRIGO_UNRELIABLE means that the level is beyond a fair cost.
     */
    krigo_status (*refine)(krigo_context *context, kg_arena *arena, const void *solution,
                           bool columns, const void **finer, double *gram);

    /* Approximate engines only: for the level below this solution. */
    kg_extrapolation (*extrapolation)(const void *solution);
} kg_engine;

extern const kg_engine kg_exact_engine;
extern const kg_engine kg_vecchia_engine;
extern const kg_engine kg_hilbert_engine;

#endif
