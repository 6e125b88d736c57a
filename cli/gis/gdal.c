#include "gis/gdal.h"

#include "base/system.h"
#include "io/input.h"
#include "io/output.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The numbers in libgdal's name: GDAL 3.2 has 28, and each release since has had the next. */
enum { OLDEST_LIBRARY = 28, NEWEST_LIBRARY = 60 };

gdal_calls gdal;
static void *library;
static bool loaded;
static bool asked_for_network;

/* Stands in for all of GDAL's HTTP requests. NULL would make it send the request itself. */
static gdal_http_result *refuse_request(const char *url, gdal_words options, void *progress,
                                        void *progress_data, void *write, void *write_data,
                                        void *data) {
    (void)url, (void)options, (void)progress, (void)progress_data;
    (void)write, (void)write_data, (void)data;
    gdal_http_result *result = gdal.VSICalloc(1, sizeof *result);
    if (!result) {
        _Exit(KRIGO_FAILED);
    }
    result->status = 1;
    result->error = gdal.CPLStrdup("krigo opens no connections");
    asked_for_network = true;
    return result;
}

static void *open_nothing(void *data, const char *path, const char *mode) {
    (void)data, (void)path, (void)mode;
    return NULL;
}

/* A file may name others, as a GeoTIFF does its overviews. So every virtual file system is replaced
 * by one that can open nothing, but for two that drivers use themselves: the one in memory, and
 * that of zip files, which reaches its files only through the others. */
static void cut_off_network(void) {
    gdal_file_system *nothing = gdal.VSIAllocFilesystemPluginCallbacksStruct();
    nothing->open = open_nothing;
    char **prefixes = gdal.VSIGetFileSystemsPrefixes();
    for (char **prefix = prefixes; *prefix; prefix++) {
        if (strcmp(*prefix, "/vsimem/") != 0 && strcmp(*prefix, "/vsizip/") != 0) {
            gdal.VSIInstallPluginHandler(gdal.CPLStrdup(*prefix), nothing);
        }
    }
    gdal.VSIInstallPluginHandler("/vsicurl?", nothing); /* which that list leaves out */
    gdal.CSLDestroy(prefixes);
    gdal.VSIFreeFilesystemPluginCallbacksStruct(nothing);
    gdal.CPLHTTPSetFetchCallback((gdal_callback)refuse_request, NULL);
    gdal.OSRSetPROJEnableNetwork(0);
}

#ifdef __SANITIZE_ADDRESS__
/* GDAL never frees the file systems that were replaced, nor fontconfig its configuration. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) { return "leak:libgdal\nleak:libfontconfig\n"; }
#endif

/* GDAL loads the system's BLAS, which krigo never calls. If that is OpenBLAS, it maps 128 MB for
 * each of its threads, and tries forever if there is no room. Debian's GDAL takes 180 MB besides.
 */
static bool make_room(void) {
    enum { BYTES = 400 << 20 };
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    setenv("OMP_NUM_THREADS", "1", 1); /* our own OpenMP has read it already */
    return cli_has_room(BYTES);
}

static void open_library(void) {
    const char *chosen = getenv("KRIGO_GDAL");
    library = dlopen(chosen ? chosen : "libgdal.so", RTLD_LAZY);
    for (int number = NEWEST_LIBRARY; !chosen && !library && number >= OLDEST_LIBRARY; number--) {
        char name[32];
        snprintf(name, sizeof name, "libgdal.so.%d", number);
        library = dlopen(name, RTLD_LAZY);
    }
}

krigo_status cli_gdal_load(cli_job *job, const char *purpose) {
#define GDAL_ENTRY(result, name, parameters) {#name, &gdal.name},
    static const struct {
        const char *name;
        void *pointer;
    } entries[] = {GDAL_CALLS(GDAL_ENTRY)};
    if (loaded) {
        return KRIGO_OK;
    }
    if (!make_room()) {
        return CLI_REFUSE(
            job, KRIGO_FAILED,
            "%s needs GDAL, and there is no memory left to load it. Raise `ulimit "
            "-v` and `ulimit -d` by 400 MB. Text tables and pictures work without it.",
            purpose);
    }
    open_library();
    for (size_t i = 0; i < CLI_LENGTH(entries); i++) {
        void *address = library ? dlsym(library, entries[i].name) : NULL;
        if (!address) {
            return CLI_REFUSE(job, KRIGO_FAILED,
                              "%s needs GDAL 3.2 or later, which was not found. Install it (Debian "
                              "and Ubuntu: gdal-bin), or set KRIGO_GDAL to the path of libgdal. "
                              "Text tables and pictures work without it.",
                              purpose);
        }
        memcpy(entries[i].pointer, &address, sizeof address);
    }
    gdal.CPLSetErrorHandler(gdal.CPLQuietErrorHandler);
    gdal.CPLSetConfigOption("GDAL_CACHEMAX", "128");
    cut_off_network();
    gdal.GDALRegister_GTiff();
    gdal.GDALRegister_AAIGrid();
    gdal.GDALRegister_HFA();
    gdal.RegisterOGRGeoJSON();
    gdal.RegisterOGRGeoPackage();
    gdal.RegisterOGRShape();
    loaded = true;
    return KRIGO_OK;
}

