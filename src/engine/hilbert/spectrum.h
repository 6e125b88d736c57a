/* A kernel's spectrum, and how much of it a set of readings can resolve. */
#ifndef KG_ENGINE_HILBERT_SPECTRUM_H
#define KG_ENGINE_HILBERT_SPECTRUM_H

#include "covariance/stationary/kernel.h"

/* Spaces of fewer dimensions are padded with axes that carry only the frequency 0. */
enum { KG_AXES = 3 };

/* A Matérn or gaussian term with r = ‖A·lag‖. Its density depends on the radius ‖A⁻ᵀω‖ alone. */
typedef struct {
    double variance;
    double nu;                       /* infinite for a gaussian */
    double peak;                     /* density at ω = 0 for variance 1 and A = I */
    double sharpness[KG_AXES];       /* norms of A's columns: the largest |ωₐ| at radius 1 */
    double span[KG_AXES];            /* the largest lag along each axis at r = 1 */
    double unit[KG_AXES][KG_AXES];   /* A with columns of norm 1 */
    double invert[KG_AXES][KG_AXES]; /* its inverse, transposed */
    double skew;                     /* the size of its determinant */
} kg_band;

typedef struct {
    size_t dimensions;
    size_t count;
    kg_band bands[KG_MAX_TERMS];
} kg_spectrum;

/* Why the kernel has no spectrum of this kind, as a phrase; NULL if it has. */
const char *kg_spectrum_objection(const kg_kernel *kernel);

void kg_spectrum_of(const kg_kernel *kernel, kg_spectrum *spectrum);

/* ‖A⁻ᵀω‖. */
double kg_band_radius(const kg_band *band, const double *omega);

/* The variance that a box with these periods gives to frequency ω: density over volume. */
double kg_spectrum_weight(const kg_spectrum *spectrum, const double *periods, const double *omega);

/* What a basis must cover. */
typedef struct {
    double cutoff[KG_MAX_TERMS]; /* each band's largest radius of use */
    double reach[KG_AXES];       /* how far beyond the readings they still inform the field */
} kg_needs;

/* For `count` readings spread over `extent`, whose noise variances have the harmonic mean `noise`.
 * Each level asks for about a third of the error of the one before. */
kg_needs kg_spectrum_needs(const kg_spectrum *spectrum, const double *extent, size_t count,
                           double noise, int level);

#endif
