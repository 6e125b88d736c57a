/* A pilot deployment's readings, checked and reduced to distinct places and times with data. */
#ifndef KG_LEARN_RECORD_H
#define KG_LEARN_RECORD_H

#include "base/text.h"
#include "fit/survey.h"
#include "krigo/learn.h"

typedef struct {
    krigo_geometry geometry;
    krigo_sites sites;
    const kg_label *names; /* one a site */
    kg_points points;
    const double *distances; /* between the sites */
    size_t times;
    const double *values; /* sites × times, column-major; NaN is a gap */
    size_t gaps;
    double gap_work;  /* operations to fill in every gap once */
    kg_survey survey; /* its variance is that over time, averaged over the sites */
} kg_record;

/* Also names what looks faulty, and fills in the summary's counts and marks. */
krigo_status kg_record_new(krigo_context *context, kg_arena *arena, const krigo_pilot *pilot,
                           bool drop_suspects, kg_record *record, krigo_learn_summary *summary);

/* Marks the readings and sites that look faulty, and names them under the finding "faults". */
krigo_status kg_find_faults(krigo_context *context, const krigo_pilot *pilot,
                            const kg_points *points, bool *suspect, bool *suspect_site);

/* A site's id, or else its number from 1. */
kg_label kg_site_name(const krigo_pilot *pilot, size_t site);

/* Adds a name to a list of KG_MESSAGE_SIZE bytes, in which only the first few are spelled out. */
void kg_list_name(char *list, size_t *count, const char *name);

/* All count × count distances; NULL if the arena is exhausted. */
double *kg_all_distances(kg_arena *arena, const kg_points *points);

/* Sorts `values`. NaN if there are none. */
double kg_sample_quantile(size_t count, double *values, double fraction);

#endif
