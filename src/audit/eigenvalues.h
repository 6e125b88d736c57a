/* Questions about a symmetric matrix's eigenvalues that Cholesky factorisations can answer. */
#ifndef KG_AUDIT_EIGENVALUES_H
#define KG_AUDIT_EIGENVALUES_H

#include "base/memory.h"

/* The matrix S = diag(scale)·K·diag(scale), with room to factor it. */
typedef struct {
    krigo_context *context;
    size_t n;
    const double *k; /* both triangles */
    double *scale;
    double *factor; /* n × n */
    double *work;   /* 2n */
} kg_eigenvalues;

krigo_status kg_eigenvalues_new(krigo_context *context, kg_arena *arena, size_t n, const double *k,
                                kg_eigenvalues *spectrum);

/* Writes S + shift·I into `factor`. */
void kg_eigenvalues_load(const kg_eigenvalues *spectrum, double shift);

/* Whether S + shift·I has a Cholesky factor, which is then left in `factor`. */
krigo_status kg_eigenvalues_above(const kg_eigenvalues *spectrum, double shift, bool *definite);

/* ‖S‖₂, by power iteration. */
double kg_eigenvalues_norm(const kg_eigenvalues *spectrum);

/* The least eigenvalue of the matrix last factored, and its unit vector, by inverse iteration. */
double kg_eigenvalues_least(const kg_eigenvalues *spectrum, int steps, double *vector);

#endif
