/* The defaults of a placement. */
#include "krigo/network.h"

krigo_criterion krigo_default_criterion(const krigo_place_options *options, bool limit) {
    const bool precise = options->target_sd > 0 || options->drop > 0;
    return limit ? KRIGO_DOUBT : precise ? KRIGO_MEAN_VARIANCE : KRIGO_MUTUAL_INFORMATION;
}

/* Were the sensors' own sites to count too, the mean would be lower, and the more so the larger the
 * cells. Mutual information gets no twins, since it would count their sites twice. */
size_t krigo_aim_at_offered(const krigo_place_options *options, size_t offered, krigo_role *roles,
                            size_t *twins) {
    size_t count = 0;
    for (size_t i = 0; i < offered && (options->drop || options->criterion == KRIGO_DOUBT); i++) {
        if (options->drop && roles[i] == KRIGO_CANDIDATE) {
            roles[i] = KRIGO_TARGET;
        } else if (options->criterion != KRIGO_MUTUAL_INFORMATION) {
            twins[count++] = i;
        }
    }
    return count;
}
