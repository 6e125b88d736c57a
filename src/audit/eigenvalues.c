#include "audit/eigenvalues.h"

#include "base/random.h"
#include "numeric/wide.h"

krigo_status kg_eigenvalues_new(krigo_context *context, kg_arena *arena, size_t n, const double *k,
                                kg_eigenvalues *spectrum) {
    *spectrum = (kg_eigenvalues){context,
                                 n,
                                 k,
                                 KG_NEW(arena, double, n),
                                 KG_NEW(arena, double, n *n),
                                 KG_NEW(arena, double, 2 * n)};
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < n; i++) {
        spectrum->scale[i] = 1;
    }
    return KRIGO_OK;
}

void kg_eigenvalues_load(const kg_eigenvalues *spectrum, double shift) {
    const size_t n = spectrum->n;
    for (size_t j = 0; j < n; j++) {
        for (size_t i = j; i < n; i++) {
            spectrum->factor[i + j * n] =
                spectrum->k[i + j * n] * spectrum->scale[i] * spectrum->scale[j];
        }
        spectrum->factor[j + j * n] += shift;
    }
}

krigo_status kg_eigenvalues_above(const kg_eigenvalues *spectrum, double shift, bool *definite) {
    kg_eigenvalues_load(spectrum, shift);
    size_t reached = 0;
    KG_TRY(kg_wide_cholesky(spectrum->context, spectrum->n,
                            (kg_wide){spectrum->factor, NULL, spectrum->n}, &reached));
    *definite = reached == spectrum->n;
    return KRIGO_OK;
}

static double normalise(size_t n, double *x) {
    const double norm = kg_norm(n, x);
    for (size_t i = 0; norm > 0 && i < n; i++) {
        x[i] /= norm;
    }
    return norm;
}

static void start_vector(size_t n, double *x) {
    kg_random random = kg_random_new(0, 0);
    for (size_t i = 0; i < n; i++) {
        x[i] = kg_random_normal(&random);
    }
    normalise(n, x);
}

double kg_eigenvalues_norm(const kg_eigenvalues *spectrum) {
    const size_t n = spectrum->n;
    double *x = spectrum->work;
    double *scaled = spectrum->work + n;
    start_vector(n, x);
    double norm = 0;
    for (int step = 0; step < 12; step++) {
        for (size_t i = 0; i < n; i++) {
            scaled[i] = x[i] * spectrum->scale[i];
        }
        kg_gemv(kg_threads(spectrum->context), KG_TRANSPOSED, n, n, 1, spectrum->k, n, scaled, 0,
                x);
        for (size_t i = 0; i < n; i++) {
            x[i] *= spectrum->scale[i];
        }
        norm = normalise(n, x);
    }
    return norm;
}

double kg_eigenvalues_least(const kg_eigenvalues *spectrum, int steps, double *vector) {
    const size_t n = spectrum->n;
    start_vector(n, vector);
    double growth = 1;
    for (int step = 0; step < steps; step++) {
        kg_cholesky_solve(1, n, 1, spectrum->factor, n, vector, n);
        growth = normalise(n, vector);
    }
    return 1 / growth;
}
