#include "geometry/points.h"

#include "base/gather.h"
#include "base/random.h"
#include "base/text.h"
#include "numeric/dd.h"

#include <string.h>

#define LARGEST_COORDINATE 1e150
#define LARGEST_LONGITUDE 720.0

static krigo_status check_site(krigo_context *context, krigo_geometry geometry,
                               const krigo_sites *sites, size_t i) {
    const double *site = sites->coordinates + i * sites->dimensions;
    for (size_t a = 0; a < sites->dimensions; a++) {
        if (!(fabs(site[a]) <= LARGEST_COORDINATE)) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "Coordinate %zu on %s is %g, but a coordinate must be a number "
                             "between -1e150 and 1e150. Correct it or remove the row.",
                             a + 1, kg_row_name(sites->lines, i).text, site[a]);
        }
    }
    if (geometry == KRIGO_SPHERE && (fabs(site[0]) > LARGEST_LONGITUDE || fabs(site[1]) > 90)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "Longitude %.15g, latitude %.15g on %s is not on the globe: latitudes lie "
                         "within 90 degrees of 0 and longitudes within 720. Check that longitude "
                         "comes first; for projected coordinates use the plane geometry.",
                         site[0], site[1], kg_row_name(sites->lines, i).text);
    }
    return KRIGO_OK;
}

static void embed_on_sphere(const krigo_sites *sites, double *x, double *low) {
    const kg_dd radius = kg_dd_div(kg_dd_of(63710088), kg_dd_of(10000));
    const size_t n = sites->count;
    const size_t d = sites->dimensions;
    kg_dd height = {0};
    kg_dd ring = {0};
    for (size_t i = 0; i < n; i++) {
        const double *site = sites->coordinates + d * i;
        if (i == 0 || site[1] != (site - d)[1]) { /* a grid's row has one latitude */
            const kg_dd_angle latitude = kg_dd_sincos(kg_dd_of(site[1]), 360);
            height = kg_dd_mul(radius, latitude.sine);
            ring = kg_dd_mul(radius, latitude.cosine);
        }
        const kg_dd_angle longitude = kg_dd_sincos(kg_dd_of(site[0]), 360);
        const kg_dd point[3] = {kg_dd_mul(ring, longitude.cosine), kg_dd_mul(ring, longitude.sine),
                                height};
        for (size_t a = 0; a < 3; a++) {
            x[a * n + i] = point[a].hi + 0.0; /* −0 becomes 0 */
            low[a * n + i] = point[a].lo + 0.0;
        }
    }
}

void kg_onto_sphere(double *place, size_t stride) {
    const double radius = hypot(hypot(place[0], place[stride]), place[2 * stride]);
    for (size_t axis = 0; radius > 0 && axis < 3; axis++) {
        place[axis * stride] *= KG_EARTH_RADIUS_KM / radius;
    }
}

krigo_status kg_points_embed(krigo_context *context, kg_arena *arena, krigo_geometry geometry,
                             const krigo_sites *sites, kg_points *points) {
    const size_t n = sites->count;
    if (geometry == KRIGO_SPHERE &&
        (sites->dimensions < 2 || sites->dimensions >= KRIGO_MAX_DIMENSIONS)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "A site on the sphere has a longitude, a latitude and up to %d further "
                         "coordinates, but these have %zu in all. Name both, or use the plane.",
                         KRIGO_MAX_DIMENSIONS - 3, sites->dimensions);
    }
    if (n > 0 && !sites->coordinates) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The sites have no coordinates. Give one row of them for each site.");
    }
    for (size_t i = 0; i < n; i++) {
        KG_TRY(check_site(context, geometry, sites, i));
    }
    const size_t dimensions = kg_space_dimensions(geometry, sites->dimensions);
    double *x = KG_NEW(arena, double, n *dimensions);
    double *low = geometry == KRIGO_SPHERE ? KG_NEW(arena, double, n *dimensions) : NULL;
    KG_TRY(kg_allocated(context, arena));
    if (low) {
        embed_on_sphere(sites, x, low);
    }
    const size_t shift = dimensions - sites->dimensions;
    for (size_t i = 0; i < n; i++) {
        for (size_t a = 2 * shift; a < sites->dimensions; a++) {
            x[(a + shift) * n + i] = sites->coordinates[i * sites->dimensions + a] + 0.0;
        }
    }
    *points = (kg_points){.count = n, .dimensions = dimensions, .stride = n, .x = x, .low = low};
    return KRIGO_OK;
}

kg_points kg_points_slice(const kg_points *points, size_t first, size_t count) {
    kg_points slice = *points;
    slice.count = count;
    slice.x += first;
    slice.low = points->low ? points->low + first : NULL;
    slice.features = points->features ? points->features + first * points->feature_count : NULL;
    return slice;
}

