/* A grid as a tiled, compressed GeoTIFF of doubles: one named band a column, NaN for nodata. */
#include "result/format.h"

#include "gis/crs.h"
#include "io/output.h"

enum { TILE_SIDE = 128, MOST_BANDS = 65535 };

typedef struct {
    void **dataset;
    size_t rows_done;
    double *cells;
} geotiff;

/* A batch is whole rows of tiles, so each tile is compressed once and then leaves the cache. */
static krigo_status write_band(cli_job *job, const cli_rows *rows) {
    geotiff *tiff = rows->result->state;
    const cli_batch *batch = rows->batch;
    const int width = (int)rows->result->layout.grid->columns;
    const int height = (int)(batch->span / (size_t)width);
    CLI_RESERVE(job, tiff->cells, batch->span);
    for (size_t cell = 0; cell < batch->span; cell++) {
        tiff->cells[cell] = NAN;
    }
    gdal.CPLErrorReset();
    for (size_t j = 0; j < rows->result->layout.count; j++) {
        for (size_t i = 0; i < rows->count; i++) {
            tiff->cells[batch->rows[i]] = cli_row_number(rows, i, j);
        }
        void *band = gdal.GDALGetRasterBand(*tiff->dataset, (int)j + 1);
        gdal.GDALRasterIO(band, GDAL_WRITE, 0, (int)tiff->rows_done, width, height, tiff->cells,
                          width, height, GDAL_FLOAT64, 0, 0);
        gdal.GDALFlushRasterCache(band);
        CLI_TRY(cli_gdal_check_write(job));
    }
    tiff->rows_done += (size_t)height;
    return KRIGO_OK;
}

static krigo_status finish(cli_job *job, cli_result *result) {
    gdal.CPLErrorReset();
    return cli_gdal_finish(job, ((geotiff *)result->state)->dataset);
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

/* The result has no name yet, so GDAL reaches it through its descriptor. */
static void *create(cli_job *job, const cli_grid *grid, size_t bands) {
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
    return gdal.GDALCreate(gdal.GDALGetDriverByName("GTiff"),
                           cli_format(job, "/proc/self/fd/%d", fileno(job->result->stream)),
                           (int)grid->columns, (int)grid->rows, (int)bands, GDAL_FLOAT64, options);
}

krigo_status cli_open_geotiff(cli_job *job, cli_result *result) {
    const cli_result_layout *layout = &result->layout;
    const cli_grid *grid = layout->grid;
    if (!grid || layout->model->spec.dimensions != 2) {
        return CLI_INVALID(job, "Only a grid in two coordinates can be a GeoTIFF. Let -o end in "
                                ".csv, or for points in .geojson or .gpkg.");
    }
    if (layout->count > MOST_BANDS) {
        return CLI_INVALID(job, "A GeoTIFF holds at most %d bands. Ask for fewer.", MOST_BANDS);
    }
    void *crs = NULL;
    CLI_TRY(cli_crs_of_result(job, &crs));
    CLI_TRY(crs ? try_keys(job, crs, grid) : KRIGO_OK);
    gdal.CPLErrorReset();
    geotiff *tiff = CLI_NEW(job, geotiff, 1);
    tiff->dataset = cli_gdal_hold(job, create(job, grid, layout->count));
    CLI_TRY(cli_gdal_check_write(job));
    gdal.GDALSetGeoTransform(*tiff->dataset,
                             (double[]){grid->west, grid->width, 0, grid->north, 0, -grid->height});
    gdal.GDALSetSpatialRef(*tiff->dataset, crs);
    for (size_t j = 0; j < layout->count; j++) {
        void *band = gdal.GDALGetRasterBand(*tiff->dataset, (int)j + 1);
        gdal.GDALSetDescription(band, layout->names[j]);
        gdal.GDALSetRasterNoDataValue(band, NAN);
    }
    result->state = tiff;
    result->write = write_band;
    result->close = finish;
    return cli_gdal_check_write(job);
}
