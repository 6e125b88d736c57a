#include "audit/plausibility.h"

#include "base/text.h"

#include <math.h>

/* A true model passes this many standard deviations about once in a hundred thousand data sets. */
#define SURPRISE 4.4

/* With very many readings the test would notice a misfit too small to matter. */
#define HARMLESS_RATIO 1.1

void kg_audit_plausibility(krigo_context *context, double misfit, size_t freedom, bool fitted) {
    if (context->hushed) { /* an average includes models that are unlikely by themselves */
        return;
    }
    if (freedom == 0) {
        kg_note(context, "no_freedom_left",
                "The trend uses up every reading, so none is left to test the model.");
        return;
    }
    /* The cube root of χ²/ν is nearly normal (Wilson and Hilferty 1931). */
    const double spread = 2 / (9 * (double)freedom);
    const double mean_square = fmax(misfit, 0) / (double)freedom;
    const double score = (cbrt(mean_square) - (1 - spread)) / sqrt(spread);
    const double ratio = sqrt(mean_square);
    if (!(score <= SURPRISE) && !(ratio <= HARMLESS_RATIO)) {
        kg_note(
            context, "readings_unlikely",
            "The readings are very unlikely under this model: they vary %.3g times as much as "
            "it expects (χ² = %.4g on %zu degree%s of freedom), so its sd is too small. This is "
            "the model's misfit, not a numerical error. Fit the model, allow more noise, or "
            "look for outliers.",
            ratio, misfit, freedom, kg_plural(freedom));
    } else if (score < -SURPRISE && ratio < 1 / HARMLESS_RATIO) {
        kg_note(context, "readings_calm",
                "The readings vary only %.3g times as much as the model expects (χ² = %.4g on %zu "
                "degrees of freedom), so its sd errs on the safe side.",
                ratio, misfit, freedom);
    } else if (fitted) {
        kg_note(context, "readings_as_fitted",
                "The readings vary as much as the model was fitted to.");
    } else {
        kg_note(
            context, "readings_plausible",
            "The readings are plausible under the model (χ² = %.4g on %zu degree%s of freedom).",
            misfit, freedom, kg_plural(freedom));
    }
}
