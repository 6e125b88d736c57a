/* The covariances between readings and a box, as Chebyshev series. Their errors are those of
 * kg_interpolation_errors() and the ones given here. */
#ifndef KG_POSTERIOR_CERTIFIED_EXPANSION_H
#define KG_POSTERIOR_CERTIFIED_EXPANSION_H

#include "posterior/certified/chart.h"

/* The caller's arrays, with a row for each reading. */
typedef struct {
    size_t count;
    size_t fine_count; /* so many come first, and take the fine grid */
    const size_t *readings;
    const double *weights; /* the αᵢ of those that are to join `sum`, and 0 for the others */

    double *coefficients; /* count × KG_LONGEST_SERIES */
    double *dropped;      /* count × KG_LENGTHS: Σ|coefficients| beyond each length on offer */
    double *rounding;     /* ≥ how far rounding moves the interpolant */

    double sum[KG_GRID]; /* the interpolant of Σ weightᵢ·kᵢ */
    double sum_rounding;
} kg_expansion;

enum { KG_EXPANSION_CHUNK = 32, KG_EXPANSION_SCRATCH = 2 * KG_EXPANSION_CHUNK * KG_GRID };

/* `kernel_error` is the kernel's ε. */
void kg_expand(const kg_chart *chart, const kg_chebyshev *tables, double kernel_error,
               const kg_box *box, double *scratch, kg_expansion *expansion);

/* About what rounding adds to `sum_rounding` for each unit of weight, in a typical box. */
double kg_expansion_rounding(const kg_chart *chart, double kernel_error);

#endif
