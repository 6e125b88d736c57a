/* Two lanes, which the compiler maps to whatever every CPU of the architecture has. */
#include "numeric/simd.h"

#include <math.h>
#include <sleef.h>

enum { LANES = 2 };
typedef double vec __attribute__((vector_size(16)));
#define LANE_NUMBERS                                                                               \
    { 0, 1 }

#define LANE_BY_LANE(name, function)                                                               \
    static inline vec name(vec a) { return (vec){function(a[0]), function(a[1])}; }
LANE_BY_LANE(each_sinpi, Sleef_sinpi_u05)
LANE_BY_LANE(each_cospi, Sleef_cospi_u05)
LANE_BY_LANE(each_sqrt, sqrt)

static inline vec smaller(vec a, vec b) {
    return (vec){a[0] < b[0] ? a[0] : b[0], a[1] < b[1] ? a[1] : b[1]};
}

#if defined(__SSE2__) || defined(__aarch64__)
#define VEC_EXP Sleef_expd2_u10
#else
LANE_BY_LANE(each_exp, Sleef_exp_u10)
#define VEC_EXP each_exp
#endif
#define VEC_SINPI each_sinpi
#define VEC_COSPI each_cospi
#define VEC_SQRT each_sqrt
#define VEC_MIN smaller

static inline void decays_of(const vec *s, vec *out) {
    for (int v = 0; v < KG_IN_STEP; v++) {
        out[v] = VEC_EXP(-s[v]);
    }
}

#include "numeric/simd_body.h"

const kg_simd kg_simd_portable = {"portable", evaluate};
