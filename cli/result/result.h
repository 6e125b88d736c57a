/* The result of a command that gives numbers for sites. The ending of -o picks the format: a table,
 * points or contours for a GIS (.geojson, .gpkg), or for a grid GeoTIFF, NetCDF or VTK. */
#ifndef CLI_RESULT_RESULT_H
#define CLI_RESULT_RESULT_H

#include "input/zones.h"
#include "io/grid.h"

/* A row holds an id if there are `ids`; then the table's own cells, or else the coordinates; then
 * the numbers. A leading column whose name is taken gets another. All is borrowed. */
typedef struct {
    bool ids;
    const char *id_name;    /* of that column; NULL for "id" */
    const cli_table *table; /* or NULL */
    const cli_zones *zones; /* if it is theirs, and has no coordinates; else NULL */
    const cli_model *model; /* for the coordinates; NULL if the sites have none */
    const cli_grid *grid;   /* if batches are its bands, in order; else NULL or all zero */
    size_t count;
    const char *const *names; /* of the numbers */
} cli_result_layout;

typedef struct cli_result cli_result;

/* Call it before the work: it refuses a format that does not suit. */
krigo_status cli_result_open(cli_job *job, const cli_result_layout *layout, cli_result **result);

/* Number j of site i is columns[j][i * stride]; NaN is nodata. */
krigo_status cli_result_write(cli_job *job, cli_result *result, const cli_batch *batch,
                              const double *const *columns, size_t stride);

krigo_status cli_result_close(cli_job *job, cli_result *result);

#endif
