/* The Matérn correlation ρ = 2^(1−ν)/Γ(ν)·s^ν·K_ν(s), s² = 2νq, as a table of Taylor polynomials
 * in the squared distance q. Each octave of q has eight pieces, so a piece is named by the leading
 * bits of q and evaluation needs no root, logarithm or exponential. See
 * docs/internals/kernel-error.md. */
#ifndef KG_NUMERIC_BESSEL_H
#define KG_NUMERIC_BESSEL_H

#include "base/memory.h"
#include "numeric/dd.h"

#include <string.h>

enum { KG_PIECE_TERMS = 16, KG_EXACT_TERMS = 26, KG_PIECE_SHIFT = 49 };

/* Below this q, 1 − ρ is a multiple of q^ν to within 2⁻¹⁰⁶. */
#define KG_MATERN_FLOOR 0x1p-116

/* Bounds on the absolute error of ρ at a given q. */
#define KG_MATERN_ERROR (6 * KG_UNIT)
#define KG_MATERN_EXACT_ERROR 0x1p-90

/* The three functions of q that are tabulated in doubles. */
typedef enum {
    KG_MATERN_VALUE,
    KG_MATERN_SLOPE, /* −r·∂ρ/∂r, where r² = q */
    KG_MATERN_ORDER, /* ∂ρ/∂log ν at fixed r */
    KG_MATERN_PARTS
} kg_matern_part;

typedef double kg_piece[KG_PIECE_TERMS];
typedef kg_dd kg_exact_piece[KG_EXACT_TERMS];

typedef struct {
    double nu;
    double ceiling; /* from this q on, ρ < 2⁻¹²⁰ is taken as 0 */
    kg_piece *pieces[KG_MATERN_PARTS];
    kg_exact_piece *exact;
    kg_dd gap; /* 1 − ρ at the floor */
    double order_at_floor;
} kg_matern_table;

/* For 0.05 ≤ nu ≤ 50. Fails unless the table's integral has its known value. */
krigo_status kg_matern_table_new(krigo_context *context, kg_arena *arena, double nu,
                                 const kg_matern_table **table);

/* ρ at q·2^twos; the power lets q stand for a square that would underflow. */
kg_dd kg_matern_exact(const kg_matern_table *table, kg_dd q, int twos);

/* One part at any q ≥ 0. */
double kg_matern_at(const kg_matern_table *table, kg_matern_part part, double q);

static inline uint64_t kg_bits_of(double a) {
    uint64_t bits = 0;
    memcpy(&bits, &a, sizeof bits);
    return bits;
}

static inline size_t kg_piece_of(double q) {
    return (kg_bits_of(q) - kg_bits_of(KG_MATERN_FLOOR)) >> KG_PIECE_SHIFT;
}

/* The mantissa of q less that of its piece's centre: exact, and at most 1/16 in size. */
static inline double kg_piece_offset(double q) {
    const uint64_t within = kg_bits_of(q) & ((UINT64_C(1) << KG_PIECE_SHIFT) - 1);
    return (double)(int64_t)within * 0x1p-52 - 0.0625;
}

/* Inline, so that each vector width runs the four chains of Horner's rule side by side. */
static inline double kg_piece_at(const kg_piece piece, double q) {
    typedef double quad __attribute__((vector_size(32)));
    const quad *c = (const quad *)piece;
    const double t = kg_piece_offset(q);
    const double t2 = t * t;
    const double t4 = t2 * t2;
    const quad chain = ((c[3] * t4 + c[2]) * t4 + c[1]) * t4 + c[0];
    return chain[0] + t * (chain[1] + t * chain[2] + t2 * chain[3]);
}

#endif
