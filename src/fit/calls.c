/* The public calls of a fit. */
#include "fit/fit.h"
#include "fit/variables.h"

static krigo_status run(kg_fit_call call, const krigo_model *model, krigo_model **fitted,
                        krigo_fit_summary *summary) {
    static const krigo_engine_options defaults;
    call.options = call.options ? call.options : &defaults;
    kg_outcome outcome = {0};
    *fitted = NULL;
    const krigo_status status = KG_PART(
        call.context, "fitting", 1,
        model->variables ? kg_fit_variables(&call, model, fitted, summary ? &outcome.summary : NULL)
                         : kg_fit_one_variable(&call, model, fitted, &outcome));
    if (status != KRIGO_OK) {
        krigo_model_free(*fitted);
        *fitted = NULL;
    } else if (summary) {
        *summary = outcome.summary;
    }
    return status;
}

krigo_status krigo_fit(krigo_context *context, const krigo_model *model,
                       const krigo_readings *readings, const krigo_engine_options *options,
                       krigo_model **fitted, krigo_fit_summary *summary) {
    return run((kg_fit_call){context, readings, options, false}, model, fitted, summary);
}

krigo_status krigo_fit_audited(krigo_context *context, const krigo_model *model,
                               const krigo_readings *readings, const krigo_engine_options *options,
                               krigo_model **fitted, krigo_fit_summary *summary) {
    return run((kg_fit_call){context, readings, options, true}, model, fitted, summary);
}
