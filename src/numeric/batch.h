/* Small dense systems, KG_LANES at a time: one system to each lane of a vector register.
 *
 * Entry i of a vector is at [i·KG_LANES + lane]. A symmetric or triangular matrix is its lower
 * triangle, row after row, so entry (i, j) is entry kg_packed(i) + j. Arrays are aligned to 32
 * bytes. No lane's result depends on another's. */
#ifndef KG_NUMERIC_BATCH_H
#define KG_NUMERIC_BATCH_H

#include <stddef.h>

enum { KG_LANES = 4 };

/* Entries in the first `rows` rows of a triangle. */
static inline size_t kg_packed(size_t rows) { return rows * (rows + 1) / 2; }

typedef struct {
    /* Entry (i, j) of `lags` = x[i] − x[j]. */
    void (*differences)(size_t size, const double *x, double *lags);

    /* A = LLᵀ in place, with 1/Lⱼⱼ on the diagonal. A pivot that is infinite, or that round-off
     * could account for, gets 0 there, which takes its variable out of every later solve.
     * `last` gets each lane's last pivot Lⱼⱼ², or 0 if that one was taken out. */
    void (*cholesky)(size_t size, double *a, double *last);

    /* x = L⁻¹x, for `count` vectors that lie `stride` doubles apart. */
    void (*forward)(size_t size, const double *l, size_t count, double *x, size_t stride);

    void (*backward)(size_t size, const double *l, double *x);                 /* x = L⁻ᵀx */
    void (*product)(size_t size, const double *a, const double *x, double *y); /* y = Ax */
    void (*dot)(size_t size, const double *x, const double *y, double *sums);  /* one a lane */
} kg_batch_ops;

/* The fastest that this processor runs. */
const kg_batch_ops *kg_batch(void);

extern const kg_batch_ops kg_batch_portable;
extern const kg_batch_ops kg_batch_avx2;

#endif
