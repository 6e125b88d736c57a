/* The part of GDAL's C API that krigo uses. Handles are untyped there too. `make lint` compares all
 * of it with GDAL's own headers, through tests/gdal/declarations.cpp. */
#ifndef CLI_GIS_GDAL_API_H
#define CLI_GIS_GDAL_API_H

#include <stddef.h>

/* GDAL's constants, under shorter names. */
enum { GDAL_READ = 0, GDAL_WRITE = 1, GDAL_FAILURE = 3, GDAL_BYTE = 1, GDAL_FLOAT64 = 7 };
enum { GDAL_NO_MEMORY = 2 };
enum { GDAL_RASTER = 2, GDAL_VECTOR = 4 };
enum { OGR_ANY = 0, OGR_POINT = 1, OGR_POLYGON = 3, OGR_MULTIPOINT = 4, OGR_MULTIPOLYGON = 6 };
enum { OGR_LINE = 2, OGR_MULTILINE = 5, OGR_RING = 101 };
enum { OGR_COLLECTION = 7, OGR_POLYHEDRON = 15, OGR_TIN = 16, OGR_NONE = 100 };
enum { OGR_INTEGER = 0, OGR_REAL = 2, OGR_STRING = 4, OGR_INTEGER64 = 12 };
enum { OGR_DATE = 9, OGR_DATE_TIME = 11 };
enum { OGR_PLAIN = 0, OGR_BOOLEAN = 1, OGR_JSON = 4 }; /* a field's subtypes */

enum { OSR_EAST_THEN_NORTH = 0 };

typedef const char *const *gdal_words;
typedef void (*gdal_callback)(void); /* of any type */

/* GDAL's OGREnvelope. */
typedef struct {
    double west, east, south, north;
} gdal_envelope;

/* GDAL's CPLHTTPResult. */
typedef struct {
    int status;
    char *content_type;
    char *error;
    int length;
    int capacity;
    unsigned char *data;
    char **headers;
    int part_count;
    void *parts;
} gdal_http_result;

/* The start of GDAL's VSIFilesystemPluginCallbacksStruct; only `open` may not be NULL. */
typedef struct {
    void *data;
    void (*stat_to_read_dir[6])(void);
    void *(*open)(void *data, const char *path, const char *mode);
} gdal_file_system;

