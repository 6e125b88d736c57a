/* exp(x) for −KG_LAST_DECAY ≤ x ≤ 0, within 2u, for the widths that have a fused multiply-add. On
 * that range it needs no special cases, and inlined it saves a third of a kernel's time. The file
 * that includes this one first defines `vec` and VEC_FMA. docs/kernel-error.md counts the
 * roundings.
 */
#include <stdint.h>

static inline __attribute__((always_inline)) vec decay_exp(vec x) {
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

    /* x = k·log 2 + r. The sum leaves the whole number k in the last bits of `shifted`. */
    const vec shifted = VEC_FMA(x, 0x1.71547652b82fep0 - zero, 0x1.8p52 - zero);
    const vec k = shifted - 0x1.8p52;
    const vec r =
        VEC_FMA(k, -0x1.abc9e3b39803fp-56 - zero, VEC_FMA(k, -0x1.62e42fefa39efp-1 - zero, x));
    vec sum = 1.0 / 6227020800 - zero;
#pragma GCC unroll 13
    for (int power = 0; power < 13; power++) {
        sum = VEC_FMA(sum, r, taylor[power] - zero);
    }
    return (vec)((bits)sum + ((bits)shifted << 52));
}