krigo_status kg_points_gather(krigo_context *context, kg_arena *arena, const kg_points *points,
                              const size_t *indices, size_t count, kg_points *gathered) {
    const size_t width = points->feature_count;
    double *features = points->features ? KG_NEW(arena, double, count *width) : NULL;
    for (size_t i = 0; features && i < count; i++) {
        for (size_t f = 0; f < width; f++) {
            features[i * width + f] = points->features[indices[i] * width + f];
        }
    }
    kg_points copy = *points;
    copy.count = copy.stride = count;
    copy.x = kg_gather_rows(arena, points->x, points->stride, points->dimensions, indices, count);
    copy.low =
        kg_gather_rows(arena, points->low, points->stride, points->dimensions, indices, count);
    copy.features = features;
    *gathered = copy;
    return kg_allocated(context, arena);
}

/* With `dimensions` axes, of which those that are not copied are 0. */
static krigo_status copy_axes(krigo_context *context, kg_arena *arena, const kg_points *points,
                              kg_axes axes, size_t dimensions, kg_points *copy) {
    const size_t n = points->count;
    double *x = KG_NEW(arena, double, (n * dimensions));
    double *low = points->low ? KG_NEW(arena, double, (n * dimensions)) : NULL;
    KG_TRY(kg_allocated(context, arena));
    for (size_t a = 0; a < points->dimensions; a++) {
        for (size_t i = 0; kg_has_axis(axes, a) && i < n; i++) {
            x[a * n + i] = kg_coordinate(points, i, a).hi;
            if (low) {
                low[a * n + i] = kg_coordinate(points, i, a).lo;
            }
        }
    }
    *copy = (kg_points){.count = n, .dimensions = dimensions, .stride = n, .x = x, .low = low};
    return KRIGO_OK;
}

krigo_status kg_points_project(krigo_context *context, kg_arena *arena, const kg_points *points,
                               kg_axes axes, kg_points *projected) {
    return copy_axes(context, arena, points, axes, points->dimensions, projected);
}

krigo_status kg_points_with_variables(krigo_context *context, kg_arena *arena,
                                      const kg_points *points, const size_t *variables,
                                      kg_points *labelled) {
    const size_t d = points->dimensions;
    KG_TRY(copy_axes(context, arena, points, kg_all_axes(d), d + 1, labelled));
    for (size_t i = 0; i < labelled->count; i++) {
        ((double *)kg_axis(labelled, d))[i] = (double)variables[i];
    }
    return KRIGO_OK;
}

void kg_points_extent(const kg_points *points, double *lowest, double *highest) {
    for (size_t a = 0; a < points->dimensions; a++) {
        const double *x = kg_axis(points, a);
        double least = points->count ? x[0] : 0;
        double most = least;
        for (size_t i = 1; i < points->count; i++) {
            least = x[i] < least ? x[i] : least;
            most = x[i] > most ? x[i] : most;
        }
        lowest[a] = least;
        highest[a] = most;
    }
}

static bool same_place(const kg_points *points, size_t i, size_t j) {
    bool same = true;
    for (size_t axis = 0; same && axis < points->dimensions; axis++) {
        const kg_dd a = kg_coordinate(points, i, axis), b = kg_coordinate(points, j, axis);
        same = a.hi == b.hi && a.lo == b.lo;
    }
    return same;
}

static uint64_t hash_place(const kg_points *points, size_t i) {
    kg_random mixer = {0};
    for (size_t axis = 0; axis < points->dimensions; axis++) {
        const double x = kg_axis(points, axis)[i] + 0.0; /* −0 is 0 */
        uint64_t bits = 0;
        memcpy(&bits, &x, sizeof bits);
        mixer.state = kg_random_bits(&mixer) ^ bits;
    }
    return kg_random_bits(&mixer);
}

/* Open addressing, in a table at most half full. A slot holds an index plus 1. */
krigo_status kg_points_first_alike(krigo_context *context, const kg_points *points, size_t *first) {
    const size_t size = 2 * points->count;
    kg_arena scratch = {0};
    size_t *slots = KG_NEW(&scratch, size_t, size);
    KG_TRY(kg_allocated(context, &scratch));
    for (size_t i = 0; i < points->count; i++) {
        size_t at = hash_place(points, i) % size;
        while (slots[at] && !same_place(points, i, slots[at] - 1)) {
            at = at + 1 < size ? at + 1 : 0;
        }
        slots[at] = slots[at] ? slots[at] : i + 1;
        first[i] = slots[at] - 1;
    }
    kg_arena_free(&scratch);
    return KRIGO_OK;
}

krigo_status kg_points_join(krigo_context *context, kg_arena *arena, size_t count,
                            const kg_points *parts, kg_points *joined) {
    size_t total = 0;
    for (size_t p = 0; p < count; p++) {
        total += parts[p].count;
    }
    double *x = KG_NEW(arena, double, (total * parts->dimensions));
    KG_TRY(kg_allocated(context, arena));
    *joined = (kg_points){.count = total, .dimensions = parts->dimensions, .stride = total, .x = x};
    for (size_t a = 0; a < parts->dimensions; a++) {
        for (size_t p = 0; p < count; p++) {
            memcpy(x, kg_axis(&parts[p], a), parts[p].count * sizeof *x);
            x += parts[p].count;
        }
    }
    return KRIGO_OK;
}
