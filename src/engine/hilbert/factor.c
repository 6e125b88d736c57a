/* The matrix A: assembled from the readings' moments, factored, and solved with. */
#include "engine/hilbert/hilbert.h"

#include "numeric/dense.h"

#include <string.h>

static size_t middle_of_doubled(const kg_basis *basis) {
    const kg_lattice doubled = kg_lattice_doubled(&basis->lattice);
    return kg_lattice_size(&doubled) / 2;
}

/* cas a·cas b = cos(a − b) + sin(a + b), so ΦᵀWΦ is a Toeplitz plus a Hankel matrix of moments. */
static void assemble(const krigo_context *context, const kg_hilbert_factor *factor) {
    const kg_basis *basis = &factor->plan->basis;
    const size_t m = basis->count;
    const double *moments = factor->plan->moments + middle_of_doubled(basis);
#pragma omp parallel for schedule(dynamic, 16) num_threads(kg_threads(context))
    for (size_t j = 0; j < m; j++) {
        double *column = factor->cholesky + j * m;
        const double scale = 0.5 * (factor->roots[j] / factor->unit) / factor->unit;
        for (size_t i = j; i < m; i++) {
            const ptrdiff_t apart = basis->offsets[i] - basis->offsets[j];
            const ptrdiff_t joined = basis->offsets[i] + basis->offsets[j];
            column[i] = scale * factor->roots[i] *
                        ((moments[apart] + moments[-apart]) + (moments[joined] - moments[-joined]));
        }
        column[j] += 1;
    }
}

/* The transpose of that assembly: a variance then costs O(M) a target instead of O(M²). */
static void add_variance_waves(const kg_hilbert_factor *factor, double *table) {
    const kg_basis *basis = &factor->plan->basis;
    const size_t m = basis->count;
    double *waves = table + middle_of_doubled(basis);
    for (size_t j = 0; j < m; j++) {
        for (size_t i = j; i < m; i++) {
            const ptrdiff_t apart = basis->offsets[i] - basis->offsets[j];
            const ptrdiff_t joined = basis->offsets[i] + basis->offsets[j];
            const double share = (i == j ? 0.5 : 1) * factor->roots[i] *
                                 factor->inverse[i + j * m] * factor->roots[j];
            waves[apart] += share;
            waves[-apart] += share;
            waves[joined] += share;
            waves[-joined] -= share;
        }
    }
}

krigo_status kg_hilbert_decompose(krigo_context *context, kg_arena *arena,
                                  const kg_hilbert_plan *plan, const kg_system *system,
                                  kg_hilbert_factor *factor) {
    const size_t m = plan->basis.count;
    *factor = (kg_hilbert_factor){
        .plan = plan,
        .system = *system,
        .unit = plan->unit * (system->noise.sds ? 1 : system->noise.sd / plan->noise_sd),
        .roots = KG_NEW(arena, double, m),
        .cholesky = KG_NEW(arena, double, (m * m))};
    KG_TRY(kg_allocated(context, arena));
    kg_basis_weights(&plan->basis, system->covariance->kernel, factor->roots);
    factor->remainder = kg_basis_remainder(&plan->basis, system->covariance, factor->roots);
    for (size_t j = 0; j < m; j++) {
        factor->roots[j] = sqrt(factor->roots[j]);
    }
    assemble(context, factor);
    KG_TRY(kg_progress(context, "factoring the basis", 0));
    if (kg_cholesky(kg_threads(context), m, factor->cholesky, m) < m) {
        return KG_REFUSE(context, KRIGO_UNRELIABLE, NULL,
                         "The noise is too small beside the field for the hilbert engine to solve "
                         "in double precision. Use the vecchia or the exact engine.");
    }
    return KRIGO_OK;
}

static krigo_status invert(krigo_context *context, kg_arena *arena, kg_hilbert_factor *factor) {
    const size_t m = factor->plan->basis.count;
    factor->inverse = KG_NEW(arena, double, (m * m));
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_progress(context, "factoring the basis", 1.0 / 3));
    for (size_t j = 0; j < m; j++) {
        memcpy(factor->inverse + j * (m + 1), factor->cholesky + j * (m + 1),
               (m - j) * sizeof(double));
    }
    kg_cholesky_invert(kg_threads(context), m, factor->inverse, m);
    return KRIGO_OK;
}

krigo_status kg_hilbert_factor_new(krigo_context *context, kg_arena *arena, const void *plan,
                                   const kg_system *system, const void **factor) {
    kg_hilbert_factor *made = KG_NEW(arena, kg_hilbert_factor, 1);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_hilbert_decompose(context, arena, plan, system, made));
    KG_TRY(invert(context, arena, made));
    const kg_lattice doubled = kg_lattice_doubled(&made->plan->basis.lattice);
    made->variance = KG_NEW(arena, double, kg_lattice_size(&doubled));
    KG_TRY(kg_allocated(context, arena));
    add_variance_waves(made, made->variance);
    *factor = made;
    return KRIGO_OK;
}

/* With b = DΦᵀWZ/u, Woodbury's identity gives ZᵀC⁻¹Z = ZᵀWZ/u² − bᵀA⁻¹b. */
void kg_hilbert_regress(const krigo_context *context, const kg_hilbert_factor *factor,
                        const kg_projection *projection, double *coefficients, double *gram) {
    const size_t m = factor->plan->basis.count, width = projection->width;
    const double u = factor->unit;
    for (size_t c = 0; c < width; c++) {
        for (size_t j = 0; j < m; j++) {
            coefficients[j + c * m] =
                (factor->roots[j] / u) * (projection->onto_basis[j + c * m] / u);
        }
    }
    for (size_t i = 0; i < width * width; i++) {
        gram[i] = projection->onto_self[i] / u / u;
    }
    const int threads = kg_threads(context);
    kg_trsm(threads, KG_LEFT, KG_AS_IS, m, width, factor->cholesky, m, coefficients, m);
    kg_syrk(threads, KG_TRANSPOSED, width, m, -1, coefficients, m, 1, gram, width);
    kg_mirror_lower(width, gram, width);
    kg_trsm(threads, KG_LEFT, KG_TRANSPOSED, m, width, factor->cholesky, m, coefficients, m);
}

krigo_status kg_hilbert_solve(krigo_context *context, kg_arena *arena, const void *factor,
                              const kg_columns *z, const void **solution, double *gram) {
    const kg_hilbert_factor *f = factor;
    kg_hilbert_solution *made = KG_NEW(arena, kg_hilbert_solution, 1);
    double *coefficients = KG_NEW(arena, double, f->plan->basis.count * z->width);
    KG_TRY(kg_allocated(context, arena));
    kg_projection projection;
    KG_TRY(kg_hilbert_project(context, arena, f->plan, &f->system.points, z, &projection));
    kg_hilbert_regress(context, f, &projection, coefficients, gram);
    *made = (kg_hilbert_solution){f, *z, coefficients};
    *solution = made;
    return KRIGO_OK;
}
