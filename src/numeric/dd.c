#include "numeric/dd.h"

#include "numeric/dense.h"

#include <stdint.h>
#include <string.h>

static const kg_dd two_pi = {0x1.921fb54442d18p+2, 0x1.1a62633145c07p-52};
static const double log_two[3] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56,
                                  0x1.7b57a079a1934p-111};
static const kg_dd inverse_factorial[30] = {{0x1p+0, 0},
                                            {0x1p+0, 0},
                                            {0x1p-1, 0},
                                            {0x1.5555555555555p-3, 0x1.5555555555555p-57},
                                            {0x1.5555555555555p-5, 0x1.5555555555555p-59},
                                            {0x1.1111111111111p-7, 0x1.1111111111111p-63},
                                            {0x1.6c16c16c16c17p-10, -0x1.f49f49f49f49fp-65},
                                            {0x1.a01a01a01a01ap-13, 0x1.a01a01a01a01ap-73},
                                            {0x1.a01a01a01a01ap-16, 0x1.a01a01a01a01ap-76},
                                            {0x1.71de3a556c734p-19, -0x1.c154f8ddc6cp-73},
                                            {0x1.27e4fb7789f5cp-22, 0x1.cbbc05b4fa99ap-76},
                                            {0x1.ae64567f544e4p-26, -0x1.c062e06d1f209p-80},
                                            {0x1.1eed8eff8d898p-29, -0x1.2aec959e14c06p-83},
                                            {0x1.6124613a86d09p-33, 0x1.f28e0cc748ebep-87},
                                            {0x1.93974a8c07c9dp-37, 0x1.05d6f8a2efd1fp-92},
                                            {0x1.ae7f3e733b81fp-41, 0x1.1d8656b0ee8cbp-97},
                                            {0x1.ae7f3e733b81fp-45, 0x1.1d8656b0ee8cbp-101},
                                            {0x1.952c77030ad4ap-49, 0x1.ac981465ddc6cp-103},
                                            {0x1.6827863b97d97p-53, 0x1.eec01221a8b0bp-107},
                                            {0x1.2f49b46814157p-57, 0x1.2650f61dbdcb4p-112},
                                            {0x1.e542ba4020225p-62, 0x1.ea72b4afe3c2fp-120},
                                            {0x1.71b8ef6dcf572p-66, -0x1.d043ae40c4647p-120},
                                            {0x1.0ce396db7f853p-70, -0x1.aebcdbd20331cp-124},
                                            {0x1.761b41316381ap-75, -0x1.3423c7d91404fp-130},
                                            {0x1.f2cf01972f578p-80, -0x1.9ada5fcc1ab14p-135},
                                            {0x1.3f3ccdd165fa9p-84, -0x1.58ddadf344487p-139},
                                            {0x1.88e85fc6a4e5ap-89, -0x1.71c37ebd1654p-143},
                                            {0x1.d1ab1c2dccea3p-94, 0x1.054d0c78aea14p-149},
                                            {0x1.0a18a2635085dp-98, 0x1.b9e2e28e1aa54p-153},
                                            {0x1.259f98b4358adp-103, 0x1.eaf8c39dd9bc5p-157}};

/* Σ x^j/(first + j·step)! over j < count. Terms from `precise` on are below 2⁻⁵⁴ of the sum, so
 * doubles serve for them. */
KG_WITH_FMA_IF_PRESENT static kg_dd taylor(kg_dd x, int first, int step, int precise, int count) {
    double tail = 0;
    for (int j = count - 1; j >= precise; j--) {
        tail = tail * x.hi + inverse_factorial[first + j * step].hi;
    }
    kg_dd sum = kg_dd_of(tail);
    for (int j = precise - 1; j >= 0; j--) {
        sum = kg_dd_add(kg_dd_mul(sum, x), inverse_factorial[first + j * step]);
    }
    return sum;
}

/* The terms of the exponential's series, for taylor(). */
enum { EXP_PRECISE = 14, EXP_COUNT = 23 };