/* For a call that not every build of GDAL, or of the libraries under it, has. */
static bool find_call(const char *name, void *pointer) {
    void *address = dlsym(library, name);
    memcpy(pointer, (const void *)&address, sizeof address);
    return address != NULL;
}

/* It leaves the list of drivers at once, so that no input is ever opened by it: its library reaches
 * the network by a way of its own. */
void *cli_gdal_netcdf(void) {
    static void *driver;
    void (*enlist)(void) = NULL;
    int (*skip_cleanup)(void) = NULL;
    int (*set_cache)(size_t, size_t, float) = NULL;
    if (driver || !find_call("GDALRegister_netCDF", (void *)&enlist)) {
        return driver;
    }
    /* HDF5's cleanup at exit crashes on a file that a full disk kept it from closing. */
    if (find_call("H5dont_atexit", (void *)&skip_cleanup)) {
        skip_cleanup();
    }
    /* Chunks are written whole and once, yet each variable would keep 16 MB of them. */
    if (find_call("nc_set_chunk_cache", (void *)&set_cache)) {
        set_cache(1, 1, 1);
    }
    enlist();
    driver = gdal.GDALGetDriverByName("netCDF");
    gdal.GDALDeregisterDriver(driver);
    return driver;
}

static void close_held(void *held) {
    void **dataset = held;
    if (*dataset) {
        gdal.GDALClose(*dataset);
        *dataset = NULL;
    }
}

void **cli_gdal_hold(cli_job *job, void *dataset) {
    void **held = CLI_NEW(job, void *, 1);
    *held = dataset;
    cli_defer(job, close_held, held);
    return held;
}

static void close_contents(void *contents) { fclose(contents); }

krigo_status cli_gdal_create_nameless(cli_job *job, const char *name,
                                      void *(*create)(const char *path, void *data), void *data,
                                      void ***held, FILE **contents) {
    char *folder = cli_format(job, "%s/krigo-XXXXXX", cli_scratch_folder());
    if (!mkdtemp(folder)) {
        return cli_no_scratch(job);
    }
    const char *path = cli_format(job, "%s/%s", folder, name);
    gdal.CPLErrorReset();
    void *dataset = create(path, data);
    *contents = fopen(path, "rbe");
    const int error = errno;
    unlink(path);
    rmdir(folder);
    if (*contents) {
        cli_defer(job, close_contents, *contents);
    }
    *held = cli_gdal_hold(job, dataset);
    CLI_TRY(cli_gdal_check_write(job));
    errno = error;
    return *contents ? KRIGO_OK : cli_no_scratch(job);
}

krigo_status cli_gdal_open(cli_job *job, const char *path, unsigned kind, gdal_words options,
                           void **dataset) {
    struct stat file;
    const bool remote = strncmp(path, "/vsi", 4) == 0 || strstr(path, "://");
    if (!remote && stat(path, &file) != 0) {
        return cli_cannot_read(job, path);
    }
    if (remote || !S_ISREG(file.st_mode)) {
        return CLI_INVALID(job, "%s is not a regular local file. Download or unpack it first.",
                           path);
    }
    CLI_TRY(cli_gdal_load(job, path));
    gdal.CPLErrorReset();
    /* With ./ before it, no name can pass for a driver's prefix or for GeoJSON text. */
    *dataset =
        *cli_gdal_hold(job, gdal.GDALOpenEx(cli_format(job, "%s%s", *path == '/' ? "" : "./", path),
                                            kind, NULL, options, NULL));
    if (!*dataset && !*gdal.CPLGetLastErrorMsg()) {
        return CLI_INVALID(job, "%s is not %s. Save it as one of those.", path,
                           kind == GDAL_RASTER ? "a GeoTIFF, an ASCII grid or an Erdas raster"
                                               : "a GeoPackage, a Shapefile or GeoJSON");
    }
    if (!*dataset) {
        return CLI_INVALID(job, "Cannot read %s: %s", path, gdal.CPLGetLastErrorMsg());
    }
    gdal.CPLErrorReset();
    return cli_gdal_check_read(job, path);
}

krigo_status cli_gdal_check_read(cli_job *job, const char *path) {
    if (asked_for_network) {
        return CLI_INVALID(job,
                           "%s points to the network, and krigo opens no connections. Name its "
                           "reference system by a code, such as EPSG:28992.",
                           path);
    }
    return gdal.CPLGetLastErrorType() < GDAL_FAILURE
               ? KRIGO_OK
               : CLI_INVALID(job, "Cannot read %s: %s", path, gdal.CPLGetLastErrorMsg());
}

krigo_status cli_gdal_check_write(cli_job *job) {
    return gdal.CPLGetLastErrorType() < GDAL_FAILURE
               ? KRIGO_OK
               : CLI_REFUSE(job, KRIGO_FAILED, "Cannot write %s (%s). Check the free disk space.",
                            job->result->path, gdal.CPLGetLastErrorMsg());
}

krigo_status cli_gdal_finish(cli_job *job, void **held) {
    CLI_TRY(cli_gdal_check_write(job));
    close_held(held);
    return cli_gdal_check_write(job);
}
