/* Names, distances and quantiles of a pilot deployment, for the files that screen and model it. */
#ifndef KG_LEARN_PILOT_H
#define KG_LEARN_PILOT_H

#include "base/text.h"
#include "geometry/points.h"
#include "krigo/learn.h"

/* A site's id, or else its number from 1. */
kg_label kg_site_name(const krigo_pilot *pilot, size_t site);

/* A time's name, or else "number 3". */
kg_label kg_time_name(const krigo_pilot *pilot, size_t time);

/* All count × count distances; NULL if the arena is exhausted. */
double *kg_all_distances(kg_arena *arena, const kg_points *points);

/* Sorts `values`. NaN if there are none. */
double kg_sample_quantile(size_t count, double *values, double fraction);

#endif
