/* A grid as compressed NetCDF-4 under the CF conventions: one variable of doubles a column, over
 * the grid's stacks, y and x. */
#include "result/format.h"

#include "gis/crs.h"
#include "io/output.h"

#include <ctype.h>
#include <string.h>

enum { MOST_AXES = CLI_STACKS + 2, CHUNK_SIDE = 128, LONGEST_NAME = 200, MOST_VARIABLES = 2000 };

typedef struct {
    void **dataset;
    FILE *contents;
    void *root, *number, *text; /* the last two are GDAL's types */
    size_t axes;
    void *dimensions[MOST_AXES], *coordinates[MOST_AXES];
    size_t count;
    void **variables;
} netcdf;

/* The file is closed when the last of these is gone, be it before or after the dataset. */
static void release(void *state) {
    netcdf *nc = state;
    while (nc->count > 0) {
        gdal.GDALMDArrayRelease(nc->variables[--nc->count]);
    }
    while (nc->axes > 0) {
        gdal.GDALMDArrayRelease(nc->coordinates[--nc->axes]);
        gdal.GDALDimensionRelease(nc->dimensions[nc->axes]);
    }
    gdal.GDALExtendedDataTypeRelease(nc->number);
    gdal.GDALExtendedDataTypeRelease(nc->text);
    gdal.GDALGroupRelease(nc->root);
    nc->root = nc->number = nc->text = NULL;
}

static void describe(const netcdf *nc, void *array, const char *name, const char *text) {
    void *attribute =
        text ? gdal.GDALMDArrayCreateAttribute(array, name, 0, NULL, nc->text, NULL) : NULL;
    if (attribute) {
        gdal.GDALAttributeWriteString(attribute, text);
        gdal.GDALAttributeRelease(attribute);
    }
}

/* NetCDF takes no slash or control character, and at the start no punctuation. */
static const char *legal_name(cli_job *job, const char *name) {
    char *own = cli_format(job, "%s", strlen(name) < LONGEST_NAME ? name : cli_excerpt(job, name));
    for (unsigned char *c = (unsigned char *)own; *c; c++) {
        if (*c == '/' || iscntrl(*c) || (c == (unsigned char *)own && *c < 0x80 && !isalnum(*c))) {
            *c = '_';
        }
    }
    return strcmp(own, "crs") == 0 ? "crs_input" : own;
}

/* `values` are of that `type`; `kind` is GDAL's word for the dimension, or NULL. */
static krigo_status add_axis(cli_job *job, netcdf *nc, const char *name, const char *kind,
                             size_t count, void *type, const void *values) {
    name = legal_name(job, name);
    void *dimension = gdal.GDALGroupCreateDimension(nc->root, name, kind, NULL, count, NULL);
    void *array =
        dimension ? gdal.GDALGroupCreateMDArray(nc->root, name, 1, &dimension, type, NULL) : NULL;
    nc->dimensions[nc->axes] = dimension;
    nc->coordinates[nc->axes++] = array;
    if (array) {
        gdal.GDALMDArrayWrite(array, (unsigned long long[]){0}, &count, NULL, NULL, type, values,
                              NULL, 0);
    }
    return cli_gdal_check_write(job);
}

/* Fractions of a day are seldom exact, so times of day go in seconds. */
static krigo_status add_stack(cli_job *job, netcdf *nc, const char *name, const cli_stack *stack,
                              const char *axis) {
    if (!stack->at) {
        return add_axis(job, nc, name, NULL, stack->count, nc->text, (const void *)stack->labels);
    }
    const bool dates = stack->time == KRIGO_TIME_DAYS;
    double *at = CLI_NEW(job, double, stack->count);
    for (size_t k = 0; k < stack->count; k++) {
        at[k] = dates && stack->clock ? round(stack->at[k] * KRIGO_SECONDS_A_DAY * 1000) / 1000
                                      : stack->at[k];
    }
    CLI_TRY(add_axis(job, nc, name, NULL, stack->count, nc->number, at));
    void *array = nc->coordinates[nc->axes - 1];
    describe(nc, array, "axis", dates ? "T" : axis);
    if (dates) {
        describe(nc, array, "standard_name", "time");
        describe(nc, array, "calendar", "proleptic_gregorian");
        describe(nc, array, "units",
                 stack->clock ? "seconds since 1970-01-01 00:00:00" : "days since 1970-01-01");
    }
    cli_release(job, at);
    return KRIGO_OK;
}

/* With a reference system, GDAL gives the two their standard names and units. */
static krigo_status add_axes(cli_job *job, const cli_result *result, netcdf *nc) {
    const cli_grid *grid = result->layout.grid;
    const char *const *names = result->names + result->layout.ids;
    const char *const stack_names[] = {[CLI_GROUPS] = result->names[0],
                                       [CLI_TIMES] = result->names[result->leading - 1],
                                       [CLI_LEVELS] = names[2]};
    for (size_t s = 0; s < CLI_STACKS; s++) {
        CLI_TRY(grid->stacks[s].count == 0 ? KRIGO_OK
                                           : add_stack(job, nc, stack_names[s], &grid->stacks[s],
                                                       s == CLI_LEVELS ? "Z" : NULL));
    }
    double *at = CLI_NEW(job, double, cli_max(grid->columns, grid->rows));
    for (size_t axis = 2; axis-- > 0;) {
        const size_t count = axis ? grid->rows : grid->columns;
        for (size_t k = 0; k < count; k++) {
            at[k] = axis ? cli_grid_y(grid, k) : cli_grid_x(grid, k);
        }
        CLI_TRY(add_axis(job, nc, names[axis], axis ? "HORIZONTAL_Y" : "HORIZONTAL_X", count,
                         nc->number, at));
        describe(nc, nc->coordinates[nc->axes - 1], "axis", axis ? "Y" : "X");
    }
    return KRIGO_OK;
}

