/* What a design achieves on the whole network, computed apart from the search that found it. */
#ifndef KG_DESIGN_ASSESS_H
#define KG_DESIGN_ASSESS_H

#include "design/objective.h"

/* A criterion as the sensors go in. */
typedef struct {
    double *values; /* count + 1: with the existing sensors, and after each new one */
    double *gains;
    double *model_values;
    double sampling_error;
    double roundoff;     /* of any of the values; under a trend, of the last and of `base` */
    double base;         /* from which merits count: values[0], but with the mean known */
    double undetermined; /* the chance that failures leave the trend so */
} kg_course;

/* Of zeros. */
krigo_status kg_course_new(krigo_context *context, kg_arena *arena, size_t models, size_t count,
                           kg_course *course);

typedef struct {
    kg_course variance;
    double prior;   /* the mean variance with no sensor at all, and the mean known */
    double *before; /* the variance at each site */
    double *after;
} kg_assessment;

/* `sites` are `count` candidates of the network, and `objective` gives the failures. */
krigo_status kg_assess_variance(krigo_context *context, kg_arena *arena, const kg_network *network,
                                const kg_design_objective *objective, const size_t *sites,
                                size_t count, kg_assessment *assessment);

/* Mutual information or entropy, for an objective of this network. */
krigo_status kg_assess_information(krigo_context *context, kg_arena *arena,
                                   const kg_network *network, const kg_design_objective *objective,
                                   const size_t *sites, size_t count, kg_course *course);

/* The doubt, which is also added to `after` at each site, for all sensors working. */
krigo_status kg_assess_doubt(krigo_context *context, kg_arena *arena, const kg_network *network,
                             const kg_design_objective *objective, const size_t *sites,
                             size_t count, kg_course *course, double *after);

#endif
