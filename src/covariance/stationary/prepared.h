/* A kernel made ready to evaluate: what its evaluations in doubles and in extended precision and
 * its error bound share. */
#ifndef KG_COVARIANCE_STATIONARY_PREPARED_H
#define KG_COVARIANCE_STATIONARY_PREPARED_H

#include "covariance/stationary/support.h"
#include "numeric/simd.h"

/* A term. The first of a product carries the whole product's variance; the others have height 1.
 * A periodic term is the gaussian of zₐ = 2·sin(π·dₐ/period)/lengthₐ. */
typedef struct {
    kg_radial radial;
    kg_dd height;
    kg_dd scales[KRIGO_MAX_DIMENSIONS];
    int lengths[KRIGO_MAX_DIMENSIONS]; /* the parameter behind each scale */
    kg_frame frame;
    double period;
} kg_prepared_term;

typedef struct {
    size_t first, end; /* its factors */
    kg_axes nugget_axes;
} kg_product;

typedef struct {
    kg_covariance covariance;
    kg_kernel kernel;
    const kg_simd *simd;
    kg_prepared_term *factors;
    size_t product_count;
    kg_product products[KG_MAX_TERMS];
    int slots[KG_MAX_PARAMETERS]; /* a parameter's place among the free ones, or −1 */
    kg_dd variance;
} kg_prepared;

/* The operations of kg_covariance_ops. */
void kg_kernel_block(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                     double *high, double *low, size_t ld);
void kg_kernel_diagonal(const kg_covariance *self, const kg_points *points, double *high,
                        double *low);
double kg_kernel_error(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                       kg_precision precision);

void kg_kernel_pairs(const kg_covariance *self, const kg_pairs *pairs, double *values,
                     double *derivatives, size_t derivative_stride);
void kg_kernel_metric(const kg_covariance *self, const kg_points *points, kg_metric *metric);

/* The variance of a box's average, in doubles. Sums over nodes are plain within runs of so many. */
enum { KG_BOX_RUN = 32 };
double kg_kernel_box_variance(const kg_covariance *self, const kg_support *support);

/* In extended precision: column j of a block, and the variance of a box's average. */
void kg_extended_column(const kg_prepared *prepared, const kg_points *rows,
                        const kg_points *columns, size_t j, double *high, double *low);
kg_dd kg_extended_box_variance(const kg_prepared *prepared, const kg_support *support);

#endif
