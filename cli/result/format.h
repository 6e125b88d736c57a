/* What the formats of a result share. */
#ifndef CLI_RESULT_FORMAT_H
#define CLI_RESULT_FORMAT_H

#include "result/result.h"

#include "gis/features.h"

#include <math.h>

#define CLI_NO_SITE SIZE_MAX

/* The rows of one batch. */
typedef struct {
    const cli_result *result;
    const cli_batch *batch;
    const double *const *columns;
    size_t stride;
    size_t count;
    const size_t *sites; /* each row's site or CLI_NO_SITE; NULL if the rows are the sites */
} cli_rows;

struct cli_result {
    cli_result_layout layout;
    size_t leading;                                  /* the columns before the numbers */
    const char **names;                              /* of all columns */
    size_t coordinate_columns[KRIGO_MAX_DIMENSIONS]; /* in layout.table */
    const cli_field *attributes; /* its columns, if it is a GIS file; else NULL */

    krigo_status (*write)(cli_job *job, const cli_rows *rows);
    krigo_status (*close)(cli_job *job, cli_result *result); /* or NULL */
    void *state;
};

static inline size_t cli_row_site(const cli_rows *rows, size_t row) {
    return rows->sites ? rows->sites[row] : row;
}

/* Its row among the table's loaded rows. */
static inline size_t cli_row_source(const cli_rows *rows, size_t row) {
    return rows->sites ? row : rows->batch->rows[row];
}

static inline double cli_row_number(const cli_rows *rows, size_t row, size_t column) {
    const size_t site = cli_row_site(rows, row);
    return site == CLI_NO_SITE ? NAN : rows->columns[column][site * rows->stride];
}

static inline const char *cli_row_id(const cli_rows *rows, size_t row) {
    const size_t site = cli_row_site(rows, row);
    return rows->batch->group    ? rows->batch->group
           : site == CLI_NO_SITE ? ""
                                 : rows->batch->ids[site];
}

/* A time that no table spells, if `axis` is one of dates. */
bool cli_row_date(const cli_rows *rows, size_t site, size_t axis, cli_numeral *text);

/* Whole rows of one slice of a grid, for one of the result's numbers. */
typedef struct {
    size_t column, slice, first_row, rows;
    double *cells; /* NaN where there is no site */
} cli_band;

/* Hands `put` the bands that a batch of a grid fills. */
krigo_status cli_write_bands(cli_job *job, const cli_rows *rows,
                             krigo_status (*put)(cli_job *, const cli_result *, const cli_band *));

/* Refuses unless the result is a grid over at least two coordinates of place. */
krigo_status cli_require_map(cli_job *job, const cli_result *result, const char *format);

/* Each sets `write`, `close` and `state`. */
krigo_status cli_open_geotiff(cli_job *job, cli_result *result);
krigo_status cli_open_netcdf(cli_job *job, cli_result *result);
krigo_status cli_open_vtk(cli_job *job, cli_result *result);
krigo_status cli_open_features(cli_job *job, cli_result *result);
krigo_status cli_open_contours(cli_job *job, cli_result *result);

#endif
