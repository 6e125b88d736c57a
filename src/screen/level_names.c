#include "screen/level_names.h"

#include "screen/names.h"

#include <string.h>

/* Words that also serve in the names of other things, as in distance_to_edge and top_speed. */
#define COMMON_WORDS                                                                               \
    "alt rl from to top bottom horizon layer pres dbar time day week month season hour epoch"

/* Whether the name is one such word, with at most a unit or the like: from_m, Time (UTC). */
static bool is_bare(const char *name) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char word[16] = "";
    bool found = false;
    for (name += strcspn(name, letters); *name; name += strcspn(name, letters)) {
        const size_t length = strspn(name, letters);
        if (length >= sizeof word) {
            return false;
        }
        memcpy(word, name, length);
        word[length] = '\0';
        const bool common = kg_has_word(word, COMMON_WORDS);
        if (!common && length > 2 && !kg_has_word(word, "utc gmt sample sampling obs soil")) {
            return false;
        }
        found = found || common;
        name += length;
    }
    return found;
}

kg_level_hint kg_level_hint_of(const char *name) {
    static const char words[] = "elev date datetime timestamp doy year yr datum zeit jahr fecha";
    static const char stems[] = "depth elevation altitude sampledate sampletime sampdate obsdate "
                                "obstime colldate yyyy mbgl tiefe profond profund diepte";
    /* But not z_score, t_air or Fe_t. */
    const bool letter = kg_has_word(name, "z t") && strchr("zZtT", name[0]) &&
                        (!name[1] || kg_has_word(name, "m ft cm coord"));
    const bool plain = letter || kg_has_word(name, words) || kg_has_stem(name, stems);
    if (!plain && !kg_has_word(name, "height " COMMON_WORDS)) {
        return kg_has_word(name, "visit campaign survey") ? KG_POSSIBLE_LEVEL : KG_NO_HINT;
    }
    if (kg_names_bookkeeping(name)) {
        return KG_POSSIBLE_LEVEL;
    }
    /* These are measured on the sample, and may well vary with its value. */
    if (!kg_has_word(name, "date year") &&
        kg_has_word(name, "plant tree crop canopy stem root rooting wave snow dist distance")) {
        return KG_NO_HINT;
    }
    const bool sure = plain ? !kg_has_word(name, "water secchi peat thaw") : is_bare(name);
    return sure ? KG_SURE_LEVEL : KG_LIKELY_LEVEL;
}

bool kg_names_bookkeeping(const char *name) {
    return kg_has_word(name, "lab analysis analysed analyzed count exposure entry report updated");
}