#define GDAL_CALLS(CALL)                                                                           \
    CALL(void, CPLErrorReset, (void))                                                              \
    CALL(int, CPLGetLastErrorType, (void))                                                         \
    CALL(const char *, CPLGetLastErrorMsg, (void))                                                 \
    CALL(void, CPLQuietErrorHandler, (int, int, const char *))                                     \
    CALL(gdal_callback, CPLSetErrorHandler, (void (*)(int, int, const char *)))                    \
    CALL(void, CPLSetConfigOption, (const char *, const char *))                                   \
    CALL(void, CPLHTTPSetFetchCallback, (gdal_callback, void *))                                   \
    CALL(void, CSLDestroy, (char **))                                                              \
    CALL(void *, VSICalloc, (size_t, size_t))                                                      \
    CALL(char *, CPLStrdup, (const char *))                                                        \
    CALL(void, VSIFree, (void *))                                                                  \
    CALL(void *, VSIFileFromMemBuffer, (const char *, unsigned char *, unsigned long long, int))   \
    CALL(void *, VSIFOpenL, (const char *, const char *))                                          \
    CALL(size_t, VSIFReadL, (void *, size_t, size_t, void *))                                      \
    CALL(int, VSIFCloseL, (void *))                                                                \
    CALL(char **, VSIReadDirRecursive, (const char *))                                             \
    CALL(char **, VSIGetFileSystemsPrefixes, (void))                                               \
    CALL(void *, VSIAllocFilesystemPluginCallbacksStruct, (void))                                  \
    CALL(void, VSIFreeFilesystemPluginCallbacksStruct, (void *))                                   \
    CALL(int, VSIInstallPluginHandler, (const char *, const void *))                               \
    CALL(void, GDALRegister_GTiff, (void))                                                         \
    CALL(void, GDALRegister_AAIGrid, (void))                                                       \
    CALL(void, GDALRegister_HFA, (void))                                                           \
    CALL(void, RegisterOGRGeoJSON, (void))                                                         \
    CALL(void, RegisterOGRGeoPackage, (void))                                                      \
    CALL(void, RegisterOGRShape, (void))                                                           \
    CALL(void, RegisterOGRXLSX, (void))                                                            \
    CALL(void, RegisterOGRODS, (void))                                                             \
    CALL(void *, GDALGetDriverByName, (const char *))                                              \
    CALL(void *, GDALGetDatasetDriver, (void *))                                                   \
    CALL(void *, GDALOpenEx, (const char *, unsigned, gdal_words, gdal_words, gdal_words))         \
    CALL(void *, GDALCreate, (void *, const char *, int, int, int, int, gdal_words))               \
    CALL(void, GDALClose, (void *))                                                                \
    CALL(void, GDALSetDescription, (void *, const char *))                                         \
    CALL(int, GDALGetRasterCount, (void *))                                                        \
    CALL(int, GDALGetRasterXSize, (void *))                                                        \
    CALL(int, GDALGetRasterYSize, (void *))                                                        \
    CALL(int, GDALGetGeoTransform, (void *, double *))                                             \
    CALL(int, GDALSetGeoTransform, (void *, double *))                                             \
    CALL(int, GDALInvGeoTransform, (double *, double *))                                           \
    CALL(void *, GDALGetSpatialRef, (void *))                                                      \
    CALL(int, GDALSetSpatialRef, (void *, void *))                                                 \
    CALL(void *, GDALGetRasterBand, (void *, int))                                                 \
    CALL(void *, GDALGetMaskBand, (void *))                                                        \
    CALL(double, GDALGetRasterScale, (void *, int *))                                              \
    CALL(double, GDALGetRasterOffset, (void *, int *))                                             \
    CALL(int, GDALSetRasterNoDataValue, (void *, double))                                          \
    CALL(int, GDALRasterIO, (void *, int, int, int, int, int, void *, int, int, int, int, int))    \
    CALL(void *, GDAL_CG_Create,                                                                   \
         (int, int, int, double, double, double, int (*)(double, int, double *, double *, void *), \
          void *))                                                                                 \
    CALL(int, GDAL_CG_FeedLine, (void *, double *))                                                \
    CALL(void, GDAL_CG_Destroy, (void *))                                                          \
    CALL(int, GDALFlushRasterCache, (void *))                                                      \
    CALL(void, GDALDeregisterDriver, (void *))                                                     \
    CALL(void *, GDALCreateMultiDimensional, (void *, const char *, gdal_words, gdal_words))       \
    CALL(void *, GDALDatasetGetRootGroup, (void *))                                                \
    CALL(void, GDALGroupRelease, (void *))                                                         \
    CALL(void *, GDALGroupCreateDimension,                                                         \
         (void *, const char *, const char *, const char *, unsigned long long, gdal_words))       \
    CALL(void, GDALDimensionRelease, (void *))                                                     \
    CALL(void *, GDALExtendedDataTypeCreate, (int))                                                \
    CALL(void *, GDALExtendedDataTypeCreateString, (size_t))                                       \
    CALL(void, GDALExtendedDataTypeRelease, (void *))                                              \
    CALL(void *, GDALGroupCreateMDArray,                                                           \
         (void *, const char *, size_t, void **, void *, gdal_words))                              \
    CALL(void, GDALMDArrayRelease, (void *))                                                       \
    CALL(int, GDALMDArraySetNoDataValueAsDouble, (void *, double))                                 \
    CALL(int, GDALMDArraySetSpatialRef, (void *, void *))                                          \
    CALL(int, GDALMDArrayWrite,                                                                    \
         (void *, const unsigned long long *, const size_t *, const long long *,                   \
          const long long *, void *, const void *, const void *, size_t))                          \
    CALL(void *, GDALMDArrayCreateAttribute,                                                       \
         (void *, const char *, size_t, const unsigned long long *, void *, gdal_words))           \
    CALL(void *, GDALMDArrayGetAttribute, (void *, const char *))                                  \
    CALL(const char *, GDALAttributeReadAsString, (void *))                                        \
    CALL(int, GDALAttributeWriteString, (void *, const char *))                                    \
    CALL(void, GDALAttributeRelease, (void *))                                                     \
    CALL(int, GDALDatasetGetLayerCount, (void *))                                                  \
    CALL(void *, GDALDatasetGetLayer, (void *, int))                                               \
    CALL(void *, GDALDatasetGetLayerByName, (void *, const char *))                                \
    CALL(void *, GDALDatasetCreateLayer, (void *, const char *, void *, int, gdal_words))          \
    CALL(int, GDALDatasetStartTransaction, (void *, int))                                          \
    CALL(int, GDALDatasetCommitTransaction, (void *))                                              \
    CALL(const char *, OGR_L_GetName, (void *))                                                    \
    CALL(int, OGR_L_GetGeomType, (void *))                                                         \
    CALL(void *, OGR_L_GetSpatialRef, (void *))                                                    \
    CALL(int, OGR_L_GetExtent, (void *, void *, int))                                              \
    CALL(void *, OGR_L_GetLayerDefn, (void *))                                                     \
    CALL(const char *, OGR_L_GetFIDColumn, (void *))                                               \
    CALL(void, OGR_L_ResetReading, (void *))                                                       \
    CALL(void *, OGR_L_GetNextFeature, (void *))                                                   \
    CALL(int, OGR_L_CreateField, (void *, void *, int))                                            \
    CALL(int, OGR_L_CreateFeature, (void *, void *))                                               \
    CALL(int, OGR_FD_GetFieldCount, (void *))                                                      \
    CALL(void *, OGR_FD_GetFieldDefn, (void *, int))                                               \
    CALL(void *, OGR_Fld_Create, (const char *, int))                                              \
    CALL(void, OGR_Fld_Destroy, (void *))                                                          \
    CALL(const char *, OGR_Fld_GetNameRef, (void *))                                               \
    CALL(int, OGR_Fld_GetType, (void *))                                                           \
    CALL(int, OGR_Fld_GetSubType, (void *))                                                        \
    CALL(void, OGR_Fld_SetSubType, (void *, int))                                                  \
    CALL(void *, OGR_F_Create, (void *))                                                           \
    CALL(void, OGR_F_Destroy, (void *))                                                            \
    CALL(long long, OGR_F_GetFID, (void *))                                                        \
    CALL(void *, OGR_F_GetGeometryRef, (void *))                                                   \
    CALL(int, OGR_F_SetGeometryDirectly, (void *, void *))                                         \
    CALL(int, OGR_F_IsFieldSetAndNotNull, (void *, int))                                           \
    CALL(const char *, OGR_F_GetNativeData, (void *))                                              \
    CALL(long long, OGR_F_GetFieldAsInteger64, (void *, int))                                      \
    CALL(int, OGR_F_GetFieldAsDateTimeEx,                                                          \
         (void *, int, int *, int *, int *, int *, int *, float *, int *))                         \
    CALL(double, OGR_F_GetFieldAsDouble, (void *, int))                                            \
    CALL(const char *, OGR_F_GetFieldAsString, (void *, int))                                      \
    CALL(void, OGR_F_SetFieldDouble, (void *, int, double))                                        \
    CALL(void, OGR_F_SetFieldString, (void *, int, const char *))                                  \
    CALL(void *, OGR_G_CreateGeometry, (int))                                                      \
    CALL(int, OGR_G_AddGeometryDirectly, (void *, void *))                                         \
    CALL(void, OGR_G_CloseRings, (void *))                                                         \
    CALL(void, OGR_G_DestroyGeometry, (void *))                                                    \
    CALL(void *, OGR_G_GetLinearGeometry, (void *, double, gdal_words))                            \
    CALL(int, OGR_G_GetGeometryType, (void *))                                                     \
    CALL(const char *, OGR_G_GetGeometryName, (void *))                                            \
    CALL(int, OGR_G_GetGeometryCount, (void *))                                                    \
    CALL(void *, OGR_G_GetGeometryRef, (void *, int))                                              \
    CALL(int, OGR_G_IsEmpty, (void *))                                                             \
    CALL(int, OGR_G_GetPointCount, (void *))                                                       \
    CALL(void, OGR_G_GetPoint, (void *, int, double *, double *, double *))                        \
    CALL(void, OGR_G_SetPoint_2D, (void *, int, double, double))                                   \
    CALL(int, OGR_G_IsValid, (void *))                                                             \
    CALL(void *, OGR_G_MakeValid, (void *))                                                        \
    CALL(double, OGR_G_Area, (void *))                                                             \
    CALL(void, OGR_G_Segmentize, (void *, double))                                                 \
    CALL(int, OGR_GT_Flatten, (int))                                                               \
    CALL(int, OGR_GT_GetLinear, (int))                                                             \
    CALL(int, OGR_GT_HasZ, (int))                                                                  \
    CALL(void, OSRSetPROJEnableNetwork, (int))                                                     \
    CALL(void *, OSRNewSpatialReference, (const char *))                                           \
    CALL(void, OSRRelease, (void *))                                                               \
    CALL(int, OSRSetFromUserInput, (void *, const char *))                                         \
    CALL(void, OSRSetAxisMappingStrategy, (void *, int))                                           \
    CALL(int, OSRExportToWktEx, (void *, char **, gdal_words))                                     \
    CALL(const char *, OSRGetName, (void *))                                                       \
    CALL(double, OSRGetAngularUnits, (void *, char **))                                            \
    CALL(double, OSRGetLinearUnits, (void *, char **))                                             \
    CALL(int, OSRIsGeographic, (void *))                                                           \
    CALL(int, OSRIsProjected, (void *))                                                            \
    CALL(void *, OCTNewCoordinateTransformation, (void *, void *))                                 \
    CALL(void, OCTDestroyCoordinateTransformation, (void *))                                       \
    CALL(int, OCTTransformEx, (void *, int, double *, double *, double *, int *))

#endif
