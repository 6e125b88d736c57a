/* A stationary kernel as a plain value: a sum of products of terms, and their parameters. */
#ifndef KG_COVARIANCE_STATIONARY_KERNEL_H
#define KG_COVARIANCE_STATIONARY_KERNEL_H

#include "base/text.h"
#include "geometry/points.h"
#include "numeric/dd.h"

enum { KG_MAX_TERMS = 32, KG_MAX_PARAMETERS = 256 };
enum { KG_MAX_KERNEL_TEXT = 16384, KG_MAX_NESTING = 16 };

#define KG_MIN_NU 0.05
#define KG_MAX_NU 50.0
#define KG_MIN_RATIO 1e-6
#define KG_MIN_LENGTH 1e-200 /* periods too */
#define KG_MAX_LENGTH 1e200

/* Those up to KG_GAUSSIAN have a known spectrum, and those before KG_PERIODIC are radial. */
typedef enum {
    KG_EXPONENTIAL,
    KG_MATERN32,
    KG_MATERN52,
    KG_MATERN,
    KG_GAUSSIAN,
    KG_SPHERICAL,
    KG_PERIODIC,
    KG_NUGGET
} kg_family;

/* The last two are no kernel's; see model/parameters.h. */
typedef enum {
    KG_VARIANCE,
    KG_LENGTH,
    KG_NU,
    KG_PERIOD,
    KG_RATIO,
    KG_AZIMUTH,
    KG_DIP,
    KG_ROLL,
    KG_NOISE_SD,
    KG_FAMILY_SHAPE
} kg_role;

static inline bool kg_is_angle(kg_role role) { return role >= KG_AZIMUTH && role <= KG_ROLL; }

/* What holds for every parameter of a role. Derivatives and information are in θ = link(value). */
typedef struct {
    const char *name;
    double least, most;
    double (*link)(double value);
    double (*unlink)(double theta);
} kg_role_facts;

extern const kg_role_facts kg_roles[];

typedef struct {
    kg_role role;
    size_t term;
    kg_axes axes; /* that a length or a period acts along */
    double value; /* as the user writes it (angles in degrees); NaN until a free one is given one */
    bool free;    /* left to be fitted */
} kg_parameter;

/* Indices into the kernel's parameters; −1 where the term has none. A term that is turned in the
 * plane has a ratio, an azimuth and one length in space. One that is turned in a solid has an
 * azimuth, a dip, a roll, and the lengths of its own three axes. */
typedef struct {
    kg_family family;
    bool starts_product; /* false: multiplies the term before it */
    int variance, length, nu, period, ratio, azimuth, dip, roll;
    size_t length_count; /* from `length` on: 1, or one for each direction; and then one for time */
    kg_axes axes;        /* that it sees; it is constant along the others */
    size_t matrix_at;    /* if its variance was written as a matrix, where in the text; else 0 */
} kg_term;

typedef struct {
    krigo_geometry geometry;
    size_t dimensions;        /* of the points: on the sphere, one more than the coordinates */
    const char *const *names; /* of the coordinates, borrowed; or NULL */
    kg_axes time;             /* the last axis, if the model has a time; else 0 */
    size_t term_count;
    kg_term terms[KG_MAX_TERMS];
    size_t parameter_count;
    kg_parameter parameters[KG_MAX_PARAMETERS];
} kg_kernel;

/* `dimensions` counts the user's coordinates. Only the product of a product's variances matters,
 * so of those left out the first is free and the others are fixed at 1. */
krigo_status kg_kernel_parse(krigo_context *context, const char *text, krigo_geometry geometry,
                             size_t dimensions, kg_kernel *kernel);

/* The same for a model's coordinates, which `on` may then call by name. */
krigo_status kg_kernel_parse_for(krigo_context *context, const char *text,
                                 const krigo_model_spec *spec, kg_kernel *kernel);

/* Refuses a parameter whose value is impossible or past the limits above; NaN passes. */
krigo_status kg_kernel_check(krigo_context *context, const kg_kernel *kernel);

