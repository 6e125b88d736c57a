/* The words in a column's name, in any letter case. Lists are separated by spaces. */
#ifndef KG_SCREEN_NAMES_H
#define KG_SCREEN_NAMES_H

#include <stdbool.h>

/* Whether one of `words` is a word of the name, as "date" is of SampleDate but not of update. */
bool kg_has_word(const char *name, const char *words);

/* Whether one of `stems` is anywhere in the name. */
bool kg_has_stem(const char *name, const char *stems);

#endif
