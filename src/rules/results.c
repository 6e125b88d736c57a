/* What a job's results are to be, where the user does not say. */
#include "base/memory.h"
#include "krigo/rules.h"

#include <math.h>

bool krigo_is_presence(const krigo_model *model, const krigo_readings *readings) {
    bool single = krigo_model_describe(model)->family == KRIGO_FAMILY_BINOMIAL;
    for (size_t i = 0; readings->sites.exposure && i < readings->sites.count; i++) {
        single &= readings->sites.exposure[i] == 1;
    }
    return single;
}

/* The draws are as many as NUMBERS allows, within their bounds. An average takes several. */
enum { FEWEST_DRAWS = 100, MOST_DRAWS = 2000, NUMBERS = 10000000, NUMBERS_AN_AVERAGE = 8 };

size_t krigo_cutoff_draws(size_t units, bool averages) {
    const size_t draws = NUMBERS / (averages ? NUMBERS_AN_AVERAGE : 1) / kg_max(units, 1);
    return kg_min(kg_max(draws, FEWEST_DRAWS), MOST_DRAWS);
}

krigo_status krigo_block_sizes(krigo_context *context, const krigo_model *model,
                               const krigo_sites *sites, const double *sides, double *sizes) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    const size_t places = spec->dimensions - (spec->time != KRIGO_TIME_NONE);
    const bool sphere = spec->geometry == KRIGO_SPHERE && sides[0] > 0 && sides[1] > 0;
    for (size_t i = 0; i < sites->count; i++) {
        sizes[i] = 1;
        if (sphere) {
            const double latitude = sites->coordinates[i * sites->dimensions + 1];
            const double south = fmax(latitude - sides[1] / 2, -90),
                         north = fmin(latitude + sides[1] / 2, 90);
            const double corners[] = {0, south, 1, south, 1, north, 0, north};
            KG_TRY(krigo_zone_measure(context, KRIGO_SPHERE,
                                      &(krigo_zone){1, &(krigo_ring){4, corners, false}},
                                      "of a cell", &sizes[i], (double[2]){0}));
            sizes[i] *= sides[0]; /* that was one degree wide */
        }
        for (size_t axis = sphere ? 2 : 0; axis < places; axis++) {
            sizes[i] *= sides[axis] > 0 ? sides[axis] : 1;
        }
    }
    return KRIGO_OK;
}
