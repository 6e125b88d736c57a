/* Tests of a fitted model on its own residuals. Its χ² cannot fail; these can. */
#ifndef KG_FIT_RESIDUAL_TESTS_H
#define KG_FIT_RESIDUAL_TESTS_H

#include "fit/outliers.h"
#include "fit/search.h"
#include "posterior/mixture/views.h"

/* What one of several variables is tested on. */
typedef struct {
    const kg_view *view;
    size_t variables, readings; /* of the joint problem */
    const bool *culprits;       /* as kg_find_culprits() gives them */
    kg_residuals left_out;      /* from other sites */
    kg_residuals witness;       /* the same; for a culprit, that from all others if it is larger */
} kg_joint_evidence;

typedef struct {
    const krigo_model_spec *spec; /* as stated */
    const kg_problem *problem;    /* with the fitted system */
    const kg_propagated *at;
    double sd; /* of the readings about the trend */
    bool family_chosen;
    const double *values; /* the caller's */
    bool powered;         /* the fit has found the best power, or none would help */
    bool transformed;
    const kg_system *plain;         /* that of the plainest candidate, if it lost; else NULL */
    const kg_joint_evidence *joint; /* for one of several variables, in place of `at` */
} kg_examination;

/* Notes the findings "skill", "spread", "skew" and "outliers". For the default model an uneven
 * spread is no fault: *rule then says how to allow for it. */
krigo_status kg_test_residuals(krigo_context *context, const kg_examination *exam,
                               kg_spread_rule *rule, kg_wildness *wildness);

#endif
