/* What a model of several variables has beyond one of a single variable.
 *
 * Its problems hold each variable in a unit of its own, a power of 2 near its sd. So no digit is
 * lost, and an engine sees numbers of one size. */
#ifndef KG_MODEL_VARIABLES_H
#define KG_MODEL_VARIABLES_H

#include "covariance/coregional/coregional.h"
#include "model/parameters.h"

/* What a fit learned of them. */
typedef struct kg_joint_estimate {
    kg_boxcox boxcox[KRIGO_MAX_VARIABLES]; /* with no centre where there is none */
    bool noise_fitted;
    kg_among correlation; /* of that noise, within a sample */

    /* Each one's errors are Student's t of this freedom, times this factor; both 0 if the fit is
     * taken as known. */
    double freedom[KRIGO_MAX_VARIABLES];
    double widening[KRIGO_MAX_VARIABLES];
    kg_spread_rule spread[KRIGO_MAX_VARIABLES];
} kg_joint_estimate;

typedef struct kg_variables {
    size_t count;
    kg_coregional lmc; /* with no structure if that is to be chosen */
    double units[KRIGO_MAX_VARIABLES];
    krigo_model *each[KRIGO_MAX_VARIABLES]; /* by itself; it owns them */

    /* Of correlated noise, this share of each variance is independent, and the covariance has the
     * rest. The lower triangle of `root` is the correlation's Cholesky factor, column-major. */
    bool correlated;
    double independent;
    double root[KRIGO_MAX_VARIABLES * KRIGO_MAX_VARIABLES];
} kg_variables;

/* Refuses what a spec of several variables cannot have, by name. */
krigo_status kg_variables_check(krigo_context *context, const krigo_model_spec *spec);

/* Sets the units and the parts of the noise, and the covariance of a complete `lmc`. */
krigo_status kg_variables_prepare(krigo_context *context, kg_arena *arena,
                                  const krigo_model_spec *spec, const kg_joint_estimate *joint,
                                  kg_variables *variables, const kg_covariance **covariance);

/* As kg_parameters_list(), with names such as "matern32.variance[Cd,Zn]", and without limits. */
krigo_status kg_variables_list(krigo_context *context, kg_arena *arena,
                               const krigo_model_spec *spec, const kg_joint_estimate *joint,
                               const kg_variables *variables, const krigo_parameter **list,
                               size_t *count);

/* Appends "For 'a', 'b' and 'c': ", which starts a sentence about the variables whose bits are set.
 */
enum { KG_SUBJECT_SIZE = 70 * KRIGO_MAX_VARIABLES };
void kg_append_variables(const krigo_model_spec *spec, unsigned among, char *text, size_t size);

/* The sites as points with their variables' tags, which are checked. */
krigo_status kg_variables_locate(krigo_context *context, kg_arena *arena,
                                 const krigo_model_spec *spec, const krigo_sites *sites,
                                 kg_points *points);

#endif
