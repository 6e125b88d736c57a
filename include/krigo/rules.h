/* The rules by which a user's tables and options become a job.
 *
 * Whatever reads tables calls these, so that one table means the same to every front end. As in
 * screen.h, a refusal is KRIGO_INVALID_INPUT, and the caller adds the option that settles it. */
#ifndef KRIGO_RULES_H
#define KRIGO_RULES_H

#include "krigo/cells.h"
#include "krigo/place.h"

/* Finds the coordinates among the `names` of a table that may hold much else: x and y, or lon and
 * lat, in any spelling that krigo_find_axes() knows. Where there are both, those of the `expected`
 * geometry win. Their indices go to axes[0] (east) and axes[1] (north). */
KRIGO_API bool krigo_default_coordinates(krigo_geometry expected, size_t count,
                                         const char *const *names, size_t *axes);

/* The same for another spelling of pair[0] and pair[1], which a further table may use. */
KRIGO_API bool krigo_find_respelt(const char *const *pair, size_t count, const char *const *names,
                                  size_t *axes);

/* The columns that are to be coordinates, and what is known of them. */
typedef struct {
    krigo_sites sites;            /* their numbers, in their order; there may be none, or NaN */
    const char *const *names;     /* sites.dimensions of them, up to KRIGO_MAX_DIMENSIONS */
    bool chosen;                  /* the user named them; otherwise they are a default */
    bool geographic;              /* their reference system is in degrees */
    const krigo_geometry *stated; /* the user's, or NULL */
    const krigo_model *saved;     /* the model that is to be applied to them, or NULL */
} krigo_columns;

typedef struct {
    size_t order[KRIGO_MAX_DIMENSIONS]; /* coordinate i is column order[i] */
    krigo_geometry geometry;
    bool degrees; /* the first two are longitude and latitude, even if used in the plane */
} krigo_arrangement;

/* Settles the geometry: as stated, or else the saved model's, or else the sphere for longitude and
 * latitude. Those two go first, and further axes keep their order. If the columns contradict that
 * geometry it refuses; stating out->geometry, which is set even then, confirms it. */
KRIGO_API krigo_status krigo_arrange_coordinates(krigo_context *context,
                                                 const krigo_columns *columns,
                                                 krigo_arrangement *out);

typedef enum {
    KRIGO_PART_KERNEL,
    KRIGO_PART_MEAN,
    KRIGO_PART_TRANSFORM,
    KRIGO_PART_METHOD,
    KRIGO_PART_GEOMETRY, /* another than the model's */
    KRIGO_PART_NOISE_SD, /* one for all readings */
    KRIGO_PART_NOISE_PER_SITE,
    KRIGO_PART_NOISE_MATRIX,
    KRIGO_PART_FAMILY /* or a limit */
} krigo_part;

/* Whether a user may state that part beside a saved model, which otherwise settles it. */
KRIGO_API bool krigo_may_restate(const krigo_model *saved, krigo_part part);

/* The column that a covariate is read from: the *length bytes at the result. That lies past the
 * start of `name` if it is written factor(COLUMN), which takes numbers for classes. */
KRIGO_API const char *krigo_covariate_column(const char *name, size_t *length);

/* Beside a saved model a user may name only its own covariates, to say where they are. This finds
 * one, in any letter case and with or without factor(), or refuses. */
KRIGO_API krigo_status krigo_find_covariate(krigo_context *context, const krigo_model *saved,
                                            const char *name, size_t *index);

/* A copy of `saved` for other columns. From `columns` it takes the geometry, the names of the
 * value, the noise and the coordinates, and the unit if that is known; the rest is kept, the
 * parameters' limits too. Terms stay on the same axes, whatever those are now called. It refuses
 * another unit. The caller frees *model. */
KRIGO_API krigo_status krigo_model_for_columns(krigo_context *context, const krigo_model *saved,
                                               const krigo_model_spec *columns,
                                               krigo_model **model);

/* The size of the unit "degree", where degrees are used as plain distances. */
#define KRIGO_METRES_A_DEGREE 111195.0

typedef struct {
    krigo_sites sites;       /* with finite coordinates, or with 0 dimensions */
    const char *const *ids;  /* one a site */
    krigo_geometry geometry; /* on the sphere, longitudes 360° apart are one */
} krigo_named_sites;

#define KRIGO_NEW_SITE SIZE_MAX

/* Sets `others` against the `offered` sites of a network, whose `roles` so far may be NULL. They
 * are existing sensors or targets, as `role` says, or with KRIGO_CANDIDATE a design to evaluate.
 * found[i] is the candidate that site i is, each at most once, or KRIGO_NEW_SITE.
 *
 * A site is a candidate at the same place, or one with its id and as near as reprojection leaves
 * it. Targets are candidates only if they pick out some of the offered sites and leave one free.
 * Sites without coordinates must each name a different candidate by its id. */
KRIGO_API krigo_status krigo_match_sites(krigo_context *context, const krigo_named_sites *offered,
                                         const krigo_role *roles, const krigo_named_sites *others,
                                         krigo_role role, size_t *found);

/* Warns if sites share an id. */
KRIGO_API krigo_status krigo_screen_ids(krigo_context *context, const krigo_named_sites *sites);

/* Whether each reading is a single trial, which is judged by krigo_score_chances() and not by an
 * interval. */
KRIGO_API bool krigo_is_presence(const krigo_model *model, const krigo_readings *readings);

/* The size of the box with these `sides` about each site: its length, area or volume, without a
 * time or a side of 0. On the sphere the first two sides are in degrees, and their area in km². */
KRIGO_API krigo_status krigo_block_sizes(krigo_context *context, const krigo_model *model,
                                         const krigo_sites *sites, const double *sides,
                                         double *sizes);

/* How many draws to make for krigo_grade_tonnage() of so many points, or `averages`. */
KRIGO_API size_t krigo_cutoff_draws(size_t units, bool averages);

#define KRIGO_MAX_PROBES 512

/* Draws the probes of krigo_engine_options from `total` targets, each with the same chance, by the
 * context's seed. Writes their indices and returns how many: all, up to KRIGO_MAX_PROBES. A larger
 * total only replaces entries by indices beyond the smaller, so targets may come in batches. */
KRIGO_API size_t krigo_choose_probes(const krigo_context *context, size_t total, size_t *indices);

#endif
