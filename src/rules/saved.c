/* What may be stated beside a saved model. */
#include "base/text.h"
#include "krigo/rules.h"

#include <string.h>
#include <strings.h>

/* Noise by row or by matrix belongs to the readings, so the model keeps only its kind. */
bool krigo_may_restate(const krigo_model *saved, krigo_part part) {
    const krigo_noise noise = krigo_model_describe(saved)->noise;
    switch (part) {
    case KRIGO_PART_GEOMETRY:
        return !krigo_model_is_learned(saved);
    case KRIGO_PART_NOISE_SD:
    case KRIGO_PART_NOISE_PER_SITE:
        return noise == KRIGO_NOISE_PER_SITE;
    case KRIGO_PART_NOISE_MATRIX:
        return noise == KRIGO_NOISE_MATRIX;
    default:
        return false;
    }
}

static bool is_factor_of(const char *own, const char *name) {
    static const char prefix[] = "factor(";
    const size_t start = sizeof prefix - 1;
    return strncmp(own, prefix, start) == 0 && strncasecmp(own + start, name, strlen(name)) == 0 &&
           strcmp(own + start + strlen(name), ")") == 0;
}

krigo_status krigo_find_covariate(krigo_context *context, const krigo_model *saved,
                                  const char *name, size_t *index) {
    const krigo_model_spec *spec = krigo_model_describe(saved);
    char listed[KG_MESSAGE_SIZE / 2] = "";
    *index = spec->covariate_count;
    for (size_t k = spec->covariate_count; k-- > 0;) {
        const char *own = spec->covariate_names[k];
        *index = strcasecmp(own, name) == 0 || is_factor_of(own, name) ? k : *index;
    }
    for (size_t k = 0; k < spec->covariate_count; k++) {
        *index = strcmp(spec->covariate_names[k], name) == 0 ? k : *index;
        kg_append(listed, sizeof listed, "%s%s", k ? ", " : "", spec->covariate_names[k]);
    }
    return *index < spec->covariate_count
               ? KRIGO_OK
               : KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                           "The model has no covariate '%s'; it has %s. Fit it anew.", name,
                           listed[0] ? listed : "none");
}
