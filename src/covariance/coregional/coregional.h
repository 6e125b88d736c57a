/* The linear model of coregionalisation: variable a at x and variable b at y have the covariance
 * Σₛ Bₛ[a, b]·kₛ(x, y), with one structure s for each product of a kernel. */
#ifndef KG_COVARIANCE_COREGIONAL_COREGIONAL_H
#define KG_COVARIANCE_COREGIONAL_COREGIONAL_H

#include "covariance/covariance.h"

enum { KG_MAX_STRUCTURES = 8 };

/* All their entries must fit in a kernel's text. */
static inline size_t kg_most_structures(size_t variables) {
    return variables <= 8 ? KG_MAX_STRUCTURES : KG_MAX_STRUCTURES / 2;
}

/* Symmetric. An open one is left to be fitted. */
typedef struct {
    bool open;
    double at[KRIGO_MAX_VARIABLES][KRIGO_MAX_VARIABLES];
} kg_among;

typedef struct {
    size_t variables;
    kg_kernel kernel; /* every variance in it is 1 */
    size_t count;     /* of structures */
    kg_among b[KG_MAX_STRUCTURES];
} kg_coregional;

/* Reads spec->kernel. A matrix that is no covariance is refused with a witness. */
krigo_status kg_coregional_parse(krigo_context *context, const krigo_model_spec *spec,
                                 kg_coregional *lmc);

/* The standard spelling, which parses back to the same model. NULL if the arena is exhausted. */
const char *kg_coregional_format(kg_arena *arena, const kg_coregional *lmc);

/* The kernel of one variable by itself. */
kg_kernel kg_coregional_own(const kg_coregional *lmc, size_t variable);

bool kg_coregional_is_complete(const kg_coregional *lmc);

/* The product that starts at term `first`, as a kernel. */
kg_kernel kg_product_alone(const kg_kernel *kernel, size_t first);

/* A point's last axis is its tag. The whole part is its variable. A fraction numbers the sample
 * that it was read in, from 1; the field itself has none. */
#define KG_SAMPLE_STEP 0x1p-44

static inline size_t kg_variable_at(const kg_points *points, size_t i) {
    return (size_t)kg_axis(points, points->dimensions - 1)[i];
}

static inline bool kg_of_one_sample(double x, double y) {
    return x != (int)x && x - (int)x == y - (int)y;
}

/* That of the variables each divided by its entry of `units`, a power of 2. Points of one sample
 * have the covariance `shared` besides, unless that is NULL.
 *
 * Its free parameters are, structure by structure, the lower triangle of an open B, row by row and
 * in those units, and the structure's own; and then the triangle of an open `shared`. */
krigo_status kg_covariance_of_coregional(krigo_context *context, kg_arena *arena,
                                         const kg_coregional *lmc, const kg_among *shared,
                                         const double *units, const kg_covariance **covariance);

/* The inside of such a covariance, in those units. Each structure has the variance 1. */
typedef struct {
    size_t count;
    const kg_covariance *const *structures;
    const kg_among *b, *shared;
    const kg_kernel *kernel; /* their sum, for its form alone */
} kg_structures;

kg_structures kg_structures_of(const kg_covariance *coregional);

/* As kg_covariance_column(), for rows that are all of one variable. Only one entry of each matrix
 * then has a derivative that is not 0, so the others are left out: derivative k is that by the
 * parameter which[k]. Returns their number, which is below KG_MAX_PARAMETERS + 2. `values` is only
 * room to work in. */
size_t kg_coregional_column(const kg_covariance *coregional, const kg_points *rows,
                            const kg_points *column, double *work, double *values,
                            double *derivatives, size_t stride, size_t *which);

static inline size_t kg_triangle(size_t count) { return count * (count + 1) / 2; }

#endif
