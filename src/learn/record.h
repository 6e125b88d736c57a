/* A pilot deployment's readings, checked and reduced to distinct places and times with data. */
#ifndef KG_LEARN_RECORD_H
#define KG_LEARN_RECORD_H

#include "fit/survey.h"
#include "learn/scale.h"

typedef struct {
    krigo_geometry geometry;
    krigo_sites sites;
    const kg_label *names; /* one a site */
    kg_points points;
    const double *distances; /* between the sites */
    size_t times;
    kg_observation scale;
    const double *values; /* on that; sites × times, column-major; NaN is a gap */
    size_t gaps;
    double gap_work;  /* operations to fill in every gap once */
    kg_survey survey; /* its variance is that over time, averaged over the sites */
} kg_record;

/* Also names what looks faulty, and fills in the summary's counts and marks. */
krigo_status kg_record_new(krigo_context *context, kg_arena *arena, const krigo_pilot *pilot,
                           const krigo_learn_options *options, kg_record *record,
                           krigo_learn_summary *summary);

/* Marks the readings and sites that look faulty, and names them under the finding "faults". */
krigo_status kg_find_faults(krigo_context *context, const krigo_pilot *pilot,
                            const kg_points *points, bool *suspect, bool *suspect_site);

/* Adds a name to a list of KG_MESSAGE_SIZE bytes, in which only the first few are spelled out. */
void kg_list_name(char *list, size_t *count, const char *name);

#endif
