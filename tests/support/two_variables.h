/* A covariance that is no kernel, to hold the interfaces to their word: two variables in the plane,
 * k = B[u][v]·exp(−r/length), where a point's third axis is its variable. The length is free. */
#ifndef TEST_SUPPORT_TWO_VARIABLES_H
#define TEST_SUPPORT_TWO_VARIABLES_H

#include "covariance/covariance.h"

const kg_covariance *two_variables(kg_arena *arena, double length);

/* A copy in which the variables take turns. */
kg_points with_alternate_variables(krigo_context *context, kg_arena *arena,
                                   const kg_points *points);

#endif
