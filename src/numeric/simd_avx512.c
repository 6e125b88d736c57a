#include <immintrin.h>
#include <sleef.h>

enum { LANES = 8 };
typedef double vec __attribute__((vector_size(64)));
#define LANE_NUMBERS                                                                               \
    { 0, 1, 2, 3, 4, 5, 6, 7 }
#define VEC_FMA _mm512_fmadd_pd
#define VEC_SINPI Sleef_sinpid8_u05avx512f
#define VEC_COSPI Sleef_cospid8_u05avx512f
#define VEC_SQRT _mm512_sqrt_pd
#define VEC_MIN _mm512_min_pd

#include "numeric/simd_exp.h"

#include "numeric/simd_body.h"

const kg_simd kg_simd_avx512 = {"AVX-512", evaluate};