/* a − twos·log 2. */
static inline kg_dd less_twos(kg_dd a, double twos) {
    kg_dd rest = kg_dd_sub(a, kg_two_product(twos, log_two[0]));
    rest = kg_dd_sub(rest, kg_two_product(twos, log_two[1]));
    return kg_dd_sub(rest, kg_dd_of(twos * log_two[2]));
}

kg_dd kg_dd_exp(kg_dd a) {
    if (a.hi < -745) {
        return kg_dd_of(0);
    }
    const double twos = rint(a.hi / log_two[0]);
    return kg_dd_ldexp(taylor(less_twos(a, twos), 0, 1, EXP_PRECISE, EXP_COUNT), (int)twos);
}

/* Each step of Horner's rule is taken for the whole run, so that none waits for the last. */
KG_WITH_FMA_IF_PRESENT static void exp_run(size_t count, kg_dd_run *a) {
    const double rounder = 0x1.8p52; /* a sum with it keeps only whole numbers */
    double twos[KG_DD_RUN];
    kg_dd_run x;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        twos[i] = (a->hi[i] / log_two[0] + rounder) - rounder;
        kg_run_set(&x, i, less_twos(kg_run_get(a, i), twos[i]));
        kg_run_set(a, i, kg_dd_of(0));
    }
    for (int j = EXP_COUNT - 1; j >= EXP_PRECISE; j--) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            a->hi[i] = a->hi[i] * x.hi[i] + inverse_factorial[j].hi;
        }
    }
    for (int j = EXP_PRECISE - 1; j >= 0; j--) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            kg_run_set(
                a, i,
                kg_dd_add(kg_dd_mul(kg_run_get(a, i), kg_run_get(&x, i)), inverse_factorial[j]));
        }
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = (uint64_t)(1023 + (int)twos[i]) << 52;
        double power = 0;
        memcpy(&power, &bits, sizeof power);
        a->hi[i] *= power;
        a->lo[i] *= power;
    }
}

void kg_dd_exp_run(size_t count, kg_dd_run *a) { exp_run(count, a); }

/* With y = log(m) in doubles and δ = m·exp(−y) − 1, log m = y + δ − δ²/2. */
kg_dd kg_dd_log(kg_dd a) {
    const int twos = ilogb(a.hi);
    const kg_dd mantissa = kg_dd_ldexp(a, -twos);
    const double guess = log(mantissa.hi);
    const kg_dd delta = kg_dd_sub(kg_dd_mul(mantissa, kg_dd_exp(kg_dd_of(-guess))), kg_dd_of(1));
    const kg_dd step = kg_dd_sub(delta, kg_dd_of(delta.hi * delta.hi / 2));
    return kg_dd_add(kg_dd_scale((kg_dd){log_two[0], log_two[1]}, twos),
                     kg_dd_add(kg_dd_of(guess), step));
}

kg_dd_angle kg_dd_sincos(kg_dd angle, double turn) {
    /* Remainders are exact, so whole turns and quarter turns cost no accuracy. */
    int quarters = 0;
    const kg_dd within = kg_two_sum(remainder(angle.hi, turn), remainder(angle.lo, turn));
    const kg_dd rest = kg_two_sum(remquo(within.hi, turn / 4, &quarters), within.lo);
    const kg_dd x = kg_dd_mul(kg_dd_div(rest, kg_dd_of(turn)), two_pi);
    const kg_dd square = kg_dd_neg(kg_dd_mul(x, x));
    const kg_dd sine = kg_dd_mul(x, taylor(square, 1, 2, 8, 14));
    const kg_dd cosine = taylor(square, 0, 2, 9, 15);
    switch ((quarters % 4 + 4) % 4) {
    case 0:
        return (kg_dd_angle){sine, cosine};
    case 1:
        return (kg_dd_angle){cosine, kg_dd_neg(sine)};
    case 2:
        return (kg_dd_angle){kg_dd_neg(sine), kg_dd_neg(cosine)};
    default:
        return (kg_dd_angle){kg_dd_neg(cosine), sine};
    }
}
