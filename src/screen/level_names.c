#include "screen/level_names.h"

#include "screen/names.h"

#include <string.h>

bool kg_names_a_level(const char *name) {
    static const char words[] =
        "elev alt height rl from to top bottom horizon layer pres dbar date time "
        "datetime timestamp day doy week month year yr season hour epoch datum zeit jahr fecha";
    static const char stems[] = "depth elevation altitude sampledate sampletime tiefe profond "
                                "profund diepte";
    /* But not z_score, t_air or Fe_t. */
    const bool letter = kg_has_word(name, "z t") && strchr("zZtT", name[0]) &&
                        (!name[1] || kg_has_word(name, "m ft cm coord"));
    return letter || kg_has_word(name, words) || kg_has_stem(name, stems);
}

bool kg_names_bookkeeping(const char *name) {
    return kg_has_word(name, "lab analysis analysed analyzed count exposure entry report updated");
}
