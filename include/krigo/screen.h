/* Screening a table for slips that would spoil the map and still pass the audit.
 *
 * The other calls take their numbers at face value, so whatever reads a user's table calls these
 * first. A refusal is KRIGO_INVALID_INPUT. Its message gives the cause; the caller, who knows its
 * own options, adds the one that settles it. Sites must have finite coordinates. */
#ifndef KRIGO_SCREEN_H
#define KRIGO_SCREEN_H

#include "krigo/model.h"

#define KRIGO_MAX_CODES 16

/* Codes for no value, such as −9999, 999.9 or 1e31. */
typedef struct {
    size_t count;
    double codes[KRIGO_MAX_CODES];
    size_t first; /* the index of the first value that is one of them */
    bool stuck;   /* none is spelt like a code: they only lie far out, as a faulty sensor's do */
} krigo_codes;

/* Refuses `values` if some are spelt like a code and stand apart from the rest, or lie very far
 * from it, and lists those in *found. NaN is passed over. `known` are sound values of the same
 * quantity, such as a covariate at the readings when `values` are at targets; there may be none. */
KRIGO_API krigo_status krigo_screen_codes(krigo_context *context, size_t count,
                                          const double *values, size_t known_count,
                                          const double *known, krigo_codes *found);

/* Sets to NaN each value that is one of `codes`, or that code after rounding to a 32-bit float. */
KRIGO_API void krigo_blank_codes(size_t code_count, const double *codes, size_t count,
                                 double *values);

/* Sites so far from all the rest that a map over both would show nothing. */
typedef struct {
    size_t count;     /* 0 if there are none; then nothing else is set */
    size_t first;     /* the index of one */
    double bounds[4]; /* xmin, ymin, xmax, ymax of the rest; longitudes may run past 180 */
    bool certain;     /* they look mistyped; otherwise they are few, and may be remote stations */
} krigo_strays;

/* Looks at the first two coordinates, in O(n) for each doubling of the distance. */
KRIGO_API krigo_strays krigo_find_strays(krigo_geometry geometry, const krigo_sites *sites);

/* Warns under "input" of strays that are certain. If the sites are to give a map its `extent`,
 * it refuses any stray instead. */
KRIGO_API krigo_status krigo_screen_strays(krigo_context *context, krigo_geometry geometry,
                                           const krigo_sites *sites, bool extent);

/* Warns under "input" if the last coordinate, a time, is far from nearly all others at some site.
 */
KRIGO_API krigo_status krigo_screen_times(krigo_context *context, const krigo_sites *sites);

/* Refuses readings of which many share a site but differ in depth or time, as one of the `unused`
 * columns of their table shows; *found is then its index. Those columns come as labels, with NULL
 * for an empty cell. Nothing is refused if a covariate is that depth or time. */
KRIGO_API krigo_status krigo_screen_levels(krigo_context *context, krigo_geometry geometry,
                                           const krigo_readings *readings, size_t unused_count,
                                           const krigo_covariate *unused, size_t *found);

/* Whether two plane coordinates have the look of longitude and latitude: within their ranges, and
 * not gathered about the origin as local coordinates are. */
KRIGO_API bool krigo_look_like_degrees(const krigo_sites *sites);

/* Whether most of the sites would be on the globe, with longitude and latitude first, in either
 * order. */
KRIGO_API bool krigo_may_be_degrees(const krigo_sites *sites);

/* Refuses targets that lie far from the readings because one of the two is in degrees and the other
 * is projected, or because their two coordinates are swapped. A fair sample of targets will do. */
KRIGO_API krigo_status krigo_screen_targets(krigo_context *context, krigo_geometry geometry,
                                            const krigo_sites *readings,
                                            const krigo_sites *targets);

/* Whether the targets lie far from all readings by their first two coordinates, as under a wrong
 * reference system; and by their last, a time. A front end then warns with the code "targets_far".
 */
KRIGO_API bool krigo_places_lie_far(krigo_geometry geometry, const krigo_sites *readings,
                                    const krigo_sites *targets);
KRIGO_API bool krigo_times_lie_far(const krigo_sites *readings, const krigo_sites *targets);

/* Refuses a kernel whose stated lengths the readings show to be in another unit: degrees or metres
 * for the sphere's km, or degrees for metres and the reverse. */
KRIGO_API krigo_status krigo_screen_lengths(krigo_context *context, const krigo_model *model,
                                            const krigo_readings *readings);

typedef enum {
    KRIGO_NO_NAMES,
    KRIGO_USUAL_NAMES, /* x and y, lon and lat, and their common spellings */
    KRIGO_LONGER_NAMES /* such as LONG_DEG and LAT_DEG; these may also hold something else */
} krigo_naming;

/* Finds among `names` those of the two coordinates of that geometry, in any letter case, and puts
 * their indices in axes[0] (east) and axes[1] (north). */
KRIGO_API krigo_naming krigo_find_axes(krigo_geometry geometry, size_t count,
                                       const char *const *names, size_t *axes);

/* Whether a message of this library offers a cure that changes the model, which the user of a saved
 * model can take only by fitting anew. */
KRIGO_API bool krigo_cure_changes_model(const char *message);

#endif
