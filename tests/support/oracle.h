/* Kernels in Arb's ball arithmetic, straight from their definitions. Every result is a ball that
 * holds the exact value for the doubles given, with a radius near 2^−bits of the variance. */
#ifndef TEST_SUPPORT_ORACLE_H
#define TEST_SUPPORT_ORACLE_H

#include "covariance/stationary/support.h"

#include <arb.h>

/* The kernel->dimensions coordinates of a site: on the sphere, the Cartesian ones in km. */
void oracle_embed(arb_ptr point, const kg_kernel *kernel, const double *site, slong bits);

/* k(x, y) between two sites in the user's coordinates. */
void oracle_kernel(arb_t value, const kg_kernel *kernel, const double *x, const double *y,
                   slong bits);

/* Under the support's rule: between site x and the box about `centre`, and the box's variance. */
void oracle_box(arb_t value, const kg_kernel *kernel, const kg_support *support, const double *x,
                const double *centre, slong bits);
void oracle_box_variance(arb_t value, const kg_kernel *kernel, const kg_support *support,
                         slong bits);

/* An upper bound on |high + low − exact|. */
double oracle_distance(double high, double low, const arb_t exact);

#endif
