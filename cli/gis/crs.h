/* Bringing GIS files into the job's coordinate reference system. */
#ifndef CLI_GIS_CRS_H
#define CLI_GIS_CRS_H

#include "gis/gdal.h"
#include "gis/gis.h"

/* GDAL's object for `crs`, with x (east) before y (north). The job frees it. */
krigo_status cli_crs_object(cli_job *job, const char *crs, void **object);

/* Whether xmin, ymin, xmax and ymax could be longitudes and latitudes. */
bool cli_may_be_degrees(const double extent[4]);

/* Admits a file that has the system `own` (or NULL) and that `extent` in it: xmin, ymin, xmax,
 * ymax. If the job has no system yet it takes the file's, provided that what was read before lies
 * there. *foreign is the file's system if it differs from the job's, else NULL. */
krigo_status cli_crs_admit(cli_job *job, const char *path, void *own, const double extent[4],
                           const char **foreign);

/* *transform is NULL if either system is. The job frees it. */
krigo_status cli_crs_transform(cli_job *job, const char *from, const char *to, void **transform);

/* Moves `count` points (x, y); those that the other system cannot hold become NaN, and it returns
 * false. A NULL transform moves nothing. */
bool cli_reproject(void *transform, double *points, size_t count);

/* The job's system for a result; NULL, with a warning, if it has none. */
krigo_status cli_crs_of_result(cli_job *job, void **object);

/* `stored` is the job's system as it reads back from a file of that `format`, or NULL. Refuses
 * unless coordinates in `extent` have the same place under both, naming `others` as the cure. */
krigo_status cli_crs_require_kept(cli_job *job, void *stored, const double extent[4],
                                  const char *format, const char *others);

#endif
