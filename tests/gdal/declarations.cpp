/* Compiles only if cli/gis/gdal_api.h agrees with GDAL's own headers. It is C++ because C cannot
 * take a function's type apart. */
#include <cpl_http.h>
#include <gdal.h>
#include <gdal_alg.h>
#include <gdal_frmts.h>
#include <ogr_api.h>
#include <ogr_srs_api.h>
#include <ogrsf_frmts.h>

#include <type_traits>

namespace ours {
#include "gis/gdal_api.h"
}

/* Whether our type may stand for theirs: the same but for const, an int for an enum, void * for a
 * pointer to a structure, and void (*)(void) for a pointer to a function. */
template <class Ours, class Theirs> constexpr bool stands_for();

template <class Result, class... Ours, class TheirResult, class... Theirs>
constexpr bool same_call(Result (*)(Ours...), TheirResult (*)(Theirs...)) {
    if constexpr (sizeof...(Ours) != sizeof...(Theirs)) {
        return false;
    } else { /* a status may be ignored; GDALClose() has had one since GDAL 3.7 */
        return (stands_for<Result, TheirResult>() ||
                (std::is_void_v<Result> && std::is_enum_v<TheirResult>)) &&
               (stands_for<Ours, Theirs>() && ...);
    }
}

template <class Ours, class Theirs> constexpr bool stands_for() {
    if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
        using A = std::remove_cv_t<std::remove_pointer_t<Ours>>;
        using B = std::remove_cv_t<std::remove_pointer_t<Theirs>>;
        if constexpr (std::is_function_v<A> && std::is_function_v<B>) {
            return std::is_same_v<A, void()> || same_call(Ours{}, Theirs{});
        } else {
            return (std::is_void_v<A> && std::is_class_v<B>) || stands_for<A, B>();
        }
    } else if constexpr (std::is_enum_v<Theirs>) {
        return std::is_same_v<Ours, int> && sizeof(Theirs) == sizeof(int);
    } else {
        return std::is_same_v<Ours, Theirs>;
    }
}

static_assert(!stands_for<int (*)(void *), int (*)(void *, int)>());
static_assert(!stands_for<int (*)(void *), long long (*)(void *)>());
static_assert(!stands_for<void (*)(int), void (*)(double)>());
static_assert(!stands_for<void (*)(double *), void (*)(float *)>());

using ours::gdal_callback;
using ours::gdal_words;
#define CHECK_CALL(result, name, parameters)                                                       \
    static_assert(stands_for<result(*) parameters, decltype(&name)>(), #name);
GDAL_CALLS(CHECK_CALL)

#define SAME(constant, theirs) static_assert(int(ours::constant) == int(theirs), #constant)
SAME(GDAL_READ, GF_Read);
SAME(GDAL_WRITE, GF_Write);
SAME(GDAL_FAILURE, CE_Failure);
SAME(GDAL_NO_MEMORY, CPLE_OutOfMemory);
SAME(GDAL_BYTE, GDT_Byte);
SAME(GDAL_FLOAT64, GDT_Float64);
SAME(GDAL_RASTER, GDAL_OF_RASTER);
SAME(GDAL_VECTOR, GDAL_OF_VECTOR);
SAME(OGR_ANY, wkbUnknown);
SAME(OGR_POINT, wkbPoint);
SAME(OGR_LINE, wkbLineString);
SAME(OGR_MULTILINE, wkbMultiLineString);
SAME(OGR_RING, wkbLinearRing);
SAME(OGR_POLYGON, wkbPolygon);
SAME(OGR_MULTIPOINT, wkbMultiPoint);
SAME(OGR_MULTIPOLYGON, wkbMultiPolygon);
SAME(OGR_COLLECTION, wkbGeometryCollection);
SAME(OGR_POLYHEDRON, wkbPolyhedralSurface);
SAME(OGR_TIN, wkbTIN);
SAME(OGR_NONE, wkbNone);
SAME(OGR_INTEGER, OFTInteger);
SAME(OGR_REAL, OFTReal);
SAME(OGR_STRING, OFTString);
SAME(OGR_INTEGER64, OFTInteger64);
SAME(OGR_DATE, OFTDate);
SAME(OGR_DATE_TIME, OFTDateTime);
SAME(OGR_PLAIN, OFSTNone);
SAME(OGR_BOOLEAN, OFSTBoolean);
SAME(OGR_JSON, OFSTJSON);
SAME(OSR_EAST_THEN_NORTH, OAMS_TRADITIONAL_GIS_ORDER);

#define SAME_MEMBER(type, member, their_type, theirs)                                              \
    static_assert(offsetof(ours::type, member) == offsetof(their_type, theirs) &&                  \
                      stands_for<decltype(ours::type::member), decltype(their_type::theirs)>(),    \
                  #member)
SAME_MEMBER(gdal_envelope, west, OGREnvelope, MinX);
SAME_MEMBER(gdal_envelope, east, OGREnvelope, MaxX);
SAME_MEMBER(gdal_envelope, south, OGREnvelope, MinY);
SAME_MEMBER(gdal_envelope, north, OGREnvelope, MaxY);
SAME_MEMBER(gdal_file_system, open, VSIFilesystemPluginCallbacksStruct, open);
SAME_MEMBER(gdal_http_result, status, CPLHTTPResult, nStatus);
SAME_MEMBER(gdal_http_result, error, CPLHTTPResult, pszErrBuf);
static_assert(sizeof(ours::gdal_envelope) == sizeof(OGREnvelope));
static_assert(sizeof(ours::gdal_http_result) == sizeof(CPLHTTPResult));
