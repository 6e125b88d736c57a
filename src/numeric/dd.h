/* Double-double numbers: hi + lo with |lo| ≤ ulp(hi)/2, about 106 bits.
 * The algorithms and their error bounds are those proved by Joldes, Muller and Popescu (2017) and,
 * for the root, Lefèvre et al. (2023). They need a compiler that does not contract a·b + c. */
#ifndef KG_NUMERIC_DD_H
#define KG_NUMERIC_DD_H

#include <math.h>
#include <stddef.h>

typedef struct {
    double hi, lo;
} kg_dd;

typedef enum { KG_DOUBLE, KG_EXTENDED } kg_precision;

/* Relative error of one operation on doubles, and of one sum or product below (6u²).
 * A quotient or root counts as three such operations. */
#define KG_UNIT 0x1p-53
#define KG_DD_UNIT (6 * 0x1p-106)

static inline kg_dd kg_dd_of(double a) { return (kg_dd){a, 0}; }
static inline kg_dd kg_dd_neg(kg_dd a) { return (kg_dd){-a.hi, -a.lo}; }

/* a + b and a·b without error. */
static inline kg_dd kg_two_sum(double a, double b) {
    const double sum = a + b;
    const double b_part = sum - a;
    return (kg_dd){sum, (a - (sum - b_part)) + (b - b_part)};
}

static inline kg_dd kg_two_product(double a, double b) {
    const double product = a * b;
    return (kg_dd){product, fma(a, b, -product)};
}

/* a + b without error, for |a| ≥ |b|. */
static inline kg_dd kg_ordered_sum(double a, double b) {
    const double sum = a + b;
    return (kg_dd){sum, b - (sum - a)};
}

static inline kg_dd kg_dd_add(kg_dd a, kg_dd b) {
    const kg_dd high = kg_two_sum(a.hi, b.hi);
    const kg_dd low = kg_two_sum(a.lo, b.lo);
    const kg_dd middle = kg_ordered_sum(high.hi, high.lo + low.hi);
    return kg_ordered_sum(middle.hi, middle.lo + low.lo);
}

static inline kg_dd kg_dd_sub(kg_dd a, kg_dd b) { return kg_dd_add(a, kg_dd_neg(b)); }

static inline kg_dd kg_dd_mul(kg_dd a, kg_dd b) {
    const kg_dd high = kg_two_product(a.hi, b.hi);
    return kg_ordered_sum(high.hi, high.lo + fma(a.lo, b.hi, fma(a.hi, b.lo, a.lo * b.lo)));
}

static inline kg_dd kg_dd_scale(kg_dd a, double b) {
    const kg_dd high = kg_two_product(a.hi, b);
    return kg_ordered_sum(high.hi, fma(a.lo, b, high.lo));
}

static inline kg_dd kg_dd_div(kg_dd a, kg_dd b) {
    const double quotient = a.hi / b.hi;
    const kg_dd back = kg_dd_scale(b, quotient);
    return kg_ordered_sum(quotient, ((a.hi - back.hi) + (a.lo - back.lo)) / b.hi);
}

/* For a > 0. It has no branch, so that a loop of them is vectorised. */
static inline kg_dd kg_dd_positive_sqrt(kg_dd a) {
    const double root = sqrt(a.hi);
    return kg_ordered_sum(root, (a.lo + fma(-root, root, a.hi)) / (2 * root));
}

static inline kg_dd kg_dd_sqrt(kg_dd a) { return a.hi == 0 ? a : kg_dd_positive_sqrt(a); }

/* a·2^power. */
static inline kg_dd kg_dd_ldexp(kg_dd a, int power) {
    return (kg_dd){ldexp(a.hi, power), ldexp(a.lo, power)};
}

/* Relative error at most 4·KG_DD_UNIT, for −660 < a < 709; below that, it underflows gradually. */
kg_dd kg_dd_exp(kg_dd a);

/* A few numbers, laid out for vector instructions. */
enum { KG_DD_RUN = 32 };
typedef struct {
    double hi[KG_DD_RUN], lo[KG_DD_RUN];
} kg_dd_run;

static inline kg_dd kg_run_get(const kg_dd_run *run, size_t i) {
    return (kg_dd){run->hi[i], run->lo[i]};
}

static inline void kg_run_set(kg_dd_run *run, size_t i, kg_dd a) {
    run->hi[i] = a.hi;
    run->lo[i] = a.lo;
}

/* Replaces the first `count`, which are within ±660, by just what kg_dd_exp() gives. */
void kg_dd_exp_run(size_t count, kg_dd_run *a);

typedef struct {
    kg_dd sine, cosine;
} kg_dd_angle;

/* Of an angle in units of which `turn` make a full circle. Each has a relative error of at most
 * 8·KG_DD_UNIT, is exact at quarter turns, and is the same for angles whole turns apart. */
kg_dd_angle kg_dd_sincos(kg_dd angle, double turn);

/* Error at most 16·KG_DD_UNIT·max(1, |log a|), for a > 0. */
kg_dd kg_dd_log(kg_dd a);

#endif
