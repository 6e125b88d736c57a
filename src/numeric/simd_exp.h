/* exp(−s) for 0 ≤ s ≤ KG_LAST_DECAY, within 2u, for the widths that have a fused multiply-add. On
 * that range it needs no special cases, and inlined it halves a kernel's time. The file that
 * includes this one first defines `vec` and VEC_FMA. docs/internals/kernel-error.md counts the
 * roundings. */
#include "numeric/simd.h"

#include <stdint.h>

/* The vectors go in step, since one alone would wait on each of its own operations. */
static inline __attribute__((always_inline)) void decays_of(const vec *s, vec *out) {
    typedef uint64_t bits __attribute__((vector_size(sizeof(vec))));
    static const double taylor[] = {1.0 / 479001600,
                                    1.0 / 39916800,
                                    1.0 / 3628800,
                                    1.0 / 362880,
                                    1.0 / 40320,
                                    1.0 / 5040,
                                    1.0 / 720,
                                    1.0 / 120,
                                    1.0 / 24,
                                    1.0 / 6,
                                    1.0 / 2,
                                    1,
                                    1};
    const vec zero = {0};
    vec shifted[KG_IN_STEP], r[KG_IN_STEP], sum[KG_IN_STEP];
    for (int v = 0; v < KG_IN_STEP; v++) {
        /* −s = k·log 2 + r. The sum leaves the whole number k in the last bits of `shifted`. */
        shifted[v] = VEC_FMA(s[v], -0x1.71547652b82fep0 - zero, 0x1.8p52 - zero);
        const vec k = shifted[v] - 0x1.8p52;
        r[v] = VEC_FMA(k, -0x1.abc9e3b39803fp-56 - zero,
                       VEC_FMA(k, -0x1.62e42fefa39efp-1 - zero, -s[v]));
        sum[v] = 1.0 / 6227020800 - zero;
    }
#pragma GCC unroll 13
    for (int power = 0; power < 13; power++) {
        for (int v = 0; v < KG_IN_STEP; v++) {
            sum[v] = VEC_FMA(sum[v], r[v], taylor[power] - zero);
        }
    }
    for (int v = 0; v < KG_IN_STEP; v++) {
        out[v] = (vec)((bits)sum[v] + ((bits)shifted[v] << 52));
    }
}
