/* krigo links a copy of OpenBLAS that has no threads and that nothing else in the process sees. The
 * linker sends three of its calls here (cmake/dependencies.cmake). */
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
/* NOLINTEND(bugprone-reserved-identifier) */

const char *krigo_blas_name(void) { return openblas_get_corename(); }
