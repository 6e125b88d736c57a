/* What a column's name says of it. */
#ifndef KG_SCREEN_LEVEL_NAMES_H
#define KG_SCREEN_LEVEL_NAMES_H

#include <stdbool.h>

/* Whether it is called like a depth, a height or a time of sampling: z, Depth_m, SampleDate. */
bool kg_names_a_level(const char *name);

/* Whether it is called like the day of an analysis or the length of a count, which place no sample.
 */
bool kg_names_bookkeeping(const char *name);

#endif
