/* A grid as a tiled, compressed GeoTIFF of doubles: one named band a column and slice, NaN for
 * nodata. */
#include "result/format.h"

#include "base/system.h"
#include "gis/crs.h"
#include "io/output.h"

enum { TILE_SIDE = 128, MOST_BANDS = 65535 };

typedef struct {
    void **dataset;
    FILE *contents; /* NULL if GDAL writes into the result itself */
} geotiff;

/* All slices of the first column come first, so that a run of bands is one quantity's series. */
static void *band_of(const cli_result *result, size_t column, size_t slice) {
    const size_t slices = cli_grid_slices(result->layout.grid);
    return gdal.GDALGetRasterBand(*((geotiff *)result->state)->dataset,
                                  (int)(column * slices + slice) + 1);
}

/* A band is whole rows of tiles, so each tile is compressed once and then leaves the cache. */
static krigo_status put(cli_job *job, const cli_result *result, const cli_band *band) {
    const int width = (int)result->layout.grid->columns;
    void *own = band_of(result, band->column, band->slice);
    gdal.CPLErrorReset();
    gdal.GDALRasterIO(own, GDAL_WRITE, 0, (int)band->first_row, width, (int)band->rows, band->cells,
                      width, (int)band->rows, GDAL_FLOAT64, 0, 0);
    gdal.GDALFlushRasterCache(own);
    return cli_gdal_check_write(job);
}

static krigo_status write_rows(cli_job *job, const cli_rows *rows) {
    return cli_write_bands(job, rows, put);
}

static krigo_status finish(cli_job *job, cli_result *result) {
    const geotiff *file = result->state;
    gdal.CPLErrorReset();
    CLI_TRY(cli_gdal_finish(job, file->dataset));
    return file->contents ? cli_output_copy(job, job->result, file->contents) : KRIGO_OK;
}

/* GDAL drops what GeoTIFF's keys cannot express, or puts it into a second file, which a result
 * cannot have. So the system is tried on one cell in memory. */
static krigo_status try_keys(cli_job *job, void *crs, const cli_grid *grid) {
    static const char path[] = "/vsimem/trial.tif";
    static const char *const alone[] = {"GEOREF_SOURCES=INTERNAL", NULL};
    void *trial =
        gdal.GDALCreate(gdal.GDALGetDriverByName("GTiff"), path, 1, 1, 1, GDAL_BYTE, NULL);
    if (trial) {
        gdal.GDALSetSpatialRef(trial, crs);
        gdal.GDALClose(trial);
    }
    trial = *cli_gdal_hold(job, gdal.GDALOpenEx(path, GDAL_RASTER, NULL, alone, NULL));
    const double extent[4] = {cli_grid_x(grid, 0), cli_grid_y(grid, grid->rows - 1),
                              cli_grid_x(grid, grid->columns - 1), cli_grid_y(grid, 0)};
    return cli_crs_require_kept(job, trial ? gdal.GDALGetSpatialRef(trial) : NULL, extent,
                                "GeoTIFF", ".gpkg, .geojson or .csv");
}

typedef struct {
    cli_job *job;
    const cli_grid *grid;
    size_t bands;
} shape;

static void *create(const char *path, void *data) {
    cli_job *job = ((shape *)data)->job;
    const cli_grid *grid = ((shape *)data)->grid;
    const size_t bands = ((shape *)data)->bands;
    const char *const options[] = {
        "TILED=YES",
        cli_format(job, "BLOCKXSIZE=%d", TILE_SIDE),
        cli_format(job, "BLOCKYSIZE=%zu", cli_min(cli_band_rows(grid), TILE_SIDE)),
        "INTERLEAVE=BAND",
        "COMPRESS=DEFLATE",
        "ZLEVEL=1",
        "PREDICTOR=3",
        "BIGTIFF=IF_SAFER",
        cli_format(job, "NUM_THREADS=%d", job->threads),
        NULL};
    return gdal.GDALCreate(gdal.GDALGetDriverByName("GTiff"), path, (int)grid->columns,
                           (int)grid->rows, (int)bands, GDAL_FLOAT64, options);
}

/* The result has no name yet. Where GDAL cannot reach it by an alias, it writes a scratch file. */
static krigo_status start(cli_job *job, shape *wanted, geotiff *file) {
    const cli_alias alias = cli_alias_of(fileno(job->result->stream));
    if (!*alias.text) {
        return cli_gdal_create_nameless(job, "grid.tif", create, wanted, &file->dataset,
                                        &file->contents);
    }
    gdal.CPLErrorReset();
    file->dataset = cli_gdal_hold(job, create(alias.text, wanted));
    return cli_gdal_check_write(job);
}

krigo_status cli_open_geotiff(cli_job *job, cli_result *result) {
    const cli_result_layout *layout = &result->layout;
    const cli_grid *grid = layout->grid;
    CLI_TRY(cli_require_map(job, result, "a GeoTIFF"));
    const size_t slices = cli_grid_slices(grid);
    if (layout->count * slices > MOST_BANDS) {
        return CLI_INVALID(job,
                           "A GeoTIFF holds at most %d bands. Ask for fewer, or let -o end in .nc.",
                           MOST_BANDS);
    }
    void *crs = NULL;
    CLI_TRY(cli_crs_of_result(job, &crs));
    CLI_TRY(crs ? try_keys(job, crs, grid) : KRIGO_OK);
    geotiff *file = result->state = CLI_NEW(job, geotiff, 1);
    CLI_TRY(start(job, &(shape){job, grid, layout->count * slices}, file));
    gdal.GDALSetGeoTransform(*file->dataset,
                             (double[]){grid->west, grid->width, 0, grid->north, 0, -grid->height});
    gdal.GDALSetSpatialRef(*file->dataset, crs);
    for (size_t slice = 0; slice < slices; slice++) {
        const char *where = cli_slice_name(job, grid, slice);
        for (size_t j = 0; j < layout->count; j++) {
            const char *name =
                cli_format(job, "%s%s%s", layout->names[j], *where ? ", " : "", where);
            gdal.GDALSetDescription(band_of(result, j, slice), name);
            gdal.GDALSetRasterNoDataValue(band_of(result, j, slice), NAN);
            cli_release(job, name);
        }
        cli_release(job, where);
    }
    result->write = write_rows;
    result->close = finish;
    return cli_gdal_check_write(job);
}
