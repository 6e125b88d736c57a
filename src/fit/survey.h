/* The data's own scales, from which a fit takes its starts and limits: so units do not matter. */
#ifndef KG_FIT_SURVEY_H
#define KG_FIT_SURVEY_H

#include "geometry/tree.h"

typedef struct {
    size_t count;
    double variance; /* of the values; above 0 */
    double diameter; /* of the bounding box; 0 if all points are at one site */
    double spacing;  /* the median distance from a point to the nearest other site */
    double extent[KRIGO_MAX_DIMENSIONS]; /* at most 100 times that of the central 80% */
} kg_survey;

kg_survey kg_survey_of(const kg_tree *tree, double variance);

/* Sorts `values`, of which there is at least one, and returns the middle one. */
double kg_median(size_t count, double *values);

#endif