/* The standard spelling, which parses back to the same kernel; a free parameter is written `fit`.
 * NULL if the arena is exhausted. */
char *kg_kernel_format(kg_arena *arena, const kg_kernel *kernel);

/* One parameter's value in that spelling, under the C locale. */
kg_label kg_spell(const kg_parameter *parameter);

size_t kg_kernel_free_count(const kg_kernel *kernel);

/* One past the last term of the product that starts at term `first`. */
size_t kg_product_end(const kg_kernel *kernel, size_t first);

/* A set of a kernel's products, one bit each in their order. */
typedef uint32_t kg_products;

/* Those that have no nugget on any of these axes. */
kg_products kg_lasting_products(const kg_kernel *kernel, kg_axes spanned);

/* The name of a term in those of its parameters: its family, and its number if that recurs. */
kg_label kg_term_name(const kg_kernel *kernel, size_t term);

/* The axes that the product's terms see, and those of its nuggets, along which any lag makes it 0.
 */
kg_axes kg_product_axes(const kg_kernel *kernel, size_t first);
kg_axes kg_product_nugget_axes(const kg_kernel *kernel, size_t first);

/* Whether it is 0 at any lag at all. */
bool kg_product_is_nugget(const kg_kernel *kernel, size_t first);

/* The variance of the product that `term` is in, and where that starts. */
double kg_product_variance(const kg_kernel *kernel, size_t term);
size_t kg_product_start(const kg_kernel *kernel, size_t term);

/* Whether some term is of this family; and whether every term sees every axis. */
bool kg_kernel_has(const kg_kernel *kernel, kg_family family);
bool kg_kernel_sees_all(const kg_kernel *kernel);

/* The index of the parameter that is a term's length along one of its axes. */
int kg_length_along(const kg_kernel *kernel, const kg_term *term, size_t axis);

/* Whether the term sees both space and time, and so has a last length that is its `time_length`. */
static inline bool kg_has_time_length(const kg_kernel *kernel, const kg_term *term) {
    return term->length >= 0 && (term->axes & kernel->time) && term->axes != kernel->time;
}

/* How many of a term's lengths are those of one coordinate in space, or of the globe; 0 if it has
 * one for all, or is turned. */
static inline size_t kg_own_lengths(const kg_kernel *kernel, const kg_term *term) {
    const size_t count = term->length_count - kg_has_time_length(kernel, term);
    return count > 1 && term->dip < 0 ? count : 0;
}

/* The axes of the points that a length may lie along. */
static inline kg_axes kg_length_span(const kg_kernel *kernel, const kg_parameter *length) {
    const kg_term *term = &kernel->terms[length->term];
    return term->dip >= 0 && length->axes != kernel->time ? term->axes & ~kernel->time
                                                          : length->axes;
}

/* A turned term's own axes, as rows of unit vectors along the first `count` axes that it sees,
 * which point east, north and up. turns[k] is the rate at which angle k turns axis 0 toward 1, 0
 * toward 2, and 1 toward 2. */
typedef struct {
    size_t count; /* 0, 2 or 3 */
    kg_dd rows[3][3];
    double turns[3][3];
} kg_frame;

kg_frame kg_frame_of(const kg_kernel *kernel, const kg_term *term);

/* Appends the coordinates that these axes stand for, by name or number, as `on` spells them. */
void kg_append_coordinates(const kg_kernel *kernel, kg_axes axes, char *text, size_t size);

/* k(x, x), and the part of it that vanishes at any distance above 0. */
double kg_kernel_variance(const kg_kernel *kernel);
double kg_kernel_nugget(const kg_kernel *kernel);

const char *kg_family_name(kg_family family);
static inline const char *kg_role_name(kg_role role) { return kg_roles[role].name; }

/* Writes the dimensions × dimensions row-major A with r = ‖A·lag‖, for a term that is a function of
 * r alone (any but periodic and nugget). */
void kg_term_metric(const kg_kernel *kernel, size_t term, double *a);

#endif