/* Returns the name that GDAL gave the variable that holds the system, for the others to share. */
static const char *add_mapping(cli_job *job, void *array, void *crs) {
    gdal.GDALMDArraySetSpatialRef(array, crs);
    void *attribute = gdal.GDALMDArrayGetAttribute(array, "grid_mapping");
    const char *name = attribute ? gdal.GDALAttributeReadAsString(attribute) : NULL;
    name = name ? cli_format(job, "%s", name) : NULL;
    gdal.GDALAttributeRelease(attribute);
    return name;
}

/* A chunk lies within one band, so each is compressed once. */
static krigo_status add_variables(cli_job *job, const cli_result *result, netcdf *nc, void *crs) {
    const cli_grid *grid = result->layout.grid;
    const size_t rows = cli_min(cli_min(cli_band_rows(grid), CHUNK_SIDE), grid->rows);
    const char *const options[] = {cli_format(job, "BLOCKSIZE=%.*s%zu,%zu", 2 * ((int)nc->axes - 2),
                                              "1,1,1,", rows, cli_min(grid->columns, CHUNK_SIDE)),
                                   "COMPRESS=DEFLATE", "ZLEVEL=1", NULL};
    const char *mapping = NULL;
    nc->variables = CLI_NEW(job, void *, result->layout.count);
    for (size_t j = 0; j < result->layout.count; j++) {
        void *array = nc->variables[nc->count++] = gdal.GDALGroupCreateMDArray(
            nc->root, result->layout.names[j], nc->axes, nc->dimensions, nc->number, options);
        CLI_TRY(cli_gdal_check_write(job));
        gdal.GDALMDArraySetNoDataValueAsDouble(array, NAN);
        if (crs && j == 0) {
            mapping = add_mapping(job, array, crs);
        } else {
            describe(nc, array, "grid_mapping", mapping);
        }
    }
    return cli_gdal_check_write(job);
}

static krigo_status put(cli_job *job, const cli_result *result, const cli_band *band) {
    const netcdf *nc = result->state;
    const cli_grid *grid = result->layout.grid;
    unsigned long long start[MOST_AXES] = {0};
    size_t count[MOST_AXES] = {1, 1, 1, 1, 1};
    size_t axis = 0;
    for (size_t s = 0; s < CLI_STACKS; s++) {
        if (grid->stacks[s].count > 0) {
            start[axis++] = cli_slice_index(grid, band->slice, s);
        }
    }
    start[axis] = band->first_row;
    count[axis] = band->rows;
    count[axis + 1] = grid->columns;
    gdal.CPLErrorReset();
    gdal.GDALMDArrayWrite(nc->variables[band->column], start, count, NULL, NULL, nc->number,
                          band->cells, NULL, 0);
    return cli_gdal_check_write(job);
}

static krigo_status write_rows(cli_job *job, const cli_rows *rows) {
    return cli_write_bands(job, rows, put);
}

static krigo_status finish(cli_job *job, cli_result *result) {
    netcdf *nc = result->state;
    gdal.CPLErrorReset();
    release(nc);
    CLI_TRY(cli_gdal_finish(job, nc->dataset));
    return cli_output_copy(job, job->result, nc->contents);
}

static void *create(const char *path, void *unused) {
    (void)unused;
    return gdal.GDALCreateMultiDimensional(cli_gdal_netcdf(), path, NULL, NULL);
}

krigo_status cli_open_netcdf(cli_job *job, cli_result *result) {
    void *crs = NULL;
    CLI_TRY(cli_require_map(job, result, "NetCDF"));
    if (result->layout.count > MOST_VARIABLES) {
        return CLI_INVALID(job,
                           "The result has %zu columns, and the limit for NetCDF is %d. Ask for "
                           "fewer, or let -o end in .tif or .csv.",
                           result->layout.count, MOST_VARIABLES);
    }
    CLI_TRY(cli_crs_of_result(job, &crs));
    if (!cli_gdal_netcdf()) {
        return CLI_REFUSE(job, KRIGO_FAILED,
                          "%s needs GDAL's netCDF driver, which this GDAL lacks. Set KRIGO_GDAL to "
                          "one that has it built in, as Debian's has, or let -o end in .tif.",
                          job->result->path);
    }
    netcdf *nc = CLI_NEW(job, netcdf, 1);
    CLI_TRY(cli_gdal_create_nameless(job, "grid.nc", create, NULL, &nc->dataset, &nc->contents));
    nc->root = gdal.GDALDatasetGetRootGroup(*nc->dataset);
    nc->number = gdal.GDALExtendedDataTypeCreate(GDAL_FLOAT64);
    nc->text = gdal.GDALExtendedDataTypeCreateString(0);
    cli_defer(job, release, nc);
    result->state = nc;
    result->write = write_rows;
    result->close = finish;
    CLI_TRY(add_axes(job, result, nc));
    return add_variables(job, result, nc, crs);
}
