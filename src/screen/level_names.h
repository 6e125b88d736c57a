/* What a column's name says of whether it holds levels: the depths or times of sampling. */
#ifndef KG_SCREEN_LEVEL_NAMES_H
#define KG_SCREEN_LEVEL_NAMES_H

#include <stdbool.h>

typedef enum {
    KG_NO_HINT,
    KG_POSSIBLE_LEVEL, /* lab_depth, count_time, visit */
    KG_LIKELY_LEVEL,   /* height, water_depth, time_elapsed */
    KG_SURE_LEVEL      /* z, Depth_m, SampleDate, from_m */
} kg_level_hint;

kg_level_hint kg_level_hint_of(const char *name);

/* Whether it is called like the day of an analysis or the length of a count. */
bool kg_names_bookkeeping(const char *name);

#endif
