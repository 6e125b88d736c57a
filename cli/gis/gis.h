/* GIS files, through GDAL, which is loaded at the first call that needs it.
 *
 * All coordinates are brought into one reference system, job->space: that of --crs, or else of the
 * first input. What cannot be brought into it is refused. */
#ifndef CLI_GIS_GIS_H
#define CLI_GIS_GIS_H

#include "gis/features.h"
#include "io/grid.h"
#include "io/input.h"

#include <stdio.h>

#define CLI_WGS84 "EPSG:4326"
#define CLI_VECTOR_ENDINGS ".geojson .json .gpkg .shp"
#define CLI_RASTER_ENDINGS ".tif .tiff .asc .img"

/* Makes the value of --crs, which may be NULL, the job's system. */
krigo_status cli_crs_state(cli_job *job, const char *crs);

/* False if the job has no system yet. */
krigo_status cli_crs_is_geographic(cli_job *job, bool *geographic);
const char *cli_crs_name(cli_job *job);

/* The unit of the job's system and its size; NULL and 0 if it has no system yet. */
krigo_status cli_crs_unit(cli_job *job, const char **name, double *metres);

/* Writes the points of a vector file into a scratch file as CSV: the coordinates, the features'
 * own ids if they have any, then the attributes. The text is UTF-8, unless a Shapefile names no
 * encoding. A boolean is 1 or 0, so that it can be a value or a covariate. */
krigo_status cli_points_to_csv(cli_job *job, const char *path, FILE *csv);

/* The types of the columns that it wrote for `path`; NULL if that is no vector file. */
const cli_field *cli_point_columns(const cli_job *job, const char *path);

/* Replaces a workbook with one of its sheets as CSV, and adds the sheet's name to its path if there
 * are several. If `sheet` is NULL it takes job->sheet, or else the only one that holds a table. */
krigo_status cli_sheet_to_csv(cli_job *job, const char *sheet, cli_table_text *text);

/* The features of a vector file of polygons, with their attributes as for points. */
typedef struct {
    size_t count, columns;
    const cli_shape *shapes;
    const cli_field *fields;
    const char *const *cells; /* count × columns; empty for none */
} cli_polygon_layer;

krigo_status cli_polygon_layer_read(cli_job *job, const char *path, cli_polygon_layer *layer);

/* All those polygons as one, holes included. */
krigo_status cli_polygons_read(cli_job *job, const char *path, const cli_polygons **polygons);

/* All points, lines and rings of a vector file, each as a path. */
krigo_status cli_outlines_read(cli_job *job, const char *path, cli_shape *outlines);

typedef struct cli_raster cli_raster;
krigo_status cli_raster_open(cli_job *job, const char *path, cli_raster **raster);

/* The value of the cell that holds each point (x, y); NaN for nodata and outside the raster. */
krigo_status cli_raster_sample(cli_job *job, cli_raster *raster, const double *points, size_t count,
                               double *values);

/* The grid of a raster, which must be in the job's system. */
krigo_status cli_raster_grid(cli_job *job, const char *path, cli_grid *grid);

#endif
