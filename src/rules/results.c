/* What a job's results are to be, where the user does not say. */
#include "base/memory.h"
#include "krigo/rules.h"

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
