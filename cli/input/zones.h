/* The polygons of --zones as targets: one row for each, at each of any --times. */
#ifndef CLI_INPUT_ZONES_H
#define CLI_INPUT_ZONES_H

#include "gis/features.h"
#include "input/sites.h"

/* A row's line is the number of its feature, from 1, and so is its site's. */
typedef struct {
    cli_model *model;
    cli_table *table;        /* the attributes, then any time */
    const cli_field *fields; /* the types of its columns */
    size_t count;            /* of features; the next three have one entry each */
    const cli_shape *shapes;
    const krigo_zone *zones;
    const double *areas; /* NaN where a feature has no geometry */
    size_t times;
} cli_zones;

/* A command's own limit on the number of its targets, which is met before they take memory. */
typedef struct {
    krigo_status (*admit)(cli_job *job, const void *data, size_t count);
    const void *data;
} cli_admission;

/* Reads the file, and makes the `batch` of all that have a geometry, at their centroids. `limit`
 * may be NULL. */
krigo_status cli_zones_read(cli_job *job, cli_model *model, const cli_admission *limit,
                            const cli_zones **zones, cli_batch *batch, krigo_sites *probes);

static inline double cli_zone_area(const cli_zones *zones, const krigo_sites *sites, size_t i) {
    return zones->areas[sites->lines[i] - 1];
}

#endif
