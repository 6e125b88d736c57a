/* Radial functions of many lags at once, in the widest vectors that the CPU has. */
#ifndef KG_NUMERIC_SIMD_H
#define KG_NUMERIC_SIMD_H

#include "krigo/data.h"
#include "numeric/bessel.h"

/* The most lags a call takes; its work then stays in the first-level cache. */
enum { KG_CHUNK = 256 };

/* The vectors whose exponentials are taken together. */
enum { KG_IN_STEP = 4 };

/* exp(−s) is taken as 0 from here on, where it is 1e-150. A product of two such values is then
 * never subnormal, which would slow both this code and the factorisations. */
#define KG_LAST_DECAY 345.0

typedef enum {
    KG_PROFILE_EXPONENTIAL,
    KG_PROFILE_MATERN32,
    KG_PROFILE_MATERN52,
    KG_PROFILE_TABLE,
    KG_PROFILE_GAUSSIAN,
    KG_PROFILE_SPHERICAL,
    KG_PROFILE_SPIKE /* 1 at a lag of exactly zero, else 0 */
} kg_profile;

/* height·profile(‖z‖), where zₐ = scales[a]·dₐ and dₐ is axis axes[a] of the lag, perhaps first
 *  - turned to Σₖ frame[a][k]·dₖ, for a and k below `turned`, or
 *  - wrapped to sin(π·frequency·dₐ). */
typedef struct {
    kg_profile profile;
    double height;
    size_t dimensions;
    unsigned char axes[KRIGO_MAX_DIMENSIONS];
    double scales[KRIGO_MAX_DIMENSIONS];
    size_t turned; /* 0, 2 or 3 */
    double frame[3][3];
    double turns[3][3]; /* the rate at which each angle turns axis 0 to 1, 0 to 2, and 1 to 2 */
    double frequency;   /* 0: not wrapped */
    const kg_matern_table *table;
} kg_radial;

/* Axis a of lag i is (x[a·stride + i] − origin[a]) + (low[a·stride + i] − origin_low[a]). */
typedef struct {
    size_t count; /* at most KG_CHUNK */
    size_t stride;
    const double *x;
    const double *low; /* NULL: all zero */
    const double *origin;
    const double *origin_low;
} kg_lags;

/* Where to write each derivative; NULL if it is not wanted. A length is 1/scale. */
typedef struct {
    double *length;      /* by the logarithm of all lengths together */
    double *const *axes; /* by that of each axis's own; neighbours may share one */
    double *ratio;       /* by that of the second axis's, if turned */
    double *angles[3];
    double *order;  /* by log ν */
    double *period; /* by −log frequency */
} kg_slopes;

typedef struct {
    const char *name;
    /* `slopes` may be NULL. */
    void (*evaluate)(const kg_radial *radial, const kg_lags *lags, double *values,
                     const kg_slopes *slopes);
} kg_simd;

extern const kg_simd kg_simd_portable, kg_simd_avx2, kg_simd_avx512;

/* The widths that this CPU can run, widest first; NULL past the last, which is the portable one. */
const kg_simd *kg_simd_available(size_t rank);

#endif
