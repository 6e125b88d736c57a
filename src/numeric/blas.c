/* krigo links a copy of OpenBLAS that has no threads and that nothing else in the process sees. The
 * linker sends four of its calls here (cmake/dependencies.cmake). */
#include "base/workspace.h"
#include "krigo/context.h"
#include "numeric/cpu.h"

#include <cblas.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void *__wrap_blas_memory_alloc(int purpose);
void __wrap_blas_memory_free(void *workspace);
char *__wrap_getenv(const char *name);
char *__real_getenv(const char *name);
int __wrap_dgemm_small_matrix_permit_SKYLAKEX(int a_transposed, int b_transposed, long m, long n,
                                              long k, double alpha, double beta);

/* Its own allocator has no lock in this build, and tries forever when there is no room. */
void *__wrap_blas_memory_alloc(int purpose) {
    (void)purpose;
    return kg_workspace_take();
}

void __wrap_blas_memory_free(void *workspace) { kg_workspace_give_back(workspace); }

/* Unless the user names its kernels, they go by what the CPU can do. OpenBLAS would go by the model
 * number, which a virtual machine may disguise, and 0.3.20 multiplies wrongly with Cooperlake,
 * whose kernels for doubles are otherwise SkylakeX's. */
char *__wrap_getenv(const char *name) {
    char *value = __real_getenv(name);
    if ((value && *value) || strcmp(name, "OPENBLAS_CORETYPE") != 0) {
        return value;
    }
    const kg_cpu_level level = kg_cpu();
    return level == KG_CPU_AVX512 ? "SkylakeX" : level == KG_CPU_AVX2 ? "Haswell" : NULL;
}

/* Whether a product may skip packing, which pays up to a million terms. For AB with a long inner
 * dimension and 1 to 4 rows beyond a multiple of 8, that kernel calls malloc() and never checks. */
int __wrap_dgemm_small_matrix_permit_SKYLAKEX(int a_transposed, int b_transposed, long m, long n,
                                              long k, double alpha, double beta) {
    (void)alpha, (void)beta;
    const bool allocates = !b_transposed && k >= 16 && m % 8 >= 1 && m % 8 <= 4;
    return !a_transposed && !allocates && (double)m * (double)n * (double)k <= 1e6;
}
/* NOLINTEND(bugprone-reserved-identifier) */

const char *krigo_blas_name(void) { return openblas_get_corename(); }
