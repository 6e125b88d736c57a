/* The tests of residuals, for each of several variables under their joint model. */
#ifndef KG_FIT_VARIABLES_TESTS_H
#define KG_FIT_VARIABLES_TESTS_H

#include "fit/fit.h"

/* The wildest reading that a variable's own fit named. */
typedef struct {
    kg_label row;
    double value, worst; /* the second as in kg_wildness */
} kg_wild_alone;

/* As kg_test_residuals(), with one of the `rules` for each variable. Every sentence names those
 * that it is true of. The joint fit may have bent round a reading that was wild `alone`, so that is
 * named if no other is. */
krigo_status kg_test_variables(const kg_fit_call *call, const krigo_model *stated,
                               const krigo_model *fitted, const kg_wild_alone *alone,
                               kg_spread_rule *rules);

#endif
