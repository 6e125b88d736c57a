#include <immintrin.h>
#include <sleef.h>

enum { LANES = 4 };
typedef double vec __attribute__((vector_size(32)));
#define LANE_NUMBERS                                                                               \
    { 0, 1, 2, 3 }
#define VEC_FMA _mm256_fmadd_pd
#define VEC_SINPI Sleef_sinpid4_u05avx2
#define VEC_COSPI Sleef_cospid4_u05avx2
#define VEC_SQRT _mm256_sqrt_pd
#define VEC_MIN _mm256_min_pd

#include "numeric/simd_exp.h"

#include "numeric/simd_body.h"

const kg_simd kg_simd_avx2 = {"AVX2", evaluate};
