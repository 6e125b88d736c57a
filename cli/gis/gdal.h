/* GDAL is looked up at run time, so the program builds and runs without it, and starts faster. */
#ifndef CLI_GIS_GDAL_H
#define CLI_GIS_GDAL_H

#include "base/job.h"
#include "gis/gdal_api.h"

#include <stdio.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define GDAL_POINTER(result, name, parameters) result(*name) parameters;
typedef struct {
    GDAL_CALLS(GDAL_POINTER)
} gdal_calls;

/* Valid once cli_gdal_load() has succeeded. */
extern gdal_calls gdal;

/* Loads GDAL with a few drivers and no way to the network; `purpose` names the file or option that
 * needs it. */
krigo_status cli_gdal_load(cli_job *job, const char *purpose);

/* Opens a regular local file as GDAL_RASTER or GDAL_VECTOR. The job closes it. */
krigo_status cli_gdal_open(cli_job *job, const char *path, unsigned kind, gdal_words options,
                           void **dataset);

/* A dataset that is being written, which the job closes unless cli_gdal_finish() has. */
void **cli_gdal_hold(cli_job *job, void *dataset);

/* For drivers that open files by name only. `create` makes a scratch file, whose name is removed at
 * once, so that a kill leaves nothing behind. Once *held is finished, *contents has the file. */
krigo_status cli_gdal_create_nameless(cli_job *job, const char *name,
                                      void *(*create)(const char *path, void *data), void *data,
                                      void ***held, FILE **contents);

/* The netCDF driver, for writing only; NULL if this GDAL was built without it. */
void *cli_gdal_netcdf(void);

/* Fail if GDAL has, since the last CPLErrorReset(). */
krigo_status cli_gdal_check_read(cli_job *job, const char *path);
krigo_status cli_gdal_check_write(cli_job *job);
krigo_status cli_gdal_finish(cli_job *job, void **held);

#endif
